/* A Watch that goes on across broken calls, with no gap and no repeat. */
#ifndef CLIENT_WATCHER_H
#define CLIENT_WATCHER_H

#include "client/follow.h"

#define CLUSTER_ID_SIZE (36 + 1)

/* Embedded in its owner. All zeros but for the first part to begin with. */
struct watcher {
    /* Gets each page, which has a position. It may change the page. */
    enum progress (*deliver)(struct watcher *watcher, Pb__Changes *page);
    uint64_t partial_events; /* Of the transaction after the position, which the owner has. */

    struct follow follow;
    Pb__WatchRequest *request;
    Pb__FeedPosition position;
    char cluster_id[CLUSTER_ID_SIZE]; /* From the first page on. */
    uint64_t repeats;                 /* Events that this attempt has yet to send again. */
};

/* The request's subscription is the owner's business. */
int watcher_run(struct watcher *watcher, struct cairn *client,
                const struct cairn_watch_request *request, bool audit, struct cairn_error *err);

/* Finds out whether such a watch could start now, and leaves the cluster's id and the present
 * position in `watcher`. */
int watcher_probe(struct watcher *watcher, struct cairn *client,
                  const struct cairn_watch_request *request, struct cairn_error *err);

#endif
