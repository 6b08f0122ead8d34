# SPDX-License-Identifier: GPL-2.0-or-later

contrib_librender_la_SOURCES += \
	contrib/sjoule/capture/capture.c \
	contrib/sjoule/capture/capture.h \
	contrib/sjoule/capture/scrub.c \
	contrib/sjoule/capture/unpack.c \
	contrib/sjoule/capture/unpack.h
