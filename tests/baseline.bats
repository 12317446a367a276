#!/usr/bin/env bats
# Comparing with a baseline: the key B and the --baseline options. tests/tools/night.c says what the
# recording holds: with 1,000 frames, `worker` restarts at 00:37:30, and `hog` lives from 01:50:05.

load support/helpers
load support/fake_proc
load support/batch
load support/screen

setup_file() {
  export NIGHT=$BATS_FILE_TMPDIR/night TZ=UTC
  require_recordings
  "$SUPPORT/../tools/night" "$NIGHT" 1000 30
}

# compare BASELINE SHOWN OPTION...
compare() {
  "$PMUTOP" --replay="$NIGHT" -n 1 --baseline-from="$1" --from="$2" --columns=PID,M_RESIDENT,COMM \
    -s M_RESIDENT "${@:3}"
}

@test "a slow leak sorts first, and JSON keeps the values beside those of the baseline" {
  run -0 compare 00:10:00 02:10:00 --batch=json
  assert_equal "$(jq -c '.rows[0] | [.COMM, .M_RESIDENT - .baseline.M_RESIDENT, .M_RESIDENT > 4e6]' <<<"$output")" \
    "[\"leaky\",$((719 * 1024)),true]"
  run -0 compare 00:10:00 02:10:00 --batch
  assert_contains "$output" '# changes from 2026-12-25T00:10:00.000Z'
  assert_contains "$output" '+719K leaky'
  run -0 compare 00:10:00 02:10:00 --batch=csv
  assert_contains "$output" ",102,$((719 * 1024)),leaky,"
}

@test "a restarted process is matched, and new and vanished ones are marked" {
  local marked='[.rows[] | select(.presence or .PID == 9101) | [.COMM, .presence, .M_RESIDENT, .baseline.M_RESIDENT]]'
  assert_equal "$(compare 00:10:00 01:50:54 --batch=json | jq -c "$marked")" \
    '[["hog","new",6442450944,0],["worker",null,4194304,4194304]]'
  assert_equal "$(compare 01:50:54 02:10:00 --batch=json | jq -c "$marked")" \
    '[["worker",null,4194304,4194304],["hog","vanished",0,6442450944]]'
  run -0 compare 01:50:54 02:10:00 --batch
  assert_contains "$output" '-6.00G hog'
  assert_contains "$output" '(vanished)'
}

@test "groups are compared by name, and one that has vanished keeps a row" {
  run -0 compare 01:50:54 02:10:00 --batch=json --group-by=comm
  assert_equal "$(jq -c '[.rows[0].COMM, (.rows[-1] | .COMM, .presence, .baseline.M_RESIDENT)]' <<<"$output")" \
    '["leaky","hog","vanished",6442450944]'
}

@test "a group whose members had ended by the baseline has an inexact change in its totals" {
  fake_proc_copy
  fake_process 70 name=brief utime=5
  monitor_copy --record="$TEST_DIR/file"
  fake_process 70 utime=50
  wait_reports
  fake_exit 70
  wait_reports 4
  monitor_stop
  run -0 "$PMUTOP" --replay="$TEST_DIR/file" --batch=json --counts=total --group-by=comm \
    --columns=COMM,TIME --baseline-from="$(report .timestamp)"
  assert_equal "$(jq -sc '.[-1].rows[] | select(.COMM == "brief").baseline.notes.TIME' <<<"$output")" '["partial"]'
}

@test "a baseline can be a range or another file, and is refused where there is none" {
  "$SUPPORT/../tools/night" "$TEST_DIR/steady" 100 30 steady
  run -0 "$PMUTOP" --replay="$NIGHT" --baseline-file="$TEST_DIR/steady" --from=00:25:05 -n 1 --batch=json
  assert_equal "$(jq -c '[(.baseline.interval | round), (.rows[0] | .PID, .presence, .baseline.PERCENT_CPU)]' <<<"$output")" \
    '[500,9001,"new",0]'
  run -0 compare 00:10:00 02:10:00 --baseline-to=00:11:00 --batch=json
  assert_equal "$(jq '.baseline.interval | round' <<<"$output")" 65
  run -1 compare '2026-12-25 01:00' 02:10:00 --batch
  assert_contains "$output" 'has no baseline at that time'
  run -2 "$PMUTOP" --baseline-from=03:00 --batch
  assert_contains "$output" 'need --replay or --baseline-file'
}

@test "B in a replay makes the shown moment the baseline, and B there again ends it" {
  tui_start 100x30 --replay="$NIGHT" -s M_RESIDENT
  tui_keys B
  tui_wait CHANGE
  tui_keys Escape
  tui_wait '^ CHANGE from 2026-12-25 00:00:05, 2h23m earlier'
  tui_wait '^ *102 .* \+999K .*leaky'
  tui_keys B
  tui_wait '^ CHANGE from 2026-12-25 02:23:25 '
  tui_keys B
  tui_wait_gone CHANGE
  tui_wait '^ *102 .* 4\.98M .*leaky'
}

has_history() { tui_keys '(' && tui_shows PAST; }

@test "B in the present compares with the oldest moment, and -1 is still only what is missing" {
  fake_proc_copy
  fake_process 70 name=leaky cmdline=leaky resident=256 threads=2
  fake_process 71 name=brief cmdline=brief resident=256
  tui_open_copy --columns=PID,M_RESIDENT,NLWP,COMMAND -s M_RESIDENT --idle-rate=1
  wait_until has_history
  tui_keys Escape
  fake_process 70 resident=768 threads=1 utime=1
  fake_exit 71
  fake_process 72 name=fresh cmdline=fresh resident=256
  tui_wait '^ *70 +3\.00M'
  tui_keys B
  tui_wait '^ *70 +~?\+2\.00M +-1\.0 leaky'
  tui_wait '^ *71 +~?-1\.00M +-1\.0 \[vanished\] brief'
  tui_wait '^ *72 +\+1\.00M +\+1 \[new\] fresh'
  assert_equal "$(rows | cut -d ' ' -f 1,2)" '70 72'
  tui_keys B
  tui_wait_gone 'CHANGE|vanished'
}
