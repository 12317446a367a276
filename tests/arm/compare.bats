#!/usr/bin/env bats
# A comparison on the Arm PMU driver.
# shellcheck disable=SC2154 # guest() sets `output`.

load ../support/helpers
load ../support/guest

@test "a change of 0.1% in instructions is found, and none where there is none" {
  guest <<'END'
echo 2 >/proc/sys/kernel/perf_event_paranoid
for count in 20020000 20000000; do
  as_user /bin/pmutop --batch=json --runs=5 -s INSTRUCTIONS --fail-above=0.05 \
    "--baseline='workload loop 20000000'" -- workload loop $count || echo "status $?"
done
END
  local changes
  mapfile -t changes < <(query '.figures[] | select(.column == "INSTRUCTIONS") | .low, .high, .significant')
  assert_between "${changes[0]}" 0.095 0.105
  assert_between "${changes[1]}" 0.095 0.105
  assert_equal "${changes[2]}" true
  assert_between "${changes[3]}" -0.005 0.005
  assert_between "${changes[4]}" -0.005 0.005
  assert_contains "$(query .sentence)" '% more instructions ('
  assert_equal "$(grep '^status' <<<"$output")" 'status 3'
}
