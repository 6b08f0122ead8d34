/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each method opens, and what it does when the kernel refuses. */
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "numa/live/events.h"
#include "unit/perf_kernel.h"

#define MEM_LOADS "event=0xcd,umask=0x1,ldlat=3"
#define ACCESS_FIELDS                                                                              \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_ADDR |                     \
     PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT)

static const struct sj_live_request whole_node = {0};
static int refusal;

static int refuse_all(const struct fake_event *event __attribute__((unused)))
{
    return refusal;
}

TEST(formats_place_values)
{
    struct perf_event_attr attr = {.config = 0xff00};

    kernel_boot(NULL, 4);
    add_pmu_file("p", "format/event", "config:0-7,32-35");
    add_pmu_file("p", "format/odd", "config9:0");
    assert_int_equal(sj_pmu_set(kernel.root, "p", &attr, "event", 0x1c2), 0);
    assert_int_equal(attr.config, 0x10000ffc2);
    assert_true(sj_pmu_set(kernel.root, "p", &attr, "event", 0x1000) < 0 && errno == ERANGE);
    assert_true(sj_pmu_set(kernel.root, "p", &attr, "odd", 1) < 0 && errno == EINVAL);
    assert_true(sj_pmu_set(kernel.root, "p", &attr, "none", 1) < 0 && errno == ENOENT);
    assert_int_equal(attr.config, 0x10000ffc2);
}

TEST(no_pmu_names_the_remedy_and_never_means_faults)
{
    kernel_boot("ARM", 4);
    put(tree_file(&kernel.tree, "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1"), "0");
    assert_int_equal(kernel_open(whole_node), ENODEV);
    assert_contains(kernel.err.text, "arm_spe_pmu");
    assert_contains(kernel.err.text, "kpti=off");
    add_pebs("cpu", TYPE_CPU, MEM_LOADS);
    add_pmu_file("cpu", "caps/max_precise", "0");
    assert_int_equal(kernel_open((struct sj_live_request){.method = SJ_METHOD_PEBS}), ENODEV);
    assert_contains(kernel.err.text, "virtual machines");
    assert_int_equal(kernel.count, 0);
}

TEST(refusals_name_their_cause)
{
    kernel_boot("ARM", 4);
    add_spe(0, "0-3", 1024);
    put(tree_file(&kernel.tree, "/proc/sys/kernel/perf_event_paranoid"), "3\n");
    kernel.refuse = refuse_all;
    assert_int_equal(kernel_open((refusal = EPERM, whole_node)), EACCES);
    assert_contains(kernel.err.text, "perf_event_paranoid (now 3)");
    assert_int_equal(kernel_open((refusal = EBUSY, whole_node)), EBUSY);
    assert_contains(kernel.err.text, "another profiler");
    assert_int_equal(kernel_open((refusal = EOPNOTSUPP, whole_node)), ENODEV);
    refusal = 0;
    kernel.lock_limit_bytes = 1;
    assert_int_equal(kernel_open(whole_node), ENOBUFS);
    assert_contains(kernel.err.text, "ulimit -l");
}

TEST(spe_opens_each_kind_of_core)
{
    kernel_boot("ARM", 4);
    add_spe(0, "0-1", 256);
    add_spe(1, "2", 1024);
    assert_int_equal(kernel_open((struct sj_live_request){.period = 2047}), 0);
    struct fake_event *spe = event_on(2, TYPE_SPE + 1), *dummy = event_on(2, PERF_TYPE_SOFTWARE);
    assert_int_equal(kernel.count, 6);
    assert_non_null(event_on(1, TYPE_SPE));
    assert_int_equal(spe->attr.config, 0x600010003);
    assert_int_equal(spe->attr.config2, 30);
    assert_int_equal(spe->attr.sample_period, 1792);
    assert_true(spe->attr.disabled && spe->enabled && spe->aux && spe->pid == -1);
    assert_false(spe->attr.freq || spe->attr.exclude_idle || spe->attr.use_clockid);
    assert_int_equal(spe->flags, PERF_FLAG_FD_CLOEXEC);
    assert_int_equal(dummy->attr.config, PERF_COUNT_SW_DUMMY);
    assert_true(dummy->attr.context_switch && dummy->enabled && dummy->output == spe->fd);
    assert_int_equal(kernel_open((struct sj_live_request){.period = 1}), 0);
    assert_int_equal(event_on(0, TYPE_SPE)->attr.sample_period, 1024);
}

static int refuse_spe_extras(const struct fake_event *event)
{
    if (event->attr.type != TYPE_SPE)
        return 0;
    return event->attr.config2 ? EOPNOTSUPP : event->attr.config & 2 ? EACCES : 0;
}

TEST(spe_does_without_latency_filter_and_physical_addresses)
{
    kernel_boot("ARM", 4);
    add_spe(0, "0-3", 1024);
    kernel.refuse = refuse_spe_extras;
    assert_int_equal(kernel_open(whole_node), 0);
    assert_int_equal(event_on(3, TYPE_SPE)->attr.config, 0x600010001);
}

TEST(pebs_takes_libpfm_s_event_and_else_the_kernel_s)
{
    static const struct {
        const char *model;
        uint64_t config;
    } cases[] = {{"snb_ep", 0x1cd}, {"skx", 0x1cd}, {"icx", 0x1cd}, {"amd64_fam17h_zen2", 0x7ab}};

    kernel_boot(NULL, 4);
    add_pebs("cpu", TYPE_CPU, "event=0xab,umask=0x7,ldlat=3");
    for (size_t i = 0; i < SJ_COUNT(cases); i++) {
#ifndef __x86_64__ /* libpfm4 has the tables of its own architecture only */
        if (cases[i].config == 0x1cd)
            continue;
#endif
        setenv("LIBPFM_FORCE_PMU", cases[i].model, 1);
        assert_int_equal(kernel_open(whole_node), 0);
        const struct fake_event *event = event_on(1, TYPE_CPU);
        assert_int_equal(event->attr.config & 0xffff, cases[i].config);
        assert_int_equal(event->attr.config1, 64);
        assert_int_equal(event->attr.precise_ip, 2);
        assert_int_equal(event->attr.sample_type, ACCESS_FIELDS);
        assert_true(event->leader == -1 && event->enabled && event->attr.exclude_kernel);
    }
}

TEST(pebs_on_a_hybrid_processor_has_a_leader_where_it_needs_one)
{
    kernel_boot(NULL, 4);
    add_pebs("cpu_core", TYPE_CPU, MEM_LOADS);
    add_pmu_file("cpu_core", "events/mem-loads-aux", "event=0x03,umask=0x82");
    add_pmu_file("cpu_core", "cpus", "0-1");
    add_pebs("cpu_atom", TYPE_ATOM, "event=0xd0,umask=0x5,ldlat=3");
    add_pmu_file("cpu_atom", "cpus", "2-3");
    assert_int_equal(kernel_open(whole_node), 0);
    const struct fake_event *loads = event_on(1, TYPE_CPU), *leader = loads - 1;
    assert_int_equal(leader->attr.config, 0x8203);
    assert_true(leader->attr.disabled && leader->enabled && leader->attr.type == TYPE_CPU);
    assert_int_equal(leader->attr.clockid, loads->attr.clockid);
    assert_int_equal(loads->attr.config, 0x1cd);
    assert_true(loads->leader == leader->fd && loads->enabled && loads->page);
    assert_int_equal(event_on(2, TYPE_ATOM)->attr.config, 0x5d0);
    assert_int_equal(event_on(2, TYPE_ATOM)->leader, -1);
    assert_null(event_on(2, TYPE_CPU));
}

TEST(ibs_excludes_nothing_until_the_driver_can)
{
    kernel_boot("AuthenticAMD", 4);
    add_ibs();
    assert_int_equal(kernel_open((struct sj_live_request){.period = 100003}), 0);
    const struct perf_event_attr *attr = &event_on(0, TYPE_IBS)->attr;
    assert_int_equal(attr->config, 1 << 19);
    assert_int_equal(attr->sample_period, 100000);
    assert_int_equal(attr->sample_type, ACCESS_FIELDS);
    assert_false(attr->exclude_kernel || attr->exclude_user || attr->exclude_hv ||
                 attr->exclude_idle || attr->exclude_guest || attr->exclude_host);
    add_pmu_file("ibs_op", "format/l3missonly", "config:16");
    add_pmu_file("ibs_op", "format/swfilt", "config2:0");
    assert_int_equal(kernel_open(whole_node), 0);
    attr = &event_on(0, TYPE_IBS)->attr;
    assert_int_equal(attr->config, 1 << 19); /* with the L3 filter, no period would hold */
    assert_int_equal(attr->sample_period, 1 << 23);
    assert_true(attr->config2 == 1 && attr->exclude_kernel);
}

static int refuse_as_linux_5(const struct fake_event *event)
{
    return event->pid != -1 || event->attr.read_format & SJ_FORMAT_LOST ? EINVAL : 0;
}

TEST(a_cgroup_is_the_kernel_s_to_filter_where_it_can)
{
    struct sj_cgroup cgroup = {1, "/slurm/job_7"};
    struct sj_cpuset cpus;

    kernel_boot("AuthenticAMD", 4);
    add_ibs();
    sj_cpuset_parse_list(&cpus, "1-2,9");
    struct sj_live_request request = {.cgroup = &cgroup, .cpus = &cpus};
    put(tree_file(&kernel.tree, "/proc/self/mounts"),
        "cgroup /cg/a cgroup rw,freezer 0 0\ncgroup /cg/b cgroup rw,perf_event 0 0\n");
    put(tree_file(&kernel.tree, "/cg/a/slurm/job_7/tasks"), "\n");
    assert_int_equal(kernel_open(request), 0);
    assert_int_equal(kernel.count, 2);
    assert_int_equal(event_on(1, TYPE_IBS)->pid, -1);
    put(tree_file(&kernel.tree, "/cg/b/slurm/job_7/tasks"), "\n");
    assert_int_equal(kernel_open(request), 0);
    assert_int_equal(event_on(1, TYPE_IBS)->flags, PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC);
    kernel.refuse = refuse_as_linux_5;
    assert_int_equal(kernel_open(request), 0);
    assert_int_equal(event_on(1, TYPE_IBS)->pid, -1);
}

TEST(processes_bring_their_threads_and_children)
{
    struct sj_live_request request = {
        .scope = SJ_LIVE_PROCESSES, .pids = (int[]){50, 60, 50, 99}, .npids = 3};

    kernel_boot("AuthenticAMD", 4);
    add_ibs();
    add_process(50, 1, "/");
    put(tree_file(&kernel.tree, "/proc/50/task/51/stat"), "\n");
    add_process(60, 50, "/");
    add_process(40, 60, "/");
    add_process(70, 1, "/");
    assert_int_equal(kernel_open(request), 0);
    assert_int_equal(kernel.count, 4 * 4);
    const struct fake_event *last = event_on(3, TYPE_IBS);
    assert_true(last->pid == 40 && last->attr.inherit && last->output == last[-3].fd);

    kernel.refuse = refuse_as_linux_5;
    assert_int_equal(kernel_open(request), 0);
    for (int pid = 40; pid <= 70; pid += 10)
        emit_sample(event_on(0, TYPE_IBS), pid, 4096, NODE_ADDRESS(0),
                    PERF_MEM_S(LVL, LOC_RAM) | PERF_MEM_S(LVL, HIT), PERF_RECORD_MISC_USER);
    kernel_flush();
    assert_int_equal(kernel.profile->total.samples, 3);
    assert_null(sj_profile_process(kernel.profile, 70));

    request.npids = 4;
    assert_int_equal(kernel_open(request), ESRCH);
    assert_contains(kernel.err.text, "no process 99");
}

static int refuse_cpu_5(const struct fake_event *event)
{
    return event->cpu == 5 ? ENODEV : 0;
}

TEST(a_large_machine_stays_within_limits)
{
    struct rlimit limit;

    kernel_boot("ARM", 384);
    add_spe(0, "0-383", 1024);
    kernel.refuse = refuse_cpu_5;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 256;
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_int_equal(kernel_open(whole_node), 0);
    assert_int_equal(kernel.count, 2 * 383);
    assert_true(kernel.mapped_bytes <= SJ_RING_BUDGET_BYTES || sysconf(_SC_PAGESIZE) > 16384);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KERNEL_TEST(formats_place_values),
        KERNEL_TEST(no_pmu_names_the_remedy_and_never_means_faults),
        KERNEL_TEST(refusals_name_their_cause),
        KERNEL_TEST(spe_opens_each_kind_of_core),
        KERNEL_TEST(spe_does_without_latency_filter_and_physical_addresses),
        KERNEL_TEST(pebs_takes_libpfm_s_event_and_else_the_kernel_s),
        KERNEL_TEST(pebs_on_a_hybrid_processor_has_a_leader_where_it_needs_one),
        KERNEL_TEST(ibs_excludes_nothing_until_the_driver_can),
        KERNEL_TEST(a_cgroup_is_the_kernel_s_to_filter_where_it_can),
        KERNEL_TEST(processes_bring_their_threads_and_children),
        KERNEL_TEST(a_large_machine_stays_within_limits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
