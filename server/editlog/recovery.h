/* Finding out what the log holds after a stop of any kind. Private to the log. */
#ifndef SERVER_EDITLOG_RECOVERY_H
#define SERVER_EDITLOG_RECOVERY_H

#include "server/editlog/writer.h"

/* Damage to batches that the store already holds. All zeros is none. */
struct loss {
    uint64_t serial; /* Of the segment. */
    uint64_t txid;   /* The log can be read from here on. */
};

struct recovery {
    struct loss loss;
    struct position last;
    uint64_t end_offset; /* In the last segment. */
    uint64_t committed_txid;
    bool has_base;
    bool has_torn_tail;
};

/* Fills `segments`, and the bounds of `writer`, whose directory is set. Checks every segment's
 * header, and every batch in the segments from the one that holds `base`. All that it finds is
 * synced. */
int recover_log(struct writer *writer, struct segments *segments, struct position base,
                struct recovery *recovery, struct cairn_error *err);

/* Erases a torn tail and the files outside the bounds, and readies `writer`. */
int settle_log(struct writer *writer, const struct recovery *recovery, struct cairn_error *err);

#endif
