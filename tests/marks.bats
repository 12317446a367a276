#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # Each test sets its own.
# Cases in which a number would be plausible and wrong: each is right, or has a note.

# shellcheck disable=SC2016 # The variables in single quotes are jq's.

load support/helpers
load support/fake_proc
load support/batch
load support/screen

holds() { report -e "$1" >/dev/null; }

@test "a process that wakes with many threads has its true count or a mark, however late its counters" {
  require_perf
  start_workload threads 600
  # With these its 601 threads are past what a sleeper is given.
  write_launcher limited prlimit --nofile=4096:4096 "$PMUTOP"
  PMUTOP=$TEST_DIR/bin/limited
  monitor_start -d 500ms --counts=delta --columns=PID,PAGE_FAULTS \
    -e page-faults,minor-faults,major-faults,context-switches
  tell "$PID" background forever [ touch 20 sleep 1 ]
  wait_reports 4
  monitor_stop
  # /proc and the counter are read moments apart.
  run -0 all_reports --argjson pid "$PID" '[.[].rows[] | select(.PID == $pid and .PAGE_FAULTS > 0)
    | .notes["{page-faults}"][0] // if (.["{page-faults}"] / .PAGE_FAULTS - 1 | fabs) < 0.2
      then "exact" else "wrong" end] | .[:3] | join(" ")'
  assert_equal "$output" 'pending partial exact'
}

@test "the total of a process that ran before it had counters is partial" {
  use_shim
  start_workload name parent
  monitor_start -p "$PID" --descendants -s CYCLES --counts=total --columns=PID,CYCLES
  tell "$PID" spawn [ name latecomer fire cycles 100 forever [ fire cycles 1 sleep 20 ] ]
  wait_until holds '.rows[0].CYCLES > 0'
  assert_equal "$(report -c '.rows[0].notes')" '{"CYCLES":["partial"]}'
}

@test "a collapsed branch over short-lived processes is partial, and one without them is not" {
  start_workload name builder spawn sleep 100000
  tui_open --tree -p "$PID,$(children_of "$PID")" --columns=PID,PERCENT_CPU,COMMAND
  select_process "$PID"
  tui_keys -
  tui_wait "^ *$PID +0\.0 \+ "
  tell "$PID" background forever [ child burn 1 sleep 5 ]
  tui_wait "^ *$PID +~[0-9.]+ \+ "
}

@test "a group whose member reaps children is partial" {
  start_workload name reaper
  monitor_start -p "$PID" --group-by=comm --columns=PAGE_FAULTS
  assert_equal "$(report -c '.rows[0].notes')" null
  tell "$PID" background forever [ child touch 1 sleep 5 ]
  wait_until holds '.rows[0].notes.PAGE_FAULTS == ["partial"]'
}

@test "after R a group's TIME is the time since then" {
  start_workload name burner burn 300
  tui_open -p "$PID" --group-by=comm --counts=total --columns=TIME,COMMAND
  tell "$PID" burn 300
  tui_wait '0:00\.[3-9][0-9] +\+ burner'
  tui_keys R
  tui_wait '0:00\.00 +\+ burner'
}

@test "a command that ends while pmutop is stopped has its time marked" {
  mkfifo "$TEST_DIR/go"
  monitor_start --output=/dev/stdout --columns=PID,ELAPSED,PERCENT_CPU -- cat "$TEST_DIR/go"
  local command
  command=$(report '.rows[0].PID')
  kill -STOP "$MONITOR"
  wait_until state_is "$MONITOR" T
  : >"$TEST_DIR/go"
  wait_until state_is "$command" Z
  kill -CONT "$MONITOR"
  wait_exit "$MONITOR"
  assert_equal "$(report -c '[.summary, .rows[0].notes]')" \
    '[true,{"ELAPSED":["approximate"],"PERCENT_CPU":["partial"]}]'
}

@test "an exec from another thread than the main one leaves the thread's total marked" {
  start_workload burn 50
  monitor_start -p "$PID" --threads --counts=total --columns=PID,PAGE_FAULTS
  tell "$PID" touch 500
  wait_until holds '.rows[0].PAGE_FAULTS >= 500'
  tell "$PID" thread exec "$SUPPORT/workload"
  wait_until notes_are "$PID" PAGE_FAULTS partial
  assert_between "$(cell "$PID" PAGE_FAULTS)" 500 1e6
}

@test "a paused table keeps its values, however it is scrolled or sorted" {
  start_workload name family repeat 30 spawn sleep 100000
  local family
  family=$(children_of "$PID")
  start_workload name grower
  tui_open -p "$family,$PID" -s COMM --columns=PID,M_RESIDENT,M_SHARE,USER,COMM
  tui_lacks grower
  tui_keys Z
  tui_wait PAUSED
  tell "$PID" hold 20000
  tui_keys End
  tui_wait "^ *$PID +[0-9]\.[0-9]+M +[0-9.]+[KM] +[a-z0-9]+ +grower"
  local before
  before=$(tui_capture | grep grower)
  tui_keys M P Home N End
  tui_wait 'PID△'
  select_process "$PID"
  assert_equal "$(tui_capture | grep grower | xargs)" "$(xargs <<<"$before")"
  tui_keys Z
  tui_wait "^ *$PID +[7-9][0-9]\.[0-9]M "
}

@test "a paused table says so of a value that was never read" {
  start_workload
  tui_open -p "$PID" --screen=Main
  tui_keys Z Tab Tab Tab Tab Tab
  tui_wait 'What was not measured before the pause'
  tui_wait "^ *$PID .* -1 "
}

@test "a stall ratio exports both of its counts" {
  run -0 on_copy --batch=prometheus --columns=FRONTEND_STALL_PERCENT,BACKEND_STALL_PERCENT
  for event in cycles frontend_stalls backend_stalls; do
    assert_contains "$output" "pmutop_event_status{event=\"$event\",note=\"offline\"} 1"
  done
}

@test "under a tight limit on the address space the command line is whole" {
  [[ $(ldd "$PROGRAM") != *libasan* ]] || skip "the sanitizer needs terabytes of address space"
  start_workload name marker
  # The program takes about 7 MB, so a default stack of 8 MiB does not fit beside it.
  run -0 prlimit --as=12000000 "$PMUTOP" --batch=json -n 1 -d 10ms -p "$PID" --columns=COMMAND
  assert_contains "$output" 'workload name marker serve'
}

@test "a container has its name, and not the conmon that started first" {
  local id pod=/kubepods.slice/kubepods-pod1.slice
  id=$(printf '%064d' 7)
  need_copy
  echo "0::$pod/crio-conmon-$id.scope" >"$PROC/612/cgroup"
  echo "0::$pod/crio-$id.scope" >"$PROC/1877/cgroup"
  assert_equal "$(copy_rows -p 612,1877 --group-by=cgroup -s CGROUP --columns=CGROUP,TIME)" \
    '[["conmon:000000000000",0.4],["k8s:000000000000",61]]'
}

@test "a stat that ends early gives a row, with -1 for what it lacks" {
  need_copy
  cut -d ' ' -f 1-38 "$FIXTURES/proc/612/stat" >"$PROC/612/stat"
  run -0 on_copy --batch=json -p 612 --columns=PPID,PROCESSOR
  assert_equal "$(jq -c .rows <<<"$output")" '[{"PPID":1,"PROCESSOR":-1,"notes":{"PROCESSOR":["offline"]}}]'
}

# assert_age COMMAND...: pmutop, run by it, gives this test's shell the age and start that it has.
assert_age() {
  local plain disguised
  plain=$("$PMUTOP" --batch=json -n 1 -d 10ms -p $$ --columns=ELAPSED,STARTTIME)
  disguised=$("$@" "$PMUTOP" --batch=json -n 1 -d 10ms -p $$ --columns=ELAPSED,STARTTIME)
  run -0 jq -rs 'map(.timestamp as $now | .rows[0] | [.ELAPSED, .STARTTIME, $now]
    | map(if type == "string" then sub("\\.[0-9]+Z"; "Z") | fromdate else . end))
    | [.[1][1] - .[0][1], (.[1][2] - .[1][0]) - (.[0][2] - .[0][0])] | map(fabs) | max' \
    <<<"$plain$disguised"
  assert_between "$output" 0 2
}

@test "ages are true where a container counts the uptime from its own start" {
  require_root "for a mount namespace"
  echo '1.00 1.00' >"$TEST_DIR/uptime"
  sed "s/^btime .*/btime $EPOCHSECONDS/" /proc/stat >"$TEST_DIR/stat"
  assert_age unshare --mount sh -c 'mount --bind "$0/uptime" /proc/uptime &&
    mount --bind "$0/stat" /proc/stat && exec "$@"' "$TEST_DIR"
}

@test "ages are true in a time namespace that began after the process" {
  unshare --time true 2>/dev/null || skip "needs time namespaces"
  local started
  started=$(($(sed 's/.*) //' /proc/$$/stat | cut -d ' ' -f 20) / 100))
  wait_until awk -v t=$((started + 1)) '{ exit !($1 > t) }' /proc/uptime
  assert_age unshare --time --fork --boottime "-$((started + 1))"
}

@test "a thread that has the ID of one that ended is a new row" {
  need_copy
  monitor_copy -p 4242 --threads --counts=total --columns=PID,COMM,STATE,PAGE_FAULTS
  local stat=$PROC/4242/task/4243/stat
  awk '{ $2 = "(heir)"; $10 = 7; $12 = 0; $22 += 100; print }' "$stat" >"$stat.new"
  frozen mv "$stat.new" "$stat"
  assert_equal "$(all_reports ".[$NEXT].rows | map(select(.PID == 4243) | [.STATE == \"X\", .COMM == \"heir\", .PAGE_FAULTS]) | sort")" \
    '[[false,true,7],[true,false,0]]'
}
