#!/usr/bin/env bats
# Under -a, BPF describes the processes that ran on an older kernel too, whose structures differ.

load ../support/helpers
load ../support/guest

@test "processes that merely run are described as /proc would, with no file read" {
  guest <<'END'
start_workload
tell $PID hold 500 repeat 60 spawn forever sleep 300
monitor_start -a -d 1s --idle-rate=1000 -p $PID --descendants --columns=PID,PPID,STATE,NICE,NLWP,M_RESIDENT,M_SHARE
reads() { sed -n 's/^syscr: //p' /proc/$MONITOR/io; }
wait_reports 3
before=$(reads)
sleep 5
echo "reads $(($(reads) - before))"
renice -n 3 -p $PID
tell $PID hold 100
wait_reports 2
awk '{ print "statm", $2 * 4096, $3 * 4096 }' /proc/$PID/statm
tail -n 1 /tmp/reports | sed "s/^{/{\"workload\":$PID,/"
END
  # One file for each process in each refresh would make 300.
  assert_between "$(sed -n 's/^reads //p' <<<"$output")" 1 150
  # shellcheck disable=SC2016 # This is jq's variable.
  assert_equal "$(query '.workload as $pid | .rows[] | select(.PID == $pid) |
    "\(.PPID > 0) \(.STATE) \(.NICE) \(.NLWP) \(.M_RESIDENT) \(.M_SHARE)"')" \
    "true S 3 1 $(sed -n 's/^statm //p' <<<"$output")"
}
