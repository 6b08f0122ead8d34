# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/numa/geometry.h \
	common/numa/perfdata.h \
	common/numa/profile.h \
	common/numa/sample.h \
	common/numa/stored.h \
	common/numa/stream.h \
	common/numa/timeline.h
