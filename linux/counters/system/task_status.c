#include "counters/system/task_status.h"

#include "base/alloc.h"
#include "counters/system/sched_program.h"

#include <signal.h>
#include <string.h>

/* Bits of the kernel's task flags. */
enum { FLAG_EXITING = 0x4, FLAG_WORKQUEUE_WORKER = 0x20, FLAG_KERNEL_THREAD = 0x200000 };

/* Bits of the kernel's task state. */
enum {
    STATE_INTERRUPTIBLE = 0x1,
    STATE_UNINTERRUPTIBLE = 0x2,
    STATE_REPORTED = 0x7f,
    STATE_NO_LOAD = 0x400,
};

/* 0 for the rare states, such as stopped or frozen, whose letters vary between kernels. */
static char state_letter(uint32_t state) {
    if (state == 0)
        return 'R';
    if ((state & STATE_REPORTED) == STATE_INTERRUPTIBLE)
        return 'S';
    if ((state & STATE_REPORTED) == STATE_UNINTERRUPTIBLE)
        return state & STATE_NO_LOAD ? 'I' : 'D';
    return 0;
}

/* /proc adds a worker's queue to its name, and gives a kernel thread's name beyond 15 bytes. */
static bool has_longer_name(const TaskStatus *raw) {
    return raw->flags & FLAG_WORKQUEUE_WORKER ||
           (raw->flags & FLAG_KERNEL_THREAD &&
            strnlen(raw->comm, KERNEL_COMM_SIZE) >= KERNEL_COMM_SIZE - 1);
}

bool task_status_convert(const TaskStatus *raw, KernelUnits units, ProcessStatus *status) {
    const char state = state_letter(raw->state);
    if (!raw->valid || !state || raw->flags & FLAG_EXITING || has_longer_name(raw))
        return false;
    const uint64_t tick = units.tick_nanoseconds;
    *status = (ProcessStatus){
        .stat = {.state = state,
                 .kernel = raw->flags & FLAG_KERNEL_THREAD,
                 .ignores_children = raw->ignores_children,
                 .ppid = (int32_t)raw->ppid,
                 .priority = raw->priority,
                 .nice = raw->nice,
                 .threads = (int32_t)raw->threads,
                 .processor = (int32_t)raw->cpu,
                 .tty = raw->tty,
                 .reaped = (uint32_t)(raw->child_minor_faults + raw->child_user_time / tick +
                                      raw->child_system_time / tick),
                 .virtual_bytes = raw->virtual_pages * units.page_bytes,
                 .resident_pages = raw->rough_pages,
                 .start_ticks = raw->started / tick},
        .exec_mark = raw->exec_mark,
        .cpu_clock = raw->threads == 1 ? raw->run_time : 0,
        .uid = raw->uid,
        .has_memory = raw->has_exact_pages,
        .resident_bytes = raw->resident_pages * units.page_bytes,
        .shared_bytes = raw->shared_pages * units.page_bytes,
    };
    memcpy(status->stat.comm, raw->comm, KERNEL_COMM_SIZE - 1);
    return true;
}

/* Fills in the requests for up to STATUS_BATCH processes from `*next` on. Returns how many. */
static uint32_t request_batch(const Deltas *deltas, size_t *next, TaskStatus *requests,
                              ProcessDelta *asked[STATUS_BATCH]) {
    uint32_t count = 0;
    for (; *next < deltas->process_count && count < STATUS_BATCH; ++*next) {
        ProcessDelta *process = &deltas->processes[*next];
        if (process->finished)
            continue;
        const SumsRows rows = deltas_rows(deltas, process->threads, process->thread_count);
        requests[count] = (TaskStatus){.address = rows.end[-1].sums->leader_address,
                                       .started = process->started,
                                       .pid = (uint32_t)process->key.pid};
        asked[count++] = process;
    }
    return count;
}

void task_status_read(BpfModule *program, Deltas *deltas, KernelUnits units) {
    /* The BPF program is built for no particular architecture, and a few number signals otherwise.
     */
    if (SIGCHLD != CHILD_SIGNAL)
        return;
    size_t living = 0;
    for (size_t i = 0; i < deltas->process_count; i++)
        living += !deltas->processes[i].finished;
    RESERVE(deltas->statuses, deltas->status_capacity, living + 1);
    ProcessStatus *status = deltas->statuses;
    TaskStatus *requests = bpf_module_memory(program, SCHED_MAP_STATUSES);
    for (size_t next = 0; next < deltas->process_count;) {
        ProcessDelta *asked[STATUS_BATCH];
        const uint32_t count = request_batch(deltas, &next, requests, asked);
        sched_program_read_statuses(program, count);
        for (uint32_t i = 0; i < count; i++)
            if (task_status_convert(&requests[i], units, status))
                asked[i]->status = status++;
    }
}
