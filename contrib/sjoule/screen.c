/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A picture that is redrawn in the terminal until the user has seen enough. */
#include "sjoule/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/units.h"
#include "sjoule/command.h"

/* The alternate screen, without a cursor and without wrapping. */
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define GIVE_BACK_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define CLEAR_RIGHT "\033[K"
#define CLEAR_BELOW "\033[J"
#define REFRESH_MS 1000

struct screen {
    int signals;
    bool keyboard; /* standard input is a terminal, whose settings are in `saved` */
    struct termios saved;
};

static void take(struct screen *screen)
{
    screen->keyboard = tcgetattr(STDIN_FILENO, &screen->saved) == 0;
    if (screen->keyboard) {
        struct termios keys = screen->saved;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keys.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    fputs(TAKE_SCREEN, stdout);
}

static void give_back(const struct screen *screen)
{
    fputs(GIVE_BACK_SCREEN, stdout);
    fflush(stdout);
    if (screen->keyboard)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen->saved);
}

/* Writes over the last picture, since clearing it first would flicker. */
static void paint(const char *picture)
{
    struct winsize size = {0};
    size_t shown = 0, hidden = 0;

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    fputs(HOME, stdout);
    for (const char *end; (end = strchr(picture, '\n')); picture = end + 1) {
        if (size.ws_row && ++shown >= size.ws_row)
            hidden++;
        else
            printf("%.*s" CLEAR_RIGHT "\n", (int)(end - picture), picture);
    }
    if (hidden)
        printf("%zu more line%s; --once prints all", hidden, hidden == 1 ? "" : "s");
    fputs(CLEAR_BELOW, stdout);
}

static bool redraw(screen_draw_fn draw, void *context)
{
    char *picture = NULL;
    size_t size;
    FILE *out = open_memstream(&picture, &size);

    if (!out)
        return false;
    draw(context, out);
    bool drawn = fclose(out) == 0 && picture;
    if (drawn)
        paint(picture);
    free(picture);
    return drawn;
}

/* False when it is time to leave. */
static bool await_next(struct screen *screen)
{
    struct pollfd events[] = {{screen->signals, POLLIN, 0},
                              {screen->keyboard ? STDIN_FILENO : -1, POLLIN, 0}};
    struct signalfd_siginfo caught;
    char keys[64];

    if (poll(events, SJ_COUNT(events), REFRESH_MS) <= 0)
        return true;
    if (events[1].revents) {
        ssize_t count = read(STDIN_FILENO, keys, sizeof(keys));
        return count > 0 && !memchr(keys, 'q', (size_t)count);
    }
    if (read(screen->signals, &caught, sizeof(caught)) < 0)
        return false;
    if (caught.ssi_signo != SIGTSTP)
        return caught.ssi_signo == SIGWINCH;
    give_back(screen);
    raise(SIGSTOP);
    take(screen);
    return true;
}

int screen_run(screen_draw_fn draw, void *context)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    static char frame[1 << 16];
    struct screen screen;
    sigset_t signals;
    bool drawn;

    sigemptyset(&signals);
    for (size_t i = 0; i < SJ_COUNT(handled); i++)
        sigaddset(&signals, handled[i]);
    if ((screen.signals = signalfd(-1, &signals, SFD_CLOEXEC)) < 0)
        return complain("cannot wait for signals: %m");
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdout, frame, _IOFBF, sizeof(frame)); /* a picture goes out in one write */
    take(&screen);
    do
        drawn = redraw(draw, context);
    while (drawn && fflush(stdout) == 0 && await_next(&screen));
    give_back(&screen);
    close(screen.signals);
    return drawn ? EXIT_SUCCESS : complain("out of memory");
}
