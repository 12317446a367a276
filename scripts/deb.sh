#!/bin/bash
# Builds a Debian package from the tarball, then installs, runs and removes it in a minimal system.
set -euo pipefail
. scripts/lib.sh
. scripts/minimal-root.sh

has apt-get || die "this job needs Debian or one of its relatives"
need_packages "${BUILD_PACKAGES[@]}" "${OPTIONAL_PACKAGES[@]}" build-essential debhelper fakeroot
version=$(dpkg-parsechangelog --show-field Version)
grep -qF "AC_INIT([pmutop], [$version])" configure.ac ||
  die "debian/changelog and configure.ac give different versions"
build release dist

directory=$BUILD_ROOT/deb
rm -rf "$directory"
mkdir "$directory"
tar -C "$directory" -xf "$BUILD_ROOT/release/pmutop-$version.tar.gz"
say "building the package"
# `./dev test` is the job for the tests.
(cd "$directory/pmutop-$version" && DEB_BUILD_OPTIONS=nocheck quietly "$directory/build.log" \
  dpkg-buildpackage --build=binary --no-sign --build-profiles=nocheck)
package=$directory/pmutop_${version}_$(dpkg --print-architecture).deb

make_root
as_root cp "$package" "$ROOT/pmutop.deb"
say "installing it in a minimal system"
quietly "$directory/install.log" in_root \
  'apt-get update && apt-get install -y --no-install-recommends /pmutop.deb'
report=$(in_root 'pmutop --batch=csv -n 1 -d 100ms --columns=PID,COMM')
[[ $report == *,1,bash,* ]] || die "the installed program did not list the shell that ran it: $report"
for file in usr/share/man/man1/pmutop.1.gz usr/share/bash-completion/completions/pmutop \
  lib/systemd/system/pmutop.service; do
  as_root test -s "$ROOT/$file" || die "the package lacks /$file"
done
quietly "$directory/purge.log" in_root 'dpkg --purge pmutop && test ! -e /usr/bin/pmutop'
say "it installs, runs and can be removed"
echo "$package"
