#include "server/namespace/datanode_rows.h"

#include "proto/message.h"
#include "server/namespace/tables.h"

static Edit__Departure *decode(struct view view, struct bytes value, struct arena *arena)
{
    Edit__Departure *departure = message_unpack(&edit__departure__descriptor, value, arena);

    if (departure == NULL)
        view_report_damage(view, "a DataNode's departure cannot be read");
    return departure;
}

Edit__Departure *departure_get(struct view view, struct bytes id, struct arena *arena)
{
    struct row row;

    return view_get(view, TABLE_DEPARTURES, id, &row) ? decode(view, row.value, arena) : NULL;
}

size_t departures_get(struct view view, struct arena *arena, Edit__Departure *all[MAX_DEPARTURES])
{
    size_t count = 0;
    struct scan scan;

    scan_open(&scan, view, TABLE_DEPARTURES, bytes_of(NULL, 0));
    for (struct row row; count < MAX_DEPARTURES && scan_next(&scan, &row);) {
        all[count] = decode(view, row.value, arena);
        count += all[count] != NULL;
    }
    scan_close(&scan);
    return count;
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

static void set_departure(struct store *store, const Edit__Departure *departure)
{
    struct buffer value = {0};

    message_pack(&value, &departure->base);
    store_put(store, TABLE_DEPARTURES, from_pb(departure->id), buffer_bytes(&value));
    buffer_free(&value);
}

void datanode_rows_apply(struct store *store, const Edit__Change *change)
{
    if (change->kind == EDIT__KIND__SET_AGREEMENT)
        store_put(store, TABLE_CLUSTER, bytes_of_string(CLUSTER_AGREEMENT),
                  from_pb(change->agreed_cluster));
    else if (change->kind == EDIT__KIND__SET_DEPARTURE)
        set_departure(store, change->departure);
    else
        store_delete(store, TABLE_DEPARTURES, from_pb(change->departure->id));
    /* The row's own txid is all that it says. */
    store_put(store, TABLE_CLUSTER, bytes_of_string(CLUSTER_DATANODES_TXID), bytes_of(NULL, 0));
}
