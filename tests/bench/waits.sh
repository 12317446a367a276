#!/bin/bash
# What the probe of waits adds to a sleep and its wake-up, and what it costs pmutop beside 4,800
# sleepers. `./dev bench waits` runs it, as root. It fails if a target is missed.
set -euo pipefail
. tests/bench/lib.sh

ROUNDS=${ROUNDS:-9} EXCHANGES=100000 TARGET_NANOSECONDS=1500 SLEEPERS=${SLEEPERS:-4800} REFRESHES=20

need_packages "${BUILD_PACKAGES[@]}"
build release pmutop tests/support/waiter
pmutop=$BUILD_ROOT/release/pmutop
scratch=$(mktemp -d)
children=()

finish() {
  local pid
  ((${#children[@]} == 0)) || kill "${children[@]}" || true
  for pid in "${children[@]}"; do wait "$pid" || true; done
  children=()
}
trap 'finish; rm -rf "$scratch"' EXIT

bpf_descriptors() { find "/proc/$1/fd" -lname '*bpf*' 2>/dev/null | wc -l; }

# exchange COLUMNS: prints the nanoseconds for a sleep and a wake-up over a pipe, on one CPU.
exchange() {
  : >"$scratch/report"
  "$pmutop" --batch -d 1s -p $$ --columns="$1" >"$scratch/report" &
  children=($!)
  until [[ -s $scratch/report ]]; do sleep 0.05; done
  if [[ $1 == *WOKEN_BY* ]]; then
    (($(bpf_descriptors $!) > 0)) || die "the probe did not load; see pmutop --doctor"
  else
    (($(bpf_descriptors $!) == 0)) || die "the probe was loaded although no column needs it"
  fi
  taskset -c "$cpu" "$BUILD_ROOT/release/tests/support/waiter" ping-pong "$EXCHANGES"
  finish
}

cpu=$(awk '{ print $39 }' /proc/self/stat)
for ((round = 0; round < ROUNDS; round++)); do
  exchange PID >>"$scratch/without"
  exchange PID,WOKEN_BY >>"$scratch/with"
done
without=$(median "$scratch/without") with=$(median "$scratch/with")
echo "A sleep and its wake-up, median of $ROUNDS: $without ns, and $with ns with the probe."
echo "The probe adds $((with - without)) ns; the target is $TARGET_NANOSECONDS."

# refresh_cost COLUMNS: the CPU time of a refresh once it has started, and the resident memory.
refresh_cost() {
  local before after resident
  : >"$scratch/report"
  "$pmutop" --batch=json -d 200ms --top=20 --columns="$1" >"$scratch/report" &
  until (($(wc -l <"$scratch/report") >= 3)); do sleep 0.02; done
  read -r before _ <"/proc/$!/schedstat"
  until (($(wc -l <"$scratch/report") >= 3 + REFRESHES)); do sleep 0.02; done
  read -r after _ <"/proc/$!/schedstat"
  resident=$(awk '/^VmRSS/ { print $2 }' "/proc/$!/status")
  kill $!
  wait $! || true
  echo "$1: $(((after - before) / REFRESHES / 1000)) us a refresh, $resident KiB"
}

for ((i = 0; i < SLEEPERS; i++)); do
  sleep 120 &
  children+=($!)
done
echo "Beside $SLEEPERS sleepers:"
refresh_cost PID,PERCENT_CPU
refresh_cost PID,PERCENT_CPU,WOKEN_BY
((with - without <= TARGET_NANOSECONDS))
