# What the jobs of ./dev share: installing packages and building. Source it from the top directory.
# shellcheck shell=bash disable=SC2034 # The jobs read the variables that are set here.

SOURCE_ROOT=$PWD
BUILD_ROOT=${BUILD_ROOT:-$SOURCE_ROOT/build}

BUILD_PACKAGES=(gcc libc6-dev make autoconf automake libncurses-dev libcap-dev)
OPTIONAL_PACKAGES=(libpfm4-dev libdw-dev liblzma-dev libiberty-dev libsqlite3-dev libzstd-dev libbpf-dev clang
  libzydis-dev libcapstone-dev zlib1g-dev)
TEST_PACKAGES=(libxml2-utils bats libcmocka-dev tmux jq procps libcap2-bin linux-perf valgrind xz-utils golang-go dwz sqlite3 zstd musl-tools)

say() { echo "dev: $*" >&2; }

die() {
  say "$@"
  exit 1
}

has() { command -v "$1" >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

# Where it cannot install, it names the packages and lets the job try anyway.
need_packages() {
  local package missing=() as_root=()
  if ! has apt-get; then
    say "this job needs your system's equivalents of these Debian packages: $*"
    return
  fi
  for package; do
    # Ubuntu ships perf with each kernel instead.
    [[ $package == linux-perf ]] && grep -qs '^ID.*ubuntu' /etc/os-release && continue
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! has sudo; then
      say "packages are missing; as root, run: apt-get install ${missing[*]}"
      return
    fi
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  # One broken source fails the update, though the packages may come from another.
  "${as_root[@]}" apt-get -qq update >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    die "could not install them; as root, run: apt-get install ${missing[*]}"
}

# private_apt DIRECTORY ARCHITECTURE apt-get|apt-cache ARGUMENT...
# Runs apt with lists of its own, so it needs no root and leaves the system's alone.
private_apt() {
  mkdir -p "$1/lists/partial" "$1/cache"
  : >"$1/status"
  "$3" -o Dir::State="$1" -o Dir::State::status="$1/status" -o Dir::Cache="$1/cache" \
    -o APT::Architecture="$2" -o APT::Architectures="$2" -o APT::Sandbox::User="$(id -un)" \
    -o Acquire::Languages=none -qq "${@:4}"
}

# unpack_packages DIRECTORY ARCHITECTURE PACKAGE...: their files, without installing or starting
# anything. They land in DIRECTORY/root, once.
unpack_packages() {
  local archive
  [[ $(cat "$1/unpacked" 2>/dev/null) == "${*:2}" ]] && return
  say "unpacking ${*:3} for $2"
  [[ -d $1/apt ]] || private_apt "$1/apt" "$2" apt-get update >&2 || true
  rm -rf "$1/archives" "$1/root"
  mkdir "$1/archives"
  (cd "$1/archives" && private_apt "$1/apt" "$2" apt-get download "${@:3}" >&2) ||
    { rm -rf "$1/apt" && die "could not download them"; }
  for archive in "$1"/archives/*.deb; do dpkg-deb -x "$archive" "$1/root"; done
  rm -rf "$1/archives" "$1/apt"
  echo "${*:2}" >"$1/unpacked"
}

# Puts Prometheus, promtool and node_exporter on PATH. Installing them would start servers that
# listen on every address, and the tests start their own.
need_prometheus() {
  has prometheus && has prometheus-node-exporter && has promtool && return
  unpack_packages "$BUILD_ROOT/prometheus" "$(dpkg --print-architecture)" \
    prometheus prometheus-node-exporter
  PATH=$BUILD_ROOT/prometheus/root/usr/bin:$PATH
}

# After sudo, the checkout's owner must still be able to build.
give_back_files() {
  ((EUID == 0)) && [[ ! -O $SOURCE_ROOT ]] || return 0
  chown -fhR --from=0 --reference="$SOURCE_ROOT" "$BUILD_ROOT" \
    "$SOURCE_ROOT"/{Makefile.in,aclocal.m4,autom4te.cache,build-aux,configure,configure~} || true
}

# quietly LOG COMMAND...: shows the output only if the command fails.
quietly() {
  "${@:2}" >"$1" 2>&1 || {
    tail -n 30 "$1" >&2
    die "${2##*/} failed; its output is in $1"
  }
}

# build_with NAME [CONFIGURE_ARGUMENT...]: configures $BUILD_ROOT/NAME. It starts afresh when the
# arguments change or an optional library has been installed or removed.
build_with() {
  local directory=$BUILD_ROOT/$1 wanted
  wanted="$SOURCE_ROOT ${*:2} $(ls -d /usr/include/{perfmon,elfutils,libiberty,lzma,sqlite3.h,zstd.h,bpf,Zydis,capstone} /usr/bin/clang 2>/dev/null || true)"
  [[ -f configure && $(cat "$directory/configured" 2>/dev/null) == "$wanted" ]] && return
  [[ -w . ]] || die "cannot write to $SOURCE_ROOT; use a clone of your own"
  [[ -f config.status ]] && die "the top directory is configured; run 'make distclean' there first"
  say "configuring ${directory#"$SOURCE_ROOT"/}"
  rm -rf "$directory"
  mkdir -p "$directory"
  [[ -f configure && -f Makefile.in ]] || quietly "$directory/autoreconf.log" autoreconf --install
  (cd "$directory" && quietly "$directory/configure.log" "$SOURCE_ROOT/configure" "${@:2}") || exit
  sed -n 's/^configure: WARNING: \(for \)/dev: \1/p' "$directory/configure.log" >&2
  echo "$wanted" >"$directory/configured"
}

# build NAME [TARGET...]: NAME is one of those below, or was given to build_with.
build() {
  case $1 in
  release) build_with release ;;
  sanitize)
    build_with sanitize --disable-hardening \
      CFLAGS='-g -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'
    ;;
  esac
  (($# > 1)) || set -- "$1" pmutop
  [[ -f $BUILD_ROOT/$1/libpmutop.a ]] || say "compiling"
  make -s V=1 -C "$BUILD_ROOT/$1" -j"$(nproc)" "${@:2}" >&2 || die "the build failed"
}
