/* The files of /proc and /sys behind the meters. Every parser gets every input. */
#include "fuzz.h"

#include "machine/devices.h"
#include "machine/parsers.h"
#include "model/snapshot.h"

static void fuzz_devices(const char *text, bool (*parse)(const char *, DeviceList *)) {
    DeviceList list = {0};
    if (parse(text, &list)) {
        for (size_t i = 0; i < list.count; i++)
            REQUIRE(*list.items[i].name &&
                    memchr(list.items[i].name, 0, sizeof list.items[i].name));
        const DeviceDeltas deltas = devices_deltas(&list, &list);
        for (size_t i = 0; i < DEVICE_COUNTERS; i++)
            REQUIRE(deltas.sums[i] == 0);
    }
    free(list.items);
}

static void fuzz_figures(const char *text) {
    System system = {.memory = {.total = 1 << 30, .used = 1 << 29}, .machine.facets = FACET_ARC};
    Value *figures = system.machine.figures;
    parse_arcstats(text, figures);
    parse_zswap(text, figures);
    parse_file_nr(text, figures);
    parse_stalls(text, "some", &figures[FIGURE_STALL_IO]);
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        REQUIRE(figures[id].number >= 0 && (id < FIGURE_STALL_CPU || figures[id].number <= 1));
    const Memory memory = system_memory(&system);
    REQUIRE(memory.used <= 1 << 29 && memory.used + memory.cache == 1 << 29);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    fuzz_devices(text, parse_diskstats);
    fuzz_devices(text, parse_net_dev);
    fuzz_figures(text);
    Battery battery;
    if (parse_battery(text, &battery))
        REQUIRE(battery.charge >= 0 && battery.charge <= 1 && battery.energy >= 0);
    uint64_t cpu;
    double hertz;
    for (const char *rest = text; parse_next_cpu_speed(&rest, &cpu, &hertz);)
        REQUIRE(hertz > 0);
    free(text);
    return 0;
}
