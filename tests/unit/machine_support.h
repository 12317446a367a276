/* Plays a machine from tests/fixtures/machines, with a kernel that answers probes as that one's. */
#pragma once

#include "base/alloc.h"
#include "events/pmu.h"

#include <errno.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

typedef struct {
    char root[64];
    EventProbe *trial; /* Without one, every event that opens counts. */
    Pmu *pmu;
} Machine;

static inline void machine_write(const Machine *machine, const char *mode, const char *file,
                                 const char *line) {
    char *path = alloc_format("%s/%s", machine->root, file);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *stream = fopen(path, mode);
    assert_non_null(stream);
    fprintf(stream, "%s\n", line);
    fclose(stream);
    free(path);
}

static inline int machine_remove_file(const char *path, const struct stat *status, int kind,
                                      struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline void machine_clear(Machine *machine) {
    pmu_close(machine->pmu);
    if (*machine->root)
        nftw(machine->root, machine_remove_file, 8, FTW_DEPTH | FTW_PHYS);
    *machine = (Machine){0};
}

static inline void machine_add_part(const Machine *machine, const char *name) {
    char line[256];
    char directory[256] = "";
    char *path = alloc_format("tests/fixtures/machines/%s", name);
    FILE *fixture = fopen(path, "r");
    free(path);
    assert_non_null(fixture);
    while (fgets(line, sizeof line, fixture)) {
        line[strcspn(line, "\n")] = '\0';
        if (*line == '@') {
            machine_add_part(machine, line + 1);
            continue;
        }
        if (sscanf(line, "[%255[^]]", directory) == 1)
            continue;
        const size_t length = strcspn(line, " ");
        char *file = alloc_format("%s/%.*s", directory, (int)length, line);
        machine_write(machine, "a", file, line + length + (line[length] == ' '));
        free(file);
    }
    fclose(fixture);
}

static inline void machine_unpack(Machine *machine, const char *name) {
    machine_clear(machine);
    snprintf(machine->root, sizeof machine->root, "/tmp/pmutop-machine-XXXXXX");
    assert_non_null(mkdtemp(machine->root));
    machine_add_part(machine, name);
}

static inline int kernel_with_everything(const struct perf_event_attr *event) {
    (void)event;
    return 0;
}

static inline int any_group_fits(const struct perf_event_attr *members, size_t count,
                                 bool must_run) {
    (void)members, (void)count, (void)must_run;
    return 0;
}

static inline Pmu *machine_probe(Machine *machine, EventProbe *kernel, Scope scope, Notes off) {
    pmu_close(machine->pmu);
    EventProbe *trial = machine->trial ? machine->trial : kernel_with_everything;
    machine->pmu = pmu_open_at(machine->root, kernel, trial, any_group_fits, scope, off);
    return machine->pmu;
}

static inline Pmu *machine_play(void **state, const char *name, EventProbe *kernel) {
    machine_unpack(*state, name);
    return machine_probe(*state, kernel, SCOPE_WIDEST, 0);
}

static inline int machine_setup(void **state) {
    *state = alloc_array(1, sizeof(Machine));
    return 0;
}

static inline int machine_teardown(void **state) {
    machine_clear(*state);
    free(*state);
    return 0;
}

enum { L1D_READ_MISS = 0x10000, L1D_WRITE = 0x100, L1D_WRITE_MISS = 0x10100, LLC_MISS = 0x10002 };

static inline bool is_generic(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

static inline bool is_cache(const struct perf_event_attr *event, uint32_t config) {
    return event->type == PERF_TYPE_HW_CACHE && (uint32_t)event->config == config;
}

static inline int kernel_without_pmu(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_SOFTWARE ? 0 : ENOENT;
}

static inline int kernel_intel(const struct perf_event_attr *event) {
    const bool stalls = event->type == PERF_TYPE_HARDWARE &&
                        ((uint32_t)event->config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
                         (uint32_t)event->config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
    const bool on_atom = event->config >> 32 == 10;
    return stalls || is_cache(event, L1D_WRITE_MISS) || (on_atom && is_cache(event, L1D_READ_MISS))
               ? ENOENT
               : 0;
}

static inline int kernel_amd(const struct perf_event_attr *event) {
    return is_cache(event, L1D_WRITE) || is_cache(event, L1D_WRITE_MISS) ||
                   is_cache(event, LLC_MISS)
               ? ENOENT
               : 0;
}

/* Any raw code opens. */
static inline int kernel_qemu(const struct perf_event_attr *event) {
    const bool counted = event->type == PERF_TYPE_HARDWARE && event->config <= 1;
    return is_generic(event) && !counted ? ENOENT : 0;
}

static inline int kernel_paranoid_2(const struct perf_event_attr *event) {
    return event->exclude_kernel ? kernel_intel(event) : EACCES;
}

static inline int kernel_denying(const struct perf_event_attr *event) {
    (void)event;
    return EACCES;
}

static inline void assert_code(const Event *event, size_t core_type, uint32_t type,
                               uint64_t config) {
    assert_true(event->counted_on >> core_type & 1);
    assert_int_equal(event->codes[core_type].type, type);
    assert_int_equal(event->codes[core_type].config, config);
}

static inline void assert_has(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("expected '%s' in:\n%s", part, text);
}
