#!/bin/bash
# Makes an Arm guest with Debian's systemd, installs pmutop in it with `make install`, and runs
# units.bats, which boots it in QEMU.
set -euo pipefail
. scripts/lib.sh
. scripts/guest.sh

build_for_guest pmutop tests/support/workload
need_prometheus

# systemd with its libraries, and tmux to read a replay's screen.
unpack_packages "$GUEST/systemd" arm64 systemd libsystemd-shared libsystemd0 libacl1 libapparmor1 \
  libaudit1 libblkid1 libcap-ng0 libcrypt1 libgcrypt20 libgpg-error0 libip4tc2 libkmod2 liblz4-1 \
  libmount1 libpam0g libpcre2-8-0 libseccomp2 libselinux1 libssl3 \
  tmux libevent-core-2.1-7 libutempter0 libc-bin ncurses-base

root=$GUEST/systemd-root
start_guest_root "$root"
tar -C "$GUEST/systemd/root" --exclude=./usr/share -c . | tar -C "$root" -x
# Nothing starts at boot but the journal, the scenario and the units that it enables.
rm -rf "$root"/lib/systemd/{system/*.wants,system-generators}
mkdir -p "$root"/{run,var/lib,var/tmp,etc/systemd/system}
chmod 1777 "$root"/{tmp,var/tmp}
printf '%s\n' root:x:0:0::/tmp:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$root/etc/passwd"
printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
echo 0123456789abcdef0123456789abcdef >"$root/etc/machine-id"

quietly "$GUEST/install.log" make -C "$BUILD_ROOT/arm" install DESTDIR="$root"
cp "$BUILD_ROOT/arm/tests/support/workload" "$root/bin"
cp "$GUEST"/{brd,dummy}.ko tests/systemd/scenario.sh "$root"
cp tests/systemd/*.service "$root/etc/systemd/system"
grep -m 1 '^sudo pmutop --replay' docs/recordings.md | sed 's/^sudo //' >"$root/replay-command" ||
  die "docs/recordings.md gives no command to replay the unit's recording"
pack_guest_root "$root" >"$GUEST/systemd-initramfs"

exec scripts/run-tests.sh "$BUILD_ROOT/arm" tests/systemd/units.bats
