#include "stacks/frame_finder.h"

#include "stacks/runtime_search.h"

enum { ADDRESSES_MAX = 512, WORD = sizeof(uint64_t) };

/* What a virtual address turned out to be. */
typedef struct {
    bool ready;           /* Otherwise the symbolizer must be awaited. */
    CodeAddress *address; /* NULL if nothing is mapped there. */
    const UnwindRule *rule;
    const Region *region;
} Lookup;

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
        frame_list_truncate(&stack->frames, stack->after_gap - 1);
    }
    stack->walk.skipped_frames = false;
}

bool frame_finder_continue(Unwinder *unwinder, PendingStack *stack) {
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

StackState frame_finder_start(Unwinder *unwinder, PendingStack *stack, const RawSample *raw) {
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
