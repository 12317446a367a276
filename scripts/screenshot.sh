#!/bin/bash
# usage: screenshot.sh [PMUTOP]
# Draws docs/screen.svg and docs/flames.svg from the running program, and prints the two captures for
# the README. The numbers are real: a pointer chase and a few everyday programs, in a PID namespace
# of their own. That takes root, and the workloads that `./dev test` builds beside PMUTOP.
set -euo pipefail
export LC_ALL=C.UTF-8

if [[ ${1-} != --inside ]]; then
  pmutop=$(realpath "${1:-build/release/pmutop}")
  exec unshare --pid --fork --kill-child --mount-proc "$0" --inside "$pmutop"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$2" "$scratch/pmutop"
ln -s "${2%/*}/tests/support/memory_workload" "$scratch"
export PATH=$scratch:$PATH TMPDIR=$scratch PMUTOPRC=$scratch/pmutop.ini
unset NO_COLOR TMUX
cat >"$scratch/tmux.conf" <<'END'
set -g status off
set -g default-terminal tmux-256color
END

screen() { tmux -u -S "$scratch/socket" -f "$scratch/tmux.conf" "$@"; }

# capture WIDTH HEIGHT TMUX_OPTION KEYS PMUTOP_OPTION...
capture() {
  local keys
  read -ra keys <<<"$4"
  rm -f "$PMUTOPRC"
  screen new-session -d -x "$1" -y "$2" pmutop "${@:5}"
  sleep 1
  ((${#keys[@]} == 0)) || screen send-keys "${keys[@]}"
  sleep 5
  screen capture-pane "$3"
  screen kill-server
  sleep 0.5
}

# They end with the namespace. Two share a CPU, and the chase has the other to itself.
{
  taskset -c 1 memory_workload chase $((256 << 20)) 120 &
  chase=$!
  taskset -c 0 gzip -1 </dev/urandom &
  taskset -c 0 sha256sum /dev/zero &
  hasher=$!
  sleep 600 &
} >/dev/null 2>&1
sleep 3
workload=$(pgrep -d , -x 'memory_workload|gzip|sha256sum|sleep')
capture 112 16 -peN L -p "$workload" |
  LC_ALL=C awk -v columns=112 -f scripts/screen-to-svg.awk >docs/screen.svg
capture 80 16 -p L --no-meters -p "$workload" | cat -s

kill "$chase" "$hasher"
taskset -c 1 dd if=/dev/zero of=/dev/null bs=4K &
capture 80 16 -p 'f Tab Tab' -p $!
pmutop --hotspots=all -p "$(pgrep -d , -x 'gzip|dd')" -d 3s --batch=svg --output=docs/flames.svg
