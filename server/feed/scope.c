#include "server/feed/scope.h"

#include "proto/message.h"
#include "server/namespace/edit_reader.h"
#include "server/operations/path.h"

/* A directory, as a way to its entries. */
struct way {
    enum standing standing; /* OUT_OF_VIEW too if the user may not pass through it. */
    struct bytes rest;      /* With ABOVE_ROOT: what is left of the watched path. */
};

struct access scope_access(const struct scope *scope, uint32_t index)
{
    return edit_access(scope->shared, index);
}

bool scope_allows(struct scope *scope, uint32_t access_index, unsigned rights)
{
    uint8_t *allowed = &scope->rights[access_index];

    if (*allowed == 0) { /* Asking for no rights is always allowed. */
        struct access access = scope_access(scope, access_index);
        *allowed = user_allowed_rights(scope->watch->call->user, &access);
    }
    return (*allowed >> rights & 1) != 0;
}

static struct way way_to(const struct scope *scope, uint32_t directory, ProtobufCBinaryData name)
{
    struct way way =
        directory != 0 ? scope->ways[directory] : (struct way){ABOVE_ROOT, scope->watch->root};

    if (way.standing != ABOVE_ROOT)
        return way;
    if (directory != 0 && !bytes_equal(path_take_name(&way.rest), from_pb(name)))
        return (struct way){.standing = OUT_OF_VIEW};
    return way.rest.size > 0 ? way : (struct way){.standing = IN_VIEW};
}

void scope_open(struct scope *scope, struct watch *watch, const Edit__Batch *shared)
{
    struct arena *arena = watch->call->arena;

    *scope = (struct scope){
        .watch = watch,
        .shared = shared,
        .ways = arena_alloc(arena, (1 + shared->n_directories) * sizeof(struct way)),
        .rights = memset(arena_alloc(arena, 1 + shared->n_accesses), 0, shared->n_accesses),
    };
    for (size_t i = 0; i < shared->n_directories; i++) {
        const Edit__Directory *directory = shared->directories[i];
        struct way way = way_to(scope, directory->parent, directory->name);
        unsigned rights = way.standing == IN_VIEW ? MAY_READ | MAY_SEARCH : MAY_SEARCH;

        if (way.standing != OUT_OF_VIEW && !scope_allows(scope, directory->access, rights))
            way.standing = OUT_OF_VIEW;
        scope->ways[i + 1] = way;
    }
}

enum standing scope_standing(const struct scope *scope, const Edit__Entry *entry)
{
    return entry != NULL ? way_to(scope, entry->directory, entry->name).standing : OUT_OF_VIEW;
}

bool scope_is_unlisted(const struct scope *scope, const Edit__Entry *entry)
{
    const struct debt *debt = &scope->watch->follower->debt;

    for (uint32_t number = entry->directory; number != 0 && debt->count > 0;) {
        const Edit__Directory *directory = scope->shared->directories[number - 1];
        if (debt_has(debt, directory->id))
            return true;
        number = directory->parent;
    }
    return debt->is_all;
}
