#include "platform/command.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "model/ending.h"
#include "platform/privileges.h"
#include "process/descendants.h"
#include "process/held_child.h"
#include "process/launcher_spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_SIGNALLED = 128 };

struct Command {
    const char *name;
    pid_t pid;
    int channel; /* The socket of held_child.h. */
    char *output_path;
    int output; /* The descriptor of `output_path`; or -1. */
    int status; /* Negative until it has been reaped. */
    EndingText ending;
    ExecStart start;
    double ended;      /* Steady clock. */
    bool ended_unseen; /* pmutop was stopped, so the command may have ended long before `ended`. */
    Descendants descendants;
    bool launched; /* By a Launcher. Only then is `main_thread` read, as the command is reaped. */
    SchedulerTimes main_thread;
};

static int create_output(Command *command, Error *error) {
    const char *directory = getenv("TMPDIR");
    command->output_path =
        alloc_format("%s/pmutop-XXXXXX.log", directory && *directory ? directory : "/tmp");
    privileges_suspend();
    const int output = mkostemps(command->output_path, (int)strlen(".log"), O_CLOEXEC);
    if (output < 0)
        error_set(error, "cannot create %s: %s", command->output_path, strerror(errno));
    privileges_resume();
    return output;
}

/* Returns the child's end of the channel, or -1. */
static int open_channel(Command *command) {
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return -1;
    command->channel = channel[0];
    return channel[1];
}

static Command *new_command(const char *name) {
    Command *command = alloc_array(1, sizeof *command);
    *command = (Command){.name = name, .pid = -1, .channel = -1, .output = -1, .status = -1};
    descendants_init(&command->descendants);
    return command;
}

/* If there is no child, errno says why. */
static Command *finish_start(Command *command, int child_channel, Error *error) {
    if (command->pid < 0)
        error_set(error, "cannot start %s: %s", command->name, strerror(errno));
    if (child_channel >= 0)
        close(child_channel);
    if (command->pid < 0) {
        command_free(command);
        return NULL;
    }
    /* Orphans become our children, so that they are still watched and counted. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    return command;
}

Command *command_start(char *const *arguments, bool capture, Error *error) {
    Command *command = new_command(arguments[0]);
    if (capture && (command->output = create_output(command, error)) < 0) {
        command_free(command);
        return NULL;
    }
    const int channel = open_channel(command);
    if (channel >= 0 && (command->pid = fork()) == 0) {
        close(command->channel);
        privileges_return_to_user();
        held_child_run(arguments, channel, command->output);
    }
    return finish_start(command, channel, error);
}

Command *command_launch(Launcher *launcher, char *const *arguments, Error *error) {
    Command *command = new_command(arguments[0]);
    command->launched = true;
    const int channel = open_channel(command);
    if (channel >= 0)
        command->pid = launcher_spawn(launcher, arguments, channel);
    return finish_start(command, channel, error);
}

static void remove_output(Command *command) {
    privileges_suspend();
    if (command->output_path)
        unlink(command->output_path);
    privileges_resume();
}

void command_free(Command *command) {
    if (!command)
        return;
    if (command->channel >= 0) {
        close(command->channel);
        remove_output(command);
    }
    if (command->output >= 0)
        close(command->output);
    descendants_free(&command->descendants);
    free(command->output_path);
    free(command);
}

int32_t command_pid(const Command *command) {
    return command->pid;
}

const char *command_output_path(const Command *command) {
    return command->output_path;
}

bool command_take_output(Command *command, Buffer *tail) {
    struct stat status = {0};
    fstat(command->output, &status);
    const off_t start = status.st_size > OUTPUT_TAIL_BYTES ? status.st_size - OUTPUT_TAIL_BYTES : 0;
    char text[OUTPUT_TAIL_BYTES];
    const ssize_t got = pread(command->output, text, sizeof text, start);
    buffer_truncate(tail, 0);
    buffer_append(tail, text, got > 0 ? (size_t)got : 0);
    PidList orphans = {0};
    const bool kept =
        status.st_size > 0 || descendants_list_orphans(&command->descendants, &orphans);
    pid_list_free(&orphans);
    if (!kept)
        remove_output(command);
    return kept;
}

void command_release(Command *command) {
    command->start.time = clock_steady();
    send(command->channel, "", 1, MSG_NOSIGNAL);
}

bool command_await_exec(Command *command, Error *error) {
    int failure = 0;
    recv(command->channel, &command->start, sizeof command->start, MSG_WAITALL);
    if (recv(command->channel, &failure, sizeof failure, MSG_WAITALL) == sizeof failure)
        return error_set(error, "cannot run %s: %s", command->name,
                         failure == ENOENT ? "command not found" : strerror(failure));
    close(command->channel);
    command->channel = -1;
    return true;
}

void command_signal(const Command *command, int signal_number) {
    if (command->status < 0)
        kill(command->pid, signal_number);
}

bool command_ended(Command *command) {
    while (command->status < 0) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 ||
            child.si_pid == command->pid)
            break;
        if (child.si_pid == 0)
            return false;
        descendants_reap(&command->descendants, child.si_pid, NULL, 0);
    }
    if (command->ended > 0)
        return true;
    sigset_t pending;
    command->ended = clock_steady();
    command->ended_unseen = sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
    return true;
}

void command_continued(Command *command) {
    if (command->ended == 0 && command_ended(command))
        command->ended_unseen = true;
}

double command_seconds(const Command *command) {
    return command->ended - command->start.time;
}

int command_status(Command *command) {
    int status = 0;
    if (command->status >= 0)
        return command->status;
    char path[sizeof "/proc/2147483647/schedstat"];
    snprintf(path, sizeof path, "/proc/%d/schedstat", command->pid);
    if (command->launched && !scheduler_times_read(path, &command->main_thread))
        command->main_thread.run = 0;
    while (descendants_reap(&command->descendants, command->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    command->ending = ending_describe(status);
    command->status =
        WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    return command->status;
}

/* The kernel adds up no waits for a parent, so only the main thread's is known. That is all of it
 * if this thread used all the CPU time, but for the rounding of the accounts. */
static Notes wait_notes(const Command *command) {
    static const double covered_share = 0.99;
    if (command->main_thread.run == 0)
        return NOTE_UNSUPPORTED;
    const double cpu = command->descendants.spent[ACTIVITY_CPU];
    return command->main_thread.run >= covered_share * cpu ? 0 : NOTE_PARTIAL;
}

void command_account(Command *command, const Snapshot *snapshot, Task *summary) {
    const bool still_running = descendants_add_remaining(&command->descendants);
    const Notes of_wait = wait_notes(command);
    double *spent = command->descendants.spent;
    spent[ACTIVITY_WAIT] = command->main_thread.wait;
    for (size_t id = 0; id < ACTIVITY_COUNT; id++)
        spent[id] = MAX(spent[id] - command->start.used[id], 0);
    /* Rounding must not make the user time, which is the difference, negative. */
    spent[ACTIVITY_CPU] = MAX(spent[ACTIVITY_CPU], spent[ACTIVITY_SYSTEM]);
    /* The kernel keeps no account of a child whose parent ignores SIGCHLD. */
    const Notes notes = still_running || snapshot->children_ignored ? NOTE_PARTIAL : 0;
    const Activities known = 1 << ACTIVITY_CPU | 1 << ACTIVITY_SYSTEM | 1 << ACTIVITY_FAULTS |
                             1 << ACTIVITY_MAJOR_FAULTS | 1 << ACTIVITY_SWITCHES |
                             1 << ACTIVITY_READ | 1 << ACTIVITY_WRITE;
    for (size_t id = 0; id < ACTIVITY_COUNT; id++) {
        const Notes own = known >> id & 1 ? 0 : id == ACTIVITY_WAIT ? of_wait : NOTE_UNSUPPORTED;
        usage_add_interval(&summary->usage, id, spent[id], notes_merge(own, notes), false);
    }
    summary->resident_bytes = command->descendants.peak_bytes;
    summary->known |= SOURCE_STATM | SOURCE_EXIT;
    const Task *last = NULL;
    for (size_t i = 0; i < snapshot->processes.count; i++)
        if (snapshot->processes.items[i]->key.pid == command->pid)
            last = snapshot->processes.items[i];
    /* The last refresh can tell an OOM kill from another SIGKILL. */
    const bool seen = last && last->known & SOURCE_EXIT;
    Extras *extras = task_edit_extras(summary);
    shared_text_assign(&extras->ending, seen ? last->extras->ending : command->ending.text);
    extras->ending_inferred = seen && last->extras->ending_inferred;
    summary->ended_unseen = command->ended_unseen;
    summary->cpu_seconds = summary->usage.activities[ACTIVITY_CPU].total;
}
