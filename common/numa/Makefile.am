# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/numa/ahead.c \
	common/numa/ahead.h \
	common/numa/batch.c \
	common/numa/batch.h \
	common/numa/bytes.h \
	common/numa/geometry.c \
	common/numa/geometry.h \
	common/numa/geometry_sysfs.c \
	common/numa/merge.c \
	common/numa/order.c \
	common/numa/order.h \
	common/numa/perfdata.c \
	common/numa/perfdata.h \
	common/numa/perffile.c \
	common/numa/perffile.h \
	common/numa/perffile_events.c \
	common/numa/perffile_geometry.c \
	common/numa/profile.c \
	common/numa/profile.h \
	common/numa/records.c \
	common/numa/records.h \
	common/numa/rows.h \
	common/numa/sample.c \
	common/numa/sample.h \
	common/numa/spe.c \
	common/numa/spe.h \
	common/numa/spe_fast.c \
	common/numa/spe_packet.h \
	common/numa/stored.c \
	common/numa/stored.h \
	common/numa/stream.c \
	common/numa/stream.h \
	common/numa/switches.c \
	common/numa/switches.h \
	common/numa/table.c \
	common/numa/table.h \
	common/numa/tasks.c \
	common/numa/tasks.h \
	common/numa/timeline.c \
	common/numa/timeline.h
