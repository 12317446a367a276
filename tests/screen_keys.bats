# The keys that find, sort and show, on a copy of /proc.

load support/helpers
load support/fake_proc
load support/screen

@test "the arrows, Home, End and the page keys move the selection" {
  fake_proc_copy
  fake_crowd 5000 5039
  tui_open_copy -s PID
  tui_keys Down Down Up
  assert_selected 612
  tui_keys End
  assert_selected 5039
  tui_keys PPage
  assert_selected 5024
  tui_keys Home NPage
  assert_selected 5011
}

@test "the selection stays on its process as the order changes" {
  fake_proc_copy
  tui_open_copy -s M_RESIDENT --idle-rate=1
  select_process 612
  fake_process 612 resident=900000 utime=99
  assert_rows 612 4242 1877 1
  assert_selected 612
}

@test "a new order leaves the selection on its process if that is in sight, else on the top row" {
  fake_proc_copy
  fake_crowd 5000 5039
  tui_open_copy -s PID
  select_process 612
  tui_keys M
  tui_wait 'MEM%▽'
  assert_selected 612
  tui_keys N I
  assert_selected 5039
}

@test "sideways scrolling keeps the PID, the sort column and the command" {
  tui_open_copy
  tui_wait '^ *PID USER .*Command +>$'
  tui_keys Right
  tui_wait_gone USER
  tui_keys Left
  tui_wait USER
  tui_keys '$'
  tui_wait '^ *PID +PRI .*VIRT.*SHR.*CPU%▽.*Command +<$'
  tui_keys '^'
  tui_wait USER
  tui_keys C-e
  tui_wait_gone USER
  tui_keys C-a
  tui_wait USER
}

@test "scrolling on reaches the end of a long command" {
  fake_proc_copy
  fake_process 700 "cmdline=first\0$(printf 'x%.0s' {1..300})\0last"
  tui_open_copy
  tui_wait 'first x'
  tui_keys '$'
  tui_wait '^ *700 .*x last$'
}

@test "Tab and Shift-Tab go round the screens" {
  local screen
  tui_open_copy
  for screen in 'Bottleneck CPU%' 'Waits BLOCK%' 'Counters CYCLES/s' 'L1D RD.MISS/s' \
    'Kernel FAULTS/s' 'I/O R.W/s' 'Limits FULL%' 'Main CPU%'; do
    tui_keys Tab
    tui_wait "\[${screen% *}\]"
    tui_wait "${screen#* }▽"
  done
  tui_keys BTab
  tui_wait '\[Limits\]'
}

@test "search selects as it is typed, and F3 finds the next match" {
  tui_open_copy
  tui_type /sbin
  assert_look '^ *1 ' '[43m'
  tui_keys F3
  assert_look '^ *612 ' '[43m'
  tui_keys S-F3
  assert_look '^ *1 ' '[43m'
  tui_keys Escape F3
  tui_type NGINX
  assert_look '^ *1877 ' '[43m'
  tui_type zz
  assert_look Search: '[41mNGINXzz'
}

@test "after Enter, F3 goes on with the last search, and typing starts another" {
  tui_open_copy
  tui_type /sbin
  tui_keys Enter F3
  assert_look '^ *612 ' '[43m'
  tui_type ngi
  assert_look '^ *1877 ' '[43m'
  tui_wait 'Search: ngi *$'
}

@test "cursor keys edit a prompt and never end it, so no letter becomes a command" {
  local keys
  tui_open_copy
  for keys in F4 /; do
    tui_keys "$keys" a b Space c d Left k Home DC q End C-w x C-a Right C-k Down Tab C-g z
    tui_wait '(Filter: qz *|Search: qz +\(no match\))$'
    tui_keys Escape
    tui_wait F10Quit
  done
  tui_keys F4
  tui_type 'ngin渲x'
  tui_keys Left BSpace
  assert_rows 1877
}

@test "the filter takes a|b and !word, and Esc clears it" {
  tui_open_copy
  tui_keys F4
  tui_type 'nginx|sshd'
  assert_rows 612 1877
  tui_keys Enter
  tui_wait 'F4FILTER'
  tui_keys "\\" C-u
  tui_type '!sbin'
  assert_rows 1877 4242
  tui_keys C-u z z
  tui_wait 'No process matches'
  tui_keys Escape
  assert_rows 1 612 1877 4242
}

@test "typing digits goes to a PID" {
  tui_open_copy
  tui_type 18
  assert_selected 1877
  tui_type 9
  tui_wait 'No PID starts with 189'
}

@test "u shows one user's processes, and then all again" {
  tui_open_copy
  tui_keys u
  tui_wait_gone F10Quit
  tui_keys r Enter
  assert_rows 1 612
  tui_wait 'user: root'
  tui_keys u Home Enter
  assert_rows 1 612 1877 4242
}

@test "F keeps a process in view wherever the order takes it" {
  fake_proc_copy
  fake_crowd 5000 5039
  fake_process 612 nice=10
  tui_open_copy -s NICE --idle-rate=1
  select_process 612
  tui_keys F
  tui_wait following
  fake_process 612 nice=-20 utime=99
  assert_look '^ *612 root +-20' '[43m'
  fake_process 612 nice=19 utime=199
  assert_look '^ *612 root +19' '[43m'
}

@test "Z holds the table still until it is pressed again" {
  fake_proc_copy
  tui_open_copy
  tui_keys Z
  tui_wait PAUSED
  fake_exit 612
  # A second pmutop is the clock: in its three refreshes, this one would have made as many.
  run -0 "$PMUTOP" --batch -n 3 -d 100ms --proc-root="$PROC"
  tui_keys Down
  assert_selected 612
  assert_rows 1 612 1877 4242
  tui_keys Z
  assert_rows 1 1877 4242
}

@test "M, T, N and P sort, and I inverts" {
  tui_open_copy
  tui_keys M
  assert_rows 4242 1877 1 612
  tui_wait 'MEM%▽'
  tui_keys I
  assert_rows 612 1 1877 4242
  tui_keys T
  tui_wait 'TIME\+▽'
  assert_rows 4242 1877 1 612
  tui_keys N
  assert_rows 1 612 1877 4242
  tui_keys P
  tui_wait 'CPU%▽'
}

@test "F6, < and > sort by any column, and add it if it is hidden" {
  tui_open_copy
  tui_keys F6
  tui_type command
  tui_keys Enter
  assert_rows 4242 1 612 1877
  tui_keys '<'
  tui_wait 'Sort by'
  tui_keys Escape
  tui_wait_gone 'Sort by'
  tui_keys '>'
  tui_type ppid
  tui_keys Enter
  tui_wait 'PPID△'
}

@test "L says why there are no misses to sort by, and neither changes nor saves the order" {
  tui_open --no-counters
  tui_keys L
  tui_wait 'The order stays, since L1D_READ_MISSES is -1: counters are turned off'
  tui_wait '^ *--no-counters\.'
  tui_wait 'CPU%▽'
  tui_quit
  assert_equal "$(ls "$HOME")" ''
}

@test "the tree opens and closes, and a closed branch shows its sum" {
  tui_open_copy
  tui_keys t
  assert_rows 1 612 4242 1877
  tui_wait '│  └─ \./stream'
  select_process 612
  tui_keys -
  assert_rows 1 612 1877
  tui_wait '^ *612 .* 1\.00G .* 2:03\.85'
  tui_keys +
  assert_rows 1 612 4242 1877
  tui_keys '*'
  assert_rows 1 612 1877
  tui_keys '*'
  assert_rows 1 612 4242 1877
  tui_keys F5
  assert_rows 1 612 1877 4242
}

@test "a filtered tree keeps the ancestors, dimmed" {
  tui_open_copy -t -F stream
  assert_rows 1 612 4242
  assert_look '^ *612 ' '[38;5;244m  612'
}

@test "a filter finds a match inside a closed branch" {
  tui_open_copy -t
  select_process 612
  tui_keys - F4 s t r e a m
  assert_rows 1 612 4242
  tui_keys Escape
  assert_rows 1 612 1877
}

@test "H shows user threads and K kernel threads" {
  tui_open_copy -s PID
  tui_keys H
  tui_wait '^ *4243 .* triad$'
  tui_keys H K
  assert_rows 1 2 612 1877 4242
}

@test "p hides the paths and # the meters" {
  tui_open_copy
  tui_wait 'Load average'
  tui_keys p '#'
  tui_wait ' sshd -D$'
  tui_wait_gone 'Load average'
  tui_open_copy --no-meters
  tui_lacks 'Load average'
}

@test "g groups by name, user and cgroup, and a group opens to its members" {
  fake_proc_copy
  fake_process 1878 name=nginx resident=16384 uid=54321
  tui_open_copy -s M_RESIDENT
  tui_keys g
  tui_wait 'by comm'
  tui_wait ' 128M.*\+ nginx \(2\)'
  tui_lacks '^ *PID|USER'
  tui_keys Down Enter
  assert_rows 1877 1878
  tui_keys w
  tui_wait 'That is a group'
  tui_keys - g
  tui_wait '\+ root \(2\)'
  tui_keys g
  tui_wait 'by cgroup'
  tui_wait '\+ nginx\.service'
  tui_keys g
  assert_rows 4242 1877 1878 1 612
}

@test "w shows the whole command line, wrapped" {
  fake_proc_copy
  fake_process 700 "cmdline=first\0$(printf 'x%.0s' {1..200})\0last"
  tui_open_copy
  select_process 700
  tui_keys w
  tui_wait '^x+ last$'
  assert_equal "$(tui_capture | sed -n 2,6p | tr -cd x | wc -c)" 200
}

@test "e shows the environment, which can be searched and filtered" {
  start env -i ZEBRA=last APPLE=first sleep 60
  wait_until prints sleep cat "/proc/$PID/comm"
  tui_open -p "$PID"
  tui_keys e
  tui_wait ZEBRA
  assert_equal "$(tui_capture | sed -n 2,3p | xargs)" 'APPLE=first ZEBRA=last'
  tui_type /zeb
  assert_look ZEBRA '[43m'
  tui_keys C-u s t
  assert_look APPLE '[43m'
  tui_keys S-F3
  assert_look ZEBRA '[43m'
  tui_keys F3
  assert_look APPLE '[43m'
  tui_keys Enter F4 a p p
  tui_wait_gone ZEBRA
  tui_wait APPLE
}

@test "l lists the open files, and F5 lists them again" {
  echo text >"$TEST_DIR/held"
  start sleep 60 7<"$TEST_DIR/held"
  SIZE=200x50 tui_open -p "$PID"
  tui_keys l
  tui_wait "^ +7 r +0 +$TEST_DIR/held$"
  mv "$TEST_DIR/held" "$TEST_DIR/moved"
  tui_keys F5
  tui_wait "^ +7 r +0 +$TEST_DIR/moved$"
}

@test "l names TCP, UDP and Unix sockets by their addresses" {
  fake_proc_copy
  mkdir "$PROC/612/"{fd,net}
  for number in 3 4 5 6 7; do ln -s "socket:[90$number]" "$PROC/612/fd/$number"; done
  # These read the same in either order of bytes.
  printf '%s\n' heading '  0: 00000000:0016 00000000:0000 0A 0:0 0:0 0   0   0 903 1' \
    '  1: 0A01010A:0016 0A02020A:D431 01 0:0 0:0 0   0   0 904 1' >"$PROC/612/net/tcp"
  printf 'heading\n 9: %032d:0035 %032d:0000 07 0:0 0:0 0 0 0 905 2\n' 0 0 >"$PROC/612/net/udp6"
  printf 'heading\n0000: 00000002 00000000 00010000 0001 01   906 /run/a b\n' >"$PROC/612/net/unix"
  SIZE=100x24 tui_open_copy -p 612
  tui_keys l
  tui_wait 'socket:\[907\]$'
  assert_equal "$(tui_capture | sed -n 's/.*socket:.....  //p')" 'TCP 0.0.0.0:22 (LISTEN)
TCP 10.1.1.10:22 -> 10.2.2.10:54321 (ESTABLISHED)
UDP [::]:53
unix /run/a b'
}

@test "-H marks a new process and one that has ended" {
  fake_proc_copy
  tui_open_copy -H 30
  fake_file uptime <<<'184400.00 0.00'
  fake_process 700 start=18439900
  assert_look '^ *700 ' '[42m'
  fake_exit 1877
  assert_look '^ *1877 ' '[41m'
}

@test "F1, h and ? explain the keys and the values" {
  local key
  tui_open_copy
  for key in F1 h '?'; do
    tui_keys "$key"
    tui_wait 'Shift-Tab +previous screen'
    tui_keys q
    tui_wait F10Quit
  done
  # In one piece, so that the search comes before the help has been drawn.
  tui_keys F1 /not-counted
  tui_wait 'not-counted +the process ran'
}

@test "Ctrl-L paints over what another program wrote" {
  tui_open_copy
  printf '\e7\e[20;1Hscribble\e8' >"$(tui display-message -p '#{pane_tty}')"
  tui_wait scribble
  tui_keys C-l
  tui_wait_gone scribble
  assert_rows 1 612 1877 4242
}

@test "the letters of an unknown key's sequence are not taken for commands" {
  tui_open_copy
  tui_type $'\e[1;9q'
  tui_keys M
  tui_wait 'MEM%▽'
}

@test "the mouse selects, scrolls, sorts, and works the tabs and the function bar" {
  fake_proc_copy
  fake_crowd 5000 5039
  tui_open_copy
  click nginx
  assert_selected 1877
  wheel down
  assert_selected 5001
  tui_wait_gone sshd
  wheel up
  assert_selected 1877
  click MEM%
  tui_wait 'MEM%▽'
  click MEM%
  tui_wait 'MEM%△'
  click '>' PID
  tui_wait_gone USER
  click Kernel Main
  tui_wait '\[Kernel\]'
  click Tree
  tui_wait F5List
  click Quit
  tui_ends 0
}
