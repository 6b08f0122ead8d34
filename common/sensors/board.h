/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An accelerator that has a hwmon folder. Private to this folder. */
#ifndef SJOULE_SENSORS_BOARD_H
#define SJOULE_SENSORS_BOARD_H

#include "sensors/probe.h"

struct sj_board {
    enum sj_kind kind;
    struct sj_device device; /* all but the key */
    const char *folder;      /* of the readings */
    const char *parent;      /* the folder of the PCI device */
    char pids[64];           /* a file that lists its users; may be empty */
    bool in_package;
};

/* Add each of its energy and power channels, with the one that is most likely the whole first. */
void sj_probe_add_board(struct sj_probe *probe, const struct sj_board *board);

#endif
