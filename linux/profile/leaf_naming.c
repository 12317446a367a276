#include "platform/leaf_naming.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "profile/leaf_samples.h"
#include "profile/proc_thread.h"
#include "stacks/symbolizer.h"
#include "symbols/resolver.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* What the child has not named by then keeps the name of its file. */
static const double timeout_seconds = 10;

struct LeafNaming {
    LeafCode *codes;
    size_t count;
    Symbolizer helper;
    double gives_up_at;
    /* For each code in turn: the start of its function, and the name with a NUL. */
    Buffer replies;
    SampleSet *names;
};

/* The codes of one file share the number of the first of them, so that it is read once. */
static uint32_t object_number(const LeafNaming *naming, Map *files, LeafCode *code) {
    const uint64_t hash = map_hash_text(code->path) + code->identity.inode;
    const LeafCode *first = map_get(files, hash);
    if (!first || !file_identity_equal(first->identity, code->identity)) {
        map_put(files, hash, code);
        first = code;
    }
    return (uint32_t)(first - naming->codes);
}

static bool is_alive(Procfs *procfs, TaskKey process) {
    ProcStat stat;
    return proc_thread_stat(procfs, process.pid, 0, &stat) &&
           stat.start_ticks == process.start_ticks;
}

/* A file that has been written since it was mapped, and the perf map of a process that has ended,
 * may describe other code. They give no name. */
static SymbolReply find_function(Resolver *resolver, Procfs *procfs, const LeafCode *code,
                                 uint32_t object) {
    const bool is_vdso = strcmp(code->path, "[vdso]") == 0 && code->address > UINT32_MAX;
    const ObjectKind kind = is_vdso ? OBJECT_VDSO : code->identity.inode ? OBJECT_FILE : OBJECT_JIT;
    SymbolRequest request = {.type = REQUEST_FILE,
                             .process = {code->process.pid, (uint32_t)code->process.pid},
                             .offset = kind == OBJECT_JIT ? code->address : code->offset,
                             .identity = code->identity,
                             .object = object,
                             .kind = kind,
                             .detail = DETAIL_NO_LINES,
                             .path = code->path};
    if ((kind == OBJECT_FILE && resolver_reply(resolver, &request).written_at > code->mapped_by) ||
        (kind == OBJECT_JIT && !is_alive(procfs, code->process)))
        return (SymbolReply){.text = ""};
    request.type = REQUEST_ADDRESS;
    return resolver_reply(resolver, &request);
}

static _Noreturn void name_all(const void *context, int socket) {
    const LeafNaming *naming = context;
    Resolver *resolver = alloc_array(1, sizeof *resolver);
    Map files = {0};
    Procfs procfs;
    procfs_open(&procfs, NULL);
    Buffer out = {0};
    for (LeafCode *code = naming->codes; code < naming->codes + naming->count; code++) {
        const SymbolReply reply =
            find_function(resolver, &procfs, code, object_number(naming, &files, code));
        buffer_truncate(&out, 0);
        buffer_append(&out, (const char *)&reply.start, sizeof reply.start);
        buffer_add(&out, reply.text);
        /* In a stripped program, the unwind tables still tell one function from another. */
        if (!*reply.text && reply.start && code->identity.inode && !reply.outside_functions &&
            !(reply.notices & NOTICE_OVERWRITTEN))
            buffer_format(&out, "%s+0x%" PRIx64, text_base_name(code->path), reply.start);
        if (file_write_all(socket, out.data, out.length + 1) != 0)
            break;
    }
    _exit(0);
}

LeafNaming *leaf_naming_start(Feed *live, const StackTable *table) {
    LeafNaming *naming = alloc_array(1, sizeof *naming);
    naming->codes = alloc_array(table->location_count, sizeof *naming->codes);
    naming->gives_up_at = clock_steady() + timeout_seconds;
    for (size_t i = 0; live->leaves && i < table->location_count; i++) {
        const uint64_t id = table->locations[i]->jit_id;
        naming->count += id && leaf_samples_find(live->leaves, id, &naming->codes[naming->count]);
    }
    if (naming->count > 0 && symbolizer_start_with(&naming->helper, name_all, naming))
        return naming;
    leaf_naming_close(naming);
    return NULL;
}

static SampleSet *parse_replies(const LeafNaming *naming) {
    SampleSet *set = sample_set_new();
    set->jit_names = alloc_array(naming->count, sizeof *set->jit_names);
    const char *at = buffer_text(&naming->replies);
    const char *end = at + naming->replies.length;
    for (const LeafCode *code = naming->codes; code < naming->codes + naming->count; code++) {
        Location location = {.object = *code->path ? code->path : "[jit]", .source = ""};
        if ((size_t)(end - at) <= sizeof location.start)
            break;
        memcpy(&location.start, at, sizeof location.start);
        location.name = at + sizeof location.start;
        at = location.name + strlen(location.name) + 1;
        if (at > end)
            break;
        if (*location.name)
            set->jit_names[set->jit_name_count++] =
                (JitName){code->id, stack_table_location(&set->table, &location)};
    }
    return set;
}

const SampleSet *leaf_naming_wait(LeafNaming *naming, double deadline) {
    const int socket = naming->helper.socket;
    while (!naming->names) {
        const double left = fmin(deadline, naming->gives_up_at) - clock_steady();
        const bool has_news =
            poll(&(struct pollfd){socket, POLLIN, 0}, 1, (int)ceil(1000 * fmax(0, left))) > 0;
        if (clock_steady() >= naming->gives_up_at ||
            (has_news && !symbolizer_receive(socket, &naming->replies, 0, MSG_DONTWAIT)))
            naming->names = parse_replies(naming);
        else if (left <= 0)
            break;
    }
    return naming->names;
}

void leaf_naming_close(LeafNaming *naming) {
    if (!naming)
        return;
    symbolizer_stop(&naming->helper);
    for (size_t i = 0; i < naming->count; i++)
        free(naming->codes[i].path);
    free(naming->codes);
    buffer_free(&naming->replies);
    if (naming->names)
        sample_set_release(naming->names);
    free(naming);
}
