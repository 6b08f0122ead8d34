/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system calls of a sampler, wrapped at link time. */
#include "unit/perf_kernel.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "numa/live/plan.h"

struct perf_kernel kernel;

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static struct fake_event *event_of(int fd)
{
    for (size_t i = kernel.count; i-- > 0;)
        if (kernel.events[i].fd == fd)
            return &kernel.events[i];
    return NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
int __real_clock_gettime(clockid_t clock, struct timespec *now);
void *__real_mmap(void *start, size_t size, int protection, int flags, int fd, off_t offset);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int rc = __real_clock_gettime(clock, now);

    if (clock == CLOCK_MONOTONIC)
        *now = sj_timespec((uint64_t)now->tv_sec * SJ_SECOND + (uint64_t)now->tv_nsec +
                           kernel.skipped_ns);
    return rc;
}

int __wrap_fstatfs(int fd __attribute__((unused)), struct statfs *where)
{
    where->f_type = SYSFS_MAGIC;
    return 0;
}

static long perf_event_open(va_list args)
{
    const struct perf_event_attr *attr = va_arg(args, const struct perf_event_attr *);
    int pid = va_arg(args, int), cpu = va_arg(args, int), leader = va_arg(args, int);
    unsigned long flags = va_arg(args, unsigned long);
    struct fake_event event = {*attr, -1, pid, cpu, leader, .output = -1, .flags = flags};
    int error = kernel.refuse ? kernel.refuse(&event) : 0;

    assert_true(kernel.count < SJ_COUNT(kernel.events));
    if (error)
        return fail_with(error);
    event.enabled = !attr->disabled;
    if ((event.fd = eventfd(0, EFD_CLOEXEC)) >= 0)
        kernel.events[kernel.count++] = event;
    return event.fd;
}

void *__wrap_mmap(void *start, size_t size, int protection, int flags, int fd, off_t offset)
{
    struct fake_event *event = event_of(fd);
    size_t page_bytes = (size_t)getpagesize(), bytes = offset ? size : size - page_bytes;

    assert_int_equal(protection, PROT_READ | PROT_WRITE);
    assert_int_equal(flags, MAP_SHARED);
    assert_true(bytes >= (offset ? 2 : 1) * page_bytes && (bytes & (bytes - 1)) == 0);
    if (kernel.lock_limit_bytes && size > kernel.lock_limit_bytes) {
        errno = EPERM;
        return MAP_FAILED;
    }
    kernel.mapped_bytes += size;
    start = __real_mmap(start, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (offset) {
        assert_int_equal(event->page->aux_offset, offset);
        assert_int_equal(event->page->aux_size, size);
        assert_true((uint64_t)offset >= page_bytes + event->data_bytes);
        event->aux = start;
        event->aux_bytes = bytes;
    } else {
        event->page = start;
        event->data = (unsigned char *)start + page_bytes;
        event->data_bytes = bytes;
    }
    return start;
}

int __wrap_ioctl(int fd, unsigned long request, const uint64_t *argument)
{
    struct fake_event *event = event_of(fd);

    if (request == PERF_EVENT_IOC_SET_OUTPUT) {
        event->output = (int)(uintptr_t)argument;
        assert_int_equal(event_of(event->output)->cpu, event->cpu);
        assert_int_equal(event_of(event->output)->attr.use_clockid, event->attr.use_clockid);
    } else if (request == PERF_EVENT_IOC_PERIOD) {
        event->attr.sample_period = *argument;
    } else {
        event->enabled = request == PERF_EVENT_IOC_ENABLE;
    }
    return 0;
}

int __wrap_sj_event_read(int fd, struct sj_event_count *count)
{
    const struct fake_event *event = event_of(fd);

    *count = event->count;
    if (!(event->attr.read_format & SJ_FORMAT_LOST))
        count->lost = 0;
    return 0;
}

/* Virtual addresses are laid out like physical ones, and those past the last node are unmapped. */
static long move_pages(va_list args)
{
    long pid = va_arg(args, long);
    size_t count = va_arg(args, size_t);
    void **pages = va_arg(args, void **), *nodes = va_arg(args, void *);
    int *status = va_arg(args, int *);

    assert_true(pid > 0 && !nodes && !va_arg(args, long));
    kernel.move_pages_calls++;
    for (size_t i = 0; i < count; i++)
        status[i] = (uintptr_t)pages[i] >> 30 < 4 ? (int)((uintptr_t)pages[i] >> 30) : -EFAULT;
    return 0;
}

long __wrap_syscall(long number, ...)
{
    va_list args;

    assert_true(number == SYS_perf_event_open || number == SYS_move_pages);
    va_start(args, number);
    long result = number == SYS_move_pages ? move_pages(args) : perf_event_open(args);
    va_end(args);
    return result;
}
// NOLINTEND(bugprone-reserved-identifier)

void add_pmu_file(const char *pmu, const char *file, const char *text)
{
    put(tree_file(&kernel.tree, SJ_PMU_FOLDER "/%s/%s", pmu, file), "%s\n", text);
}

static void add_pmu_number(const char *pmu, const char *file, int number)
{
    put_number(tree_file(&kernel.tree, SJ_PMU_FOLDER "/%s/%s", pmu, file), (uint64_t)number);
}

void kernel_boot(const char *vendor, int cpus)
{
    kernel.tree = tree_create();
    tree_add_cpus(&kernel.tree,
                  (struct shape){.vendor = vendor, .sockets = 2, .nodes = 2, .cores = cpus / 2});
    put(tree_file(&kernel.tree, "/sys/devices/system/memory/block_size_bytes"), "40000000\n");
    for (int node = 0; node < 4; node++)
        put(tree_file(&kernel.tree, "/sys/devices/system/node/node%d/memory%d", node, node), "\n");
    put(tree_file(&kernel.tree, "/proc/stat"), "cpu 0\ncpu0 0 0 0 0\n");
    add_pmu_number("software", "type", PERF_TYPE_SOFTWARE);
    kernel.root = sj_root_create(kernel.tree.path, NULL);
}

static void shut(void)
{
    sj_live_close(kernel.live);
    sj_profile_destroy(kernel.profile);
    kernel.count = kernel.mapped_bytes = 0;
}

int kernel_halt(void **state __attribute__((unused)))
{
    shut();
    sj_root_destroy(kernel.root);
    tree_remove(&kernel.tree);
    memset(&kernel, 0, sizeof(kernel));
    return 0;
}

void add_spe(int number, const char *cpus, int min_interval)
{
    static const char *const files[][2] = {
        {"format/ts_enable", "config:0"},
        {"format/pa_enable", "config:1"},
        {"format/jitter", "config:16"},
        {"format/load_filter", "config:33"},
        {"format/store_filter", "config:34"},
        {"format/min_latency", "config2:0-11"},
        {"caps/ernd", "1"},
    };
    char pmu[32];

    snprintf(pmu, sizeof(pmu), "arm_spe_%d", number);
    for (size_t i = 0; i < SJ_COUNT(files); i++)
        add_pmu_file(pmu, files[i][0], files[i][1]);
    add_pmu_file(pmu, "cpumask", cpus);
    add_pmu_number(pmu, "type", TYPE_SPE + number);
    add_pmu_number(pmu, "caps/min_interval", min_interval);
}

void add_pebs(const char *pmu, int type, const char *event)
{
    add_pmu_number(pmu, "type", type);
    add_pmu_file(pmu, "format/event", "config:0-7");
    add_pmu_file(pmu, "format/umask", "config:8-15");
    add_pmu_file(pmu, "format/ldlat", "config1:0-15");
    add_pmu_file(pmu, "caps/max_precise", "3");
    add_pmu_file(pmu, "events/mem-loads", event);
}

void add_ibs(void)
{
    add_pmu_number("ibs_op", "type", TYPE_IBS);
    add_pmu_file("ibs_op", "format/cnt_ctl", "config:19");
}

void add_process(int pid, int parent, const char *cgroup)
{
    static const char stat[] = "%d (a) b) R %d 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5 0\n";

    put(tree_file(&kernel.tree, "/proc/%d/stat", pid), stat, pid, parent);
    put(tree_file(&kernel.tree, "/proc/%d/task/%d/stat", pid, pid), stat, pid, parent);
    put(tree_file(&kernel.tree, "/proc/%d/status", pid), "Name:\ta\nTgid:\t%d\n", pid);
    put(tree_file(&kernel.tree, "/proc/%d/cgroup", pid), "3:freezer:%s\n", cgroup);
}

int kernel_open(struct sj_live_request request)
{
    struct sj_geometry *geometry = sj_geometry_read_nodes(kernel.root, NULL);

    shut();
    kernel.profile = sj_profile_create(geometry);
    sj_geometry_destroy(geometry);
    kernel.live = sj_live_open(kernel.root, &request, &kernel.err);
    return kernel.live ? 0 : errno;
}

void kernel_run(uint64_t ns)
{
    kernel.skipped_ns += ns;
    assert_int_equal(sj_live_wait(kernel.live, kernel.profile, 0, NULL), SJ_LIVE_DEADLINE);
}

void kernel_flush(void)
{
    assert_int_equal(sj_live_flush(kernel.live, kernel.profile, &kernel.err), 0);
}

struct fake_event *event_on(int cpu, uint32_t type)
{
    for (size_t i = kernel.count; i-- > 0;)
        if (kernel.events[i].cpu == cpu && kernel.events[i].attr.type == type)
            return &kernel.events[i];
    return NULL;
}

static bool write_record(struct fake_event *event, uint32_t type, uint16_t misc, int pid,
                         const uint64_t *body, size_t words)
{
    uint64_t record[16], origin[] = {pair(pid, pid), sj_now_ns(), (uint64_t)event->cpu};
    size_t size = 8 * (1 + words) + (type == PERF_RECORD_SAMPLE ? 0 : sizeof(origin));
    struct perf_event_header header = {type, misc, (uint16_t)size};

    if (event->page->data_head + size - event->page->data_tail >= event->data_bytes)
        return false;
    memcpy(record, &header, sizeof(header));
    memcpy(record + 1, body, 8 * words);
    memcpy(record + 1 + words, origin, sizeof(origin));
    for (size_t i = 0; i < size / 8; i++, event->page->data_head += 8)
        memcpy(event->data + event->page->data_head % event->data_bytes, &record[i], 8);
    return true;
}

void emit(struct fake_event *event, uint32_t type, uint16_t misc, int pid, const uint64_t *body,
          size_t words)
{
    if (event->unreported &&
        write_record(event, PERF_RECORD_LOST, 0, pid, (uint64_t[]){0, event->unreported}, 2))
        event->unreported = 0;
    if (event->unreported || !write_record(event, type, misc, pid, body, words)) {
        event->unreported++;
        event->count.lost++;
    }
}

void emit_sample(struct fake_event *event, int pid, uint64_t address, uint64_t physical,
                 uint64_t data_src, uint16_t misc)
{
    uint64_t body[] = {pair(pid, pid), sj_now_ns(), address, (uint64_t)event->cpu, 300,
                       data_src,       physical};

    emit(event, PERF_RECORD_SAMPLE, misc, pid, body,
         SJ_COUNT(body) - !(event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR));
}
