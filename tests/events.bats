#!/usr/bin/env bats
# Naming events: -e, --explain-event and --list-events.

load support/helpers
load support/machines

require_libpfm() {
  [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has only the tables of its own architecture"
  [[ $("$PMUTOP" --explain-event=unheard-of 2>&1) != *"need libpfm4"* ]] || skip "needs libpfm4"
}

@test "generic, cache, software and raw events are encoded as perf encodes them" {
  require_perf_tool
  local spec
  for spec in cycles instructions:u cache-references cache-misses:k branch-instructions \
    branch-misses:pp bus-cycles ref-cycles idle-cycles-frontend stalled-cycles-backend \
    L1-dcache-load-misses L1-dcache-stores L1-icache-loads LLC-store-misses LLC-prefetches \
    dTLB-load-misses:u iTLB-loads branch-load-misses node-stores l1d-read-miss \
    cpu-clock task-clock faults minor-faults major-faults cs migrations alignment-faults \
    emulation-faults r08d1:upp r1000000d0:kppp; do
    assert_encodes_as_perf "$spec"
  done
}

@test "terms and sysfs events of an Intel PMU are encoded as perf encodes them" {
  require_perf_tool
  play_machine skylake
  assert_encodes_as_perf cpu/event=0xd1,umask=0x08,cmask=1,inv/
  assert_encodes_as_perf cpu/event=0xb7,umask=1,offcore_rsp=0x10001/u
  assert_encodes_as_perf cpu/mem-loads/upp
  assert_encodes_as_perf cpu/r1a8,edge/k
}

@test "an AMD event number of twelve bits is encoded as perf encodes it" {
  require_perf_tool
  play_machine zen3
  assert_encodes_as_perf cpu/event=0x28f,umask=0x03/
  assert_encodes_as_perf cpu/event=0xc0,cmask=255,inv,edge/u
}

@test "terms and sysfs events of an Arm PMU are encoded as perf encodes them" {
  require_perf_tool
  play_machine neoverse-n1
  assert_encodes_as_perf armv8_pmuv3_0/l1d_cache_refill/u
  assert_encodes_as_perf armv8_pmuv3_0/event=0x4004,long/
}

@test "the CPU's own names are encoded as in perf's tables" {
  require_perf_tool
  require_libpfm
  play_machine skylake
  use_perfs_table GenuineIntel-6-55-4
  assert_encodes_as_perf skx::mem_load_retired.l1_miss:upp mem_load_retired.l1_miss:upp
  assert_encodes_as_perf skx::L1D_PEND_MISS:PENDING:c=1 l1d_pend_miss.pending_cycles
  play_machine zen3
  use_perfs_table AuthenticAMD-25-1-1
  assert_encodes_as_perf amd64_fam19h_zen3::LS_DISPATCH:LD_DISPATCH ls_dispatch.ld_dispatch
}

@test "a misspelt event gets status 2, its position and the nearest name" {
  run -2 --separate-stderr "$PMUTOP" --batch -n 1 -e page-faults,dTLB-load-mises
  assert_equal "$output" ""
  assert_contains "${stderr-}" "did you mean 'dTLB-load-misses'"
  run -2 "$PMUTOP" --explain-event=cycles:ux
  assert_contains "$output" "at position 9 of 'cycles:ux'"
}

@test "perf's groups are refused with a hint" {
  run -2 "$PMUTOP" --batch -n 1 -e '{cycles,instructions}'
  assert_contains "$output" "without braces"
}

@test "a sound event that this machine lacks is -1, and the others work" {
  play_machine virtual hardware=ENOENT
  start_workload
  monitor_start -p "$PID" --counts=total --columns=PID -e r08d1,cpu/event=1,umask=2/,page-faults
  tell "$PID" touch 500
  assert_cell "$PID" '{r08d1}' -1 unsupported
  assert_cell "$PID" '{cpu/event=1,umask=2/}' -1 unsupported
  assert_between "$(cell "$PID" '{page-faults}')" 500 550
}

@test "an event given by its terms is opened with that code and counted" {
  play_machine skylake r18008d1=cycles
  start_workload
  monitor_start -p "$PID" --counts=total --columns=PID -e cpu/event=0xd1,umask=0x08,cmask=1,inv/
  tell "$PID" fire cycles 321
  assert_cell "$PID" '{cpu/event=0xd1,umask=0x08,cmask=1,inv/}' 321
}

@test "an explanation in text gives the code, the scope and the reason" {
  play_machine skylake
  run -0 "$PMUTOP" --explain-event=r08d1:upp
  assert_equal "$output" "event     r08d1:upp
status    unsupported: this CPU has no such event
encoding  type 4, config 0x8d1
scope     user
precise   2"
}

@test "the list holds generic events and those of sysfs, with descriptions" {
  play_machine skylake
  run -0 "$PMUTOP" --list-events
  grep -Eq '^branch-misses +hardware +mispredicted branches$' <<<"$output"
  grep -Eq '^dTLB-load-misses +cache +data TLB read misses$' <<<"$output"
  grep -Eq '^cpu/mem-loads/ +cpu +event=0xcd' <<<"$output"
}

@test "the list holds the CPU's own names from libpfm4" {
  require_libpfm
  LIBPFM_FORCE_PMU=skl run -0 "$PMUTOP" --list-events
  grep -Eq '^MEM_LOAD_RETIRED.L1_MISS +skl +.' <<<"$output"
}

@test "where libpfm4 cannot be loaded, other events work and the error says what is missing" {
  : >"$TEST_DIR/libpfm.so.4"
  export LD_LIBRARY_PATH=$TEST_DIR
  assert_contains "$(our_encoding dTLB-load-misses)" "type=3 config=0x10003"
  run -2 "$PMUTOP" --explain-event=mem_load_retired.l1_miss
  assert_contains "$output" "need libpfm4"
}

@test "a breakpoint event is refused as such, and not taken for a tracepoint" {
  run -2 "$PMUTOP" --explain-event=mem:0x404040:w
  assert_contains "$output" 'breakpoint events'
}
