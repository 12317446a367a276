#include "proc/parse/parse.h"

#include <stdlib.h>
#include <string.h>

bool parse_unsigned(const char **text, uint64_t *number) {
    const char *next = *text;
    while (*next == ' ' || *next == '\t')
        next++;
    const char *first = next;
    uint64_t value = 0;
    for (; *next >= '0' && *next <= '9'; next++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, (uint64_t)(*next - '0'), &value))
            return false;
    if (next == first || (*next != ' ' && *next != '\t' && *next != '\n'))
        return false;
    *text = next;
    *number = value;
    return true;
}

bool parse_numbers(const char *text, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!parse_unsigned(&text, &numbers[i]))
            return false;
    return true;
}

const char *parse_find_field(const char *text, const char *key) {
    const size_t length = strlen(key);
    for (const char *found = text; (found = strstr(found, key)); found++) {
        const size_t gap = strspn(found + length, ": \t");
        if (gap > 0 && (found == text || found[-1] == '\n'))
            return found + length + gap;
    }
    return NULL;
}

bool parse_field(const char *text, const char *key, uint64_t *number) {
    const char *value = parse_find_field(text, key);
    return value && parse_unsigned(&value, number);
}

bool parse_list_has(const char *list, size_t length, const char *word) {
    const size_t wanted = strlen(word);
    for (size_t start = 0; start < length;) {
        const char *comma = memchr(list + start, ',', length - start);
        const size_t end = comma ? (size_t)(comma - list) : length;
        if (end - start == wanted && memcmp(list + start, word, wanted) == 0)
            return true;
        start = end + 1;
    }
    return false;
}

bool parse_pressure(const char *text, uint64_t *microseconds) {
    static const char label[] = "total=";
    const char *total = strstr(text, label);
    return total && parse_numbers(total + strlen(label), microseconds, 1);
}

bool parse_release_is_before(const char *release, long major, long minor) {
    char *rest;
    const long first = strtol(release, &rest, 10);
    return first < major || (first == major && strtol(rest + (*rest == '.'), NULL, 10) < minor);
}
