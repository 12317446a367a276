/* A capability is the user's own if they are root or it is ambient. Any other is a file capability,
 * which must never act on paths or programs that the user chooses. */
#include "process/capabilities.h"

#include "base/alloc.h"
#include "events/probe.h"
#include "platform/privileges.h"

#include <errno.h>
#include <linux/securebits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef uint64_t CapabilitySet; /* Bit i stands for capability i. */

#define BIT(capability) ((CapabilitySet)1 << (capability))

enum { CAPABILITY_COUNT = 64, USE_PERF = USE_COUNTERS | USE_SAMPLING, USE_ALWAYS = 1 << 30 };

/* The only capabilities that are ever kept. Those that open files or control processes are not
 * accepted as file capabilities. */
static const struct {
    cap_value_t capability;
    unsigned uses;
    bool from_file_allowed;
} capability_uses[] = {
    {CAP_PERFMON, USE_PERF | USE_BPF, true},
    {CAP_BPF, USE_BPF | USE_SAMPLING, true},       /* Also after loading: a full map is replaced. */
    {CAP_SYS_ADMIN, USE_PERF, true},               /* Only where nothing less opens a perf event. */
    {CAP_SYS_PTRACE, USE_LIVE_PROC, true},         /* Other users' io, exe, maps and syscall. */
    {CAP_SYSLOG, USE_SAMPLING, true},              /* The addresses in kallsyms. */
    {CAP_IPC_LOCK, USE_SAMPLING, false},           /* Rings beyond the limit on locked memory. */
    {CAP_CHECKPOINT_RESTORE, USE_SAMPLING, false}, /* map_files, for deleted binaries. */
    {CAP_DAC_READ_SEARCH, USE_ALWAYS, false},      /* Other users' files, in /proc and elsewhere. */
    {CAP_DAC_OVERRIDE, USE_WRITING, false},
    {CAP_FOWNER, USE_WRITING, false}, /* Replacing another's file in a sticky directory. */
    {CAP_CHOWN, USE_WRITING, false},  /* Leaving a replaced file to its owner. */
    {CAP_KILL, USE_CONTROL, false},
    {CAP_SYS_NICE, USE_CONTROL, false},
};

/* ncurses follows these to files of the user's choosing. The C library drops the like of LOCPATH
 * and LD_LIBRARY_PATH by itself. */
static const char *const path_variables[] = {"TERMINFO", "TERMINFO_DIRS", "TERMCAP", "TERMPATH"};

/* Written once, by privileges_check(): the kernel keeps no record of what has been dropped. */
static Capabilities at_start;

/* The program must not continue with more privileges than intended. */
static _Noreturn void exit_with_error(void) {
    Error error;
    error_set(&error, "cannot change capabilities: %s", strerror(errno));
    error_print(error.message);
    _exit(EXIT_FAILURE);
}

static CapabilitySet get_capabilities(cap_flag_t flag) {
    cap_t state = cap_get_proc();
    if (!state)
        exit_with_error();
    CapabilitySet set = 0;
    for (cap_value_t capability = 0; capability < CAPABILITY_COUNT; capability++) {
        cap_flag_value_t value = CAP_CLEAR;
        if (cap_get_flag(state, capability, flag, &value) == 0 && value == CAP_SET)
            set |= BIT(capability);
    }
    cap_free(state);
    return set;
}

/* A seccomp filter may forbid capset(), so it is called only if something changes. */
static void set_capabilities(CapabilitySet permitted, CapabilitySet effective) {
    if (permitted == get_capabilities(CAP_PERMITTED) &&
        effective == get_capabilities(CAP_EFFECTIVE))
        return;
    cap_t state = cap_get_proc();
    if (!state)
        exit_with_error();
    for (cap_value_t i = 0; i < CAPABILITY_COUNT; i++) {
        cap_set_flag(state, CAP_PERMITTED, 1, &i, permitted & BIT(i) ? CAP_SET : CAP_CLEAR);
        cap_set_flag(state, CAP_EFFECTIVE, 1, &i, effective & BIT(i) ? CAP_SET : CAP_CLEAR);
    }
    if (cap_set_proc(state) != 0)
        exit_with_error();
    cap_free(state);
}

static bool is_root(void) {
    return getuid() == 0 && !(cap_get_secbits() & SECBIT_NOROOT);
}

static CapabilitySet users_own(CapabilitySet permitted) {
    if (is_root())
        return permitted;
    CapabilitySet set = 0;
    for (cap_value_t capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (permitted & BIT(capability) && cap_get_ambient(capability) == 1)
            set |= BIT(capability);
    return set;
}

static CapabilitySet from_file_allowed(void) {
    CapabilitySet set = 0;
    for (size_t i = 0; i < LENGTH(capability_uses); i++)
        set |= capability_uses[i].from_file_allowed ? BIT(capability_uses[i].capability) : 0;
    return set;
}

bool privileges_check(Error *error) {
    if (getuid() != geteuid() || getgid() != getegid())
        return error_set(error, "refusing to run setuid or setgid: remove that bit (chmod ug-s), "
                                "and use sudo or setcap cap_perfmon=p instead");
    const CapabilitySet permitted = get_capabilities(CAP_PERMITTED);
    const CapabilitySet users = users_own(permitted);
    at_start = (Capabilities){.perfmon = permitted & BIT(CAP_PERFMON),
                              .sys_admin = permitted & BIT(CAP_SYS_ADMIN),
                              .sys_ptrace = permitted & BIT(CAP_SYS_PTRACE),
                              .from_file = permitted != users};
    set_capabilities(users | (permitted & from_file_allowed()), users);
    return true;
}

bool capabilities_allow_bpf(void) {
    const CapabilitySet both = BIT(CAP_BPF) | BIT(CAP_PERFMON);
    const CapabilitySet effective = get_capabilities(CAP_EFFECTIVE);
    return (effective & both) == both || effective & BIT(CAP_SYS_ADMIN);
}

Capabilities capabilities_at_start(void) {
    return at_start;
}

/* Without CAP_SYS_PTRACE or CAP_SYS_NICE, as in a container, root reaches only the processes whose
 * capabilities are all among its own. Dropping any would then cut it off from its peers. */
static bool must_match_peers(CapabilitySet permitted, unsigned uses) {
    return is_root() && ((uses & USE_LIVE_PROC && !(permitted & BIT(CAP_SYS_PTRACE))) ||
                         (uses & USE_CONTROL && !(permitted & BIT(CAP_SYS_NICE))));
}

/* Debian's kernels need CAP_SYS_ADMIN at perf_event_paranoid 3. Kernels before 5.9 need it for
 * kernel mode. */
static bool needs_sys_admin(CapabilitySet kept) {
    set_capabilities(kept, kept & ~BIT(CAP_SYS_ADMIN));
    if (probe_permission(probe_kernel, SCOPE_USER_KERNEL) == 0)
        return false;
    const bool user_mode_without = probe_permission(probe_kernel, SCOPE_USER) == 0;
    set_capabilities(kept, kept);
    return probe_permission(probe_kernel, user_mode_without ? SCOPE_USER_KERNEL : SCOPE_USER) == 0;
}

void privileges_settle(unsigned uses) {
    const CapabilitySet permitted = get_capabilities(CAP_PERMITTED);
    if (must_match_peers(permitted, uses))
        return;
    const CapabilitySet users = users_own(permitted);
    /* A --proc-root chosen by the user is read all the time, so then no file capability may stay.
     */
    const CapabilitySet usable =
        users | (uses & USE_LIVE_PROC ? permitted & from_file_allowed() : 0);
    CapabilitySet kept = 0;
    for (size_t i = 0; i < LENGTH(capability_uses); i++)
        if (capability_uses[i].uses & (uses | USE_ALWAYS))
            kept |= usable & BIT(capability_uses[i].capability);
    /* In containers root often has CAP_DAC_OVERRIDE but not CAP_DAC_READ_SEARCH. */
    if (!(kept & BIT(CAP_DAC_READ_SEARCH)))
        kept |= users & BIT(CAP_DAC_OVERRIDE);
    if (kept & BIT(CAP_SYS_ADMIN) && !needs_sys_admin(kept))
        kept &= ~BIT(CAP_SYS_ADMIN);
    set_capabilities(kept, kept);
    for (size_t i = 0; kept & ~users && i < LENGTH(path_variables); i++)
        unsetenv(path_variables[i]);
}

void privileges_suspend(void) {
    const CapabilitySet permitted = get_capabilities(CAP_PERMITTED);
    set_capabilities(permitted, users_own(permitted));
}

void privileges_resume(void) {
    const CapabilitySet permitted = get_capabilities(CAP_PERMITTED);
    set_capabilities(permitted, permitted);
}

void privileges_return_to_user(void) {
    const CapabilitySet users = users_own(get_capabilities(CAP_PERMITTED));
    set_capabilities(users, users);
    /* File capabilities hide a process from its own user, and so the child from its counters. */
    prctl(PR_SET_DUMPABLE, 1UL, 0UL, 0UL, 0UL);
}
