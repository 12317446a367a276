#include "stacks/symbolizer.h"

#include "base/alloc.h"
#include "base/file.h"
#include "process/helper.h"
#include "symbols/resolver.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHUNK = 256 << 10, FLUSH_SIZE = 8192 };

bool symbolizer_receive(int socket, Buffer *in, size_t used, int flags) {
    if (used) {
        memmove(in->data, in->data + used, in->length - used);
        buffer_truncate(in, in->length - used);
    }
    const ssize_t got = recv(socket, buffer_room(in, CHUNK), CHUNK, flags);
    const bool open = got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
    buffer_truncate(in, in->length + (got > 0 ? (size_t)got : 0));
    return open;
}

/* Moves `*at` past the request there, if all of it has arrived. */
static bool take_request(const Buffer *in, size_t *at, SymbolRequest *request) {
    if (in->length - *at <= sizeof *request)
        return false;
    memcpy(request, in->data + *at, sizeof *request);
    request->path = in->data + *at + sizeof *request;
    const size_t end = *at + sizeof *request + strlen(request->path) + 1;
    *at = end <= in->length ? end : *at;
    return end <= in->length;
}

static void flush(int socket, Buffer *out) {
    if (file_write_all(socket, out->data, out->length) != 0)
        _exit(1);
    buffer_truncate(out, 0);
}

static _Noreturn void serve(const void *context, int socket) {
    (void)context;
    Resolver *resolver = alloc_array(1, sizeof *resolver);
    Buffer in = {0};
    Buffer out = {0};
    uint32_t object = 0;
    for (size_t used = 0; symbolizer_receive(socket, &in, used, 0);) {
        used = 0;
        for (SymbolRequest request; take_request(&in, &used, &request);) {
            /* If this process fails, the first request without a reply is blamed. */
            if (request.object != object || request.type == REQUEST_MAPS || out.length > FLUSH_SIZE)
                flush(socket, &out);
            object = request.object;
            const SymbolReply reply = resolver_reply(resolver, &request);
            buffer_append(&out, (const char *)&reply, sizeof reply);
            buffer_append(&out, reply.text, reply.length + 1);
        }
        flush(socket, &out);
    }
    _exit(0);
}

bool symbolizer_start(Symbolizer *symbolizer) {
    return symbolizer_start_with(symbolizer, serve, NULL);
}

bool symbolizer_start_with(Symbolizer *symbolizer, SymbolizerMain *run, const void *context) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const pid_t parent = getpid();
    const pid_t child = helper_fork();
    if (child == 0) {
        close(ends[0]);
        helper_detach("pmutop-names", parent, ends[1]);
        run(context, ends[1]);
    }
    close(ends[1]);
    if (child < 0)
        close(ends[0]);
    else
        *symbolizer = (Symbolizer){.child = child, .socket = ends[0]};
    return child > 0;
}

void symbolizer_stop(Symbolizer *symbolizer) {
    if (symbolizer->child)
        close(symbolizer->socket);
    helper_stop(symbolizer->child);
    symbolizer->child = 0;
}
