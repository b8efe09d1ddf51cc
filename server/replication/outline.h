/* What the replica must know of the log without reading it: where it ends, and the epochs and the
 * memberships from the commit point on. */
#ifndef SERVER_REPLICATION_OUTLINE_H
#define SERVER_REPLICATION_OUTLINE_H

#include "server/editlog/batch.h"
#include "server/replication/membership.h"

/* A stretch of the log with one epoch and one membership. */
struct stretch {
    uint64_t after_txid;
    uint64_t epoch;
    struct membership membership;
};

struct outline {
    struct position last;
    struct stretch *stretches; /* Oldest first; never empty. */
    size_t count, capacity;
};

/* Starts anew, at a committed position. `outline` is all zeros, or in use. */
void outline_reset(struct outline *outline, struct position position,
                   const struct membership *membership);
void outline_free(struct outline *outline);

/* Fails, and changes nothing, if the batch has a list of members that cannot be used. */
int outline_append(struct outline *outline, const struct batch *batch, struct roster *roster,
                   struct cairn_error *err);
void outline_truncate(struct outline *outline, struct position position);

/* Forgets the stretches that end before `commit_txid`. */
void outline_commit(struct outline *outline, uint64_t commit_txid);

/* Does the log hold `txid`, which is above the commit point, as written in `epoch`? */
bool outline_holds(const struct outline *outline, uint64_t txid, uint64_t epoch);

/* A membership counts from when it is appended, committed or not. */
const struct membership *outline_membership(const struct outline *outline);

/* The one before it, or the same if that is committed. No older one can count again. */
const struct membership *outline_former_membership(const struct outline *outline);

#endif
