#include "ui/profile/short_name.h"

#include "base/text.h"

#include <string.h>

/* The length of the word "operator" and its sign, if `text` starts with them; otherwise 0. The
 * brackets of such a sign open and close nothing. */
static size_t operator_length(const char *text) {
    static const char word[] = "operator";
    if (!text_starts_with(text, word))
        return 0;
    const char *sign = text + strlen(word);
    return strlen(word) + (text_starts_with(sign, "()") ? 2 : strspn(sign, "<>=-"));
}

/* Returns what follows the bracket that closes the one at `text`; NULL if none does. */
static const char *skip_brackets(const char *text, const char *pair) {
    size_t depth = 0;
    for (const char *next = text; *next; next++) {
        const bool is_arrow = next > text && next[-1] == '-' && *next == '>';
        if (*next == pair[0])
            depth++;
        else if (*next == pair[1] && !is_arrow && --depth == 0)
            return next + 1;
    }
    return NULL;
}

/* Removes each pair of brackets with its contents. A pair that starts the name or follows a dot is
 * a part of the name, as in Rust's <T as Trait>::run and Go's main.(*T).Run, and stays. */
static void drop_brackets(Buffer *name, const char *pair) {
    Buffer kept = {0};
    for (const char *next = buffer_text(name); *next;) {
        const bool opens = *next == pair[0] && kept.length > 0 && next[-1] != '.';
        const char *after = opens ? skip_brackets(next, pair) : NULL;
        const size_t length = operator_length(next) > 0 ? operator_length(next) : 1;
        if (!after)
            buffer_append(&kept, next, length);
        next = after ? after : next + length;
    }
    buffer_free(name);
    *name = kept;
}

void short_name_fit(Buffer *out, const char *name, int room, bool unicode) {
    Buffer text = {0};
    buffer_add(&text, name);
    if (text_width(buffer_text(&text), unicode) > room)
        drop_brackets(&text, "()");
    if (text_width(buffer_text(&text), unicode) > room)
        drop_brackets(&text, "<>");
    const char *rest = buffer_text(&text);
    while (text_width(rest, unicode) > room && strstr(rest, "::"))
        rest = strstr(rest, "::") + 2;
    buffer_truncate(out, 0);
    buffer_add(out, *rest ? rest : name);
    buffer_free(&text);
}
