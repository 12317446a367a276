# A throwaway Debian system with nothing but apt, for jobs that must not lean on this machine's
# packages or change them. Source it after lib.sh.
# shellcheck shell=bash

as_root() {
  if ((EUID == 0)); then "$@"; else sudo --preserve-env=http_proxy,https_proxy,no_proxy "$@"; fi
}

# Runs debootstrap once, for this machine's release and from the mirror that its apt uses.
bootstrap() {
  local archive=$1 suite=$2 mirror
  # shellcheck disable=SC2016 # The variable is apt's.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $suite" \
    'Component: main' 'Created-By: Packages' | sed -n 1p)
  [[ -n $mirror ]] || die "apt has no source for $suite"
  say "making a minimal $suite system"
  mkdir -p "$BUILD_ROOT"
  quietly "$BUILD_ROOT/debootstrap.log" as_root debootstrap --variant=minbase "$suite" "$ROOT" "$mirror"
  as_root tar -C "$ROOT" --exclude='./var/cache/apt/archives/*.deb' -c . >"$archive.new"
  mv "$archive.new" "$archive"
}

# Sets ROOT to a new system, which is removed when the script exits.
make_root() {
  local suite proxy=''
  has apt-get || die "this job needs Debian or one of its relatives"
  ((EUID == 0)) || has sudo || die "this job needs root"
  need_packages debootstrap
  eval "$(apt-config shell proxy Acquire::http::Proxy)"
  [[ $proxy != http* ]] || export http_proxy=$proxy
  suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # Inside a directory that is closed to other users, since it holds setuid programs.
  ROOT=$(mktemp -d -p /var/tmp pmutop.XXXXXX)/root
  trap 'as_root rm -rf --one-file-system "${ROOT%/root}"' EXIT
  as_root mkdir -m 755 "$ROOT"
  if [[ -f $BUILD_ROOT/minimal-$suite.tar ]]; then
    as_root tar -C "$ROOT" -xf "$BUILD_ROOT/minimal-$suite.tar"
  else
    bootstrap "$BUILD_ROOT/minimal-$suite.tar" "$suite"
  fi
  as_root cp -L /etc/hosts /etc/resolv.conf "$ROOT/etc"
}

# in_root SCRIPT: its mounts and processes are private, and end with it. It is not a chroot, in which
# the tests could neither make a user namespace nor enter a mount namespace.
in_root() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  as_root unshare --mount --pid --kill-child bash -ec '
    mount --bind "$1" "$1"
    mount -t proc proc "$1/proc"
    mount -t sysfs -o ro sysfs "$1/sys"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$1/dev/pts"
    cd "$1"
    PATH=$PATH:/usr/sbin:/sbin pivot_root . mnt
    umount --lazy /mnt
    exec env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
      ${http_proxy:+"http_proxy=$http_proxy"} bash -euo pipefail -c "$2; exit"' - "$ROOT" "$1" </dev/null
}
