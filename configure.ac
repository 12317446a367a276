AC_PREREQ([2.69])
AC_INIT([pmutop], [0.3.0])
AC_CONFIG_SRCDIR([sources.am])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
AC_DEFINE([_GNU_SOURCE], [1])
dnl musl needs this for getdents64().
AC_DEFINE([_LARGEFILE64_SOURCE], [1])

dnl PMUTOP_MISSING(WHAT, DEBIAN PACKAGE, FEDORA PACKAGE)
AC_DEFUN([PMUTOP_MISSING],
  [AC_MSG_ERROR([$1 is missing: install $2 (Debian, Ubuntu) or $3 (Fedora)])])

AC_CHECK_HEADER([linux/perf_event.h], [],
  [PMUTOP_MISSING([linux/perf_event.h], [linux-libc-dev], [kernel-headers])])
AC_CHECK_DECL([PERF_ATTR_SIZE_VER7], [],
  [AC_MSG_ERROR([the headers of Linux 5.13 or later are needed; the program runs on older kernels])],
  [[#include <linux/perf_event.h>]])

AC_SEARCH_LIBS([fmod], [m])
AC_SEARCH_LIBS([dlopen], [dl])

found=yes
AC_CHECK_HEADER([curses.h], [], [found=no])
AC_SEARCH_LIBS([tigetstr], [tinfow tinfo ncursesw], [], [found=no])
AC_SEARCH_LIBS([wadd_wch], [ncursesw], [], [found=no])
AS_IF([test $found = no], [PMUTOP_MISSING([ncursesw], [libncurses-dev], [ncurses-devel])])

AC_CHECK_HEADER([sys/capability.h], [], [found=no])
AC_SEARCH_LIBS([cap_get_proc], [cap], [], [found=no])
AS_IF([test $found = no], [PMUTOP_MISSING([libcap], [libcap-dev], [libcap-devel])])

dnl PMUTOP_OPTIONAL(LIBRARY, MACRO, HEADER, DEBIAN PACKAGE, FEDORA PACKAGE, WHAT IT GIVES)
dnl The program loads these on first use, so only their headers are needed here.
AC_DEFUN([PMUTOP_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do without $6])], [], [with_$1=check])
  AS_IF([test "$with_$1" != no],
    [AC_CHECK_HEADER([$3], [AC_DEFINE([$2], [1])],
      [AS_IF([test "$with_$1" = yes], [PMUTOP_MISSING([$1], [$4], [$5])],
        [AC_MSG_WARN([for $6, install $4 (Debian, Ubuntu) or $5 (Fedora)])])])])])

PMUTOP_OPTIONAL([libpfm], [HAVE_LIBPFM], [perfmon/pfmlib.h], [libpfm4-dev], [libpfm-devel],
  [the names of CPU-specific events])
PMUTOP_OPTIONAL([libdw], [HAVE_LIBDW], [elfutils/libdwfl.h], [libdw-dev], [elfutils-devel],
  [stacks without frame pointers, and source lines])
PMUTOP_OPTIONAL([liblzma], [HAVE_LIBLZMA], [lzma.h], [liblzma-dev], [xz-devel],
  [the function names that Fedora leaves in stripped programs])
dnl There is no shared libiberty, so its two demanglers are linked in.
dnl Distributions put its header in different places, so demangler.c declares that function itself.
AC_ARG_WITH([libiberty], [AS_HELP_STRING([--without-libiberty], [do without demangled Rust and very long C++ names])],
  [], [with_libiberty=check])
AS_IF([test "$with_libiberty" != no],
  [AC_SEARCH_LIBS([rust_demangle_callback], [iberty], [AC_DEFINE([HAVE_LIBIBERTY], [1])],
    [AS_IF([test "$with_libiberty" = yes],
      [PMUTOP_MISSING([libiberty], [libiberty-dev], [binutils-devel])],
      [AC_MSG_WARN([for demangled Rust names, install libiberty-dev (Debian, Ubuntu) or binutils-devel (Fedora)])])])])
PMUTOP_OPTIONAL([sqlite], [HAVE_SQLITE], [sqlite3.h], [libsqlite3-dev], [sqlite-devel],
  [recordings])
PMUTOP_OPTIONAL([zstd], [HAVE_ZSTD], [zstd.h], [libzstd-dev], [libzstd-devel],
  [recordings])
PMUTOP_OPTIONAL([zlib], [HAVE_ZLIB], [zlib.h], [zlib1g-dev], [zlib-devel],
  [profiles in the format of pprof])
dnl This header came with Zydis 4.
PMUTOP_OPTIONAL([zydis], [HAVE_ZYDIS], [Zydis/Segment.h], [libzydis-dev], [zydis-devel],
  [the estimate of memory waits on x86-64])
PMUTOP_OPTIONAL([capstone], [HAVE_CAPSTONE], [capstone/capstone.h], [libcapstone-dev],
  [capstone-devel], [the estimate of memory waits on arm64])

dnl System-wide counting also takes a compiler for BPF.
AC_ARG_WITH([libbpf], [AS_HELP_STRING([--without-libbpf],
  [do without system-wide counting, and its BPF program])], [], [with_libbpf=check])
AC_ARG_VAR([CLANG], [the compiler of the BPF program])
found=no
AS_IF([test "$with_libbpf" != no], [
  AC_CHECK_PROGS([CLANG], [clang])
  AS_IF([test -n "$CLANG" && $CLANG -target bpf -S -o /dev/null -x c /dev/null 2>/dev/null],
    [AC_CHECK_DECL([libbpf_bpf_map_type_str], [found=yes], [], [[#include <bpf/libbpf.h>]])])
  AS_IF([test $found = yes], [AC_DEFINE([HAVE_LIBBPF], [1])],
    [test "$with_libbpf" = yes],
    [PMUTOP_MISSING([libbpf 1 or clang], [clang libbpf-dev], [clang libbpf-devel])],
    [AC_MSG_WARN([for system-wide counting, install clang and libbpf-dev (Debian, Ubuntu) or libbpf-devel (Fedora)])])])
AM_CONDITIONAL([SYSTEM_WIDE], [test $found = yes])

dnl PMUTOP_TRY_FLAGS(VARIABLE, FLAGS): appends each flag that compiles and links without a warning.
AC_DEFUN([PMUTOP_TRY_FLAGS], [
  saved_CFLAGS=$CFLAGS
  for flag in $2; do
    AC_MSG_CHECKING([whether $CC takes $flag])
    CFLAGS="$saved_CFLAGS $HARDENING_CFLAGS -Werror $flag"
    AC_LINK_IFELSE([AC_LANG_SOURCE([[#include <string.h>
                                     int main(void) { return 0; }]])],
      [$1="$$1 $flag"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
  done
  CFLAGS=$saved_CFLAGS
  AC_SUBST([$1])])

AC_ARG_ENABLE([hardening],
  [AS_HELP_STRING([--disable-hardening], [leave out the stack protector, fortification and RELRO])])
AS_IF([test "$enable_hardening" != no], [
  PMUTOP_TRY_FLAGS([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=2 -fstack-protector-strong \
    -fstack-clash-protection -fcf-protection -mbranch-protection=standard -fPIE])
  PMUTOP_TRY_FLAGS([HARDENING_LDFLAGS], [-pie -Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack])])

AC_ARG_WITH([bashcompletiondir],
  [AS_HELP_STRING([--with-bashcompletiondir=DIR], [default: DATADIR/bash-completion/completions])],
  [], [with_bashcompletiondir='${datadir}/bash-completion/completions'])
AC_SUBST([bashcompletiondir], [$with_bashcompletiondir])
AC_ARG_WITH([systemdsystemunitdir],
  [AS_HELP_STRING([--with-systemdsystemunitdir=DIR], [default: PREFIX/lib/systemd/system])],
  [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
