#!/usr/bin/env bats
# Limits, against cgroup files of the test's own. tests/arm/limits.bats has real cgroups.
# shellcheck disable=SC2030,SC2031 # Each test sets its own SHIM_PATHS.

load support/helpers
load support/batch
load support/screen
load support/system_wide

M=1048576

# fake_cgroups MEMBERSHIP MOUNT...: a workload, PID, is in those cgroups. A mount is "ROOT DIRECTORY
# TYPE OPTIONS", with the directory under CGROUPS.
fake_cgroups() {
  local mount root directory type options
  CGROUPS=$TEST_DIR/cgroups
  start_workload name limited
  printf '%b\n' "$1" >"$TEST_DIR/membership"
  for mount in "${@:2}"; do
    read -r root directory type options <<<"$mount"
    echo "30 20 0:26 $root $CGROUPS$directory rw shared:4 - $type none rw,$options"
  done >"$TEST_DIR/mountinfo"
  SHIM_PATHS="/proc/self/mountinfo=$TEST_DIR/mountinfo $PID/cgroup=$TEST_DIR/membership"
  SHIM_PATHS+=" self/cgroup=$TEST_DIR/membership /proc/self/cgroup=$TEST_DIR/membership" use_shim
}

# put DIRECTORY FILE=TEXT...: each file is replaced in one step.
put() {
  local item
  mkdir -p "$CGROUPS$1"
  for item in "${@:2}"; do
    printf '%b\n' "${item#*=}" >"$CGROUPS$1/.new"
    mv "$CGROUPS$1/.new" "$CGROUPS$1/${item%%=*}"
  done
}

# The pod is nearly full, although its box is far from the box's own, lower limit.
nested_v2() {
  fake_cgroups 0::/pod/box/leaf '/ / cgroup2 nsdelegate'
  put / cgroup.controllers='cpu memory'
  put /pod memory.current=$((390 * M)) memory.max=$((400 * M)) memory.events='oom 9\noom_kill 3' \
    memory.stat="anon 1\nactive_file $((10 * M))\ninactive_file $((15 * M))\nslab_reclaimable $((5 * M))" \
    cpu.max='150000 100000' cpu.stat='nr_periods 0'
  put /pod/box memory.current=$((50 * M)) memory.max=$((200 * M)) memory.events='oom 4\noom_kill 2' \
    memory.stat='inactive_file 0' cpu.max='40000 20000' cpu.stat='nr_periods 0'
  put /pod/box/leaf cgroup.controllers=
}

LIMITS=CGROUP_MEMORY,CGROUP_MEMORY_LIMIT,CGROUP_MEMORY_PERCENT,CGROUP_OOM_KILLS,CGROUP_CPU_LIMIT

limits() {
  "$PMUTOP" --batch=json -n 1 --columns=$LIMITS "$@" | jq -r "[.rows[0] | .${LIMITS//,/,.}] | join(\" \")"
}

@test "under v2 the limits are the tightest above, for a process, its group and a replay" {
  nested_v2
  local expected="$((50 * M)) $((200 * M)) 90 2 150"
  assert_equal "$(limits -d 10ms -p "$PID")" "$expected"
  assert_equal "$(limits -d 10ms -p "$PID" --group-by=cgroup)" "$expected"
  "$PMUTOP" --record="$TEST_DIR/limits.pmutop" --per-process -n 3 -d 10ms -p "$PID"
  assert_equal "$(limits --replay="$TEST_DIR/limits.pmutop")" "$expected"
  assert_equal "$(limits --replay="$TEST_DIR/limits.pmutop" -d 1000s --group-by=cgroup)" "$expected"
}

@test "under v1 each controller has its own path" {
  fake_cgroups '5:cpuset:/other\n4:memory:/a/b\n3:cpu,cpuacct:/c\n0::/' \
    '/ /unified cgroup2 x' '/ /cpuset cgroup cpuset' '/ /memory cgroup memory' '/ /cpu cgroup cpu,cpuacct'
  local none=9223372036854771712
  put /memory memory.usage_in_bytes=$((900 * M)) memory.limit_in_bytes=$none \
    memory.stat="hierarchical_memory_limit $none"
  put /memory/a memory.usage_in_bytes=$((100 * M)) memory.limit_in_bytes=$((100 * M)) \
    memory.stat="inactive_file 0\ntotal_inactive_file $((60 * M))\ntotal_active_file $((15 * M))"
  put /memory/a/b memory.usage_in_bytes=$((70 * M)) memory.limit_in_bytes=$none \
    memory.oom_control='oom_kill_disable 0\nunder_oom 0\noom_kill 4'
  put /cpu cpu.cfs_quota_us=-1 cpu.cfs_period_us=100000
  put /cpu/c cpu.cfs_quota_us=25000 cpu.cfs_period_us=50000
  assert_equal "$(limits -d 10ms -p "$PID")" "$((70 * M)) $((100 * M)) 25 4 50"
}

@test "a v1 container that sees only its own cgroup has the limit from above it" {
  fake_cgroups '4:memory:/docker/x\n3:cpu:/docker/x' '/docker/x /memory cgroup memory' '/docker/x /cpu cgroup cpu'
  put /memory memory.usage_in_bytes=$((30 * M)) memory.limit_in_bytes=$((500 * M)) \
    memory.stat="hierarchical_memory_limit $((300 * M))" memory.oom_control='oom_kill 0'
  put /cpu cpu.cfs_quota_us=-1 cpu.cfs_period_us=100000
  assert_equal "$(limits -d 10ms -p "$PID")" "$((30 * M)) $((300 * M)) 10 0 0"
}

@test "a cgroup outside the mount has -1, and not a limit of 0" {
  fake_cgroups 0::/../elsewhere '/ / cgroup2 x'
  put / cgroup.controllers=memory
  assert_equal "$(limits -d 10ms -p "$PID")" '-1 -1 -1 -1 -1'
}

@test "a cgroup that another mount hides has -1 and a reason, under v1 and v2" {
  local version
  for version in '0::/ cgroup2 x' '1:cpu,memory:/ cgroup cpu,memory'; do
    fake_cgroups "${version%% *}" "/ / ${version#* }"
    put /
    assert_equal "$(limits -d 10ms -p "$PID")" '-1 -1 -1 -1 -1'
    run -0 "$PMUTOP" --batch -n 1 -d 10ms -p "$PID" --columns=CGROUP_CPU_LIMIT,CGROUP_THROTTLED_PERCENT
    assert_contains "$output" 'CGROUP_CPU_LIMIT, CGROUP_THROTTLED_PERCENT: unsupported'
    assert_contains "$output" "the cgroup's file is not mounted here"
  done
}

@test "the real cgroups have -1 while a tmpfs hides them" {
  unshare --mount mount -t tmpfs none /sys/fs/cgroup 2>/dev/null || skip "needs a mount namespace"
  # shellcheck disable=SC2016 # The inner shell expands it.
  run -0 unshare --mount sh -c 'mount -t tmpfs none /sys/fs/cgroup && exec "$@"' - \
    "$PMUTOP" --batch=json -n 1 -d 10ms -p $$ --columns=CGROUP_MEMORY_LIMIT,CGROUP_CPU_LIMIT
  assert_equal "$(jq -c '.rows[0] | [.CGROUP_MEMORY_LIMIT, .CGROUP_CPU_LIMIT]' <<<"$output")" '[-1,-1]'
}

@test "the unified hierarchy does not answer for v1 controllers that are not mounted" {
  fake_cgroups '4:memory:/\n3:cpu,cpuacct:/\n0::/' '/ / cgroup2 x'
  put / cgroup.controllers=
  assert_equal "$(limits -d 10ms -p "$PID")" '-1 -1 -1 -1 -1'
}

@test "a v1 kernel without quotas has no CPU limit" {
  fake_cgroups 3:cpu:/ '/ / cgroup cpu'
  put / notify_on_release=0
  assert_equal "$(limits -d 10ms -p "$PID")" '-1 -1 -1 -1 0'
}

@test "a limit is -1 if an ancestor's cannot be read" {
  nested_v2
  rm "$CGROUPS/pod/memory.stat"
  assert_equal "$(limits -d 10ms -p "$PID")" "$((50 * M)) $((200 * M)) -1 2 150"
  put /pod memory.max= cpu.max=
  assert_equal "$(limits -d 10ms -p "$PID")" "$((50 * M)) -1 -1 2 -1"
}

@test "throttling is -1 for a process that waits under a quota whose counts cannot be read" {
  nested_v2
  rm "$CGROUPS/pod/cpu.stat"
  start sh -c 'while :; do :; done'
  SHIM_PATHS="/proc/self/mountinfo=$TEST_DIR/mountinfo $PID/cgroup=$TEST_DIR/membership"
  SHIM_PATHS+=" /proc/self/cgroup=$TEST_DIR/membership" use_shim
  monitor_start -p "$PID" --columns=PID,CGROUP_CPU_LIMIT,CGROUP_THROTTLED_PERCENT,PERCENT_THROTTLED
  assert_cell "$PID" CGROUP_CPU_LIMIT 150
  assert_cell "$PID" CGROUP_THROTTLED_PERCENT -1 unsupported
  assert_cell "$PID" PERCENT_THROTTLED -1 unsupported
}

@test "a changed limit shows while the process sleeps, as do throttling and pressure" {
  nested_v2
  put /pod cpu.stat='nr_periods 100\nnr_throttled 10\nthrottled_usec 5'
  put /pod/box/leaf memory.pressure='some avg10=0.00 total=0\nfull avg10=0.00 total=0'
  monitor_start -p "$PID" --columns=PID,$LIMITS,CGROUP_THROTTLED_PERCENT,CGROUP_MEMORY_PRESSURE
  put /pod/box memory.max=max
  put /pod cpu.stat='nr_periods 120\nnr_throttled 15\nthrottled_usec 9'
  put /pod/box/leaf memory.pressure='some avg10=0.00 total=5000\nfull avg10=0.00 total=1'
  assert_cell "$PID" CGROUP_MEMORY_LIMIT $((400 * M))
  assert_equal "$(jq -s 'map(.rows[0].CGROUP_THROTTLED_PERCENT) | max' "$REPORTS")" 25
  assert_near "$(jq -s 'map(.rows[0].CGROUP_MEMORY_PRESSURE * .interval) | max' "$REPORTS")" 0.5 2
}

@test "descriptors are counted against a limit that another process has changed" {
  start_workload
  monitor_start -p "$PID" --columns=PID,OPEN_FILES,OPEN_FILES_LIMIT,OPEN_FILES_PERCENT
  local open
  open=$(all_descriptors "$PID")
  assert_cell "$PID" OPEN_FILES "$open"
  prlimit --pid "$PID" --nofile=$((2 * open)):
  assert_cell "$PID" OPEN_FILES_PERCENT 50
  use_ordinary_user
  assert_equal "$("$PMUTOP" --batch=json -n 1 -d 10ms -p "$PID" --columns=OPEN_FILES_LIMIT |
    jq '.rows[0].OPEN_FILES_LIMIT')" $((2 * open))
}

@test "the screen colours what is near, and the sentence warns on any screen" {
  nested_v2
  tui_start 130x30 -d 0.2s -p "$PID,$$" --screen=Limits -s PID
  tui_wait "^ *$PID .* 50\.0M +200M +90\.0 +2 "
  select_process $$
  assert_look "^ *$PID " '[33m90.0'
  tui_keys Tab
  tui_wait '\[Main\]'
  select_process "$PID"
  tui_wait "Near its cgroup's memory limit: 360M of 400M\."
  put /pod memory.stat="inactive_file $((200 * M))"
  tui_wait_gone 'Near its'
}

@test "a collapsed branch has the share of its member that is nearest to its limit" {
  start_workload spawn sleep 60000
  local child
  child=$(children_of "$PID")
  wait_until state_is "$child" S
  prlimit --pid "$child" --nofile="$(all_descriptors "$child"):"
  tui_open -t -p "$PID,$child" --columns=PID,OPEN_FILES_PERCENT,COMM
  select_process "$PID"
  tui_keys -
  assert_rows "$PID"
  tui_wait "^ *$PID +~?100"
}

@test "against a baseline, a vanished process takes no memory from its cgroup, and does not sleep" {
  nested_v2
  SHIM_PATHS+=" $$/cgroup=$TEST_DIR/membership"
  monitor_start --record="$TEST_DIR/file" --per-process -p "$PID,$$"
  wait_reports
  local before
  before=$(report .timestamp)
  stop "$PID"
  wait_reports 4
  monitor_stop
  local compare=("$PMUTOP" --replay="$TEST_DIR/file" --baseline-from="$before" --from="$(report .timestamp)" --batch=json)
  run -0 "${compare[@]}" --columns=PID,CGROUP_MEMORY -p "$PID"
  assert_equal "$(jq -c '.rows[] | [.presence, .CGROUP_MEMORY, .baseline.CGROUP_MEMORY]' <<<"$output")" \
    "[\"vanished\",null,$((50 * M))]"
  run -0 --separate-stderr "${compare[@]}" --where="PID == $PID && PERCENT_SLEEP > 0"
  assert_equal "$(jq -c .rows <<<"$output")" '[]'
}

@test "in a container the header has its limits" {
  nested_v2
  put /pod cpu.stat='usage_usec 5'
  use_pid_namespace sleep 60000
  tui_start 160x30 -d 0.2s
  tui_wait 'Mem.*50\.0M/200M limit'
  tui_wait '0\.00 of 1\.5 CPUs'
}

@test "settings that list their screens can have the Limits screen" {
  printf '[pmutop]\nscreens = Main, Kernel\n' >"$PMUTOPRC"
  tui_open_copy
  setup_page Screens
  tui_wait 'Limits +absent'
  tui_keys End Enter F10
  tui_wait 'Main +Kernel +\[Limits\]'
}

@test "Prometheus gets base units, and no series for what is unknown" {
  nested_v2
  run -0 "$PMUTOP" --batch=prometheus -n 1 -d 10ms -p "$PID" --group-by=cgroup \
    --columns=$LIMITS,M_RESIDENT,OPEN_FILES,IO_RATE,PERCENT_WAIT,PERCENT_THROTTLED,EXIT
  local line
  for line in "cgroup_memory_usage_bytes $((50 * M))" 'cgroup_memory_full_ratio 0.9' \
    'cgroup_cpu_limit_cores 1.5' 'cgroup_oom_kills_total 2' 'oom_kills_total 0' \
    "open_fds $(all_descriptors "$PID")" 'disk_read_bytes_total 0' 'cpu_throttled_seconds_total 0'; do
    assert_contains "$output" $'\n'"pmutop_${line/ /\{cgroup=\"/pod/box/leaf\"\} }"$'\n'
  done
  assert_lacks "$output" ' -1'
  if command -v promtool >/dev/null; then promtool check metrics <<<"$output"; fi
}

@test "at pmutop's own limit on descriptors, counters leave room for the program that measures sleep" {
  require_system_wide
  use_shim
  write_launcher limited prlimit --nofile=80:80 "$PMUTOP"
  start_workload repeat 40 spawn forever sleep 50
  PMUTOP=$TEST_DIR/bin/limited monitor_start -p "$(pgrep -d , -P "$PID")" --columns=PID,SLEEPS_ON,CYCLES
  wait_until report -e 'any(.rows[]; .notes.CYCLES == ["no-descriptors"])'
  wait_until report -e 'any(.rows[]; .CYCLES >= 0 and .SLEEPS_ON == "timer" and .notes.SLEEPS_ON == null)'
  assert_equal "$(report '.rows | length')" 40
}

@test "the example alerts fire on the series that they are for, and only then" {
  command -v promtool >/dev/null || skip "needs promtool"
  promtool test rules "$FIXTURES/alerts.yml"
}

@test "the systemd unit exports every series that the example alerts use" {
  local columns metric
  columns=$(sed -n 's/^Environment=[A-Z]*=\(.*,.*\)/\1/p' "$SOURCE_DIR/contrib/pmutop.service" | paste -sd,)
  run -0 "$PMUTOP" --batch=prometheus -n 1 -d 10ms -p $$ --columns="$columns"
  while read -r metric; do
    assert_contains "$output" "# TYPE $metric "
  done < <(grep -o 'pmutop_[a-z_]*' "$SOURCE_DIR/contrib/pmutop-alerts.yml")
}
