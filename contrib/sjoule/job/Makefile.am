# SPDX-License-Identifier: GPL-2.0-or-later

sjoule_SOURCES += \
	contrib/sjoule/job/choice.c \
	contrib/sjoule/job/choice.h \
	contrib/sjoule/job/facts.c \
	contrib/sjoule/job/job.c \
	contrib/sjoule/job/job_page.c \
	contrib/sjoule/job/live.c \
	contrib/sjoule/job/live.h \
	contrib/sjoule/job/phrase.c \
	contrib/sjoule/job/phrase.h \
	contrib/sjoule/job/print.c \
	contrib/sjoule/job/profiles.c \
	contrib/sjoule/job/sum.c \
	contrib/sjoule/job/sum.h \
	contrib/sjoule/job/summary.h \
	contrib/sjoule/job/tables.c
