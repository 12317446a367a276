#!/usr/bin/env bats
# -a: every process that ran, however briefly.

load support/helpers
load support/fake_proc
load support/batch
load support/machines
load support/system_wide

setup() {
  common_setup
  require_system_wide
}

counting() {
  require_tracepoint
  use_shim "$@"
}

# watch_family OPTION...: a monitor of the last workload and its descendants, with deltas.
watch_family() { monitor_start -a -p "$PID" --descendants --counts=delta "$@"; }
has_rows() { (($(rows_of "$1" length) > 0)); }
group() { report -c ".rows[] | select(.COMM == \"$1\") | $2"; }
group_is() { [[ $(group "$1" "$2") == "$3" ]]; }

@test "500 brief processes give exact totals, by name and under their parent" {
  counting
  start_workload
  watch_family --columns=PID,PPID,COMM,STATE,CYCLES,INSTRUCTIONS,L1D_READS,L1D_READ_MISSES,L1D_WRITES,L1D_WRITE_MISSES
  tell "$PID" repeat 500 child [ name brief fire cycles 7 thread fire instructions 11 \
    fire reads 5 fire read-misses 3 fire writes 2 fire write-misses 1 burn 1 ]
  assert_sum ".PPID == $PID" CYCLES 3500
  assert_equal "$(rows_of ".PPID == $PID" '[map(.INSTRUCTIONS), map(.L1D_READS), map(.L1D_READ_MISSES),
    map(.L1D_WRITES), map(.L1D_WRITE_MISSES)] | map(add)')" '[5500,2500,1500,1000,500]'
  assert_equal "$(sum_of '.COMM == "brief"' CYCLES)" 3500
  assert_equal "$(rows_of '.COMM == "brief" and .STATE == "X"' 'map(.PID) | unique | length')" 500
  assert_rarely_approximate true
  assert_equal "$(report .counting)" system-wide
}

# A child that waits for a CPU through a whole interval has an exact 0 there, so its total is partial.
# bats test_tags=alone
@test "on a hybrid CPU each core counts its own events, and what one type lacks is marked" {
  allow_approximate
  require_two_cpus
  require_tracepoint
  play_machine alder-lake write-misses=ENOENT {read-misses,r8d1}+pmu:10=ENOENT r8d1=read-misses \
    "pmu:4+cpu:${CPUS[1]}=ENOENT" "pmu:10+cpu:${CPUS[0]}=ENOENT"
  seq 0 "$(getconf _NPROCESSORS_CONF)" | grep -vx "${CPUS[1]}" | paste -sd , \
    >"$MACHINE/sys/bus/event_source/devices/cpu_core/cpus"
  echo "${CPUS[1]}" >"$MACHINE/sys/bus/event_source/devices/cpu_atom/cpus"
  start_workload pin "${CPUS[0]}"
  watch_family --counts=total --group-by=comm --columns=COMM,L1D_READS,L1D_READ_MISSES,L1D_READ_MISS_PERCENT
  wait_reports
  work=(fire reads 1000 fire read-misses 100 burn 20)
  tell "$PID" child [ name large "${work[@]}" ] child [ name both "${work[@]}" pin "${CPUS[1]}" "${work[@]}" ] \
    pin "${CPUS[1]}" child [ name small "${work[@]}" ]
  wait_until group_is small .L1D_READS 1000
  wait_reports
  figures='[.L1D_READS, .L1D_READ_MISSES, .L1D_READ_MISS_PERCENT, .notes.L1D_READ_MISSES]'
  assert_equal "$(group large "$figures")" '[1000,100,10,null]'
  assert_equal "$(group both "$figures")" '[2000,100,10,["partial"]]'
  assert_equal "$(group small "$figures")" '[1000,-1,-1,["unsupported"]]'
}

# One unreported switch marks a total for good, so each round makes a new group. Every round must be
# exact, and one must be unmarked.
@test "a group's total keeps its brief members, exactly and unmarked" {
  local round
  counting
  start_workload
  watch_family --counts=total --group-by=comm --columns=COMM,CYCLES,PAGE_FAULTS
  for round in $(seq 20); do
    tell "$PID" repeat 200 child [ name "brief$round" fire cycles 7 touch 100 ]
    wait_reports
    assert_equal "$(group "brief$round" .CYCLES)" 1400
    assert_between "$(group "brief$round" .PAGE_FAULTS)" 20000 30000
    group_is "brief$round" .notes '{"CYCLES":["approximate"]}' || break
  done
  assert_equal "$(group "brief$round" .notes)" null
}

@test "a long-lived process gets the same counts both ways" {
  local way
  allow_approximate
  counting
  start_workload threads 2 each touch 1 fire cycles 1 thread touch 1
  for way in --prefer-system-wide --reverse; do
    monitor_start "$way" -p "$PID" --counts=total --columns=PID,CYCLES,INSTRUCTIONS,IPC,PAGE_FAULTS
    # Under -a, the faults of its first turn are lost if the kernel leaves that switch unreported.
    tell "$PID" sleep 1
    tell "$PID" fire cycles 1000 each fire instructions 700 thread fire instructions 100 touch 3000
    assert_cell "$PID" INSTRUCTIONS 1500
    assert_equal "$(report -c '.rows[0] | [.CYCLES, .IPC, .notes.CYCLES, .notes.IPC]')" '[1000,1.5,null,null]'
    assert_near "$(cell "$PID" PAGE_FAULTS)" 3000 1
    report .counting >>"$TEST_DIR/ways"
    monitor_stop
  done
  assert_equal "$(<"$TEST_DIR/ways")" $'system-wide\nper-process'
}

@test "a process that /proc never showed has its command line, user, cgroup and figures" {
  start_workload name parent
  printf '#!/bin/sh\nexec nice -n 7 setpriv --reuid=%d cut -b 1 /dev/null\n' "$ORDINARY_UID" >"$TEST_DIR/job"
  chmod 755 "$TEST_DIR/job"
  watch_family --columns=PID,PPID,STATE,USER,NICE,CGROUP,TIME,M_RESIDENT,PAGE_FAULTS,CONTEXT_SWITCHES,MIGRATIONS,PERCENT_WAIT,COMMAND
  frozen tell "$PID" child exec "$TEST_DIR/job" child [ burn 50 touch 2000 repeat 20 sleep 1 ]
  assert_equal "$(rows_of '.NICE == 7' 'map([.PPID, .STATE, .USER, .COMMAND, .CGROUP, .notes])')" \
    "[[$PID,\"X\",\"$(id -un "$ORDINARY_UID")\",\"cut -b 1 /dev/null\",\"$(cell "$PID" CGROUP)\",null]]"
  local forked=".PPID == $PID and .NICE != 7"
  assert_same "$(rows_of "$forked" '.[0].COMMAND')" "$(cell "$PID" COMMAND)"
  assert_between "$(sum_of "$forked" TIME)" 0.05 0.2
  assert_between "$(sum_of "$forked" PAGE_FAULTS)" 2000 2100
  assert_between "$(sum_of "$forked" CONTEXT_SWITCHES)" 20 200
  assert_between "$(sum_of "$forked" M_RESIDENT)" 7e6 2e8
}

@test "threads that come and go have rows, and an exec from another thread loses nothing" {
  counting
  start_workload
  watch_family --threads --columns=PID,TGID,COMM,CYCLES,INSTRUCTIONS
  tell "$PID" repeat 50 thread [ name helper fire cycles 3 ]
  assert_sum '.COMM == "helper"' CYCLES 150
  assert_rarely_approximate '.COMM == "helper"'
  tell "$PID" thread [ fire instructions 40 exec "$SUPPORT/workload" ]
  tell "$PID" fire instructions 2
  assert_sum ".TGID == $PID" INSTRUCTIONS 42
}

@test "a process that is named gets its last counts, and the monitor then ends" {
  allow_approximate
  counting
  start_workload
  monitor_start -a -p "$PID" --counts=total --columns=PID,CYCLES
  dismiss "$PID" fire cycles 123 exit 0
  wait_exit "$MONITOR"
  assert_equal "$(report -c .rows)" "[{\"PID\":$PID,\"CYCLES\":123}]"
}

@test "a command's brief children have rows" {
  counting
  run -0 "$PMUTOP" -a --batch=json --counts=delta --columns=COMM,CYCLES -- \
    "$SUPPORT/workload" repeat 30 child [ name brief fire cycles 5 ]
  assert_equal "$(jq -s '[.[].rows[] | select(.COMM == "brief").CYCLES] | add' <<<"$output")" 150
}

# The rest row would hold the counts of other tests too.
# bats test_tags=alone
@test "a fork storm under a stopped monitor fills the map, which is marked and grown" {
  (($(nproc --all) <= 32)) || skip "the map starts too large to fill here"
  allow_approximate
  counting
  start_workload
  monitor_start -a --counts=delta --group-by=comm --columns=COMM,CACHE_MISSES
  local ours='.COMM == "storm" or .COMM == "(rest)"'
  frozen tell "$PID" repeat 4500 child [ name storm fire cache-misses 2 ]
  assert_equal "$(sum_of "$ours" CACHE_MISSES)" 9000
  assert_equal "$(all_reports "[.[$NEXT].rows[] | select($ours) | .notes.CACHE_MISSES]")" '[["partial"],["partial"]]'
  frozen tell "$PID" repeat 4500 child [ name second fire cache-misses 2 ]
  assert_equal "$(all_reports "[.[$NEXT].rows[] | select(.COMM == \"second\")]")" '[{"COMM":"second","CACHE_MISSES":9000}]'
}

@test "an event that cannot be opened on one CPU marks what ran there" {
  allow_approximate
  require_two_cpus
  counting "cpu:${CPUS[1]}=EMFILE"
  start_workload pin "${CPUS[0]}"
  monitor_start -a -p "$PID" --counts=total --columns=PID,CYCLES
  tell "$PID" fire cycles 10
  assert_cell "$PID" CYCLES 10
  tell "$PID" pin "${CPUS[1]}" fire cycles 5 sleep 1
  assert_cell "$PID" CYCLES 10 partial
}

# bats test_tags=alone
@test "--group-by=cpu has a row for each CPU, with what ran there" {
  require_two_cpus
  counting
  start_workload
  monitor_start -a --group-by=cpu --counts=total --columns=PID,PROCESSOR,LLC_READ_MISSES,COMMAND
  tell "$PID" pin "${CPUS[0]}" fire llc-read-misses 30 pin "${CPUS[1]}" child fire llc-read-misses 12
  wait_reports
  assert_equal "$(report '.rows | length')" "$(getconf _NPROCESSORS_ONLN)"
  assert_equal "$(report -c '[.rows[] | select(.LLC_READ_MISSES > 0) | [.PROCESSOR, .LLC_READ_MISSES, .PID]] | sort')" \
    "[[${CPUS[0]},30,null],[${CPUS[1]},12,null]]"
  assert_contains "$(report ".rows[] | select(.PROCESSOR == ${CPUS[1]}).COMMAND")" "CPU ${CPUS[1]}, core "
}

waits_are() { [[ $(report '[.rows[] | select(.COMM != "far") | .WAITS_FOR] | join(" ")') =~ $1 ]]; }

# bats test_tags=alone
@test "three processes on one CPU wait for each other, and not for a busy one elsewhere" {
  local name pids=()
  require_two_cpus
  start_workload name far pin "${CPUS[1]}" background forever burn 10
  pids+=("$PID")
  for name in one two three; do
    start_workload name "$name" pin "${CPUS[0]}" background forever burn 10
    pids+=("$PID")
  done
  monitor_start -a -d 300ms -p "$(IFS=, && echo "${pids[*]}")" -s COMM --columns=COMM,WAITS_FOR
  wait_until waits_are '^(two|three) (one|two) (one|three)$'
  assert_equal "$(rows_of '.COMM != "far" and .WAITS_FOR == "far"' length)" 0
  assert_equal "$("$PMUTOP" --batch=json -n 1 -d 10ms -p "$PID" --columns=WAITS_FOR | jq -c .rows)" \
    '[{"WAITS_FOR":-1,"notes":{"WAITS_FOR":["disabled"]}}]'
}

reaped_seconds() { sed 's/.*) //' "/proc/$1/stat" | awk -v hz="$(getconf CLK_TCK)" '{ print ($14 + $15) / hz }'; }

# The build is held at a gate while the monitor starts, so that the kernel's account of the reaped
# children covers just what the monitor does.
# bats test_tags=alone
@test "in a make -j2 that was already running, the compiler is the top group and nearly all is covered" {
  command -v cc >/dev/null && command -v make >/dev/null || skip "needs cc and make"
  cd "$TEST_DIR"
  mkfifo gate waiting
  for i in $(seq 150); do echo "int f$i(int x) { int s = 0; while (x--) s += x * $i % 7; return s; }"; done >unit.c
  # The build lasts through the whole interval. /proc/stat's ticks are exact only on a busy CPU.
  # shellcheck disable=SC2016 # These are make's variables.
  printf '%s\n' 'all: $(shell seq -f %g.s 300); @echo >waiting; read x <gate' \
    'open: ; @echo >waiting; read x <gate' \
    '%.s: | open; @test -e enough || cc -O2 -S -o $@ unit.c' >Makefile
  start env -u MAKEFLAGS make -j2
  read -r -t "$DEADLINE" <>waiting
  before=$(reaped_seconds "$PID")
  watch_family --counts=total --group-by=comm --columns=COMM,TIME -s TIME
  echo >gate
  # One long interval. Coverage stops at 1, so a mean of short ones would keep the dips of
  # /proc/stat's ticks and lose the surpluses.
  coverage=$("$PMUTOP" -a --batch=json -n 1 -d 3s --columns=COMM --top=1 | jq .coverage)
  touch enough
  read -r -t 100 <>waiting
  wait_reports
  assert_contains "$(report '.rows[0].COMM')" "$(cc --version | grep -q clang && echo clang || echo cc1)"
  assert_near "$(report "[.rows[] | select(.COMM != \"make\").TIME] | add + $before")" "$(reaped_seconds "$PID")" 3
  assert_equal "$(report -c '.rows[0].notes')" null
  assert_between "$coverage" 0.98 1
  echo >gate
}

@test "a recording keeps brief processes, and how they were counted" {
  counting
  "$PMUTOP" -a --record="$TEST_DIR/recording" -d 100ms --columns=CYCLES -- \
    "$SUPPORT/workload" repeat 30 child [ name brief fire cycles 5 ] sleep 300 2>"$TEST_DIR/errors" ||
    { grep -q install "$TEST_DIR/errors" && skip "needs SQLite and zstd"; } || fail "$(<"$TEST_DIR/errors")"
  "$PMUTOP" --replay="$TEST_DIR/recording" --batch=json --counts=delta --columns=COMM,CYCLES >"$REPORTS"
  assert_equal "$(sum_of '.COMM == "brief"' CYCLES)" 150
  assert_equal "$(all_reports 'map(.counting) | unique')" '["system-wide"]'
}
