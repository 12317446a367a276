#!/usr/bin/env bats
# --runs, --baseline and --fail-above. Counts stand in for times where a value must be exact.
# shellcheck disable=SC2016,SC2154 # The commands' shells expand these; run sets `stderr`.

load support/helpers
load support/machines

setup() {
  common_setup
  cd "$TEST_DIR" || return
}

compare() { "$PMUTOP" --batch=json "$@" >report; }
figure() { jq -r --arg column "$1" ".figures[] | select(.column == \$column) | $2" report; }
part() { jq -r --arg name "$1" ".split[] | select(.name == \$name) | $2" report; }
has_lines() { [[ -f $1 ]] && (($(wc -l <"$1") >= $2)); }

@test "--runs runs a command that often, with no input, and drops its output" {
  run -0 "$PMUTOP" --batch=json --runs=5 -- sh -c 'cat >>input; echo x >>log; echo out; echo err >&2' <<<typed
  echo "$output" >report
  assert_equal "$(wc -l <log) $(wc -c <input)" '5 0'
  assert_equal "$(jq -r '[.version, .runs, .main] | join(" ")' report)" '1 5 ELAPSED'
  assert_equal "$(figure ELAPSED '.low < .value and .value < .high and .baseline == null')" true
}

@test "two commands run in pairs after a warm-up, in either order" {
  compare --runs=30 --baseline='sh -c "echo a >>log"' -- sh -c 'echo b >>log'
  assert_equal "$(wc -l <log)" 62
  assert_equal "$(paste -d '' - - <log | sort -u | xargs)" 'ab ba'
}

@test "a change in a count is found, and gates by its interval" {
  local call=(--runs=6 -s PAGE_FAULTS --baseline="$WORKLOAD touch 2000")
  run -3 --separate-stderr "$PMUTOP" "${call[@]}" --fail-above=5 -- "$WORKLOAD" touch 2200
  [[ ${lines[-1]} =~ ^[0-9.]+'% more PAGE_FAULTS (' ]]
  assert_contains "$stderr" 'PAGE_FAULTS is worse than the baseline by more than 5%'
  compare "${call[@]}" --fail-above=15 -- "$WORKLOAD" touch 2200
  assert_between "$(figure PAGE_FAULTS .change)" 190 210
  assert_equal "$(figure PAGE_FAULTS '.significant and .low <= .change_percent')" true
  compare "${call[@]}" --fail-above=0 -- "$WORKLOAD" touch 1000
}

@test "the change in time is split" {
  compare --runs=4 --baseline="$WORKLOAD burn 10" -- "$WORKLOAD" burn 30 sleep 100
  assert_equal "$(jq -r '[.split[].name] | join(" ")' report)" 'user kernel cpu_wait sleep'
  assert_between "$(part sleep .change)" 0.05 0.3
  assert_between "$(figure TIME .change)" 0.018 0.1
}

@test "the peak of memory is each command's own" {
  # The kernel's peak starts at the size of the launcher that forked the command.
  [[ $(ldd "$PROGRAM") != *libasan* ]] || skip "the sanitizer makes the launcher larger than the command"
  compare --runs=4 --baseline="$WORKLOAD burn 10" -- "$WORKLOAD" burn 10 hold 5000
  assert_near "$(figure M_RESIDENT .change)" 20480000 5
  assert_between "$(figure M_RESIDENT .baseline)" 500000 2500000
}

@test "a child's wait for a CPU is unknown, so it is not called sleep" {
  compare --runs=2 -- "$WORKLOAD" child burn 20
  assert_equal "$(jq -r '[.split[].name] | join(" ")' report)" 'user kernel rest'
  assert_between "$(figure TIME .value)" 0.02 0.1
}

@test "groups of events take turns, and each run's counts are exact" {
  require_tracepoint
  use_shim
  compare --runs=4 -s INSTRUCTIONS --columns=BRANCHES,CACHE_MISSES \
    --baseline="$WORKLOAD fire instructions 1000 fire branches 50 fire cache-misses 10" \
    -- "$WORKLOAD" fire instructions 1001 child fire branches 100 fire cache-misses 10
  assert_equal "$(figure INSTRUCTIONS '"\(.runs) \(.baseline) \(.value) \(.change_percent)"')" '4 1000 1001 0.1'
  assert_equal "$(figure BRANCHES '"\(.runs) \(.value)"')" '2 100'
  assert_equal "$(figure CACHE_MISSES '"\(.runs) \(.significant)"')" '2 false'
}

@test "a figure that cannot be counted is -1, and fails a gate before any run" {
  compare --no-counters --runs=2 --columns=CYCLES --baseline=true -- true
  assert_equal "$(figure CYCLES '"\(.value) \(.change_percent) \(.notes[0])"')" '-1 null disabled'
  run -125 "$PMUTOP" --no-counters -s CYCLES --fail-above=1 --baseline=true -- touch ran
  assert_contains "$output" 'cannot measure CYCLES'
  [[ ! -e ran ]]
}

@test "a run that fails stops it, shows its last lines, and keeps the old output" {
  echo old >kept
  run -125 "$PMUTOP" --runs=9 --output=kept --baseline='echo other' -- \
    sh -c 'echo x >>log; seq 300000; [ "$(wc -l <log)" != 3 ] || { printf "\033[2Jwhy\n" >&2; exit 3; }'
  assert_equal "${lines[0]} ${#lines[@]}" '299992 11'
  assert_contains "$output" why
  assert_lacks "$output" $'\e'
  assert_equal "${lines[-1]}" 'pmutop: the command (sh) failed with status 3'
  assert_equal "$(wc -l <log) $(<kept)" '3 old'
  run -127 "$PMUTOP" --baseline=no-such-program -- true
  assert_contains "$output" 'cannot run no-such-program: command not found'
}

@test "the baseline is split as a shell would, and what needs a shell is refused" {
  touch a.in b.in
  compare --runs=2 --baseline="sh -c 'printf \"%s|\" \"\$@\" >words' - 'a b' c\\ d *.in" -- true
  assert_equal "$(<words)" 'a b|c d|a.in|b.in|'
  for baseline in 'true | touch ran' 'true $(touch ran)' "true 'open" ' ' 'true $NOT_SET_ANYWHERE'; do
    run -2 "$PMUTOP" --baseline="$baseline" -- touch ran
    assert_contains "$output" '--baseline: it'
  done
  [[ ! -e ran ]]
}

@test "a wrong call is refused before any run" {
  for call in --runs=1 '--runs=2 --fail-above=1' --fail-above=1 '--baseline=true --fail-above=nan' \
    '--runs=2 --hotspots=all' '--baseline=true --hotspots=1' '--baseline=true --batch=svg' \
    '--runs=2 --off-cpu' '--runs=2 -s COMMAND' '--runs=2 --columns=NICE' '--runs=2 --tree'; do
    read -ra options <<<"$call"
    run "$PMUTOP" "${options[@]}" -- touch ran
    assert_equal "$status $call" "2 $call"
  done
  [[ ! -e ran ]]
  run -2 "$PMUTOP" --runs=2
}

@test "CSV has a row for each figure and each part of the time" {
  "$PMUTOP" --runs=3 --no-counters --output=out.csv --baseline=true -- true
  assert_equal "$(head -n 1 out.csv)" \
    $'kind,name,baseline,value,change_percent,low,high,change,change_low,change_high,runs,significant,notes\r'
  assert_equal "$(awk -F, 'NR > 1 && NR < 6 { print $1, $2, $11, NF }' out.csv | xargs)" \
    'figure ELAPSED 3 13 figure TIME 3 13 figure M_RESIDENT 3 13 split user 3 13'
}

@test "a terminal shows progress, and Ctrl-C reports what there is" {
  tui_run 80x24 sh -c 'trap : INT; "$@"; echo "status $?"; read -r _' - \
    "$PMUTOP" --runs=1000 --baseline='sleep 0.01' -- sleep 0.02
  tui_wait 'Timing .* [1-9][0-9]+ of 1000, .* left'
  tui_keys C-c
  tui_wait 'status 130'
  tui_shows 'interrupted after [0-9]+ of 1000 pairs'
  tui_shows '^elapsed .* ms'
  tui_wait_gone Timing
}

@test "SIGTERM ends the running command too, and the gate does not pass" {
  start "$PMUTOP" --runs=5 --fail-above=1000 --output=out.json --baseline=true -- \
    sh -c 'echo $$ >>log; [ "$(wc -l <log)" != 4 ] || exec sleep 60'
  wait_until has_lines log 4
  kill -TERM "$PID"
  wait_exit "$PID"
  assert_equal "$STATUS $(jq -r '"\(.runs) \(.interrupted)"' out.json)" '130 2 true'
  [[ ! -e /proc/$(tail -n 1 log) ]]
}

@test "a run during which pmutop was stopped is made again" {
  compare --runs=3 -- sh -c 'echo x >>log; [ "$(wc -l <log)" != 2 ] || kill -CONT $PPID'
  assert_equal "$(wc -l <log) $(jq .runs report)" '4 3'
}

@test "a slow first run and processes that are left behind get a warning" {
  compare --runs=5 -- sh -c '[ -e cache ] || sleep 1; : >cache'
  assert_contains "$(jq -r '.warnings[]' report)" "the command's first run took"
  compare --runs=2 -- sh -c 'sleep 1 &'
  assert_contains "$(jq -r '.warnings[]' report)" 'left processes behind'
  assert_equal "$(figure TIME '.notes[0]')" partial
}

@test "each run has the user's own limits, signals and descriptors" {
  local script='{ grep ^Sig[BI] /proc/self/status; ulimit -n; ls /proc/self/fd; } >"$0"'
  ulimit -Sn 500
  sh -c "$script" direct </dev/null
  compare --runs=2 -e page-faults -- sh -c "$script" launched
  assert_same "$(<launched)" "$(<direct)"
}

@test "no run inherits a file capability" {
  require_root
  capsh --has-p=cap_perfmon 2>/dev/null || skip "root lacks cap_perfmon here"
  use_ordinary_user
  require_file_capabilities
  setcap cap_perfmon=eip "$PROGRAM"
  install -m 666 /dev/null log
  local script='grep -E "^Cap(Prm|Eff|Amb)" /proc/self/status >>log'
  compare --runs=2 -e page-faults --hotspots=all --baseline="sh -c '$script'" -- sh -c "$script"
  assert_equal "$(cut -f 2 log | sort | uniq -c | xargs)" '36 0000000000000000'
  assert_between "$(figure '{page-faults}' .value)" 50 5000
}

@test "the function that changed is found across two files, and drawn" {
  require_perf
  cp "$SUPPORT/stages" old
  compare --runs=6 --hotspots=all --baseline='./old 4000 8000' -- "$SUPPORT/stages" 24000 8000
  assert_equal "$(jq -r '.functions[0] | "\(.name) \(.significant) \(.value > 3 * .baseline)"' report)" 'parse true true'
  run -0 "$PMUTOP" --runs=2 --hotspots=all --output=diff.svg --baseline='./old 8000 8000' -- "$SUPPORT/stages" 8000 0
  assert_contains "$output" '2 sampled pairs'
  xmllint --noout diff.svg
  grep -q '<title>render (.*, gone)' diff.svg
  assert_equal "$(grep -c '<title>parse (' diff.svg)" 1
}

@test "the wait for memory is estimated for each run alone, as a part of its user time" {
  require_perf
  compare --runs=2 --columns=PERCENT_MEMORY_WAIT --baseline="$SUPPORT/stages 150000 0" \
    -- "$SUPPORT/stages" 0 0 2000
  [[ $(figure PERCENT_MEMORY_WAIT .value) != -1 ]] || skip "the wait for memory cannot be estimated here"
  assert_between "$(part memory_wait .baseline)" 0 0.03
  assert_between "$(part memory_wait .value)" 0.04 "$(part user '1.5 * .value')"
  assert_equal "$(part memory_wait '.notes[0]')" approximate
}
