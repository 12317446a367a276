# For the tests of -a. Load it after helpers and batch.
#
#   require_system_wide        skip, with pmutop's reason, where -a cannot work
#   allow_approximate          hide that note from the rest of the test
#   assert_rarely_approximate FILTER   the rows that a jq filter selects have no other note, and
#                              at most a tenth of them have that one
#   rows_of FILTER QUERY       run a query on those rows of all reports
#   sum_of FILTER COLUMN       add up a column over them
#   sum_is FILTER COLUMN N     whether that is N; assert_sum waits for it, and sees that it stays

# Some kernels leave a few switches unreported, which makes a count `approximate` at random, and a
# total from then on. This is for tests that are about another note, or about none.
allow_approximate() {
  # shellcheck disable=SC2317 # helpers.bash calls it.
  sift_reports() {
    "$@" | jq -c 'if .counting != "system-wide" then . else .rows |= map(
      .notes |= (. // {} | map_values(. - ["approximate"] | select(length > 0))) |
      if .notes == {} then del(.notes) else . end) end'
  }
}

assert_rarely_approximate() {
  assert_equal "$(rows_of "$1" '[.[].notes // {} | .[][]] | unique - ["approximate"]')" '[]' || return
  assert_between "$(rows_of "$1" '(map(select(.notes)) | length) / length')" 0 0.1
}

# Only what this machine or this build lacks is a reason. A program that the kernel refuses is not.
require_system_wide() {
  local refusal
  require_root "for BPF"
  refusal=$("$PMUTOP" -a --batch -n 1 -d 10ms --top=1 2>&1 >/dev/null) && return
  [[ $refusal == *'cannot count system-wide'* && $refusal != *'refused the BPF program'* ]] ||
    fail "$refusal" || return
  skip "${refusal#pmutop: }"
}

rows_of() { all_reports "[.[].rows[] | select($1)] | $2"; }
sum_of() { all_reports "[.[].rows[] | select($1) | .[\"$2\"]] | add // 0"; }
sum_is() { [[ $(sum_of "$1" "$2") == "$3" ]]; }

assert_sum() {
  wait_until sum_is "$@" || fail "the sum is $(sum_of "$1" "$2")" || return
  wait_reports 2 || return
  assert_equal "$(sum_of "$1" "$2")" "$3"
}
