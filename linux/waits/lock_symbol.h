/* Names a lock by the variable that holds it. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>
#include <sys/types.h>

/* Appends the variable's name, with the lock's offset in it, or else the address. Only a helper
 * process may call it: see symbols/demangler.h. */
void lock_symbol_add(pid_t pid, uint64_t address, Buffer *out);
