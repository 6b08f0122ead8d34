/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The node that top and the exporter watch, and the options that choose it. */
#include "sjoule/watch.h"

#include "sjoule/capture/unpack.h"
#include "sjoule/command.h"

bool watch_take_flag(struct watch *watch, int flag)
{
    switch (flag) {
    case 'c':
        watch->conf = optarg;
        return true;
    case 'n':
        watch->node = optarg;
        return true;
    case 'r':
        watch->root_path = optarg;
        return true;
    default:
        return false;
    }
}

int watch_open(struct watch *watch)
{
    const char *path = watch->root_path ? root_folder(watch->root_path) : "/";
    struct sj_error err;

    if (!path || load_options(&watch->options, watch->conf) < 0)
        return -1;
    if ((watch->root = sj_root_create(path, &err)) &&
        (watch->monitor = sj_monitor_create(path, watch->node, &watch->options, &err)))
        return 0;
    sj_root_destroy(watch->root);
    complain("%s", err.text);
    return -1;
}

void watch_close(struct watch *watch)
{
    sj_monitor_destroy(watch->monitor);
    sj_root_destroy(watch->root);
}
