/* A segment of a NameNode's edit log, read only as far as it takes to count its edits.
 *
 * It starts with the layout and a word of flags. Each record then has, highest byte first,
 *    u8   its operation; 255 in the padding at the end
 *    u32  the size of the rest
 *    u64  its txid
 *    ...
 *    u32  CRC-32 of all before
 *
 * A segment's first and last records only mark its ends, and change nothing. */
#ifndef SERVER_IMPORT_EDITS_H
#define SERVER_IMPORT_EDITS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct edits_tally {
    uint64_t last_txid; /* Of its sound records; 0 if it has none. */
    uint64_t newer;     /* Those above `image_txid` that change something. */
    bool is_broken;     /* Something else follows them. */
};

int edits_count(const char *path, uint64_t image_txid, struct edits_tally *tally,
                struct cairn_error *err);

#endif
