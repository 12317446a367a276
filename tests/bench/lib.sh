# What the benchmarks share. Source it from the top directory, and set `scratch` to a directory.
# shellcheck shell=bash disable=SC2154 # The benchmarks set `scratch` and `load`.
. scripts/lib.sh

# Builds pmutop and the test programs, unless PMUTOP and SUPPORT name others.
need_programs() {
  if [[ -z ${PMUTOP-} || -z ${SUPPORT-} ]]; then
    need_packages "${BUILD_PACKAGES[@]}" "${OPTIONAL_PACKAGES[@]}"
    build release pmutop support
  fi
  : "${PMUTOP:=$BUILD_ROOT/release/pmutop}" "${SUPPORT:=$BUILD_ROOT/release/tests/support}"
}

# stop VARIABLE: ends the process whose PID it holds, if any, and empties it.
stop() {
  [[ -n ${!1} ]] || return 0
  kill "${!1}" 2>/dev/null || true
  wait "${!1}" 2>/dev/null || true
  printf -v "$1" ''
}

# Waits until a command succeeds, for as long as the process `load` lives.
wait_for() {
  local end=$((SECONDS + 300))
  until "$@"; do
    kill -0 "$load" || die "the load has ended"
    ((SECONDS < end)) || die "gave up waiting for: $*"
    sleep 0.05
  done
}

has_lines() { (($(wc -l <"$scratch/load") >= $1)); }

# start_load COMMAND...: sets `load`, once the command has written a line to $scratch/load.
start_load() {
  : >"$scratch/load"
  "$@" >>"$scratch/load" &
  load=$!
  wait_for has_lines 1
}

# load_slices SKIPPED COUNT: prints that many of the load's next lines, after skipping some.
load_slices() {
  local seen=$(($(wc -l <"$scratch/load") + $1))
  wait_for has_lines $((seen + $2))
  sed -n "$((seen + 1)),$((seen + $2))p" "$scratch/load"
}

# median FILE: of one number a line.
median() { sort -g "$@" | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

# Prints the MiB of a process and its children, with shared pages divided among their users.
memory_of() {
  local pid
  for pid in "$1" $(pgrep -P "$1"); do cat "/proc/$pid/smaps_rollup"; done |
    awk '$1 == "Pss:" { sum += $2 } END { printf "%.1f", sum / 1024 }'
}

# Sets HTOP, unless it is set: to conda-forge's, which is newer, or else to Debian's.
need_htop() {
  local prefix=$BUILD_ROOT/bench/conda
  [[ -z ${HTOP-} ]] || return 0
  if [[ ! -x $prefix/bin/htop ]] && has micromamba; then
    say "installing conda-forge's htop in $prefix"
    micromamba create -qy -p "$prefix" -c conda-forge htop >&2 || true
  fi
  HTOP=$prefix/bin/htop
  [[ -x $HTOP ]] || { need_packages htop && HTOP=htop; }
}
