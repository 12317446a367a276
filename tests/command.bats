#!/usr/bin/env bats
# pmutop -- COMMAND in batch mode.
# shellcheck disable=SC2016,SC2154 # Single quotes are for an inner shell, and bats sets stderr.
# shellcheck disable=SC2030,SC2031 # Each test sets its own variables.

load support/helpers
load support/fake_proc
load support/batch
load support/perf_stat
load support/screen

count_command() { "$PMUTOP" --batch=json --output="$REPORTS" "$@"; }
summary() { report -c "select(.summary) | .rows[] | $1"; }

@test "a tree of 200 short-lived children gives the exact total" {
  use_shim
  count_command --columns=CYCLES,INSTRUCTIONS,IPC -- "$WORKLOAD" fire cycles 1000 \
    repeat 100 child [ fire cycles 7 child thread [ fire cycles 3 fire instructions 50 ] ]
  assert_equal "$(summary .)" '{"CYCLES":2000,"INSTRUCTIONS":5000,"IPC":2.5}'
}

# Two runs of one build differ by up to 5%, so both tools count the same run. Only pmutop sees the
# shell start, which is about 0.5% of the whole.
@test "a parallel build's page faults are within 2% of perf stat's" {
  require_perf
  printf 'objects: %s ;\n%%.o: ; @echo "int f$*;" | cc -xc -c -o /dev/null -\n' "$(seq -s ' ' -f %g.o 16)" >"$TEST_DIR/Makefile"
  mkfifo "$TEST_DIR/go"
  monitor_start --output="$REPORTS" -e page-faults --columns=PID,PAGE_FAULTS -- \
    sh -c 'read -r _ <"$0/go" && MAKEFLAGS= exec make -s -j2 -C "$0"' "$TEST_DIR"
  perf_stat_start "$(report '.rows[0].PID')" page-faults
  echo >"$TEST_DIR/go"
  perf_stat_finish
  assert_equal "$STATUS" 0
  assert_near "$(summary '.["{page-faults}"]')" "$(perf_stat_count page-faults)" 2
  assert_near "$(summary .PAGE_FAULTS)" "$(perf_stat_count page-faults)" 10
}

@test "the summary is the last object, with one row of totals whatever --counts says" {
  count_command -d 50ms --counts=rate --columns=COMM,NICE,TIME,PERCENT_CPU,PAGE_FAULTS,ELAPSED,COMMAND \
    --formula=S=SECONDS -- "$WORKLOAD" child [ burn 200 touch 3000 ]
  assert_equal "$(all_reports 'map(.summary) | [.[-1], (.[:-1] | unique)]')" '[true,[null]]'
  assert_equal "$(report .counts) $(summary '[.COMM, .NICE, .COMMAND, .notes]')" \
    "total [\"workload\",null,\"$WORKLOAD child [ burn 200 touch 3000 ]\",null]"
  assert_between "$(summary .TIME)" 0.2 0.3
  assert_between "$(summary .PAGE_FAULTS)" 3000 3500
  assert_near "$(summary '.PERCENT_CPU * .S / 100')" "$(summary .TIME)" 0.1
  assert_near "$(summary .ELAPSED)" "$(report .interval)" 5
}

@test "reports hold the command from its first instruction and its descendants, and nobody else" {
  use_shim
  count_command -d 20ms --counts=total --columns=PID,COMM,CYCLES -- "$WORKLOAD" fire cycles 123 \
    name top child [ name middle child [ name bottom sleep 1000 ] ]
  assert_equal "$(all_reports '[.[].rows[].COMM] | unique - ["pmutop", "workload"]')" '["bottom","middle","top"]'
  assert_equal "$(all_reports '[.[:-1][].rows[].PID] | unique | length')" 3
  assert_equal "$(all_reports '.[-2].rows[] | select(.COMM == "top") | [.CYCLES, .notes]')" '[123,null]'
}

@test "an orphan stays in the rows and the totals" {
  mkfifo "$TEST_DIR/pipe"
  count_command -d 20ms --columns=COMM,PAGE_FAULTS -- sh -c \
    '("$0" name orphan sleep 500 touch 5000 >"$1" &); cat "$1"; until ! pgrep -P $PPID orphan; do :; done' \
    "$WORKLOAD" "$TEST_DIR/pipe"
  assert_contains "$(all_reports '[.[].rows[].COMM] | unique')" '"orphan"'
  assert_between "$(summary .PAGE_FAULTS)" 5000 50000
}

@test "a descendant that lives on is not waited for, and makes the kernel's accounts partial" {
  count_command --columns=TIME,PAGE_FAULTS -- sh -c 'sleep 60 >&- 2>&- 3>&- & echo $! >"$0"' "$TEST_DIR/pid"
  STARTED+=("$(<"$TEST_DIR/pid")")
  assert_equal "$(summary .notes)" '{"TIME":["partial"],"PAGE_FAULTS":["partial"]}'
}

@test "children whose parent ignores SIGCHLD are counted, and make the kernel's accounts partial" {
  require_perf
  count_command --columns=TIME,PAGE_FAULTS -e page-faults -- \
    env --ignore-signal=CHLD "$WORKLOAD" child touch 3000
  assert_between "$(summary '.["{page-faults}"]')" 3000 3500
  assert_equal "$(summary .notes)" '{"TIME":["partial"],"PAGE_FAULTS":["partial"]}'
}

@test "children that pmutop got from its shell are not the command's" {
  mkfifo "$TEST_DIR/pipe"
  bash -c '"$0" touch 20000 >"$1" & "$0" sleep 60000 3>&- & echo $! >"$1.pid"; exec "${@:2}"' \
    "$WORKLOAD" "$TEST_DIR/pipe" "$PMUTOP" --batch=json --output="$REPORTS" --columns=COMM,PAGE_FAULTS -- \
    sh -c 'cat "$0"; sleep 0.1' "$TEST_DIR/pipe" >/dev/null 2>&1
  kill "$(<"$TEST_DIR/pipe.pid")"
  assert_between "$(summary .PAGE_FAULTS)" 50 2000
  assert_equal "$(summary .notes) $(all_reports '[.[].rows[].COMM] | index("workload")')" 'null null'
}

@test "a reader that is slow does not lengthen the command's elapsed time" {
  local began=$EPOCHREALTIME ended
  # The reports fill the pipe long before the command ends, and are read a second after.
  "$PMUTOP" --batch=json -d 10ms --columns=COMMAND -- \
    sh -c 'sleep 0.5; touch "$0"' "$TEST_DIR/ended" "$(printf %100000s x)" 2>&1 | {
    wait_until test -e "$TEST_DIR/ended"
    sleep 1
    tail -n 1 >"$REPORTS"
  }
  assert_equal "${PIPESTATUS[*]}" '0 0'
  ended=$(date -r "$TEST_DIR/ended" +%s.%N)
  assert_between "$(report .interval)" 0.5 "$(jq -n "$ended - $began + 0.5")"
}

@test "a setuid program makes the summary's events partial, and its own row's" {
  require_perf
  install_setuid "$WORKLOAD"
  count_command --counts=total --columns=PID -e page-faults -- "$SETUID" touch 5000 burn 100
  assert_equal "$(all_reports '[.[-2:][].rows[0].notes["{page-faults}"]]')" '[["partial"],["partial"]]'
  count_command -d 20ms --columns=PID -e page-faults -- \
    sh -c '"$0" burn 300; exec "$1" repeat 40 [ burn 5 sleep 5 ]' "$WORKLOAD" "$SETUID"
  assert_equal "$(summary .notes)" '{"{page-faults}":["partial"]}'
}

@test "giving up root leaves the summary exact" {
  require_root "to change user"
  require_perf
  # Between its change of user and its exec, setpriv looks like a setuid program. The first refresh
  # comes after that.
  count_command -d 400ms --columns=PID -e page-faults -- \
    setpriv --reuid="$ORDINARY_UID" --regid="$ORDINARY_UID" --clear-groups sleep 1
  assert_equal "$(summary .notes)" null
}

@test "so does a long exit, in which the counters have already stopped" {
  require_perf
  count_command -d 10ms --columns=PID -e page-faults -- awk 'BEGIN { s = "x"; while (i++ < 29) s = s s }'
  assert_equal "$(summary .notes)" null
}

# The kernel treats a program that its user may not read like a setuid one.
@test "a descendant that its own user may not count makes the summary's events partial" {
  use_ordinary_user
  require_perf
  install -m 111 "$SUPPORT/workload" "$TEST_DIR/closed"
  run -0 --separate-stderr "$PMUTOP" --batch=json -d 20ms --columns=PID -e page-faults -- \
    sh -c '"$0" sleep 500; true' "$TEST_DIR/closed"
  assert_equal "$(jq -sc '.[-1].rows[0].notes' <<<"$stderr")" '{"{page-faults}":["partial"]}'
}

@test "an event that is missing or turned off is -1 in the summary" {
  use_shim instructions=ENOENT
  count_command --columns=CYCLES,IPC -- "$WORKLOAD" fire cycles 5
  assert_equal "$(summary .)" '{"CYCLES":5,"IPC":-1,"notes":{"IPC":["unsupported"]}}'
  count_command --no-counters --columns=CYCLES -- true
  assert_equal "$(summary .)" '{"CYCLES":-1,"notes":{"CYCLES":["disabled"]}}'
}

@test "a text summary gives each -1 its own cause, and none that does not apply" {
  use_shim hardware=ENOENT
  run -0 "$PMUTOP" --columns=MIGRATIONS --scope=user -e context-switches -- true
  assert_contains "$output" '# it happens in kernel mode'
  assert_lacks "$output" PMU
  [[ $output =~ [1-9][0-9]+\ \ PAGE_FAULTS ]] || fail "no page faults in:" "$output"
}

@test "the command keeps its streams, and the summary goes to standard error" {
  use_shim
  run -0 --separate-stderr "$PMUTOP" --columns=IPC -- sh -c 'cat; echo trouble >&2; "$0" fire cycles 4 fire instructions 6' \
    "$SUPPORT/workload" <<<input
  assert_equal "$output" input
  # shellcheck disable=SC2154 # bats sets it.
  [[ $stderr =~ ^trouble.Totals\ of.*\ 4\ \ CYCLES.*\ 6\ \ INSTRUCTIONS.*\ 1\.50\ \ IPC.*seconds\ elapsed ]]
}

@test "-n limits the reports but not the command, and CSV marks its summary" {
  run -0 "$PMUTOP" --batch=csv -n 1 -d 10ms --columns=COMM -- sleep 0.5
  assert_equal "$(cut -d , -f 2- <<<"$output")" $'COMM,notes\r\nsleep,\r\nsleep,summary\r'
}

@test "the exit status is the command's, as a shell would give it" {
  run -7 count_command -- sh -c 'exit 7'
  run -137 count_command -- sh -c 'kill -KILL $$'
  assert_equal "$(report .summary)" true
  run -127 count_command -- no-such-command
  assert_equal "$output" 'pmutop: cannot run no-such-command: command not found'
  run -126 count_command -- "$FIXTURES/proc/stat"
  assert_contains "$output" 'Permission denied'
}

@test "a closed directory in PATH does not turn a missing command into a forbidden one" {
  use_ordinary_user
  mkdir -m 0 "$TEST_DIR/closed"
  touch "$TEST_DIR/bin/plain"
  PATH=$TEST_DIR/closed:$PATH:$TEST_DIR/bin run -127 "$PMUTOP" -- no-such-command
  PATH=$TEST_DIR/closed:$PATH:$TEST_DIR/bin run -126 "$PMUTOP" -- plain
}

@test "a failure of pmutop's own is 125, and never cuts the command short" {
  run -125 "$PMUTOP" --batch --output="$TEST_DIR/none/file" -- touch "$TEST_DIR/ran"
  [[ ! -e $TEST_DIR/ran ]]
  run -125 "$PMUTOP" --batch -d 10ms --output=/dev/full -- sh -c 'sleep 0.2; touch "$0"' "$TEST_DIR/ran"
  [[ -e $TEST_DIR/ran ]]
}

@test "SIGINT and SIGTERM are passed on, and the summary follows" {
  for signal in INT:130 TERM:143; do
    : >"$REPORTS"
    # The shell starts a background job with SIGINT ignored.
    start env --default-signal=INT "$PMUTOP" --batch=json -d 1 --output="$REPORTS" -- sleep 60
    wait_until has_reports 1
    kill "-${signal%:*}" "$PID"
    wait_exit "$PID"
    assert_equal "$STATUS $(report .summary)" "${signal#*:} true"
  done
}

@test "the command gets the user's limits, signals, environment and descriptors, and no others" {
  ulimit -Sn 200
  for probe in 'cat /proc/self/limits' 'grep -E ^(Sig[BI]|Cap|NoNew|Umask) /proc/self/status' 'ls /proc/self/fd' env; do
    read -ra command <<<"$probe"
    as_user=(env --block-signal=USR1 --ignore-signal=CHLD --default-signal=PIPE)
    counted=$("${as_user[@]}" "$PMUTOP" --batch -e page-faults --output=/dev/null -- "${command[@]}")
    assert_same "$counted" "$("${as_user[@]}" "${command[@]}")"
  done
}

@test "nothing of pmutop's own time before the exec shows in a command's groups or its name" {
  run -0 --separate-stderr "$PMUTOP" --batch=json --counts=total --group-by=comm --columns=NLWP -- sleep 0.2
  assert_equal "$(jq -sc '[.[0].rows[].COMM]' <<<"$stderr")" '["sleep"]'
  run -0 --separate-stderr "$PMUTOP" --batch=json --columns=COMMAND -- true
  assert_equal "$(jq -sr '.[0].rows[0].COMMAND' <<<"$stderr")" true
}

@test "nor is the command's row ever drawn with pmutop's name" {
  tui_run 80x24 TMPDIR="$TEST_DIR" sh -c 'read -r _ && exec "$@"' sh "$PMUTOP" --columns=COMM,PID -- sleep 60
  tui pipe-pane "cat >'$TEST_DIR/written'"
  tui_keys Enter
  tui_wait '^sleep +[0-9]'
  wait_until grep -aq sleep "$TEST_DIR/written"
  # The name of the command's log file begins with "pmutop-".
  run -1 grep -aE 'pmutop([^-]|$)' "$TEST_DIR/written"
}

@test "the summary's page faults from the kernel's accounts start at the exec" {
  require_perf
  run -0 --separate-stderr "$PMUTOP" --batch=json --columns=PAGE_FAULTS -e page-faults -- true
  assert_between "$(jq -s '.[-1].rows[0] | .PAGE_FAULTS - .["{page-faults}"]' <<<"$stderr")" 0 25
}

@test "the summary has what a descendant that outlives the command has used so far" {
  mkfifo "$TEST_DIR/pipe"
  # Without --batch no refresh sees the descendant.
  run -0 "$PMUTOP" -- sh -c '"$0" hold 10000 child burn 300 serve <>"$1.in" >"$1" 2>&- 3>&- &
    echo $! >"$1.pid"; read -r _ <"$1"' "$WORKLOAD" "$(mkfifo "$TEST_DIR/pipe.in" && echo "$TEST_DIR/pipe")"
  STARTED+=("$(<"$TEST_DIR/pipe.pid")")
  assert_between "$(sed -n 's/^ *~\(.*\)  seconds of CPU.*/\1/p' <<<"$output")" 0.28 1
  assert_between "$(sed -n 's/^ *~\(.*\)M  resident at most.*/\1/p' <<<"$output")" 39 50
}

@test "the summary is at least what the reports showed, and is marked" {
  count_command -d 20ms --counts=total --columns=TIME,M_RESIDENT -- \
    env --ignore-signal=CHLD "$WORKLOAD" child [ hold 10000 burn 300 sleep 300 ]
  assert_equal "$(summary .notes)" '{"TIME":["partial"],"M_RESIDENT":["partial"]}'
  assert_between "$(summary .M_RESIDENT)" "$(all_reports '[.[:-1][].rows[].M_RESIDENT] | max')" 50000000
  assert_between "$(summary .M_RESIDENT)" 40960000 50000000
  assert_between "$(summary .TIME)" 0.28 1
}

@test "a short command's user time is never negative" {
  # It takes a run whose ticks all land in the kernel, and then rounding that goes the wrong way.
  for _ in {1..40}; do
    "$PMUTOP" --no-counters -- dd if=/dev/zero of=/dev/null bs=30M count=1 status=none
  done 2>"$TEST_DIR/summaries"
  assert_equal "$(grep -cE 'CPU time: [0-9.]+ user, [0-9.]+ system' "$TEST_DIR/summaries")" 40
}

@test "the profile of a command on the screen outlasts it, and leaves its summary exact" {
  require_perf
  mkfifo "$TEST_DIR/pipe"
  tui_start 100x30 -d 100ms -- sh -c '"$0" forever burn 10 & echo $! >"$1.pid"
    read -r _ <"$1"; kill $!; wait' "$WORKLOAD" "$TEST_DIR/pipe"
  wait_until test -s "$TEST_DIR/pipe.pid"
  tui_wait "^ *$(<"$TEST_DIR/pipe.pid") .* R "
  select_process "$(<"$TEST_DIR/pipe.pid")"
  tui_keys f
  wait_until pgrep -P "$TUI" pmutop-names
  tui_wait ' burn '
  echo >"$TEST_DIR/pipe"
  tui_wait '^The command has ended'
  tui_shows ' burn '
  tui_keys Escape
  tui_wait 'seconds elapsed'
  tui_shows '^ +[0-9.]+  seconds of CPU time' || fail "$(tui_capture)"
}
