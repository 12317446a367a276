#include "proc/parse/parse.h"

#include "base/alloc.h"
#include "base/text.h"

#include <string.h>

/* Guest time follows these, but is already part of user and nice. */
static const TimeKind field_kinds[] = {
    TIME_USER, TIME_NICE,      TIME_SYSTEM,    TIME_IDLE,
    TIME_IDLE, TIME_INTERRUPT, TIME_INTERRUPT, TIME_STEAL,
};

enum { FIELDS_MIN = 4, FIELD_IOWAIT = 4 };

static bool parse_ticks(const char *text, Cpu *cpu) {
    size_t count = 0;
    for (uint64_t ticks; count < LENGTH(field_kinds) && parse_unsigned(&text, &ticks); count++) {
        cpu->ticks[field_kinds[count]] += ticks;
        cpu->iowait_ticks = count == FIELD_IOWAIT ? ticks : cpu->iowait_ticks;
    }
    return count >= FIELDS_MIN && strchr(text, '\n');
}

bool parse_kernel_stat(const char *text, KernelStat *stat) {
    *stat = (KernelStat){.cpus = stat->cpus, .cpu_capacity = stat->cpu_capacity};
    if (!text_starts_with(text, "cpu ") || !parse_ticks(text + 3, &stat->all))
        return false;
    for (text = strchr(text, '\n') + 1; text_starts_with(text, "cpu");
         text = strchr(text, '\n') + 1) {
        uint64_t number;
        Cpu cpu = {0};
        text += 3;
        if (!parse_unsigned(&text, &number) || number > INT32_MAX - 1 || !parse_ticks(text, &cpu))
            return false;
        cpu.number = (int32_t)number;
        RESERVE(stat->cpus, stat->cpu_capacity, stat->cpu_count + 1);
        stat->cpus[stat->cpu_count++] = cpu;
    }
    parse_field(text, "btime", &stat->boot_time);
    parse_field(text, "processes", &stat->forks);
    parse_field(text, "procs_running", &stat->running);
    return true;
}
