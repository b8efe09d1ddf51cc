/* DataNodes that keep only lists, and speak DatanodeProtocol to test nodes as Hadoop's do: each to
 * every node, one call at a time, and obeying only the active with the highest txid. */
#ifndef TESTS_SERVER_MOCK_DATANODES_H
#define TESTS_SERVER_MOCK_DATANODES_H

#include "datanode.pb-c.h"
#include "server/datanodes/reports.h"
#include "tests/server/hadoop_calls.h"

#define MOCK_DATANODES 8
#define MOCK_VOLUMES 2
#define MOCK_REPLICAS 512
#define MOCK_NODES 3

struct mock_replica {
    uint64_t id, stamp, length;
    enum replica_state state;
    size_t volume;
    uint64_t recovery_stamp; /* The highest that it has been asked to take. */
    bool is_rotten;
};

/* A DataNode's dealings with one node. */
struct mock_link {
    bool is_mute; /* It makes no calls while the test sets this. */
    struct hadoop_result *result;
    void (*on_result)(struct mock_link *link);
    struct mock_datanode *datanode;
    Hadoop__PoolInfo *pool; /* NULL until it has asked. */
    bool is_registered, wants_lease, owes_bad_report;
    uint64_t lease_id, next_heartbeat_ms, quiet_until_ms;
    Hadoop__BlockNewsRequest *news, *sent_news;
    struct hadoop_result *recovered; /* Of its last recovery, which has a thread of its own. */
};

struct mock_datanode {
    struct mocks *mocks;
    size_t index;
    const char *uuid, *host; /* "uuid-N" and "dnN.invalid". Its port is 1000 + N. */
    bool is_up;
    bool ignores_commands, ignores_leases, loses_copies;
    uint64_t free_bytes; /* On each volume. */
    size_t copies_asked;
    bool has_lost[MOCK_VOLUMES];
    struct mock_replica replicas[MOCK_REPLICAS];
    size_t replica_count;
    struct mock_link links[MOCK_NODES];
    const struct mock_link *active;
    uint64_t active_txid;
};

struct mocks {
    struct trial *trial;
    struct test_node *nodes[MOCK_NODES];
    size_t node_count;
    struct mock_datanode datanodes[MOCK_DATANODES];
    size_t count;
    uint64_t now_ms, heartbeat_ms;

    uint64_t deletions, copies, recoveries; /* That have been asked of it. */
    /* If set, these are called before each copy and each deletion. */
    void (*on_copy)(void *context, uint64_t block_id);
    void (*on_delete)(void *context, const struct mock_datanode *datanode,
                      const struct mock_replica *replica);
    void *context;
};

/* Sets the times in `config` that suit it. */
void mocks_configure(struct config *config);

/* It lives in the trial's arena, and its DataNodes are up. */
struct mocks *mocks_open(struct trial *trial, struct test_node *const *nodes, size_t node_count,
                         size_t count);

/* Call it between the nodes' turns. */
void mocks_step(struct mocks *mocks, uint64_t now_ms);

/* Call before the node crashes or is closed. */
void mocks_hang_up(struct mocks *mocks, const struct test_node *node);

/* Has every DataNode that is up reported in full to every node that is, with nothing left to say?
 */
bool mocks_is_quiet(const struct mocks *mocks);

struct mock_datanode *mocks_find(struct mocks *mocks, ProtobufCBinaryData uuid);

/* Has the pipeline hold the block with that length. */
void mocks_write(struct mocks *mocks, const Pb__LocatedBlock *block, uint64_t length,
                 enum replica_state state);

size_t mocks_count_replicas(struct mocks *mocks, uint64_t block_id);

#define FOR_EACH_MOCK(mocks, each)                           \
    for (struct mock_datanode * (each) = (mocks)->datanodes; \
         (each) < (mocks)->datanodes + (mocks)->count; (each)++)

struct mock_replica *mock_find(struct mock_datanode *datanode, uint64_t block_id);

/* Adds the replica or changes it, and tells every node. */
void mock_put(struct mock_datanode *datanode, struct mock_replica replica);

/* Each of these tells every node too. The first is the end of a move by Hadoop's balancer. */
void mock_put_moved(struct mock_datanode *datanode, struct mock_replica replica,
                    const struct mock_datanode *origin);
void mock_drop(struct mock_datanode *datanode, uint64_t block_id);
/* Its scanner is quick, and says so again after each full report. */
void mock_rot(struct mock_datanode *datanode, uint64_t block_id);

/* Nobody is told, until the next full report. */
void mock_lose(struct mock_datanode *datanode, uint64_t block_id);
void mock_lose_volume(struct mock_datanode *datanode, size_t volume);

void mock_report_soon(struct mock_datanode *datanode);
void mock_stop(struct mock_datanode *datanode);
void mock_start(struct mock_datanode *datanode);

/* For a test's own calls. The link must have its `pool`. */
Hadoop__Registration *mock_registration(const struct mock_link *link);
Hadoop__HeartbeatRequest *mock_heartbeat(const struct mock_link *link);
Hadoop__FullReportRequest *mock_full_report(const struct mock_link *link);

/* In one of the two encodings, and in pieces of at most `piece_size` bytes. */
Hadoop__StorageBlocks *encode_replicas(struct trial *trial, const char *storage_id,
                                       const struct reported *replicas, size_t count, bool as_longs,
                                       size_t piece_size);

#endif
