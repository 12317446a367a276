# The data view of a profile, and the code of a function, on the screen.

load support/helpers
load support/screen
load support/hot

# open_tables [OPTION...]
open_tables() {
  [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "needs x86-64 or 64-bit Arm"
  start "$SUPPORT/data_workload" tables
  wait_ticks 20
  sample --delay=50ms
  require_libdw
  tui_start 80x24 -p "$PID" "$@"
  tui_wait "^ *$PID "
}

require_tracing() {
  tui_wait ': [0-9]{3,} samples'
  ! tui_shows 'Showing instructions|Timer samples were' || skip "time cannot be traced to data here"
}

@test "the fourth view shows the data, and leads to the code" {
  open_tables
  tui_keys f
  require_tracing
  tui_keys 4
  tui_wait '[0-9]M +(L3|RAM|>L2) +64M  variable   large_table'
  tui_wait '100\.0%  walk_large'
  tui_keys Enter
  tui_wait '^ *(9[0-9]|100)\.[0-9]% .*index = large_table\[index\]'
  tui_keys Enter
  tui_wait '^ *(9[0-9]|100)\.[0-9]% .* (mov|ldr) '
  tui_keys Escape
  tui_wait 'FUNCTIONS THAT USE'
  tui_keys 1 L
  tui_wait '^ *0\.[0-9]% +[1-9][0-9]+ walk_any'
  tui_keys a
  tui_wait 'is in the code of walk_large'
}

# Under load the verdict can change between the look at the screen and the key.
# bats test_tags=alone
@test "f opens the data view when the verdict is memory" {
  open_tables --screen=Bottleneck
  tui_keys Down
  tui_wait 'f: (data|cache misses)|Waits for a CPU'
  ! tui_shows 'Waits for a CPU' || skip "the machine is too busy for that verdict"
  ! tui_shows 'f: cache misses' || skip "a PMU counts the misses here"
  tui_keys f
  tui_wait '\[Data\]'
  tui_wait 'variable   large_table'
}
