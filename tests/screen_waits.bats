#!/usr/bin/env bats
# The sentence and the detail view follow a chain of waits, and name what is waited for.

load support/helpers
load support/fake_proc
load support/batch
load support/screen
load support/system_wide
load support/waits

has_bpf_descriptors() { test "$(count_descriptors "$1" -lname '*bpf*')" "$2" "$3"; }

# open_on PID [OPTION...]: the default screen, with that process selected.
open_on() {
  SIZE=${SIZE:-140x30} tui_open --delay=300ms -p "$PID" --descendants "${@:2}"
  select_process "$1"
}

@test "the sentence names a mutex, and the probe is loaded only once a row is selected" {
  require_system_wide
  start_waiter mutex
  tui_open --delay=300ms -p "$PID"
  tui_wait 'Enter: details'
  has_bpf_descriptors "$TUI" -eq 0
  select_process "$PID"
  tui_wait '[23]\.[0-9] threads wait for the lock ledger_lock'
  wait_until has_bpf_descriptors "$TUI" -gt 0
  tui_keys g
  wait_until has_bpf_descriptors "$TUI" -eq 0
}

@test "a circle of mutexes is a deadlock, also without BPF" {
  local threads
  require_root "to read another process's system calls"
  start_waiter deadlock
  wait_until grep -q '^Threads:.3$' "/proc/$PID/status"
  mapfile -t threads < <(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf '%f\n' | sort -n)
  for option in --per-process --no-counters; do
    open_on "$PID" "$option"
    tui_wait "Deadlock: threads ${threads[0]} and ${threads[1]} wait for each other, one for the lock (ledger|audit)_lock"
    tui_quit
  done
}

@test "a file lock's chain leads to its holder, Enter goes there, and Esc comes back" {
  require_system_wide
  start_waiter flock "$TEST_DIR/lock"
  await_role holder
  open_on "$PID"
  tui_wait "Waits 100% of the time for the lock .*lock, held by holder \($ROLE\), which sleeps on a timer\. Enter: go there"
  tui_keys Enter
  tui_wait "^ $ROLE  root"
  tui_wait 'Mostly sleeps on a timer'
  tui_keys Escape
  tui_wait "^ $PID  root"
  tui_wait "─ holder \($ROLE\) sleeps on a timer"
  tui_keys Escape
  tui_wait 'F10Quit'
}

@test "in 80 columns a pipeline's sentence still has the slow stage and the key" {
  require_system_wide
  start_waiter pipeline
  await_role slow
  SIZE=80x24 open_on "$PID"
  tui_wait "^Waits [0-9]+% .*for slow \($ROLE\), which (is busy on|waits for) a CPU\. Enter: go there"
}

@test "the sentence names a TCP peer's address, and finds its process without BPF" {
  require_root "to read another process's system calls"
  start_waiter tcp sleep
  await_role server
  open_on "$PID" --no-counters
  tui_wait "waiting on 127\.0\.0\.1:[0-9]+ for server \($ROLE\), which sleeps on a timer"
}

@test "--screen=Waits works with settings whose list of screens lacks it" {
  printf '[pmutop]\nscreens = Main, Bottleneck\n' >"$PMUTOPRC"
  tui_open_copy --screen=Waits
  tui_wait 'Main +Bottleneck +\[Waits\]'
}
