#!/bin/bash
# Whether --baseline finds changes that are there and no others, and what it adds to a run.
# `./dev bench compare` runs it. It fails if a target is missed.
set -euo pipefail
. tests/bench/lib.sh

TRIALS=200 PAIRS=10 TRUE_RUNS=500 TRUE_ROUNDS=7

need_packages "${BUILD_PACKAGES[@]}" jq hyperfine
build release pmutop tests/support/{stages,workload}
pmutop=$BUILD_ROOT/release/pmutop
PATH=$BUILD_ROOT/release/tests/support:$PATH
scratch=$(mktemp -d)
loads=()

stop_loads() {
  local pid
  for pid in "${loads[@]}"; do { kill "$pid" && wait "$pid"; } || true; done
  loads=()
}
trap 'stop_loads; rm -rf "$scratch"' EXIT

missed=0
# row WHAT RESULT TARGET AWK_CONDITION
row() {
  local verdict=met
  awk "BEGIN { exit !($4) }" || verdict=MISSED missed=1
  echo "| $1 | $2 | $3 | $verdict |"
}

against_itself() {
  local different
  different=$(for ((trial = 0; trial < TRIALS; trial++)); do
    "$pmutop" --batch=json --runs=$PAIRS --baseline='stages 500 500' -- stages 500 500
  done | jq -s 'map(select(.figures[0].significant)) | length')
  row "$1" "called different $different times in $TRIALS" '8% at most' "$different <= 0.08 * $TRIALS"
}

# On each CPU, a load that rises from idle to busy in about as long as two comparisons take.
start_drifting_load() {
  local steps=() busy cpu
  for busy in 0 1 2 3 4 5; do steps+=(repeat 8 '[' burn "$busy" sleep $((5 - busy)) ']'); done
  for ((cpu = 0; cpu < $(nproc) && cpu < 64; cpu++)); do
    WORKLOAD_SECONDS=900 workload forever '[' "${steps[@]}" ']' &
    loads+=($!)
  done
}

planted() {
  "$pmutop" --batch=json --hotspots=all --baseline='stages 8000 12000' -- stages 9000 12000 >"$scratch/planted"
  row '5% more work, all in parse' "$(jq -r .sentence "$scratch/planted")" 'found, with its function' \
    "$(jq '(.figures[0] | .significant and .change_percent > 2.5 and .change_percent < 7.5) and
      (.functions[0] | .name == "parse" and .significant) | if . then 1 else 0 end' "$scratch/planted")"
}

# time_true NAME JQ_FILTER COMMAND...: notes the mean that it reports, and the time that it takes.
time_true() {
  local start=${EPOCHREALTIME/[.,]/}
  "${@:3}" >/dev/null 2>&1
  echo $(((${EPOCHREALTIME/[.,]/} - start) / TRUE_RUNS)) >>"$scratch/$1.taken"
  jq "$2 * 1e6 | round" "$scratch/true.json" >>"$scratch/$1.reported"
}

overhead() {
  local ours theirs
  for ((round = 0; round < TRUE_ROUNDS; round++)); do
    time_true pmutop '.figures[0].value' "$pmutop" --runs=$TRUE_RUNS --output="$scratch/true.json" -- /bin/true
    time_true hyperfine '.results[0].mean' hyperfine -N --runs=$TRUE_RUNS --export-json="$scratch/true.json" /bin/true
  done
  ours=$(median "$scratch"/pmutop.reported) theirs=$(median "$scratch"/hyperfine.reported)
  row 'The time reported for true' "$ours µs" "hyperfine -N: $theirs µs" "$ours <= $theirs"
  echo "| The time from one run of true to the next | $(median "$scratch"/pmutop.taken) µs | (hyperfine -N: $(median "$scratch"/hyperfine.taken) µs) | |"
}

printf '%s\n' '| | Result | Target | |' '|---|---|---|---|'
against_itself 'A command against itself'
start_drifting_load
against_itself 'The same under a drifting load'
stop_loads
planted
overhead
exit "$missed"
