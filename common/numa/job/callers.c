/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps that have a line to the observer. */
#include "numa/job/callers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

/* For what is the job's and no step's, such as a login. */
#define JOB_TAG 1

struct caller {
    struct caller *next;
    int fd, tag, stepd_pid;
    char step[SJ_STEP_NAME_SIZE]; /* empty until its first question */
    struct sj_cgroup cgroup;
    size_t ntasks;
    int *task_pids; /* a short step's tasks have gone by the time their samples are read */
    struct sj_tally tally;
    struct sj_peak peak;
};

struct sj_callers {
    const struct sj_root *root;
    const struct sj_profile *profile;
    struct sj_cgroup job;
    int epoll, listener, alarm, last_tag;
    bool withholds_samples;
    struct caller *first, *recent;
    double costs[];
};

static int watch(const struct sj_callers *callers, int fd, struct caller *caller, uint32_t more)
{
    struct epoll_event event = {.events = EPOLLIN | more, .data.ptr = caller};

    return epoll_ctl(callers->epoll, EPOLL_CTL_ADD, fd, &event);
}

struct sj_callers *sj_callers_create(const struct sj_root *root, const struct sj_cgroup *job,
                                     const struct sj_profile *profile)
{
    size_t cells = profile->geometry->count * profile->geometry->count;
    struct sj_callers *callers = calloc(1, sizeof(*callers) + cells * sizeof(*callers->costs));

    if (!callers)
        return NULL;
    *callers = (struct sj_callers){.root = root,
                                   .profile = profile,
                                   .job = *job,
                                   .epoll = epoll_create1(EPOLL_CLOEXEC),
                                   .listener = -1,
                                   .alarm = eventfd(0, EFD_CLOEXEC),
                                   .last_tag = JOB_TAG};
    sj_geometry_costs(profile->geometry, callers->costs);
    if (watch(callers, callers->alarm, NULL, 0) == 0)
        return callers;
    sj_callers_destroy(callers);
    return NULL;
}

static void hang_up(struct sj_callers *callers, struct caller *caller)
{
    struct caller **link = &callers->first;

    while (*link != caller)
        link = &(*link)->next;
    *link = caller->next;
    callers->recent = NULL;
    /* Closing is not enough while a child of slurmstepd has the descriptor too. */
    epoll_ctl(callers->epoll, EPOLL_CTL_DEL, caller->fd, NULL);
    sj_close(caller->fd);
    free(caller->task_pids);
    free(caller);
}

void sj_callers_destroy(struct sj_callers *callers)
{
    if (!callers)
        return;
    while (callers->first)
        hang_up(callers, callers->first);
    sj_close(callers->listener);
    sj_close(callers->alarm);
    sj_close(callers->epoll);
    free(callers);
}

void sj_callers_withhold_samples(struct sj_callers *callers)
{
    callers->withholds_samples = true;
}

/* By edge, so that a lack of descriptors does not make the observer spin. */
int sj_callers_listen(struct sj_callers *callers, int listener)
{
    callers->listener = listener;
    return watch(callers, listener, NULL, EPOLLET);
}

int sj_callers_fd(const struct sj_callers *callers)
{
    return callers->epoll;
}

void sj_callers_wake(struct sj_callers *callers)
{
    eventfd_write(callers->alarm, 1);
}

static void accept_all(struct sj_callers *callers)
{
    for (int fd;
         (fd = accept4(callers->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        struct caller *caller = calloc(1, sizeof(*caller));
        struct ucred peer;
        socklen_t size = sizeof(peer);
        if (!caller || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
            watch(callers, fd, caller, 0) < 0) {
            sj_close(fd);
            free(caller);
            continue;
        }
        *caller = (struct caller){
            .next = callers->first, .fd = fd, .tag = ++callers->last_tag, .stepd_pid = peer.pid};
        callers->first = caller;
    }
}

static void list_tasks(struct caller *caller, const struct sj_root *root)
{
    char path[64], *line = NULL;
    size_t size = 0;
    uint64_t pid;

    snprintf(path, sizeof(path), "/proc/%d/task/%d/children", caller->stepd_pid, caller->stepd_pid);
    FILE *file = sj_root_fopen(root, path);
    ssize_t length = file ? getline(&line, &size, file) : 0;
    if (length > 0 && (caller->task_pids = calloc((size_t)length, sizeof(*caller->task_pids))))
        for (const char *cursor = line; sj_scan_u64(&cursor, &pid);)
            caller->task_pids[caller->ntasks++] = (int)pid;
    free(line);
    if (file)
        fclose(file);
}

static void introduce(struct caller *caller, const struct sj_callers *callers, const char *step)
{
    snprintf(caller->step, sizeof(caller->step), "%.*s", SJ_STEP_NAME_SIZE - 1, step);
    caller->cgroup.version = callers->job.version;
    snprintf(caller->cgroup.path, sizeof(caller->cgroup.path), "%s/step_%s", callers->job.path,
             caller->step);
    list_tasks(caller, callers->root);
}

static struct sj_numa_figures figures_of(const struct caller *caller,
                                         const struct sj_callers *callers)
{
    const struct sj_profile *profile = callers->profile;
    bool whole_job = strcmp(caller->step, "extern") == 0;
    const struct sj_tally *tally = whole_job ? &profile->total : &caller->tally;
    const struct sj_placed *placed = &caller->peak.placed;
    bool has_traffic = tally->samples && !callers->withholds_samples;
    struct sj_numa_figures figures = {
        .has_traffic = has_traffic,
        .has_cost = has_traffic && profile->scored,
        .cost = (uint64_t)(tally->cost + 0.5),
        .placed_local = whole_job ? profile->placed_local_bytes : placed->local_bytes,
        .placed_remote = whole_job ? profile->placed_remote_bytes : placed->remote_bytes,
    };

    figures.has_placement = figures.placed_local || figures.placed_remote;
    memcpy(figures.bytes, tally->bytes, sizeof(figures.bytes));
    return figures;
}

void sj_callers_serve(struct sj_callers *callers, void (*prepare)(void *arg, enum sj_occasion),
                      void *arg)
{
    struct epoll_event events[32];
    struct sj_question question;
    int count = epoll_wait(callers->epoll, events, SJ_COUNT(events), 0);

    for (int i = 0; i < count; i++) {
        struct caller *caller = events[i].data.ptr;
        if (!caller) {
            accept_all(callers);
            continue;
        }
        if (recv(caller->fd, &question, sizeof(question), MSG_TRUNC) != sizeof(question) ||
            question.layout != SJ_CALL_LAYOUT) {
            hang_up(callers, caller);
            continue;
        }
        if (*caller->step) {
            prepare(arg, question.final ? SJ_OCCASION_END : SJ_OCCASION_POLL);
        } else {
            introduce(caller, callers, question.step);
            prepare(arg, SJ_OCCASION_START);
        }
        struct sj_answer answer = {question.serial, figures_of(caller, callers)};
        send(caller->fd, &answer, sizeof(answer), MSG_NOSIGNAL);
    }
}

static int tag_of_task(const struct sj_callers *callers, int pid)
{
    for (const struct caller *caller = callers->first; caller; caller = caller->next)
        for (size_t i = 0; i < caller->ntasks; i++)
            if (caller->task_pids[i] == pid)
                return caller->tag;
    return -1;
}

/* On cgroup v1 a process that is exiting shows in the root groups. */
static bool is_exiting(const struct sj_root *root, int pid)
{
    char sizes[128];

    return sj_root_line(root, sizes, sizeof(sizes), "/proc/%d/statm", pid) < 0 || *sizes == '0';
}

int sj_callers_tag(void *arg, int pid)
{
    const struct sj_callers *callers = arg;
    struct sj_membership membership;
    int tag = JOB_TAG;

    if (sj_membership_read(&membership, callers->root, pid) < 0)
        return tag_of_task(callers, pid);
    if (!sj_membership_has(&membership, &callers->job))
        return is_exiting(callers->root, pid) ? tag_of_task(callers, pid) : 0;
    for (const struct caller *caller = callers->first; caller; caller = caller->next) {
        if (caller->stepd_pid == pid)
            return 0;
        if (tag == JOB_TAG && sj_membership_has(&membership, &caller->cgroup))
            tag = caller->tag;
    }
    return tag;
}

void sj_callers_tap(void *arg, int tag, const struct sj_sample *sample)
{
    struct sj_callers *callers = arg;
    const struct sj_geometry *geometry = callers->profile->geometry;
    struct caller *caller = callers->recent;
    int from = sj_geometry_cpu_node(geometry, sample->cpu);

    if (!caller || caller->tag != tag)
        for (caller = callers->first; caller && caller->tag != tag;)
            caller = caller->next;
    if (!caller || from < 0 || sample->node < 0)
        return;
    callers->recent = caller;
    caller->tally.samples++;
    caller->tally.bytes[sj_geometry_reach(geometry, from, sample->node)] += sample->bytes;
    caller->tally.cost += (double)sample->bytes *
                          callers->costs[(size_t)from * geometry->count + (size_t)sample->node];
}

void sj_callers_place(void *arg, const char *step, const struct sj_placed *placed)
{
    const struct sj_callers *callers = arg;

    for (struct caller *caller = callers->first; caller; caller = caller->next)
        if (strcmp(caller->step, step) == 0)
            sj_peak_note(&caller->peak, placed);
}
