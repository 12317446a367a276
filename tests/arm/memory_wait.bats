#!/usr/bin/env bats
# The emulator takes interrupts only between blocks of instructions, and has no caches.
# shellcheck disable=SC2154 # guest() sets `output`.

load ../support/helpers
load ../support/guest

@test "arm64 is decoded, and the calibration refuses the emulator" {
  guest <<'END'
memory_access 2>&1
pmutop --doctor | tr -s '\n ' ' '
echo
pmutop --batch=json -n 3 -d 1s -p 1 --columns=PID,PERCENT_MEMORY_WAIT | tail -n 1
END
  assert_contains "$output" 'OK ] arm64_samples_are_charged_to_their_access'
  assert_contains "$output" 'PERCENT_MEMORY_WAIT is -1: on this CPU, timer samples do not land'
  assert_equal "$(query '.rows[0] | [.PERCENT_MEMORY_WAIT, .notes.PERCENT_MEMORY_WAIT[]]')" '[-1,"unsupported"]'
}
