/* A small helper process that starts commands for us, as our own children. It is forked before
 * pmutop changes anything about itself, so each command gets the user's own limits, signal state,
 * environment and capabilities, and pmutop's memory does not count towards a command's peak. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { OUTPUT_TAIL_BYTES = 4096 };

typedef struct Launcher Launcher;

/* Call it before privileges_settle(). */
Launcher *launcher_start(Error *error);
/* It accepts NULL. */
void launcher_close(Launcher *launcher);

/* The commands have no input, and their output goes into one pipe. This is its end, for poll(). */
int launcher_output(const Launcher *launcher);
/* Empties the pipe into `tail`, which keeps only the last OUTPUT_TAIL_BYTES. Returns whether there
 * was so much that the pipe may soon be full again. */
bool launcher_drain(Launcher *launcher, Buffer *tail);
