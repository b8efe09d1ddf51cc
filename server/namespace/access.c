#include "server/namespace/access.h"

#include "server/namespace/key.h"
#include "server/namespace/tables.h"

#define HASH_MASK 0x0fffffffU /* Four bytes as a varint. */

struct bytes access_encode(struct encoded_access *space, const struct access *access)
{
    CHECK(access->owner.size <= PRINCIPAL_MAX_SIZE && access->group.size <= PRINCIPAL_MAX_SIZE);
    CHECK(access->acl.size <= ACL_MAX_SIZE);
    uint8_t *end = put_varint(space->data, access->mode);

    end = bytes_copy(put_sized(put_sized(end, access->owner), access->group), access->acl);
    return bytes_of(space->data, (size_t)(end - space->data));
}

struct access access_get(struct view view, uint32_t id)
{
    struct row row = {0};
    struct key key;
    struct access access;

    if (!view_get(view, TABLE_ACCESS, id_key(&key, id), &row)) {
        view_report_damage(view, "an inode's owner and mode are missing");
        return (struct access){0};
    }
    struct reader reader = reader_of(row.value);
    access.mode = (uint32_t)take_varint(&reader);
    access.owner = take_sized(&reader);
    access.group = take_sized(&reader);
    access.acl = reader.rest;
    return access;
}

uint32_t access_first_id(struct bytes encoded)
{
    return key_hash(TABLE_ACCESS, encoded) & HASH_MASK;
}

uint32_t access_intern(struct store *store, const struct access *access)
{
    struct encoded_access space;
    struct bytes value = access_encode(&space, access);

    for (uint32_t id = access_first_id(value);; id++) {
        struct key key_space;
        struct bytes key = id_key(&key_space, id);
        struct row row;

        if (!view_get(store_tip(store), TABLE_ACCESS, key, &row)) {
            store_put(store, TABLE_ACCESS, key, value);
            return id;
        }
        if (bytes_equal(row.value, value))
            return id;
    }
}
