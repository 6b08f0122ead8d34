# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/numa/job/kept.h \
	common/numa/job/placed.h
