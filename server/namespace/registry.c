#include "server/namespace/registry.h"

#include <xxhash.h>

#include "proto/message.h"
#include "proto/protocol.h"
#include "server/namespace/key.h"
#include "server/namespace/message_table.h"
#include "server/namespace/tables.h"

static const struct message_table subscriptions = {
    TABLE_SUBSCRIPTIONS, &edit__subscription__descriptor, MAX_SUBSCRIPTIONS,
    "a subscription cannot be read"};
static const struct message_table mirrors = {TABLE_MIRRORS, &edit__mirror__descriptor, MAX_MIRRORS,
                                             "a mirror cannot be read"};

Edit__Subscription *subscription_get(struct view view, struct bytes name, struct arena *arena)
{
    return message_table_get(&subscriptions, view, name, arena);
}

size_t subscriptions_get(struct view view, struct arena *arena,
                         Edit__Subscription *all[MAX_SUBSCRIPTIONS])
{
    return message_table_get_all(&subscriptions, view, arena, (void **)all);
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
    Edit__Mirror *mirror = message_table_get(&mirrors, view, mirror_key(&key, path), arena);

    return mirror != NULL && bytes_equal(from_pb(mirror->path), path) ? mirror : NULL;
}

size_t mirrors_get(struct view view, struct arena *arena, Edit__Mirror *all[MAX_MIRRORS])
{
    return message_table_get_all(&mirrors, view, arena, (void **)all);
}

void registry_apply(struct store *store, const Edit__Change *change)
{
    struct key key;

    if (change->kind == EDIT__KIND__SET_MIRROR || change->kind == EDIT__KIND__DROP_MIRROR)
        message_table_set(&mirrors, store, mirror_key(&key, from_pb(change->mirror->path)),
                          change->kind == EDIT__KIND__SET_MIRROR ? change->mirror : NULL);
    else
        message_table_set(&subscriptions, store, from_pb(change->subscription->name),
                          change->kind == EDIT__KIND__SET_SUBSCRIPTION ? change->subscription
                                                                       : NULL);
}
