/* with_pid PID COMMAND...: runs the command in a child that clone3 gives this PID, which leaves the
 * last PID in /proc/loadavg as it was. It needs CAP_SYS_ADMIN over the PID namespace. */
#include <err.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments) {
    if (count < 3)
        errx(2, "usage: with_pid PID COMMAND...");
    const pid_t pid = (pid_t)strtol(arguments[1], NULL, 10);
    const struct clone_args request = {
        .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
    const long child = syscall(SYS_clone3, &request, sizeof request);
    if (child < 0)
        err(1, "clone3");
    if (child == 0) {
        execvp(arguments[2], arguments + 2);
        err(127, "%s", arguments[2]);
    }
    return waitpid(pid, NULL, 0) != pid;
}
