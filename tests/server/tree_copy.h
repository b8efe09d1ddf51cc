/* A copy of a tree, kept from a watch's events by the rule that cairn.proto gives. */
#ifndef TESTS_SERVER_TREE_COPY_H
#define TESTS_SERVER_TREE_COPY_H

#include "tests/server/requests.h"

/* All zeros but for `trial` is an empty one. It lives in the trial's arena. */
struct tree_copy {
    struct trial *trial;
    struct copied *entries;
    Pb__FeedPosition *position; /* NULL until the first page. */
    uint64_t last_txid;         /* Of any change. */
    uint64_t listings, unlisted_events;
};

/* Fails if a change comes twice or out of order. The page must last as long as the trial. */
void tree_copy_take(struct tree_copy *copy, const Pb__Changes *page);

/* For a copy that is made in another way: `event` is as a LISTED. */
void tree_copy_set(struct tree_copy *copy, const Pb__Event *event);

size_t tree_copy_count_below(const struct tree_copy *copy, const char *path);

static inline bool tree_copy_is_exact_at(const struct tree_copy *copy, uint64_t txid)
{
    return copy->position != NULL && copy->position->txid >= txid && copy->position->owed_txid == 0;
}

enum ignored {
    IGNORE_IDS = 1,
    IGNORE_DIRECTORY_TIMES = 2, /* A reader that cannot list one hears of none of its entries. */
};

/* Paths count from each one's top. */
void assert_copies_equal(const struct tree_copy *copy, const char *top,
                         const struct tree_copy *truth, const char *true_top, unsigned ignored);

#endif
