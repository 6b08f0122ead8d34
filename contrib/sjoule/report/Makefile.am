# SPDX-License-Identifier: GPL-2.0-or-later

sjoule_SOURCES += \
	contrib/sjoule/report/accounts.c \
	contrib/sjoule/report/accounts.h \
	contrib/sjoule/report/calendar.c \
	contrib/sjoule/report/calendar.h \
	contrib/sjoule/report/dated.c \
	contrib/sjoule/report/dated.h \
	contrib/sjoule/report/factors.c \
	contrib/sjoule/report/factors.h \
	contrib/sjoule/report/fields.c \
	contrib/sjoule/report/fields.h \
	contrib/sjoule/report/format.c \
	contrib/sjoule/report/format.h \
	contrib/sjoule/report/gather.h \
	contrib/sjoule/report/gather_jobs.c \
	contrib/sjoule/report/gather_nodes.c \
	contrib/sjoule/report/layout.c \
	contrib/sjoule/report/layout.h \
	contrib/sjoule/report/moment.c \
	contrib/sjoule/report/moment.h \
	contrib/sjoule/report/outline.c \
	contrib/sjoule/report/outline.h \
	contrib/sjoule/report/periods.c \
	contrib/sjoule/report/periods.h \
	contrib/sjoule/report/print.h \
	contrib/sjoule/report/print_data.c \
	contrib/sjoule/report/print_html.c \
	contrib/sjoule/report/print_table.c \
	contrib/sjoule/report/quantity.c \
	contrib/sjoule/report/quantity.h \
	contrib/sjoule/report/report.c \
	contrib/sjoule/report/sheet.c \
	contrib/sjoule/report/sheet.h \
	contrib/sjoule/report/statement.c \
	contrib/sjoule/report/statement.h \
	contrib/sjoule/report/tally.c \
	contrib/sjoule/report/tally.h \
	contrib/sjoule/report/words.c \
	contrib/sjoule/report/words.h
