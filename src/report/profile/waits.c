#include "report/profile/waits.h"

#include "base/text.h"
#include "report/json.h"
#include "report/top.h"
#include "table/profile/wait_words.h"
#include "table/profile/weight.h"

#include <inttypes.h>

enum { TEXT_STACKS = 3, JSON_STACKS = 20, STACK_INDENT = 18 };

/* Ends a line with the words, and empties them. */
static void end_line(Buffer *words, Buffer *out) {
    text_show(out, buffer_text(words), text_locale_is_utf8());
    buffer_add(out, "\n");
    buffer_truncate(words, 0);
}

static void add_text_stacks(const WaitStacks *stacks, const char *verb, Buffer *words,
                            Buffer *out) {
    for (size_t i = 0; i < stacks->count && i < TEXT_STACKS; i++) {
        buffer_format(out, "%*s%6.1f%% %s ", STACK_INDENT, "",
                      weight_percent(stacks->items[i].weight, stacks->weight), verb);
        wait_add_stack(&stacks->items[i], words);
        end_line(words, out);
    }
}

void profile_waits_text(const Profile *profile, size_t top, Buffer *out) {
    if (!profile->waits.count)
        return;
    Buffer words = {0};
    buffer_add(out, "\n");
    wait_add_sentence(profile, &words);
    if (words.length)
        end_line(&words, out);
    buffer_add(out, "  SHARE     TIME  KIND     WAITED FOR\n");
    for (size_t i = 0; i < top_count(profile->waits.count, top); i++) {
        const HotWait *wait = &profile->waits.items[i];
        const uint64_t weight = wait->sides[WAIT_WAITERS].weight;
        buffer_format(out, "%6.1f%% %8s  %-7s  ", weight_percent(weight, profile->weight),
                      weight_text(weight, profile->unit).text, wait->kind);
        wait_add_name(&profile->waits, wait, &words);
        end_line(&words, out);
        add_text_stacks(&wait->sides[WAIT_WAITERS], "waited in", &words, out);
        add_text_stacks(&wait->sides[WAIT_RELEASERS], "held in", &words, out);
        if (wait->is_lock && !wait->sides[WAIT_RELEASERS].count)
            buffer_format(out, "%*s%s\n", STACK_INDENT, "", WAIT_NO_RELEASE);
    }
    buffer_free(&words);
}

static void add_json_stacks(const WaitStacks *stacks, const char *name, Buffer *out) {
    buffer_format(out, ",\"%s\":[", name);
    for (size_t i = 0; i < stacks->count && i < JSON_STACKS; i++) {
        const WaitStack *stack = &stacks->items[i];
        buffer_format(out, "%s{\"percent\":%.2f,\"thread\":", i ? "," : "",
                      weight_percent(stack->weight, stacks->weight));
        json_string(out, stack->thread);
        buffer_add(out, ",\"source\":");
        json_string(out, stack->stack->location->source);
        buffer_add(out, ",\"stack\":[");
        for (const Stack *frame = stack->stack; frame; frame = frame->caller) {
            json_string(out, frame->location->name);
            buffer_add(out, frame->caller ? "," : "]}");
        }
    }
    buffer_add(out, "]");
}

void profile_waits_json(const Profile *profile, size_t top, Buffer *out) {
    buffer_add(out, ",\"waits\":[");
    for (size_t i = 0; i < top_count(profile->waits.count, top); i++) {
        const HotWait *wait = &profile->waits.items[i];
        const uint64_t weight = wait->sides[WAIT_WAITERS].weight;
        buffer_format(out, "%s{\"pid\":%" PRId32 ",\"kind\":\"%s\",\"name\":", i ? "," : "",
                      wait->pid, wait->kind);
        json_string(out, wait->name);
        buffer_format(out, ",\"weight\":%" PRIu64 ",\"percent\":%.2f", weight,
                      weight_percent(weight, profile->weight));
        add_json_stacks(&wait->sides[WAIT_WAITERS], "waiters", out);
        if (wait->is_lock)
            add_json_stacks(&wait->sides[WAIT_RELEASERS], "holders", out);
        buffer_add(out, "}");
    }
    buffer_add(out, "]");
}
