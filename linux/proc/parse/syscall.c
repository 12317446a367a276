#include "proc/parse/parse.h"

#include "base/alloc.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

static const struct {
    uint64_t number;
    const char name[32];
} names[] = {
#include "syscall_names.inc"
};

/* The line ends in the stack pointer and the program counter. A 32-bit program numbers its calls
 * differently, and is recognised by its stack below 4 GiB. */
static bool is_native(const char *text) {
    const char *counter = strrchr(text, ' ');
    const char *stack = counter ? memrchr(text, ' ', (size_t)(counter - text)) : NULL;
    return sizeof(void *) < 8 || (stack && strtoull(stack, NULL, 16) > UINT32_MAX);
}

const char *syscall_name(uint64_t number) {
    for (size_t i = 0; i < LENGTH(names); i++)
        if (names[i].number == number)
            return names[i].name;
    return NULL;
}

bool parse_syscall(const char *text, SyscallName *name) {
    *name = (SyscallName){""};
    if (text_starts_with(text, "running") || text_starts_with(text, "-1 "))
        return true;
    uint64_t number;
    if (!strchr(text, '\n') || !parse_numbers(text, &number, 1))
        return false;
    snprintf(name->text, sizeof name->text, "#%" PRIu64, number);
    const char *known = is_native(text) ? syscall_name(number) : NULL;
    if (known)
        snprintf(name->text, sizeof name->text, "%.32s", known);
    return true;
}

bool parse_syscall_arguments(const char *text, uint64_t *arguments, size_t count) {
    const char *at = text + strspn(text, "0123456789");
    for (size_t i = 0; i < count; i++) {
        char *end;
        if (!text_starts_with(at, " 0x"))
            return false;
        arguments[i] = strtoull(at, &end, 16);
        at = end;
    }
    return *at == ' ';
}
