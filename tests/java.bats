# HotSpot's own frames. JAVAS may list the `java` programs to try, with spaces between.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too; each test sets its own.

load support/helpers
load support/hot
load support/runtime

PROGRAM_JAVA=$BATS_TEST_DIRNAME/java/Split.java
CLASSES=$BATS_FILE_TMPDIR/classes
DELAYS=(500ms 1500ms 5s 25s)

# Sets FOUND to a `java` of each supported version, and JAVA to the first.
find_javas() {
  local name version versions=''
  require_x86 "where Java's frames can be read"
  FOUND=()
  for name in ${JAVAS:-/usr/lib/jvm/*/bin/java}; do
    [[ -x $name ]] || continue
    name=$(realpath "$name")
    version=$(sed -nE 's/^JAVA_VERSION="(17|21|25)[."].*/\1/p' "${name%/bin/java}/release")
    [[ -n $version && $versions != *" $version"* && -x ${name}c ]] || continue
    versions+=" $version"
    FOUND+=("$name")
  done
  ((${#FOUND[@]})) || skip "needs a JDK of version 17, 21 or 25"
  JAVA=${FOUND[0]}
  [[ -e $CLASSES/Split.class ]] || "${JAVA}c" --release 17 -d "$CLASSES" "$PROGRAM_JAVA"
  install -m 644 "$CLASSES"/*.class "$TEST_DIR"
}

# start_java WORKLOAD OPTION...
start_java() {
  install -m 666 /dev/null "$TEST_DIR/ready"
  start "$JAVA" -XX:-UsePerfData "${@:2}" -cp "$TEST_DIR" Split "$TEST_DIR/ready" "$1"
  wait_until test -s "$TEST_DIR/ready"
}

runtime() { echo "${JAVA:-$HOT}"; }
stacks() { sed 's/Split\.//g' "$TEST_DIR/folded"; }
# Each stack with only the workload's methods and the mark of a cut.
own_frames() {
  sed -E 's/ [0-9]+$//; s/^[^;]*//; s/;(Split\.([^;]*)|(\[cut short\]))/\n\2\3/g; s/;[^\n]*//g; s/\n/;/g' "$TEST_DIR/folded"
}
line_with() { grep -n "$1" "$PROGRAM_JAVA" | cut -d: -f1; }

CALLERS=';JavaMain;.*;main;repeat;run'

assert_shares() {
  assert_between "$(percent "$CALLERS;split;major;leaf[ ;]" ';leaf[ ;]')" 70 80
  assert_between "$(percent "$CALLERS;split;minor;leaf[ ;]" ';leaf[ ;]')" 20 30
}

# The weight is that of 1,400 samples, for which 5 points are over four standard deviations.
assert_split() {
  start_java split "$@"
  sample_until ';leaf[ ;]' 350000000 -e cpu-clock --sample-rate=3999
  assert_shares
  stop "$PID"
}

# With one CPU the default collector is another, for which counted loops have no polls.
@test "a compiled and inlined leaf that is called 75% from one method and 25% from another is split so" {
  find_javas
  for JAVA in "${FOUND[@]}"; do assert_split -XX:+UseG1GC -Xbatch; done
  assert_contains "$(<"$TEST_DIR/notices")" DebugNonSafepoints
}

@test "an interpreted leaf is split so too" {
  find_javas
  for JAVA in "${FOUND[@]}"; do assert_split -Xint; done
}

@test "with DebugNonSafepoints a loop without a poll has its inlined methods, and no notice" {
  find_javas
  assert_split -XX:+UseSerialGC -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints
  assert_lacks "$(<"$TEST_DIR/notices")" DebugNonSafepoints
}

@test "samples in half-built frames have their true callers or none" {
  find_javas
  for JAVA in "${FOUND[@]}"; do
    # Calls then go from compiled code to interpreted code and back.
    start_java calls -Xbatch -XX:-Inline -XX:CompileCommand=quiet -XX:CompileCommand=exclude,Split::left
    sample_until ';tiny ' 5000000 -e cpu-clock:u --sample-rate=3999
    stop "$PID"
    assert_equal "$(own_frames | grep -E ';(calls|right|left|tiny)' |
      grep -vxE ';main;repeat;run;calls(;right(;left(;tiny)?)?)?|;\[cut short\];[a-z]+')" \
      ''
    assert_contains "$(own_frames)" ';main;repeat;run;calls;right;left;tiny'
    assert_between "$(percent "$CALLERS;calls" '^java;')" 85 100
  done
}

@test "a caller that waits to be deoptimised keeps its place" {
  find_javas
  for JAVA in "${FOUND[@]}"; do
    start_java retire -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Split::outlive
    sample_until ';JavaMain;.*;main;retire;assume;outlive;' 50000000 -e cpu-clock
    stop "$PID"
  done
}

@test "a virtual thread has its own frames, and is cut short below them" {
  find_javas
  JAVA=${FOUND[-1]}
  [[ $("$JAVA" --version) != *' 17.'* ]] || JAVA=${FOUND[0]}
  [[ $("$JAVA" --version) != *' 17.'* ]] || skip "needs Java 21 or 25"
  start_java virtual -XX:+UseG1GC
  sample_until '\[cut short\];jdk.internal.vm.Continuation.enter;.*;split;major;leaf[ ;]' 50000000 -e cpu-clock
}

@test "an ordinary user gets the split for their own command" {
  find_javas
  use_ordinary_user
  "${AS_USER[@]}" "$JAVA" --version || skip "that user cannot run $JAVA"
  install -m 666 /dev/null "$TEST_DIR/ready"
  "$PMUTOP" --hotspots=all --batch=folded -e cpu-clock --sample-rate=3999 -- "$JAVA" -XX:-UsePerfData \
    -XX:+UseG1GC -Drounds=100000 -cp "$TEST_DIR" Split "$TEST_DIR/ready" split 2>"$TEST_DIR/folded"
  assert_shares
}

@test "a user who may not read the JVM's memory is told so" {
  find_javas
  start_java split
  use_ordinary_user --inh-caps=+perfmon --ambient-caps=+perfmon
  sample_until '\[cut short\];\[jit\] ' 10000000 -e cpu-clock:u
  assert_contains "$(<"$TEST_DIR/notices")" "PID $PID has no Java frames: reading its memory takes the right"
}

@test "where the JVM's memory is closed, its command line says whether frame pointers can be followed" {
  find_javas
  start_java split -XX:+PreserveFramePointer
  local preserving=$PID
  start_java split
  use_ordinary_user --inh-caps=+perfmon --ambient-caps=+perfmon
  sample_until ';\[jit\] ' 10000000 -e cpu-clock:u --call-graph=fp
  assert_equal "$(percent '^[^;]*;\[cut short\];\[jit\] ' ';\[jit\] ')" 100
  assert_contains "$(<"$TEST_DIR/notices")" "only if it was started with -XX:+PreserveFramePointer."
  stop "$PID"
  PID=$preserving
  sample_until ';JavaMain;.*;\[jit\] ' 10000000 -e cpu-clock:u --call-graph=fp
}

@test "methods have their lines, with a call graph and without" {
  find_javas
  start_java split -Xint
  sample -e cpu-clock:u --call-graph=auto
  assert_equal "$(hottest name) $(hottest source)" "Split.leaf Split.java:$(line_with 'the hot line')"
  # The first samples copy no stack, and so cannot name an interpreted method.
  local delay
  for delay in "${DELAYS[@]}"; do
    sample -e cpu-clock:u --delay="$delay"
    [[ $(hottest name) != Split.leaf ]] || break
  done
  assert_equal "$(hottest name) $(hottest source)" "Split.leaf Split.java:$(line_with 'the hot line')"
  assert_contains "$(report .caveat)" 'Some interpreted Java methods have no name; --call-graph=auto'
  stop "$PID"
  start_java split -XX:+UseG1GC -Xbatch
  sample -e cpu-clock:u --call-graph=none
  assert_equal "$(hottest name) $(hottest source)" "Split.leaf Split.java:$(line_with 'the hot line')"
}

@test "without a call graph an interpreted method has its name, and no callers" {
  find_javas
  for JAVA in "${FOUND[@]}"; do
    start_java split -Xint
    sample_until ';leaf ' 50000000 -e cpu-clock:u --call-graph=none
    stop "$PID"
    assert_equal "$(weight ';.*;leaf ')" 0
  done
}

@test "page faults go to the method that makes them, and a library stands under its Java caller" {
  find_javas
  start_java faults
  sample_until "$CALLERS;faults;touch[ ;]" 2000 -e page-faults
  stop "$PID"
  start_java compress
  sample_until "$CALLERS;compress;java.util.zip.Deflater.deflate;.*;Java_java_util_zip_Deflater_deflate" \
    50000000 -e cpu-clock
}

@test "sleep goes to the method that sleeps" {
  find_javas
  start_java doze
  sample_until . 1 --off-cpu
  ! grep -q 'need kernel-mode sampling' "$TEST_DIR/notices" || skip "needs kernel-mode sampling"
  (($(weight "$CALLERS;doze;java.lang.Thread.sleep") > 0)) ||
    sample_until "$CALLERS;doze;java.lang.Thread.sleep" 1 --off-cpu
  sample --off-cpu
  report -e 'any(.functions[]; .name == "Split.doze" and .percent > 0)' >/dev/null
}

@test "a stack that is deeper than its copy is marked as cut short" {
  find_javas
  start_java deep -Xint
  sample_until '\[cut short\];(deep;){50,}leaf[ ;]' 10000000 -e cpu-clock
  assert_equal "$(weight 'main;.*;leaf[ ;]')" 0
}

@test "a recording keeps the Java frames" {
  find_javas
  start_java split -Xint
  "$PMUTOP" --record="$TEST_DIR/recording" -p "$PID" --sample-rate=499 -d 500ms -n 3
  run "$PMUTOP" --replay="$TEST_DIR/recording" --hotspots=all --batch=folded
  assert_contains "$output" ';Split.split;Split.major;Split.leaf'
}

# start_version_99 OPTION...: a stand-in for a JVM, whose generated code is `named`.
start_version_99() {
  require_x86 "where Java's frames can be read"
  compile -fno-omit-frame-pointer "$@" "$BATS_TEST_DIRNAME/java/version_99.c"
  mv "$HOT" "$TEST_DIR/libjvm.so"
  HOT=$TEST_DIR/libjvm.so start_jit
  echo "$ADDRESS 100 named" >"$PERF_MAP"
}

assert_no_callers() {
  sample_until ';named ' 10000000 -e cpu-clock:u "$@"
  assert_equal "$(percent '^[^;]*;\[cut short\];named ' ';named ')" 100
  assert_contains "$(<"$TEST_DIR/notices")" "The callers of Java code are unknown."
}

@test "an unknown version gets a notice, and its perf map gives names but no callers" {
  start_version_99
  assert_no_callers
  assert_contains "$(<"$TEST_DIR/notices")" "PID $PID has no Java frames: HotSpot 99 is not supported."
  assert_no_callers --call-graph=fp
}

@test "frame pointers are followed through an unknown version whose flag says that it keeps them" {
  start_version_99 -DPRESERVE_FRAME_POINTER=1
  assert_no_callers
  sample_until ';main;(.*;)?named ' 10000000 -e cpu-clock:u --call-graph=fp
}
