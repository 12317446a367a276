#include "table/profile/data_sums.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "model/reach.h"

#include <stdlib.h>
#include <string.h>

enum {
    ITEMS_MAX = 4096, /* Past this many, new data counts as untraced. */
    USERS_MAX = 1024,
    KEPT_ADDRESSES = 1024,
    PAGE_BYTES = 1 << SMALL_PAGE_BITS,
    WAITS_ONE_IN = 5, /* With this much waiting, the reach is that of the accesses that waited. */
    POPULAR_LINE = 3, /* Samples, of those that are kept. */
    POPULAR_PAGE = 12,
};

/* A uniform random sample of all the addresses that were added. */
typedef struct {
    uint64_t *items;
    size_t count, capacity;
    uint64_t added;
} Reservoir;

typedef struct {
    HotData row;
    uint64_t start_ticks;
    Reservoir all, far;
    Map users; /* The weight of each function, by its index. */
} DataSum;

/* The choice looks random, but the same samples always give the same profile. */
static void reservoir_add(Reservoir *reservoir, uint64_t address) {
    uint64_t mixed = ++reservoir->added * 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15;
    size_t place = (size_t)((mixed >> 16) % reservoir->added);
    if (reservoir->count < KEPT_ADDRESSES) {
        place = reservoir->count++;
        RESERVE(reservoir->items, reservoir->capacity, reservoir->count);
    }
    if (place < reservoir->count)
        reservoir->items[place] = address;
}

/* All elements of an array are one row: "nodes[3].next" is "nodes[].next", and "table[3]" is
 * "table". */
static void add_row_name(const SampleAccess *access, Buffer *name) {
    buffer_add(name, access->name);
    size_t named = name->length;
    bool in_index = false;
    for (const char *at = access->field; *at && *at != '+'; at++) {
        in_index = in_index && *at != ']';
        if (!in_index)
            buffer_append(name, at, 1);
        in_index = in_index || *at == '[';
        named = in_index || *at == ']' ? named : name->length;
    }
    buffer_truncate(name, named);
}

static bool is_same_data(const void *value, const void *wanted) {
    const DataSum *a = value;
    const DataSum *b = wanted;
    return a->row.pid == b->row.pid && a->start_ticks == b->start_ticks &&
           a->row.kind == b->row.kind && strcmp(a->row.name, b->row.name) == 0;
}

/* NULL if it is new and there is no room. */
static DataSum *find_item(DataSums *sums, StackTable *texts, const SampledTask *task,
                          const SampleAccess *access) {
    Buffer name = {0};
    add_row_name(access, &name);
    const DataSum wanted = {.row = {.name = buffer_text(&name),
                                    .pid = task->process.pid,
                                    .id = (uint32_t)sums->items.count,
                                    .kind = access->facts.kind},
                            .start_ticks = task->process.start_ticks};
    const uint64_t key =
        map_probe(&sums->items, map_hash_text(wanted.row.name) + ((uint64_t)wanted.row.pid << 32),
                  is_same_data, &wanted);
    DataSum *item = map_get(&sums->items, key);
    if (!item && sums->items.count < ITEMS_MAX) {
        item = alloc_copy(&wanted, 1, sizeof wanted);
        item->row.name = stack_table_text(texts, wanted.row.name);
        item->row.process_name = stack_table_text(texts, task->process_name);
        map_put(&sums->items, key, item);
    }
    buffer_free(&name);
    return item;
}

void data_sums_add(DataSums *sums, StackTable *texts, const SampleSet *set, const Sample *sample,
                   uint32_t function) {
    const AccessFacts *facts = &sample->access->facts;
    const SampledTask *task = &set->tasks[sample->task];
    const uint64_t weight = sample->weight.events;
    sums->waited += sample->weight.waited;
    sums->unjudged += (uint64_t)((double)weight * facts->unjudged);
    if (facts->kind == DATA_NONE)
        return;
    DataSum *item =
        facts->kind == DATA_UNKNOWN ? NULL : find_item(sums, texts, task, sample->access);
    if (!item) {
        sums->untraced += weight;
        return;
    }
    item->row.weight += weight;
    item->row.waited += sample->weight.waited;
    item->row.extent = facts->extent > item->row.extent ? facts->extent : item->row.extent;
    uint64_t *used = map_get(&item->users, function);
    if (!used && item->users.count < USERS_MAX)
        map_put(&item->users, function, used = alloc_array(1, sizeof *used));
    if (used)
        *used += weight;
    if (!facts->address)
        return;
    reservoir_add(&item->all, facts->address);
    if (facts->waited >= 0.5F)
        reservoir_add(&item->far, facts->address);
    if (facts->size && set->state.accesses != ACCESSES_OF_FAULTS)
        sharing_add(&sums->sharing, texts, task, sample);
}

/* The reach is estimated from collisions, so a few popular lines would hide a large table in the
 * same mapping, and are dropped. A page faults only once, so for faults the span is taken. */
static uint64_t reach_of(const DataSum *item, AccessSource source) {
    const bool waits =
        item->row.waited >= item->row.weight / WAITS_ONE_IN && item->far.count >= ADDRESSES_MIN;
    const Reservoir *reservoir = waits ? &item->far : &item->all;
    size_t count = reservoir->count;
    if (count < ADDRESSES_MIN)
        return 0;
    uint64_t *sorted = alloc_copy(reservoir->items, count, sizeof *sorted);
    addresses_sort(sorted, count);
    uint64_t reach = (sorted[count - 1] / PAGE_BYTES - sorted[0] / PAGE_BYTES + 1) * PAGE_BYTES;
    if (waits) {
        count = addresses_drop_popular(sorted, count, CACHE_LINE_BITS, POPULAR_LINE);
        count = addresses_drop_popular(sorted, count, SMALL_PAGE_BITS, POPULAR_PAGE);
    }
    if (source != ACCESSES_OF_FAULTS)
        reach = count >= ADDRESSES_MIN ? reach_estimate(sorted, count)
                                       : reach_estimate(reservoir->items, reservoir->count);
    free(sorted);
    return item->row.extent && item->row.extent < reach ? item->row.extent : reach;
}

static int by_function(const void *a, const void *b) {
    const HotFunction *left = ((const DataUser *)a)->function;
    const HotFunction *right = ((const DataUser *)b)->function;
    return (left > right) - (left < right);
}

static int heaviest_user_first(const void *a, const void *b) {
    const DataUser *left = a;
    const DataUser *right = b;
    return left->weight == right->weight  ? by_function(a, b)
           : left->weight < right->weight ? 1
                                          : -1;
}

/* Several places in JIT code can have become one function. */
static void add_users(const DataSum *item, HotFunction *const *functions, Arena *arena,
                      HotData *row) {
    DataUser *users = alloc_array(item->users.count + 1, sizeof *users);
    size_t count = 0;
    for (const MapSlot *slot = item->users.slots; slot < item->users.slots + item->users.capacity;
         slot++)
        if (slot->value && functions[slot->key])
            users[count++] = (DataUser){functions[slot->key], *(const uint64_t *)slot->value};
    qsort(users, count, sizeof *users, by_function);
    for (size_t i = 0; i < count; i++)
        if (row->user_count && users[row->user_count - 1].function == users[i].function)
            users[row->user_count - 1].weight += users[i].weight;
        else
            users[row->user_count++] = users[i];
    qsort(users, row->user_count, sizeof *users, heaviest_user_first);
    row->users = arena_copy(arena, users, (row->user_count + 1) * sizeof *users);
    free(users);
}

static int heaviest_data_first(const void *a, const void *b) {
    const HotData *left = a;
    const HotData *right = b;
    if (left->weight != right->weight)
        return left->weight < right->weight ? 1 : -1;
    return (left->id > right->id) - (left->id < right->id);
}

void data_sums_build(const DataSums *sums, const SamplingState *state,
                     HotFunction *const *functions, Arena *arena, Profile *profile) {
    DataProfile *data = &profile->data;
    *data = (DataProfile){state->accesses, .untraced = sums->untraced, .waited = sums->waited,
                          .unjudged = sums->unjudged};
    memcpy(data->caches, state->caches, sizeof data->caches);
    HotData *rows = alloc_array(sums->items.count + 1, sizeof *rows);
    for (size_t i = 0; i < sums->items.capacity; i++) {
        const DataSum *item = sums->items.slots[i].value;
        if (!item)
            continue;
        HotData *row = &rows[data->count++];
        *row = item->row;
        row->reach = reach_of(item, data->source);
        add_users(item, functions, arena, row);
        data->several_processes |= row->pid != rows->pid;
    }
    qsort(rows, data->count, sizeof *rows, heaviest_data_first);
    data->items = arena_copy(arena, rows, (data->count + 1) * sizeof *rows);
    free(rows);
    sharing_build(&sums->sharing, profile->weight, arena, data);
}

void data_sums_free(DataSums *sums) {
    for (size_t i = 0; i < sums->items.capacity; i++) {
        DataSum *item = sums->items.slots[i].value;
        if (!item)
            continue;
        free(item->all.items);
        free(item->far.items);
        map_free_values(&item->users);
    }
    map_free_values(&sums->items);
    sharing_free(&sums->sharing);
}
