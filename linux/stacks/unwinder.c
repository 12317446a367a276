#include "stacks/unwinder.h"

#include "data/lookup.h"
#include "stacks/code_replies.h"
#include "stacks/frame_finder.h"
#include "stacks/runtime_search.h"

#include <stdlib.h>

void unwinder_init(Unwinder *unwinder, CallGraph call_graph, bool off_cpu) {
    *unwinder = (Unwinder){call_graph, .off_cpu = off_cpu};
    open_set_init(&unwinder->output);
    code_init(&unwinder->code);
}

PendingStack *pending_stack_hold(PendingStack *stack) {
    stack->references++;
    return stack;
}

void pending_stack_release(PendingStack *stack) {
    if (!stack || --stack->references)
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
    open_set_free(&unwinder->output);
    sleep_objects_free(&unwinder->sleep_objects);
    code_free(&unwinder->code);
}

void unwinder_charge_marker(Unwinder *unwinder, const SampledTask *task, const char *marker,
                            const char *const calls[2], const SleepCall *call, Weight weight,
                            uint64_t time) {
    if (!open_set_accepts(&unwinder->output, weight))
        return;
    StackTable *table = &unwinder->output.set->table;
    const Stack *stack = open_set_push(&unwinder->output, NULL, location_marker(marker));
    for (size_t i = 0; i < 2; i++)
        if (calls[i])
            stack = open_set_push(
                &unwinder->output, stack,
                (Location){calls[i], unwinder->code.kernel->path, "", .kind = FUNCTION_KERNEL});
    stack = sleep_objects_push(&unwinder->sleep_objects, &unwinder->code, table, stack, call,
                               weight.events);
    open_set_add(&unwinder->output, task, (Sample){.stack = stack, .weight = weight}, time);
}

static const Stack *intern(Unwinder *unwinder, const PendingStack *stack) {
    size_t first = 0;
    while (unwinder->off_cpu && first + 1 < stack->frames.count &&
           stack->frames.items[first]->role == ROLE_SCHEDULER)
        first++;
    return open_set_intern(&unwinder->output, &stack->frames, first, stack->cut);
}

void unwinder_charge(Unwinder *unwinder, PendingStack *stack, Weight weight, uint64_t time) {
    if (stack->state != STACK_DONE) {
        weight_add(&stack->owed, weight);
        stack->owed_at = time;
    } else if (open_set_accepts(&unwinder->output, weight)) {
        Sample sample = {.stack = intern(unwinder, stack),
                         .weight = weight,
                         .data_address = stack->data_address};
        sample.stack = sleep_objects_push(&unwinder->sleep_objects, &unwinder->code,
                                          &unwinder->output.set->table, sample.stack,
                                          &stack->owner.call, weight.events);
        if (stack->lookup) {
            sample.access = data_lookup_intern(stack->lookup, &unwinder->output.set->table);
            sample.weight.waited = (uint64_t)((double)weight.events * sample.access->facts.waited);
        }
        open_set_add(&unwinder->output, &stack->owner.task, sample, time);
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
    if (stack->state == STACK_WALKING && !frame_finder_continue(unwinder, stack))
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
    stack->references = 1;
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
    stack->state = frame_finder_start(unwinder, stack, raw);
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
        code_take_reply(code, request, reply, unwinder->output.set);
}

void unwinder_sweep(Unwinder *unwinder) {
    for (const PendingStack *stack = unwinder->waiting; stack; stack = stack->next) {
        memory_map_mark(stack->owner.map, &unwinder->code);
        code_mark(&unwinder->code,
                  map_get(&unwinder->code.jit_objects, stack->owner.process.serial));
    }
    code_sweep(&unwinder->code);
}
