#!/usr/bin/env bats
# The off-CPU profile: who is charged, the waits by object, and the choice of threads.

load support/helpers
load support/fake_proc
load support/screen
load support/hot

# start_program SOURCE COMPILER [OPTION...]: it is compiled once for all the tests.
start_program() {
  local program=$BATS_FILE_TMPDIR/${1/./-}
  command -v "$2" >/dev/null || skip "needs $2"
  [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "needs x86-64 or 64-bit Arm"
  [[ -x $program ]] || "${@:2}" -o "$program" "$BATS_TEST_DIRNAME/off_cpu/$1"
  start "$program" 2>"$TEST_DIR/started"
  wait_until test -s "$TEST_DIR/started"
  sample --delay=50ms
  require_libdw
  [[ $(report .scope) == user+kernel ]] || skip "may not sample the kernel"
}

start_ledger() { start_program ledger.cc g++ -O2 -g -pthread; }

# From here on pmutop runs in a mount namespace of its own, which has tracefs.
require_releases() {
  local mount='mount -t tracefs none /sys/kernel/tracing 2>/dev/null'
  unshare --mount sh -c "$mount; test -e /sys/kernel/tracing/events/syscalls/sys_enter_futex" ||
    skip "needs the tracepoints of system calls"
  cat >"$TEST_DIR/with-tracefs" <<END
#!/bin/sh
exec unshare --mount sh -c '$mount; exec "\$@"' sh "$PMUTOP" "\$@"
END
  chmod +x "$TEST_DIR/with-tracefs"
  PMUTOP=$TEST_DIR/with-tracefs
}

lock() { report "[.waits[] | select(.kind == \"lock\")][0].$1"; }

# assert_lock NAME: the workers wait in post_entry, while flush_ledger holds the lock.
assert_lock() {
  sample --off-cpu --delay=2s
  assert_contains "$(report '[.functions[] | select(.object != "")][0].name')" post_entry
  assert_contains "$(lock name)" "$1"
  assert_contains "$(lock 'waiters[0].stack[0]')" post_entry
  require_releases
  sample --off-cpu --delay=2s
  assert_contains "$(lock 'holders[0].stack[0]')" flush_ledger
  assert_between "$(lock 'holders[0].percent')" 50 100
}

@test "a C++ mutex that is held across a sleep has its name, its waiters and its holder" {
  start_ledger
  sample --off-cpu --delay=1s
  assert_between "$(report '[.functions[] | select(.object | test("kernel|libc")).percent] | add')" 0 1
  assert_between "$(report '[.waits[].percent] | add')" 50 100.1
  assert_contains "$(report '.waits[] | select(.kind == "read").name')" ', last seen as pipe:['
  assert_lock ledger_lock
  run -0 "$PMUTOP" --hotspots="$PID" --off-cpu --batch --delay=1s
  assert_contains "$output" 'for the lock ledger_lock. It was held in flush_ledger'
}

@test "so has a Rust mutex" {
  rustc --version &>/dev/null || skip "needs rustc"
  start_program ledger.rs rustc -O -g
  assert_lock LEDGER_LOCK
}

@test "a holder that does not sleep is known by its release" {
  start_ledger
  require_releases
  start "$BATS_FILE_TMPDIR/ledger-cc" compute 2>"$TEST_DIR/computing"
  wait_until test -s "$TEST_DIR/computing"
  sample --off-cpu --delay=1s
  assert_contains "$(lock 'holders[0].stack[0]')" audit_ledger
}

@test "numbered threads are merged if there are several, and a release adds no time" {
  start_ledger
  "$PMUTOP" --hotspots="$PID" --off-cpu --batch=folded --delay=1s >"$REPORTS"
  assert_equal "$(cut -d ';' -f 1 "$REPORTS" | sort -u | xargs)" 'flusher1 idler-* ledger-cc reader worker-*'
  assert_between "$(awk '/^flusher1;/ { held += $NF } /^reader;/ { wall += $NF }
    END { print 100 * held / wall }' "$REPORTS")" 70 120
}

@test "the screen leads from a lock to its holder, folds idle threads, and chooses others" {
  start_ledger
  require_releases
  tui_open -p "$PID"
  tui_keys Down
  tui_wait 'the lock ledger_lock'
  tui_keys f
  tui_wait 'for the lock ledger_lock\. It was held in flush_ledger'
  tui_wait '% +post_entry.*\[worker-\*\]'
  tui_wait '% +flush_ledger.*\[flusher1\]'
  tui_wait 'Threads: all .*folded \(I: show\)'
  tui_keys I
  tui_wait '% .* work +jobs_ready'
  tui_keys I
  tui_wait 'folded \(I: show\)'
  tui_keys t
  tui_wait 'Threads: worker-\* '
  tui_wait '^ *([5-9][0-9]|100)\.[0-9]% .* lock +ledger_lock'
  tui_keys T
  tui_wait 'Threads: all '
}

@test "the profile of a Go program says that it shows threads" {
  GOCACHE=${GOCACHE:-$TEST_DIR/cache} GOPROXY=off CGO_ENABLED=0 start_program ticker.go go build
  sample --off-cpu --delay=1s
  assert_contains "$(report .caveat)" 'threads, not its goroutines'
}
