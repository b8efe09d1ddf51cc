/* The listings that a watch owes its reader. */
#ifndef SERVER_FEED_DEBT_H
#define SERVER_FEED_DEBT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros owes nothing. */
struct debt {
    uint64_t txid; /* As a FeedPosition's owed_txid. */
    bool is_all;   /* The whole of the watched path. */
    uint64_t *ids; /* Otherwise these inodes and all below them, in rising order. */
    size_t count, capacity;

    /* While it is being paid */
    size_t begun_count;
    bool is_in_listing;
};

/* Leaves all zeros. */
void debt_free(struct debt *debt);

/* `txid` is of the change that calls for it. Too many inodes become the whole. */
void debt_add(struct debt *debt, uint64_t txid, uint64_t id);
void debt_add_all(struct debt *debt, uint64_t txid);

bool debt_has(const struct debt *debt, uint64_t id);

#endif
