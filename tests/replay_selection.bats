#!/usr/bin/env bats
# Which processes a recording holds, and which a replay shows.

# shellcheck disable=SC2016 # The variables in single quotes are jq's.

load support/helpers
load support/fake_proc
load support/batch
load support/screen
load support/system_wide

setup() {
  common_setup
  FILE=$TEST_DIR/recording
  need_copy
  require_recordings
}

replayed_pids() {
  "$PMUTOP" --replay="$FILE" --batch=json --columns=PID "$@" |
    jq -rs '[.[].rows[].PID] | unique | join(" ")'
}

@test "with -F or --where a recording holds only what was selected" {
  local option
  for option in --filter=nginx --where=PID==1877; do
    rm -f "$FILE"
    on_copy --record="$FILE" "$option"
    assert_same "$(replayed_pids)" "$(copy_pids -s PID "$option")"
  done
  assert_equal "$(replayed_pids)" 1877
}

@test "a process that --where left out of some refreshes has a lower bound over them all" {
  fake_process 7001 nice=5
  fake_process 7002 nice=5
  fake_process 7003 nice=0
  monitor_copy --record="$FILE" --where='NICE == 5' --columns=PID,NICE --idle-rate=1
  wait_reports
  fake_process 7002 nice=0
  fake_process 7003 nice=5
  wait_reports 3
  fake_process 7002 nice=5
  wait_reports 3
  monitor_stop
  run "$PMUTOP" --replay="$FILE" -d 1h --batch=json --columns=PID,PERCENT_CPU -p 7001,7002,7003 -s PID
  assert_equal "$(jq -c '[.rows[] | .notes.PERCENT_CPU]' <<<"$output")" '[null,["partial"],["partial"]]'
}

@test "groups over a joined interval add up though their ended members are merged" {
  require_system_wide
  "$PMUTOP" -a --record="$FILE" -d 20ms -- "$WORKLOAD" repeat 1500 child touch 3
  local report=("$PMUTOP" --replay="$FILE" --batch=json --counts=delta "--columns=USER,PAGE_FAULTS")
  local faults='[.[] | select(.summary | not) | .rows[].PAGE_FAULTS] | add'
  assert_same "$("${report[@]}" --group-by=user -d 1h | jq -s "$faults")" \
    "$("${report[@]}" --group-by=user | jq -s "$faults")"
}

@test "@ with a time of day goes to the last day on which that was recorded" {
  local day
  for day in '2026-03-05 03:00:10' '2026-03-07 03:00:10' '2026-03-10 14:00:10'; do
    SHIM_CALENDAR=$(date -d "$day" +%s) LD_PRELOAD=$SUPPORT/shim.so on_copy --record="$FILE"
  done
  tui_start 80x24 --replay="$FILE"
  tui_wait 'REPLAY 2026-03-05'
  tui_type @03:00
  tui_keys Enter
  tui_wait 'REPLAY 2026-03-07 03:00'
}

@test "a collapsed branch has the verdict of all its members" {
  start_workload name parent spawn forever burn 10
  tui_open --no-counters -t -p "$PID" --descendants
  select_process "$PID"
  tui_keys -
  tui_wait 'Runs its own code|Waits for a CPU'
}

@test "a collapsed branch whose members wait for a CPU says so" {
  require_two_cpus
  start_workload name parent pin "${CPUS[0]}" repeat 3 spawn forever burn 10
  tui_open --no-counters -t -p "$PID" --descendants
  select_process "$PID"
  tui_keys -
  tui_wait 'Waits for a CPU [6-9][0-9]%'
}

@test "-u in a replay goes by the recorded names" {
  "$SUPPORT/../tools/night" "$FILE" 100 20 steady
  assert_equal "$(replayed_pids -n 1 -u crowd | wc -w)" 20
  assert_equal "$(replayed_pids -n 1 -u recorded | wc -w)" 0
  run -2 "$PMUTOP" --batch -n 1 -u recorded
  assert_contains "$output" "there is no user 'recorded'"
}
