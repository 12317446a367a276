#!/usr/bin/env bats
# The forms of --where that alerts use, and --fail-on-match.

load support/helpers
load support/batch

matches() { "$PMUTOP" --batch=json -n 1 -d 10ms --columns=PID --where="$1" "${@:2}" | jq '.rows | length'; }

@test "K, M, G and T are powers of 1024, but of 1000 beside a count" {
  assert_equal "$(matches '1K == 1024 && 1.5m == 1572864 && 1G == 1024M && 1T == 1024G' -p $$)" 1
  assert_equal "$(matches 'M_RESIDENT > 1K && M_RESIDENT < 1T && 0 * M_RESIDENT + 1024 == 1K' -p $$)" 1
  assert_equal "$(matches '2K == 0 * MINFLT + 2000 && 2K == 2048' -p $$)" 1
  run -2 "$PMUTOP" --batch --where='M_RESIDENT > 1KB'
}

@test "a regular expression matches text, and never pmutop's own copy of it" {
  start_workload name "rx-$$"
  assert_equal "$(matches "COMMAND ~ \"name rx-$$\"")" 1
  assert_equal "$(matches "COMM ~ '^rx-[0-9]+\$'" -p "$PID,$$")" 1
  assert_equal "$(matches "COMM !~ '^(rx|zz)-'" -p "$PID")" 0
}

@test "a regular expression that is wrong or too large is refused with the cause" {
  local case
  for case in '(a:Unmatched|Missing' '(a{99}){99}:more than 1000' 'a++:cannot follow' '(a)\1:refer back'; do
    run -2 "$PMUTOP" --batch --where="COMMAND ~ '${case%%:*}'"
    [[ $output =~ ${case#*:} ]] || fail "$output"
  done
  run -2 "$PMUTOP" --batch --where='PID ~ "1"'
}

@test "--fail-on-match gives status 3 if any report had a row, live or in a replay" {
  local watch=(--batch=csv --fail-on-match "--columns=PID")
  run -3 "$PMUTOP" "${watch[@]}" -n 1 -d 10ms --where="PID == $$"
  assert_contains "$output" ",$$,"
  run -0 "$PMUTOP" "${watch[@]}" -n 2 -d 10ms --where='M_RESIDENT > 100T'
  "$PMUTOP" --record="$TEST_DIR/one.pmutop" --per-process -n 1 -d 10ms -p $$
  run -3 "$PMUTOP" "${watch[@]}" --replay="$TEST_DIR/one.pmutop" --where="PID == $$"
  run -0 "$PMUTOP" "${watch[@]}" --replay="$TEST_DIR/one.pmutop" --where="PID == 0"
  run -2 "$PMUTOP" "${watch[@]}"
  assert_contains "$output" 'needs --where'
}

@test "a command's own failure comes before a match" {
  run -3 "$PMUTOP" --batch --fail-on-match --where='EXIT == "exit 0"' -- true
  run -0 "$PMUTOP" --batch --fail-on-match --where='EXIT == "exit 1"' -- true
  run -1 "$PMUTOP" --batch --fail-on-match --where='EXIT == "exit 1"' -- false
}
