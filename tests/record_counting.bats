#!/usr/bin/env bats
# The way of counting that --record chooses.

load support/helpers
load support/machines
load support/system_wide

setup() {
  common_setup
  FILE=$HOME/recording
}

# counting OPTION...: records one interval, and prints what the recorder said and how it counted.
counting() {
  rm -f "$FILE"
  "$PMUTOP" --record="$FILE" -d 50ms -n 1 "$@" 2>&1 &&
    "$PMUTOP" --replay="$FILE" --batch=json --top=1 | jq -r .counting
}

@test "--record counts system-wide where that works, unless it is told not to" {
  require_system_wide
  assert_equal "$(counting)" system-wide
  assert_equal "$(counting --per-process)" per-process
  assert_equal "$(counting --per-process --prefer-system-wide)" per-process
  assert_equal "$(counting --no-counters)" per-process
}

@test "elsewhere it counts per process, and says why only if system-wide was asked for" {
  use_ordinary_user
  assert_equal "$(counting)" per-process
  assert_contains "$(counting --prefer-system-wide)" 'cannot count system-wide'
}

@test "--per-process overrides the setting, and contradicts -a" {
  require_system_wide
  printf '[pmutop]\nsystem_wide = yes\n' >"$PMUTOPRC"
  local call=("$PMUTOP" --config="$PMUTOPRC" --batch=json -d 50ms -n 1 --top=1)
  assert_equal "$("${call[@]}" | jq -r .counting)" system-wide
  assert_equal "$("${call[@]}" --per-process | jq -r .counting)" per-process
  run -2 "$PMUTOP" -a --per-process
}

@test "a recorder that may count nothing gives the cure at start" {
  play_machine skylake all=EACCES
  set_paranoid 3
  assert_contains "$(counting --per-process)" 'no hardware event can be counted: not permitted'
}
