# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/numa/live/events.c \
	common/numa/live/events.h \
	common/numa/live/events_control.c \
	common/numa/live/family.c \
	common/numa/live/family.h \
	common/numa/live/locate.c \
	common/numa/live/locate.h \
	common/numa/live/pace.c \
	common/numa/live/pace.h \
	common/numa/live/pfm.c \
	common/numa/live/pfm.h \
	common/numa/live/plan.c \
	common/numa/live/plan.h \
	common/numa/live/plan_ibs.c \
	common/numa/live/plan_pebs.c \
	common/numa/live/plan_spe.c \
	common/numa/live/proc.c \
	common/numa/live/proc.h \
	common/numa/live/reader.c \
	common/numa/live/reader.h \
	common/numa/live/ring.c \
	common/numa/live/ring.h \
	common/numa/live/sampler.c \
	common/numa/live/sampler.h \
	common/numa/live/target.c \
	common/numa/live/target.h \
	common/numa/live/usage.c \
	common/numa/live/usage.h
