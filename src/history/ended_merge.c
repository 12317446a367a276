#include "history/ended_merge.h"

#include "base/alloc.h"

#include <string.h>

void ended_merge_key(Buffer *key, const Task *process, EndedProcesses rule) {
    const bool by_command = rule == ENDED_MERGED_BY_COMMAND;
    const char *const texts[] = {process->comm, process->user, process->cgroup,
                                 by_command ? task_command(process) : NULL};
    const Extras *sleep = task_sleep(process);
    buffer_truncate(key, 0);
    buffer_format(key, "%u %d %d %d %d", process->uid, (process->known & SOURCE_OWNER) != 0,
                  process->kernel, process->extras && process->extras->in_namespace,
                  sleep ? (int)sleep->sleeps_on : -1);
    for (size_t i = 0; i < LENGTH(texts); i++)
        buffer_format(key, " %zu:%s", texts[i] ? strlen(texts[i]) : 0, texts[i] ? texts[i] : "");
}

void ended_merge(Task *sum, const Task *term) {
    const EventSet events = sum->usage.counted | term->usage.counted;
    usage_add(&sum->usage, USAGE_DELTAS, &term->usage, USAGE_DELTAS, events, term->ran);
    usage_add(&sum->usage, USAGE_TOTALS, &term->usage, USAGE_TOTALS, events,
              task_activity(term, ACTIVITY_CPU)->total > 0);
    sum->usage.uncounted = notes_accumulate(sum->usage.uncounted, term->usage.uncounted, term->ran);
    sum->usage.gaps |= term->usage.gaps;
    sum->cpu_seconds += term->cpu_seconds;
    sum->ran |= term->ran;
    sum->lost_children |= term->lost_children;
    sum->ever_lost_children |= term->ever_lost_children;
}
