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

/* From a row of either index. */
static bool get_indexed(struct view view, struct bytes key, struct trash *trash)
{
    struct reader reader = reader_of(key);

    (void)take_id(&reader);
    (void)take_id(&reader);
    return trash_get(view, UINT64_MAX - take_id(&reader), trash);
}

static struct bytes index_key(struct key *space, uint64_t first, uint64_t second, uint64_t id)
{
    uint8_t *end = put_id(put_id(put_id(space->data, first), second), id);

    return bytes_of(space->data, (size_t)(end - space->data));
}

/* The newest first. */
static struct bytes path_key(struct key *space, const struct trash *trash)
{
    return index_key(space, path_hash(trash->path), UINT64_MAX - trash->rank,
                     UINT64_MAX - trash->inode.id);
}

static struct bytes expiry_key(struct key *space, const struct trash *trash)
{
    return index_key(space, trash->expires_ms, trash->inode.txid, UINT64_MAX - trash->inode.id);
}

bool trash_find_at(struct view view, struct bytes path, struct bytes user, uint64_t now_ms,
                   struct trash *trash)
{
    struct key space;
    struct bytes prefix = id_key(&space, path_hash(path));
    struct scan scan;
    bool found = false;

    scan_open(&scan, view, TABLE_TRASH_PATHS, prefix);
    for (struct row row; !found && scan_next_within(&scan, prefix, &row);)
        found = get_indexed(view, row.key, trash) && bytes_equal(trash->path, path) &&
                trash->expires_ms > now_ms && (user.size == 0 || bytes_equal(trash->user, user));
    scan_close(&scan);
    return found;
}

bool trash_next(struct view view, struct bytes *cursor, struct trash *trash)
{
    struct scan scan;
    struct row row;

    scan_open(&scan, view, TABLE_TRASH_EXPIRY, *cursor);
    bool found =
        scan_next(&scan, &row) && (!bytes_equal(row.key, *cursor) || scan_next(&scan, &row));
    scan_close(&scan);
    if (found)
        *cursor = row.key;
    return found && get_indexed(view, row.key, trash);
}

/* Txids cannot order the trees at a path, since one transaction may delete several there. */
static uint64_t next_rank(struct view view, struct bytes path)
{
    struct key space;
    struct bytes prefix = id_key(&space, path_hash(path));
    struct trash newest;
    struct scan scan;
    struct row row;

    scan_open(&scan, view, TABLE_TRASH_PATHS, prefix);
    bool has_any = scan_next_within(&scan, prefix, &row) && get_indexed(view, row.key, &newest);
    scan_close(&scan);
    return has_any ? newest.rank + 1 : 0;
}

void trash_add(struct store *store, struct trash trash)
{
    struct buffer value = {0};
    struct key key;

    trash.inode.txid = store_txid(store);
    trash.rank = next_rank(store_tip(store), trash.path);
    uint8_t *end = buffer_reserve(&value, 7 * VARINT_MAX_SIZE + trash.user.size + trash.path.size);
    end = put_varint(end, trash.rank);
    end = put_varint(put_varint(end, trash.deleted_ms), trash.expires_ms);
    end = put_varint(put_varint(end, trash.inode.access_id), trash.inode.atime_ms);
    end = put_sized(put_varint(end, trash.inode.xattrs_txid), trash.user);
    buffer_end_at(&value, bytes_copy(end, trash.path));
    store_insert(store, TABLE_TRASH, id_key(&key, trash.inode.id), buffer_bytes(&value));
    store_insert(store, TABLE_TRASH_PATHS, path_key(&key, &trash), bytes_of(NULL, 0));
    store_insert(store, TABLE_TRASH_EXPIRY, expiry_key(&key, &trash), bytes_of(NULL, 0));
    buffer_free(&value);
}

void trash_remove(struct store *store, const struct trash *trash)
{
    struct key key;

    store_delete(store, TABLE_TRASH, id_key(&key, trash->inode.id));
    store_delete(store, TABLE_TRASH_PATHS, path_key(&key, trash));
    store_delete(store, TABLE_TRASH_EXPIRY, expiry_key(&key, trash));
}
