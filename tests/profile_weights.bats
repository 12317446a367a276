# A profile's weights are true, and it says how much of the target's work they cover.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too; each test sets its own.

load support/helpers
load support/hot

sample_command() { "$PMUTOP" --hotspots=all -e cpu-clock --batch=json --output="$REPORTS" "$@"; }
# The share of burn_minor in it and burn_major together.
minor_share() { jq -n "100 * $(share burn_minor) / ($(share burn_minor) + $(share burn_major))"; }

require_cpu_events() {
  "$PMUTOP" --hotspots=all --batch=json --delay=10ms >"$REPORTS"
  [[ $(report .caveat) != *"not permitted"* ]] || skip "may not sample the whole machine"
}

# Makes the rings overflow, and waits until the sampler has had time to react.
force_lower_rate() {
  kill -STOP "$MONITOR"
  wait_ticks 50
  kill -CONT "$MONITOR"
  wait_ticks 30
}

@test "2,000 threads of 0.4 ms get their share of a command, and of a running process" {
  require_cpu_events
  sample_command --call-graph=fp -- "$HOT" brief
  assert_between "$(minor_share)" 68 82
  assert_between "$(report .coverage_percent)" 85 100
  start_hot ready wait brief
  start_sampling -e cpu-clock --call-graph=fp
  kill -USR1 "$PID"
  wait_exit "$PID"
  finish_sampling
  assert_between "$(minor_share)" 62 82
}

@test "where short threads cannot be sampled, the profile says how little it covers" {
  use_shim pid:18446744073709551615=EACCES # That is -1, for every thread on a CPU.
  sample_command --call-graph=fp -- "$HOT" brief
  assert_between "$(report .coverage_percent)" 10 70
  assert_contains "$(report .caveat)" 'The samples cover only'
}

@test "a profile of a steady process covers nearly all of its CPU time, in each format" {
  start_hot ready major
  start_sampling -e cpu-clock
  wait_ticks 30
  finish_sampling
  assert_between "$(report .coverage_percent)" 85 100
  run -0 "$PMUTOP" --hotspots="$PID" -e cpu-clock --delay=300ms
  [[ $output =~ lost,\ covering\ [0-9]+%\ of\ the\ CPU\ time ]] || fail "$output"
  run -0 --separate-stderr "$PMUTOP" --hotspots="$PID" -e cpu-clock --delay=300ms --batch=folded
  assert_contains "${stderr-}" 'the samples cover'
}

@test "work that is done after the rate was lowered keeps its weight" {
  start_hot ready halves
  start_sampling -e cpu-clock:u --call-graph=dwarf
  force_lower_rate
  local before spent
  before=$(ticks)
  kill -USR1 "$PID"
  wait_ticks 60
  kill -STOP "$PID"
  spent=$(($(ticks) - before))
  finish_sampling
  assert_contains "$(report .caveat)" 'the rate was lowered to'
  assert_near "$(jq -n "$(report .weight) * $(share burn_minor) / 1e9")" "$spent" 20
}

@test "the rate is lowered though the program has left the CPU whose ring filled up" {
  require_two_cpus
  start_hot pin "${CPUS[0]}" ready major
  start_sampling -e cpu-clock:u --call-graph=dwarf
  kill -STOP "$MONITOR"
  wait_ticks 50
  taskset -cp "${CPUS[1]}" "$PID" >/dev/null
  kill -CONT "$MONITOR"
  wait_ticks 60
  finish_sampling
  assert_contains "$(report .caveat)" 'the rate was lowered to'
}

@test "a program gets its names though its exec was lost on a CPU that it has left" {
  require_two_cpus
  cd "$TEST_DIR"
  start taskset -c "${CPUS[0]}" bash -c ': >looping; until [[ -e go ]]; do :; done; exec "$@"' - \
    "$HOT" pin "${CPUS[1]}" ready moved minor
  wait_until test -e looping
  # Refusing the large rings leaves smaller ones, which fill while the monitor is stopped.
  use_shim
  SHIM_FAIL=mmap:1:EPERM start_sampling -e cpu-clock
  kill -STOP "$MONITOR"
  wait_ticks 170
  : >go
  wait_until test -s moved
  kill -CONT "$MONITOR"
  wait_ticks 60
  finish_sampling
  assert_between "$(share burn_minor)" 5 95
}

@test "off the CPU, a lowered rate gives the events a longer period" {
  start_hot ready volley
  sample -e cpu-clock --delay=10ms
  [[ $(report .scope) == user+kernel ]] || skip "may not sample the kernel"
  use_shim
  start_sampling --off-cpu
  force_lower_rate
  finish_sampling
  assert_contains "$(report .caveat)" 'one stack in '
  grep -q ' period=7 ' "$SHIM_LOG"
}

@test "a call graph is sampled with precision 0, unless :p asks for more" {
  require_x86 "where the level means something"
  start_hot ready major
  use_shim
  sample --delay=100ms --call-graph=auto
  assert_equal "$(report .precise)" 0
  sample --delay=100ms --call-graph=auto -e cycles:pp
  assert_equal "$(report .precise)" 2
  assert_contains "$(report .caveat)" 'some callers may be wrong'
}

@test "a program that is overwritten in place never gets the names of the other" {
  cd "$TEST_DIR"
  objcopy --redefine-sym burn_major=second_major "$HOT" second
  local script='cp "$0" job; timeout 0.6 ./job major; cp second job; timeout 0.6 ./job major; true'
  sample_command -- sh -c "$script" "$HOT"
  assert_between "$(share burn_major)" 15 85
  assert_between "$(share second_major)" 15 85
}

@test "a program that is overwritten before it is read gets no names, and a notice" {
  cd "$TEST_DIR"
  objcopy --redefine-sym burn_major=second_major "$HOT" second
  cp "$HOT" job
  start_hot ready wait exec ./job major
  start_sampling -e cpu-clock:u
  kill -STOP "$MONITOR"
  kill -USR1 "$PID"
  wait_ticks 10
  stop "$PID"
  cp second job
  kill -CONT "$MONITOR"
  finish_sampling
  assert_hottest 'job+?'
  assert_contains "$(report .caveat)" 'was overwritten'
}

@test "a command's child is sampled though the records of its start were lost" {
  require_cpu_events
  cd "$TEST_DIR"
  mkfifo go
  # The short processes use up the room that is too small for a sample.
  local script='"$0" ready first major & read -r _ <go; seq 150 | xargs -n 1 true; "$0" ready second minor; kill $!'
  "$PMUTOP" --hotspots=all -e cpu-clock:u --call-graph=dwarf --batch=json --output="$REPORTS" -- \
    taskset -c "$(allowed_cpu)" sh -c "$script" "$HOT" 3>&- &
  MONITOR=$!
  STARTED+=("$MONITOR")
  wait_until test -s first
  PID=$((16#$(<first)))
  STARTED+=("$PID")
  kill -STOP "$MONITOR"
  wait_ticks 30
  echo >go
  wait_until test -s second
  PID=$((16#$(<second)))
  STARTED+=("$PID")
  kill -CONT "$MONITOR"
  # It shares a CPU with the first, so this outlasts the second between two scans of /proc.
  wait_ticks 100
  kill "$PID"
  wait_exit "$MONITOR"
  assert_between "$(share burn_minor)" 5 95
}
