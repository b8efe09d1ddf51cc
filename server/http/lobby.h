/* The HTTP port's open connections, and which of them gives way to a new one.
 *
 * A newcomer to a full port takes the place of whoever has kept the port waiting longest, so
 * connections that are idle, or that trickle, hold only room that nobody wants. One that is being
 * answered stays. WebHDFS may have only part of the room, so it never keeps out a probe.
 * For any thread. */
#ifndef SERVER_HTTP_LOBBY_H
#define SERVER_HTTP_LOBBY_H

#include <netinet/in.h>
#include <pthread.h>
#include <stdbool.h>

#define LOBBY_PLACES 512U
#define LOBBY_PLACES_PER_ADDRESS 128U
#define LOBBY_WEBHDFS_PLACES 384U
#define LOBBY_WEBHDFS_PLACES_PER_ADDRESS 96U

enum place_state {
    PLACE_WAITING, /* For its client to send a request, or to take a short answer. */
    PLACE_ANSWERING,
    PLACE_WEBHDFS, /* Until the answer has been sent, however long it is. */
    PLACE_EVICTED, /* Its socket is shut down. */
};

struct lobby_place {
    int fd; /* Borrowed, and open until lobby_leave. */
    struct in6_addr ip;

    /* The lobby's. */
    enum place_state state;
    struct lobby_place *prev, *next;
};

struct lobby {
    pthread_mutex_t lock;
    struct lobby_place *places; /* In the order in which they began to wait. None is evicted. */
};

void lobby_init(struct lobby *lobby);
void lobby_free(struct lobby *lobby);

/* If nobody else can give way, the newcomer does. */
void lobby_enter(struct lobby *lobby, struct lobby_place *place);
void lobby_leave(struct lobby *lobby, struct lobby_place *place);

/* A request has come. Returns false if the place has been lost. */
bool lobby_begin(struct lobby *lobby, struct lobby_place *place);

/* The request that has begun is for WebHDFS. Returns false if that has its share already. */
bool lobby_begin_webhdfs(struct lobby *lobby, struct lobby_place *place);

void lobby_end(struct lobby *lobby, struct lobby_place *place);

#endif
