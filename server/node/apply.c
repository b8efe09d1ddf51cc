#include "server/node/apply.h"

#include <inttypes.h>

#include "server/namespace/tables.h"
#include "server/node/failovers.h"

static int apply(struct namespace *namespace, const struct batch *batch, struct cairn_error *err)
{
    struct store *store = namespace->store;

    switch (batch->kind) {
    case BATCH_EDITS:
        TRY(namespace_apply_batch(namespace, batch->payload, err));
        break;
    case BATCH_MEMBERS:
        store_next_txid(store);
        store_put(store, TABLE_CLUSTER, bytes_of_string(CLUSTER_MEMBERS), batch->payload);
        break;
    case BATCH_EPOCH:
        store_next_txid(store);
        failovers_record(store, batch);
        break;
    default:
        return error_set(err, CAIRN_UNSUPPORTED, "this build does not know its kind, %u",
                         batch->kind);
    }
    if (store_txid(store) != batch->position.txid)
        return error_set(err, CAIRN_DAMAGED, "it holds another number of edits than it says");
    store_mark(store, batch->position);
    return 0;
}

int apply_batch(struct namespace *namespace, const struct batch *batch, struct cairn_error *err)
{
    if (apply(namespace, batch, err) == 0)
        return 0;
    return error_wrap(err, "cannot apply the batch that ends at txid %" PRIu64,
                      batch->position.txid);
}
