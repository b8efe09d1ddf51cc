/* A place in the edit log: the end of a batch. All zeros is the start of the log. */
#ifndef SERVER_POSITION_H
#define SERVER_POSITION_H

#include "base/codec.h"

struct position {
    uint64_t txid;     /* Of the batch's last edit. */
    uint64_t epoch;    /* Of the active that wrote the batch. */
    uint64_t checksum; /* Of the batch, and through it of all before it. */
};

#define POSITION_SIZE ((size_t)24)

/* No cluster counts this far. A txid or an epoch that comes from outside has to be below it, so
 * that counting on from there cannot overflow. */
#define COUNTER_LIMIT ((uint64_t)1 << 62)

static inline bool position_is_possible(struct position position)
{
    return position.txid < COUNTER_LIMIT && position.epoch < COUNTER_LIMIT;
}

static inline bool position_equal(struct position a, struct position b)
{
    return a.txid == b.txid && a.epoch == b.epoch && a.checksum == b.checksum;
}

/* Would a log that ends at `a` win an election against one that ends at `b`? */
static inline bool position_is_after(struct position a, struct position b)
{
    return a.epoch != b.epoch ? a.epoch > b.epoch : a.txid > b.txid;
}

static inline uint8_t *put_position(uint8_t *to, struct position position)
{
    return put_u64(put_u64(put_u64(to, position.txid), position.epoch), position.checksum);
}

static inline struct position take_position(struct reader *reader)
{
    struct position position;

    position.txid = take_u64(reader);
    position.epoch = take_u64(reader);
    position.checksum = take_u64(reader);
    return position;
}

#endif
