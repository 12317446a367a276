#include "table/filter.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool contains(const char *text, const char *term, size_t length) {
    const char first[] = {(char)tolower((unsigned char)*term), (char)toupper((unsigned char)*term),
                          '\0'};
    for (; (text = strpbrk(text, first)); text++)
        if (strncasecmp(text, term, length) == 0)
            return true;
    return false;
}

/* A term ends at a bar, or at the space before an exclusion. */
static size_t term_length(const char *term) {
    size_t length = 0;
    while (term[length] && term[length] != '|' && !(term[length] == ' ' && term[length + 1] == '!'))
        length++;
    return length;
}

static bool matches(const char *pattern, const char *text, const char *other) {
    bool asked = false;
    bool found = false;
    while (*pattern) {
        const bool excludes = *pattern == '!';
        pattern += excludes;
        const size_t length = excludes ? strcspn(pattern, "| ") : term_length(pattern);
        const bool present =
            length > 0 && (contains(text, pattern, length) || contains(other, pattern, length));
        if (excludes && present)
            return false;
        if (!excludes) {
            asked |= length > 0;
            found |= present;
        }
        pattern += length + (pattern[length] != '\0');
    }
    return found || !asked;
}

bool filter_matches(const char *pattern, const char *text) {
    return matches(pattern, text, "");
}

bool filter_matches_task(const char *pattern, const Task *task) {
    return !*pattern || matches(pattern, task_command(task), task->comm);
}
