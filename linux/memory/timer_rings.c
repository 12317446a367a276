#include "memory/timer_rings.h"

#include "base/clock.h"

#include <errno.h>
#include <time.h>

/* It holds half a second of arm64's samples, which are the larger. */
enum { RING_BYTES = 32 << 10 };

static const double silence_limit = 10; /* Seconds. */

static int add_ring(TimerRings *timers, pid_t tid, int cpu, double period) {
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)(period * 1e9),
        .sample_type = RECORD_SAMPLE_TYPE | PERF_SAMPLE_REGS_USER,
        .sample_regs_user = UNWIND_REGISTER_MASK,
        .sample_id_all = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_idle = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .comm = 1,
        .comm_exec = 1,
    };
    return sample_rings_add(&timers->rings, &attributes, tid, cpu, RING_BYTES);
}

int timer_rings_add_cpus(TimerRings *timers, double period) {
    bool online[SAMPLE_CPUS_MAX] = {0};
    sample_rings_find_cpus(online);
    int result = 0;
    for (int cpu = 0; cpu < SAMPLE_CPUS_MAX && result == 0; cpu++)
        result = online[cpu] ? add_ring(timers, -1, cpu, period) : 0;
    if (result != 0)
        timer_rings_close(timers);
    timers->on_cpus = result == 0;
    return result;
}

int timer_rings_add_thread(TimerRings *timers, pid_t tid, double period) {
    const size_t place = timers->rings.count;
    if (place >= TIMER_THREADS_MAX)
        return -EMFILE;
    timers->threads[place] = (TimedThread){tid, clock_steady(), 0};
    return add_ring(timers, tid, -1, period);
}

bool timer_rings_has_thread(const TimerRings *timers, pid_t tid) {
    for (size_t i = 0; !timers->on_cpus && i < timers->rings.count; i++)
        if (timers->threads[i].tid == tid)
            return true;
    return false;
}

void timer_rings_drain(TimerRings *timers, RecordVisitor *visit, void *context) {
    sample_rings_drain(&timers->rings, visit, context);
    const double now = clock_steady();
    for (size_t i = timers->on_cpus ? 0 : timers->rings.count; i-- > 0;) {
        TimedThread *thread = &timers->threads[i];
        const uint64_t head = timers->rings.items[i].page->data_tail;
        if (head != thread->ring_head) {
            *thread = (TimedThread){thread->tid, now, head};
        } else if (now - thread->last_sampled > silence_limit) {
            sample_rings_remove(&timers->rings, i);
            *thread = timers->threads[timers->rings.count];
        }
    }
}

void timer_rings_close(TimerRings *timers) {
    sample_rings_close(&timers->rings);
    timers->on_cpus = false;
}
