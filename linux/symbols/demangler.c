#include "symbols/demangler.h"

#include "base/alloc.h"
#include "base/library.h"
#include "base/text.h"
#include "platform/privileges.h"

#include <stdlib.h>
#include <sys/time.h>

enum { CPU_MICROSECONDS_MAX = 200000 };

static bool bind_library(Demangler *calls, const char *name) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    return library LIBRARY_BIND(__cxa_demangle);
}

static void load(Demangler *demangler) {
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    demangler->tried = true;
    privileges_suspend();
    for (size_t i = 0; i < LENGTH(libraries) && !bind_library(demangler, libraries[i]); i++)
        continue;
    privileges_resume();
}

#if HAVE_LIBIBERTY
/* From libiberty's demangle.h, which Debian and Red Hat install in different directories. */
char *rust_demangle(const char *mangled, int options);

static const ProfileNotices rust_notices = 0;

static char *demangle_rust(const char *name) {
    return rust_demangle(name, 0);
}
#else
static const ProfileNotices rust_notices = NOTICE_NO_RUST_DEMANGLER;

static char *demangle_rust(const char *name) {
    (void)name;
    return NULL;
}
#endif

static char *demangle_cxx(Demangler *demangler, const char *name, ProfileNotices *notices) {
    int status = 0;
    *notices |= demangler->__cxa_demangle ? 0 : NOTICE_NO_DEMANGLER;
    return demangler->__cxa_demangle ? demangler->__cxa_demangle(name, NULL, NULL, &status) : NULL;
}

ProfileNotices demangler_apply(Demangler *demangler, Buffer *name) {
    const char *mangled = buffer_text(name);
    const bool like_cxx = text_starts_with(mangled, "_Z");
    if (!like_cxx && !text_starts_with(mangled, "_R"))
        return 0;
    if (like_cxx && !demangler->tried)
        load(demangler);
    ProfileNotices notices = like_cxx ? 0 : rust_notices;
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = CPU_MICROSECONDS_MAX}, NULL);
    /* Rust's older names are valid C++ names too. */
    char *plain = demangle_rust(mangled);
    if (!plain && like_cxx)
        plain = demangle_cxx(demangler, mangled, &notices);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    if (plain) {
        buffer_truncate(name, 0);
        buffer_add(name, plain);
        free(plain);
    }
    return notices;
}
