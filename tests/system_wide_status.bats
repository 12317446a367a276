#!/usr/bin/env bats
# Under -a, a process that ran is described by BPF, and exactly as /proc would describe it.

load support/helpers
load support/screen
load support/fake_proc
load support/batch
load support/system_wide

setup() {
  common_setup
  require_system_wide
}

DESCRIPTION=PID,COMM,STATE,PPID,PRIORITY,NICE,NLWP,PROCESSOR,M_VIRT,M_RESIDENT,M_SHARE

proc_description() {
  local stat statm page
  read -ra stat <"/proc/$1/stat"
  read -ra statm <"/proc/$1/statm"
  page=$(getconf PAGESIZE)
  echo "$1 $(<"/proc/$1/comm") ${stat[2]} ${stat[3]} ${stat[17]} ${stat[18]} ${stat[19]} ${stat[38]}" \
    $((statm[0] * page)) $((statm[1] * page)) $((statm[2] * page))
}

tell_and_settle() { tell "$PID" "$@" && wait_until state_is "$PID" S; }

# The workload runs the commands within one interval, whose report must then agree with /proc.
assert_described_after() {
  frozen tell_and_settle "$@"
  assert_equal "$(all_reports ".[$NEXT].rows[0] | map(tostring) | join(\" \")")" "$(proc_description "$PID")"
}

@test "each change that a process makes shows at once, as /proc has it" {
  require_two_cpus
  start_workload pin "${CPUS[0]}"
  monitor_start -a -d 50ms -p "$PID" --columns="$DESCRIPTION"
  assert_described_after sleep 1
  assert_described_after hold 1
  assert_described_after hold 3000
  assert_described_after name other pin "${CPUS[1]}"
  renice -n 7 -p "$PID"
  assert_described_after sleep 1
  assert_described_after threads 3
  assert_described_after exec "$SUPPORT/workload"
}

@test "an exec of a program with the same name is noticed" {
  start_workload sleep 1
  install -D "$SUPPORT/workload" "$TEST_DIR/other/workload"
  monitor_start -a -d 50ms -p "$PID" --columns=PID,EXE,COMMAND
  frozen tell "$PID" sleep 1
  frozen tell "$PID" exec "$TEST_DIR/other/workload"
  assert_equal "$(all_reports ".[$NEXT].rows[0].EXE")" "$TEST_DIR/other/workload"
}

# Where `statm` is as approximate as `stat`, or the CPUs are many, its figures cannot be confirmed.
can_confirm_statm() {
  (($(nproc --all) <= 32)) && [[ ! $(uname -r) =~ ^6\.([2-9]|1[0-5])\. ]]
}

@test "neither stat nor statm is read for a process that merely runs" {
  require_strace
  start_workload background forever sleep 2
  traced read,pread64 -a --batch=json -n 30 -d 20ms --idle-rate=1000 -p "$PID" --columns="$DESCRIPTION" >"$REPORTS"
  assert_equal "$(report .rows[0].NLWP)" 2
  assert_between "$(grep -c "/$PID/stat>" "$TRACE")" 1 8
  if can_confirm_statm; then assert_between "$(grep -c "/$PID/statm>" "$TRACE")" 1 8; fi
}

@test "lent capabilities show nothing that hidepid hides" {
  local secret
  start_workload name secret
  secret=$PID
  use_ordinary_user --inh-caps=+perfmon,+bpf --ambient-caps=+perfmon,+bpf
  start_workload name own
  # shellcheck disable=SC2016 # The inner shell expands these.
  write_launcher hidden unshare --mount sh -c 'mount -t proc -o hidepid=2 proc /proc && exec "$@"' - "$PMUTOP"
  PMUTOP=$TEST_DIR/bin/hidden monitor_start -a --columns=PID,COMM,WAITS_FOR,COMMAND
  taskset -pc "$(cut -d ' ' -f 39 "/proc/$PID/stat")" "$PID"
  tell "$secret" pin "$(cut -d ' ' -f 39 "/proc/$PID/stat")" background forever child burn 20
  tell "$PID" child name own-child burn 200
  wait_reports
  assert_equal "$(rows_of '.COMM == "own-child"' 'length > 0')" true
  assert_equal "$(rows_of '.COMM == "secret" or .WAITS_FOR == "secret"' .)" '[]'
  assert_equal "$(rows_of '.COMM == "own" and .WAITS_FOR == "(unknown)"' 'length > 0')" true
}

@test "after A turns it off, a process that has fallen asleep has a system time of 0" {
  start_workload background forever [ burn 5 sleep 5 ]
  tui_open -a -d 100ms -p "$PID" --columns=PERCENT_CPU,PERCENT_SYSTEM,TIME,COMM
  tui_wait ' 0:(00\.[3-9]|0[1-9]\.)[0-9]+ workload'
  tell "$PID" stop
  tui_wait '^ *0\.0 +0(\.0)? .*workload'
  tui_keys A
  tui_wait 'Counting per process'
  tui_wait '^ *0\.0 +0(\.0)? .*workload'
}
