#!/bin/bash
# usage: run.sh [SECONDS [TARGET...]]
# Builds each libFuzzer target with ASan and UBSan, and runs one on each CPU at a time. Without
# SECONDS each makes a fixed number of runs from its seeds, the same every time. With it, each runs
# for that long, and what it learns is kept in build/fuzz/corpus for the next run.
set -euo pipefail
. scripts/lib.sh

readonly SEEDED_RUNS=3000
readonly FLAGS='-g -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'
readonly OUT=$BUILD_ROOT/fuzz

seconds=${1-}
[[ -z $seconds || $seconds =~ ^[1-9][0-9]*$ ]] || die "usage: ./dev fuzz [SECONDS [TARGET...]]"
mapfile -t known < <(basename -s .c tests/fuzz/*.c)
targets=("${@:2}")
((${#targets[@]})) || targets=("${known[@]}")
for target in "${targets[@]}"; do
  [[ -f tests/fuzz/$target.c ]] || die "there is no target '$target'; there are: ${known[*]}"
done

need_packages "${BUILD_PACKAGES[@]}" clang libclang-rt-dev libcmocka-dev procps \
  libzydis-dev libcapstone-dev libdw-dev
build_with fuzz --disable-hardening CC=clang CFLAGS="$FLAGS -fsanitize=fuzzer-no-link"
build fuzz libpmutop.a
mkdir -p "$OUT/targets" "$OUT/findings"
libraries=$(sed -n 's/^LIBS = //p' "$OUT/Makefile")
# shellcheck disable=SC2086 # These are lists of words.
printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -I {} \
  clang -std=c11 -D_GNU_SOURCE $FLAGS -fsanitize=fuzzer -Isrc -Ilinux -o "$OUT/targets/{}" \
  'tests/fuzz/{}.c' "$OUT/libpmutop.a" $libraries -lcmocka

# A seed that is not text is kept as hexadecimal, or as the C source of an ELF file.
gather_seeds() {
  local seed
  rm -rf "$2"
  mkdir -p "$2"
  for seed in "tests/fuzz/seeds/$1"/*; do
    case $seed in
    *.hex) sed 's/#.*//' "$seed" | tr -d ' \n' | basenc --base16 -d >"$2/${seed##*/}" ;;
    *.source)
      clang -x c -O1 -shared -fPIC -nostdlib -o "$2/${seed##*/}" "$seed" \
        -Wl,--build-id,--eh-frame-hdr,-z,noseparate-code,-z,norelro,-z,max-page-size=64
      ;;
    *) cp "$seed" "$2" ;;
    esac
  done
}

start_target() {
  local seeds=$OUT/seeds/$1 options=(-seed=1 "-runs=$SEEDED_RUNS") TIMEFORMAT='cpu: %U %S'
  gather_seeds "$1" "$seeds"
  if [[ -n $seconds ]]; then
    mkdir -p "$OUT/corpus/$1"
    options=("-max_total_time=$seconds" "$OUT/corpus/$1")
  fi
  {
    time "$OUT/targets/$1" -max_len=8192 -timeout=25 -print_final_stats=1 \
      "-artifact_prefix=$OUT/findings/$1-" "${options[@]}" "$seeds"
  } &>"$OUT/targets/$1.log" &
}

# Each job is a shell that times its one child.
stop_targets() {
  local job
  for job in $(jobs -rp); do pgrep -P "$job" | xargs -r kill || true; done
}

export UBSAN_OPTIONS=print_stacktrace=1
declare -A running
trap stop_targets EXIT
for target in "${targets[@]}"; do
  while (($(jobs -rp | wc -l) >= $(nproc))); do sleep 0.2; done
  start_target "$target"
  running[$target]=$!
done

failed=()
printf '%-12s %10s %12s %6s\n' TARGET RUNS CPU_SECONDS EDGES
for target in "${targets[@]}"; do
  wait "${running[$target]}" || failed+=("$target")
  awk -v name="$target" '
    /^stat::number_of_executed_units/ { runs = $2 }
    /^cpu: / { cpu = $2 + $3 }
    $3 == "cov:" { edges = $4 }
    END { printf "%-12s %10d %12.1f %6d\n", name, runs, cpu, edges }' "$OUT/targets/$target.log"
done
for target in "${failed[@]}"; do
  grep -v '^#[0-9]' "$OUT/targets/$target.log" | tail -n 60 >&2
  say "to repeat it, run $OUT/targets/$target on its file in $OUT/findings"
done
((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
