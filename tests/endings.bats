#!/usr/bin/env bats
# How processes end. tests/arm/limits.bats has real OOM kills.

load support/helpers
load support/batch
load support/screen

require_bpf() {
  require_root "for BPF"
  "$PMUTOP" --batch -a -n 1 -d 10ms -p $$ >/dev/null || skip "needs BPF"
}

# Prints the last thing that the reports in a file say of a process's end.
ending() { jq -sr "[.[].rows[] | select(.PID == $2)] | last | .${3:-EXIT}" "$1"; }
has_ended() { [[ $(ending "$REPORTS" "$1" STATE) == X ]]; }

# Ends four processes in four ways. Their parent reaps them at once.
end_four() {
  FOUR=()
  ulimit -c 0
  for _ in 1 2 3; do
    start_workload threads 2
    FOUR+=("$PID")
  done
  # The test fails if a process of its own crashes, so this one is another's child.
  start "$WORKLOAD" child sleep 60000 2>/dev/null
  wait_until pgrep -P "$PID" >/dev/null
  FOUR+=("$(pgrep -P "$PID")")
  monitor_start -p "$$,$(IFS=, && echo "${FOUR[*]}")" --columns=PID,STATE,EXIT,EXIT_SENDER "$@"
  assert_equal "$(cell "${FOUR[0]}" EXIT)" ''
  dismiss "${FOUR[0]}" exit 0
  dismiss "${FOUR[1]}" exit 3
  kill -KILL "${FOUR[2]}"
  kill -SEGV "${FOUR[3]}"
  for pid in "${FOUR[@]}"; do wait_until has_ended "$pid"; done
  monitor_stop
}

endings() { for pid in "${FOUR[@]}"; do ending "$1" "$pid"; done | paste -sd,; }

@test "with BPF four endings are told apart, live and in a replay, with the signal's sender" {
  require_bpf
  end_four --per-process --record="$TEST_DIR/ends.pmutop"
  assert_equal "$(endings "$REPORTS")" 'exit 0,exit 3,SIGKILL,SIGSEGV'
  assert_equal "$(ending "$REPORTS" "${FOUR[2]}" EXIT_SENDER)" "$(<"/proc/$BASHPID/comm") ($BASHPID)"
  assert_equal "$(ending "$REPORTS" "${FOUR[1]}" EXIT_SENDER)" ''
  "$PMUTOP" --replay="$TEST_DIR/ends.pmutop" --batch=json --columns=PID,EXIT >"$TEST_DIR/replayed"
  assert_equal "$(endings "$TEST_DIR/replayed")" 'exit 0,exit 3,SIGKILL,SIGSEGV'
}

@test "without BPF a recent kernel still tells them apart" {
  [[ $(printf '6.15\n%s\n' "$(uname -r)" | sort -V | head -n 1) == 6.15 ]] || skip "needs Linux 6.15"
  use_ordinary_user
  end_four
  assert_equal "$(endings "$REPORTS")" 'exit 0,exit 3,SIGKILL,SIGSEGV'
}

@test "the process connector serves the processes that get no pidfd" {
  require_root "for CAP_NET_ADMIN"
  grep -qs cn_proc /proc/net/connector || skip "needs the process connector"
  [[ $(readlink /proc/self/ns/pid) == *4026531836* ]] || skip "needs the first PID namespace"
  start_workload repeat 520 spawn sleep 60000
  start_workload threads 2
  local last=$PID
  # Root without CAP_SYS_PTRACE drops none of its other capabilities.
  write_launcher listener setpriv --bounding-set=-sys_ptrace,-bpf,-perfmon,-sys_admin "$PMUTOP"
  PMUTOP=$TEST_DIR/bin/listener monitor_start --columns=PID,STATE,EXIT --where="PID == $last"
  dismiss "$last" exit 7
  wait_until has_ended "$last"
  assert_equal "$(ending "$REPORTS" "$last")" 'exit 7'
}

@test "a zombie has its status, and one whose 0 the kernel hides is -1" {
  require_root "for another user's zombie"
  start_workload spawn exit 0 spawn exit 5
  local zombies=(--batch=json -n 1 -d 10ms "--columns=EXIT" --where="PPID == $PID" -s PID)
  two_zombies() { (($(pgrep -c -r Z -P "$PID") == 2)); }
  wait_until two_zombies
  assert_equal "$("$PMUTOP" "${zombies[@]}" | jq -c '[.rows[].EXIT] | sort')" '["exit 0","exit 5"]'
  use_ordinary_user
  assert_equal "$("$PMUTOP" "${zombies[@]}" | jq -c '.rows | unique')" \
    '[{"EXIT":-1,"notes":{"EXIT":["denied"]}}]'
}

@test "a command's summary says how it ended" {
  use_ordinary_user
  # shellcheck disable=SC2016 # The inner shell expands it.
  run -143 "$PMUTOP" --batch=json --columns=EXIT -- sh -c 'kill $$'
  assert_equal "$(jq -r 'select(.summary).rows[0].EXIT' <<<"$output")" SIGTERM
}

@test "the Limits screen keeps an ended process, and the sentence says who killed it" {
  require_bpf
  start_workload name victim
  local victim=$PID
  tui_start 250x30 -d 0.2s -p "$victim,$$" --screen=Limits
  tui_wait "^ *$victim .* 0\.0 .*victim|^ *$victim .* 0\.0 .*workload"
  select_process "$victim"
  kill -KILL "$victim"
  tui_wait "^ *$victim +X .* SIGKILL "
  tui_wait "victim: Ended by SIGKILL from .* \($BASHPID\)"
}

# The kernel's count and its log are files of the test's own.
fake_oom_killer() {
  echo 'oom_kill 5' >"$TEST_DIR/vmstat"
  : >"$TEST_DIR/kmsg"
  SHIM_PATHS="vmstat=$TEST_DIR/vmstat /dev/kmsg=$TEST_DIR/kmsg" use_shim
}

count_oom_kill() {
  echo 'oom_kill 6' >"$TEST_DIR/vmstat.new"
  mv "$TEST_DIR"/vmstat{.new,}
}

@test "an OOM kill is announced on a screen that has no column for it" {
  [[ $(readlink /proc/self/ns/pid) == *4026531836* ]] || skip "needs the first PID namespace"
  fake_oom_killer
  tui_start 120x30 -d 0.2s -p $$
  tui_wait 'Page faults: [0-9]|IPC [0-9]'
  echo '3,700,9000,-;Out of memory: Killed process 4000001 (hog) total-vm:9kB' >"$TEST_DIR/kmsg"
  count_oom_kill
  tui_wait 'Out of memory at [0-9:]+: the OOM killer killed hog \(4000001\)\.'
}

@test "with neither BPF nor the log, a SIGKILL beside an OOM kill is taken for it, as an estimate" {
  fake_oom_killer
  use_ordinary_user
  start_workload spawn sleep 60000
  local child
  child=$(pgrep -P "$PID")
  monitor_start -p "$child,$$" --columns=PID,EXIT
  kill_for_memory() { count_oom_kill && kill -KILL "$child" && wait_until state_is "$child" Z; }
  frozen kill_for_memory
  assert_cell "$child" EXIT oom-kill approximate
  assert_equal "$(jq -s 'map(.oom_kills // 0) | add' "$REPORTS")" 1
}
