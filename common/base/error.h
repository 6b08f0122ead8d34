/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How libsjoule fails and speaks: -1 or NULL with errno; it never prints or exits. */
#ifndef SJOULE_BASE_ERROR_H
#define SJOULE_BASE_ERROR_H

#define SJ_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* The cause of a failure, for a person to read. */
struct sj_error {
    char text[320];
};

/* Fill err, which may be NULL, and return -1. errno is kept, so %m works before and after. */
int sj_errprintf(struct sj_error *err, const char *format, ...) SJ_PRINTF(2, 3);

enum sj_log_level {
    SJ_LOG_ERROR,
    SJ_LOG_INFO,
};

/* Where work that goes on after a problem reports it. A NULL function drops the message. */
typedef void (*sj_log_fn)(enum sj_log_level level, const char *message);

void sj_logf(sj_log_fn log, enum sj_log_level level, const char *format, ...) SJ_PRINTF(3, 4);

#endif
