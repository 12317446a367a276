#include "proc/slow_results.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

static bool take_command(Entry *entry, SlowJob *job) {
    Task *task = entry_edit(entry);
    const bool outdated = entry->command_outdated;
    entry->command_outdated = outdated && entry->stale & SOURCE_COMMAND;
    /* A process that is exiting has none. It keeps the one that it had, unless that was another
     * program's. */
    if ((job->error != 0 && job->error != -EFBIG) || job->text.length == 0) {
        if (outdated && task->command)
            shared_text_assign(&task->command, "");
        return outdated;
    }
    parse_cmdline(&job->text, &task->program_start, &task->program_end);
    if (job->error == -EFBIG)
        buffer_add(&job->text, "...");
    const bool changed = !task->command || strcmp(task->command, job->text.data) != 0;
    entry->retitles = entry->retitles || (changed && !outdated);
    shared_text_assign(&task->command, job->text.data);
    return changed;
}

static bool take_answer(Scanner *scanner, SlowJob *job) {
    Entry *entry = map_get(&scanner->by_pid, (uint64_t)job->key.pid);
    if (!entry || !task_key_equal(entry->task->key, job->key))
        return false;
    entry->awaited &= ~(Sources)job->source;
    return job->source == SOURCE_COMMAND ? take_command(entry, job)
                                         : task_files_take(&scanner->files, entry, job);
}

int slow_results_descriptor(Scanner *scanner) {
    slow_reader_flush(scanner->files.slow);
    return slow_reader_descriptor(scanner->files.slow);
}

bool slow_results_collect(Scanner *scanner, double patience) {
    SlowReader *reader = scanner->files.slow;
    bool news = false;
    while (slow_reader_outstanding(reader) > 0) {
        if (patience > 0)
            poll(&(struct pollfd){slow_results_descriptor(scanner), POLLIN, 0}, 1,
                 (int)(patience * 1000));
        SlowJob *answers = slow_reader_take(reader);
        if (!answers)
            break;
        for (SlowJob *job = answers, *next; job; job = next) {
            next = job->next;
            news = take_answer(scanner, job) || news;
            slow_reader_recycle(reader, job);
        }
    }
    return news;
}
