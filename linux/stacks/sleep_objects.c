#include "stacks/sleep_objects.h"

#include "base/clock.h"
#include "data/lookup.h"
#include "model/wait_frame.h"
#include "waits/sleeps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAMES_MAX = 16384, NAME_AFTER_NANOSECONDS = 1000000, NAME_BYTES = 256 };

/* Naming a lock reads a symbol table, so the requests are spaced out, after a first burst. */
static const double request_seconds = 0.1, burst_seconds = 2;
static const double descriptor_seconds = 1; /* A descriptor can be reused, so its name expires. */

typedef struct {
    uint64_t waited;
    double asked_at;
    DataLookup *lookup; /* NULL unless an answer is awaited. */
    Buffer text;
} SleepObjectName;

static const char *const kinds[] = {
    [CALL_OTHER] = "other",         [CALL_READ] = "read",
    [CALL_WRITE] = "write",         [CALL_ACCEPT] = WAIT_KIND_ACCEPT,
    [CALL_CONNECT] = "connect",     [CALL_SYNC] = "disk",
    [CALL_FLOCK] = "flock",         [CALL_FCNTL] = "fcntl",
    [CALL_EPOLL] = WAIT_KIND_POLL,  [CALL_POLL] = WAIT_KIND_POLL,
    [CALL_SELECT] = WAIT_KIND_POLL, [CALL_FUTEX] = WAIT_KIND_WORK,
    [CALL_SEMOP] = "semop",         [CALL_PATH] = "file",
    [CALL_CHILD] = WAIT_KIND_CHILD, [CALL_SIGNAL_WAIT] = WAIT_KIND_SIGNAL,
    [CALL_SIGNAL_SEND] = "other",   [CALL_TIMER] = "timer",
    [CALL_QUEUE] = WAIT_KIND_WORK,
};

SleepCall sleep_call_read(ProgramKey process, const UserState *user) {
#if defined(__x86_64__)
    static const unsigned dwarf_numbers[CALL_ARGUMENTS] = {5, 4, 1};
#else
    static const unsigned dwarf_numbers[CALL_ARGUMENTS] = {0, 1, 2};
#endif
    StackWalk walk = {0};
    if (!user->registers.size || !walk_start(&walk, user))
        return (SleepCall){0};
    SleepCall call = {.process = process};
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        call.arguments[i] = walk.registers.values[dwarf_numbers[i]];
    return call;
}

bool sleep_call_awaits_lock(const SleepCall *call) {
    return call->process.pid && reason_is_mutex(reason_of_futex(call->arguments));
}

/* A sample's registers lack the call's number, but the kernel's functions have its name, as in
 * __x64_sys_futex. A sleep without a stack has the bare name. */
static uint16_t find_call(SleepObjects *objects, const Stack *stack) {
    static uint8_t places[CALL_NUMBERS];
    if (!objects->numbers.count)
        for (uint16_t number = 0; number < (uint16_t)CALL_NUMBERS; number++)
            if (call_name(number))
                map_put(&objects->numbers, map_hash_text(call_name(number)), &places[number]);
    const uint8_t *found = NULL;
    for (; stack && stack->location->kind == FUNCTION_KERNEL; stack = stack->caller) {
        const char *name = stack->location->name;
        const char *prefix = strstr(name, "sys_");
        const bool bare =
            stack->caller && strcmp(stack->caller->location->name, MARKER_ASLEEP) == 0;
        const uint8_t *place =
            bare || prefix
                ? map_get(&objects->numbers, map_hash_text(bare ? name : prefix + strlen("sys_")))
                : NULL;
        found = place ? place : found;
    }
    return found ? (uint16_t)(found - places) : CALL_NONE;
}

static void ask(SleepObjects *objects, CodeCache *code, SleepObjectName *name, RequestType type,
                ProgramKey process, uint64_t object) {
    const double now = clock_steady();
    const bool expired = type == REQUEST_DESCRIPTOR && now > name->asked_at + descriptor_seconds;
    if (name->lookup || (name->asked_at > 0 && !expired) ||
        (type == REQUEST_VARIABLE && objects->next_request > now + burst_seconds))
        return;
    if (type == REQUEST_VARIABLE)
        objects->next_request =
            (objects->next_request > now ? objects->next_request : now) + request_seconds;
    name->asked_at = now;
    name->lookup = alloc_array(1, sizeof *name->lookup);
    name->lookup->references = 2;
    name->lookup->query.data_address = object;
    request_queue_push(&code->wanted, (PendingRequest){type, process, .lookup = name->lookup});
}

/* Empty while it is unknown. */
static const char *name_of(SleepObjects *objects, CodeCache *code, RequestType type,
                           ProgramKey process, uint64_t object, uint64_t nanoseconds) {
    const uint64_t key = object ^ process.serial * 0x9E3779B97F4A7C15;
    SleepObjectName *name = map_get(&objects->names, key);
    if (!name && objects->names.count >= NAMES_MAX)
        return "";
    if (!name)
        map_put(&objects->names, key, name = alloc_array(1, sizeof *name));
    if (name->lookup && name->lookup->answered) {
        buffer_truncate(&name->text, 0);
        buffer_add(&name->text, buffer_text(&name->lookup->text));
        data_lookup_release(name->lookup);
        name->lookup = NULL;
    }
    name->waited += nanoseconds;
    if (name->waited >= NAME_AFTER_NANOSECONDS)
        ask(objects, code, name, type, process, object);
    return buffer_text(&name->text);
}

const Stack *sleep_objects_push(SleepObjects *objects, CodeCache *code, StackTable *table,
                                const Stack *stack, const SleepCall *call, uint64_t nanoseconds) {
    if (!call->process.pid)
        return stack;
    const uint16_t number = find_call(objects, stack);
    const CallClass class = call->releases ? CALL_FUTEX : call_classes()[number];
    char text[NAME_BYTES];
    Location frame = {text, kinds[class], "", .kind = FUNCTION_MARKER};
    if (class == CALL_FUTEX) {
        frame.start = call->arguments[0];
        frame.object = call->releases                 ? WAIT_KIND_RELEASE
                       : sleep_call_awaits_lock(call) ? WAIT_KIND_LOCK
                                                      : WAIT_KIND_WORK;
        snprintf(text, sizeof text, "%s",
                 name_of(objects, code, REQUEST_VARIABLE, call->process, frame.start, nanoseconds));
        if (!*text)
            snprintf(text, sizeof text, "at %#" PRIx64, frame.start);
    } else if (call_has_descriptor(class)) {
        frame.start = (uint32_t)call->arguments[0];
        const char *name =
            name_of(objects, code, REQUEST_DESCRIPTOR, call->process, frame.start, nanoseconds);
        snprintf(text, sizeof text, "fd %" PRIu64 "%s%s", frame.start,
                 *name ? ", last seen as " : "", name);
    } else {
        frame.start = number;
        snprintf(text, sizeof text, "in %s", call_name(number) ? call_name(number) : "the kernel");
    }
    return stack_table_push(table, stack, stack_table_location(table, &frame));
}

void sleep_objects_free(SleepObjects *objects) {
    for (size_t i = 0; i < objects->names.capacity; i++) {
        SleepObjectName *name = objects->names.slots[i].value;
        if (name) {
            data_lookup_release(name->lookup);
            buffer_free(&name->text);
        }
    }
    map_free_values(&objects->names);
    map_free(&objects->numbers);
}
