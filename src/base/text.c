#include "base/text.h"

#include <langinfo.h>
#include <string.h>
#include <wchar.h>

uint32_t text_next(const char **text) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)*text;
    (*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return TEXT_REPLACEMENT;
    const size_t extra = bytes[0] < 0xE0 ? 1 : bytes[0] < 0xF0 ? 2 : 3;
    uint32_t character = bytes[0] & (0x3FU >> extra);
    for (size_t i = 1; i <= extra; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return TEXT_REPLACEMENT;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    if (character < smallest[extra] || character > 0x10FFFF ||
        (character >= 0xD800 && character <= 0xDFFF))
        return TEXT_REPLACEMENT;
    *text += extra;
    return character;
}

void text_append(Buffer *out, uint32_t character) {
    static const uint32_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    const size_t extra = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    char bytes[4];
    for (size_t i = extra; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3F));
    bytes[0] = (char)(lead[extra] | character);
    buffer_append(out, bytes, extra + 1);
}

bool text_is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7F && character < 0xA0) || character == 0x061C ||
           character == 0x200E || character == 0x200F ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

void text_clean(Buffer *out, const char *text) {
    while (*text) {
        const uint32_t character = text_next(&text);
        text_append(out, text_is_control(character) ? TEXT_REPLACEMENT : character);
    }
}

bool text_locale_is_utf8(void) {
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

int text_glyph(uint32_t *character, bool unicode) {
    if (*character >= 0x20 && *character < 0x7F)
        return 1;
    const int width = unicode && !text_is_control(*character) ? wcwidth((wchar_t)*character) : -1;
    if (width >= 0)
        return width;
    *character = unicode ? TEXT_REPLACEMENT : '?';
    return 1;
}

int text_width(const char *text, bool unicode) {
    int width = 0;
    while (*text) {
        uint32_t character = text_next(&text);
        width += text_glyph(&character, unicode);
    }
    return width;
}

int text_show(Buffer *out, const char *text, bool unicode) {
    int width = 0;
    while (*text) {
        uint32_t character = text_next(&text);
        width += text_glyph(&character, unicode);
        text_append(out, character);
    }
    return width;
}

size_t text_wrap(const char *text, int room, bool unicode) {
    const char *after_space = NULL;
    const char *next = text;
    while (*next) {
        const char *start = next;
        uint32_t character = text_next(&next);
        room -= text_glyph(&character, unicode);
        if (room < 0 && character != ' ' && start != text)
            return (size_t)((after_space ? after_space : start) - text);
        if (room < 0)
            break;
        if (character == ' ')
            after_space = next;
    }
    return (size_t)(next - text);
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text);
    const size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
