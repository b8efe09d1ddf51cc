/* What is left of a log that may be damaged anywhere. It is only read.
 *
 * Neither the bounds nor a segment's header is needed: each batch names the one before it by its
 * checksum, and the serials say which of two ends was dropped for the other. */
#ifndef SERVER_EDITLOG_REMAINS_H
#define SERVER_EDITLOG_REMAINS_H

#include "server/editlog/segments.h"

/* The batch lasts for the call. */
typedef int batch_fn(void *context, const struct batch *batch, struct cairn_error *err);

struct remains {
    const char *directory; /* Borrowed. */
    struct segments segments;
    uint64_t highest_txid; /* That anything sound in them names. */
};

struct remains_work {
    void (*note_damage)(void *context, const struct cairn_error *damage);
    void *context;
};

/* Reads every segment. Damage is no failure. Call remains_close whatever happens. */
int remains_open(struct remains *remains, const char *directory, struct remains_work work,
                 struct cairn_error *err);
void remains_close(struct remains *remains);

/* Moves `position` on for as long as a sound batch follows it. `visit` may be NULL. */
int remains_follow(const struct remains *remains, struct position *position, void *context,
                   batch_fn *visit, struct cairn_error *err);

/* Visits the sound batches of one segment, past any damage, and then fails if there was some. */
int remains_visit(const char *path, void *context, batch_fn *visit, struct cairn_error *err);

#endif
