# SPDX-License-Identifier: GPL-2.0-or-later

common_libcommon_la_SOURCES += \
	common/ledger/account.c \
	common/ledger/account.h \
	common/ledger/accrue.c \
	common/ledger/archive.h \
	common/ledger/archive_baselines.c \
	common/ledger/archive_daily.c \
	common/ledger/archivist.c \
	common/ledger/archivist.h \
	common/ledger/attribution.h \
	common/ledger/baseline.c \
	common/ledger/baseline.h \
	common/ledger/book.c \
	common/ledger/book.h \
	common/ledger/channels.c \
	common/ledger/channels.h \
	common/ledger/cores.c \
	common/ledger/cores.h \
	common/ledger/divide.c \
	common/ledger/ledger.c \
	common/ledger/ledger.h \
	common/ledger/meter.c \
	common/ledger/meter.h \
	common/ledger/monitor.h \
	common/ledger/price.c \
	common/ledger/price.h \
	common/ledger/resident.c \
	common/ledger/resident.h \
	common/ledger/roster.c \
	common/ledger/roster.h \
	common/ledger/snapshot.h \
	common/ledger/standby.c \
	common/ledger/standby.h \
	common/ledger/tenant.c \
	common/ledger/tenant.h \
	common/ledger/usage.c \
	common/ledger/usage.h
