#!/usr/bin/env bats
# Long runs under process and thread churn, with every counter column. `./dev soak` runs this.

load ../support/helpers
load ../support/system_wide

# start_churn SECONDS [STARTER]: sets COLUMNS_OPTION, and starts the churn for at least that long.
start_churn() {
  local names
  names=$("$PMUTOP" --list-columns | awk '/^Core/, /^Threads/ { if (/^  /) print $1 }' | paste -sd ,)
  assert_contains "$names" L1D_WRITE_MISSES
  COLUMNS_OPTION=--columns=PID,USER,$names,COMMAND
  export WORKLOAD_SECONDS=$(($1 + 120))
  use_shim
  unset SHIM_LOG
  "${2:-use_pid_namespace}" \
    repeat 4 background forever thread [ fire cycles 5 sleep 10 ] \
    repeat 6 background forever child [ threads 2 repeat 15 each [ fire reads 5 sleep 20 ] ] \
    background forever child sleep 5 \
    sleep "${WORKLOAD_SECONDS}000"
}

resident_kilobytes() { awk '/^VmRSS/ { print $2 }' "/proc/$1/status"; }

# assert_flat NAME FILE COLUMN SLACK: the least of the last quarter against the most of the second.
assert_flat() {
  local early late
  read -r early late < <(awk -v column="$3" '{ values[NR] = $column } END {
    for (i = int(NR / 4) + 1; i <= NR / 2; i++) if (values[i] > early) early = values[i]
    for (i = NR; i > NR * 3 / 4; i--) if (late == "" || values[i] < late) late = values[i]
    print early, late }' "$2")
  echo "# $1: at most $early early, at least $late late" >&3
  assert_between "$late" 1 $((early + $4))
}

start_on_host() { start "$WORKLOAD" "$@"; }

# History would grow up to its limit for most of the run.
# start_monitors OPTION...: sets MONITORS, to a PID for each.
start_monitors() {
  printf '[pmutop]\nhistory_memory = 1\n' >"$PMUTOPRC"
  tui_start 200x50 -d 1 "$COLUMNS_OPTION" "$@"
  declare -gA MONITORS=([screen]=$TUI)
  # Only a screen may have columns that are not exported.
  printf '[screen All]\ncolumns = %s\n' "${COLUMNS_OPTION#*=}" >"$HOME/export.ini"
  start "$PMUTOP" --batch=prometheus -d 1 --config="$HOME/export.ini" --screen=All \
    --output="$HOME/out.prom" "$@"
  MONITORS[export]=$PID
  start "$PMUTOP" --record="$HOME/recording" --keep=1M -d 1 "$COLUMNS_OPTION" "${@:---per-process}"
  MONITORS[recorder]=$PID
  wait_until test -s "$HOME/out.prom"
  wait_until test -s "$HOME/recording"
}

# assert_monitors_flat PERF_DESCRIPTORS
assert_monitors_flat() {
  local end=$((SECONDS + SOAK_SECONDS)) name pid
  while ((SECONDS < end)); do
    for name in "${!MONITORS[@]}"; do
      pid=${MONITORS[$name]}
      kill -0 "$pid"
      echo "$(all_descriptors "$pid") $(resident_kilobytes "$pid")" >>"$TEST_DIR/$name"
    done
    sleep 0.5
  done
  for name in "${!MONITORS[@]}"; do
    wait_until has_perf_descriptors "${MONITORS[$name]}" -gt "$1"
    assert_flat "$name, descriptors" "$TEST_DIR/$name" 1 0
    assert_flat "$name, resident KiB" "$TEST_DIR/$name" 2 256
  done
  assert_between "$(stat -c %s "$HOME/recording")" 1 $((1024 * 1024))
  run -0 "$PMUTOP" --replay="$HOME/recording" --batch=csv --columns=PID --top=1
  assert_between "${#lines[@]}" 5 $((10 * (SOAK_SECONDS + 60)))
}

@test "descriptors and resident memory stay flat, on the screen, in an export and in a recorder" {
  start_churn "$SOAK_SECONDS"
  start_monitors
  for name in "${!MONITORS[@]}"; do MONITORS[$name]=$(pgrep -P "${MONITORS[$name]}"); done
  assert_monitors_flat 100
}

@test "so they do under -a" {
  require_system_wide
  start_churn "$SOAK_SECONDS" start_on_host
  start_monitors -a
  assert_monitors_flat 5
}

@test "valgrind finds no error and no leak" {
  write_launcher checked valgrind --quiet --leak-check=full --error-exitcode=99 "$PROGRAM"
  PROGRAM=$TEST_DIR/bin/checked
  start_churn "$SOAK_SECONDS"
  run -0 "$PMUTOP" --batch=json -d 1 -n "$SOAK_SECONDS" "$COLUMNS_OPTION" --output="$REPORTS"
  assert_between "$(jq -s '[.[].rows[].L1D_READS | select(. > 0)] | length' "$REPORTS")" 10 1e9
}
