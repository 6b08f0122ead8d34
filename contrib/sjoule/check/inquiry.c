/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A question to libslurm in a process of its own. */
#include "sjoule/check/inquiry.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/root.h"
#include "sjoule/command.h"
#include "sjoule/libslurm.h"

#define PATIENCE_SECONDS 60

json_t *inquiry_failure(const char *reason)
{
    return json_pack("{so}", "failure", json_text(reason));
}

struct inquiry inquiry_start(json_t *(*ask)(void))
{
    struct inquiry inquiry = {-1, memfd_create("answer", MFD_CLOEXEC),
                              memfd_create("log", MFD_CLOEXEC)};
    struct sj_error err;

    fflush(stdout);
    if (inquiry.answer < 0 || inquiry.log < 0 || (inquiry.pid = fork()) != 0)
        return inquiry;
    dup2(inquiry.log, STDOUT_FILENO);
    dup2(inquiry.log, STDERR_FILENO);
    alarm(PATIENCE_SECONDS);
    json_t *answer = libslurm_open(&err) < 0 ? inquiry_failure(err.text) : ask();
    _exit(json_dumpfd(answer, inquiry.answer, 0) < 0);
}

/* libslurm's first complaint is the cause, and the rest follow from it. */
static json_t *failure_from_log(int log)
{
    char text[400] = "";

    if (pread(log, text, sizeof(text) - 1, 0) <= 0)
        return inquiry_failure("the process that asked for it failed");
    text[strcspn(text, "\n")] = '\0';
    return inquiry_failure(text);
}

json_t *inquiry_finish(struct inquiry inquiry)
{
    json_t *answer = NULL;
    int status = 0;

    if (inquiry.pid > 0)
        waitpid(inquiry.pid, &status, 0);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        answer = inquiry_failure("no answer came within a minute");
    else if (lseek(inquiry.answer, 0, SEEK_SET) < 0 ||
             !(answer = json_loadfd(inquiry.answer, 0, NULL)))
        answer = failure_from_log(inquiry.log);
    sj_close(inquiry.answer);
    sj_close(inquiry.log);
    return answer;
}
