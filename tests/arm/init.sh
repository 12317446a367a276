#!/bin/busybox sh
# The guest's first process. It runs /script, which a test appends to the initramfs, and powers off.
# shellcheck shell=dash disable=SC2317 # The script calls these functions.

/bin/busybox --install -s /bin
export PATH=/bin HOME=/tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
chmod 1777 /tmp
printf '%s\n' root:x:0:0::/tmp:/bin/sh user:x:1000:1000::/tmp:/bin/sh >/etc/passwd
printf '%s\n' root:x:0: user:x:1000: >/etc/group

as_user() { su user -c "$*"; }

# Runs the command that the doctor's output in /tmp/doctor gives with `sudo $1`.
follow_advice() {
  grep "^ *sudo $1 " /tmp/doctor >/tmp/advice
  sed 's/sudo //' /tmp/advice | sh -e
}

# join_cgroup DIRECTORY PID...
join_cgroup() {
  cgroup=$1
  shift
  mkdir "$cgroup"
  for member; do echo "$member" >"$cgroup/cgroup.procs"; done
}

# start_workload [COMMAND...] and tell PID COMMAND... are as in tests/support/helpers.bash.
start_workload() {
  pipes=$(mktemp -d)
  mkfifo "$pipes/in" "$pipes/out"
  workload "$@" serve <>"$pipes/in" 1<>"$pipes/out" &
  PID=$!
  ln -s "$pipes" "/tmp/$PID"
  read -r _ <"$pipes/out"
}

tell() {
  pipes=/tmp/$1
  shift
  echo "$*" >"$pipes/in"
  read -r _ <"$pipes/out"
}

# Sleeping is free here: the emulator skips to the next timer.
wait_reports() {
  wanted=$(($(wc -l </tmp/reports) + $1))
  while [ "$(wc -l </tmp/reports)" -lt "$wanted" ]; do
    kill -0 "$MONITOR"
    sleep 0.2
  done
}

monitor_start() {
  : >/tmp/reports
  /bin/pmutop --batch=json "$@" >>/tmp/reports &
  MONITOR=$!
  wait_reports 1
}

last_report() {
  wait_reports 2
  tail -n 1 /tmp/reports
}

echo
echo '== begin'
(
  set -e
  # shellcheck source=/dev/null
  . /script
)
echo "== status $?"
poweroff -f
