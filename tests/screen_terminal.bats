# Terminals of every kind and size, hostile text, and leaving the terminal as it was found.
# shellcheck disable=SC2030,SC2031 # Each test sets its own ASAN_OPTIONS.

load support/helpers
load support/fake_proc
load support/screen

modes() {
  tui display-message -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}'
  stty -g <"$(tui display-message -p '#{pane_tty}')"
}

# Starts pmutop from a shell with job control, and sets JOB to its PID and MODES to those before.
# dash, unlike bash, does not mend the terminal's modes after a job.
open_in_shell() {
  tui_run 80x24 PS1='ready> ' sh -i
  tui_wait 'ready>'
  MODES=$(modes)
  tui_type "ulimit -c 0; '$PMUTOP' --no-counters"$'\n'
  tui_wait F10Quit
  JOB=$(children_of "$TUI")
  [[ $(modes) != "$MODES" ]]
}

assert_restored() {
  tui_wait_gone F10Quit
  wait_until prints "$MODES" modes
}

@test "the terminal is restored after q, F10 and Ctrl-C" {
  local key
  for key in q F10 C-c; do
    open_in_shell
    tui_keys "$key"
    assert_restored
    wait_until has_ended "$JOB"
  done
}

@test "the terminal is restored after SIGTERM and a crash" {
  local signal
  # These crashes are meant.
  ASAN_OPTIONS+=:log_path=stderr
  for signal in TERM QUIT SEGV ABRT; do
    open_in_shell
    kill "-$signal" "$JOB"
    assert_restored
    wait_until has_ended "$JOB"
  done
}

@test "Ctrl-Z hands the terminal back, and fg takes it again" {
  local running
  open_in_shell
  running=$(modes)
  tui_keys C-z
  assert_restored
  wait_until prints T state_of "$JOB"
  tui_type $'fg\n'
  tui_wait F10Quit
  wait_until prints "$running" modes
  tui_keys q
  assert_restored
}

@test "a hang-up ends it, even where SIGHUP is ignored" {
  local option
  for option in --default-signal=HUP --ignore-signal=HUP; do
    tui_run 80x24 "$option" "$PMUTOP" --no-counters
    tui_wait F10Quit
    tui kill-server
    wait_until eval "has_ended $TUI || prints Z state_of $TUI"
  done
}

@test "-n ends the screen by itself" {
  tui_run 80x24 "$PMUTOP" -n 2 -d 1
  tui_ends 0
}

@test "a terminal that cannot be drawn on is refused by name" {
  local name
  # ncurses leaks when it cannot find the terminal.
  ASAN_OPTIONS+=:detect_leaks=0
  for name in dumb no-such-terminal; do
    tui_run 100x24 TERM="$name" "$PMUTOP"
    tui_ends 1
    assert_contains "$(tui_capture -S -)" "terminal of type '$name'"
  done
}

@test "vt100, linux, xterm and tmux-256color all draw and take keys" {
  local name
  # For the console ncurses loads libgpm, which leaks.
  ASAN_OPTIONS+=:detect_leaks=0
  for name in vt100 linux xterm tmux-256color; do
    tui_run 80x24 TERM="$name" "$PMUTOP" --proc-root="$FIXTURES/proc"
    assert_rows 1 612 1877 4242
    tui_keys F5
    assert_rows 1 612 4242 1877
    tui_keys End Up Enter
    tui_wait '^ 4242 '
    tui_keys Escape F5 F2
    tui_wait 'Counter columns'
    tui_keys F10
    tui_quit
  done
}

is_ascii() { LC_ALL=C tui_lacks '[^ -~]'; }

@test "-U and a locale without UTF-8 draw in ASCII" {
  local way
  for way in 'LC_ALL=C -t' 'LC_ALL=C.UTF-8 -tU'; do
    tui_run 80x24 "${way% *}" "$PMUTOP" --proc-root="$FIXTURES/proc" "${way#* }"
    tui_wait '[|`]- /usr/sbin'
    is_ascii
    tui_keys Enter
    tui_wait 'PERCENT_CPU .*_'
    is_ascii
  done
}

@test "-C and NO_COLOR use no colour, and -M no mouse" {
  tui_open_copy -C -M
  assert_look '^ *PID' '[7m'
  assert_equal "$(tui_capture -e | grep -Ec '\[[34][0-8][m;]')" 0
  assert_equal "$(tui display-message -p '#{mouse_any_flag}')" 0
  NO_COLOR=1 tui_open_copy
  assert_look '^ *PID' '[7m'
}

@test "control sequences in a name, command or environment stay text in every view" {
  local key evil='\e]2;owned\a\e[2J\xc2\x9b31m\xff\r\nend'
  fake_proc_copy
  fake_process 700 name=$'a) R 1 (\n\e[2J' "cmdline=go$evil" "cgroup=/x"$'\e[2J'
  printf %b "KEY=$evil\0" >"$PROC/700/environ"
  SIZE=200x50 tui_open_copy
  select_process 700
  tui_wait '^ *700 root .* S .* go�\]2;owned��\[2J�31m���end$'
  assert_rows 1 612 700 1877 4242
  for key in w e Enter; do
    tui_keys "$key"
    tui_wait_gone F10Quit
    tui_wait '�\]2;owned'
    tui_keys q
    tui_wait F10Quit
  done
  tui_keys g
  tui_wait '\+ a\) R 1 \(��\[2J \(1\)'
  assert_lacks "$(tui display-message -p '#{pane_title}')" owned
}

@test "wide characters keep the columns aligned in three locales" {
  local locale
  fake_proc_copy
  fake_process 700 name=渲染 'cmdline=./渲染\0--größe'
  for locale in C.UTF-8 C xx_XX.UTF-8; do
    tui_run 80x24 LC_ALL="$locale" "$PMUTOP" --proc-root="$PROC" --columns=PID,COMM,PPID,COMMAND
    tui_wait '^ *700 .* \./.* --gr'
    assert_equal "$(tui_capture | grep '^ *700 ' | sed 's| \./.*||' | wc -L)" \
      "$(tui_capture | grep '^ *612 ' | sed 's| /usr.*||' | wc -L)"
    [[ $locale != C.UTF-8 ]] || tui_wait '渲染 --größe$'
  done
}

@test "the largest PID and UID are shown whole" {
  fake_proc_copy
  fake_process 4194303 uid=4294967294
  tui_open_copy
  tui_wait '^4194303 4294967294 '
  tui_wait '^      1 root '
}

@test "a user name of 32 characters is cut with a mark, and leaves room for the command" {
  local name=abcdefghijklmnopqrstuvwxyzabcdef
  unshare --mount true 2>/dev/null || skip "needs the right to make a mount namespace"
  echo "$name:x:54322:1::/:/bin/sh" >"$TEST_DIR/passwd"
  # shellcheck disable=SC2016 # The inner shell expands them.
  tui_run 80x24 unshare --mount sh -c 'mount --bind "$0" /etc/passwd && exec "$@"' \
    "$TEST_DIR/passwd" "$PMUTOP" --proc-root="$FIXTURES/proc"
  tui_wait '^ *4242 abcdefghijkl… .* \./stream'
  tui_resize 200x50
  tui_wait "^ *4242 $name "
}

cpu_meters() { tui_capture | sed -n 's/^ *\([0-9]*\)\[.*/\1/p' | xargs; }

@test "CPU meters carry the CPUs' own numbers, and one that comes online gets its own" {
  fake_proc_copy
  fake_cpus 0 2 5
  tui_open_copy
  assert_equal "$(cpu_meters)" '0 2 5'
  fake_cpus 0 2 5 6
  wait_until prints '0 2 5 6' cpu_meters
}

@test "256 CPUs leave half of 24 lines to processes" {
  fake_proc_copy
  fake_cpus {0..255}
  fake_crowd 5000 5029
  tui_open_copy
  assert_between "$(rows | wc -w)" 12 20
  assert_contains "$(cpu_meters)" 0
  tui_wait '^Mem\['
}

@test "used memory stays within the total whatever MemAvailable says" {
  fake_proc_copy
  fake_meminfo MemAvailable=99999999
  tui_open_copy
  tui_wait '^Mem\[[| ]*(0K|[0-9.]+M|[0-7]\.[0-9]+G)/8\.00G\]'
  fake_meminfo MemAvailable= MemTotal=4194304 MemFree=1048576 Buffers=0 Cached=0 SReclaimable=0 Shmem=0
  tui_wait '^Mem\[[| ]*3\.00G/4\.00G\]'
}

# Returns once pmutop has had the chance to draw at that size.
resize_and_draw() {
  local before
  before=$(grep ^wchar "/proc/$TUI/io")
  tui_resize "$1"
  wait_until prints "${1#*x} ${1%x*}" stty size -F "$(tui display-message -p '#{pane_tty}')"
  wait_until eval "! prints '$before' grep ^wchar /proc/$TUI/io"
}

@test "every view comes back whole after 1x1 and 500x200" {
  local view
  start_workload
  tui_open -p "$PID" -d 100
  for view in 'Home F10Quit' 'Enter SLEEP%' 'F1 Shift-Tab' 'F2 CYCLES' 'k SIGTERM' 'l OFFSET' \
    '/ Search:' 'f Functions'; do
    tui_keys "${view% *}"
    tui_wait "${view#* }"
    resize_and_draw 1x1
    resize_and_draw 500x200
    resize_and_draw 80x24
    tui_wait "${view#* }"
    wait_until eval 'tui_capture | tail -n 1 | grep -Eq "Done|Quit|Cancel"'
    tui_keys Escape
    tui_wait F10Quit
  done
  tui_quit
}

@test "the table and other command lines go on, and q works, while one cannot be read" {
  use_shim
  fake_proc_copy
  SHIM_STALL=$PROC/1877/cmdline SHIM_STALLED=$TEST_DIR/stalled tui_open_copy
  wait_until test -e "$TEST_DIR/stalled"
  tui_wait '^ *1877 .* ~nginx$'
  fake_exit 612
  assert_rows 1 1877 4242
  fake_process 700 name=later 'cmdline=later\0--in-full'
  tui_wait '^ *700 .* later --in-full$'
  # Not tui_keys: a filter must work even when it arrives like a pasted line.
  tui send-keys F4 n g Enter
  assert_rows 1877
  tui_quit
}

@test "keys work while an environment cannot be read" {
  use_shim
  fake_proc_copy
  printf 'A=1\0' | fake_file 1877/environ
  SHIM_STALL=$PROC/1877/environ SHIM_STALLED=$TEST_DIR/stalled tui_open_copy
  select_process 1877
  tui_keys e
  wait_until test -e "$TEST_DIR/stalled"
  tui_wait 'Waiting for'
  tui_keys q
  tui_quit
}

# bats test_tags=alone
@test "the first frame does not wait for the counters of 2,000 threads" {
  local first
  use_shim
  start_workload threads 2000 background forever sleep 5
  # The shim's log and the terminal are one, so the order of their writes shows.
  # shellcheck disable=SC2016 # The inner shell expands them.
  tui_run 80x24 sh -c 'read -r _ && SHIM_LOG=/dev/tty exec "$@"' sh "$PMUTOP" -p "$PID"
  tui pipe-pane "cat >'$TEST_DIR/written'"
  tui_keys Enter
  wait_until grep -aqs " tid=$PID " "$TEST_DIR/written"
  wait_until grep -aq Quit "$TEST_DIR/written"
  first=$(grep -aEo -m 1 "Quit| tid=$PID " "$TEST_DIR/written" | head -n 1)
  assert_equal "$first" Quit
}

# Prints tmux commands. A view may or may not be open, so q and F10, which could quit, are left out.
random_commands() {
  awk -v seed="$1" -v count="$2" 'BEGIN {
    srand(seed)
    keys = split("Up Down Down Left Right Home End NPage PPage Tab Tab BTab Enter Enter Escape " \
      "Escape Escape Space Space BSpace DC F1 F2 F2 F2 F3 F4 F5 F6 F7 F8 F9 C-l C-u C-a C-e " \
      "/ + - = * < > [ ] 1 4 0 a c d e f g i k l n p r t u w F H I K L M N P R T U Z é 渲", key)
    sizes = split("1 2 3 5 8 13 24 24 40 80 80 200", size)
    for (i = 0; i < count; i++) {
      choice = rand()
      if (choice < 0.04)
        printf "resize-window -x %d -y %d\n", size[1 + int(rand() * sizes)], size[1 + int(rand() * sizes)]
      else if (choice < 0.2)
        # Not the place of Quit in the function bar.
        printf "send-keys -H 1b 5b 4d %x %x %x\n", rand() < 0.8 ? 32 : 96 + int(rand() * 2), \
          33 + int(rand() * 70), 33 + int(rand() * 24)
      else
        printf "send-keys -- \"%s\"\n", key[1 + int(rand() * keys)]
      # So that pmutop draws in between.
      if (i % 8 == 7) print "run-shell -d 0.01"
    }
  }'
}

@test "random keys, clicks and sizes never crash it" {
  local seed
  if "$SUPPORT/can_count"; then use_shim; fi
  start_workload threads 2 spawn sleep 60000 background forever [ fire cycles 9 thread sleep 20 ]
  for seed in ${SEEDS:-1 2}; do
    echo "seed $seed"
    rm -f "$PMUTOPRC"
    tui_open --readonly -d 30ms -H 1 -p "$PID,$$,$(children_of "$PID")"
    random_commands "$seed" 1000 >"$TEST_DIR/commands"
    tui source-file "$TEST_DIR/commands"
    tui_resize 80x24
    wait_until press_until_exit
    assert_equal "$STATUS" 0 || fail "$(tui_capture -S -)"
  done
}

press_until_exit() { tui_has_exited || { tui_keys Escape F10 && false; }; }
