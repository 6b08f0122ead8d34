# SPDX-License-Identifier: GPL-2.0-or-later

sjoule_SOURCES += \
	contrib/sjoule/report/factors.h \
	contrib/sjoule/report/report.c
