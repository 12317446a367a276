#include "proc/parse/parse.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>

/* Numbered as in proc(5). */
enum {
    FIELD_PPID = 4,
    FIELD_TTY = 7,
    FIELD_FLAGS = 9,
    FIELD_MINOR_FAULTS = 10,
    FIELD_CHILD_MINOR_FAULTS = 11,
    FIELD_MAJOR_FAULTS = 12,
    FIELD_CHILD_MAJOR_FAULTS = 13,
    FIELD_USER_TICKS = 14,
    FIELD_SYSTEM_TICKS = 15,
    FIELD_CHILD_USER_TICKS = 16,
    FIELD_CHILD_SYSTEM_TICKS = 17,
    FIELD_PRIORITY = 18,
    FIELD_NICE = 19,
    FIELD_THREADS = 20,
    FIELD_START_TICKS = 22,
    FIELD_VIRTUAL_BYTES = 23,
    FIELD_RESIDENT_PAGES = 24,
    FIELD_START_CODE = 26,
    FIELD_START_STACK = 28,
    FIELD_IGNORED_SIGNALS = 33,
    FIELD_PROCESSOR = 39,
};

enum { FLAG_EXITING = 0x4, FLAG_FORKED_NO_EXEC = 0x40, FLAG_KERNEL_THREAD = 0x200000 };

bool parse_stat(const char *text, size_t length, ProcStat *stat) {
    /* The name may hold anything, parentheses too, so only the last ')' can end it. */
    const char *open = memchr(text, '(', length);
    const char *close = memrchr(text, ')', length);
    if (!open || !close || close < open || close[1] != ' ' || !isalnum((unsigned char)close[2]) ||
        close[3] != ' ')
        return false;
    uint64_t fields[FIELD_PROCESSOR + 1] = {[FIELD_PROCESSOR] = UINT64_MAX};
    const char *next = close + 3;
    for (size_t i = FIELD_PPID; i <= FIELD_PROCESSOR; i++) {
        /* An emulated kernel may write fewer fields. */
        if (i > FIELD_RESIDENT_PAGES && strcmp(next, "\n") == 0)
            break;
        const bool negative = next[0] == ' ' && next[1] == '-';
        next += negative ? 2 : 0;
        if (!parse_unsigned(&next, &fields[i]))
            return false;
        fields[i] = negative ? 0 - fields[i] : fields[i];
    }
    *stat = (ProcStat){
        /* QEMU's user-mode emulation writes 0 for the state. */
        .state = isdigit((unsigned char)close[2]) ? '?' : close[2],
        .kernel = (fields[FIELD_FLAGS] & FLAG_KERNEL_THREAD) != 0,
        .exiting = (fields[FIELD_FLAGS] & FLAG_EXITING) != 0,
        .ignores_children = fields[FIELD_IGNORED_SIGNALS] >> (SIGCHLD - 1) & 1,
        .ppid = (int32_t)fields[FIELD_PPID],
        .priority = (int32_t)fields[FIELD_PRIORITY],
        .nice = (int32_t)fields[FIELD_NICE],
        .threads = (int32_t)fields[FIELD_THREADS],
        .processor = (int32_t)fields[FIELD_PROCESSOR],
        .tty = (uint32_t)fields[FIELD_TTY],
        .reaped = (uint32_t)(fields[FIELD_CHILD_MINOR_FAULTS] + fields[FIELD_CHILD_USER_TICKS] +
                             fields[FIELD_CHILD_SYSTEM_TICKS]),
        .virtual_bytes = fields[FIELD_VIRTUAL_BYTES],
        .resident_pages = fields[FIELD_RESIDENT_PAGES],
        .minor_faults = fields[FIELD_MINOR_FAULTS],
        .major_faults = fields[FIELD_MAJOR_FAULTS],
        .cpu_ticks = fields[FIELD_USER_TICKS] + fields[FIELD_SYSTEM_TICKS],
        .system_ticks = fields[FIELD_SYSTEM_TICKS],
        .start_ticks = fields[FIELD_START_TICKS],
        .child_minor_faults = fields[FIELD_CHILD_MINOR_FAULTS],
        .child_major_faults = fields[FIELD_CHILD_MAJOR_FAULTS],
        .child_cpu_ticks = fields[FIELD_CHILD_USER_TICKS] + fields[FIELD_CHILD_SYSTEM_TICKS],
        .child_system_ticks = fields[FIELD_CHILD_SYSTEM_TICKS],
        .image = fields[FIELD_START_CODE] * 31 + fields[FIELD_START_STACK] +
                 (fields[FIELD_FLAGS] & FLAG_FORKED_NO_EXEC),
    };
    if (fields[FIELD_START_CODE] == 0)
        stat->image = 0;
    const size_t name_length = (size_t)(close - open - 1);
    memcpy(stat->comm, open + 1, name_length < COMM_MAX ? name_length : COMM_MAX - 1);
    return true;
}
