/* same_pid CHILDREN FAULTS: starts that many children one after another, all with the same PID.
 * Each is named "again" and takes FAULTS page faults. It needs CAP_SYS_ADMIN. */
#include <err.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void be_child(size_t faults) {
    const size_t page = (size_t)getpagesize();
    prctl(PR_SET_NAME, "again");
    volatile char *memory =
        mmap(NULL, faults * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; memory != MAP_FAILED && i < faults; i++)
        memory[i * page] = 1;
    _exit(0);
}

int main(int count, char **arguments) {
    if (count != 3)
        errx(2, "usage: same_pid CHILDREN FAULTS");
    pid_t pid = 0;
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--) {
        const struct clone_args request = {
            .exit_signal = SIGCHLD, .set_tid = pid ? (uintptr_t)&pid : 0, .set_tid_size = pid != 0};
        pid = (pid_t)syscall(SYS_clone3, &request, sizeof request);
        if (pid < 0)
            err(1, "clone3");
        if (pid == 0)
            be_child(strtoul(arguments[2], NULL, 10));
        waitpid(pid, NULL, 0);
    }
    return 0;
}
