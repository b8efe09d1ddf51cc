#include "server/namespace/registry.h"

#include <xxhash.h>

#include "proto/message.h"
#include "proto/protocol.h"
#include "server/namespace/key.h"
#include "server/namespace/tables.h"

static void *decode(struct view view, enum table table, struct bytes value, struct arena *arena)
{
    void *record = message_unpack(table == TABLE_MIRRORS ? &edit__mirror__descriptor
                                                         : &edit__subscription__descriptor,
                                  value, arena);

    if (record == NULL)
        view_report_damage(view, "a subscription or a mirror cannot be read");
    return record;
}

static void *get(struct view view, enum table table, struct bytes key, struct arena *arena)
{
    struct row row;

    return view_get(view, table, key, &row) ? decode(view, table, row.value, arena) : NULL;
}

static size_t get_all(struct view view, enum table table, struct arena *arena, void **all,
                      size_t capacity)
{
    size_t count = 0;
    struct scan scan;

    scan_open(&scan, view, table, bytes_of(NULL, 0));
    for (struct row row; count < capacity && scan_next(&scan, &row);) {
        all[count] = decode(view, table, row.value, arena);
        count += all[count] != NULL;
    }
    scan_close(&scan);
    return count;
}

Edit__Subscription *subscription_get(struct view view, struct bytes name, struct arena *arena)
{
    return get(view, TABLE_SUBSCRIPTIONS, name, arena);
}

size_t subscriptions_get(struct view view, struct arena *arena,
                         Edit__Subscription *all[MAX_SUBSCRIPTIONS])
{
    return get_all(view, TABLE_SUBSCRIPTIONS, arena, (void **)all, MAX_SUBSCRIPTIONS);
}

uint64_t subscription_held_txid(const Edit__Subscription *subscription)
{
    return subscription->owed_txid > ALL_IS_OWED ? subscription->owed_txid - 1 : subscription->txid;
}

static struct bytes mirror_key(struct key *space, struct bytes path)
{
    return id_key(space, XXH3_64bits(path.data, path.size));
}

Edit__Mirror *mirror_get(struct view view, struct bytes path, struct arena *arena)
{
    struct key key;
    Edit__Mirror *mirror = get(view, TABLE_MIRRORS, mirror_key(&key, path), arena);

    return mirror != NULL && bytes_equal(from_pb(mirror->path), path) ? mirror : NULL;
}

size_t mirrors_get(struct view view, struct arena *arena, Edit__Mirror *all[MAX_MIRRORS])
{
    return get_all(view, TABLE_MIRRORS, arena, (void **)all, MAX_MIRRORS);
}

static void set_or_drop(struct store *store, enum table table, struct bytes key,
                        const ProtobufCMessage *record, bool drops)
{
    struct buffer value = {0};

    message_pack(&value, record);
    if (drops)
        store_delete(store, table, key);
    else
        store_put(store, table, key, buffer_bytes(&value));
    buffer_free(&value);
}

void registry_apply(struct store *store, const Edit__Change *change)
{
    struct key key;

    if (change->kind == EDIT__KIND__SET_MIRROR || change->kind == EDIT__KIND__DROP_MIRROR)
        set_or_drop(store, TABLE_MIRRORS, mirror_key(&key, from_pb(change->mirror->path)),
                    &change->mirror->base, change->kind == EDIT__KIND__DROP_MIRROR);
    else
        set_or_drop(store, TABLE_SUBSCRIPTIONS, from_pb(change->subscription->name),
                    &change->subscription->base, change->kind == EDIT__KIND__DROP_SUBSCRIPTION);
}
