#include "proc/slow_results.h"

#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

/* These return whether the result is worth showing. */

static bool take_command(TaskFiles *files, Entry *entry, SlowJob *job) {
    const bool outdated = entry->command_outdated;
    entry->command_outdated = outdated && entry->stale & SOURCE_COMMAND;
    /* A process that is exiting has none. It keeps the one that it had, unless that was another
     * program's. */
    if ((job->error != 0 && job->error != -EFBIG) || job->text.length == 0) {
        if (outdated && entry->task->command)
            shared_text_assign(&entry_edit(entry)->command, "");
        return outdated;
    }
    uint32_t start, end;
    parse_cmdline(&job->text, &start, &end);
    ENTRY_SET(entry, program_start, start);
    ENTRY_SET(entry, program_end, end);
    if (job->error == -EFBIG)
        buffer_add(&job->text, "...");
    if (entry->task->command && strcmp(entry->task->command, job->text.data) == 0)
        return false;
    shared_text_assign(&files->last_command, job->text.data);
    shared_text_share(&entry_edit(entry)->command, files->last_command);
    return true;
}

static bool take_replaced(TaskFiles *files, Entry *entry, bool deleted) {
    const Replaced before = entry->task->replaced;
    entry_edit(entry)->replaced = deleted ? REPLACED_LIBRARY : REPLACED_NOTHING;
    if (deleted &&
        procfs_read_link(&files->procfs, task_files_path_of(files, entry, "exe").text) == 0 &&
        text_ends_with(files->procfs.text.data, " (deleted)"))
        entry_edit(entry)->replaced = REPLACED_PROGRAM;
    return entry->task->replaced != before;
}

static bool take_proportional(TaskFiles *files, Entry *entry, const SlowJob *job) {
    const char *text = buffer_text(&job->text);
    uint64_t kibibytes[2] = {0};
    int result = job->error;
    if (result == 0 && !parse_field(text, "Pss", &kibibytes[0]))
        result = -ESRCH;
    if (result == 0) {
        parse_field(text, "SwapPss", &kibibytes[1]);
        Extras *extras = task_edit_extras(entry_edit(entry));
        extras->proportional_bytes = (int64_t)(kibibytes[0] * 1024);
        extras->proportional_swap_bytes = (int64_t)(kibibytes[1] * 1024);
    }
    /* The process may have run since the request, and is then to be read again. */
    const Sources stale = entry->stale;
    task_files_note_result(files, entry, SOURCE_PROPORTIONAL, result);
    entry->stale = stale;
    return true;
}

static bool take_result(Scanner *scanner, SlowJob *job) {
    Entry *entry = map_get(&scanner->by_pid, (uint64_t)job->key.pid);
    if (!entry || !task_key_equal(entry->task->key, job->key))
        return false;
    entry->awaited &= ~(Sources)job->source;
    if (job->source == SOURCE_COMMAND) {
        const bool changed = take_command(&scanner->files, entry, job);
        /* If the process has run since the request, a new one could not be made until now. */
        const bool stale = entry->stale & SOURCE_COMMAND;
        task_files_fill(&scanner->files, entry, SOURCE_COMMAND);
        return changed || stale;
    }
    if (job->source == SOURCE_REPLACED)
        return take_replaced(&scanner->files, entry, job->text.length > 0);
    return take_proportional(&scanner->files, entry, job);
}

int slow_results_descriptor(Scanner *scanner) {
    slow_reader_flush(scanner->files.slow);
    return slow_reader_descriptor(scanner->files.slow);
}

bool slow_results_collect(Scanner *scanner, double timeout) {
    SlowReader *reader = scanner->files.slow;
    bool news = false;
    while (slow_reader_outstanding(reader) > 0) {
        if (timeout > 0)
            poll(&(struct pollfd){slow_results_descriptor(scanner), POLLIN, 0}, 1,
                 (int)(timeout * 1000));
        SlowJob *results = slow_reader_take(reader);
        if (!results)
            break;
        for (SlowJob *job = results, *next; job; job = next) {
            next = job->next;
            news = take_result(scanner, job) || news;
            slow_reader_recycle(reader, job);
        }
    }
    return news;
}
