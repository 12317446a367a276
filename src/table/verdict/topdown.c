#include "table/verdict/topdown.h"

#include "table/formula.h"

#include <string.h>

/* What a formula can name: the events, and then the slots in SHARE_NONE's place, and the shares. */
enum { TERM_SHARES = PIPELINE_EVENTS, TERM_COUNT = TERM_SHARES + SHARE_MEMORY };

static const char *const share_names[SHARE_MEMORY] = {"slots", "retiring", "speculation",
                                                      "frontend", "backend"};

/* Formulas refer to columns, so each term gets an empty one, which is identified by its index. */
static Column terms[TERM_COUNT];

typedef struct {
    const Usage *usage;
    size_t core_type;
    PipelineId pipeline;
    bool total;
} CoreCounts;

static const Column *look_up(void *context, const char *name, Error *error) {
    const Pipeline *pipeline = &pipeline_table[*(const PipelineId *)context];
    for (size_t i = 0; i < TERM_COUNT; i++) {
        const char *own = i < TERM_SHARES ? pipeline->events[i].name : share_names[i - TERM_SHARES];
        terms[i].format = FORMAT_COUNT;
        if (own && strcmp(own, name) == 0)
            return &terms[i];
    }
    error_set(error, "%s has no event '%s'", pipeline->name, name);
    return NULL;
}

/* NULL if the pipeline has none. Each is compiled when it is first needed, and kept. */
static const Formula *formula_of(PipelineId id, Share share) {
    static Formula formulas[PIPELINE_COUNT][SHARE_COUNT];
    Formula *formula = &formulas[id][share];
    const char *text = share ? pipeline_table[id].shares[share] : pipeline_table[id].slots;
    Error error;
    if (text && formula->count == 0 && !formula_compile(formula, text, look_up, &id, &error))
        formula_free(formula);
    return formula->count ? formula : NULL;
}

static Value count_of(const CoreCounts *counts, size_t event) {
    const Tally tally = usage_tally(counts->usage, event, counts->total);
    return (Value){tally.parts[counts->core_type], tally.notes};
}

static Cell operand(const void *context, const Column *column);

static Value evaluate(const CoreCounts *counts, Share share) {
    const Formula *formula = formula_of(counts->pipeline, share);
    if (!formula)
        return (Value){0, NOTE_UNSUPPORTED};
    return formula_evaluate(formula, (Value){0}, operand, counts);
}

static Cell operand(const void *context, const Column *column) {
    const size_t term = (size_t)(column - terms);
    if (term >= TERM_SHARES)
        return (Cell){.value = evaluate(context, (Share)(term - TERM_SHARES))};
    Value value = count_of(context, EVENT_TOPDOWN + term);
    /* Here the note only means that another core type lacks the event. Real gaps show in the
     * leader's notes. */
    value.notes &= ~(Notes)NOTE_PARTIAL;
    return (Cell){.value = value};
}

static double between_0_and_1(double share) {
    return share < 0 ? 0 : share > 1 ? 1 : share;
}

/* The memory share is counted at other moments than the backend's, of which it is a part. */
static Value share_of(const CoreCounts *counts, Share share) {
    Value value = evaluate(counts, share);
    const double most = share == SHARE_MEMORY ? evaluate(counts, SHARE_BACKEND).number : 1;
    value.number = between_0_and_1(value.number < most ? value.number : most);
    return value;
}

Slots topdown_slots(const Usage *usage, Share share, const Events *events, bool total) {
    const Event *leader = &events->items[EVENT_TOPDOWN];
    const CoreTypes able =
        events->items[share == SHARE_MEMORY ? EVENT_TOPDOWN_MEMORY : EVENT_TOPDOWN].counted_on;
    CoreCounts counts = {.usage = usage, .total = total};
    Slots slots = {.notes = count_of(&counts, EVENT_TOPDOWN).notes};
    SumNotes notes = {0};
    for (; counts.core_type < CORE_TYPES_MAX; counts.core_type++) {
        if (count_of(&counts, EVENT_TOPDOWN).number <= 0)
            continue;
        /* A recording may come from a release that knows more pipelines. */
        const uint8_t id = leader->pipelines[counts.core_type];
        counts.pipeline = id < PIPELINE_COUNT ? (PipelineId)id : PIPELINE_NONE;
        const double all = evaluate(&counts, SHARE_NONE).number;
        const Value value =
            able >> counts.core_type & 1 ? share_of(&counts, share) : (Value){0, NOTE_UNSUPPORTED};
        slots.all += all;
        slots.taken += sum_notes_add(&notes, value.notes, true) ? all * value.number : 0;
    }
    slots.notes = notes_merge(slots.notes, sum_notes(&notes, 0));
    return slots;
}
