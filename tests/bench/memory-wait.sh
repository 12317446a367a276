#!/bin/bash
# Compares PERCENT_MEMORY_WAIT with what timing gives: one minus the ratio of the user time of a step
# with small and with large data. `./dev bench memory-wait [SET|WORKLOAD...]` runs it.
set -euo pipefail
. tests/bench/lib.sh

readonly KIB=1024 MIB=$((1024 * 1024)) PROGRAMS=tests/bench/memory-wait
: "${MEASURE_SECONDS:=3}"

# NAME SET SMALL LARGE DESCRIPTION. The rules were tuned only on the set `tuning`. A size of - is not
# run: the workload is friendly to caches, or has no small form.
workloads() {
  cat <<END
chase tuning $((16 * KIB)) $((64 * MIB)) pointer chase, 16 KiB and 64 MiB
reads tuning $((16 * KIB)) $((256 * MIB)) random reads, 16 KiB and 256 MiB
sum tuning $((16 * KIB)) $((256 * MIB)) sequential sum, 16 KiB and 256 MiB
hash tuning $((16 * KIB)) $((256 * MIB)) hash of each byte in order, 16 KiB and 256 MiB
python tuning 300 2000000 Python dict, 300 and 2 million keys
redis tuning 500 1000000 redis ZADD, 500 and 1 million members
gzip tuning 6 - gzip
compiler tuning - 2 cc1plus
writes held-out $((16 * KIB)) $((256 * MIB)) random writes, 16 KiB and 256 MiB
search held-out $((16 * KIB)) $((256 * MIB)) binary search, 16 KiB and 256 MiB
columns held-out $((16 * KIB)) $((256 * MIB)) matrix by columns, 16 KiB and 256 MiB
xz held-out 32KiB 16MiB xz, dictionaries of 32 KiB and 16 MiB
java held-out 500 4000000 JVM HashMap, 500 and 4 million keys
go held-out 500 4000000 Go map, 500 and 4 million keys
perl held-out 300 1000000 Perl hash, 300 and 1 million keys
sha256sum held-out 1 - sha256sum
END
}

need_packages jq redis-server redis-tools default-jdk-headless golang-go python3 perl xz-utils g++
need_programs

scratch=$(mktemp -d) load='' client=''
finish() { stop client && stop load; }
trap 'finish; rm -rf "$scratch"' EXIT

# Sets `estimate` to the percentage of the target's user time, with a + if it is partial.
estimate() {
  estimate=$(PMUTOPRC=/dev/null "$PMUTOP" --batch=json -n 1 -d "${MEASURE_SECONDS}s" -p "$load" \
    --columns=PERCENT_USER,PERCENT_MEMORY_WAIT | jq -r '.rows[0] |
      if .PERCENT_MEMORY_WAIT < 0 then error("PERCENT_MEMORY_WAIT is -1: \(.notes)") else
      "\(100 * .PERCENT_MEMORY_WAIT / .PERCENT_USER | round)" +
      (if .notes.PERCENT_MEMORY_WAIT | index("partial") then "+" else "" end) end')
}

# Each measure_ function sets `estimate`, and `step` to the user time of a step or to nothing.

# The command prints "ready", and later its own timing.
measure_program() {
  : >"$scratch/out"
  "$@" "$MEASURE_SECONDS.3" >>"$scratch/out" &
  load=$!
  wait_for grep -q ready "$scratch/out"
  estimate
  wait "$load"
  step=$(tail -n 1 "$scratch/out") load=''
}

# measure_server PROGRESS: the target is running, and that function prints its steps so far.
measure_server() {
  local before after
  before="$("$1") $(cut -d ' ' -f 14 "/proc/$load/stat")"
  estimate
  after="$("$1") $(cut -d ' ' -f 14 "/proc/$load/stat")"
  step=$(awk '{ print ($4 - $2) / ($3 - $1) }' <<<"$before $after")
  finish
}

redis() { redis-cli -s "$scratch/socket" "$@"; }
redis_answers() { redis ping &>/dev/null; }
redis_steps() { redis info stats | tr -d '\r' | sed -n 's/^total_commands_processed://p'; }

measure_redis() {
  redis-server --port 0 --unixsocket "$scratch/socket" --save '' --dir "$scratch" >/dev/null &
  load=$!
  wait_for redis_answers
  redis eval "for i = 0, $1 - 1 do
    redis.call('zadd', 'set', math.random($1), string.format('m%012d', i)) end" 0 >/dev/null
  redis-benchmark -s "$scratch/socket" -q -c 4 -P 200 -n 100000000 -r "$1" \
    zadd set __rand_int__ m__rand_int__ &>/dev/null &
  # shellcheck disable=SC2034 # stop() reads it by name.
  client=$!
  measure_server redis_steps
}

bytes_read() { sed -n 's/^rchar: //p' "/proc/$load/io"; }
has_read() { (($(bytes_read) >= $1)); }

# measure_filter BYTES COMMAND...: from when it has read that much random text.
measure_filter() {
  [[ -f $scratch/text ]] || head -c $((192 * MIB)) /dev/urandom | base64 >"$scratch/text"
  "${@:2}" "$scratch"/text{,,,,,,,}{,,,,,,,} >/dev/null &
  load=$!
  wait_for has_read "$1"
  measure_server bytes_read
}

measure_compiler() {
  printf '#include <regex>\n#include <bits/stdc++.h>\nstd::regex a("a"); std::wregex b(L"b");\n' |
    g++ -E -x c++ - >"$scratch/source.ii"
  "$(g++ -print-prog-name=cc1plus)" -quiet "-O$1" "$scratch/source.ii" -o "$scratch/source.s" &
  load=$!
  estimate
  step=''
  finish
}

measure() {
  case $1 in
  python) measure_program python3 "$PROGRAMS/dict.py" "$2" ;;
  perl) measure_program perl "$PROGRAMS/hash.pl" "$2" ;;
  java)
    [[ -f $scratch/Lookups.class ]] || javac -d "$scratch" "$PROGRAMS/Lookups.java"
    measure_program java -cp "$scratch" Lookups "$2"
    ;;
  go)
    [[ -f $scratch/map ]] || go build -ldflags=-s -o "$scratch/map" "$PROGRAMS/map.go"
    measure_program "$scratch/map" "$2"
    ;;
  redis | compiler) "measure_$1" "$2" ;;
  # With the depth of the search fixed, a byte takes the same steps with either dictionary.
  xz) measure_filter $((6 * MIB)) xz -c -T1 "--lzma2=dict=$2,mf=hc4,mode=fast,depth=2" ;;
  gzip) measure_filter 1 gzip -c "-$2" ;;
  sha256sum) measure_filter 1 sha256sum ;;
  *) measure_program "$SUPPORT/memory_workload" "$1" "$2" ;;
  esac
}

printf '%s\n' '| Workload | Set | Small data, % | Large data, % | By timing, % | |' '|---|---|--:|--:|--:|---|'
while read -r -u 3 name set small large description; do
  [[ $# == 0 || " $* " == *" $name "* || " $* " == *" $set "* ]] || continue
  figures=()
  for size in "$small" "$large"; do
    estimate='' step=''
    [[ $size == - ]] || measure "$name" "$size"
    figures+=("$estimate" "$step")
  done
  (IFS='|' && echo "$description|$set|${figures[*]}") | awk -F '|' '{
    timed = $4 != "" && $6 != "" ? sprintf("%.0f", 100 * (1 - $4 / $6)) : ""
    met = $3 + 0 < 5 && (timed == "" || ($5 - timed) ^ 2 <= 15 ^ 2) && ($3 != "" || $5 ~ /\+/)
    printf "| %s | %s | %s | %s | %s | %s |\n", $1, $2, $3, $5, timed, met ? "met" : "**missed**" }'
done 3< <(workloads)
echo "A + marks a partial estimate. Load average: $(cut -d ' ' -f 1 /proc/loadavg)"
