/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting sjoule-recorder. */
#include "jobcomp/spawn.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/root.h"

/* The build says where it is installed. */
#ifndef RECORDER_PATH
#define RECORDER_PATH "/usr/libexec/sjoule/sjoule-recorder"
#endif

/* Unlike fork(), posix_spawn() copies none of a large controller's page tables. */
static int launch(const char **arguments, int channel, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    int rc = posix_spawn(pid, RECORDER_PATH, &actions, &attributes, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return rc;
}

int sj_recorder_spawn(const char **arguments, pid_t *pid, struct sj_error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return sj_errprintf(err, "cannot start " RECORDER_PATH ": %m");
    arguments[0] = RECORDER_PATH;
    int rc = launch(arguments, ends[1], pid);
    sj_close(ends[1]);
    if (!rc)
        return ends[0];
    sj_close(ends[0]);
    errno = rc;
    return sj_errprintf(err, "cannot start " RECORDER_PATH ": %m");
}

bool sj_recorder_reap(pid_t pid)
{
    int status = 0;

    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}
