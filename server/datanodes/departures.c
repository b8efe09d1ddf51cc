#include "server/datanodes/departures.h"

#include "proto/message.h"
#include "server/namespace/datanode_rows.h"
#include "server/namespace/hash.h"

struct departure {
    const Edit__Departure *row;
    uint64_t counting, unsafe_blocks; /* The present count, and the last. */
    bool is_emptied;
    UT_hash_handle hh;
};

static struct departure *find(const struct departures *departures, struct bytes id)
{
    struct departure *departure;

    HASH_FIND(hh, departures->by_id, id.data, id.size, departure);
    return departure;
}

void departures_free(struct departures *departures)
{
    HASH_CLEAR(hh, departures->by_id);
    arena_free(&departures->arena);
    *departures = (struct departures){.datanodes = departures->datanodes};
}

void departures_set_service(const struct departures *departures, struct datanode *datanode)
{
    const struct departure *departure = find(departures, bytes_of_string(datanode->address.uuid));

    if (departure == NULL)
        datanode->service = IN_SERVICE;
    else
        datanode->service = departure->row->is_complete ? DECOMMISSIONED : DECOMMISSIONING;
}

bool departures_follow(struct departures *departures, struct view view)
{
    struct departures fresh = {.datanodes = departures->datanodes,
                               .txid = datanode_rows_txid(view)};
    Edit__Departure *rows[MAX_DEPARTURES];

    if (fresh.txid == departures->txid)
        return false;
    size_t count = departures_get(view, &fresh.arena, rows);
    for (size_t i = 0; i < count; i++) {
        struct departure *departure = ARENA_NEW(&fresh.arena, struct departure);

        *departure = (struct departure){
            .row = rows[i],
            .unsafe_blocks = departures_unsafe_blocks(departures, from_pb(rows[i]->id)),
        };
        HASH_ADD_KEYPTR(hh, fresh.by_id, rows[i]->id.data, rows[i]->id.len, departure);
        fresh.unfinished += !rows[i]->is_complete;
    }
    departures_free(departures);
    *departures = fresh;
    FOR_EACH_DATANODE (fresh.datanodes, datanode)
        departures_set_service(departures, datanode);
    return true;
}

void departures_begin_count(struct departures *departures)
{
    for (struct departure *at = departures->by_id; at != NULL; at = at->hh.next)
        at->counting = 0;
}

void departures_count(struct departures *departures, const struct locations *replicas)
{
    for (size_t i = 0; i < replicas->count; i++) {
        const struct datanode *datanode = replicas->items[i].volume->datanode;

        if (datanode->service == DECOMMISSIONING &&
            replicas->items[i].condition != REPLICA_DELETING)
            find(departures, bytes_of_string(datanode->address.uuid))->counting++;
    }
}

/* Does this node know all that the DataNode holds? */
static bool is_accounted_for(const struct datanode *datanode)
{
    if (datanode == NULL || datanode->liveness == DATANODE_DEAD || datanode->volume_count == 0)
        return false;
    for (size_t i = 0; i < datanode->volume_count; i++)
        if (!datanode->volumes[i]->has_reported)
            return false;
    return true;
}

void departures_end_count(struct departures *departures, struct count_outcome outcome)
{
    for (struct departure *at = departures->by_id; at != NULL; at = at->hh.next) {
        const struct datanode *datanode =
            datanodes_find(departures->datanodes, from_pb(at->row->id));

        at->unsafe_blocks = at->counting;
        /* One that is dead may hold the very replicas that are lacking. */
        at->is_emptied = !at->row->is_complete && at->counting == 0 && outcome.is_undisturbed &&
                         (is_accounted_for(datanode) || !outcome.lacks_replicas);
        departures->has_verdicts |= at->is_emptied;
    }
}

void departures_drop_verdicts(struct departures *departures)
{
    departures->has_verdicts = false;
}

void departures_plan(struct departures *departures, struct draft *draft)
{
    departures->has_verdicts = false;
    /* An operator's change of mind may be on its way to being committed. */
    if (datanode_rows_txid(store_tip(draft->namespace->store)) != departures->txid)
        return;
    for (const struct departure *at = departures->by_id; at != NULL; at = at->hh.next) {
        Edit__Departure row = *at->row;
        Edit__Change change = EDIT__CHANGE__INIT;

        if (!at->is_emptied)
            continue;
        row.is_complete = true;
        change.kind = EDIT__KIND__SET_DEPARTURE;
        change.departure = &row;
        draft_add(draft, &change);
    }
}

uint64_t departures_unsafe_blocks(const struct departures *departures, struct bytes id)
{
    const struct departure *departure = find(departures, id);

    return departure != NULL ? departure->unsafe_blocks : 0;
}
