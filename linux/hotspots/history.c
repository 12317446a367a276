#include "hotspots/history.h"

#include "base/alloc.h"

#include <stdlib.h>

enum { EARLY_MAX = 100000, THREADS_MAX = 65536 };

void history_init(History *history, uint32_t pid, size_t ring_count) {
    *history = (History){.pid = pid, .awaiting_maps = true, .ring_count = ring_count};
    tally_init(&history->tally);
}

void history_free(History *history) {
    tally_free(&history->tally);
    address_space_free(&history->recorded);
    address_space_free(&history->initial);
    map_free_values(&history->early);
    map_free_values(&history->event_ids);
}

static void stop_awaiting_maps(History *history) {
    history->awaiting_maps = false;
    map_free_values(&history->early);
}

static bool add_mapping(History *history, AddressSpace *space, const Mapping *mapping) {
    Object *object = tally_object(&history->tally, mapping);
    const uint64_t offset = object->kind == OBJECT_FILE ? mapping->offset : mapping->start;
    if (address_space_map(space, (Region){mapping->start, mapping->end, offset, object}))
        return true;
    history->tally.caveats |= CAVEAT_TOO_MUCH;
    return false;
}

static void forget_initial_maps(History *history) {
    address_space_free(&history->initial);
    stop_awaiting_maps(history);
}

static void add_in_region(History *history, const Region *region, uint64_t address, Weight weight) {
    tally_add(&history->tally, region->object, address - region->start + region->offset, weight);
}

static void keep_early(History *history, uint64_t address, Weight weight) {
    Weight *kept = map_get(&history->early, address);
    if (!kept && history->early.count == EARLY_MAX)
        return;
    if (!kept) {
        kept = alloc_array(1, sizeof *kept);
        map_put(&history->early, address, kept);
    }
    kept->samples += weight.samples;
    kept->events += weight.events;
}

/* A thread that starts while sampling begins can both inherit an event and be given its own. Each
 * sees all that the thread does, so only one may count. */
static bool is_duplicate(History *history, const RingRecord *record, size_t ring) {
    uint64_t *ids = map_get(&history->event_ids, record->tid);
    if (!ids) {
        if (history->event_ids.count == THREADS_MAX)
            map_free_values(&history->event_ids);
        ids = alloc_array(history->ring_count, sizeof *ids);
        map_put(&history->event_ids, record->tid, ids);
    }
    if (!ids[ring])
        ids[ring] = record->event_id;
    return ids[ring] != record->event_id;
}

static void add_sample(History *history, const RingRecord *record) {
    Tally *tally = &history->tally;
    const uint64_t address = record->sample.address;
    const Weight weight = {1, record->sample.period};
    if (record->sample.mode != CPU_MODE_USER) {
        tally_add(tally, record->sample.mode == CPU_MODE_KERNEL ? tally->kernel : tally->unknown,
                  address, weight);
        return;
    }
    const Region *region = address_space_find(&history->recorded, address);
    if (!region)
        region = address_space_find(&history->initial, address);
    if (region) {
        add_in_region(history, region, address, weight);
        return;
    }
    tally_add(tally, tally->unknown, address, weight);
    if (history->awaiting_maps)
        keep_early(history, address, weight);
}

void history_apply(History *history, const RingRecord *record, size_t ring) {
    if (record->kind == RECORD_LOST)
        history->lost += record->lost;
    /* Before Linux 5.13, forked children inherit the events too. */
    if (record->pid != history->pid)
        return;
    switch (record->kind) {
    case RECORD_SAMPLE:
        if (!is_duplicate(history, record, ring))
            add_sample(history, record);
        break;
    case RECORD_MAPPING:
        if (!add_mapping(history, &history->recorded, &record->mapping))
            forget_initial_maps(history);
        break;
    case RECORD_EXEC:
        /* Maps that come later could be either program's, and the new one's are all recorded. */
        forget_initial_maps(history);
        address_space_free(&history->recorded);
        map_free_values(&history->event_ids);
        break;
    case RECORD_THREAD_EXIT:
        free(map_get(&history->event_ids, record->tid));
        map_remove(&history->event_ids, record->tid);
        break;
    case RECORD_THROTTLE:
        history->tally.caveats |= CAVEAT_THROTTLED;
        break;
    default:
        break;
    }
}

void history_set_maps(History *history, const char *maps) {
    if (!history->awaiting_maps || !*maps)
        return;
    Mapping mapping;
    while (mapping_next(&maps, &mapping))
        add_mapping(history, &history->initial, &mapping);
    Weight *unknown = &history->tally.unknown->rest.weight;
    for (size_t i = 0; i < history->early.capacity; i++) {
        const Weight *weight = history->early.slots[i].value;
        const uint64_t address = history->early.slots[i].key;
        const Region *region = weight ? address_space_find(&history->initial, address) : NULL;
        /* Where something was mapped after the sample, the maps may show the newcomer. */
        if (!region || address_space_find(&history->recorded, address))
            continue;
        unknown->samples -= weight->samples;
        unknown->events -= weight->events;
        add_in_region(history, region, address, *weight);
    }
    stop_awaiting_maps(history);
}

Caveats history_profile(History *history, Profile *profile) {
    profile->lost = history->lost;
    return tally_profile(&history->tally, profile) | (history->early.count ? CAVEAT_NO_MAPS : 0);
}
