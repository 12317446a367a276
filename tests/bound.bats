#!/usr/bin/env bats
# What real processes are bound by, with no PMU and with the shim's; and --where.
# shellcheck disable=SC2016 # The variables in single quotes are jq's.

load support/helpers
load support/fake_proc
load support/batch
load support/machines
load support/system_wide

# A load on the machine makes any busy process wait for a CPU. So a workload that must not goes first
# where that is permitted, and rests now and then for the others. Elsewhere the tests await a lull.
favour() { chrt --all-tasks --fifo --pid 1 "$1" 2>/dev/null || true; }

await_bound() {
  wait_until bound_is "$@" || fail "expected $2 [${3-}], not $(noted_cell "$1" BOUND)" "$(report .)"
}
bound_is() { [[ $(noted_cell "$1" BOUND) == "$2 [${3-}]" ]]; }

watch_bound() { monitor_start --screen=Bottleneck --delay=250ms "$@"; }

# bats test_tags=alone
@test "a spinner, a page-fault loop and a system-call loop get their verdicts beside a sleeper" {
  local sleeper
  start_workload
  sleeper=$PID
  start_workload threads 50
  favour "$PID"
  watch_bound --no-counters -p "$PID,$sleeper"
  tell "$PID" background forever [ burn 20 sleep 5 ]
  await_bound "$PID" user
  assert_between "$(cell "$PID" PERCENT_SYSTEM)" 0 25
  tell "$PID" stop background forever [ touch 5000 sleep 5 ]
  await_bound "$PID" faults
  tell "$PID" stop background forever [ zeros 5000 sleep 5 ]
  await_bound "$PID" kernel
  assert_equal "$(report 'all(.rows[]; .PERCENT_USER + .PERCENT_SYSTEM - .PERCENT_CPU | fabs < 0.01)')" true
  assert_equal "$(all_reports --argjson pid "$sleeper" '[.[].rows[] | select(.PID == $pid).BOUND] | unique')" '["idle"]'
  tell "$PID" stop
  await_bound "$PID" idle
}

# bats test_tags=alone
@test "three spinners on one CPU wait for it, alone and as a group, beside a page-fault loop" {
  local spinners=()
  require_two_cpus
  for _ in 1 2 3; do
    start_workload name spinner pin "${CPUS[0]}" background forever burn 10
    spinners+=("$PID")
  done
  start_workload name faulter pin "${CPUS[1]}" background forever [ touch 2000 sleep 5 ]
  favour "$PID"
  watch_bound --no-counters -p "${spinners[0]},$PID"
  await_bound "$PID" faults
  assert_equal "$(all_reports --argjson pid "${spinners[0]}" '[.[].rows[] | select(.PID == $pid).BOUND] | unique')" '["cpu-wait"]'
  monitor_stop
  watch_bound -p "${spinners[0]},${spinners[1]},${spinners[2]}" --group-by=comm
  assert_equal "$(report '.rows[] | "\(.COMM) \(.BOUND)"')" 'spinner cpu-wait'
}

@test "without BPF, a process that stays in state D waits for the disk, as an estimate" {
  start_workload
  dismiss "$PID" block 60000
  wait_until state_is "$PID" D
  watch_bound --no-counters -p "$PID"
  await_bound "$PID" disk approximate
  run -0 "$PMUTOP" --no-counters --batch -n 1 -d 50ms -p "$PID" --columns=BOUND
  assert_equal "${lines[2]}" '~disk'
}

@test "a command's summary splits its CPU time between the modes" {
  # The kernel splits the time by the ticks that land in each mode, so each run must last many.
  "$PMUTOP" --batch=json --screen=Bottleneck --output="$REPORTS" -- "$WORKLOAD" zeros 300000
  assert_equal "$(report '.summary and (.rows[0] | .PERCENT_SYSTEM > .PERCENT_USER)')" true
  "$PMUTOP" --batch=json --screen=Bottleneck --output="$REPORTS" -- "$WORKLOAD" burn 300
  assert_equal "$(report '.summary and (.rows[0] | .PERCENT_USER > .PERCENT_SYSTEM)')" true
}

# pipeline_gives VERDICT NAME:COUNT...: the workload fires those counts again and again.
pipeline_gives() {
  local pair script=()
  for pair in "${@:2}"; do script+=(fire "${pair%:*}" "${pair#*:}"); done
  tell "$PID" stop background forever [ "${script[@]}" burn 3 sleep 5 ]
  wait_until cell_is "$PID" BOUND "$1" || fail "expected $1:" "$(report -c .rows)"
}

open_pipeline() {
  require_tracepoint
  play_machine "$@"
  start_workload
  favour "$PID"
  watch_bound -p "$PID" --delay=100ms
}

# bats test_tags=alone
@test "each pipeline verdict on an Intel CPU" {
  open_pipeline sapphire-rapids r1a4=cycles r2c2=instructions r19c=frontend-stalls \
    r2a4=backend-stalls r10a4=cache-misses r10ad=nothing
  pipeline_gives retiring cycles:100 instructions:70 backend-stalls:20
  pipeline_gives branches cycles:100 instructions:20 backend-stalls:10
  pipeline_gives frontend cycles:100 instructions:20 frontend-stalls:70
  pipeline_gives core cycles:100 instructions:20 backend-stalls:70 cache-misses:7
  pipeline_gives memory cycles:100 instructions:20 backend-stalls:70 cache-misses:60
  wait_reports 2
  assert_near "$(cell "$PID" MEMORY_BOUND_PERCENT)" 60 20
  assert_equal "$(notes "$PID" BOUND)" ''
}

# bats test_tags=alone
@test "each pipeline verdict on an AMD CPU" {
  open_pipeline zen4 r76=cycles rc1=instructions r7aa=branches r1000001a0=frontend-stalls \
    r100001ea0=backend-stalls r2d6=reads ra2d6=read-misses
  pipeline_gives retiring cycles:10 instructions:40 branches:42
  pipeline_gives branches cycles:10 instructions:10 branches:50
  pipeline_gives frontend cycles:10 instructions:10 branches:10 frontend-stalls:45
  pipeline_gives core cycles:10 instructions:10 branches:10 backend-stalls:45 reads:10 read-misses:1
  pipeline_gives memory cycles:10 instructions:10 branches:10 backend-stalls:45 reads:10 read-misses:9
}

# bats test_tags=alone
@test "top-down and its verdicts hold with system-wide counting" {
  require_system_wide
  require_tracepoint
  play_machine zen4 r76=cycles rc1=instructions r7aa=instructions r100001ea0=backend-stalls \
    r2d6=reads ra2d6=read-misses raw=nothing
  start_workload
  favour "$PID"
  watch_bound -a -p "$PID" --delay=100ms
  pipeline_gives retiring cycles:10 instructions:40 backend-stalls:10
  pipeline_gives memory cycles:10 instructions:10 backend-stalls:45 reads:10 read-misses:9
  wait_reports 2
  assert_near "$(cell "$PID" BACKEND_BOUND_PERCENT)" 75 20
}

# bats test_tags=alone
@test "each pipeline verdict on an Arm CPU" {
  open_pipeline neoverse-v2 r11=cycles r3a=instructions r3b=branches r3e=frontend-stalls \
    r3d=backend-stalls r3f=writes r10=branch-misses r24=reads r4005=read-misses
  pipeline_gives retiring cycles:10 instructions:60 branches:60 writes:10 backend-stalls:10
  pipeline_gives branches cycles:10 instructions:10 branches:60 writes:10 backend-stalls:10
  pipeline_gives frontend cycles:10 instructions:10 branches:10 writes:70 frontend-stalls:70
  pipeline_gives core cycles:10 instructions:10 branches:10 writes:70 backend-stalls:70 reads:9
  pipeline_gives memory cycles:10 instructions:10 branches:10 writes:70 backend-stalls:70 reads:9 \
    read-misses:8
}

# bats test_tags=alone
@test "without top-down events the shares are -1 and the verdict is approximate" {
  open_pipeline zen3 r964=l2-misses ra9=frontend-stalls
  pipeline_gives memory cycles:100 instructions:20 l2-misses:2
  await_bound "$PID" memory approximate
  assert_equal "$(noted_cell "$PID" BACKEND_BOUND_PERCENT)" '-1 [unsupported]'
}

# bats test_tags=alone
@test "top-down needs four counters, and with three the verdict rests on IPC" {
  open_pipeline sapphire-rapids member:3=EINVAL raw=nothing
  pipeline_gives retiring cycles:100 instructions:300
  await_bound "$PID" retiring approximate
  assert_equal "$(noted_cell "$PID" BACKEND_BOUND_PERCENT)" '-1 [unsupported]'
}

@test "a top-down group that opens but never gets on the PMU is unsupported" {
  require_two_cpus
  require_perf
  play_machine sapphire-rapids "raw=nothing/${CPUS[1]}"
  run -0 taskset -c "${CPUS[0]}" "$PMUTOP" --batch -n 1 -d 10ms -p $$ --columns=BACKEND_BOUND_PERCENT
  assert_contains "$output" 'too few free counters'
}

@test "a recording's shares are the same on a machine with another CPU" {
  local file=$TEST_DIR/recording recorded
  require_tracepoint
  require_recordings
  play_machine zen4 r76=cycles r100001ea0=backend-stalls raw=nothing
  start_workload
  watch_bound -p "$PID" --record="$file" --counts=total --delay=100ms
  tell "$PID" fire cycles 100 fire backend-stalls 300
  wait_until cell_is "$PID" BACKEND_BOUND_PERCENT 50
  monitor_stop
  recorded=$(all_reports '[.[].rows[0] | [.BOUND, .BACKEND_BOUND_PERCENT]]')
  play_machine zen5 raw=nothing
  "$PMUTOP" --replay="$file" --batch=json --screen=Bottleneck --counts=total >"$REPORTS"
  assert_equal "$(all_reports '[.[].rows[0] | [.BOUND, .BACKEND_BOUND_PERCENT]]')" "$recorded"
}

@test "all 49 added events count beside the top-down ones" {
  local code events=()
  require_tracepoint
  play_machine zen4 r531=writes raw=nothing
  for code in {501..531}; do events+=(-e "r$code"); done
  for code in {601..618}; do events=(-e "r$code" "${events[@]}"); done
  start_workload
  watch_bound -p "$PID" --counts=total "${events[@]}"
  tell "$PID" fire writes 700
  assert_cell "$PID" '{r531}' 700
}

@test "--where selects processes and groups by columns that need not be shown" {
  assert_equal "$(copy_pids -s PID --where='PID > 2 && PID < 4242 || COMM == "kthreadd"')" '2 612 1877'
  assert_equal "$(copy_pids -s PID --where='!(PID >= 612)' --top=1)" 1
  assert_equal "$(copy_rows --columns=COMM --group-by=comm --where='COMM == "kthreadd"')" '[["kthreadd"]]'
}

@test "--where never matches -1, and says so when that is all that a column has" {
  local condition
  for condition in 'IPC < 1' '!(IPC > 1)' 'IPC == -1' 'IPC != 1'; do
    run -0 --separate-stderr on_copy --batch=json --where="$condition"
    assert_equal "$(jq -c .rows <<<"$output")" '[]'
    # shellcheck disable=SC2154 # run sets it.
    assert_contains "$stderr" '-1 in every row'
  done
}

@test "a wrong --where is a wrong call" {
  run -2 on_copy --batch --where='BOUND == "slow"'
  assert_contains "$output" cpu-wait
  run -2 on_copy --batch --where=IPC
  assert_contains "$output" '--where: at position 4'
}
