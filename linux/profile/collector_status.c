#include "profile/collector_status.h"

#include "events/generic.h"

#include <errno.h>
#include <inttypes.h>

const char *sampling_error_text(int result) {
    switch (-result) {
    case EACCES:
    case EPERM:
        return "permission denied (pmutop --doctor says what would grant it)";
    case ESRCH:
        return "no such process";
    case EMFILE:
        return "too few file descriptors (each thread takes one for each CPU; raise ulimit -n)";
    case ENOSYS:
        return "perf events are not available here (pmutop --doctor says why)";
    default:
        return strerror(-result);
    }
}

/* Each sentence has a space before it. */
static void describe_limits(const Collector *collector, Buffer *out) {
    const Attachment *attachment = &collector->attachment;
    const SamplingRequest *request = &collector->plan.request;
    if (attachment->left_out)
        buffer_format(out, " Only %zu of %zu threads are sampled: %s.", attachment->threads,
                      attachment->threads + attachment->left_out,
                      sampling_error_text(attachment->refusal));
    if (collector->tasks.releases.incomplete)
        buffer_add(out, " There are too few file descriptors to see every release of a lock.");
    buffer_add(out, collector->plan.notices);
    if (collector->slowdowns && request->off_cpu)
        buffer_format(out,
                      " To keep up, the rate was lowered to one stack in %" PRIu64
                      " switches, so the shares of short sleeps are estimates.",
                      collector->lowered_rate);
    else if (collector->slowdowns)
        buffer_format(out, " To keep up, the rate was lowered to %" PRIu64 " samples a second.",
                      collector->lowered_rate);
    Buffer advice = {0};
    ProfileNotices notices =
        collector->notices | code_notices(&collector->tasks.unwinder.code, &advice);
    for (size_t i = 0; i < collector->rings.count; i++)
        notices |= collector->rings.items[i].was_full ? NOTICE_RING_FULL : 0;
    if (collector->event.notes & NOTE_APPROXIMATE && !generic_is_clock(collector->event.codes[0]))
        notices |= NOTICE_APPROXIMATE;
    notices |= collector->rings.precise && request->call_graph ? NOTICE_PRECISE_STACKS : 0;
    notices |= request->off_cpu && collector->event.exclude_kernel ? NOTICE_NO_SLEEP_STACKS : 0;
    notices |= collector->rings.incomplete ? NOTICE_SOME_CPUS : 0;
    notices |= collector->state == COLLECTOR_ATTACHING ? NOTICE_ATTACHING : 0;
    notices |= attachment->state == ATTACHMENT_UNSETTLED ? NOTICE_THREAD_CHURN : 0;
    notices_describe(notices, out);
    buffer_add(out, buffer_text(&advice));
    buffer_free(&advice);
}

SamplingState collector_status(const Collector *collector, StackTable *table) {
    const SamplingPlan *plan = &collector->plan;
    const Event *event = &collector->event;
    Buffer notices = {0};
    describe_limits(collector, &notices);
    SamplingState state = {
        .run = plan->request.run,
        .sequence = collector->sets,
        .failure = *collector->failure.message ? stack_table_text(table, collector->failure.message)
                                               : NULL,
        .attached = collector->state != COLLECTOR_ATTACHING,
        .pid = plan->pid,
        .target = stack_table_text(table, plan->target),
        .event = stack_table_text(table, event->name),
        .scope = event_scope_name(event),
        .fallback = stack_table_text(table, collector->fallback.data),
        .notices = notices.length ? stack_table_text(table, notices.data + 1) : NULL,
        .precise = collector->rings.precise,
        .call_graph = plan->request.call_graph,
        .off_cpu = plan->request.off_cpu,
        .unit = plan->request.off_cpu || generic_is_clock(event->codes[0]) ? WEIGHT_NANOSECONDS
                                                                           : WEIGHT_EVENTS,
        .misses_short_threads =
            collector->tasks.forks >= FORKS_BEFORE_CPUS && !collector->attachment.on_cpus.count,
        .accesses = collector->tasks.unwinder.accesses,
    };
    memcpy(state.caches, collector->caches, sizeof collector->caches);
    buffer_free(&notices);
    return state;
}
