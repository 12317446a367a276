/* The command after `--`: started held, so that counters can be in place before its first
 * instruction. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/snapshot.h"
#include "platform/launcher.h"

typedef struct Command Command;

/* Call it before anything about this process is changed, since the child keeps the limits, signal
 * state and capabilities that it finds. With `capture`, its output goes to a new file. */
Command *command_start(char *const *arguments, bool capture, Error *error);
/* The same at any later time. `arguments` must have existed when the launcher started. */
Command *command_launch(Launcher *launcher, char *const *arguments, Error *error);
/* A command that was never released does not run. */
void command_free(Command *command);

int32_t command_pid(const Command *command);
/* NULL unless the output is captured. */
const char *command_output_path(const Command *command);

/* Once it has ended: replaces `tail` with the last OUTPUT_TAIL_BYTES of that file, and removes
 * the file if it is empty and no descendant lives on. Returns whether the file is kept. */
bool command_take_output(Command *command, Buffer *tail);

void command_release(Command *command);
/* Call it after the release, and before command_seconds(). Fails if the command cannot be executed;
 * command_status() is then 126 or 127. */
bool command_await_exec(Command *command, Error *error);
void command_signal(const Command *command, int signal_number);

/* Reaps orphaned descendants, and tells whether the command has ended. It leaves the command itself
 * as a zombie, so that a last refresh can read it. */
bool command_ended(Command *command);

/* Call it on SIGCONT. The kernel does not say when a child ended while we were stopped. */
void command_continued(Command *command);

/* From its exec until command_ended() first saw its end. */
double command_seconds(const Command *command);

/* Waits for it. As a shell gives it: 128 plus the signal, if one ended it. */
int command_status(Command *command);

/* After command_status(): puts the kernel's accounts of the command and its descendants into
 * `summary`. */
void command_account(Command *command, const Snapshot *snapshot, Task *summary);
