/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's line to the observer. */
#include "numa/job/call.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define PATIENCE_NS (100 * SJ_MS)
#define FINAL_PATIENCE_NS (500 * SJ_MS)
/* Slurm polls once for each task that ends, and before 23.02 for each that sstat asks about. */
#define FRESH_NS (250 * SJ_MS)

struct sj_call {
    int fd;
    struct sj_question question; /* the last one */
    struct sj_answer answer;
    uint64_t asked_ns;
};

int sj_call_socket(const struct sj_places *places, uint32_t job_id, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *name = (const struct sockaddr *)&address;

    errno = ENAMETOOLONG;
    if ((size_t)snprintf(address.sun_path, sizeof(address.sun_path), "%s",
                         sj_spool_job_path(places, job_id, "socket").text) >=
        sizeof(address.sun_path))
        return -1;
    if (listening)
        unlink(address.sun_path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && (listening ? fchmod(fd, 0600) < 0 || bind(fd, name, sizeof(address)) < 0 ||
                                    listen(fd, SOMAXCONN) < 0
                              : connect(fd, name, sizeof(address)) < 0)) {
        sj_close(fd);
        return -1;
    }
    return fd;
}

static bool is_answered(const struct sj_call *call)
{
    return call->answer.serial == call->question.serial;
}

static void await_answer(struct sj_call *call, uint64_t deadline_ns)
{
    struct pollfd line = {.fd = call->fd, .events = POLLIN};
    struct sj_answer answer;

    while (!is_answered(call)) {
        ssize_t size = recv(call->fd, &answer, sizeof(answer), MSG_TRUNC);
        struct timespec left = sj_timespec(sj_excess(deadline_ns, sj_now_ns()));
        if (size == sizeof(answer))
            call->answer = answer;
        else if (size >= 0 || errno != EAGAIN || ppoll(&line, 1, &left, NULL) == 0)
            return;
    }
}

static void ask(struct sj_call *call, bool final, uint64_t patience_ns)
{
    struct sj_question question = call->question;

    question.serial++;
    question.final = final;
    call->asked_ns = sj_now_ns();
    if (send(call->fd, &question, sizeof(question), MSG_NOSIGNAL) != sizeof(question))
        return;
    call->question = question;
    await_answer(call, call->asked_ns + patience_ns);
}

struct sj_call *sj_call_open(const struct sj_places *places, uint32_t job_id, const char *step)
{
    int fd = sj_call_socket(places, job_id, false);
    struct sj_call *call = fd < 0 ? NULL : calloc(1, sizeof(*call));

    if (!call) {
        sj_close(fd);
        return NULL;
    }
    call->fd = fd;
    call->question.layout = SJ_CALL_LAYOUT;
    snprintf(call->question.step, sizeof(call->question.step), "%s", step);
    /* The extern step runs nothing that the sampler could miss. */
    ask(call, false, strcmp(step, "extern") == 0 ? 0 : PATIENCE_NS);
    return call;
}

void sj_call_close(struct sj_call *call)
{
    if (call)
        sj_close(call->fd);
    free(call);
}

struct sj_numa_figures sj_call_figures(struct sj_call *call, bool final)
{
    await_answer(call, 0);
    if (final ? is_answered(call) || !call->question.final
              : is_answered(call) && sj_now_ns() - call->asked_ns > FRESH_NS)
        ask(call, final, final ? FINAL_PATIENCE_NS : PATIENCE_NS);
    return call->answer.figures;
}
