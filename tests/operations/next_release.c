/* What makes `cairn-next` a later release: it knows one more format, in which there is a kind of
 * batch that this release cannot apply. An active writes one as soon as it may. */
#include "server/namespace/tables.h"
#include "server/node/apply.h"
#include "server/replication/roles.h"
#include "tests/simulation/wrap.h"

#define NEXT_FORMAT (FIRST_FORMAT + 1)
#define BATCH_OF_NEXT_FORMAT 100

const uint32_t known_format = NEXT_FORMAT;

WRAP(void, steward_step, struct replica *replica)
{
    static uint64_t written_in_epoch;
    struct batch batch = {.kind = BATCH_OF_NEXT_FORMAT, .previous = replica->outline.last};

    if (replica_may_amend(replica) && replica_membership(replica)->format >= NEXT_FORMAT &&
        written_in_epoch != replica->promise.epoch) {
        written_in_epoch = replica->promise.epoch;
        batch.position = (struct position){batch.previous.txid + 1, written_in_epoch, 0};
        batch_encode(&batch, &replica->scratch);
        CHECK(replica_append(replica, &batch));
    }
    real_steward_step(replica);
}

WRAP(int, apply_batch, struct namespace *namespace, const struct batch *batch,
     struct cairn_error *err)
{
    if (batch->kind != BATCH_OF_NEXT_FORMAT)
        return real_apply_batch(namespace, batch, err);
    store_next_txid(namespace->store);
    store_put(namespace->store, TABLE_CLUSTER, bytes_of_string("next"), bytes_of_string("row"));
    store_mark(namespace->store, batch->position);
    return 0;
}
