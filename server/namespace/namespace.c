#include "server/namespace/namespace.h"

#include <stdlib.h>

#include "proto/message.h"
#include "server/namespace/apply_blocks.h"
#include "server/namespace/apply_entry.h"
#include "server/namespace/datanode_rows.h"
#include "server/namespace/edit_reader.h"
#include "server/namespace/leases.h"
#include "server/namespace/receipts.h"
#include "server/namespace/reclaim.h"
#include "server/namespace/registry.h"
#include "server/namespace/sessions.h"
#include "server/namespace/snapshots.h"
#include "server/namespace/tables.h"
#include "server/namespace/trash.h"
#include "server/namespace/validate.h"

#define CACHE_LINES 16384

static void start_afresh(struct namespace *namespace)
{
    struct row row;

    namespace->has_made_inodes = false;
    namespace->access_count = 0;
    namespace->last_inode_id = 0;
    census_forget(&namespace->sessions);
    blocks_reset(&namespace->blocks);
    namespace->knows_mirror_paths = false;
    if (view_get(store_tip(namespace->store), TABLE_CLUSTER, bytes_of_string(CLUSTER_LAST_INODE),
                 &row)) {
        struct reader reader = reader_of(row.value);
        namespace->last_inode_id = take_varint(&reader);
    }
}

void namespace_open(struct namespace *namespace, struct store *store)
{
    *namespace = (struct namespace){.store = store,
                                    .cache = entry_cache_create(CACHE_LINES),
                                    .blocks = {.store = store},
                                    .directories = {.store = store, .blocks = &namespace->blocks}};
    start_afresh(namespace);
}

void namespace_close(struct namespace *namespace)
{
    entry_cache_destroy(namespace->cache);
    directories_free(&namespace->directories);
    blocks_free(&namespace->blocks);
    arena_free(&namespace->arena);
    free(namespace->access_ids);
    buffer_free(&namespace->mirror_paths);
    census_forget(&namespace->sessions);
    *namespace = (struct namespace){0};
}

/* Every write asks, so they are kept in memory. */
struct bytes namespace_mirror_paths(struct namespace *namespace)
{
    struct buffer *paths = &namespace->mirror_paths;
    Edit__Mirror *mirrors[MAX_MIRRORS];
    struct arena arena = {0};

    if (namespace->knows_mirror_paths)
        return buffer_bytes(paths);
    size_t count = mirrors_get(store_tip(namespace->store), &arena, mirrors);
    paths->size = 0;
    for (size_t i = 0; i < count; i++) {
        struct bytes path = from_pb(mirrors[i]->path);
        buffer_end_at(paths, put_sized(buffer_reserve(paths, VARINT_MAX_SIZE + path.size), path));
    }
    arena_free(&arena);
    namespace->knows_mirror_paths = true;
    return buffer_bytes(paths);
}

static void apply_settings(const struct applying *applying)
{
    struct directories *directories = &applying->namespace->directories;
    const Edit__Settings *settings = applying->change->settings;
    uint64_t id = applying->change->after->id;
    struct directory *directory = directories_change(directories, id);
    struct effect above = {.added.snapshottable = settings->allows_snapshots != 0,
                           .removed.snapshottable = directory->allows_snapshots};

    directory->max_names = settings->max_names;
    directory->max_bytes = settings->max_bytes;
    directory->allows_snapshots = settings->allows_snapshots != 0;
    directories_account(directories, directory->parent_id, above);
    directories_account(directories, id, (struct effect){0});
}

static void apply_snapshot(const struct applying *applying)
{
    struct directories *directories = &applying->namespace->directories;
    const Edit__Change *change = applying->change;
    struct inode directory = apply_inode_of(applying, change->after);
    struct place place = {directory.id, from_pb(change->snapshot->name)};

    if (change->kind == EDIT__KIND__CREATE_SNAPSHOT)
        snapshots_create(directories, &directory, place.name, applying->time_ms);
    else if (change->kind == EDIT__KIND__DELETE_SNAPSHOT)
        snapshots_delete(directories, place);
    else
        snapshots_rename(directories->store, place, from_pb(change->snapshot->new_name));
}

static void expire_trash(struct directories *directories, uint64_t id)
{
    struct trash trash;

    if (!trash_get(store_tip(directories->store), id, &trash))
        return;
    trash_remove(directories->store, &trash);
    reclaim_inode(directories, directories_pen(directories, NO_DIRECTORY), &trash.inode);
}

static struct holder holder_of(const struct applying *applying)
{
    const Edit__Change *change = applying->change;

    return (struct holder){from_pb(applying->batch->users[change->user]),
                           from_pb(change->lease->holder)};
}

void namespace_apply(struct namespace *namespace, const Edit__Batch *batch,
                     const Edit__Change *change)
{
    struct store *store = namespace->store;
    uint64_t time_ms = edit_time_ms(batch, change);
    struct applying applying = {namespace, batch, change, time_ms};

    if (!change->continues)
        store_next_txid(store);
    switch (change->kind) {
    case EDIT__KIND__ENTRY:
        apply_entry(&applying);
        break;
    case EDIT__KIND__SETTINGS:
        apply_settings(&applying);
        break;
    case EDIT__KIND__CREATE_SNAPSHOT:
    case EDIT__KIND__DELETE_SNAPSHOT:
    case EDIT__KIND__RENAME_SNAPSHOT:
        apply_snapshot(&applying);
        break;
    case EDIT__KIND__RECLAIM:
        reclaim_slice(&namespace->directories, change->reclaim->id, change->reclaim->count);
        break;
    case EDIT__KIND__RELEASE_HISTORY:
        snapshots_release(&namespace->blocks, change->reclaim->id, change->reclaim->count);
        break;
    case EDIT__KIND__EXPIRE_TRASH:
        expire_trash(&namespace->directories, change->reclaim->id);
        break;
    case EDIT__KIND__OPEN_LEASE:
        leases_open(store, change->lease->inode_id, holder_of(&applying), time_ms);
        break;
    case EDIT__KIND__RENEW_LEASE:
        leases_renew(store, holder_of(&applying), time_ms);
        break;
    case EDIT__KIND__END_LEASE:
        leases_end(store, change->lease->inode_id);
        break;
    case EDIT__KIND__OPEN_SESSION:
        sessions_apply_open(store, &namespace->sessions, change->session,
                            from_pb(batch->users[change->user]), time_ms);
        break;
    case EDIT__KIND__CLOSE_SESSION:
        sessions_apply_close(store, &namespace->sessions, change->session);
        break;
    case EDIT__KIND__REPLIES:
        sessions_apply_replies(store, change->session, time_ms);
        break;
    case EDIT__KIND__RECEIPT:
    case EDIT__KIND__SWEEP_RECEIPTS:
        receipts_apply(store, change, time_ms);
        break;
    case EDIT__KIND__SET_SUBSCRIPTION:
    case EDIT__KIND__DROP_SUBSCRIPTION:
    case EDIT__KIND__SET_MIRROR:
    case EDIT__KIND__DROP_MIRROR:
        registry_apply(store, change);
        namespace->knows_mirror_paths &= change->mirror == NULL;
        break;
    case EDIT__KIND__SET_POOL:
    case EDIT__KIND__SET_BLOCK:
    case EDIT__KIND__ADD_PAGE:
    case EDIT__KIND__ISSUE_STAMP:
    case EDIT__KIND__SWEEP_PAGES:
        apply_blocks(&namespace->blocks, change);
        break;
    case EDIT__KIND__SET_DEPARTURE:
    case EDIT__KIND__DROP_DEPARTURE:
    case EDIT__KIND__SET_AGREEMENT:
        datanode_rows_apply(store, change);
        break;
    default:
        CHECK(!"a change was validated");
    }
}

struct namespace_savepoint namespace_save(struct namespace *namespace)
{
    directories_save(&namespace->directories);
    entry_cache_set_tentative(namespace->cache, store_txid(namespace->store) + 1);
    return (struct namespace_savepoint){store_save(namespace->store), namespace->last_inode_id,
                                        namespace->has_made_inodes, namespace->blocks.counters,
                                        namespace->blocks.has_new_counters};
}

void namespace_keep(struct namespace *namespace)
{
    directories_keep(&namespace->directories);
    entry_cache_set_tentative(namespace->cache, 0);
}

void namespace_roll_back(struct namespace *namespace, struct namespace_savepoint savepoint)
{
    store_roll_back(namespace->store, savepoint.store);
    directories_roll_back(&namespace->directories);
    entry_cache_set_tentative(namespace->cache, 0);
    namespace->last_inode_id = savepoint.last_inode_id;
    namespace->has_made_inodes = savepoint.has_made_inodes;
    namespace->blocks.counters = savepoint.block_counters;
    namespace->blocks.has_new_counters = savepoint.has_new_block_counters;
    blocks_drop_undone_events(&namespace->blocks);
    namespace->access_count = 0;
    namespace->knows_mirror_paths = false;
    namespace->undo_count++;
}

void namespace_end_batch(struct namespace *namespace)
{
    directories_write(&namespace->directories);
    blocks_end_batch(&namespace->blocks);
    if (namespace->has_made_inodes) {
        uint8_t value[VARINT_MAX_SIZE];
        size_t size = (size_t)(put_varint(value, namespace->last_inode_id) - value);
        store_put(namespace->store, TABLE_CLUSTER, bytes_of_string(CLUSTER_LAST_INODE),
                  bytes_of(value, size));
    }
    namespace->has_made_inodes = false;
    namespace->access_count = 0;
}

int namespace_apply_batch(struct namespace *namespace, struct bytes payload,
                          struct cairn_error *err)
{
    arena_reset(&namespace->arena);
    const Edit__Batch *batch = message_unpack(&edit__batch__descriptor, payload, &namespace->arena);

    if (batch == NULL || !batch_of_edits_is_valid(batch))
        return error_set(err, CAIRN_UNSUPPORTED,
                         "this build does not understand it; a later release may have written it");
    for (size_t i = 0; i < batch->n_changes; i++)
        namespace_apply(namespace, batch, batch->changes[i]);
    namespace_end_batch(namespace);
    return 0;
}

void namespace_undo(struct namespace *namespace, uint64_t txid)
{
    store_undo(namespace->store, txid);
    directories_forget(&namespace->directories);
    entry_cache_clear(namespace->cache);
    namespace->undo_count++;
    start_afresh(namespace);
}
