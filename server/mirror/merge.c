/* Merging a listing into a mirror. Both are in the order of Find. */
#include "proto/message.h"
#include "server/mirror/copy.h"
#include "server/namespace/tables.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

/* Finds the first name in the walk's last directory that is after `after` and, unless that is
 * empty, before `before`. */
static bool find_between(struct call *call, const struct walk *walk, struct bytes after,
                         struct bytes before, struct bytes *name)
{
    uint64_t id = walk_last(walk)->inode.id;
    enum finding found;
    struct name_scan scan;
    struct key end;
    struct row row;

    name_scan_open(&scan, present(call->view), TABLE_ENTRIES, id, after);
    while ((found = name_scan_next(&scan, &row)) == FOUND_GAP)
        continue;
    bool is_between = found == FOUND_ROW &&
                      (before.size == 0 || bytes_compare(row.key, entry_key(&end, id, before)) < 0);
    if (is_between)
        *name = entry_key_name(row.key, arena_alloc(call->arena, row.key.size));
    name_scan_close(&scan);
    call->levels++;
    return is_between;
}

/* What goes may have been someone's only copy, so a directory can be undeleted. */
static void remove_extra(struct copy *copy, struct walk *walk)
{
    copy_note(copy, PB__DIFFERENCE__KIND__DELETED, walk->path);
    plan_remove_last(copy->call, walk, true);
}

/* Empties the walk's last directory between two names. Clears `is_done` if the edit fills first. */
static int empty_between(struct copy *copy, const struct walk *directory, struct bytes after,
                         struct bytes before, bool *is_done)
{
    struct bytes prefix = walk_prefix(directory, directory->count);
    struct call *call = copy->call;

    if (walk_last(directory)->inode.type != INODE_DIRECTORY)
        return 0;
    while (*is_done && find_between(call, directory, after, before, &after)) {
        uint8_t *path = arena_alloc(call->arena, prefix.size + 1 + after.size);
        uint8_t *end =
            bytes_copy(bytes_copy(bytes_copy(path, prefix), bytes_of_string("/")), after);
        struct walk extra;

        TRY(call_find(call, to_pb(bytes_of(path, (size_t)(end - path))), &extra));
        if (!copy_can_change(copy, &extra))
            continue;
        remove_extra(copy, &extra);
        *is_done = copy_load(copy) == LOAD_LIGHT;
    }
    return 0;
}

/* Removes what follows the last entry listed, up to the name `before` in its ancestor that has
 * `level` steps, or up to that one's end. */
static int close_gap(struct copy *copy, size_t level, struct bytes before, bool *is_done)
{
    struct bytes after = {0};
    struct walk walk = copy->last_walk;

    if (walk.count == 0)
        TRY(copy_walk(copy, copy->last_listed, &walk));
    if (walk.count < level || level <= copy->depth)
        return error_set(copy->call->err, CAIRN_INVALID_ARGUMENT, "a listing is out of order");
    if (!walk_found(&walk)) { /* It was passed over. */
        struct bytes rest = walk.rest;
        after = path_take_name(&rest);
    }
    for (; walk.count > level; walk_retreat(&walk)) {
        TRY(empty_between(copy, &walk, after, bytes_of(NULL, 0), is_done));
        after = walk_last(&walk)->name;
    }
    return empty_between(copy, &walk, after, before, is_done);
}

static int merge_entry(struct copy *copy, const Pb__Event *event, bool *is_done)
{
    struct walk walk;

    if (event->after == NULL)
        return error_set(copy->call->err, CAIRN_INVALID_ARGUMENT, "a LISTED event has no inode");
    TRY(copy_walk(copy, event->after->name, &walk));
    if (copy->last_listed.len > 0) {
        struct bytes rest = walk.rest;
        struct bytes name = walk_found(&walk) ? walk_last(&walk)->name : path_take_name(&rest);
        TRY(close_gap(copy, walk.count - walk_found(&walk), name, is_done));
    }
    if (!*is_done)
        return 0;
    copy->last_listed = event->after->name;
    copy->last_walk = walk;
    return copy_entry(copy, &copy->last_walk, event);
}

int merge_empty_root(struct copy *copy, const struct walk *root, bool *is_done)
{
    return empty_between(copy, root, bytes_of(NULL, 0), bytes_of(NULL, 0), is_done);
}

static int end_listing(struct copy *copy, const Pb__Event *event, bool *is_done)
{
    struct walk top;

    TRY(copy_walk(copy, event->path, &top));
    if (copy->last_listed.len > 0)
        return walk_found(&top) ? close_gap(copy, top.count, bytes_of(NULL, 0), is_done) : 0;
    if (walk_found(&top) && top.count == 1)
        return merge_empty_root(copy, &top, is_done);
    if (walk_found(&top) && copy_can_change(copy, &top))
        remove_extra(copy, &top);
    return 0;
}

int merge_listing(struct copy *copy, const Pb__Event *event, bool *is_done)
{
    *is_done = true;
    if (event->kind == PB__EVENT__KIND__LISTED)
        return merge_entry(copy, event, is_done);
    if (event->kind == PB__EVENT__KIND__LISTING_END)
        return end_listing(copy, event, is_done);
    copy->last_listed.len = 0;
    return 0;
}
