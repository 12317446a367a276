#!/usr/bin/env bats
# Turning -a on and off: the screen, the refusals, and what is left afterwards.

load support/helpers
load support/screen
load support/fake_proc
load support/batch
load support/system_wide

bpf_descriptors() { count_descriptors "$1" -lname '*bpf*'; }
has_bpf_descriptors() { test "$(bpf_descriptors "$1")" "$2" "$3"; }

# pretend PATH TEXT: pmutop finds the text in that file, or with no text finds no file.
pretend() {
  (($# == 1)) || echo "$2" >"$TEST_DIR/pretence"
  export SHIM_PATHS=$1=$TEST_DIR/pretence
  use_shim
}

assert_refusal() {
  run -1 "$PMUTOP" -a --batch -n 1 "${@:2}"
  assert_equal "${#lines[@]}" 1
  assert_contains "$output" "pmutop: cannot count system-wide: "
  assert_contains "$output" "$1"
  assert_contains "$("$PMUTOP" --doctor "${@:2}" | tr -s ' \n' ' ')" "System-wide ${output#*system-wide: }"
}

@test "without permission -a says the cure, and the setting and --prefer-system-wide fall back" {
  require_system_wide
  use_ordinary_user
  assert_refusal 'it takes CAP_BPF and CAP_PERFMON; use sudo'
  printf '[pmutop]\nsystem_wide = yes\n' >"$PMUTOPRC"
  for way in --prefer-system-wide --config="$PMUTOPRC"; do
    run -0 --separate-stderr "$PMUTOP" "$way" --batch=json -n 1 -d 10ms
    assert_equal "$(jq -r .counting <<<"$output")" per-process
    # shellcheck disable=SC2154 # run sets it.
    assert_contains "$stderr" 'cannot count system-wide: it takes CAP_BPF'
  done
  tui_start 120x30 -a
  tui_wait_exit
  assert_equal "$STATUS" 1
}

@test "an old kernel, no BTF, lockdown, a PID namespace and a copy of /proc are each named" {
  require_system_wide
  pretend /sys/kernel/btf/vmlinux
  assert_refusal CONFIG_DEBUG_INFO_BTF=y
  pretend /proc/sys/kernel/osrelease 5.10.0-28-amd64
  assert_refusal 'Linux 5.11 or later'
  pretend /sys/kernel/security/lockdown 'none integrity [confidentiality]'
  assert_refusal lockdown=integrity
  unset SHIM_PATHS
  assert_refusal 'leave out --proc-root' --proc-root="$FIXTURES/proc"
  use_pid_namespace sleep 20000
  assert_refusal --pid=host
}

@test "a batch run takes the setting only with --config, and --group-by=cpu needs -a" {
  require_system_wide
  printf '[pmutop]\nsystem_wide = yes\n' >"$PMUTOPRC"
  assert_equal "$("$PMUTOP" --batch=json -n 1 -d 10ms --screen=Main | jq -r .counting)" per-process
  assert_equal "$("$PMUTOP" --batch=json -n 1 -d 10ms --config="$PMUTOPRC" | jq -r .counting)" system-wide
  assert_contains "$("$PMUTOP" --doctor)" 'System-wide  works'
  run -2 "$PMUTOP" --group-by=cpu
  assert_contains "$output" 'needs -a'
}

@test "file capabilities are enough, and the command gets none of them" {
  require_system_wide
  [[ $(findmnt -no OPTIONS -T "$TEST_DIR") != *nosuid* ]] || skip "needs a TMPDIR without nosuid"
  use_ordinary_user
  setcap cap_bpf,cap_perfmon=p "$PROGRAM"
  # The sanitizer cannot inspect a process that has gained capabilities.
  ldd "$PROGRAM" | grep -q libasan && skip "needs a build without AddressSanitizer"
  run -0 "$PMUTOP" -a --batch=json -- sh -c 'grep ^Cap[PE] /proc/self/status; ls -l /proc/self/fd'
  assert_contains "$output" '"counting":"system-wide"'
  assert_equal "$(grep -c '^Cap.*0000000000000000$' <<<"$output")" 2
  assert_lacks "$output" anon_inode
}

has_no_holder() { "$SUPPORT/bpf_program" "$1"; (($? == 1)); }

@test "nothing stays in the kernel after SIGKILL" {
  local ids id
  require_system_wide
  monitor_start -a --top=1
  ids=$(sed -n 's/^prog_id:\t//p' "/proc/$MONITOR/fdinfo/"* | sort -u)
  assert_equal "$(wc -l <<<"$ids")" 4
  for id in $ids; do "$SUPPORT/bpf_program" "$id"; done
  stop "$MONITOR"
  for id in $ids; do wait_until has_no_holder "$id"; done
}

@test "A switches over and back for this run, and the header says so" {
  require_system_wide
  use_shim
  start_workload
  tui_open --sample-rate=0 -p "$PID" --columns=PID,CYCLES,COMM
  tui_lacks 'counting system-wide'
  tui_keys A
  tui_wait 'counting system-wide'
  wait_until has_perf_descriptors "$TUI" -eq $((2 * $(getconf _NPROCESSORS_ONLN)))
  # Once this later change is saved, that one would have been too.
  tui_keys p
  wait_until grep -qs '^full_paths = no' "$PMUTOPRC"
  assert_equal "$(saved system_wide)" ''
  tell "$PID" background forever [ fire cycles 10 sleep 5 ]
  tui_wait "^ *$PID +[1-9]"
  tui_keys A
  tui_wait_gone 'counting system-wide'
  wait_until has_bpf_descriptors "$TUI" -eq 0
  tui_wait "^ *$PID +[1-9]"
}

@test "counters are opened only for the screen that shows them" {
  require_system_wide
  use_shim
  tui_open --sample-rate=0 -a --screen=I/O
  tui_wait 'counting system-wide'
  has_perf_descriptors "$TUI" -eq 0
  tui_keys Tab Tab
  wait_until has_perf_descriptors "$TUI" -gt 0
  tui_keys BTab BTab
  wait_until has_perf_descriptors "$TUI" -eq 0
}

@test "the key says why it cannot, and is offered only where it would work" {
  require_system_wide
  start_workload background forever child burn 2
  tui_open -d 300ms --columns=PID,COMM
  tui_wait 'A counts all that runs\.$'
  tui_keys A
  tui_wait_gone 'A counts all'
  use_ordinary_user
  : >"$PMUTOPRC"
  tui_open -d 300ms --columns=PID,COMM
  tui_wait '^ Coverage .*To count short-lived'
  tui_lacks 'A counts'
  tui_keys A
  tui_wait 'Cannot count system-wide: it takes CAP_BPF'
}

@test "brief processes fold into a row that opens, and stay in their branch's total" {
  require_system_wide
  require_tracepoint
  use_shim
  start_workload name root spawn [ name stays sleep 60000 ]
  SIZE=250x24 tui_open -a -d 500ms -t -p "$PID" --descendants --counts=total --columns=CYCLES,STATE,COMMAND -s CYCLES
  tui_wait '^ +~?0 S '
  tell "$PID" repeat 40 child [ name driver child [ name brief fire cycles 5 ] ]
  tui_keys -
  tui_wait '^ +~?200 S .*workload'
  tui_keys +
  tell "$PID" background forever [ child [ name driver child [ name brief fire cycles 5 ] ] sleep 20 ]
  tui_wait ' X .*\+ brief \([0-9]{2,} ended\)'
  tui_keys Z Home Down Down Down
  tui_wait PAUSED
  tui_keys '*'
  tui_wait ' X .*- brief \([0-9]+ ended\)'
  tui_wait '^ +~?5 X .*brief$'
}

@test "a CPU's row offers no profile, and f says why" {
  require_system_wide
  tui_open -a --group-by=cpu
  tui_wait ' CPU [0-9]+, core '
  tui_wait 'g: next grouping'
  tui_lacks 'f: functions|Enter: members'
  tui_keys f
  tui_wait 'A CPU has no profile of its own'
}

@test "the detail view names suspects, and the meters can show each CPU's IPC" {
  require_system_wide
  require_two_cpus
  require_tracepoint
  use_shim
  printf '[pmutop]\ncpu_ipc = yes\n' >"$PMUTOPRC"
  start_workload name rival pin "${CPUS[0]}" background forever [ fire reads 40 fire read-misses 10 ]
  start_workload name victim pin "${CPUS[0]}" background forever [ fire cycles 10 fire instructions 30 ]
  tui_open -a -d 300ms -p "$PID" --columns=PID,COMM
  tui_wait "^ *${CPUS[0]}\[.*IPC [0-9]\.[0-9]+ +[0-9.]+%\]"
  tui_keys Enter
  tui_wait 'SUSPECTS, NOT CAUSES'
  tui_wait '^ +[0-9]+ victim +R +[1-9]'
  tui_wait '^ rival [0-9]+ +CPU +[1-9][0-9.]* +[0-9.]+ +2[45]\.[0-9] '
}

@test "the systemd unit's command exports brief processes with its two capabilities" {
  require_system_wide
  (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "this kernel asks for CAP_SYS_ADMIN"
  local unit=$SOURCE_DIR/contrib/pmutop.service options
  start_workload
  use_ordinary_user --inh-caps=+perfmon,+bpf --ambient-caps=+perfmon,+bpf
  options=$(sed -n "s|/run/pmutop|$HOME|; s|^ExecStart=/usr/bin/pmutop ||p" "$unit")
  local workload=$PID
  # Other tests' processes could fill the 500 groups.
  options+=" -p $workload --descendants"
  start bash -c "GROUP_BY=comm EVENTS=PAGE_FAULTS; exec '$PMUTOP' $options --delay=100ms"
  wait_until test -s "$HOME/pmutop.prom"
  tell "$workload" repeat 100 child [ name cron-job touch 100 ]
  wait_until grep -Eq '^pmutop_events_total\{comm="cron-job".*\} 1[0-9]{4}$' "$HOME/pmutop.prom"
}
