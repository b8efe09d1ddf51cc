/* An orphan is an open block whose file has gone for good, or has dropped it, while a snapshot
 * still holds it. No lease leads to it, and until it is closed it cannot be copied. */
#ifndef SERVER_DATANODES_ORPHANS_H
#define SERVER_DATANODES_ORPHANS_H

#include "server/datanodes/datanodes.h"
#include "server/namespace/draft.h"

#define MAX_NOTED_ORPHANS 256 /* Any more are left for the next sweep. */

struct orphans {
    uint64_t ids[MAX_NOTED_ORPHANS];
    size_t count;
};

bool block_is_orphan(struct view view, const struct block *block);

/* Notes the block, if it is one. */
void orphans_note(struct orphans *orphans, struct view view, const struct block *block);

/* Has each that was noted recovered, unless an attempt is under way. */
void orphans_plan(struct orphans *orphans, const struct datanodes *datanodes, struct draft *draft);

/* Makes it complete, with this stamp and length. */
void orphan_close(struct draft *draft, struct block orphan, uint64_t stamp, uint64_t length);

#endif
