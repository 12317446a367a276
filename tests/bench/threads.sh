#!/bin/bash
# What six per-process counters cost a program that starts threads: time for each, and the kernel
# memory of the events that 4,000 of them inherit. `./dev bench threads` runs it.
set -euo pipefail
. tests/bench/lib.sh

EVENTS=task-clock,page-faults,minor-faults,major-faults,alignment-faults,emulation-faults
ROUNDS=7 STARTS=30000 THREADS=4000

need_packages "${BUILD_PACKAGES[@]}"
build release pmutop tests/support/workload
scratch=$(mktemp -d)
workload='' monitor=''

finish() {
  local pid
  for pid in $monitor $workload; do { kill "$pid" && wait "$pid"; } || true; done
  workload='' monitor=''
}
trap 'finish; rm -rf "$scratch"' EXIT
mkfifo "$scratch/orders" "$scratch/answers"
exec 3<>"$scratch/orders" 4<>"$scratch/answers"

tell() { echo "$*" >&3 && read -r -t 60 -u 4; }

# begin none|six: starts a workload on one CPU, with that many counters.
begin() {
  "$BUILD_ROOT/release/tests/support/workload" pin "$(awk '{ print $39 }' /proc/self/stat)" serve <&3 >&4 &
  workload=$!
  read -r -t 60 -u 4
  [[ $1 == six ]] || return 0
  # It does not refresh meanwhile, so that the cost is the kernel's alone.
  "$BUILD_ROOT/release/pmutop" --batch -d 600s -p "$workload" --columns=PID -e "$EVENTS" >/dev/null &
  monitor=$!
  local deadline=$((SECONDS + 10))
  until (($(find "/proc/$monitor/fd" -lname '*perf_event*' 2>/dev/null | wc -l) == 6)); do
    ((SECONDS < deadline)) || die "pmutop opened no counters; see pmutop --doctor"
    sleep 0.05
  done
}

cpu_ticks() { awk '{ print $14 + $15 }' "/proc/$workload/stat"; }
kernel_kib() { awk '$1 == "SUnreclaim:" { print $2 }' /proc/meminfo; }

# The kernel frees the last round's memory in the background.
wait_for_steady_memory() {
  local before=$(($(kernel_kib) + 1024))
  while ((before - $(kernel_kib) > 256)); do
    before=$(kernel_kib)
    sleep 0.5
  done
}

for ((round = 0; round < ROUNDS; round++)); do
  for counters in none six; do
    begin "$counters"
    tell repeat "$STARTS" thread [ ]
    echo $(($(cpu_ticks) * 10 ** 9 / $(getconf CLK_TCK) / STARTS)) >>"$scratch/ns.$counters"
    wait_for_steady_memory
    before=$(kernel_kib)
    tell threads "$THREADS"
    echo $(($(kernel_kib) - before)) >>"$scratch/kib.$counters"
    finish
  done
done

row() {
  awk -v name="$1" -v none="$(median "$scratch/$2.none")" -v six="$(median "$scratch/$2.six")" -v unit="$3" 'BEGIN {
    printf "| %s | %.1f | %.1f | %.1f (%.0f%%) |\n", name, none / unit, six / unit,
      (six - none) / unit, 100 * (six - none) / none }'
}

printf '%s\n' '| | Not watched | Six counters | More |' '|---|--:|--:|--:|'
row 'CPU µs to start and join a thread' ns 1000
row 'Kernel slab MiB for 4,000 threads' kib 1024
