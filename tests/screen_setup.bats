# Each page of Setup, and what reaches the settings file.

load support/helpers
load support/fake_proc
load support/screen

@test "F2, S and C open the checklist on CYCLES, ticked as the screen is" {
  local key
  tui_open_copy
  for key in F2 S C; do
    tui_keys "$key"
    assert_look ' CYCLES ' '[46m [ ] CYCLES'
    tui_wait '\[x\] IPC +offline'
    tui_keys Escape
    tui_wait F10Quit
  done
  tui_quit
  [[ ! -e $PMUTOPRC ]]
}

@test "a ticked counter is in the table at once, even at 80 columns" {
  tui_open_copy -d 1000
  tui_keys F2 Space
  tui_wait 'RD MISS/s CYCLES/s Command'
  tui_keys Space
  tui_wait_gone 'CYCLES/s'
}

@test "Columns adds, moves and removes, and the next start finds them so" {
  printf '[screen Main]\ncolumns = PID USER NICE COMMAND\n' >"$PMUTOPRC"
  tui_open_copy
  setup_page Columns
  tui_keys Down F9 Right Space Left F7
  tui_wait '^ *PID +PPID +NI Command'
  tui_keys F10
  tui_quit
  assert_equal "$(saved columns)" 'PID PPID NICE COMMAND'
  tui_open_copy
  tui_wait '^ *4242 +612 +5 \./stream'
}

@test "Enter picks a column up for the arrows, and puts it down" {
  printf '[screen Main]\ncolumns = PID USER NICE PPID COMMAND\n' >"$PMUTOPRC"
  tui_open_copy
  setup_page Columns
  tui_keys Down Enter Down Down Enter Down F10
  tui_quit
  assert_equal "$(saved columns)" 'PID NICE PPID USER COMMAND'
}

@test "a screen with no columns says so" {
  printf '[screen Main]\ncolumns = PID\n' >"$PMUTOPRC"
  tui_open_copy
  setup_page Columns
  tui_keys F9 F9 F10
  tui_wait 'This screen has no columns'
}

@test "Events searches names and descriptions, and adds a column that counts" {
  require_perf
  start_workload
  tui_open -p "$PID" --counts=total
  setup_page Events
  tui_type mispredicted
  tui_wait '\[ \] branch-misses'
  tui_keys C-u
  tui_type page-faults
  tui_keys Enter
  tui_wait '\[x\] page-faults'
  tui_keys F10
  tui_wait 'page-faults Command'
  tell "$PID" background forever [ touch 10 sleep 10 ]
  tui_wait "^ *$PID .* [1-9][0-9]{2,} [^ ]*/"
  tui_quit
  assert_contains "$(saved columns)" '{page-faults} COMMAND'
}

@test "Events takes a spec as typed, and refuses a misspelt one with the nearest name" {
  tui_open_copy
  setup_page Events
  tui_type page-fuults
  tui_keys Enter
  tui_wait 'page-faults'
  tui_keys C-u
  tui_type r08d1:u
  tui_keys Enter
  tui_wait '\[x\] r08d1:u'
}

@test "Screens adds, renames, moves and deletes" {
  tui_open_copy
  setup_page Screens
  tui_keys F5 M i n e Enter F7 Home F2 C-u T o p Enter Down F9 F9 F9 F10
  tui_wait '^ +Top +L1D +Kernel +I/O +\[Mine\] +Limits'
  tui_quit
  tui_open_copy
  tui_wait '^ +\[Top\] +L1D +Kernel +I/O +Mine +Limits'
}

@test "Screens refuses a name in use, and keeps the last screen" {
  tui_open_copy
  setup_page Screens
  tui_keys F5 l 1 d Enter
  tui_wait 'already'
  tui_keys F9 F9 F9 F9 F9 F9 F9 F9
  tui_wait 'The last screen cannot be removed'
}

@test "Meters restyles, moves, removes and adds" {
  tui_open_copy
  tui_wait 'Swp\['
  setup_page Meters
  tui_keys Down Space
  tui_wait '^ Memory: 2\.00G of 8\.00G'
  tui_keys F7
  wait_until prints ' Memory' eval 'tui_capture | head -n 1 | cut -d : -f 1'
  tui_keys End F9 Right Right Down F5
  tui_wait '^Avg\['
  tui_lacks 'Swp\['
  tui_keys F10
  tui_quit
  tui_open_copy
  tui_wait '^Avg\['
}

@test "Display changes numbers, choices and flags, in one aligned list" {
  tui_open_copy
  setup_page Display
  tui_keys + + Down - Down Space Down Space
  tui_wait '^     Time between refreshes +(0\.3s|300ms)'
  tui_wait '^ \[x\] Tree view'
  tui_wait '├─'
  tui_keys F10
  tui_quit
  assert_equal "$(saved idle_rate) $(saved counts) $(saved tree)" '14 delta yes'
}

@test "Display numbers CPUs from 1, dims other users and lets go of the mouse" {
  tui_open_copy
  tui_resize 80x50
  setup_page Display
  click 'Number CPUs'
  tui_wait '^  2\['
  click 'Dim the'
  tui_keys End Space F10
  assert_look '^ *1877 ' '[38;5;244m 1877'
  assert_equal "$(tui display-message -p '#{mouse_any_flag}')" 0
}

@test "Colours switches between dark, light and monochrome" {
  tui_open_copy
  setup_page Colours
  assert_look '^Mem' '[36mMem'
  tui_keys Down Space
  assert_look '^Mem' '[34mMem'
  tui_keys Down Space F10
  assert_look '^ *PID' '[7m'
  tui_quit
  assert_equal "$(saved colors)" monochrome
}

@test "a visit that changes no setting leaves the file alone" {
  local before
  printf '# mine\n[pmutop]\ntree=no\n' >"$PMUTOPRC"
  before=$(stat -c '%i %y' "$PMUTOPRC")
  tui_open_copy
  tui_keys Tab Down g Z Z
  tui_quit
  assert_equal "$(stat -c '%i %y' "$PMUTOPRC")" "$before"
}

@test "options are not saved along with a setting" {
  tui_open_copy -t -C -M -s TIME --reverse --counts=total --threads -e page-faults -H 3
  tui_keys K
  tui_quit
  assert_equal "$(grep -Ev '^(#|$)' "$PMUTOPRC" | xargs)" '[pmutop] version = 1 kernel_threads = yes'
}

@test "an order that is changed under -s is saved whole" {
  tui_open_copy -s PID
  tui_keys I
  tui_quit
  assert_equal "$(saved sort) $(saved reverse)" 'PID yes'
  tui_open_copy -s TIME
  tui_keys M
  tui_quit
  assert_equal "$(saved sort) $(saved reverse)" 'PERCENT_MEM no'
}

@test "the screen of --columns can be changed but is not saved" {
  tui_open_copy --columns=PID,COMM
  tui_keys F2 Space F10
  tui_wait 'CYCLES/s'
  tui_quit
  assert_lacks "$(cat "$PMUTOPRC" 2>/dev/null)" CYCLES
}

@test "a change is saved without waiting for the end" {
  tui_open_copy
  tui_keys t
  wait_until grep -qs 'tree = yes' "$PMUTOPRC"
}

# While it is paused it saves nothing, so the change is still unsaved at the hang-up.
change_while_paused() {
  tui_wait F10Quit
  tui_keys Z
  tui_wait PAUSED
  tui_keys "$1"
  tui_wait "$2"
}

@test "two pmutops that are hung up together keep both of their changes" {
  local second
  for _ in 1 2 3; do
    rm -f "$PMUTOPRC"
    tui_open_copy
    change_while_paused t F5List
    second=$(tui new-window -P -F '#{pane_pid}' "$PMUTOP" --proc-root="$FIXTURES/proc")
    STARTED+=("$second")
    change_while_paused p ' sshd -D$'
    [[ ! -e $PMUTOPRC ]]
    kill -HUP "$TUI" "$second"
    wait_until is_over "$TUI"
    wait_until is_over "$second"
    forget "$second"
    assert_equal "$(saved tree) $(saved full_paths)" 'yes no'
  done
}

@test "unknown columns and keys are named in a warning, and kept" {
  printf '# mine\n[pmutop]\nfuture = 1\n[screen Main]\ncolumns = PID LATER COMMAND\n' >"$PMUTOPRC"
  tui_open_copy
  tui_wait future
  tui_keys F2 Space F10
  tui_quit
  assert_contains "$(tui_capture -J -S -)" LATER
  assert_equal "$(saved future) $(saved columns)" '1 PID LATER CYCLES COMMAND'
  assert_equal "$(head -n 1 "$PMUTOPRC")" '# mine'
}

@test "a broken file is named with its line, and never overwritten" {
  printf '[pmutop]\n[screen\n' >"$PMUTOPRC"
  SIZE=200x50 tui_open_copy
  tui_wait "$PMUTOPRC:2"
  tui_keys t
  tui_wait 'settings not saved'
  tui_quit
  assert_equal "$(<"$PMUTOPRC")" $'[pmutop]\n[screen'
}

@test "a read-only file gets a message with the cause, and stays as it was" {
  echo '[pmutop]' >"$PMUTOPRC"
  chmod 444 "$PMUTOPRC"
  use_ordinary_user
  tui_open --no-counters
  tui_keys t
  tui_wait 'settings not saved'
  tui_wait 'read-only|denied'
  tui_quit
  assert_equal "$(<"$PMUTOPRC")" '[pmutop]'
}
