#include "endings/oom_kills.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint64_t oom_kills_count(OomKills *kills, Procfs *procfs) {
    uint64_t count;
    if (procfs_read(procfs, "vmstat") != 0 || !parse_field(procfs->text.data, "oom_kill", &count))
        return 0;
    const uint64_t gain = kills->has_count ? count_gain(kills->count, count) : 0;
    kills->has_count = true;
    kills->count = count;
    return gain;
}

/* A line is "PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT". */
static bool parse_victim(const char *line, uint64_t *number, OomVictim *victim) {
    static const char mark[] = ": Killed process ";
    enum { KERNEL_PRIORITIES = 8 }; /* A line that a process wrote has a higher one. */
    char *rest;
    const char *found = strstr(line, mark);
    if (!found || strtoul(line, &rest, 10) >= KERNEL_PRIORITIES || *rest != ',')
        return false;
    *number = strtoull(rest + 1, NULL, 10);
    victim->pid = (pid_t)strtol(found + strlen(mark), &rest, 10);
    const char *end = strstr(rest, ") total-vm:");
    if (!end || strncmp(rest, " (", 2) != 0)
        return false;
    snprintf(victim->comm, sizeof victim->comm, "%.*s", (int)(end - rest - 2), rest + 2);
    return true;
}

/* The log's clock drifts from ours, so the new lines are told by their place: they are the last. */
void oom_kills_read_log(OomKills *kills, uint64_t most, OomVictimVisitor *visit, void *context) {
    enum { RECENT_MAX = 64, LINE_MAX_BYTES = 8192 };
    const int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (log < 0)
        return;
    OomVictim recent[RECENT_MAX];
    uint64_t count = 0;
    char line[LINE_MAX_BYTES];
    /* EPIPE says that lines were overwritten before they were read. */
    for (ssize_t length;
         (length = read(log, line, sizeof line - 1)) > 0 || (length < 0 && errno == EPIPE);) {
        uint64_t number;
        OomVictim victim;
        line[length > 0 ? length : 0] = '\0';
        if (parse_victim(line, &number, &victim) && number >= kills->next_line) {
            kills->next_line = number + 1;
            recent[count++ % RECENT_MAX] = victim;
        }
    }
    close(log);
    most = most < RECENT_MAX ? most : RECENT_MAX;
    for (uint64_t i = count_gain(most, count); i < count; i++)
        visit(context, &recent[i % RECENT_MAX]);
}
