# --hotspots: sampling a process and naming its functions.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034 # jq has variables too; each test sets its own, for hot.bash.

load support/helpers
load support/hot

@test "80% and 20% on two threads are reported within 5 points" {
  start_hot ready split
  sample -e cpu-clock:u --delay=1s
  assert_between "$(share burn_major)" 75 85
  assert_between "$(share burn_minor)" 15 25
  assert_equal "$(report '[.version, .pid, .event, .scope, .precise, .lost, .fallback] | @csv')" \
    "1,$PID,\"cpu-clock:u\",\"user\",0,0,"
  assert_equal "$(report '[.functions[].samples] | add')" "$(report .samples)"
  assert_near "$(report '[.functions[].percent] | add')" 100 1
}

@test "the shares agree with perf record" {
  perf --version >/dev/null 2>&1 || skip "needs perf"
  start_hot ready split
  wait_until grep -q '^Threads:.3' "/proc/$PID/status"
  perf record -q -N --no-bpf-event -e cpu-clock:u -p "$PID" -o "$TEST_DIR/perf.data" -- sleep 1
  sample -e cpu-clock:u --delay=1s
  local name theirs
  for name in burn_major burn_minor; do
    theirs=$(perf report -i "$TEST_DIR/perf.data" --stdio --sort symbol 2>/dev/null |
      awk -v name="$name" '$3 == name { print $1 + 0 }')
    assert_between "$(jq -n "$(share "$name") - $theirs")" -5 5
  done
}

@test "page-faults names the function that faults, and cpu-clock the one that burns" {
  start_hot ready faults
  sample -e page-faults --delay=1s
  assert_equal "$(hottest name)" fault_often
  assert_between "$(share fault_often)" 65 95
  assert_between "$(share burn_major)" 0 1
  sample -e cpu-clock
  assert_equal "$(hottest name)" burn_major
}

@test "a function comes with its object and source line" {
  start_hot ready major
  sample
  assert_hottest burn_major
  assert_equal "$(hottest object)" "$(realpath "$HOT")"
  require_libdw
  assert_equal "$(hottest source)" "hot_workload.c:$(line_of burn_major)"
}

@test "the text report gives the event, precision, lost samples and --top rows" {
  start_hot ready split
  run -0 "$PMUTOP" --hotspots="$PID" -e cpu-clock:u --delay=400ms --top=1
  assert_contains "$output" "PID $PID on cpu-clock:u (user): "
  assert_contains "$output" " samples, 0 lost"
  assert_contains "${lines[-1]}" burn_major
  assert_lacks "$output" burn_minor
}

@test "a process that sleeps has no samples" {
  start_hot ready
  wait_until grep -q '^State:.S' "/proc/$PID/status"
  sample --delay=100ms
  assert_equal "$(report '[.samples, .functions] | tojson')" '[0,[]]'
}

@test "the most precise sampling is asked for, and the level granted is shown" {
  require_x86 "where the level means something"
  start_hot ready major
  use_shim
  sample --delay=200ms
  assert_equal "$(report '[.precise, .fallback] | @csv')" 3,
  sample --delay=200ms -e cycles:pp
  assert_equal "$(report .precise)" 2
  use_shim precise:2=EOPNOTSUPP
  sample
  assert_equal "$(report '[.precise, .fallback] | @csv')" 1,
  assert_hottest burn_major
  use_shim precise:1=EINVAL
  sample --delay=200ms -e cycles:ppp
  assert_equal "$(report '[.event, .precise, .fallback] | @csv')" '"cycles:ppp",0,'
}

@test "precise sampling that refuses to exclude guests, as AMD's does, is used all the same" {
  require_x86 "where the level means something"
  start_hot ready major
  use_shim precise:3=EOPNOTSUPP precise:1+guest=cpu-clock precise:1=EINVAL
  sample
  assert_equal "$(report '[.precise, .fallback] | @csv')" 2,
  assert_hottest burn_major
}

@test "an event that is missing or cannot be sampled falls back to cpu-clock, and says so first" {
  start_hot ready major
  local rule
  for rule in hardware=ENOENT hardware+sampling=EOPNOTSUPP; do
    use_shim "$rule"
    sample -e cycles
    assert_equal "$(report .event)" cpu-clock
    assert_contains "$(report .fallback)" "cycles cannot be sampled"
    assert_hottest burn_major
  done
  run -0 "$PMUTOP" --hotspots="$PID" -e cycles --delay=100ms
  assert_contains "${lines[0]}" "WARNING: cycles cannot be sampled"
}

@test "a CPU that lacks the event is left out, with a caveat" {
  require_two_cpus
  start_hot pin "${CPUS[0]}" thread major pin "${CPUS[1]}" ready minor
  use_shim "hardware+sampling+cpu:${CPUS[1]}=ENOENT"
  sample -e cycles
  assert_hottest burn_major
  assert_equal "$(share burn_minor)" 0
  assert_contains "$(report .caveat)" "Some CPUs cannot sample"
}

@test "samples that do not fit in the ring are counted as lost" {
  start_hot pin "$(allowed_cpu)" ready major
  # Refusing the large rings leaves smaller ones, which fill while the monitor is stopped.
  use_shim
  SHIM_FAIL=mmap:1:EPERM start_sampling
  kill -STOP "$MONITOR"
  wait_ticks 170
  kill -CONT "$MONITOR"
  wait_ticks 40
  finish_sampling
  assert_between "$(report .lost)" 100 "$(($(ticks) * 21))"
  assert_hottest burn_major
}

@test "a ring that cannot be mapped is a clear failure" {
  start_hot ready major
  use_shim
  SHIM_FAIL=mmap:1+:EPERM run -1 "$PMUTOP" --hotspots="$PID"
  assert_contains "$output" "cannot map a sampling ring"
  assert_contains "$output" perf_event_mlock_kb
}

@test "a process that is gone or forbidden is a clear failure" {
  start_hot ready major
  use_shim others=EACCES
  run -1 "$PMUTOP" --hotspots="$PID"
  assert_contains "$output" "cannot sample process $PID: permission denied"
  stop "$PID"
  run -1 "$PMUTOP" --hotspots="$PID"
  assert_contains "$output" "no such process"
}

@test "a thread that starts later is sampled, and a forked child is not" {
  local rule
  for rule in '' inherit-thread=EINVAL; do
    use_shim $rule
    start_hot ready wait child minor thread major
    sample_what_follows -e cpu-clock:u
    assert_hottest burn_major
    assert_equal "$(share burn_minor)" 0
    stop "$PID"
  done
}

@test "short threads are sampled" {
  start_hot ready churn
  sample -e cpu-clock:u
  assert_hottest burn_minor
}

@test "a process whose main thread has exited is sampled and named" {
  start_hot thread major ready leave
  wait_until grep -q '^State:.Z' "/proc/$PID/status"
  sample
  assert_hottest burn_major
}

@test "a process that ends meanwhile keeps its names" {
  start_hot ready major
  start_sampling
  wait_ticks 30
  stop "$PID"
  finish_sampling
  assert_hottest burn_major
}

@test "with too few descriptors the busy thread is sampled, and the rest are owned up to" {
  start_hot sleepers 200 thread major ready
  (ulimit -n $((64 + 4 * $(getconf _NPROCESSORS_ONLN))) && sample)
  assert_hottest burn_major
  assert_contains "$(report .caveat)" "of 202 threads are sampled: too few file descriptors"
}

@test "a program at a fixed address, without debug information, is named" {
  compile -no-pie -fno-pie
  start_hot ready major
  sample
  assert_hottest burn_major
  assert_equal "$(hottest source)" ""
}

@test "a library that is loaded later is named" {
  compile -shared -fPIC
  HOT=$SUPPORT/hot_workload
  start_hot ready wait library "$TEST_DIR/program"
  sample_what_follows
  assert_hottest burn_minor
  assert_equal "$(hottest object)" "$TEST_DIR/program"
}

@test "after an exec the same addresses get the new program's names" {
  compile -no-pie -fno-pie
  objcopy --redefine-sym burn_major=after_exec "$HOT" "$TEST_DIR/second"
  start_hot thread major ready wait exec "$TEST_DIR/second" major
  start_sampling
  wait_ticks 20
  kill -USR1 "$PID"
  wait_ticks 30
  finish_sampling
  assert_between "$(share burn_major)" 1 90
  assert_between "$(share after_exec)" 10 99
  assert_equal "$(share '[unknown]')" 0
}

@test "a notice says that sampling stopped at a setuid exec, and none comes at an exit" {
  install_setuid "$HOT"
  start_hot ready wait exec "$SETUID" major
  sample_what_follows
  assert_contains "$(report .caveat)" 'Sampling has stopped'
  stop "$PID"
  start_hot ready major
  start_sampling
  wait_ticks 10
  stop "$PID"
  finish_sampling
  assert_lacks "$(report .caveat)" 'Sampling has stopped'
}

@test "a stripped program shows one object and offset for each function" {
  compile -s
  start_hot ready split
  sample -e cpu-clock:u
  assert_offset_in program
  assert_between "$(hottest percent)" 70 90
}

@test "a separate debug file is used, but not that of another build" {
  compile -g -Wl,--build-id
  objcopy --only-keep-debug "$HOT" "$HOT.debug"
  objcopy --strip-all --add-gnu-debuglink="$HOT.debug" "$HOT"
  start_hot ready major
  sample
  assert_hottest burn_major
  cp "$SUPPORT/hot_workload" "$HOT.debug"
  sample
  assert_offset_in program
}

@test "a deleted program keeps its own names, and never gets those of its successor" {
  copy_workload
  start_hot ready major
  rm "$HOT"
  objcopy --redefine-sym burn_major=successor "$SUPPORT/hot_workload" "$HOT"
  cp "$HOT" "$HOT (deleted)"
  sample
  assert_hottest burn_major
  assert_equal "$(hottest object)" "$HOT (deleted)"
}

@test "a deleted library is named with the right to read it, and else shows object and offset" {
  compile -shared -fPIC
  local library=$HOT privileged=$PMUTOP
  use_ordinary_user
  require_perf
  HOT=$SUPPORT/hot_workload
  start_hot ready library "$library"
  wait_until grep -q "$library" "/proc/$PID/maps"
  cp "$library" "$library (deleted)"
  rm "$library"
  sample
  assert_offset_in program
  assert_equal "$(hottest object)" "$library (deleted)"
  assert_contains "$(report .caveat)" "deleted or unreadable"
  if cat "/proc/$PID/map_files/"* >/dev/null 2>&1; then
    PMUTOP=$privileged sample
    assert_hottest burn_minor
  fi
}

@test "a program in another mount namespace is named" {
  require_namespaces
  mkdir "$TEST_DIR/inside"
  cp "$SUPPORT/workload" "$TEST_DIR/inside/program"
  WRAPPER=(unshare --mount sh -c
    'mount -t tmpfs none "$0" && cp "$1" "$0/program" && shift && exec "$0/program" "$@"'
    "$TEST_DIR/inside")
  start_hot ready major
  sample
  assert_hottest burn_major
  assert_equal "$(hottest object)" "$TEST_DIR/inside/program"
}

@test "a program on overlayfs, where stat and the memory map disagree, is named" {
  require_namespaces
  cd "$TEST_DIR"
  mkdir layers
  local mounts='mount -t tmpfs none layers && cd layers && mkdir low up work all &&
    mount -t tmpfs none low && cp "$0" low/program &&
    mount -t overlay none -o lowerdir=low,upperdir=up,workdir=work all'
  unshare --mount sh -c "$mounts" "$HOT" || skip "needs overlayfs"
  WRAPPER=(unshare --mount sh -c "$mounts"' && exec all/program "$@"')
  start_hot ready major
  sample
  assert_hottest burn_major
}

@test "C++ names are demangled" {
  start_hot ready mangled
  sample
  [[ $(report .caveat) != *libstdc++* ]] || skip "needs libstdc++"
  assert_hottest 'Engine::step(int)'
}

@test "a name that stalls the demangler is shown as it is" {
  start_hot ready bomb
  sample --delay=200ms
  assert_equal "$(report '.caveat | test("took too long|libstdc")')" true
  assert_contains "$(hottest name)" _Z1f1PIiiE
}

@test "JIT code is named from the perf map, where the latest entry wins" {
  start_jit
  sample
  assert_hottest '[jit]'
  assert_contains "$(report .caveat)" perf-PID.map
  printf '%s\n' "$ADDRESS 100 old" garbage "0x$ADDRESS 0x100 LazyCompile:*fib app.js:1" >"$PERF_MAP"
  sample
  assert_hottest 'LazyCompile:*fib app.js:1'
}

@test "a perf map that is written after the samples still names them" {
  start_jit
  start_sampling
  wait_ticks 20
  kill -STOP "$PID"
  echo "$ADDRESS 100 late" >"$PERF_MAP"
  finish_sampling
  assert_hottest late
  assert_lacks "$(report .caveat)" perf-PID.map
}

@test "a container's perf map is found in its own /tmp, under its own PID" {
  require_namespaces
  # The program and the address file are opened before /tmp is covered.
  start unshare --mount --pid --fork --kill-child bash -c \
    'exec 5<"$1" && cd "$2" && mount -t tmpfs none /tmp && exec /proc/self/fd/5 jit address' \
    - "$HOT" "$TEST_DIR"
  wait_until test -s "$TEST_DIR/address"
  PID=$(pgrep -P "$PID")
  echo "$(<"$TEST_DIR/address") 100 contained" >"/proc/$PID/root/tmp/perf-1.map"
  sample
  assert_hottest contained
}

@test "control characters in a name reach neither the terminal nor the JSON" {
  start_jit
  printf '%s 100 \033[2J"evil\377%s\n' "$ADDRESS" "$(printf '%05000d' 0)" >"$PERF_MAP"
  run -0 "$PMUTOP" --hotspots="$PID" --delay=200ms
  assert_contains "$output" '[2J"evil'
  assert_lacks "$output" $'\033'
  sample --delay=200ms
  assert_lacks "$(<"$REPORTS")" $'\033'
  assert_equal "$(hottest 'name | [length, .[-4:]] | @csv')" '1024,"0..."'
}

assert_perf_map_refused() {
  sample --delay=200ms
  assert_hottest '[jit]'
  assert_contains "$(report .caveat)" "perf map is ignored"
  rm "$PERF_MAP"
}

@test "a perf map that is a FIFO or a link is not opened" {
  start_jit
  watch_fifo "$PERF_MAP"
  assert_perf_map_refused
  assert_fifo_unopened
  echo "$ADDRESS 100 secret" >"$TEST_DIR/secret"
  ln -s "$TEST_DIR/secret" "$PERF_MAP"
  assert_perf_map_refused
  ln "$TEST_DIR/secret" "$PERF_MAP" || skip "needs TMPDIR on the file system of /tmp"
  assert_perf_map_refused
}

@test "a perf map that belongs to someone else is not read" {
  require_root "to give a file away"
  start_jit
  echo "$ADDRESS 100 planted" >"$PERF_MAP"
  chown "$ORDINARY_UID" "$PERF_MAP"
  assert_perf_map_refused
}

@test "only the start of a huge perf map is read" {
  start_jit
  echo "$ADDRESS 100 early" >"$PERF_MAP"
  truncate -s 1T "$PERF_MAP"
  sample --delay=200ms
  assert_hottest early
  assert_contains "$(report .caveat)" "Only the first 256 MiB"
}

@test "a FIFO in place of the program or its debug file is not opened" {
  compile -g -Wl,--build-id
  objcopy --only-keep-debug "$HOT" "$HOT.debug"
  objcopy --strip-all --add-gnu-debuglink="$HOT.debug" "$HOT"
  rm "$HOT.debug"
  watch_fifo "$HOT.debug"
  watch_fifo "$HOT (deleted)"
  start_hot ready major
  sample --delay=200ms
  assert_offset_in program
  rm "$HOT"
  sample --delay=200ms
  assert_offset_in program
  assert_fifo_unopened
}

@test "a FIFO that the DWARF names as its alternate file is not opened" {
  # One unit that covers burn_major, whose directory is a string in the alternate file.
  cat >"$TEST_DIR/alternate.s" <<EOF
.section .note.GNU-stack, ""
.section .gnu_debugaltlink, ""
.asciz "$TEST_DIR/fifo"
.fill 20, 1, 7
.section .debug_abbrev, ""
forms: .uleb128 1, 0x11, 0, 0x11, 0x01, 0x12, 0x06, 0x10, 0x17, 0x1b, 0x1f21, 0, 0, 0
.section .debug_info, ""
.long 28
.short 4
.long forms
.byte 8, 1
.quad burn_major
.long 256, 0, 0
EOF
  (($(getconf LONG_BIT) == 64)) || skip "needs a 64-bit machine"
  compile -gdwarf-4 "$TEST_DIR/alternate.s"
  watch_fifo "$TEST_DIR/fifo"
  start_hot ready major
  sample
  require_libdw
  assert_equal "$(hottest source)" "hot_workload.c:$(line_of burn_major)"
  assert_fifo_unopened
}

@test "kernel samples are named from kallsyms, or else share one row" {
  start_hot ready kernel
  use_shim
  sample
  [[ $(report .scope) == user+kernel ]] || skip "may not sample the kernel"
  assert_equal "$(hottest object)" '[kernel]'
  if ! grep -qm1 '^0* T _stext' /proc/kallsyms; then
    grep -qw -- "$(hottest name)" /proc/kallsyms
    assert_between "$(share '[kernel]')" 0 5
  fi
  echo '0000000000000000 T _stext' >"$TEST_DIR/kallsyms"
  SHIM_PATHS=/proc/kallsyms=$TEST_DIR/kallsyms sample
  assert_hottest '[kernel]'
  assert_contains "$(report .caveat)" kallsyms
}

@test "an ordinary user samples their own process" {
  use_ordinary_user
  require_perf
  HOT=$SUPPORT/hot_workload
  start_hot ready major
  sample
  assert_hottest burn_major
}

@test "no network socket is made, even with a debuginfod server named" {
  strace -o /dev/null true 2>/dev/null || skip "needs strace"
  compile -s -Wl,--build-id
  start_hot ready major
  # LeakSanitizer cannot run under a tracer.
  ASAN_OPTIONS=detect_leaks=0 DEBUGINFOD_URLS=file://$TEST_DIR/none \
    strace -f -o "$TEST_DIR/calls" -e trace=socket,socketpair,openat \
    "$PMUTOP" --hotspots="$PID" --batch=json --delay=300ms >"$REPORTS"
  assert_offset_in program
  assert_contains "$(<"$TEST_DIR/calls")" 'socketpair(AF_UNIX'
  assert_equal "$(grep -c 'AF_INET\|debuginfod' "$TEST_DIR/calls")" 0
}

@test "whichever call fails, the result is right, has a caveat, or is a clear failure" {
  start_hot ready major
  use_shim
  local call number
  for call in open read mmap; do
    for ((number = 1; ; number++)); do
      : >"$SHIM_LOG"
      SHIM_FAIL=$call:$number:EIO run "$PMUTOP" --hotspots="$PID" -e cpu-clock:u --delay=20ms
      if ((status == 0)); then
        [[ $output =~ burn_major|Note:|No\ samples ]] || fail "$call $number: $output"
      else
        assert_equal "$call $number: $status ${output:0:14}" "$call $number: 1 pmutop: cannot"
      fi
      grep -q '^fail' "$SHIM_LOG" || break
    done
    assert_between "$number" 2 500
  done
}
