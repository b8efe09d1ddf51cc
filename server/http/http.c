#include "server/http/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/logger.h"
#include "base/signal_mask.h"
#include "config/address.h"
#include "server/http/routes.h"

#define MAX_CONNECTIONS 128U
#define MAX_CONNECTIONS_PER_ADDRESS 32U
#define MAX_REQUEST_BYTES (128 * KIB) /* The longest path, with each byte escaped. */
#define IDLE_TIMEOUT_S 20U
#define LOW_PRIORITY 10
#define TLS_VERSIONS "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

struct http {
    const struct config *config;
    const struct node_config *self;
    struct tls *tls; /* Its own, so that the loop never waits for this one's lock. */
    struct MHD_Daemon *daemon;
    struct desk desk;
    struct trend trend;
};

/* libmicrohttpd's threads */

/* This runs on the thread that starts the others, and they inherit its priority. */
static enum MHD_Result on_accept(void *context, const struct sockaddr *address, socklen_t size)
{
    const struct http *http = context;

    (void)size;
    (void)setpriority(PRIO_PROCESS, (id_t)gettid(), LOW_PRIORITY);
    return config_trusts(http->config, address) ? MHD_YES : MHD_NO;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **guest,
                          enum MHD_ConnectionNotificationCode event)
{
    const struct http *http = context;

    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *guest = guest_create(connection, http->tls);
    else
        guest_destroy(*guest);
}

/* It is called for the headers, for each part of a body, and at the end. An answer before the end
 * closes the connection. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body,
                                  size_t *body_size, /* NOLINT(readability-non-const-parameter) */
                                  void **has_begun)
{
    struct http *http = context;
    struct visit visit = {.config = http->config,
                          .self = http->self,
                          .tls = http->tls,
                          .desk = &http->desk,
                          .connection = connection,
                          .path = path};

    (void)version;
    (void)body;
    if (*has_begun == NULL && method_only_reads(method)) {
        *has_begun = http;
        return MHD_YES;
    }
    if (*body_size > 0)
        return MHD_NO;
    struct guest *guest =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    return routes_answer(&visit, guest, method) ? MHD_YES : MHD_NO;
}

/* The loop */

/* Returns the socket, or -1 with errno set. */
static int listen_at(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 ||
        (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
         bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, MAX_CONNECTIONS) == 0))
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
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_PER_ADDRESS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_REQUEST_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, NULL},
        {http->tls != NULL ? MHD_OPTION_ARRAY : MHD_OPTION_END, 0, secure},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC |
                     (http->tls != NULL ? MHD_USE_TLS : 0);
    sigset_t signals = signal_mask_all();

    struct MHD_Daemon *daemon =
        MHD_start_daemon(flags, 0, on_accept, http, on_request, http, MHD_OPTION_ARRAY, options,
                         MHD_OPTION_NOTIFY_CONNECTION, on_connection, http, MHD_OPTION_END);
    signal_mask_restore(&signals);
    tls_pem_free(&pem);
    return daemon;
}

static int start(struct http *http, struct cairn_error *err)
{
    int fd = -1;

    tls_log_only_refusals(http->tls);
    TRY(open_socket(http->self->http_address, &fd, err));
    http->daemon = start_daemon(http, fd);
    if (http->daemon == NULL)
        return error_set(err, CAIRN_IO,
                         "cannot serve HTTP at %s: libmicrohttpd has no thread, or cannot use the "
                         "node's key",
                         http->self->http_address);
    return 0;
}

int http_open(const struct config *config, int self, struct http **opened, struct cairn_error *err)
{
    const struct node_config *node = &config->nodes[self];

    *opened = NULL;
    if (node->http_address[0] == '\0')
        return 0;

    struct http *http = must_calloc(1, sizeof *http);
    http->config = config;
    http->self = node;
    desk_init(&http->desk);
    if (tls_open_node(config, self, &http->tls, err) != 0 || start(http, err) != 0) {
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
    desk_step(&http->desk, (struct premises){node, service, &http->trend});
}

void http_close(struct http *http)
{
    if (http == NULL)
        return;
    desk_close(&http->desk);
    MHD_stop_daemon(http->daemon);
    desk_free(&http->desk);
    tls_close(http->tls);
    free(http);
}
