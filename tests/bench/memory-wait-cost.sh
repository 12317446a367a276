#!/bin/bash
# What PERCENT_MEMORY_WAIT costs a busy process, and what pmutop costs with its default settings,
# which show that column where there is no PMU. `./dev bench memory-wait-cost` runs it.
set -euo pipefail
. scripts/lib.sh

: "${ROUNDS:=8}" "${HTOP:=htop}"
SLICES=6

need_packages procps htop
if [[ -z ${PMUTOP-} || -z ${SUPPORT-} ]]; then
  need_packages "${BUILD_PACKAGES[@]}" "${OPTIONAL_PACKAGES[@]}"
  build release pmutop support
fi
: "${PMUTOP:=$BUILD_ROOT/release/pmutop}" "${SUPPORT:=$BUILD_ROOT/release/tests/support}"

scratch=$(mktemp -d) load='' monitor=''
stop() {
  [[ -z ${!1} ]] || { kill "${!1}" && wait "${!1}"; } 2>/dev/null || true
  printf -v "$1" ''
}
trap 'stop monitor; stop load; rm -rf "$scratch"' EXIT

wait_for() {
  local end=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < end)) || die "gave up waiting for: $*"
    sleep 0.05
  done
}

has_lines() { (($(wc -l <"$scratch/load") >= $1)); }

start_load() {
  : >"$scratch/load"
  "$@" 600 >>"$scratch/load" &
  load=$!
  wait_for has_lines 1
}

# Adds the next slices of the load to a file.
take_slices() {
  local seen=$(($(wc -l <"$scratch/load") + 1))
  wait_for has_lines $((seen + SLICES))
  sed -n "$((seen + 1)),$((seen + SLICES))p" "$scratch/load" >>"$scratch/$1"
}

median() { sort -g "$scratch/$1" | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

# row NAME AWK_EXPRESSION LIMIT
row() {
  awk "BEGIN { value = $2
    printf \"| %s | %.3f | %s | %s |\n\", \"$1\", value, $3, value <= $3 ? \"met\" : \"**missed**\" }"
}

# Watched and unwatched slices take turns, so that a drift in speed reaches both.
measure_slowdown() {
  local round
  start_load "$SUPPORT/steady_load" "$1"
  for ((round = 0; round < ROUNDS; round++)); do
    take_slices "$1.alone"
    : >"$scratch/out"
    PMUTOPRC=/dev/null "$PMUTOP" --batch=csv -d 0.3s -p "$load" --columns=PERCENT_MEMORY_WAIT >"$scratch/out" &
    # shellcheck disable=SC2034 # stop() reads it by name.
    monitor=$!
    wait_for grep -q '[0-9]' "$scratch/out"
    take_slices "$1.watched"
    stop monitor
  done
  stop load
  row "Slowdown of $2, %" "100 * ($(median "$1.watched") / $(median "$1.alone") - 1)" 0.5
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

start_load "$SUPPORT/crowd" 4800 1
time_monitor pmutop 0.9 2 6 '' "$PMUTOP"
time_monitor top 1.8 1 3 '' top
time_monitor htop 0.9 1 2 '' "$HTOP"
row 'CPU per refresh as shipped, 4,800, against top' "$(figure pmutop refresh_ms) / $(figure top refresh_ms)" 0.15
row 'Resident memory as shipped, 4,800, against htop' "$(figure pmutop resident_mib) / $(figure htop resident_mib)" 1.5
echo "As UID $EUID. Load average: $(cut -d ' ' -f 1 /proc/loadavg)"
