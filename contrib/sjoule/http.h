/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A web server for one page, /metrics. */
#ifndef SJOULE_SJOULE_HTTP_H
#define SJOULE_SJOULE_HTTP_H

#include <stddef.h>

#include "base/error.h"

/* Returns a page for free(), or NULL if out of memory. Called on the server's only thread. */
typedef char *(*http_page_fn)(void *context, size_t *size);

struct http;

/* `address` is HOST:PORT or [HOST]:PORT. Port 0 is any free one. */
struct http *http_start(const char *address, http_page_fn page, void *context,
                        struct sj_error *err);
void http_stop(struct http *http);

const char *http_url(const struct http *http);

#endif
