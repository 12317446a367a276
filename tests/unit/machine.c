/* The figures behind the meters, from text. */
#include "machine/devices.h"
#include "machine/parsers.h"
#include "model/snapshot.h"

#include "base/buffer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

typedef bool DeviceParser(const char *, DeviceList *);

/* Every counter of each named device is `amount`. */
static DeviceList devices(DeviceParser *parse, const char *const *names, int amount) {
    Buffer text = {0};
    buffer_add(&text, parse == parse_net_dev ? "Inter-|\n face |\n" : "");
    for (; *names; names++) {
        buffer_format(&text, parse == parse_net_dev ? "%6s:" : "   8   0 %s ", *names);
        for (int i = 0; i < 16; i++)
            buffer_format(&text, "%d%c", amount, i < 15 ? ' ' : '\n');
    }
    DeviceList list = {0};
    assert_true(parse(text.data, &list));
    buffer_free(&text);
    return list;
}

static DeviceDeltas deltas_between(DeviceList before, DeviceList after) {
    const DeviceDeltas deltas = devices_deltas(&before, &after);
    free(before.items);
    free(after.items);
    return deltas;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void assert_counted(DeviceParser *parse, const char *const *names, int count, Notes notes) {
    const DeviceDeltas deltas =
        deltas_between(devices(parse, names, 10), devices(parse, names, 11));
    assert_int_equal(deltas.sums[2], count);
    assert_int_equal(deltas.most[2], count > 0);
    assert_int_equal(deltas.notes, notes);
}

static void a_request_is_counted_on_one_disk_only(void **state) {
    (void)state;
    assert_counted(parse_diskstats,
                   NAMES("loop0", "loop0p1", "sda", "sda1", "sda12", "dm-0", "md127", "md127p1",
                         "zram0", "zd16", "bcache0", "drbd0"),
                   1, 0);
    assert_counted(parse_diskstats, NAMES("sda", "sdaa", "sdaa1"), 2, 0);
    assert_counted(parse_diskstats,
                   NAMES("nvme0n1", "nvme0n1p1", "nvme0n10", "mmcblk0", "mmcblk0p2"), 3, 0);
    assert_counted(parse_diskstats, NAMES("nvme0c0n1", "nvme0n1", "nvme0n1p1", "nvme0c1n1"), 2, 0);
    assert_counted(parse_diskstats, NAMES("xvda1", "xvda2"), 2, 0);
}

static void a_packet_is_counted_on_one_interface_only(void **state) {
    (void)state;
    assert_counted(parse_net_dev,
                   NAMES("lo", "eth0", "eth0.100", "wlp3s0", "bond0", "br-4f", "docker0", "veth12",
                         "wg0", "cali7"),
                   2, 0);
    assert_counted(parse_net_dev, NAMES("lo"), 0, 0);
    assert_counted(parse_net_dev, NAMES("lo", "tap0"), 1, 0);
    assert_counted(parse_net_dev, NAMES("lo", "tap0", "wg0"), 2, NOTE_APPROXIMATE);
}

static void a_busy_veth_of_unknown_purpose_marks_a_containers_traffic(void **state) {
    (void)state;
    for (DeviceRank rank = RANK_CONTAINER; rank <= RANK_HARDWARE; rank++) {
        const DeviceList before = devices(parse_net_dev, NAMES("eth0", "data"), 10);
        const DeviceList after = devices(parse_net_dev, NAMES("eth0", "data"), 11);
        after.items[0].rank = rank;
        after.items[1].rank = RANK_LINKED;
        const DeviceDeltas deltas = deltas_between(before, after);
        assert_int_equal(deltas.sums[LINK_BYTES_IN], 1);
        assert_int_equal(deltas.notes, rank == RANK_CONTAINER ? NOTE_APPROXIMATE : 0);
    }
}

static void a_device_that_comes_goes_or_restarts_makes_no_spike(void **state) {
    (void)state;
    const char *const *one = NAMES("sdb"), *const *two = NAMES("sda", "sdb");
    DeviceDeltas deltas =
        deltas_between(devices(parse_diskstats, one, 1000), devices(parse_diskstats, two, 1002));
    assert_int_equal(deltas.sums[DISK_READ_BYTES], 1024);
    assert_int_equal(deltas.notes, NOTE_PARTIAL);
    deltas =
        deltas_between(devices(parse_diskstats, two, 1000), devices(parse_diskstats, one, 1002));
    assert_int_equal(deltas.sums[DISK_READ_BYTES], 1024);
    assert_int_equal(deltas.notes, NOTE_PARTIAL);
    deltas = deltas_between(devices(parse_diskstats, one, 1000), devices(parse_diskstats, one, 5));
    assert_int_equal(deltas.sums[DISK_READ_BYTES], 0);
    assert_int_equal(deltas.notes, NOTE_PARTIAL);
}

static void each_counter_comes_from_its_own_field(void **state) {
    (void)state;
    DeviceList list = {0};
    assert_true(parse_diskstats(" 254 0 vda 1 2 3 4 5 6 7 8 9 10 11\n", &list));
    assert_memory_equal(list.items[0].counters, ((uint64_t[]){1536, 3584, 10, 0}), 32);
    assert_true(parse_net_dev("\n\n  eth0:1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n", &list));
    assert_memory_equal(list.items[0].counters, ((uint64_t[]){1, 9, 2, 10}), 32);
    assert_false(parse_diskstats("", &list));
    assert_false(parse_diskstats(" 254 0 vda 1 2 3 4 5 6 7 8 9 10 11\n 254 16 vdb 1", &list));
    assert_false(parse_net_dev("\n\n  eth0: 1 2 3\n", &list));
    free(list.items);
}

static void only_what_zfs_can_give_back_is_cache(void **state) {
    (void)state;
    System system = {.memory = {.total = 800, .used = 700, .cache = 50}};
    assert_true(
        parse_arcstats("name type data\nl2_size 4 9\nc_min 4 100\nc_max 4 600\nsize 4 500\n",
                       system.machine.figures));
    assert_int_equal(system_memory(&system).used, 700);
    system.machine.facets = FACET_ARC;
    assert_int_equal(system_memory(&system).used, 300);
    assert_int_equal(system_memory(&system).cache, 450);
    system.machine.figures[FIGURE_ARC_SIZE].number = 60;
    assert_int_equal(system_memory(&system).used, 700);
    /* A container sees the host's cache beside its own memory. */
    system.machine.figures[FIGURE_ARC_SIZE].number = 5000;
    assert_int_equal(system_memory(&system).used, 700);
}

static void a_battery_gives_its_charge_in_whichever_unit_it_has(void **state) {
    (void)state;
    Battery battery;
    assert_true(
        parse_battery("POWER_SUPPLY_STATUS=Discharging\nPOWER_SUPPLY_ENERGY_FULL_DESIGN=90\n"
                      "POWER_SUPPLY_ENERGY_FULL=80\nPOWER_SUPPLY_ENERGY_NOW=20\n",
                      &battery));
    assert_true(battery.charge == 0.25 && battery.energy == 80 && battery.flow == -1);
    assert_true(
        parse_battery("POWER_SUPPLY_STATUS=Charging\nPOWER_SUPPLY_CAPACITY=50\n", &battery));
    assert_true(battery.charge == 0.5 && battery.energy == 0 && battery.flow == 1);
    assert_false(parse_battery("POWER_SUPPLY_SCOPE=Device\nPOWER_SUPPLY_CAPACITY=50\n", &battery));
    assert_false(parse_battery("POWER_SUPPLY_STATUS=Unknown\n", &battery));
}

static void each_architecture_gives_its_speed_in_its_own_words(void **state) {
    (void)state;
    static const char *const texts[] = {
        "processor\t: 3\ncpu MHz\t\t: 2300.000\n",
        "processor\t\t: 3\ncore\t\t\t: 0\nCPU MHz\t\t\t: 2300.00\n",
        "processor\t: 3\nclock\t\t: 2300.000000MHz\n",
        "processor 0: version = FF\n\ncpu number      : 3\ncpu MHz dynamic : 2300\n",
    };
    for (size_t i = 0; i < LENGTH(texts); i++) {
        const char *text = texts[i];
        uint64_t cpu;
        double hertz;
        assert_true(parse_next_cpu_speed(&text, &cpu, &hertz));
        assert_true(cpu == 3 && hertz == 2.3e9);
    }
}

static void stalls_are_shares_or_are_refused(void **state) {
    (void)state;
    static const char text[] = "some avg10=50.00 avg60=25.00 avg300=0.00 total=1\n"
                               "full avg10=12.50 avg60=0.00 avg300=nan total=1\n";
    Value averages[STALL_WINDOWS];
    assert_true(parse_stalls(text, "some", averages));
    assert_true(averages[0].number == 0.5 && averages[1].number == 0.25);
    assert_false(parse_stalls(text, "full", averages));
    assert_false(parse_stalls("some avg10=50.00 avg60=2", "some", averages));
}

static void a_mean_lacks_what_any_of_its_intervals_did(void **state) {
    (void)state;
    const MachineFigures earlier = {.facets = FACET_DISK,
                                    .figures[FIGURE_DISK_READ].notes = NOTE_PARTIAL};
    MachineFigures joined = {.facets = FACET_DISK | FACET_NETWORK};
    machine_join_notes(&joined, &earlier);
    assert_int_equal(machine_figure(&joined, FIGURE_DISK_READ).notes, NOTE_PARTIAL);
    assert_int_equal(machine_figure(&joined, FIGURE_DISK_BUSY).notes, 0);
    assert_true(value_missing(machine_figure(&joined, FIGURE_NETWORK_IN)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_is_counted_on_one_disk_only),
        cmocka_unit_test(a_packet_is_counted_on_one_interface_only),
        cmocka_unit_test(a_busy_veth_of_unknown_purpose_marks_a_containers_traffic),
        cmocka_unit_test(a_device_that_comes_goes_or_restarts_makes_no_spike),
        cmocka_unit_test(each_counter_comes_from_its_own_field),
        cmocka_unit_test(only_what_zfs_can_give_back_is_cache),
        cmocka_unit_test(a_battery_gives_its_charge_in_whichever_unit_it_has),
        cmocka_unit_test(a_mean_lacks_what_any_of_its_intervals_did),
        cmocka_unit_test(each_architecture_gives_its_speed_in_its_own_words),
        cmocka_unit_test(stalls_are_shares_or_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
