#!/bin/bash
# Measures a recording of a week at 5 s with 500 processes: opening it with its whole timeline, and
# --summary. Then the slowest key in one of 3,000 processes. `./dev bench night` runs it.
set -euo pipefail
. tests/bench/lib.sh

readonly WEEK=120960 ROUNDS=3

need_packages tmux
need_programs

scratch=$(mktemp -d)
screen() { tmux -u -S "$scratch/tmux" -f /dev/null "$@"; }
trap 'screen kill-server 2>/dev/null || true; rm -rf "$scratch"' EXIT
export HOME=$scratch PMUTOPRC=$scratch/settings TERM=xterm-256color LANG=C.UTF-8

milliseconds() { echo $((${EPOCHREALTIME/[.,]/} / 1000)); }
# The network's peak is drawn only once the whole timeline has been read.
time_opening() {
  local start
  start=$(milliseconds)
  screen new-session -d -s week -x 120 -y 40 "$PMUTOP" --replay="$scratch/week"
  until screen capture-pane -p -t week | grep -q '^ network .* peak '; do
    (($(milliseconds) - start < 30000)) || die "the timeline did not appear"
    sleep 0.01
  done
  echo $(($(milliseconds) - start))
  screen kill-session -t week
}

time_summary() {
  local start
  start=$(milliseconds)
  "$PMUTOP" --replay="$scratch/week" --summary >"$scratch/summary"
  grep -q '^3 incidents' "$scratch/summary" || die "$(<"$scratch/summary")"
  echo $(($(milliseconds) - start))
}

# slowest FIGURE KEYS [OPTION...]: key_ms includes the timeline's work in the background, until the
# screen stands still. answer_ms ends when the screen begins to change.
slowest() {
  "$SUPPORT/time_monitor" 0.5 0 0 "$2" "$PMUTOP" --replay="$scratch/crowd" "${@:3}" |
    awk -v figure="$1" '$1 == figure { printf "%.0f\n", $2 }'
}

failed=0
# row TITLE LIMIT COMMAND...
row() {
  local figure round
  figure=$(for ((round = 0; round < ROUNDS; round++)); do "${@:3}"; done | median -)
  printf '%-58s %8s %8s\n' "$1" "$figure" "$2"
  ((figure <= $2)) || failed=1
}

say "writing the recordings"
"$SUPPORT/../tools/night" "$scratch/week" $WEEK 500
"$SUPPORT/../tools/night" "$scratch/crowd" 1000 3000
screen new-session -d -s idle sleep 120
printf '%-58s %8s %8s\n' '' ms 'at most'
row 'Opening a week with its whole timeline' 500 time_opening
row '--summary of it' 5000 time_summary
row 'The slowest key in a replay of 3,000 processes' 50 slowest key_ms 'MT}(g'
row 'The same, until the screen answers' 50 slowest answer_ms 'MT}(g'
row 'The same with half an hour joined' 50 slowest key_ms '))(' -d 30m
((failed == 0))
