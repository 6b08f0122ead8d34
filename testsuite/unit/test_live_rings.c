/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sampler reading rings that a simulated kernel writes. */
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "numa/live/pace.h"
#include "unit/perf_kernel.h"

#define RAM (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, LOC_RAM) | PERF_MEM_S(LVL, HIT))
#define PERIOD 4096
#define WEIGHT (UINT64_C(64) * PERIOD)
#define SPE_RECORD_BYTES 64

#define CELL(from, to) (kernel.profile->matrix[(from)*4 + (to)])
#define COUNT(name) (kernel.profile->counts[SJ_COUNT_##name])

/* With rings as small as a page of 64 KiB allows. */
static struct fake_event *start(int type, struct sj_live_request request)
{
    kernel_boot("", 4);
    if (type == TYPE_SPE)
        add_spe(0, "0-3", 256);
    else
        add_ibs();
    kernel.lock_limit_bytes = 3 << 16;
    request.period = PERIOD;
    assert_int_equal(kernel_open(request), 0);
    return event_on(0, (uint32_t)type);
}

static void load(struct fake_event *event, int pid, int node, int count)
{
    while (count-- > 0)
        emit_sample(event, pid, NODE_ADDRESS(node), NODE_ADDRESS(node), RAM, PERF_RECORD_MISC_USER);
}

TEST(records_wrap_around)
{
    struct fake_event *event = start(TYPE_IBS, (struct sj_live_request){0});

    /* A record of another size now and then, so that the ring's end cuts samples at each word. */
    for (int i = 0; i < 20; i++) {
        emit(event, PERF_RECORD_UNTHROTTLE, 0, 7, (uint64_t[]){0, 0, 0}, 3);
        load(event, 7, 2, 1000);
        load(event_on(3, TYPE_IBS), 8, 1, 10);
        kernel_flush();
    }
    assert_true(event->page->data_tail > 8 * event->data_bytes);
    assert_int_equal(CELL(0, 2).bytes, 20000 * WEIGHT);
    assert_int_equal(CELL(3, 1).samples, 200);
    assert_int_equal(COUNT(LOST) + COUNT(BAD_PACKETS) + COUNT(UNRESOLVED), 0);
    assert_int_equal(kernel.move_pages_calls, 0);
}

static int refuse_lost_counts(const struct fake_event *event)
{
    return event->attr.read_format & SJ_FORMAT_LOST ? EINVAL : 0;
}

TEST(lost_records_are_counted_once)
{
    struct fake_event *event = start(TYPE_IBS, (struct sj_live_request){0});

    for (int old_kernel = 0; old_kernel < 2; old_kernel++) {
        load(event, 7, 0, 5000);
        kernel_flush();
        assert_true(old_kernel || COUNT(LOST) == event->count.lost);
        load(event, 7, 0, 1);
        kernel_flush();
        assert_true(COUNT(LOST) > 2000);
        assert_int_equal(CELL(0, 0).samples + COUNT(LOST), 5001);
        kernel.refuse = refuse_lost_counts;
        assert_int_equal(kernel_open((struct sj_live_request){0}), 0);
        event = event_on(0, TYPE_IBS);
    }
}

TEST(a_damaged_record_does_not_block_the_ring)
{
    struct fake_event *event = start(TYPE_IBS, (struct sj_live_request){0});

    load(event, 7, 0, 3);
    memset(event->data + 64, 0, 8);
    kernel_flush();
    load(event, 7, 0, 1);
    kernel_flush();
    assert_int_equal(CELL(0, 0).samples, 2);
    assert_int_equal(COUNT(BAD_PACKETS), 1);
}

TEST(virtual_addresses_are_looked_up_in_batches)
{
    struct fake_event *event = start(TYPE_IBS, (struct sj_live_request){0});

    for (int i = 0; i < 200; i++)
        emit_sample(event, 7 + i % 2, NODE_ADDRESS(i % 5), 0, RAM, PERF_RECORD_MISC_USER);
    emit_sample(event, 7, NODE_ADDRESS(3), 0, RAM, PERF_RECORD_MISC_KERNEL);
    kernel_flush();
    assert_int_equal(CELL(0, 3).samples, 40);
    assert_int_equal(COUNT(UNRESOLVED), 40);
    assert_int_equal(kernel.move_pages_calls, 2);
}

TEST(strangers_stay_out_and_the_dead_count_as_their_parents)
{
    struct sj_cgroup cgroup = {1, "/job_7"};
    struct fake_event *event = start(TYPE_IBS, (struct sj_live_request){.cgroup = &cgroup});

    add_process(10, 1, "/job_7/step_0");
    add_process(20, 1, "/job_77");
    put(tree_file(&kernel.tree, "/proc/10/maps"), "40000000-40100000 rw-p 0 08:01 5   /my data\n");
    for (int parent = 10; parent <= 20; parent += 10) {
        uint64_t body[] = {pair(parent + 1, parent), pair(parent + 1, parent), 0};
        emit(event_on(3, TYPE_IBS), PERF_RECORD_FORK, 0, parent, body, 3);
    }
    for (int pid = 10; pid <= 30; pid++)
        load(event, pid, 1, 1);
    kernel_flush();
    assert_int_equal(COUNT(SEEN), 2);
    assert_string_equal(sj_profile_process(kernel.profile, 10)->command, "a) b");
    assert_non_null(sj_profile_process(kernel.profile, 11));
    const struct sj_area *area = sj_profile_row(kernel.profile, SJ_LIST_AREAS, 0);
    assert_string_equal(area->name, "/my data");

    add_process(20, 1, "/job_7");
    emit(event, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, 20, (uint64_t[]){pair(20, 20), 0}, 2);
    load(event, 20, 1, 1);
    kernel_flush();
    assert_non_null(sj_profile_process(kernel.profile, 20));
}

static int by_tens(void *arg __attribute__((unused)), int pid)
{
    return pid / 10;
}

static void sum_by_tag(void *arg, int tag, const struct sj_sample *sample)
{
    ((uint64_t *)arg)[tag] += sample->bytes;
}

TEST(samples_come_with_their_tags)
{
    uint64_t bytes[3] = {0};
    struct fake_event *event = start(
        TYPE_IBS, (struct sj_live_request){.wants = by_tens, .tap = sum_by_tag, .arg = bytes});

    load(event, 5, 0, 1);
    load(event, 15, 0, 2);
    load(event, 25, 0, 3);
    load(event, 25, 9, 1);
    kernel_flush();
    assert_true(bytes[0] == 0 && bytes[1] == 2 * WEIGHT && bytes[2] == 3 * WEIGHT);
}

TEST(a_shared_counter_is_scaled_and_a_dead_one_refused)
{
    struct fake_event *event = start(TYPE_IBS, (struct sj_live_request){0});

    event->count.enabled_ns = 2 * SJ_SECOND;
    assert_true(sj_live_flush(kernel.live, kernel.profile, &kernel.err) < 0 && errno == EBUSY);
    event->count.running_ns = 2 * SJ_SECOND;
    kernel_flush(); /* an idle CPU has nothing to count */
    put(tree_file(&kernel.tree, "/proc/stat"), "cpu 0\ncpu0 200 0 0 0\n");
    assert_true(sj_live_flush(kernel.live, kernel.profile, &kernel.err) < 0 && errno == ENODATA);
    assert_contains(kernel.err.text, "unavailable");
    assert_int_equal(kernel.profile->node_cpu_ns[0], 2 * SJ_SECOND);
    assert_false(kernel.profile->multiplexed);

    event->count.enabled_ns += 4 * SJ_SECOND;
    event->count.running_ns += SJ_SECOND;
    load(event, 7, 0, 10);
    load(event_on(1, TYPE_IBS), 8, 0, 10);
    kernel_flush();
    assert_true(kernel.profile->multiplexed);
    assert_int_equal(CELL(0, 0).bytes, 40 * WEIGHT);
    assert_int_equal(CELL(1, 0).bytes, 10 * WEIGHT);
}

TEST(the_period_follows_the_load_and_bytes_stay_right)
{
    struct fake_event *event = start(TYPE_IBS, (struct sj_live_request){0});

    for (int i = 0; i < 7; i++) {
        load(event, 7, 0, 1000);
        kernel_flush();
    }
    kernel_run(SJ_SECOND);
    uint64_t period = event->attr.sample_period;
    assert_true(period > PERIOD && event->enabled);
    load(event, 7, 0, 10);
    kernel_run(SJ_SECOND);
    assert_int_equal(CELL(0, 0).bytes, 7000 * WEIGHT + period * 64 * 10);
    assert_int_equal(event->attr.sample_period, PERIOD);
}

TEST(pace_bounds_the_whole_machine_and_avoids_strides)
{
    struct sj_plan plan = {.period = 1, .max_period = 1000, .max_rate = 20000};
    struct sj_load burst = {SJ_SECOND, .samples = 3000000, .busiest = 10000};
    struct sj_load noise = {SJ_SECOND, .samples = 10, .busiest = 10, .lost = 500};
    struct sj_pace pace = {0};

    assert_int_equal(sj_pace_judge(&pace, &plan, &noise), 1);
    assert_int_equal(sj_pace_judge(&pace, &plan, &burst), 37);
    assert_int_equal(sj_pace_judge(&pace, &plan, &burst), 1000);
}

static unsigned char *put_packet(unsigned char *at, unsigned char header, uint64_t payload)
{
    size_t size = 1U << (header >> 4 & 3);

    *at = header;
    memcpy(at + 1, &payload, size);
    return at + 1 + size;
}

/* Loads that missed the last cache, as the hardware writes them. The counter ticks every 4 ns. */
static void spe_write(struct fake_event *event, int node, int context, int count)
{
    event->page->time_mult = 8;
    event->page->time_shift = 1;
    event->page->time_zero = 1000;
    for (; count > 0; count--, event->page->aux_head += SPE_RECORD_BYTES) {
        unsigned char *at = event->aux + event->page->aux_head % event->aux_bytes;
        assert_true(event->page->aux_head - event->page->aux_tail < event->aux_bytes);
        memset(at, 0, SPE_RECORD_BYTES);
        if (context)
            at = put_packet(at, 0x64, (uint64_t)context);
        at = put_packet(at, 0x49, 0);
        at = put_packet(at, 0x52, 0x30e);
        at = put_packet(at, 0xb2, 4096);
        at = put_packet(at, 0xb3, NODE_ADDRESS(node));
        kernel.skipped_ns += 100;
        put_packet(at, 0x71, (sj_now_ns() - 1000) / 4);
    }
}

static void spe_close_chunk(struct fake_event *event, uint64_t start, uint64_t flags)
{
    emit(event, PERF_RECORD_AUX, 0, 9, (uint64_t[]){start, event->page->aux_head - start, flags},
         3);
    if (flags & PERF_AUX_FLAG_TRUNCATED)
        event->enabled = false;
}

TEST(spe_wraps_and_finds_threads_by_context_or_switch)
{
    struct fake_event *event = start(TYPE_SPE, (struct sj_live_request){0});

    for (int i = 0; i < 10; i++) {
        uint64_t chunk = event->page->aux_head, to_7 = pair(7, 7), to_8 = pair(8, 8);
        emit(event, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT, 8, &to_7, 1);
        spe_write(event, 1, 0, 300);
        emit(event, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT, 7, &to_8, 1);
        spe_write(event, 2, 0, 500);
        spe_write(event, 3, 6, 100);
        spe_close_chunk(event, chunk, 0);
        kernel_flush();
    }
    assert_true(event->page->aux_tail > 4 * event->aux_bytes);
    assert_int_equal(sj_profile_process(kernel.profile, 7)->node_bytes[1], 3000 * WEIGHT);
    assert_int_equal(sj_profile_process(kernel.profile, 8)->node_bytes[2], 5000 * WEIGHT);
    assert_int_equal(sj_profile_process(kernel.profile, 6)->node_bytes[3], 1000 * WEIGHT);
    assert_int_equal(kernel.profile->total.samples, 9000);
}

TEST(spe_goes_on_after_truncation_and_lost_chunk_records)
{
    struct fake_event *event = start(TYPE_SPE, (struct sj_live_request){0});

    spe_write(event, 1, 7, 5);
    event->page->aux_head -= SPE_RECORD_BYTES - 12;
    spe_close_chunk(event, 0, PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL);
    eventfd_write(event->fd, 1);
    kernel_run(0);
    assert_true(event->enabled);
    assert_int_equal(COUNT(GAPS), 1);
    assert_int_equal(CELL(0, 1).samples, 4);

    memset(event->aux + event->page->aux_head, 0, SPE_RECORD_BYTES - 12);
    event->page->aux_head += SPE_RECORD_BYTES - 12;
    spe_write(event, 2, 7, 5);
    kernel_flush();
    assert_int_equal(CELL(0, 2).samples, 5);
    assert_int_equal(event->page->aux_tail, event->page->aux_head);
}

TEST(spe_drops_a_cut_record_that_padding_makes_look_whole)
{
    struct fake_event *event = start(TYPE_SPE, (struct sj_live_request){0});

    spe_write(event, 1, 7, 5);
    memset(event->aux + event->page->aux_head - 34, 0, 34); /* from within the timestamp */
    spe_close_chunk(event, 0, PERF_AUX_FLAG_PARTIAL);
    kernel_flush();
    assert_int_equal(CELL(0, 1).samples, 4);
    assert_int_equal(COUNT(GAPS), 1);
    assert_int_equal(COUNT(BAD_PACKETS), 0);
}

TEST(spe_backs_off_from_collisions_for_good)
{
    struct fake_event *event = start(TYPE_SPE, (struct sj_live_request){.wants = by_tens});

    spe_write(event, 1, 17, 5);
    spe_write(event, 1, 7, 5);
    spe_close_chunk(event, 0, PERF_AUX_FLAG_COLLISION);
    kernel_run(SJ_SECOND);
    kernel_run(SJ_SECOND);
    assert_int_equal(COUNT(COLLISIONS), 1);
    assert_int_equal(event->attr.sample_period, 2 * PERIOD);
    assert_int_equal(CELL(0, 1).bytes, 5 * WEIGHT);
}

TEST(a_wait_can_be_ended)
{
    int fd = eventfd(1, EFD_CLOEXEC);

    start(TYPE_IBS, (struct sj_live_request){0});
    kernel_run(0);
    sj_live_watch(kernel.live, fd);
    assert_int_equal(sj_live_wait(kernel.live, kernel.profile, UINT64_MAX, NULL),
                     SJ_LIVE_INTERRUPTED);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KERNEL_TEST(records_wrap_around),
        KERNEL_TEST(lost_records_are_counted_once),
        KERNEL_TEST(a_damaged_record_does_not_block_the_ring),
        KERNEL_TEST(virtual_addresses_are_looked_up_in_batches),
        KERNEL_TEST(strangers_stay_out_and_the_dead_count_as_their_parents),
        KERNEL_TEST(samples_come_with_their_tags),
        KERNEL_TEST(a_shared_counter_is_scaled_and_a_dead_one_refused),
        KERNEL_TEST(the_period_follows_the_load_and_bytes_stay_right),
        cmocka_unit_test(pace_bounds_the_whole_machine_and_avoids_strides),
        KERNEL_TEST(spe_wraps_and_finds_threads_by_context_or_switch),
        KERNEL_TEST(spe_goes_on_after_truncation_and_lost_chunk_records),
        KERNEL_TEST(spe_drops_a_cut_record_that_padding_makes_look_whole),
        KERNEL_TEST(spe_backs_off_from_collisions_for_good),
        KERNEL_TEST(a_wait_can_be_ended),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
