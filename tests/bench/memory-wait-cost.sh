#!/bin/bash
# What PERCENT_MEMORY_WAIT costs a busy process, and what pmutop costs with its default settings,
# which show that column where there is no PMU. `./dev bench memory-wait-cost` runs it.
set -euo pipefail
. tests/bench/lib.sh

: "${ROUNDS:=8}"
SLICES=6

need_packages procps
need_htop
need_programs

scratch=$(mktemp -d) load='' monitor=''
trap 'stop monitor; stop load; rm -rf "$scratch"' EXIT

# row NAME AWK_EXPRESSION LIMIT
row() {
  awk "BEGIN { value = $2
    printf \"| %s | %.3f | %s | %s |\n\", \"$1\", value, $3, value <= $3 ? \"met\" : \"**missed**\" }"
}

# Watched and unwatched slices take turns, so that a drift in speed reaches both.
measure_slowdown() {
  local round
  start_load "$SUPPORT/steady_load" "$1" 600
  for ((round = 0; round < ROUNDS; round++)); do
    load_slices 1 $SLICES >>"$scratch/$1.alone"
    : >"$scratch/out"
    PMUTOPRC=/dev/null "$PMUTOP" --batch=csv -d 0.3s -p "$load" --columns=PERCENT_MEMORY_WAIT >"$scratch/out" &
    # shellcheck disable=SC2034 # stop() reads it by name.
    monitor=$!
    wait_for grep -q '[0-9]' "$scratch/out"
    load_slices 1 $SLICES >>"$scratch/$1.watched"
    stop monitor
  done
  stop load
  row "Slowdown of $2, %" "100 * ($(median "$scratch/$1.watched") / $(median "$scratch/$1.alone") - 1)" 0.5
}

# time_monitor NAME ARGUMENT...
time_monitor() {
  env -i PATH="$PATH" HOME="$scratch" TERM=xterm-256color LANG=C.UTF-8 \
    "$SUPPORT/time_monitor" "${@:2}" >"$scratch/$1"
}

figure() { sed -n "s/^$2 //p" "$scratch/$1"; }

printf '%s\n' '| Target | Measured | At most | |' '|---|--:|--:|---|'
measure_slowdown compute 'a loop of multiplications'
measure_slowdown ping-pong 'two threads that only switch'

start_load "$SUPPORT/crowd" 4800 1 600
time_monitor pmutop 0.9 2 6 '' "$PMUTOP"
time_monitor top 1.8 1 3 '' top
time_monitor htop 0.9 1 2 '' "$HTOP"
row 'CPU per refresh as shipped, 4,800, against top' "$(figure pmutop refresh_ms) / $(figure top refresh_ms)" 0.15
row 'Resident memory as shipped, 4,800, against htop' "$(figure pmutop resident_mib) / $(figure htop resident_mib)" 1.5
echo "As UID $EUID. Load average: $(cut -d ' ' -f 1 /proc/loadavg)"
