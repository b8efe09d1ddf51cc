#include "server/namespace/draft.h"

#include <stdlib.h>

#include "proto/message.h"
#include "server/namespace/edit_reader.h"
#include "server/namespace/hash.h"

#define LISTING_BYTES 24 /* For an item's numbers and tags. */

/* A batch is applied in one go, so these bound how long that holds up a standby's loop. */
#define FULL_PAYLOAD_BYTES (192 * KIB)
#define FULL_ROW_BYTES (768 * KIB)
#define FULL_DIRECTORIES 2048

struct listed {
    uint32_t index;
    UT_hash_handle hh;
};

static const struct listed *find_listed(struct listed *list, struct bytes key)
{
    struct listed *listed;

    HASH_FIND(hh, list, key.size > 0 ? key.data : (const uint8_t *)"", key.size, listed);
    return listed;
}

static uint32_t add_listed(struct draft *draft, struct listed **list, struct bytes key,
                           size_t index)
{
    struct listed *listed = ARENA_NEW(&draft->arena, struct listed);

    key = arena_copy(&draft->arena, key);
    listed->index = (uint32_t)index;
    HASH_ADD_KEYPTR(hh, *list, key.data, key.size, listed);
    return listed->index;
}

static ProtobufCBinaryData keep(struct draft *draft, struct bytes bytes)
{
    return to_pb(arena_copy(&draft->arena, bytes));
}

void draft_init(struct draft *draft, struct namespace *namespace)
{
    *draft = (struct draft){.namespace = namespace, .shared = EDIT__BATCH__INIT};
}

/* What is needed again is then listed again. */
static void forget_indexes(struct draft *draft)
{
    HASH_CLEAR(hh, draft->users);
    HASH_CLEAR(hh, draft->accesses);
    HASH_CLEAR(hh, draft->access_ids);
    HASH_CLEAR(hh, draft->directories);
}

void draft_discard(struct draft *draft)
{
    forget_indexes(draft);
    draft->shared.n_users = draft->shared.n_accesses = draft->shared.n_directories = 0;
    draft->shared_bytes = draft->changes.size = 0;
    arena_reset(&draft->arena);
}

void draft_free(struct draft *draft)
{
    draft_discard(draft);
    arena_free(&draft->arena);
    buffer_free(&draft->changes);
    buffer_free(&draft->payload);
    free(draft->shared.users);
    free((void *)draft->shared.accesses);
    free((void *)draft->shared.directories);
}

void draft_set_author(struct draft *draft, struct bytes user, uint64_t time_ms)
{
    draft->time_ms = time_ms;
    draft->user = user;
    draft->origin = bytes_of(NULL, 0);
    draft->keeps_mtime = false;
}

void draft_begin_edit(struct draft *draft, struct bytes user, uint64_t time_ms)
{
    if (draft_is_empty(draft)) {
        draft->shared.time_ms = time_ms;
        /* Refusals read directories too, and end no batch. */
        if (draft->namespace->directories.count >= FULL_DIRECTORIES)
            directories_forget(&draft->namespace->directories);
    }
    draft_set_author(draft, user, time_ms);
    draft->has_changed = false;
}

static uint32_t list_user(struct draft *draft, struct bytes user)
{
    Edit__Batch *shared = &draft->shared;
    const struct listed *listed = find_listed(draft->users, user);

    if (listed != NULL)
        return listed->index;
    shared->users =
        must_grow(shared->users, shared->n_users, &draft->user_capacity, sizeof *shared->users);
    shared->users[shared->n_users] = keep(draft, user);
    return add_listed(draft, &draft->users, user, shared->n_users++);
}

static uint32_t list_access(struct draft *draft, const struct access *access)
{
    Edit__Batch *shared = &draft->shared;
    struct encoded_access space;
    struct bytes key = access_encode(&space, access);
    const struct listed *listed = find_listed(draft->accesses, key);

    if (listed != NULL)
        return listed->index;
    Edit__Access *item = ARENA_NEW(&draft->arena, Edit__Access);
    edit__access__init(item);
    item->owner = keep(draft, access->owner);
    item->group = keep(draft, access->group);
    item->mode = access->mode;
    item->acl = keep(draft, access->acl);
    draft->shared_bytes += key.size + LISTING_BYTES;
    shared->accesses = must_grow((void *)shared->accesses, shared->n_accesses,
                                 &draft->access_capacity, sizeof(Edit__Access *));
    shared->accesses[shared->n_accesses] = item;
    return add_listed(draft, &draft->accesses, key, shared->n_accesses++);
}

static uint32_t list_stored_access(struct draft *draft, uint32_t id)
{
    struct bytes key = bytes_of(&id, sizeof id);
    const struct listed *listed = find_listed(draft->access_ids, key);

    if (listed != NULL)
        return listed->index;
    struct access access = access_get(store_tip(draft->namespace->store), id);
    return add_listed(draft, &draft->access_ids, key, list_access(draft, &access));
}

static struct bytes id_of(const struct step *step)
{
    return bytes_of(&step->inode.id, sizeof step->inode.id);
}

/* Lists the directories that are not listed yet, and returns the last one's number. */
static uint32_t list_directories(struct draft *draft, const struct step *steps, size_t count)
{
    Edit__Batch *shared = &draft->shared;
    const struct listed *listed = NULL;
    size_t known = count;

    while (known > 0 &&
           (listed = find_listed(draft->directories, id_of(&steps[known - 1]))) == NULL)
        known--;
    uint32_t number = listed != NULL ? listed->index : 0;
    for (const struct step *step = steps + known; known < count; known++, step++) {
        Edit__Directory *item = ARENA_NEW(&draft->arena, Edit__Directory);
        edit__directory__init(item);
        item->id = step->inode.id;
        item->parent = number;
        item->name = keep(draft, step->name);
        draft->shared_bytes += step->name.size + LISTING_BYTES;
        item->access = list_stored_access(draft, step->inode.access_id);
        shared->directories = must_grow((void *)shared->directories, shared->n_directories,
                                        &draft->directory_capacity, sizeof(Edit__Directory *));
        shared->directories[shared->n_directories++] = item;
        number = add_listed(draft, &draft->directories, id_of(step), shared->n_directories);
    }
    return number;
}

Edit__Entry draft_entry(struct draft *draft, const struct step *ancestors, size_t ancestor_count,
                        const struct step *step, const struct access *access)
{
    const struct inode *inode = &step->inode;
    Edit__Entry entry = EDIT__ENTRY__INIT;

    entry.directory = list_directories(draft, ancestors, ancestor_count);
    entry.name = to_pb(step->name);
    entry.id = inode->id;
    entry.type = inode->type;
    entry.access =
        access != NULL ? list_access(draft, access) : list_stored_access(draft, inode->access_id);
    entry.mtime_offset_ms = (int64_t)(inode->mtime_ms - draft->time_ms);
    entry.atime_offset_ms = (int64_t)(inode->atime_ms - draft->time_ms);
    entry.length = inode->length;
    entry.data = to_pb(inode->data);
    entry.layout = to_pb(inode->layout);
    entry.xattrs_txid = inode->xattrs_txid;
    return entry;
}

void draft_add(struct draft *draft, Edit__Change *change)
{
    change->continues = draft->has_changed;
    change->time_offset_ms = (int64_t)(draft->time_ms - draft->shared.time_ms);
    change->user = list_user(draft, draft->user);
    change->origin = to_pb(draft->origin);
    change->keeps_mtime = draft->keeps_mtime;
    draft->has_changed = true;
    message_pack_field(&draft->changes, BATCH_CHANGES_FIELD, &change->base);
    namespace_apply(draft->namespace, &draft->shared, change);

    /* The paths and the access that were listed through this directory may no longer hold. */
    const Edit__Entry *before = change->before;
    if (before != NULL && before->type == INODE_DIRECTORY &&
        find_listed(draft->directories, bytes_of(&before->id, sizeof before->id)) != NULL)
        HASH_CLEAR(hh, draft->directories);
}

uint64_t draft_txid(const struct draft *draft)
{
    return store_txid(draft->namespace->store) + !draft->has_changed;
}

struct draft_savepoint draft_save(struct draft *draft)
{
    const Edit__Batch *shared = &draft->shared;

    CHECK(!draft->has_changed);
    return (struct draft_savepoint){namespace_save(draft->namespace),
                                    draft->changes.size,
                                    draft->shared_bytes,
                                    shared->n_users,
                                    shared->n_accesses,
                                    shared->n_directories};
}

void draft_keep(struct draft *draft)
{
    namespace_keep(draft->namespace);
}

void draft_roll_back(struct draft *draft, const struct draft_savepoint *savepoint)
{
    if (!draft->has_changed) {
        draft_keep(draft);
        return;
    }
    namespace_roll_back(draft->namespace, savepoint->namespace);
    forget_indexes(draft);
    draft->changes.size = savepoint->changes_size;
    draft->shared_bytes = savepoint->shared_bytes;
    draft->shared.n_users = savepoint->user_count;
    draft->shared.n_accesses = savepoint->access_count;
    draft->shared.n_directories = savepoint->directory_count;
    draft->has_changed = false;
    /* With no batch to end, nothing else would take this memory back. */
    if (draft_is_empty(draft)) {
        draft_discard(draft);
        directories_forget(&draft->namespace->directories);
    }
}

size_t draft_bytes(const struct draft *draft)
{
    return draft->changes.size + draft->shared_bytes;
}

bool draft_is_full(const struct draft *draft)
{
    return !draft_is_empty(draft) &&
           (draft->changes.size + draft->arena.used >= FULL_PAYLOAD_BYTES ||
            store_unmarked_bytes(draft->namespace->store) >= FULL_ROW_BYTES ||
            draft->namespace->directories.count >= FULL_DIRECTORIES);
}

struct bytes draft_seal(struct draft *draft)
{
    CHECK(!draft_is_empty(draft));
    namespace_end_batch(draft->namespace);
    draft->payload.size = 0;
    message_pack(&draft->payload, &draft->shared.base);
    buffer_append(&draft->payload, buffer_bytes(&draft->changes));
    draft_discard(draft);
    return buffer_bytes(&draft->payload);
}
