#include "symbols/demangler.h"

#include "base/alloc.h"
#include "base/library.h"
#include "base/text.h"
#include "platform/privileges.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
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
char *cplus_demangle_v3(const char *mangled, int options);

enum { WITH_PARAMETERS = 1 << 0, NO_LENGTH_LIMIT = 1 << 18 };
enum { SHORT_NAME_MAX = 1024, STACK_PER_BYTE = 1024 };

static const ProfileNotices rust_notices = 0;

static char *demangle_rust(const char *name) {
    return rust_demangle(name, 0);
}

static void *demangle_without_limit(void *name) {
    return cplus_demangle_v3(name, WITH_PARAMETERS | NO_LENGTH_LIMIT);
}

/* The C++ runtime refuses a long name, because the demangler's stack grows with the name. So such a
 * name gets a thread whose stack is large enough. */
static char *demangle_built_in(char *name) {
    const size_t length = strlen(name);
    if (length <= SHORT_NAME_MAX)
        return cplus_demangle_v3(name, WITH_PARAMETERS);
    pthread_attr_t attributes;
    pthread_t thread;
    void *plain = NULL;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, length * STACK_PER_BYTE);
    if (pthread_create(&thread, &attributes, demangle_without_limit, name) == 0)
        pthread_join(thread, &plain);
    pthread_attr_destroy(&attributes);
    return plain;
}
#else
static const ProfileNotices rust_notices = NOTICE_NO_RUST_DEMANGLER;

static char *demangle_rust(const char *name) {
    (void)name;
    return NULL;
}

static char *demangle_built_in(const char *name) {
    (void)name;
    return NULL;
}
#endif

static void limit_cpu_time(suseconds_t microseconds) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

/* The C++ runtime may be newer than the libiberty that was linked in. */
static char *demangle_by_runtime(Demangler *demangler, const char *name, ProfileNotices *notices) {
    if (!demangler->tried)
        load(demangler);
    if (!demangler->__cxa_demangle) {
        *notices |= NOTICE_NO_DEMANGLER;
        return NULL;
    }
    int status = 0;
    limit_cpu_time(CPU_MICROSECONDS_MAX);
    char *plain = demangler->__cxa_demangle(name, NULL, NULL, &status);
    limit_cpu_time(0);
    return plain;
}

ProfileNotices demangler_apply(Demangler *demangler, Buffer *name) {
    const bool like_cxx = text_starts_with(buffer_text(name), "_Z");
    if (!like_cxx && !text_starts_with(buffer_text(name), "_R"))
        return 0;
    ProfileNotices notices = like_cxx ? 0 : rust_notices;
    limit_cpu_time(CPU_MICROSECONDS_MAX);
    /* Rust's older names are valid C++ names too. */
    char *plain = demangle_rust(name->data);
    if (!plain && like_cxx)
        plain = demangle_built_in(name->data);
    limit_cpu_time(0);
    if (!plain && like_cxx)
        plain = demangle_by_runtime(demangler, name->data, &notices);
    if (plain) {
        buffer_truncate(name, 0);
        buffer_add(name, plain);
        free(plain);
    }
    return notices;
}
