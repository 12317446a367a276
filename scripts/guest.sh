# What the jobs that boot an Arm guest in QEMU share: its kernel, its libraries and a cross build of
# pmutop. Source it after lib.sh. Debian's arm64 kernel drives the emulated PMUv3 with the driver
# that it uses on hardware.
# shellcheck shell=bash

export GUEST=$BUILD_ROOT/arm-guest
GUEST_LIBRARIES=$GUEST/packages/root

# The cloud kernel boots without modules, so only those for a RAM disk and a dummy network interface
# are kept. Its package's name changes with every release.
fetch_kernel() {
  local name module
  [[ -f $GUEST/vmlinuz && -f $GUEST/brd.ko && -f $GUEST/dummy.ko ]] && return
  private_apt "$GUEST/kernel/apt" arm64 apt-get update >&2 || true
  name=$(private_apt "$GUEST/kernel/apt" arm64 apt-cache show --no-all-versions \
    linux-image-cloud-arm64 | sed -n 's/^Depends: \([^ ,]*\).*/\1/p') ||
    die "apt's sources have no linux-image-cloud-arm64; this needs Debian's"
  unpack_packages "$GUEST/kernel" arm64 "$name"
  mv "$GUEST"/kernel/root/boot/vmlinuz-* "$GUEST/vmlinuz"
  for module in brd.ko dummy.ko; do
    find "$GUEST/kernel/root" -name "$module*" -exec mv {} "$GUEST/$module" \;
  done
  rm -rf "$GUEST/kernel"
}

fetch_libraries() {
  local link
  unpack_packages "$GUEST/packages" arm64 busybox-static libc6 libcap2 libcap2-bin libcap-dev \
    libncurses-dev libncursesw6 libtinfo6 libdw1 libdw-dev libelf1 libelf-dev zlib1g liblzma5 \
    libbz2-1.0 libgcc-s1 libbpf1 libbpf-dev libsqlite3-0 libsqlite3-dev libzstd1 libzstd-dev \
    libcapstone4 libcapstone-dev libcmocka0 libcmocka-dev
  # Absolute links would lead to the host's files.
  while read -r link; do
    ln -sfnr "$GUEST_LIBRARIES$(readlink "$link")" "$link"
  done < <(find "$GUEST_LIBRARIES" -lname '/*')
}

# build_for_guest TARGET...: fetches what is missing, and makes the targets in $BUILD_ROOT/arm.
build_for_guest() {
  has apt-get || die "the guest is made from Debian's packages, so this needs apt"
  need_packages "${BUILD_PACKAGES[@]}" bats jq cpio qemu-system-arm gcc-aarch64-linux-gnu \
    libc6-dev-arm64-cross clang
  fetch_kernel
  fetch_libraries
  build_with arm --host=aarch64-linux-gnu CPPFLAGS="-isystem $GUEST_LIBRARIES/usr/include" \
    LDFLAGS="$(printf -- '-L%s ' "$GUEST_LIBRARIES"{,/usr}/lib/aarch64-linux-gnu)"
  build arm "$@"
}

# start_guest_root DIRECTORY: a new root file system with the libraries and busybox.
start_guest_root() {
  rm -rf "$1"
  install -d -m 755 "$1"{,/bin,/dev,/etc,/lib,/proc,/sys,/tmp}
  cp -P "$GUEST_LIBRARIES"{,/usr}/lib/aarch64-linux-gnu/*.so.* \
    "$GUEST_LIBRARIES"/usr/lib/aarch64-linux-gnu/lib{dw,elf}-*.so "$1/lib"
  find "$GUEST_LIBRARIES" -path '*bin/*' \( -name busybox -o -name setcap \) -exec cp -t "$1/bin" {} +
}

# pack_guest_root DIRECTORY: prints it as an initramfs.
pack_guest_root() {
  chmod -R a+rX "$1"
  (cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}
