# SPDX-License-Identifier: GPL-2.0-or-later

bin_PROGRAMS = sjoule
sjoule_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(srcdir)/contrib
sjoule_CFLAGS = $(AM_CFLAGS) $(COMMAND_CFLAGS)
sjoule_LDADD = common/libcommon.la $(COMMAND_LIBS)
sjoule_SOURCES = \
	contrib/sjoule/command.c \
	contrib/sjoule/command.h \
	contrib/sjoule/main.c \
	contrib/sjoule/sensors.c

EXTRA_DIST += contrib/demo contrib/install-packages
dist_doc_DATA += contrib/sjoule.conf.example
