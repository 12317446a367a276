#!/usr/bin/env bats
# What the views beyond the first screen say, and which keys they offer.

load support/helpers
load support/fake_proc
load support/screen
load support/system_wide

bar() { tui_capture | tail -n 1 | tr -s ' '; }
assert_bar() { wait_until prints "$1" bar || fail "$(tui_capture)"; }

require_network() {
  require_system_wide
  [[ -z $("$PMUTOP" --batch=csv -n 1 -d 10ms -p $$ --columns=NET_IN_RATE 2>&1 >/dev/null) ]] ||
    skip "needs the socket tracepoints"
}

@test "Setup marks the events that this machine cannot count, and says why" {
  use_shim hardware=ENOENT
  start_workload
  tui_open -p "$PID"
  setup_page Events
  tui_wait '^ \[ \] cycles +unsupported +hardware: '
  tui_wait 'no PMU'
  tui_type page-faults
  tui_wait '^ \[ \] page-faults +works +software: '
  use_shim
  tui_open -p "$PID"
  setup_page Events
  tui_wait '^ \[ \] cycles +works +hardware: '
}

@test "Setup's pages have the same names for the same keys, and mark a list that goes on" {
  tui_open_copy
  setup_page Columns
  assert_bar 'F5Add F7MoveUp F8MoveDn F9Remove TabPage F10Done'
  tui_wait ' Available +\(more\)$'
  tui_keys Tab Tab
  assert_bar 'EnterUse F2Rename F5New F7MoveUp F8MoveDn F9Remove TabPage F10Done'
  tui_keys Tab
  assert_bar 'SpaceStyle F4Layout F5Left F6Right F7MoveUp F8MoveDn F9Remove TabPage F10Done'
}

@test "the detail view measures the network from any screen, and the table's totals go on" {
  require_network
  use_shim
  start_workload
  SIZE=100x60 tui_open -p "$PID" --counts=total --columns=PID,CYCLES
  tui_wait "^ *$PID +0 *$"
  tell "$PID" fire cycles 5000
  tui_wait "^ *$PID +5000 *$"
  tui_keys Enter
  tui_wait '^ NET_IN_RATE +0/s '
  tui_wait '^ NET_OUT_RATE +0/s '
  tui_keys q
  tell "$PID" fire cycles 1
  tui_wait "^ *$PID +5001 *$"
}

@test "the detail view shows the rate at which its process sends" {
  require_network
  local sender
  start "$SUPPORT/transfer" write 4 100000 >"$TEST_DIR/transfer"
  wait_until test -s "$TEST_DIR/transfer"
  read -r sender _ <"$TEST_DIR/transfer"
  SIZE=100x60 tui_open -p "$sender"
  tui_keys Enter
  tui_wait '^ NET_OUT_RATE +0/s +~?0/s '
  kill -USR1 "$sender"
  # The second figure is the peak, which stays.
  tui_wait '^ NET_OUT_RATE +0/s +~?[1-9][0-9.]*[KM]?/s '
  tui_wait '^ NET_IN_RATE +0/s +~?0/s '
}

@test "in a replay the detail view has no empty pane of threads, and no key for one" {
  require_recordings
  "$PMUTOP" --proc-root="$FIXTURES/proc" --record="$TEST_DIR/recording" -d 50ms -n 2
  tui_open --replay="$TEST_DIR/recording"
  tui_keys Enter
  assert_bar 'dCounts fFunctions EscDone'
  tui_wait '^ PERCENT_CPU '
  tui_lacks 'TID THREAD'
}

@test "no key of the table is offered while a search or a filter is typed" {
  start_workload
  SIZE=400x24 tui_open -p "$PID"
  tui_wait 'Enter: details'
  tui_keys F3
  tui_wait 'Search: *$'
  tui_wait_gone 'Enter: details|g: groups'
  tui_type workload
  tui_wait '^workload: '
  tui_lacks 'Enter: details|f: '
  tui_keys Enter
  tui_wait 'Enter: details|f: '
  tui_keys F4
  tui_wait 'Filter: *$'
  tui_type nothing-has-this
  tui_wait '^ No process matches the filter\.$'
  tui_keys Enter
  tui_wait '^ No process matches the filter\. F4 changes it\.$'
}

@test "a search that finds nothing says so without colour" {
  tui_open_copy --no-color
  tui_keys F3
  tui_wait 'Search: *$'
  tui_type nginxx
  tui_wait 'Search: nginxx +\(no match\)$'
  tui_keys BSpace
  tui_wait 'Search: nginx *$'
}

@test "the sentence names a process whose row is out of sight, however little room there is" {
  require_perf
  start_workload name sleeper repeat 30 spawn sleep 100000
  tui_start 42x20 --delay=100ms -p "$PID" --descendants --sort-key=PID
  tui_wait '^Up/Down'
  tui_keys End
  tui_wait '^(Sleeps|Mostly sleeps)'
  tui_keys Tab BTab
  tui_wait '^sleeper: (Sleeps|Mostly sleeps)'
}

@test "among groups the hint says that g leads on" {
  start_workload
  tui_open -p "$PID" --group-by=comm
  tui_wait '^Enter: members .* g: next grouping$'
}

@test "an empty profile offers no key for its rows" {
  require_perf
  start_workload
  kill -STOP "$PID"
  wait_until prints T state_of "$PID"
  tui_open -p "$PID"
  tui_keys f
  tui_wait '^No samples yet'
  assert_bar 'TabView F1Help F3Search bOff-CPU WAll sSave EscDone'
  tui_lacks covers
}

@test "a text that is an estimate has no mark where it is empty" {
  use_ordinary_user
  start "$WORKLOAD" forever burn 1000
  SIZE=100x24 tui_open -p "$PID" --columns=PID,PERCENT_WAIT,PERCENT_SLEEP,SLEEPS_ON,NICE
  tui_wait "^ *$PID +~?[0-9.]+ +~0\.0 +-?[0-9]+ *$"
}

@test "beside the estimate of memory waits, ~ is not said to be only a lower bound" {
  require_root "to be two users"
  start_workload background forever [ burn 5 sleep 10 ]
  local foreign=$PID
  use_ordinary_user
  use_shim hardware=ENOENT
  "$PMUTOP" --doctor | grep -q 'PERCENT_MEMORY_WAIT works' || skip "this CPU fails the calibration"
  start_workload
  SIZE=160x24 tui_open -p "$PID,$foreign" --group-by=comm --columns=PERCENT_MEMORY_WAIT,COMMAND
  tui_wait '~ is an estimate, or a lower bound if not all was counted\.'
}

@test "the banner offers B only while the table has the keys" {
  tui_open_copy
  tui_keys B
  tui_wait '^ CHANGE from .* B values$'
  tui_keys F3
  tui_wait 'Search: *$'
  tui_wait '^ CHANGE from [^B]*$'
}
