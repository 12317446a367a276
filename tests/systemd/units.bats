#!/usr/bin/env bats
# The units in contrib/, under systemd. `./dev test-systemd` runs this. The guest boots once and runs
# scenario.sh, and each test judges some of its results. The console stays in $GUEST/systemd-console.

load ../support/helpers
load ../support/guest

CONSOLE=$GUEST/systemd-console

setup_file() {
  boot_guest 840 cortex-a72 "$GUEST/systemd-initramfs" "$CONSOLE" \
    rdinit=/lib/systemd/systemd systemd.unit=scenario.service systemd.show_status=error
  sed -i 's/\r//g' "$CONSOLE"
  grep -qx '== end' "$CONSOLE" || fail "the scenario did not end:" "$(tail -n 40 "$CONSOLE")"
}

# result NAME [STATUS]: sets `output` to that result's, and checks its exit status, 0 unless given.
result() {
  output=$(sed -n "/^== result $1\$/,/^== status/p" "$CONSOLE")
  assert_equal "${output##*$'\n'}" "== status ${2:-0}" || return
  output=$(sed '1d; $d' <<<"$output")
}

# assert_states NAME ACTIVE_STATE RESTARTS
assert_states() {
  result "$1"
  assert_equal "$output" "$(printf "%s ActiveState=$2 NRestarts=$3\n" pmutop pmutop-record)"
}

# known-work.service runs 200 million instructions. Starting it takes a few million more.
assert_known_work() { assert_between "$1" 200e6 206e6; }

# assert_replays WHEN: the manual's command shows processes, and its reports come with no complaint
# but of the gaps between the recorder's runs.
assert_replays() {
  result "screen-$1"
  assert_contains "$output" ' REPLAY '
  assert_contains "$output" /lib/systemd/systemd-journald
  result "reports-$1"
  assert_equal "$(sed '/^{/d; /comes after a gap/d' <<<"$output")" ''
  assert_between "$(query -s length)" 10 100
}

# assert_adds_to EARLIER LATER: the later replay has the earlier one's reports, a gap, and more.
assert_adds_to() {
  local earlier count
  result "reports-$1"
  earlier=$(query -s .) count=$(query -s length)
  result "reports-$2"
  assert_same "$(query -s ".[:$count]")" "$earlier"
  assert_equal "$(query -s ".[$count:][:2] | map(.breaks)")" '[["gap"],null]'
}

@test "both units start and stay active, and have nothing to complain of once counting is allowed" {
  result enable
  assert_states states-paranoid active 0
  assert_states states active 0
  for unit in pmutop pmutop-record; do
    result "journal-$unit"
    assert_equal "$output" ''
  done
}

@test "as Debian's kernel boots, the journals and the metrics say that hardware events are denied" {
  result paranoid
  assert_equal "$output" 3
  for unit in pmutop pmutop-record; do
    result "journal-paranoid-$unit"
    assert_contains "$output" 'sysctl kernel.perf_event_paranoid=2'
  done
  result metrics-paranoid
  assert_contains "$output" 'pmutop_event_status{event="instructions",note="denied"} 1'
}

@test "the Prometheus file is valid, and an ordinary user can read it" {
  for when in paranoid sys-admin sysctl; do
    result "metrics-$when"
    assert_contains "$output" 'pmutop_cpu_seconds_total{cgroup="known-work.service"} 0.2'
    promtool check metrics <<<"$output"
  done
}

@test "after either of the manual's cures, both units count a short service's instructions" {
  local series='pmutop_events_total{cgroup="known-work.service",event="instructions",scope="user+kernel"}'
  for cure in sys-admin sysctl; do
    result "metrics-$cure"
    assert_known_work "$(awk -v series="$series" '$1 == series { print $2 }' <<<"$output")"
    result "work-$cure"
    assert_known_work "$(query -s '[.[].rows[] | select(.COMM == "workload").INSTRUCTIONS] | add')"
  done
}

@test "the recorder counts system-wide, so it has all that a short dd wrote" {
  for when in paranoid sys-admin sysctl; do
    result "work-$when"
    assert_equal "$(query -s 'map(.counting) | unique')" '["system-wide"]'
    assert_near "$(query -s '[.[] | .interval * (.rows[] | select(.COMM == "dd").IO_WRITE_RATE)] | add')" \
      $((40 << 20)) 0.01
  done
}

@test "the recording has the host's network traffic" {
  result screen-stopped
  assert_near "$(sed -n 's|.*Network: in 0B/s  out \([0-9.]*\)K/s .*|\1|p' <<<"$output")" 100 3
}

@test "the recording has the program and the I/O of root's processes, and is closed to other users" {
  result init
  assert_equal "$(query -s '.[-1].rows')" '[{"EXE":"/lib/systemd/systemd","IO_WRITE_RATE":0}]'
  result as-nobody 1
  assert_contains "$output" 'Permission denied'
}

@test "the manual's command replays while the recorder runs" {
  assert_replays running
}

@test "stopping succeeds, removes the metrics, and leaves one file, which replays" {
  result stop
  assert_equal "$(xargs <<<"$output")" 'success 0 success 0'
  result metrics-stopped 1
  result files-stopped
  assert_equal "$output" week.pmutop
  assert_replays stopped
}

@test "a restart adds to the recording" {
  assert_replays restarted
  assert_adds_to stopped restarted
}

@test "after SIGKILL the recording replays, and lacks at most two seconds and an interval" {
  assert_states states-killed activating 0
  result time-killed
  local killed=$output
  assert_replays killed
  assert_between "$(query -s '.[-1].timestamp | sub("\\.[0-9]+"; "") | fromdate')" $((killed - 7)) "$killed"
}

@test "systemd starts both units again after SIGKILL, and the recorder carries on" {
  assert_states states-recovered active 1
  result metrics-recovered
  assert_contains "$output" 'pmutop_events_total{cgroup="pmutop-record.service",event="instructions"'
  assert_replays recovered
  assert_adds_to killed recovered
}

@test "with the bpf call forbidden, both units say so and the recorder counts per process" {
  for unit in pmutop pmutop-record; do
    result "journal-without-bpf-$unit"
    assert_contains "$output" 'allow the bpf call'
  done
  result without-bpf
  assert_equal "$(query -s '.[-1].counting')" per-process
}
