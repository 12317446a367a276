#include "table/pattern.h"

#include "base/alloc.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE_MAX_ITEMS = 1000, DEPTH_MAX = 16 };

struct Pattern {
    regex_t compiled;
};

/* Returns the last character of the bracket expression that starts at `next`. */
static const char *skip_brackets(const char *next) {
    next += 1 + (next[1] == '^');
    for (next += *next == ']'; *next && *next != ']'; next++) {
        const char end[] = {next[1], ']', '\0'};
        const char *class_end =
            *next == '[' && next[1] && strchr(":.=", next[1]) ? strstr(next + 2, end) : NULL;
        next = class_end ? class_end + 1 : next;
    }
    return *next ? next : next - 1;
}

/* How many copies of an item the repetition at *next stands for. It moves to its last character. */
static double copies_of(const char **next) {
    if (**next != '{')
        return **next == '+' ? 2 : 1;
    char *end;
    const double least = (double)strtoul(*next + 1, &end, 10);
    const double most = *end == ',' ? (double)strtoul(end + 1, &end, 10) : 0;
    *next = *end == '}' ? end : *next;
    return 1 + (least > most ? least : most);
}

/* The C library copies an item for each repetition, so a few nested ones would take gigabytes. */
static bool check_size(const char *text, Error *error) {
    double sizes[DEPTH_MAX + 1] = {0};
    double last = 0;
    size_t depth = 0;
    for (const char *next = text; *next; next++) {
        if (*next == '\\' && next[1] >= '1' && next[1] <= '9')
            return error_set(error, "a regular expression cannot refer back to a group");
        if (*next == '(') {
            if (depth == DEPTH_MAX)
                return error_set(error, "its groups nest more than %d deep", DEPTH_MAX);
            sizes[++depth] = last = 0;
        } else if (*next == ')' && depth > 0) {
            last = sizes[depth--] + 1;
            sizes[depth] += last;
        } else if (strchr("*+?{", *next)) {
            const double copies = copies_of(&next);
            if (next[1] && strchr("*+?{", next[1]))
                return error_set(error, "a repetition cannot follow another");
            sizes[depth] += last * (copies - 1);
        } else {
            next = *next == '[' ? skip_brackets(next) : next + (*next == '\\' && next[1]);
            sizes[depth] += last = 1;
        }
        if (sizes[depth] > SIZE_MAX_ITEMS)
            return error_set(error, "with its repetitions written out it has more than %d items",
                             SIZE_MAX_ITEMS);
    }
    return true;
}

Pattern *pattern_compile(const char *text, Error *error) {
    if (!check_size(text, error))
        return NULL;
    Pattern *pattern = alloc_array(1, sizeof *pattern);
    const int result = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);
    if (result == 0)
        return pattern;
    regerror(result, &pattern->compiled, error->message, sizeof error->message);
    free(pattern);
    return NULL;
}

bool pattern_matches(const Pattern *pattern, const char *text) {
    return regexec(&pattern->compiled, text, 0, NULL, 0) == 0;
}

void pattern_free(Pattern *pattern) {
    if (pattern)
        regfree(&pattern->compiled);
    free(pattern);
}
