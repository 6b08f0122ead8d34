# SPDX-License-Identifier: GPL-2.0-or-later

# The command and the tests link the objects; the plugins share one private library of them.
noinst_LTLIBRARIES = common/libcommon.la
common_libcommon_la_CFLAGS = $(AM_CFLAGS) $(INIH_CFLAGS) -fno-semantic-interposition
common_libcommon_la_LIBADD = $(INIH_LIBS)
common_libcommon_la_SOURCES = \
	common/base/conffile.c \
	common/base/conffile.h \
	common/base/error.c \
	common/base/error.h \
	common/base/file.c \
	common/base/file.h \
	common/base/options.c \
	common/base/options.h \
	common/base/root.c \
	common/base/root.h \
	common/base/text.c \
	common/base/text.h \
	common/base/thread.c \
	common/base/thread.h \
	common/base/units.h \
	common/machine/cgroup.c \
	common/machine/cgroup.h \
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
	common/machine/topology.h \
	common/sensors/amd_energy.c \
	common/sensors/amd_hsmp.c \
	common/sensors/choose.c \
	common/sensors/choose.h \
	common/sensors/counter.c \
	common/sensors/counter.h \
	common/sensors/hwmon.c \
	common/sensors/hwmon.h \
	common/sensors/msr.c \
	common/sensors/perf.c \
	common/sensors/powercap.c \
	common/sensors/probe.c \
	common/sensors/probe.h \
	common/sensors/sampler.c \
	common/sensors/sampler.h \
	common/sensors/sensor.h \
	common/sensors/sensors.c \
	common/sensors/sensors.h \
	common/sensors/summary.c \
	common/ledger/account.c \
	common/ledger/account.h \
	common/ledger/accrue.c \
	common/ledger/archive.h \
	common/ledger/archive_baselines.c \
	common/ledger/archive_daily.c \
	common/ledger/archivist.c \
	common/ledger/archivist.h \
	common/ledger/attribution.h \
	common/ledger/baseline.c \
	common/ledger/baseline.h \
	common/ledger/book.c \
	common/ledger/book.h \
	common/ledger/channels.c \
	common/ledger/channels.h \
	common/ledger/cores.c \
	common/ledger/cores.h \
	common/ledger/divide.c \
	common/ledger/ledger.c \
	common/ledger/ledger.h \
	common/ledger/meter.c \
	common/ledger/meter.h \
	common/ledger/price.c \
	common/ledger/price.h \
	common/ledger/resident.c \
	common/ledger/resident.h \
	common/ledger/roster.c \
	common/ledger/roster.h \
	common/ledger/standby.c \
	common/ledger/standby.h \
	common/ledger/tenant.c \
	common/ledger/tenant.h \
	common/ledger/usage.c \
	common/ledger/usage.h

pkglib_LTLIBRARIES = common/libsjoule.la
common_libsjoule_la_SOURCES =
common_libsjoule_la_LIBADD = common/libcommon.la
common_libsjoule_la_LDFLAGS = $(AM_LDFLAGS) $(STAY_LOADED) -release $(PACKAGE_VERSION) \
	-export-symbols-regex '^sj_' -Wl,-Bsymbolic -Wl,-z,defs
