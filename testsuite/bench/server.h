/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Prometheus exporter that a benchmark starts on loopback. Any failure ends the program. */
#ifndef SJOULE_BENCH_SERVER_H
#define SJOULE_BENCH_SERVER_H

#include <stdio.h>
#include <sys/types.h>

struct server {
    pid_t pid;
    int port;
    FILE *log;
};

/* The command listens on 127.0.0.1:0, and logs the port that it got. */
struct server server_start(const char *const *command);
void server_stop(struct server *server);

/* On a new connection, which costs the server more than the kept one of Prometheus. Fails unless
 * the page has this many series of the metric. Returns its size. */
size_t server_scrape(const struct server *server, const char *metric, size_t series);

/* A field of /proc/PID/status, such as "VmHWM:". */
double server_mb(const struct server *server, const char *field);

#endif
