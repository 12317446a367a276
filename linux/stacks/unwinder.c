#include "stacks/unwinder.h"

#include "data/lookup.h"
#include "stacks/runtime_search.h"

#include <stdlib.h>

enum {
    ADDRESSES_MAX = 512,
    WORD = sizeof(uint64_t),
    SET_SIZE_MAX = 2000000, /* Samples and stacks. A set grows so large only if nobody takes it. */
};

typedef enum { STACK_WALKING, STACK_NAMING, STACK_DONE } StackState;

struct PendingStack {
    size_t holders;
    StackState state;
    SampleOwner owner; /* It holds the memory map until it is done. */
    uint64_t data_address;
    DataLookup *lookup; /* Or NULL. */
    Weight owed;        /* What was charged before it was done, last at `owed_at`. */
    uint64_t owed_at;
    uint64_t taken_at; /* Nanoseconds on the steady clock. */
    StackWalk walk;
    FrameList frames;
    void *captured; /* By the reader of its runtime; or NULL. */
    bool cut;
    size_t after_gap; /* The index of the frame after the last mark of missing frames; or 0. */
    Buffer copy;      /* What the walk reads, once the sample has had to wait. */
    PendingStack *next;
};

/* What a virtual address turned out to be. */
typedef struct {
    bool ready;           /* Otherwise the symbolizer must be awaited. */
    CodeAddress *address; /* NULL if nothing is mapped there. */
    const UnwindRule *rule;
    const Region *region;
} Lookup;

void unwinder_init(Unwinder *unwinder, CallGraph call_graph, bool off_cpu) {
    *unwinder = (Unwinder){call_graph, off_cpu, .set = sample_set_new(), .set_number = 1};
    code_init(&unwinder->code);
}

PendingStack *pending_stack_hold(PendingStack *stack) {
    stack->holders++;
    return stack;
}

void pending_stack_release(PendingStack *stack) {
    if (!stack || --stack->holders)
        return;
    frame_list_free(&stack->frames);
    memory_map_release(stack->owner.map);
    data_lookup_release(stack->lookup);
    buffer_free(&stack->copy);
    free(stack->captured);
    free(stack);
}

void unwinder_free(Unwinder *unwinder) {
    while (unwinder->code.wanted.length) {
        const PendingRequest request = request_queue_pop(&unwinder->code.wanted);
        unwinder_take_reply(unwinder, &request, NULL);
    }
    for (PendingStack *stack = unwinder->waiting; stack; stack = unwinder->waiting) {
        unwinder->waiting = stack->next;
        pending_stack_release(stack);
    }
    sample_set_release(unwinder->set);
    map_free(&unwinder->set_tasks);
    sleep_objects_free(&unwinder->sleep_objects);
    code_free(&unwinder->code);
}

SampleSet *unwinder_take_set(Unwinder *unwinder) {
    SampleSet *set = unwinder->set;
    unwinder->set = sample_set_new();
    unwinder->set_number++;
    map_clear(&unwinder->set_tasks);
    return set;
}

/* The runtime is looked for once a round, since the mapping that shows it may come later. */
static CodeObject *find_jit_object(CodeCache *code, const SampleOwner *owner) {
    CodeObject *jit = code_jit_object(code, owner->process);
    if (jit && !jit->sampled && !jit->runtime)
        jit->runtime = memory_map_runtime(owner->map);
    if (jit) {
        jit->sampled = true;
        jit->ancestry = owner->ancestry;
    }
    return jit;
}

static Lookup look_up(CodeCache *code, const SampleOwner *owner, uint64_t virtual) {
    static const UnwindRule no_rule = {.kind = RULE_NONE};
    const Region *region = NULL;
    const bool ready = memory_map_find(owner->map, code, virtual, &region);
    if (!region)
        return (Lookup){.ready = ready};
    CodeObject *object = code_version(code, region->object, region->mapped_at, owner->process);
    if (!object)
        return (Lookup){0};
    if (region->mapped_at && region->mapped_at < object->written_at) {
        code->notices |= NOTICE_OVERWRITTEN;
        return (Lookup){true, &object->catch_all, &object->catch_all.rule, region};
    }
    CodeObject *jit = runtime_reader(object->runtime) ? find_jit_object(code, owner) : NULL;
    if (jit && !runtime_search(code, jit, owner->map))
        return (Lookup){0};
    CodeAddress *address =
        code_address(code, object, virtual - region->start + region->offset, owner->process);
    if (!address->known)
        return (Lookup){0};
    const bool anonymous = object == code->anonymous;
    jit = anonymous || address->outside_functions ? find_jit_object(code, owner) : NULL;
    if (!jit)
        return (Lookup){true, address, &address->rule, region};
    jit->unnamed_notices |= anonymous ? NOTICE_NO_PERF_MAP : object->notices;
    CodeAddress *compiled = code_address(code, jit, virtual, owner->process);
    if (!compiled->known)
        compiled->unnamed = stack_table_location(&jit->table, address->frames[0].location);
    return (Lookup){true, compiled, anonymous ? &no_rule : &address->rule, region};
}

/* Frame pointers seldom lead through the C library, so with only those a stack starts at main(). */
static bool is_outermost(const Unwinder *unwinder, Lookup found) {
    const FunctionRole role = found.address->role;
    const bool no_tables = unwinder->call_graph == CALL_GRAPH_FP || !UNWIND_REGISTER_MASK ||
                           found.address->object->notices & NOTICE_NO_TABLES;
    return found.rule->kind == RULE_OUTERMOST || role == ROLE_OUTERMOST ||
           (role == ROLE_ENTRY && no_tables);
}

/* Some runtimes' compilers use the frame pointer as any other register, or leave an older frame's
 * in it. It is followed through their code only if the user has asked for frame pointers, and the
 * process is known to keep them. */
static bool hides_callers(Unwinder *unwinder, Lookup found) {
    const CodeObject *jit = found.address->object;
    if (jit->kind != OBJECT_JIT || found.rule->kind != RULE_NONE ||
        !runtime_lacks_frame_pointers(jit->runtime) ||
        (unwinder->call_graph == CALL_GRAPH_FP && runtime_keeps_frame_pointers(jit->reading)))
        return false;
    unwinder->code.runtimes[jit->runtime].cut_in_code = true;
    return true;
}

static bool step(Unwinder *unwinder, StackWalk *walk, Lookup found) {
    if (hides_callers(unwinder, found))
        return false;
    const bool in_bare_vdso =
        found.address->object->kind == OBJECT_VDSO && found.rule->kind == RULE_NONE;
    return (in_bare_vdso && walk_leave_vdso(walk, found.region->start, found.region->end)) ||
           walk_step(walk, found.rule, unwinder->call_graph != CALL_GRAPH_DWARF);
}

/* Lets the reader of the process's runtime take a step, if the walk is in code without a file. It
 * returns false if that is not known yet. */
static bool step_in_runtime(Unwinder *unwinder, PendingStack *stack, RuntimeStep *result) {
    CodeCache *code = &unwinder->code;
    const Region *region = NULL;
    *result = STEP_FOREIGN;
    if (!memory_map_find(stack->owner.map, code, walk_address(&stack->walk), &region))
        return false;
    CodeObject *jit =
        region && region->object == code->anonymous ? find_jit_object(code, &stack->owner) : NULL;
    if (jit && !runtime_search(code, jit, stack->owner.map))
        return false;
    RuntimeProcess *process = jit ? code_runtime_process(code, stack->owner.process) : NULL;
    if (process && process->reader->step)
        *result = process->reader->step(process, &stack->walk, stack->taken_at,
                                        unwinder->call_graph != CALL_GRAPH_NONE, &stack->frames);
    return true;
}

/* Marks the frames that the last step passed over. The frame pointer that led past them may have
 * been any number, so what it led to is dropped unless the walk could go on from there. */
static void mark_gap(CodeCache *code, PendingStack *stack) {
    if (!stack->cut && stack->walk.skipped_frames) {
        frame_list_add(&stack->frames, &code->gap->catch_all);
        stack->after_gap = stack->frames.count;
    } else if (stack->cut && stack->after_gap && stack->frames.count < stack->after_gap + 2) {
        while (stack->frames.count >= stack->after_gap)
            stack->frames.items[--stack->frames.count]->object->holders--;
    }
    stack->walk.skipped_frames = false;
}

/* Returns false if it must wait for the symbolizer. */
static bool walk_on(Unwinder *unwinder, PendingStack *stack) {
    CodeCache *code = &unwinder->code;
    while (!stack->cut) {
        RuntimeStep stepped = STEP_FOREIGN;
        if (!step_in_runtime(unwinder, stack, &stepped))
            return false;
        if (stepped != STEP_FOREIGN) {
            if (unwinder->call_graph == CALL_GRAPH_NONE)
                break;
            stack->cut = stepped == STEP_LOST || stack->frames.count >= ADDRESSES_MAX;
            continue;
        }
        const Lookup found = look_up(code, &stack->owner, walk_address(&stack->walk));
        if (!found.ready)
            return false;
        if (found.address) {
            frame_list_add(&stack->frames, found.address);
        } else if (!stack->frames.count) {
            InitialMap *initial = stack->owner.map->initial;
            initial->missed = true;
            code->notices |= initial->state == MAPS_MISSING ? NOTICE_NO_MAPS : 0;
            frame_list_add(&stack->frames, &code->unknown->catch_all);
        }
        if (unwinder->call_graph == CALL_GRAPH_NONE ||
            (found.address && is_outermost(unwinder, found)))
            break;
        stack->cut = !found.address || stack->frames.count >= ADDRESSES_MAX ||
                     !step(unwinder, &stack->walk, found);
        mark_gap(code, stack);
    }
    return true;
}

static uint32_t task_index(Unwinder *unwinder, const SampledTask *task) {
    SampleSet *set = unwinder->set;
    const uint32_t *known = map_get(&unwinder->set_tasks, (uint32_t)task->thread);
    const SampledTask *last = known ? &set->tasks[*known] : NULL;
    if (last && task_key_equal(last->process, task->process) &&
        strcmp(last->thread_name, task->thread_name) == 0 &&
        strcmp(last->process_name, task->process_name) == 0)
        return *known;
    const uint32_t index = (uint32_t)set->task_count++;
    RESERVE(set->tasks, set->task_capacity, set->task_count);
    set->tasks[index] = *task;
    map_put(&unwinder->set_tasks, (uint32_t)task->thread,
            arena_copy(&set->table.arena, &index, sizeof index));
    return index;
}

/* Counts the sample as lost if there is no room for it. */
static bool is_worth_adding(SampleSet *set, Weight weight) {
    const bool full = set->count + set->table.stack_count >= SET_SIZE_MAX;
    set->lost += full ? weight.samples : 0;
    return !full && (weight.samples || weight.events);
}

static void add_sample(Unwinder *unwinder, const SampledTask *task, Sample sample, uint64_t time) {
    SampleSet *set = unwinder->set;
    sample.time = (double)time / 1e9;
    sample.task = task_index(unwinder, task);
    RESERVE(set->samples, set->capacity, set->count + 1);
    set->samples[set->count++] = sample;
}

static const Stack *push(StackTable *table, const Stack *caller, Location location) {
    return stack_table_push(table, caller, stack_table_location(table, &location));
}

void unwinder_charge_marker(Unwinder *unwinder, const SampledTask *task, const char *marker,
                            const char *const calls[2], const SleepCall *call, Weight weight,
                            uint64_t time) {
    if (!is_worth_adding(unwinder->set, weight))
        return;
    StackTable *table = &unwinder->set->table;
    const Stack *stack = push(table, NULL, location_marker(marker));
    for (size_t i = 0; i < 2; i++)
        if (calls[i])
            stack = push(
                table, stack,
                (Location){calls[i], unwinder->code.kernel->path, "", .kind = FUNCTION_KERNEL});
    stack = sleep_objects_push(&unwinder->sleep_objects, &unwinder->code, table, stack, call,
                               weight.events);
    add_sample(unwinder, task, (Sample){.stack = stack, .weight = weight}, time);
}

static const Stack *intern(Unwinder *unwinder, const PendingStack *stack) {
    StackTable *table = &unwinder->set->table;
    size_t first = 0;
    while (unwinder->off_cpu && first + 1 < stack->frames.count &&
           stack->frames.items[first]->role == ROLE_SCHEDULER)
        first++;
    /* Room is left for a marker and the thread's name. */
    size_t end = first;
    for (size_t depth = 2; end < stack->frames.count &&
                           (depth += stack->frames.items[end]->frame_count) <= STACK_DEPTH_MAX;)
        end++;
    const Stack *interned = stack->cut || end < stack->frames.count
                                ? push(table, NULL, location_marker(MARKER_CUT))
                                : NULL;
    while (end-- > first) {
        stack->frames.items[end]->object->shown = true;
        for (size_t i = 0; i < stack->frames.items[end]->frame_count; i++) {
            CodeFrame *frame = &stack->frames.items[end]->frames[i];
            if (frame->copied_for != unwinder->set_number)
                frame->copy = stack_table_location(table, frame->location);
            frame->copied_for = unwinder->set_number;
            interned = stack_table_push(table, interned, frame->copy);
        }
    }
    return interned;
}

void unwinder_charge(Unwinder *unwinder, PendingStack *stack, Weight weight, uint64_t time) {
    if (stack->state != STACK_DONE) {
        weight_add(&stack->owed, weight);
        stack->owed_at = time;
    } else if (is_worth_adding(unwinder->set, weight)) {
        Sample sample = {.stack = intern(unwinder, stack),
                         .weight = weight,
                         .data_address = stack->data_address};
        sample.stack =
            sleep_objects_push(&unwinder->sleep_objects, &unwinder->code, &unwinder->set->table,
                               sample.stack, &stack->owner.call, weight.events);
        if (stack->lookup) {
            sample.access = data_lookup_intern(stack->lookup, &unwinder->set->table);
            sample.weight.waited = (uint64_t)((double)weight.events * sample.access->facts.waited);
        }
        add_sample(unwinder, &stack->owner.task, sample, time);
    }
}

void unwinder_charge_as(Unwinder *unwinder, PendingStack *stack, const SleepCall *call,
                        Weight weight, uint64_t time) {
    if (stack->state != STACK_DONE)
        return;
    const SleepCall own = stack->owner.call;
    stack->owner.call = *call;
    unwinder_charge(unwinder, stack, weight, time);
    stack->owner.call = own;
}

static void place_runtime_frames(Unwinder *unwinder, PendingStack *stack) {
    RuntimeProcess *process = code_runtime_process(&unwinder->code, stack->owner.process);
    const StackExtent extent = stack->cut ? EXTENT_CUT : EXTENT_WHOLE;
    if (process && process->reader->place)
        process->reader->place(process, stack->captured, &stack->frames,
                               unwinder->call_graph == CALL_GRAPH_NONE ? EXTENT_LEAF : extent);
}

static void advance(Unwinder *unwinder, PendingStack *stack) {
    if (stack->state == STACK_WALKING && !walk_on(unwinder, stack))
        return;
    stack->state = STACK_NAMING;
    for (size_t i = 0; i < stack->frames.count; i++)
        if (!stack->frames.items[i]->known)
            return;
    if (stack->lookup && !stack->lookup->answered)
        return;
    stack->state = STACK_DONE;
    place_runtime_frames(unwinder, stack);
    memory_map_release(stack->owner.map);
    stack->owner.map = NULL;
    unwinder_charge(unwinder, stack, stack->owed, stack->owed_at);
}

/* Adds the kernel's frames, and finds where the walk of the user's starts. */
static StackState start_walk(Unwinder *unwinder, PendingStack *stack, const RawSample *raw) {
    CodeCache *code = &unwinder->code;
    const bool wants_callers = unwinder->call_graph != CALL_GRAPH_NONE;
    const bool has_user_side =
        (wants_callers || raw->user.stack.size) && walk_start(&stack->walk, &raw->user);
    if (raw->mode == CPU_MODE_USER) {
        stack->walk.pc = raw->address;
        return STACK_WALKING;
    }
    const bool in_kernel = raw->mode == CPU_MODE_KERNEL;
    frame_list_add(&stack->frames, code_address(code, in_kernel ? code->kernel : code->unknown,
                                                raw->address, stack->owner.process));
    uint64_t pc = 0;
    for (size_t i = 1;
         in_kernel && i < ADDRESSES_MAX && bytes_item(raw->kernel_chain, 0, i, &pc, WORD); i++)
        frame_list_add(&stack->frames,
                       code_address(code, code->kernel, pc - 1, stack->owner.process));
    if (in_kernel && wants_callers && has_user_side)
        return STACK_WALKING;
    stack->cut = wants_callers && !stack->owner.kernel_thread;
    return STACK_NAMING;
}

/* The walk's bytes are in the buffer of the rings, which is about to be reused. */
static void keep_copy(PendingStack *stack) {
    StackWalk *walk = &stack->walk;
    const size_t size = walk->stack.size + walk->chain.size;
    if (stack->state == STACK_NAMING || !size)
        return;
    stack->copy = (Buffer){alloc_resize(NULL, size, 1), size, size};
    if (walk->stack.size)
        memcpy(stack->copy.data, walk->stack.data, walk->stack.size);
    if (walk->chain.size)
        memcpy(stack->copy.data + walk->stack.size, walk->chain.data, walk->chain.size);
    walk->stack.data = stack->copy.data;
    walk->chain.data = stack->copy.data + walk->stack.size;
}

PendingStack *unwinder_begin(Unwinder *unwinder, const SampleOwner *owner, const RawSample *raw) {
    PendingStack *stack = alloc_array(1, sizeof *stack);
    stack->holders = 1;
    stack->owner = *owner;
    stack->data_address = raw->data_address;
    stack->taken_at = raw->moment.time;
    if (unwinder->accesses != ACCESSES_OFF) {
        const DataQuery query = {.source = unwinder->accesses,
                                 .wants_listing = unwinder->listings,
                                 .code_address = raw->mode == CPU_MODE_USER ? raw->address : 0,
                                 .data_address = raw->data_address};
        if (query.code_address || query.data_address)
            stack->lookup = data_lookup_access(&unwinder->code, owner->process, &query,
                                               raw->user.registers, owner->cpu);
    }
    memory_map_hold(owner->map);
    stack->state = start_walk(unwinder, stack, raw);
    RuntimeProcess *process = code_runtime_process(&unwinder->code, owner->process);
    if (process && process->reader->capture) {
        SampleMoment moment = raw->moment;
        moment.stack_pointer = stack->walk.first_sp;
        stack->captured = process->reader->capture(process, &moment);
    }
    advance(unwinder, stack);
    if (stack->state != STACK_DONE) {
        keep_copy(stack);
        stack->next = unwinder->waiting;
        unwinder->waiting = pending_stack_hold(stack);
        unwinder->waiting_bytes += sizeof *stack + stack->copy.length;
    }
    return stack;
}

void unwinder_resume(Unwinder *unwinder) {
    for (PendingStack **link = &unwinder->waiting; *link;) {
        PendingStack *stack = *link;
        advance(unwinder, stack);
        if (stack->state != STACK_DONE) {
            link = &stack->next;
            continue;
        }
        *link = stack->next;
        unwinder->waiting_bytes -= sizeof *stack + stack->copy.length;
        buffer_free(&stack->copy);
        pending_stack_release(stack);
    }
}

/* The process's own map holds `initial` for as long as it is current. */
static void take_maps(CodeCache *code, InitialMap *initial, const char *text) {
    const bool is_current = initial->current != NULL;
    memory_map_take_initial(initial, code, text);
    if (is_current)
        runtime_search_early(code, initial);
}

void unwinder_take_reply(Unwinder *unwinder, const PendingRequest *request,
                         const SymbolReply *reply) {
    CodeCache *code = &unwinder->code;
    /* Code that may have an unwind table cannot be walked through without it. */
    const SymbolReply nothing = {.start = request->address ? request->address->offset : 0,
                                 .rule = code->unknown->catch_all.rule,
                                 .text = ""};
    if (!reply) {
        reply = &nothing;
        code->notices |= NOTICE_SYMBOLIZER_FAILED;
    }
    code->notices |= request->lookup ? reply->notices : 0;
    if (request->lookup)
        data_lookup_take_reply(request->lookup, reply);
    else if (request->type == REQUEST_MAPS)
        take_maps(code, request->initial, reply->text);
    else if (request->object)
        code_take_reply(code, request, reply, unwinder->set);
}

void unwinder_sweep(Unwinder *unwinder) {
    for (const PendingStack *stack = unwinder->waiting; stack; stack = stack->next) {
        memory_map_mark(stack->owner.map, &unwinder->code);
        code_mark(&unwinder->code,
                  map_get(&unwinder->code.jit_objects, stack->owner.process.serial));
    }
    code_sweep(&unwinder->code);
}
