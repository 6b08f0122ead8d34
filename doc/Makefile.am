# SPDX-License-Identifier: GPL-2.0-or-later

dist_man_MANS = \
	doc/man/acct_gather_energy_sjoule.8 \
	doc/man/jobacct_gather_sjoule.8 \
	doc/man/jobcomp_sjoule.8 \
	doc/man/sjoule-check.1 \
	doc/man/sjoule-job.1 \
	doc/man/sjoule-numa.1 \
	doc/man/sjoule-report.1 \
	doc/man/sjoule.1 \
	doc/man/sjoule.conf.5 \
	doc/man/spank_sjoule.8

dist_doc_DATA += \
	doc/accuracy.svg \
	doc/architecture.md \
	doc/attribution.md \
	doc/checking.md \
	doc/figures.md \
	doc/install.md \
	doc/monitoring.md \
	doc/numa-jobs.md \
	doc/numa.md \
	doc/operating.md \
	doc/profile-format.md \
	doc/recipes.md \
	doc/records.md \
	doc/security.md \
	doc/sensors.md \
	doc/statements.md \
	doc/testing.md
