/* A solo node with mock DataNodes in racks, on a clock quick enough to wait out their time-outs. */
#ifndef TESTS_SERVER_HERD_H
#define TESTS_SERVER_HERD_H

#include "tests/server/mock_datanodes.h"

#define HERD_BLOCK_SIZE ((uint64_t)128 * MIB)
#define HERD_HEARTBEAT_MS ((uint64_t)1000)
#define HERD_DEAD_MS (10 * HERD_HEARTBEAT_MS)

struct herd {
    struct trial *trial;
    struct solo *solo;
    struct mocks *mocks;
    struct mock_datanode *datanodes; /* The mocks'. */
    size_t size, rack_count;
};

/* DataNode I is in rack I % `rack_count`. All have reported by the time that it returns. */
struct herd *herd_open(struct trial *trial, size_t size, size_t rack_count);
void herd_close(struct herd *herd);

/* Crashes the node and starts it again. The DataNodes find out at their next call. */
void herd_restart_node(struct herd *herd);

/* Lets the DataNodes say what they have to, with no further heartbeat. */
void herd_flush(struct herd *herd);

/* Flushes, and goes on doing so while that much time passes. */
void herd_run(struct herd *herd, uint64_t duration_ms);

/* Writes and closes a file, each of whose blocks has `length`. Returns the first one's id. */
uint64_t herd_write(struct herd *herd, const char *path, uint32_t replication, size_t block_count,
                    uint64_t length);

/* Leaves a file open in its first block. */
void herd_begin_writing(struct herd *herd, const char *path, uint32_t replication);

/* Leaves a file open, with two blocks of `length`: the first committed, and the second synced.
 * Returns the first one's id. */
uint64_t herd_write_unclosed(struct herd *herd, const char *path, uint32_t replication,
                             uint64_t length);

/* The DataNodes with a sound replica, as a set of their indexes. */
unsigned herd_holders(const struct herd *herd, uint64_t block_id);

/* Leaves the block on just these. The node hears of it at the next flush. */
void herd_arrange(struct herd *herd, uint64_t block_id, unsigned holders);

/* As the node knows it, or NULL. */
struct datanode *herd_registered(const struct herd *herd, size_t index);

#endif
