#!/usr/bin/env bats
# The budget of descriptors: who gets counters when there are too few, and that none leak.

load support/helpers

# limit_descriptors SOFT:HARD
limit_descriptors() {
  write_launcher limited prlimit "--nofile=$1" "$PMUTOP"
  PMUTOP=$TEST_DIR/bin/limited
}

# start_crowd N COMMAND...: sets CROWD to the comma-separated PIDs of N processes that run it.
start_crowd() {
  start_workload name crowd repeat "$1" spawn "${@:2}"
  CROWD=$(pgrep -d , -P "$PID")
}

# Sets OWNER to a user who runs nothing but this test's workloads, so that -u can select them.
use_own_user() {
  require_root "to run as another user"
  OWNER=$((100000 + BASHPID))
  install "$SUPPORT/workload" "$TEST_DIR/workload"
  write_launcher owned setpriv --reuid="$OWNER" --regid="$OWNER" --clear-groups "$TEST_DIR/workload"
  WORKLOAD=$TEST_DIR/bin/owned
}

signal_crowd() { xargs kill "-$1" <<<"${CROWD//,/ }"; }
rows_where() { report "[.rows[] | select($1)] | length"; }
has_rows_where() { (($(rows_where "$1") > 0)); }

@test "the soft limit is raised, so that every process is counted" {
  use_shim
  limit_descriptors 64:1024
  start_crowd 60 forever [ fire cycles 1 sleep 20 ]
  monitor_start -p "$CROWD" --counts=total --columns=PID,CYCLES
  wait_reports 3
  assert_equal "$(rows_where '.CYCLES > 0 and .notes == null')" 60
}

@test "under ulimit -n 64 the list is whole, and those left out say no-descriptors" {
  use_shim
  limit_descriptors 64:64
  start_crowd 60 forever [ fire cycles 1 sleep 10 ]
  monitor_start -p "$CROWD" --delay=300ms --columns=PID,COMM,USER,COMMAND,CYCLES
  wait_reports
  monitor_stop
  assert_equal "$(rows_where '.COMM == "crowd" and (.COMMAND | contains("workload"))')" 60
  local counted
  counted=$(rows_where '.CYCLES > 0')
  assert_between "$counted" 4 30
  assert_equal "$(rows_where '.CYCLES == -1 and .notes == {CYCLES: ["no-descriptors"]}')" $((60 - counted))
}

@test "under ulimit -n 64 a busy process is counted before the sleepers, which show 0" {
  use_shim
  limit_descriptors 64:64
  start_crowd 60 sleep 100000
  start_workload background forever fire cycles 100
  monitor_start -p "$CROWD,$PID" --columns=PID,CYCLES
  wait_reports
  assert_between "$(cell "$PID" CYCLES)" 100 1e9
  assert_equal "$(rows_where ".PID != $PID and .CYCLES == 0 and .notes == null")" 60
}

@test "sleepers take no more than half of the budget" {
  use_shim
  limit_descriptors 200:200
  use_own_user
  start_crowd 120 sleep 100000
  monitor_start -u "$OWNER" --columns=PID,CYCLES
  wait_reports 3
  assert_between "$(perf_descriptors "$MONITOR")" 20 100
}

@test "a sleeper without counters is pending when it wakes, and then counted" {
  use_shim
  limit_descriptors 64:64
  # Its 24 descriptors fit in the budget, but not in the half that sleepers may have.
  use_own_user
  start_workload threads 11
  monitor_start -u "$OWNER" --columns=PID,CYCLES
  assert_cell "$PID" CYCLES 0
  assert_equal "$(opens_on "$PID")" 0
  tell "$PID" each fire cycles 10
  wait_reports
  tell "$PID" background forever [ fire cycles 10 sleep 5 ]
  wait_until has_rows_where '.CYCLES > 0'
  monitor_stop
  assert_equal "$(jq -sc "map(.rows[] | select(.PID == $PID and .CYCLES != 0)) | first | del(.PID)" "$REPORTS")" \
    '{"CYCLES":-1,"notes":{"CYCLES":["pending"]}}'
}

@test "a sleeper that -p names is counted from its first moment awake" {
  use_shim
  limit_descriptors 64:64
  start_workload threads 11
  monitor_start -p "$PID" --counts=total --columns=PID,CYCLES
  tell "$PID" each fire cycles 10
  assert_cell "$PID" CYCLES 110
}

@test "when the budget is spent, a process that ran takes descriptors from one that sleeps" {
  use_shim
  limit_descriptors 64:64
  start_crowd 40 forever sleep 10
  start_workload
  monitor_start -p "$CROWD,$PID" --columns=PID,CYCLES
  wait_until has_rows_where '.notes.CYCLES == ["no-descriptors"]'
  tell "$PID" threads 1 background forever [ fire cycles 10 sleep 5 ]
  wait_reports
  signal_crowd STOP
  wait_until has_rows_where ".PID == $PID and .CYCLES > 0 and .notes == null"
}

@test "a total outlasts the descriptors that were taken away" {
  use_shim
  limit_descriptors 64:64
  start_crowd 40 forever sleep 10
  signal_crowd STOP
  start_workload background forever sleep 5
  monitor_start -p "$CROWD,$PID" --counts=total --columns=PID,CYCLES
  wait_until has_opens_on "$PID"
  wait_reports
  tell "$PID" fire cycles 250 stop
  wait_until cell_is "$PID" CYCLES 250
  signal_crowd CONT
  wait_until has_rows_where '.notes.CYCLES == ["no-descriptors"]'
  wait_reports
  assert_equal "$(cell "$PID" CYCLES)" 250
  # It has no counters now, so what it does next is a gap.
  tell "$PID" fire cycles 9
  assert_cell "$PID" CYCLES 250 partial
}

@test "a process's descriptors are closed when it ends" {
  use_shim
  start_workload threads 3
  local ending=$PID
  start_workload
  monitor_start -p "$ending,$PID" --columns=PID,CYCLES
  assert_equal "$(perf_descriptors "$MONITOR")" 10
  stop "$ending"
  wait_until has_perf_descriptors "$MONITOR" -eq 2
}

has_at_most_descriptors() { (($(all_descriptors "$MONITOR") <= $1)); }

@test "no descriptor leaks under process churn" {
  require_root "for a PID namespace, where the churn is all that there is"
  use_shim
  mkfifo "$TEST_DIR/cue"
  : >"$REPORTS"
  # shellcheck disable=SC2016 # The inner shell expands them.
  start unshare --pid --fork --kill-child --mount-proc bash -c \
    '"$1" threads 8 serve <>"$2/cue" >"$2/answers" & exec "$0" --batch=json -d 1 --columns=PID,CYCLES >"$3"' \
    "$PMUTOP" "$WORKLOAD" "$TEST_DIR" "$REPORTS"
  wait_reports 3
  MONITOR=$(pgrep -P "$PID")
  local before counters
  before=$(all_descriptors "$MONITOR") counters=$(perf_descriptors "$MONITOR")
  echo 'each repeat 5 child repeat 20 [ fire cycles 1 sleep 15 ]' >"$TEST_DIR/cue"
  wait_until has_perf_descriptors "$MONITOR" -ge $((counters + 12))
  wait_until awk 'END { exit NR < 2 }' "$TEST_DIR/answers"
  wait_until has_perf_descriptors "$MONITOR" -eq "$counters"
  wait_until has_at_most_descriptors $((before + 2))
}

@test "a thousand toggles of a column leak no descriptor and reopen no other column's counter" {
  use_shim
  start_workload threads 2
  printf '[screen Few]\ncolumns = PID L1D_READS COMMAND\n' >"$PMUTOPRC"
  tui_start 120x30 --sample-rate=0 -p "$PID" -d 1 --screen=Few
  wait_until has_perf_descriptors "$TUI" -eq 6
  tui_keys F2
  # One at a time, since keys that arrive together might cancel out before anything is opened.
  seq 999 | xargs -I {} tmux -S "$TUI_SOCKET" send-keys Space
  wait_until has_perf_descriptors "$TUI" -eq 12
  tui_keys Space
  wait_until has_perf_descriptors "$TUI" -eq 6
  assert_between "$(grep -c "^open cycles tid=$PID " "$SHIM_LOG")" 50 500
  assert_equal "$(grep -c "^open reads tid=$PID " "$SHIM_LOG")" 1
}
