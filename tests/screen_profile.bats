# The profile on the screen: its three views, its targets and saving it; and what threads block on.
# shellcheck disable=SC2030,SC2031 # Each test sets its own variables.

load support/helpers
load support/fake_proc
load support/screen
load support/hot

# open_profile STEP [OPTION...]
open_profile() {
  start_hot ready "$1"
  require_stacks
  cd "$TEST_DIR" || return
  tui_open -p "$PID" "${@:2}"
  tui_keys f
  tui_wait ': [0-9]{3,} samples'
}

require_stacks() {
  [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "needs x86-64 or 64-bit Arm"
  sample --delay=50ms
  require_libdw
}

require_kernel_samples() {
  sample --delay=10ms
  [[ $(report .scope) == user+kernel ]] || skip "may not sample the kernel"
}

save_as() {
  tui_keys s
  tui_wait 'Save as'
  tui_type "$1"
  tui_keys Enter
}

@test "functions lead to their callers, callees and lines, and back" {
  open_profile callers
  tui_wait '^ *(9[0-9]|100)\.[0-9]% +[0-9]+ shared_leaf .* (9[0-9]|100)\.[0-9]% '
  tui_wait 'user (9[0-9]|100)\.[0-9]% +kernel [0-9]\.[0-9]%|user mode only'
  tui_keys Enter
  tui_wait '^ 7[0-9]\.[0-9]% +[67][0-9]\.[0-9]% +call_often '
  tui_wait '^ 2[0-9]\.[0-9]% +2[0-9]\.[0-9]% +call_seldom '
  tui_wait '% +hot_workload\.c:[0-9]+'
  tui_keys Down Enter
  tui_wait '^ 2[0-9]\.[0-9]% total, 0\.[0-9]% own: call_seldom'
  tui_wait '^ *(9[0-9]|100)\.[0-9]% +2[0-9]\.[0-9]% +shared_leaf'
  tui_keys BSpace
  tui_wait 'own: shared_leaf'
  # Not tui_keys: a search must work even when it arrives like a pasted line.
  tui send-keys BSpace / seldom Enter
  assert_look ' call_seldom .* 2[0-9]\.[0-9]%' '[46m'
  click TOTAL
  tui_wait 'OWN  .*TOTAL(▽|v)'
  tui_wait '^  0\.0% +0 main .* (99|100)\.[0-9]%'
}

@test "the flame graph reads in ASCII and monochrome, and zooms by key, search and mouse" {
  # An interrupt's frames would stand on top of the leaf, and change where End leads.
  open_profile callers --no-unicode --no-color --scope=user
  click 'Flame graph'
  tui_wait '^\|call_often -{40,52}\|call_seldom -{2,12}$'
  tui_keys Home End Up Right
  tui_wait '^ 2[0-9]\.[0-9]% \(.*s\), own 0\.[0-9]%: call_seldom'
  assert_look '>call_seldom' '[7m>call_seldom'
  tui_keys Enter
  tui_wait '^>call_seldom -{67}$'
  tui_keys Escape
  tui_wait '\|call_often'
  click call_often
  tui_wait '>call_often -+\|call_seldom'
  click call_often
  tui_wait '^>call_often -{68}$'
  tui_keys BSpace / LEAF
  tui_wait 'matches (9[0-9]|100)\.[0-9]%'
  tui_wait '^>shared_leaf -+\*shared_leaf'
  tui_keys F3
  tui_wait '^\*shared_leaf -+>shared_leaf'
  tui_keys Enter 2
  tui_wait 'own: shared_leaf'
}

@test "every view survives the smallest terminals" {
  local size view
  open_profile callers
  for size in 1x1 7x3 20x6; do
    tui_resize "$size"
    for view in 1 2 3; do tui_keys "$view" End Enter Right PgUp; done
  done
  tui_resize 80x24
  tui_wait '\[Flame graph\]'
  tui_keys F1
  tui_wait 'Reading a profile'
  tui_keys q q
  tui_wait F10Quit
  tui_quit
}

@test "s saves stacks or a flame graph, and never over a file" {
  open_profile callers
  save_as out.folded
  tui_wait 'Saved out.folded'
  grep -Eq '^hot_workload;.*;call_often;shared_leaf [0-9]+$' out.folded
  tui_keys s Enter
  tui_wait "Saved pmutop-$PID.svg"
  grep -q '<title>call_seldom (' "pmutop-$PID.svg"
  echo kept >taken.svg
  save_as taken.svg
  tui_wait 'taken.svg exists'
  assert_equal "$(<taken.svg)" kept
  tui_keys C-u
  tui_type missing/x.svg
  tui_keys Enter
  tui_wait 'missing/x.svg: No such file'
  tui_keys C-u
  tui_type night.pmu
  tui_keys Enter
  tui_wait 'for a recording, run pmutop --record'
  [[ ! -e night.pmu ]]
}

@test "a file that cannot be written is removed, and told of on the screen and on leaving" {
  open_profile callers
  prlimit --pid "$TUI" --fsize=100
  save_as large.svg
  tui_wait 'Not saved: cannot write to large.svg: File too large'
  [[ ! -e large.svg ]]
  tui_keys C-c
  tui_wait_exit
  assert_contains "$(tui_capture -S -)" 'pmutop: cannot write to large.svg: File too large'
}

@test "an ordinary user gets stacks and sleep too, and saves only where they may write" {
  require_root "to be an ordinary user"
  copy_workload
  use_ordinary_user
  mkdir -m 755 "$TEST_DIR/closed"
  open_profile callers
  tui_keys Enter
  tui_wait '% +call_often '
  save_as closed/out.svg
  tui_wait 'closed/out.svg: Permission denied'
  tui_keys Escape
  tui_wait_gone 'Save as'
  tui_keys b
  tui_wait 'off the CPU for'
}

@test "a name with markup stays text in a well-formed flame graph" {
  command -v xmllint >/dev/null || skip "needs xmllint"
  install "$HOT" "$TEST_DIR/"$'<a>&b;\n]]>'
  HOT=$TEST_DIR/$'<a>&b;\n]]>'
  start_hot ready major
  "$PMUTOP" --hotspots="$PID" --batch=svg --delay=300ms >"$REPORTS"
  assert_equal "$(xmllint --xpath 'count(//*[local-name() = "text"][. = "<a>&b;�]]>"])' "$REPORTS")" 1
  "$PMUTOP" --hotspots="$PID" --batch=folded --delay=300ms >"$REPORTS"
  assert_equal "$(cut -d ';' -f 1 "$REPORTS" | sort -u)" '<a>&b:�]]>'
}

@test "b shows where threads block, and again where they run" {
  start_hot ready naps
  require_stacks
  require_kernel_samples
  tui_open -p "$PID"
  tui_keys b
  tui_wait 'off the CPU for [0-9.]+ s, summed over threads'
  tui_wait '\[Flame graph\] +Waits +asleep [0-9.]+% +CPU wait'
  tui_keys / nap_long
  tui_wait '^ [4-7][0-9]\.[0-9]% .*: nap_long'
  tui_keys Enter b
  tui_wait '\): [0-9]+ samples'
  tui_keys q
  tui_wait F10Quit
}

@test "the tagged processes and a group are sampled together" {
  start_hot ready minor
  local first=$PID
  start_hot ready major
  tui_open -p "$first,$PID" -s PID
  tui_keys Space Space f
  tui_wait '^ 2 tagged processes '
  tui_wait '% +[0-9]+ burn_major' && tui_wait '% +[0-9]+ burn_minor'
  tui_keys q U g f
  tui_wait '^ Group of 2: hot_work'
  tui_wait '% +[0-9]+ burn_major' && tui_wait '% +[0-9]+ burn_minor'
}

@test "a closed branch is sampled with its descendants, and W takes in the whole machine" {
  start_hot child minor ready wait
  tui_open -p "$PID" --descendants --tree
  assert_rows "$PID" "$(children_of "$PID")"
  tui_keys - f
  tui_wait "^ Branch $PID "
  tui_wait '^ *(9[0-9]|100)\.[0-9]% +[0-9]+ burn_minor'
  start_hot ready major
  tui_keys W
  tui_wait '^ The whole machine'
  tui_keys / burn_major
  tui_wait '% +[0-9]+ burn_major'
}

@test "a thread's row samples that thread alone" {
  start_hot thread minor ready major
  local thread
  thread=$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf %f)
  tui_open -p "$PID" --threads
  tui_wait "^ *$thread "
  select_process "$thread"
  tui_keys f
  tui_wait "^ Thread $thread .*: [0-9]{3,} samples"
  tui_wait '^ *(9[0-9]|100)\.[0-9]% +[0-9]+ burn_minor'
  assert_lacks "$(tui_capture)" burn_major
}

@test "the detail view names the file, the peer or the lock's holder of a blocked call" {
  local holder port
  start "$SUPPORT/blocked" "$TEST_DIR" >"$TEST_DIR/facts"
  wait_until test -s "$TEST_DIR/facts"
  read -r holder port <"$TEST_DIR/facts"
  [[ $(cat "/proc/$PID/syscall" 2>/dev/null) ]] || skip "may not read system calls"
  SIZE=160x50 tui_open -p "$PID"
  tui_keys Enter
  tui_wait "read on fd [0-9]+: $TEST_DIR/fifo\$"
  tui_wait "read on fd [0-9]+: TCP 127.0.0.1:[0-9]+ -> 127.0.0.1:$port .ESTABLISHED"
  tui_wait "flock on fd [0-9]+: locked by $holder .holder.: $TEST_DIR/flock\$"
  tui_wait "fcntl(64)? on fd [0-9]+: locked by $holder .holder.: $TEST_DIR/posix\$"
  tui_wait 'read on fd [0-9]+: unix socket:\[[0-9]+\]'
  # Only a kernel with unix_diag tells a Unix socket's peer.
  ! grep -q ' unix_diag_' /proc/kallsyms || tui_wait 'unix socket:\[[0-9]+\] -> socket$'
  kill "$holder"
  tui_wait_gone 'locked by'
}
