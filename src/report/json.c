#include "report/json.h"

#include "base/text.h"
#include "table/format.h"

void json_string(Buffer *out, const char *text) {
    buffer_add(out, "\"");
    while (*text) {
        const uint32_t character = text_next(&text);
        if (character == '"' || character == '\\')
            buffer_add(out, "\\");
        if (text_is_control(character))
            buffer_format(out, "\\u%04x", character);
        else
            text_append(out, character);
    }
    buffer_add(out, "\"");
}

void json_text_member(Buffer *out, const char *key, const char *text) {
    if (!text)
        return;
    buffer_format(out, ",\"%s\":", key);
    json_string(out, text);
}

void json_notes_member(Buffer *out, Notes notes) {
    if (!notes)
        return;
    buffer_add(out, ",\"notes\":[\"");
    format_notes(out, notes, "\",\"");
    buffer_add(out, "\"]");
}
