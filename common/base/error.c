/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages for people. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

int sj_errprintf(struct sj_error *err, const char *format, ...)
{
    int saved = errno;
    va_list args;

    va_start(args, format);
    if (err)
        vsnprintf(err->text, sizeof(err->text), format, args);
    va_end(args);
    errno = saved;
    return -1;
}

void sj_logf(sj_log_fn log, enum sj_log_level level, const char *format, ...)
{
    int saved = errno;
    char message[768];
    va_list args;

    if (!log)
        return;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    log(level, message);
    errno = saved;
}
