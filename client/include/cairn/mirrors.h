/* Keeping a subtree of one cluster in another. Part of cairn.h. The client of each cluster must be
 * its superuser. */
#ifndef CAIRN_MIRRORS_H
#define CAIRN_MIRRORS_H

#include "feed.h"
#include "scans.h"

struct cairn_mirror_request {
    struct cairn *source;
    const char *source_path;
    const char *path; /* Default: the same. Missing ancestors are made with the mode 0700. */
    bool replace;     /* Go ahead though the path holds a tree, or a mirror of something else. */
    bool once;        /* Return on reaching the source's present. */
    /* As `once`, and then compare all of the two trees at that txid, and mend the copy. A mirror
     * that is running waits meanwhile. */
    bool validate;
};

struct cairn_mirror_progress {
    struct cairn_position position; /* In the source. The copy holds it durably. */
    bool is_partial;                /* It has a part of the transaction after that. */
    uint64_t events;                /* Applied by this call so far. */
    /* Found by validating since the last report, with whole paths. CAIRN_CREATED was missing. */
    const struct cairn_difference *differences;
    size_t difference_count;
    const struct cairn_error *setback; /* If not NULL: what it has met, and is getting over. */
};

/* Returns false to stop the mirror, which then succeeds. */
typedef bool cairn_mirror_fn(void *context, const struct cairn_mirror_progress *progress);

/* How the message starts if the source is found unfit, before the target is changed. */
#define CAIRN_SOURCE_FAILED "the source"

/* Blocks, and reports after each batch and at least every few seconds. It goes on from where the
 * copy is, so it can be stopped in any way. Without `once` or `validate` it waits for a cluster
 * that is down. It fails with CAIRN_LEASE_EXPIRED if another process takes over, and with
 * CAIRN_NOT_FOUND once the copy is promoted. */
int cairn_run_mirror(struct cairn *target, const struct cairn_mirror_request *request,
                     void *context, cairn_mirror_fn *on_progress, struct cairn_error *err);

struct cairn_promote_mirror_request {
    const char *path;
    bool force; /* Even while it is owed a listing or is partial, and so is of no one txid. */
    struct cairn *source; /* If set: the mirror's subscription there is dropped, if it answers. */
};

/* Makes the copy an ordinary tree. `reached` may be NULL, and gets its `position` and
 * `is_partial`. */
int cairn_promote_mirror(struct cairn *target, const struct cairn_promote_mirror_request *request,
                         struct cairn_mirror_progress *reached, struct cairn_error *err);

struct cairn_mirror {
    const char *path;
    const char *source_cluster;
    const char *source_path;
    struct cairn_position position;
    bool is_partial; /* It has a part of the transaction after that. */
    uint64_t heard_ms;
};

struct cairn_mirrors {
    const struct cairn_mirror *mirrors;
    size_t count;
};

typedef void cairn_mirrors_fn(void *context, const struct cairn_error *err,
                              const struct cairn_mirrors *mirrors);

int cairn_list_mirrors(struct cairn *client, struct cairn_mirrors **result,
                       struct cairn_error *err);

#endif
