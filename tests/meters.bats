# The header: its meters, their styles and its columns.

load support/helpers
load support/fake_proc
load support/screen

header() { printf '%s\n' '[pmutop]' "$@" >"$PMUTOPRC"; }

# put PATH LINE...: a file of the copy of /proc, or with ../sys/ of the /sys beside it.
put() {
  mkdir -p "$(dirname "$PROC/$1")"
  printf '%s\n' "${@:2}" | fake_file "$1"
}

link_line() { echo "$1: $2 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"; }
kept_files() { readlink "/proc/$TUI/fd/"* | grep -oE 'diskstats|net/dev|pressure' | sort -u | xargs; }

@test "the default header gains pressure, disk and network only where there is room" {
  fake_proc_copy
  put pressure/cpu 'some avg10=12.50 avg60=1.00 avg300=0.50 total=1'
  put diskstats '8 0 sda 1 2 3 4 5 6 7 8 9 10 11'
  tui_open_copy
  assert_equal "$(tui_capture | grep -n '^ *PID' | cut -d : -f 1)" 7
  tui_lacks 'Pressure|Disk|Network'
  tui_resize 200x50
  tui_wait 'Tasks: .* Pressure: cpu 12\.5%  io -1  mem -1$'
  tui_wait 'Load average: .* Disk: read 0B/s  write 0B/s  busy 0\.0%$'
  tui_wait 'Uptime: .* Network: -1 \(unsupported\)$'
  tui_resize 120x40
  tui_wait '^ Pressure: .* Disk: read 0B/s'
}

@test "a header that was saved with two columns keeps to them" {
  header 'right_meters = tasks'
  SIZE=200x50 tui_open_copy
  tui_wait '^.{100} Tasks: '
  tui_lacks 'Pressure|Disk|Network'
}

@test "a meter's file is open only while it is shown" {
  [[ -r /proc/diskstats ]] || skip "there is no /proc/diskstats"
  header 'right_meters = network' 'third_meters = disk'
  tui_open
  wait_until prints net/dev kept_files
  tui_resize 200x50
  wait_until prints 'diskstats net/dev' kept_files
  tui_keys '#'
  wait_until prints '' kept_files
}

@test "what a machine lacks is -1 in every style, never 0" {
  local style
  for style in bar text graph led; do
    header "left_meters = battery:$style" "right_meters = disk:$style"
    tui_open_copy
    tui_wait '-1 \(unsupported\).*-1 \(unsupported\)'
    tui_quit
  done
}

@test "a narrow meter drops whole figures, and keeps the first" {
  fake_proc_copy
  put diskstats '8 0 sda 1 2 3 4 5 6 7 8 9 10 11'
  header 'header_layout = four_25_25_25_25' 'left_meters = disk' 'right_meters = disk:bar' \
    'third_meters = battery:bar'
  tui_open_copy
  tui_wait '^ Disk: read 0B/s +Dsk\[r 0B/s  w 0B/s\] Bat\[ +-1\]'
}

@test "the meters of /proc and /sys show what their files hold" {
  local pages=../sys/kernel/mm/hugepages/hugepages supply=../sys/class/power_supply
  fake_proc_copy
  fake_meminfo Zswap=1024 Zswapped=3072
  put $pages-2048kB/nr_hugepages 512
  put $pages-2048kB/free_hugepages 256
  put $pages-1048576kB/nr_hugepages 1
  put $pages-1048576kB/free_hugepages 0
  put ../sys/block/zram0/disksize 4294967296
  put ../sys/block/zram0/mm_stat '1073741824 1 268435456 0'
  put $supply/BAT0/type Battery
  put $supply/BAT0/uevent POWER_SUPPLY_{STATUS=Discharging,ENERGY_FULL=30,ENERGY_NOW=0}
  put $supply/BAT1/type Battery
  put $supply/BAT1/uevent POWER_SUPPLY_{STATUS=Full,ENERGY_FULL=10,ENERGY_NOW=10}
  put ../sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq 1000000
  put ../sys/devices/system/cpu/cpu1/cpufreq/scaling_cur_freq 4000000
  put sys/fs/file-nr '640 0 1000'
  put sys/kernel/hostname $'db\e[2J'
  put pressure/io 'some avg10=3.00 avg60=2.00 avg300=1.00 total=1' \
    'full avg10=0.30 avg60=0.20 avg300=0.10 total=1'
  header 'left_meters = huge_pages zram:text zswap battery memory_swap' \
    'right_meters = cpu_frequency file_descriptors hostname pressure_io_full date'
  SIZE=110x24 tui_open_copy
  tui_wait '^Hug\[\|+ +1\.50G/2\.00G\]  Frequency: 2\.50GHz  low 1\.00GHz  high 4\.00GHz$'
  tui_wait '^ zram: 1\.00G of 4\.00G, packed in 256M +Open files: 640 of 1000$'
  tui_wait '^ zswap: 3\.00M, packed in 1\.00M +Host: db.+\[2J$'
  tui_wait '^ Battery: 25\.0% discharging +Full I/O stall: 0\.3% 0\.2% 0\.1%$'
  tui_wait '^Mem\[.*2\.00G/8\.00G\] Swp\[.*512M/2\.00G\] +Date: 2[0-9]{3}-[01][0-9]-[0-3][0-9]$'
}

@test "what ZFS can give back is not used memory" {
  fake_proc_copy
  put spl/kstat/zfs/arcstats 'c_min 4 536870912' 'c_max 4 4294967296' 'size 4 1610612736'
  tui_open_copy
  tui_wait '^Mem\[[| ]*1\.00G/8\.00G\]'
  assert_equal "$("$PMUTOP" --proc-root="$PROC" --batch=json -n 1 -d 10ms | jq .system.memory.used)" \
    1073741824
}

@test "a header of CPUs and tasks opens none of the other meters' files" {
  strace -o /dev/null true || skip "needs strace"
  header 'left_meters = cpus'
  # The leak checker cannot work under strace.
  ASAN_OPTIONS+=:detect_leaks=0
  tui_run 200x50 strace -f -o "$TEST_DIR/calls" -e trace=openat "$PMUTOP" -p $$ -d 20ms -n 3
  tui_ends 0
  grep -q loadavg "$TEST_DIR/calls"
  assert_equal "$(grep -E 'pressure|diskstats|net/dev|arcstats|\.\./sys' "$TEST_DIR/calls")" ''
}

@test "a replay shows the meters that were recorded, and says which were not" {
  require_recordings
  fake_proc_copy
  put pressure/cpu 'some avg10=12.50 avg60=1.00 avg300=0.50 total=1'
  "$PMUTOP" --proc-root="$PROC" --record="$TEST_DIR/recording" -d 10ms -n 4
  header 'left_meters = pressure battery memory:graph'
  tui_start 80x30 --replay="$TEST_DIR/recording"
  tui_wait '^ Pressure: cpu 12\.5%'
  tui_wait '^ Battery: -1 \(not-recorded\)'
  tui_keys ')' ')' ')'
  tui_wait '^   │ *⢸?⣿+│'
}

@test "iowait is in the CPU's bar and text, and not in its percentage" {
  fake_proc_copy
  put stat 'cpu  0 0 0 0 0 0 0 0' 'cpu0 0 0 0 0 0 0 0 0'
  put cpuinfo $'processor\t: 0' $'cpu MHz\t\t: 2400.000'
  header 'left_meters = cpus' 'right_meters = cpu_average:text' 'show_cpu_frequency = yes'
  SIZE=140x24 tui_open_copy
  put stat 'cpu  20 0 0 30 40 0 0 10' 'cpu0 20 0 0 30 40 0 0 10'
  tui_wait '^  0\[\|{19}\.{26} +30\.0%  ~2\.40GHz\]'
  tui_wait 'CPU:  30\.0%  user 20  system 0  iowait 40  steal 10 '
}

@test "the network meter counts the card, and not what is stacked on it or beside it" {
  local class=../sys/class/net
  fake_proc_copy
  mkdir -p "$TEST_DIR"/sys/class/net/{uplink,enP1}/device "$TEST_DIR/sys/class/net/eni7"
  ln -s ../uplink "$PROC/$class/enP1/master"
  links() {
    put net/dev '' '' "$(link_line uplink "$1")" "$(link_line enP1 "$2")" \
      "$(link_line eni7 "$2")" "$(link_line lo "$2")"
  }
  links 0 0
  header 'left_meters = network:graph'
  tui_open_copy
  tui_wait 'in 0B/s'
  links 100 1000000000000
  tui_wait '^Net│in 0B/s  peak [0-9.]+[BK]/s '
}

# interface NAME INDEX LINKED_INDEX [BUS]: with a bus, it has a device.
interface() {
  put "../sys/class/net/$1/ifindex" "$2"
  put "../sys/class/net/$1/iflink" "$3"
  [[ -n ${4-} ]] || return 0
  mkdir "$TEST_DIR/sys/class/net/$1/device"
  ln -s "../../../../bus/$4" "$TEST_DIR/sys/class/net/$1/device/subsystem"
}

# peak_after REGEX NAME:BYTES...: the interfaces receive that much at once, and the graph shows it.
peak_after() {
  local pair before=() after=()
  for pair in "${@:2}"; do
    before+=("$(link_line "${pair%:*}" 0)") after+=("$(link_line "${pair%:*}" "${pair#*:}")")
  done
  put net/dev '' '' "${before[@]}"
  header 'left_meters = network:graph'
  tui_open_copy
  tui_wait 'in 0B/s'
  put net/dev '' '' "${after[@]}"
  tui_wait "^Net│in 0B/s  peak $1/s "
  tui_quit
}

@test "the network meter counts each of a container's interfaces, beside a card too" {
  fake_proc_copy
  interface eth0 2 31
  interface net1 3 4
  interface net2 4 4 pci
  interface cali7 5 2
  peak_after '[0-9.]+[GT]' eth0:100 net1:100000000000
  peak_after '[0-9.]+[GT]' eth0:100000000000 net2:100
  peak_after '~?[0-9.]+[BK]' eth0:100 cali7:100000000000
}

@test "the network meter leaves out the ports of Xen guests" {
  fake_proc_copy
  interface eth0 2 2 pci
  interface vif1.0 3 3 xen-backend
  peak_after '[0-9.]+[BK]' eth0:100 vif1.0:100000000000
}

@test "a graph is braille, or ASCII under --no-unicode" {
  header 'left_meters = memory:graph'
  tui_open_copy
  tui_wait '^Mem│2\.00G/8\.00G +│'
  tui_wait '^   │ *⢸?⣿+│'
  tui_quit
  tui_open_copy --no-unicode
  tui_wait '^   \| *:{3,}\|'
}

# memory_steps GIB...: while MONITOR reports, that much is in use for a few intervals each.
memory_steps() {
  local used
  for used; do
    fake_meminfo MemTotal=8388608 MemAvailable=$(((8 - used) << 20))
    wait_reports 4
  done
}

@test "a replay's graph shows what leads up to the time shown, after a jump" {
  require_recordings
  fake_proc_copy
  fake_meminfo MemTotal=8388608 MemAvailable=$((6 << 20))
  monitor_start --proc-root="$PROC" --record="$TEST_DIR/recording"
  memory_steps 2 8 4
  monitor_stop
  header 'header_layout = one_100' 'left_meters = memory:graph'
  tui_start 200x30 --no-unicode --replay="$TEST_DIR/recording"
  tui_wait '^   \| +:\|'
  tui_keys Escape
  # The top line has only the full memory, and the bottom line has it all.
  tui_wait '^Mem\|4\.00G/8\.00G +:{3,} {3,}\|'
  tui_wait '^   \| +:{12,}\|'
}

@test "a graph grows with history turned off" {
  header 'history_memory = 0' 'left_meters = memory:graph'
  tui_open_copy --no-unicode
  tui_wait '^   \| *:{10,}\|'
}

@test "Setup changes the layout, and moves a meter across its columns" {
  header 'header_layout = two_67_33'
  tui_open_copy
  setup_page Meters
  tui_keys F4
  tui_wait 'First +Second +Third +Available'
  tui_keys Right F6
  tui_wait '^.{53} Tasks: '
  tui_keys F10
  tui_quit
  assert_equal "$(saved header_layout)" three_33_34_33
  assert_equal "$(saved third_meters)" 'pressure:text disk:text network:text tasks:text'
}
