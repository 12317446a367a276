/* The frames of a recording, as they are once decompressed, each after its length in two bytes.
 * What they decode to goes through the engine and into every format. */
#include "fuzz.h"

#include "engine/past.h"
#include "engine/timeline.h"
#include "history/incidents.h"
#include "history/replay.h"
#include "report/formats.h"

enum { FRAMES_MAX = 8, ROWS_MAX = 2, COLUMN_STRIDE = 5 };

typedef struct {
    FrameSource source;
    const uint8_t *frames[FRAMES_MAX];
    size_t lengths[FRAMES_MAX];
    int64_t count;
} InputFrames;

static bool read_frame(FrameSource *source, int64_t number, FrameDirection way, FrameLabel *label,
                       Buffer *bytes) {
    const InputFrames *input = (InputFrames *)source;
    if (input->count == 0 || (way == FRAMES_FORWARD ? number > input->count : number < 1))
        return false;
    number = number < 1 ? 1 : number > input->count ? input->count : number;
    *label = (FrameLabel){number, number, (double)number};
    while (label->start > 1 && input->frames[label->start - 1][0] != 0)
        label->start--;
    if (bytes) {
        buffer_truncate(bytes, 0);
        buffer_append(bytes, (const char *)input->frames[number - 1], input->lengths[number - 1]);
    }
    return true;
}

static bool find(FrameSource *source, double time, FrameDirection way, FrameLabel *label) {
    return read_frame(source, time > 2 ? 2 : 1, way, label, NULL);
}

static void write_reports(Engine *engine) {
    const Table *table = engine_table(engine);
    const Report report = {.columns = &engine_plan(engine)->columns,
                           .rows = table->rows,
                           .row_count = table->count < ROWS_MAX ? table->count : ROWS_MAX,
                           .context = engine_context(engine),
                           .group_by = engine_plan(engine)->group_by,
                           .coverage = engine_coverage(engine),
                           .obstacle = engine_counting_support(engine)->obstacle};
    for (size_t i = 0; i < format_count; i++) {
        Buffer out = {0};
        if (format_table[i].write_table && (!format_table[i].exports || report.group_by))
            format_table[i].write_table(&report, &out);
        REQUIRE(!strpbrk(buffer_text(&out), "\033\a\b"));
        buffer_free(&out);
    }
}

/* A frame of an odd length is also read as its stretch's summaries. */
static bool read_summaries(FrameSource *source, int64_t start, Buffer *bytes) {
    return read_frame(source, start, FRAMES_FORWARD, &(FrameLabel){0}, bytes) && bytes->length % 2;
}

static void play(FrameSource *source, uint8_t choices) {
    Engine *engine =
        engine_open_replay(replay_open(source, (ReplayOptions){.length = choices & 1 ? 1e6 : 0}));
    Plan *plan = engine_plan(engine);
    for (size_t i = choices % COLUMN_STRIDE; i < column_table_count; i += COLUMN_STRIDE)
        column_list_add(&plan->columns, &column_table[i]);
    plan->query.sort = &column_table[choices % column_table_count];
    plan->query.ended = ENDED_SHOWN;
    plan->query.tree = choices & 2;
    plan->query.threads = choices & 4 ? THREADS_BESIDE : THREADS_HIDDEN;
    plan->group_by = (GroupBy)((choices >> 3 & 7) % GROUP_BY_COUNT);
    plan->mode = (CountMode)((choices >> 6) % COUNTS_MODE_COUNT);
    engine_apply(engine);
    for (Error error; engine_refresh(engine, 0, &error);)
        write_reports(engine);
    engine_return(engine);
    engine_seek(engine, (SeekGoal){.kind = SEEK_BACK});
    write_reports(engine);
    Timeline timeline = {0};
    engine_timeline(engine, &timeline, plan->query.sort, INFINITY);
    free(incidents_find(&timeline.points, FRAMES_MAX).items);
    engine_timeline_free(&timeline);
    engine_close(engine);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const FrameSourceKind kind = {
        .read = read_frame, .find = find, .summaries = read_summaries};
    InputFrames input = {.source.kind = &kind};
    for (size_t at = 1; at + 2 < size && input.count < FRAMES_MAX; input.count++) {
        const size_t length = (size_t)data[at] << 8 | data[at + 1];
        at += 2;
        input.frames[input.count] = data + at;
        input.lengths[input.count] = length < size - at ? length : size - at;
        at += length;
    }
    if (size > 0)
        play(&input.source, data[0]);
    return 0;
}
