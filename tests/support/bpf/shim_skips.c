/* Loaded with LD_PRELOAD, this makes the kernel seem to have skipped runs of a BPF program, which
 * no test can bring about at will. Each byte in the file SHIM_SKIPS is one skipped run of the
 * program named SHIM_SKIPPED_PROGRAM. */
#include <dlfcn.h>
#include <linux/bpf.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void add_skips(const union bpf_attr *request) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    struct bpf_prog_info *info = (struct bpf_prog_info *)request->info.info;
    const char *name = getenv("SHIM_SKIPPED_PROGRAM");
    const char *path = getenv("SHIM_SKIPS");
    struct stat status;
    if (name && path && request->info.info_len >= sizeof *info && strcmp(info->name, name) == 0 &&
        stat(path, &status) == 0)
        info->recursion_misses += (__u64)status.st_size;
}

/* It passes on six arguments whatever the caller gave, as libc's own does. */
long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    const long first = va_arg(list, long);
    const void *second = va_arg(list, const void *);
    long rest[4];
    for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    long (*next)(long, ...);
    *(void **)&next = dlsym(RTLD_NEXT, "syscall");
    const long result = next(number, first, second, rest[0], rest[1], rest[2], rest[3]);
    if (number == SYS_bpf && (int)first == BPF_OBJ_GET_INFO_BY_FD && result == 0)
        add_skips(second);
    return result;
}
