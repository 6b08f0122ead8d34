# SPDX-License-Identifier: GPL-2.0-or-later

# For the command and the recorder. Link contrib/librender.la after it.
noinst_LTLIBRARIES += contrib/libruns.la
contrib_libruns_la_CPPFLAGS = $(COMMAND_CPPFLAGS) -iquote $(srcdir)/plugins
contrib_libruns_la_SOURCES = \
	contrib/sjoule/runs/database.c \
	contrib/sjoule/runs/database.h \
	contrib/sjoule/runs/fields.c \
	contrib/sjoule/runs/fields.h \
	contrib/sjoule/runs/filter.c \
	contrib/sjoule/runs/line.h \
	contrib/sjoule/runs/line_read.c \
	contrib/sjoule/runs/line_write.c \
	contrib/sjoule/runs/log.c \
	contrib/sjoule/runs/log.h \
	contrib/sjoule/runs/query.h \
	contrib/sjoule/runs/range.c \
	contrib/sjoule/runs/row.c \
	contrib/sjoule/runs/row.h \
	contrib/sjoule/runs/run.c \
	contrib/sjoule/runs/run.h \
	contrib/sjoule/runs/seen.c \
	contrib/sjoule/runs/seen.h \
	contrib/sjoule/runs/site.c \
	contrib/sjoule/runs/site.h \
	contrib/sjoule/runs/verdict.c \
	contrib/sjoule/runs/verdict.h \
	contrib/sjoule/runs/window.c \
	contrib/sjoule/runs/window.h \
	plugins/slurm/client.h
