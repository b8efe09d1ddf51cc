#include "server/namespace/inode.h"

#include "server/namespace/tables.h"

#define TYPE_BITS 2

bool inode_decode(struct view view, uint64_t directory_id, const struct row *row,
                  struct inode *inode)
{
    struct reader reader = reader_of(row->value);
    uint64_t first = take_varint(&reader);

    *inode = (struct inode){.type = (enum inode_type)(first & ((1U << TYPE_BITS) - 1)),
                            .xattrs_txid = first >> TYPE_BITS,
                            .txid = row->txid};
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

bool inode_get(struct sight sight, struct place place, struct inode *inode)
{
    struct key key;
    struct row row;

    return sight_get(sight, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name), &row) &&
           inode_decode(sight.view, place.directory_id, &row, inode);
}

bool inode_get_place(struct sight sight, uint64_t id, struct place *place)
{
    struct key key;
    struct row row;

    if (!sight_get(sight, TABLE_LINKS, id_key(&key, id), &row))
        return false;
    struct reader reader = reader_of(row.value);
    place->directory_id = take_varint(&reader);
    place->name = reader.rest;
    return true;
}

typedef void write_fn(struct pen pen, unsigned table, struct bytes key, struct bytes value);

static void write_entry(struct pen pen, struct place place, const struct inode *inode,
                        write_fn *write)
{
    uint8_t value[6 * VARINT_MAX_SIZE + DATA_MAX_SIZE];
    uint8_t *end = put_varint(value, inode->xattrs_txid << TYPE_BITS | inode->type);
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
    write(pen, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name),
          bytes_of(value, (size_t)(end - value)));
}

static void write_link(struct pen pen, struct place place, uint64_t id, write_fn *write)
{
    uint8_t value[VARINT_MAX_SIZE + NAME_MAX_SIZE];
    struct key key;

    CHECK(place.name.size <= NAME_MAX_SIZE);
    uint8_t *end = bytes_copy(put_varint(value, place.directory_id), place.name);
    write(pen, TABLE_LINKS, id_key(&key, id), bytes_of(value, (size_t)(end - value)));
}

static void delete_entry(struct pen pen, struct place place)
{
    struct key key;

    pen_delete(pen, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name));
}

void inode_add(struct pen pen, struct place place, const struct inode *inode)
{
    write_entry(pen, place, inode, pen_insert);
    write_link(pen, place, inode->id, pen_insert);
}

void inode_update(struct pen pen, struct place place, const struct inode *inode)
{
    write_entry(pen, place, inode, pen_put);
}

void inode_move(struct pen from_pen, struct place from, struct pen to_pen, struct place to,
                const struct inode *inode)
{
    delete_entry(from_pen, from);
    write_entry(to_pen, to, inode, pen_insert);
    write_link(from_pen, to, inode->id, pen_put);
}

void inode_remove(struct pen pen, struct place place, uint64_t id)
{
    struct key key;

    delete_entry(pen, place);
    pen_delete(pen, TABLE_LINKS, id_key(&key, id));
}
