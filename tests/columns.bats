#!/usr/bin/env bats
# The Process, I/O and Kernel columns, threads and formulas: on the copy of /proc, and live.
# shellcheck disable=SC2016 # The variables in single quotes are jq's or an inner shell's.

load support/helpers
load support/fake_proc
load support/batch

switches_of() { cat "/proc/$1"/task/*/status | awk '/ctxt_switches/ { sum += $2 } END { print sum }'; }
all_asleep() { awk '!/\) S / { exit 1 }' "/proc/$1"/task/*/stat; }

# Leaves a shell that runs each line that `tell` gives it.
start_shell() {
  WORKLOAD=$TEST_DIR/bin/shell
  printf '#!/bin/bash\necho ok\nwhile read -r; do eval "$REPLY"; echo ok; done\n' >"$WORKLOAD"
  chmod +x "$WORKLOAD"
  start_workload
}

@test "each Process column has the value that the copy holds" {
  page=$(getconf PAGESIZE)
  assert_equal "$(copy_rows -p 4242 --columns=PID,PPID,TGID,USER,STATE,PRIORITY,NICE,NLWP,PROCESSOR,TTY,OOM)" \
    '[[4242,612,4242,"54322","R",25,5,2,1,"pts/3",750]]'
  assert_equal "$(copy_rows -p 4242 --columns=M_VIRT,M_RESIDENT,M_SHARE,M_PRIV,M_SWAP,PERCENT_MEM)" \
    "[[$((524288 * page)),$((262144 * page)),$((1024 * page)),$((261120 * page)),2097152,$((page * 25 / 8192)).5]]"
  assert_equal "$(copy_rows -p 4242 --columns=TIME,STARTTIME,ELAPSED)" \
    '[[123.45,"2023-11-17T00:26:00.000Z",3600]]'
  assert_equal "$(copy_rows -p 1877 --columns=CGROUP,COMM,EXE,COMMAND,WCHAN)" \
    '[["/system.slice/nginx.service","nginx","/usr/sbin/nginx","nginx: worker process","ep_poll"]]'
  assert_equal "$(copy_rows -p 2 --columns=USER,EXE,COMMAND,M_SWAP)" '[["root","","kthreadd",0]]'
}

# bats test_tags=alone
@test "the Kernel and I/O columns add up the gains of every thread in the copy" {
  monitor_copy -p 4242 --counts=total --columns=PID,PAGE_FAULTS,MAJOR_FAULTS,CONTEXT_SWITCHES,MIGRATIONS,PERCENT_WAIT,PERCENT_CPU,IO_READ_RATE,IO_WRITE_RATE,IO_RATE
  fake_thread 4242 4242 voluntary=8 involuntary=5 migrations=3 waited=101000000 read_bytes=5096
  fake_thread 4242 4243 voluntary=550 migrations=40 waited=209000000 read_bytes=10192 write_bytes=58192
  fake_process 4242 minor_faults=1600 major_faults=32 utime=12020 stime=350
  wait_reports
  assert_equal "$(report -c '.rows[0] | [.PAGE_FAULTS, .MAJOR_FAULTS, .CONTEXT_SWITCHES, .MIGRATIONS, .notes]')" \
    '[1002,2,107,11,null]'
  # A process's own interval starts a moment after the report's.
  assert_near "$(amount_of 4242 PERCENT_CPU)" 25 20
  assert_near "$(amount_of 4242 PERCENT_WAIT)" 30 20
  assert_near "$(amount_of 4242 IO_READ_RATE)" 3000 20
  assert_near "$(amount_of 4242 IO_WRITE_RATE)" 50000 20
  assert_equal "$(all_reports 'all(.[].rows[]; (.IO_RATE - .IO_READ_RATE - .IO_WRITE_RATE | fabs) < 0.01)')" true
}

@test "--threads gives each thread of the copy its own name and times, and its process's memory" {
  assert_equal "$(copy_rows -p 4242 --threads --columns=PID,TGID,PPID,COMM,STATE,TIME,WCHAN,M_SWAP,COMMAND)" \
    '[[4242,4242,612,"stream","R",20.45,"",2097152,"./stream --size 1G"],[4243,4242,612,"triad","S",103,"futex_wait",2097152,"./stream --size 1G"]]'
}

@test "the Process columns of a live process agree with ps" {
  start nice -n 7 "$WORKLOAD" threads 2 burn 50 name settled sleep 60000
  wait_until grep -q settled "/proc/$PID/comm"
  wait_until all_asleep "$PID"
  monitor_start -p "$PID" --columns=PID,PPID,STATE,NICE,NLWP,PROCESSOR,M_VIRT,M_RESIDENT,USER,COMM,EXE,COMMAND,TIME,ELAPSED,STARTTIME,OOM,CGROUP
  assert_same "$(report '.rows[0] | [.PID, .PPID, .STATE, .NICE, .NLWP, .PROCESSOR, .M_VIRT / 1024, .USER, .COMM, .COMMAND] | join(" ")')" \
    "$(ps -ww -o pid=,ppid=,state=,ni=,nlwp=,psr=,vsz=,user:64=,comm=,args= -p "$PID" | xargs)"
  assert_near "$(cell "$PID" M_RESIDENT)" $(($(ps -o rss= -p "$PID") * 1024)) 25
  assert_equal "$(cell "$PID" EXE) $(cell "$PID" OOM)" "$(readlink "/proc/$PID/exe") $(<"/proc/$PID/oom_score")"
  assert_contains "$(cut -d : -f 3- "/proc/$PID/cgroup" | sed 's/.*/<&>/')" "<$(cell "$PID" CGROUP)>"
  assert_between "$(cell "$PID" TIME)" 0.05 0.2
  assert_between "$(cell "$PID" ELAPSED)" 0.1 "$((SECONDS + 1))"
  assert_between $(($(date +%s) - $(date -d "$(cell "$PID" STARTTIME)" +%s))) 0 $((SECONDS + 3))
}

@test "the last TIME of a process that vanished between refreshes is a lower bound" {
  fake_proc_copy
  fake_process 700 utime=500
  monitor_copy -p 700 --columns=PID,STATE,TIME
  assert_cell 700 TIME 5
  fake_exit 700
  wait_exit "$MONITOR"
  assert_equal "$(cell 700 STATE) $(cell 700 TIME) $(notes 700 TIME)" 'X 5 partial'
}

# bats test_tags=alone
@test "PERCENT_CPU and TIME cover all threads, and no child" {
  start_workload threads 2
  monitor_start -p "$PID" --columns=PID,PERCENT_CPU,TIME
  tell "$PID" each burn 150 child burn 200
  wait_reports
  assert_between "$(cell "$PID" TIME)" 0.3 0.36
  assert_near "$(amount_of "$PID" PERCENT_CPU)" 30 20
}

@test "context switches are those that the kernel counted for all threads" {
  start_workload threads 3
  wait_until all_asleep "$PID"
  monitor_start -p "$PID" --counts=total --columns=PID,CONTEXT_SWITCHES
  before=$(switches_of "$PID")
  tell "$PID" each repeat 50 sleep 1
  wait_until all_asleep "$PID"
  assert_cell "$PID" CONTEXT_SWITCHES $(($(switches_of "$PID") - before))
  assert_between "$(cell "$PID" CONTEXT_SWITCHES)" 150 1000
}

@test "migrations and run-queue waits of other threads are seen" {
  require_two_cpus
  [[ -e /proc/self/sched && -e /proc/self/schedstat ]] || skip "the kernel keeps no scheduler statistics"
  start_workload pin "${CPUS[0]}" threads 2
  monitor_start -p "$PID" --counts=total --columns=PID,MIGRATIONS,PERCENT_WAIT
  tell "$PID" each burn 200 each repeat 10 [ pin "${CPUS[1]}" pin "${CPUS[0]}" ]
  assert_cell "$PID" MIGRATIONS 40
  # On one CPU, each waits while the other runs.
  assert_between "$(amount_of "$PID" PERCENT_WAIT)" 15 $((200 * (SECONDS + 1)))
}

@test "a process's own writes are seen, and those of a child that it reaps are not" {
  start_shell
  # A rate is over the time between two reads of the process, which a busy machine shifts.
  monitor_start -p "$PID" --columns=PID,IO_WRITE_RATE --delay=1s
  written() { awk '/^write_bytes/ { print $2 }' "/proc/$PID/io"; }
  tell "$PID" "head -c 8M /dev/zero >$TEST_DIR/by-child"
  (($(written) >= 8 << 20)) || skip "this file system accounts no writes"
  tell "$PID" "printf %1048576s >$TEST_DIR/own"
  wait_reports
  assert_between "$(amount_of "$PID" IO_WRITE_RATE)" 800000 3000000
}

@test "a sleeping thread's system call is named" {
  start sleep 60
  monitor_start -p "$PID" --threads --columns=PID,SYSCALL,WCHAN
  why=$(notes "$PID" SYSCALL)
  [[ -z $why ]] || skip "SYSCALL is $why here"
  assert_cell "$PID" SYSCALL clock_nanosleep
  cell_is "$PID" WCHAN "$(sed 's/^0$//' "/proc/$PID/wchan")"
}

@test "with --threads each thread has its own counts, which add up to the process's" {
  use_shim
  start_workload threads 3
  wait_until all_asleep "$PID"
  options=(-p "$PID" --counts=total '--columns=PID,TGID,CYCLES,PAGE_FAULTS,CONTEXT_SWITCHES')
  REPORTS=$TEST_DIR/whole monitor_start "${options[@]}"
  monitor_start "${options[@]}" --threads
  tell "$PID" fire cycles 7 each [ fire cycles 100 touch 50 ]
  wait_until all_asleep "$PID"
  wait_reports
  assert_equal "$(report -c '[.rows[].CYCLES] | sort')" '[7,100,100,100]'
  assert_equal "$(report -c '[.rows[].TGID] | unique')" "[$PID]"
  for column in CYCLES PAGE_FAULTS CONTEXT_SWITCHES; do
    sum=$(report "[.rows[].$column] | add")
    REPORTS=$TEST_DIR/whole assert_cell "$PID" "$column" "$sum"
  done
}

@test "a formula sorts and exports like a column, and may name another or hide a built-in one" {
  assert_equal "$(copy_rows --columns=COMM --formula='B=-A/2' --formula='A=OOM+TTY' --formula=TTY=1 -s b --top=3)" \
    '[["init",-0.5,1,1],["kthreadd",-0.5,1,1],["sshd",-50.5,101,1]]'
  assert_contains "$(on_copy -p 4242 --columns=PID --formula=KIB=M_SWAP/1024*1001)" '4242 2050048'
}

@test "an unavailable operand gives -1 with its note, and division by 0 gives 0" {
  assert_equal "$(on_copy --batch=json -p 2 --columns=PID --formula='A=1+{cs}' --formula=B=PID/M_VIRT | jq -c .rows)" \
    '[{"PID":2,"A":-1,"B":0,"notes":{"A":["offline"]}}]'
}

@test "a faulty formula gets status 2 and its place" {
  run -2 "$PMUTOP" --formula='X=1000*CYCLES/INSTRUCTONS'
  assert_contains "$output" "formula X: at position 13 of '1000*CYCLES/INSTRUCTONS'"
  assert_contains "$output" 'did you mean INSTRUCTIONS?'
  run -2 "$PMUTOP" --formula=A=B --formula=B=A+1
  assert_contains "$output" cycle
}

@test "a formula's events are counted though no column shows them, and SECONDS is their span" {
  use_shim
  start_workload
  monitor_start -p "$PID" --counts=total --columns=PID --formula=SPAN=SECONDS \
    --formula='MPKI=1000*{L1-dcache-load-misses}/INSTRUCTIONS'
  tell "$PID" fire instructions 4000 fire read-misses 50
  assert_cell "$PID" MPKI 12.5
  assert_equal "$(all_reports '.[-1].rows[0].SPAN - (map(.interval) | add) | fabs < 0.001')" true
}

@test "SECONDS of a process that started during the run is its age" {
  monitor_start --counts=total --columns=PID,ELAPSED --formula=SPAN=SECONDS
  start sleep 60
  wait_until has_row "$PID"
  assert_equal "$(all_reports "[.[].rows[] | select(.PID == $PID) | .SPAN - .ELAPSED] | unique")" '[0]'
}

@test "the switches of a thread that came and went between refreshes are marked as missing" {
  start_workload
  monitor_start -p "$PID" --counts=total --columns=PID,CONTEXT_SWITCHES -d 1s
  assert_equal "$(notes "$PID" CONTEXT_SWITCHES)" ""
  tell "$PID" thread repeat 20 sleep 1
  wait_until notes_are "$PID" CONTEXT_SWITCHES partial
}

# The workload runs on another CPU while pmutop reads it, so its clock and its threads seldom agree.
# bats test_tags=alone
@test "a thread that ended marks no later interval of a busy process" {
  local first
  require_two_cpus
  start_workload pin "${CPUS[0]}" background forever burn 10
  monitor_start -p "$PID" --columns=PID,PERCENT_WAIT -d 20ms
  taskset -pc "${CPUS[1]}" "$MONITOR"
  for _ in {1..10}; do
    tell "$PID" thread burn 5
    wait_until grep -q '^Threads:.2$' "/proc/$PID/status"
    wait_reports 3
    first=$(report_count)
    wait_reports 5
    assert_equal "$(all_reports "[.[$first:][].rows[0].notes] | unique")" '[null]'
  done
  assert_equal "$(all_reports '[.[].rows[0].notes.PERCENT_WAIT] | unique')" '[null,["partial"]]'
}

# bats test_tags=alone
@test "a process that is starved of its CPU shows that wait in every report, and never more" {
  require_two_cpus
  start_workload pin "${CPUS[0]}" background burn 20000
  start taskset -c "${CPUS[0]}" chrt --idle 0 "$WORKLOAD" burn 20000
  wait_until grep -q workload "/proc/$PID/comm"
  run -0 "$PMUTOP" --batch=json -d 100ms -n 15 -p "$PID" --columns=PERCENT_WAIT
  assert_between "$(jq -s '[.[].rows[0].PERCENT_WAIT] | max' <<<"$output")" 90 100.1
  assert_between "$(jq -s '[.[].rows[0].PERCENT_WAIT] | sort | .[7]' <<<"$output")" 80 100.1
}

@test "an exec from another thread does not count that thread's past again" {
  start_workload
  monitor_start -p "$PID" --counts=total --columns=PID,CONTEXT_SWITCHES -d 500ms
  tell "$PID" thread [ repeat 400 sleep 1 sleep 700 exec "$SUPPORT/workload" ]
  tell "$PID" threads 2
  wait_reports
  assert_between "$(cell "$PID" CONTEXT_SWITCHES)" 1 700
}
