#!/usr/bin/env bats
# What can be checked of the recorder's unit without systemd. tests/systemd runs both units under it.

load support/helpers
load support/system_wide

UNIT=$SOURCE_DIR/contrib/pmutop-record.service

setting() { sed -n "s/^$1=//p" "$UNIT"; }

@test "the recorder's sandbox hides neither the host's interfaces nor its processes" {
  run -1 grep -E '^(PrivateNetwork|NetworkNamespacePath|PrivateUsers|PrivatePIDs|ProtectProc|ProcSubset)=' "$UNIT"
  assert_equal "$(setting IPAddressDeny)" any
  assert_equal "$(setting RestrictAddressFamilies)" AF_UNIX
}

@test "the recorder's sandbox allows the calls and the capabilities that counting takes" {
  for call in perf_event_open bpf; do setting SystemCallFilter | grep -v '^~' | grep -qw "$call"; done
  assert_same "$(setting CapabilityBoundingSet)" "$(setting AmbientCapabilities)"
}

brief_faults() {
  "$PROGRAM" --replay="$HOME/week.pmutop" --batch=json --counts=delta -F unit-job --columns=COMM,PAGE_FAULTS |
    jq -s '[.[].rows[] | select(.COMM == "unit-job").PAGE_FAULTS] | add'
}

has_brief_faults() { assert_between "$(brief_faults)" 10000 20000; }

@test "the recorder's command, with the unit's capabilities, records brief processes" {
  require_system_wide
  local capabilities options workload
  capabilities=$(setting AmbientCapabilities | sed 's/CAP_/+/g; s/ /,/g' | tr '[:upper:]' '[:lower:]')
  options=$(setting ExecStart | sed "s|^/usr/bin/pmutop ||; s|/var/lib/pmutop|$HOME|")
  start_workload
  workload=$PID
  use_ordinary_user --inh-caps="$capabilities" --ambient-caps="$capabilities"
  start bash -c "$(setting Environment); DELAY=100ms; exec '$PMUTOP' $options --batch >'$HOME/reports'"
  wait_until test -s "$HOME/reports"
  tell "$workload" repeat 100 child [ name unit-job touch 100 ]
  wait_until has_brief_faults
}
