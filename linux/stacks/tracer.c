#include "stacks/tracer.h"

#include "base/alloc.h"

#include <stdlib.h>

enum { SITES_MAX = 512, WORD = sizeof(uint64_t) };

typedef enum {
    TRACE_WALKING,
    TRACE_NAMING, /* It has all its sites. */
    TRACE_DONE,
} TraceState;

struct Trace {
    size_t holders;
    TraceState state;
    Sampled sampled; /* It holds the layout until it is done. */
    Weight owed;
    Walk walk;
    const Site **sites; /* From the innermost frame. */
    size_t count, capacity;
    bool cut;
    Buffer copy; /* What the walk reads, once the sample has had to wait. */
    Trace *next;
};

/* What an address turned out to be. */
typedef struct {
    bool ready;
    const Site *site; /* NULL if nothing is mapped there. */
    const UnwindRule *rule;
    const Region *region;
} Spot;

void tracer_init(Tracer *tracer, CallGraph call_graph, bool off_cpu) {
    *tracer = (Tracer){.call_graph = call_graph, .off_cpu = off_cpu};
    code_init(&tracer->code);
}

Trace *trace_hold(Trace *trace) {
    trace->holders++;
    return trace;
}

void trace_release(Trace *trace) {
    if (!trace || --trace->holders)
        return;
    layout_release(trace->sampled.layout);
    buffer_free(&trace->copy);
    free(trace->sites);
    free(trace);
}

void tracer_free(Tracer *tracer) {
    while (errand_queue_length(&tracer->code.wanted)) {
        const Errand errand = errand_queue_pop(&tracer->code.wanted);
        tracer_give_up(tracer, &errand);
    }
    for (Trace *trace = tracer->waiting; trace; trace = tracer->waiting) {
        tracer->waiting = trace->next;
        trace_release(trace);
    }
    call_tree_free(&tracer->tree);
    code_free(&tracer->code);
}

static void add_site(Trace *trace, const Site *site) {
    trace->sites = alloc_reserve(trace->sites, &trace->capacity, trace->count + 1, sizeof(Site *));
    trace->sites[trace->count++] = site;
}

static Object *jit_object(Tracer *tracer, const Trace *trace) {
    Object *jit = code_jit_object(&tracer->code, trace->sampled.process);
    if (!jit || jit->sampled)
        return jit;
    /* Once a round, since the maps that show the runtime may come later. */
    jit->sampled = true;
    if (!jit->runtime)
        jit->runtime = layout_runtime(trace->sampled.layout);
    return jit;
}

static Spot locate(Tracer *tracer, const Trace *trace, uint64_t address) {
    static const UnwindRule no_rule = {.kind = RULE_NONE};
    Code *code = &tracer->code;
    const SubjectKey process = trace->sampled.process;
    const Region *region = NULL;
    const bool ready = layout_find(trace->sampled.layout, code, address, &region);
    if (!region)
        return (Spot){.ready = ready};
    Object *object = code_version(code, region->object, region->mapped_at, process);
    if (!object)
        return (Spot){0};
    if (region->mapped_at && region->mapped_at < object->written_at) {
        code->caveats |= CAVEAT_OVERWRITTEN;
        return (Spot){true, &object->rest, &object->rest.rule, region};
    }
    const bool anonymous = object == code->jit;
    const Site *site = code_site(code, object, address - region->start + region->offset, process);
    if (site->state != SITE_KNOWN)
        return (Spot){0};
    const bool in_perf_map = anonymous || site->unclaimed;
    Object *jit =
        in_perf_map || region->object->runtime == RUNTIME_PYTHON ? jit_object(tracer, trace) : NULL;
    if (!jit || !in_perf_map)
        return (Spot){true, site, &site->rule, region};
    jit->has_anonymous_code |= anonymous;
    Site *compiled = code_site(code, jit, address, process);
    compiled->unnamed = site->frames[0].function;
    return (Spot){true, compiled, anonymous ? &no_rule : &site->rule, region};
}

static const Function *function_of(const Site *site) {
    const Function *function = site->frames ? site->frames[0].function : NULL;
    return function && function->alias ? function->alias : function;
}

/* Frame pointers seldom lead through the C library, so with those alone a stack starts at main().
 */
static bool is_outermost(const Tracer *tracer, Spot spot) {
    const Function *function = function_of(spot.site);
    const Role role = function ? function->role : ROLE_INNER;
    const bool no_tables = spot.site->object->caveats & CAVEAT_NO_TABLES;
    return spot.rule->kind == RULE_OUTERMOST || role == ROLE_OUTERMOST ||
           (role == ROLE_ENTRY &&
            (tracer->call_graph == CALL_GRAPH_FP || no_tables || !UNWIND_REGISTER_MASK));
}

static void add_unmapped(Tracer *tracer, Trace *trace) {
    Program *program = trace->sampled.layout->program;
    program->missed = true;
    tracer->code.caveats |= program->state == MAPS_MISSING ? CAVEAT_NO_MAPS : 0;
    add_site(trace, &tracer->code.unknown->rest);
}

static bool step(const Tracer *tracer, Walk *walk, Spot spot) {
    const bool in_bare_vdso =
        spot.site->object->kind == OBJECT_VDSO && spot.rule->kind == RULE_NONE;
    return (in_bare_vdso && walk_leave_vdso(walk, spot.region->start, spot.region->end)) ||
           walk_step(walk, spot.rule, tracer->call_graph != CALL_GRAPH_DWARF);
}

/* Returns false to wait. */
static bool walk_on(Tracer *tracer, Trace *trace) {
    for (;;) {
        const Spot spot = locate(tracer, trace, walk_address(&trace->walk));
        if (!spot.ready)
            return false;
        if (spot.site)
            add_site(trace, spot.site);
        else if (!trace->count)
            add_unmapped(tracer, trace);
        if (tracer->call_graph == CALL_GRAPH_NONE || (spot.site && is_outermost(tracer, spot)))
            return true;
        trace->cut = !spot.site || trace->count >= SITES_MAX || !step(tracer, &trace->walk, spot);
        if (trace->cut)
            return true;
    }
}

static bool is_named(const Trace *trace) {
    for (size_t i = 0; i < trace->count; i++)
        if (trace->sites[i]->state != SITE_KNOWN)
            return false;
    return true;
}

static void tally(Tracer *tracer, const Trace *trace, Weight weight) {
    CodeFrame frames[STACK_DEPTH_MAX];
    size_t first = LENGTH(frames);
    size_t at = 0;
    while (tracer->off_cpu && at + 1 < trace->count &&
           function_of(trace->sites[at])->role == ROLE_SCHEDULER)
        at++;
    for (; at < trace->count && first >= trace->sites[at]->frame_count + 2; at++)
        for (size_t i = trace->sites[at]->frame_count; i-- > 0;)
            frames[--first] = trace->sites[at]->frames[i];
    if (trace->cut || at < trace->count)
        frames[--first] = (CodeFrame){code_marker(&tracer->code, MARKER_CUT), NULL};
    frames[--first] = (CodeFrame){trace->sampled.thread, NULL};
    call_tree_add(&tracer->tree, &tracer->code, frames + first, LENGTH(frames) - first, weight);
}

void tracer_charge(Tracer *tracer, Trace *trace, Weight weight) {
    if (trace->state != TRACE_DONE)
        weight_add(&trace->owed, weight);
    else if (weight.samples || weight.events)
        tally(tracer, trace, weight);
}

static void advance(Tracer *tracer, Trace *trace) {
    if (trace->state == TRACE_WALKING && walk_on(tracer, trace))
        trace->state = TRACE_NAMING;
    if (trace->state != TRACE_NAMING || !is_named(trace))
        return;
    trace->state = TRACE_DONE;
    layout_release(trace->sampled.layout);
    trace->sampled.layout = NULL;
    tracer_charge(tracer, trace, trace->owed);
}

static void add_kernel_sites(Tracer *tracer, Trace *trace, const Capture *capture) {
    Code *code = &tracer->code;
    add_site(trace, code_site(code, code->kernel, capture->address, trace->sampled.process));
    uint64_t address = 0;
    for (size_t i = 1; i < SITES_MAX && bytes_item(capture->kernel_chain, 0, i, &address, WORD);
         i++)
        add_site(trace, code_site(code, code->kernel, address - 1, trace->sampled.process));
}

static TraceState begin(Tracer *tracer, Trace *trace, const Capture *capture) {
    const bool stacks = tracer->call_graph != CALL_GRAPH_NONE;
    const bool has_user_side = stacks && walk_start(&trace->walk, &capture->user);
    if (capture->mode == CPU_MODE_USER) {
        trace->walk.pc = capture->address;
        return TRACE_WALKING;
    }
    if (capture->mode == CPU_MODE_KERNEL)
        add_kernel_sites(tracer, trace, capture);
    else
        add_site(trace, &tracer->code.unknown->rest);
    if (capture->mode == CPU_MODE_KERNEL && has_user_side)
        return TRACE_WALKING;
    trace->cut = stacks && !trace->sampled.kernel_thread;
    return TRACE_NAMING;
}

static void keep_copy(Trace *trace) {
    Walk *walk = &trace->walk;
    const size_t size = walk->stack.size + walk->chain.size;
    if (trace->state == TRACE_NAMING || !size)
        return;
    trace->copy = (Buffer){alloc_resize(NULL, size, 1), size, size};
    if (walk->stack.size)
        memcpy(trace->copy.data, walk->stack.data, walk->stack.size);
    if (walk->chain.size)
        memcpy(trace->copy.data + walk->stack.size, walk->chain.data, walk->chain.size);
    walk->stack.data = trace->copy.data;
    walk->chain.data = trace->copy.data + walk->stack.size;
}

Trace *tracer_trace(Tracer *tracer, const Sampled *sampled, const Capture *capture) {
    Trace *trace = alloc_array(1, sizeof *trace);
    trace->holders = 1;
    trace->sampled = *sampled;
    layout_hold(sampled->layout);
    trace->state = begin(tracer, trace, capture);
    advance(tracer, trace);
    if (trace->state != TRACE_DONE) {
        keep_copy(trace);
        trace->next = tracer->waiting;
        tracer->waiting = trace_hold(trace);
        tracer->waiting_bytes += sizeof *trace + trace->copy.length;
    }
    return trace;
}

void tracer_resume(Tracer *tracer) {
    for (Trace **link = &tracer->waiting; *link;) {
        Trace *trace = *link;
        advance(tracer, trace);
        if (trace->state != TRACE_DONE) {
            link = &trace->next;
            continue;
        }
        *link = trace->next;
        tracer->waiting_bytes -= sizeof *trace + trace->copy.length;
        buffer_free(&trace->copy);
        trace_release(trace);
    }
}

void tracer_take_answer(Tracer *tracer, const Errand *errand, const Answer *answer) {
    if (errand->topic == TOPIC_ADDRESS) {
        code_take_answer(&tracer->code, errand->site, answer);
    } else if (errand->topic == TOPIC_FILE) {
        code_take_file_check(&tracer->code, errand->object, answer);
    } else if (errand->topic == TOPIC_MAPS) {
        layout_take_maps(errand->program, &tracer->code, answer->text);
    } else {
        errand->object->watched = false;
        code_take_perf_map(&tracer->code, errand->object, answer);
    }
}

/* Code that may have a table cannot be walked through without it. */
void tracer_give_up(Tracer *tracer, const Errand *errand) {
    const Answer nothing = {.start = errand->site ? errand->site->offset : 0,
                            .rule = tracer->code.unknown->rest.rule,
                            .text = ""};
    tracer->code.caveats |= CAVEAT_NAMER_FAILED;
    tracer_take_answer(tracer, errand, &nothing);
}
