#!/usr/bin/env bats
# What processes sleep on, who wakes them, and the verdicts that follow. tests/support/waiter.c has
# the scenarios.
# shellcheck disable=SC2016 # The variables in single quotes are jq's.

load support/helpers
load support/fake_proc
load support/batch
load support/system_wide
load support/waits

# Prints BOUND, SLEEPS_ON, WOKEN_BY and WOKEN_BY_PID, and the notes of the first two.
waits_of() {
  report --argjson pid "$1" '.rows[] | select(.PID == $pid) |
    [.BOUND, .SLEEPS_ON, .WOKEN_BY, .WOKEN_BY_PID, .notes.BOUND[]?, .notes.SLEEPS_ON[]?] | join("/")'
}
waits_match() { [[ $(waits_of "$1") =~ ^$2$ ]]; }
assert_waits() { wait_until waits_match "$@" || fail "expected $2, not $(waits_of "$1")" "$(report -c .rows)"; }

watch_waits() { monitor_start --screen=Waits --delay=250ms -p "$PID" --descendants "$@"; }
bpf_descriptors() { count_descriptors "$1" -lname '*bpf*'; }

# A wait for a CPU is counted when it ends, so a long one at either end of the run would shift the sum.
# bats test_tags=alone
@test "running, waiting for a CPU and sleeping add up to the wall time within 2%" {
  local single
  require_system_wide
  start_waiter mixed
  single=$PID
  start_waiter mutex
  wait_until grep -q '^Threads:.5$' "/proc/$PID/status"
  run -0 "$PMUTOP" --batch=json --screen=Waits -p "$single,$PID" -s PID -n 12 -d 250ms
  sums=$(jq -s --argjson single "$single" '[.[] | .interval as $seconds | .rows[] | . + {$seconds}] |
    group_by(.PID != $single)[] |
    (map((.PERCENT_CPU + .PERCENT_WAIT + .PERCENT_SLEEP) * .seconds) | add) / (map(.seconds) | add)' <<<"$output")
  assert_near "${sums%$'\n'*}" 100 2
  assert_near "${sums#*$'\n'}" 500 2
}

@test "threads behind a mutex or a read-write lock are bound by a lock, with and without -a" {
  require_system_wide
  start_waiter mutex
  watch_waits
  assert_waits "$PID" "lock/lock/mutex/$PID"
  assert_near "$(cell "$PID" PERCENT_BLOCKED)" 300 25
  monitor_stop
  start_waiter rwlock
  watch_waits -a
  wait_until cell_is "$PID" BOUND lock
  assert_equal "$(cell "$PID" WOKEN_BY_PID)" "$PID"
}

@test "a queue on a Rust mutex is a lock, unless a worker holds it to wait on a channel" {
  local pool
  require_system_wide
  start_waiter rust-pool
  pool=$PID
  start_waiter rust-mutex
  monitor_start --screen=Waits --delay=250ms -p "$pool,$PID"
  assert_waits "$PID" lock/lock//0
  assert_waits "$pool" idle/work//0
}

@test "each thread has its own sleep" {
  require_system_wide
  start_waiter deadlock
  watch_waits --threads
  kinds_are() { [[ $(report '[.rows[].SLEEPS_ON] | sort | join(" ")') == "$1" ]]; }
  wait_until kinds_are 'lock lock work'
}

@test "a wait for a file lock that began earlier names the holder" {
  require_system_wide
  start_waiter flock "$TEST_DIR/lock"
  await_role holder
  wait_until grep -q -- "-> FLOCK.* $PID " /proc/locks
  watch_waits
  assert_waits "$PID" "lock/lock/holder/$ROLE"
  assert_waits "$ROLE" idle/timer//0
}

@test "both neighbours of a pipeline's slow stage are blocked by it" {
  local source
  require_system_wide
  start_waiter pipeline
  await_role source
  source=$ROLE
  await_role slow
  watch_waits
  assert_waits "$source" "blocked/pipe/slow/$ROLE"
  assert_waits "$PID" "blocked/pipe/slow/$ROLE"
  assert_waits "$ROLE" '(user|kernel|cpu-wait)/.*'
}

@test "a slow server's client is blocked, and a slow client's server is idle" {
  local family slowness
  require_system_wide
  for family in unix tcp; do
    for slowness in burn sleep think; do
      start_waiter "$family" "$slowness"
      await_role server
      watch_waits
      if [[ $slowness == think ]]; then
        assert_waits "$ROLE" "idle/socket/client/$PID"
      else
        assert_waits "$PID" "blocked/socket/server/$ROLE"
      fi
      monitor_stop
      stop "$PID"
    done
  done
}

@test "a pool, an event loop and a sleep are idle and woken by nobody, beside a hog" {
  local hog pids=()
  require_system_wide
  start_waiter hog
  hog=$PID
  start sleep 60
  pids+=("$PID")
  for scenario in pool ticker; do
    start_waiter "$scenario"
    pids+=("$PID")
  done
  cpu=$(sed -n 's/^Cpus_allowed_list:\t\([0-9]*\).*/\1/p' /proc/self/status)
  for pid in "$hog" "${pids[@]}"; do taskset -a -pc "$cpu" "$pid"; done
  monitor_start --screen=Waits --delay=250ms -p "${pids[0]},${pids[1]},${pids[2]}"
  assert_waits "${pids[0]}" idle/timer//0
  assert_waits "${pids[1]}" idle/work//0
  assert_waits "${pids[2]}" idle/timer//0
  wait_reports 4
  assert_equal "$(all_reports '[.[].rows[].WOKEN_BY_PID] | unique')" '[0]'
}

@test "a packet from a network device is from nobody" {
  require_system_wide
  [[ -w /dev/net/tun ]] && unshare -n true || skip "needs a tun device and a network namespace"
  start_waiter remote
  wait_until grep -qx received "/proc/$PID/comm"
  watch_waits
  wait_reports 2
  assert_waits "$PID" idle/socket//0
  assert_equal "$(rows_of ".PID == $PID" 'map(.WOKEN_BY_PID) | unique')" '[0]'
}

@test "a wait for fdatasync is for the disk, and a vfork is not" {
  require_system_wide
  start_workload
  dismiss "$PID" block 60000
  wait_until state_is "$PID" D
  watch_waits
  assert_waits "$PID" idle/child//0
  monitor_stop
  [[ $(stat -f -c %T "$TEST_DIR") =~ ^(ext|xfs|btrfs) ]] || skip "needs a file system on a disk"
  start_waiter syncer "$TEST_DIR/synced"
  watch_waits
  assert_waits "$PID" '[a-z-]+/disk//0'
}

@test "without BPF the kind is a marked estimate, and the waker is -1" {
  start_waiter flock "$TEST_DIR/lock"
  await_role holder
  watch_waits --no-counters
  assert_waits "$PID" lock/lock/-1/-1/approximate/approximate
  assert_waits "$ROLE" idle/timer/-1/-1/approximate
  assert_equal "$(notes "$PID" WOKEN_BY)" denied
  assert_equal "$(bpf_descriptors "$MONITOR")" 0
}

@test "without BPF a new process is not counted as asleep before it started" {
  start_workload
  monitor_start --no-counters -p "$PID" --descendants --columns=PID,ELAPSED,PERCENT_SLEEP
  start_late() { tell "$PID" sleep 500 spawn sleep 60000 && wait_until state_is "$(pgrep -P "$PID")" S; }
  frozen start_late
  # Its age is known to a hundredth of a second.
  assert_between "$(all_reports ".[$NEXT] | .interval as \$seconds | .rows[] | select(.PID != $PID) |
    .PERCENT_SLEEP * \$seconds / 100 - .ELAPSED")" -20 0.03
}

@test "without BPF a wait for a CPU is not taken for sleep, though no column shows it" {
  require_two_cpus
  start_workload pin "${CPUS[0]}" background forever burn 10
  start taskset -c "${CPUS[0]}" "$WORKLOAD" forever burn 10
  monitor_start --no-counters -p "$PID" --delay=300ms --columns=PID,PERCENT_SLEEP
  wait_until cell_is "$PID" PERCENT_SLEEP 0
}

@test "the probe is loaded only for a column that needs it" {
  require_system_wide
  monitor_start -p $$ --screen=Kernel
  assert_equal "$(bpf_descriptors "$MONITOR")" 0
  monitor_stop
  monitor_start -p $$ --screen=Kernel --where='SLEEPS_ON != "lock"'
  assert_between "$(bpf_descriptors "$MONITOR")" 1 100
}

@test "groups, --where and a replay, whole or joined, give the same answer" {
  local file=$TEST_DIR/recording
  require_system_wide
  require_recordings
  start_waiter flock "$TEST_DIR/lock"
  await_role holder
  wait_until grep -q -- "-> FLOCK.* $PID " /proc/locks
  "$PMUTOP" --record="$file" --per-process -p "$PID,$ROLE" -n 4 -d 100ms
  for source in "-p $PID,$ROLE -d 100ms" "--replay=$file" "--replay=$file -d 300ms"; do
    for grouping in -sPID --group-by=comm --group-by=user; do
      # shellcheck disable=SC2086 # It is several words.
      run -0 "$PMUTOP" $source --batch=json -n 1 --screen=Waits "$grouping" \
        --where='SLEEPS_ON == "lock" && WOKEN_BY == "holder"'
      assert_equal "$(jq -c '.rows | map([.BOUND, .PERCENT_BLOCKED, .WOKEN_BY_PID])' <<<"$output")" \
        "[[\"lock\",100,$ROLE]]"
    done
  done
}

@test "a group's sleep includes that of its members that ended, live and in a joined replay" {
  local file=$TEST_DIR/recording total='[.[] | select(.summary | not) | .interval * (.rows[].PERCENT_SLEEP)] | add / 100'
  require_system_wide
  require_recordings
  # The parent sleeps as long as its five children together, which is at least a second.
  "$PMUTOP" -a --record="$file" --batch=json --output="$REPORTS" -d 300ms --group-by=comm \
    --columns=PERCENT_SLEEP -- "$WORKLOAD" repeat 5 child sleep 200
  assert_between "$(all_reports "$total")" 1.6 "$((2 * SECONDS + 2))"
  run -0 "$PMUTOP" --replay="$file" --batch=json -d 1h --group-by=comm --columns=PERCENT_SLEEP
  assert_near "$(jq -s "$total" <<<"$output")" "$(all_reports "$total")" 1
}

@test "a command's wait for pmutop to start it is no sleep of its own" {
  require_system_wide
  "$PMUTOP" --batch=json --output="$REPORTS" --columns=SLEEPS_ON,WOKEN_BY -- "$WORKLOAD" burn 20
  assert_between "$(all_reports length)" 2 100
  assert_equal "$(all_reports '[.[].rows[] | select(.SLEEPS_ON == "socket" or .WOKEN_BY == "pmutop")]')" '[]'
}

@test "a copy of /proc has no sleeps" {
  assert_equal "$(on_copy --batch=json -p 1 --columns=SLEEPS_ON | jq -c '.rows[0].notes.SLEEPS_ON')" '["offline"]'
}
