#!/usr/bin/env bats
# The stacks that a recorder and the live screen keep, of real programs.
# shellcheck disable=SC2016,SC2034,SC2153 # jq has variables too; the helpers set PID.

load support/helpers
load support/hot
load support/screen

setup_file() {
  export TZ=UTC
  require_recordings
}

replay() { "$PMUTOP" --replay="$TEST_DIR/file" --batch=json "$@" >"$REPORTS"; }
has_samples_of() { replay --hotspots="$PID" 2>/dev/null && report -e --arg name "$1" 'any(.functions[]; .name == $name and .samples >= 5)' >/dev/null; }

start_recorder() {
  local PID
  start "$PMUTOP" --record="$TEST_DIR/file" --per-process -d 200ms "$@"
  MONITOR=$PID
}

@test "by default, --from and --to split a deleted program that moved between functions" {
  copy_workload
  start_hot ready halves
  start_recorder -p "$PID"
  wait_until has_samples_of burn_major
  kill -STOP "$PID"
  wait_until grep -q '^State:.T' "/proc/$PID/status"
  local moved
  moved=$(date -u +%FT%T.%3NZ)
  kill -USR1 "$PID"
  kill -CONT "$PID"
  wait_until has_samples_of burn_minor
  stop "$PID"
  rm "$HOT"
  wait_exit "$MONITOR"
  replay --hotspots="$PID" --to="$moved"
  assert_hottest burn_major
  assert_equal "$(share burn_minor)" 0
  replay --hotspots="$PID" --from="$moved"
  assert_hottest burn_minor
}

@test "a recorder with a filter keeps no stack of other processes" {
  start_hot ready minor
  local other=$PID
  copy_workload
  start_hot ready major
  start_recorder -F "$HOT" --sample-rate=97
  wait_until has_samples_of burn_major
  replay --hotspots="$other"
  assert_equal "$(report .samples)" 0
}

@test "a replay with the recorder's selection has its short-lived processes, and another owns up to them" {
  start_workload background forever child burn 10
  "$PMUTOP" --record="$TEST_DIR/file" --per-process -p "$PID" --descendants --hotspots=all -d 1s -n 2
  replay --hotspots=all
  local all
  all=$(report .samples)
  assert_between "$all" 20 1e6
  replay --hotspots=all -p "$PID" --descendants
  assert_equal "$(report .samples)" "$all"
  replay --hotspots=all -u "$EUID"
  assert_contains "$(report .caveat)" "$((all - $(report .samples))) more samples may belong here"
}

@test "--sample-rate=0 keeps none" {
  "$PMUTOP" --record="$TEST_DIR/file" --per-process --sample-rate=0 -d 100ms -n 2
  run -1 "$PMUTOP" --replay="$TEST_DIR/file" --hotspots=all
  assert_contains "$output" 'has no stacks'
}

@test "one run of a command gives its summary and its whole profile" {
  run -0 "$PMUTOP" --record="$TEST_DIR/file" --per-process --hotspots=all --batch=json -d 1m -- "$HOT" brief
  assert_contains "$output" '"summary":true'
  replay --hotspots=all
  assert_between "$(report '[.functions[] | select(.name == "burn_major").samples] | add')" 20 100000
}

# Watches a workload for a while, ends it, and rewinds to a moment at which it ran.
rewind_to_ended_workload() {
  start_hot ready major
  tui_start 100x24 -p "$PID" --columns=PID,STATE,PERCENT_CPU,COMM -d 5 "$@"
  tui_wait "^ *$PID R +[1-9]"
  wait_ticks 150
  tui_keys '('
  tui_wait 'ago'
  stop "$PID"
}

@test "by default, the live screen gives the functions of a process that has ended since" {
  rewind_to_ended_workload
  tui_keys f
  tui_wait 'samples'
  tui_keys '='
  tui_wait '(9[0-9]|100)\.[0-9]% .* burn_major'
}

@test "an ordinary user gets the functions of a moment that has passed too" {
  use_ordinary_user
  rewind_to_ended_workload
  tui_keys f
  tui_wait 'samples'
  tui_keys '='
  tui_wait '(9[0-9]|100)\.[0-9]% .* burn_major'
}

@test "a program that has been overwritten since gives no name to the samples in history" {
  copy_workload
  rewind_to_ended_workload
  sed 's/burn_major/other_code/g' "$HOT" >"$TEST_DIR/other"
  cat "$TEST_DIR/other" >"$HOT"
  tui_keys f
  tui_wait 'samples'
  tui_keys '='
  tui_wait '% .* program\+\?'
  tui_wait_gone 'READING'
  tui_shows '% .* program\+\?'
  tui_lacks 'other_code'
}

@test "with --sample-rate=0, the live screen samples nothing for its history" {
  rewind_to_ended_workload --sample-rate=0
  assert_equal "$(perf_descriptors "$TUI")" 0
  tui_keys f
  tui_wait 'No samples were kept then'
}

@test "the settings can turn those samples off too" {
  printf '[pmutop]\nhistory_samples = false\n' >"$PMUTOPRC"
  rewind_to_ended_workload
  assert_equal "$(perf_descriptors "$TUI")" 0
}

@test "with --sample-rate, the live screen gives the functions of a moment that has passed" {
  start_hot ready major
  tui_start 100x24 -p "$PID" --sample-rate=199 -d 5
  wait_ticks 60
  tui_keys '('
  tui_wait 'ago'
  stop "$PID"
  tui_keys f
  tui_wait 'samples'
  tui_keys '='
  tui_wait '% .* burn_major'
}

@test "the profile of a moment that has passed takes in samples that get their names late" {
  start_hot ready wait major
  tui_start 100x24 -p "$PID" --sample-rate=199 -d 5
  wait_attached "$TUI"
  wait_until pkill -STOP -x -P "$TUI" pmutop-names
  kill -USR1 "$PID"
  wait_ticks 100
  tui_keys '('
  tui_wait 'ago'
  tui_keys f
  tui_wait 'samples'
  # pmutop replaces a symbolizer that stays silent, so this one may be gone.
  pkill -CONT -x -P "$TUI" pmutop-names || true
  tui_keys '='
  tui_wait '% .* burn_major'
}

@test "a range of a live profile shows one function alone, and e changes the event" {
  start_hot ready halves
  tui_start 100x24 -p "$PID"
  tui_keys f
  tui_wait 'burn_major'
  wait_ticks 20
  kill -USR1 "$PID"
  tui_wait 'burn_minor'
  tui_keys ')'
  tui_wait_gone 'burn_minor'
  tui_wait 'burn_major'
  tui_keys e && tui_type page-faults && tui_keys Enter
  tui_wait 'page-faults \('
}

@test "f on a group takes in a member that starts later" {
  copy_workload
  start_hot ready major
  tui_start 100x24 --group-by=comm -F "$HOT !group-by"
  tui_wait '[0-9] .*program'
  tui_keys Home f
  tui_wait 'burn_major'
  start_hot ready minor
  tui_wait 'burn_minor'
}

@test "a recording has the names in a stack, and none of its bytes" {
  if ! command -v sqlite3 >/dev/null || ! command -v zstd >/dev/null; then skip "needs sqlite3 and zstd"; fi
  # With no other variable, this one lies within the part of the stack that is copied.
  WRAPPER=(env -i SECRET=swordfish)
  start_hot ready major
  start_recorder -p "$PID" --hotspots=all --call-graph=dwarf
  wait_until has_samples_of burn_major
  kill -TERM "$MONITOR"
  wait_exit "$MONITOR"
  sqlite3 "$TEST_DIR/file" 'SELECT hex(data) FROM frames' | basenc --base16 -d | zstd -dq >"$TEST_DIR/plain"
  grep -aq burn_major "$TEST_DIR/plain"
  run -1 grep -ac swordfish "$TEST_DIR/plain"
}
