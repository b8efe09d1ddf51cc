/* What a watch may see of one batch, by the paths and the access that the batch itself names.
 * Private to the feed. */
#ifndef SERVER_FEED_SCOPE_H
#define SERVER_FEED_SCOPE_H

#include "server/feed/watch.h"

enum standing {
    OUT_OF_VIEW,
    ABOVE_ROOT, /* The watched path passes through it. */
    IN_VIEW,
};

struct scope {
    struct watch *watch;
    const Edit__Batch *shared;
    struct way *ways; /* By the batch's numbers for its directories. */
    uint8_t *rights;  /* By index of access: those worked out so far. */
};

/* It lives in the call's arena. */
void scope_open(struct scope *scope, struct watch *watch, const Edit__Batch *shared);

/* `entry` may be NULL. */
enum standing scope_standing(const struct scope *scope, const Edit__Entry *entry);

/* Does it lie below an inode whose listing is owed? */
bool scope_is_unlisted(const struct scope *scope, const Edit__Entry *entry);

struct access scope_access(const struct scope *scope, uint32_t index);
bool scope_allows(struct scope *scope, uint32_t access_index, unsigned rights);

#endif
