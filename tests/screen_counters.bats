# Counters on the screen: the table, the detail view, hot spots and a command.

load support/helpers
load support/fake_proc
load support/screen

perf_mappings() { grep -c perf_event "/proc/$1/maps" || true; }

# Leaves the total at 0 with the counters running, so that what is fired next is counted in full.
open_totals() {
  start_workload threads 1
  tui_open -p "$PID" --counts=total --columns=PID,L1D_READ_MISSES,COMM "$@"
  wait_until has_perf_descriptors "$TUI" -ge 2
  wait_until counts_a_miss
  tui_keys R
  tui_wait "^ *$PID +0 "
}

counts_a_miss() {
  tell "$PID" fire read-misses 1
  tui_shows "^ *$PID +~?([2-9]|[0-9]{2,}) "
}

@test "ticking a counter in F2 opens descriptors, and unticking it closes them all" {
  use_shim
  start_workload background forever [ fire cycles 100 sleep 5 ]
  tui_open --sample-rate=0 -p "$PID" --columns=PID,COMM
  assert_equal "$(perf_descriptors "$TUI")" 0
  tui_keys F2
  tui_wait '\[ \] CYCLES +works'
  tui_keys Space
  wait_until has_perf_descriptors "$TUI" -gt 0
  tui_wait "^ *$PID +workload +[1-9]"
  tui_keys Space
  wait_until has_perf_descriptors "$TUI" -eq 0
}

@test "unticking the sort column closes its descriptors too" {
  use_shim
  start_workload background forever sleep 5
  tui_open --sample-rate=0 -p "$PID" --columns=PID,CYCLES -s CYCLES
  wait_until has_perf_descriptors "$TUI" -gt 0
  tui_keys F2 Space
  wait_until has_perf_descriptors "$TUI" -eq 0
}

@test "L puts the most misses on top, whoever uses more CPU, and -1 last either way" {
  local denied burner misser
  start_workload background forever [ burn 5 sleep 5 ]
  denied=$PID
  start_workload background forever [ burn 20 fire read-misses 1 sleep 5 ]
  burner=$PID
  start_workload background forever [ fire read-misses 500 sleep 20 ]
  misser=$PID
  # shellcheck disable=SC2046 # A rule for each thread.
  use_shim $(find "/proc/$denied/task" -mindepth 1 -maxdepth 1 -printf 'pid:%f=EACCES ')
  tui_open -p "$denied,$burner,$misser" -d 3 --columns=PID,PERCENT_CPU,COMM
  assert_rows "$burner" "$denied" "$misser"
  tui_keys L
  assert_rows "$misser" "$burner" "$denied"
  tui_wait '^-1 in RD MISS: no permission'
  assert_look "^ *$denied " '[38;5;244m-1'
  tui_keys I
  assert_rows "$burner" "$misser" "$denied"
}

@test "a missing event is -1 with its reason while the others count" {
  use_shim write-misses=ENOENT raw=ENOENT
  start_workload background forever [ fire read-misses 100 sleep 5 ]
  tui_open -p "$PID" --columns=PID,L1D_READ_MISSES,L1D_WRITE_MISSES
  tui_wait "^ *$PID +[1-9][0-9.K]* +-1$"
  tui_wait '^-1 in WR MISS: .'
}

@test "with no PMU the first screen is whole, and says why and where to look" {
  use_shim hardware=ENOENT
  start_workload
  tui_open -p "$PID"
  tui_wait '^Mem\[.*\]  Uptime'
  tui_wait '^This machine has no PMU.* MEMWAIT% is an estimate\.$'
  tui_resize 120x24
  tui_keys Right
  tui_wait '^-1: this machine has no PMU'
  tui_wait "^ *$PID .* -1 +-1 "
}

@test "the header has the IPC of the counted processes" {
  use_shim
  start_workload
  tui_open -p "$PID" --counts=total
  # Work from before the counters are there would rightly mark the totals.
  wait_until has_opens_on "$PID"
  tell "$PID" background forever [ fire cycles 50 fire instructions 100 sleep 5 ]
  tui_wait 'IPC 2\.00 '
}

@test "d goes from totals to rates and deltas, and R starts the totals again" {
  use_shim
  open_totals
  tell "$PID" fire read-misses 700
  tui_wait "^ *$PID +700 "
  tui_wait 'totals since [0-9:]+'
  tui_keys d
  tui_wait 'RD MISS/s'
  tui_keys d
  tui_wait deltas
  tui_wait "^ *$PID +0 "
  tui_keys d
  tui_wait "^ *$PID +700 "
  tui_keys R
  tui_wait "^ *$PID +0 "
}

@test "paused values outlast a look at another screen, and Z then lets go of its counters" {
  local before
  use_shim
  start_workload background forever [ fire read-misses 10 sleep 5 ]
  tui_open --sample-rate=0 -p "$PID" --columns=PID,L1D_READ_MISSES,COMM
  tui_wait "^ *$PID +[1-9][0-9.K]* workload"
  tui_keys Z
  tui_wait PAUSED
  before=$(tui_capture | grep "^ *$PID ")
  tui_keys BTab
  tui_wait 'once Z ends it'
  tui_keys Tab
  wait_until prints "$before" eval "tui_capture | grep '^ *$PID '"
  tui_keys BTab Z
  wait_until has_perf_descriptors "$TUI" -eq 0
}

@test "with H each thread has its own count, and they add up to the process's" {
  use_shim
  open_totals --threads
  tell "$PID" fire read-misses 300 each fire read-misses 500
  wait_until prints '300 500 800' eval \
    "tui_capture | awk '\$3 == \"workload\" { print \$2 }' | sort -n | xargs"
}

@test "a ratio of too few events goes below the rest, dimmed" {
  local daemon
  use_shim
  start_workload background forever [ fire reads 1 fire read-misses 1 sleep 50 ]
  daemon=$PID
  start_workload background forever [ fire reads 2000 fire read-misses 200 sleep 10 ]
  tui_open -p "$daemon,$PID" -d 3 --columns=PID,L1D_READ_MISS_PERCENT -s L1D_READ_MISS_PERCENT
  tui_wait "^ *$daemon +100"
  assert_rows "$PID" "$daemon"
  wait_until eval "[[ \$(styled_line '^ *$daemon ') == '[38;5;244m'* ]]"
}

@test "the detail view counts every event only while it is open, and keeps the totals" {
  local before
  require_tracepoint
  use_shim
  open_totals --sample-rate=0
  tell "$PID" fire read-misses 700
  tui_wait "^ *$PID +700 "
  before=$(perf_descriptors "$TUI")
  tui_resize 120x50
  tui_keys Enter
  tui_wait '^ L1D_READ_MISSES +700 +100% .*█'
  tell "$PID" background forever [ fire branches 10 sleep 5 ]
  tui_wait '^ BRANCHES +~?[1-9][0-9]* +100%'
  tell "$PID" stop
  tui_keys Escape
  tui_wait "^ *$PID +700 "
  wait_until has_perf_descriptors "$TUI" -eq "$before"
}

@test "the detail view never divides a total since it opened by an older one" {
  require_tracepoint
  use_shim
  start_workload background forever [ fire instructions 1000 sleep 5 ]
  SIZE=120x50 tui_open -p "$PID" --counts=total --columns=PID,INSTRUCTIONS,COMM -d 3
  tui_wait "^ *$PID +~?[0-9]{3}K "
  # Work from before the view's counters are there would rightly mark their totals.
  tell "$PID" stop
  tui_keys Enter
  tui_wait '^ L1D_READ_MISSES +0 .*since Enter'
  tell "$PID" background forever [ fire instructions 1000 fire read-misses 100 sleep 5 ]
  tui_wait '^ L1D_READ_MPKI +(9[5-9]|10[0-4])\.?[0-9]* +100% last delta'
  tui_wait '^ L1D_READ_MISSES +[1-9][0-9.K]* +100% since Enter'
  tui_keys R
  tui_wait_gone 'since Enter|last delta'
}

@test "the detail view says where each thread's time goes, and where it sleeps" {
  start_workload background [ name spinner burn 60000 ] background [ name napper sleep 60000 ]
  tui_open -p "$PID" -d 3
  tui_keys Enter
  tui_wait ' spinner +R +[0-9.]+ +[0-9.]+ +[0-9]\.[0-9]( |$)'
  tui_wait ' napper +S +0\.0 +0\.0 +100'
  cat "/proc/$PID/syscall" >/dev/null 2>&1 || skip "may not read where a sibling process sleeps"
  tui_wait ' napper .* (clock_)?nanosleep +[a-z_]{4,}'
}

@test "f names the hot function, and leaving frees every descriptor and mapping" {
  local before
  use_shim hardware=ENOENT
  start "$SUPPORT/hot_workload" major
  tui_open --sample-rate=0 -p "$PID" --columns=PID,IPC,COMMAND
  tui_keys f
  tui_wait '^ *(9[0-9]|100)\.[0-9]% +[0-9]+ burn_major +hot_workload'
  tui_wait 'cpu-clock \(user.*\): [0-9]+ samples$'
  tui_lacks 'cannot be sampled'
  tui_keys e
  tui_type cycles
  tui_keys Enter
  assert_look 'cycles cannot be sampled' '[43m'
  before=$(perf_mappings "$TUI")
  assert_between "$before" 1 9999
  tui_keys Escape
  tui_wait F10Quit
  assert_equal "$(perf_descriptors "$TUI") $(perf_mappings "$TUI")" '0 0'
}

@test "f samples the sorted column's event, from the detail view too" {
  require_perf
  start "$SUPPORT/hot_workload" faults
  tui_open -p "$PID" --screen=Kernel
  tui_keys Enter f
  tui_wait ' page-faults \(user.*\): '
  assert_look '% .* fault_often' '[46m'
  stop "$PID"
  tui_wait 'The process has ended'
}

@test "the header tells of busy time that no row has" {
  fake_proc_copy
  tui_open_copy
  wait_until busy_without_processes
  tui_wait_gone Coverage
}

# bats test_tags=alone
@test "the header blames the counters when they are what the busy processes lack" {
  local cpu
  use_shim others=EACCES
  for ((cpu = 0; cpu < $(nproc) && cpu < 4; cpu++)); do start_workload background forever burn 10; done
  tui_open -d 5
  tui_wait '^ Coverage [0-9]% of busy time.*--doctor$'
}

@test "in a PID namespace the header says that the rest may be outside it" {
  start_workload repeat 2 background forever burn 10
  use_pid_namespace sleep 60000
  tui_open --no-counters
  tui_wait '^ Coverage [0-9]+% of busy time.*outside this container'
  tui_quit
}

busy_without_processes() {
  TICKS=$((${TICKS:-10000000} + 100))
  fake_cpus "0:$TICKS:0" "1:$TICKS:0"
  tui_shows '^ Coverage 0% of busy time.*pmutop -- COMMAND'
}

@test "a command's output goes to the named file, and its summary and status remain" {
  local file
  require_perf
  mkfifo "$TEST_DIR/cue"
  # shellcheck disable=SC2016 # The command's shell expands it.
  TMPDIR=$TEST_DIR SIZE=200x50 tui_open -e page-faults -- \
    sh -c 'echo out; echo error >&2; cat "$0"; exit 7' "$TEST_DIR/cue"
  tui_wait 'output goes to'
  tui_wait ' cat /'
  assert_equal "$(rows | wc -w)" 2
  file=$(tui_capture | grep -o "$TEST_DIR/pmutop-.*log")
  echo last >"$TEST_DIR/cue"
  tui_ends 7
  assert_equal "$(xargs <"$file")" 'out error last'
  assert_contains "$(tui_capture -J -S -)" page-faults
  assert_contains "$(tui_capture -J -S -)" "output is in $file"
}

@test "after q pmutop waits for its command, and Ctrl-C ends that" {
  TMPDIR=$TEST_DIR tui_open -- sleep 60
  tui_keys q
  tui_wait 'waiting for the command'
  tui_keys C-c
  tui_ends 130
}
