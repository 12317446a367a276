# Loaded by every bats file. PMUTOP names the program and SUPPORT the directory with shim.so and the
# workloads; `make check` sets both. Each test gets its own TEST_DIR, HOME and PMUTOPRC, and what it
# started is ended afterwards: pmutop with SIGTERM. A crash, a sanitizer's report or an error of
# jq's fails the test, wherever it happened. A file with its own setup or teardown calls common_setup
# first or common_teardown last.
#
# Waiting and asserting
#   wait_until COMMAND...          until it succeeds, for at most DEADLINE seconds
#   assert_equal ACTUAL EXPECTED   assert_contains TEXT PART     assert_lacks TEXT PART
#   assert_same ONE OTHER          equal and not empty, for two values that are both computed
#   assert_between ACTUAL LOW HIGH assert_near ACTUAL EXPECTED PERCENT
#   require_root REASON            require_perf    require_tracepoint    require_two_cpus
# Processes
#   start COMMAND...               in the background; sets PID
#   stop PID                       kill and reap it
#   wait_exit PID                  until it ends by itself; sets STATUS
#   state_of PID                   print its letter, such as S
#   start_workload [COMMAND...]    sets PID once it has run the commands (see workload.c)
#   tell PID COMMAND...            have it run more, and wait; its answer is in REPLY
#   dismiss PID COMMAND...         the same without waiting, as for commands that end it
#   install_setuid PROGRAM         sets SETUID to a copy that runs as the ordinary user
#   perf_descriptors PID           print how many it holds; all_descriptors PID for every kind
#   has_perf_descriptors PID TEST N     as in `has_perf_descriptors 42 -eq 0`
# What "$PMUTOP" runs as, for the rest of the test, in tmux too
#   use_shim [RULE...]             with the shim (see shim.c), which logs to SHIM_LOG. Counts after
#                                  the first four need require_tracepoint.
#   opens_on TID                   print how many opens the shim has seen on that thread
#   use_ordinary_user [OPTION...]  not as root, and "$WORKLOAD" neither. The options are setpriv's.
#                                  "${AS_USER[@]}" COMMAND runs others so; PROGRAM is the binary.
#   use_pid_namespace COMMAND...   beside only a workload, `first` with PID 1, that runs the commands
#                                  and must end by them. Call it last. pmutop is then a child of
#                                  the process that starts.
# Following JSON reports
#   monitor_start OPTION...        ten a second into REPORTS; sets MONITOR; waits for the first
#   wait_reports [N]               until N more are out (default 2, so one began after the call)
#   monitor_stop                   end MONITOR with SIGTERM, and wait for it
#   report [JQ_ARGUMENT...]        run jq on the latest
#   cell PID COLUMN                notes PID COLUMN (joined with +, or "no such cell")
#   assert_cell PID COLUMN VALUE [NOTES]   wait for the value, and see that it stays
# The screen
#   tui_start WIDTHxHEIGHT [OPTION...]     sets TUI to pmutop's PID; waits for the first frame
#   tui_run WIDTHxHEIGHT COMMAND...        the same for any command, without waiting
#   tui_keys KEY...    tui_type TEXT    tui_resize WIDTHxHEIGHT    tui TMUX_COMMAND...
#   tui_capture [-e]   tui_shows REGEX  tui_wait REGEX             tui_wait_gone REGEX
#   tui_wait_exit                  sets STATUS

# shellcheck disable=SC2034 # The tests read the variables that are set here.

bats_require_minimum_version 1.5.0

SOURCE_DIR=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
FIXTURES=$SOURCE_DIR/tests/fixtures
: "${PMUTOP:=$SOURCE_DIR/build/release/pmutop}"
: "${SUPPORT:=$SOURCE_DIR/build/release/tests/support}"
: "${DEADLINE:=20}"
ORDINARY_UID=65534

load "$SOURCE_DIR/tests/support/ending"

common_setup() {
  # bats would note every command of every helper, which takes most of a test's time. It still
  # notes the test's own lines, and with its error trap traced it names the right one.
  set +o functrace
  declare -ft bats_error_trap bats_check_status_from_trap || true
  # Not under bats's own directory, which another user cannot enter.
  TEST_DIR=$(mktemp -d)
  chmod 755 "$TEST_DIR"
  HARNESS=$TEST_DIR/harness
  mkdir "$TEST_DIR/home" "$TEST_DIR/bin"
  mkdir -m 777 "$HARNESS"
  mkfifo "$HARNESS/silence"
  export HOME=$TEST_DIR/home PMUTOPRC=$TEST_DIR/home/pmutop.ini LC_ALL=C.UTF-8
  unset XDG_CONFIG_HOME HTOPRC NO_COLOR TMUX SUDO_UID SUDO_GID SUDO_USER COLUMNS LINES
  # The shim is loaded before the sanitizer's runtime. gcc's UBSan writes only to standard error, so
  # it aborts, and AddressSanitizer logs that.
  local both=exitcode=99:log_path=$HARNESS/sanitizer
  export ASAN_OPTIONS=verify_asan_link_order=0:handle_abort=1:$both${ASAN_OPTIONS:+:$ASAN_OPTIONS}
  export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1:$both
  PROGRAM=$PMUTOP WORKLOAD=$SUPPORT/workload REPORTS=$TEST_DIR/reports TEST_SHELL=$BASHPID
  STARTED=() CHILDREN=() AS_USER=() PRELOAD='' TUI_SOCKET='' TUI='' TUI_REAPED=''
}

common_teardown() {
  local status=0
  if [[ -z ${BATS_TEST_COMPLETED-} && -s $REPORTS ]]; then
    echo "last report: $(tail -n 1 "$REPORTS" | cut -c 1-2000)"
  fi
  end_everything
  print_late_failures || status=1
  rm -rf "$TEST_DIR" 2>/dev/null || { chmod -R u+rwX "$TEST_DIR" && rm -rf "$TEST_DIR"; } || status=1
  return "$status"
}

setup() { common_setup; }
teardown() { common_teardown; }

fail() {
  printf '%s\n' "$@" >&2
  return 1
}

wait_until() {
  local end=$((SECONDS + DEADLINE)) WAITING=yes hundredths=0
  until "$@"; do
    ((SECONDS < end)) || fail "still false after $DEADLINE s: $*" || return
    # Sleeps without a fork, and longer as the wait goes on.
    read -r -t "0.0$((hundredths += hundredths < 6))" _ <>"$HARNESS/silence" || true
  done
}

assert_equal() { [[ $# == 2 && $1 == "$2" ]] || fail "expected: $2" "     got: $1"; }
assert_same() { assert_equal "$@" && { [[ $1 ]] || fail "both are empty"; }; }
assert_contains() { [[ $2 && $1 == *"$2"* ]] || fail "expected '$2' in:" "$1"; }
assert_lacks() { [[ $1 != *"$2"* ]] || fail "did not expect '$2' in:" "$1"; }

# numbers_satisfy AWK_CONDITION X A B: awk would take nothing for 0, and several lines for the first.
numbers_satisfy() {
  local number=$'^-?\\.?[0-9][^\n]*$'
  [[ $2 =~ $number && $3 =~ $number && $4 =~ $number ]] &&
    awk -v x="$2" -v a="$3" -v b="$4" "BEGIN { x += 0; a += 0; b += 0; exit !($1) }"
}

assert_between() { numbers_satisfy 'x >= a && x <= b' "$@" || fail "expected $2 to $3, got '$1'"; }

assert_near() {
  numbers_satisfy '(x - a) ^ 2 <= (a * b / 100) ^ 2' "$@" || fail "expected within $3% of $2, got '$1'"
}

require_root() { ((EUID == 0)) || skip "needs root${1:+ $1}"; }

require_perf() {
  "${AS_USER[@]}" "$SUPPORT/can_count" || skip "perf events are forbidden to this user"
}

require_tracepoint() {
  [[ -n $(tracepoint_id) ]] || skip "needs root and tracefs for the shim's tracepoint"
}

# Sets CPUS to those that the test may run on.
require_recordings() {
  [[ $("$PMUTOP" --replay=/dev/null 2>&1) != *install* ]] || skip "needs SQLite and zstd"
}

require_two_cpus() {
  local range ranges
  CPUS=()
  IFS=$'\t,' read -ra ranges < <(grep ^Cpus_allowed_list /proc/self/status)
  for range in "${ranges[@]:1}"; do
    mapfile -t -O "${#CPUS[@]}" CPUS < <(seq "${range%-*}" "${range#*-}")
  done
  ((${#CPUS[@]} >= 2)) || skip "needs two CPUs"
}

start() {
  "$@" 3>&- &
  PID=$!
  STARTED+=("$PID")
  CHILDREN[PID]=other
}

state_of() { sed 's/.*) \(.\).*/\1/' "/proc/$1/stat"; }
has_ended() { [[ $1 && ! -e /proc/$1 ]]; }

wait_exit() {
  wait_until has_ended "$1" || return
  STATUS=0
  wait "$1" || STATUS=$?
  forget "$1"
}

install_setuid() {
  require_root "to make a setuid program"
  [[ $(findmnt -no OPTIONS -T "$TEST_DIR") != *nosuid* ]] || skip "needs a TMPDIR without nosuid"
  SETUID=$TEST_DIR/private/setuid
  install -d -m 700 "$TEST_DIR/private"
  install -o "$ORDINARY_UID" -m 4755 "$1" "$SETUID"
}

exec_workload() { exec "$WORKLOAD" "${@:2}" serve <>"$1/in" 1<>"$1/out"; }

start_workload() {
  local pipes answers
  pipes=$(mktemp -d -p "$TEST_DIR")
  mkfifo "$pipes/in" "$pipes/out"
  exec {answers}<>"$pipes/out"
  start exec_workload "$pipes" "$@"
  ln -sfn "$pipes" "$TEST_DIR/workload.$PID"
  read -r -t "$DEADLINE" -u "$answers" || fail "the workload did not start: $*" || return
  exec {answers}<&-
}

tell() {
  local pipes=$TEST_DIR/workload.$1
  { echo "${*:2}" 1<>"$pipes/in" && read -r -t "$DEADLINE"; } <>"$pipes/out" ||
    fail "the workload did not answer: ${*:2}"
}

dismiss() { echo "${*:2}" 1<>"$TEST_DIR/workload.$1/in"; }

# A process that has ended, or is closed to us, has no count, rather than one of 0.
count_descriptors() { [[ -L /proc/$1/fd/2 ]] && find "/proc/$1/fd" "${@:2}" 2>/dev/null | wc -l; }
perf_descriptors() { count_descriptors "$1" -lname '*perf_event*'; }
all_descriptors() { count_descriptors "$1" -type l; }
has_perf_descriptors() { test "$(perf_descriptors "$1")" "$2" "$3"; }

# Prints nothing where the id cannot be read.
tracepoint_id() {
  local id=/sys/kernel/tracing/events/syscalls/sys_enter_getpgid/id
  cat "$id" 2>/dev/null ||
    unshare --mount sh -c "mount -t tracefs none /sys/kernel/tracing && cat $id" 2>/dev/null || true
}

# write_launcher NAME COMMAND...: a script that becomes the command, and so keeps its PID.
write_launcher() {
  printf '#!/bin/bash\nexec %s "$@"\n' "$(printf '%q ' "${@:2}")" >"$TEST_DIR/bin/$1"
  chmod 755 "$TEST_DIR/bin/$1"
}

write_launchers() {
  write_launcher pmutop "${AS_USER[@]}" env ${PRELOAD:+"LD_PRELOAD=$SUPPORT/shim.so"} "$PROGRAM"
  write_launcher workload "${AS_USER[@]}" "$SUPPORT/workload"
  PMUTOP=$TEST_DIR/bin/pmutop WORKLOAD=$TEST_DIR/bin/workload
}

use_shim() {
  require_perf
  SHIM_TRACEPOINT=$(tracepoint_id)
  export SHIM_TRACEPOINT SHIM_RULES="$*" SHIM_LOG=$TEST_DIR/shim.log
  # This machine's own PMUs would change what is opened.
  export SHIM_PATHS=${SHIM_PATHS:-/sys/bus/event_source=$TEST_DIR/no-pmus}
  install -m 666 /dev/null "$SHIM_LOG"
  PRELOAD=yes
  write_launchers
}

opens_on() { grep -c " tid=$1 " "$SHIM_LOG" || true; }
has_opens_on() { (($(opens_on "$1") > 0)); }

use_ordinary_user() {
  if ((EUID != 0)); then
    (($# == 0)) || skip "needs root to grant capabilities"
    return 0
  fi
  # The build directory may be closed to that user.
  mkdir -p "$TEST_DIR/copies"
  find "$SUPPORT/" "$PROGRAM" -maxdepth 1 -type f -executable \
    -exec install -t "$TEST_DIR/copies" {} +
  SUPPORT=$TEST_DIR/copies PROGRAM=$TEST_DIR/copies/${PROGRAM##*/}
  chown -R "$ORDINARY_UID:$ORDINARY_UID" "$HOME"
  AS_USER=(setpriv --reuid="$ORDINARY_UID" --regid="$ORDINARY_UID" --clear-groups "$@")
  write_launchers
}

use_pid_namespace() {
  require_root "for a PID namespace"
  start unshare --pid --fork --kill-child --mount-proc "$WORKLOAD" name first "$@"
  wait_until pgrep -x -P "$PID" first >/dev/null
  write_launcher inside nsenter --target "$(pgrep -P "$PID")" --pid --mount "$PMUTOP"
  PMUTOP=$TEST_DIR/bin/inside
}

report_count() { wc -l <"$REPORTS"; }
has_reports() { (($(exec wc -l <"$REPORTS") >= $1)); }
wait_reports() { wait_until has_reports $(($(report_count) + ${1:-2})); }

monitor_start() {
  : >"$REPORTS"
  "$PMUTOP" --batch=json --delay=100ms "$@" >>"$REPORTS" 3>&- &
  MONITOR=$!
  STARTED+=("$MONITOR")
  # With a command its status is that command's.
  if [[ " $* " == *' -- '* ]]; then CHILDREN[MONITOR]=other; else CHILDREN[MONITOR]=monitor; fi
  wait_until has_reports 1
}

# Reports pass through this on their way to a test. system_wide.bash replaces it.
sift_reports() { "$@"; }

# The file may end in half a line.
report() {
  local count
  count=$(exec wc -l <"$REPORTS") && ((count > 0)) || fail "there is no report" || return
  sift_reports sed -n "$count{p;q}" "$REPORTS" | jq -r "$@"
}

# shellcheck disable=SC2016 # These are jq's variables.
row_query() { report --argjson pid "$1" --arg column "$2" '.rows[] | select(.PID == $pid) | '"$3"; }
# shellcheck disable=SC2016
cell() { row_query "$1" "$2" '.[$column]'; }

# Prints VALUE [NOTES], or nothing if the row or the column is absent.
# shellcheck disable=SC2016
noted_cell() {
  row_query "$1" "$2" 'select(has($column)) | "\(.[$column]) [\(.notes[$column] // [] | join("+"))]"'
}

notes() {
  local found
  found=$(noted_cell "$1" "$2") || found=''
  [[ $found ]] || { echo 'no such cell' && return 1; }
  found=${found##*[}
  echo "${found%]}"
}

cell_is() {
  local found
  found=$(noted_cell "$1" "$2") && [[ $found && ${found% [*} == "$3" ]]
}

notes_are() { [[ $(notes "$1" "$2") == "$3" ]]; }

assert_cell() {
  wait_until cell_is "$1" "$2" "$3" || fail "$2 is $(noted_cell "$1" "$2")" || return
  wait_reports 2 || return
  assert_equal "$2 $(noted_cell "$1" "$2")" "$2 $3 [${4-}]"
}

tui() { tmux -u -S "$TUI_SOCKET" "$@" 3>&-; }

# Each call starts a server, so that the command gets the test's environment as it is now.
tui_run() {
  tui_stop
  TUI_SOCKET=$(mktemp -u -p "$TEST_DIR" tmux.XXXXXX) TUI_REAPED=''
  printf 'set -g %s\n' 'status off' 'remain-on-exit on' 'escape-time 0' \
    'default-terminal tmux-256color' >"$TEST_DIR/tmux.conf"
  TUI=$(tui -f "$TEST_DIR/tmux.conf" new-session -d -P -F '#{pane_pid}' \
    -x "${1%x*}" -y "${1#*x}" env "${@:2}")
}

tui_start() {
  tui_run "$1" "$PMUTOP" "${@:2}"
  tui_wait '[[:alnum:]]'
}

# pmutop takes a word and Enter for a pasted line if it reads them together, as it does whenever it
# has been kept off the CPU. A NUL, which pmutop and the shells ignore, keeps the two apart.
tui_keys() {
  local key keys=()
  for key; do
    [[ $key != Enter ]] || keys+=(C-@)
    keys+=("$key")
  done
  tui send-keys "${keys[@]}"
}

tui_type() { tui send-keys -l -- "$1"; }
tui_resize() { tui resize-window -x "${1%x*}" -y "${1#*x}"; }
# shellcheck disable=SC2120 # The tests pass arguments.
tui_capture() { tui capture-pane -p "$@"; }

# screen_grep REGEX STATUS: a screen that cannot be read neither shows nor lacks anything.
screen_grep() {
  local status=0
  tui_capture >"$HARNESS/screen" || return
  grep -Eq -- "$1" "$HARNESS/screen" || status=$?
  ((status == $2))
}

tui_shows() { screen_grep "$1" 0; }
tui_lacks() { screen_grep "$1" 1; }
tui_wait() { wait_until tui_shows "$1" || fail "$(tui_capture)"; }
tui_wait_gone() { wait_until tui_lacks "$1" || fail "$(tui_capture)"; }

tui_has_exited() {
  local server status signal
  IFS=: read -r server status signal < <(tui display-message -p '#{pid}:#{pane_dead_status}:#{pane_dead_signal}')
  # tmux can miss the signal while it updates utmp, and then never reaps the command.
  [[ -n $status$signal ]] || { kill -CHLD "$server" && return 1; } || return
  STATUS=${status:-$((128 + signal))} TUI_REAPED=yes
}

tui_wait_exit() { wait_until tui_has_exited || fail "$(tui_capture)"; }
