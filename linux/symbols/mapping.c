#include "symbols/mapping.h"

static bool take_executable_mode(Fields *line) {
    const size_t length = sizeof "r-xp " - 1;
    if (fields_length(line) < length || line->at[2] != 'x')
        return false;
    line->at += length;
    return true;
}

bool mapping_parse(Fields line, Mapping *mapping) {
    uint64_t major = 0;
    uint64_t minor = 0;
    if (!fields_number(&line, 16, '-', &mapping->start) ||
        !fields_number(&line, 16, ' ', &mapping->end) || !take_executable_mode(&line) ||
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

bool mapping_next(const char **text, Mapping *mapping) {
    while (**text)
        if (mapping_parse(fields_line(text), mapping))
            return true;
    return false;
}
