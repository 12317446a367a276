#!/usr/bin/env bats
# The first screens, line by line, and what they say once or not at all.

load support/helpers
load support/fake_proc
load support/screen
load support/system_wide

# The screen from its tabs down, with single spaces and no empty lines. The row of PID is "ROW".
body() {
  tui_capture | sed -n '/\[Main\]/,$p' | tr -s ' ' | sed -E "s/^ //; s/^$PID .*/ROW/; /^$/d"
}

# assert_screen FUNCTION: waits until it prints what is on standard input.
assert_screen() {
  local expected
  expected=$(cat)
  wait_until prints "$expected" "$1" || diff <("$1") - <<<"$expected"
}

TABS='[Main] Bottleneck Waits Counters L1D Kernel I/O Limits'
HINTS='Up/Down: why is it slow? Enter: details f: functions L: by misses g: groups'
BAR='F1Help F2Setup F3SearchF4FilterF5Tree F6SortByF7Nice- F8Nice+ F9Kill F10Quit'

require_estimate() {
  "$PMUTOP" --doctor | grep -q 'PERCENT_MEMORY_WAIT works' || skip "this CPU fails the calibration"
}

@test "the first screen of a known /proc, at 80x24" {
  tui_open_copy
  assert_screen tui_capture <<'END'
  0[                                  ]  Tasks: 4, 5 threads; 1 running
  1[                                  ]  Load average: 0.92 0.61 0.40
Mem[|||||||||||||||||||||  2.00G/8.00G]  Uptime: 2 days, 03:12:40
Swp[|||||||||               512M/2.00G]  Page faults: 0/s  (user)

 [Main]  Bottleneck   Waits   Counters   L1D   Kernel   I/O   Limits
  PID USER     NI   RES S CPU%▽ MEM%    TIME+   IPC RD MISS/s Command          >
    1 root      0 10.0M S   0.0  0.1  0:02.00    -1        -1 /sbin/init splash
  612 root     -1 4.00M S   0.0  0.0  0:00.40    -1        -1 /usr/sbin/sshd -D
 1877 54321     0 64.0M S   0.0  0.8  1:01.00    -1        -1 nginx: worker proc
 4242 54322     5 1.00G R   0.0 12.5  2:03.45    -1        -1 ./stream --size 1G











-1: this /proc is a copy, or belongs to another PID namespace.
F1Help  F2Setup F3SearchF4FilterF5Tree  F6SortByF7Nice- F8Nice+ F9Kill  F10Quit
END
}

@test "with counters the first screen is htop's with two more columns, and has nothing to explain" {
  use_shim
  start_workload
  SIZE=160x45 tui_open -p "$PID"
  assert_screen body <<END
$TABS
PID USER PRI NI VIRT RES SHR S CPU%▽ MEM% TIME+ IPC RD MISS/s Command
ROW
$HINTS
$BAR
END
  tui_lacks counting
  tui_keys Tab
  tui_wait ' WAIT% Command '
}

@test "with no PMU an ordinary user is told so once, and dead columns give way at any width" {
  use_ordinary_user
  use_shim hardware=ENOENT
  require_estimate
  start_workload
  SIZE=160x45 tui_open -p "$PID" --no-color
  assert_screen body <<END
$TABS
PID USER PRI NI VIRT RES SHR S CPU%▽ MEM% TIME+ MEMWAIT% Command >
ROW
$HINTS
This machine has no PMU, as in most virtual machines. MEMWAIT% is an estimate. pmutop --doctor says more.
$BAR
END
  tui_keys P
  assert_screen body <<END
$TABS
PID USER PRI NI VIRT RES SHR S CPU%▽ MEM% TIME+ MEMWAIT% Command >
ROW
$HINTS
$BAR
END
  tui_keys Tab
  tui_wait 'WAIT% MEMWAIT% Command'
  tui_keys Tab Tab
  tui_wait '^-1: this machine has no PMU'
  tui_keys g
  tui_wait 'CPU% CYCLES/s▽ Command'
}

@test "with --no-counters no hint offers a key that needs them, and the network's cure names it" {
  start_workload
  tui_open -p "$PID" --no-counters
  tui_wait '^Up/Down: why is it slow\?  Enter: details  g: groups$'
  tui_keys Enter
  tui_wait '^TabPane  dCounts aCPUs'
  run -0 "$PMUTOP" --no-counters -p "$PID" --batch -n 1 -d 50ms --columns=NET_IN_RATE
  assert_contains "$output" '# it takes BPF, which --no-counters turns off'
}

@test "f is not offered for a process that the user may not sample" {
  require_root "to be two users"
  start_workload
  use_ordinary_user
  use_shim kernel=EACCES
  tui_open -p "$PID"
  tui_wait '^Up/Down: why is it slow\?  Enter: details  L: by misses  g: groups$'
  start_workload
  use_shim all=EACCES
  tui_open -p "$PID"
  tui_wait '^Up/Down: why is it slow\?  Enter: details  g: groups$'
  tui_keys P
  tui_wait '^No counters: .*--doctor'
}

# bats test_tags=alone
@test "a busy top row is explained before any key and with no BPF, and f goes to its data" {
  use_shim hardware=ENOENT
  require_estimate
  start "$SUPPORT/memory_workload" chase $((64 << 20)) 60 >"$TEST_DIR/out"
  wait_until grep -qs ready "$TEST_DIR/out"
  tui_open -p "$PID" --delay=500ms
  tui_wait '^Waits for memory in an estimated [0-9]+% of its user time\. .*f: data$'
  assert_equal "$(count_descriptors "$TUI" -lname '*bpf*')" 0
  tui_keys f
  tui_wait '\[Data\]'
}

busy_without_processes() {
  BUSY=$((${BUSY:-10000000} + 700)) IDLE=$((${IDLE:-10000000} + 300))
  fake_cpus "0:$BUSY:$IDLE" "1:$BUSY:$IDLE"
  tui_shows "$1"
}

steps_back() { tui_keys '(' && tui_shows PAST; }

@test "the coverage line has whole sentences at any width, and the timeline draws 70% lower than 100%" {
  fake_proc_copy
  fake_cpus 0:10000000:10000000 1:10000000:10000000
  tui_open_copy
  wait_until busy_without_processes '^ Coverage 0% of busy time\. .*: pmutop -- COMMAND$'
  tui_resize 70x24
  wait_until busy_without_processes '^ Coverage 0% of busy time\.$'
  wait_until steps_back
  wait_until busy_without_processes '^ all CPUs % +[ ▁▆]*▆[ ▁▆]* peak 70\.0'
}

@test "the header counts the page faults of the watched processes only, and says so" {
  use_shim hardware=ENOENT
  start_workload background forever [ touch 200 sleep 5 ]
  tui_open -p "$PID"
  tui_wait 'Watched faults: ~?[1-9]'
  start_workload
  tui_open -p "$PID"
  tui_wait 'Watched faults: 0/s'
}

@test "the Linux console gets only characters that its fonts have" {
  infocmp linux >/dev/null || skip "needs the console's terminfo entry"
  printf '[pmutop]\nheader_layout = one_100\nleft_meters = memory:graph\n' >"$PMUTOPRC"
  # For that terminal ncurses would load libgpm, which leaks.
  tui_run 80x25 TERM=linux NCURSES_GPM_TERMS=none "$PMUTOP" --proc-root="$FIXTURES/proc" --delay=50ms
  tui_wait 'CPU%▼'
  tui_wait ':{3}│$'
  assert_equal "$(tui_capture | grep -oP '[^\x00-\x7F]' | sort -u | xargs)" '│ ▼'
}

@test "the detail view has limits, marks rates, and says how its process ended" {
  require_system_wide
  start_workload
  prlimit --pid "$PID" --nofile=321:
  SIZE=100x45 tui_open -p "$PID" --screen=I/O
  tui_keys Enter
  tui_wait '^ OPEN_FILES_LIMIT +~?321 '
  tui_wait '^ M_RESIDENT +[0-9.]+[KM] '
  tui_wait '^ PAGE_FAULTS +0/s '
  tui_wait '^ NET_IN_RATE +(0/s|-1) '
  kill -USR1 "$PID"
  tui_wait 'Ended (by|with) SIGUSR1'
}

@test "a sentence about a long path keeps its key" {
  local file
  file=$TEST_DIR/$(printf 'long%.0s' {1..25})
  mkfifo "$file"
  # shellcheck disable=SC2016 # The inner shell expands it.
  start sh -c 'exec cat <>"$0"' "$file"
  require_root "to read another process's system calls"
  require_perf
  tui_open -p "$PID"
  select_process "$PID"
  tui_wait '^Mostly sleeps, waiting on longlong.*… f: functions$'
}

@test "sorting a replay is for that run, and Setup there is still saved" {
  run "$PMUTOP" --replay=/dev/null
  [[ $output != *install* ]] || skip "needs SQLite and zstd"
  "$PMUTOP" --proc-root="$FIXTURES/proc" --record="$TEST_DIR/recording" -d 50ms -n 2
  SIZE=160x24 tui_open --replay="$TEST_DIR/recording"
  tui_keys M
  tui_wait 'MEM%▽'
  tui_keys F6 End Enter
  tui_wait 'SECATTR△'
  setup_page Colours
  tui_keys Down Space F10
  tui_quit
  assert_equal "$(saved colors)" light
  assert_equal "$(saved sort)$(saved columns)" ''
}

@test "a short command's figures come first on a terminal, and what is -1 comes last" {
  use_shim hardware=ENOENT
  tui_run 200x30 "$PMUTOP" --batch -d 60 -- true
  tui_ends 0
  assert_equal "$(tui_capture -S - | grep -m 1 . | cut -c 1-16)" "Totals of 'true'"
  assert_equal "$(tui_capture -S - | grep -B 1 -m 1 '^ *-1 ' | awk '{ print $2 }' | xargs)" 'seconds CYCLES'
  run -0 "$PMUTOP" --batch -d 60 -- true
  assert_contains "${lines[1]}" 'PID USER'
}

@test "a profile of time has no warning unless an event was asked for, and its picture has a title" {
  use_shim hardware=ENOENT
  start_workload name spinner background forever burn 10
  run -0 "$PMUTOP" --hotspots="$PID" -d 100ms --batch=svg
  assert_lacks "$output" 'cannot be sampled'
  [[ $output =~ "<title>Hot spots of PID $PID (spinner) at "[0-9-]{10}\ [0-9:]{8}" on cpu-clock" ]]
  run -0 "$PMUTOP" --hotspots=all --batch=svg -- sh -c :
  assert_contains "$output" "<title>Hot spots of the command 'sh -c :' at "
  cd "$TEST_DIR"
  tui_open -p "$PID"
  tui_keys f
  tui_wait ' burn '
  tui_keys s Enter
  tui_wait '^Saved'
  grep -E "^<title>Hot spots of $PID \(spinner\) at [0-9: -]{19} on cpu-clock" "pmutop-$PID.svg"
}
