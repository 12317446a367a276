#include "stacks/symbol_client.h"

#include "base/clock.h"
#include "data/lookup.h"

#include <sys/socket.h>

enum { SENT_MAX = 4096, SILENCE_MAX_SECONDS = 5, FAILURES_MAX = 16 };
/* A request for data blames no file, so those stop early, and leave the other tries to names. */
enum { DATA_FAILURES_MAX = 3 };

static void add_request(SymbolClient *client, const Unwinder *unwinder, PendingRequest pending) {
    SymbolRequest request;
    memset(&request, 0, sizeof request); /* The padding is sent too. */
    request.type = pending.type;
    request.process = pending.process;
    request.offset = pending.address ? pending.address->offset : 0;
    request.object = pending.object ? pending.object->number : pending.forgotten;
    request.for_stacks = unwinder->call_graph != CALL_GRAPH_NONE;
    request.urgent = client->urgent;
    request.low_memory = client->low_memory;
    if (pending.object) {
        request.identity = pending.object->identity;
        request.kind = pending.object->kind;
        request.detail = pending.object->detail;
        request.ancestry = pending.object->ancestry;
    }
    const char *path = pending.object ? pending.object->path : "";
    if (pending.lookup)
        path = data_lookup_fill(pending.lookup, &request);
    buffer_append(&client->outgoing, (const char *)&request, sizeof request);
    buffer_append(&client->outgoing, path, strlen(path) + 1);
    if (!client->sent.length)
        client->last_heard = clock_steady();
    request_queue_push(&client->sent, pending);
}

static bool can_send(SymbolClient *client, const PendingRequest *pending) {
    if ((pending->object && pending->object->detail == DETAIL_NONE) ||
        client->failures >= (pending->lookup ? DATA_FAILURES_MAX : FAILURES_MAX))
        return false;
    if (client->symbolizer.child || symbolizer_start(&client->symbolizer))
        return true;
    client->failures++;
    return false;
}

static void send_wanted(SymbolClient *client, Unwinder *unwinder) {
    RequestQueue *wanted = &unwinder->code.wanted;
    while (client->sent.length < SENT_MAX && wanted->length) {
        const PendingRequest pending = request_queue_pop(wanted);
        if (can_send(client, &pending)) {
            add_request(client, unwinder, pending);
            continue;
        }
        unwinder_take_reply(unwinder, &pending, NULL);
        if (!wanted->length)
            unwinder_resume(unwinder);
    }
    Buffer *out = &client->outgoing;
    if (!out->length)
        return;
    const ssize_t sent =
        send(client->symbolizer.socket, out->data, out->length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) {
        memmove(out->data, out->data + sent, out->length - (size_t)sent);
        buffer_truncate(out, out->length - (size_t)sent);
    }
}

/* The requests that have no reply are wanted again. */
static void stop(SymbolClient *client, Unwinder *unwinder) {
    symbolizer_stop(&client->symbolizer);
    while (client->sent.length)
        request_queue_push(&unwinder->code.wanted, request_queue_pop(&client->sent));
    buffer_free(&client->outgoing);
    buffer_free(&client->incoming);
    *client = (SymbolClient){.urgent = client->urgent,
                             .low_memory = client->low_memory,
                             .failures = client->failures + 1};
}

/* The first request without a reply is blamed. The demangler times itself out, so a stall that
 * happens without lines is due to the file itself. */
static void recover(SymbolClient *client, Unwinder *unwinder) {
    unwinder->code.notices |= NOTICE_SYMBOLIZER_FAILED;
    CodeObject *object = client->sent.length ? client->sent.first->object : NULL;
    if (object) {
        object->detail =
            !client->gone && object->detail != DETAIL_FULL ? DETAIL_NONE : object->detail + 1;
    } else if (client->sent.length) {
        const PendingRequest pending = request_queue_pop(&client->sent);
        unwinder_take_reply(unwinder, &pending, NULL);
    }
    stop(client, unwinder);
}

struct pollfd symbol_client_awaited(const SymbolClient *client) {
    return (struct pollfd){client->symbolizer.child ? client->symbolizer.socket : -1,
                           client->outgoing.length ? POLLIN | POLLOUT : POLLIN, 0};
}

void symbol_client_receive(SymbolClient *client) {
    client->gone = client->symbolizer.child &&
                   !symbolizer_receive(client->symbolizer.socket, &client->incoming,
                                       client->used_bytes, MSG_DONTWAIT);
    client->used_bytes = 0;
}

static bool take_reply(SymbolClient *client, SymbolReply *reply) {
    const Bytes rest =
        bytes_from((Bytes){client->incoming.data, client->incoming.length}, client->used_bytes);
    if (!bytes_item(rest, 0, 0, reply, sizeof *reply) || rest.size - sizeof *reply <= reply->length)
        return false;
    reply->text = rest.data + sizeof *reply;
    client->used_bytes += sizeof *reply + reply->length + 1;
    return true;
}

void symbol_client_advance(SymbolClient *client, Unwinder *unwinder) {
    const double now = clock_steady();
    bool progressed = false;
    for (SymbolReply reply; client->sent.length && take_reply(client, &reply);) {
        const PendingRequest pending = request_queue_pop(&client->sent);
        unwinder_take_reply(unwinder, &pending, &reply);
        client->last_heard = now;
        progressed = true;
    }
    if (client->gone || (client->sent.length && now - client->last_heard > SILENCE_MAX_SECONDS)) {
        recover(client, unwinder);
        progressed = true;
    }
    if (progressed)
        unwinder_resume(unwinder);
    send_wanted(client, unwinder);
}

void symbol_client_end(SymbolClient *client, Unwinder *unwinder) {
    stop(client, unwinder);
    client->failures = FAILURES_MAX;
    unwinder_resume(unwinder);
    send_wanted(client, unwinder);
}
