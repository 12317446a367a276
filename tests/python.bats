# Python's own frames. PYTHONS may list the interpreters to try, with spaces between.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too; each test sets its own.

load support/helpers
load support/hot
load support/runtime

PROGRAM_PY=$BATS_TEST_DIRNAME/python/split.py
# shellcheck disable=SC2034 # sample_until reads it.
DELAYS=(1s 3s 9s 27s)

# Sets FOUND to the interpreters, and PYTHON to the first.
find_pythons() {
  local name
  FOUND=()
  for name in ${PYTHONS:-/usr/bin/python3 /usr/bin/python3.? /usr/bin/python3.??}; do
    [[ -x $name && " ${FOUND[*]} " != *" $(realpath "$name") "* ]] || continue
    "$name" -c 'import sys; sys.exit(not 9 <= sys.version_info.minor <= 14)' || continue
    FOUND+=("$(realpath "$name")")
  done
  ((${#FOUND[@]})) || skip "needs Python 3.9 to 3.14"
  PYTHON=${FOUND[0]}
}

start_python() {
  install -m 666 /dev/null "$TEST_DIR/ready"
  install -m 644 "$PROGRAM_PY" "$TEST_DIR/split.py"
  start "${AS_USER[@]}" "${WRAPPER[@]}" "$PYTHON" "$TEST_DIR/split.py" "$TEST_DIR/ready" "$1"
  wait_until test -s "$TEST_DIR/ready"
}

runtime() { echo "$PYTHON"; }
stacks() { sed 's/ (split.py)//g' "$TEST_DIR/folded"; }
line_with() { grep -n "$1" "$PROGRAM_PY" | cut -d: -f1; }

require_exact() {
  start_python split
  sample_until ';leaf ' 1 -e cpu-clock
  stop "$PID"
  ! grep -q 'Without BPF' "$TEST_DIR/notices" || skip "needs BPF"
}

# The weight is that of 1,400 samples, for which 5 points are over four standard deviations.
assert_split() {
  start_python split
  sample_until ';leaf[ ;]' 1400000000 -e cpu-clock
  assert_between "$(percent '<module>;repeat;split;major;leaf[ ;]' ';leaf[ ;]')" 70 80
  assert_between "$(percent '<module>;repeat;split;minor;leaf[ ;]' ';leaf[ ;]')" 20 30
  assert_equal "$(weight '<module>.*_PyEval')" 0
  stop "$PID"
}

@test "the table of offsets agrees with each Python's headers" {
  find_pythons
  local include checked=0
  for PYTHON in "${FOUND[@]}"; do
    include=$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("include"))')
    if [[ ! -e $include/Python.h ]] || ! command -v cc >/dev/null; then continue; fi
    cc -w -I"$include" -o "$TEST_DIR/layout" "$BATS_TEST_DIRNAME/python/layout.c"
    assert_contains "$(<"$SOURCE_DIR/linux/runtimes/python/versions.c")" "$("$TEST_DIR/layout")"
    checked=1
  done
  ((checked)) || skip "needs a C compiler and Python's headers"
}

@test "a leaf that is called 75% from one function and 25% from another is split so" {
  find_pythons
  for PYTHON in "${FOUND[@]}"; do assert_split; done
}

# Without BPF a sample is dropped unless the sampler gets a CPU within a millisecond.
# bats test_tags=alone
@test "an ordinary user gets the split too, and is told how it was read" {
  find_pythons
  use_ordinary_user
  "${AS_USER[@]}" "$PYTHON" -c '' || skip "that user cannot run $PYTHON"
  [[ $(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null) != [1-3] ]] || skip "Yama forbids it"
  assert_split
  assert_contains "$(<"$TEST_DIR/notices")" "Without BPF"
}

@test "the interpreter's time goes to the Python line, with or without a call graph" {
  find_pythons
  require_exact
  local graph
  for PYTHON in "${FOUND[@]}"; do
    start_python split
    for graph in auto none; do
      sample -e cpu-clock:u --delay=1s --call-graph=$graph
      assert_equal "$(report '[.functions[] | select(.source // "" | startswith("split.py"))][0] | "\(.name) \(.source)"')" \
        "leaf (split.py) split.py:$(line_with 'the hot line')"
    done
    stop "$PID"
  done
}

@test "each thread has its own frames, and a library stands under its Python caller" {
  find_pythons
  require_exact
  for PYTHON in "${FOUND[@]}"; do
    start_python threads
    sample_until ';repeat;größe_計算;leaf[ ;]' 50000000 -e cpu-clock:u
    (($(weight ';threads;repeat;compress;.*deflate') > 0))
    assert_equal "$(weight 'größe_計算.*deflate|<module>.*größe_計算')" 0
    stop "$PID"
  done
}

@test "--interpreter shows the C function between two Python ones" {
  find_pythons
  require_exact
  for PYTHON in "${FOUND[@]}"; do
    start_python callback
    sample_until ';callback;.+;_PyEval_EvalFrameDefault;(.*;)?key;(.*;)?leaf[ ;]' 50000000 -e cpu-clock --interpreter
    stop "$PID"
  done
}

@test "page faults go to the function that makes them, and sleep to the one that sleeps" {
  find_pythons
  require_exact
  start_python faults
  sample_until ';faults;touch[ ;]' 2000 -e page-faults
  assert_between "$(percent ';faults;touch[ ;]' ';faults[ ;]')" 98 100
  stop "$PID"
  start_python doze
  sample_until '<module>;repeat;doze;' 200000 --off-cpu
}

@test "a stack past the limit of depth is marked as cut short" {
  find_pythons
  start_python deep
  sample_until '\[cut short\];(deep;)+leaf[ ;]' 10000000 -e cpu-clock
  assert_equal "$(weight '<module>.*;leaf[ ;]')" 0
}

@test "a Python in another PID namespace has its frames" {
  find_pythons
  require_namespaces
  WRAPPER=(unshare --mount --pid --fork --kill-child --mount-proc)
  start_python split
  PID=$(pgrep -P "$PID")
  sample_until ';split;major;leaf[ ;]' 10000000 -e cpu-clock
}

@test "a recording keeps the Python frames" {
  find_pythons
  require_exact
  start_python split
  "$PMUTOP" --record="$TEST_DIR/recording" -p "$PID" --sample-rate=499 -d 1s -n 3
  run "$PMUTOP" --replay="$TEST_DIR/recording" --hotspots=all --batch=folded
  assert_contains "$output" ';major (split.py);leaf (split.py)'
}

@test "an unknown version and a free-threaded build get native frames and a notice" {
  local symbols notice
  while IFS='|' read -r symbols notice; do
    echo "char _PyRuntime[64] = {1}, PyCode_Type[64] = {1}; void _PyEval_EvalFrameDefault(void) {} $symbols" \
      >"$TEST_DIR/symbols.c"
    compile "$TEST_DIR/symbols.c"
    mv "$HOT" "$TEST_DIR/python3.x"
    HOT=$TEST_DIR/python3.x start_hot ready major
    sample -e cpu-clock:u
    assert_hottest burn_major
    assert_contains "$(report .caveat)" "PID $PID has no Python frames: $notice"
    stop "$PID"
  done <<'END'
const long Py_Version = 0x036300F0;|Python 3.99 is not supported.
const long Py_Version = 0x030D00F0; void _Py_DecRefShared(void) {}|free-threaded Python 3.13 is not supported.
|it is older than 3.9.
END
}

@test "i shows the interpreter's frames on the screen, and hides them again" {
  find_pythons
  start_python split
  tui_start 120x40 -p "$PID"
  tui_wait "$PID"
  tui_keys f
  tui_wait 'leaf \(split.py\)'
  tui_keys i
  tui_wait "own frames are shown"
  tui_wait _PyEval_EvalFrameDefault
  tui_keys i
  tui_wait "own frames are hidden"
}
