# SPDX-License-Identifier: GPL-2.0-or-later

include contrib/sjoule/capture/Makefile.am

# The judging, which unit tests call too.
contrib_librender_la_SOURCES += \
	contrib/sjoule/check/findings.c \
	contrib/sjoule/check/findings.h \
	contrib/sjoule/check/reference.h \
	contrib/sjoule/check/reference_compare.c \
	contrib/sjoule/check/reference_json.c \
	contrib/sjoule/check/reference_judge.c \
	contrib/sjoule/check/reference_table.c \
	contrib/sjoule/check/site.h \
	contrib/sjoule/check/site_judge.c \
	contrib/sjoule/check/words.c \
	contrib/sjoule/check/words.h

sjoule_SOURCES += \
	contrib/sjoule/check/check.c \
	contrib/sjoule/check/inquiry.c \
	contrib/sjoule/check/inquiry.h \
	contrib/sjoule/check/plugin_version.c \
	contrib/sjoule/check/reference_run.c \
	contrib/sjoule/check/site_files.c \
	contrib/sjoule/check/site_files.h \
	contrib/sjoule/check/site_gather.c

sjoule_LDFLAGS = $(AM_LDFLAGS) -Wl,--dynamic-list=$(srcdir)/contrib/sjoule/check/exports
EXTRA_DIST += contrib/sjoule/check/exports

# Bash looks for it under the command's own name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = contrib/completion/sjoule
DISTCLEANFILES = $(completion_DATA)
EXTRA_DIST += contrib/sjoule.bash
contrib/completion/sjoule: contrib/sjoule.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $(srcdir)/contrib/sjoule.bash $@
