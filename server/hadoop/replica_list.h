/* A storage's replicas in a full report. They are varints, cut into pieces at any byte.
 *
 *   buffers  For each of `count`: the id in zigzag, the length, the stamp, the state.
 *   longs    How many are finalized, how many are not; id, length and stamp for each of the first;
 *            three of -1; id, length, stamp and state for each of the others. */
#ifndef SERVER_HADOOP_REPLICA_LIST_H
#define SERVER_HADOOP_REPLICA_LIST_H

#include "base/codec.h"
#include "datanode.pb-c.h"
#include "server/datanodes/reports.h"

struct replica_list {
    const ProtobufCBinaryData *pieces;
    size_t piece_count;
    struct reader piece;
    bool has_longs;
    uint64_t plain_count, stated_count; /* Still to come: without a state, and then with one. */
    bool has_separator;                 /* Still to come. */
};

/* It borrows `blocks`. */
void replica_list_open(struct replica_list *list, const Hadoop__StorageBlocks *blocks);

/* Takes up to `*count`, and sets that to how many it took: fewer only at the end. Fails with
 * CAIRN_INVALID_ARGUMENT if the list is not what it announces. */
int replica_list_take(struct replica_list *list, struct reported *replicas, size_t *count,
                      struct cairn_error *err);

#endif
