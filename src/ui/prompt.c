#include "ui/prompt.h"

#include "base/text.h"
#include "ui/chrome.h"

const BarItem prompt_plain_bar[] = {
    {"Enter", "Done", INPUT_ENTER}, {"Esc", "Cancel", INPUT_ESCAPE}, {0}};

void prompt_open(Ui *ui, const char *label, const char *text, const BarItem *bar,
                 void (*react)(Ui *, PromptEvent, Input)) {
    ui->prompt = (Prompt){.label = label, .bar = bar, .react = react, .text = ui->prompt.text};
    buffer_truncate(&ui->prompt.text, 0);
    buffer_add(&ui->prompt.text, text);
}

bool prompt_edit(Buffer *text, Input input) {
    if (input.code == INPUT_BACKSPACE) {
        size_t length = text->length;
        while (length > 0 && (text->data[--length] & 0xC0) == 0x80)
            continue;
        buffer_truncate(text, length);
    } else if (input.code == INPUT_CONTROL('U')) {
        buffer_truncate(text, 0);
    } else if (input.code >= INPUT_UP || text_is_control(input.code)) {
        return false;
    } else if (text->length < PROMPT_LENGTH_MAX) {
        text_append(text, input.code);
    }
    return true;
}

void prompt_input(Ui *ui, Input input) {
    Prompt *prompt = &ui->prompt;
    const PromptEvent event = input.code == INPUT_ENTER           ? PROMPT_DONE
                              : input.code == INPUT_ESCAPE        ? PROMPT_CANCELLED
                              : prompt_edit(&prompt->text, input) ? PROMPT_CHANGED
                                                                  : PROMPT_OTHER_KEY;
    if (event == PROMPT_DONE || event == PROMPT_CANCELLED)
        prompt->label = NULL;
    prompt->react(ui, event, input);
}

void prompt_draw(Ui *ui, Pen pen) {
    const Prompt *prompt = &ui->prompt;
    chrome_draw_bar(&pen, prompt->bar);
    pen_write(&pen, LOOK_PLAIN, "  ");
    pen_format(&pen, LOOK_BAR, " %s: ", prompt->label);
    const char *text = buffer_text(&prompt->text);
    for (int width = text_width(text, ui->canvas.unicode); *text && width >= pen_room(&pen);) {
        uint32_t character = text_next(&text);
        width -= text_glyph(&character, ui->canvas.unicode);
    }
    pen_write(&pen, prompt->failed ? LOOK_ALARM : LOOK_BAR, text);
    pen_write(&pen, LOOK_UNFOCUSED, " ");
}
