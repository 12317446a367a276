#!/usr/bin/env bats
# The moments that --from and --to mean in a recording.

load support/helpers
load support/fake_proc
load support/batch

setup() {
  common_setup
  FILE=$TEST_DIR/recording
  need_copy
  require_recordings
  export TZ='CET-1CEST,M3.5.0,M10.5.0/3'
}

# record_at TIME REPORTS: the runs of one test differ in their reports, which tells them apart.
record_at() {
  SHIM_CALENDAR=$(date -d "$1" +%s) LD_PRELOAD=$SUPPORT/shim.so \
    "$PMUTOP" --proc-root="$PROC" --record="$FILE" -d 10ms -n "$2"
}

reports() { "$PMUTOP" --replay="$FILE" --batch=json --columns=PID "$@" 2>/dev/null | wc -l; }

@test "a time of day means the last day on which it was recorded" {
  record_at '2026-03-05 03:00:10' 1
  record_at '2026-03-07 03:00:20' 2
  record_at '2026-03-10 14:00:10' 4
  assert_equal "$(reports --from=03:00 --to=03:05)" 2
  assert_equal "$(reports --from=02:30 --to=03:05)" 2
  assert_equal "$(reports --from=03:00)" 6
  assert_equal "$(reports --to=03:05)" 3
  assert_equal "$(reports --from=14:00)" 4
}

@test "a time between two frames of a slow recorder counts as recorded" {
  command -v sqlite3 >/dev/null || skip "needs sqlite3"
  record_at '2026-03-07 03:00:10' 1
  record_at '2026-03-08 04:30' 3
  # The second run's frames become an hour apart, from 01:30.
  sqlite3 "$FILE" 'UPDATE frames SET time = time - (6 - number) * 3600000 WHERE number > 2'
  assert_equal "$(reports --from=03:00)" 2
}

@test "a time in the repeated hour finds the pass that was recorded, or the later of both" {
  local range=(--from='2026-10-25 02:30' --to='2026-10-25 02:35')
  record_at '2026-10-25 02:30:10 +02:00' 2
  assert_equal "$(reports "${range[@]}") $(reports --from=02:30 --to=02:35)" '2 2'
  assert_equal "$(reports --from='2026-10-25 02:00' --to='2026-10-25 02:59')" 2
  record_at '2026-10-25 02:30:10 +01:00' 3
  assert_equal "$(reports "${range[@]}") $(reports --from=02:30 --to=02:35)" '3 3'
  assert_equal "$(reports --from='2026-10-25 01:59' --to='2026-10-25 02:35')" 2
}
