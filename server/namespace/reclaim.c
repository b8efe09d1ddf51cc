#include "server/namespace/reclaim.h"

#include "server/namespace/tables.h"

void reclaim_inode(struct namespace *namespace, struct place place, const struct inode *inode)
{
    struct directories *directories = &namespace->directories;
    struct key key;

    inode_remove(namespace->store, place, inode->id);
    if (inode->type != INODE_DIRECTORY)
        return;
    if (directories_peek(directories, inode->id)->children == 0) {
        directories_remove(directories, inode->id);
        return;
    }
    directories_change(directories, inode->id)->parent_id = NO_DIRECTORY;
    store_insert(namespace->store, TABLE_DETACHED, id_key(&key, inode->id), bytes_of(NULL, 0));
}

/* `last_name` borrows from the view. */
static bool find_detached(struct view view, uint64_t *id, struct bytes *last_name)
{
    struct key key;
    struct scan scan;
    struct row row;

    scan_open(&scan, view, TABLE_DETACHED, id_key(&key, *id));
    bool found = scan_next(&scan, &row);
    scan_close(&scan);
    if (found) {
        struct reader reader = reader_of(row.key);
        *id = take_id(&reader);
        *last_name = row.value;
    }
    return found;
}

bool reclaim_find(struct view view, uint64_t *id)
{
    struct bytes last_name;

    return find_detached(view, id, &last_name);
}

/* Goes on from the last name, so as not to step again over the entries that it has deleted. */
static void reclaim_directory(struct namespace *namespace, uint64_t id, struct bytes last_name,
                              uint32_t *budget)
{
    struct store *store = namespace->store;
    struct entry_scan scan;
    struct inode inode;
    struct key key;

    entry_scan_open(&scan, store_tip(store), id, last_name);
    for (; *budget > 0 && entry_scan_next(&scan, &last_name, &inode); --*budget)
        reclaim_inode(namespace, (struct place){id, last_name}, &inode);
    if (*budget == 0) {
        store_put(store, TABLE_DETACHED, id_key(&key, id), last_name);
    } else {
        store_delete(store, TABLE_DETACHED, id_key(&key, id));
        directories_remove(&namespace->directories, id);
        --*budget;
    }
    entry_scan_close(&scan);
}

void reclaim_apply(struct namespace *namespace, const Edit__Reclaim *reclaim)
{
    uint32_t budget = reclaim->inodes;
    struct bytes last_name;

    for (uint64_t id = reclaim->from_id;
         budget > 0 && find_detached(store_tip(namespace->store), &id, &last_name); id++)
        reclaim_directory(namespace, id, last_name, &budget);
}
