/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RAPL registers of Intel and AMD, through the msr or the msr-safe driver. */
#include "sensors/msr.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sensors/probe.h"

#define INTEL_UNITS 0x606
#define INTEL_PACKAGE 0x611
#define INTEL_PACKAGE_INFO 0x614
#define INTEL_DRAM 0x619
#define INTEL_CORES 0x639
#define INTEL_GRAPHICS 0x641
#define INTEL_PLATFORM 0x64D
#define AMD_UNITS 0xC0010299
#define AMD_CORE 0xC001029A
#define AMD_PACKAGE 0xC001029B

const uint32_t sj_msr_registers[] = {INTEL_UNITS,
                                     INTEL_PACKAGE,
                                     INTEL_PACKAGE_INFO,
                                     INTEL_DRAM,
                                     INTEL_CORES,
                                     INTEL_GRAPHICS,
                                     INTEL_PLATFORM,
                                     AMD_UNITS,
                                     AMD_CORE,
                                     AMD_PACKAGE,
                                     0};

enum quirk {
    FIXED_DRAM = 1,   /* DRAM counts 2^-16 J, whatever the unit register says */
    JOULE_PSYS = 2,   /* the platform counts whole joules */
    MICRO_UNIT = 4,   /* the unit is 2^ESU microjoules */
    UNSURE_UNITS = 8, /* any other source knows better */
};

/* Family 6. A model that is not here is read with the plain unit, as a last resort. */
static const struct {
    uint8_t model, quirks;
} intel_models[] = {
    {0x2D, 0},
    {0x3E, 0}, /* Sandy and Ivy Bridge-EP */
    {0x3F, FIXED_DRAM},
    {0x4F, FIXED_DRAM},                /* Haswell and Broadwell-EP */
    {0x56, FIXED_DRAM | UNSURE_UNITS}, /* Broadwell-DE: the kernel's own drivers disagree */
    {0x55, FIXED_DRAM},                /* Skylake-SP, Cascade Lake */
    {0x6A, FIXED_DRAM},
    {0x6C, FIXED_DRAM}, /* Ice Lake-SP and -D */
    {0x57, FIXED_DRAM},
    {0x85, FIXED_DRAM}, /* Knights Landing and Mill */
    {0x8F, JOULE_PSYS},
    {0xCF, JOULE_PSYS}, /* Sapphire and Emerald Rapids */
    {0xAD, JOULE_PSYS},
    {0xAE, JOULE_PSYS}, /* Granite Rapids and -D */
    {0xAF, 0},          /* Sierra Forest */
    {0x37, MICRO_UNIT},
    {0x4A, MICRO_UNIT}, /* Silvermont */
    {0x4C, MICRO_UNIT},
    {0x5A, MICRO_UNIT}, /* Airmont, Moorefield */
    {0x4D, 0},          /* Avoton */
};

/* One CPU's device, open while its registers are added. */
struct device {
    struct sj_probe *probe;
    const struct sj_cpu *place;
    enum sj_rank rank;
    char path[40];
    int fd;
    unsigned unit_bits;
};

static int read_captured(int folder, uint64_t address, uint64_t *value)
{
    char name[16];

    snprintf(name, sizeof(name), SJ_MSR_FILE, (unsigned)address);
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    int rc = fd < 0 ? -1 : sj_pread_u64(fd, value);
    sj_close(fd);
    if (rc < 0)
        errno = EIO;
    return rc;
}

int sj_msr_read(int fd, uint64_t address, uint64_t *value)
{
    ssize_t length = pread(fd, value, sizeof(*value), (off_t)address);

    if (length < 0 && errno == EISDIR)
        return read_captured(fd, address, value);
    if (length >= 0 && length != sizeof(*value))
        errno = EIO;
    return length == sizeof(*value) ? 0 : -1;
}

uint64_t sj_msr_rated_uw(const struct sj_sensor *sensor)
{
    uint64_t units, info;

    if (sensor->address != INTEL_PACKAGE || sj_msr_read(sensor->fd, INTEL_UNITS, &units) < 0 ||
        sj_msr_read(sensor->fd, INTEL_PACKAGE_INFO, &info) < 0)
        return 0;
    return (info & 0x7FFF) * SJ_MICRO >> (units & 0xF);
}

/* Only the low half counts on Intel. Zen 4 fills all 64 bits, and its low half is right too. */
static int read_energy(const struct sj_sensor *sensor, struct sj_reading *reading)
{
    int rc = sj_msr_read(sensor->fd, sensor->address, &reading->raw);

    reading->raw &= UINT32_MAX;
    return rc;
}

/* Open the first driver that gives the units. Where one is loaded but does not, a broken sensor
 * of this kind says why. */
static bool open_device(struct device *device, int cpu, uint64_t units_address, enum sj_kind kind)
{
    static const char *const drivers[] = {"msr", "msr_safe"};
    const char *failed = NULL;
    int error = 0;

    device->place = sj_topology_cpu(device->probe->topology, cpu);
    for (size_t i = 0; i < SJ_COUNT(drivers); i++) {
        uint64_t units = 0;
        snprintf(device->path, sizeof(device->path), "/dev/cpu/%d/%s", cpu, drivers[i]);
        device->fd = sj_root_open(device->probe->root, "%s", device->path);
        if (device->fd >= 0 && sj_msr_read(device->fd, units_address, &units) == 0) {
            if ((device->unit_bits = units >> 8 & 0x1F))
                return true;
            errno = EIO; /* virtual machines read 0 for registers that they lack */
        }
        sj_close(device->fd);
        if (errno != ENOENT) {
            failed = drivers[i];
            error = errno;
        }
    }
    if (failed) {
        struct sj_sensor *sensor =
            sj_probe_add(device->probe, device->rank, kind, device->place->package,
                         "/dev/cpu/%d/%s", cpu, failed);
        sensor->cpu = kind == SJ_KIND_CORE ? cpu : -1;
        errno = error;
        sj_sensor_exclude(sensor, SJ_USE_BROKEN, "no RAPL unit register: %m");
    }
    return false;
}

static double unit_uj(unsigned bits)
{
    return 1e6 / (double)(UINT64_C(1) << bits);
}

static struct sj_sensor *add(const struct device *device, enum sj_kind kind, uint64_t address,
                             double micro)
{
    struct sj_sensor *sensor = sj_probe_add(device->probe, device->rank, kind,
                                            kind == SJ_KIND_PLATFORM ? -1 : device->place->package,
                                            "%s:0x%X", device->path, (unsigned)address);

    sensor->address = address;
    sensor->scale.micro = micro;
    sensor->scale.wrap = UINT64_C(1) << 32;
    if (device->probe->cpu.vendor == SJ_VENDOR_INTEL)
        sensor->die = device->place->die;
    sj_sensor_attach(sensor, fcntl(device->fd, F_DUPFD_CLOEXEC, 0), read_energy);
    return sensor;
}

/* A model without the domain has no such register, or one that stays 0. */
static void add_if_present(const struct device *device, enum sj_kind kind, uint64_t address,
                           double micro)
{
    uint64_t value = 0;

    if (sj_msr_read(device->fd, address, &value) == 0 ? (uint32_t)value != 0 : errno == EACCES)
        add(device, kind, address, micro);
}

static unsigned intel_quirks(const struct sj_cpuinfo *cpu)
{
    for (size_t i = 0; cpu->family == 6 && i < SJ_COUNT(intel_models); i++)
        if (intel_models[i].model == cpu->model)
            return intel_models[i].quirks;
    return UNSURE_UNITS;
}

static void probe_intel(struct sj_probe *probe)
{
    unsigned quirks = intel_quirks(&probe->cpu);
    struct device device = {.probe = probe,
                            .rank = quirks & UNSURE_UNITS ? SJ_RANK_MSR_GUESSED : SJ_RANK_MSR};
    bool first = true;

    SJ_FOR_EACH_CPU (cpu, sj_topology_dies(probe->topology)) {
        if (!open_device(&device, cpu, INTEL_UNITS, SJ_KIND_CPU))
            continue;
        double micro = quirks & MICRO_UNIT ? (double)(UINT64_C(1) << device.unit_bits)
                                           : unit_uj(device.unit_bits);
        add(&device, SJ_KIND_CPU, INTEL_PACKAGE, micro);
        add(&device, SJ_KIND_DRAM, INTEL_DRAM, quirks & FIXED_DRAM ? unit_uj(16) : micro);
        add_if_present(&device, SJ_KIND_CORE, INTEL_CORES, micro);
        add_if_present(&device, SJ_KIND_GPU, INTEL_GRAPHICS, micro);
        if (first)
            add_if_present(&device, SJ_KIND_PLATFORM, INTEL_PLATFORM,
                           quirks & JOULE_PSYS ? unit_uj(0) : micro);
        first = false;
        sj_close(device.fd);
    }
}

static void probe_amd(struct sj_probe *probe)
{
    const struct sj_cpuset *packages = sj_topology_packages(probe->topology);
    struct device device = {.probe = probe, .rank = SJ_RANK_MSR};
    size_t before = probe->count;

    SJ_FOR_EACH_CPU (cpu, packages) {
        if (!open_device(&device, cpu, AMD_UNITS, SJ_KIND_CPU))
            continue;
        add(&device, SJ_KIND_CPU, AMD_PACKAGE, unit_uj(device.unit_bits));
        sj_close(device.fd);
    }
    if (!probe->cores || probe->count == before || probe->sensors[before].use == SJ_USE_BROKEN)
        return;
    /* SMT siblings share one counter, so each core is read on its first CPU only. */
    SJ_FOR_EACH_CPU (cpu, sj_topology_cores(probe->topology)) {
        if (!open_device(&device, cpu, AMD_UNITS, SJ_KIND_CORE))
            continue;
        add(&device, SJ_KIND_CORE, AMD_CORE, unit_uj(device.unit_bits))->cpu = cpu;
        sj_close(device.fd);
    }
}

void sj_msr_probe(struct sj_probe *probe)
{
    if (probe->cpu.vendor == SJ_VENDOR_INTEL)
        probe_intel(probe);
    else if (probe->cpu.vendor == SJ_VENDOR_AMD && probe->cpu.family >= 0x17)
        probe_amd(probe);
}
