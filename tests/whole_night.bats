#!/usr/bin/env bats
# A long recording as a whole: its timeline and --summary. tests/tools/night.c says what it holds.

load support/helpers
load support/fake_proc
load support/screen

setup_file() {
  export NIGHT=$BATS_FILE_TMPDIR/night TZ=UTC
  require_recordings
  "$SUPPORT/../tools/night" "$NIGHT" 5500 30
}

incidents() {
  "$PMUTOP" --replay="$1" --summary --batch=json "${@:2}" |
    jq -r '[.incidents[] | "\(.kind) \(.processes | map("\(.COMM):\(.PID)") | join("+"))"] | join(", ")'
}

# As an earlier release would have written it.
without_summaries() {
  command -v sqlite3 >/dev/null || skip "needs sqlite3"
  cp "$NIGHT" "$TEST_DIR/old"
  sqlite3 "$TEST_DIR/old" "$1"
}

ALL='disk backup:9003, memory hog:9002, cpu reportgen:9001'

@test "--summary lists exactly the incidents, worst first, each with its time and its culprit" {
  assert_equal "$(incidents "$NIGHT")" "$ALL"
  run -0 "$PMUTOP" --replay="$NIGHT" --summary --batch=json
  assert_equal "$(jq -r '.incidents[2] | "\(.from) \(.to)"' <<<"$output")" \
    '2026-12-25T02:17:30.000Z 2026-12-25T02:17:35.000Z'
  assert_between "$(jq '[.incidents[].processes[0].percent] | min' <<<"$output")" 90 100
  run -0 "$PMUTOP" --replay="$NIGHT" --summary
  assert_contains "${lines[0]}" '3 incidents from 2026-12-25 00:00:00 to 08:38:25 UTC (8h38m), with 1 gap'
  assert_contains "$output" '3. CPU, 2026-12-25 02:17:30 to 02:17:35 UTC (5s)'
  assert_contains "$output" '%  reportgen (PID 9001)'
}

@test "--summary takes a range and a limit, and needs a recording" {
  assert_equal "$(incidents "$NIGHT" --from=02:00 --to=03:00)" 'cpu reportgen:9001'
  assert_equal "$(incidents "$NIGHT" --top=1)" 'disk backup:9003'
  run -2 "$PMUTOP" --summary
  assert_contains "$output" '--summary needs --replay'
}

@test "an OOM kill comes first, takes the place of its rise in memory, and is marked on the timeline" {
  "$SUPPORT/../tools/night" "$TEST_DIR/killed" 1000 30 oom
  assert_equal "$(incidents "$TEST_DIR/killed")" 'oom-kill hog:9002, disk backup:9003, cpu reportgen:9001'
  tui_start 80x24 --replay="$TEST_DIR/killed" --columns=PID,COMMAND -U
  tui_wait '00:00:05 \^-+!-+K-+ '
  click K '00:00:05 \^'
  tui_wait '^ REPLAY 2026-12-25 01:51:00'
}

@test "a run that selects a larger process than the run before is no incident" {
  fake_proc_copy
  fake_process 70 resident=256
  fake_process 71 resident=1000000
  local record=("$PMUTOP" --proc-root="$PROC" --record="$TEST_DIR/two" -d 1s)
  "${record[@]}" -p 70 -n 2
  "${record[@]}" -p 71 -n 1
  run -0 "$PMUTOP" --replay="$TEST_DIR/two" --summary
  assert_contains "$output" 'No incidents from'
}

recorded_rows() { "$PMUTOP" --replay="$TEST_DIR/file" --batch=json 2>/dev/null | jq -se "$1" >/dev/null; }

@test "a process that restarts as another grows is not blamed for its usual memory" {
  fake_proc_copy
  fake_process 70 name=database resident=150000
  start "$PMUTOP" --proc-root="$PROC" --record="$TEST_DIR/file" -d 1s --idle-rate=1 -F 'database|hog'
  wait_until recorded_rows 'length >= 5'
  kill -STOP "$PID"
  fake_exit 70
  fake_process 71 name=database resident=150000
  fake_process 72 name=hog resident=75000
  kill -CONT "$PID"
  wait_until recorded_rows 'any(.[].rows[]; .PID == 72)'
  stop "$PID"
  assert_equal "$(incidents "$TEST_DIR/file")" 'memory hog:72'
}

@test "a steady recording has no incident" {
  "$SUPPORT/../tools/night" "$TEST_DIR/steady" 2000 30 steady
  run -0 "$PMUTOP" --replay="$TEST_DIR/steady" --summary
  assert_contains "$output" 'No incidents from'
}

@test "missing or damaged summaries are worked out from the frames" {
  local change
  for change in 'DROP TABLE summaries' "UPDATE summaries SET data = x'00' WHERE start % 7 < 3"; do
    without_summaries "$change"
    assert_equal "$(incidents "$TEST_DIR/old")" "$ALL"
  done
}

@test "the timeline opens on the whole night, and } reaches the spike in one press" {
  tui_start 80x24 --replay="$NIGHT"
  tui_wait '^ +00:00:05 ▲─+!─+ 08:38:25'
  tui_wait '^ all CPUs % .* peak 3[0-9]\.[0-9]'
  tui_wait '^ memory % +▃+▆▃+ peak 6[0-9]\.[0-9]'
  tui_wait '^ disk B/s +▁+█▁+ peak 100M'
  tui_wait '^ network B/s .* peak 12.0M'
  tui_keys '}'
  tui_wait '^ REPLAY 2026-12-25 02:17:35'
  tui_wait '^ *9001 .* 150\.0 .*reportgen'
  tui_keys z z z z
  tui_wait '^ +02:15:..<─+▲─+>02:19:..'
  tui_keys o o o o M '}'
  tui_wait '^ +00:00:05 ─+!─+▲─+ 08:38:25'
  tui_wait '^ *9002 .* 6\.00G .*hog'
}

@test "a recording of an earlier release has a whole timeline too, as has any sorted column" {
  without_summaries 'DROP TABLE summaries'
  tui_start 80x24 --replay="$TEST_DIR/old" --columns=PID,IO_WRITE_RATE,COMMAND -s IO_WRITE_RATE
  tui_keys '}'
  tui_wait '^ *9003 +100M backup'
  tui_wait '^ +00:00:05 ─+!─+▲─+ 08:38:25'
}

@test "the timeline of a formula takes in the processes that sleep" {
  fake_proc_copy
  "$PMUTOP" --proc-root="$PROC" --record="$TEST_DIR/file" -d 10ms -n 3
  tui_start 80x24 --replay="$TEST_DIR/file" --columns=PID --formula=TWICE=2*PID -s TWICE
  tui_wait '^ top TWICE .* peak 8484'
}

@test "the timeline follows a sorted column that is a field" {
  tui_start 80x24 --replay="$NIGHT" -s M_RESIDENT -u 0
  tui_wait '^ top RES .* peak 6\.00G'
}
