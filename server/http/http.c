#include "server/http/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/logger.h"
#include "base/signal_mask.h"
#include "config/address.h"
#include "server/http/lobby.h"
#include "server/http/routes.h"
#include "server/http/webhdfs_route.h"
#include "server/io/doorbell.h"
#include "server/webhdfs/webhdfs.h"

#define MAX_THREADS (2 * LOBBY_PLACES) /* One that has lost its place takes a moment to end. */
#define MAX_IGNORED_BODY_BYTES MIB
#define MAX_REQUEST_BYTES (128 * KIB) /* The longest path, with each byte escaped. */
#define IDLE_TIMEOUT_S 20U
#define LOW_PRIORITY 10
#define ERRANDS_PER_STEP 2
#define RELAYS_PER_TURN 64
#define TLS_VERSIONS "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

struct http {
    const struct config *config;
    const struct node_config *self;
    struct tls *tls; /* Its own, so that the loop never waits for this one's lock. */
    struct MHD_Daemon *daemon;
    struct lobby lobby;
    struct desk desk, webhdfs_desk; /* Apart, so that a probe never queues behind WebHDFS. */
    int knocks;                     /* An eventfd: WebHDFS has left an errand. */
    struct doorbell *doorbell;
    struct trend trend;
};

/* One connection. */
struct line {
    struct guest *guest;
    struct lobby_place place;
    char *target; /* Of the present request, if that is for WebHDFS. */
    size_t body_bytes;
};

/* libmicrohttpd's threads */

/* This runs on the thread that starts the others, and they inherit its priority. */
static enum MHD_Result on_accept(void *context, const struct sockaddr *address, socklen_t size)
{
    const struct http *http = context;
    struct in6_addr ip;

    (void)size;
    (void)setpriority(PRIO_PROCESS, (id_t)gettid(), LOW_PRIORITY);
    if (config_trusts(http->config, address))
        return MHD_YES;
    return ip_of_socket(address, &ip) &&
                   network_list_contains(&http->config->hadoop.client_networks, &ip)
               ? MHD_YES
               : MHD_NO;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **own,
                          enum MHD_ConnectionNotificationCode event)
{
    struct http *http = context;
    struct line *line = *own;

    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        line = *own = must_calloc(1, sizeof *line);
        line->guest = guest_create(connection, http->tls);
        line->place.ip = guest_ip(line->guest);
        line->place.fd =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        lobby_enter(&http->lobby, &line->place);
    } else {
        lobby_leave(&http->lobby, &line->place);
        guest_destroy(line->guest);
        free(line->target);
        free(line);
    }
}

static struct line *line_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Later the path comes decoded, and cut short at any NUL: it would name another file. */
static void *on_first_line(void *context, const char *target, struct MHD_Connection *connection)
{
    struct line *line = line_of(connection);

    (void)context;
    free(line->target);
    line->target = target != NULL && query_is_webhdfs(target) ? must_strdup(target) : NULL;
    line->body_bytes = 0;
    return NULL;
}

/* Some clients send a file with CREATE, and send it again where the redirect says. An answer before
 * a body has been read closes the connection, and may be lost, so a small body is read first. */
static bool should_read_body(const struct line *line, struct MHD_Connection *connection,
                             const char *method)
{
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);

    if (line->target == NULL)
        return method_only_reads(method);
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_EXPECT) ==
               NULL &&
           (length == NULL || strtoull(length, NULL, 10) <= MAX_IGNORED_BODY_BYTES);
}

static bool answer(struct http *http, struct line *line, struct visit *visit, const char *method)
{
    const struct sockaddr *address =
        MHD_get_connection_info(visit->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;

    /* A network that only [hadoop] lists gets WebHDFS alone. */
    if (line->target == NULL && !config_trusts(http->config, address))
        return false;
    if (!lobby_begin(&http->lobby, &line->place))
        return false;
    bool holds_place = line->target != NULL && lobby_begin_webhdfs(&http->lobby, &line->place);
    bool is_queued = line->target != NULL ? webhdfs_route_answer(visit, line->guest, method,
                                                                 line->target, holds_place)
                                          : routes_answer(visit, line->guest, method);
    if (!holds_place)
        lobby_end(&http->lobby, &line->place);
    return is_queued;
}

/* It is called for the headers, for each part of a body, and at the end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body, size_t *body_size, void **own)
{
    struct http *http = context;
    struct line *line = line_of(connection);
    struct visit visit = {.config = http->config,
                          .self = http->self,
                          .tls = http->tls,
                          .desk = line->target != NULL ? &http->webhdfs_desk : &http->desk,
                          .connection = connection,
                          .path = path};

    (void)version;
    (void)body;
    if (*own == NULL && should_read_body(line, connection, method)) {
        *own = line;
        return MHD_YES;
    }
    if (*body_size > 0) {
        line->body_bytes += *body_size;
        *body_size = 0;
        return line->target != NULL && line->body_bytes <= MAX_IGNORED_BODY_BYTES ? MHD_YES
                                                                                  : MHD_NO;
    }
    return answer(http, line, &visit, method) ? MHD_YES : MHD_NO;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **own,
                           enum MHD_RequestTerminationCode cause)
{
    (void)own;
    (void)cause;
    lobby_end(&((struct http *)context)->lobby, &line_of(connection)->place);
}

/* Waking the loop takes locks that the loop needs, and these threads may lose their core at any
 * time. So the doorbell's thread does it. */
static void knock(void *context)
{
    CHECK(eventfd_write(((struct http *)context)->knocks, 1) == 0);
}

/* The loop */

/* Returns the socket, or -1 with errno set. */
static int listen_at(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 ||
        (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
         bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, LOBBY_PLACES) == 0))
        return fd;
    (void)close(fd);
    return -1;
}

/* At the first of the name's addresses that this host has. */
static int open_socket(const char *text, int *fd, struct cairn_error *err)
{
    struct addrinfo *found = NULL;
    struct address address;

    TRY(address_parse(text, &address, err));
    int rc = getaddrinfo(address.host, strrchr(text, ':') + 1,
                         &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (rc != 0)
        return error_set(err, CAIRN_IO, "cannot listen on %s: %s", text, gai_strerror(rc));
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next)
        if ((*fd = listen_at(each)) >= 0 || errno == EADDRINUSE)
            break;
    rc = *fd >= 0 ? 0 : error_from_errno(err, "cannot listen on %s", text);
    freeaddrinfo(found);
    return rc;
}

/* libmicrohttpd will not start without a certificate, though each guest gets one of its own. */
static struct MHD_Daemon *start_daemon(struct http *http, int fd)
{
    struct tls_pem pem = http->tls != NULL ? tls_pem_copy(http->tls) : (struct tls_pem){0};
    struct MHD_OptionItem secure[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, pem.certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, pem.key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_VERSIONS},
        {MHD_OPTION_END, 0, NULL},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_THREADS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_REQUEST_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, NULL},
        {http->tls != NULL ? MHD_OPTION_ARRAY : MHD_OPTION_END, 0, secure},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC |
                     (http->tls != NULL ? MHD_USE_TLS : 0);
    sigset_t signals = signal_mask_all();

    struct MHD_Daemon *daemon = MHD_start_daemon(
        flags, 0, on_accept, http, on_request, http, MHD_OPTION_ARRAY, options,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http, MHD_OPTION_URI_LOG_CALLBACK,
        on_first_line, NULL, MHD_OPTION_NOTIFY_COMPLETED, on_request_end, http, MHD_OPTION_END);
    signal_mask_restore(&signals);
    tls_pem_free(&pem);
    return daemon;
}

static int start(struct http *http, void (*wake)(void *context), void *context,
                 struct cairn_error *err)
{
    int fd = -1;

    tls_log_only_refusals(http->tls);
    http->knocks = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    TRY(doorbell_open(http->knocks, wake, context, &http->doorbell, err));
    TRY(open_socket(http->self->http_address, &fd, err));
    http->daemon = start_daemon(http, fd);
    if (http->daemon == NULL)
        return error_set(err, CAIRN_IO,
                         "cannot serve HTTP at %s: libmicrohttpd has no thread, or cannot use the "
                         "node's key",
                         http->self->http_address);
    return 0;
}

int http_open(const struct config *config, int self, void (*wake)(void *context), void *context,
              struct http **opened, struct cairn_error *err)
{
    const struct node_config *node = &config->nodes[self];

    *opened = NULL;
    if (node->http_address[0] == '\0')
        return 0;

    struct http *http = must_calloc(1, sizeof *http);
    http->config = config;
    http->self = node;
    http->knocks = -1;
    lobby_init(&http->lobby);
    desk_init(&http->desk, (struct desk_rules){.starts_per_step = ERRANDS_PER_STEP,
                                               .finish_within_ms = ERRAND_PATIENCE_MS});
    desk_init(&http->webhdfs_desk,
              (struct desk_rules){RELAYS_PER_TURN, RELAY_PATIENCE_MS, knock, http});
    if (tls_open_node(config, self, &http->tls, err) != 0 || start(http, wake, context, err) != 0) {
        http_close(http);
        return (int)err->code;
    }
    LOG_INFO(node->id, "serving probes, metrics and the page at http%s://%s/",
             http->tls != NULL ? "s" : "", node->http_address);
    *opened = http;
    return 0;
}

void http_step(struct http *http, struct node *node, struct service *service)
{
    if (http == NULL)
        return;
    trend_step(&http->trend, node, service_meter(service));
    (void)desk_step(&http->desk, (struct premises){node, service, .trend = &http->trend});
}

bool http_relay(struct http *http, struct gateway *gateway)
{
    if (http == NULL)
        return false;
    if (!doorbell_is_armed(http->doorbell)) {
        (void)eventfd_read(http->knocks, &(eventfd_t){0});
        doorbell_arm(http->doorbell);
    }
    return desk_step(&http->webhdfs_desk, (struct premises){.gateway = gateway});
}

void http_close(struct http *http)
{
    if (http == NULL)
        return;
    desk_close(&http->desk);
    desk_close(&http->webhdfs_desk);
    MHD_stop_daemon(http->daemon);
    if (http->doorbell != NULL)
        doorbell_close(http->doorbell);
    (void)close(http->knocks);
    desk_free(&http->desk);
    desk_free(&http->webhdfs_desk);
    lobby_free(&http->lobby);
    tls_close(http->tls);
    free(http);
}
