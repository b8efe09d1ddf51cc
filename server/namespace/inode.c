#include "server/namespace/inode.h"

#include "server/namespace/tables.h"

static bool decode_entry(struct view view, uint64_t directory_id, struct bytes value,
                         struct inode *inode)
{
    struct reader reader = reader_of(value);

    *inode = (struct inode){.type = (enum inode_type)take_varint(&reader)};
    inode->id = take_difference(&reader, directory_id);
    inode->access_id = (uint32_t)take_varint(&reader);
    inode->atime_ms = take_varint(&reader);
    if (inode->type != INODE_DIRECTORY) {
        inode->mtime_ms = take_difference(&reader, inode->atime_ms);
        inode->length = take_varint(&reader);
        inode->data = reader.rest;
    }
    if (reader.failed)
        view_report_damage(view, "an entry cannot be read");
    return !reader.failed;
}

bool inode_get(struct view view, struct place place, struct inode *inode, uint64_t *txid)
{
    struct key key;
    struct row row;

    if (!view_get(view, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name), &row))
        return false;
    *txid = row.txid;
    return decode_entry(view, place.directory_id, row.value, inode);
}

bool inode_get_place(struct view view, uint64_t id, struct place *place)
{
    struct key key;
    struct row row;

    if (!view_get(view, TABLE_LINKS, id_key(&key, id), &row))
        return false;
    struct reader reader = reader_of(row.value);
    place->directory_id = take_varint(&reader);
    place->name = reader.rest;
    return true;
}

typedef void write_fn(struct store *store, unsigned table, struct bytes key, struct bytes value);

static void write_entry(struct store *store, struct place place, const struct inode *inode,
                        write_fn *write)
{
    uint8_t value[6 * VARINT_MAX_SIZE + DATA_MAX_SIZE];
    uint8_t *end = put_varint(value, inode->type);
    struct key key;

    CHECK(inode->data.size <= DATA_MAX_SIZE);
    end = put_difference(end, inode->id, place.directory_id);
    end = put_varint(end, inode->access_id);
    end = put_varint(end, inode->atime_ms);
    if (inode->type != INODE_DIRECTORY) {
        end = put_difference(end, inode->mtime_ms, inode->atime_ms);
        end = put_varint(end, inode->length);
        end = bytes_copy(end, inode->data);
    }
    write(store, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name),
          bytes_of(value, (size_t)(end - value)));
}

static void write_link(struct store *store, struct place place, uint64_t id, write_fn *write)
{
    uint8_t value[VARINT_MAX_SIZE + NAME_MAX_SIZE];
    struct key key;

    CHECK(place.name.size <= NAME_MAX_SIZE);
    uint8_t *end = bytes_copy(put_varint(value, place.directory_id), place.name);
    write(store, TABLE_LINKS, id_key(&key, id), bytes_of(value, (size_t)(end - value)));
}

static void delete_entry(struct store *store, struct place place)
{
    struct key key;

    store_delete(store, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name));
}

void inode_add(struct store *store, struct place place, const struct inode *inode)
{
    write_entry(store, place, inode, store_insert);
    write_link(store, place, inode->id, store_insert);
}

void inode_update(struct store *store, struct place place, const struct inode *inode)
{
    write_entry(store, place, inode, store_put);
}

void inode_move(struct store *store, struct place from, struct place to, const struct inode *inode)
{
    delete_entry(store, from);
    write_entry(store, to, inode, store_insert);
    write_link(store, to, inode->id, store_put);
}

void inode_remove(struct store *store, struct place place, uint64_t id)
{
    struct key key;

    delete_entry(store, place);
    store_delete(store, TABLE_LINKS, id_key(&key, id));
}

void entry_scan_open(struct entry_scan *scan, struct view view, uint64_t directory_id,
                     struct bytes after_name)
{
    struct bytes key = entry_key(&scan->start, directory_id, after_name);

    /* With one more byte it is the least key above that name's. */
    scan->start.data[key.size++] = 0;
    scan->directory_id = directory_id;
    scan_open(&scan->scan, view, TABLE_ENTRIES, key);
}

bool entry_scan_next(struct entry_scan *scan, struct bytes *name, struct inode *inode)
{
    struct bytes directory = bytes_of(scan->start.data, 1 + (size_t)scan->start.data[0]);
    struct row row;

    if (!scan_next_within(&scan->scan, directory, &row))
        return false;
    *name = entry_key_name(row.key, scan->name);
    return decode_entry(scan->scan.view, scan->directory_id, row.value, inode);
}

void entry_scan_close(struct entry_scan *scan)
{
    scan_close(&scan->scan);
}
