# SPDX-License-Identifier: GPL-2.0-or-later

COMMAND_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(srcdir)/contrib $(COMMAND_CFLAGS)

# Apart from the program, so that unit tests can render snapshots of their own.
noinst_LTLIBRARIES += contrib/librender.la
contrib_librender_la_CPPFLAGS = $(COMMAND_CPPFLAGS)
contrib_librender_la_LIBADD = $(COMMAND_LIBS) -lm
contrib_librender_la_SOURCES = \
	contrib/sjoule/chart.c \
	contrib/sjoule/chart.h \
	contrib/sjoule/command.c \
	contrib/sjoule/command.h \
	contrib/sjoule/html.c \
	contrib/sjoule/html.h \
	contrib/sjoule/libslurm.c \
	contrib/sjoule/libslurm.h \
	contrib/sjoule/names.c \
	contrib/sjoule/names.h \
	contrib/sjoule/page.c \
	contrib/sjoule/page.h \
	contrib/sjoule/render.h \
	contrib/sjoule/render_json.c \
	contrib/sjoule/render_metrics.c \
	contrib/sjoule/render_tables.c

bin_PROGRAMS = sjoule
sjoule_CPPFLAGS = $(COMMAND_CPPFLAGS)
sjoule_LDADD = contrib/libruns.la contrib/librender.la common/libcommon.la
sjoule_SOURCES = \
	contrib/sjoule/controller.c \
	contrib/sjoule/controller.h \
	contrib/sjoule/exporter.c \
	contrib/sjoule/http.c \
	contrib/sjoule/http.h \
	contrib/sjoule/main.c \
	contrib/sjoule/nodes.c \
	contrib/sjoule/screen.c \
	contrib/sjoule/screen.h \
	contrib/sjoule/sensors.c \
	contrib/sjoule/top.c \
	contrib/sjoule/watch.c \
	contrib/sjoule/watch.h

include contrib/sjoule/check/Makefile.am
include contrib/sjoule/job/Makefile.am
include contrib/sjoule/numa/Makefile.am
include contrib/sjoule/report/Makefile.am
include contrib/sjoule/runs/Makefile.am
include contrib/recorder/Makefile.am

unit_DATA = sjoule-exporter.service
MOSTLYCLEANFILES = $(unit_DATA)
sjoule-exporter.service: contrib/sjoule-exporter.service.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|' $(srcdir)/contrib/$@.in >$@

# rpmbuild -ta looks for the spec in the archive.
dist-hook:
	sed 's|@VERSION[@]|$(VERSION)|' $(srcdir)/contrib/sjoule.spec.in >$(distdir)/sjoule.spec

EXTRA_DIST += \
	contrib/sjoule.spec.in \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/rules \
	debian/source/format
EXTRA_DIST += contrib/demo contrib/install-packages contrib/sjoule-exporter.service.in
dist_doc_DATA += contrib/sjoule.conf.example
dist_pkgdata_DATA = contrib/grafana-dashboard.json
