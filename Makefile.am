# SPDX-License-Identifier: GPL-2.0-or-later
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -include config.h -I$(srcdir)/common
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
AM_LDFLAGS = -pthread
AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm-plugindir='$${libdir}/slurm'

# Slurm unloads plugins while a thread that is stuck on a sensor may still be inside them.
STAY_LOADED = -Wl,-z,nodelete

EXTRA_DIST =
dist_doc_DATA = README.md CHANGELOG.md

include common/Makefile.am
include plugins/Makefile.am
include plugins/jobcomp/Makefile.am
include contrib/Makefile.am
include testsuite/Makefile.am
include doc/Makefile.am
