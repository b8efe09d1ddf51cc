#include "server/namespace/apply_entry.h"

#include "server/namespace/edit_reader.h"
#include "server/namespace/holds.h"
#include "server/namespace/reclaim.h"
#include "server/namespace/trash.h"
#include "server/namespace/xattrs.h"

#define NOT_INTERNED UINT32_MAX

uint32_t apply_access(struct namespace *namespace, const Edit__Batch *batch, uint32_t index)
{
    while (namespace->access_count <= index) {
        namespace->access_ids = must_grow(namespace->access_ids, namespace->access_count,
                                          &namespace->access_capacity, sizeof(uint32_t));
        namespace->access_ids[namespace->access_count++] = NOT_INTERNED;
    }
    if (namespace->access_ids[index] == NOT_INTERNED) {
        struct access access = edit_access(batch, index);
        namespace->access_ids[index] = access_intern(namespace->store, &access);
    }
    return namespace->access_ids[index];
}

static struct place place_of(const Edit__Batch *batch, const Edit__Entry *entry)
{
    return (struct place){
        entry->directory == 0 ? NO_DIRECTORY : batch->directories[entry->directory - 1]->id,
        from_pb(entry->name),
    };
}

struct inode apply_inode_of(const struct applying *applying, const Edit__Entry *entry)
{
    struct inode inode = edit_entry_inode(entry, applying->time_ms);

    inode.access_id = apply_access(applying->namespace, applying->batch, entry->access);
    return inode;
}

/* One side of a change. */
struct side {
    struct place place;
    struct inode inode;
    struct pen pen; /* Of its directory. */
    bool in_sticky; /* Its directory is sticky. */
};

static struct side side_of(const struct applying *applying, const Edit__Entry *entry)
{
    const Edit__Batch *batch = applying->batch;
    struct side side = {place_of(batch, entry), apply_inode_of(applying, entry), {0}, false};

    side.pen = directories_pen(&applying->namespace->directories, side.place.directory_id);
    side.pen.is_for_blocks = inode_has_blocks(&side.inode);
    if (entry->directory != 0)
        side.in_sticky =
            batch->accesses[batch->directories[entry->directory - 1]->access]->mode & MODE_STICKY;
    return side;
}

/* Counts an inode into its directory, or out of it.
 *
 * Deleting a tree needs rights on each directory that is not empty, and on each entry of a sticky
 * one. So only those can take the right away. */
static void count_child(const struct applying *applying, const struct side *side, bool arrives)
{
    struct directories *directories = &applying->namespace->directories;
    struct effect effect = {0};

    if (side->place.directory_id == NO_DIRECTORY)
        return;
    struct directory *directory = directories_change(directories, side->place.directory_id);
    struct totals weight = directories_weigh(directories, &side->inode);

    *(arrives ? &effect.added : &effect.removed) = weight;
    effect.guards = arrives && (directory->children == 0 || side->in_sticky ||
                                weight.files + weight.directories > 1);
    directory->children += arrives ? 1 : UINT64_MAX;
    if (!applying->change->keeps_mtime)
        directory->mtime_ms = MAX(directory->mtime_ms, applying->time_ms);
    if (arrives)
        directories_note_arrival(directories, side->pen, side->place);
    directories_account(directories, side->place.directory_id, effect);
}

static void pass_holds(const struct applying *applying, const struct inode *before,
                       const struct inode *after, bool is_copied)
{
    (void)holds_pass(&applying->namespace->blocks, before, after, is_copied);
}

static void make(const struct applying *applying, const struct side *after)
{
    struct namespace *namespace = applying->namespace;
    const struct inode *inode = &after->inode;
    uint64_t txid = store_txid(namespace->store);

    if (inode->id <= namespace->last_inode_id) {
        view_report_damage(store_tip(namespace->store), "an inode's id has been used before");
        return;
    }
    inode_add(after->pen, after->place, inode);
    pass_holds(applying, NULL, inode, false);
    if (inode->type == INODE_DIRECTORY)
        *directories_create(&namespace->directories, inode->id) =
            (struct directory){.parent_id = after->place.directory_id,
                               .mtime_ms = inode->mtime_ms,
                               .created_txid = txid,
                               .changed_txid = txid,
                               .guarded_txid = txid};
    count_child(applying, after, true);
    namespace->last_inode_id = MAX(namespace->last_inode_id, inode->id);
    namespace->has_made_inodes = true;
}

static void revive(const struct applying *applying, const struct side *after)
{
    struct store *store = applying->namespace->store;
    struct trash trash;

    if (!trash_get(store_tip(store), after->inode.id, &trash)) {
        view_report_damage(store_tip(store), "a deleted directory is missing");
        return;
    }
    trash_remove(store, &trash);
    inode_add(after->pen, after->place, &after->inode);
    directories_move(&applying->namespace->directories, after->inode.id, after->place.directory_id);
    count_child(applying, after, true);
}

static void take_away(const struct applying *applying, const struct side *before)
{
    struct directories *directories = &applying->namespace->directories;
    const Edit__Trash *keep = applying->change->trash;

    count_child(applying, before, false);
    pass_holds(applying, &before->inode, NULL,
               inode_remove(before->pen, before->place, before->inode.id));
    if (keep == NULL) {
        reclaim_inode(directories, before->pen, &before->inode);
        return;
    }
    directories_move(directories, before->inode.id, NO_DIRECTORY);
    trash_add(directories->store,
              (struct trash){.inode = before->inode,
                             .deleted_ms = applying->time_ms,
                             .expires_ms = applying->time_ms + keep->keep_ms,
                             .user = from_pb(applying->batch->users[applying->change->user]),
                             .path = from_pb(keep->path)});
}

static void move(const struct applying *applying, const struct side *before,
                 const struct side *after)
{
    pass_holds(applying, &before->inode, &after->inode,
               inode_move(before->pen, before->place, after->pen, after->place, &after->inode));
    count_child(applying, before, false);
    if (after->inode.type == INODE_DIRECTORY)
        directories_move(&applying->namespace->directories, after->inode.id,
                         after->place.directory_id);
    else if (before->place.directory_id != after->place.directory_id)
        xattrs_save_all(before->pen, &before->inode);
    count_child(applying, after, true);
}

static void update(const struct applying *applying, const struct side *before,
                   const struct side *after)
{
    struct directories *directories = &applying->namespace->directories;
    struct effect effect = effect_of_update(&before->inode, &after->inode);

    effect.guards = before->inode.access_id != after->inode.access_id;
    pass_holds(applying, &before->inode, &after->inode,
               inode_update(before->pen, after->place, &after->inode));
    if (after->inode.type != INODE_DIRECTORY) {
        directories_account(directories, after->place.directory_id, effect);
        return;
    }
    directories_change(directories, after->inode.id)->mtime_ms = after->inode.mtime_ms;
    directories_account(directories, after->inode.id, effect);
}

static void change_xattrs(const struct applying *applying, const struct side *after)
{
    const Edit__Change *change = applying->change;
    uint64_t id = after->inode.id;

    for (size_t i = 0; i < change->n_xattrs; i++) {
        const Edit__Xattr *xattr = change->xattrs[i];
        struct pen pen = after->inode.type == INODE_DIRECTORY
                             ? directories_pen(&applying->namespace->directories, id)
                             : after->pen;
        if (xattr->removed)
            xattr_delete(pen, id, from_pb(xattr->name));
        else
            xattr_put(pen, id, (struct xattr){from_pb(xattr->name), from_pb(xattr->value)});
    }
}

void apply_entry(const struct applying *applying)
{
    struct namespace *namespace = applying->namespace;
    const Edit__Change *change = applying->change;
    struct side before = {0};

    if (change->before != NULL) {
        before = side_of(applying, change->before);
        if (before.inode.type == INODE_DIRECTORY)
            entry_cache_drop(namespace->cache, before.place, store_txid(namespace->store));
    }
    if (change->after == NULL) {
        take_away(applying, &before);
        return;
    }
    struct side after = side_of(applying, change->after);
    if (change->before == NULL)
        (change->revives ? revive : make)(applying, &after);
    else if (edit_is_rename(applying->batch, change))
        move(applying, &before, &after);
    else
        update(applying, &before, &after);
    change_xattrs(applying, &after);
}
