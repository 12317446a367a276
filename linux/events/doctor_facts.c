/* Gathers the facts of model/doctor.h. */
#include "base/alloc.h"
#include "events/cpus/cpu_model.h"
#include "events/pmu.h"
#include "proc/procfs.h"
#include "process/capabilities.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

typedef struct {
    const char *path;
    const char *mark; /* Text to find in the file's first line; "" if the file only has to exist. */
    const char *name;
} FileMarker;

#define DMI_VENDOR "/sys/class/dmi/id/sys_vendor"
#define DMI_PRODUCT "/sys/class/dmi/id/product_name"

static const FileMarker hypervisor_markers[] = {
    {"/proc/sys/kernel/osrelease", "microsoft", "WSL"},
    {"/sys/hypervisor/type", "xen", "Xen"},
    {DMI_VENDOR, "QEMU", "QEMU"},
    {DMI_VENDOR, "VMware", "VMware"},
    {DMI_PRODUCT, "KVM", "KVM"},
    {DMI_PRODUCT, "VirtualBox", "VirtualBox"},
    {DMI_PRODUCT, "Virtual Machine", "Hyper-V"},
    {DMI_PRODUCT, "Google Compute Engine", "Google Compute Engine"},
    {"/sys/firmware/devicetree/base/compatible", "dummy-virt", "QEMU"},
};

static const FileMarker container_markers[] = {
    {"/.dockerenv", "", "Docker"},
    {"/run/.containerenv", "", "Podman"},
    {"/run/secrets/kubernetes.io", "", "Kubernetes"},
    {"/run/systemd/container", "", "a container"},
};

static const char *first_match(const char *root, const FileMarker *markers, size_t count) {
    for (const FileMarker *marker = markers; marker < markers + count; marker++) {
        Line line;
        if (*marker->mark
                ? sysfs_line(&line, root, "%s", marker->path) && strstr(line.text, marker->mark)
                : sysfs_exists(root, "%s", marker->path))
            return marker->name;
    }
    return NULL;
}

static void gather_machine(const Pmu *pmu, DoctorFacts *facts) {
    Buffer text = {0};
    cores_read_cpuinfo(pmu->root, false, &text);
    cpu_model_describe(buffer_text(&text), facts->cpu, sizeof facts->cpu);
    facts->hypervisor = first_match(pmu->root, hypervisor_markers, LENGTH(hypervisor_markers));
    facts->virtual = facts->hypervisor || cpu_model_is_virtual(buffer_text(&text));
    facts->container = first_match(pmu->root, container_markers, LENGTH(container_markers));

    buffer_truncate(&text, 0);
    for (size_t i = 0; i < pmu->cores.count; i++) {
        const Core *core = &pmu->cores.items[i];
        buffer_format(&text, "%s%s", i ? ", " : "", core->name);
        if (pmu->cores.count > 1)
            buffer_format(&text, " (CPUs %s)", core->cpus.text);
    }
    snprintf(facts->pmus, sizeof facts->pmus, "%s", buffer_text(&text));
    buffer_free(&text);
}

static void gather_process(DoctorFacts *facts) {
    facts->user = getuid();
    facts->capabilities = capabilities_at_start();
    facts->filtered = prctl(PR_GET_SECCOMP, 0UL, 0UL, 0UL, 0UL) > 0;
    if (readlink("/proc/self/exe", facts->program, sizeof facts->program - 1) <= 0)
        snprintf(facts->program, sizeof facts->program, "pmutop");
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    facts->descriptor_limit = limit.rlim_max;
    Procfs procfs;
    facts->foreign_proc = procfs_open(&procfs, NULL) != 0 || procfs.foreign;
    procfs_close(&procfs);
}

void doctor_gather(const Pmu *pmu, DoctorFacts *facts) {
    *facts = (DoctorFacts){.restriction = pmu->restriction, .kernel_allowed = pmu->kernel_allowed};
    gather_machine(pmu, facts);
    gather_process(facts);
    struct utsname system = {0};
    uname(&system);
    snprintf(facts->kernel, sizeof facts->kernel, "%s %s", system.release, system.machine);
    Line line;
    facts->has_paranoid = sysfs_line(&line, pmu->root, "/proc/sys/kernel/perf_event_paranoid");
    facts->paranoid = strtol(line.text, NULL, 10);
    sysfs_line(&line, pmu->root, "/proc/sys/kernel/nmi_watchdog");
    facts->watchdog = strtol(line.text, NULL, 10) != 0;
}
