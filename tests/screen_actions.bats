# The keys that act on processes, and the whole way from finding one to signalling it.

load support/helpers
load support/fake_proc
load support/screen

# Sets FIRST and SECOND, and shows them in that order.
open_on_two() {
  start_workload
  FIRST=$PID
  start_workload
  SECOND=$PID
  if ((SECOND < FIRST)); then SECOND=$FIRST FIRST=$PID; fi
  NICE=$(nice_of "$FIRST")
  ((NICE < 17)) || skip "the tests run with too high a nice value"
  tui_open -p "$FIRST,$SECOND" -s PID "$@"
  assert_rows "$FIRST" "$SECOND"
}

@test "F8 and [ raise the nice value of every thread" {
  open_on_two
  tell "$FIRST" threads 2
  tui_keys F8 '['
  tui_wait "^ *$FIRST +[^ ]+ +$((NICE + 2)) "
  for thread in "/proc/$FIRST/task"/*; do
    assert_equal "$(nice_of "${thread##*/}")" $((NICE + 2))
  done
  assert_equal "$(nice_of "$SECOND")" "$NICE"
}

@test "F7 and ] lower the nice value" {
  [[ $(nice -n -1 nice 2>/dev/null) -lt $(nice) ]] || skip "needs the right to lower nice values"
  open_on_two
  tui_keys F7 ']'
  wait_until prints $((NICE - 2)) nice_of "$FIRST"
}

@test "F8 at the highest nice value says that it can go no further" {
  open_on_two
  renice --priority 19 -p "$FIRST"
  tui_keys F8
  tui_wait "Cannot renice $FIRST: its nice value is at the limit"
}

@test "a refused renice is shown with its cause" {
  use_ordinary_user
  ulimit -e 0
  open_on_two
  tui_keys F7
  tui_wait "Cannot renice $FIRST: Permission denied"
  assert_equal "$(nice_of "$FIRST")" "$NICE"
}

@test "a refused signal is shown with its cause" {
  require_root "to own a process that the user may not signal"
  start_workload
  use_ordinary_user
  tui_open -p "$PID"
  tui_keys k Enter
  tui_wait "Cannot signal $PID: Operation not permitted"
}

@test "k and F9 send the signal that is chosen by number, SIGTERM by default" {
  open_on_two
  tui_keys F9 9 Enter
  wait_exit "$FIRST"
  assert_equal "$STATUS" 137
  assert_rows "$SECOND"
  tui_keys k Enter
  wait_exit "$SECOND"
  assert_equal "$STATUS" 143
}

@test "a q within a signal's name does not close the menu" {
  open_on_two
  tui_type ksigquit
  assert_look SIGQUIT '[46m 3 SIGQUIT'
}

@test "no signal goes to another process when the chosen one ends under the menu" {
  open_on_two
  tui_keys k
  tui_wait "For $FIRST "
  stop "$FIRST"
  tui_wait_gone " $FIRST +[a-z0-9]"
  tui_keys Enter
  tui_wait "Cannot signal $FIRST: it has ended"
  tell "$SECOND" sleep 1
}

@test "Space tags processes for one action, and U untags them" {
  open_on_two
  tui_keys Space Space F8
  tui_wait '2 tagged processes'
  assert_look "^ *$FIRST " '[33m'
  tui_keys U F8
  wait_until prints $((NICE + 2)) nice_of "$SECOND"
  assert_equal "$(nice_of "$FIRST")" $((NICE + 1))
}

@test "an action meant for a tagged process that has ended goes to no other" {
  open_on_two
  tui_keys Space
  assert_selected "$SECOND"
  stop "$FIRST"
  assert_rows "$SECOND"
  tui_keys F8
  tui_wait 'Nothing was done'
  assert_equal "$(nice_of "$SECOND")" "$NICE"
  tui_keys F8
  wait_until prints $((NICE + 1)) nice_of "$SECOND"
}

@test "tagged threads of one process make one signal, to that process" {
  start_workload threads 3
  tui_open -p "$PID" --threads -s PID
  wait_until prints 5 eval 'rows | wc -w'
  tui_keys End Space Up Space k
  tui_wait "For $PID \(workload\)"
}

@test "c tags a process with its descendants" {
  start_workload repeat 2 spawn sleep 60000
  tui_open -p "$$,$PID,$(children_of "$PID")"
  select_process "$PID"
  tui_keys c k
  tui_wait 'For 3 tagged processes'
}

@test "a pins a process, but never to no CPU at all" {
  require_two_cpus
  start_workload pin "${CPUS[0]}"
  tui_open -p "$PID"
  tui_keys a
  tui_wait "\[x\] CPU ${CPUS[0]} "
  click "[x] CPU ${CPUS[0]} "
  tui_keys Enter
  tui_wait 'at least one CPU'
  tui_keys a
  click "[ ] CPU ${CPUS[1]}"
  click "[x] CPU ${CPUS[0]} "
  tui_keys Enter
  wait_until prints "${CPUS[1]}" cpus_of "$PID"
}

@test "i sets the I/O priority" {
  open_on_two
  tui_keys i End Enter
  wait_until prints idle ionice -p "$FIRST"
  tui_keys i Up Enter
  wait_until prints 'best-effort: prio 7' ionice -p "$FIRST"
}

@test "--readonly turns off every key that acts, in the detail view too" {
  local key
  open_on_two --readonly
  tui_wait 'F7 +F8 +F9 +F10Quit'
  for key in Space c U F7 ']' F8 '[' F9 k a i; do
    tui_keys "$key"
    tui_wait 'turned off by --readonly'
    tui_keys Home
    tui_wait_gone 'turned off'
  done
  tui_keys Enter F8
  tui_wait COUNTER
  tui_wait 'turned off by --readonly'
  assert_equal "$(nice_of "$FIRST")" "$NICE"
}

@test "the detail view acts on its own process, and on none once that has ended" {
  open_on_two
  tui_keys Down Space Home Enter F8
  tui_wait "^ $FIRST .* nice $((NICE + 1)) "
  stop "$FIRST"
  tui_wait "^ $FIRST .* (ENDED|has ended)"
  tui_keys F8
  tui_wait '^The process has ended'
  assert_equal "$(nice_of "$SECOND")" "$NICE"
}

@test "no signal is sent to a PID from a copy of /proc" {
  start_workload
  fake_proc_copy
  fake_process "$PID"
  tui_open_copy -p "$PID"
  tui_keys k
  tui_wait 'Cannot act on processes: this /proc is a copy'
  tell "$PID" sleep 1
}

@test "under the /proc of another PID namespace the list works and no signal is sent" {
  unshare --pid --fork true 2>/dev/null || skip "needs the right to make a PID namespace"
  start_workload
  tui_run 80x24 unshare --pid --fork --kill-child "$PMUTOP" -p "$PID"
  assert_rows "$PID"
  tui_keys k
  tui_wait 'Cannot act on processes: .*another PID'
  tell "$PID" sleep 1
}

# Sets BURNER, which uses more CPU, and MISSER, which has a second thread and runs on two CPUs.
start_suspects() {
  require_two_cpus
  use_shim
  start_workload background forever [ burn 20 fire read-misses 1 sleep 5 ]
  BURNER=$PID
  start taskset -c "${CPUS[0]},${CPUS[1]}" "$WORKLOAD" background [ name culprit \
    forever [ fire read-misses 500 sleep 20 ] ] sleep 60000
  MISSER=$PID
  NICE=$(nice_of "$MISSER")
  ((NICE < 19)) || skip "the tests run with too high a nice value"
  tui_open -p "$BURNER,$MISSER" -d 3
  assert_rows "$BURNER" "$MISSER"
}

assert_reniced_and_pinned() {
  tui_wait "^Pinned $MISSER "
  assert_equal "$(nice_of "$MISSER") $(cpus_of "$MISSER")" "$((NICE + 1)) ${CPUS[1]}"
}

assert_flow_done() {
  tui_ends 0
  wait_exit "$MISSER"
  assert_equal "$(kill -l "$STATUS")" USR1
  SIZE=200x50 tui_open -p "$BURNER"
  tui_wait 'RD MISS/s▽ +CYCLES/s Command'
}

@test "by keyboard: find the most misses, see its threads, renice, pin and signal it" {
  start_suspects
  tui_keys L
  assert_rows "$MISSER" "$BURNER"
  tui_keys H
  tui_wait ' culprit$'
  tui_keys H
  assert_rows "$MISSER" "$BURNER"
  tui_keys Enter
  tui_wait "^ $MISSER .* nice "
  tui_keys F8 a Home
  for _ in $(seq "${CPUS[0]}"); do tui_keys Down; done
  tui_keys Space Enter
  assert_reniced_and_pinned
  tui_type kusr1
  assert_look 'SIGUSR1' '[30m[46m'
  tui_keys Enter
  tui_keys q F2 Space F10 F10
  assert_flow_done
}

@test "by mouse: find the most misses, see its threads, renice, pin and signal it" {
  start_suspects
  click 'RD MISS/s'
  assert_rows "$MISSER" "$BURNER"
  click "$MISSER"
  assert_selected "$MISSER"
  click "$MISSER"
  tui_wait '^ +[0-9]+ culprit '
  click Nice+
  click CPUs aCPUs
  click "[x] CPU ${CPUS[0]} "
  click Set EnterSet
  assert_reniced_and_pinned
  click Kill aCPUs
  click SIGUSR1
  click Send EnterSend
  click Done
  click Setup
  click CYCLES
  click Done
  click Quit
  assert_flow_done
}

# paste_text TEXT [-p]: with -p, inside the marks that the program asked the terminal for.
paste_text() {
  tui set-buffer -- "$1"
  tui paste-buffer "${@:2}"
}

@test "pasted lines are not run as keys, with the terminal's marks or without" {
  open_on_two
  for marks in -p -d; do
    for text in $'docker ps\n' $'ok\n' $'a[0]\nkill 9\nq'; do
      paste_text "$text" "$marks"
      tui_wait 'Pasted text is not taken for keys'
      tui_keys Home
      tui_wait_gone 'Pasted text'
    done
  done
  tell "$FIRST" threads 1
  assert_equal "$(nice_of "$FIRST")" "$NICE"
  tui_quit
  [[ ! -e $PMUTOPRC ]]
}

@test "a pasted line does not confirm an open menu of signals" {
  open_on_two
  tui_keys F9
  tui_wait 'Send signal'
  for marks in -p -d; do
    paste_text $'docker ps\n' "$marks"
    tui_wait 'Pasted text is not taken for keys'
    tui_keys Home
    tui_wait_gone 'Pasted text'
    tui_shows 'Send signal'
  done
  tell "$FIRST" threads 1
}

@test "pasted text is text in a prompt, and its newlines do not end that" {
  open_on_two
  tui_keys F4
  tui_wait 'Filter:'
  paste_text $'docker ps\n-k\n' -p
  tui_wait 'Filter: docker ps-k'
}
