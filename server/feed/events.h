/* Turning one change of the log into what a watch shows of it, and owes for it. Private to the
 * feed. */
#ifndef SERVER_FEED_EVENTS_H
#define SERVER_FEED_EVENTS_H

#include "server/feed/scope.h"

struct occurrence {
    const Edit__Change *change;
    uint64_t txid;
    Edit__Kind lease_kind; /* Of a change to the same inode's lease that follows; else ENTRY. */
    bool is_old;           /* The reader has it already, and may be owed a listing for it. */
};

void events_add(struct scope *scope, const struct occurrence *occurrence);

#endif
