/* Simulated DataNodes around a solo node. Each has one volume, sends a heartbeat a second, and
 * carries out the copies and deletions that it is sent. */
#ifndef TESTS_SERVER_HERD_H
#define TESTS_SERVER_HERD_H

#include "server/datanodes/reports.h"
#include "tests/server/solo.h"

#define HERD_MAX_SIZE 12
#define HERD_BLOCK_SIZE ((uint64_t)128 * MIB)
#define HERD_STALE_MS 4000
#define HERD_DEAD_MS 10000

struct stored {
    uint64_t block_id, stamp, length;
    bool is_rotten;
};

/* The one with index I is "dnI" at 10.0.0.I:9866, on the host "hostI". */
struct beast {
    struct herd *herd;
    struct datanode_address address;
    uint64_t free_bytes;
    struct stored *disk;
    size_t count, capacity;

    bool is_down;
    bool ignores_leases; /* It sends a full report only on registering. */
    bool loses_copies;
    size_t copies_asked, deletions;
};

struct herd {
    struct trial *trial;
    struct solo *solo;
    struct beast beasts[HERD_MAX_SIZE];
    size_t size, rack_count;
    uint64_t ticks;

    /* May be NULL. Each is called before the command is carried out. */
    void (*on_deletion)(struct beast *beast, const struct stored *replica);
    void (*on_copy)(struct beast *source, uint64_t block_id);
    void *context;
};

/* Beast I is in rack I % `rack_count`. All have reported by the time that it returns. */
struct herd *herd_open(struct trial *trial, size_t size, size_t rack_count);
void herd_close(struct herd *herd);

/* Crashes the node and starts it again. The beasts find out at their next heartbeat. */
void herd_restart_node(struct herd *herd);

/* In ticks of 100 ms, with one turn of the node in each. */
void herd_run(struct herd *herd, uint64_t duration_ms);

/* Writes and closes a file, each of whose blocks has `length`. Returns the first one's id. */
uint64_t herd_write(struct herd *herd, const char *path, uint32_t replication, size_t block_count,
                    uint64_t length);

/* The same, for a file that is left open in its first block. */
uint64_t herd_begin_writing(struct herd *herd, const char *path, uint32_t replication);

/* The beasts with a sound replica, as a set of their indexes. */
unsigned herd_holders(const struct herd *herd, uint64_t block_id);

/* NULL if it has none. */
struct stored *beast_find(const struct beast *beast, uint64_t block_id);

/* These three tell the node, if the beast is registered. */
void beast_store(struct beast *beast, struct stored replica);
void beast_drop(struct beast *beast, uint64_t block_id);
void beast_rot(struct beast *beast, uint64_t block_id);

/* As the node knows it; NULL if it does not, or takes it for dead. */
struct datanode *beast_registered(const struct beast *beast);

#endif
