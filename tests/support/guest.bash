# For the tests in tests/arm and tests/systemd, after helpers.bash: boots the guest.

# boot_guest SECONDS CPU_MODEL INITRAMFS CONSOLE_FILE [KERNEL_PARAMETER...]: returns when the guest
# powers off or the time is up. The console says which.
boot_guest() {
  timeout "$1" qemu-system-aarch64 -accel tcg -M virt -cpu "$2" -smp "${GUEST_CPUS:-1}" -m 512 \
    -icount shift=0,sleep=off -nic none -nodefaults -display none -no-reboot \
    -serial "file:$4" -kernel "$GUEST/vmlinuz" -initrd "$3" \
    -append "console=ttyAMA0 loglevel=1 panic=-1 cryptomgr.notests ${*:5}" 3>&- || true
}

# guest [CPU_MODEL] <SCRIPT: runs the script as root, with init.sh's functions, and sets `output`.
guest() {
  cat >"$TEST_DIR/script"
  (cd "$TEST_DIR" && cat "$GUEST/initramfs" && cpio --quiet -o -H newc -R 0:0 <<<script) >"$TEST_DIR/initramfs"
  boot_guest 120 "${1:-cortex-a72}" "$TEST_DIR/initramfs" "$TEST_DIR/console"
  grep -q '^== status 0' "$TEST_DIR/console" || fail "$(<"$TEST_DIR/console")" || return
  output=$(tr -d '\r' <"$TEST_DIR/console" | sed '1,/^== begin/d; /^== status/,$d')
}

# Runs jq on the JSON lines of the output.
query() { grep '^{' <<<"$output" | jq -rc "$@"; }
