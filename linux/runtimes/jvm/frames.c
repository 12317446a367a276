#include "runtimes/jvm/frames.h"

#include "base/alloc.h"

enum {
    WORD = sizeof(uint64_t),
    FRAME_ALIGNMENT = 16, /* Of the stack pointer in a complete compiled frame. */
    FRAMES_MAX = 512,
};

/* DWARF's numbers for the registers in which the interpreter keeps its state. */
enum { RAX = 0, RBX = 3, R13 = 13 };

/* How many bytes below the frame pointer an interpreted frame keeps each of these. */
enum {
    CALLER_SP_BELOW = 1 * WORD,
    METHOD_BELOW = 3 * WORD,
    BYTECODE_BELOW = 8 * WORD,
    FIXED_PART_SIZE = 9 * WORD,
};

/* What the frame before this one was, which limits the return addresses that it can have. */
typedef enum {
    CALLEE_JAVA,
    CALLEE_NATIVE,    /* Or a stub whose call has been checked. */
    CALLEE_STUB,      /* It is entered as a Java method is, or by a described call. */
    CALLEE_SAFEPOINT, /* The same, but there need not have been a call. */
} JvmCallee;

/* A frame that is in a call. */
typedef struct {
    uint64_t pc, sp, fp; /* The stack pointer is the one that the frame had before the call. */
    JvmCallee callee;
} JvmFrame;

typedef struct {
    JvmCode *code;
    StackWalk *walk;
    FrameList *frames;
    JvmFrame next;
    JvmSelector callee;   /* Of the outermost frame so far. */
    bool contradicted;    /* A caller did not call the method that was found above it. */
    JvmWalkResult result; /* Why a step returned false. */
} JvmWalker;

/* Where the caller's state is while an instruction runs. */
typedef enum {
    SHAPE_COMPLETE,
    SHAPE_BARE,    /* The return address is on top of the stack. */
    SHAPE_PUSHED,  /* The caller's frame pointer is on top of that. */
    SHAPE_UNSAVED, /* The frame has its size, but the frame pointer is not yet stored in it. */
} JvmFrameShape;

static const struct {
    const char *code;
    bool only_in_prologue;
    JvmFrameShape shape;
} shapes[] = {
    {"\x55", false, SHAPE_BARE},               /* push rbp */
    {"\x48\x8B\xEC", false, SHAPE_PUSHED},     /* mov rbp, rsp */
    {"\x48\x83\xEC", true, SHAPE_PUSHED},      /* sub rsp, BYTE */
    {"\x48\x81\xEC", true, SHAPE_PUSHED},      /* sub rsp, DWORD */
    {"\x48\x89\x6C\x24", true, SHAPE_UNSAVED}, /* mov [rsp + BYTE], rbp */
    {"\x48\x89\xAC\x24", true, SHAPE_UNSAVED}, /* mov [rsp + DWORD], rbp */
    {"\x5D", false, SHAPE_PUSHED},             /* pop rbp */
    {"\xC3", false, SHAPE_BARE},               /* ret */
};

static JvmFrameShape shape_at(const JvmSite *site, bool in_prologue) {
    for (size_t i = 0; i < LENGTH(shapes); i++)
        if ((in_prologue || !shapes[i].only_in_prologue) &&
            memcmp(site->code, shapes[i].code, strlen(shapes[i].code)) == 0)
            return shapes[i].shape;
    return SHAPE_COMPLETE;
}

/* 0 if it is unknown. */
static uint64_t register_value(const JvmWalker *walker, unsigned number) {
    const Registers *registers = &walker->walk->registers;
    return number < REGISTER_COUNT && registers->known >> number & 1 ? registers->values[number]
                                                                     : 0;
}

static bool stop(JvmWalker *walker, JvmWalkResult result) {
    walker->result = result;
    return false;
}

/* An address that is a little past the copy is taken to be in a frame that was not copied. */
static bool read_stack(JvmWalker *walker, uint64_t address, uint64_t *word) {
    enum { FRAME_SIZE_MAX = 8192 };
    const uint64_t offset = address - walker->walk->first_sp;
    const Bytes stack = walker->walk->stack;
    return bytes_item(stack, offset, 0, word, WORD) ||
           stop(walker, offset < stack.size + FRAME_SIZE_MAX ? JVM_WALK_CUT : JVM_WALK_UNSURE);
}

static void add_site(JvmWalker *walker, const JvmSite *site) {
    for (uint32_t i = 0; i < site->place_count; i++)
        frame_list_add(walker->frames, site->places[i].frame);
    walker->callee = site->selector;
}

/* This also catches compiled code that has taken the place of other code since the sample. */
static bool calls_callee(JvmWalker *walker, JvmPlace place) {
    walker->contradicted = place.calls != JVM_ANY_SELECTOR && walker->callee != JVM_ANY_SELECTOR &&
                           place.calls != walker->callee;
    return !walker->contradicted || stop(walker, JVM_WALK_UNSURE);
}

/* Moves to the caller of a frame that ends at `end` with the return address. */
static bool leave_bare(JvmWalker *walker, uint64_t end, uint64_t fp, JvmCallee callee) {
    walker->next = (JvmFrame){.sp = end, .fp = fp, .callee = callee};
    return read_stack(walker, end - WORD, &walker->next.pc);
}

/* The same for a frame that has the caller's frame pointer below the return address. */
static bool leave(JvmWalker *walker, uint64_t end, JvmCallee callee) {
    return leave_bare(walker, end, 0, callee) &&
           read_stack(walker, end - WORD - WORD, &walker->next.fp);
}

static bool leave_shape(JvmWalker *walker, JvmFrameShape shape, JvmFrame frame, uint64_t size,
                        JvmCallee callee) {
    const uint64_t sizes[] = {[SHAPE_COMPLETE] = size,
                              [SHAPE_BARE] = WORD,
                              [SHAPE_PUSHED] = WORD + WORD,
                              [SHAPE_UNSAVED] = size};
    const uint64_t end = frame.sp + sizes[shape];
    if (end <= frame.sp)
        return stop(walker, JVM_WALK_UNSURE);
    return shape == SHAPE_BARE || shape == SHAPE_UNSAVED ? leave_bare(walker, end, frame.fp, callee)
                                                         : leave(walker, end, callee);
}

/* Interpreted frames */

static bool add_interpreted(JvmWalker *walker, JvmMethod *method, int32_t index) {
    const JvmPlace place = jvm_method_place(&walker->code->methods, method, index);
    if (!calls_callee(walker, place))
        return false;
    frame_list_add(walker->frames, place.frame);
    walker->callee = method->selector;
    return true;
}

static bool has_bytecode(const JvmMethod *method, uint64_t bytecode) {
    return !method->code_size || bytecode - method->code < method->code_size;
}

/* With `bytecode` 0 this takes the place that the frame has saved, as it does before any call. */
static bool step_interpreted(JvmWalker *walker, JvmFrame frame, uint64_t bytecode) {
    uint64_t address = 0;
    uint64_t caller_sp = 0;
    if (frame.fp % WORD || frame.fp < frame.sp + FIXED_PART_SIZE)
        return stop(walker, JVM_WALK_UNSURE);
    if (!read_stack(walker, frame.fp - CALLER_SP_BELOW, &caller_sp) ||
        !read_stack(walker, frame.fp - METHOD_BELOW, &address) ||
        (!bytecode && !read_stack(walker, frame.fp - BYTECODE_BELOW, &bytecode)))
        return false;
    JvmMethod *method = jvm_method(&walker->code->methods, address);
    if (!method || !has_bytecode(method, bytecode) || caller_sp <= frame.fp)
        return stop(walker, JVM_WALK_UNSURE);
    if (!add_interpreted(walker, method,
                         method->code_size ? (int32_t)(bytecode - method->code) : JVM_NO_INDEX))
        return false;
    const bool left = leave(walker, frame.fp + WORD + WORD, CALLEE_JAVA);
    walker->next.sp = caller_sp;
    return left;
}

static bool is_java_return(JvmWalker *walker, uint64_t address) {
    JvmCode *code = walker->code;
    const JvmCodelet *codelet = jvm_find_codelet(&code->interpreter, address);
    if (codelet)
        return codelet->kind == JVM_CODELET_RETURN;
    const JvmSite *site = jvm_site(&code->sites, address, true);
    return address == code->call_stub_return || (site && site->described && site->follows_call);
}

/* Until a method's frame is built, the method is in RBX and its caller's stack pointer in R13. The
 * return address is in RAX for as long as the local variables are being pushed. */
static bool step_entering(JvmWalker *walker, const JvmCodelet *entry, JvmFrame frame) {
    JvmMethod *method = jvm_method(&walker->code->methods, register_value(walker, RBX));
    uint64_t caller_sp = register_value(walker, R13);
    if (!method || !add_interpreted(walker, method, 0))
        return stop(walker, JVM_WALK_UNSURE);
    const uint64_t rax = register_value(walker, RAX);
    bool left = true;
    if (entry->link && frame.pc > entry->link + 1)
        left = leave(walker, frame.fp + WORD + WORD, CALLEE_JAVA) &&
               (frame.sp == frame.fp || read_stack(walker, frame.fp - CALLER_SP_BELOW, &caller_sp));
    else if (frame.pc <= entry->link + 1 && is_java_return(walker, rax))
        walker->next = (JvmFrame){rax, .fp = frame.fp, .callee = CALLEE_JAVA};
    else
        left = leave_bare(walker, frame.sp + WORD, frame.fp, CALLEE_JAVA);
    walker->next.sp = caller_sp;
    return left && (caller_sp >= frame.sp || stop(walker, JVM_WALK_UNSURE));
}

/* Once a method has removed its frame, the frame pointer may be that of any older one. R13 shows
 * whether the frame is the running one, except around a call, where it has other uses. */
static bool step_interpreting(JvmWalker *walker, const JvmCodelet *codelet, JvmFrame frame) {
    enum { BUILDING_CODE_SIZE = 128 };
    if (codelet->kind == JVM_CODELET_ENTRY &&
        (!codelet->link || frame.pc <= codelet->link + 1 ||
         (frame.pc - codelet->link < BUILDING_CODE_SIZE && frame.fp - frame.sp < FIXED_PART_SIZE)))
        return step_entering(walker, codelet, frame);
    const uint64_t r13 = register_value(walker, R13);
    const size_t count = walker->frames->count;
    if (r13 && step_interpreted(walker, frame, r13))
        return true;
    const bool at_call = codelet->kind == JVM_CODELET_CALL || codelet->kind == JVM_CODELET_RETURN;
    return at_call && walker->frames->count == count && step_interpreted(walker, frame, 0);
}

/* Stubs */

/* Whether the caller that was found had called this blob. */
static bool came_from_call_to(JvmWalker *walker, const JvmBlob *blob) {
    const JvmSite *site = jvm_site(&walker->code->sites, walker->next.pc, true);
    return site && jvm_blob_has(blob, site->call_target);
}

/* Stubs keep their frames in several ways, and nothing says in which. So each way is tried, and is
 * believed only if it leads to a call of this very stub. */
static bool leave_stub_by_trial(JvmWalker *walker, const JvmSite *site, JvmFrame frame,
                                JvmFrameShape shape) {
    const JvmBlob *blob = &site->known->blob;
    const struct {
        JvmFrameShape shape;
        uint64_t size;
    } ways[] = {{shape, 0},
                {SHAPE_COMPLETE, frame.fp + WORD + WORD - frame.sp},
                {SHAPE_COMPLETE, blob->frame_size},
                {SHAPE_BARE, 0}};
    for (size_t i = 0; i < LENGTH(ways); i++)
        if (leave_shape(walker, ways[i].shape, frame, ways[i].size, CALLEE_NATIVE) &&
            came_from_call_to(walker, blob))
            return true;
    return stop(walker, JVM_WALK_UNSURE);
}

static bool step_calling_stub(JvmWalker *walker, const JvmSite *site, JvmFrame frame) {
    const JvmBlob *blob = &site->known->blob;
    add_site(walker, site);
    if (!blob->frame_size)
        return leave_stub_by_trial(walker, site, frame, SHAPE_COMPLETE);
    /* The call may have been patched since, as it is by the stubs that resolve calls. */
    return leave(walker, frame.sp + blob->frame_size,
                 blob->kind == JVM_BLOB_SAFEPOINT ? CALLEE_SAFEPOINT : CALLEE_STUB);
}

/* An adapter takes the return address into RAX while it makes room for the arguments. Then it puts
 * it back on top of the stack, and R13 has the caller's stack pointer. */
static bool leave_adapter(JvmWalker *walker, JvmFrame frame) {
    enum { ARGUMENTS_SIZE_MAX = 258 * WORD };
    const uint64_t rax = register_value(walker, RAX);
    const uint64_t r13 = register_value(walker, R13);
    if (!leave_bare(walker, frame.sp + WORD, frame.fp, CALLEE_JAVA))
        return false;
    if (walker->next.pc != rax)
        return !is_java_return(walker, rax) || stop(walker, JVM_WALK_UNSURE);
    if (r13 - frame.sp < ARGUMENTS_SIZE_MAX)
        walker->next.sp = r13;
    return true;
}

/* Ends the walk of Java frames at the caller that was just found. */
static bool enter_native(JvmWalker *walker) {
    Registers caller = {.known = 1ULL << REGISTER_SP | 1ULL << REGISTER_FP};
    caller.values[REGISTER_SP] = walker->next.sp;
    caller.values[REGISTER_FP] = walker->next.fp;
    walker->walk->registers = caller;
    walker->walk->pc = walker->next.pc;
    walker->walk->is_return_address = true;
    return stop(walker, JVM_WALK_LEFT);
}

/* Compiled frames */

static bool step_running_method(JvmWalker *walker, const JvmSite *site, JvmFrame frame) {
    enum { LOOP_PROLOGUE_SIZE = 24 };
    const JvmBlob *blob = &site->known->blob;
    const bool in_prologue =
        frame.pc < blob->prologue_end || frame.pc - blob->loop_entry < LOOP_PROLOGUE_SIZE;
    const bool bare = frame.sp % FRAME_ALIGNMENT || !blob->frame_size;
    uint64_t top = 0;
    /* A method also calls code of its own, such as the jump to an interpreted callee. */
    if (bare && !in_prologue && read_stack(walker, frame.sp, &top) && jvm_blob_has(blob, top) &&
        jvm_site(&walker->code->sites, top, true))
        return leave_bare(walker, frame.sp + WORD, frame.fp, CALLEE_NATIVE);
    add_site(walker, site);
    const JvmFrameShape shape = shape_at(site, in_prologue);
    if (!bare && shape == SHAPE_BARE)
        return stop(walker, JVM_WALK_UNSURE);
    return leave_shape(walker, bare ? SHAPE_BARE : shape, frame, blob->frame_size, CALLEE_JAVA);
}

static bool step_running(JvmWalker *walker, const JvmSite *site, JvmFrame frame) {
    const JvmBlob *blob = &site->known->blob;
    if (jvm_blob_is_method(blob))
        return step_running_method(walker, site, frame);
    add_site(walker, site);
    if (blob->kind == JVM_BLOB_DISPATCH)
        return leave_bare(walker, frame.sp + WORD, frame.fp, CALLEE_STUB);
    if (blob->kind == JVM_BLOB_FOR_NATIVE)
        return leave_bare(walker, frame.sp + WORD, frame.fp, CALLEE_NATIVE) && enter_native(walker);
    if (blob->kind == JVM_BLOB_ADAPTER)
        return leave_adapter(walker, frame);
    return leave_stub_by_trial(walker, site, frame, shape_at(site, false));
}

static bool can_return_to_compiled(const JvmSite *site, JvmCallee callee) {
    if (callee == CALLEE_NATIVE)
        return site->follows_call;
    return site->described && (site->follows_call || callee == CALLEE_SAFEPOINT);
}

/* A virtual thread's frames end at this method, or at a stub if some of them are on the heap. */
static bool is_boundary(const JvmSite *site) {
    return site->known->blob.kind == JVM_BLOB_BOUNDARY ||
           (site->known->blob.kind == JVM_BLOB_WRAPPER &&
            strcmp(site->places[0].frame->frames[0].location->name,
                   "jdk.internal.vm.Continuation.enterSpecial") == 0);
}

static bool step_calling_blob(JvmWalker *walker, JvmFrame frame) {
    JvmSites *sites = &walker->code->sites;
    const JvmSite *site = jvm_site(sites, frame.pc, true);
    if (!site)
        return stop(walker, JVM_WALK_UNSURE);
    const JvmBlob *blob = &site->known->blob;
    if (is_boundary(site)) {
        if (frame.callee == CALLEE_NATIVE)
            add_site(walker, site);
        return stop(walker, JVM_WALK_CUT);
    }
    if (!jvm_blob_is_method(blob))
        return frame.callee == CALLEE_NATIVE ? step_calling_stub(walker, site, frame)
                                             : stop(walker, JVM_WALK_UNSURE);
    if (frame.pc == blob->deopt_handlers[0] || frame.pc == blob->deopt_handlers[1]) {
        if (!read_stack(walker, frame.sp + blob->original_pc_offset, &frame.pc))
            return false;
        site = jvm_blob_has(blob, frame.pc) ? jvm_site(sites, frame.pc, true) : NULL;
    }
    if (!site || !can_return_to_compiled(site, frame.callee) ||
        !calls_callee(walker, site->places[0]))
        return stop(walker, JVM_WALK_UNSURE);
    add_site(walker, site);
    if (frame.sp % FRAME_ALIGNMENT)
        return stop(walker, JVM_WALK_UNSURE);
    return leave_shape(walker, SHAPE_COMPLETE, frame, blob->frame_size, CALLEE_JAVA);
}

/* The walk */

static bool can_return_to_codelet(const JvmCodelet *codelet, JvmCallee callee) {
    if (callee == CALLEE_NATIVE)
        return codelet->kind != JVM_CODELET_THROW &&
               (codelet->kind != JVM_CODELET_ENTRY || codelet->link);
    /* While a stub deoptimises, the frames that are to resume are not yet filled in. */
    return codelet->kind == JVM_CODELET_RETURN ||
           (codelet->kind == JVM_CODELET_RESUME && callee == CALLEE_JAVA);
}

/* The stub through which native code calls Java keeps a frame pointer, above the arguments. */
static bool leave_java(JvmWalker *walker, JvmFrame frame) {
    enum { CALL_STUB_FRAME_SIZE_MAX = 4096 };
    if (frame.fp - frame.sp > CALL_STUB_FRAME_SIZE_MAX)
        return stop(walker, JVM_WALK_UNSURE);
    return leave(walker, frame.fp + WORD + WORD, CALLEE_NATIVE) && enter_native(walker);
}

static bool step_calling(JvmWalker *walker, JvmFrame frame) {
    if (frame.pc == walker->code->call_stub_return)
        return leave_java(walker, frame);
    const JvmCodelet *codelet = jvm_find_codelet(&walker->code->interpreter, frame.pc);
    if (!codelet)
        return step_calling_blob(walker, frame);
    return can_return_to_codelet(codelet, frame.callee) ? step_interpreted(walker, frame, 0)
                                                        : stop(walker, JVM_WALK_UNSURE);
}

static bool step_first(JvmWalker *walker) {
    const JvmFrame frame = {walker->walk->pc, register_value(walker, REGISTER_SP),
                            register_value(walker, REGISTER_FP), CALLEE_NATIVE};
    if (walker->walk->is_return_address)
        return step_calling(walker, frame);
    const JvmCodelet *codelet = jvm_find_codelet(&walker->code->interpreter, frame.pc);
    if (codelet)
        return step_interpreting(walker, codelet, frame);
    const JvmSite *site = jvm_site(&walker->code->sites, frame.pc, false);
    return site && step_running(walker, site, frame);
}

static void add_unknown(const JvmWalker *walker) {
    const bool interpreted = jvm_find_codelet(&walker->code->interpreter, walker->walk->pc);
    const Location unknown = {interpreted ? JVM_UNKNOWN_METHOD : "[unread Java code]", OBJECT_JAVA,
                              .source = ""};
    frame_list_add(walker->frames, runtime_frame(walker->code->target.process, &unknown));
}

/* These never change, but a JVM that is starting may not have them yet. */
static void read_fixed_code(JvmCode *code, uint64_t pc) {
    if (!code->sites.heaps.count)
        jvm_read_heaps(&code->target, &code->sites.heaps);
    if (!code->call_stub_return)
        code->call_stub_return = jvm_pointer(&code->target, 0, JVM_CALL_STUB_RETURN);
    if (!code->interpreter.complete && jvm_find_heap(&code->sites.heaps, pc))
        jvm_read_interpreter(&code->target, &code->interpreter);
}

JvmWalkResult jvm_walk(JvmCode *code, StackWalk *walk, double sampled_at, double now,
                       bool wants_callers, FrameList *frames) {
    read_fixed_code(code, walk->pc);
    if (!jvm_find_heap(&code->sites.heaps, walk->pc))
        return JVM_WALK_FOREIGN;
    jvm_methods_expire(&code->methods, now);
    jvm_sites_begin(&code->sites, sampled_at, now);
    JvmWalker walker = {code, walk, frames, .result = JVM_WALK_UNSURE};
    const size_t before = frames->count;
    bool moved = step_first(&walker) && !walk->chain_at;
    const size_t sure = frames->count;
    while (moved && frames->count < FRAMES_MAX && (wants_callers || frames->count == before))
        moved = step_calling(&walker, walker.next);
    /* Frame pointers can lead through native code to a return address past the end of the copy. */
    const JvmWalkResult result = moved || walk->chain_at ? JVM_WALK_CUT : walker.result;
    if (result == JVM_WALK_UNSURE)
        frame_list_truncate(frames, walker.contradicted ? before : sure);
    if (frames->count == before && result != JVM_WALK_LEFT)
        add_unknown(&walker);
    return result;
}

void jvm_code_init(JvmCode *code, RuntimeProcess *process, const JvmLayout *layout) {
    *code = (JvmCode){
        {process, *layout}, .methods.target = &code->target, .sites.methods = &code->methods};
}

void jvm_code_free(JvmCode *code) {
    jvm_methods_free(&code->methods);
    jvm_sites_free(&code->sites);
    jvm_interpreter_free(&code->interpreter);
}
