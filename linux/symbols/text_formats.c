#include "symbols/text_formats.h"

#include "base/alloc.h"

#include <string.h>

/* The rest of one line. Nothing here reads past its end. */
typedef struct {
    const char *at, *end;
} Fields;

static size_t fields_length(const Fields *fields) {
    return (size_t)(fields->end - fields->at);
}

/* Takes the first line off `text`, with its newline if it has one. */
static Fields fields_line(const char **text) {
    const Fields line = {*text, strchrnul(*text, '\n')};
    *text = *line.end ? line.end + 1 : line.end;
    return line;
}

static unsigned digit_value(char digit) {
    if (digit >= '0' && digit <= '9')
        return (unsigned)(digit - '0');
    const int letter = digit | 0x20;
    return letter >= 'a' && letter <= 'f' ? (unsigned)(letter - 'a' + 10) : 16;
}

/* Takes a number that fits in 64 bits, and then `separator` or the end of the line. */
static bool fields_number(Fields *fields, unsigned base, char separator, uint64_t *number) {
    const char *first = fields->at;
    *number = 0;
    for (; fields->at < fields->end && digit_value(*fields->at) < base; fields->at++)
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit_value(*fields->at), number))
            return false;
    return fields->at > first && (fields->at == fields->end || *fields->at++ == separator);
}

/* Takes `prefix` if the line goes on with it. */
static bool fields_skip(Fields *fields, const char *prefix) {
    const size_t length = strlen(prefix);
    if (fields_length(fields) < length || memcmp(fields->at, prefix, length) != 0)
        return false;
    fields->at += length;
    return true;
}

static void fields_skip_spaces(Fields *fields) {
    while (fields->at < fields->end && *fields->at == ' ')
        fields->at++;
}

static bool take_mode(Fields *line, Mapping *mapping) {
    const size_t length = sizeof "r-xp " - 1;
    if (fields_length(line) < length)
        return false;
    mapping->is_data = line->at[2] != 'x';
    line->at += length;
    return true;
}

static bool mapping_parse(Fields line, Mapping *mapping) {
    uint64_t major = 0;
    uint64_t minor = 0;
    if (!fields_number(&line, 16, '-', &mapping->start) ||
        !fields_number(&line, 16, ' ', &mapping->end) || !take_mode(&line, mapping) ||
        !fields_number(&line, 16, ' ', &mapping->offset) ||
        !fields_number(&line, 16, ':', &major) || !fields_number(&line, 16, ' ', &minor) ||
        !fields_number(&line, 10, ' ', &mapping->identity.inode))
        return false;
    fields_skip_spaces(&line);
    mapping->time = 0;
    mapping->identity.major = (uint32_t)major;
    mapping->identity.minor = (uint32_t)minor;
    mapping->path = line.at;
    mapping->path_length = fields_length(&line);
    return mapping->start < mapping->end;
}

bool mapping_next_any(const char **text, Mapping *mapping) {
    while (**text)
        if (mapping_parse(fields_line(text), mapping))
            return true;
    return false;
}

bool mapping_next(const char **text, Mapping *mapping) {
    while (mapping_next_any(text, mapping))
        if (!mapping->is_data)
            return true;
    return false;
}

bool mapping_is_anonymous(const Mapping *mapping) {
    static const char *const prefixes[] = {"//anon",    "[anon",          "[heap]", "[stack",
                                           "/dev/zero", "/anon_hugepage", "/SYSV",  "/memfd:"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (fields_skip(&(Fields){mapping->path, mapping->path + mapping->path_length},
                        prefixes[i]))
            return true;
    return !mapping->path_length;
}

void kallsyms_parse(const char *text, Symbols *symbols) {
    while (*text) {
        Fields line = fields_line(&text);
        uint64_t start = 0;
        if (!fields_number(&line, 16, ' ', &start) || start == 0)
            continue;
        const bool global = fields_skip(&line, "T ");
        if (!global && !fields_skip(&line, "t ") && !fields_skip(&line, "W ") &&
            !fields_skip(&line, "w "))
            continue;
        const char *module = memchr(line.at, '\t', fields_length(&line));
        line.end = module ? module : line.end;
        if (fields_length(&line))
            symbols_add(symbols, (Symbol){.start = start,
                                          .end = start + KERNEL_FUNCTION_SIZE_MAX,
                                          .name = line.at,
                                          .name_length = (uint32_t)fields_length(&line),
                                          .rank = (*line.at != '_' ? 2U : 0U) + global,
                                          .unsized = true});
    }
    symbols_sort(symbols);
}

static bool take_number(Fields *line, uint64_t *number) {
    fields_skip_spaces(line);
    fields_skip(line, "0x"); /* The JVM writes it. */
    return fields_number(line, 16, ' ', number);
}

void perf_map_parse(const char *text, Symbols *symbols) {
    for (uint32_t rank = 0; *text; rank++) {
        Fields line = fields_line(&text);
        uint64_t start = 0;
        uint64_t size = 0;
        /* A last line with no newline is still being written. */
        if (*line.end != '\n' || !take_number(&line, &start) || !take_number(&line, &size))
            continue;
        fields_skip_spaces(&line);
        if (fields_length(&line))
            symbols_add(symbols, (Symbol){.start = start,
                                          .end = start + size,
                                          .name = line.at,
                                          .name_length = (uint32_t)fields_length(&line),
                                          .rank = rank});
    }
    symbols_sort(symbols);
}
