#include "server/namespace/inode.h"

#include "server/namespace/tables.h"

#define TYPE_BITS 2
#define FILE_WITH_BLOCKS 0U

bool inode_decode(struct view view, uint64_t directory_id, const struct row *row,
                  struct inode *inode)
{
    struct reader reader = reader_of(row->value);
    uint64_t first = take_varint(&reader);
    unsigned type = first & ((1U << TYPE_BITS) - 1);

    *inode = (struct inode){.type = type == FILE_WITH_BLOCKS ? INODE_FILE : (enum inode_type)type,
                            .xattrs_txid = first >> TYPE_BITS,
                            .txid = row->txid};
    inode->id = take_difference(&reader, directory_id);
    inode->access_id = (uint32_t)take_varint(&reader);
    inode->atime_ms = take_varint(&reader);
    if (inode->type != INODE_DIRECTORY) {
        inode->mtime_ms = take_difference(&reader, inode->atime_ms);
        inode->length = take_varint(&reader);
        *(type == FILE_WITH_BLOCKS ? &inode->layout : &inode->data) = reader.rest;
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

bool inode_get_by_id(struct sight sight, uint64_t id, struct inode *inode)
{
    struct place place;

    return inode_get_place(sight, id, &place) && inode_get(sight, place, inode);
}

struct entry_value {
    uint8_t data[6 * VARINT_MAX_SIZE + DATA_MAX_SIZE];
};

struct link_value {
    uint8_t data[VARINT_MAX_SIZE + NAME_MAX_SIZE];
};

static struct bytes encode_entry(struct entry_value *space, struct place place,
                                 const struct inode *inode)
{
    bool has_blocks = inode->layout.size > 0;
    struct bytes data = has_blocks ? inode->layout : inode->data;
    uint8_t *end = put_varint(space->data, inode->xattrs_txid << TYPE_BITS |
                                               (has_blocks ? FILE_WITH_BLOCKS : inode->type));

    CHECK(data.size <= DATA_MAX_SIZE);
    end = put_difference(end, inode->id, place.directory_id);
    end = put_varint(end, inode->access_id);
    end = put_varint(end, inode->atime_ms);
    if (inode->type != INODE_DIRECTORY) {
        end = put_difference(end, inode->mtime_ms, inode->atime_ms);
        end = put_varint(end, inode->length);
        end = bytes_copy(end, data);
    }
    return bytes_of(space->data, (size_t)(end - space->data));
}

static struct bytes encode_link(struct link_value *space, struct place place)
{
    CHECK(place.name.size <= NAME_MAX_SIZE);
    uint8_t *end = bytes_copy(put_varint(space->data, place.directory_id), place.name);

    return bytes_of(space->data, (size_t)(end - space->data));
}

static void insert_entry(struct pen pen, struct place place, const struct inode *inode)
{
    struct entry_value value;
    struct key key;

    pen_insert(pen, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name),
               encode_entry(&value, place, inode));
}

static bool delete_entry(struct pen pen, struct place place)
{
    struct key key;

    return pen_delete(pen, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name));
}

void inode_add(struct pen pen, struct place place, const struct inode *inode)
{
    struct link_value link;
    struct key key;

    insert_entry(pen, place, inode);
    pen_insert(pen, TABLE_LINKS, id_key(&key, inode->id), encode_link(&link, place));
}

bool inode_update(struct pen pen, struct place place, const struct inode *inode)
{
    struct entry_value value;
    struct key key;

    return pen_put(pen, TABLE_ENTRIES, entry_key(&key, place.directory_id, place.name),
                   encode_entry(&value, place, inode));
}

bool inode_move(struct pen from_pen, struct place from, struct pen to_pen, struct place to,
                const struct inode *inode)
{
    bool is_copied = delete_entry(from_pen, from);
    struct link_value link;
    struct key key;

    insert_entry(to_pen, to, inode);
    pen_put(from_pen, TABLE_LINKS, id_key(&key, inode->id), encode_link(&link, to));
    return is_copied;
}

bool inode_remove(struct pen pen, struct place place, uint64_t id)
{
    bool is_copied = delete_entry(pen, place);
    struct key key;

    pen_delete(pen, TABLE_LINKS, id_key(&key, id));
    return is_copied;
}
