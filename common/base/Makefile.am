# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/base/conffile.c \
	common/base/conffile.h \
	common/base/description.c \
	common/base/description.h \
	common/base/detached.c \
	common/base/detached.h \
	common/base/error.c \
	common/base/error.h \
	common/base/file.c \
	common/base/file.h \
	common/base/guard.c \
	common/base/guard.h \
	common/base/options.c \
	common/base/options.h \
	common/base/root.c \
	common/base/root.h \
	common/base/text.c \
	common/base/text.h \
	common/base/thread.c \
	common/base/thread.h \
	common/base/units.h
