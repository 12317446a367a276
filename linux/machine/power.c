#include "machine/power.h"

#include "machine/parsers.h"
#include "machine/sys_files.h"

#include <errno.h>
#include <string.h>

#define SUPPLIES "class/power_supply"
#define CPUFREQ "devices/system/cpu/cpu%d/cpufreq/"

static bool read_battery(Procfs *procfs, const char *name, Battery *battery) {
    return sys_read(procfs, SUPPLIES "/%s/type", name) == 0 &&
           strcmp(buffer_text(&procfs->text), "Battery\n") == 0 &&
           sys_read(procfs, SUPPLIES "/%s/uevent", name) == 0 &&
           parse_battery(buffer_text(&procfs->text), battery);
}

int power_read_batteries(Procfs *procfs, Value figures[FIGURE_COUNT]) {
    StringList supplies = {0};
    const int result = sys_list(procfs, SUPPLIES, "", &supplies);
    size_t count = 0, weighed = 0;
    double charges = 0, energy = 0, energy_full = 0;
    int flow = 0;
    for (size_t i = 0; i < supplies.count; i++) {
        Battery battery;
        if (!read_battery(procfs, supplies.items[i], &battery))
            continue;
        count++;
        weighed += battery.energy > 0;
        charges += battery.charge;
        energy += battery.charge * battery.energy;
        energy_full += battery.energy;
        flow = battery.flow ? battery.flow : flow;
    }
    string_list_free(&supplies);
    if (count == 0)
        return result ? result : -ENODEV;
    figures[FIGURE_BATTERY_CHARGE] =
        weighed == count ? (Value){energy / energy_full, 0}
                         : (Value){charges / (double)count, count > 1 ? NOTE_APPROXIMATE : 0};
    figures[FIGURE_BATTERY_FLOW] = (Value){flow, 0};
    return 0;
}

static Value read_kilohertz(Procfs *procfs, const Cpu *cpu, const char *file) {
    uint64_t kilohertz = 0;
    sys_number(procfs, &kilohertz, CPUFREQ "%s", cpu->number, file);
    return (Value){1000 * (double)kilohertz, kilohertz ? 0 : NOTE_UNSUPPORTED};
}

/* The fallback for a machine with no cpufreq driver, such as a VM. Its speed is often only the
 * nominal one. */
static void read_cpuinfo(Procfs *procfs, const CpuList *cpus, Value *each) {
    if (procfs_read(procfs, "cpuinfo") != 0)
        return;
    const char *text = buffer_text(&procfs->text);
    uint64_t number;
    double hertz;
    for (size_t i = 0; parse_next_cpu_speed(&text, &number, &hertz);) {
        while (i < cpus->count && (uint64_t)cpus->items[i].number < number)
            i++;
        if (i < cpus->count && (uint64_t)cpus->items[i].number == number)
            each[i] = (Value){hertz, NOTE_APPROXIMATE};
    }
}

int power_read_frequencies(Procfs *procfs, const CpuList *cpus, Value *each,
                           Value figures[FIGURE_COUNT]) {
    bool has_cpufreq = false;
    for (size_t i = 0; i < cpus->count; i++) {
        each[i] = read_kilohertz(procfs, &cpus->items[i], "scaling_cur_freq");
        has_cpufreq = has_cpufreq || !value_missing(each[i]);
    }
    if (!has_cpufreq)
        read_cpuinfo(procfs, cpus, each);
    size_t known = 0, lowest = 0, highest = 0;
    double sum = 0;
    for (size_t i = 0; i < cpus->count; i++) {
        if (value_missing(each[i]))
            continue;
        lowest = known == 0 || each[i].number < each[lowest].number ? i : lowest;
        highest = known == 0 || each[i].number > each[highest].number ? i : highest;
        sum += each[i].number;
        known++;
    }
    if (known == 0)
        return -ENODEV;
    const Notes notes = each[lowest].notes | (known < cpus->count ? NOTE_APPROXIMATE : 0);
    figures[FIGURE_FREQUENCY_MEAN] = (Value){sum / (double)known, notes};
    figures[FIGURE_FREQUENCY_LOWEST] = (Value){each[lowest].number, notes};
    figures[FIGURE_FREQUENCY_HIGHEST] = (Value){each[highest].number, notes};
    figures[FIGURE_FREQUENCY_LIMIT] =
        read_kilohertz(procfs, &cpus->items[highest], "cpuinfo_max_freq");
    return 0;
}
