/* A tag is the number by which a replica names its volume. A volume takes a new one for each full
 * report, and at the report's end retires its older ones. So all that it no longer reports is gone
 * at once, as is all that a dead DataNode had, and the memory is taken back at leisure. A tag is
 * used again when no replica bears it. All zeros is an empty table. */
#ifndef SERVER_DATANODES_TAGS_H
#define SERVER_DATANODES_TAGS_H

#include "server/datanodes/datanode.h"

#define NO_TAG 0

struct tag {
    struct volume *volume; /* NULL once it is retired. */
    uint32_t datanode_index;
    uint32_t next;  /* The volume's next older tag, or the next free one. */
    uint64_t count; /* Of the replicas that bear it. */
    uint64_t doubted_count;
    bool is_expectation; /* Its replicas have not been reported, and count for no volume. */
};

struct tags {
    struct tag *items;
    size_t count, capacity;
    uint32_t free;
};

void tags_free(struct tags *tags);

/* Returns NO_TAG if all are in use. */
uint32_t tags_take(struct tags *tags, struct volume *volume, uint32_t older, bool is_expectation);

/* Retires `*tag` and all that are older, and clears it. Returns true if any replica bears one. */
bool tags_retire(struct tags *tags, uint32_t *tag);

/* Counts a replica in or out. */
void tags_attach(struct tags *tags, uint32_t tag, bool is_doubted);
void tags_detach(struct tags *tags, uint32_t tag, bool is_doubted);

#endif
