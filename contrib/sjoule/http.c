/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A web server for one page, /metrics. */
#include "sjoule/http.h"

#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "base/root.h"
#include "base/text.h"

#define MAX_CLIENTS 64
#define IDLE_SECONDS 10
#define REQUEST_BYTES 16384

struct http {
    struct MHD_Daemon *daemon;
    http_page_fn page;
    void *context;
    char url[128];
    size_t nclients;
    struct MHD_Connection *clients[MAX_CLIENTS]; /* oldest first */
};

static struct addrinfo *resolve(const char *address, struct sj_error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    const char *colon = strrchr(address, ':');
    struct addrinfo *found;
    char host[256];
    uint64_t port;

    if (!colon || colon == address || !sj_parse_u64(colon + 1, &port) || port > UINT16_MAX) {
        sj_errprintf(err, "cannot listen on '%s': expected HOST:PORT, such as 0.0.0.0:9400",
                     address);
        return NULL;
    }
    int bracket = *address == '[' && colon[-1] == ']';
    snprintf(host, sizeof(host), "%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
    int rc = getaddrinfo(host, colon + 1, &hints, &found);
    if (rc == 0)
        return found;
    sj_errprintf(err, "cannot listen on %s: %s", address, gai_strerror(rc));
    return NULL;
}

/* libmicrohttpd can do this too, but does not tell why it failed. */
static int listen_on(struct http *http, const char *address, struct sj_error *err)
{
    struct addrinfo *at = resolve(address, err);
    char host[80], port[8];

    if (!at)
        return -1;
    int fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, at->ai_addr, at->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, at->ai_addr, &at->ai_addrlen) < 0 ||
        getnameinfo(at->ai_addr, at->ai_addrlen, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        sj_close(fd);
        fd = sj_errprintf(err, "cannot listen on %s: %m", address);
    } else {
        snprintf(http->url, sizeof(http->url),
                 at->ai_family == AF_INET6 ? "http://[%s]:%s/metrics" : "http://%s:%s/metrics",
                 host, port);
    }
    freeaddrinfo(at);
    return fd;
}

static void forget(struct http *http, const struct MHD_Connection *client)
{
    size_t kept = 0;

    for (size_t i = 0; i < http->nclients; i++)
        if (http->clients[i] != client)
            http->clients[kept++] = http->clients[i];
    http->nclients = kept;
}

/* A timeout never ends a client that trickles, and on loopback all share one address. So when the
 * table is full, the oldest connection makes way: refusing the newest would lock Prometheus out. */
static void track(void *context, struct MHD_Connection *client, void **state,
                  enum MHD_ConnectionNotificationCode event)
{
    struct http *http = context;

    (void)state;
    if (event != MHD_CONNECTION_NOTIFY_STARTED) {
        forget(http, client);
        return;
    }
    if (http->nclients == MAX_CLIENTS) {
        struct MHD_Connection *oldest = http->clients[0];
        shutdown(MHD_get_connection_info(oldest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                 SHUT_RDWR);
        forget(http, oldest);
    }
    http->clients[http->nclients++] = client;
}

/* Takes over `body`. Without one, the connection is dropped. */
static enum MHD_Result reply(struct MHD_Connection *client, unsigned status, char *body,
                             size_t size)
{
    struct MHD_Response *response =
        body ? MHD_create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE) : NULL;

    if (!response) {
        free(body);
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(client, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *client, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    static const char hint[] = "sjoule exporter answers GET /metrics\n";
    struct http *http = context;
    size_t size = 0;

    (void)version;
    (void)upload;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return reply(client, MHD_HTTP_METHOD_NOT_ALLOWED, strdup(hint), strlen(hint));
    if (strcmp(url, "/metrics") != 0)
        return reply(client, MHD_HTTP_NOT_FOUND, strdup(hint), strlen(hint));
    if (*upload_size)
        return MHD_NO;
    /* A reply to the first call for a request would close the connection. */
    if (!*request) {
        *request = http;
        return MHD_YES;
    }
    char *page = http->page(http->context, &size);
    return reply(client, MHD_HTTP_OK, page, size);
}

struct http *http_start(const char *address, http_page_fn page, void *context, struct sj_error *err)
{
    struct http *http = malloc(sizeof(*http));

    if (!http) {
        sj_errprintf(err, "out of memory");
        return NULL;
    }
    *http = (struct http){.page = page, .context = context};
    int fd = listen_on(http, address, err);
    /* The library's limit leaves room for connections that have made way but are not gone yet. */
    if (fd >= 0 && !(http->daemon = MHD_start_daemon(
                         MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, http,
                         MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
                         2U * MAX_CLIENTS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES,
                         MHD_OPTION_NOTIFY_CONNECTION, track, http, MHD_OPTION_END)))
        sj_errprintf(err, "cannot start the web server: %m");
    if (http->daemon)
        return http;
    free(http);
    return NULL;
}

void http_stop(struct http *http)
{
    MHD_stop_daemon(http->daemon);
    free(http);
}

const char *http_url(const struct http *http)
{
    return http->url;
}
