#include "history/decoder.h"

#include "base/alloc.h"
#include "history/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One item of a frame's list of tasks. Threads and departed totals are items of their own. */
typedef struct {
    const Task *task; /* A reference. */
    uint32_t role;
} FrameItem;

typedef struct {
    FrameItem *items;
    size_t count, capacity;
} FrameItemList;

struct FrameDecoder {
    const Events *reader_events;
    Unpacker unpacker;
    FileSchema schema;
    Decoded state;
    uint64_t expected; /* The place in its stretch of the frame that can follow; 0 for none. */
    Activities unrecorded;

    FrameItemList listed, earlier;
    /* The places in `listed` that the last frame added or changed, in rising order. */
    size_t *changed;
    size_t changed_count, changed_capacity;
    size_t counts; /* Of all the tasks. */
    Cpu *cpus;
    Cgroup *cgroups;
    size_t cgroup_capacity;
};

FrameDecoder *decoder_open(const Events *events) {
    FrameDecoder *decoder = alloc_array(1, sizeof *decoder);
    decoder->reader_events = events;
    return decoder;
}

Decoded *decoder_state(FrameDecoder *decoder) {
    return &decoder->state;
}

static void drop(FrameDecoder *decoder, const Task *task) {
    decoder->counts -= events_count(task->usage.counted);
    task_release(task);
}

static void drop_cgroups(FrameDecoder *decoder) {
    for (size_t i = 0; i < decoder->state.snapshot.cgroup_count; i++)
        shared_text_release(decoder->cgroups[i].path);
    decoder->state.snapshot.cgroup_count = 0;
}

static void reset(FrameDecoder *decoder) {
    for (size_t i = 0; i < decoder->listed.count; i++)
        drop(decoder, decoder->listed.items[i].task);
    decoder->listed.count = decoder->changed_count = 0;
    decoder->expected = 0;
    drop_cgroups(decoder);
    spelling_list_free(&decoder->state.spellings);
    decoder->state.snapshot = (Snapshot){0};
    decoder->state.conditions = (Conditions){0};
}

void decoder_close(FrameDecoder *decoder) {
    if (!decoder)
        return;
    reset(decoder);
    unpacker_free(&decoder->unpacker);
    free(decoder->listed.items);
    free(decoder->earlier.items);
    free(decoder->changed);
    free(decoder->cpus);
    free(decoder->cgroups);
    free(decoder);
}

static bool has_name(const Decoded *state, size_t event, const char *name) {
    bool found = strcmp(state->keys[event].text, name) == 0;
    for (size_t i = 0; !found && i < state->spellings.count; i++)
        found = state->spellings.items[i].event == event &&
                strcmp(state->spellings.items[i].spec, name) == 0;
    return found;
}

static void match_events(FrameDecoder *decoder) {
    Decoded *state = &decoder->state;
    const Events *own = decoder->reader_events;
    for (size_t event = 0; event < FRAME_EVENTS_MAX; event++)
        state->event_numbers[event] = -1;
    for (size_t i = 0; own && i < own->count; i++) {
        const EventKey key = schema_event_key(i, own->items[i].name);
        size_t event = 0;
        while (event < state->event_count &&
               (state->event_numbers[event] >= 0 || !has_name(state, event, key.text)))
            event++;
        if (event < state->event_count)
            state->event_numbers[event] = (int)i;
    }
    memcpy(decoder->schema.events, state->event_numbers, sizeof state->event_numbers);
}

static void unpack_preamble(FrameDecoder *decoder) {
    Unpacker *unpacker = &decoder->unpacker;
    Decoded *state = &decoder->state;
    fields_unpack_schema(unpacker, &decoder->schema);
    decoder->unrecorded =
        (Activities)~fields_renumber(UINT64_MAX, decoder->schema.words[VOCABULARY_ACTIVITIES]);
    state->event_count = unpack_count(unpacker, FRAME_EVENTS_MAX);
    for (size_t i = 0; i < state->event_count; i++) {
        snprintf(state->keys[i].text, sizeof state->keys[i].text, "%s", unpack_text(unpacker));
        state->events[i] = (Event){0};
        fields_unpack(unpacker, &decoder->schema, RECORD_EVENT, &state->events[i]);
    }
    for (size_t lead; (lead = unpack_count(unpacker, state->event_count));) {
        spelling_list_add(&state->spellings, unpack_text(unpacker), lead - 1);
        unpack_require(unpacker, state->spellings.count <= FRAME_SPELLINGS_MAX);
    }
    match_events(decoder);
}

static void unpack_machine(FrameDecoder *decoder) {
    Unpacker *unpacker = &decoder->unpacker;
    Snapshot *snapshot = &decoder->state.snapshot;
    fields_unpack(unpacker, &decoder->schema, RECORD_SNAPSHOT, snapshot);

    const size_t count = unpack_count(unpacker, FRAME_CPUS_MAX);
    if (count != snapshot->system.cpus.count) {
        free(decoder->cpus);
        decoder->cpus = alloc_array(count, sizeof(Cpu));
        snapshot->system.cpus = (CpuList){decoder->cpus, count};
    }
    for (size_t i = 0; i < count; i++) {
        Cpu *cpu = &decoder->cpus[i];
        fields_unpack(unpacker, &decoder->schema, RECORD_CPU, cpu);
        unpack_require(unpacker, cpu->number != INT32_MAX);
    }

    drop_cgroups(decoder);
    while (unpack_count(unpacker, snapshot->cgroup_count < FRAME_CGROUPS_MAX)) {
        RESERVE(decoder->cgroups, decoder->cgroup_capacity, snapshot->cgroup_count + 1);
        Cgroup *cgroup = &decoder->cgroups[snapshot->cgroup_count++];
        *cgroup = (Cgroup){.path = shared_text_new("")};
        fields_unpack(unpacker, &decoder->schema, RECORD_CGROUP, cgroup);
    }
    snapshot->cgroups = decoder->cgroups;
}

static void unpack_activities(FrameDecoder *decoder, Task *task) {
    for (size_t lead; (lead = unpack_count(&decoder->unpacker, WORDS_MAX));) {
        const int id = decoder->schema.words[VOCABULARY_ACTIVITIES][lead - 1];
        Activity unknown = {0};
        fields_unpack(&decoder->unpacker, &decoder->schema, RECORD_ACTIVITY,
                      id < 0 ? &unknown : usage_edit_activity(&task->usage, (size_t)id));
    }
}

static void unpack_counts(FrameDecoder *decoder, Task *task) {
    Unpacker *unpacker = &decoder->unpacker;
    const EventSet counted = task->usage.counted ^ fields_unpack_events(unpacker, &decoder->schema);
    decoder->counts += events_count(counted) - events_count(task->usage.counted);
    unpack_require(unpacker, decoder->counts <= FRAME_COUNTS_MAX);
    usage_keep_counts(&task->usage, counted);
    for (EventSet rest = counted & ~task->usage.counted; rest; rest &= rest - 1)
        *usage_edit_count(&task->usage, events_first(rest)) = (Count){0};
    for (size_t lead; (lead = unpack_count(unpacker, FRAME_EVENTS_MAX));) {
        const int event = decoder->schema.events[lead - 1];
        const bool wanted = event >= 0 && task_count(task, (size_t)event);
        Count unwanted = {0};
        fields_unpack(unpacker, &decoder->schema, RECORD_COUNT,
                      wanted ? usage_edit_count(&task->usage, (size_t)event) : &unwanted);
    }
}

/* A frame is untrusted, so this restores what the rest of the program assumes of a task. */
static void enforce_invariants(Task *task) {
    if (!task->user)
        task->user = shared_text_new("");
    task->replaced = task->replaced <= REPLACED_PROGRAM ? task->replaced : REPLACED_NOTHING;
    if (task->command && *task->command &&
        (task->program_start > task->program_end || task->program_end > strlen(task->command)))
        task->program_start = task->program_end = 0;
}

static void unpack_task(FrameDecoder *decoder, FrameItem *item) {
    Task *task = task_edit(&item->task);
    fields_unpack(&decoder->unpacker, &decoder->schema, RECORD_TASK, task);
    if (unpack_count(&decoder->unpacker, 1))
        fields_unpack(&decoder->unpacker, &decoder->schema, RECORD_EXTRAS, task_edit_extras(task));
    unpack_activities(decoder, task);
    unpack_counts(decoder, task);
    enforce_invariants(task);
}

static FrameItem new_item(const FrameDecoder *decoder, uint64_t role) {
    Task *task = fields_blank_task();
    for (size_t id = 0; id < ACTIVITY_COUNT; id++)
        if (decoder->unrecorded >> id & 1)
            *usage_edit_activity(&task->usage, id) =
                (Activity){.notes = NOTE_NOT_RECORDED, .total_notes = NOTE_NOT_RECORDED};
    return (FrameItem){.task = task, .role = role < UINT32_MAX ? (uint32_t)role : UINT32_MAX};
}

static FrameItem *add_items(FrameItemList *list, const FrameItem *listed, size_t count) {
    RESERVE(list->items, list->capacity, list->count + count);
    list->count += count;
    return memcpy(list->items + list->count - count, listed, count * sizeof *listed);
}

static void unpack_tasks(FrameDecoder *decoder) {
    Unpacker *unpacker = &decoder->unpacker;
    const FrameItemList earlier = decoder->listed;
    FrameItemList *listed = &decoder->listed;
    *listed = decoder->earlier;
    listed->count = decoder->changed_count = 0;
    decoder->earlier = earlier;
    size_t passed = 0;
    for (uint64_t lead; (lead = unpack_number(unpacker));) {
        const ListStep step = (ListStep)(lead & LIST_ADD);
        const uint64_t argument = lead >> LIST_BITS;
        const uint64_t taken = step == LIST_ADD ? 0 : step == LIST_CHANGE ? 1 : argument;
        if (taken > earlier.count - passed || listed->count > FRAME_TASKS_MAX) {
            unpacker->failed = true;
            break;
        }
        if (step == LIST_ADD || step == LIST_CHANGE) {
            RESERVE(decoder->changed, decoder->changed_capacity, decoder->changed_count + 1);
            decoder->changed[decoder->changed_count++] = listed->count;
        }
        if (step == LIST_ADD) {
            const FrameItem item = new_item(decoder, argument);
            unpack_task(decoder, add_items(listed, &item, 1));
        } else if (step == LIST_CHANGE) {
            unpack_task(decoder, add_items(listed, &earlier.items[passed], 1));
        } else if (step == LIST_KEEP) {
            add_items(listed, &earlier.items[passed], (size_t)taken);
        } else {
            for (size_t i = 0; i < taken; i++)
                drop(decoder, earlier.items[passed + i].task);
        }
        passed += (size_t)taken;
    }
    unpack_require(unpacker, passed == earlier.count);
    for (; passed < earlier.count; passed++)
        drop(decoder, earlier.items[passed].task);
}

bool decoder_decode(FrameDecoder *decoder, const Buffer *bytes) {
    Unpacker *unpacker = &decoder->unpacker;
    const bool whole = bytes->length > 0 && bytes->data[0] == 0;
    unpack_begin(unpacker, bytes, whole);
    const uint64_t place = unpack_number(unpacker);
    if (whole) {
        reset(decoder);
        unpack_preamble(decoder);
    }
    unpack_require(unpacker, whole || (place != 0 && place == decoder->expected));
    decoder->expected = place + 1;
    fields_unpack(unpacker, &decoder->schema, RECORD_CONDITIONS, &decoder->state.conditions);
    unpack_machine(decoder);
    unpack_tasks(decoder);
    decoder->state.unread_bytes = (size_t)(unpacker->end - unpacker->next);
    if (unpacker->failed)
        reset(decoder);
    return !unpacker->failed;
}

/* The process in `listed[0]`, with the threads and departed totals that follow it. The result is a
 * reference: to the decoder's own record if nothing follows. */
static const Task *assemble_process(const FrameItem *listed, const FrameItem *end) {
    const Task *process = task_hold(listed->task);
    for (const FrameItem *item = listed + 1; item < end && item->role != ROLE_PROCESS; item++) {
        if (item->role == ROLE_DEPARTED) {
            task_set_departed(task_edit(&process), &item->task->usage);
        } else if (item->role == ROLE_THREAD) {
            Task *whole = task_edit(&process);
            task_list_add(&whole->threads, task_copy(item->task, whole));
        }
    }
    return process;
}

static void add_to_draft(const FrameDecoder *decoder, size_t place, int32_t only, Snapshot *draft) {
    const FrameItem *item = &decoder->listed.items[place];
    if (item->role == ROLE_PROCESS && (!only || item->task->key.pid == only))
        task_list_add(&draft->processes,
                      assemble_process(item, decoder->listed.items + decoder->listed.count));
    else if (item->role == ROLE_PROCESSOR)
        task_list_add(&draft->processors, task_hold(item->task));
}

const Snapshot *decoder_snapshot(const FrameDecoder *decoder, int32_t only) {
    Snapshot draft = decoder->state.snapshot;
    for (size_t i = 0; i < decoder->listed.count; i++)
        add_to_draft(decoder, i, only, &draft);
    return snapshot_seal_and_release(&draft);
}

const Snapshot *decoder_changes(const FrameDecoder *decoder, int32_t only) {
    Snapshot draft = decoder->state.snapshot;
    const FrameItem *items = decoder->listed.items;
    size_t done = 0; /* The items before this place need no second look. */
    for (size_t i = 0; i < decoder->changed_count; i++) {
        size_t place = decoder->changed[i];
        /* A changed thread brings in its process, which is before it. */
        while (place > done && items[place].role != ROLE_PROCESS &&
               items[place].role != ROLE_PROCESSOR)
            place--;
        add_to_draft(decoder, place, only, &draft);
        done = decoder->changed[i] + 1;
    }
    return snapshot_seal_and_release(&draft);
}
