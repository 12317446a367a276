#!/usr/bin/env bats
# The past on the screen: rewinding, replaying, and the detail view's graphs.

load support/helpers
load support/fake_proc
load support/screen

steps_back() { tui_keys '(' && tui_shows PAST; }
has_faults() { tui_shows '^ *70 +[1-9].* spike'; }
recorded() { "$PMUTOP" --replay="$FILE" --batch=json --columns=PID,PAGE_FAULTS 2>/dev/null | jq -se "$1" >/dev/null; }

@test "a spike by a process that has ended is found live, and cannot be acted on" {
  fake_proc_copy
  fake_process 70 name=spike cmdline=spike
  tui_open_copy --columns=PID,PAGE_FAULTS,COMMAND -s PAGE_FAULTS --counts=total
  wait_until steps_back
  tui_keys Escape
  tui_wait_gone PAST
  fake_process 70 minor_faults=50000 utime=5
  wait_until has_faults
  fake_exit 70
  tui_wait_gone spike
  tui_keys '{'
  tui_wait '^ PAST [0-9:]{8}, [0-9]+s ago'
  tui_wait '^ *70 +50.0K spike'
  tui_wait 'top FAULTS/s .* peak [1-9]'
  tui_keys F9
  tui_wait 'Cannot act on processes: this is the past'
  tui_keys e
  tui_wait 'Environments are never kept'
  tui_keys g
  tui_wait 'spike \(1\)'
  tui_keys Escape
  tui_wait_gone 'PAST|spike \(1\)'
  tui_quit
}

@test "the same spike is found in a file, by key, by mouse and by time" {
  FILE=$TEST_DIR/recording
  run "$PMUTOP" --replay=/dev/null
  [[ $output != *install* ]] || skip "needs SQLite and zstd"
  fake_proc_copy
  fake_process 70 name=spike cmdline=spike
  start "$PMUTOP" --proc-root="$PROC" --record="$FILE" -d 50ms
  wait_until recorded 'length > 3'
  fake_process 70 minor_faults=50000 utime=5
  wait_until recorded 'any(.[].rows[]; .PAGE_FAULTS > 0)'
  fake_exit 70
  wait_until recorded '.[-1].rows | all(.PID != 70)'
  tui_start 100x30 --replay="$FILE" --columns=PID,PAGE_FAULTS,WCHAN,COMMAND -s PAGE_FAULTS --counts=delta -U
  tui_wait '^ REPLAY [0-9-]{10} [0-9:]{8}'
  tui_wait '-1 in WCHAN: it was not measured at the time'
  tui_keys '}'
  tui_wait '^ *70 +50.0K .* spike'
  tui_keys Escape
  tui_wait_gone spike
  click '#' 'top FAULTS'
  tui_wait '^ *70 +50.0K .* spike'
  tui_keys @
  tui_type '1d ago'
  tui_keys Enter
  tui_wait 'There is only'
  tui_wait '^ *70 +0 .* spike'
  tui_keys '('
  tui_wait 'The recording begins here'
  tui_quit
}

@test "the detail view has memory, peaks and a time axis, and no bar touches the row above" {
  fake_proc_copy
  fake_process 70 name=spike cmdline=spike resident=512
  SIZE=110x40 tui_open_copy -p 70
  tui_keys Enter
  tui_wait 'PEAK  +LAST [0-9]+s$'
  tui_wait 'M_RESIDENT +2.00M +2.00M +▆{3}'
  fake_process 70 resident=384
  tui_wait 'M_RESIDENT +1.50M +2.00M +[▆█]+[▅▇]{3}'
  tui_keys '('
  tui_wait 'PEAK  +LAST [0-9]+s$'
}

@test "history can be turned off" {
  printf '[pmutop]\nhistory_memory = 0\n' >"$PMUTOPRC"
  tui_open_copy
  tui_keys '('
  tui_wait 'History is turned off'
}
