#include "server/namespace/census.h"

#include <stdlib.h>

#include "server/namespace/hash.h"
#include "server/namespace/sessions.h"

struct census_entry {
    size_t count;
    UT_hash_handle hh;
    uint8_t owner[];
};

static struct census_entry *find(const struct census *census, struct bytes owner)
{
    struct census_entry *entry;

    HASH_FIND(hh, census->owners, owner.data, owner.size, entry);
    return entry;
}

void census_take(struct census *census, struct store *store)
{
    struct session session;
    uuid_t id = {0};

    if (census->is_taken)
        return;
    census->is_taken = true;
    while (session_next(store_tip(store), id, &session))
        census_add(census, session_owner(&session));
}

void census_forget(struct census *census)
{
    struct census_entry *entry = census->owners;

    HASH_CLEAR(hh, census->owners);
    while (entry != NULL) {
        struct census_entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
    *census = (struct census){0};
}

size_t census_of(const struct census *census, struct bytes owner)
{
    const struct census_entry *entry = find(census, owner);

    return entry != NULL ? entry->count : 0;
}

void census_add(struct census *census, struct bytes owner)
{
    if (!census->is_taken)
        return;
    struct census_entry *entry = find(census, owner);
    if (entry == NULL) {
        entry = must_calloc(1, sizeof *entry + owner.size);
        bytes_copy(entry->owner, owner);
        HASH_ADD(hh, census->owners, owner, owner.size, entry);
    }
    entry->count++;
    census->total++;
}

void census_remove(struct census *census, struct bytes owner)
{
    struct census_entry *entry = find(census, owner);

    if (entry == NULL)
        return;
    census->total--;
    if (--entry->count > 0)
        return;
    HASH_DELETE(hh, census->owners, entry);
    free(entry);
}
