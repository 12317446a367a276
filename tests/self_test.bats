#!/usr/bin/env bats
# --self-test on this machine, and the proof of the self-test itself: that its loops do what it
# expects, by cachegrind, and that it fails a wrong count, by the shim. arm/self_test.bats has more.

# shellcheck disable=SC2016,SC2154 # The variables are jq's and awk's, and `run` sets stderr.

load support/helpers
load support/machines

HARDWARE='BRANCHES BRANCH_MISSES CACHE_MISSES CACHE_REFS CYCLES DTLB_READ_MISSES INSTRUCTIONS IPC'
HARDWARE+=' L1D_READS L1D_READ_MISSES L1D_WRITES L1D_WRITE_MISSES L2_MISSES LLC_READ_MISSES'

require_assembly() { [[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] || skip "needs x86-64 or arm64"; }

# self_test STATUS
self_test() { run "-$1" --separate-stderr "$PMUTOP" --self-test --batch=json; }

# checks JQ_CONDITION JQ_VALUE: the distinct values of the checks that meet the condition.
checks() {
  jq -r "[.checks[] | select(.counting == \"per-process\") | select($1) | $2] | unique | join(\" \")" <<<"$output"
}

failed_columns() { checks '.result == "fail"' .column; }

# play_pmu MACHINE AWK_EXPRESSION [RULE...]: the loops fire what the expression makes of $i, their
# true count in fixtures/loop_counts. name[i] is the count's name.
play_pmu() {
  local cpu cache index level type size
  require_assembly
  play_machine "$1" "${@:3}" r8d1=read-misses re224=write-misses r3f24=l2-misses r124=l2-misses
  for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
    for cache in '0 1 Data 32K' '1 1 Instruction 64K' '2 2 Unified 512K'; do
      read -r index level type size <<<"$cache"
      cache=$MACHINE$cpu/cache/index$index
      mkdir -p "$cache"
      echo "$level" >"$cache/level" && echo "$type" >"$cache/type" && echo "$size" >"$cache/size"
    done
  done
  SHIM_PATHS+=" /sys/devices/system/cpu=$MACHINE/sys/devices/system/cpu"
  export SHIM_MODEL=$TEST_DIR/model
  awk '$1 == "loop" { split($0, name) }
       $1 != "loop" && $1 != "#" { for (i = 2; i <= NF; i++) print $1, name[i], '"($2)"' }' \
    "$FIXTURES/loop_counts" | cat - "$FIXTURES/stall_counts" >"$SHIM_MODEL"
}

# bats test_tags=alone
@test "this machine's PMU passes" {
  require_perf
  [[ $(perf stat -x, -e instructions:u true 2>&1) =~ (^|$'\n')[1-9][0-9]*, ]] || skip "needs a PMU"
  require_assembly
  run -0 "$PMUTOP" --self-test
  assert_contains "$output" $'\nINSTRUCTIONS        adds'
}

@test "with no PMU, an ordinary user's page faults and task clock are still checked" {
  use_ordinary_user
  use_shim hardware=ENOENT
  self_test 0
  assert_equal "$stderr" ''
  assert_equal "$(jq -c '[.version, (.checks[0] | .column, .loop, .expected, .measured)]' <<<"$output")" \
    '[1,"INSTRUCTIONS","adds",200000000,-1]'
  assert_equal "$(checks '.result == "unsupported" and .column != "PERCENT_MEMORY_WAIT"' .column)" "BOUND $HARDWARE"
  assert_equal "$(checks '.result == "pass" and .column != "PERCENT_MEMORY_WAIT"' .column)" 'PAGE_FAULTS {page-faults} {task-clock}'
  assert_equal "$(checks '.column == "{page-faults}" and .result == "pass"' .setup)" \
    'new-thread old-thread plain'
}

@test "what may not be counted says why, and does not fail" {
  use_shim all=EACCES
  self_test 0
  assert_equal "$(checks '.column | test("CYCLES|L1D|clock")' .result)" denied
  run -0 "$PMUTOP" --self-test --no-counters
  assert_contains "$output" $'\ndisabled     INSTRUCTIONS CYCLES'
}

@test "a sound PMU passes, and the text has what a bug report needs" {
  play_pmu skylake '$i' write-misses=ENOENT
  run -0 "$PMUTOP" --self-test
  assert_contains "$output" "(family 6, model "
  assert_contains "$output" "Kernel       $(uname -rm);"
  assert_contains "$output" 'L1D 32K, L2 512K'
  assert_contains "$output" 'L1D_READ_MISSES=4:0x8d1'
  assert_contains "$output" 'L1D_WRITE_MISSES=~4:0xe224'
  assert_contains "$output" 'L1D_READ_MISSES     l2-reads              1750000    1750000  70-150%    pass'
  assert_contains "$output" ' 0 failed, 0 could not be counted.'
  assert_lacks "$output" "$TEST_DIR"
  assert_between "$(wc -L <<<"$output")" 60 80
}

@test "events that count nothing fail" {
  play_pmu skylake 0
  self_test 1
  assert_equal "$(failed_columns)" "${HARDWARE/ IPC/}"
}

@test "events that count double fail" {
  play_pmu skylake '2 * $i' write-misses=ENOENT
  self_test 1
  # A ratio is unchanged, and no more is known of CACHE_REFS than that it is some cache's.
  assert_equal "$(failed_columns)" "$(sed 's/ IPC//; s/ CACHE_REFS//' <<<"$HARDWARE")"
}

@test "events that count their neighbour's fail" {
  play_pmu skylake '$(i == NF || i % 2 ? i - 1 : i + 1)' write-misses=ENOENT
  self_test 1
  # It is IPC that shows the wrong cycles. Three events' cache depends on the CPU, so they pass.
  assert_equal "$(failed_columns)" "$(sed -E 's/ (CYCLES|CACHE_[A-Z]*|LLC_READ_MISSES)//g' <<<"$HARDWARE")"
}

@test "one wrong code fails its own column, and no other" {
  play_pmu skylake '$i' r3f24=read-misses
  run -1 --separate-stderr "$PMUTOP" --self-test
  assert_equal "$(awk '$NF == "FAIL" { print $1, $2 }' <<<"$output")" 'L2_MISSES spill-reads'
  assert_equal "$stderr" "pmutop: 1 of the self-test's checks failed"
}

# What a Zen 4's six slots a cycle would go to in each loop.
model_slots() {
  printf '%s cycles 10\n%s instructions %d\n%s writes %d\n%s frontend-stalls %d\n%s backend-stalls %d\n' \
    "$1" "$1" "$2" "$1" $(($2 + $3)) "$1" "$4" "$1" "$5"
  printf '%s reads 10\n%s cache-misses %d\n' "$1" "$1" "$6"
}

@test "each kind of stall gets its verdict from top-down, and fails with two events swapped" {
  local rules=(r76=cycles rc1=instructions r7aa=writes r2d6=reads ra2d6=cache-misses)
  play_pmu zen4 0 "${rules[@]}" r1000001a0=frontend-stalls r100001ea0=backend-stalls
  {
    model_slots chase 5 0 1 54 9
    model_slots multiplies 4 0 1 55 0
    model_slots jumps 3 0 56 1 0
    model_slots long-coin 8 22 26 4 0
    model_slots nops 56 0 2 2 0
  } >"$SHIM_MODEL"
  self_test 1
  assert_equal "$(checks '.column == "BOUND" and .result == "pass"' '.loop + ":" + .measured')" \
    'chase:memory jumps:frontend long-coin:branches multiplies:core nops:retiring'
  use_shim "${rules[@]}" r1000001a0=backend-stalls r100001ea0=frontend-stalls
  run -1 "$PMUTOP" --self-test
  assert_contains "$output" 'BOUND               jumps                frontend       core             FAIL'
}

@test "each type of core is checked by itself" {
  require_two_cpus
  play_pmu alder-lake '$i' "pmu:10+branches=nothing/${CPUS[1]}" hardware+pmu:{4,10}+{reads,writes}=ENOENT \
    raw=ENOENT "pmu:4=/${CPUS[0]}" "pmu:10=/${CPUS[1]}"
  echo "${CPUS[0]}" >"$MACHINE/sys/bus/event_source/devices/cpu_core/cpus"
  echo "${CPUS[1]}" >"$MACHINE/sys/bus/event_source/devices/cpu_atom/cpus"
  self_test 1
  assert_equal "$(checks '.column == "INSTRUCTIONS"' '.pmu + ":" + .result')" 'cpu_atom:pass cpu_core:pass'
  assert_equal "$(checks '.result == "fail" and (.column | startswith("BRANCHES"))' .pmu)" cpu_atom
  assert_equal "$(checks '.result == "fail"' .pmu)" cpu_atom
}

@test "a terminal shows progress, and Ctrl-C ends the loops too" {
  play_pmu skylake '$i'
  tui_run 80x24 "$PMUTOP" --self-test
  tui_wait '^Checking [0-9]+ of [0-9]+: [A-Z]'
  local child
  child=$(pgrep -P "$TUI")
  tui_keys C-c
  tui_wait_exit
  assert_equal "$STATUS" 1
  assert_contains "$(tui_capture -S -)" 'pmutop: the self-test was interrupted'
  has_ended "$child"
}

@test "what would make the counts unknown is refused" {
  run -2 "$PMUTOP" --self-test --scope=user+kernel
  assert_contains "$output" 'counts in user mode'
  run -2 "$PMUTOP" --self-test --proc-root=/proc
  assert_contains "$output" 'needs the real /proc'
  run -2 "$PMUTOP" --self-test --batch=csv
}

# confirm LOOP L1 L2: what cachegrind sees in the loop's function is what the self-test expects, to
# 0.1%, and to 2% for what depends on chance.
confirm() {
  local expected
  expected=$(valgrind -q --tool=cachegrind --cache-sim=yes --branch-sim=yes --I1=32768,8,64 \
    --D1=$(($2 << 10)),8,64 --LL=$(($3 << 10)),8,64 --cachegrind-out-file="$TEST_DIR/counts" \
    "$SUPPORT/../unit/self_test" "$@" 2>"$TEST_DIR/log") || fail "$(<"$TEST_DIR/log")" || return
  awk -v loop="$1" -v expected="$expected" '
    $1 == "events:" { split($0, name) }
    /^fn=/ { inside = /^fn=run_/ }
    inside && /^[0-9]/ { for (i = 2; i <= NF; i++) seen[name[i]] += $i }
    END {
      seen["D1m"] = seen["D1mr"] + seen["D1mw"]
      seen["DLm"] = seen["DLmr"] + seen["DLmw"]
      if (split("Ir Bc Bcm Dr Dw D1m DLm", name) != split(expected, wanted) || !wanted[1]) exit 1
      # Its caches go by virtual addresses, so the pages miss them as they would a TLB.
      if (loop == "pages") wanted[6] = wanted[7] = wanted[4]
      for (i in name) {
        room = name[i] ~ /m$/ ? wanted[i] / 50 + 100 : wanted[i] / 1000 + 20
        if ((seen[name[i]] - wanted[i]) ^ 2 > room ^ 2 && ++wrong)
          print loop, name[i], "is", seen[name[i]], "and not", wanted[i]
      }
      exit wrong
    }' "$TEST_DIR/counts"
}

@test "cachegrind confirms each loop's instructions, branches, accesses and misses" {
  require_assembly
  command -v valgrind >/dev/null || skip "needs valgrind"
  if ldd "$PROGRAM" | grep -q libasan; then skip "valgrind cannot run a sanitized program"; fi
  local loop
  for loop in adds coin l1-reads l1-writes spill-reads l2-reads l2-writes far-reads pages; do
    confirm "$loop" 32 512
  done
  confirm l2-reads 64 2048
}
