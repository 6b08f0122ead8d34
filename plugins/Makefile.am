# SPDX-License-Identifier: GPL-2.0-or-later

PLUGIN_INCLUDES = $(AM_CPPFLAGS) -iquote $(srcdir)/plugins
PLUGIN_COMPILE = $(AM_CFLAGS) -fvisibility=hidden
PLUGIN_LINK = $(AM_LDFLAGS) $(STAY_LOADED) -module -avoid-version
SLURM_HOST = plugins/slurm/host.c plugins/slurm/host.h plugins/slurm/private.h \
	plugins/slurm/tres.h
WRAPPER = $(SLURM_HOST) \
	plugins/jobacct_gather/carrier.c \
	plugins/jobacct_gather/carrier.h \
	plugins/jobacct_gather/plugin.c

slurmplugin_LTLIBRARIES = \
	plugins/acct_gather_energy_sjoule.la \
	plugins/jobacct_gather_sjoule_cgroup.la \
	plugins/jobacct_gather_sjoule_linux.la \
	plugins/spank_sjoule.la

plugins_acct_gather_energy_sjoule_la_CPPFLAGS = $(PLUGIN_INCLUDES)
plugins_acct_gather_energy_sjoule_la_CFLAGS = $(PLUGIN_COMPILE)
plugins_acct_gather_energy_sjoule_la_LDFLAGS = $(PLUGIN_LINK)
plugins_acct_gather_energy_sjoule_la_LIBADD = common/libsjoule.la
plugins_acct_gather_energy_sjoule_la_SOURCES = $(SLURM_HOST) \
	plugins/acct_gather_energy/plugin.c \
	plugins/acct_gather_energy/step.c \
	plugins/acct_gather_energy/step.h \
	plugins/slurm/gres.c \
	plugins/slurm/gres.h \
	plugins/slurm/gres_conf.c \
	plugins/slurm/gres_conf.h \
	plugins/slurm/identity.c \
	plugins/slurm/identity.h

plugins_jobacct_gather_sjoule_cgroup_la_CPPFLAGS = $(PLUGIN_INCLUDES) -DWRAPPED='"cgroup"'
plugins_jobacct_gather_sjoule_cgroup_la_CFLAGS = $(PLUGIN_COMPILE)
plugins_jobacct_gather_sjoule_cgroup_la_LDFLAGS = $(PLUGIN_LINK)
plugins_jobacct_gather_sjoule_cgroup_la_LIBADD = common/libsjoule.la
plugins_jobacct_gather_sjoule_cgroup_la_SOURCES = $(WRAPPER)

plugins_jobacct_gather_sjoule_linux_la_CPPFLAGS = $(PLUGIN_INCLUDES) -DWRAPPED='"linux"'
plugins_jobacct_gather_sjoule_linux_la_CFLAGS = $(PLUGIN_COMPILE)
plugins_jobacct_gather_sjoule_linux_la_LDFLAGS = $(PLUGIN_LINK)
plugins_jobacct_gather_sjoule_linux_la_LIBADD = common/libsjoule.la
plugins_jobacct_gather_sjoule_linux_la_SOURCES = $(WRAPPER)

plugins_spank_sjoule_la_CPPFLAGS = $(PLUGIN_INCLUDES)
plugins_spank_sjoule_la_CFLAGS = $(PLUGIN_COMPILE)
plugins_spank_sjoule_la_LDFLAGS = $(PLUGIN_LINK)
plugins_spank_sjoule_la_LIBADD = common/libsjoule.la
plugins_spank_sjoule_la_SOURCES = plugins/spank/plugin.c

# libtool links a plugin again as it installs it, so the library must be in place first.
# Automake drops its own rule for a target that is named outright.
install_plugins = install-slurmpluginLTLIBRARIES
$(install_plugins): install-pkglibLTLIBRARIES
