#!/usr/bin/env bats
# Changes to a sleeper that take a kernel of one's own.
# shellcheck disable=SC2154 # guest() sets `output`.

load ../support/helpers
load ../support/guest

# check_move MOUNT_ARGUMENTS
check_move() {
  guest cortex-a72,pmu=off <<END
mount $1 /sys/fs/cgroup
start_workload
join_cgroup /sys/fs/cgroup/first \$PID
monitor_start --idle-rate=10000 -p \$PID --columns=CGROUP
join_cgroup /sys/fs/cgroup/first/second \$PID
last_report
END
  assert_equal "$(query -s 'last.rows')" '[{"CGROUP":"/first/second"}]'
}

@test "a sleeper that is moved to a new cgroup shows there at once" {
  check_move '-t cgroup2 none'
}

@test "the same under cgroup v1" {
  check_move '-t cgroup -o cpu,cpuacct none'
}
