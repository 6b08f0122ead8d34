/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated machine, with the kernel's side of perf_event_open and of its rings. */
#ifndef SJOULE_UNIT_PERF_KERNEL_H
#define SJOULE_UNIT_PERF_KERNEL_H

#include "base/units.h"
#include "machine/pmu.h"
#include "numa/live/sampler.h"
#include "support/tree.h"
#include "unit/unit.h"

#define TYPE_CPU 4
#define TYPE_ATOM 10
#define TYPE_IBS 11
#define TYPE_SPE 20

/* Node n has CPUs from n x cpus / 4, and these physical addresses. */
#define NODE_ADDRESS(n) (((uint64_t)(n) << 30) + 4096)

struct fake_event {
    struct perf_event_attr attr;
    int fd, pid, cpu, leader, output;
    unsigned long flags;
    bool enabled;
    struct sj_event_count count;
    struct perf_event_mmap_page *page;
    unsigned char *data, *aux;
    uint64_t data_bytes, aux_bytes, unreported;
};

extern struct perf_kernel {
    struct tree tree;
    struct sj_root *root;
    int (*refuse)(const struct fake_event *event); /* an errno, or 0 */
    uint64_t lock_limit_bytes;                     /* for one mapping; 0 for none */
    uint64_t mapped_bytes, skipped_ns;
    int move_pages_calls;
    size_t count;
    struct fake_event events[2048];

    struct sj_live *live;
    struct sj_profile *profile;
    struct sj_error err;
} kernel;

/* Four nodes in two sockets, and no PMU but the software one. */
void kernel_boot(const char *vendor, int cpus);
int kernel_halt(void **state);
#define KERNEL_TEST(name) cmocka_unit_test_teardown(name, kernel_halt)

void add_pmu_file(const char *pmu, const char *file, const char *text);
void add_spe(int number, const char *cpus, int min_interval);
void add_pebs(const char *pmu, int type, const char *event);
void add_ibs(void);
void add_process(int pid, int parent, const char *cgroup);

/* Sets kernel.live and kernel.profile, or returns errno. */
int kernel_open(struct sj_live_request request);

/* Let the clock jump, and the sampler do what is then due. */
void kernel_run(uint64_t ns);
void kernel_flush(void);

/* The last event of this type that was opened on the CPU. */
struct fake_event *event_on(int cpu, uint32_t type);

/* Write a record as the kernel would: it is lost if there is no room. Sizes are in words. */
void emit(struct fake_event *event, uint32_t type, uint16_t misc, int pid, const uint64_t *body,
          size_t words);
void emit_sample(struct fake_event *event, int pid, uint64_t address, uint64_t physical,
                 uint64_t data_src, uint16_t misc);

static inline uint64_t pair(int first, int second)
{
    return (uint32_t)first | (uint64_t)second << 32;
}

#endif
