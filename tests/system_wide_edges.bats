#!/usr/bin/env bats
# -a at the edges: processes on their way out, reused PIDs, and runs that the kernel skips.

load support/helpers
load support/fake_proc
load support/batch
load support/system_wide

setup() {
  common_setup
  require_system_wide
}

@test "a large process that is killed shows its memory until it has freed it" {
  start_workload hold 150000
  monitor_start -a -d 10ms -p "$PID" --columns=PID,STATE,M_RESIDENT
  wait_reports
  stop "$PID"
  wait_exit "$MONITOR"
  assert_equal "$(rows_of '.STATE != "Z" and .STATE != "X" and .M_RESIDENT < 6e8' .)" '[]'
  assert_between "$(rows_of '.M_RESIDENT >= 6e8' length)" 2 1e6
}

@test "so does one that begins to exit between the reads of its stat and its statm" {
  fake_proc_copy
  fake_process 4242 state=S
  fake_set_field "$PROC/4242/stat" 20 $((300 * $(getconf PAGESIZE)))
  fake_file 4242/statm <<<'300 200 100 0 0 0 0'
  monitor_copy -p 4242 --columns=PID,M_RESIDENT
  assert_cell 4242 M_RESIDENT $((200 * $(getconf PAGESIZE)))
  fake_file 4242/statm <<<'0 0 0 0 0 0 0'
  wait_reports
  assert_cell 4242 M_RESIDENT $((200 * $(getconf PAGESIZE)))
}

@test "processes that get one PID within a clock tick keep all their counts" {
  "$PMUTOP" -a --batch=json -d 20ms --counts=delta --columns=PID,COMM,PAGE_FAULTS --output="$REPORTS" -- \
    "$SUPPORT/same_pid" 100 50
  assert_between "$(sum_of '.COMM == "again"' PAGE_FAULTS)" 5000 10000
  assert_equal "$(rows_of '.COMM == "again"' 'map(.PID) | unique | length')" 1
}

@test "a run of a BPF program that the kernel skips marks that interval, and no later one" {
  local program skips=$TEST_DIR/skips
  start_workload background forever [ burn 1 sleep 5 ]
  for program in pmutop_exec pmutop_exit; do
    : >"$skips"
    write_launcher skipping env LD_PRELOAD="$SUPPORT/bpf/shim_skips.so" SHIM_SKIPS="$skips" \
      SHIM_SKIPPED_PROGRAM="$program" "$PROGRAM"
    PMUTOP=$TEST_DIR/bin/skipping monitor_start -a -p "$PID" --counts=delta --columns=PID,PAGE_FAULTS
    frozen skip_a_run "$skips" "$PID"
    assert_equal "$(all_reports ".[$NEXT].rows[0].notes.PAGE_FAULTS")" '["partial"]'
    wait_until notes_are "$PID" PAGE_FAULTS ''
    monitor_stop
  done
}

# skip_a_run FILE PID: in an interval in which that workload surely runs.
skip_a_run() { truncate -s +1 "$1" && tell "$2" burn 1; }
