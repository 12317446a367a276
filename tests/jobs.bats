#!/usr/bin/env bats
# Each option either has an effect on a job or is refused; and the choice of a format.

load support/helpers
load support/fake_proc
load support/batch

setup() {
  common_setup
  cd "$TEST_DIR" || return
}

# One valid spelling of each option that does not choose a job.
SPELLINGS=(--delay=1 --max-iterations=1 --sort-key=PID --reverse --pid=1 --descendants --user=0
  --filter=a --where='PID>0' --fail-on-match --tree --threads --group-by=user --columns=PID --screen=Main
  --event=cs --formula=A=1 --counts=total --scope=user --system-wide --prefer-system-wide
  --per-process --no-counters --idle-rate=2 --batch --top=1 --output=none/out --record=none/new
  --runs=2 --baseline=true --fail-above=1
  --keep=1d --from=03:00 --to=04:00 --baseline-from=01:00 --baseline-to=02:00
  --baseline-file=a --call-graph=fp --off-cpu --no-color --no-mouse --no-meters
  --sample-rate=19 --data --annotate=main --interpreter
  --no-unicode --highlight-changes --readonly --config=/dev/null --proc-root=none)
JOBS='replay summary hotspots import-htoprc doctor self-test list-columns list-events explain-event help version'

ALWAYS='batch output no-color no-mouse no-meters no-unicode readonly'
SELECTING='delay max-iterations pid descendants user filter event'
TABLE="$SELECTING sort-key where threads columns screen formula config"
SHOWING='baseline-from baseline-to baseline-file fail-on-match reverse tree group-by counts top highlight-changes'
COUNTING='scope no-counters system-wide prefer-system-wide per-process'
LIVE="$COUNTING idle-rate sample-rate record keep proc-root"
COMPARING='runs baseline fail-above sort-key columns event formula config scope no-counters top call-graph off-cpu'

sorted() { xargs -n 1 | sort | xargs; }

# takes JOB_OPTION NAMES: the job refuses exactly the other options, each by its name. A command
# that is left out is the next thing to be refused, so nothing runs.
takes() {
  local option name said taken=''
  for option in "${SPELLINGS[@]}"; do
    name=${option%%=*}
    said=$("$PMUTOP" "$1" "$option" -- 2>&1) && return 1
    if [[ $said == *"no command after '--'" ]]; then
      taken+=" ${name#--}"
    else
      assert_contains "$said" " $name" || return
    fi
  done
  assert_equal "$1: $(sorted <<<"$taken")" "$1: $(sorted <<<"$2")"
}

@test "every pair of a job and an option is taken or refused as listed" {
  assert_same "$("$PMUTOP" --help | sed -n 's/^  .\{4\}--\([a-z-]*\).*/\1/p' | sorted)" \
    "$({ printf '%s\n' "${SPELLINGS[@]}" | sed 's/^--//; s/=.*//' && echo "$JOBS"; } | sorted)"
  takes --batch "$ALWAYS runs baseline $TABLE $SHOWING $LIVE"
  takes --record=a "${ALWAYS/output/} $TABLE $LIVE"
  takes --replay=a "$ALWAYS $TABLE $SHOWING from to"
  takes --summary "$ALWAYS top from to"
  takes --hotspots=all "$ALWAYS runs baseline $SELECTING top scope call-graph off-cpu \
    record sample-rate data annotate interpreter"
  takes --baseline=true "$ALWAYS $COMPARING"
  takes --self-test "$ALWAYS $COUNTING"
  takes --doctor "$ALWAYS scope no-counters proc-root"
  takes --explain-event=cs "$ALWAYS scope no-counters proc-root"
  takes --list-columns "$ALWAYS scope no-counters proc-root event formula config"
  takes --list-events "$ALWAYS"
  takes --import-htoprc "$ALWAYS config"
}

@test "options that another option would silence are refused" {
  for call in '--hotspots=1 -p 2' '--hotspots=1 -u 0' '--hotspots=all -d 1 -- true' \
    '--hotspots=all -n 2 -- true' '--batch=prometheus --counts=rate' '--doctor -s help' \
    '--doctor --replay=a'; do
    read -ra options <<<"$call"
    run "$PMUTOP" "${options[@]}"
    assert_equal "$status $call" "2 $call"
  done
}

@test "a refusal names the real cause" {
  run -2 "$PMUTOP" --batch=svg -- true
  assert_contains "$output" 'svg is a format for profiles, so it needs --hotspots=all'
  run -2 "$PMUTOP" --hotspots -- true
  assert_contains "$output" '--hotspots: it needs a value: PID,...|all'
  run -2 "$PMUTOP" --hotspots --batch=svg -- true
  assert_contains "$output" '--hotspots: it needs a value'
  run -2 "$PMUTOP" --batch --output -- true
  assert_contains "$output" '--output: it needs a value'
}

@test "--hotspots writes -n profiles, or one file of stacks that takes as long" {
  require_perf
  start_workload background forever burn 1
  run -0 --separate-stderr "$PMUTOP" --hotspots="$PID" -n 3 -d 50ms --batch=json
  assert_equal "$(jq -s --argjson pid "$PID" 'map(select(.pid == $pid)) | length' <<<"$output")" 3
  began=${EPOCHREALTIME/./}
  "$PMUTOP" --hotspots="$PID" -n 10 -d 100ms --batch=svg >out.svg
  ((${EPOCHREALTIME/./} - began >= 1000000))
  assert_equal "$(grep -c '^<?xml' out.svg)" 1
}

@test "a series of profiles ends with its process" {
  require_perf
  start_workload background forever burn 1
  target=$PID
  start "$PMUTOP" --hotspots="$target" -n 10000 -d 20ms --output=out.json
  wait_until test -s out.json
  stop "$target"
  wait_exit "$PID"
  assert_equal "$STATUS" 0
}

@test "--hotspots samples only what -F matches" {
  require_perf
  start_workload name "wanted$$" background forever burn 1
  first=$PID
  start_workload name other background forever burn 1
  names() { "$PMUTOP" --hotspots="$first,$PID" -d 500ms --batch=folded "$@" | cut -d ';' -f 1 | sort -u | xargs; }
  assert_equal "$(names)" "other wanted$$"
  assert_equal "$(names -F "wanted$$")" "wanted$$"
}

@test "-F does not match pmutop's own copy of the pattern" {
  require_perf
  run -0 --separate-stderr "$PMUTOP" --hotspots=all -F "nobody-has-$$" -d 500ms --batch=json
  assert_equal "$(jq .samples <<<"$output")" 0
}

@test "an SVG on standard error is valid, whatever else is written there" {
  require_perf
  command -v xmllint >/dev/null || skip "needs xmllint"
  "$PMUTOP" --hotspots=all -e cycles --batch=svg -- \
    sh -c 'printf "warning --> <\\33\\377\\0 end-" >&2; echo data' >out 2>out.svg
  xmllint --noout out.svg
  assert_equal "$(<out)" data
  assert_contains "$(<out.svg)" 'warning - -> <'
  run -127 "$PMUTOP" --hotspots=all --batch=svg -- ./none
  assert_lacks "$output" '<!--'
  assert_contains "$output" 'pmutop: '
}

@test "an SVG is not written to a terminal" {
  tui_run 100x10 "$PMUTOP" --hotspots=all --batch=svg -- touch ran
  tui_wait_exit
  assert_contains "$STATUS $(tui_capture -S -)" '2 pmutop: a terminal cannot show this format; add --output='
  [[ ! -e ran ]]
}

@test "the format follows the extension of --output, unless one is named" {
  on_copy --batch --output=out.JSON
  assert_equal "$(jq .version out.JSON)" 1
  on_copy --output=out.csv --columns=PID
  assert_contains "$(head -n 1 out.csv)" timestamp,PID,notes
  on_copy --batch --output=out.prom
  assert_contains "$(<out.prom)" '# TYPE pmutop_events_total'
  on_copy --batch=csv --output=out.json
  assert_contains "$(head -n 1 out.json)" timestamp,
  on_copy --batch --output=out.log
  assert_contains "$(head -n 1 out.log)" '  interval '
  run -2 on_copy --batch --output=out.svg
  assert_contains "$output" 'needs --hotspots'
  run -2 "$PMUTOP" --hotspots=all --output=out.json.gz
  assert_contains "$output" 'does not write .gz files'
  [[ ! -e out.svg && ! -e out.json.gz ]]
  require_perf
  "$PMUTOP" --hotspots=$$ -d 10ms --output=out.svg
  assert_contains "$(head -n 1 out.svg)" '<?xml'
}

@test "a profile is not saved under a name that promises another format" {
  require_perf
  start_workload background forever burn 1
  tui_start 120x24 -p "$PID"
  tui_wait "$PID"
  tui_keys f
  tui_wait '[1-9][0-9]* samples'
  for name in p.json.gz p.csv; do
    tui_keys s
    tui_wait 'Save as'
    tui_type "$TEST_DIR/$name"
    tui_keys Enter
    tui_wait "not write .${name##*.} files|saved as ${name##*.}"
    [[ ! -e $name ]]
  done
}

@test "Prometheus refuses a named column that has no series, and warns of a screen's" {
  for column in NICE BOUND; do
    run -2 on_copy --batch=prometheus --columns="PAGE_FAULTS,$column"
    assert_contains "$output" "has no series for $column"
  done
  run -2 on_copy --batch=prometheus --formula=HALF=M_RESIDENT/2
  run -0 --separate-stderr on_copy --batch=prometheus --columns=COMM,PERCENT_CPU,IPC
  assert_equal "${stderr-}" ''
  run -0 --separate-stderr on_copy --batch=prometheus --screen=I/O
  assert_contains "${stderr-}" 'have no series: PID, '
}
