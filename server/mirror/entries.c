/* Making a mirror's inodes what events say. */
#include "base/text.h"
#include "proto/message.h"
#include "server/mirror/copy.h"
#include "server/operations/describe.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

/* An edit holds the loop while it is planned, and each standby's while it is applied. */
#define HEAVY_LOG_BYTES (256 * KIB)
#define HEAVY_LEVELS 40000
#define FULL_LOG_BYTES (2 * MIB)
#define FULL_ROW_BYTES (16 * MIB)
#define FULL_LEVELS 400000
#define FULL_DIFFERENCE_BYTES (64 * KIB) /* The reply is kept in a row. */

enum load copy_load(const struct copy *copy)
{
    const struct call *call = copy->call;
    size_t log_bytes = draft_bytes(call->draft) - copy->log_bytes;
    size_t row_bytes = store_unmarked_bytes(call->namespace->store) - copy->row_bytes;

    if (log_bytes >= FULL_LOG_BYTES || row_bytes >= FULL_ROW_BYTES || call->levels >= FULL_LEVELS ||
        copy->difference_bytes >= FULL_DIFFERENCE_BYTES)
        return LOAD_FULL;
    return log_bytes >= HEAVY_LOG_BYTES || call->levels >= HEAVY_LEVELS ? LOAD_HEAVY : LOAD_LIGHT;
}

void copy_note(struct copy *copy, Pb__Difference__Kind kind, struct bytes path)
{
    Pb__MirrorUpdate *result = copy->result;

    if (!copy->is_audit)
        return;
    Pb__Difference *difference = call_append(copy->call, &pb__difference__descriptor,
                                             &result->differences, &result->n_differences);
    difference->kind = kind;
    difference->path = to_pb(path_shown(path));
    copy->difference_bytes += sizeof *difference + path.size;
}

int copy_walk(struct copy *copy, ProtobufCBinaryData source_path, struct walk *walk)
{
    struct bytes source_top = from_pb(copy->mirror->source_path);
    struct bytes top = from_pb(copy->mirror->path);
    struct bytes path = from_pb(source_path);
    struct call *call = copy->call;

    if (bytes_equal(path, bytes_of_string("/")))
        path.size = 0;
    if (!path_is_within(path, source_top)) {
        (void)error_set(call->err, CAIRN_INVALID_ARGUMENT, "an event's path, %s, is outside %s",
                        QUOTED(path), QUOTED(path_shown(source_top)));
        return CAIRN_INVALID_ARGUMENT;
    }
    path = bytes_after(path, source_top.size);
    uint8_t *joined = arena_alloc(call->arena, top.size + path.size + 1);
    bytes_copy(bytes_copy(joined, top), path);
    return call_walk(call, to_pb(path_shown(bytes_of(joined, top.size + path.size))), walk);
}

bool copy_can_change(struct copy *copy, const struct walk *walk)
{
    return walk->path.size <= PATH_MAX_SIZE &&
           walk->count + !walk_found(walk) <= 1 + PATH_MAX_DEPTH &&
           call_check_writable(copy->call, walk) == 0;
}

/* What an event wants */

struct wanted {
    struct inode inode;
    struct access access;
};

static bool has_default_acl(const Pb__Event *event)
{
    for (size_t i = 0; i < event->n_acl; i++)
        if (event->acl[i]->is_default)
            return true;
    return false;
}

static bool limits_names(const Pb__Quota *quota)
{
    return quota->optional_names_case != PB__QUOTA__OPTIONAL_NAMES__NOT_SET;
}

static bool limits_bytes(const Pb__Quota *quota)
{
    return quota->optional_bytes_case != PB__QUOTA__OPTIONAL_BYTES__NOT_SET;
}

static bool is_in_range(const Pb__Quota *quota)
{
    return (!limits_names(quota) || (quota->names >= 1 && quota->names <= INT64_MAX)) &&
           (!limits_bytes(quota) || quota->bytes <= INT64_MAX);
}

/* What the event has that no request could have made, or NULL. */
static const char *find_flaw(const Pb__Event *event)
{
    const Pb__Inode *inode = event->after;

    if (inode->type < PB__INODE_TYPE__FILE || inode->type > PB__INODE_TYPE__SYMLINK ||
        inode->mode > MODE_BITS || (inode->mtime_ms | inode->atime_ms | inode->length) > INT64_MAX)
        return "a type, a mode, a time or a length out of range";
    if (inode->owner.len == 0)
        return "no owner";
    if (inode->group.len == 0)
        return "no group";
    if (inode->type == PB__INODE_TYPE__SYMLINK && inode->target.len == 0)
        return "a symlink with no target";
    if (inode->type != PB__INODE_TYPE__DIRECTORY && has_default_acl(event))
        return "a default ACL, which only a directory can have";
    return event->quota != NULL && !is_in_range(event->quota) ? "a quota out of range" : NULL;
}

static int read_inode(struct call *call, const Pb__Event *event, struct wanted *wanted)
{
    const Pb__Inode *from = event->after;
    bool is_file = from->type == PB__INODE_TYPE__FILE;
    const char *flaw = find_flaw(event);

    if (flaw != NULL)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "the event for %s has %s",
                         QUOTED(from_pb(from->name)), flaw);
    *wanted = (struct wanted){
        .inode = {.type = (enum inode_type)from->type,
                  .mtime_ms = from->mtime_ms,
                  .atime_ms = from->atime_ms,
                  .length = is_file ? from->length : 0},
        .access = {.owner = from_pb(from->owner),
                   .group = from_pb(from->group),
                   .mode = from->mode},
    };
    if (from->type != PB__INODE_TYPE__DIRECTORY)
        wanted->inode.data = from_pb(is_file ? from->content : from->target);
    TRY(text_check("content reference or target", wanted->inode.data, DATA_MAX_SIZE, call->err));
    TRY(text_check("owner's name", wanted->access.owner, PRINCIPAL_MAX_SIZE, call->err));
    TRY(text_check("group's name", wanted->access.group, PRINCIPAL_MAX_SIZE, call->err));
    return event->n_acl > 0 ? plan_whole_acl(call, event->acl, event->n_acl, &wanted->access) : 0;
}

static void drop_xattr(struct xattrs *xattrs, struct bytes name)
{
    const struct xattr *found = xattrs_find(xattrs, name);

    if (found != NULL)
        xattrs->items[found - xattrs->items] = xattrs->items[--xattrs->count];
}

/* A listing has them all, and another event only those that it changes. */
static int read_xattr_changes(struct call *call, const Pb__Event *event, const struct inode *live,
                              Edit__Change *change)
{
    struct xattrs present_ones;
    struct xattrs wanted;

    xattrs_get(present(call->view), live, call->arena, &present_ones);
    wanted.count = event->kind == PB__EVENT__KIND__LISTED ? 0 : present_ones.count;
    memcpy(wanted.items, present_ones.items, wanted.count * sizeof *wanted.items);
    for (size_t i = 0; i < event->n_removed_xattrs; i++)
        drop_xattr(&wanted, from_pb(event->removed_xattrs[i]));
    for (size_t i = 0; i < event->n_xattrs; i++) {
        struct xattr xattr = {from_pb(event->xattrs[i]->name), from_pb(event->xattrs[i]->value)};
        TRY(plan_check_xattr(call, xattr));
        drop_xattr(&wanted, xattr.name);
        if (wanted.count < XATTRS_MAX_COUNT)
            wanted.items[wanted.count++] = xattr;
    }
    *change = plan_xattr_changes(call, &present_ones, &wanted);
    return 0;
}

/* Making it so */

/* Only the quotas above the mirror count. Those inside are the source's, and it has kept them.
 * The limit on the sum of all lengths is the root's, and holds even if that is the mirror. */
static int check_quotas(struct copy *copy, const struct walk *walk, struct effect effect)
{
    struct call *call = copy->call;

    if (copy->depth > 0)
        return plan_check_quotas(call, walk, 0, copy->depth, effect);
    uint64_t others = directories_peek(&call->namespace->directories, ROOT_ID)->below.bytes -
                      effect.removed.bytes;
    return others + effect.added.bytes > INT64_MAX ? plan_refuse_length(call, effect.added.bytes)
                                                   : 0;
}

static bool has_access(struct call *call, const struct inode *live, const struct access *wanted)
{
    struct access access = access_get(call->view, live->access_id);

    return access.mode == wanted->mode && bytes_equal(access.owner, wanted->owner) &&
           bytes_equal(access.group, wanted->group) && bytes_equal(access.acl, wanted->acl);
}

static int mend(struct copy *copy, const struct walk *walk, const Pb__Event *event,
                struct wanted *wanted, bool *has_differed)
{
    struct call *call = copy->call;
    struct inode live = plan_last_inode(call, walk);
    Edit__Change change;

    TRY(read_xattr_changes(call, event, &live, &change));
    wanted->inode.id = live.id;
    wanted->inode.access_id = live.access_id;
    wanted->inode.xattrs_txid = change.n_xattrs > 0 ? draft_txid(call->draft) : live.xattrs_txid;
    *has_differed = change.n_xattrs > 0 || !inodes_match(&live, &wanted->inode) ||
                    !has_access(call, &live, &wanted->access);
    if (!*has_differed)
        return 0;
    TRY(check_quotas(copy, walk, effect_of_update(&live, &wanted->inode)));
    plan_update_last(call, walk, &wanted->inode, &wanted->access, &change);
    return 0;
}

static int make(struct copy *copy, struct walk *walk, const Pb__Event *event, struct wanted *wanted)
{
    struct call *call = copy->call;
    Edit__Change change;

    TRY(name_check_new(bytes_after(walk->rest, 1), call->err));
    TRY(read_xattr_changes(call, event, &wanted->inode, &change));
    TRY(check_quotas(copy, walk,
                     (struct effect){.added = totals_of(&wanted->inode, &(struct directory){0})}));
    wanted->inode.xattrs_txid = change.n_xattrs > 0 ? draft_txid(call->draft) : 0;
    plan_add_next(call, walk, wanted->inode, &wanted->access, &change);
    copy_note(copy, PB__DIFFERENCE__KIND__CREATED, walk->path);
    return 0;
}

/* Returns true if it differed. */
static bool set_quota(struct call *call, const struct walk *walk, const Pb__Event *event)
{
    const Pb__Quota none = PB__QUOTA__INIT;
    const Pb__Quota *quota = event->quota != NULL ? event->quota : &none;

    if (walk_last(walk)->inode.type != INODE_DIRECTORY ||
        (event->quota == NULL && event->kind != PB__EVENT__KIND__LISTED))
        return false;
    Edit__Settings old = plan_last_settings(call, walk);
    Edit__Settings settings = old;
    settings.max_names = limits_names(quota) ? quota->names + 1 : 0;
    settings.max_bytes = limits_bytes(quota) ? quota->bytes + 1 : 0;
    if (settings.max_names == old.max_names && settings.max_bytes == old.max_bytes)
        return false;
    plan_change_settings(call, walk, &settings);
    return true;
}

static bool has_parent(const struct walk *walk)
{
    return walk_found(walk) ||
           (walk_last(walk)->inode.type == INODE_DIRECTORY && path_depth(walk->rest) == 1);
}

int copy_entry(struct copy *copy, struct walk *walk, const Pb__Event *event)
{
    struct call *call = copy->call;
    bool has_differed = false;
    struct wanted wanted = {0};

    TRY(read_inode(call, event, &wanted));
    if (!copy_can_change(copy, walk)) {
        if (!walk_found(walk) && has_parent(walk) &&
            walk_prefix(walk, walk->count).size <= PATH_MAX_SIZE)
            copy_note(copy, PB__DIFFERENCE__KIND__CREATED, walk->path);
        return 0;
    }
    if (walk_found(walk) && walk_last(walk)->inode.type != wanted.inode.type) {
        if (walk->count == 1)
            return error_set(call->err, CAIRN_IS_DIRECTORY,
                             "a file cannot be mirrored to the root");
        plan_remove_last(call, walk, true);
    }
    if (!has_parent(walk))
        return 0;
    bool is_new = !walk_found(walk);
    TRY(is_new ? make(copy, walk, event, &wanted)
               : mend(copy, walk, event, &wanted, &has_differed));
    /* The walk must have the inode as it is now, for the change that names it. */
    if (has_differed)
        TRY(call_walk(call, to_pb(path_shown(walk->path)), walk));
    if ((set_quota(call, walk, event) || has_differed) && !is_new)
        copy_note(copy, PB__DIFFERENCE__KIND__MODIFIED, walk->path);
    return 0;
}

static int move(struct copy *copy, struct walk *source, struct walk *destination)
{
    struct call *call = copy->call;

    if (!walk_found(source) || !copy_can_change(copy, source) || !has_parent(destination) ||
        path_is_within(destination->path, source->path) ||
        path_is_within(source->path, destination->path))
        return 0;
    if (!copy_can_change(copy, destination)) {
        plan_remove_last(call, source, true);
        return 0;
    }
    if (walk_found(destination))
        plan_remove_last(call, destination, true);
    TRY(name_check_new(bytes_after(destination->rest, 1), call->err));
    plan_move_last(call, source, destination);
    return call_walk(call, to_pb(destination->path), destination);
}

static int forget(struct copy *copy, ProtobufCBinaryData source_path, bool *is_done)
{
    struct walk walk;

    TRY(copy_walk(copy, source_path, &walk));
    if (walk_found(&walk) && walk.count == 1)
        return merge_empty_root(copy, &walk, is_done);
    if (walk_found(&walk) && copy_can_change(copy, &walk))
        plan_remove_last(copy->call, &walk, false);
    return 0;
}

int copy_change(struct copy *copy, const Pb__Event *event, bool *is_done)
{
    const Pb__Inode *before = event->before_is_unlisted ? NULL : event->before;
    const Pb__Inode *after = event->after_is_unlisted ? NULL : event->after;
    struct walk source;
    struct walk destination;

    if (after == NULL)
        return before != NULL ? forget(copy, before->name, is_done) : 0;
    TRY(copy_walk(copy, after->name, &destination));
    if (before != NULL && !bytes_equal(from_pb(before->name), from_pb(after->name))) {
        TRY(copy_walk(copy, before->name, &source));
        TRY(move(copy, &source, &destination));
    }
    return copy_entry(copy, &destination, event);
}
