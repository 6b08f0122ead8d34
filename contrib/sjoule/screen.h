/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A picture that is redrawn in the terminal until the user has seen enough. */
#ifndef SJOULE_SJOULE_SCREEN_H
#define SJOULE_SJOULE_SCREEN_H

#include <stdio.h>

/* Writes lines that hold no control characters. */
typedef void (*screen_draw_fn)(void *context, FILE *out);

/* Draw each second until q or a signal, and leave the terminal as it was. Returns an exit status.
 */
int screen_run(screen_draw_fn draw, void *context);

#endif
