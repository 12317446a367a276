#include "table/verdict/chain.h"

#include "base/text.h"

static const double least_held_up = 10; /* Percent. */

/* Indexed by SleepKind. */
static const struct {
    const char *verb, *words, *before_name;
} kind_words[SLEEP_KIND_COUNT] = {
    [SLEEP_NONE] = {"sleeps", "", ""},
    [SLEEP_LOCK] = {"waits", " for a lock", " for the lock "},
    [SLEEP_PIPE] = {"waits", " on a pipe", " on "},
    [SLEEP_SOCKET] = {"waits", " on a socket", " on "},
    [SLEEP_DISK] = {"waits", " for disk", " on "},
    [SLEEP_CHILD] = {"waits", " for a child", ""},
    [SLEEP_SIGNAL] = {"waits", " for a signal", ""},
    [SLEEP_TIMER] = {"sleeps", " on a timer", ""},
    [SLEEP_WORK] = {"waits", " for work", ""},
    [SLEEP_OTHER] = {"sleeps", "", " on "},
};

static bool has_text(const char *text) {
    return text && *text;
}

/* The other process that the task's cause leads to; or 0. */
static int32_t next_pid(const Task *task) {
    const int32_t pid = task->extras->cause_pid;
    return pid == task->process->key.pid ? 0 : pid;
}

static const Task *find_process(const Snapshot *snapshot, int32_t pid) {
    for (size_t i = snapshot->processes.count; pid && i-- > 0;)
        if (snapshot->processes.items[i]->key.pid == pid)
            return snapshot->processes.items[i]->ended ? NULL : snapshot->processes.items[i];
    return NULL;
}

static bool is_in(const Chain *chain, int32_t pid) {
    for (size_t i = 0; i < chain->count; i++)
        if (chain->links[i].task->process->key.pid == pid)
            return true;
    return false;
}

/* Processes that take turns at one lock all wait for each other. What holds them up is what each
 * does in its turn, so its wait for the others is passed over. */
static LinkState state_of(const Chain *chain, const Task *process) {
    const Extras *sleep = task_sleep(process);
    if (!sleep)
        return LINK_STATE_UNKNOWN;
    const Extras *waiter = chain->links[chain->count - 1].task->extras;
    const bool takes_turns =
        !has_text(sleep->deadlock) && next_pid(process) &&
        (is_in(chain, next_pid(process)) ||
         (sleep->cause == waiter->cause &&
          (sleep->cause == SLEEP_SIGNAL || sleep->cause == SLEEP_LOCK) && process->ran));
    const bool is_held_up = task_held_up_percent(process) >= least_held_up;
    const double run = task_rate_percent(process, ACTIVITY_CPU);
    const bool lone = process->thread_count == 1 && !process->born && !sleep->sleep_notes;
    const double percents[] = {
        [LINK_STATE_RUN] = run,
        [LINK_STATE_CPU_WAIT] =
            lone ? 100 - sleep->sleep_percent - run : task_rate_percent(process, ACTIVITY_WAIT),
        /* Idle threads say nothing of a process that also works. */
        [LINK_STATE_CAUSE] = takes_turns || (!is_held_up && !lone && run >= least_held_up)
                                 ? 0
                                 : sleep->cause_percent,
        [LINK_STATE_OWN_SLEEP] =
            takes_turns && sleep->own_sleep != sleep->cause ? sleep->own_sleep_percent : 0,
    };
    LinkState most = LINK_STATE_UNKNOWN;
    for (LinkState state = LINK_STATE_RUN; state <= LINK_STATE_OWN_SLEEP; state++)
        most = percents[state] > percents[most] ? state : most;
    return most;
}

static bool is_about(const Extras *sleep, Bound bound) {
    switch (bound) {
    case BOUND_IDLE:
        return sleep->cause != SLEEP_NONE;
    case BOUND_LOCK:
        return sleep->cause == SLEEP_LOCK;
    case BOUND_DISK:
        return sleep->cause == SLEEP_DISK && !sleep->waker_notes;
    case BOUND_BLOCKED:
        return sleep->cause == SLEEP_PIPE || sleep->cause == SLEEP_SOCKET ||
               sleep->cause == SLEEP_SIGNAL;
    default:
        return false;
    }
}

Chain chain_follow(const Snapshot *snapshot, const Task *task, Bound bound) {
    Chain chain = {0};
    if (!task_sleep(task) || !is_about(task->extras, bound))
        return chain;
    chain.links[chain.count++] = (ChainLink){task, LINK_STATE_CAUSE};
    while (chain.count < SLEEP_CHAIN_MAX &&
           chain.links[chain.count - 1].state == LINK_STATE_CAUSE) {
        const int32_t pid = next_pid(chain.links[chain.count - 1].task);
        const Task *next = is_in(&chain, pid) ? NULL : find_process(snapshot, pid);
        if (!next)
            break;
        const LinkState state = state_of(&chain, next);
        chain.links[chain.count++] = (ChainLink){next, state};
    }
    return chain;
}

static void add_sleep(Buffer *out, SleepKind kind, const char *call, const char *object,
                      WordsLength length) {
    const bool named = has_text(object) && *kind_words[kind].before_name;
    const bool by_call = kind == SLEEP_DISK || kind == SLEEP_OTHER;
    const bool has_call = by_call && has_text(call);
    if (by_call ? !has_call || length < WORDS_SHORTEST : !named)
        buffer_add(out, kind_words[kind].words);
    if (has_call)
        buffer_format(out, " in %s", call);
    if (named && (!by_call || length < WORDS_SHORTER))
        buffer_format(out, "%s%s", kind_words[kind].before_name,
                      *object == '/' && length != WORDS_FULL ? text_base_name(object) : object);
}

/* As in " on a full pipe for gzip (42)". */
static void add_cause(Buffer *out, const Task *task, WordsLength length) {
    const Extras *sleep = task->extras;
    const SleepKind kind = sleep_kind_known(sleep->cause);
    const bool has_next = next_pid(task) != 0;
    const bool only_next = has_next && (length >= WORDS_SHORTER || kind == SLEEP_SIGNAL ||
                                        kind == SLEEP_CHILD || kind == SLEEP_WORK);
    if (!only_next && sleep->cause_writes && !has_text(sleep->cause_object))
        buffer_format(out, " on a full %s", sleep_kind_names[kind]);
    else if (!only_next)
        add_sleep(out, kind, sleep->cause_call, sleep->cause_object, length);
    if (has_next)
        buffer_format(out, "%s %s (%d)", kind == SLEEP_LOCK && !only_next ? ", held by" : " for",
                      has_text(sleep->cause_name) ? sleep->cause_name : "?", sleep->cause_pid);
}

void chain_add_doing(Buffer *out, const ChainLink *link, WordsLength length) {
    const Extras *sleep = link->task->extras;
    if (link->state == LINK_STATE_RUN) {
        buffer_add(out, "is busy on a CPU");
    } else if (link->state == LINK_STATE_CPU_WAIT) {
        buffer_add(out, "waits for a CPU");
    } else if (link->state == LINK_STATE_OWN_SLEEP) {
        const SleepKind kind = sleep_kind_known(sleep->own_sleep);
        buffer_add(out, kind_words[kind].verb);
        add_sleep(out, kind, sleep->own_sleep_call, NULL, length);
    } else if (link->state == LINK_STATE_CAUSE && has_text(sleep->deadlock)) {
        buffer_add(out, "is in a deadlock");
    } else if (link->state == LINK_STATE_CAUSE) {
        buffer_add(out, kind_words[sleep_kind_known(sleep->cause)].verb);
        add_cause(out, link->task, length);
    }
}

static void add_opening(Buffer *out, const Extras *sleep, Bound bound, WordsLength length) {
    const char *about = sleep->sleep_notes ? "about " : "";
    const double threads = sleep->cause_percent / 100;
    if (bound == BOUND_IDLE)
        buffer_add(out, sleep->cause == SLEEP_TIMER || sleep->cause == SLEEP_OTHER
                            ? "Mostly sleeps"
                            : "Mostly sleeps, waiting");
    else if (threads >= 1.05)
        buffer_format(out, "%s%.*f threads wait", *about ? "About " : "", threads < 9.95, threads);
    else
        buffer_format(out, "Waits %s%.0f%%%s", about, threads > 1 ? 100 : 100 * threads,
                      length >= WORDS_SHORTER ? "" : " of the time");
}

void chain_add_sentence(Buffer *out, const Chain *chain, Bound bound, WordsLength length) {
    const Task *task = chain->links[0].task;
    if (has_text(task->extras->deadlock)) {
        buffer_format(out, "Deadlock: %s", task->extras->deadlock);
        if (length < WORDS_SHORTER && has_text(task->extras->cause_object)) {
            buffer_add(out, ", one");
            add_sleep(out, SLEEP_LOCK, NULL, task->extras->cause_object, length);
        }
        return;
    }
    add_opening(out, task->extras, bound, length);
    const ChainLink *end = &chain->links[chain->count - 1];
    const bool skips_middle = length != WORDS_FULL && chain->count > 2;
    if (skips_middle && length == WORDS_SHORT)
        add_sleep(out, sleep_kind_known(task->extras->cause), NULL, task->extras->cause_object,
                  length);
    if (skips_middle)
        buffer_format(out, "%s%s for %s (%d)", length == WORDS_SHORT ? "," : "",
                      length < WORDS_SHORTEST ? " indirectly" : "", end->task->comm,
                      end->task->key.pid);
    else
        add_cause(out, task, length);
    for (const ChainLink *link = skips_middle ? end : chain->links + 1; link <= end; link++) {
        if (link->state == LINK_STATE_UNKNOWN)
            continue;
        buffer_add(out, ", which ");
        chain_add_doing(out, link, length);
    }
}
