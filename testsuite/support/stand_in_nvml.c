/* SPDX-License-Identifier: GPL-2.0-or-later */
/* NVML for two GPUs: number N is on PCI bus N + 1, and has the minor number 1 - N. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/stand_in.h"

enum {
    SUCCESS,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    GPU_IS_LOST = 15
};

struct process_info {
    unsigned pid;
    unsigned long long used_gpu_memory;
    unsigned gpu_instance_id, compute_instance_id;
};

struct device_attributes {
    unsigned multiprocessors, copy_engines, decoders, encoders, jpeg_engines, ofa_engines;
    unsigned gpu_instance_slices, compute_instance_slices;
    unsigned long long memory_mb;
};

struct stand_in stand_in;

int nvmlInit_v2(void)
{
    stand_in.starts++;
    return stand_in.start_code;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, struct stand_in_device **gpu)
{
    unsigned long bus = strtoul(address + strlen("0000:"), NULL, 16);

    while (stand_in.search_hangs)
        usleep(1000);
    if (bus < 1 || bus > STAND_IN_DEVICES)
        return NOT_FOUND;
    *gpu = &stand_in.devices[bus - 1];
    return SUCCESS;
}

int nvmlDeviceGetMinorNumber(struct stand_in_device *gpu, unsigned *minor)
{
    *minor = gpu == stand_in.devices;
    return SUCCESS;
}

int nvmlDeviceGetName(struct stand_in_device *gpu, char *name, unsigned length)
{
    snprintf(name, length, "NVIDIA %s", gpu->millijoules ? "H100" : "P100");
    return SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(struct stand_in_device *gpu, unsigned long long *energy)
{
    *energy = gpu->millijoules;
    return gpu->lost ? GPU_IS_LOST : gpu->millijoules ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetPowerUsage(struct stand_in_device *gpu, unsigned *power)
{
    while (gpu->hangs)
        usleep(1000);
    gpu->reads++;
    *power = gpu->milliwatts;
    return gpu->lost ? GPU_IS_LOST : SUCCESS;
}

int nvmlDeviceGetEnforcedPowerLimit(struct stand_in_device *gpu, unsigned *limit)
{
    (void)gpu;
    *limit = 700000;
    return SUCCESS;
}

int nvmlDeviceGetTemperature(struct stand_in_device *gpu, int sensor, unsigned *celsius)
{
    (void)gpu;
    *celsius = 61;
    return sensor == 0 ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetFanSpeed(struct stand_in_device *gpu, unsigned *percent)
{
    *percent = 30;
    return gpu->millijoules ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(struct stand_in_device *gpu, unsigned *count,
                                            struct process_info *list)
{
    unsigned room = *count;

    *count = gpu->pid ? 2 : 0;
    if (room < *count)
        return INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < *count; i++)
        list[i] = (struct process_info){gpu->pid + i, 1 << 30, ~0U, ~0U};
    return SUCCESS;
}

int nvmlDeviceGetMaxMigDeviceCount(struct stand_in_device *gpu, unsigned *count)
{
    *count = sizeof(gpu->slices) / sizeof(gpu->slices[0]);
    return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(struct stand_in_device *gpu, unsigned index, unsigned **mig)
{
    *mig = &gpu->slices[index];
    return **mig ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetGpuInstanceId(const unsigned *mig, unsigned *id)
{
    *id = 10 + *mig;
    return SUCCESS;
}

int nvmlDeviceGetComputeInstanceId(const unsigned *mig, unsigned *id)
{
    (void)mig;
    *id = 0;
    return SUCCESS;
}

int nvmlDeviceGetAttributes_v2(const unsigned *mig, struct device_attributes *attributes)
{
    *attributes =
        (struct device_attributes){.gpu_instance_slices = 7, .compute_instance_slices = *mig};
    return SUCCESS;
}
