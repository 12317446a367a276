#include "history/encoder.h"

#include "base/alloc.h"
#include "history/fields.h"
#include "history/sample_encoder.h"
#include "model/selection.h"

#include <stdio.h>
#include <stdlib.h>

enum { STRETCH_BYTES_MIN = 512 * 1024, STRETCH_BYTES_FACTOR = 4 };

/* An item of a frame's list of tasks. The next frame is encoded against it. */
typedef struct {
    const Task *process; /* A reference, which keeps `task` alive. */
    const Task *task;    /* For ROLE_DEPARTED, the process. */
    TaskRole role;
} EncodedTask;

typedef struct {
    EncodedTask *items;
    size_t count, capacity;
} EncodedList;

struct FrameEncoder {
    Packer packer;
    SampleEncoder samples;
    size_t stretch_limit;
    size_t frames, whole_bytes, change_bytes; /* Of this stretch. */
    const Task *blank;

    size_t event_count;
    Conditions conditions;
    Snapshot snapshot; /* Only its own fields are valid, and not its lists. */
    Cpu *cpus;
    size_t cpu_count;
    EncodedList known, earlier; /* Of this frame so far, and of the one before. */
    size_t passed;              /* How many items of `earlier` this frame has dealt with. */
    size_t kept;                /* Unchanged tasks for which no step has been written yet. */
};

FrameEncoder *encoder_open(size_t stretch_frames) {
    FrameEncoder *encoder = alloc_array(1, sizeof *encoder);
    encoder->stretch_limit = stretch_frames;
    encoder->blank = fields_blank_task();
    return encoder;
}

static void reset(FrameEncoder *encoder) {
    for (size_t i = 0; i < encoder->known.count; i++)
        task_release(encoder->known.items[i].process);
    encoder->known.count = encoder->cpu_count = 0;
    encoder->frames = encoder->change_bytes = 0;
    encoder->conditions = (Conditions){0};
    encoder->snapshot = (Snapshot){0};
}

void encoder_close(FrameEncoder *encoder) {
    if (!encoder)
        return;
    reset(encoder);
    task_release(encoder->blank);
    packer_free(&encoder->packer);
    sample_encoder_free(&encoder->samples);
    free(encoder->cpus);
    free(encoder->known.items);
    free(encoder->earlier.items);
    free(encoder);
}

/* These two return whether anything differed. */

static bool pack_usage(Packer *packer, const Usage *old, const Usage *new) {
    bool any = old->counted != new->counted;
    const size_t held = old->summed != new->summed ? ACTIVITY_COUNT : ACTIVITY_FIRST_SUMMED;
    for (size_t id = 0; id < held; id++)
        any |= fields_pack(packer, RECORD_ACTIVITY, usage_activity(old, id),
                           usage_activity(new, id), id + 1);
    pack_number(packer, 0);
    fields_pack_events(packer, old->counted ^ new->counted);
    for (EventSet rest = new->counted; rest; rest &= rest - 1) {
        static const Count none;
        const size_t event = events_first(rest);
        const Count *before = usage_count(old, event);
        any |= fields_pack(packer, RECORD_COUNT, before ? before : &none, usage_count(new, event),
                           event + 1);
    }
    pack_number(packer, 0);
    return any;
}

static bool pack_changes(Packer *packer, const Task *old, const Task *new) {
    static const Extras none;
    bool any = fields_pack(packer, RECORD_TASK, old, new, 0);
    pack_number(packer, new->extras != NULL);
    if (new->extras) {
        any |= !old->extras;
        any |=
            fields_pack(packer, RECORD_EXTRAS, old->extras ? old->extras : &none, new->extras, 0);
    }
    return pack_usage(packer, &old->usage, &new->usage) || any;
}

/* The format has a process's departed totals as a task of their own, which is made in `scratch`. */
static const Task *frame_task(EncodedTask known, Task *scratch) {
    if (known.role != ROLE_DEPARTED)
        return known.task;
    *scratch = (Task){.usage = *known.task->departed};
    return scratch;
}

static void pack_step(FrameEncoder *encoder, ListStep step, uint64_t argument) {
    if (encoder->kept > 0)
        pack_number(&encoder->packer, encoder->kept << LIST_BITS | LIST_KEEP);
    encoder->kept = 0;
    pack_number(&encoder->packer, argument << LIST_BITS | step);
}

static void drop_until(FrameEncoder *encoder, size_t end) {
    if (end > encoder->passed)
        pack_step(encoder, LIST_DROP, end - encoder->passed);
    for (; encoder->passed < end; encoder->passed++)
        task_release(encoder->earlier.items[encoder->passed].process);
}

static bool belongs_to_process(TaskRole role) {
    return role == ROLE_THREAD || role == ROLE_DEPARTED;
}

/* A frame cannot remove a task's extras, so a task that has lost them is written anew. */
static bool is_same_task(EncodedTask old, EncodedTask new) {
    return old.role == new.role &&task_key_equal(old.task->key, new.task->key) &&
           (new.task->extras || !old.task->extras);
}

/* Looks for the task in the last frame's list, and drops the tasks before it. Tasks keep their
 * order, so the search is short. A task that is not found is simply written in full. */
static bool find_earlier(FrameEncoder *encoder, EncodedTask task) {
    const EncodedList *earlier = &encoder->earlier;
    for (size_t i = encoder->passed; i < earlier->count; i++) {
        if (is_same_task(earlier->items[i], task)) {
            drop_until(encoder, i);
            return true;
        }
        if (task.task->born ||
            (belongs_to_process(task.role) && !belongs_to_process(earlier->items[i].role)))
            break;
    }
    return false;
}

/* Writes the LIST_CHANGE step first, and removes it again if no field turns out to differ. */
static void pack_changed(FrameEncoder *encoder, EncodedTask old, EncodedTask new) {
    const size_t length = encoder->packer.bytes.length;
    const size_t kept = encoder->kept;
    Task scratch[2];
    pack_step(encoder, LIST_CHANGE, 0);
    if (pack_changes(&encoder->packer, frame_task(old, &scratch[0]), frame_task(new, &scratch[1])))
        return;
    buffer_truncate(&encoder->packer.bytes, length);
    encoder->kept = kept + 1;
}

static void pack_task(FrameEncoder *encoder, const Task *process, const Task *task, TaskRole role) {
    const EncodedTask new = {process, task, role};
    const EncodedTask *next = &encoder->earlier.items[encoder->passed];
    if (encoder->passed < encoder->earlier.count && next->task == task && next->role == role) {
        /* A record never changes, so the same record needs no comparing. */
        encoder->kept++;
        encoder->passed++;
    } else if (find_earlier(encoder, new)) {
        const EncodedTask old = encoder->earlier.items[encoder->passed++];
        pack_changed(encoder, old, new);
        task_hold(process);
        task_release(old.process);
    } else {
        Task scratch;
        pack_step(encoder, LIST_ADD, role);
        pack_changes(&encoder->packer, encoder->blank, frame_task(new, &scratch));
        task_hold(process);
    }
    EncodedList *known = &encoder->known;
    if (known->count == known->capacity)
        RESERVE(known->items, known->capacity, known->count + 1);
    known->items[known->count++] = new;
}

static void pack_tasks(FrameEncoder *encoder, const FrameInput *input) {
    const Needs *needs = input->needs;
    const EncodedList spare = encoder->earlier;
    encoder->earlier = encoder->known;
    encoder->known = spare;
    encoder->known.count = encoder->passed = 0;
    RESERVE(encoder->earlier.items, encoder->earlier.capacity, 1);
    const TaskList *processes = &input->snapshot->processes;
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = task_list_walk(processes, i);
        if (!selection_covers(&needs->selection, process) && !process->summary)
            continue;
        pack_task(encoder, process, process, ROLE_PROCESS);
        if (process->departed)
            pack_task(encoder, process, process, ROLE_DEPARTED);
        if (needs->threads == THREADS_HIDDEN && !task_key_equal(process->key, needs->focus))
            continue;
        for (size_t j = 0; j < process->threads.count; j++)
            pack_task(encoder, process, process->threads.items[j], ROLE_THREAD);
    }
    const TaskList *processors = &input->snapshot->processors;
    for (size_t i = 0; i < processors->count; i++)
        pack_task(encoder, processors->items[i], processors->items[i], ROLE_PROCESSOR);
    drop_until(encoder, encoder->earlier.count);
    pack_step(encoder, LIST_KEEP, 0);
}

static void pack_events(Packer *packer, const FrameInput *input) {
    const Events *events = input->needs->events;
    pack_number(packer, events->count);
    for (size_t i = 0; i < events->count; i++) {
        pack_text(packer, schema_event_key(i, events->items[i].name).text);
        fields_pack(packer, RECORD_EVENT, &(Event){0}, &events->items[i], 0);
    }
    const size_t count = input->spellings ? input->spellings->count : 0;
    for (size_t i = 0; i < count && i < FRAME_SPELLINGS_MAX; i++) {
        pack_number(packer, input->spellings->items[i].event + 1);
        pack_text(packer, input->spellings->items[i].spec);
    }
    pack_number(packer, 0);
}

static void pack_conditions(FrameEncoder *encoder, const FrameInput *input) {
    const Needs *needs = input->needs;
    const EventSet countable = events_countable(needs->events);
    const Wants *wants = &needs->wants;
    Conditions conditions = {
        .role = (uint8_t)input->role,
        .wants = {.sources = wants->sources,
                  .events = wants->events | events_with_groups(wants->events & countable)},
        .threads = (uint8_t)needs->threads,
        .focus = needs->focus,
        .focus_events = needs->focus_events,
        .by_name = needs->selection.pid_count > 0 || needs->selection.command != 0,
        .kernel_counted = input->support->scope == SCOPE_USER_KERNEL,
        .off = input->support->off,
    };
    snprintf(conditions.obstacle, sizeof conditions.obstacle, "%s",
             input->support->obstacle ? input->support->obstacle : "");
    fields_pack(&encoder->packer, RECORD_CONDITIONS, &encoder->conditions, &conditions, 0);
    encoder->conditions = conditions;
}

static void pack_machine(FrameEncoder *encoder, const FrameInput *input) {
    Packer *packer = &encoder->packer;
    Snapshot snapshot = *input->snapshot;
    if (!selection_is_all(&input->needs->selection))
        snapshot.selective = true;
    fields_pack(packer, RECORD_SNAPSHOT, &encoder->snapshot, &snapshot, 0);
    encoder->snapshot = snapshot;

    const CpuList *cpus = &snapshot.system.cpus;
    const size_t count = cpus->count < FRAME_CPUS_MAX ? cpus->count : FRAME_CPUS_MAX;
    if (count != encoder->cpu_count) {
        free(encoder->cpus);
        encoder->cpus = alloc_array(count, sizeof(Cpu));
        encoder->cpu_count = count;
    }
    pack_number(packer, count);
    for (size_t i = 0; i < count; i++) {
        fields_pack(packer, RECORD_CPU, &encoder->cpus[i], &cpus->items[i], 0);
        encoder->cpus[i] = cpus->items[i];
    }

    for (size_t i = 0, packed = 0; i < snapshot.cgroup_count && packed < FRAME_CGROUPS_MAX; i++)
        if (snapshot.cgroups[i].seconds > 0 || snapshot.cgroups[i].parts)
            packed += fields_pack(packer, RECORD_CGROUP, &(Cgroup){0}, &snapshot.cgroups[i], 1);
    pack_number(packer, 0);
}

static bool whole_is_due(const FrameEncoder *encoder, const FrameInput *input) {
    return encoder->frames == 0 || encoder->frames >= encoder->stretch_limit ||
           input->needs->events->count != encoder->event_count ||
           (encoder->change_bytes > STRETCH_BYTES_MIN &&
            encoder->change_bytes > STRETCH_BYTES_FACTOR * encoder->whole_bytes);
}

Encoded encoder_encode(FrameEncoder *encoder, const FrameInput *input, bool whole) {
    Packer *packer = &encoder->packer;
    if (whole_is_due(encoder, input))
        whole = true;
    if (whole)
        reset(encoder);
    /* The room that a whole frame took is not needed again for a long while. */
    if (encoder->frames == 1)
        buffer_free(&packer->bytes);
    pack_begin(packer, whole);
    pack_number(packer, encoder->frames++);
    if (whole) {
        fields_pack_schema(packer);
        pack_events(packer, input);
        encoder->event_count = input->needs->events->count;
    }
    pack_conditions(encoder, input);
    pack_machine(encoder, input);
    pack_tasks(encoder, input);
    const SamplingRequest *sampling = &input->needs->sampling;
    const uint32_t leaves = input->needs->leaf_samples ? RUN_OF_LEAVES : 0;
    sample_encoder_add(&encoder->samples, input->snapshot, sampling->kept ? sampling->run : leaves,
                       whole, &packer->bytes);
    if (whole)
        encoder->whole_bytes = packer->bytes.length;
    else
        encoder->change_bytes += packer->bytes.length;
    return (Encoded){&packer->bytes, whole};
}
