#include "platform/loop_child.h"

#include "base/alloc.h"
#include "events/perf_open.h"
#include "process/helper.h"
#include "selftest/loops.h"
#include "selftest/worker.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Nearly every CPU has fewer counters. More would leave each event too few turns. */
enum { COMPETITORS = 16 };

struct LoopChild {
    pid_t pid;
    int socket;
    const LoopDefinition *loop;
    int competitors[COMPETITORS];
    size_t competitor_count;
};

LoopChild *loop_child_start(Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set(error, "cannot make a socket for the loops: %s", strerror(errno));
        return NULL;
    }
    const pid_t pid = helper_fork();
    if (pid == 0) {
        close(ends[0]);
        prctl(PR_SET_NAME, "pmutop-loops", 0UL, 0UL, 0UL);
        worker_serve(ends[1]);
    }
    if (pid < 0) {
        error_set(error, "cannot start a process for the loops: %s", strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
    if (pid < 0)
        return NULL;
    LoopChild *child = alloc_array(1, sizeof *child);
    *child = (LoopChild){.pid = pid, .socket = ends[0]};
    return child;
}

static void close_competitors(LoopChild *child) {
    while (child->competitor_count > 0)
        close(child->competitors[--child->competitor_count]);
}

void loop_child_end(LoopChild *child) {
    close_competitors(child);
    close(child->socket);
    helper_end(child->pid);
    free(child);
}

int32_t loop_child_pid(const LoopChild *child) {
    return child->pid;
}

static bool send_request(const LoopChild *child, LoopRequest *request, Error *error) {
    snprintf(request->loop, sizeof request->loop, "%s", child->loop->name);
    int result = 0;
    if (send(child->socket, request, sizeof *request, MSG_NOSIGNAL) != (ssize_t)sizeof *request ||
        recv(child->socket, &result, sizeof result, 0) != (ssize_t)sizeof result)
        return error_set(error, "the process that runs the loops ended at '%s'", request->loop);
    return result == 0 ||
           error_set(error, "cannot run the loop '%s': %s", request->loop, strerror(result));
}

bool loop_child_prepare(LoopChild *child, LoopId id, const LoopSite *site, Error *error) {
    child->loop = &loop_table[id];
    return send_request(child, &(LoopRequest){.cpu = site->cpu, .caches = site->caches}, error);
}

void loop_child_crowd(LoopChild *child, const Event *event, const LoopSite *site) {
    if (!(event->counted_on >> site->core_type & 1))
        return;
    const struct perf_event_attr attributes = perf_attributes(event, site->core_type);
    while (child->competitor_count < COMPETITORS) {
        const int competitor = perf_open(&attributes, child->pid, -1, -1);
        if (competitor < 0)
            break;
        child->competitors[child->competitor_count++] = competitor;
    }
}

bool loop_child_run(LoopChild *child, Runner runner, Error *error) {
    const bool ran =
        send_request(child, &(LoopRequest){.rounds = child->loop->rounds, .runner = runner}, error);
    close_competitors(child);
    return ran;
}
