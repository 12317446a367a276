/* The options of the `java` launcher. They stand in for a JVM's flags where its memory is closed.
 */
#pragma once

#include "symbols/elf/bytes.h"

/* Whether the last -XX:+FLAG or -XX:-FLAG before the main class turns the flag on. `command_line`
 * is the content of /proc/PID/cmdline. */
bool jvm_command_line_sets(Bytes command_line, const char *flag);
