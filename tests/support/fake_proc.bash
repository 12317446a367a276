# A copy of /proc that a test can change while pmutop reads it with --proc-root="$PROC". Load it
# after helpers. Each file changes in one step, and a new process appears whole.
#
#   fake_proc_copy                 sets PROC to a copy of fixtures/proc (see the README there)
#   fake_process PID [KEY=VALUE...]    changes it, or adds it as a sleeping child of 1 with counts of 0
#   fake_thread PID TID [KEY=VALUE...] the same for a thread; set the process's `threads` to match
#   fake_crowd FIRST LAST [chain]  adds sleepers named pPID, with a `stat` only, quickly and one by
#                                  one; in a chain each is the child of the one before
#   fake_exit PID
#   fake_cpus NUMBER[:BUSY:IDLE]...    the CPUs that are online, with their ticks since boot
#   fake_meminfo KEY=[KIB]...      sets lines of meminfo; with no value, removes them
#   fake_file PATH                 replaces $PROC/PATH with standard input
#
# The keys are those of the two tables below, and name, uid, exe, wchan, cgroup (a v2 path),
# oom_score and cmdline (where \0 and other escapes of printf's %b count).

# FILE:FIELD, counted from 0 and, in `stat`, from after the name. Times there are in ticks, `statm`
# is in pages and `schedstat` in nanoseconds.
declare -gA FAKE_FIELDS=(
  [state]=stat:0 [ppid]=stat:1 [tty]=stat:4 [flags]=stat:6 [minor_faults]=stat:7
  [major_faults]=stat:9 [utime]=stat:11 [stime]=stat:12 [priority]=stat:15 [nice]=stat:16
  [threads]=stat:17 [start]=stat:19 [processor]=stat:36
  [virtual]=statm:0 [resident]=statm:1 [shared]=statm:2 [ran]=schedstat:0 [waited]=schedstat:1
)

# FILE:LABEL
declare -gA FAKE_LINES=(
  [swap]=status:VmSwap [voluntary]=status:voluntary_ctxt_switches
  [involuntary]=status:nonvoluntary_ctxt_switches [migrations]=sched:se.nr_migrations
  [read_bytes]=io:read_bytes [write_bytes]=io:write_bytes
)

fake_proc_copy() {
  PROC=$TEST_DIR/proc
  cp -R "$FIXTURES/proc" "$PROC"
  chmod -R u+w,a+rX "$PROC"
  ln -s /usr/lib/systemd/systemd "$PROC/1/exe"
  ln -s /usr/sbin/sshd "$PROC/612/exe"
  ln -s /usr/sbin/nginx "$PROC/1877/exe"
  ln -s /home/ana/stream "$PROC/4242/exe"
}

fake_file() { cat >"$PROC/$1.new" && mv -f "$PROC/$1.new" "$PROC/$1"; }

# fake_stat PID NAME PPID
fake_stat() {
  echo "$1 ($2) S $3 $1 $1 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 1 0 3000 0 0 0 1 1 1 0 0 0 0 0 0 0 0 0 17 0 0"
}

fake_set_field() {
  local text head='' fields
  text=$(<"$1")
  if [[ $text == *') '* ]]; then head="${text%) *}) "; fi
  read -ra fields <<<"${text##*) }"
  fields[$2]=$3
  printf '%s\n' "$head${fields[*]}" >"$1"
}

# fake_set DIRECTORY KEY VALUE
fake_set() {
  local field=${FAKE_FIELDS[$2]-} line=${FAKE_LINES[$2]-} text
  case $2:$field:$line in
    name::)
      text=$(<"$1/stat")
      printf '%s (%s) %s\n' "${text%% *}" "$3" "${text##*) }" >"$1/stat"
      ;;
    uid::) sed -i "s/^Uid:.*/Uid:\t$3\t$3\t$3\t$3/" "$1/status" ;;
    exe::) ln -sfn "$3" "$1/exe" ;;
    wchan:: | cmdline::) printf %b "$3" >"$1/$2" ;;
    cgroup::) printf '0::%s\n' "$3" >"$1/cgroup" ;;
    oom_score::) echo "$3" >"$1/oom_score" ;;
    *::) fail "fake_proc.bash has no key '$2'" ;;
    *:) fake_set_field "$1/${field%:*}" "${field#*:}" "$3" ;;
    *) sed -i -E "s/^(${line#*:} *:\s*)[0-9]+/\1$3/" "$1/${line%:*}" ;;
  esac
}

# fake_task PATH [KEY=VALUE...]: works on a draft, whose name is no number, and moves that in.
fake_task() {
  local target=$PROC/$1 draft=$PROC/draft setting
  mkdir "$draft"
  if [[ -d $target ]]; then
    find "$target" -mindepth 1 -maxdepth 1 ! -type d -exec cp -Pt "$draft" {} +
  else
    cp --no-preserve=mode "$FIXTURES"/proc/2/* "$draft"
    fake_stat "${1##*/}" "p${1##*/}" 1 >"$draft/stat"
    printf 'Uid:\t0\t0\t0\t0\nVmSwap:\t0 kB\n' >"$draft/status"
    printf '%svoluntary_ctxt_switches:\t0\n' '' non >>"$draft/status"
    echo '0 0 0' >"$draft/schedstat"
    printf 0 >"$draft/wchan"
  fi
  for setting in "${@:2}"; do fake_set "$draft" "${setting%%=*}" "${setting#*=}" || return; done
  if [[ -d $target ]]; then
    mv -ft "$target" "$draft"/* && rmdir "$draft"
  else
    mv "$draft" "$target"
  fi
}

fake_process() { fake_task "$@"; }

fake_thread() {
  mkdir -p "$PROC/$1/task"
  fake_task "$1/task/$2" "${@:3}"
}

fake_crowd() {
  # In a shell of its own, since bats's tracing makes a long loop slow.
  bash -c "$(declare -f fake_stat)"'
    cd "$0" && seq "$1" "$2" | xargs mkdir || exit
    for ((pid = $1, parent = 1; pid <= $2; pid++)); do
      fake_stat "$pid" "p$pid" "$parent" >"$pid/stat"
      if [[ $3 == chain ]]; then parent=$pid; fi
    done' "$PROC" "$@"
}

fake_exit() { mv "$PROC/$1" "$PROC/gone" && rm -r "$PROC/gone"; }

fake_cpus() {
  {
    printf '%s\n' "$@" | awk -F : '
      { busy += $2; idle += $3; lines = lines sprintf("cpu%d %d 0 0 %d 0 0 0 0 0 0\n", $1, $2, $3) }
      END { printf "cpu  %d 0 0 %d 0 0 0 0 0 0\n%s", busy, idle, lines }'
    grep -v ^cpu "$PROC/stat"
  } | fake_file stat
}

fake_meminfo() {
  local setting text
  text=$(<"$PROC/meminfo")
  for setting in "$@"; do
    text=$(sed "/^${setting%=*}:/d" <<<"$text")
    if [[ -n ${setting#*=} ]]; then text+=$'\n'"${setting%=*}: ${setting#*=} kB"; fi
  done
  fake_file meminfo <<<"$text"
}
