# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/numa/job/call.c \
	common/numa/job/call.h \
	common/numa/job/callers.c \
	common/numa/job/callers.h \
	common/numa/job/courier.c \
	common/numa/job/courier.h \
	common/numa/job/kept.c \
	common/numa/job/kept.h \
	common/numa/job/lookout.c \
	common/numa/job/lookout.h \
	common/numa/job/observer.c \
	common/numa/job/observer.h \
	common/numa/job/placed.c \
	common/numa/job/placed.h \
	common/numa/job/shelf.c \
	common/numa/job/shelf.h \
	common/numa/job/spool.c \
	common/numa/job/spool.h \
	common/numa/job/tasks.c \
	common/numa/job/tasks.h \
	common/numa/job/wish.c \
	common/numa/job/wish.h
