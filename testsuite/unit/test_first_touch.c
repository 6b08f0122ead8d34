/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first-touch method on the running kernel. Skipped where that forbids perf_event_open. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "numa/live/sampler.h"
#include "unit/unit.h"

#define PAGES 2000

static struct sj_root *root;
static struct sj_profile *profile;
static struct sj_live *live;
static int gate[2];

/* The guard pages keep the mapping from merging with its neighbours. */
static void *touch(void *arg)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, (PAGES + 2) * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise(memory, (PAGES + 2) * page, MADV_NOHUGEPAGE);
    mprotect(memory + page, PAGES * page, PROT_READ | PROT_WRITE);
    for (size_t i = 1; i <= PAGES; i++)
        ((volatile char *)memory)[i * page] = 1;
    /* Without physical addresses, pages must live until they are looked up. */
    usleep(150000);
    return arg;
}

/* A child that runs `body` once the gate opens. */
static int spawn(void (*body)(void))
{
    int pid = fork();
    char byte;

    if (pid == 0) {
        close(gate[1]);
        if (read(gate[0], &byte, 1) == 0)
            body();
        _exit(0);
    }
    return pid;
}

static void touch_in_a_thread_and_a_child(void)
{
    pthread_t thread;

    if (fork() == 0) {
        touch(NULL);
        _exit(0);
    }
    pthread_create(&thread, NULL, touch, NULL);
    pthread_join(thread, NULL);
    wait(NULL);
}

static void exec_self(void)
{
    execl("/proc/self/exe", "toucher", "touch", NULL);
}

static int set_up(void **state __attribute__((unused)))
{
    root = sj_root_create("/", NULL);
    struct sj_geometry *geometry = sj_geometry_read_nodes(root, NULL);
    profile = sj_profile_create(geometry);
    sj_geometry_destroy(geometry);
    return pipe2(gate, O_CLOEXEC);
}

static int tear_down(void **state __attribute__((unused)))
{
    sj_live_close(live);
    live = NULL;
    sj_profile_destroy(profile);
    sj_root_destroy(root);
    close(gate[0]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}

static void start(struct sj_live_request request)
{
    struct sj_error err;

    request.method = SJ_METHOD_FAULTS;
    live = sj_live_open(root, &request, &err);
    int error = errno;
    close(gate[1]);
#ifdef __SANITIZE_THREAD__
    skip(); /* its shadow memory is touched too */
#endif
    if (!live && (error == EACCES || error == ENODEV))
        skip();
    if (!live)
        fail_msg("%s", err.text);
}

static void finish(void)
{
    assert_int_equal(sj_live_wait(live, profile, sj_now_ns() + 60 * SJ_SECOND, NULL),
                     SJ_LIVE_ENDED);
    assert_int_equal(sj_live_flush(live, profile, NULL), 0);
}

/* How many mappings had each of their PAGES pages touched. */
static int touched_mappings(void)
{
    uint64_t bytes = PAGES * (uint64_t)getpagesize();
    int count = 0;

    for (size_t i = 0; i < sj_profile_rows(profile, SJ_LIST_AREAS); i++) {
        const struct sj_area *area = sj_profile_row(profile, SJ_LIST_AREAS, i);
        count += area->tally.samples >= PAGES && sj_tally_bytes(&area->tally) >= bytes &&
                 area->end - area->start >= bytes && strcmp(area->name, "[anon]") == 0;
    }
    return count;
}

TEST(a_process_with_its_later_threads_and_children)
{
    int pid = spawn(touch_in_a_thread_and_a_child), stranger = spawn(exec_self);

    start((struct sj_live_request){.scope = SJ_LIVE_PROCESSES, .pids = &pid, .npids = 1});
    finish();
    assert_int_equal(touched_mappings(), 2);
    assert_int_equal(sj_profile_rows(profile, SJ_LIST_PROCESSES), 2);
    assert_null(sj_profile_process(profile, stranger));
    assert_int_equal(profile->counts[SJ_COUNT_LOST], 0);
    assert_int_equal(profile->method, SJ_METHOD_FAULTS);
    assert_false(sj_profile_has_traffic(profile));
}

TEST(a_command_from_its_exec)
{
    int pid = spawn(exec_self);

    start((struct sj_live_request){.scope = SJ_LIVE_COMMAND, .pids = &pid, .npids = 1});
    finish();
    assert_int_equal(touched_mappings(), 1);
    assert_string_equal(sj_profile_process(profile, pid)->command, "exe");
    assert_true(sj_profile_process(profile, pid)->has_cpu_time && profile->has_cpu_time);
}

static int is_chosen(void *arg, int pid)
{
    return pid == *(int *)arg;
}

static bool has_ring(void)
{
    FILE *file = fopen("/proc/self/maps", "re");
    char line[512];
    bool found = false;

    while (fgets(line, sizeof(line), file))
        found |= strstr(line, "[perf_event]") != NULL;
    fclose(file);
    return found;
}

TEST(one_process_of_the_whole_node)
{
    int pid = spawn(exec_self), status;

    spawn(exec_self);
    start((struct sj_live_request){.wants = is_chosen, .arg = &pid});
    while (waitpid(pid, NULL, WNOHANG) == 0)
        sj_live_wait(live, profile, sj_now_ns() + 20 * SJ_MS, NULL);
    assert_int_equal(sj_live_flush(live, profile, NULL), 0);
    assert_int_equal(sj_profile_rows(profile, SJ_LIST_PROCESSES), 1);
    /* A busy machine may fill the rings, or stretch the period. */
    assert_true(touched_mappings() == 1 || profile->counts[SJ_COUNT_LOST] || profile->period > 1);

    if ((pid = fork()) == 0)
        _exit(has_ring());
    waitpid(pid, &status, 0);
    assert_true(has_ring() && status == 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_process_with_its_later_threads_and_children, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_command_from_its_exec, set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_process_of_the_whole_node, set_up, tear_down),
    };

    if (argc > 1)
        return touch(argv) == NULL;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
