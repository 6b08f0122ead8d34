/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting, scraping and weighing an exporter. */
#include "bench/server.h"

#include <err.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

#define HOST "127.0.0.1:"

struct server server_start(const char *const *command)
{
    struct server server = {0};
    char line[1024];
    int ends[2];

    if (pipe(ends) < 0 || (server.pid = fork()) < 0)
        err(1, "cannot start %s", command[0]);
    if (!server.pid) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDERR_FILENO);
        execvp(command[0], (char *const *)command);
        _exit(1);
    }
    close(ends[1]);
    server.log = fdopen(ends[0], "r");
    while (fgets(line, sizeof(line), server.log)) {
        const char *address = strstr(line, HOST);
        if (address && sj_after_number(address, HOST, &server.port) && server.port)
            return server;
    }
    errx(1, "%s did not start", command[0]);
}

void server_stop(struct server *server)
{
    kill(server->pid, SIGTERM);
    waitpid(server->pid, NULL, 0);
    fclose(server->log);
}

size_t server_scrape(const struct server *server, const char *metric, size_t series)
{
    static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
    static char reply[8 << 20];
    struct sockaddr_in address = {
        AF_INET, htons((uint16_t)server->port), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    size_t size = 0, found = 0;

    if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        write(fd, request, strlen(request)) < 0)
        err(1, "cannot scrape");
    for (ssize_t got; (got = read(fd, reply + size, sizeof(reply) - 1 - size)) > 0;)
        size += (size_t)got;
    close(fd);
    reply[size] = '\0';
    for (const char *at = reply; (at = strstr(at + 1, metric));)
        found += at[-1] == '\n';
    if (found != series)
        errx(1, "the page has %zu series of %s, not %zu", found, metric, series);
    return size;
}

double server_mb(const struct server *server, const char *field)
{
    char line[256];
    int kb = 0;

    snprintf(line, sizeof(line), "/proc/%d/status", server->pid);
    FILE *status = fopen(line, "r");
    while (status && fgets(line, sizeof(line), status) && !sj_after_number(line, field, &kb))
        continue;
    if (!kb)
        errx(1, "cannot read the exporter's %s", field);
    fclose(status);
    return kb * 1024.0 / 1e6;
}
