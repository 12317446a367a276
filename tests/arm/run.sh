#!/bin/bash
# usage: run.sh [BATS_FILE...]
# Cross-builds pmutop, packs it into an initramfs and runs the tests that boot it in QEMU.
set -euo pipefail
. scripts/lib.sh
. scripts/guest.sh

build_for_guest pmutop tests/support/{workload,hot_workload,waiter} tests/unit/memory_access

root=$GUEST/root
start_guest_root "$root"
aarch64-linux-gnu-strip -o "$root/bin/pmutop" "$BUILD_ROOT/arm/pmutop"
cp "$BUILD_ROOT"/arm/tests/support/{workload,hot_workload,waiter} "$root/bin"
aarch64-linux-gnu-strip -o "$root/bin/memory_access" "$BUILD_ROOT/arm/tests/unit/memory_access"
cp tests/arm/init.sh "$root/init"
pack_guest_root "$root" >"$GUEST/initramfs"

(($#)) || set -- tests/arm/*.bats
exec scripts/run-tests.sh "$BUILD_ROOT/arm" "$@"
