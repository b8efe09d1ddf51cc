#include "server/operations/plan.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/apply_entry.h"
#include "server/operations/describe.h"
#include "server/operations/path.h"

int text_check(const char *what, struct bytes text, size_t limit, struct cairn_error *err)
{
    if (text.size > limit)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "the %s has %zu bytes; the limit is %zu", what,
                         text.size, limit);
    if (!text_is_valid(text))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the %s %s is not UTF-8, or holds a NUL",
                         what, QUOTED(text));
    return 0;
}

static int set_owner(struct call *call, struct bytes owner, struct access *access)
{
    TRY(text_check("owner's name", owner, PRINCIPAL_MAX_SIZE, call->err));
    if (owner.size == 0 || bytes_equal(owner, access->owner))
        return 0;
    access->owner = owner;
    return call_require_superuser(call, "give an inode to another owner");
}

int plan_require_member(struct call *call, struct bytes group)
{
    if (call->user->is_superuser || user_is_in(call->user, group))
        return 0;
    return error_set(call->err, CAIRN_DENIED,
                     "permission denied: the user %s is not in the group %s",
                     QUOTED(call->user->name), QUOTED(group));
}

static int set_group(struct call *call, struct bytes group, struct access *access)
{
    TRY(text_check("group's name", group, PRINCIPAL_MAX_SIZE, call->err));
    if (group.size == 0 || bytes_equal(group, access->group))
        return 0;
    access->group = group;
    return plan_require_member(call, group);
}

static int set_time(uint64_t time_ms, uint64_t *field, struct cairn_error *err)
{
    if (time_ms > INT64_MAX)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "the time %" PRIu64 " is not between 0 and 2^63 milliseconds after 1970",
                         time_ms);
    *field = time_ms;
    return 0;
}

int plan_attributes(struct call *call, const Pb__Attributes *attributes, struct inode *inode,
                    struct access *access)
{
    struct cairn_error *err = call->err;

    if (attributes == NULL)
        return 0;
    if (attributes->optional_mode_case != PB__ATTRIBUTES__OPTIONAL_MODE__NOT_SET) {
        if (attributes->mode > MODE_BITS)
            return error_set(err, CAIRN_INVALID_ARGUMENT, "the mode %#o is above %#o",
                             attributes->mode, MODE_BITS);
        access->mode = attributes->mode;
    }
    if (attributes->optional_mtime_case != PB__ATTRIBUTES__OPTIONAL_MTIME__NOT_SET)
        TRY(set_time(attributes->mtime_ms, &inode->mtime_ms, err));
    if (attributes->optional_atime_case != PB__ATTRIBUTES__OPTIONAL_ATIME__NOT_SET)
        TRY(set_time(attributes->atime_ms, &inode->atime_ms, err));
    TRY(set_owner(call, from_pb(attributes->owner), access));
    return set_group(call, from_pb(attributes->group), access);
}

int plan_expect_parent(const struct walk *walk, struct cairn_error *err)
{
    struct walk parent = *walk;
    const uint8_t *last_slash = memrchr(walk->rest.data, '/', walk->rest.size);

    TRY(walk_expect_passable(walk, CAIRN_FILE_AS_PARENT, err));
    parent.rest.size = (size_t)(last_slash - walk->rest.data);
    parent.path.size = (size_t)(last_slash - walk->path.data);
    return walk_expect_found(&parent, err);
}

int plan_check_arrival(struct call *call, const struct walk *walk)
{
    const struct step *last = walk_last(walk);

    TRY(walk_expect_passable(walk, CAIRN_FILE_AS_PARENT, call->err));
    if (!walk_found(walk))
        return call_require(call, walk, MAY_WRITE);
    if (walk->count == 1)
        return 0;
    return user_require(call->user, call->view, &last[-1].inode, MAY_WRITE,
                        bytes_of(walk->path.data, walk->path.size - 1 - last->name.size),
                        call->err);
}

int plan_check_removal(struct call *call, const struct walk *walk)
{
    const struct step *last = walk_last(walk);

    TRY(walk_expect_passable(walk, CAIRN_FILE_ON_PATH, call->err));
    if (path_depth(walk->rest) <= 1)
        TRY(plan_check_arrival(call, walk));
    if (walk_found(walk) && walk->count > 1 &&
        user_is_stuck_in(call->user, call->view, &last[-1].inode) &&
        !user_owns(call->user, call->view, &last->inode))
        return error_set(call->err, CAIRN_DENIED,
                         "permission denied: the user %s does not own %s, which is in a sticky "
                         "directory",
                         QUOTED(call->user->name), QUOTED(walk->path));
    return 0;
}

struct totals plan_weigh_last(struct call *call, const struct walk *walk)
{
    return directories_weigh(&call->namespace->directories, &walk_last(walk)->inode);
}

size_t plan_find_snapshottable(struct call *call, const struct walk *walk, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        struct directory directory = call_directory(call, walk->sight, walk->steps[i].inode.id);
        if (directory_is_snapshottable(&directory))
            return i;
    }
    return count;
}

int plan_expect_unanchored(struct call *call, const struct walk *walk)
{
    if (plan_weigh_last(call, walk).snapshots > 0)
        return error_set(call->err, CAIRN_HAS_SNAPSHOTS,
                         "%s has snapshots, or a directory below it has", QUOTED(walk->path));
    for (struct reader mirrors = call_mirror_paths(call); mirrors.rest.size > 0;)
        if (path_is_within(take_sized(&mirrors), walk->path))
            return error_set(call->err, CAIRN_READ_ONLY,
                             "there is a mirror below %s, and it stays there until it is promoted",
                             QUOTED(path_shown(walk->path)));
    return 0;
}

int plan_expect_empty(struct call *call, const struct walk *walk)
{
    struct totals weight = plan_weigh_last(call, walk);

    if (weight.files + weight.directories > 1)
        return error_set(call->err, CAIRN_NOT_EMPTY, "the directory %s is not empty",
                         QUOTED(path_shown(walk->path)));
    return 0;
}

int plan_refuse_length(struct call *call, uint64_t length)
{
    return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                     "a length of %" PRIu64 " would bring the sum of all files' lengths above "
                     "the limit of 2^63 - 1 bytes",
                     length);
}

/* It states the limit and not the usage, which the user may have no right to know. */
int plan_check_quotas(struct call *call, const struct walk *walk, size_t first, size_t end,
                      struct effect effect)
{
    struct directories *directories = &call->namespace->directories;
    bool is_of_bytes;

    if (first >= end)
        return 0;
    uint64_t id = directories_find_excess(
        directories, walk->steps[end - 1].inode.id,
        first > 0 ? walk->steps[first - 1].inode.id : NO_DIRECTORY, effect, &is_of_bytes);
    if (id == NO_DIRECTORY)
        return 0;
    const struct directory *directory = directories_peek(directories, id);
    uint64_t max = is_of_bytes ? directory->max_bytes : directory->max_names;
    if (max == 0)
        return plan_refuse_length(call, effect.added.bytes);
    while (end > 1 && walk->steps[end - 1].inode.id != id)
        end--;
    return error_set_because(
        call->err, CAIRN_QUOTA_EXCEEDED, is_of_bytes ? CAIRN_BYTES_QUOTA : CAIRN_NAMES_QUOTA,
        "this would take %s over its quota of %" PRIu64 " %s",
        QUOTED(path_shown(walk_prefix(walk, end))), max - 1, is_of_bytes ? "bytes" : "names");
}

struct inode plan_last_inode(struct call *call, const struct walk *walk)
{
    return inode_with_mtime(call, walk->sight, &walk_last(walk)->inode);
}

static Edit__Entry entry_at_last(struct call *call, const struct walk *walk,
                                 const struct inode *inode, const struct access *access)
{
    struct step step = {walk_last(walk)->name, *inode};

    return draft_entry(call->draft, walk->steps, walk->count - 1, &step, access);
}

static void add_change(struct call *call, Edit__Entry *before, Edit__Entry *after,
                       const Edit__Change *more)
{
    Edit__Change change = EDIT__CHANGE__INIT;

    if (more != NULL)
        change = *more;
    change.before = before;
    change.after = after;
    draft_add(call->draft, &change);
}

void plan_update_last(struct call *call, const struct walk *walk, const struct inode *inode,
                      const struct access *access, const Edit__Change *change)
{
    struct inode old = plan_last_inode(call, walk);
    Edit__Entry before = entry_at_last(call, walk, &old, NULL);
    Edit__Entry after = entry_at_last(call, walk, inode, access);

    add_change(call, &before, &after, change);
}

void plan_remove_last(struct call *call, struct walk *walk, bool keep)
{
    struct inode old = plan_last_inode(call, walk);
    Edit__Entry before = entry_at_last(call, walk, &old, NULL);
    Edit__Change change = EDIT__CHANGE__INIT;
    Edit__Trash trash = EDIT__TRASH__INIT;

    trash.path = to_pb(walk->path);
    trash.keep_ms = call->config->undelete_window_ms;
    if (keep && old.type == INODE_DIRECTORY && trash.keep_ms > 0)
        change.trash = &trash;
    add_change(call, &before, NULL, &change);
    walk_retreat(walk);
}

void plan_move_last(struct call *call, const struct walk *source, const struct walk *destination)
{
    struct inode inode = plan_last_inode(call, source);
    struct bytes rest = destination->rest;
    struct step moved = {path_take_name(&rest), inode};
    Edit__Entry before = entry_at_last(call, source, &inode, NULL);
    Edit__Entry after =
        draft_entry(call->draft, destination->steps, destination->count, &moved, NULL);

    add_change(call, &before, &after, NULL);
}

void plan_add_next(struct call *call, struct walk *walk, struct inode inode,
                   const struct access *access, const Edit__Change *change)
{
    if (call->namespace->last_inode_id >= MAX_INODE_ID) /* No namespace gets there by counting. */
        view_report_damage(store_tip(call->namespace->store), "the inode ids have run out");
    if (inode.id == 0)
        inode.id = call->namespace->last_inode_id + 1;
    walk_extend(walk, &inode);

    Edit__Entry after = entry_at_last(call, walk, &inode, access);
    add_change(call, NULL, &after, change);
    walk->steps[walk->count - 1].inode.access_id =
        apply_access(call->namespace, &call->draft->shared, after.access);
}

void plan_about_last(struct call *call, const struct walk *walk, const Edit__Change *change)
{
    struct inode directory = plan_last_inode(call, walk);
    Edit__Entry entry = entry_at_last(call, walk, &directory, NULL);

    add_change(call, NULL, &entry, change);
}

Edit__Settings plan_last_settings(struct call *call, const struct walk *walk)
{
    struct directory directory = call_directory(call, walk->sight, walk_last(walk)->inode.id);
    Edit__Settings settings = EDIT__SETTINGS__INIT;

    settings.max_names = directory.max_names;
    settings.max_bytes = directory.max_bytes;
    settings.allows_snapshots = directory.allows_snapshots != 0;
    return settings;
}

void plan_change_settings(struct call *call, const struct walk *walk, Edit__Settings *settings)
{
    Edit__Change change = EDIT__CHANGE__INIT;

    change.kind = EDIT__KIND__SETTINGS;
    change.settings = settings;
    plan_about_last(call, walk, &change);
}
