#!/bin/bash
# usage: test-dist.sh [TEST...]
# Checks what packagers and users get: make distcheck (with the named tests, or all), and programs
# installed from the tarball and from a clone, run with their sources gone.
set -euo pipefail
. scripts/lib.sh

need_packages "${BUILD_PACKAGES[@]}" "${OPTIONAL_PACKAGES[@]}" "${TEST_PACKAGES[@]}" git
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# install_from DIRECTORY [CONFIGURE_ARGUMENT...]: into DIRECTORY.root; removes the sources.
install_from() (
  cd "$1"
  ./configure --quiet --prefix=/usr "${@:2}"
  make -s V=1 -j"$(nproc)"
  make -s V=1 install DESTDIR="$1.root"
  rm -rf "$1"
)

check_installed() {
  local file rows
  for file in share/man/man1/pmutop.1 share/doc/pmutop/README lib/systemd/system/pmutop{,-record}.service \
    share/bash-completion/completions/pmutop; do
    [[ -s $1/usr/$file ]] || die "$file was not installed"
  done
  rows=$(cd / && "$1/usr/bin/pmutop" --batch=json -n 1 -d 1 -p $$ --columns=PID,IPC | jq -c '[.rows[].PID]')
  [[ $rows == "[$$]" ]] || die "the installed program reported $rows instead of this script"
}

check_hardening() {
  local elf mark
  elf=$(readelf -W --dynamic --segments --dyn-syms "$1")
  for mark in GNU_RELRO BIND_NOW ' PIE' __stack_chk_fail printf_chk; do
    [[ $elf == *"$mark"* ]] || die "the program lacks the hardening mark $mark"
  done
  [[ ! $elf =~ lib(pfm|dw|bpf|lzma|sqlite3|zstd|z)\.so ]] || die "an optional library is linked"
}

say "make distcheck"
rm -f "$BUILD_ROOT"/release/pmutop-*.tar.gz
CHECKS="$*" build release distcheck

say "installing from the tarball"
mkdir "$work/tarball"
tar -C "$work/tarball" --strip-components=1 -xf "$BUILD_ROOT"/release/pmutop-*.tar.gz
install_from "$work/tarball"
check_installed "$work/tarball.root"
check_hardening "$work/tarball.root/usr/bin/pmutop"

if [[ -e .git ]]; then
  say "installing from a clone, without the optional libraries"
  git clone --quiet "file://$SOURCE_ROOT" "$work/clone"
  (cd "$work/clone" && quietly "$work/autoreconf.log" autoreconf --install)
  install_from "$work/clone" --without-{libpfm,libdw,liblzma,libiberty,sqlite,zstd,zlib,libbpf,zydis,capstone}
  check_installed "$work/clone.root"
  [[ $("$work/clone.root/usr/bin/pmutop" -a --batch -n 1 2>&1) == *'this build lacks it'* ]] ||
    die "a build without libbpf does not say so"
  [[ $("$work/clone.root/usr/bin/pmutop" --record="$work/recording" -n 1 2>&1) == *'has no recordings'* ]] ||
    die "a build without SQLite does not say so"
fi
say "the tarball and the installed programs are sound"
