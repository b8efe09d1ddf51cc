#include "tests/faults/relay.h"

#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/check.h"

#define MAX_CONNECTIONS 32
#define POLL_MS 10

struct relay {
    struct sockaddr_in server;
    size_t break_bytes;
    int listener;
    /* In pairs: a client's socket, and then its server's. A closed one is -1. */
    struct pollfd ends[2 * MAX_CONNECTIONS];
    size_t received[2 * MAX_CONNECTIONS];
    size_t end_count;
    bool has_broken;

    pthread_t thread;
    atomic_bool must_finish;
};

static struct sockaddr_in address_of(const struct port *port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port->number),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static void admit(struct relay *relay)
{
    int client = accept4(relay->listener, NULL, NULL, SOCK_CLOEXEC);

    if (client < 0)
        return;
    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(server >= 0 && relay->end_count < COUNT_OF(relay->ends));
    CHECK(connect(server, (struct sockaddr *)&relay->server, sizeof relay->server) == 0);
    relay->ends[relay->end_count++] = (struct pollfd){.fd = client, .events = POLLIN};
    relay->ends[relay->end_count++] = (struct pollfd){.fd = server, .events = POLLIN};
}

static void close_end(struct pollfd *end)
{
    if (end->fd >= 0)
        close(end->fd);
    *end = (struct pollfd){.fd = -1};
}

static void pass_on(struct relay *relay, size_t from)
{
    struct pollfd *other = &relay->ends[from ^ 1];
    char data[64 * KIB];
    ssize_t size = read(relay->ends[from].fd, data, sizeof data);

    if (size > 0 && send(other->fd, data, (size_t)size, MSG_NOSIGNAL) == size) {
        relay->received[from] += (size_t)size;
        if (relay->has_broken || from % 2 == 0 || relay->received[from] < relay->break_bytes)
            return;
        relay->has_broken = true;
    }
    close_end(&relay->ends[from]);
    close_end(other);
}

static void *run(void *context)
{
    struct relay *relay = context;

    while (!relay->must_finish) {
        admit(relay);
        if (poll(relay->ends, relay->end_count, POLL_MS) <= 0)
            continue;
        for (size_t i = 0; i < relay->end_count; i++)
            if (relay->ends[i].revents != 0)
                pass_on(relay, i);
    }
    return NULL;
}

struct relay *relay_start(const struct port *from, const struct port *to, size_t break_bytes)
{
    struct relay *relay = must_calloc(1, sizeof *relay);
    struct sockaddr_in address = address_of(from);

    relay->server = address_of(to);
    relay->break_bytes = break_bytes;
    relay->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    CHECK(relay->listener >= 0);
    CHECK(setsockopt(relay->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
    CHECK(bind(relay->listener, (struct sockaddr *)&address, sizeof address) == 0);
    CHECK(listen(relay->listener, MAX_CONNECTIONS) == 0);
    CHECK(pthread_create(&relay->thread, NULL, run, relay) == 0);
    return relay;
}

bool relay_finish(struct relay *relay)
{
    relay->must_finish = true;
    CHECK(pthread_join(relay->thread, NULL) == 0);
    for (size_t i = 0; i < relay->end_count; i++)
        close_end(&relay->ends[i]);
    close(relay->listener);
    bool has_broken = relay->has_broken;
    free(relay);
    return has_broken;
}
