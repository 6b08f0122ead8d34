# SPDX-License-Identifier: GPL-2.0-or-later

slurmplugin_LTLIBRARIES += plugins/jobcomp_sjoule.la
plugins_jobcomp_sjoule_la_CPPFLAGS = $(PLUGIN_INCLUDES) -iquote $(srcdir)/contrib \
	-DRECORDER_PATH='"$(pkglibexecdir)/sjoule-recorder"'
plugins_jobcomp_sjoule_la_CFLAGS = $(PLUGIN_COMPILE)
plugins_jobcomp_sjoule_la_LDFLAGS = $(PLUGIN_LINK)
plugins_jobcomp_sjoule_la_LIBADD = common/libsjoule.la
plugins_jobcomp_sjoule_la_SOURCES = $(SLURM_HOST) \
	plugins/jobcomp/filter.c \
	plugins/jobcomp/filter.h \
	plugins/jobcomp/forward.c \
	plugins/jobcomp/forward.h \
	plugins/jobcomp/listing.c \
	plugins/jobcomp/listing.h \
	plugins/jobcomp/plugin.c \
	plugins/jobcomp/relay.c \
	plugins/jobcomp/relay.h \
	plugins/jobcomp/spawn.c \
	plugins/jobcomp/spawn.h \
	plugins/slurm/jobcomp.c \
	plugins/slurm/jobcomp.h
