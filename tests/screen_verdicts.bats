#!/usr/bin/env bats
# Verdicts on the screen, and the first screen of a machine with no PMU.

load support/helpers
load support/fake_proc
load support/screen
load support/machines
load support/system_wide

@test "with no PMU the first screen shows keys, a meter that works and room for the command" {
  use_shim hardware=ENOENT
  start_workload
  tui_open -p "$PID"
  tui_wait 'Enter: details +f: functions +L: by misses +g: groups'
  tui_wait 'Watched faults: ~?[0-9]'
  tui_wait 'TIME\+ MEMWAIT% Command'
  assert_look '^This machine has no PMU' '[38;5;244m'
  tui_keys Right
  tui_wait 'IPC RD MISS/s'
  tui_keys Enter
  tui_wait 'COUNTER +\(more\)'
  tui_keys End
  tui_wait '^ [0-9]{2} more are -1: .*no PMU'
  # Without a cgroup mount, or in a PID namespace, these columns are rightly unsupported.
  assert_lacks "$(tui_capture | grep -Ev '^ (CGROUP|NET)_')" unsupported
  tui_keys Escape F2
  tui_wait 'Counter columns'
  assert_contains "$(tui_capture | grep -m 1 '^ \[[ x]\]')" 'PERCENT_MEMORY_WAIT     approximate'
}

@test "the sentence gives the selected process's evidence, and heads its details" {
  local first
  require_two_cpus
  for _ in 1 2 3; do
    start_workload name spinner pin "${CPUS[0]}" background forever burn 10
    first=${first:-$PID}
  done
  tui_open --no-counters -p "$first"
  select_process "$first"
  tui_wait '^spinner: Waits for a CPU [6-9][0-9]% of the time\. Enter: details$'
  tui_keys Enter
  tui_wait '^ Waits for a CPU [6-9][0-9]% of the time'
}

@test "with -a the sentence says whom the process waits behind" {
  local victim
  require_system_wide
  require_two_cpus
  start_workload name victim pin "${CPUS[0]}" background forever burn 10
  victim=$PID
  for _ in 1 2 3 4; do
    start_workload name hog pin "${CPUS[0]}" background forever burn 10
  done
  SIZE=100x24 tui_open -a -p "$victim" --screen=Bottleneck --delay=300ms
  tui_wait '^victim: Waits for a CPU [0-9]+% of the time, mostly behind hog\. Enter: details, f: functions'
}

@test "only the selected process is counted for the sentence" {
  local other selected pids=()
  play_machine zen4 raw=nothing
  for _ in 1 2; do
    start_workload background forever [ burn 1 sleep 5 ]
    pids+=("$PID")
  done
  # No key may select the other process on the way, so End goes straight to the last row.
  read -r other selected < <(printf '%s\n' "${pids[@]}" | sort -n | xargs)
  tui_open -p "$other,$selected" -s PID
  assert_rows "$other" "$selected"
  tui_keys End
  wait_until grep -q " tid=$selected .*config=0x1000001a0 " "$SHIM_LOG"
  run -1 grep " tid=$other .*config=0x1000001a0 " "$SHIM_LOG"
}

# bats test_tags=alone
@test "the shares are one stacked bar, and a poor one is red" {
  require_tracepoint
  play_machine sapphire-rapids r1a4=cycles r2c2=instructions r19c=frontend-stalls \
    r2a4=backend-stalls r10a4=cache-misses r10ad=nothing
  start_workload
  SIZE=130x24 tui_open --sample-rate=0 -p "$PID,$$" --screen=Bottleneck --counts=total -s PID
  tui_wait 'PIPELINE +RETIRE%'
  wait_until has_perf_descriptors "$TUI" -eq 16
  tui_wait "^ *$PID +[^ ]+ +[^ ]+( +[0-9.]+){4}( +0\.0){5} "
  tell "$PID" fire cycles 1000 fire instructions 200 fire frontend-stalls 100 \
    fire backend-stalls 600 fire cache-misses 400
  tui_wait "^ *$PID .* R\|{3}B\|F\|M\|{7}C\|{3} +20\.0 +10\.0 +10\.0 +60\.0 +40\.0 "
  run -1 has_look "^ *$PID " '[31m40.0'
  tell "$PID" fire cycles 100000 fire instructions 20000 fire backend-stalls 60000 \
    fire cache-misses 40000
  assert_look "^ *$PID " '[31m40.0'
}

@test "F1 says what is good and poor, and what helps" {
  SIZE=120x200 tui_open_copy
  tui_keys F1
  tui_wait 'IPC +good above 2, poor below 0\.7'
  tui_wait 'throttled +is held back.*raise the CPU limit'
}

@test "Setup offers the newer screens to settings that list their screens" {
  printf '[pmutop]\nscreens = Main, Kernel\n' >"$PMUTOPRC"
  tui_open_copy
  tui_wait '\[Main\] +Kernel *$'
  tui_wait 'Kernel tab works'
  setup_page Screens
  tui_wait 'Bottleneck +absent'
  tui_wait 'Waits +absent'
  tui_keys Down Down Enter Down Enter F10
  tui_wait 'Main +Kernel +Bottleneck +\[Waits\]'
  tui_wait ' BOUND '
  tui_quit
  assert_equal "$(saved screens)" 'Main, Kernel, Bottleneck, Waits'
}

# bats test_tags=alone
@test "f samples page faults for a process that is bound by them, and blocking for a sleeper" {
  require_root "to sample where threads block"
  require_perf
  start_workload background forever [ touch 2000 sleep 5 ]
  chrt --all-tasks --fifo --pid 1 "$PID" 2>/dev/null || true
  tui_open -p "$PID" --screen=Bottleneck --delay=300ms
  tui_wait 'Takes page faults: [0-9]+% .*f: page faults'
  tui_keys f
  tui_wait 'page-faults'
  tui_keys Escape
  tell "$PID" stop
  tui_resize 160x24
  tui_wait 'Mostly sleeps.*f: where it blocks'
  tui_keys f
  tui_wait 'bOn-CPU'
}
