/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule job. */
#include "sjoule/command.h"

int cmd_job(int argc, char **argv)
{
    (void)argc;
    return complain("%s is not written yet", argv[0]);
}
