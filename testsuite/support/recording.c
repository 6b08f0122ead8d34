/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing SPE packets and the perf.data around them. */
#include "support/recording.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define NODES 4
#define BLOCK_BYTES (UINT64_C(1) << 30)
#define DATA_ADDRESS UINT64_C(0xFF0000000000)
#define SPE_TYPE 8
#define ACCESSES 34
#define ROUND_REPEATS 512
#define TIME_ZERO 1000000
#define HEADER_SIZE 104
#define ATTR_SIZE 128
#define DATA_OFFSET (HEADER_SIZE + 8 + ATTR_SIZE + 16)

static const struct access {
    unsigned pid, cpu, node, count;
} accesses[] = {{101, 0, 0, 13}, {102, 1, 1, 9}, {102, 0, 1, 2},
                {103, 0, 1, 6},  {103, 0, 2, 3}, {103, 0, 3, 1}};
static const char commands[][16] = {"test_thread", "python", "gunicorn"};

struct buffer {
    uint8_t *bytes;
    size_t size, room;
};

struct writer {
    struct recording recording;
    struct buffer file, aux[NODES];
    uint64_t random, ticks, aux_offsets[NODES];
    unsigned running[NODES];
};

static void add(struct buffer *buffer, const void *data, size_t size)
{
    if (buffer->size + size >= buffer->room &&
        !(buffer->bytes = realloc(buffer->bytes, buffer->room = 2 * (buffer->size + size) + 8)))
        abort();
    memcpy(buffer->bytes + buffer->size, data, size);
    buffer->size += size;
}

static void number(struct buffer *buffer, uint64_t value, size_t size)
{
    add(buffer, &value, size);
}

#define WORDS(buffer, ...) add(buffer, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static uint64_t pair(uint64_t low, uint64_t high)
{
    return low | high << 32;
}

static uint64_t header(uint64_t type, uint64_t words)
{
    return type | (8 + 8 * words) << 48;
}

static uint64_t below(struct writer *writer, uint64_t limit)
{
    writer->random = writer->random * UINT64_C(6364136223846793005) + 1;
    return (writer->random >> 24) % limit;
}

static uint64_t source_of(uint64_t midr, bool memory)
{
    if (midr == MIDR_AMPERE_ONE)
        return memory ? 7 : 8;
    if (midr == MIDR_HIP12)
        return memory ? 8 : 18;
    if (midr == MIDR_KUNPENG_920)
        return 14;
    return memory ? 14 : 0;
}

static void add_load(struct writer *writer, const struct access *access, unsigned tid, bool memory)
{
    const struct recording *how = &writer->recording;
    struct buffer *aux = &writer->aux[access->cpu];
    uint64_t offset = 64 + 64 * below(writer, 1 << 20), top = UINT64_C(1) << 63;
    /* Where sources are known, the event bits tell nothing: so a test sees which were used. */
    const struct {
        uint64_t header, payload;
    } packets[] = {
        {0xB0, top | 0x400000},
        {how->switches ? 0 : 0x65, tid},
        {0x49, 0},
        {0x52, memory && how->midr == MIDR_KUNPENG_920 ? 0x31E : 0x16},
        {how->reordered ? 0x9E : 0x99, 4},
        {0x98, memory ? 300 : 8},
        {0xB2, DATA_ADDRESS + offset + (how->scattered ? below(writer, 1024) * BLOCK_BYTES : 0)},
        {0x9A, 1},
        {0xB3, top | (access->node * BLOCK_BYTES + offset)},
        {0x43, source_of(how->midr, memory)},
    };

    for (size_t i = 0; i < SJ_COUNT(packets); i++) {
        size_t at = how->reordered ? SJ_COUNT(packets) - 1 - i : i;
        if (!packets[at].header)
            continue;
        number(aux, packets[at].header, 1);
        number(aux, packets[at].payload, 1U << (packets[at].header >> 4 & 3));
        if (how->padding == PADDING_RANDOM)
            number(aux, 0, below(writer, 3));
    }
    while (how->padding == PADDING_TO_64 && aux->size % 64 != 55)
        number(aux, 0, 1);
    number(aux, 0x71, 1);
    number(aux, writer->ticks, 8);
}

/* A tick is 10 ns. */
static void add_access(struct writer *writer, const struct access *access, bool memory)
{
    unsigned tid = access->pid + 1000 * (unsigned)below(writer, writer->recording.threads);

    writer->ticks += 100;
    if (writer->recording.switches && writer->running[access->cpu] != tid)
        WORDS(&writer->file, header(PERF_RECORD_SWITCH_CPU_WIDE, 5), 0, pair(access->pid, tid),
              TIME_ZERO + 10 * writer->ticks - 5, access->cpu, 1);
    writer->running[access->cpu] = tid;
    add_load(writer, access, tid, memory);
}

static void add_round(struct writer *writer, unsigned repeat)
{
    unsigned count = 2 * ACCESSES * repeat, work[2 * ACCESSES * ROUND_REPEATS] = {0}, filled = 0;

    for (unsigned i = 0; i < 2 * SJ_COUNT(accesses); i++)
        for (unsigned n = 0; n < accesses[i / 2].count * repeat; n++, filled++) {
            uint64_t place = below(writer, filled + 1);
            work[filled] = work[place];
            work[place] = i;
        }
    for (unsigned i = 0; i < count; i++)
        add_access(writer, &accesses[work[i] / 2], work[i] % 2);
    for (unsigned cpu = 0; cpu < NODES; cpu++) {
        struct buffer *aux = &writer->aux[cpu];
        if (!aux->size)
            continue;
        number(aux, 0, -aux->size % 8);
        WORDS(&writer->file, header(71, 5), aux->size, writer->aux_offsets[cpu], 0,
              pair(cpu, UINT32_MAX), cpu);
        add(&writer->file, aux->bytes, aux->size);
        writer->aux_offsets[cpu] += aux->size;
        aux->size = 0;
    }
    WORDS(&writer->file, header(68, 0));
}

static void add_processes(struct writer *writer)
{
    struct buffer *file = &writer->file;

    for (unsigned pid = 101; pid <= 103; pid++) {
        for (unsigned n = 0; n < writer->recording.threads; n++) {
            WORDS(file, header(PERF_RECORD_COMM, 7), pair(pid, pid + 1000 * n));
            add(file, commands[pid - 101], 16);
            WORDS(file, pair(pid, pid), 0, 0, 1);
        }
        if (writer->recording.scattered)
            continue;
        WORDS(file, header(PERF_RECORD_MMAP, 9) | (uint64_t)PERF_RECORD_MISC_USER << 32,
              pair(pid, pid), DATA_ADDRESS, BLOCK_BYTES, 0);
        add(file, "/data\0\0", 8);
        WORDS(file, pair(pid, pid), 0, 0, 1);
    }
}

static void add_nodes(struct buffer *file)
{
    number(file, NODES, 4);
    for (uint64_t i = 0; i < NODES; i++) {
        number(file, 2 * i, 4);
        WORDS(file, BLOCK_BYTES / 1024, BLOCK_BYTES / 2048, pair(4, '0' + i));
    }
    WORDS(file, 1, BLOCK_BYTES, NODES);
    for (uint64_t i = 0; i < NODES; i++)
        WORDS(file, 2 * i, NODES, NODES, 1U << i);
}

/* The features are the architecture, the number of CPUs, the MIDR, the nodes and their memory. */
static void add_frame(struct writer *writer)
{
    struct buffer *file = &writer->file, head = {0};
    bool described = writer->recording.described;
    uint64_t end = file->size, at = end + (described ? 80 : 48);
    char arch[64] = "aarch64", midr[64] = "";
    union {
        struct perf_event_attr attr;
        char bytes[ATTR_SIZE];
    } event = {.bytes = {0}};

    event.attr.type = SPE_TYPE;
    event.attr.size = ATTR_SIZE;
    event.attr.config = 0x600000003;
    event.attr.sample_period = RECORDING_PERIOD;
    event.attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                             PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_WEIGHT |
                             PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_PHYS_ADDR;
    event.attr.read_format = PERF_FORMAT_ID;
    event.attr.sample_id_all = 1;
    event.attr.context_switch = writer->recording.switches;
    snprintf(midr, sizeof(midr), "0x%016llx", (unsigned long long)writer->recording.midr);
    WORDS(file, at, 68, at + 68, 8, at + 76, 68);
    if (described)
        WORDS(file, at + 144, 116, at + 260, 152);
    number(file, 64, 4);
    add(file, arch, 64);
    WORDS(file, pair(NODES, NODES));
    number(file, 64, 4);
    add(file, midr, 64);
    if (described)
        add_nodes(file);

    add(&head, "PERFILE2", 8);
    WORDS(&head, HEADER_SIZE, ATTR_SIZE + 16, HEADER_SIZE + 8, ATTR_SIZE + 16, DATA_OFFSET,
          end - DATA_OFFSET, 0, 0, 1 << 6 | 1 << 7 | 1 << 9 | (described ? 1 << 14 | 1 << 22 : 0),
          0, 0, 0, 1);
    add(&head, event.bytes, ATTR_SIZE);
    WORDS(&head, HEADER_SIZE, 8);
    memcpy(file->bytes, head.bytes, head.size);
    free(head.bytes);
}

void *recording_make(struct recording recording, size_t *size)
{
    struct writer writer = {.recording = recording, .random = 1};

    writer.recording.threads += !recording.threads;
    add(&writer.file, (char[DATA_OFFSET]){0}, DATA_OFFSET);
    WORDS(&writer.file, header(79, 6), 3, 80, TIME_ZERO, 0, 0, 1);
    WORDS(&writer.file, header(70, 3), 4, SPE_TYPE, 1);
    add_processes(&writer);
    for (unsigned done = 0; done < recording.repeat; done += ROUND_REPEATS)
        add_round(&writer, (unsigned)sj_min(recording.repeat - done, ROUND_REPEATS));
    add_frame(&writer);
    for (int cpu = 0; cpu < NODES; cpu++)
        free(writer.aux[cpu].bytes);
    *size = writer.file.size;
    return writer.file.bytes;
}

void recording_add_machine(const struct tree *tree)
{
    static const char *const distances[] = {"10 12 20 22", "12 10 22 24", "20 22 10 12",
                                            "22 24 12 10"};

    put(tree_file(tree, "/sys/devices/system/cpu/online"), "0-3\n");
    put(tree_file(tree, "/sys/devices/system/memory/block_size_bytes"), "40000000\n");
    for (int i = 0; i < NODES; i++) {
        const char *node = "/sys/devices/system/node/node", *cpu = "/sys/devices/system/cpu/cpu";
        put(tree_file(tree, "%s%d/distance", node, 2 * i), "%s\n", distances[i]);
        put(tree_file(tree, "%s%d/cpulist", node, 2 * i), "%d\n", i);
        put(tree_file(tree, "%s%d/memory%d/state", node, 2 * i, i), "online\n");
        put(tree_file(tree, "%s%d/meminfo", node, 2 * i),
            "Node %d MemTotal: 1048576 kB\nNode %d MemFree: 524288 kB\n", 2 * i, 2 * i);
        put(tree_file(tree, "%s%d/topology/physical_package_id", cpu, i), "%d\n", i / 2);
        put(tree_file(tree, "%s%d/topology/thread_siblings_list", cpu, i), "%d\n", i);
    }
}
