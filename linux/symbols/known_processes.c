#include "symbols/known_processes.h"

static void forget(KnownProcess *process) {
    if (process->serial)
        target_process_close(&process->target);
    perf_map_free(&process->perf_map);
    *process = (KnownProcess){0};
}

KnownProcess *known_processes_find(KnownProcesses *processes, ProgramKey process) {
    KnownProcess *found = processes->items;
    for (size_t i = 1; i < KNOWN_PROCESSES_MAX && found->serial != process.serial; i++) {
        KnownProcess *each = &processes->items[i];
        if (each->serial == process.serial || each->last_used < found->last_used)
            found = each;
    }
    if (found->serial != process.serial) {
        forget(found);
        *found =
            (KnownProcess){.serial = process.serial, .target = target_process_open(process.pid)};
    }
    found->last_used = ++processes->uses;
    return found;
}

void known_processes_forget(KnownProcesses *processes, ProgramKey process) {
    for (size_t i = 0; i < KNOWN_PROCESSES_MAX; i++)
        if (processes->items[i].serial == process.serial)
            forget(&processes->items[i]);
}
