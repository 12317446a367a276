#!/bin/busybox sh
# Runs in the guest, as root under systemd. It only acts and reports: units.bats judges the results.
# Sleeping is free here, since the emulator skips to the next timer. The guest's clock follows its
# own instructions, so the host's load does not change what happens in a sleep.
# shellcheck shell=dash disable=SC2317,SC2086 # `result` calls functions, and lists are split.

/bin/busybox --install -s /bin
units='pmutop pmutop-record'
replay=$(cat /replay-command)
metrics=/run/pmutop/pmutop.prom

# result NAME COMMAND...: reports the command's output and exit status under that name.
result() {
  echo "== result $1"
  shift
  "$@" 2>&1
  echo "== status $?"
}

two_refreshes() { sleep 11; }

unit_states() {
  for unit in $units; do
    systemctl show --property=ActiveState,NRestarts "$unit" | sort | xargs echo "$unit"
  done
}

# What the unit has said since it last started.
journal() {
  journalctl --sync
  journalctl --quiet --output=cat \
    "_SYSTEMD_INVOCATION_ID=$(systemctl show --value --property=InvocationID "$1")"
}

replay_reports() { $replay --batch=json "$@"; }

# The manual's command, unchanged, in a terminal. Esc goes to the end of the recording.
replay_screen() {
  tmux new-session -d -x 200 -y 50 "$replay; echo ended with status \$?; sleep 10"
  sleep 2
  tmux send-keys Escape
  sleep 2
  tmux capture-pane -p
  tmux kill-server
  sleep 1
}

# try_replay WHEN
try_replay() {
  result "screen-$1" replay_screen
  result "reports-$1" replay_reports --columns=PID,COMM --top=1
}

# Ten frames a second of 10,240 bytes, headers included, into an interface that discards them.
start_traffic() {
  insmod /dummy.ko numdummies=1
  ip link set dummy0 name eth0
  ip link set eth0 mtu 16000 up
  ip address add 192.0.2.1/24 dev eth0
  ping -q -i 0.1 -s 10198 192.0.2.2 >/dev/null &
}

zeros() { dd if=/dev/zero bs=1M count=20 status=none; }

# Writes 20 MiB to a disk before a refresh and 20 MiB after it, and ends before the next.
run_dd() {
  { zeros && sleep 5 && zeros; } | dd of=/dev/ram0 bs=1M iflag=fullblock conv=fsync status=none
}

# try_counting WHEN: runs two short processes, and reports what the units made of them.
try_counting() {
  two_refreshes
  systemctl start known-work
  run_dd
  two_refreshes
  result "metrics-$1" su nobody -c "cat $metrics"
  result "work-$1" replay_reports --from='25s ago' --counts=delta -F 'dd|workload' \
    --columns=COMM,IO_WRITE_RATE,INSTRUCTIONS
}

# override LINE...: replaces what both units add to their [Service] sections, and restarts them.
override() {
  for unit in $units; do
    mkdir -p "/etc/systemd/system/$unit.service.d"
    printf '%s\n' '[Service]' "$@" >"/etc/systemd/system/$unit.service.d/override.conf"
  done
  systemctl daemon-reload
  systemctl restart $units
}

insmod /brd.ko rd_nr=1 rd_size=65536
start_traffic

# As Debian's kernel boots.
result paranoid sysctl -n kernel.perf_event_paranoid
result enable systemctl enable --now $units
try_counting paranoid
result states-paranoid unit_states
for unit in $units; do result "journal-paranoid-$unit" journal "$unit"; done

# The cures in docs/fleet.md: the capability, and then the sysctl, which stays.
override AmbientCapabilities=CAP_SYS_ADMIN CapabilityBoundingSet=CAP_SYS_ADMIN
try_counting sys-admin
sysctl -q -w kernel.perf_event_paranoid=2
override
try_counting sysctl
result init replay_reports --from='10s ago' -p 1 --columns=EXE,IO_WRITE_RATE
result as-nobody su nobody -c "$replay --batch"
try_replay running
result states unit_states
for unit in $units; do result "journal-$unit" journal "$unit"; done

systemctl stop $units
result stop systemctl show --value --property=Result,ExecMainStatus $units
result metrics-stopped test -e $metrics
result files-stopped ls -A /var/lib/pmutop/
try_replay stopped

systemctl start $units
two_refreshes
try_replay restarted

# This replay is over before RestartSec has passed.
result time-killed date +%s
systemctl kill --signal=KILL $units
try_replay killed
result states-killed unit_states
sleep 10
two_refreshes
result states-recovered unit_states
result metrics-recovered cat $metrics
try_replay recovered

override 'SystemCallFilter=~bpf'
two_refreshes
result without-bpf replay_reports --from='6s ago' --top=1
for unit in $units; do result "journal-without-bpf-$unit" journal "$unit"; done

echo '== end'
sleep 1 # For the console to drain.
