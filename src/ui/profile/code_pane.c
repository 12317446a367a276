/* One function's source or instructions, with the share of each line. It is not a tab: it lies over
 * the one from which it was opened. */
#include "base/text.h"
#include "table/profile/stack_search.h"
#include "table/profile/weight.h"
#include "ui/profile/heading.h"
#include "ui/profile/pane_text.h"
#include "ui/profile/panes.h"
#include "ui/widgets/chrome.h"

#include <inttypes.h>

enum { NOTE_LINES = 2, NUMBER_WIDTH = 5 };

static const AnnotatedLines *shown_lines(const CodePlace *code) {
    return &code->annotation.parts[code->part];
}

/* The line goes to the middle of the screen. */
static void go_to_line(CodePlace *code, size_t line) {
    code->list.cursor = line;
    code->list.top = line > code->list.height / 2 ? line - code->list.height / 2 : 0;
}

void code_pane_open(ProfileBrowser *browser, const HotFunction *function) {
    if (!function)
        return;
    CodePlace *code = &browser->code;
    annotation_free(&code->annotation);
    *code = (CodePlace){.annotation = annotation_make(browser->profile, function)};
    const AnnotatedLines *source = &code->annotation.parts[ANNOTATION_SOURCE];
    code->part = source->count && *source->items[source->hottest].text ? ANNOTATION_SOURCE
                                                                       : ANNOTATION_INSTRUCTIONS;
}

/* Source shows its line's number, and an instruction its address and its place in the source. */
static void draw_line(Pen pen, const ProfileBrowser *browser, const HotInstruction *line) {
    const CodePlace *code = &browser->code;
    const uint64_t whole = code->annotation.weight;
    if (line->weight)
        pane_write_share(&pen, "", weight_percent(line->weight, whole));
    else
        pen_take(&pen, (int)strlen(" SHARE"));
    pane_write_wait(&pen, browser->profile, line->waited, whole);
    const char *colon = strrchr(line->source, ':');
    if (code->part == ANNOTATION_SOURCE) {
        pen_format(&pen, LOOK_DIM, " %*s  ", NUMBER_WIDTH, colon ? colon + 1 : "");
    } else {
        pen_format(&pen, LOOK_DIM, " %7" PRIx64 "  ", line->address);
        const int width = text_width(line->source, pen.canvas->unicode);
        if (width + text_width(line->text, pen.canvas->unicode) < pen_room(&pen)) {
            Pen right = pen;
            pen_write_right(&right, LOOK_DIM, line->source);
        }
    }
    const bool match = stack_name_matches(line->text, buffer_text(&browser->search));
    const bool unread = code->part == ANNOTATION_SOURCE && line->weight && !*line->text;
    pen_write_marked(&pen,
                     match          ? LOOK_FLAME_MATCH
                     : line->weight ? LOOK_STRONG
                                    : LOOK_PLAIN,
                     unread ? line->source : line->text);
}

static const char *draw(Ui *ui, ProfileBrowser *browser, Rect area) {
    CodePlace *code = &browser->code;
    const AnnotatedLines *lines = shown_lines(code);
    Pen pen = canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0);
    pane_write_share(&pen, "", weight_percent(code->annotation.weight, browser->profile->weight));
    pen_write(&pen, LOOK_LABEL, " is in the code of ");
    pane_write_name(pen, code->annotation.function, "");
    heading_draw_text(ui, &area, LOOK_WARNING, code->annotation.notes.data, NOTE_LINES);
    pen = chrome_title(ui, &area);
    pen_format(&pen, LOOK_TITLE, " OF IT%s %s", weight_wait_title(browser->profile),
               code->part == ANNOTATION_SOURCE ? " LINE  SOURCE" : "ADDRESS  INSTRUCTION");
    code->list.height = area.height > 0 ? (size_t)area.height : 0;
    if (!code->moved)
        go_to_line(code, lines->hottest);
    const int shown = list_fit_cursor(&code->list, lines->count, area.height);
    for (int line = 0; line < shown; line++) {
        const size_t index = code->list.top + (size_t)line;
        pen = canvas_pen(&ui->canvas, area, line);
        canvas_add_zone(&ui->canvas, pen_rect(&pen),
                        (Input){.code = INPUT_PICK_ITEM, .index = (uint32_t)index});
        draw_line(pen, browser, &lines->items[index]);
        if (index == code->list.cursor)
            pen_tint(&pen, LOOK_SELECTED);
    }
    buffer_truncate(&browser->hint, 0);
    if (lines->count && *lines->items[code->list.cursor].source)
        buffer_format(&browser->hint, "%s. ", lines->items[code->list.cursor].source);
    buffer_add(&browser->hint, "n goes to the next line with samples, and N back.");
    return browser->hint.data;
}

/* From source to instructions or back, at the heaviest line that is of the same place. */
static void switch_part(CodePlace *code) {
    const AnnotatedLines *from = shown_lines(code);
    const AnnotationPart part =
        code->part == ANNOTATION_SOURCE ? ANNOTATION_INSTRUCTIONS : ANNOTATION_SOURCE;
    const AnnotatedLines *to = &code->annotation.parts[part];
    if (!to->count || code->list.cursor >= from->count)
        return;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < to->count; i++)
        if (strcmp(to->items[i].source, from->items[code->list.cursor].source) == 0 &&
            (best == SIZE_MAX || to->items[i].weight > to->items[best].weight))
            best = i;
    code->part = part;
    code->moved = true;
    go_to_line(code, best == SIZE_MAX ? to->hottest : best);
}

/* With no text it finds a line that has samples. */
static bool find_line(CodePlace *code, Seek seek, const char *text) {
    const AnnotatedLines *lines = shown_lines(code);
    const size_t step = seek == SEEK_PREVIOUS ? lines->count - 1 : 1;
    size_t at = code->list.cursor + (seek == SEEK_HERE ? 0 : step);
    for (size_t tried = 0; tried < lines->count; tried++, at += step) {
        const HotInstruction *line = &lines->items[at % lines->count];
        if (text ? stack_name_matches(line->text, text) : line->weight > 0) {
            go_to_line(code, at % lines->count);
            code->moved = true;
            return true;
        }
    }
    return false;
}

static void take_input(ProfileBrowser *browser, Input input) {
    CodePlace *code = &browser->code;
    const size_t count = shown_lines(code)->count;
    if (input.code == INPUT_ENTER) {
        switch_part(code);
    } else if (input.code == 'a' || input.code == INPUT_BACKSPACE || input.code == INPUT_LEFT) {
        annotation_free(&code->annotation);
    } else if (input.code == 'n' || input.code == 'N') {
        find_line(code, input.code == 'n' ? SEEK_NEXT : SEEK_PREVIOUS, NULL);
    } else if (input.code == INPUT_PICK_ITEM && input.index < count) {
        code->list.cursor = input.index;
        code->moved = true;
    } else {
        code->moved |= list_move(&code->list, count, input);
    }
}

static bool seek_text(ProfileBrowser *browser, Seek seek) {
    return find_line(&browser->code, seek, buffer_text(&browser->search));
}

const ProfilePane code_pane = {"Code", "Source/Asm", draw, take_input, seek_text, NULL};
