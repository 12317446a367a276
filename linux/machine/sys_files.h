/* Reads files in the `sys` directory beside the `proc` in use, so that a copy of another machine's
 * /proc is never mixed with this machine's /sys. Errors are negative errno values. */
#pragma once

#include "base/string_list.h"
#include "proc/procfs.h"

/* These read a file, or the target of a link, into `procfs->text`. */
int sys_read(Procfs *procfs, const char *format, ...) __attribute__((format(printf, 2, 3)));
int sys_read_link(Procfs *procfs, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Reads the number that a file starts with. */
int sys_number(Procfs *procfs, uint64_t *number, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool sys_exists(const Procfs *procfs, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds the names in a directory that start with `prefix`. */
int sys_list(const Procfs *procfs, const char *directory, const char *prefix, StringList *names);
