/* SPDX-License-Identifier: GPL-2.0-or-later */
/* NVIDIA GPUs through NVML. The declarations follow nvml.h. */
#include <unistd.h>

#include "base/text.h"
#include "sensors/accelerator.h"
#include "sensors/errand.h"
#include "sensors/library.h"

#define LIBRARY "libnvidia-ml.so.1"
#define GPUS "/proc/driver/nvidia/gpus"
#define PCI "/sys/bus/pci/devices"
#define NOT_SUPPORTED 3
#define TEMPERATURE_GPU 0
#define NAME_BYTES 96
#define MAX_PROCESSES 256

struct process {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

struct attributes {
    unsigned engines[6];
    unsigned gpu_slices, compute_slices;
    unsigned long long memory;
};

/* Each returns 0 on success. */
struct calls {
    int (*by_address)(const char *address, void **gpu);
    int (*minor)(void *gpu, unsigned *minor);
    int (*name)(void *gpu, char *name, unsigned size);
    int (*energy)(void *gpu, unsigned long long *millijoules);
    int (*power)(void *gpu, unsigned *milliwatts);
    int (*cap)(void *gpu, unsigned *milliwatts);
    int (*temperature)(void *gpu, int sensor, unsigned *celsius);
    int (*fan)(void *gpu, unsigned *percent);
    int (*processes)(void *gpu, unsigned *count, struct process *list);
    int (*mig_count)(void *gpu, unsigned *count);
    int (*mig)(void *gpu, unsigned index, void **mig);
    int (*gpu_instance)(void *mig, unsigned *id);
    int (*compute_instance)(void *mig, unsigned *id);
    int (*attributes)(void *mig, struct attributes *attributes);
};

static const struct sj_symbol symbols[] = {
    {"nvmlDeviceGetHandleByPciBusId_v2", offsetof(struct calls, by_address), false},
    {"nvmlDeviceGetMinorNumber", offsetof(struct calls, minor), false},
    {"nvmlDeviceGetName", offsetof(struct calls, name), false},
    {"nvmlDeviceGetTotalEnergyConsumption", offsetof(struct calls, energy), true},
    {"nvmlDeviceGetPowerUsage", offsetof(struct calls, power), false},
    {"nvmlDeviceGetEnforcedPowerLimit", offsetof(struct calls, cap), true},
    {"nvmlDeviceGetTemperature", offsetof(struct calls, temperature), true},
    {"nvmlDeviceGetFanSpeed", offsetof(struct calls, fan), true},
    {"nvmlDeviceGetComputeRunningProcesses_v3", offsetof(struct calls, processes), true},
    {"nvmlDeviceGetMaxMigDeviceCount", offsetof(struct calls, mig_count), true},
    {"nvmlDeviceGetMigDeviceHandleByIndex", offsetof(struct calls, mig), true},
    {"nvmlDeviceGetGpuInstanceId", offsetof(struct calls, gpu_instance), true},
    {"nvmlDeviceGetComputeInstanceId", offsetof(struct calls, compute_instance), true},
    {"nvmlDeviceGetAttributes_v2", offsetof(struct calls, attributes), true},
    {0},
};

static struct sj_library library = {{LIBRARY}, "nvmlInit_v2", symbols, 0};

struct gpu {
    struct calls nvml;
    void *handle;
};

static bool asleep(const struct sj_root *root, const char *address)
{
    char device[SJ_PATH_BYTES];

    snprintf(device, sizeof(device), PCI "/%s", address);
    return sj_device_asleep(root, device);
}

static struct sj_maybe ask(int (*call)(void *, unsigned *), void *handle, double scale)
{
    unsigned value;

    return call && call(handle, &value) == 0 ? sj_known(value * scale) : (struct sj_maybe){0};
}

static void read_health(const struct gpu *gpu, struct sj_health *health)
{
    const struct calls *nvml = &gpu->nvml;
    struct process processes[MAX_PROCESSES];
    unsigned celsius, count = MAX_PROCESSES;

    health->cap_watts = ask(nvml->cap, gpu->handle, 1e-3);
    health->fan_percent = ask(nvml->fan, gpu->handle, 1);
    if (nvml->temperature && nvml->temperature(gpu->handle, TEMPERATURE_GPU, &celsius) == 0)
        health->celsius[0] = sj_known(celsius);
    if (nvml->processes && nvml->processes(gpu->handle, &count, processes) == 0)
        for (unsigned i = 0; i < sj_min(count, MAX_PROCESSES); i++)
            sj_health_add_owner(health, processes[i].pid);
}

static int read_gpu(const struct sj_sensor *sensor, struct sj_reading *reading)
{
    const struct gpu *gpu = sensor->context;
    unsigned long long millijoules = 0;

    if (asleep(sensor->root, sensor->device.key)) {
        errno = SJ_EASLEEP;
        return -1;
    }
    struct sj_maybe milliwatts = ask(gpu->nvml.power, gpu->handle, 1);
    if (sensor->scale.gauge ? !milliwatts.known
                            : gpu->nvml.energy(gpu->handle, &millijoules) != 0) {
        errno = EIO;
        return -1;
    }
    reading->raw = sensor->scale.gauge ? (uint64_t)milliwatts.value : millijoules;
    if (!sensor->scale.gauge && milliwatts.known)
        reading->health.watts = sj_known(milliwatts.value / 1e3);
    read_health(gpu, &reading->health);
    return 0;
}

/* Slurm gives a job a MIG instance by the capability file of its compute instance. */
static void add_instance(const struct sj_probe *probe, struct sj_device *device,
                         const struct calls *nvml, void *mig, unsigned minor)
{
    struct attributes attributes;
    unsigned outer, inner;
    char path[SJ_PATH_BYTES], line[256];
    int capability;

    if (nvml->gpu_instance(mig, &outer) != 0 || nvml->compute_instance(mig, &inner) != 0 ||
        nvml->attributes(mig, &attributes) != 0 ||
        sj_root_line(probe->root, line, sizeof(line),
                     "/proc/driver/nvidia/capabilities/gpu%u/mig/gi%u/ci%u/access", minor, outer,
                     inner) < 0 ||
        !sj_is_numbered(line, "DeviceFileMinor:", &capability))
        return;
    snprintf(path, sizeof(path), "/dev/nvidia-caps/nvidia-cap%d", capability);
    sj_device_add_node(probe, device, path, attributes.compute_slices);
}

static void add_instances(const struct sj_probe *probe, struct sj_device *device,
                          const struct gpu *gpu, unsigned minor)
{
    const struct calls *nvml = &gpu->nvml;
    unsigned count;
    void *mig;

    if (!nvml->mig_count || !nvml->mig || !nvml->gpu_instance || !nvml->compute_instance ||
        !nvml->attributes || nvml->mig_count(gpu->handle, &count) != 0)
        return;
    for (unsigned i = 0; i < count; i++)
        if (nvml->mig(gpu->handle, i, &mig) == 0)
            add_instance(probe, device, nvml, mig, minor);
}

static void add_gpu(struct sj_probe *probe, const struct calls *nvml, const char *address)
{
    struct gpu gpu = {.nvml = *nvml};
    struct sj_device device = {0};
    char id[SJ_PATH_BYTES], name[NAME_BYTES];
    unsigned long long millijoules;
    unsigned minor;

    snprintf(id, sizeof(id), LIBRARY ":%s", address);
    if (asleep(probe->root, address)) {
        sj_probe_add_broken(probe, SJ_KIND_GPU, id, sj_fault_text(SJ_FAULT_ASLEEP));
        return;
    }
    if (nvml->by_address(address, &gpu.handle) != 0 || nvml->minor(gpu.handle, &minor) != 0) {
        sj_probe_add_broken(probe, SJ_KIND_GPU, id, "NVML cannot reach it");
        return;
    }
    snprintf(device.name, sizeof(device.name), "gpu%u", minor);
    snprintf(device.key, sizeof(device.key), "%s", address);
    if (nvml->name(gpu.handle, name, sizeof(name)) == 0)
        snprintf(device.product, sizeof(device.product), "%s", name);
    sj_device_add_nodes(probe, &device, "/dev/nvidia%u", minor);
    add_instances(probe, &device, &gpu, minor);

    struct sj_sensor *sensor = sj_probe_add_device(probe, SJ_RANK_BOARD, SJ_KIND_GPU, &device, id);
    sensor->scale.micro = 1000;
    sensor->scale.gauge = !nvml->energy || nvml->energy(gpu.handle, &millijoules) == NOT_SUPPORTED;
    sensor->scale.zero_is_real = sensor->scale.gauge;
    sj_sensor_attach_context(probe, sensor, read_gpu, &gpu, sizeof(gpu));
}

static int start(const struct sj_probe *probe, const struct sj_names *addresses, struct calls *nvml,
                 struct sj_error *err)
{
    for (size_t i = 0; i < addresses->count && library.started_in != getpid(); i++) {
        if (asleep(probe->root, addresses->names[i])) {
            sj_errprintf(err, "starting it would wake %s", addresses->names[i]);
            return -1;
        }
    }
    return sj_library_start(probe, &library, nvml, err);
}

static void search(struct sj_probe *probe)
{
    struct sj_names addresses = sj_root_list(probe->root, "*", GPUS);
    struct sj_error err;
    struct calls nvml;

    if (start(probe, &addresses, &nvml, &err) < 0)
        sj_probe_add_broken(probe, SJ_KIND_GPU, LIBRARY, err.text);
    else
        for (size_t i = 0; i < addresses.count; i++)
            add_gpu(probe, &nvml, addresses.names[i]);
    sj_names_free(&addresses);
}

void sj_nvml_probe(struct sj_probe *probe)
{
    if (sj_root_matches(probe->root, GPUS "/*"))
        sj_probe_errand(probe, search, SJ_KIND_GPU, LIBRARY);
}
