include sources.am

LANGUAGE_FLAGS = -std=c11 -pthread -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat-security

AM_CPPFLAGS = -I$(srcdir)/src -I$(srcdir)/linux
AM_CFLAGS = $(LANGUAGE_FLAGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
ARFLAGS = cr

noinst_LIBRARIES = libpmutop.a
libpmutop_a_SOURCES = $(library_sources)

bin_PROGRAMS = pmutop
pmutop_SOURCES = src/main.c
pmutop_LDADD = libpmutop.a

# The preprocessor knows the target's system calls, so this holds when cross-building too.
syscall_names.inc:
	$(AM_V_GEN)echo '#include <sys/syscall.h>' | $(CC) $(CPPFLAGS) -E -dM - | \
	  $(SED) -n 's/^#define SYS_\([a-z0-9_]*\) .*/{SYS_\1, "\1"},/p' | LC_ALL=C sort >$@.new && \
	  test -s $@.new && mv $@.new $@

$(libpmutop_a_OBJECTS): | syscall_names.inc

# Each linux/.../NAME.bpf.c becomes NAME.bpf.inc: its object file as a list of bytes, which one C
# file includes. Without libbpf or clang the list is a placeholder that is never loaded.
bpf_sources = $(shell cd $(srcdir) && find linux -name '*.bpf.c')
bpf_images = $(bpf_sources:.c=.inc)
BPF_FLAGS = -target bpf -ffreestanding -std=gnu11 -Wall -Wextra -Wconversion -Wshadow \
	-I$(srcdir)/linux -idirafter /usr/include

%.bpf.inc: %.bpf.c $(filter %.bpf.h %_maps.h,$(library_sources)) Makefile
	$(AM_V_at)$(MKDIR_P) $(@D)
if SYSTEM_WIDE
	$(AM_V_GEN)$(CLANG) $(BPF_FLAGS) $(CPPFLAGS) -g -O2 -c -o $*.bpf.o $< && \
	  od -An -v -tu1 $*.bpf.o | $(SED) 's/[0-9]\{1,\}/&,/g' >$@.new && mv $@.new $@
else
	$(AM_V_GEN)echo 0 >$@
endif

$(libpmutop_a_OBJECTS): | $(bpf_images)

# Installing

dist_man_MANS = man/pmutop.1
doc_DATA = README NEWS contrib/pmutop-alerts.yml $(wildcard $(srcdir)/docs/*.md)
systemdsystemunit_DATA = pmutop.service pmutop-record.service

$(systemdsystemunit_DATA): %: contrib/% Makefile
	$(AM_V_GEN)$(SED) 's|/usr/bin/pmutop|$(bindir)/pmutop|' $< >$@

# bash-completion looks for a file named after the command.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)'
	$(INSTALL_DATA) $(srcdir)/contrib/pmutop.bash '$(DESTDIR)$(bashcompletiondir)/pmutop'

uninstall-local:
	rm -f '$(DESTDIR)$(bashcompletiondir)/pmutop'

# Testing. `make check CHECKS='tests/counters.bats value'` runs only some.

# The tools are programs that tests run and that link with the library.
tool_programs = tests/tools/night
check_PROGRAMS = $(unit_programs) $(tool_programs)
LDADD = libpmutop.a -lcmocka
tests_tools_night_LDADD = libpmutop.a

# These ignore CFLAGS: a sanitizer would change what a workload does, and cannot be preloaded.
SUPPORT_BUILD = $(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE $(LANGUAGE_FLAGS) -g -O2 -o $@
support_headers = $(wildcard $(srcdir)/tests/support/*.h)

$(support_programs): %: %.c $(support_headers)
	$(AM_V_CCLD)$(SUPPORT_BUILD) $< -lm -ldl

tests/support/shim.so: $(wildcard $(srcdir)/tests/support/shim*.c) $(support_headers)
	$(AM_V_CCLD)$(SUPPORT_BUILD) -shared -fPIC $(filter %.c,$^) -ldl

tests/support/bpf/shim_skips.so: tests/support/bpf/shim_skips.c
	$(AM_V_CCLD)$(SUPPORT_BUILD) -shared -fPIC $< -ldl

support_libraries = tests/support/shim.so tests/support/bpf/shim_skips.so

.PHONY: support units
support: $(tool_programs) $(support_programs) $(support_libraries)
units: $(unit_programs)

check-local: support
	$(srcdir)/scripts/run-tests.sh '$(abs_builddir)' $(CHECKS)

CLEANFILES = syscall_names.inc $(bpf_images) $(bpf_sources:.c=.o) \
	$(systemdsystemunit_DATA) $(support_programs) $(support_libraries)

# Distributing

EXTRA_DIST = $(bpf_sources) .ci/run .clang-format .clang-tidy .shellcheckrc contrib debian dev docs scripts

# Listing tests/ in EXTRA_DIST would also ship the build directory of that name.
dist-hook:
	cp -R $(srcdir)/tests $(distdir)
	chmod -R u+w $(distdir)/tests
	cd $(distdir) && rm -rf $(unit_programs) $(tool_programs) $(support_programs) $(support_libraries) \
	  tests/unit/*.o tests/unit/.deps tests/unit/.dirstamp \
	  tests/tools/*.o tests/tools/.deps tests/tools/.dirstamp
