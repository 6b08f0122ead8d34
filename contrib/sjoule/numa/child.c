/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command that sjoule numa runs. */
#include "sjoule/numa/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/root.h"

static _Noreturn void run(int gate, char **command, bool output_to_stderr)
{
    char go;

    if (read(gate, &go, 1) != 1)
        _exit(EXIT_FAILURE);
    if (output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    execvp(command[0], command);
    int cause = errno;
    send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(cause == ENOENT ? 127 : 126);
}

int child_fork(struct child *child, char **command, bool output_to_stderr)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    *child = (struct child){.pid = fork(), .gate = ends[0]};
    if (child->pid <= 0)
        sj_close(ends[0]);
    if (child->pid == 0)
        run(ends[1], command, output_to_stderr);
    sj_close(ends[1]);
    return child->pid < 0 ? -1 : 0;
}

int child_release(struct child *child)
{
    int cause;

    if (send(child->gate, "", 1, MSG_NOSIGNAL) < 0)
        return -1;
    child->released = true;
    /* A successful exec closes the other end. */
    if (TEMP_FAILURE_RETRY(read(child->gate, &cause, sizeof(cause))) != sizeof(cause))
        return 0;
    errno = cause;
    return -1;
}

bool child_has_ended(const struct child *child)
{
    siginfo_t info = {0};

    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

int child_wait(struct child *child)
{
    int status;

    sj_close(child->gate);
    if (TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)) < 0)
        return EXIT_FAILURE;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
