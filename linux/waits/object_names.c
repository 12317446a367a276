#include "waits/object_names.h"

#include "base/clock.h"
#include "base/file.h"
#include "process/helper.h"
#include "waits/sleeps.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_MS = 5, HELPER_SECONDS_MAX = 10 };

/* A descriptor may have been reused by then, or a lock's holder have changed. */
static const double lasting_seconds = 3;

/* A helper that is stuck in a file system may not die at once, so its slot stays taken. */
static bool reap(ObjectName *slot) {
    if (!slot->helper)
        return true;
    if (helper_is(slot->helper)) {
        kill(slot->helper, SIGKILL);
        if (waitpid(slot->helper, NULL, WNOHANG) == 0)
            return false;
        helper_forget(slot->helper);
    }
    close(slot->pipe);
    slot->helper = 0;
    return true;
}

static void take_answer(ObjectName *slot, int timeout_ms) {
    if (!slot->helper || poll(&(struct pollfd){slot->pipe, POLLIN, 0}, 1, timeout_ms) != 1)
        return;
    WaitObject answer;
    if (read(slot->pipe, &answer, sizeof answer) == sizeof answer)
        slot->object = answer;
    reap(slot);
}

static void ask(ObjectName *slot) {
    int ends[2];
    slot->asked_at = clock_steady();
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    const pid_t parent = getpid();
    const pid_t child = helper_fork();
    if (child == 0) {
        helper_detach("pmutop-waits", parent, ends[1]);
        alarm(HELPER_SECONDS_MAX);
        const WaitObject object = wait_object_describe(&slot->sleep);
        _exit(file_write_all(ends[1], (const char *)&object, sizeof object) != 0);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return;
    }
    slot->helper = child;
    slot->pipe = ends[0];
    take_answer(slot, TIMEOUT_MS);
}

/* The process's own slot, or else the one that was used longest ago. */
static ObjectName *slot_for(ObjectNames *names, TaskKey process) {
    ObjectName *oldest = names->slots;
    for (ObjectName *slot = names->slots; slot < names->slots + SLEEP_CHAIN_MAX; slot++) {
        if (task_key_equal(slot->process, process))
            return slot;
        oldest = slot->used_at < oldest->used_at ? slot : oldest;
    }
    return oldest;
}

static bool has_object(const SleepKey *sleep) {
    const SleepKind kind = reason_table[sleep->reason].kind;
    return kind == SLEEP_CHILD || (sleep->object != (uint64_t)NO_DESCRIPTOR && kind != SLEEP_WORK &&
                                   kind != SLEEP_TIMER && kind != SLEEP_SIGNAL);
}

const WaitObject *object_names_get(ObjectNames *names, const Task *process, const SleepKey *sleep) {
    static const WaitObject nothing;
    for (size_t i = 0; i < SLEEP_CHAIN_MAX; i++)
        take_answer(&names->slots[i], 0);
    if (!has_object(sleep))
        return &nothing;
    const SleepKind kind = reason_table[sleep->reason].kind;
    ObjectName *slot = slot_for(names, process->key);
    const bool same = task_key_equal(slot->process, process->key) &&
                      slot->sleep.object == sleep->object &&
                      reason_table[slot->sleep.reason].kind == kind;
    if (!same) {
        if (!reap(slot))
            return &nothing;
        *slot = (ObjectName){.process = process->key};
    }
    slot->used_at = clock_steady();
    slot->ran_since = slot->ran_since || process->ran;
    const bool outdated = slot->used_at - slot->asked_at >= lasting_seconds &&
                          (slot->ran_since || kind == SLEEP_LOCK);
    if (!slot->helper && (!same || outdated)) {
        slot->sleep = *sleep;
        slot->ran_since = false;
        ask(slot);
    }
    return &slot->object;
}

void object_names_free(ObjectNames *names) {
    for (ObjectName *slot = names->slots; slot < names->slots + SLEEP_CHAIN_MAX; slot++) {
        if (slot->helper) {
            helper_stop(slot->helper);
            close(slot->pipe);
        }
    }
}
