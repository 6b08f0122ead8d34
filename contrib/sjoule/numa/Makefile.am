# SPDX-License-Identifier: GPL-2.0-or-later

sjoule_SOURCES += \
	contrib/sjoule/numa/child.c \
	contrib/sjoule/numa/child.h \
	contrib/sjoule/numa/figures.c \
	contrib/sjoule/numa/figures.h \
	contrib/sjoule/numa/heat_map.c \
	contrib/sjoule/numa/heat_map.h \
	contrib/sjoule/numa/json.c \
	contrib/sjoule/numa/layout.c \
	contrib/sjoule/numa/numa.c \
	contrib/sjoule/numa/package.c \
	contrib/sjoule/numa/package.h \
	contrib/sjoule/numa/raw_id.c \
	contrib/sjoule/numa/raw_id.h \
	contrib/sjoule/numa/remarks.c \
	contrib/sjoule/numa/remarks.h \
	contrib/sjoule/numa/report.c \
	contrib/sjoule/numa/report.h \
	contrib/sjoule/numa/request.c \
	contrib/sjoule/numa/request.h \
	contrib/sjoule/numa/session.c \
	contrib/sjoule/numa/session.h \
	contrib/sjoule/numa/signals.c \
	contrib/sjoule/numa/signals.h \
	contrib/sjoule/numa/stored.c \
	contrib/sjoule/numa/stored.h \
	contrib/sjoule/numa/tables.c \
	contrib/sjoule/numa/tables.h \
	contrib/sjoule/numa/target.c \
	contrib/sjoule/numa/target.h
