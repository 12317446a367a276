#include "proc/kept_io.h"

#include "proc/cpu_clock.h"

#include <errno.h>

static const ActivityId io_activities[] = {ACTIVITY_READ, ACTIVITY_WRITE};

static int read_bytes(TaskFiles *files, Entry *process, uint64_t bytes[2]) {
    const ProcPath path = procfs_path(process->task->key.pid, 0, "io");
    const int result = task_files_read_kept(files, process, KEPT_IO, path);
    if (result != 0)
        return result;
    const char *text = files->procfs.text.data;
    return parse_field(text, "read_bytes", &bytes[0]) && parse_field(text, "write_bytes", &bytes[1])
               ? 0
               : -ESRCH;
}

void kept_io_prime(TaskFiles *files, Entry *process) {
    KeptIo *io = &process->kept_io;
    uint64_t clock;
    if (io->state == KEPT_IO_UNREAD && !process->task->ended && !files->procfs.foreign &&
        read_bytes(files, process, io->bytes) == 0 &&
        cpu_clock_read(process->task->key.pid, &clock) && clock == process->raw[ACTIVITY_CPU])
        *io = (KeptIo){{io->bytes[0], io->bytes[1]}, process->reaped, KEPT_IO_READ};
}

/* `stat` is read again, because a child may have been reaped between the two files. */
static bool has_reaped_since(TaskFiles *files, Entry *process, uint32_t reaped) {
    ProcStat stat;
    return task_files_read_stat(files, process, &stat) != 0 || stat.reaped != reaped;
}

/* Takes a new reading. Returns why `gains` are not known, or 0. */
static Notes read_gains(TaskFiles *files, Entry *process, uint64_t gains[2]) {
    KeptIo *io = &process->kept_io;
    const KeptIo before = *io;
    const int result = read_bytes(files, process, io->bytes);
    if (result != 0) {
        const Notes why = task_files_notes(files, result);
        io->state = why == NOTE_DENIED ? KEPT_IO_DENIED : KEPT_IO_UNREAD;
        return why == NOTE_DENIED ? why : NOTE_PENDING;
    }
    io->state = KEPT_IO_READ;
    io->reaped = process->reaped;
    if (before.state != KEPT_IO_READ && !process->task->born)
        return NOTE_PENDING;
    for (size_t i = 0; i < LENGTH(io_activities); i++)
        gains[i] = count_gain(before.bytes[i], io->bytes[i]);
    if ((gains[0] == 0 && gains[1] == 0) || !has_reaped_since(files, process, before.reaped))
        return 0;
    io->state = KEPT_IO_BY_THREADS;
    return NOTE_PENDING;
}

static void add_gains(Entry *process, const uint64_t gains[2], Notes notes) {
    for (size_t i = 0; i < LENGTH(io_activities); i++) {
        const ActivityId id = io_activities[i];
        entry_add_interval(process, id, notes ? 0 : (double)gains[i], notes,
                           entry_is_primed(process, id));
        process->primed = (process->primed & ~(1U << id)) | (notes ? 0 : 1U << id);
    }
    process->deltas_are_zero = false;
}

void kept_io_measure(TaskFiles *files, Entry *process, bool needed) {
    const Task *task = process->task;
    KeptIo *io = &process->kept_io;
    const bool from_bpf = process->supplied >> ACTIVITY_READ & 1;
    const bool from_threads = process->threads && process->threads->sources & SOURCE_IO;
    uint64_t gains[2] = {0};
    if (task->ended || io->state == KEPT_IO_BY_THREADS ||
        (io->state == KEPT_IO_DENIED && !task->execed))
        return;
    if (!needed || from_bpf) {
        for (size_t i = 0; io->state == KEPT_IO_READ && !from_threads && i < LENGTH(gains); i++)
            entry_miss(process, io_activities[i], NOTE_PENDING);
        io->state = KEPT_IO_UNREAD;
        return;
    }
    const bool unchanged = io->state == KEPT_IO_READ && !task->ran && !files->procfs.foreign;
    if (unchanged && process->deltas_are_zero && entry_is_primed(process, ACTIVITY_READ))
        return;
    /* It is read even while the threads give the figures, to be ready for when they stop. */
    const Notes notes = unchanged ? 0 : read_gains(files, process, gains);
    if (!from_threads)
        add_gains(process, gains, notes);
}
