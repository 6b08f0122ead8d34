# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/sensors/accelerator.c \
	common/sensors/accelerator.h \
	common/sensors/amd_energy.c \
	common/sensors/amd_hsmp.c \
	common/sensors/choose.c \
	common/sensors/choose.h \
	common/sensors/counter.c \
	common/sensors/counter.h \
	common/sensors/described.c \
	common/sensors/device.h \
	common/sensors/hwmon.c \
	common/sensors/hwmon.h \
	common/sensors/layout.c \
	common/sensors/layout.h \
	common/sensors/msr.c \
	common/sensors/paths.c \
	common/sensors/paths.h \
	common/sensors/perf.c \
	common/sensors/powercap.c \
	common/sensors/probe.c \
	common/sensors/probe.h \
	common/sensors/sampler.c \
	common/sensors/sampler.h \
	common/sensors/sensor.h \
	common/sensors/sensors.c \
	common/sensors/sensors.h \
	common/sensors/summary.c
