#!/usr/bin/env bats
# What others change of a sleeper is true or marked: in reports, in recordings and when rewinding.
# shellcheck disable=SC2016 # The variables in single quotes are jq's or an inner shell's.

load support/helpers
load support/fake_proc
load support/batch
load support/screen

RARELY=--idle-rate=10000

start_sleeper() {
  start_workload "$@"
  wait_until state_is "$PID" S
  SLEEPER=$PID
}

# replayed COLUMN: the sleeper's value in each report of FILE, with ~ before one that is marked.
replayed() {
  "$PMUTOP" --replay="$FILE" --batch=json -p "$SLEEPER" --columns="$1" 2>/dev/null |
    jq -r --arg column "$1" '.rows[] | "\(if .notes[$column] then "~" else "" end)\(.[$column])"'
}

has_replayed() { (($(replayed PID | wc -l) >= $1)); }

# record_around COMMAND...: records the sleeper before and after the command.
record_around() {
  FILE=$TEST_DIR/recording
  require_recordings
  start "$PMUTOP" --record="$FILE" --per-process -d 50ms "${RATE:-$RARELY}" -p "$SLEEPER"
  wait_until has_replayed 2
  "$@"
  wait_until has_replayed $(($(replayed PID | wc -l) + 6))
}

adjust_oom() { echo 700 >"/proc/$SLEEPER/oom_score_adj"; }

@test "a report has what was done to a sleeper, at once and with no mark" {
  start_sleeper
  monitor_start "$RARELY" --columns=PID,NICE,OOM_SCORE_ADJ
  assert_same "$(cell "$SLEEPER" OOM_SCORE_ADJ)" "$(<"/proc/$SLEEPER/oom_score_adj")"
  renice -n 19 -p "$SLEEPER"
  adjust_oom
  wait_reports
  assert_equal "$(report -c ".rows[] | select(.PID == $SLEEPER)")" \
    "{\"PID\":$SLEEPER,\"NICE\":19,\"OOM_SCORE_ADJ\":700}"
}

@test "a negative OOM_SCORE_ADJ keeps its sign" {
  fake_proc_copy
  echo -1000 >"$PROC/612/oom_score_adj"
  assert_equal "$(copy_rows -p 612 --columns=OOM_SCORE_ADJ)" '[[-1000]]'
}

@test "a recording has a sleeper's new nice value, and no old OOM_SCORE_ADJ without a mark" {
  start_sleeper
  change() { renice -n 19 -p "$SLEEPER" && adjust_oom; }
  record_around change
  assert_equal "$(replayed NICE | tail -n 1)" 19
  [[ $(replayed OOM_SCORE_ADJ | tail -n 1) =~ ^(700|~.*)$ ]]
}

@test "with --idle-rate=1 a recording has the new OOM_SCORE_ADJ, and marks none" {
  start_sleeper
  RATE=--idle-rate=1 record_around adjust_oom
  assert_equal "$(replayed OOM_SCORE_ADJ | uniq | xargs)" "$(</proc/self/oom_score_adj) 700"
}

@test "rewinding shows the nice value that a sleeper out of sight had" {
  start_sleeper name settled repeat 30 spawn sleep 60000
  last=$(pgrep -P "$SLEEPER" | tail -n 1)
  SIZE=80x20 tui_open "$RARELY" --no-meters --columns=PID,NICE,COMM -s PID -p "$(pgrep -d , -P "$SLEEPER")"
  renice -n 19 -p "$last"
  # Each of these takes a refresh, so the one before the newest follows that change.
  first=$(pgrep -P "$SLEEPER" | head -n 1)
  for nice in 17 18 19; do
    renice -n "$nice" -p "$first"
    tui_wait "^ *$first +$nice "
  done
  tui_keys '('
  tui_wait PAST
  tui_keys End
  tui_wait "^ *$last "
  tui_shows "^ *$last +19 "
}

@test "rewinding from Main, the I/O screen has what a process wrote" {
  start sleep 60
  local sleeper=$PID
  start bash -c 'while ((SECONDS < 60)); do printf %4096s x >"$0"; read -rt 0.02 <>"$1"; done' \
    "$TEST_DIR/written" "$(mkfifo "$TEST_DIR/never" && echo "$TEST_DIR/never")"
  has_written() { grep -q '^write_bytes: [1-9]' "/proc/$PID/io"; }
  wait_until has_written || skip "needs a file system that accounts for writes"
  SIZE=120x24 tui_open --per-process -p "$PID,$sleeper"
  # These let refreshes pass. At so high a nice value the writer itself would starve under load.
  for nice in 15 16 17 18 19; do
    renice -n "$nice" -p "$sleeper"
    tui_wait "^ *$sleeper .* $((20 + nice)) +$nice "
  done
  tui_keys '('
  tui_wait PAST
  click I/O Main
  tui_wait 'DISK WRITE'
  tui_wait "^ *$PID .* 0 +[0-9.]+[KM] "
  tui_shows PAST
}
