#!/usr/bin/env bats
# Real cgroups and real OOM kills.
# shellcheck disable=SC2154 # guest() sets `output`.

load ../support/helpers
load ../support/guest

# Prints each process's last ending in the reports that follow a line "== NAME".
endings() {
  output=$(sed -n "/^== $1/,/^== end/p" <<<"$output") query -s \
    '[.[].rows[] | select(.EXIT != "")] | map(.COMM + ":" + (.EXIT | tostring)) | unique | join(" ")'
}

@test "five endings are told apart under v2, live, in a replay and without privilege" {
  guest cortex-a72,pmu=off <<'END'
mount -t cgroup2 none /sys/fs/cgroup
cd /sys/fs/cgroup
echo +memory +cpu >cgroup.subtree_control
mkdir pod
echo +memory +cpu >pod/cgroup.subtree_control
echo 32M >pod/memory.max
echo '50000 100000' >pod/cpu.max
start_workload name clean; clean=$PID
start_workload name failure; failure=$PID
start_workload name killed; killed=$PID
start_workload name crash; crash=$PID
start_workload name stays; stays=$PID
start_workload name hog; hog=$PID
join_cgroup pod/box $hog $stays
echo 64M >pod/box/memory.max
tell $hog hold 7000
echo "== limits $(cat pod/box/memory.current)"
/bin/pmutop --batch=json -n 1 -d 100ms -p $hog --group-by=cgroup \
  --columns=CGROUP_MEMORY,CGROUP_MEMORY_LIMIT,CGROUP_MEMORY_PERCENT,CGROUP_CPU_LIMIT
echo '== end'
all=$clean,$failure,$killed,$crash,$hog,$stays
as_user "/bin/pmutop -d 200ms --batch=json -p $all --columns=COMM,EXIT >/tmp/unprivileged" &
monitor_start -d 200ms -p $all --columns=COMM,EXIT,CGROUP_OOM_KILLS --per-process --record=/tmp/ends
wait_reports 3
echo 'exit 0' >/tmp/$clean/in
echo 'exit 3' >/tmp/$failure/in
kill -KILL $killed
kill -SEGV $crash
echo 'hold 9000' >/tmp/$hog/in
wait_reports 5
kill $MONITOR
wait $MONITOR
echo '== live'; cat /tmp/reports; echo '== end'
echo '== replay'; /bin/pmutop --replay=/tmp/ends --batch=json --columns=COMM,EXIT; echo '== end'
echo '== user'; cat /tmp/unprivileged; echo '== end'
echo '== network'; /bin/pmutop --batch -n 1 -d 100ms -p 1 --columns=NET_IN_RATE; uname -r
END
  local all=$output expected='clean:exit 0 crash:SIGSEGV failure:exit 3 hog:oom-kill killed:SIGKILL'
  assert_equal "$(endings live)" "$expected"
  assert_equal "$(endings replay)" "$expected"
  # An old kernel tells an ordinary user nothing, but no ending may be wrong.
  local ending
  while read -r ending; do
    [[ $ending == *:-1 || $ending == hog:SIGKILL ]] || assert_contains "$expected" "$ending"
  done < <(endings user | sed -E 's/ ([a-z]+:)/\n\1/g')
  output=$(sed -n '/^== replay/,/^== end/p' <<<"$all")
  assert_equal "$(query -s 'map(.oom_kills // 0) | add')" 1
  output=$(sed -n '/^== live/,/^== end/p' <<<"$all")
  assert_equal "$(query -s 'last.rows[0].CGROUP_OOM_KILLS')" 1
  output=$(sed -n '/^== limits/,/^== end/p' <<<"$all")
  assert_equal "$(query '.rows[0] | [.CGROUP_MEMORY_LIMIT, .CGROUP_CPU_LIMIT]')" '[33554432,50]'
  assert_near "$(query '.rows[0].CGROUP_MEMORY')" "$(sed -n 's/^== limits //p' <<<"$all")" 1
  assert_between "$(query '.rows[0].CGROUP_MEMORY_PERCENT')" 85 95
  [[ ${all##*$'\n'} != 6.[0-4].* ]] || assert_contains "$all" 'boot Linux 6.5 or later'
}

@test "under v1 nested limits agree with the files, and the kernel's log names an OOM victim" {
  guest cortex-a72,pmu=off <<'END'
mkdir /tmp/memory /tmp/cpu
mount -t cgroup -o memory none /tmp/memory
mount -t cgroup -o cpu,cpuacct none /tmp/cpu
mkdir /tmp/memory/pod /tmp/cpu/slice
echo 32M >/tmp/memory/pod/memory.limit_in_bytes
echo 150000 >/tmp/cpu/slice/cpu.cfs_quota_us
start_workload name stays; stays=$PID
start_workload name hog; hog=$PID
join_cgroup /tmp/memory/pod/box $hog $stays
join_cgroup /tmp/cpu/slice/job $hog $stays
tell $hog hold 4000
echo "== used $(cat /tmp/memory/pod/box/memory.usage_in_bytes)"
# Without its types the kernel takes no BPF program.
mount -t tmpfs none /sys/kernel/btf
echo 0 >/proc/sys/kernel/dmesg_restrict
monitor_start -d 200ms -p $hog,$stays -s PID \
  --columns=COMM,EXIT,CGROUP_MEMORY,CGROUP_MEMORY_LIMIT,CGROUP_CPU_LIMIT,CGROUP_OOM_KILLS
echo 'hold 9000' >/tmp/$hog/in
wait_reports 5
cat /tmp/reports
END
  assert_equal "$(query -s 'first.rows[1] | [.CGROUP_MEMORY_LIMIT, .CGROUP_CPU_LIMIT, .CGROUP_OOM_KILLS]')" \
    '[33554432,150,0]'
  assert_near "$(query -s 'first.rows[1].CGROUP_MEMORY')" "$(sed -n 's/^== used //p' <<<"$output")" 2
  assert_equal "$(query -s '[.[].rows[] | select(.COMM == "hog")] | last | [.EXIT, .notes.EXIT]')" '["oom-kill",null]'
  assert_equal "$(query -s 'last.rows[0].CGROUP_OOM_KILLS')" 1
}
