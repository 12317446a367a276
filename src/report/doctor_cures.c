#include "report/doctor_cures.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    COLUMNS = 80,
    DESCRIPTORS_AMPLE = 16384, /* Twice the budget for the counters of idle processes. */
};

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-"

static void add_shell_word(Buffer *out, const char *word) {
    const char *quote = word[strspn(word, SHELL_SAFE)] ? "'" : "";
    Buffer quoted = {0};
    for (; *word; word++)
        buffer_append(&quoted, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_add(out, quote);
    text_clean(out, buffer_text(&quoted));
    buffer_add(out, quote);
    buffer_free(&quoted);
}

/* Adds a command that can be pasted into a shell, with `remark` as a shell comment. `program` is
 * its last argument, or NULL. */
static void add_command(Buffer *out, const char *command, const char *program, const char *remark) {
    const size_t start = out->length;
    buffer_format(out, "  %s", command);
    if (program)
        add_shell_word(out, program);
    const bool fits = out->length - start + strlen("  # ") + strlen(remark) < COLUMNS;
    buffer_format(out, "%s  # %s\n", fits ? "" : "\n  ", remark);
}

static void add_sudo(const DoctorFacts *facts, Buffer *out) {
    if (facts->user != 0)
        add_command(out, "sudo ", facts->program, "runs pmutop as root");
}

static void cure_paranoid(const DoctorFacts *facts, Buffer *out) {
    buffer_format(out, "perf_event_paranoid %ld forbids every event%s. To mend:\n", facts->paranoid,
                  facts->capabilities.perfmon ? ", even with CAP_PERFMON" : "");
    add_command(out, "sudo sysctl kernel.perf_event_paranoid=2", NULL,
                facts->container
                    ? "on the host; lets all its users count their own processes in user mode"
                    : "until reboot, lets every user count their own processes in user mode");
    add_sudo(facts, out);
}

static void cure_filter(const DoctorFacts *facts, Buffer *out) {
    const bool podman = facts->container && strcmp(facts->container, "Podman") == 0;
    buffer_add(out, "A seccomp filter, as containers have, blocks perf_event_open. Start with:\n");
    if (podman)
        add_command(out, "podman run --security-opt seccomp=unconfined ...", NULL,
                    "the container may then make every system call");
    else
        add_command(out, "docker run --cap-add PERFMON ...", NULL,
                    "the container may then profile the host and its kernel");
    if (!facts->container)
        buffer_add(out, "In a systemd unit, add SystemCallFilter=perf_event_open.\n");
}

static void cure_policy(const DoctorFacts *facts, Buffer *out) {
    buffer_add(out, "The kernel denies every event, though perf_event_paranoid allows them.\n"
                    "A security module, such as SELinux, must grant perf_event to this user.\n");
    add_sudo(facts, out);
}

static void cure_narrow_scope(const DoctorFacts *facts, Buffer *out) {
    const Capabilities *held = &facts->capabilities;
    const bool sees_all = held->perfmon || held->sys_admin || held->sys_ptrace;
    if (facts->kernel_allowed && sees_all)
        return;
    buffer_format(out, "%s can be counted%s. To count everything:\n",
                  sees_all ? "All processes" : "Only your own processes",
                  facts->kernel_allowed ? "" : ", in user mode only");
    add_sudo(facts, out);
    if (facts->user == 0)
        add_command(out, "docker run --cap-add PERFMON ...", NULL,
                    "here root lacks the host's CAP_PERFMON; it lets a container profile the host");
    else if (!held->perfmon)
        add_command(out,
                    held->from_file && held->sys_ptrace
                        ? "sudo setcap cap_perfmon,cap_sys_ptrace=ep "
                        : "sudo setcap cap_perfmon=ep ",
                    facts->program,
                    "lets anyone who can run that file profile all processes and the kernel");
}

static void cure_permission(const DoctorFacts *facts, Buffer *out) {
    if (facts->restriction == RESTRICTION_PARANOID)
        cure_paranoid(facts, out);
    else if (facts->restriction == RESTRICTION_FILTER)
        cure_filter(facts, out);
    else if (facts->restriction == RESTRICTION_POLICY)
        cure_policy(facts, out);
    else if (facts->restriction == RESTRICTION_KERNEL)
        buffer_add(out, "This kernel has no perf events. Boot one with CONFIG_PERF_EVENTS=y.\n");
    else if (facts->restriction == RESTRICTION_NONE)
        cure_narrow_scope(facts, out);
}

static void cure_no_pmu(const DoctorFacts *facts, Buffer *out) {
    if (facts->virtual)
        buffer_add(out, "This virtual machine has no PMU, and no permission mends that. Use bare "
                        "metal,\nor have the host pass its PMU on (QEMU: -cpu host,pmu=on).\n");
    else
        buffer_add(out, "The kernel found no PMU that it can drive. To see why:\n"
                        "  sudo dmesg | grep -i -e pmu -e 'performance events'\n");
    buffer_format(out, "The Kernel screen works without one%s.\n",
                  facts->restriction ? "" : ", and so do -e page-faults and --hotspots");
}

static void cure_off(const DoctorFacts *facts, Notes off, Buffer *out) {
    if (facts->foreign_proc) {
        buffer_add(out, "This /proc belongs to another PID namespace, so its PIDs cannot be "
                        "counted or\nsignalled. Share that namespace, or mount your own /proc:\n");
        add_command(out, "docker run --pid=host ...", NULL,
                    "the container sees the host's processes");
        add_command(out, "sudo unshare --mount-proc ", facts->program,
                    "only this namespace's processes");
    } else if (off & NOTE_OFFLINE) {
        buffer_add(out, "A copy of /proc has no processes to count. Leave out --proc-root.\n");
    } else {
        buffer_add(out, "Counters are turned off. Leave out --no-counters.\n");
    }
}

void doctor_cures(const DoctorFacts *facts, Notes off, bool hardware, Buffer *out) {
    if (off) {
        cure_off(facts, off, out);
        return;
    }
    cure_permission(facts, out);
    if (!hardware && !*facts->pmus && facts->restriction != RESTRICTION_KERNEL)
        cure_no_pmu(facts, out);
    if (!hardware && *facts->pmus && facts->virtual && !facts->restriction)
        buffer_add(out, "The hypervisor offers a PMU but lets no event count, and no permission "
                        "mends\nthat. Use bare metal, or a kind of instance that has counters.\n");
    if (hardware && facts->watchdog) {
        buffer_add(out, "The NMI watchdog holds a counter, so more values are estimates:\n");
        add_command(out, "sudo sysctl kernel.nmi_watchdog=0", NULL, "hard lockups go unnoticed");
    }
    if (facts->descriptor_limit < DESCRIPTORS_AMPLE) {
        buffer_format(out, "%" PRIu64 " descriptors may not cover every process:\n",
                      facts->descriptor_limit);
        add_command(out, "sudo prlimit --nofile=65536 --pid $$", NULL,
                    "this shell may pin more memory");
    }
}
