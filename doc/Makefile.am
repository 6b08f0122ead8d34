# SPDX-License-Identifier: GPL-2.0-or-later

dist_man_MANS = \
	doc/man/acct_gather_energy_sjoule.8 \
	doc/man/jobacct_gather_sjoule.8 \
	doc/man/sjoule.1 \
	doc/man/sjoule.conf.5

dist_doc_DATA += \
	doc/architecture.md \
	doc/attribution.md \
	doc/figures.md \
	doc/install.md \
	doc/monitoring.md \
	doc/sensors.md
