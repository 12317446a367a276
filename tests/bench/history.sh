#!/bin/bash
# Measures recording beside atop, moving about in a long recording, and the live screen's history.
# It takes about ten minutes. `./dev bench history` runs it.
set -euo pipefail
. tests/bench/lib.sh

readonly FEW=2 MANY=17 DAY=17280 FILLING=560 ROUNDS=3 BUILD_SECONDS=${BUILD_SECONDS:-120}

need_packages sqlite3
need_programs
# Installing atop would start its services.
if [[ -z ${ATOP-} ]] && ! ATOP=$(command -v atop); then
  unpack_packages "$BUILD_ROOT/bench/atop" "$(dpkg --print-architecture)" atop
  ATOP=$BUILD_ROOT/bench/atop/root/usr/bin/atop
fi

scratch=$(mktemp -d) load='' busy=''
trap 'stop load; stop busy; rm -rf "$scratch"' EXIT
export HOME=$scratch PMUTOPRC=$scratch/settings TERM=xterm-256color LANG=C.UTF-8

# The workload ends by itself after a minute.
start_busy() {
  stop busy
  "$SUPPORT/hot_workload" callers &
  # shellcheck disable=SC2034 # stop() reads it by name.
  busy=$!
}

build_until() {
  while ((SECONDS < $1)); do cc -O2 -D_GNU_SOURCE -c -o "$scratch/object" tests/support/hot_workload.c; done
}

# Software events count on any machine, and stand in for the six of a PMU.
record_stacks() {
  "$PMUTOP" --record="$1" --per-process -d "${3:-1s}" -n "$2" --columns=PID \
    -e task-clock,page-faults,minor-faults,major-faults,alignment-faults,emulation-faults "${@:4}"
}

record_pmutop() { record_stacks "$1" "$2" "${3:-1s}" --sample-rate=0; }

record_atop() { ATOPACCT='' "$ATOP" -w "$1" 1 "$2"; }

# Prints the bytes and the CPU milliseconds of a whole run.
cost_of() {
  local TIMEFORMAT='%3U %3S' times
  times=$({ time "record_$1" "$scratch/$1.$2" "$2" >"$scratch/log" 2>&1; } 2>&1) || die "$(<"$scratch/log")"
  awk -v bytes="$(stat -c %s "$scratch/$1.$2")" '{ print bytes, 1000 * ($1 + $2) }' <<<"$times"
  rm "$scratch/$1.$2"
}

# The difference of two runs leaves out what starting costs.
cost_of_a_frame() {
  echo "$(cost_of "$1" $FEW) $(cost_of "$1" $MANY)" |
    awk -v frames=$((MANY - FEW)) '{ print "bytes", ($3 - $1) / frames; print "ms", ($4 - $2) / frames }'
}

# Makes $2 a recording of $3 frames 5 s apart, by repeating the longest stretch of $1. The times
# inside the frames repeat too, which seeking does not look at.
stretch_out() {
  cp "$1" "$2"
  sqlite3 "$2" "
    CREATE TEMP TABLE stretch AS SELECT number - start AS place, data FROM frames
      WHERE start = (SELECT start FROM frames GROUP BY start ORDER BY count(*) DESC LIMIT 1);
    DELETE FROM frames;
    WITH RECURSIVE starts(first) AS (SELECT 1 UNION ALL
      SELECT first + (SELECT count(*) FROM stretch) FROM starts WHERE first < $3)
    INSERT INTO frames SELECT first + place, first, 1800000000000 + 5000 * (first + place), data
      FROM starts CROSS JOIN stretch WHERE first + place <= $3;
    VACUUM"
}

# The median of the "NAME VALUE" lines of that name.
figure() { sort -gk2 | awk -v name="$1" '$1 == name { all[++n] = $2 }
  END { print (all[int((n + 1) / 2)] + all[int(n / 2) + 1]) / 2 }'; }

# It opens near the end of a stretch, which is the slowest place, and steps both ways.
time_replay() {
  local from
  from=$(sqlite3 "$1" "SELECT strftime('%Y-%m-%dT%H:%M:%SZ', time / 1000 - 25, 'unixepoch') FROM frames
    WHERE number > $2 / 2 AND number = start LIMIT 1")
  "$SUPPORT/time_monitor" 0.3 0 0 ')))((' "$PMUTOP" --replay="$1" --from="$from"
}

time_live() {
  printf '[pmutop]\nhistory_memory = %s\n' "$1" >"$PMUTOPRC.$1"
  PMUTOPRC=$PMUTOPRC.$1 "$SUPPORT/time_monitor" "${@:2:3}" '' "$PMUTOP" "${@:5}" \
    --columns=PID,USER,PRIORITY,NICE,M_VIRT,M_RESIDENT,M_SHARE,STATE,PERCENT_CPU,PERCENT_MEM,TIME,COMMAND
}

row() { printf '%-58s %12s %12s %8s %8s\n' "$@"; }

# compare TITLE ONE OTHER LIMIT: a row with their ratio.
compare() { row "$1" "$2" "$3" "$(awk "BEGIN { printf \"%.2f\", $2 / $3 }")" "$4"; }

say "recording 500 processes"
start_load "$SUPPORT/crowd" 500 1 $((BUILD_SECONDS + 300))
for ((round = 0; round < ROUNDS; round++)); do
  start_busy
  for tool in atop pmutop stacks; do cost_of_a_frame $tool >>"$scratch/costs.$tool"; done
done
atop_bytes=$(figure bytes <"$scratch/costs.atop") atop_ms=$(figure ms <"$scratch/costs.atop")
pmutop_ms=$(figure ms <"$scratch/costs.pmutop")
stacks_ms=$(figure ms <"$scratch/costs.stacks")
# A second's samples for each frame, as above.
start_busy
record_stacks "$scratch/brief" 130 60ms --sample-rate=317
stop busy
stretch_out "$scratch/brief" "$scratch/days" $DAY
stacks_bytes=$(($(stat -c %s "$scratch/days") / DAY))
rm "$scratch/brief"

say "recording a build"
"$PMUTOP" --record="$scratch/build" -d 5s -n $((BUILD_SECONDS / 5 + 2)) &
recorder=$!
build_until $((SECONDS + BUILD_SECONDS / 2))
halfway_mib=$(memory_of $recorder)
build_until $((SECONDS + BUILD_SECONDS / 2))
final_mib=$(memory_of $recorder)
wait $recorder

# Whole stretches, so that the whole frames and the file's own pages are counted in.
record_pmutop "$scratch/brief" 130 60ms
stop load
for days in 1 10; do
  stretch_out "$scratch/brief" "$scratch/days" $((days * DAY))
  ((days > 1)) || pmutop_bytes=$(($(stat -c %s "$scratch/days") / DAY))
  time_replay "$scratch/days" $((days * DAY)) >"$scratch/replay.$days"
done

say "watching 4,800 processes"
start_load "$SUPPORT/crowd" 4800 1 300
# Together, since the machine's speed drifts by more than the two differ. Each leads in its turn.
for leader in 0 32 0 32; do
  time_live $leader 0.9 2 12 >>"$scratch/live.$leader" &
  sleep 0.75
  time_live $((32 - leader)) 0.9 2 12 >>"$scratch/live.$((32 - leader))"
  wait $!
done
# At a faster pace, more refreshes than history ever holds: ten minutes' and a stretch.
time_live 32 0.05 0 $FILLING -d 150ms >"$scratch/full"
stop load

row 'At 500 processes and one busy core' pmutop atop ratio 'at most'
compare 'bytes a sample' "$pmutop_bytes" "$atop_bytes" 0.20
compare 'CPU a sample, ms' "$pmutop_ms" "$atop_ms" 0.20
compare 'bytes a sample, with stacks' "$stacks_bytes" "$atop_bytes" 0.50
compare 'CPU a sample with stacks, ms' "$stacks_ms" "$atop_ms" 0.50
echo
row "Recording $BUILD_SECONDS s of a build" 'at the end' halfway '' 'at most'
row 'MiB, with its child processes' "$final_mib" "$halfway_mib" '' 40
echo
row 'Replaying 500 processes, 5 s apart' 'ten days' 'one day' ratio 'at most'
compare 'opening, ms (one day: at most 200)' "$(figure first_frame_ms <"$scratch/replay.10")" \
  "$(figure first_frame_ms <"$scratch/replay.1")" 2
compare 'the slowest step, ms of CPU (one day: at most 16)' "$(figure key_ms <"$scratch/replay.10")" \
  "$(figure key_ms <"$scratch/replay.1")" 2
compare 'the same, until the screen answers' "$(figure answer_ms <"$scratch/replay.10")" \
  "$(figure answer_ms <"$scratch/replay.1")" 2
echo
row 'The live screen at 4,800 processes' history without ratio 'at most'
compare 'CPU a refresh, ms' "$(figure refresh_ms <"$scratch/live.32")" \
  "$(figure refresh_ms <"$scratch/live.0")" 1.15
row "resident MiB after $FILLING refreshes" "$(figure resident_mib <"$scratch/full")" \
  "$(figure resident_mib <"$scratch/live.0")" '' '+4'
