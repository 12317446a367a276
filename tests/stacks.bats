# --hotspots with call graphs, off the CPU, and on more than one process.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034 # jq has variables too; each test sets its own, for hot.bash.

load support/helpers
load support/hot

fold() { "$PMUTOP" --batch=folded --delay=400ms "$@" >"$REPORTS"; }
fold_pid() { fold --hotspots="$PID" -e cpu-clock:u "$@"; }

# Gets enough samples for a split, however loaded the machine is.
fold_until_ticks() {
  start_sampling -e cpu-clock:u --batch=folded "$@"
  wait_ticks 160
  finish_sampling
}

# weight_of REGEX: of the stacks that match. They get a semicolon at each end first.
weight_of() {
  REGEX=$1 awk '{ weight = $NF; sub(/ [0-9]+$/, "") }
    ";" $0 ";" ~ ENVIRON["REGEX"] { sum += weight } END { printf "%.0f\n", sum }' "$REPORTS"
}

# share_of REGEX [OF_REGEX]
share_of() { jq -n "100 * $(weight_of "$1") / $(weight_of "${2-.}")"; }
assert_share() { assert_between "$(share_of "$1")" "$2" "$3" || fail "of $1 in:" "$(head -n 20 "$REPORTS")"; }

require_tables() {
  [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "needs x86-64 or 64-bit Arm"
  sample --call-graph=auto --delay=100ms
  require_libdw
}

require_kernel_samples() {
  sample -e cpu-clock --delay=10ms
  [[ $(report .scope) == user+kernel ]] || skip "may not sample the kernel"
  ! grep -qm1 '^0* T _stext' /proc/kallsyms || skip "may not see the kernel's addresses"
}

assert_split() {
  assert_share ";main;.*;$1_often;(.*;)?shared_leaf;\$" 70 80
  assert_share ";main;.*;$1_seldom;(.*;)?shared_leaf;\$" 20 30
  assert_share 'cut short' 0 1
}

@test "a leaf is split 75 to 25 between its callers, with and without frame pointers" {
  local build mode
  for build in -fomit-frame-pointer:dwarf -fno-omit-frame-pointer:fp; do
    compile "${build%:*}"
    start_hot ready callers
    require_tables
    for mode in auto "${build#*:}"; do
      fold_until_ticks --call-graph="$mode"
      assert_split call
    done
    stop "$PID"
  done
}

@test "the same through the C library's qsort" {
  local option
  for option in -fomit-frame-pointer -fno-omit-frame-pointer; do
    compile "$option"
    start_hot ready sorters
    require_tables
    fold_until_ticks
    assert_split sort
    stop "$PID"
  done
}

@test "JSON gives totals and callers only with a call graph" {
  start_hot ready callers
  require_tables
  fold_until_ticks --batch=json --call-graph=auto
  assert_hottest shared_leaf
  assert_equal "$(hottest 'callers[0].name')" call_often
  assert_between "$(report '.functions[] | select(.name == "call_often").total_percent')" 70 80
  sample -e cpu-clock:u
  assert_equal "$(report '[.functions[] | select(.name == "call_often" and .samples == 0)] | length')" 0
  assert_equal "$(hottest callers)" null
}

@test "any event has stacks" {
  start_hot ready faults
  require_tables
  fold --hotspots="$PID" -e page-faults:u --delay=3s
  assert_share ';main;.*;faults;fault_often;$' 65 95
}

@test "kernel frames follow the user frames that entered the kernel" {
  start_hot ready kernel
  require_tables
  require_kernel_samples
  fold --hotspots="$PID" -e cpu-clock
  assert_share ';kernel;(.*;)?[^;]*getrandom;.*sys_getrandom;' 90 100
}

@test "inlined functions are frames in a call graph, and belong to their host without one" {
  start_hot ready inlined
  require_tables
  fold_pid
  assert_share ';inline_host;outer_part;inner_part;$' 95 100
  sample -e cpu-clock:u
  assert_hottest inline_host
}

@test "a stack goes on through a signal handler and from the vDSO" {
  start_hot ready handler
  require_tables
  fold_pid
  assert_share ';main;.*;interrupted;.*;on_signal;burn_major;$' 80 100
  stop "$PID"
  start_hot ready clock
  fold_pid
  assert_share ';main;.*;read_clock;clock_gettime;[^;]*clock_gettime;$' 5 100
  assert_share 'cut short' 0 1
}

@test "a stack that is deeper than the copy is marked, unless frame pointers or dwarf reach its root" {
  compile -fomit-frame-pointer
  start_hot ready deep
  require_tables
  fold_pid
  assert_share '^;program;\[cut short\];descend;.*;burn_major;$' 95 100
  fold_pid --call-graph=fp
  assert_share '^;program;\[cut short\];(descend;)+burn_major;$' 95 100
  fold_pid --call-graph=dwarf
  assert_share '^;program;_start;.*;main;.*;descend;burn_major;$' 95 100
  stop "$PID"
  compile -fno-omit-frame-pointer
  start_hot ready deep
  fold_pid
  assert_share ";main;.*;$(printf 'descend;%.0s' {1..40})burn_major;\$" 95 100
}

@test "when samples are lost the rate is lowered, and a caveat says so" {
  start_hot pin "$(allowed_cpu)" ready callers
  require_tables
  start_sampling -e cpu-clock:u --call-graph=dwarf
  kill -STOP "$MONITOR"
  wait_ticks 60
  kill -CONT "$MONITOR"
  wait_ticks 60
  finish_sampling
  assert_contains "$(report .caveat)" 'the rate was lowered to'
  assert_between "$(report .lost)" 10 10000
  assert_hottest shared_leaf
}

@test "the largest total shares of xz agree with perf record within 5 points" {
  perf --version >/dev/null 2>&1 || skip "needs perf"
  command -v xz >/dev/null || skip "needs xz"
  # Both sample the same stretch of the same run.
  start prlimit --cpu=60 xz -T1 -c /dev/urandom >/dev/null
  wait_ticks 5
  require_tables
  local xz=$PID perf
  start perf record -q -N --no-bpf-event -e cpu-clock:u -F 1999 --call-graph dwarf -p "$xz" \
    -o "$TEST_DIR/perf.data" -- "$PMUTOP" --hotspots="$xz" -e cpu-clock:u --call-graph=auto \
    --sample-rate=1999 --batch=json --delay=60s >"$REPORTS"
  perf=$PID PID=$xz
  wait_until pgrep -xP "$perf" pmutop >/dev/null
  MONITOR=$(pgrep -xP "$perf" pmutop)
  STARTED+=("$MONITOR")
  wait_attached "$MONITOR"
  # With 4,000 samples each, 5 points are over four standard deviations of the difference.
  wait_ticks 200
  kill -TERM "$MONITOR"
  wait_exit "$perf"
  forget "$MONITOR"
  # perf gives code without a symbol by address, so a frame is matched by the function's start.
  perf script -i "$TEST_DIR/perf.data" --no-inline -F ip,dso >"$TEST_DIR/frames" 2>/dev/null
  [[ $(grep -c libc "$TEST_DIR/frames") -gt 100 ]] || skip "needs a perf that unwinds"
  local name object total compared=0
  while IFS=$'\t' read -r name object total; do
    assert_between "$(jq -n "$total - $(perf_total "$name" "$object")")" -5 5 || fail "for $name"
    compared=$((compared + 1))
  done < <(report '[.functions[] | select(.name | test("\\+0x|^lzma_"))] |
    sort_by(-.total_percent)[:10][] | [.name, .object, .total_percent] | @tsv')
  assert_equal "$compared" 10
}

# perf_total NAME OBJECT: the share of perf's stacks with a frame in that function.
perf_total() {
  local start=${1##*+0x} range
  [[ $1 == *+0x* ]] || start=$(nm -D "$2" | awk -v name="$1" '$3 ~ "^" name "(@|$)" { print $1; exit }')
  range=$(readelf --debug-dump=frames "$2" | grep -om1 "pc=$(printf %016x "0x$start")\.\..*")
  awk -v RS= -v object="($2)" -v low="x${range:3:16}" -v high="x${range:21}" '{
      for (i = 1; i < NF; i += 2) {
        address = "x" substr("0000000000000000", length($i) + 1) $i
        if ($(i + 1) == object && address >= low && address < high) { hits++; break }
      }
    } END { print 100 * hits / NR }' "$TEST_DIR/frames"
}

@test "sleeps of 30 and 10 ms are split 75 to 25, and add up to the time that passed" {
  start_hot ready naps
  require_tables
  require_kernel_samples
  fold --hotspots="$PID" --off-cpu --delay=2s
  assert_between "$(share_of ';main;.*;nap_long;.*nanosleep' ';nap_')" 70 80
  assert_share ';nap_' 50 100
  assert_between "$(weight_of .)" 1800000 3000000
}

@test "waiting for a CPU is not sleep, whether after preemption or after waking" {
  require_two_cpus
  start_hot pin "${CPUS[0]}" ready major
  start_hot pin "${CPUS[0]}" ready major
  require_kernel_samples
  fold --hotspots="$PID" --off-cpu
  assert_share '^;hot_workload;\[waiting for a CPU\];$' 99 100
  assert_between "$(weight_of .)" 100000 2000000
  # This one never takes the CPU from the other two when it wakes.
  WRAPPER=(chrt --batch 0 nice -n 19)
  start_hot pin "${CPUS[0]}" ready wait naps
  # The scheduler adds a wait to its sum when the wait ends, so the thread is at rest at both ends.
  wait_until is_in_state S
  local before waited
  before=$(run_delay) || skip "needs schedstat"
  start_sampling --off-cpu --batch=folded
  kill -USR1 "$PID"
  wait_until has_waited $((before + 200000))
  kill -STOP "$PID"
  wait_until is_in_state T
  waited=$(($(run_delay) - before))
  finish_sampling
  assert_between "$(weight_of 'waiting for a CPU')" $((waited * 3 / 4)) $((waited + 20000))
}

is_in_state() { [[ $(state_of "$PID") == "$1" ]]; }
run_delay() { awk '{ printf "%.0f\n", $2 / 1000 }' "/proc/$PID/schedstat"; }
has_waited() { (($(run_delay) >= $1)); }

@test "a thread that sleeps throughout is under its system call and WCHAN, and is not disturbed" {
  start sleep 60
  wait_until grep -q nanosleep "/proc/$PID/wchan"
  [[ $(cat "/proc/$PID/syscall" 2>/dev/null) ]] || skip "may not read the system call"
  local switches
  switches=$(grep ctxt "/proc/$PID/status")
  fold --hotspots="$PID" --off-cpu
  assert_share "^;sleep;\\[asleep\\];clock_nanosleep;$(<"/proc/$PID/wchan");\$" 100 100
  assert_between "$(weight_of .)" 390000 2000000
  assert_same "$(grep ctxt "/proc/$PID/status")" "$switches"
}

@test "without the kernel's stacks, sleep is still timed, and a caveat says what is missing" {
  start_hot ready naps
  sample --off-cpu --scope=user --delay=1s
  assert_contains "$(report .caveat)" 'sleep is shown by system call and WCHAN'
  assert_between "$(report '.functions[] | select(.name == "[asleep]").total_percent')" 50 100
}

@test "records that are lost of busy threads take nothing from one that sleeps on" {
  start_hot pin "$(allowed_cpu)" ready volley
  require_kernel_samples
  wait_until grep -q '^Threads:.3' "/proc/$PID/status"
  local busy=$PID began
  start sleep 60
  wait_until grep -q nanosleep "/proc/$PID/wchan"
  start_sampling --hotspots="$PID,$busy" --off-cpu --batch=folded 2>"$TEST_DIR/notices"
  PID=$busy
  wait_until has_perf_descriptors "$MONITOR" -ge $((5 * $(getconf _NPROCESSORS_ONLN)))
  began=${EPOCHREALTIME/[.,]/}
  kill -STOP "$MONITOR"
  wait_ticks 50
  kill -CONT "$MONITOR"
  wait_ticks 20
  local passed=$((${EPOCHREALTIME/[.,]/} - began))
  finish_sampling
  assert_contains "$(<"$TEST_DIR/notices")" 'samples were lost'
  assert_between "$(weight_of '^;sleep;')" $((passed * 9 / 10)) $((passed + 20000000))
}

@test "an ordinary user gets the stacks of their own process, and its time off the CPU" {
  use_ordinary_user
  require_perf
  HOT=$SUPPORT/hot_workload
  start_hot thread naps ready callers
  require_tables
  fold --hotspots="$PID"
  assert_share ';main;.*;call_(often|seldom);shared_leaf;' 90 100
  fold --hotspots="$PID" --off-cpu
  assert_share 'nanosleep' 10 100
}

@test "several processes are sampled together, and one that is missing is owned up to" {
  start_hot ready minor
  local first=$PID
  start_hot ready mangled
  start_hot ready major
  fold --hotspots="$first,$PID" -e cpu-clock:u
  assert_share ';burn_major;$' 10 90
  assert_share ';burn_(major|minor);$' 99 100
  stop "$first"
  sample --hotspots="$first,$PID"
  assert_hottest burn_major
  assert_contains "$(report .caveat)" "There is no process $first."
}

@test "with --descendants, children that exist and those that come later are sampled" {
  start_hot ready mangled
  start_hot child minor ready wait child major
  "$PMUTOP" --hotspots=all -p "$PID" --descendants -e cpu-clock:u --batch=json --delay=60s >"$REPORTS" 3>&- &
  MONITOR=$!
  STARTED+=("$MONITOR")
  wait_until has_perf_descriptors "$MONITOR" -ge $((3 * $(getconf _NPROCESSORS_ONLN)))
  kill -USR1 "$PID"
  wait_until has_two_children
  PID=$(pgrep -nP "$PID") wait_ticks 20
  finish_sampling
  assert_between "$(share burn_major)" 5 95
  assert_between "$(jq -n "$(share burn_major) + $(share burn_minor)")" 98 100.1
}

has_two_children() { (($(pgrep -cP "$PID") == 2)); }

@test "a user's processes are sampled, those that begin later too, and nobody else's" {
  require_root "to be two users"
  start_hot ready mangled
  local uid=$((50000 + $$ % 10000))
  copy_workload
  AS_USER=(setpriv --reuid="$uid" --regid="$uid" --clear-groups)
  start_hot ready minor
  "$PMUTOP" --hotspots=all -u "$uid" -e cpu-clock:u --batch=json --delay=60s >"$REPORTS" 3>&- &
  MONITOR=$!
  STARTED+=("$MONITOR")
  wait_attached "$MONITOR"
  start_hot ready major
  wait_until has_perf_descriptors "$MONITOR" -ge $((3 * $(getconf _NPROCESSORS_ONLN)))
  wait_ticks 20
  finish_sampling
  assert_between "$(share burn_major)" 2 95
  assert_between "$(jq -n "$(share burn_major) + $(share burn_minor)")" 98 100.1
}

@test "a build is sampled from start to end, with compilers that have ended, and keeps its status" {
  command -v make >/dev/null && command -v cc >/dev/null || skip "needs make and a C compiler"
  cd "$TEST_DIR"
  printf 'all: a b c\n\t@exit 1\na b c:\n\t@cc -D_GNU_SOURCE -O2 -c -o $@ %s\n' \
    "$SOURCE_DIR/tests/support/hot_workload.c" >Makefile
  MAKEFLAGS='' run -2 "$PMUTOP" --hotspots=all -e cpu-clock:u --batch=json --call-graph=auto \
    --output="$REPORTS" -- make -j2
  assert_equal "$(report_count)" 1
  local compiler='[.functions[] | select(.object | test("cc1|clang|LLVM"))]'
  assert_between "$(report "$compiler | map(.percent) | add")" 30 100
  assert_between "$(report "$compiler | map(select(.name | contains(\"+0x\") | not)) | length")" 20 100000
  assert_between "$(share '[unknown]')" 0 1
  assert_equal "$(report '[.functions[].object | select(endswith("/pmutop"))] | length')" 0
}

@test "a container's program is named though it had ended before anything was read" {
  require_namespaces
  mkdir "$TEST_DIR/inside"
  start unshare --mount sh -c 'mount -t tmpfs none "$0" && cp "$1" "$0/program" && : >"$0.ready" &&
    sleep 60; "$0/program" loop 100000000 && : >"$0.done"; exec sleep 60' "$TEST_DIR/inside" "$SUPPORT/workload"
  wait_until test -e "$TEST_DIR/inside.ready"
  wait_until pgrep -xP "$PID" sleep >/dev/null
  start_sampling --descendants -e cpu-clock:u
  wait_until has_open "$(pgrep -P "$MONITOR")" "/proc/$PID"
  kill -STOP "$MONITOR"
  kill "$(pgrep -xP "$PID" sleep)"
  wait_until test -e "$TEST_DIR/inside.done"
  kill -CONT "$MONITOR"
  finish_sampling
  assert_hottest known_loop
}

has_open() { [[ $(find "/proc/$1/fd" -lname "$2") ]]; }

@test "the process that reads symbols is not counted as part of a command" {
  tui_start 250x30 --columns=PID,COMMAND -- "$HOT" major
  tui_wait 'hot_workload major'
  tui_keys f
  tui_wait burn_major
  wait_until pgrep -xP "$TUI" pmutop-names >/dev/null
  # Refreshes go on meanwhile, and an ended process keeps its row for one.
  PID=$(pgrep -xP "$TUI" hot_workload) wait_ticks 200
  tui_keys Escape
  tui_wait 'PID +Command'
  assert_equal "$(tui_capture | grep -cE '^ *[0-9]+ +[^ ]*(pmutop|hot_workload)')" 1
}

@test "a command that cannot be run, and options that do not go together, are clear errors" {
  run -127 "$PMUTOP" --hotspots=all -- "$TEST_DIR/none"
  assert_contains "$output" "$TEST_DIR/none"
  run -2 "$PMUTOP" --hotspots=1 -- true
  assert_contains "$output" '--hotspots=all'
  run -2 "$PMUTOP" --hotspots=1 --call-graph=dwraf
  assert_contains "$output" 'did you mean dwarf?'
  run -2 "$PMUTOP" --batch --off-cpu
  assert_contains "$output" 'does not take --off-cpu'
  run -2 "$PMUTOP" --hotspots=1 --off-cpu -e cycles
  assert_contains "$output" '--off-cpu samples no event'
}
