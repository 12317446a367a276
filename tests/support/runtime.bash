# For the tests of a language's own frames, after hot.bash. The test file defines `stacks`, which
# prints $TEST_DIR/folded in the form that its patterns expect, and `runtime`, which names the runtime.

# weight PATTERN: of the stacks that match. percent PART WHOLE takes two patterns.
weight() { stacks | grep -E -- "$1" | awk '{ sum += $NF } END { printf "%.0f", sum }'; }
percent() { echo $((100 * $(weight "$1") / $(weight "$2"))); }

# A busy machine gives few samples, and the first may lack the runtime's frames. So it samples again
# for longer, by each of DELAYS, until PATTERN has weight.
# sample_until PATTERN WEIGHT OPTION...
sample_until() {
  local delay
  for delay in "${DELAYS[@]}"; do
    "$PMUTOP" --hotspots="$PID" --batch=folded --delay="$delay" "${@:3}" \
      >"$TEST_DIR/folded" 2>"$TEST_DIR/notices"
    (($(weight "$1") < $2)) || return 0
  done
  fail "too little of '$1' with $(runtime):" "$(cat "$TEST_DIR/notices")" "$(head "$TEST_DIR/folded")"
}
