#include "server/namespace/namespace.h"

#include <stdlib.h>

#include "proto/message.h"
#include "server/namespace/apply_entry.h"
#include "server/namespace/reclaim.h"
#include "server/namespace/sessions.h"
#include "server/namespace/tables.h"
#include "server/namespace/validate.h"

static void start_afresh(struct namespace *namespace)
{
    struct row row;

    namespace->has_made_inodes = false;
    namespace->access_count = 0;
    namespace->last_inode_id = 0;
    if (view_get(store_tip(namespace->store), TABLE_CLUSTER, bytes_of_string(CLUSTER_LAST_INODE),
                 &row)) {
        struct reader reader = reader_of(row.value);
        namespace->last_inode_id = take_varint(&reader);
    }
}

void namespace_open(struct namespace *namespace, struct store *store)
{
    *namespace = (struct namespace){
        .store = store, .cache = entry_cache_create(), .directories = {.store = store}};
    start_afresh(namespace);
}

void namespace_close(struct namespace *namespace)
{
    entry_cache_destroy(namespace->cache);
    directories_free(&namespace->directories);
    arena_free(&namespace->arena);
    free(namespace->access_ids);
    *namespace = (struct namespace){0};
}

void namespace_apply(struct namespace *namespace, const Edit__Batch *batch,
                     const Edit__Change *change)
{
    struct store *store = namespace->store;
    uint64_t time_ms = batch->time_ms + (uint64_t)change->time_offset_ms;

    if (!change->continues)
        store_next_txid(store);
    switch (change->kind) {
    case EDIT__KIND__ENTRY:
        apply_entry(namespace, batch, change, time_ms);
        break;
    case EDIT__KIND__RECLAIM:
        reclaim_apply(namespace, change->reclaim);
        break;
    case EDIT__KIND__OPEN_SESSION:
        sessions_apply_open(store, change->session, time_ms);
        break;
    case EDIT__KIND__CLOSE_SESSION:
        sessions_apply_close(store, change->session);
        break;
    case EDIT__KIND__REPLIES:
        sessions_apply_replies(store, change->session, time_ms);
        break;
    default:
        CHECK(!"a change was validated");
    }
}

void namespace_end_batch(struct namespace *namespace)
{
    directories_write(&namespace->directories);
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
    start_afresh(namespace);
}
