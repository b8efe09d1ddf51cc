/* Socket addresses, which grpc deals in only as text. */
#include <arpa/inet.h>
#include <errno.h>
#include <grpc/support/alloc.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "proto/rpc_private.h"

/* Returns 0 or an errno. */
static int add_bound(struct rpc_listeners *sockets, const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const int on = 1;

    if (fd < 0)
        return errno;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, address->ai_addr, address->ai_addrlen) != 0) {
        int failure = errno;
        (void)close(fd);
        return failure;
    }
    sockets->fds[sockets->count++] = fd;
    return 0;
}

static int resolve(const char *address, struct addrinfo **found, struct cairn_error *err)
{
    const char *colon = strrchr(address, ':');
    char host[NI_MAXHOST];

    if (colon == NULL)
        return error_set(err, CAIRN_IO, "cannot listen on %s: it is not HOST:PORT", address);
    int brackets = address[0] == '[' && colon[-1] == ']';
    (void)snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets,
                   address + brackets);
    int failure =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    if (failure != 0)
        return error_set(err, CAIRN_IO, "cannot listen on %s: %s", address, gai_strerror(failure));
    return CAIRN_OK;
}

static bool is_repeated(const struct addrinfo *first, const struct addrinfo *address)
{
    for (; first != address; first = first->ai_next)
        if (bytes_equal(bytes_of(first->ai_addr, first->ai_addrlen),
                        bytes_of(address->ai_addr, address->ai_addrlen)))
            return true;
    return false;
}

void rpc_listeners_close(struct rpc_listeners *listeners)
{
    while (listeners->count > 0)
        (void)close(listeners->fds[--listeners->count]);
}

static int fail_to_listen(const char *address, int failure, struct rpc_listeners *sockets,
                          struct cairn_error *err)
{
    rpc_listeners_close(sockets);
    errno = failure;
    return error_from_errno(err, "cannot listen on %s", address);
}

/* A name may have addresses that this host lacks, but none that another process holds. */
static int bind_all(const char *address, struct rpc_listeners *sockets, struct cairn_error *err)
{
    struct addrinfo *found = NULL;
    int failure = 0;

    sockets->count = 0;
    TRY(resolve(address, &found, err));
    for (struct addrinfo *each = found;
         each != NULL && failure != EADDRINUSE && sockets->count < COUNT_OF(sockets->fds);
         each = each->ai_next)
        if (!is_repeated(found, each))
            failure = add_bound(sockets, each);
    freeaddrinfo(found);
    if (sockets->count > 0 && failure != EADDRINUSE)
        return CAIRN_OK;
    return fail_to_listen(address, failure, sockets, err);
}

int rpc_check_bindable(const char *address, struct cairn_error *err)
{
    struct rpc_listeners sockets;

    TRY(bind_all(address, &sockets, err));
    rpc_listeners_close(&sockets);
    return CAIRN_OK;
}

int rpc_listen(const char *address, struct rpc_listeners *listeners, struct cairn_error *err)
{
    TRY(bind_all(address, listeners, err));
    for (size_t i = 0; i < listeners->count; i++)
        if (listen(listeners->fds[i], INT_MAX) != 0) /* The kernel cuts it to its limit. */
            return fail_to_listen(address, errno, listeners, err);
    return CAIRN_OK;
}

/* `uri` is "ipv4:10.0.0.1:80" or "ipv6:%5B::1%5D:80", where a zone may follow the address. */
static bool parse_peer(char *uri, struct sockaddr_storage *address)
{
    struct sockaddr_in *ipv4 = (struct sockaddr_in *)address;
    struct sockaddr_in6 *ipv6 = (struct sockaddr_in6 *)address;
    const char *last_colon = strrchr(uri, ':');
    const char *scheme = strsep(&uri, ":");
    uint64_t port = 0;

    *address = (struct sockaddr_storage){0};
    if (last_colon == NULL || !text_to_number(last_colon + 1, &port))
        return false;
    if (strcmp(scheme, "ipv4") == 0) {
        ipv4->sin_family = AF_INET;
        ipv4->sin_port = htons((uint16_t)port);
        return inet_pton(AF_INET, strsep(&uri, ":"), &ipv4->sin_addr) == 1;
    }
    if (strcmp(scheme, "ipv6") == 0) {
        uri += strncmp(uri, "%5B", 3) == 0 ? 3 : strspn(uri, "[");
        ipv6->sin6_family = AF_INET6;
        ipv6->sin6_port = htons((uint16_t)port);
        return inet_pton(AF_INET6, strsep(&uri, "%]"), &ipv6->sin6_addr) == 1;
    }
    return false;
}

bool rpc_peer_address(grpc_call *call, struct sockaddr_storage *address)
{
    char *uri = grpc_call_get_peer(call);
    bool parsed = parse_peer(uri, address);

    gpr_free(uri);
    return parsed;
}
