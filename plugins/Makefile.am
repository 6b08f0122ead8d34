# SPDX-License-Identifier: GPL-2.0-or-later

PLUGIN_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(srcdir)/plugins
PLUGIN_LDFLAGS = $(AM_LDFLAGS) $(STAY_LOADED) -module -avoid-version
SLURM_GLUE = \
	plugins/slurm/host.c \
	plugins/slurm/host.h \
	plugins/slurm/identity.c \
	plugins/slurm/identity.h \
	plugins/slurm/private.h

slurmplugin_LTLIBRARIES = plugins/acct_gather_energy_sjoule.la

plugins_acct_gather_energy_sjoule_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_acct_gather_energy_sjoule_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
plugins_acct_gather_energy_sjoule_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_acct_gather_energy_sjoule_la_LIBADD = common/libsjoule.la
plugins_acct_gather_energy_sjoule_la_SOURCES = $(SLURM_GLUE) \
	plugins/acct_gather_energy/plugin.c \
	plugins/acct_gather_energy/step.c \
	plugins/acct_gather_energy/step.h

# libtool links a plugin again as it installs it, so the library must be in place first.
# Automake drops its own rule for a target that is named outright.
install_plugins = install-slurmpluginLTLIBRARIES
$(install_plugins): install-pkglibLTLIBRARIES
