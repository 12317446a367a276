#include "proc/names.h"

#include "base/alloc.h"
#include "base/shared_text.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

/* From the kernel's list of devices. */
static const struct {
    unsigned major, first_minor, last_minor;
    const char *prefix;
} terminal_kinds[] = {
    {136, 0, UINT32_MAX, "pts/"}, {4, 0, 63, "tty"},       {4, 64, 255, "ttyS"},
    {188, 0, 511, "ttyUSB"},      {204, 64, 77, "ttyAMA"}, {229, 0, 255, "hvc"},
};

/* It frees `name`. */
static const char *remember(Map *names, uint32_t key, char *name) {
    const char *shared = shared_text_new(name);
    free(name);
    map_put(names, key, (char *)shared);
    return shared;
}

const char *names_user(Map *users, uint32_t uid) {
    const char *known = map_get(users, uid);
    if (known)
        return known;
    const struct passwd *entry = getpwuid(uid);
    return remember(users, uid, entry ? alloc_string(entry->pw_name) : alloc_format("%u", uid));
}

static char *terminal_name(unsigned major_number, unsigned minor_number) {
    for (size_t i = 0; i < LENGTH(terminal_kinds); i++)
        if (terminal_kinds[i].major == major_number &&
            terminal_kinds[i].first_minor <= minor_number &&
            minor_number <= terminal_kinds[i].last_minor)
            return alloc_format("%s%u", terminal_kinds[i].prefix,
                                minor_number - terminal_kinds[i].first_minor);
    return major_number == 5 && minor_number == 1
               ? alloc_string("console")
               : alloc_format("%u:%u", major_number, minor_number);
}

const char *names_terminal(Map *terminals, uint32_t device) {
    const char *known = map_get(terminals, device);
    if (known || device == 0)
        return known;
    return remember(terminals, device, terminal_name(major(device), minor(device)));
}

void names_free(Map *names) {
    for (size_t i = 0; i < names->capacity; i++)
        shared_text_release(names->slots[i].value);
    map_free(names);
}
