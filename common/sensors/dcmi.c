/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Huawei Ascend NPUs through DCMI. The declarations follow dcmi_interface_api.h. */
#include "sensors/accelerator.h"
#include "sensors/errand.h"
#include "sensors/library.h"

#define LIBRARY "libdcmi.so"
#define MAX_CARDS 64
#define MAX_CHIPS 16
/* The call is not told the size of the list. Its manual asks for room for 32. */
#define MAX_PROCESSES 1024

struct process {
    int pid;
    unsigned long memory;
};

struct chip_info {
    char type[32], name[32], version[32];
    unsigned cores;
};

/* Each returns 0 on success. */
struct calls {
    int (*cards)(int *count, int *cards, int room);
    int (*chips)(int card, int *count);
    int (*logical)(int *logical, int card, int chip);
    int (*physical)(unsigned logical, unsigned *physical);
    int (*power)(int card, int chip, int *deciwatts);
    int (*info)(int card, int chip, struct chip_info *info);
    int (*temperature)(int card, int chip, int *celsius);
    int (*processes)(int card, int chip, struct process *list, int *count);
};

static const struct sj_symbol symbols[] = {
    {"dcmi_get_card_list", offsetof(struct calls, cards), false},
    {"dcmi_get_device_num_in_card", offsetof(struct calls, chips), false},
    {"dcmi_get_device_logic_id", offsetof(struct calls, logical), false},
    {"dcmi_get_device_phyid_from_logicid", offsetof(struct calls, physical), false},
    {"dcmi_get_device_power_info", offsetof(struct calls, power), false},
    {"dcmi_get_device_chip_info", offsetof(struct calls, info), true},
    {"dcmi_get_device_temperature", offsetof(struct calls, temperature), true},
    {"dcmi_get_device_resource_info", offsetof(struct calls, processes), true},
    {0},
};

static struct sj_library library = {{LIBRARY, "/usr/local/dcmi/" LIBRARY}, "dcmi_init", symbols, 0};

struct npu {
    struct calls dcmi;
    int card, chip;
};

static int read_npu(const struct sj_sensor *sensor, struct sj_reading *reading)
{
    const struct npu *npu = sensor->context;
    const struct calls *dcmi = &npu->dcmi;
    struct process processes[MAX_PROCESSES];
    int deciwatts, celsius, count = 0;

    if (dcmi->power(npu->card, npu->chip, &deciwatts) != 0 || deciwatts < 0) {
        errno = EIO;
        return -1;
    }
    reading->raw = (uint64_t)deciwatts;
    if (dcmi->temperature && dcmi->temperature(npu->card, npu->chip, &celsius) == 0)
        reading->health.celsius[0] = sj_known(celsius);
    if (dcmi->processes && dcmi->processes(npu->card, npu->chip, processes, &count) == 0)
        for (int i = 0; i < count && i < MAX_PROCESSES; i++)
            sj_health_add_owner(&reading->health, (uint64_t)processes[i].pid);
    return 0;
}

static void add_npu(struct sj_probe *probe, const struct npu *npu)
{
    const struct calls *dcmi = &npu->dcmi;
    struct sj_device device = {0};
    struct chip_info info;
    char id[64];
    unsigned physical;
    int logical;

    snprintf(id, sizeof(id), LIBRARY ":%d:%d", npu->card, npu->chip);
    if (dcmi->logical(&logical, npu->card, npu->chip) != 0 ||
        dcmi->physical((unsigned)logical, &physical) != 0) {
        sj_probe_add_broken(probe, SJ_KIND_NPU, id, "DCMI cannot reach it");
        return;
    }
    snprintf(device.name, sizeof(device.name), "davinci%u", physical);
    snprintf(device.key, sizeof(device.key), "%s", device.name);
    if (dcmi->info && dcmi->info(npu->card, npu->chip, &info) == 0)
        snprintf(device.product, sizeof(device.product), "Ascend %.32s", info.name);
    sj_device_add_nodes(probe, &device, "/dev/%s", device.name);

    struct sj_sensor *sensor = sj_probe_add_device(probe, SJ_RANK_BOARD, SJ_KIND_NPU, &device, id);
    sensor->scale.micro = 1e5;
    sensor->scale.gauge = sensor->scale.zero_is_real = true;
    sj_sensor_attach_context(probe, sensor, read_npu, npu, sizeof(*npu));
}

static void search(struct sj_probe *probe)
{
    struct sj_error err;
    struct npu npu = {0};
    int cards[MAX_CARDS], count, chips;

    if (sj_library_start(probe, &library, &npu.dcmi, &err) < 0) {
        sj_probe_add_broken(probe, SJ_KIND_NPU, LIBRARY, err.text);
        return;
    }
    if (npu.dcmi.cards(&count, cards, MAX_CARDS) != 0) {
        sj_probe_add_broken(probe, SJ_KIND_NPU, LIBRARY, "cannot list the cards");
        return;
    }
    for (int i = 0; i < count && i < MAX_CARDS; i++) {
        npu.card = cards[i];
        /* A card that cannot say has its first chip tried, which reports it. */
        if (npu.dcmi.chips(npu.card, &chips) != 0)
            chips = 1;
        for (npu.chip = 0; npu.chip < chips && npu.chip < MAX_CHIPS; npu.chip++)
            add_npu(probe, &npu);
    }
}

void sj_dcmi_probe(struct sj_probe *probe)
{
    if (sj_root_matches(probe->root, "/dev/davinci[0-9]*"))
        sj_probe_errand(probe, search, SJ_KIND_NPU, LIBRARY);
}
