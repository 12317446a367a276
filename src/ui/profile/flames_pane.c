/* The flame graph. Its root is at the top, so it is read and scrolled like any other text. */
#include "table/profile/flame.h"
#include "table/profile/stack_search.h"
#include "table/profile/weight.h"
#include "ui/profile/pane_text.h"
#include "ui/profile/panes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Without colour, the filling shows a frame's kind and where it ends. */
typedef struct {
    Look look;
    uint32_t filling;
} FrameStyle;

static const FrameStyle frame_styles[FUNCTION_KIND_COUNT] = {
    [FUNCTION_USER] = {LOOK_FLAME_USER, '-'},
    [FUNCTION_KERNEL] = {LOOK_FLAME_KERNEL, '='},
    [FUNCTION_MARKER] = {LOOK_FLAME_OTHER, '.'},
};

/* A change is shown if it is a fifth of the frame, and a fiftieth of the whole. */
static FrameStyle change_style(const DiffWeights *changes, uint32_t index) {
    const double *weights = changes[index].total;
    const double *whole = changes[0].total;
    const double change = weights[SIDE_COMMAND] - weights[SIDE_BASELINE];
    if (fabs(change) <= fmax(fmax(weights[SIDE_COMMAND], weights[SIDE_BASELINE]) / 5,
                             fmax(whole[SIDE_COMMAND], whole[SIDE_BASELINE]) / 50))
        return frame_styles[FUNCTION_MARKER];
    return change > 0 ? (FrameStyle){LOOK_FLAME_MORE, '+'} : (FrameStyle){LOOK_FLAME_LESS, '-'};
}

static void draw_frame(const Ui *ui, const ProfileBrowser *browser, uint32_t index, Pen pen) {
    const StackNode *node = &browser->profile->nodes[index];
    const FunctionKind kind = node->function ? node->function->kind : FUNCTION_MARKER;
    const FrameStyle style =
        browser->changes ? change_style(browser->changes, index) : frame_styles[kind];
    Look look = node->function && node->function->inlined ? LOOK_FLAME_INLINED : style.look;
    const char *edge = pen.canvas->unicode ? "▏" : "|";
    if (index == browser->frame) {
        look = LOOK_SELECTED;
        edge = ">";
    } else if (index && stack_name_matches(node->name, buffer_text(&browser->search))) {
        look = LOOK_FLAME_MATCH;
        edge = "*";
    }
    canvas_add_zone(pen.canvas, pen_rect(&pen), (Input){.code = INPUT_PICK_ITEM, .index = index});
    pen_write(&pen, look, edge);
    if (pen_room(&pen) > 2)
        pane_write_short(&pen, look, node->name);
    pen_repeat(&pen, look, ' ', pen_room(&pen) > 2);
    const bool filled =
        !pen.canvas->unicode || ui->settings->options[OPTION_COLORS] == COLORS_MONOCHROME;
    pen_repeat(&pen, look, filled ? style.filling : ' ', pen_room(&pen));
}

static void draw_caption(Pen pen, const ProfileBrowser *browser, size_t deeper) {
    const Profile *profile = browser->profile;
    const StackNode *node = &profile->nodes[browser->frame];
    char aside[64] = "";
    if (browser->depths.top || deeper)
        snprintf(aside, sizeof aside, " %zu above, %zu below ", browser->depths.top, deeper);
    Pen text = pen_take(&pen, pen_room(&pen) - (int)strlen(aside));
    pen_write(&pen, LOOK_WARNING, aside);
    if (browser->changes) {
        Buffer change = {0};
        diff_describe_change(browser->changes[browser->frame].total, profile->unit, &change);
        pen_format(&text, LOOK_STRONG, " Each second, %s: ", change.data);
        buffer_free(&change);
    } else {
        pen_format(&text, LOOK_STRONG, "%5.1f%%", weight_percent(node->total, profile->weight));
        pen_format(&text, LOOK_LABEL,
                   " (%s), own %.1f%%: ", weight_text(node->total, profile->unit).text,
                   weight_percent(node->own, profile->weight));
    }
    if (node->function)
        pane_write_name(text, node->function, "");
    else
        pen_write_marked(&text, LOOK_PLAIN, node->name);
}

/* A tall graph opens where its trunk ends, since the frames that most stacks share say little. */
static void scroll(ProfileBrowser *browser, size_t count, int height) {
    const StackNode *nodes = browser->profile->nodes;
    List *depths = &browser->depths;
    if (browser->scrolling == SCROLL_UNTOUCHED && (int)count > height) {
        browser->frame = stack_trunk_end(browser->profile);
        browser->scrolling = SCROLL_TO_TOP;
    }
    const size_t depth = nodes[browser->frame].depth;
    const size_t margin = (size_t)height / 4;
    if (browser->scrolling == SCROLL_TO_TOP) {
        depths->top = depth > margin / 2 ? depth - margin / 2 : 0;
        browser->scrolling = SCROLL_FOLLOWING;
    }
    if (browser->scrolling == SCROLL_FOLLOWING) {
        depths->cursor = depth + margin;
        list_fit_cursor(depths, count, height);
        depths->top = depths->top < depth ? depths->top : depth;
    }
    list_fit(depths, count, height);
}

static const char *draw(Ui *ui, ProfileBrowser *browser, Rect area) {
    const StackNode *nodes = browser->profile->nodes;
    const Pen caption = canvas_pen(&ui->canvas, rect_take_bottom(&area, area.height > 2), 0);
    browser->columns = area.width;
    const Flame flame = flame_lay_out(browser->profile, browser->zoom, area.width);
    const size_t count = flame.deepest + 1;
    scroll(browser, count, area.height);
    const List *depths = &browser->depths;
    for (size_t i = 0; i < flame.count; i++) {
        const FlameBox *box = &flame.boxes[i];
        const int line = (int)nodes[box->node].depth - (int)depths->top;
        if (line < 0 || line >= area.height)
            continue;
        Pen pen = canvas_pen(&ui->canvas, area, line);
        pen_take(&pen, box->x);
        draw_frame(ui, browser, box->node, pen_take(&pen, box->width));
    }
    const size_t end = depths->top + depths->height;
    draw_caption(caption, browser, count > end ? count - end : 0);
    free(flame.boxes);
    return browser->zoom ? "Zoomed in. Backspace zooms out a step, and Esc all the way."
                         : "Callers are above, and width is share. Arrows select, and Enter zooms.";
}

static void select_frame(ProfileBrowser *browser, uint32_t node) {
    const HotFunction *function = browser->profile->nodes[node].function;
    browser->frame = node;
    browser->chosen = function;
    browser->scrolling = SCROLL_FOLLOWING;
    browser->zoom = flame_zoom_to_show(browser->profile, browser->zoom, node, browser->columns);
}

static void move_sideways(ProfileBrowser *browser, bool right) {
    const StackNode *nodes = browser->profile->nodes;
    const Flame flame = flame_lay_out(browser->profile, browser->zoom, browser->columns);
    uint32_t target = browser->frame;
    bool passed = false;
    for (size_t i = 0; i < flame.count && target == browser->frame; i++) {
        const uint32_t node = flame.boxes[right ? i : flame.count - 1 - i].node;
        if (passed && nodes[node].depth == nodes[browser->frame].depth)
            target = node;
        passed = passed || node == browser->frame;
    }
    free(flame.boxes);
    select_frame(browser, target);
}

/* Downwards it follows the heaviest calls, and a long move stops where most of the weight does. */
static void move_to_depth(ProfileBrowser *browser, size_t depth) {
    const StackNode *nodes = browser->profile->nodes;
    uint32_t node = browser->frame;
    while (nodes[node].depth > depth)
        node = nodes[node].parent;
    while (nodes[node].depth < depth && nodes[node].first_child) {
        const uint32_t child = stack_heaviest_child(browser->profile, node);
        if (node != browser->frame && nodes[child].total < nodes[node].own)
            break;
        node = child;
    }
    select_frame(browser, node);
}

/* Frames that are as wide as the zoom would look the same, so they are passed over. */
static void zoom_out(ProfileBrowser *browser) {
    const StackNode *nodes = browser->profile->nodes;
    const uint64_t total = nodes[browser->zoom].total;
    while (browser->zoom && nodes[browser->zoom].total == total)
        browser->zoom = nodes[browser->zoom].parent;
    if (nodes[browser->zoom].total == browser->profile->weight)
        browser->zoom = 0;
}

static void zoom_in(ProfileBrowser *browser) {
    browser->zoom = browser->frame;
    browser->scrolling = SCROLL_TO_TOP;
}

/* The picture must stay under the pointer, for a second click. */
static void pick_frame(ProfileBrowser *browser, uint32_t node) {
    select_frame(browser, node);
    browser->scrolling = SCROLL_FREE;
}

static void turn_wheel(ProfileBrowser *browser, Input input) {
    list_scroll(&browser->depths, STACK_DEPTH_MAX + 1, input);
    browser->scrolling = SCROLL_FREE;
}

static void take_input(ProfileBrowser *browser, Input input) {
    const bool picks = input.code == INPUT_PICK_ITEM && input.index < browser->profile->node_count;
    List depths = browser->depths;
    depths.cursor = browser->profile->nodes[browser->frame].depth;
    if (input.code == INPUT_ENTER || input.code == '+' || (picks && input.index == browser->frame))
        zoom_in(browser);
    else if (picks)
        pick_frame(browser, input.index);
    else if (input.code == INPUT_BACKSPACE || input.code == '-')
        zoom_out(browser);
    else if (input.code == INPUT_LEFT || input.code == INPUT_RIGHT)
        move_sideways(browser, input.code == INPUT_RIGHT);
    else if (input.code == INPUT_WHEEL_UP || input.code == INPUT_WHEEL_DOWN)
        turn_wheel(browser, input);
    else if (list_move(&depths, STACK_DEPTH_MAX + 1, input))
        move_to_depth(browser, depths.cursor);
}

static bool seek_frame(ProfileBrowser *browser, Seek seek) {
    const uint32_t next =
        stack_search(browser->profile, buffer_text(&browser->search),
                     seek == SEEK_HERE ? 0 : browser->frame, seek == SEEK_PREVIOUS)
            .next;
    if (next) {
        browser->zoom = 0;
        select_frame(browser, next);
    }
    return next != 0;
}

static void enter(ProfileBrowser *browser) {
    if (browser->chosen && browser->chosen != browser->profile->nodes[browser->frame].function)
        select_frame(browser, stack_heaviest_frame(browser->profile, browser->chosen));
}

const ProfilePane flames_pane = {"Flame graph", "Zoom", draw, take_input, seek_frame, enter};
