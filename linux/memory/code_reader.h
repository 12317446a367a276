/* Reads the machine code of a running process. A read can block for as long as the process holds
 * its own memory map locked, so keep it off the poll loop. */
#pragma once

#include "memory/access.h"
#include "symbols/target_process.h"

typedef struct {
    TargetProcess target;
    int memory;  /* /proc/PID/mem; negative if that is forbidden, as Yama does. */
    Buffer maps; /* Read only then, to find the mapped file. */
    char window[CODE_BEFORE + CODE_AFTER];
} CodeReader;

void code_reader_open(CodeReader *reader, pid_t pid);
void code_reader_close(CodeReader *reader);

/* The code around an address, valid until the next call. It is empty if it cannot be read, as for
 * JIT code where only the mapped files can be. */
CodeWindow code_reader_window(CodeReader *reader, uint64_t address);
