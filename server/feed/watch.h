/* One slice of a watch: the page that it fills, and the request's filters. Private to the feed. */
#ifndef SERVER_FEED_WATCH_H
#define SERVER_FEED_WATCH_H

#include "server/feed/feed.h"
#include "server/operations/pattern.h"

#define EVENT_COST 4

struct watch {
    struct call *call;
    const Pb__WatchRequest *request;
    struct follower *follower;
    struct bytes root; /* A checked path. */
    struct pattern pattern;
    uint32_t kinds, fields; /* A bit for each that passes. */
    uuid_t skipped_origin;

    Pb__Changes *page;
    size_t page_bytes; /* About. */
};

static inline uint32_t bit_of(unsigned number)
{
    return (uint32_t)1 << number;
}

/* watch.c */

Pb__Event *watch_add_event(struct watch *watch, Pb__Event__Kind kind, uint64_t txid);

/* Counts an event that is filled in toward the page's size. */
void watch_weigh_event(struct watch *watch, const Pb__Event *event);

/* Is all that the mirror holds left out, for where it comes from? `mirror` may be NULL. */
bool watch_skips(const struct watch *watch, const Edit__Mirror *mirror);

/* Time to end the page, unless a transaction is under way. */
bool watch_is_full(const struct watch *watch);

/* changes.c: adds events for the log up to `end_txid`, a batch's last, until the page is full.
 * Returns CALL_WAIT while the log is being fetched. */
int changes_add(struct watch *watch, uint64_t end_txid);

/* listing.c: adds what is owed, as of the call's view, until the page is full. Clears the debt when
 * it is all there. */
int listing_add(struct watch *watch);

/* Fails if all of the watched path has come from the origin that is to be left out. */
int listing_check_origin(struct watch *watch);

#endif
