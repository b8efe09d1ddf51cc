#include "server/namespace/leases.h"

#include "server/namespace/access.h"
#include "server/namespace/key.h"
#include "server/namespace/tables.h"

struct holding {
    uint64_t renewed_ms;
    uint64_t leases;
};

static uint8_t *put_holder(uint8_t *to, struct holder holder)
{
    CHECK(holder.user.size <= PRINCIPAL_MAX_SIZE && holder.name.size <= HOLDER_MAX_SIZE);
    return bytes_copy(put_sized(to, holder.user), holder.name);
}

static struct bytes holder_key(struct key *space, struct holder holder)
{
    return bytes_of(space->data, (size_t)(put_holder(space->data, holder) - space->data));
}

static struct lease decode_lease(struct bytes value)
{
    struct reader reader = reader_of(value);
    struct lease lease = {.txid = take_varint(&reader)};

    lease.holder.user = take_sized(&reader);
    lease.holder.name = reader.rest;
    return lease;
}

bool lease_get(struct view view, uint64_t inode_id, struct lease *lease)
{
    struct key key;
    struct row row;

    if (!view_get(view, TABLE_LEASES, id_key(&key, inode_id), &row))
        return false;
    *lease = decode_lease(row.value);
    return true;
}

bool lease_find(struct view view, uint64_t *inode_id, struct lease *lease)
{
    struct row row;

    if (!find_id(view, TABLE_LEASES, inode_id, &row))
        return false;
    *lease = decode_lease(row.value);
    return true;
}

static struct holding get_holding(struct view view, struct holder holder)
{
    struct holding holding = {0};
    struct key key;
    struct row row;

    if (view_get(view, TABLE_HOLDERS, holder_key(&key, holder), &row)) {
        struct reader reader = reader_of(row.value);
        holding.renewed_ms = take_varint(&reader);
        holding.leases = take_varint(&reader);
    }
    return holding;
}

bool holder_get_renewal(struct view view, struct holder holder, uint64_t *renewed_ms)
{
    struct holding holding = get_holding(view, holder);

    *renewed_ms = holding.renewed_ms;
    return holding.leases > 0;
}

/* A `time_ms` of 0 renews nothing. */
static void change_holding(struct store *store, struct holder holder, int leases, uint64_t time_ms)
{
    struct holding holding = get_holding(store_tip(store), holder);
    uint8_t value[2 * VARINT_MAX_SIZE];
    struct key key;

    holding.leases += (uint64_t)(int64_t)leases;
    uint8_t *end = put_varint(value, time_ms != 0 ? time_ms : holding.renewed_ms);
    end = put_varint(end, holding.leases);
    if (holding.leases == 0)
        store_delete(store, TABLE_HOLDERS, holder_key(&key, holder));
    else
        store_put(store, TABLE_HOLDERS, holder_key(&key, holder),
                  bytes_of(value, (size_t)(end - value)));
}

void leases_open(struct store *store, uint64_t inode_id, struct holder holder, uint64_t time_ms)
{
    uint8_t value[VARINT_MAX_SIZE + KEY_MAX_SIZE];
    uint8_t *end = put_holder(put_varint(value, store_txid(store)), holder);
    struct key key;

    leases_end(store, inode_id);
    store_put(store, TABLE_LEASES, id_key(&key, inode_id), bytes_of(value, (size_t)(end - value)));
    change_holding(store, holder, 1, time_ms);
}

void leases_renew(struct store *store, struct holder holder, uint64_t time_ms)
{
    change_holding(store, holder, 0, time_ms);
}

void leases_end(struct store *store, uint64_t inode_id)
{
    struct lease lease;
    struct key key;

    if (!lease_get(store_tip(store), inode_id, &lease))
        return;
    change_holding(store, lease.holder, -1, 0);
    store_delete(store, TABLE_LEASES, id_key(&key, inode_id));
}
