#include "base/nearest.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum { COMPARED_MAX = 127, EDIT_COST = 4 };

/* Levenshtein distance, ignoring case. Leaving letters out costs least, so that an abbreviation
 * matches its name. */
static size_t distance(const char *typed, const char *name) {
    const size_t typed_length = strnlen(typed, COMPARED_MAX);
    size_t row[COMPARED_MAX + 1] = {0};
    for (size_t j = 0; j <= typed_length; j++)
        row[j] = j * EDIT_COST;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= typed_length; j++) {
            const int same = tolower((unsigned char)*name) == tolower((unsigned char)typed[j - 1]);
            const size_t replaced = diagonal + (same ? 0 : EDIT_COST);
            diagonal = row[j];
            const size_t shifted = MIN(row[j] + 1, row[j - 1] + EDIT_COST);
            row[j] = MIN(replaced, shifted);
        }
    }
    return row[typed_length];
}

void nearest_offer(Nearest *nearest, const char *name) {
    const size_t edits = distance(nearest->typed, name);
    /* A substring, as CPU is of PERCENT_CPU, is a better match than scattered letters. */
    const size_t found = strcasestr(name, nearest->typed) ? (edits + 3) / 4 : edits;
    if (nearest->name[0] && found >= nearest->distance)
        return;
    nearest->distance = found;
    snprintf(nearest->name, sizeof nearest->name, "%s", name);
}

const char *nearest_hint(Nearest *nearest, const char *quote) {
    /* Allow about one typing error for every three letters. */
    const size_t allowed = (strlen(nearest->typed) * 3 + EDIT_COST) / 2;
    if (!*nearest->name ||
        (nearest->distance > allowed && !strcasestr(nearest->name, nearest->typed)))
        return "";
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean %s%s%s?", quote, nearest->name,
             quote);
    return nearest->hint;
}

int nearest_choose(const char *text, const char *const *names, size_t count, Error *error) {
    Nearest nearest = {.typed = text};
    Buffer all = {0};
    int found = -1;
    for (size_t i = 0; i < count; i++) {
        found = strcasecmp(text, names[i]) == 0 ? (int)i : found;
        nearest_offer(&nearest, names[i]);
        buffer_format(&all, "%s%s", i == 0 ? "" : i + 1 == count ? " or " : ", ", names[i]);
    }
    if (found < 0)
        error_set(error, "'%.80s' is not %s%s", text, buffer_text(&all),
                  nearest_hint(&nearest, ""));
    buffer_free(&all);
    return found;
}
