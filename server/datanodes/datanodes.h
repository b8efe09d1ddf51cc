/* What a node knows of the DataNodes and the replicas that they hold. None of it is replicated:
 * DataNodes tell every node, so a standby knows as much as the active. It does no I/O, takes its
 * clock from the host, and is for the loop only.
 *
 * A replica is kept as it was reported, and is judged against its block's row only when somebody
 * asks. So a report needs no look into the namespace, and may run ahead of a standby's log.
 *
 * Pointers to DataNodes and volumes last until the next turn or the next call from a DataNode. */
#ifndef SERVER_DATANODES_DATANODES_H
#define SERVER_DATANODES_DATANODES_H

#include "config/config.h"
#include "server/datanodes/datanode.h"
#include "server/io/host.h"
#include "server/namespace/namespace.h"

#define MAX_LOCATIONS 512 /* Of one block. Any more are not shown. */

struct block;
struct datanodes;

struct datanodes *datanodes_create(struct host *host, const struct config *config);
void datanodes_destroy(struct datanodes *datanodes);

/* Where the node stands in one turn. */
struct datanodes_turn {
    struct namespace *namespace;
    uint64_t committed_txid; /* And applied here. */
    const uint8_t *cluster_id;
    uint64_t leading_epoch; /* 0 unless it is active, and has applied all before its epoch. */
    bool is_frozen;         /* By an operator: nothing is copied or deleted. */
};

/* Does a slice of what is due. Returns true if there is more to do at once. */
bool datanodes_turn(struct datanodes *datanodes, const struct datanodes_turn *turn);

/* False after a start with blocks in the namespace, until the DataNodes have had time to report.
 * Till then a block with too few replicas is no news: tell a reader to try again. */
bool datanodes_are_heard(const struct datanodes *datanodes);

/* Replicas */

/* Of a replica, given its block. A reader is offered the first kind that there is. */
enum condition {
    REPLICA_GOOD,     /* Finalized, with the stamp and length of a block that is not open. */
    REPLICA_WRITING,  /* Or expected. While the block is open, all that are not known to be bad. */
    REPLICA_AHEAD,    /* With a later stamp than its block, which is not open. */
    REPLICA_CORRUPT,  /* Reported as bad, or with an older stamp or the wrong length. */
    REPLICA_DELETING, /* Its DataNode has been told, or is about to be. */
};

struct location {
    struct volume *volume;
    uint64_t stamp, length; /* As reported. */
    enum condition condition;
};

struct locations {
    size_t count;
    struct location items[MAX_LOCATIONS];
};

/* Every replica of `block` on a DataNode that is not dead. */
void datanodes_replicas(const struct datanodes *datanodes, const struct block *block,
                        struct locations *replicas);

/* Those to offer a reader at `reader_ip`, which may be NULL: the nearest first, and stale and
 * decommissioned DataNodes last. If there are only corrupt ones it gives those, and returns false.
 */
bool datanodes_locate(struct datanodes *datanodes, const struct block *block, const char *reader_ip,
                      struct locations *locations);

/* The finalized replicas that have just this stamp and length, and are not known to be bad. */
size_t datanodes_count_finalized(const struct datanodes *datanodes, uint64_t block_id,
                                 uint64_t stamp, uint64_t length);

/* Notes where a block is about to be written, in place of any earlier pipeline. They count as
 * REPLICA_WRITING until they report, or the block is complete or gone. */
void datanodes_expect(struct datanodes *datanodes, uint64_t block_id, uint64_t stamp,
                      struct volume *const *volumes, size_t count);

/* A reader or a scanner has found the replica bad. It stays so until it is deleted or rewritten. */
void datanodes_mark_corrupt(struct datanodes *datanodes, uint64_t block_id, uint64_t stamp,
                            const struct datanode *datanode);

/* Placement */

struct placement {
    size_t wanted; /* New replicas, besides `existing`. */
    uint64_t block_bytes;
    const char *writer_ip; /* May be NULL. */
    bool avoids_writer;
    struct datanode *const *existing; /* They hold replicas that stay, and count for their racks. */
    struct datanode *const *excluded;
    struct datanode *const *favoured;
    size_t existing_count, excluded_count, favoured_count;
};

/* Fills `targets` in the order of a pipeline, and returns how many it found: at most `wanted`. */
size_t datanodes_choose(struct datanodes *datanodes, const struct placement *placement,
                        struct volume **targets);

/* Recovery. The active sends a command by itself for each committed row that is in recovery, also
 * after a failover. These say what to plan. */

enum prospect {
    RECOVERY_POSSIBLE,  /* Some DataNode has a replica, or was meant to. */
    RECOVERY_POINTLESS, /* All that could hold one have reported, and none does. */
    RECOVERY_UNSURE,    /* None is known, but one may yet be reported. */
};

enum prospect datanodes_recovery_prospect(const struct datanodes *datanodes,
                                          const struct block *block);

/* For a block that is not complete: may it have bytes that no DataNode in reach can supply? Then
 * no recovery ends until a DataNode returns. */
bool datanodes_is_stranded(const struct datanodes *datanodes, const struct block *block);

/* An attempt has ended without finding any of the block's bytes, though it is known to have some.
 */
void datanodes_note_fruitless(struct datanodes *datanodes, uint64_t block_id);

/* For an open block: has it had no attempt, or has the last had its time? Each needs a new stamp.
 */
bool datanodes_recovery_is_due(const struct datanodes *datanodes, const struct block *block);

/* DataNodes */

/* Every DataNode, dead ones too, has an index below this. One that is free gives NULL. */
size_t datanodes_index_limit(const struct datanodes *datanodes);
struct datanode *datanodes_at(const struct datanodes *datanodes, size_t index);

/* The first at or after `*index`, which it then passes. NULL at the end. */
struct datanode *datanodes_next(const struct datanodes *datanodes, size_t *index);

/* The body may `continue`, but not `break`. */
#define FOR_EACH_DATANODE(datanodes, name)                                        \
    for (size_t name##_next = 0; name##_next < datanodes_index_limit(datanodes);) \
        for (struct datanode * (name); ((name) = datanodes_next(datanodes, &name##_next)) != NULL;)

/* These return NULL if there is none. `name` is a host name or an address, with or without the
 * port for data. */
struct datanode *datanodes_find(const struct datanodes *datanodes, struct bytes uuid);
struct datanode *datanodes_find_named(const struct datanodes *datanodes, struct bytes name);
struct volume *datanode_find_volume(const struct datanode *datanode, struct bytes id);

/* Is `name` this host name or address, with or without the port? */
bool name_fits_host(struct bytes name, const char *host, uint16_t port);

/* How many racks have a DataNode that is not dead. */
size_t datanodes_rack_count(const struct datanodes *datanodes);

#endif
