/* Writing a frozen overlay to the tree. Private to the store. */
#ifndef SERVER_STORE_FLUSH_H
#define SERVER_STORE_FLUSH_H

#include "server/store/overlay.h"
#include "server/store/pin.h"
#include "server/store/tree.h"

struct flush {
    struct tree *tree;
    const struct overlay *overlay;
    struct pins pins;
    size_t max_pages; /* LMDB keeps each page that a transaction changes in the heap. */

    /* Carried from one flush to the next. */
    struct mark mark; /* The tree's. */
    uint64_t span;    /* How many txids should fit in `max_pages`. */
};

/* Moves the tree on by one transaction: to the overlay's last mark, or to an earlier one if its
 * rows are scattered over too many pages. On any thread. */
int flush_run(struct flush *flush, struct cairn_error *err);

#endif
