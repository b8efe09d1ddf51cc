/* Reads on other threads. When a caller's turn starts with enough plain reads, and other callers
 * are waiting, the loop lends them to a reader as an errand and goes on. The caller is out of line
 * until the errand is back, so its requests still start in order, and its replies are still paced.
 *
 * An errand shares nothing that changes, but for the overlays, which it reads without a lock. It
 * has its own view, taken as the loop would have taken it, and its own cache. Private to the
 * service. */
#ifndef SERVER_SERVICE_READERS_H
#define SERVER_SERVICE_READERS_H

#include "server/operations/user.h"
#include "server/service/service.h"

/* All zeros lends nothing. */
struct readers {
    struct read_errand *errands; /* In the order of use, so that the same few caches stay warm. */
    size_t errand_count;
    size_t least_cost;
};

/* No job may be running. */
void readers_free(struct readers *readers);

/* Lends the caller's next requests, the first of which has been admitted, if that is worth while.
 * Their cost is charged when they are back. */
bool readers_lend(struct service *service, struct caller *caller, const struct user *user);

/* Takes back whatever it has lent of the caller's, unanswered. That may wait for one errand. */
void readers_forget(struct caller *caller);

#endif
