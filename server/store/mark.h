/* The state of the rows at the end of a batch. */
#ifndef SERVER_STORE_MARK_H
#define SERVER_STORE_MARK_H

#include "server/position.h"

struct mark {
    struct position position;
    uint64_t digest; /* The sum of the hashes of all rows. */
};

#define MARK_SIZE (POSITION_SIZE + 8)

static inline uint8_t *put_mark(uint8_t *to, struct mark mark)
{
    return put_u64(put_position(to, mark.position), mark.digest);
}

static inline struct mark take_mark(struct reader *reader)
{
    struct mark mark;

    mark.position = take_position(reader);
    mark.digest = take_u64(reader);
    return mark;
}

#endif
