#include "machine/parsers.h"

#include "base/alloc.h"
#include "base/text.h"
#include "proc/parse/parse.h"

#include <stdlib.h>
#include <string.h>

/* A line is a name, a type and the number. */
static bool parse_kstat(const char *text, const char *name, uint64_t *number) {
    const char *rest = parse_find_field(text, name);
    return rest && parse_unsigned(&rest, number) && parse_unsigned(&rest, number);
}

bool parse_arcstats(const char *text, Value figures[FIGURE_COUNT]) {
    uint64_t size, least, most;
    if (!parse_kstat(text, "size", &size) || !parse_kstat(text, "c_min", &least) ||
        !parse_kstat(text, "c_max", &most))
        return false;
    figures[FIGURE_ARC_SIZE] = (Value){(double)size, 0};
    figures[FIGURE_ARC_LEAST] = (Value){(double)least, 0};
    figures[FIGURE_ARC_MOST] = (Value){(double)most, 0};
    return true;
}

bool parse_zswap(const char *meminfo, Value figures[FIGURE_COUNT]) {
    uint64_t used, stored;
    if (!parse_field(meminfo, "Zswap", &used) || !parse_field(meminfo, "Zswapped", &stored))
        return false;
    figures[FIGURE_ZSWAP_USED] = (Value){1024 * (double)used, 0};
    figures[FIGURE_ZSWAP_STORED] = (Value){1024 * (double)stored, 0};
    return true;
}

bool parse_file_nr(const char *text, Value figures[FIGURE_COUNT]) {
    enum { ALLOCATED, FREE, MOST, FIELDS };
    uint64_t fields[FIELDS];
    /* pmutop has this file open, so a count of 0 means a sandbox that does not count files. */
    if (!parse_numbers(text, fields, FIELDS) || fields[ALLOCATED] <= fields[FREE])
        return false;
    figures[FIGURE_FILES_OPEN] = (Value){(double)(fields[ALLOCATED] - fields[FREE]), 0};
    figures[FIGURE_FILES_MOST] = (Value){(double)fields[MOST], 0};
    return true;
}

bool parse_stalls(const char *text, const char *line, Value averages[STALL_WINDOWS]) {
    static const char *const keys[STALL_WINDOWS] = {"avg10=", "avg60=", "avg300="};
    const char *rest = parse_find_field(text, line);
    Value shares[STALL_WINDOWS];
    for (size_t i = 0; i < STALL_WINDOWS; i++) {
        if (!rest || !text_starts_with(rest, keys[i]))
            return false;
        const char *number = rest + strlen(keys[i]);
        char *end;
        shares[i] = (Value){strtod(number, &end) / 100, 0};
        if (end == number || *end != ' ' || !(shares[i].number >= 0 && shares[i].number <= 1))
            return false;
        rest = end + 1;
    }
    memcpy(averages, shares, sizeof shares);
    return true;
}

/* Returns -1 if the key is missing. */
static double supply_number(const char *text, const char *key) {
    const char *value = strstr(text, key);
    uint64_t number;
    if (!value)
        return -1;
    value += strlen(key);
    return parse_unsigned(&value, &number) ? (double)number : -1;
}

bool parse_battery(const char *text, Battery *battery) {
    if (strstr(text, "_SCOPE=Device\n") || strstr(text, "_PRESENT=0\n"))
        return false;
    const double energy = supply_number(text, "SUPPLY_ENERGY_FULL=");
    const double charge = supply_number(text, "SUPPLY_CHARGE_FULL=");
    const double volts = supply_number(text, "SUPPLY_VOLTAGE_MIN_DESIGN=") / 1e6;
    /* Pairs of the present and the full level, in order of preference. */
    const double levels[][2] = {{supply_number(text, "SUPPLY_ENERGY_NOW="), energy},
                                {supply_number(text, "SUPPLY_CHARGE_NOW="), charge},
                                {supply_number(text, "SUPPLY_CAPACITY="), 100}};
    for (size_t i = 0; i < LENGTH(levels); i++) {
        if (levels[i][0] < 0 || levels[i][1] <= 0)
            continue;
        *battery = (Battery){
            .charge = levels[i][0] < levels[i][1] ? levels[i][0] / levels[i][1] : 1,
            .energy = charge > 0 && volts > 0 ? charge * volts : 0,
            .flow = (strstr(text, "_STATUS=Charging\n") != NULL) -
                    (strstr(text, "_STATUS=Discharging\n") != NULL),
        };
        if (energy > 0)
            battery->energy = energy;
        return true;
    }
    return false;
}

bool parse_next_cpu_speed(const char **text, uint64_t *cpu, double *hertz) {
    bool numbered = false;
    for (const char *end; (end = strchr(*text, '\n'));) {
        const char *line = *text;
        const char *value = memchr(line, ':', (size_t)(end - line));
        *text = end + 1;
        if (!value)
            continue;
        value++;
        if (text_starts_with(line, "processor") || text_starts_with(line, "cpu number"))
            numbered = parse_unsigned(&value, cpu);
        /* x86 and s390 write "cpu MHz", LoongArch "CPU MHz", and POWER "clock". */
        if (!numbered ||
            !(strncasecmp(line, "cpu MHz", 7) == 0 || text_starts_with(line, "clock\t")))
            continue;
        *hertz = 1e6 * strtod(value, NULL);
        if (*hertz > 0 && *hertz < 1e12)
            return true;
    }
    return false;
}
