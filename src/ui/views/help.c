#include "table/verdict/advice.h"
#include "ui/actions/actions.h"
#include "ui/widgets/pager.h"

enum { TERM_WIDTH = 18 };

static void add_entry(Pager *pager, const char *term, const char *text) {
    pager_add(pager, "  %-*s %s", TERM_WIDTH - 3, term, text);
}

static void add_heading(Pager *pager, const char *heading) {
    if (pager->lines.count > 0)
        pager_add(pager, "%s", "");
    pager_add(pager, "%s", heading);
}

static void add_notes(Pager *pager, const char *heading, Notes notes) {
    add_heading(pager, heading);
    for (size_t i = 0; i < NOTE_COUNT; i++)
        if (notes >> i & 1)
            add_entry(pager, note_table[i].name, note_table[i].meaning);
}

static void add_events(Pager *pager, const Engine *engine) {
    add_heading(pager, "What each event counts on this machine");
    add_entry(pager, "scope", scope_name(engine_counting_support(engine)->scope));
    for (size_t i = 0; i < engine_events(engine)->count; i++) {
        const Event *event = &engine_events(engine)->items[i];
        if (i > EVENT_TOPDOWN && i < EVENT_BUILTIN_COUNT && i != EVENT_TOPDOWN_MEMORY)
            continue;
        pager_add(pager, " %-*s %s%s%s", TERM_WIDTH - 2, event->name,
                  event->notes ? notes_first(event->notes)->name : "", event->notes ? ": " : "",
                  event->meaning);
    }
    add_entry(pager, "pmutop --doctor", "says what would mend those that are missing");
}

static void add_advice(Pager *pager) {
    add_heading(pager, "What BOUND says that a process mostly does, and what usually helps");
    for (size_t i = 0; i < BOUND_COUNT; i++)
        pager_add(pager, "  %-*s %s: %s", TERM_WIDTH - 3, bound_names[i], bound_advice[i].meaning,
                  bound_advice[i].remedy);
    add_heading(pager, "Rules of thumb for ratios. A poor one is red if it rests on enough events");
    for (const RatioAdvice *ratio = ratio_advice; ratio < ratio_advice + ratio_advice_count;
         ratio++) {
        const bool rising = ratio->good > ratio->poor;
        pager_add(pager, "  %-*s good %s %g, poor %s %g; %s", TERM_WIDTH - 3,
                  column_find_builtin(ratio->column)->title, rising ? "above" : "below",
                  ratio->good, rising ? "below" : "above", ratio->poor, ratio->remedy);
    }
}

ACTION(action_help) {
    Pager *pager = pager_open(ui, " pmutop " PACKAGE_VERSION
                                  ": keys, notes, events, columns and advice. PgDn for more.");
    pager->term_width = TERM_WIDTH;
    add_heading(pager, "Values");
    add_entry(pager, "-1", "unavailable; the status line and the notes below say why");
    add_entry(pager, "~", "an estimate or a lower bound");
    for (size_t i = 0; i < ui->binding_count; i++) {
        if (ui->bindings[i].heading)
            add_heading(pager, ui->bindings[i].heading);
        add_entry(pager, ui->bindings[i].keys,
                  ui->bindings[i].acts && ui->readonly ? "turned off by --readonly"
                                                       : ui->bindings[i].help);
    }
    add_notes(pager, "Why a value is -1", NOTES_MISSING);
    add_notes(pager, "Why a value has a ~", NOTES_ESTIMATE);
    add_events(pager, ui->engine);
    add_heading(pager, "The columns of this screen");
    const ColumnList *columns = &engine_plan(ui->engine)->columns;
    for (size_t i = 0; i < columns->count; i++)
        pager_add(pager, "  %-*s %s: %s", TERM_WIDTH - 3, columns->items[i]->title,
                  columns->items[i]->name, columns->items[i]->help);
    add_advice(pager);
    add_heading(pager, "The bars");
    add_entry(pager, "PIPELINE",
              "R retiring, B branches, F frontend, M memory, C core; S is M and C");
    add_entry(pager, "CPU", "blue nice, green user, red system, magenta interrupts, cyan stolen");
    add_entry(pager, "", "dots: idle while a task waits for storage (iowait)");
    add_entry(pager, "Memory", "green used, blue buffers, yellow cache");
}
