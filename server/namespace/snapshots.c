#include "server/namespace/snapshots.h"

#include "server/namespace/holds.h"
#include "server/namespace/tables.h"

#define SEEK_COST 3 /* Of turning to the next snapshot, in copies. */
#define MAX_STRANGERS 64
#define MAX_CLIMB 4096 /* A bound on the work; a tree can be made deeper, by renames. */

struct snapshot snapshot_decode(uint64_t directory_id, const struct row *row)
{
    struct reader reader = reader_of(row->value);
    struct snapshot snapshot = {.root = {.id = directory_id, .type = INODE_DIRECTORY}};

    snapshot.root.txid = snapshot.txid = take_varint(&reader);
    snapshot.time_ms = take_varint(&reader);
    snapshot.root.access_id = (uint32_t)take_varint(&reader);
    snapshot.root.atime_ms = take_varint(&reader);
    snapshot.root.xattrs_txid = take_varint(&reader);
    return snapshot;
}

static bool get_row(struct view view, struct place place, struct row *row)
{
    struct key key;

    return view_get(view, TABLE_SNAPSHOTS, entry_key(&key, place.directory_id, place.name), row);
}

bool snapshot_get(struct view view, struct place place, struct snapshot *snapshot)
{
    struct row row;

    if (!get_row(view, place, &row))
        return false;
    *snapshot = snapshot_decode(place.directory_id, &row);
    return true;
}

/* Scans only go forward, so the keys count down. */
static struct bytes txid_key(struct key *space, uint64_t txid)
{
    return id_key(space, UINT64_MAX - txid);
}

uint64_t snapshots_newest(struct view view, uint64_t txid)
{
    uint64_t countdown = UINT64_MAX - txid;

    return find_id(view, TABLE_SNAPSHOT_TXIDS, &countdown, NULL) ? UINT64_MAX - countdown : 0;
}

/* Outside the snapshot's tree the way up either breaks off or ends at the root. */
static bool may_be_below(struct sight sight, uint64_t top_id, uint64_t id, size_t *climbs)
{
    struct place place = {.directory_id = id};

    while (place.directory_id != top_id && ++*climbs < MAX_CLIMB)
        if (!inode_get_place(sight, place.directory_id, &place))
            return false;
    return true;
}

uint64_t snapshots_find_witness(struct view view, const struct row *entry, uint64_t txid)
{
    struct reader key = reader_of(entry->key);
    uint64_t directory_id = take_id(&key);
    size_t climbs = 0;
    struct row row;

    for (uint64_t countdown = UINT64_MAX - txid, strangers = 0;
         find_id(view, TABLE_SNAPSHOT_TXIDS, &countdown, &row) &&
         UINT64_MAX - countdown >= entry->txid;
         countdown++) {
        struct sight sight = {view, UINT64_MAX - countdown};
        struct reader top = reader_of(row.value);
        if (strangers++ == MAX_STRANGERS ||
            may_be_below(sight, take_varint(&top), directory_id, &climbs))
            return sight.as_of;
    }
    return 0;
}

bool snapshots_have_inode(struct view view, uint64_t id, size_t *climbs)
{
    struct row row;

    for (uint64_t countdown = 0;
         *climbs < MAX_CLIMB && find_id(view, TABLE_SNAPSHOT_TXIDS, &countdown, &row);
         countdown++) {
        struct reader top = reader_of(row.value);
        if (may_be_below((struct sight){view, UINT64_MAX - countdown}, take_varint(&top), id,
                         climbs))
            return *climbs < MAX_CLIMB;
    }
    return false;
}

static void count_snapshot(struct directories *directories, uint64_t id, bool arrives)
{
    struct directory *directory = directories_change(directories, id);
    struct effect effect = {.is_unseen = true};

    directory->snapshots += arrives ? 1 : UINT64_MAX;
    (arrives ? &effect.added : &effect.removed)->snapshots = 1;
    directories_account(directories, directory->parent_id, effect);
}

void snapshots_create(struct directories *directories, const struct inode *directory,
                      struct bytes name, uint64_t time_ms)
{
    struct store *store = directories->store;
    uint64_t txid = store_txid(store);
    uint8_t value[5 * VARINT_MAX_SIZE];
    struct key key;

    /* The rows that it will see are written while the snapshot before it is still the newest. */
    count_snapshot(directories, directory->id, true);
    directories_change(directories, directory->id)->covered_txid = txid;
    directories_write(directories);

    uint8_t *end = put_varint(put_varint(value, txid), time_ms);
    end = put_varint(put_varint(end, directory->access_id), directory->atime_ms);
    end = put_varint(end, directory->xattrs_txid);
    store_put(store, TABLE_SNAPSHOTS, entry_key(&key, directory->id, name),
              bytes_of(value, (size_t)(end - value)));
    store_put(store, TABLE_SNAPSHOT_TXIDS, txid_key(&key, txid),
              bytes_of(value, (size_t)(put_varint(value, directory->id) - value)));
}

static bool take_row(struct store *store, struct place place, struct row *row)
{
    if (!get_row(store_tip(store), place, row)) {
        view_report_damage(store_tip(store), "a snapshot is missing");
        return false;
    }
    store_delete(store, TABLE_SNAPSHOTS, row->key);
    return true;
}

void snapshots_delete(struct directories *directories, struct place place)
{
    struct store *store = directories->store;
    struct key key;
    struct row row;

    if (!take_row(store, place, &row))
        return;
    uint64_t txid = snapshot_decode(place.directory_id, &row).txid;
    count_snapshot(directories, place.directory_id, false);
    directories_write(directories);
    store_delete(store, TABLE_SNAPSHOT_TXIDS, txid_key(&key, txid));
    store_put(store, TABLE_DROPPED, id_key(&key, txid), bytes_of(NULL, 0));
}

void snapshots_rename(struct store *store, struct place place, struct bytes new_name)
{
    struct key key;
    struct row row;

    if (take_row(store, place, &row))
        store_put(store, TABLE_SNAPSHOTS, entry_key(&key, place.directory_id, new_name), row.value);
}

static uint64_t bequeath(void *context, const struct row *entry, uint64_t heir_txid, size_t *budget)
{
    struct blocks *blocks = context;
    struct view tip = store_tip(blocks->store);
    struct inode inode;
    size_t cost = 0;

    if (!inode_decode(tip, NO_DIRECTORY, entry, &inode) || !inode_has_blocks(&inode))
        return heir_txid;
    if (heir_txid != 0) {
        heir_txid = snapshots_find_witness(tip, entry, heir_txid);
        cost += WITNESS_COST;
    }
    if (heir_txid == 0)
        cost += holds_pass(blocks, &inode, NULL, false);
    *budget -= MIN(*budget, cost);
    return heir_txid;
}

void snapshots_release(struct blocks *blocks, uint64_t txid, size_t count)
{
    struct executor executor = {bequeath, blocks};
    struct store *store = blocks->store;
    struct view tip = store_tip(store);

    for (struct row row; count > 0 && find_id(tip, TABLE_DROPPED, &txid, &row); txid++) {
        if (history_release(store, txid, snapshots_newest(tip, txid), &count, &row.value, executor))
            store_delete(store, TABLE_DROPPED, row.key);
        else
            store_put(store, TABLE_DROPPED, row.key, row.value);
        count -= MIN(count, SEEK_COST);
    }
}
