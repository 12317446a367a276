#include "ui/widgets/prompt.h"

#include "base/alloc.h"
#include "base/text.h"
#include "ui/widgets/chrome.h"
#include "ui/widgets/wording.h"

#include <stdlib.h>
#include <string.h>

const BarItem prompt_plain_bar[] = {
    {"Enter", "Done", INPUT_ENTER}, {"Esc", "Cancel", INPUT_ESCAPE}, {0}};

const BarItem prompt_search_bar[] = {{"F3", "Next", INPUT_F(3)},
                                     {"S-F3", "Prev", INPUT_F(15)},
                                     {"Esc", "Cancel", INPUT_ESCAPE},
                                     {0}};

void prompt_open(Ui *ui, const char *label, const char *text, const BarItem *bar,
                 void (*react)(Ui *, PromptEvent, Input)) {
    ui->prompt = (Prompt){.label = label, .bar = bar, .react = react, .text = ui->prompt.text};
    buffer_truncate(&ui->prompt.text, 0);
    buffer_add(&ui->prompt.text, text);
    ui->prompt.cursor = ui->prompt.text.length;
}

static size_t character_before(const char *text, size_t at) {
    while (at > 0 && (text[--at] & 0xC0) == 0x80)
        continue;
    return at;
}

static size_t character_after(const char *text, size_t at) {
    const char *next = text + at;
    if (*next)
        text_next(&next);
    return (size_t)(next - text);
}

static size_t word_before(const char *text, size_t at) {
    while (at > 0 && text[at - 1] == ' ')
        at--;
    while (at > 0 && text[at - 1] != ' ')
        at--;
    return at;
}

static size_t line_start(const char *text, size_t at) {
    (void)text;
    (void)at;
    return 0;
}

static size_t line_end(const char *text, size_t at) {
    return at + strlen(text + at);
}

/* Each moves the cursor, or deletes up to where it would go. */
static const struct {
    size_t (*target)(const char *text, size_t at);
    uint32_t code;
    bool deletes;
} editing_keys[] = {
    {character_before, INPUT_LEFT, false},
    {character_after, INPUT_RIGHT, false},
    {line_start, INPUT_HOME, false},
    {line_start, INPUT_CONTROL('A'), false},
    {line_end, INPUT_END, false},
    {line_end, INPUT_CONTROL('E'), false},
    {character_before, INPUT_BACKSPACE, true},
    {character_after, INPUT_DELETE, true},
    {word_before, INPUT_CONTROL('W'), true},
    {line_start, INPUT_CONTROL('U'), true},
    {line_end, INPUT_CONTROL('K'), true},
};

/* Puts `character`, unless it is 0, in place of those bytes. Returns the place after it. */
static size_t splice(Buffer *text, size_t start, size_t end, uint32_t character) {
    char *rest = alloc_string(buffer_text(text) + end);
    buffer_truncate(text, start);
    if (character)
        text_append(text, character);
    const size_t after = text->length;
    buffer_add(text, rest);
    free(rest);
    return after;
}

static bool is_typed(Input input) {
    return input.code < INPUT_UP && !text_is_control(input.code);
}

Edit prompt_edit(Buffer *text, size_t *cursor, Input input) {
    for (size_t i = 0; i < LENGTH(editing_keys); i++) {
        if (editing_keys[i].code != input.code)
            continue;
        const size_t from = *cursor;
        const size_t to = editing_keys[i].target(buffer_text(text), from);
        *cursor = editing_keys[i].deletes
                      ? splice(text, from < to ? from : to, from < to ? to : from, 0)
                      : to;
        return editing_keys[i].deletes ? EDIT_CHANGED : EDIT_MOVED;
    }
    if (!is_typed(input))
        return EDIT_NONE;
    if (text->length < PROMPT_LENGTH_MAX)
        *cursor = splice(text, *cursor, *cursor, input.code);
    return EDIT_CHANGED;
}

void prompt_input(Ui *ui, Input input) {
    Prompt *prompt = &ui->prompt;
    if (input.code == INPUT_ENTER || input.code == INPUT_ESCAPE) {
        prompt->label = NULL;
        prompt->react(ui, input.code == INPUT_ENTER ? PROMPT_DONE : PROMPT_CANCELLED, input);
        return;
    }
    if (prompt->offered && is_typed(input))
        prompt->cursor = splice(&prompt->text, 0, prompt->text.length, 0);
    const Edit edit = prompt_edit(&prompt->text, &prompt->cursor, input);
    prompt->offered = prompt->offered && edit == EDIT_NONE;
    /* A stray key must not end the prompt, or the letters after it would be taken for commands. */
    const bool stray = input.code < INPUT_UP || input.code == INPUT_BACK_TAB;
    if (edit == EDIT_CHANGED || (edit == EDIT_NONE && !stray))
        prompt->react(ui, edit == EDIT_CHANGED ? PROMPT_CHANGED : PROMPT_OTHER_KEY, input);
}

void prompt_draw(Ui *ui, Pen pen) {
    const Prompt *prompt = &ui->prompt;
    chrome_draw_bar(&pen, prompt->bar);
    pen_write(&pen, LOOK_PLAIN, "  ");
    pen_format(&pen, LOOK_BAR, " %s: ", prompt->label);
    const bool unicode = ui->canvas.unicode;
    const char *text = buffer_text(&prompt->text);
    const char *cursor = text + prompt->cursor;
    const char *rest = text + character_after(text, prompt->cursor);
    int width = text_width(text, unicode) - text_width(rest, unicode) + !*cursor;
    while (text < cursor && width > pen_room(&pen)) {
        uint32_t character = text_next(&text);
        width -= text_glyph(&character, unicode);
    }
    const Look look = prompt->failed ? LOOK_ALARM : LOOK_BAR;
    pen_write_part(&pen, look, text, (size_t)(cursor - text));
    pen_write_part(&pen, LOOK_UNFOCUSED, *cursor ? cursor : " ",
                   *cursor ? (size_t)(rest - cursor) : 1);
    pen_write(&pen, look, rest);
    if (prompt->failed)
        wording_write_whole(&pen, LOOK_BAR, " (no match)");
}
