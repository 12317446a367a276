#include "bpf/availability.h"

#include "base/alloc.h"
#include "events/sysfs.h"
#include "proc/procfs.h"
#include "process/capabilities.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#if HAVE_LIBBPF
static const bool built = true;
#else
static const bool built = false;
#endif

static bool is_outside(const char *path, ino_t first) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino != first;
}

static bool is_too_old(void) {
    Line release;
    return sysfs_line(&release, "", "/proc/sys/kernel/osrelease") &&
           parse_release_is_before(release.text, 5, 11);
}

static bool is_locked_down(void) {
    Line mode;
    return sysfs_line(&mode, "", "/sys/kernel/security/lockdown") &&
           strstr(mode.text, "[confidentiality]");
}

/* Debian's and Ubuntu's kernels then open no event for CAP_PERFMON. */
static bool is_paranoid(void) {
    Line level;
    sysfs_line(&level, "", "/proc/sys/kernel/perf_event_paranoid");
    return strtol(level.text, NULL, 10) > 2;
}

bool bpf_availability_check(Error *error) {
    const struct {
        bool found;
        const char *words;
    } obstacles[] = {
        {!built, "this build lacks it; install clang and libbpf-dev, and build again"},
        {is_too_old(), "this kernel is too old; boot Linux 5.11 or later"},
        {!sysfs_exists("", "/sys/kernel/btf/vmlinux"),
         "this kernel has no BTF; boot one with CONFIG_DEBUG_INFO_BTF=y"},
        {is_locked_down(), "the kernel is locked down; boot with lockdown=integrity"},
        {is_outside("/proc/self/ns/pid", FIRST_PID_NAMESPACE),
         "the kernel's PIDs are not this namespace's; run it on the host, or with --pid=host"},
        {is_outside("/proc/self/ns/user", FIRST_USER_NAMESPACE),
         "a user namespace gives no right to it; run it on the host, as root"},
        {is_outside("/proc/self/ns/time", FIRST_TIME_NAMESPACE),
         "the kernel's start times are not this namespace's; run it on the host"},
        {!capabilities_allow_bpf() && is_paranoid(), "it takes CAP_BPF and CAP_PERFMON; use sudo"},
        {!capabilities_allow_bpf(), "it takes CAP_BPF and CAP_PERFMON; use sudo, or "
                                    "setcap cap_bpf,cap_perfmon=p on the program"},
    };
    for (size_t i = 0; i < LENGTH(obstacles); i++)
        if (obstacles[i].found)
            return error_set(error, "%s", obstacles[i].words);
    return true;
}

void bpf_availability_explain(int failure, Error *error) {
    static const struct {
        int failure;
        const char *words;
    } causes[] = {
        {ELIBACC, "libbpf 1 is not installed; install libbpf1 (Debian, Ubuntu) or libbpf (Fedora)"},
        {EPERM, "a seccomp filter, a security module or lockdown forbids it; allow the bpf call"},
        {ENOSYS,
         "this kernel has no BPF; boot one with CONFIG_BPF_SYSCALL=y and CONFIG_BPF_EVENTS=y"},
        {EMFILE, "there are too few descriptors; raise the limit with ulimit -n"},
        {ENOMEM, "there is too little memory for its maps; raise the cgroup's limit"},
    };
    for (size_t i = 0; i < LENGTH(causes); i++) {
        if (causes[i].failure == failure) {
            error_set(error, "%s", causes[i].words);
            return;
        }
    }
    error_set(error, "the kernel refused the BPF program (%s); it needs CONFIG_BPF_EVENTS=y",
              strerror(failure));
}
