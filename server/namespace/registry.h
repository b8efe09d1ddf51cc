/* Subscriptions and mirrors. There are few of each, and a row holds one as its change had it. */
#ifndef SERVER_NAMESPACE_REGISTRY_H
#define SERVER_NAMESPACE_REGISTRY_H

#include "base/arena.h"
#include "edit.pb-c.h"
#include "server/store/store.h"

#define MAX_SUBSCRIPTIONS 256
#define MAX_MIRRORS 64
#define MIRROR_PATH_MAX_SIZE ((size_t)8192)
#define SUBSCRIPTION_PATH_MAX_SIZE ((size_t)8192)

/* What these give is in `arena`, and may be changed. */

/* NULL if there is none. */
Edit__Subscription *subscription_get(struct view view, struct bytes name, struct arena *arena);

/* By name. Returns how many. */
size_t subscriptions_get(struct view view, struct arena *arena,
                         Edit__Subscription *all[MAX_SUBSCRIPTIONS]);

/* The log after this txid is what its reader may still need. */
uint64_t subscription_held_txid(const Edit__Subscription *subscription);

Edit__Mirror *mirror_get(struct view view, struct bytes path, struct arena *arena);
size_t mirrors_get(struct view view, struct arena *arena, Edit__Mirror *all[MAX_MIRRORS]);

/* Applies a change of one of their four kinds. */
void registry_apply(struct store *store, const Edit__Change *change);

#endif
