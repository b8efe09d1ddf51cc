/* The lines of a node's log that tell of changes in its cluster. */
#ifndef SERVER_NODE_NEWS_H
#define SERVER_NODE_NEWS_H

#include "server/replication/replica.h"

/* What has been told. All zeros to begin with. */
struct news {
    uint64_t epoch;
    struct membership membership;
    bool is_dismissed;
    uint64_t next_stranger_warning_ms;
};

void news_step(struct news *news, const struct replica *replica);

/* `from` has sent a message that the replica did not accept. */
void news_of_stranger(struct news *news, const struct replica *replica, int from);

#endif
