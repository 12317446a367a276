#!/usr/bin/env bats
# PERCENT_MEMORY_WAIT, on real timer samples. tests/bench/memory-wait.sh has its accuracy.

load support/helpers
load support/screen

LARGE=$((64 << 20)) SMALL=16384
COLUMNS_OPTION=--columns=PID,PERCENT_USER,PERCENT_MEMORY_WAIT

setup() {
  common_setup
  require_perf
  "$PMUTOP" --doctor | grep -q 'PERCENT_MEMORY_WAIT works' || skip "this CPU fails the calibration"
  PATTERNS=$SUPPORT/memory_workload
}

# start_pattern PATTERN BYTES: sets PID.
start_pattern() {
  local out=$TEST_DIR/$1$2
  # shellcheck disable=SC2016 # The inner shell expands them.
  start sh -c 'exec "$@" >"$0"' "$out" "${AS_USER[@]}" "$PATTERNS" "$1" "$2" 100
  wait_until grep -qs ready "$out"
}

# has_share PID LOW HIGH NOTES: of its user time, in percent. The report must have some of that.
has_share() {
  report -e --arg notes "$4" ".rows[] | select(.PID == $1 and .PERCENT_USER > 3) |
    (100 * .PERCENT_MEMORY_WAIT / .PERCENT_USER) as \$share | \$share >= $2 and \$share <= $3 and
    (.notes.PERCENT_MEMORY_WAIT | join(\"+\")) == \$notes" >/dev/null
}

@test "one program is told apart by the size of its data, and a sleeper has 0" {
  local large small
  start_pattern chase "$LARGE" && large=$PID
  start_pattern chase "$SMALL" && small=$PID
  start_workload
  monitor_start -d 0.5s "$COLUMNS_OPTION"
  wait_until has_share "$large" 85 101 approximate
  wait_until has_share "$small" 0 4 approximate
  assert_cell "$PID" PERCENT_MEMORY_WAIT 0 approximate
}

@test "code that was made at run time is judged too, and so is each thread" {
  start_pattern jit-chase "$LARGE"
  monitor_start -d 0.5s -p "$PID" --threads "$COLUMNS_OPTION"
  wait_until has_share "$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf %f)" \
    85 101 approximate
}

@test "time that cannot be judged is partial" {
  start_pattern untraceable "$LARGE"
  monitor_start -d 0.5s -p "$PID" "$COLUMNS_OPTION"
  wait_until has_share "$PID" 0 50 approximate+partial
}

@test "a user gets it for their own processes, and denied for those of others" {
  require_root "to run as two users"
  start_pattern chase "$SMALL"
  local other=$PID
  use_ordinary_user
  install -m 755 "$PATTERNS" "$TEST_DIR/patterns" && PATTERNS=$TEST_DIR/patterns
  start_pattern chase "$LARGE"
  monitor_start -d 0.5s "$COLUMNS_OPTION"
  wait_until has_share "$PID" 85 101 approximate
  assert_cell "$other" PERCENT_MEMORY_WAIT -1 denied
}

@test "it works in --where, in groups and in recordings" {
  start_pattern chase "$LARGE"
  local condition=--where='PERCENT_MEMORY_WAIT > 0.8 * PERCENT_USER && PERCENT_USER > 3'
  "$PMUTOP" --record="$TEST_DIR/recording" -n 4 -d 0.5s -p "$PID" "$COLUMNS_OPTION"
  run -0 "$PMUTOP" --replay="$TEST_DIR/recording" --batch=csv --group-by=comm "$condition" --columns=COMM
  assert_contains "$output" memory_workload
  "$PMUTOP" --record="$TEST_DIR/without" -n 1 -d 0.1s -p "$PID" --columns=PID
  run -0 "$PMUTOP" --replay="$TEST_DIR/without" --batch=json "$COLUMNS_OPTION"
  assert_contains "$output" '"PERCENT_MEMORY_WAIT":["not-recorded"]'
}

@test "--no-counters turns it off, and released screens keep their columns in reports" {
  use_shim hardware=ENOENT
  run -0 "$PMUTOP" --batch=json -n 1 -d 10ms -p $$ --no-counters "$COLUMNS_OPTION"
  assert_contains "$output" '"PERCENT_MEMORY_WAIT":-1,"notes":{"PERCENT_MEMORY_WAIT":["disabled"]}'
  run -0 "$PMUTOP" --batch=csv -n 1 -d 10ms -p $$ --screen=L1D
  assert_lacks "$output" MEMORY_WAIT
}

@test "with no PMU, L puts a pointer chase first, and F2 can turn the estimate off" {
  local hasher
  use_shim hardware=ENOENT
  start_pattern hash "$SMALL" && hasher=$PID
  start_pattern chase "$LARGE"
  renice 3 "$PID" >/dev/null
  tui_open --sample-rate=0 -p "$hasher,$PID"
  tui_keys L
  tui_wait 'MEMWAIT%▽'
  chase_leads() { [[ $(tui_capture | grep -A 1 MEMWAIT%▽ | tail -n 1) =~ ^\ *$PID\ .*~[1-9] ]]; }
  wait_until chase_leads
  tui_keys F2
  tui_wait 'Counter columns'
  assert_contains "$(tui_capture | grep -m 1 '^ \[[ x]\]')" '[x] PERCENT_MEMORY_WAIT'
  tui_keys Space
  wait_until has_perf_descriptors "$TUI" -eq 0
}

@test "a counter that the user turned on stays on a narrow screen, though it is -1" {
  use_shim hardware=ENOENT
  printf '[screen Main]\ncolumns = PID USER STATE PERCENT_CPU TIME CYCLES BRANCHES IPC L1D_READ_MISSES COMMAND\n' >"$PMUTOPRC"
  tui_open -p $$
  tui_wait 'CYCLES/s BRANCH/s Command'
}

@test "the self-test checks it against timing" {
  run -0 --separate-stderr "$PMUTOP" --self-test --batch=json
  assert_equal "$(jq -c '[.checks[] | select(.column == "PERCENT_MEMORY_WAIT") |
    [.loop, .result, .expected > 0.5]]' <<<"$output")" '[["no-waits","pass",false],["waits","pass",true]]'
}
