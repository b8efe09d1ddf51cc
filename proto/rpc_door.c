/* Lets connections into a TLS port a few at a time.
 *
 * Handshakes run on the loop's thread, and each takes about a millisecond. grpc would accept all
 * that wait and do theirs at once, so the thousands of clients that follow a failover would cost
 * the new active its lease. So the port is ours, and the rest wait in the kernel's queue. */
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "proto/rpc_private.h"

/* A newcomer holds a place until its first call, or for this long. */
#define PLACES 16
#define PLACE_MS 25

/* grpc_core::TcpServerFdHandler, which is how grpc takes a socket that was accepted elsewhere. It
 * has no C name, and the C API's grpc_server_add_channel_from_fd takes only plaintext. This is its
 * layout in the Itanium C++ ABI, where a virtual destructor has two slots. */
struct fd_handler {
    const struct {
        void (*destructors[2])(void);
        void (*handle)(struct fd_handler *self, int listener, int fd, grpc_byte_buffer *read_ahead);
    } * methods;
};

struct rpc_door {
    struct rpc_door *next;
    struct fd_handler *handler; /* grpc fills it in when the port is added, and owns it. */
    struct rpc_listeners listeners;
    uint64_t looked_ms;
    uint64_t taken_until_ms[PLACES]; /* A ring, with the oldest at `first`. */
    size_t first, taken;
};

int rpc_door_create(const char *address, struct rpc_door **door, struct cairn_error *err)
{
    struct rpc_listeners listeners;

    TRY(rpc_listen(address, &listeners, err));
    *door = must_malloc(sizeof **door);
    **door = (struct rpc_door){.listeners = listeners};
    return CAIRN_OK;
}

static void *copy_nothing(void *pointer)
{
    return pointer;
}

static void destroy_nothing(void *pointer)
{
    (void)pointer;
}

static int compare_pointers(void *a, void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

grpc_arg rpc_door_setting(struct rpc_door *door)
{
    static const grpc_arg_pointer_vtable borrowed = {copy_nothing, destroy_nothing,
                                                     compare_pointers};

    return (grpc_arg){.type = GRPC_ARG_POINTER,
                      .key = (char *)RPC_DOOR_ADDRESS,
                      .value.pointer = {(void *)&door->handler, &borrowed}};
}

void rpc_door_open(struct rpc_door *door, struct rpc_loop *loop)
{
    CHECK(door->handler != NULL);
    LL_PREPEND(loop->doors, door);
}

void rpc_door_close(struct rpc_door *door, struct rpc_loop *loop)
{
    LL_DELETE(loop->doors, door);
    rpc_listeners_close(&door->listeners);
    free(door);
}

void rpc_door_free_place(struct rpc_door *door)
{
    if (door->taken > 0) {
        door->first = (door->first + 1) % PLACES;
        door->taken--;
    }
}

/* As a client does that has waited too long, or a check that the port is open. */
static bool has_left(int fd)
{
    struct pollfd socket = {.fd = fd, .events = POLLRDHUP};

    return poll(&socket, 1, 0) == 1;
}

static void let_in(struct rpc_door *door, int listener, uint64_t now_ms)
{
    const int on = 1;

    for (int i = 0; i < PLACES && door->taken < PLACES; i++) {
        int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd < 0)
            return;
        if (has_left(fd)) {
            (void)close(fd);
            continue;
        }
        (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        door->taken_until_ms[(door->first + door->taken++) % PLACES] = now_ms + PLACE_MS;
        door->handler->methods->handle(door->handler, listener, fd, NULL);
    }
}

void rpc_tend_doors(struct rpc_loop *loop)
{
    uint64_t now_ms = clock_now_ms();
    struct rpc_door *door;

    LL_FOREACH (loop->doors, door) {
        if (door->looked_ms == now_ms)
            continue;
        door->looked_ms = now_ms;
        while (door->taken > 0 && door->taken_until_ms[door->first] <= now_ms)
            rpc_door_free_place(door);
        for (size_t i = 0; i < door->listeners.count; i++)
            let_in(door, door->listeners.fds[(now_ms + i) % door->listeners.count], now_ms);
    }
}
