#include "ui/widgets/wording.h"

#include "base/text.h"

#include <string.h>

bool wording_write_whole(Pen *pen, Look look, const char *text) {
    const bool fits = text_width(text, pen->canvas->unicode) <= pen_room(pen);
    if (fits)
        pen_write(pen, look, text);
    return fits;
}

static bool ends_clause(const char *place) {
    return (*place == ',' || *place == ';') && place[1] == ' ';
}

void wording_write_clauses(Pen *pen, Look look, const char *text) {
    Buffer sentence = {0};
    bool written = false;
    for (size_t length = strlen(text); length > 0 && !written; length--) {
        if (text[length] && !ends_clause(text + length))
            continue;
        buffer_truncate(&sentence, 0);
        buffer_append(&sentence, text, length);
        buffer_add(&sentence, ".");
        written = wording_write_whole(pen, look, sentence.data);
    }
    if (!written)
        pen_write_marked(pen, look, text);
    buffer_free(&sentence);
}

void wording_write_field(Pen *pen, int width, Look look, const char *text, bool right) {
    Pen field = pen_take(pen, width);
    if (right)
        pen_write_right(&field, look, text);
    else
        pen_write_marked(&field, look, text);
    pen_take(pen, 1);
}
