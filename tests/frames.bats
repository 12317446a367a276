# --hotspots on programs whose frames and names are hard to find: other stacks, split debug
# information, stripped libraries, moved code and inherited JIT code.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034 # jq has variables too; each test sets its own, for hot.bash.

load support/helpers
load support/hot

setup() {
  common_setup
  require_perf
  PERF_MAP=''
  command -v cc >/dev/null || skip "needs a C compiler"
  [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "needs x86-64 or 64-bit Arm"
  cd "$TEST_DIR" || return
  # A program calls READY once it is about to do what the test looks for.
  cat >ready.h <<'END'
#include <fcntl.h>
#include <unistd.h>
#define READY (alarm(60), close(creat("started", 0666)))
END
  cat >inlined.h <<'END'
static volatile long sum;
static inline __attribute__((always_inline)) void guest(void) { for (int i = 0; i < 99999; i++) sum += sum / 3; }
END
  cat >inlined.c <<'END'
#include "inlined.h"
#include "ready.h"
__attribute__((noinline)) void host(void) { for (;;) guest(); }
int main(void) { READY; host(); }
END
}

launch() {
  [[ -z ${PID-} ]] || stop "$PID"
  rm -f started
  start "$@"
  wait_until test -e started
}

# Leaves the folded stacks in REPORTS, and the notices in a file.
fold_stacks() {
  start_sampling -e cpu-clock:u --batch=folded 2>notices
  wait_ticks 8
  finish_sampling
  ! grep -q libdw notices || skip "built without libdw"
}

sample_briefly() {
  start_sampling -e cpu-clock:u "$@"
  wait_ticks 8
  finish_sampling
}

# assert_stacks REGEX LOW HIGH: the share of the stacks that match, without their weights.
assert_stacks() {
  assert_between "$(REGEX=$1 awk '{ all += weight = $NF; sub(/ [0-9]+$/, "") }
    $0 ~ ENVIRON["REGEX"] { some += weight } END { print all ? 100 * some / all : -1 }' "$REPORTS")" "$2" "$3" ||
    fail "of $1 in:" "$(head -n 10 "$REPORTS" | cut -c -400)"
}

go_build() {
  command -v go >/dev/null || skip "needs Go"
  GOCACHE=$BATS_FILE_TMPDIR/go GOPROXY=off go build -o program "$@" main.go
}

@test "C code that Go calls stands under its Go callers" {
  cat >main.go <<'END'
package main
// #include "ready.h"
// static volatile long sum;
// void in_c(void) { for (READY;;) sum++; }
import "C"
//go:noinline
func caller() { C.in_c() }
func main() { caller() }
END
  CGO_ENABLED=1 go_build
  launch ./program
  fold_stacks
  # Before Go 1.21 the function that switches stacks has no frame, which hides its caller.
  assert_stacks ';main.main;main.caller;main._Cfunc_in_c[^;]*;(runtime.cgocall|\[missing frames\]);runtime.asmcgocall.*in_c$' 80 100
}

@test "a stripped Go program has its inlined functions, each with its own line" {
  cat >main.go <<'END'
package main
var sum, divisor uint64 = 1, 1000003
func inner(x uint64) uint64 { return (x*x + 1) % divisor / (x | 3) }
func outer(x uint64) uint64 { return inner(x) + 7 }
//go:noinline
func host() { for i := 0; i < 3000000000; i++ { sum = outer(sum) } }
func main() { println(); host() }
END
  CGO_ENABLED=0 go_build -ldflags='-s -w'
  launch sh -c 'exec ./program 2>started'
  wait_until test -s started
  fold_stacks
  assert_stacks ';main.main;main.host;main.outer;main.inner$' 30 100
  sample_briefly --call-graph=auto
  assert_equal "$(report '[.functions[] | select(.name == "main.inner").source][0]')" main.go:3
  sample_briefly
  assert_equal "$(hottest name) $(hottest source)" 'main.host main.go:6'
}

@test "a handler on an alternate signal stack keeps the callers that it interrupted" {
  require_x86 "whose signal frames have an unwind table"
  cat >program.c <<'END'
#include "ready.h"
#include <signal.h>
#include <sys/time.h>
static char other_stack[1 << 17];
void handler(int number) { for (READY;;) continue; }
void inner(void) { for (;;) continue; }
void outer(void) { setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, 0); inner(); }
int main(void) {
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
    outer();
}
END
  cc -O0 -fno-omit-frame-pointer -o program program.c
  launch ./program
  fold_stacks
  assert_stacks ';main;outer;inner;[^;]*;handler$' 80 100
}

@test "an export with no size is named as far as its code goes, and no further" {
  require_x86 "for the assembly"
  cat >library.s <<'END'
    .text
    .globl bare
    .type bare, @function
bare:
    mov $100000, %ecx
1:  dec %ecx
    jnz 1b
    jmp hidden
    int3
hidden:
    mov $100000, %ecx
1:  dec %ecx
    jnz 1b
    ret
    .section .note.GNU-stack, ""
END
  cc -shared -s -o library.so library.s
  echo 'void bare(void); int main(void) { for (READY;;) bare(); }' >program.c
  cc -include ready.h -o program program.c ./library.so
  launch ./program
  sample_briefly
  [[ $("$PMUTOP" --doctor 2>&1) != *[Zz]ydis* ]] || skip "needs Zydis"
  assert_between "$(share bare)" 10 90
  assert_between "$(report '[.functions[] | select(.name | startswith("library.so+")).percent] | add // 0')" 10 90
}

drop_section_headers() {
  dd if=/dev/zero of="$1" bs=1 seek=40 count=8 conv=notrunc status=none
  dd if=/dev/zero of="$1" bs=1 seek=60 count=4 conv=notrunc status=none
}

@test "a library without section headers has its exports' names, with either kind of hash table" {
  local style name
  for name in first second third last; do
    echo "void $name(void) { for (volatile int i = 0; i < 99999; i++) continue; }"
  done >library.c
  echo 'void first(void), second(void), third(void), last(void);
    int main(void) { for (READY;;) first(), second(), third(), last(); }' >program.c
  for style in gnu sysv; do
    cc -shared -fPIC -s -Wl,--hash-style="$style" -o "$style.so" library.c
    cc -include ready.h -o "$style" program.c "./$style.so"
    drop_section_headers "$style.so"
    launch "./$style"
    fold_stacks
    assert_stacks ';main;(first|second|third|last)$' 80 100
    assert_stacks '\.so\+0x' 0 3
  done
}

@test "dwz's shared file is found by a relative path" {
  command -v dwz >/dev/null || skip "needs dwz"
  mkdir programs shared
  cc -O1 -g -o programs/one inlined.c
  cp programs/one twin
  dwz -m shared/common -M ../shared/common programs/one twin
  launch programs/one
  fold_stacks
  assert_stacks ';host;guest$' 80 100
}

@test "inlined functions are found in a .dwo file, unless it is of another build or no regular file" {
  local version
  for version in 4 5; do
    cc -O2 -g -gdwarf-$version -gsplit-dwarf -c inlined.c
    cc -o "program$version" inlined.o
    launch "./program$version"
    fold_stacks
    assert_stacks ';host;guest$' 80 100
  done
  cc -O2 -g -gdwarf-5 -gsplit-dwarf -Dguest=impostor -c inlined.c
  fold_stacks
  assert_stacks ';host$' 80 100
  rm inlined.dwo
  watch_fifo inlined.dwo
  fold_stacks
  assert_stacks ';host$' 80 100
  assert_fifo_unopened
}

@test "without a call graph, a function's source is its own line and not that of inlined code" {
  cc -O1 -g -o program inlined.c
  launch ./program
  sample_briefly
  require_libdw
  assert_hottest host
  assert_equal "$(hottest source)" inlined.c:3
}

@test "a C++ name of thousands of bytes is demangled" {
  cc -O1 -Dhost="_Z4hostI$(printf 'Li%dE' {1000..1800})Evv" -o program inlined.c
  launch ./program
  sample_briefly
  strings "$PROGRAM" | grep -q 'non-transaction clone' || skip "built without libiberty"
  assert_equal "$(hottest 'name[:27]')" 'void host<1000, 1001, 1002,'
}

# put_number FILE OFFSET NUMBER: as eight bytes, the lowest first.
put_number() {
  local byte
  for byte in {0..7}; do printf '%b' "\\x$(printf %02x $(($3 >> 8 * byte & 255)))"; done |
    dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "a section that is a hole of 1 GiB is not read, and the other names stay" {
  local section headers index header
  cc -O1 -g -rdynamic -o whole inlined.c
  headers=$(readelf -h whole | awk '/Start of section headers/ { print $5 }')
  for section in debug_info symtab; do
    cp whole "$section"
    index=$(readelf -SW whole | sed -n "s/^ *\[ *\([0-9]*\)\] \.$section .*/\1/p")
    header=$((headers + 64 * index))
    put_number "$section" $((header + 24)) $((1 << 20))
    put_number "$section" $((header + 32)) $((1 << 30))
    truncate -s 1025M "$section"
    (($(stat -c %b "$section") < 10000)) || skip "needs a file system with holes"
    launch "./$section"
    sample_briefly
    assert_hottest host
    assert_contains "$(report .caveat)" 'huge section of zeros'
    assert_lacks "$(report .caveat)" 'took too long'
  done
}

@test "a program of 50,000 functions, linked by gold, takes the symbolizer under 4 MiB" {
  command -v ld.gold >/dev/null || skip "needs gold"
  [[ $(ldd "$PROGRAM") != *libasan* ]] || skip "the sanitizer keeps freed memory"
  awk 'BEGIN { print ".section .note.GNU-stack, \"\"\n.text"
    for (i = 0; i < 50000; i++) printf "f%d: .cfi_startproc\nret\n.cfi_endproc\n", i }' >many.s
  # The C library is left out, since its debug file may be installed.
  echo 'void _start(void) { for (;;) continue; }' >program.c
  cc -nostdlib -static -fuse-ld=gold -Wl,--eh-frame-hdr -o program many.s program.c
  start prlimit --cpu=60 ./program
  wait_ticks 2
  start_sampling -e cpu-clock:u --batch=folded
  wait_until has_mapped_program
  wait_ticks 10
  wait_until is_symbolizer_idle
  assert_between "$(awk '/^RssAnon/ { print $2 }' "/proc/$(pgrep -P "$MONITOR")/status")" 100 4096
  finish_sampling
  assert_stacks '^program;_start$' 80 100
}

has_mapped_program() { grep -qs "$TEST_DIR/program" "/proc/$(pgrep -P "$MONITOR")/maps"; }
is_symbolizer_idle() { [[ $(state_of "$(pgrep -P "$MONITOR")") == S ]]; }

# The program puts anonymous memory in the place of the page with spin(), at once or at SIGUSR1.
# It fills that with the same code, or with another loop.
build_mover() {
  cat >program.c <<'END'
#include "ready.h"
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
__asm__(".text\n.skip 70000");
void spin(void) { for (;;) continue; }
__asm__(".text\n.skip 70000");
void other(void) { for (volatile int i = 0;; i++) continue; }
int main(int count, char **words) {
    static char copy[1 << 16];
    const size_t size = getpagesize();
    char *page = (char *)((uintptr_t)spin & -size);
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, 0);
    if (strcmp(words[1], "later") == 0)
        READY, sigwait(&awaited, &count);
    memcpy(copy, page, size);
    mmap(page, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(page, copy, size);
    if (strcmp(words[1], "other") == 0)
        memcpy((char *)spin, (char *)other, 64);
    mprotect(page, size, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(page, page + size);
    READY;
    spin();
}
END
  cc -O0 -fomit-frame-pointer -fno-toplevel-reorder -o program program.c
}

@test "code that was moved to anonymous memory keeps its names, before or during sampling" {
  build_mover
  launch ./program first
  fold_stacks
  assert_stacks ';main;spin$' 80 100
  launch ./program later
  start_sampling -e cpu-clock:u --batch=folded
  wait_until has_read_maps
  kill -USR1 "$PID"
  wait_ticks 8
  finish_sampling
  assert_stacks ';main;spin$' 80 100
}

has_read_maps() { [[ $(find "/proc/$(pgrep -P "$MONITOR")/fd" -lname "/proc/$PID") ]]; } 2>/dev/null

require_tracing() { (exec <"/proc/$PID/mem") 2>/dev/null || skip "may not read the process's memory"; }

@test "other code in the place of a program's does not get its names" {
  build_mover
  launch ./program other
  require_tracing
  sample_briefly
  assert_hottest '[jit]'
}

# The program does its steps in order. "compile" makes a loop in anonymous memory and names it in
# the perf map, and "recompile" makes a different one at that address without naming it. After
# "fork" the parent waits, and after "detach" it ends. Whoever does the last step runs the loop.
build_jit() {
  cat >program.c <<'END'
#include "ready.h"
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
void loop(void) { for (;;) continue; }
void other(void) { for (volatile int i = 0;; i++) continue; }
int main(int count, char **words) {
    char path[64], *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sprintf(path, "/tmp/perf-%d.map", getpid());
    dprintf(creat("first", 0666), "%d\n", getpid());
    while (*++words) {
        if (strcmp(*words, "compile") == 0) {
            memcpy(code, (char *)loop, 64);
            dprintf(creat(path, 0644), "%lx 40 compiled\n", (unsigned long)code);
        } else if (strcmp(*words, "recompile") == 0) {
            memcpy(code, (char *)other, 64);
        } else if (strcmp(*words, "fork") == 0) {
            if (fork())
                return wait(0) < 0;
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        } else if (strcmp(*words, "detach") == 0 && fork()) {
            return 0;
        } else if (strcmp(*words, "setuid") == 0 && setuid(65534) != 0) {
            return 1;
        }
    }
    __builtin___clear_cache(code, code + 64);
    dprintf(open("last", O_WRONLY), "%d\n", getpid());
    READY;
    ((void (*)(void))code)();
}
END
  cc -O0 -o program program.c "$@"
  install -m 666 /dev/null last
  chmod 777 .
}

# Sets PID to the process that runs the loop.
launch_jit() {
  [[ -z $PERF_MAP ]] || rm -f "$PERF_MAP"
  : >last
  start "$@"
  wait_until test -s last
  PERF_MAP=/tmp/perf-$(<first).map PID=$(<last)
}

@test "JIT code from before a fork is named from the ancestor's perf map, unless it has changed" {
  build_jit
  launch_jit ./program compile fork fork
  require_tracing
  sample_briefly
  assert_hottest compiled
  assert_lacks "$(report .caveat)" perf-PID.map
  kill "$PID"
  launch_jit ./program compile fork recompile
  sample_briefly
  assert_hottest '[jit]'
}

@test "the same after the parent has ended, unless its map was written after the fork" {
  build_jit
  local expected
  for expected in compiled '[jit]'; do
    : >last
    rm -f "$PERF_MAP"
    mkfifo "$expected"
    exec 5<>"$expected"
    start "$PMUTOP" --hotspots=all -e cpu-clock:u --batch=json --output="$REPORTS" -- \
      sh -c 'read -r _ <"$0"; ./program compile detach; read -r _ <"$0"' "$expected"
    MONITOR=$PID
    wait_until pgrep -xP "$MONITOR" sh >/dev/null
    kill -STOP "$MONITOR"
    echo >&5
    wait_until test -s last
    PERF_MAP=/tmp/perf-$(<first).map PID=$(<last)
    STARTED+=("$PID")
    wait_until test ! -e "/proc/$(<first)"
    [[ $expected == compiled ]] || touch -d '+1 second' "$PERF_MAP"
    kill -CONT "$MONITOR"
    wait_ticks 20
    kill "$PID"
    echo >&5
    wait_exit "$MONITOR"
    assert_equal "$(hottest name)" "$expected"
  done
}

@test "a perf map that root wrote is read after the process changed user, unless it is older" {
  require_root "to change user"
  build_jit
  launch_jit ./program compile setuid
  sample_briefly
  assert_hottest compiled
  touch -d '-1 hour' "$PERF_MAP"
  sample_briefly
  assert_hottest '[jit]'
  assert_contains "$(report .caveat)" 'perf map is ignored'
}

@test "a link in the place of /tmp is followed within the process's root, and not out of it" {
  require_root "for chroot"
  build_jit -static 2>/dev/null || skip "needs a static C library"
  mkdir -p var/tmp outside
  ln -s /var/tmp tmp
  launch_jit chroot . /program compile
  sample_briefly
  assert_hottest compiled
  mv var/tmp/* outside
  local link
  for link in "$TEST_DIR/outside" "../${TEST_DIR##*/}/outside"; do
    ln -sfn "$link" tmp
    sample_briefly
    assert_hottest '[jit]'
  done
  assert_contains "$(report .caveat)" 'needs a /tmp/perf-PID.map'
}
