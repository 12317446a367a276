#!/bin/bash
# usage: screenshot.sh [PMUTOP]
# Draws docs/screen.svg from the running program, and prints an 80-column capture for the README.
# The numbers are real: the Kernel screen and the task-clock event, on a few everyday programs in a
# PID namespace of their own. That takes root, or the right to make a user namespace.
set -euo pipefail
export LC_ALL=C.UTF-8

if [[ ${1-} != --inside ]]; then
  pmutop=$(realpath "${1:-build/release/pmutop}")
  as_root=()
  ((EUID == 0)) || as_root=(--map-root-user)
  exec unshare "${as_root[@]}" --pid --fork --kill-child --mount-proc "$0" --inside "$pmutop"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$2" "$scratch/pmutop"
export PATH=$scratch:$PATH TMPDIR=$scratch PMUTOPRC=$scratch/pmutop.ini
unset NO_COLOR TMUX
cat >"$scratch/tmux.conf" <<'END'
set -g status off
set -g default-terminal tmux-256color
END

screen() { tmux -u -S "$scratch/socket" -f "$scratch/tmux.conf" "$@"; }

# They end with the namespace.
start_workload() {
  dd if=/dev/urandom bs=64K status=none | xz -6 -T2 | sha256sum &
  seq 1 1000000000 | sort -S 200M -R &
  yes | gzip -1 | md5sum &
  awk 'BEGIN { for (;;) { for (i = 0; i < 2e6; i++) seen[i] = i; delete seen } }' &
}

# capture WIDTH HEIGHT TMUX_OPTION PMUTOP_OPTION...
capture() {
  screen new-session -d -x "$1" -y "$2" pmutop --screen=Kernel -p "$workload" "${@:4}"
  sleep 4
  screen capture-pane "$3"
  screen kill-server
  sleep 0.5
}

start_workload >/dev/null 2>&1
sleep 1
workload=$(pgrep -d , 'dd|xz|sum|seq|sort|yes|gzip|awk')
capture 112 19 -peN -e task-clock |
  LC_ALL=C awk -v columns=112 -f scripts/screen-to-svg.awk >docs/screen.svg
capture 80 18 -p
