/* A PMU for the self-test's loops, which fire no tracepoint (SHIM_MODEL). It overhears each order
 * to run one, and credits the events on the main thread with what the model says of that loop. */
#include "shim.h"
#include "shim_counts.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum { DESCRIPTORS = 1024, MEMBERS = 8, READING_HEAD = 3 };

/* How a LoopRequest begins. */
typedef struct {
    char loop[16];
    uint64_t rounds;
} Order;

typedef struct {
    uint64_t id; /* The kernel's, since a descriptor's number is used again. */
    size_t size;
    int counts[MEMBERS];
    double since[MEMBERS];
} ModelGroup;

static ModelGroup groups[DESCRIPTORS];
static double fired[COUNT_KINDS];

static uint64_t id_of(int descriptor) {
    uint64_t id = 0;
    return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

int shim_model_add(int descriptor, int group, pid_t tid, int count) {
    if (descriptor < 0 || descriptor >= DESCRIPTORS || tid <= 0 || tgkill(tid, tid, 0) != 0)
        return descriptor;
    if (group < 0)
        groups[descriptor] = (ModelGroup){.id = id_of(descriptor)};
    ModelGroup *leader = &groups[group < 0 ? descriptor : group];
    leader->counts[leader->size] = count;
    leader->since[leader->size++] = fired[count];
    return descriptor;
}

ssize_t shim_model_read(int descriptor, void *bytes, ssize_t length) {
    if (length <= 0 || descriptor >= DESCRIPTORS || !groups[descriptor].id)
        return length;
    const ModelGroup *group = &groups[descriptor];
    if ((size_t)length != (READING_HEAD + group->size) * sizeof(uint64_t) ||
        id_of(descriptor) != group->id)
        return length;
    const bool has_run = ((const uint64_t *)bytes)[READING_HEAD - 1] > 0;
    for (size_t i = 0; has_run && i < group->size; i++)
        ((uint64_t *)bytes)[READING_HEAD + i] =
            (uint64_t)(fired[group->counts[i]] - group->since[i]);
    return length;
}

static void fire(const char *path, const Order *order) {
    FILE *model = NEXT(fopen)(path, "r");
    if (!model)
        shim_reject(path);
    char loop[32];
    char count[32];
    char number[32];
    while (fscanf(model, "%31s %31s %31s", loop, count, number) == 3) {
        if (count_find(count) < 0)
            shim_reject(count);
        if (strcmp(loop, order->loop) == 0)
            fired[count_find(count)] += strtod(number, NULL) * (double)order->rounds;
    }
    fclose(model);
}

ssize_t send(int socket, const void *bytes, size_t length, int flags) {
    const char *path = getenv("SHIM_MODEL");
    if (path && length >= sizeof(Order))
        fire(path, bytes);
    return NEXT(send)(socket, bytes, length, flags);
}
