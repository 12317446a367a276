#include "table/profile/frame_rank.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static const char *const library_files[] = {
    "libc.so*",   "libc-[0-9]*", "libpthread[.-]*", "librt[.-]*", "ld-*.so*",
    "libstdc++*", "libc++*",     "libgcc_s*",       "libgomp*",   "libstd-*",
    "libjvm.so*", "libpython3*", "\\[vdso]"};

/* Standard libraries that have no file of their own: those of C++, Rust, Go, C and Java. */
static const char *const library_functions[] = {
    "std::*",     "core::*",    "alloc::*",   "parking_lot*", "lock_api::*", "runtime.*",
    "syscall.*",  "internal/*", "__*",        "_IO_*",        "_M_*",        "pthread_*",
    "futex_*",    "lll_*",      "sem_*wait*", "syscall",      "sleep",       "usleep",
    "*nanosleep", "read",       "write",      "poll",         "select",      "epoll_*wait",
    "fsync",      "fdatasync",  "java.*",     "jdk.*",        "sun.*"};

static bool matches_any(const char *text, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

/* Skips the return type of a C++ template, and the bracket of Rust's <Type as Trait>::method. */
static const char *qualified_name(const char *name) {
    if (*name == '<')
        return name + strspn(name, "<&");
    const char *start = name;
    int depth = 0;
    for (; *name && (depth || *name != '('); name++) {
        depth += (*name == '<') - (*name == '>');
        if (*name == ' ' && !depth && name[1] != '(')
            start = name + 1;
    }
    return start;
}

FrameRank frame_rank(const Location *location) {
    if (location->kind != FUNCTION_USER)
        return location->kind == FUNCTION_KERNEL ? RANK_KERNEL : RANK_MARKER;
    const bool is_library =
        matches_any(text_base_name(location->object), library_files, LENGTH(library_files)) ||
        matches_any(qualified_name(location->name), library_functions, LENGTH(library_functions));
    return is_library ? RANK_LIBRARY : RANK_PROGRAM;
}

bool thread_pool_name(const char *thread, char *pool, size_t size) {
    size_t length = strlen(thread);
    while (length && isdigit((unsigned char)thread[length - 1]))
        length--;
    snprintf(pool, size, "%.*s*", (int)length, thread);
    return length > 0 && thread[length];
}
