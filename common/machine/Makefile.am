# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/machine/cgroup.c \
	common/machine/cgroup.h \
	common/machine/counters.c \
	common/machine/counters.h \
	common/machine/cpuinfo.c \
	common/machine/cpuinfo.h \
	common/machine/cpuset.c \
	common/machine/cpuset.h \
	common/machine/cputime.c \
	common/machine/cputime.h \
	common/machine/nodes.c \
	common/machine/nodes.h \
	common/machine/pmu.c \
	common/machine/pmu.h \
	common/machine/topology.c \
	common/machine/topology.h
