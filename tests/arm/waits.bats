#!/usr/bin/env bats
# The probe of waits on arm64, and on an older kernel.
# shellcheck disable=SC2016 # The variable in single quotes is jq's.

load ../support/helpers
load ../support/guest

@test "the probe loads, and finds a mutex, a file lock's holder, a slow server and a timer" {
  guest <<'END'
ip link set lo up
waiter flock /tmp/lock &
sleep 0.5
waiter mutex &
waiter tcp sleep &
waiter ticker &
sleep 0.5
monitor_start -d 500ms --columns=COMM,BOUND,SLEEPS_ON,WOKEN_BY
last_report
END
  for expected in flock/lock/lock/holder mutex/lock/lock/mutex client/blocked/socket/server \
    ticker/idle/timer/; do
    assert_equal "$(query --arg name "${expected%%/*}" \
      '.rows[] | select(.COMM == $name) | [.COMM, .BOUND, .SLEEPS_ON, .WOKEN_BY, .notes[]?[]] | join("/")')" \
      "$expected"
  done
}
