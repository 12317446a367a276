/* What a single command and a comparison of commands share. */
#pragma once

#include "app/app.h"

void job_add_command_line(char *const *arguments, Buffer *out);

/* After command_status(): the totals of the command and its descendants. The caller releases it. */
Task *job_sum_command(App *app, Command *command, char *const *arguments);

/* Appends the last ten lines of a command's output, without control characters. It overwrites
 * `tail`. */
void job_add_last_lines(Buffer *tail, Buffer *out);
