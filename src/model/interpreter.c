#include "model/interpreter.h"

#include "base/text.h"

#include <string.h>

static bool is_interpreter(const Location *location) {
    const char *file = text_base_name(location->object);
    return text_starts_with(file, "python3") || text_starts_with(file, "libpython3");
}

size_t interpreter_hide(const Location **frames, size_t count) {
    size_t first = 0;
    while (first < count && strcmp(frames[first]->object, OBJECT_PYTHON) != 0)
        first++;
    if (first == count)
        return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_interpreter(frames[i]))
            frames[kept++] = frames[i];
    return kept;
}
