/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The node that top and the exporter watch, and the options that choose it. */
#ifndef SJOULE_SJOULE_WATCH_H
#define SJOULE_SJOULE_WATCH_H

#include <getopt.h>

#include "base/root.h"
#include "ledger/monitor.h"

#define WATCH_USAGE                                                                                \
    "      --conf FILE         use FILE in place of the site's sjoule.conf\n"                      \
    "      --node NAME         pick one of several slurmd on this host\n"                          \
    "      --root PATH         read a capture, or a container's view of its host\n"

// clang-format off
#define WATCH_FLAGS                                                                                \
    {"conf", required_argument, NULL, 'c'},                                                        \
    {"node", required_argument, NULL, 'n'},                                                        \
    {"root", required_argument, NULL, 'r'}
// clang-format on

/* Zeroed is this machine. */
struct watch {
    const char *conf, *node, *root_path;
    struct sj_options options;
    struct sj_root *root;
    struct sj_monitor *monitor;
};

/* Take getopt's latest result if it is one of WATCH_FLAGS. */
bool watch_take_flag(struct watch *watch, int flag);

/* Says why if it fails, and then needs no closing. */
int watch_open(struct watch *watch);
void watch_close(struct watch *watch);

#endif
