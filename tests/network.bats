#!/usr/bin/env bats
# Each process's network bytes, against transfers of a known size over loopback.

load support/helpers
load support/batch
load support/screen

BYTES=1234567

require_network_bytes() {
  require_root "for BPF"
  local refusal
  refusal=$("$PMUTOP" --batch=csv -n 1 -d 10ms -p $$ --columns=NET_IN_RATE 2>&1 >/dev/null)
  [[ $refusal != *'refused the BPF program'* ]] || fail "$refusal" || return
  [[ -z $refusal ]] || skip "$refusal"
}

# start_transfer HOW FAMILY [BYTES]: sets SENDER and RECEIVER.
start_transfer() {
  start "$SUPPORT/transfer" "$1" "$2" "${3:-$BYTES}" >"$TEST_DIR/transfer"
  wait_until test -s "$TEST_DIR/transfer"
  read -r SENDER RECEIVER <"$TEST_DIR/transfer"
}

transfer() {
  kill -USR1 "$SENDER"
  wait_until grep -q 'done' "$TEST_DIR/transfer"
}

# Prints what one process received and sent in all of a recording, from the exact totals.
totals() {
  "$PMUTOP" --replay="$TEST_DIR/net.pmutop" --batch=prometheus -p "$1" \
    --columns=NET_IN_RATE,NET_OUT_RATE | awk '/^pmutop_network_receive/ { received = $2 }
      /^pmutop_network_transmit/ { sent = $2 } END { print received, sent }'
}

# assert_counted HOW FAMILY BYTES
assert_counted() {
  start_transfer "$1" "$2"
  rm -f "$TEST_DIR/net.pmutop"
  monitor_start -p "$SENDER,$RECEIVER" --columns=PID,NET_IN_RATE,NET_OUT_RATE --per-process \
    --record="$TEST_DIR/net.pmutop"
  transfer
  wait_reports
  monitor_stop
  assert_equal "$1 $2: $(totals "$SENDER"), $(totals "$RECEIVER")" "$1 $2: 0 $3, $3 0"
}

@test "write, sendfile and UDP over IPv4 are counted exactly at both ends, and a peek is not" {
  require_network_bytes
  for how in write sendfile udp; do assert_counted "$how" 4 $BYTES; done
}

@test "the same holds over IPv6" {
  require_network_bytes
  grep -qw lo /proc/net/if_inet6 || skip "needs IPv6 on loopback"
  for how in write sendfile udp; do assert_counted "$how" 6 $BYTES; done
}

@test "a Unix socket is left out" {
  require_network_bytes
  assert_counted unix 4 0
}

@test "a process that splices from a socket is marked" {
  require_network_bytes
  start_transfer splice 4
  monitor_start -p "$SENDER,$RECEIVER" --columns=PID,NET_IN_RATE,NET_OUT_RATE
  transfer
  wait_reports
  run -0 jq -sc "[.[].rows[] | select(.PID == $RECEIVER) | .notes.NET_IN_RATE // empty] | unique" "$REPORTS"
  assert_equal "$output" '[["partial"]]'
  assert_cell "$RECEIVER" NET_IN_RATE 0
}

@test "the rates add up to the transfer, and JSON has the machine's loopback" {
  require_network_bytes
  start_transfer write 4 20000000
  monitor_start -p "$SENDER" --group-by=comm --columns=NET_OUT_RATE
  transfer
  wait_reports
  assert_near "$(jq -s 'map(.interval * .rows[0].NET_OUT_RATE) | add' "$REPORTS")" 20000000 25
  assert_between "$(jq -s 'map(.interval * .system.network.loopback) | add' "$REPORTS")" 15000000 1e12
  assert_equal "$(report -c '.system | [.disk, .network | keys - ["notes"]]')" \
    '[["busy","read","write"],["in","loopback","out","packets_in","packets_out"]]'
}

@test "without the right they are -1, and the report gives the cure" {
  require_network_bytes
  use_ordinary_user
  run -0 "$PMUTOP" --batch -n 1 -d 10ms -p $$ --columns=PID,NET_IN_RATE
  assert_contains "$output" '-1 in NET_IN_RATE: denied'
  assert_contains "$output" 'CAP_BPF and CAP_PERFMON; use sudo'
}

bpf_descriptors() { find "/proc/$1/fd" -lname 'anon_inode:bpf*' | wc -l; }
has_bpf() { test "$(bpf_descriptors "$TUI")" "$@"; }

@test "only the terminal's I/O screen has the columns, and the program goes with the screen" {
  require_network_bytes
  run -0 "$PMUTOP" --batch=csv -n 1 -d 10ms -p $$ --screen=I/O
  assert_equal "${lines[0]%$'\r'}" \
    timestamp,PID,USER,STATE,PERCENT_CPU,IO_RATE,IO_READ_RATE,IO_WRITE_RATE,MAJOR_FAULTS,COMMAND,notes
  tui_start 140x30 -d 0.2s -p $$ --screen=I/O
  tui_wait 'NET IN/s +NET OUT/s'
  wait_until has_bpf -gt 0
  tui_keys BTab
  wait_until has_bpf -eq 0
}
