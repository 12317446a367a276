#!/bin/bash
# Measures sampling with stacks beside `perf record --call-graph dwarf` and `perf script`.
set -euo pipefail
. tests/bench/lib.sh

usage() {
  cat <<'END'
usage: ./dev bench stacks [--rounds=N] [--minutes=N] [PART...]

  PART       first (the time to a flame graph), cpu, slowdown, keys, memory or python (beside
             py-spy, if that is installed). Default: all
  --rounds   how many runs each median is taken from. Default: 5
  --minutes  how long memory is watched. Default: 10
END
}

RATE=997 CPU_SECONDS=5 SLICES=5

rounds=5 minutes=10 parts=()
for argument; do
  case $argument in
  --rounds=[1-9] | --rounds=[1-9][0-9]) rounds=${argument#*=} ;;
  --minutes=[1-9] | --minutes=[1-9][0-9]) minutes=${argument#*=} ;;
  first | cpu | slowdown | keys | memory | python) parts+=("$argument") ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
  esac
done
((${#parts[@]})) || parts=(first cpu slowdown keys memory python)

is_sampling() { [[ $(find "/proc/$watcher/fd" -lname '*perf_event*' 2>/dev/null) ]]; }

start_xz() {
  prlimit --cpu=$((minutes * 60 + rounds * 30)) xz -T1 -c /dev/urandom >/dev/null &
  load=$!
}

# sampler TOOL SECONDS: sets `command`.
sampler() {
  case $1 in
  pmutop) command=("$PMUTOP" --hotspots="$load" -e cpu-clock --batch=svg --delay="$2s") ;;
  py-spy*)
    command=(py-spy record --rate "$RATE" --pid "$load" --duration "$2" --format raw
      --output "$scratch/py-spy.out")
    [[ $1 == py-spy ]] || command+=(--nonblocking)
    ;;
  perf)
    command=(perf record -q -N --no-bpf-event -e cpu-clock -F "$RATE" --call-graph dwarf -p "$load"
      -o "$scratch/perf.data" -- sleep "$2")
    ;;
  esac
}

# pmutop's result is a flame graph. perf's is the text that one can be made from.
profile() {
  sampler "$@"
  "${command[@]}" >"$scratch/result"
  [[ $1 == pmutop ]] || perf script -i "$scratch/perf.data" >"$scratch/result" 2>/dev/null
  grep -q lzma "$scratch/result" || die "$1 did not find xz's stacks"
}

# show TITLE FILE: the median of the file's numbers, and their range.
show() {
  sort -g "$2" | awk -v title="$1" '{ all[NR] = $1 }
    END { printf "%-62s %9.3f  (%.3f to %.3f)\n", title, all[int((NR + 1) / 2)], all[1], all[NR] }'
  rm "$2"
}

# time_both TITLE SECONDS TIMEFORMAT: the tools take turns, so that a drift in speed reaches both.
time_both() {
  local round tool TIMEFORMAT=$3
  start_xz
  for ((round = 1; round <= rounds; round++)); do
    for tool in pmutop perf; do
      { time profile "$tool" "$2" 2>&3; } 3>&2 2>&1 | awk '{ print $1 + $2 }' >>"$scratch/$tool"
    done
  done
  stop load
  for tool in pmutop perf; do show "$1, $tool" "$scratch/$tool"; done
}

measure_first() { time_both "Seconds to the stacks of 0.5 s of xz" 0.5 %R; }
measure_cpu() { time_both "CPU seconds for $CPU_SECONDS s of xz" "$CPU_SECONDS" '%U %S'; }

measure_slowdown() {
  local kind round tool
  for kind in compute ping-pong; do
    start_load "$SUPPORT/steady_load" "$kind" $((rounds * 120))
    for ((round = 1; round <= rounds; round++)); do
      for tool in nobody pmutop perf; do
        if [[ $tool != nobody ]]; then
          sampler "$tool" 60
          "${command[@]}" >/dev/null 2>&1 &
          watcher=$!
          wait_for is_sampling
        fi
        # The first slices saw the sampler start.
        load_slices 3 $SLICES >>"$scratch/$tool"
        stop watcher
      done
    done
    stop load
    for tool in nobody pmutop perf; do show "Nanoseconds a step of $kind, sampled by $tool" "$scratch/$tool"; done
  done
}

# By default py-spy stops the target for each sample, so it is measured both ways.
measure_python() {
  local round tool seen tools=(pmutop py-spy py-spy-nonblocking) TIMEFORMAT='%U %S'
  if ! command -v py-spy >/dev/null; then
    echo "Python is left out: py-spy is not installed"
    return
  fi
  need_packages python3
  start_load python3 tests/python/steady.py $((rounds * 120))
  for ((round = 1; round <= rounds; round++)); do
    for tool in nobody "${tools[@]}"; do
      command=(sleep "$CPU_SECONDS")
      sampler "$tool" "$CPU_SECONDS"
      seen=$(wc -l <"$scratch/load")
      { time "${command[@]}" >/dev/null 2>&3; } 3>&2 2>&1 | awk '{ print $1 + $2 }' >>"$scratch/cpu.$tool"
      tail -n +$((seen + 2)) "$scratch/load" >>"$scratch/$tool"
    done
  done
  stop load
  for tool in "${tools[@]}"; do show "CPU seconds for $CPU_SECONDS s of Python, $tool" "$scratch/cpu.$tool"; done
  for tool in nobody "${tools[@]}"; do show "Milliseconds a step of Python, sampled by $tool" "$scratch/$tool"; done
}

# Takes what the screen draws, until it has been quiet for that many seconds.
await_quiet() { while read -r -N 65536 -t "$1" -u "${SCREEN[0]}" drawn || [[ $drawn ]]; do :; done; }

# Each key is pressed in a pause between two frames, and timed to the first byte of the answer.
measure_keys() {
  local round key began drawn keys=('f to open' 'R to start anew' 'b to go off-CPU' 'b to come back' 'f to close')
  "$SUPPORT/hot_workload" wakers 1000 ready "$scratch/ready" callers &
  load=$!
  wait_for test -s "$scratch/ready"
  coproc SCREEN {
    HOME=$scratch TERM=xterm-256color exec script -qc \
      "stty cols 200 rows 50; exec ${PMUTOP@Q} -d 60s -p $load" /dev/null
  }
  watcher=$!
  await_quiet 1
  for ((round = 1; round <= rounds; round++)); do
    for key in "${keys[@]}"; do
      began=${EPOCHREALTIME/[.,]/}
      printf %s "${key:0:1}" >&"${SCREEN[1]}"
      read -r -N 1 -t 10 -u "${SCREEN[0]}" || die "${key:0:1} drew nothing"
      echo "$((${EPOCHREALTIME/[.,]/} - began))e-3" >>"$scratch/$key"
      sleep 1
      await_quiet 0.05
    done
  done
  printf q >&"${SCREEN[1]}"
  wait "$watcher"
  watcher=''
  stop load
  for key in "${keys[@]}"; do show "Milliseconds for $key, on 1,000 waking threads" "$scratch/$key"; done
}

measure_memory() {
  local minute
  start_xz
  sampler pmutop $((minutes * 60 + 60))
  "${command[@]}" >/dev/null &
  watcher=$!
  printf 'MiB after each minute of sampling xz, pmutop:'
  for ((minute = 1; minute <= minutes; minute++)); do
    sleep 60
    printf ' %s' "$(memory_of "$watcher")"
  done
  echo
  stop watcher
  stop load
}

need_packages procps linux-perf xz-utils
need_programs
"$SUPPORT/can_count" || die "this user may not open perf events"

scratch=$(mktemp -d) load='' watcher='' command=()
trap 'stop watcher; stop load; rm -rf "$scratch"' EXIT
echo "$("$PMUTOP" --version | sed q), $(perf --version | sed 's/ version//'), Linux $(uname -r)," \
  "$(nproc) CPUs. Medians and ranges of $rounds rounds at $RATE Hz"
for part in "${parts[@]}"; do "measure_$part"; done
