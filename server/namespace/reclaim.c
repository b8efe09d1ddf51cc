#include "server/namespace/reclaim.h"

#include "server/namespace/holds.h"
#include "server/namespace/leases.h"
#include "server/namespace/snapshots.h"
#include "server/namespace/tables.h"
#include "server/namespace/xattrs.h"

void reclaim_inode(struct directories *directories, struct pen pen, const struct inode *inode)
{
    struct key key;

    if (inode->type != INODE_DIRECTORY) {
        xattrs_delete_all(pen, inode);
        leases_end(pen.store, inode->id);
        return;
    }
    xattrs_delete_all(directories_pen(directories, inode->id), inode);
    if (directories_peek(directories, inode->id)->children == 0) {
        directories_remove(directories, inode->id);
        return;
    }
    directories_move(directories, inode->id, NO_DIRECTORY);
    store_put(pen.store, TABLE_DETACHED, id_key(&key, inode->id), bytes_of(NULL, 0));
}

/* Returns about how many rows it took. */
static uint32_t reclaim_entry(struct directories *directories, struct pen pen, struct place place,
                              const struct inode *inode)
{
    /* Extended attributes can be a great deal more to copy for a snapshot. */
    size_t cost = inode->xattrs_txid != 0 ? XATTRS_MAX_COUNT : 1U;

    pen.is_for_blocks = inode_has_blocks(inode);
    if (pen.is_for_blocks && pen.holder_txid != 0)
        cost += WITNESS_COST;
    cost += holds_pass(directories->blocks, inode, NULL, inode_remove(pen, place, inode->id));
    reclaim_inode(directories, pen, inode);
    return (uint32_t)cost;
}

/* Goes on from the last name, so as not to step again over the entries that it has deleted. */
static void reclaim_directory(struct directories *directories, uint64_t id, struct bytes last_name,
                              uint32_t *budget)
{
    struct pen pen = directories_pen(directories, id);
    struct view tip = store_tip(pen.store);
    struct name_scan scan;
    struct inode inode;
    struct key name;
    struct key key;
    struct row row;

    name_scan_open(&scan, present(tip), TABLE_ENTRIES, id, last_name);
    while (*budget > 0 && name_scan_next(&scan, &row) == FOUND_ROW &&
           inode_decode(tip, id, &row, &inode)) {
        last_name = entry_key_name(row.key, name.data);
        uint32_t cost = reclaim_entry(directories, pen, (struct place){id, last_name}, &inode);
        *budget -= MIN(*budget, cost);
    }
    name_scan_close(&scan);
    if (*budget == 0) {
        store_put(pen.store, TABLE_DETACHED, id_key(&key, id), last_name);
        return;
    }
    store_delete(pen.store, TABLE_DETACHED, id_key(&key, id));
    directories_remove(directories, id);
    --*budget;
}

void reclaim_slice(struct directories *directories, uint64_t id, uint32_t count)
{
    for (struct row row;
         count > 0 && find_id(store_tip(directories->store), TABLE_DETACHED, &id, &row); id++)
        reclaim_directory(directories, id, row.value, &count);
}
