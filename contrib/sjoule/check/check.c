/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule check. */
#include "sjoule/command.h"

int cmd_check(int argc, char **argv)
{
    (void)argc;
    return complain("%s is not written yet", argv[0]);
}
