#!/bin/bash
# Measures pmutop beside htop, top and btop, and what being watched costs a process.
set -euo pipefail
. tests/bench/lib.sh

usage() {
  cat <<'END'
usage: ./dev bench [--rounds=N] [--monitors=LIST] [PART...]

  PART       500, 4800 or 190x50 for a crowd; watched for the cost to a process. Default: all
  --rounds   how many runs each median is taken from. Default: 2, which takes about six minutes
  --monitors any of pmutop,pmutop-past,pmutop+6,pmutop-a+6,htop,top,btop;
             -past keeps no history, and +6 shows six counters

PMUTOP and HTOP name other programs to measure.
END
}

# Software events count on any machine, and these six in any scope.
EVENTS=(task-clock page-faults minor-faults major-faults alignment-faults emulation-faults)
PLAIN_COLUMNS=PID,USER,PRIORITY,NICE,M_VIRT,M_RESIDENT,M_SHARE,STATE,PERCENT_CPU,PERCENT_MEM,TIME,COMMAND
SORT_AND_FILTER_KEYS='MTNPI\crow'
SLICES=5

rounds=2 monitors=(pmutop pmutop-past pmutop+6 pmutop-a+6 htop top btop) parts=()
for argument; do
  case $argument in
  --rounds=[1-9] | --rounds=[1-9][0-9]) rounds=${argument#*=} ;;
  --monitors=*) IFS=, read -ra monitors <<<"${argument#*=}" ;;
  500 | 4800 | 190x50 | watched) parts+=("$argument") ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
  esac
done
((${#parts[@]})) || parts=(500 4800 190x50 watched)

first_events() { (IFS=, && echo "${EVENTS[*]:0:$1}"); }

# Keeps "PART SUBJECT MEASURE VALUE" for each "MEASURE VALUE" of its input.
record() { sed "s/^/$1 $2 /" >>"$samples"; }

# Each run gets an empty home, so every monitor has its default settings.
in_empty_home() {
  env -i PATH="$PATH" HOME="$(mktemp -d -p "$scratch")" TERM=xterm-256color LANG=C.UTF-8 "$@"
}

# The gaps are under the default delays of 1.5, 3 and 2 s, and btop's is well over its clock's tick.
time_monitor() {
  local keys='' timer=(in_empty_home "$SUPPORT/time_monitor")
  [[ $1 == 4800 ]] && keys=$SORT_AND_FILTER_KEYS
  case $2 in
  pmutop) "${timer[@]}" 0.9 1 4 "$keys" "$PMUTOP" --columns="$PLAIN_COLUMNS" ;;
  pmutop-past) "${timer[@]}" 0.9 1 4 '' "$PMUTOP" --columns="$PLAIN_COLUMNS" --config="$scratch/no-history" ;;
  pmutop+6) "${timer[@]}" 0.9 3 4 '' "$PMUTOP" --columns="$PLAIN_COLUMNS" -e "$(first_events 6)" ;;
  pmutop-a+6) "${timer[@]}" 0.9 1 4 '' "$PMUTOP" -a --columns="$PLAIN_COLUMNS" -e "$(first_events 6)" ;;
  htop) "${timer[@]}" 0.9 1 3 '' "$HTOP" ;;
  top) "${timer[@]}" 1.8 1 2 '' top ;;
  btop) "${timer[@]}" 1.8 1 2 '' btop ;;
  *) die "there is no monitor '$2'" ;;
  esac
}

is_possible() { [[ $1 != pmutop-a* || ! $refusal ]]; }

# The monitors take turns, so that none disturbs another and a drift in speed reaches them all.
measure_crowd() {
  local round monitor threads=1
  [[ $1 == *x* ]] && threads=${1#*x}
  start_load "$SUPPORT/crowd" "${1%x*}" "$threads" $((rounds * 120))
  for ((round = 1; round <= rounds; round++)); do
    say "crowd of $1, round $round of $rounds"
    for monitor in "${monitors[@]}"; do
      # No target depends on btop.
      [[ $monitor == btop ]] && ((round > 1)) && continue
      is_possible "$monitor" || continue
      time_monitor "$1" "$monitor" | record "$1" "$monitor"
    done
  done
  stop load
}

has_counters() {
  kill -0 "$watcher" || die "the watcher has ended: $(<"$scratch/watcher")"
  (($(find "/proc/$watcher/fd" -lname '*perf_event*' 2>/dev/null | wc -l) >= $1))
}

# WATCHER is nobody, or a program and its number of counters.
start_watcher() {
  local counters=${1#*+} command
  case $1 in
  nobody) return ;;
  pmutop+0) command=("$PMUTOP" --batch -p "$load" --no-counters) ;;
  pmutop+*) command=("$PMUTOP" --batch -p "$load" --columns=PID -e "$(first_events "$counters")") ;;
  pmutop-a+*)
    command=("$PMUTOP" -a --batch -p "$load" --columns=PID -e "$(first_events "$counters")")
    counters=$((counters * $(nproc)))
    ;;
  perf+*) command=(perf stat -p "$load" -e "$(first_events "$counters")") ;;
  esac
  PMUTOPRC=/dev/null "${command[@]}" >"$scratch/watcher" 2>&1 &
  watcher=$!
  wait_for has_counters "$counters"
}

measure_watched() {
  local round name
  say "watching $1"
  start_load "$SUPPORT/steady_load" "$1" $((rounds * 120))
  for ((round = 1; round <= rounds; round++)); do
    for name in nobody pmutop+0 pmutop+2 perf+2 pmutop+6 pmutop-a+6 perf+6; do
      is_possible "$name" || continue
      start_watcher "$name"
      # The slice that is under way began before the counters did.
      load_slices 1 $SLICES | sed 's/^/step_ns /' | record "$1" "$name"
      stop watcher
    done
  done
  stop load
}

describe_setting() {
  echo "$("$PMUTOP" --version | sed q), $("$HTOP" --version | sed q), $(top -V | sed q)," \
    "$(btop --version | sed 's/ version://; q'), $(perf --version | sed 's/ version//')"
  echo "Linux $(uname -r), $(nproc) CPUs: $(lscpu | sed -n 's/^Model name: *//p' | sed q)"
  echo "Medians of $rounds rounds (btop: 1), with default settings in 200x50 terminals"
}

need_packages procps btop linux-perf
need_programs
need_htop

refusal=$("$PMUTOP" -a --batch -n 1 -d 10ms --top=1 2>&1 >/dev/null) || say "-a is left out: $refusal"

scratch=$(mktemp -d) load='' watcher=''
samples=$scratch/samples
trap 'stop watcher; stop load; rm -rf "$scratch"' EXIT
: >"$samples"
printf '[pmutop]\nhistory_memory = 0\n' >"$scratch/no-history"
for part in "${parts[@]}"; do
  if [[ $part != watched ]]; then
    measure_crowd "$part"
  elif "$SUPPORT/can_count"; then
    measure_watched ping-pong
    measure_watched compute
  else
    say "this user may not open perf events, so the cost of being watched is left out"
  fi
done
describe_setting
LC_ALL=C sort -k1,3 -k4,4g "$samples" | LC_ALL=C awk -f tests/bench/report.awk
