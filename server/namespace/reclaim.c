#include "server/namespace/reclaim.h"

#include "server/namespace/holds.h"
#include "server/namespace/leases.h"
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
    store_insert(pen.store, TABLE_DETACHED, id_key(&key, inode->id), bytes_of(NULL, 0));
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
        bool is_copied = inode_remove(pen, (struct place){id, last_name}, inode.id);
        size_t block_rows = holds_pass(directories->blocks, &inode, NULL, is_copied);
        reclaim_inode(directories, pen, &inode);
        /* Extended attributes can be a great deal more to copy for a snapshot. */
        *budget -=
            MIN(*budget, (uint32_t)block_rows + (inode.xattrs_txid != 0 ? XATTRS_MAX_COUNT : 1U));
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
