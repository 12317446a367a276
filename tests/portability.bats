#!/usr/bin/env bats
# Building where the C library or the headers differ from Debian's.

load support/helpers

@test "every source file compiles with musl" {
  command -v musl-gcc >/dev/null || skip "needs musl-gcc"
  local header sources
  cd "$SOURCE_DIR"
  # The headers of the kernel and the libraries, without those of glibc that lie beside them.
  mkdir -p "$TEST_DIR/include/sys"
  for header in linux asm-generic "$(cc -dumpmachine)/asm" curses.h ncurses_dll.h unctrl.h term.h termcap.h; do
    ln -s "/usr/include/$header" "$TEST_DIR/include"
  done
  ln -s /usr/include/sys/capability.h "$TEST_DIR/include/sys"
  echo '{SYS_read, "read"},' >"$TEST_DIR/include/syscall_names.inc"
  # The build makes these from the BPF programs.
  while read -r header; do
    mkdir -p "$TEST_DIR/include/${header%/*}"
    echo 0 >"$TEST_DIR/include/$header"
  done < <(grep -rhoE '[a-z_/]+\.bpf\.inc' linux)
  mapfile -t sources < <(find src linux -name '*.c' ! -name '*.bpf.c')
  musl-gcc -fsyntax-only -std=c11 -Werror -D_GNU_SOURCE -D_LARGEFILE64_SOURCE '-DPACKAGE_VERSION="0"' \
    -Isrc -Ilinux -isystem "$TEST_DIR/include" "${sources[@]}"
  # The first is gone from newer musl, and the second is called only with optional libraries.
  assert_equal "$(grep -lE '\<(basename|malloc_trim)\(' "${sources[@]}")" src/base/alloc.c
}

@test "Rust names need libiberty, but not its header, which Red Hat installs elsewhere" {
  cd "$SOURCE_DIR"
  mkdir "$TEST_DIR/libiberty"
  echo '#error not here on Red Hat' >"$TEST_DIR/libiberty/demangle.h"
  cc -fsyntax-only -Werror -D_GNU_SOURCE -DHAVE_LIBIBERTY=1 -Isrc -Ilinux "-I$TEST_DIR" linux/symbols/demangler.c
  assert_lacks "$(<configure.ac)" demangle.h
}
