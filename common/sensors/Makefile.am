# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/sensors/accelerator.c \
	common/sensors/accelerator.h \
	common/sensors/acpi.c \
	common/sensors/amd_energy.c \
	common/sensors/amd_hsmp.c \
	common/sensors/ampere.c \
	common/sensors/board.c \
	common/sensors/board.h \
	common/sensors/choose.c \
	common/sensors/choose.h \
	common/sensors/counter.c \
	common/sensors/counter.h \
	common/sensors/cray.c \
	common/sensors/dcmi.c \
	common/sensors/described.c \
	common/sensors/device.h \
	common/sensors/drivers.c \
	common/sensors/errand.c \
	common/sensors/errand.h \
	common/sensors/furiosa.c \
	common/sensors/grace.c \
	common/sensors/hwmon.c \
	common/sensors/hwmon.h \
	common/sensors/library.c \
	common/sensors/library.h \
	common/sensors/library_open.c \
	common/sensors/msr.c \
	common/sensors/msr.h \
	common/sensors/nvml.c \
	common/sensors/perf.c \
	common/sensors/power_meter.h \
	common/sensors/powercap.c \
	common/sensors/probe.c \
	common/sensors/probe.h \
	common/sensors/recipe.c \
	common/sensors/recipe.h \
	common/sensors/sampler.c \
	common/sensors/sampler.h \
	common/sensors/sensor.h \
	common/sensors/sensors.c \
	common/sensors/sensors.h \
	common/sensors/summary.c
