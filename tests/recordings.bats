#!/usr/bin/env bats
# --record and --replay.

# shellcheck disable=SC2016 # The variables in single quotes are jq's.

load support/helpers
load support/fake_proc
load support/batch

setup() {
  common_setup
  FILE=$TEST_DIR/recording
  require_recordings
}

replay() { "$PMUTOP" --replay="$FILE" --batch=json "$@"; }
record_copy() { on_copy --record="$FILE" "$@"; }
holds_reports() { (($(replay --columns=PID --top=1 2>/dev/null | wc -l) >= $1)); }
require_sqlite3() { command -v sqlite3 >/dev/null || skip "needs sqlite3"; }

faults() { replay --counts=delta --columns=PAGE_FAULTS -p "$PID" "$@" 2>/dev/null | jq -s '[.[].rows[].PAGE_FAULTS] | add // 0'; }
has_faults() { (($(faults) >= 3000)); }

start_churn() {
  start_workload background forever child [ fire cycles 50 touch 20 thread sleep 30 sleep 40 ]
  start_workload background forever [ fire cycles 10 burn 1 sleep 10 ]
}

# The same options give the same bytes, live and replayed.
assert_replays_alike() { assert_replays_alike_with "--per-process --idle-rate=15" "$@"; }

# The first argument has the options that are for the recorder alone.
assert_replays_alike_with() {
  rm -f "$FILE"
  # shellcheck disable=SC2086 # They are several words.
  "$PMUTOP" --record="$FILE" -d 50ms -n 8 $1 "${@:2}" >"$TEST_DIR/live"
  "$PMUTOP" --replay="$FILE" "${@:2}" >"$TEST_DIR/replayed"
  [[ -s $TEST_DIR/live ]]
  cmp "$TEST_DIR/live" "$TEST_DIR/replayed"
}

@test "a replay gives the recorder's reports, under churn, with every column" {
  require_perf
  use_shim
  start_churn
  columns=$("$PMUTOP" --list-columns | sed -n 's/^  \([A-Z][^ ]*\).*/\1/p' | paste -sd ,)
  assert_replays_alike --batch=json --columns="$columns" -e task-clock,cycles -p "$PID" --counts=delta
  assert_equal "$(jq -s 'map(.rows[0].CYCLES) | add > 0' "$TEST_DIR/replayed")" true
  assert_replays_alike --batch=json --columns="$columns" --counts=total
  assert_replays_alike --batch=csv --threads --screen=Kernel -e task-clock
  assert_replays_alike --batch --tree
}

@test "and with groups and their totals" {
  start_churn
  assert_replays_alike --batch=json --group-by=comm --counts=total --screen=Kernel -e task-clock
  assert_replays_alike --batch=json --group-by=cgroup
  assert_replays_alike --batch=prometheus --columns=PAGE_FAULTS
}

@test "and counting system-wide, with the short-lived, each CPU and whole branches" {
  "$PMUTOP" -a --batch -n 1 -d 10ms >/dev/null || skip "needs system-wide counting"
  start_workload background forever child [ child touch 20 sleep 5 ]
  assert_replays_alike_with -a --batch=json --columns=PID,STATE,PAGE_FAULTS,WAITS_FOR,COMMAND
  assert_equal "$(jq -s 'any(.[].rows[]; .STATE == "X") and .[0].counting == "system-wide"' "$TEST_DIR/replayed")" true
  assert_replays_alike_with -a --batch=json --group-by=comm --counts=total --screen=Kernel
  assert_replays_alike_with -a --batch=json --group-by=cpu --columns=PAGE_FAULTS,COMMAND --counts=total
  last_totals() { replay --group-by=cpu --columns=PAGE_FAULTS -s PROCESSOR --counts=total "$@" | jq -sc '.[-1].rows'; }
  assert_same "$(last_totals -d 1h)" "$(last_totals)"
}

@test "a command is recorded alone, with its summary and its status" {
  run "$PMUTOP" --record="$FILE" --per-process --batch=json --output="$TEST_DIR/live" -d 50ms --screen=Kernel \
    -- "$WORKLOAD" child [ touch 500 sleep 150 ] exit 3
  assert_equal "$status" 3
  replay --screen=Kernel | cmp "$TEST_DIR/live" -
  assert_equal "$(replay --columns=COMM | jq -sc '[.[-1].summary, ([.[].rows[].COMM] | unique)]')" \
    '[true,["workload"]]'
}

@test "a recording holds more than its own columns, and says what it lacks" {
  run record_copy --columns=PID -n 2
  assert_equal "$status:$output" 0:
  assert_equal "$(stat -c %a "$FILE")" 600
  columns=PID,USER,M_SWAP,CGROUP,OOM,EXE,IO_RATE,CONTEXT_SWITCHES,COMMAND
  assert_same "$(replay -n 1 --columns=$columns | jq -c .rows)" \
    "$(on_copy --batch=json --columns=$columns | jq -c .rows)"
  assert_equal "$(replay -n 1 -p 612 --columns=WCHAN,IPC -e r1234 | jq -c '.rows[].notes | [.[][]]')" \
    '["not-recorded","not-recorded","not-recorded"]'
  run replay --threads
  assert_contains "$status $output" "record with --threads"
}

@test "JSON has the machine's figures" {
  fake_proc_copy
  assert_equal "$(on_copy --batch=json | jq -c '.system.pressure')" '{"cpu":-1,"memory":-1,"io":-1}'
  mkdir "$PROC/pressure"
  for name in cpu memory io; do echo 'some avg10=0.00 total=5' >"$PROC/pressure/$name"; done
  fake_meminfo MemTotal=4096 SwapTotal=1024 SwapFree=256
  echo '1.50 0.25 3.00 1/9 99' | fake_file loadavg
  monitor_copy
  assert_equal "$(report -c '.system | [.memory.total, .swap.used, .load]')" '[4194304,786432,[1.5,0.25,3]]'
  echo 'some avg10=0.00 total=10005' | fake_file pressure/io
  wait_reports
  assert_near "$(all_reports 'map(.interval * .system.pressure.io * 10000) | add')" 10000 5
  assert_equal "$(all_reports 'map(.system.pressure.cpu) | add')" 0
}

@test "-d joins intervals, keeps those that ended, and stops at a gap" {
  start "$PMUTOP" --record="$FILE" -d 50ms --columns=PID
  recorder=$PID
  wait_until holds_reports 1
  start_workload touch 3000
  wait_until has_faults
  stop "$PID"
  kill "$recorder"
  wait_exit "$recorder"
  assert_equal "$STATUS" 0
  "$PMUTOP" --record="$FILE" -d 50ms -n 2 --columns=PID
  assert_between "$(faults -d 1h)" 3000 7000
  for length in 100ms 150ms 1h; do assert_same "$(faults -d $length)" "$(faults)"; done
  run --separate-stderr replay -d 1h
  assert_equal "$(jq -sc 'map(.breaks)' <<<"$output")" '[null,["gap"]]'
  # shellcheck disable=SC2154 # run sets it.
  assert_contains "$stderr" 'comes after a gap'
}

@test "--from and --to choose the reports" {
  record_copy -n 6
  mapfile -t times < <(replay | jq -r .timestamp)
  assert_equal "$(replay --from="${times[2]}" --to="${times[4]}" | jq -r .timestamp | xargs)" "${times[*]:2:3}"
  assert_equal "$(replay --from='1h ago' | wc -l)" 6
  run replay --to='1h ago'
  assert_contains "$status $output" "1 pmutop: $FILE has nothing at that time"
  run replay --from=noon
  assert_contains "$status $output" "2 pmutop: --from: 'noon' is not a time"
}

@test "a second recorder is refused, a killed one loses little, and the next carries on" {
  fake_proc_copy
  start "$PMUTOP" --proc-root="$PROC" --record="$FILE" -d 20ms
  wait_until holds_reports 5
  run record_copy
  assert_contains "$status $output" "1 pmutop: cannot record to $FILE: another recorder"
  before=$(replay | wc -l)
  stop "$PID"
  after=$(replay | wc -l)
  ((after >= before))
  record_copy -n 3
  assert_equal "$(replay 2>/dev/null | wc -l)" $((after + 3))
}

@test "what is not a recording, or is a newer one, is refused and left as it is" {
  seq 100 >"$TEST_DIR/text"
  record_copy
  cp "$FILE" "$TEST_DIR/other"
  printf X | dd of="$TEST_DIR/other" bs=1 seek=68 conv=notrunc status=none
  printf '\2' | dd of="$FILE" bs=1 seek=63 conv=notrunc status=none
  for case in 'text:is not a recording' 'other:is not a recording' 'recording:has format version 2'; do
    file=$TEST_DIR/${case%:*}
    before=$(cksum <"$file")
    for option in --record --replay; do
      run "$PMUTOP" "$option=$file" -n 1
      assert_contains "$status $output" "1 pmutop: $file ${case#*:}"
    done
    assert_equal "$(cksum <"$file")" "$before"
  done
  mkfifo "$TEST_DIR/pipe"
  run "$PMUTOP" --replay="$TEST_DIR/pipe"
  assert_contains "$output" 'nor a regular file'
}

@test "a file that cannot grow gives the cause, and stays readable" {
  record_copy -n 3
  limited() { (ulimit -f $(($(stat -c %s "$FILE") / 1024 + 4)) && record_copy -n 100000); }
  run limited
  assert_contains "$status $output" "1 pmutop: cannot write to $FILE"
  holds_reports 3
}

@test "a damaged frame costs only its own stretch" {
  require_sqlite3
  record_copy -n 4
  record_copy -n 3
  sqlite3 "$FILE" 'UPDATE frames SET data = substr(data, 1, length(data) - 4) || zeroblob(4) WHERE number = 4'
  run --separate-stderr replay
  assert_equal "$status $(jq -sc 'map(.breaks)' <<<"$output")" '0 [null,null,["gap","damage"],null,null]'
  assert_contains "$stderr" '2 of its frames could not be read'
}

@test "--keep goes by recorded time, whatever the calendar says" {
  require_sqlite3
  year=31536000000
  record_copy -n 2
  sqlite3 "$FILE" "UPDATE frames SET time = time - $year"
  record_copy -n 3 --keep=7d
  assert_equal "$(replay 2>/dev/null | wc -l)" 5
  sqlite3 "$FILE" "UPDATE frames SET time = time + 70 * $year"
  record_copy -n 1 -d 1200ms --keep=1s
  assert_equal "$(sqlite3 "$FILE" 'SELECT min(number) > 7 FROM frames')" 1
}

@test "stretches that hold only calendar times are aged by their usual step" {
  require_sqlite3
  record_copy -n 2
  record_copy -n 4
  # The second run has a frame each minute, and its clock jumps by a year.
  sqlite3 "$FILE" 'DROP TABLE stretches;
    UPDATE frames SET time = number * 60000 + (number > 6) * 31536000000'
  record_copy --keep=5m
  assert_equal "$(replay 2>/dev/null | wc -l)" 7
  record_copy --keep=3m
  assert_equal "$(replay 2>/dev/null | wc -l)" 6
}

@test "--keep drops the oldest by size" {
  record_copy -n 2
  fake_process 70 cmdline="$(head -c 30000 /dev/urandom | base64 -w 0)"
  for _ in 1 2 3 4 5; do record_copy --keep=100K; done
  assert_between "$(stat -c %s "$FILE")" 50000 102400
  holds_reports 2
}

@test "replaying needs no privilege and no right to write, and keeps text harmless" {
  fake_proc_copy
  fake_process 70 cmdline='evil\033[2J\a'
  record_copy
  chmod 444 "$FILE"
  use_ordinary_user
  run "$PMUTOP" --replay="$FILE" -p 70 --columns=COMMAND
  assert_contains "$output" evil
  assert_lacks "$output" $'\e'
}

@test "options that do not go together are refused" {
  for options in --keep=1d --from=03:00 '--record=a --replay=b' '--record=a --keep=5' \
    '--replay=a -- true' '--replay=a --no-counters' '--record=a --top=3'; do
    # shellcheck disable=SC2086 # They are several words.
    run "$PMUTOP" $options
    assert_equal "$status $options" "2 $options"
  done
}

# The JSON file is what its two runs reported as they recorded it. Later releases may add keys.
@test "a version 1 recording opens whole" {
  cp "$FIXTURES/recordings/version-1.pmutop" "$FILE"
  expected=$FIXTURES/recordings/version-1.json
  columns=$(jq -rs '.[0].rows[0] | del(.notes) | keys_unsorted | join(",")' "$expected")
  replay --counts=delta --columns="$columns" >"$TEST_DIR/replayed" 2>"$TEST_DIR/warnings"
  assert_lacks "$(<"$TEST_DIR/warnings")" damage
  assert_same "$(wc -l <"$TEST_DIR/replayed")" "$(wc -l <"$expected")"
  assert_equal "$(jq -sc --slurpfile old "$expected" '. as $new |
    [$old | paths(type != "object" and type != "array") as $path |
      select(getpath($path) != ($new | getpath($path))) | $path]' "$TEST_DIR/replayed")" '[]'
}

@test "a recording with a damaged page gives what it can, and says so" {
  require_sqlite3
  record_copy -n 150
  page=$(sqlite3 "$FILE" "SELECT pageno FROM dbstat WHERE name = 'frames' AND pagetype = 'leaf' ORDER BY path LIMIT 1 OFFSET 1")
  dd if=/dev/zero of="$FILE" bs=4096 seek=$((page - 1)) count=1 conv=notrunc status=none
  run --separate-stderr replay --columns=PID --top=1
  assert_contains "$stderr" damaged
  assert_between "${#lines[@]}" 31 149
}
