# SPDX-License-Identifier: GPL-2.0-or-later

# The command and the tests link the objects; the plugins share one private library of them.
noinst_LTLIBRARIES = common/libcommon.la
common_libcommon_la_CFLAGS = $(AM_CFLAGS) $(INIH_CFLAGS) -fno-semantic-interposition
common_libcommon_la_LIBADD = $(INIH_LIBS) -lm
common_libcommon_la_SOURCES =
include common/base/Makefile.am
include common/machine/Makefile.am
include common/sensors/Makefile.am
include common/ledger/Makefile.am
include common/numa/Makefile.am
include common/numa/live/Makefile.am
include common/numa/job/Makefile.am
include common/record/Makefile.am

pkglib_LTLIBRARIES = common/libsjoule.la
common_libsjoule_la_SOURCES =
common_libsjoule_la_LIBADD = common/libcommon.la
common_libsjoule_la_LDFLAGS = $(AM_LDFLAGS) $(STAY_LOADED) -release $(PACKAGE_VERSION) \
	-export-symbols-regex '^sj_' -Wl,-Bsymbolic -Wl,-z,defs
