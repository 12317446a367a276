# For the tests of sampling, after helpers.bash: starts hot_workload.c, samples it and reads the report.
# shellcheck disable=SC2016,SC2034,SC2153 # jq has variables too; the tests read and set these.

setup() {
  common_setup
  require_perf
  HOT=$SUPPORT/hot_workload PERF_MAP=''
}

teardown() {
  [[ -z $PERF_MAP ]] || rm -f "$PERF_MAP"
  common_teardown
}

# start_hot STEP...: `ready` among the steps is where the test goes on. "${WRAPPER[@]}" runs it.
start_hot() {
  local step steps=()
  install -m 666 /dev/null "$TEST_DIR/ready"
  for step; do
    steps+=("$step")
    [[ $step != ready ]] || steps+=("$TEST_DIR/ready")
  done
  start "${AS_USER[@]}" "${WRAPPER[@]}" "$HOT" "${steps[@]}"
  wait_until test -s "$TEST_DIR/ready"
}

# Starts code that only a perf map can name, and sets ADDRESS and PERF_MAP.
start_jit() {
  install -m 666 /dev/null "$TEST_DIR/address"
  start_hot ready jit "$TEST_DIR/address"
  wait_until test -s "$TEST_DIR/address"
  ADDRESS=$(<"$TEST_DIR/address") PERF_MAP=/tmp/perf-$PID.map
}

# Prints a CPU that the tests may run on. The kernel counts a ring's lost records only when it next
# writes to that ring, so a test of that count pins its workload.
allowed_cpu() { awk '{ print $39 }' /proc/self/stat; }

sample() { "$PMUTOP" --hotspots="$PID" --batch=json --delay=400ms "$@" >"$REPORTS"; }

# The rings take one descriptor for each CPU, and so does each thread.
wait_attached() { wait_until has_perf_descriptors "$1" -ge $((2 * $(getconf _NPROCESSORS_ONLN))); }

start_sampling() {
  "$PMUTOP" --hotspots="$PID" --batch=json --delay=60s "$@" >"$REPORTS" 3>&- &
  MONITOR=$!
  STARTED+=("$MONITOR")
  wait_attached "$MONITOR"
}

# A signal ends the sampling early, with a report.
finish_sampling() {
  kill -TERM "$MONITOR"
  wait_exit "$MONITOR"
  assert_equal "$STATUS" 0
}

# Lets the workload past its `wait` once sampling has begun.
sample_what_follows() {
  start_sampling "$@"
  kill -USR1 "$PID"
  wait_ticks 30
  finish_sampling
}

ticks() { awk '{ print $14 + $15 }' "/proc/$PID/stat"; }
has_ticks() { (($(ticks) >= $1)); }
# Until the workload has run for that many more hundredths of a second.
wait_ticks() { wait_until has_ticks $(($(ticks) + $1)); }

share() { report --arg name "$1" '[.functions[] | select(.name == $name).percent] | add // 0'; }
hottest() { report ".functions[0].$1"; }
assert_hottest() { assert_equal "$(hottest name)" "$1" && assert_between "$(hottest percent)" 80 100; }
assert_offset_in() { [[ $(hottest name) =~ ^$1\+0x[0-9a-f]+$ ]] || fail "not an offset in $1"; }

# compile OPTION...: makes HOT a build of the workload with those options.
compile() {
  command -v cc >/dev/null || skip "needs a C compiler"
  HOT=$TEST_DIR/program
  cc -D_GNU_SOURCE -O2 -pthread -o "$HOT" "$SOURCE_DIR/tests/support/hot_workload.c" "$@" -ldl
}

copy_workload() { install "$HOT" "$TEST_DIR/program" && HOT=$TEST_DIR/program; }

require_libdw() { [[ $(report .caveat) != *libdw* ]] || skip "built without libdw"; }
require_x86() { [[ $(uname -m) == x86_64 ]] || skip "needs x86-64, $1"; }
require_namespaces() { unshare --mount --pid --fork true 2>/dev/null || skip "needs namespaces"; }

line_of() { grep -n "^BURNER($1" "$SOURCE_DIR/tests/support/hot_workload.c" | cut -d: -f1; }

# A writer waits in open() until anyone opens the FIFO to read, and then leaves a mark.
watch_fifo() {
  local PID
  mkfifo -m 666 "$1"
  start bash -c 'exec 4>"$1" && : >"$2"' - "$1" "$TEST_DIR/opened"
  wait_until grep -q '^State:.S' "/proc/$PID/status"
}

assert_fifo_unopened() { [[ ! -e $TEST_DIR/opened ]] || fail "the FIFO was opened"; }
