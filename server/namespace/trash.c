#include "server/namespace/trash.h"

#include "base/buffer.h"
#include "server/namespace/tables.h"

static uint64_t path_hash(struct bytes path)
{
    return key_hash(TABLE_TRASH_PATHS, path);
}

bool trash_get(struct view view, uint64_t id, struct trash *trash)
{
    struct key key;
    struct row row;

    if (!view_get(view, TABLE_TRASH, id_key(&key, id), &row))
        return false;
    struct reader reader = reader_of(row.value);
    *trash = (struct trash){.inode = {.id = id, .type = INODE_DIRECTORY, .txid = row.txid}};
    trash->rank = take_varint(&reader);
    trash->deleted_ms = take_varint(&reader);
    trash->expires_ms = take_varint(&reader);
    trash->inode.access_id = (uint32_t)take_varint(&reader);
    trash->inode.atime_ms = take_varint(&reader);
    trash->inode.xattrs_txid = take_varint(&reader);
    trash->user = take_sized(&reader);
    trash->path = reader.rest;
    return true;
}

static struct bytes index_key(struct key *space, struct bytes user, const uint64_t *numbers,
                              size_t count)
{
    uint8_t *end = put_sized(space->data, user);

    for (size_t i = 0; i < count; i++)
        end = put_id(end, numbers[i]);
    return bytes_of(space->data, (size_t)(end - space->data));
}

/* The newest first. */
static struct bytes path_key(struct key *space, struct bytes user, const struct trash *trash)
{
    const uint64_t numbers[] = {path_hash(trash->path), ~trash->rank, ~trash->inode.id};

    return index_key(space, user, numbers, COUNT_OF(numbers));
}

static struct bytes expiry_key(struct key *space, struct bytes user, const struct trash *trash)
{
    const uint64_t numbers[] = {trash->expires_ms, trash->inode.txid, ~trash->inode.id};

    return index_key(space, user, numbers, COUNT_OF(numbers));
}

/* From a row of either index. */
static bool get_indexed(struct view view, struct bytes key, struct trash *trash)
{
    struct reader reader = reader_of(key);

    (void)take_sized(&reader);
    (void)take_id(&reader);
    (void)take_id(&reader);
    return trash_get(view, ~take_id(&reader), trash);
}

bool trash_find_at(struct view view, struct bytes user, struct bytes path, struct trash *trash)
{
    struct key space;
    struct bytes prefix = index_key(&space, user, &(uint64_t){path_hash(path)}, 1);
    struct scan scan;
    bool found = false;

    scan_open(&scan, view, TABLE_TRASH_PATHS, prefix);
    for (struct row row; !found && scan_next_within(&scan, prefix, &row);)
        found = get_indexed(view, row.key, trash) && bytes_equal(trash->path, path);
    scan_close(&scan);
    return found;
}

bool trash_next(struct view view, struct bytes user, struct bytes *cursor, struct trash *trash)
{
    struct key space;
    struct bytes prefix = index_key(&space, user, NULL, 0);
    struct bytes from = bytes_of(space.data, prefix.size + cursor->size);
    struct scan scan;
    struct row row;

    CHECK(cursor->size <= TRASH_CURSOR_MAX_SIZE);
    bytes_copy(space.data + prefix.size, *cursor);
    scan_open(&scan, view, TABLE_TRASH_EXPIRY, from);
    bool found = scan_next_within(&scan, prefix, &row) &&
                 (!bytes_equal(row.key, from) || scan_next_within(&scan, prefix, &row));
    scan_close(&scan);
    if (found)
        *cursor = bytes_after(row.key, prefix.size);
    return found && get_indexed(view, row.key, trash);
}

/* Txids cannot order the trees at a path, since one transaction may delete several there. */
static uint64_t take_rank(struct store *store)
{
    struct bytes key = bytes_of_string(CLUSTER_NEXT_RANK);
    uint8_t value[VARINT_MAX_SIZE];
    uint64_t rank = 0;
    struct row row;

    if (view_get(store_tip(store), TABLE_CLUSTER, key, &row)) {
        struct reader reader = reader_of(row.value);
        rank = take_varint(&reader);
    }
    store_put(store, TABLE_CLUSTER, key,
              bytes_of(value, (size_t)(put_varint(value, rank + 1) - value)));
    return rank;
}

static void add_to_indexes(struct store *store, struct bytes user, const struct trash *trash)
{
    struct key key;

    store_put(store, TABLE_TRASH_PATHS, path_key(&key, user, trash), bytes_of(NULL, 0));
    store_put(store, TABLE_TRASH_EXPIRY, expiry_key(&key, user, trash), bytes_of(NULL, 0));
}

static void remove_from_indexes(struct store *store, struct bytes user, const struct trash *trash)
{
    struct key key;

    store_delete(store, TABLE_TRASH_PATHS, path_key(&key, user, trash));
    store_delete(store, TABLE_TRASH_EXPIRY, expiry_key(&key, user, trash));
}

void trash_add(struct store *store, struct trash trash)
{
    struct buffer value = {0};
    struct key key;

    trash.inode.txid = store_txid(store);
    trash.rank = take_rank(store);
    uint8_t *end = buffer_reserve(&value, 7 * VARINT_MAX_SIZE + trash.user.size + trash.path.size);
    end = put_varint(end, trash.rank);
    end = put_varint(put_varint(end, trash.deleted_ms), trash.expires_ms);
    end = put_varint(put_varint(end, trash.inode.access_id), trash.inode.atime_ms);
    end = put_sized(put_varint(end, trash.inode.xattrs_txid), trash.user);
    buffer_end_at(&value, bytes_copy(end, trash.path));
    store_put(store, TABLE_TRASH, id_key(&key, trash.inode.id), buffer_bytes(&value));
    add_to_indexes(store, trash.user, &trash);
    add_to_indexes(store, ANY_USER, &trash);
    buffer_free(&value);
}

void trash_remove(struct store *store, const struct trash *trash)
{
    struct key key;

    store_delete(store, TABLE_TRASH, id_key(&key, trash->inode.id));
    remove_from_indexes(store, trash->user, trash);
    remove_from_indexes(store, ANY_USER, trash);
}
