#include "tests/server/model/answers.h"

#define KIND(name) PB__DIFFERENCE__KIND__##name

const char *const model_snapshot_names[] = {"é", "s", "s1"};

size_t model_count_snapshots(const struct model_inode *directory)
{
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(directory->snapshots); i++)
        count += directory->snapshots[i].root != NULL;
    return count;
}

bool model_is_snapshottable(const struct model_inode *directory)
{
    return directory->allows_snapshots || model_count_snapshots(directory) > 0;
}

struct model_inode *model_snapshottable_above(struct model_inode *inode)
{
    while (inode != NULL && !model_is_snapshottable(inode))
        inode = inode->parent;
    return inode;
}

size_t model_count_allowing_snapshots(struct model_inode *top)
{
    size_t count = 0;

    FOR_EACH_INODE (top, inode)
        count += inode->allows_snapshots;
    return count;
}

int expect_no_snapshots(struct model_inode *top)
{
    FOR_EACH_INODE (top, inode)
        if (model_count_snapshots(inode) > 0)
            return CAIRN_HAS_SNAPSHOTS;
    return 0;
}

static int check_hdfs_rules(struct model_inode *directory, bool allow)
{
    if (!allow)
        return model_count_snapshots(directory) > 0 ? CAIRN_HAS_SNAPSHOTS : 0;
    bool nests = model_count_allowing_snapshots(directory) > directory->allows_snapshots ||
                 model_snapshottable_above(directory->parent) != NULL;
    return nests ? CAIRN_WRONG_STATE : 0;
}

int answer_allow_snapshots(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct lookup lookup;

    TRY(model_require_superuser(model));
    TRY(model_find_directory(model, request->allow_snapshots->path, TO_WRITE, &lookup));
    if (request->allow_snapshots->as_hdfs)
        TRY(check_hdfs_rules(lookup.last, request->allow_snapshots->allow));
    lookup.last->allows_snapshots = request->allow_snapshots->allow;
    model_note_change_in(model, lookup.last);
    return written(reply, lookup.last);
}

static int require_manager(const struct model *model, const struct model_inode *directory)
{
    return directory->allows_snapshots ? model_require_owner(model, directory)
                                       : model_require_superuser(model);
}

static int find_managed(struct model *model, ProtobufCBinaryData path,
                        struct model_inode **directory)
{
    struct lookup lookup;

    TRY(model_find(model, path, TO_WRITE, &lookup));
    TRY(model_require_owner(model, lookup.last));
    TRY(model_find_directory(model, path, TO_WRITE, &lookup));
    *directory = lookup.last;
    return require_manager(model, *directory);
}

static struct model_snapshot *named(struct model *model, struct model_inode *directory,
                                    ProtobufCBinaryData name)
{
    return &directory->snapshots[model_slot(model, model_snapshot_names, name)];
}

int answer_create_snapshot(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *directory;

    TRY(find_managed(model, request->create_snapshot->path, &directory));
    if (request->create_snapshot->as_hdfs && !directory->allows_snapshots)
        return CAIRN_DENIED;
    struct model_snapshot *snapshot = named(model, directory, request->create_snapshot->name);
    if (snapshot->root != NULL)
        return CAIRN_EXISTS;
    *snapshot = (struct model_snapshot){model_copy(model, directory), model->stamp.last_txid,
                                        model->now_ms};
    if (request->create_snapshot->as_hdfs) {
        reply->written->inode = new_message(model->trial, &pb__inode__descriptor);
        reply->written->inode->name = request->create_snapshot->name;
    }
    return written(reply, directory);
}

int answer_delete_snapshot(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *directory;

    TRY(find_managed(model, request->delete_snapshot->path, &directory));
    struct model_snapshot *snapshot = named(model, directory, request->delete_snapshot->name);
    if (snapshot->root == NULL)
        return CAIRN_NOT_FOUND;
    snapshot->root = NULL;
    return written(reply, directory);
}

int answer_rename_snapshot(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *directory;

    TRY(find_managed(model, request->rename_snapshot->path, &directory));
    struct model_snapshot *from = named(model, directory, request->rename_snapshot->name);
    struct model_snapshot *to = named(model, directory, request->rename_snapshot->new_name);
    if (from->root == NULL || to->root != NULL)
        return from->root == NULL ? CAIRN_NOT_FOUND : CAIRN_EXISTS;
    *to = *from;
    from->root = NULL;
    return written(reply, directory);
}

int answer_list_snapshots(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const char *after = text_of(model->trial, request->list_snapshots->start_after);
    struct lookup lookup;

    TRY(model_find_directory(model, request->list_snapshots->path, TO_READ, &lookup));
    TRY(model_require(model, lookup.last, R | X));
    for (size_t i = 0; i < COUNT_OF(model_snapshot_names); i++) {
        const struct model_snapshot *snapshot = &lookup.last->snapshots[i];

        if (snapshot->root == NULL || model_compare_names(model_snapshot_names[i], after) <= 0)
            continue;
        Pb__Snapshot *listed = APPEND(model->trial, reply->snapshots, snapshots, snapshot);
        listed->name = string_to_pb(model_snapshot_names[i]);
        listed->txid = snapshot->txid;
        listed->time_ms = snapshot->time_ms;
        listed->root = new_message(model->trial, &pb__inode__descriptor);
        model_describe(model, snapshot->root, listed->root);
    }
    return 0;
}

static bool attributes_match(const struct model_attributes *a, const struct model_attributes *b)
{
    return is_same(a->owner, b->owner) && is_same(a->group, b->group) &&
           a->special_bits == b->special_bits && memcmp(a->acl, b->acl, sizeof a->acl) == 0 &&
           memcmp(a->default_acl, b->default_acl, sizeof a->default_acl) == 0 &&
           a->mtime_ms == b->mtime_ms && a->atime_ms == b->atime_ms && a->length == b->length &&
           is_same(a->data, b->data) && a->xattrs_txid == b->xattrs_txid;
}

/* Diffs: every inode of each tree is sought in the other, by its id. */

struct diff {
    struct model *model;
    struct model_inode *from, *to;
    Pb__Differences *result;
};

static void report(const struct diff *diff, Pb__Difference__Kind kind, const char *path,
                   const char *old_path)
{
    Pb__Difference *difference = APPEND(diff->model->trial, diff->result, differences, difference);

    difference->kind = kind;
    difference->path = string_to_pb(path + (path[0] == '/'));
    difference->old_path = string_to_pb(old_path + (old_path[0] == '/'));
}

/* Of an inode of the newer tree: does a CREATED stand for it? */
static bool is_within_created(const struct diff *diff, const struct model_inode *inode)
{
    while (inode != NULL && model_by_id(diff->from, inode->id) != NULL)
        inode = inode->parent;
    return inode != NULL;
}

static void report_arrival(const struct diff *diff, const struct model_inode *new)
{
    const struct model_inode *old = model_by_id(diff->from, new->id);
    const char *path = model_path(diff->model, diff->to, new);

    if (old == NULL) {
        report(diff, KIND(CREATED), path, "");
        return;
    }
    if (new != diff->to && (old->parent->id != new->parent->id || !is_same(old->name, new->name)))
        report(diff, KIND(RENAMED), path, model_path(diff->model, diff->from, old));
    if (!attributes_match(&old->attributes, &new->attributes) ||
        model_count_children(old) != model_count_children(new))
        report(diff, KIND(MODIFIED), path, "");
}

static void report_departure(const struct diff *diff, const struct model_inode *old)
{
    const struct model_inode *parent = model_by_id(diff->to, old->parent->id);
    const struct model_inode *new = model_by_id(diff->to, old->id);
    struct model *model = diff->model;

    if (parent == NULL || is_within_created(diff, parent))
        return;
    if (new == NULL)
        report(diff, KIND(DELETED),
               trial_format(model->trial, "%s/%s", model_path(model, diff->to, parent), old->name),
               "");
    else if (is_within_created(diff, new))
        report(diff, KIND(RENAMED), model_path(model, diff->to, new),
               model_path(model, diff->from, old));
}

/* HDFS's diff goes down the older tree, which is `from` here whichever way it is asked for. */

static bool is_reached(const struct diff *diff, const struct model_inode *old)
{
    while (old != NULL && model_by_id(diff->to, old->id) != NULL)
        old = old->parent;
    return old == NULL;
}

static bool has_entry(const struct model_inode *directory, const struct model_inode *entry)
{
    const struct model_inode *namesake = model_child(directory, entry->name);

    return namesake != NULL && namesake->id == entry->id;
}

static void report_as_hdfs(const struct diff *diff, const struct model_inode *old, bool is_backward)
{
    struct model *model = diff->model;
    const struct model_inode *new = model_by_id(diff->to, old->id);
    const char *path = model_path(model, diff->from, old);
    struct model_attributes timeless = new->attributes;
    const struct model_inode *entry;

    timeless.mtime_ms = old->attributes.mtime_ms;
    timeless.atime_ms = old->attributes.atime_ms;
    timeless.xattrs_txid = old->attributes.xattrs_txid;
    bool differs = !attributes_match(&old->attributes, &timeless);
    for (size_t i = 0; i < COUNT_OF(timeless.xattrs); i++) {
        const char *value = old->attributes.xattrs[i];
        differs |= value != timeless.xattrs[i] && !is_same(value, timeless.xattrs[i]);
    }
    DL_FOREACH (old->children, entry) {
        const struct model_inode *moved = model_by_id(diff->to, entry->id);
        const char *was = model_path(model, diff->from, entry);

        if (has_entry(new, entry))
            continue;
        differs = true;
        const char *is = moved != NULL ? model_path(model, diff->to, moved) : NULL;
        if (is != NULL)
            report(diff, KIND(RENAMED), is_backward ? was : is, is_backward ? is : was);
        else
            report(diff, is_backward ? KIND(CREATED) : KIND(DELETED), was, "");
    }
    DL_FOREACH (new->children, entry) {
        const struct model_inode *origin = model_by_id(diff->from, entry->id);

        differs |= !has_entry(old, entry);
        if (origin == NULL || !is_reached(diff, origin))
            report(diff, is_backward ? KIND(DELETED) : KIND(CREATED),
                   trial_format(model->trial, "%s/%s", path, entry->name), "");
    }
    if (differs)
        report(diff, KIND(MODIFIED), path, "");
}

/* `end` starts as the directory is now. */
static int find_end(struct model *model, struct model_inode *keeper, ProtobufCBinaryData name,
                    struct model_snapshot *end)
{
    if (name.len == 0)
        return 0;
    const struct model_snapshot *snapshot = named(model, keeper, name);
    if (snapshot->root == NULL || model_by_id(snapshot->root, end->root->id) == NULL)
        return CAIRN_NOT_FOUND;
    *end = (struct model_snapshot){
        .root = model_copy(model, model_by_id(snapshot->root, end->root->id)),
        .txid = snapshot->txid};
    return 0;
}

int answer_diff_snapshots(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__DiffSnapshotsRequest *asked = request->diff_snapshots;
    struct lookup lookup;

    TRY(model_find_directory(model, asked->path, TO_READ, &lookup));
    TRY(model_require(model, lookup.last, R | X));
    struct model_inode *keeper =
        asked->as_hdfs ? model_snapshottable_above(lookup.last) : lookup.last;
    struct model_snapshot from = {.root = model_copy(model, lookup.last), .txid = UINT64_MAX};
    struct model_snapshot to = from;
    if (keeper == NULL)
        return CAIRN_NOT_FOUND;
    TRY(find_end(model, keeper, asked->from, &from));
    TRY(find_end(model, keeper, asked->to, &to));
    bool is_backward = to.txid < from.txid;
    if (is_backward && !asked->as_hdfs)
        return CAIRN_INVALID_ARGUMENT;
    TRY(model_require_readable_tree(model, from.root));
    TRY(model_require_readable_tree(model, to.root));

    struct diff diff = {model, is_backward ? to.root : from.root, is_backward ? from.root : to.root,
                        reply->differences};
    if (asked->as_hdfs) {
        FOR_EACH_INODE (diff.from, old)
            if (is_reached(&diff, old))
                report_as_hdfs(&diff, old, is_backward);
        return 0;
    }
    FOR_EACH_INODE (diff.to, new)
        if (!is_within_created(&diff, new->parent))
            report_arrival(&diff, new);
    FOR_EACH_INODE (diff.from, old)
        if (old != diff.from)
            report_departure(&diff, old);
    return 0;
}

/* Restores: first all that has to go goes, and then the rest comes back, in listing order. An error
 * leaves it half done. `live` or `old` is NULL where there is nothing. */

static bool has_same_xattr(const struct model_inode *a, const struct model_inode *b, size_t slot)
{
    const char *first = a->attributes.xattrs[slot];
    const char *second = b->attributes.xattrs[slot];

    return first == NULL || second == NULL ? first == second : is_same(first, second);
}

static int mend(struct model *model, struct model_inode *live, const struct model_inode *old)
{
    int64_t growth = (int64_t)old->attributes.length - (int64_t)live->attributes.length;
    bool differs = !attributes_match(&live->attributes, &old->attributes);

    for (size_t slot = 0; slot < COUNT_OF(model_xattr_names); slot++) {
        if (has_same_xattr(live, old, slot))
            continue;
        if (strstr(model_xattr_names[slot], "trusted.") != NULL && !model->user->is_superuser)
            return CAIRN_DENIED;
        differs = true;
    }
    if (!differs)
        return 0;
    TRY(model_check_quotas(live->parent, (struct weight){0, growth}, NULL));
    live->attributes = old->attributes;
    live->lease = (struct model_lease){0};
    model_note_change(model, live);
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): the trees are shallow. */
static int make_room(struct model *model, struct model_inode *live, const struct model_inode *old)
{
    struct model_inode *child;
    struct model_inode *next;

    if (old == NULL || old->type != live->type) {
        TRY(expect_no_snapshots(live));
        model_delete(model, live, true);
        return 0;
    }
    DL_FOREACH_SAFE (live->children, child, next)
        TRY(make_room(model, child, model_child(old, child->name)));
    return old->attributes.length < live->attributes.length ? mend(model, live, old) : 0;
}

static bool has_quota(const struct model_inode *inode)
{
    return inode->quota.names != MODEL_NO_LIMIT || inode->quota.bytes != MODEL_NO_LIMIT;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int bring_back(struct model *model, struct model_inode *parent, struct model_inode *live,
                      const struct model_inode *old)
{
    if (live == NULL) {
        TRY(model_check_quotas(parent, (struct weight){1, (int64_t)old->attributes.length}, NULL));
        live = model_make(model, parent, old->name, old->type, &old->attributes);
    }
    for (const struct model_inode *child = old->children; child != NULL; child = child->next)
        TRY(bring_back(model, live, model_child(live, child->name), child));
    if (live->id != old->id && !has_quota(live) && has_quota(old)) {
        live->quota = old->quota;
        model_note_change_in(model, live);
    }
    return mend(model, live, old);
}

static int require_owned_tree(const struct model *model, struct model_inode *top)
{
    FOR_EACH_INODE (top, inode)
        TRY(model_require_owner(model, inode));
    return 0;
}

int answer_restore_snapshot(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct lookup old;
    struct lookup now;

    TRY(model_find(model, request->restore_snapshot->path, TO_READ, &old));
    if (old.snapshot == NULL)
        return CAIRN_INVALID_ARGUMENT;
    TRY(require_manager(model, old.snapshotted));
    const char *path =
        trial_format(model->trial, "%s%s/", model_path(model, model->root, old.snapshotted),
                     model_path(model, old.snapshot->root, old.last));
    TRY(model_look_up(model, string_to_pb(path), TO_WRITE, &now));
    struct model_inode *live = now.missing_count == 0 ? now.last : NULL;
    struct model_inode *parent = live != NULL ? live->parent : now.last;
    if (live != old.snapshotted)
        TRY(live != NULL ? model_check_removal(model, live)
                         : model_check_parent(model, &now, false));
    TRY(require_owned_tree(model, old.last));
    TRY(require_owned_tree(model, live));

    bool stays = live != NULL && live->type == old.last->type;
    if (live != NULL)
        TRY(make_room(model, live, old.last));
    TRY(bring_back(model, parent, stays ? live : NULL, old.last));
    return written(reply, stays ? live : model_child(parent, old.last->name));
}
