/* Finding blocks that a balancer could move off one DataNode. The replica map is in the order of
 * blocks, so this goes through it in slices, from where that DataNode's last search ended. */
#ifndef SERVER_DATANODES_MOVABLE_H
#define SERVER_DATANODES_MOVABLE_H

#include "server/datanodes/datanodes.h"
#include "server/namespace/blocks.h"

/* The rest is all zeros at the start. */
struct movable_search {
    uint64_t min_length;
    enum medium medium; /* 0 for any. */

    uint64_t looks; /* At blocks. */
    uint64_t next_id;
    bool is_over; /* It has been all the way round. */
};

/* Finds the next complete block of which the DataNode has a good replica, on a fresh volume.
 * Returns false if the search is over or `*budget` is spent, at about 1 for each block passed. */
bool movable_next(struct datanodes *datanodes, struct view view, struct datanode *datanode,
                  struct movable_search *search, size_t *budget, struct block *block);

#endif
