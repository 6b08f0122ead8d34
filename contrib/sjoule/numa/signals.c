/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ctrl+C, Ctrl+\ and the end of the command. */
#include "sjoule/numa/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

int signals_open(void)
{
    struct sigaction hangup;
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGQUIT);
    sigaddset(&set, SIGCHLD);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as by nohup */
        sigaddset(&set, SIGHUP);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit status would be lost */
    return sigprocmask(SIG_BLOCK, &set, NULL) < 0 ? -1
                                                  : signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

enum verdict signals_take(int fd, pid_t child)
{
    enum verdict verdict = GO_ON;
    struct signalfd_siginfo info;

    while (read(fd, &info, sizeof(info)) == sizeof(info)) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        if (child && info.ssi_code != SI_KERNEL)
            kill(child, (int)info.ssi_signo);
        verdict = info.ssi_signo == SIGQUIT || verdict == CANCEL ? CANCEL : STOP;
    }
    return verdict;
}
