#include "server/namespace/datanode_rows.h"

#include "proto/message.h"
#include "server/namespace/message_table.h"
#include "server/namespace/tables.h"

static const struct message_table departures = {TABLE_DEPARTURES, &edit__departure__descriptor,
                                                MAX_DEPARTURES,
                                                "a DataNode's departure cannot be read"};

Edit__Departure *departure_get(struct view view, struct bytes id, struct arena *arena)
{
    return message_table_get(&departures, view, id, arena);
}

size_t departures_get(struct view view, struct arena *arena, Edit__Departure *all[MAX_DEPARTURES])
{
    return message_table_get_all(&departures, view, arena, (void **)all);
}

static uint64_t txid_of(struct view view, const char *key)
{
    struct row row;

    return view_get(view, TABLE_CLUSTER, bytes_of_string(key), &row) ? row.txid : 0;
}

uint64_t datanode_rows_txid(struct view view)
{
    return txid_of(view, CLUSTER_DATANODES_TXID);
}

uint64_t agreement_txid(struct view view)
{
    return txid_of(view, CLUSTER_AGREEMENT);
}

bool deletion_is_agreed(struct view view, const uuid_t cluster_id)
{
    struct row row;

    return view_get(view, TABLE_CLUSTER, bytes_of_string(CLUSTER_AGREEMENT), &row) &&
           bytes_equal(row.value, bytes_of(cluster_id, sizeof(uuid_t)));
}

void datanode_rows_apply(struct store *store, const Edit__Change *change)
{
    if (change->kind == EDIT__KIND__SET_AGREEMENT)
        store_put(store, TABLE_CLUSTER, bytes_of_string(CLUSTER_AGREEMENT),
                  from_pb(change->agreed_cluster));
    else
        message_table_set(&departures, store, from_pb(change->departure->id),
                          change->kind == EDIT__KIND__SET_DEPARTURE ? change->departure : NULL);
    /* The row's own txid is all that it says. */
    store_put(store, TABLE_CLUSTER, bytes_of_string(CLUSTER_DATANODES_TXID), bytes_of(NULL, 0));
}
