#include "server/http/lobby.h"

#include <sys/socket.h>
#include <utlist.h>

#include "base/check.h"

struct head_count {
    unsigned places, webhdfs_places;
    struct lobby_place *longest_waiting;
};

void lobby_init(struct lobby *lobby)
{
    *lobby = (struct lobby){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void lobby_free(struct lobby *lobby)
{
    CHECK(lobby->places == NULL);
    pthread_mutex_destroy(&lobby->lock);
}

/* Of one address, or of all if `ip` is NULL. */
static struct head_count count_heads(const struct lobby *lobby, const struct in6_addr *ip)
{
    struct head_count count = {0};
    struct lobby_place *place;

    DL_FOREACH (lobby->places, place) {
        if (ip != NULL && !IN6_ARE_ADDR_EQUAL(ip, &place->ip))
            continue;
        count.places++;
        count.webhdfs_places += place->state == PLACE_WEBHDFS;
        if (count.longest_waiting == NULL && place->state == PLACE_WAITING)
            count.longest_waiting = place;
    }
    return count;
}

/* The connection's own thread then finds it ended, and closes it. */
static void evict_beyond(struct lobby *lobby, const struct in6_addr *ip, unsigned limit)
{
    struct head_count count = count_heads(lobby, ip);

    if (count.places <= limit)
        return;
    CHECK(count.longest_waiting != NULL);
    DL_DELETE(lobby->places, count.longest_waiting);
    count.longest_waiting->state = PLACE_EVICTED;
    (void)shutdown(count.longest_waiting->fd, SHUT_RDWR);
}

void lobby_enter(struct lobby *lobby, struct lobby_place *place)
{
    pthread_mutex_lock(&lobby->lock);
    place->state = PLACE_WAITING;
    DL_APPEND(lobby->places, place);
    evict_beyond(lobby, &place->ip, LOBBY_PLACES_PER_ADDRESS);
    evict_beyond(lobby, NULL, LOBBY_PLACES);
    pthread_mutex_unlock(&lobby->lock);
}

void lobby_leave(struct lobby *lobby, struct lobby_place *place)
{
    pthread_mutex_lock(&lobby->lock);
    if (place->state != PLACE_EVICTED)
        DL_DELETE(lobby->places, place);
    pthread_mutex_unlock(&lobby->lock);
}

bool lobby_begin(struct lobby *lobby, struct lobby_place *place)
{
    pthread_mutex_lock(&lobby->lock);
    bool is_held = place->state != PLACE_EVICTED;
    if (is_held)
        place->state = PLACE_ANSWERING;
    pthread_mutex_unlock(&lobby->lock);
    return is_held;
}

bool lobby_begin_webhdfs(struct lobby *lobby, struct lobby_place *place)
{
    pthread_mutex_lock(&lobby->lock);
    CHECK(place->state == PLACE_ANSWERING);
    bool has_room =
        count_heads(lobby, NULL).webhdfs_places < LOBBY_WEBHDFS_PLACES &&
        count_heads(lobby, &place->ip).webhdfs_places < LOBBY_WEBHDFS_PLACES_PER_ADDRESS;
    if (has_room)
        place->state = PLACE_WEBHDFS;
    pthread_mutex_unlock(&lobby->lock);
    return has_room;
}

void lobby_end(struct lobby *lobby, struct lobby_place *place)
{
    pthread_mutex_lock(&lobby->lock);
    if (place->state != PLACE_EVICTED) {
        place->state = PLACE_WAITING;
        DL_DELETE(lobby->places, place);
        DL_APPEND(lobby->places, place);
    }
    pthread_mutex_unlock(&lobby->lock);
}
