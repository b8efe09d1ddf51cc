/* Three simulated nodes and their mock DataNodes, with files of one block. It fails the test if a
 * file's last good replica is deleted. */
#ifndef TESTS_SERVER_WORLD_H
#define TESTS_SERVER_WORLD_H

#include "tests/server/calm.h"
#include "tests/server/mock_datanodes.h"

#define WORLD_FILES 12
#define A_WHILE_MS 600

/* A file of one block. */
struct item {
    const char *path; /* NULL once it may have been deleted. */
    uint64_t inode_id;
    uint32_t replication;
    Pb__Block block;
};

struct world {
    struct trial *trial;
    struct simulation *simulation;
    struct mocks *mocks;
    struct item items[WORLD_FILES];
    size_t made;
};

/* It lives in the trial's arena. */
struct world *world_open(struct trial *trial, size_t datanode_count);
void world_close(struct world *world);

/* These two wait for an active, and the first for the DataNodes to have said all. */
void world_settle(struct world *world);
struct machine *world_active(struct world *world);

void world_crash(struct world *world, struct machine *machine, uint64_t down_ms);
void machine_deafen(struct machine *machine, uint64_t until_ms);
void world_ignore_commands(struct world *world, bool ignores);

/* Stops every DataNode's calls to that node, or lets them go on. */
void world_mute(struct world *world, const struct machine *machine, bool is_mute);

/* Files */

/* Returns its open block, with the pipeline. */
const Pb__LocatedBlock *world_open_file(struct world *world, struct item *item,
                                        uint32_t replication);

void world_close_file(struct world *world, struct item *item);
struct item *world_write_file(struct world *world, size_t index, uint32_t replication);
Pb__Request *world_purge_request(struct world *world, struct item *item);
void world_set_replication(struct world *world, struct item *item, uint32_t replication);
Pb__Reply *world_locate(struct world *world, const struct item *item);

/* Asks for its recovery. */
bool world_is_recovered(struct world *world, const struct item *item);

/* Replicas */

struct mock_replica item_replica(const struct item *item);

/* Is it a good one? It may be NULL. */
bool replica_is_of(const struct mock_replica *replica, const struct item *item);

/* The good ones: that the DataNodes have, and that a node knows of. */
size_t world_count_good(struct world *world, const struct item *item);
size_t item_count_known(const struct machine *machine, const struct item *item);

uint64_t world_count_doubted(struct world *world);
struct mock_datanode *world_find_holder(struct world *world, const struct item *item);

#endif
