# Which data a profile's samples go to, and a function's code: --data, --annotate and their views.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too; each test sets its own.

load support/helpers
load support/screen
load support/hot

# start_data MODE: waits until it has set its data up.
start_data() {
  [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "needs x86-64 or 64-bit Arm"
  start "${AS_USER[@]}" "${DATA_PROGRAM:-$SUPPORT/data_workload}" "$1"
  wait_ticks 20
}

# Samples until the workload has run for TICKS, however loaded the machine is.
sample_ticks() {
  start_sampling "${@:2}"
  wait_ticks "$1"
  finish_sampling
  [[ ! $(report .caveat) =~ Zydis|stalled\ load ]] || skip "$(report .caveat)"
  require_libdw
}

datum() { report --arg name "$1" "first(.data[] | select(.name == \$name)) | $2"; }

# On a loaded machine, two threads may take a while to run at the same time.
samples_sharing() {
  sample_ticks 60 --data
  (($(report '.shared_lines | length') > 0))
}

@test "of a large table and a small one, the large one is named" {
  start_data tables
  sample_ticks 80 --data
  assert_equal "$(report -c '.data[0] | [.name, .kind, .size, .functions[0].name]')" \
    '["large_table","variable",67108864,"walk_large"]'
  assert_between "$(datum large_table .reach)" $((32 << 20)) $((64 << 20))
  assert_between "$(datum large_table '100 * .memory_wait_percent / .percent')" 85 100
  assert_between "$(datum small_table .reach)" 1024 4096
  assert_equal "$(datum small_table '.memory_wait_percent < 1')" true
  assert_contains "$(report .finding)" "for large_table, over about"
  assert_equal "$(report '.functions | max_by(.memory_wait_percent).name')" walk_large
  assert_equal "$(report '.memory_wait.notes[0]')" approximate
}

@test "the elements of an array are one row for each field" {
  start_data fields
  sample_ticks 40 --data
  assert_between "$(datum 'nodes[].value' .percent)" 20 100
}

@test "data without a symbol is named by its mapping, for an ordinary user too" {
  use_ordinary_user
  install "$SUPPORT/data_workload" "$TEST_DIR/program"
  DATA_PROGRAM=$TEST_DIR/program start_data heap
  sample_ticks 50 --data
  assert_equal "$(report -c '.data[0] | [.kind, .functions[0].name]')" '["anonymous","walk_any"]'
  assert_between "$(report '.data[0].reach')" $((32 << 20)) $((66 << 20))
}

@test "page faults in a 48 MB array and a 16 MB mapping split 3 to 1" {
  start_data faults
  sample_ticks 100 --data -e page-faults
  assert_equal "$(report -c '[.data[0].name, .data[1].kind]')" '["big_array","anonymous"]'
  assert_between "$(report '.data[0].percent')" 69 81
  assert_between "$(report '.data[1].percent')" 19 31
  assert_near "$(report '.data[1].reach')" $((16 << 20)) 10
  assert_contains "$(report .finding)" "of the page faults are in big_array"
}

@test "a command's data is named even though it has ended" {
  run -0 bash -c '"$1" --hotspots=all --data -e page-faults --batch=json --output="$2" -- "$3" faults 1 || :' \
    - "$PMUTOP" "$REPORTS" "$SUPPORT/data_workload"
  assert_equal "$(report -c '[.data[0].name, .data[1].kind]')" '["big_array","anonymous"]'
}

@test "a command's data profile has no sample of pmutop's, or of a stranger that maps memory" {
  install "$SUPPORT/data_workload" "$TEST_DIR/stranger"
  DATA_PROGRAM=$TEST_DIR/stranger start_data faults
  "$PMUTOP" --hotspots=all --data -e cpu-clock:u --batch=json --output="$REPORTS" -- "$WORKLOAD" loop 1000000000
  assert_hottest known_loop
  assert_equal "$(report -c '[.functions[].object | select(test("/(pmutop|stranger)$"))] | unique')" '[]'
}

@test "threads that write neighbouring fields share a line falsely" {
  require_two_cpus
  start_data neighbours
  wait_until samples_sharing
  assert_equal "$(report -c '.shared_lines | map([.sharing, .fields, .threads])')" \
    '[["false",["stats.hits","stats.misses"],2]]'
}

@test "one atomic that threads share is true sharing" {
  require_two_cpus
  start_data atomic
  wait_until samples_sharing
  assert_equal "$(report -c '.shared_lines | map([.sharing, .fields, .threads])')" '[["true",["total"],2]]'
}

@test "padded fields are not shared, however hot" {
  require_two_cpus
  start_data padded
  sample_ticks 100 --data
  assert_equal "$(report -c '[.data[0:2][].name] | sort')" '["padded_stats.hits","padded_stats.misses"]'
  assert_equal "$(report -c .shared_lines)" '[]'
  assert_contains "$(report .finding)" "Only about 0% of the time waits"
}

@test "a line that is only read is not listed" {
  require_two_cpus
  start_data readers
  sample_ticks 60 --data
  assert_contains "$(report '.data[0].name')" stats.
  assert_equal "$(report -c .shared_lines)" '[]'
}

assert_load_is_charged() {
  local hottest='.annotation.instructions | max_by(.percent)'
  assert_between "$(report "$hottest.percent")" 80 100
  [[ $(report "$hottest.text") =~ ^(mov\ .*\(|ldr\ ) ]] || fail "$(report "$hottest")"
  assert_equal "$(report '.annotation.instructions | any(.percent == 0 and (.text | startswith("ret")))')" true
}

@test "--annotate charges a stall to the load and its line, not to what follows" {
  start_data tables
  sample_ticks 40 --annotate=walk_large
  assert_load_is_charged
  assert_contains "$(report '.annotation.lines | max_by(.percent).text')" "This load waits."
  assert_equal "$(report 'has("data")')" false
}

@test "--annotate shows a stripped program's instructions" {
  command -v strip >/dev/null || skip "needs strip"
  strip -o "$TEST_DIR/program" "$SUPPORT/data_workload"
  DATA_PROGRAM=$TEST_DIR/program start_data tables
  sample_ticks 40 --annotate=program+0x --data
  assert_load_is_charged
  assert_equal "$(report -c '[.annotation.lines, .data[0].kind]')" '[[],"anonymous"]'
}

@test "a function without samples, and options that do not go together, are errors" {
  start_data tables
  run -1 "$PMUTOP" --hotspots="$PID" --delay=100ms --annotate=absent
  assert_contains "$output" "no sampled function is named 'absent'"
  run -2 "$PMUTOP" --hotspots="$PID" --data --off-cpu
  assert_contains "$output" "--off-cpu"
  run -2 "$PMUTOP" --hotspots="$PID" --annotate=main --batch=folded
  assert_contains "$output" "text or JSON"
  run -2 "$PMUTOP" --data
}
