#include "report/json.h"

#include "base/text.h"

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
