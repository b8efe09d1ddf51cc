/* The sections of an image that hold what Cairn does not offer, or cannot take over. */
#ifndef SERVER_IMPORT_FEATURES_H
#define SERVER_IMPORT_FEATURES_H

#include "server/import/fsimage.h"
#include "server/import/obstacles.h"

/* All zeros is none. */
struct snapshottable {
    uint64_t *ids; /* Owned, and in order. */
    size_t count;
};

bool snapshottable_has(const struct snapshottable *snapshottable, uint64_t id);

/* Reports snapshots, tokens, caching and policies of erasure coding. */
int features_read(const struct fsimage *image, struct obstacles *obstacles,
                  struct snapshottable *snapshottable, struct cairn_error *err);

#endif
