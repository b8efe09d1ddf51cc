#include "server/namespace/apply_entry.h"

#include "proto/message.h"
#include "server/namespace/access.h"
#include "server/namespace/reclaim.h"

#define NOT_INTERNED UINT32_MAX

static const struct totals nothing;

uint32_t apply_access(struct namespace *namespace, const Edit__Batch *batch, uint32_t index)
{
    while (namespace->access_count <= index) {
        namespace->access_ids = must_grow(namespace->access_ids, namespace->access_count,
                                          &namespace->access_capacity, sizeof(uint32_t));
        namespace->access_ids[namespace->access_count++] = NOT_INTERNED;
    }
    if (namespace->access_ids[index] == NOT_INTERNED) {
        const Edit__Access *listed = batch->accesses[index];
        struct access access = {from_pb(listed->owner), from_pb(listed->group), listed->mode};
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

/* All but the access id. */
static struct inode inode_of(const Edit__Entry *entry, uint64_t time_ms)
{
    return (struct inode){
        .id = entry->id,
        .type = (enum inode_type)entry->type,
        .mtime_ms = time_ms + (uint64_t)entry->mtime_offset_ms,
        .atime_ms = time_ms + (uint64_t)entry->atime_offset_ms,
        .length = entry->length,
        .data = from_pb(entry->data),
    };
}

static struct totals weigh(struct directories *directories, const struct inode *inode)
{
    return totals_of(
        inode, inode->type == INODE_DIRECTORY ? directories_peek(directories, inode->id) : NULL);
}

/* Counts an inode into a directory, or out of it. */
static void count_child(struct directories *directories, uint64_t directory_id,
                        const struct inode *inode, bool arrives, uint64_t time_ms)
{
    if (directory_id == NO_DIRECTORY)
        return;
    struct directory *directory = directories_change(directories, directory_id);
    struct totals weight = weigh(directories, inode);

    directory->children += arrives ? 1 : UINT64_MAX;
    directory->mtime_ms = MAX(directory->mtime_ms, time_ms);
    directories_account(directories, directory_id, arrives ? weight : nothing,
                        arrives ? nothing : weight);
}

static void make(struct namespace *namespace, struct place place, const struct inode *inode,
                 uint64_t time_ms)
{
    inode_add(namespace->store, place, inode);
    if (inode->type == INODE_DIRECTORY)
        *directories_create(&namespace->directories, inode->id) =
            (struct directory){.parent_id = place.directory_id, .mtime_ms = inode->mtime_ms};
    count_child(&namespace->directories, place.directory_id, inode, true, time_ms);
    namespace->last_inode_id = MAX(namespace->last_inode_id, inode->id);
    namespace->has_made_inodes = true;
}

static void delete (struct namespace *namespace, struct place place, const struct inode *inode,
                    uint64_t time_ms)
{
    count_child(&namespace->directories, place.directory_id, inode, false, time_ms);
    reclaim_inode(namespace, place, inode);
}

static void alter(struct namespace *namespace, struct place from, const struct inode *before,
                  struct place to, const struct inode *after, uint64_t time_ms)
{
    struct directories *directories = &namespace->directories;

    if (from.directory_id != to.directory_id || !bytes_equal(from.name, to.name)) {
        inode_move(namespace->store, from, to, after);
        count_child(directories, from.directory_id, before, false, time_ms);
        count_child(directories, to.directory_id, after, true, time_ms);
    } else {
        inode_update(namespace->store, to, after);
        if (after->length != before->length)
            directories_account(directories, to.directory_id, totals_of(after, NULL),
                                totals_of(before, NULL));
    }
    if (after->type == INODE_DIRECTORY) {
        struct directory *directory = directories_change(directories, after->id);
        directory->parent_id = to.directory_id;
        directory->mtime_ms = after->mtime_ms;
    }
}

void apply_entry(struct namespace *namespace, const Edit__Batch *batch, const Edit__Change *change,
                 uint64_t time_ms)
{
    struct place from = {0};
    struct inode before = {0};

    if (change->before != NULL) {
        from = place_of(batch, change->before);
        before = inode_of(change->before, time_ms);
        if (before.type == INODE_DIRECTORY)
            entry_cache_drop(namespace->cache, from, store_txid(namespace->store));
    }
    if (change->after == NULL) {
        delete (namespace, from, &before, time_ms);
        return;
    }
    struct place to = place_of(batch, change->after);
    struct inode after = inode_of(change->after, time_ms);
    after.access_id = apply_access(namespace, batch, change->after->access);
    if (change->before == NULL)
        make(namespace, to, &after, time_ms);
    else
        alter(namespace, from, &before, to, &after, time_ms);
}
