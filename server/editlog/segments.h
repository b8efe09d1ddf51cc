/* The segments that make up the log, and the file `bounds`, which names the first and the last.
 * Private to the log.
 *
 * (1) Serials rise by one. A file outside the bounds is left over, and means nothing.
 * (2) A segment is synced before the next joins the bounds, so only the last can be torn.
 * (3) Nothing is cut in place. To drop the end of the log, a new segment starts at the cut, and
 *     hides what older ones hold beyond it. */
#ifndef SERVER_EDITLOG_SEGMENTS_H
#define SERVER_EDITLOG_SEGMENTS_H

#include "server/editlog/segment.h"

struct bounds {
    uint64_t first_serial, last_serial;
};

int bounds_read(const char *directory, struct bounds *bounds, struct cairn_error *err);
int bounds_write(const char *directory, struct bounds bounds, struct cairn_error *err);

/* Oldest first. */
struct segments {
    struct segment *items;
    size_t count, capacity;
};

void segments_add(struct segments *segments, struct segment segment);
void segments_drop_oldest(struct segments *segments, size_t count);

/* The one that holds, or will hold, the batch after `txid`; NULL if that is before them all. */
const struct segment *segments_find(const struct segments *segments, uint64_t txid);

/* The txid at which later segments take over from this one; UINT64_MAX for the last. */
uint64_t segments_end_of(const struct segments *segments, const struct segment *segment);

static inline struct segment *segments_last(const struct segments *segments)
{
    return &segments->items[segments->count - 1];
}

#endif
