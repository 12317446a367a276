#!/usr/bin/env bats
# Stacks in recordings. tests/tools/night.c says what the long one holds.
# shellcheck disable=SC2016,SC2154 # jq has variables too; bats sets `stderr`.

load support/helpers
load support/screen

setup_file() {
  export NIGHT=$BATS_FILE_TMPDIR/night TZ=UTC
  require_recordings
  "$SUPPORT/../tools/night" "$NIGHT" 5500 20
}

functions() {
  "$PMUTOP" --replay="$1" --batch=json "${@:2}" |
    jq -r '[.functions[] | select(.samples > 0) | "\(.name):\(.samples)"] | join(" ")'
}

@test "--summary gives each incident's culprit and function" {
  run -0 "$PMUTOP" --replay="$NIGHT" --summary --batch=json
  assert_equal "$(jq -r '[.incidents[] | "\(.processes[0].COMM):\(.functions | map(.name) | join("+"))"] | join(" ")' <<<"$output")" \
    'backup:copy_files hog:fill_cache reportgen:render_report'
  run -0 "$PMUTOP" --replay="$NIGHT" --summary
  assert_contains "$output" $'Functions, from 142 samples:\n   100%  render_report'
}

@test "--hotspots takes a span, and processes by PID or by text" {
  local spike=(--from=02:17:30 --to=02:17:35)
  assert_equal "$(functions "$NIGHT" --hotspots=9001)" render_report:142
  assert_equal "$(functions "$NIGHT" --hotspots=all -F 'backup|reportgen')" 'render_report:142 copy_files:36'
  assert_equal "$(functions "$NIGHT" --hotspots=9001 --from=02:17:32.5 --to=02:18)" render_report:71
  [[ $(functions "$NIGHT" --hotspots=all "${spike[@]}") =~ ^render_report:142\ scan_table:[0-9]+\ serve: ]]
  assert_equal "$(functions "$NIGHT" --hotspots=all -u 12345 "${spike[@]}")" ''
}

@test "too few samples are called too few" {
  run -0 "$PMUTOP" --replay="$NIGHT" --hotspots=9001 --from=02:17:34.5 --to=02:18
  assert_contains "$output" ': 14 samples'
  assert_contains "$output" 'too few samples'
  run -0 "$PMUTOP" --replay="$NIGHT" --hotspots=9001
  assert_lacks "$output" 'too few'
}

@test "a recording of an older release says that it has no stacks" {
  run -1 "$PMUTOP" --replay="$FIXTURES/recordings/version-1.pmutop" --hotspots=all
  assert_contains "$output" 'has no stacks'
  tui_start 120x24 --replay="$FIXTURES/recordings/version-1.pmutop"
  tui_keys W
  tui_wait 'has no stacks'
}

@test "a kept recording with stacks gives the same profile" {
  run -0 --separate-stderr "$PMUTOP" --replay="$FIXTURES/recordings/stacks.pmutop" --hotspots=all --batch=folded
  assert_same "$output" "$(<"$FIXTURES/recordings/stacks.folded")"
}

@test "the spike's function is on the screen within five keys, and a range moves off it" {
  tui_start 100x24 --replay="$NIGHT"
  tui_keys '}'
  tui_wait '^ *9001 .*reportgen'
  tui_keys f
  tui_wait '^ 9001 \(reportgen\).* 142 samples'
  tui_wait '100\.0%.* render_report'
  tui_wait '02:17:30 to 02:17:35 \(5\.00 s\)'
  tui_keys ')'
  tui_wait 'No samples at this time'
  tui_keys '(' '['
  tui_wait '^ 9001 .* 7[0-2] samples'
}

@test "f with a baseline shows the code that came and the code that went, also as SVG" {
  tui_start 100x24 --replay="$NIGHT" -p 100
  tui_keys B @ 06:00 Enter
  tui_wait '^ REPLAY 2026-12-25 06:00'
  tui_keys f
  tui_wait 'Against 00:00:00 to 00:00:05 .* [0-9]+ samples'
  tui_wait 'scan_table.*sort_rows'
  tui_keys Down Down Down Down
  tui_wait 'Each second, .*, (gone: scan_table|new: sort_rows)'
  tui_keys s && tui_type "$TEST_DIR/change.svg" && tui_keys Enter
  tui_wait Saved
  grep -q 'scan_table.*, gone' "$TEST_DIR/change.svg"
  grep -q 'sort_rows.*, new' "$TEST_DIR/change.svg"
}

@test "go tool pprof reads the export, with its labels, its totals and -diff_base" {
  command -v go >/dev/null || skip "needs Go"
  cd "$TEST_DIR"
  local early=(--replay="$NIGHT" --hotspots=100 --to=00:10)
  run "$PMUTOP" "${early[@]}" --output=early.pb.gz
  [[ $output != *zlib* ]] || skip "needs zlib"
  "$PMUTOP" --replay="$NIGHT" --hotspots=100 --from=06:00 --to=06:10 --batch=pprof >late.pprof
  run -0 go tool pprof -top -unit=ns early.pb.gz
  assert_contains "$output" "of $("$PMUTOP" "${early[@]}" --batch=folded | awk '{ sum += $2 } END { printf "%.0f", sum }')ns total"
  run -0 go tool pprof -traces early.pb.gz
  [[ $output =~ process:\ +database.*pid:\ +100.*scan_table.*main.*_start ]]
  run -0 go tool pprof -top -diff_base=early.pb.gz late.pprof
  grep -Eq '^ +-[0-9.]+s .* scan_table$' <<<"$output"
  grep -Eq '^ +[0-9.]+s .* sort_rows$' <<<"$output"
}
