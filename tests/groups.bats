#!/usr/bin/env bats
# --group-by, and the share of the machine's work that the rows cover.

load support/helpers
load support/fake_proc
load support/batch

group() { report -c ".rows[] | select(.COMM == \"$1\") | $2"; }
group_is() { [[ $(group "$1" "$2") == "$3" ]]; }

@test "a user's row sums its members, and what cannot be summed is blank" {
  assert_equal "$(copy_rows --group-by=user --columns=USER,PROCESSES,NLWP,TIME,M_SWAP,PID,COMMAND -s PROCESSES)" \
    '[["root",3,3,2.43,524288,null,null],["54321",1,1,61,0,null,null],["54322",1,2,123.45,2097152,null,null]]'
  assert_contains "$(on_copy --batch=csv --group-by=user --columns=PID,USER,PROCESSES)" $',,root,3,\r'
}

@test "a group's name is shown though the columns leave it out, and filters choose its members" {
  assert_equal "$(copy_rows --group-by=user --columns=PROCESSES -F sbin)" '[[2,"root"]]'
  assert_equal "$(on_copy --batch=json --group-by=comm -p 612 | jq -c '.rows[] | [.COMM, .PROCESSES]')" '["sshd",1]'
}

@test "cgroup rows are named by unit or container, under version 1 too" {
  fake_proc_copy
  id=$(printf 'abc123%058d' 0)
  fake_process 70 cgroup="/system.slice/docker-$id.scope"
  fake_process 71 cgroup="/system.slice/docker-$id.scope"
  printf '4:cpu,cpuacct:/kubepods/pod1/%s\n0::/\n' "$id" | fake_file 1877/cgroup
  assert_equal "$(copy_rows --group-by=cgroup --columns=CGROUP,PROCESSES -s CGROUP)" \
    '[["/",1],["docker:abc123000000",2],["init.scope",1],["k8s:abc123000000",1],["session-3.scope",1],["ssh.service",1]]'
}

@test "a group's counts are the sums of its members', and its ratios come from those" {
  use_shim
  start_workload name team
  first=$PID
  start_workload name team
  monitor_start -p "$first,$PID" --group-by=comm --counts=total --columns=COMM,CYCLES,IPC --formula=CPI=CYCLES/INSTRUCTIONS
  tell "$first" fire cycles 100 fire instructions 400
  tell "$PID" fire cycles 900 fire instructions 100
  wait_reports
  assert_equal "$(group team .)" '{"COMM":"team","CYCLES":1000,"IPC":0.5,"CPI":2}'
}

@test "a total keeps the last interval of a member that ended, and never falls" {
  use_shim
  start_workload name team
  first=$PID
  start_workload name team
  monitor_start -p "$first,$PID" --group-by=comm --counts=total --columns=COMM,CYCLES,PROCESSES
  tell "$first" fire cycles 100
  wait_until group_is team .CYCLES 100
  finish() { dismiss "$first" fire cycles 20 exit 0 && wait_exit "$first"; }
  frozen finish
  assert_equal "$(group team .)" '{"COMM":"team","CYCLES":120,"PROCESSES":1}'
  assert_equal "$(all_reports '[.[].rows[].CYCLES] | . == sort')" true
}

@test "a member that is denied makes the row partial once it runs" {
  start_workload name team
  denied=$PID
  start_workload name team
  use_shim "pid:$denied=EACCES"
  monitor_start -p "$denied,$PID" --group-by=comm --counts=total --columns=COMM,CYCLES
  tell "$PID" fire cycles 100
  wait_until group_is team '[.CYCLES, .notes]' '[100,null]'
  tell "$denied" fire cycles 5
  wait_until group_is team '[.CYCLES, .notes.CYCLES]' '[100,["partial"]]'
}

@test "a group's TIME keeps its ended members' while totals are shown" {
  fake_proc_copy
  fake_process 700 name=team utime=500
  fake_process 701 name=team utime=30
  monitor_copy --group-by=comm --counts=total --columns=COMM,TIME
  fake_process 700 utime=600
  wait_until group_is team '[.TIME, .notes]' '[6.3,null]'
  fake_exit 700
  wait_until group_is team '[.TIME, .notes.TIME]' '[6.3,["partial"]]'
  wait_reports 3
  group_is team .TIME 6.3
}

@test "coverage is the rows' share of the busy time in /proc/stat" {
  fake_proc_copy
  fake_cpus 0:1000:0
  monitor_copy --columns=PID
  work() { fake_cpus "0:$1:0" && fake_process 1877 utime="$2"; }
  frozen work 1400 4100
  assert_equal "$(all_reports ".[$NEXT].coverage")" 0.25
  frozen work 1500 4200
  assert_equal "$(all_reports ".[$NEXT].coverage")" 1
}

@test "work done by processes that live between two refreshes lowers the coverage" {
  start_workload
  monitor_start --no-counters --columns=PID
  frozen tell "$PID" repeat 100 child burn 5
  # Their half a second is missing from at most all the time that the CPUs had.
  assert_between "$(all_reports ".[$NEXT] | (1 - .coverage) * .interval * $(getconf _NPROCESSORS_ONLN)")" 0.3 10000
}

@test "a formula that hides the group's own column does not repeat its key" {
  run -0 "$PMUTOP" --batch=csv -n 1 -d 10ms --group-by=comm --columns=NLWP --formula=COMM=7 --top=1
  assert_equal "${lines[0]}" $'timestamp,NLWP,COMM,notes\r'
}
