/* Making, moving, deleting and undeleting. */
#include "tests/server/model/answers.h"

struct wish {
    ProtobufCBinaryData path;
    const Pb__Attributes *given;
    Pb__InodeType type;
    bool parents, overwrite, exclusive;
    uint64_t length;
    ProtobufCBinaryData data;
};

static struct model_attributes plain_attributes(const struct model *model,
                                                const struct model_inode *parent, uint32_t mode)
{
    struct model_attributes attributes = {.owner = model->user->name,
                                          .group = parent->attributes.group,
                                          .mtime_ms = model->now_ms,
                                          .data = ""};

    clear_acl(attributes.acl);
    clear_acl(attributes.default_acl);
    model_set_mode(&attributes, mode);
    return attributes;
}

static uint32_t umask_of(const struct wish *wish)
{
    const Pb__Attributes *given = wish->given;

    if (given != NULL && given->optional_umask_case != PB__ATTRIBUTES__OPTIONAL_UMASK__NOT_SET)
        return given->umask;
    if (given != NULL && given->optional_mode_case != PB__ATTRIBUTES__OPTIONAL_MODE__NOT_SET)
        return 0;
    return wish->type == PB__INODE_TYPE__SYMLINK ? 0 : 022;
}

static void inherit(struct model_inode *inode, uint32_t umask)
{
    const int *defaults = inode->parent->attributes.default_acl;
    struct model_attributes *attributes = &inode->attributes;
    uint32_t mode = model_mode(attributes);

    if (defaults[SLOT_OWNER] == NO_ENTRY || inode->type == PB__INODE_TYPE__SYMLINK) {
        model_set_mode(attributes, mode & ~umask);
        return;
    }
    memcpy(attributes->acl, defaults, sizeof attributes->acl);
    model_set_mode(attributes, model_mode(attributes) & mode);
    if (model_is_directory(inode))
        memcpy(attributes->default_acl, defaults, sizeof attributes->default_acl);
}

/* Returns the directory that the last name goes in. */
static struct model_inode *make_parents(struct model *model, const struct lookup *lookup,
                                        uint32_t mode, uint32_t umask)
{
    struct model_attributes attributes = plain_attributes(model, lookup->last, mode);
    struct model_inode *parent = lookup->last;

    for (size_t i = 0; i + 1 < lookup->missing_count; i++) {
        parent =
            model_make(model, parent, lookup->missing[i], PB__INODE_TYPE__DIRECTORY, &attributes);
        inherit(parent, umask);
        if (parent->attributes.default_acl[SLOT_OWNER] == NO_ENTRY)
            model_set_mode(&parent->attributes, (model_mode(&parent->attributes) & 0777) | 0300);
    }
    return parent;
}

/* Deletes what is in the way, and leaves the lookup as if nothing had been. */
static int clear_place(struct model *model, const struct wish *wish, struct lookup *lookup)
{
    struct model_inode *old = lookup->last;

    if (!wish->overwrite || model_is_directory(old)) {
        if (wish->type == PB__INODE_TYPE__FILE)
            TRY(expect_no_writer(model, old));
        return CAIRN_EXISTS;
    }
    TRY(model_check_removal(model, old));
    TRY(model_require(model, old, W));
    TRY(model_check_quotas(
        old->parent, (struct weight){0, (int64_t)wish->length - model_weigh(old).bytes}, NULL));
    lookup->last = old->parent;
    lookup->missing[lookup->missing_count++] = old->name;
    model_delete(model, old, false);
    return 0;
}

static int check_free_place(struct model *model, const struct wish *wish,
                            const struct lookup *lookup)
{
    TRY(model_check_parent(model, lookup, wish->parents));
    for (size_t i = 0; i < lookup->missing_count; i++) {
        if (is_same(lookup->missing[i], ".snapshot")) {
            TRY(model_check_quotas(lookup->last, (struct weight){(int64_t)i, 0}, NULL));
            return CAIRN_INVALID_PATH;
        }
    }
    return model_check_quotas(
        lookup->last, (struct weight){(int64_t)lookup->missing_count, (int64_t)wish->length}, NULL);
}

static int grant(struct model *model, const struct wish *wish, Pb__Reply *reply)
{
    bool is_mkdir = wish->type == PB__INODE_TYPE__DIRECTORY;
    struct lookup lookup;

    TRY(model_look_up(model, wish->path, TO_WRITE, &lookup));
    bool exists = lookup.missing_count == 0;
    struct model_attributes attributes = plain_attributes(
        model, exists && lookup.last != model->root ? lookup.last->parent : lookup.last,
        wish->type == PB__INODE_TYPE__FILE ? 0666 : 0777);

    attributes.atime_ms = is_mkdir ? 0 : model->now_ms;
    attributes.length = wish->length;
    attributes.data = text_of(model->trial, wish->data);
    TRY(apply_attributes(model, wish->given, &attributes));
    if (exists && is_mkdir && model_is_directory(lookup.last) && !wish->exclusive)
        return written(reply, lookup.last);
    if (!exists || wish->type == PB__INODE_TYPE__FILE)
        TRY(model_check_arrival(model, &lookup));
    TRY(exists ? clear_place(model, wish, &lookup) : check_free_place(model, wish, &lookup));

    struct model_inode *parent =
        is_mkdir
            ? make_parents(model, &lookup, model_mode(&attributes), umask_of(wish))
            : make_parents(model, &lookup, (model_mode(&lookup.last->attributes) & 0777) | 0300, 0);
    struct model_inode *inode = model_make(model, parent, lookup.missing[lookup.missing_count - 1],
                                           wish->type, &attributes);
    inherit(inode, umask_of(wish));
    return written(reply, inode);
}

int answer_mkdir(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__MkdirRequest *mkdir = request->mkdir;
    struct wish wish = {mkdir->path, mkdir->attributes, PB__INODE_TYPE__DIRECTORY, mkdir->parents,
                        .exclusive = mkdir->exclusive};

    return grant(model, &wish, reply);
}

int answer_create(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__CreateRequest *create = request->create;
    struct wish wish = {create->path,           create->attributes, PB__INODE_TYPE__FILE,
                        create->parents,        create->overwrite,  .length = create->length,
                        .data = create->content};

    TRY(grant(model, &wish, reply));
    if (create->holder.len > 0)
        open_lease(model, model_by_id(model->root, model->last_id), create->holder);
    return 0;
}

int answer_symlink(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__SymlinkRequest *link = request->symlink;
    struct wish wish = {link->path,    link->attributes, PB__INODE_TYPE__SYMLINK,
                        link->parents, link->overwrite,  .data = link->target};

    return grant(model, &wish, reply);
}

static int check_replacement(struct model *model, const struct model_inode *moved,
                             struct model_inode *old, bool overwrite)
{
    if (model_is_directory(moved) != model_is_directory(old))
        return model_is_directory(old) ? CAIRN_IS_DIRECTORY : CAIRN_NOT_DIRECTORY;
    if (!overwrite)
        return CAIRN_EXISTS;
    TRY(model_check_removal(model, old));
    return old->children != NULL ? CAIRN_NOT_EMPTY : expect_no_snapshots(old);
}

static int check_emptying(const struct model *model, struct model_inode *top)
{
    FOR_EACH_INODE (top, inode) {
        if (inode == top)
            continue;
        TRY(model_require(model, inode->parent, R | W | X));
        TRY(model_check_removal(model, inode));
    }
    return 0;
}

static bool is_blocked(const struct lookup *lookup)
{
    return lookup->missing_count > 0 && !model_is_directory(lookup->last);
}

static int check_departure(const struct model *model, const struct lookup *lookup)
{
    if (lookup->missing_count > 0)
        return lookup->missing_count == 1 ? model_check_arrival(model, lookup) : 0;
    return lookup->last != model->root ? model_check_removal(model, lookup->last) : 0;
}

static int look_up_both(struct model *model, const Pb__RenameRequest *rename, struct lookup *from,
                        struct lookup *to)
{
    TRY(model_look_up(model, rename->source, TO_WRITE, from));
    if (is_blocked(from))
        return CAIRN_NOT_DIRECTORY;
    TRY(model_look_up(model, rename->destination, TO_WRITE, to));
    if (is_blocked(to))
        return CAIRN_NOT_DIRECTORY;
    if (!rename->into_directory || from->path[0] == '\0' || to->missing_count > 0 ||
        !model_is_directory(to->last))
        return 0;
    const char *inside = trial_format(model->trial, "%s%s", to->path, strrchr(from->path, '/'));
    return model_look_up(model, string_to_pb(inside), TO_WRITE, to);
}

int answer_rename(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__RenameRequest *rename = request->rename;
    struct lookup from;
    struct lookup to;

    TRY(look_up_both(model, rename, &from, &to));
    TRY(check_departure(model, &from));
    if (rename->as_delete && from.missing_count == 0)
        TRY(check_emptying(model, from.last));
    TRY(model_check_arrival(model, &to));
    if (from.missing_count > 0)
        return CAIRN_NOT_FOUND;
    struct model_inode *moved = from.last;
    struct model_inode *old = to.missing_count == 0 ? to.last : NULL;
    CHECK(moved != NULL);
    if (moved == model->root)
        return CAIRN_INVALID_ARGUMENT;
    TRY(expect_no_snapshots(moved));
    if (old == moved)
        return rename->into_directory ? written(reply, moved) : CAIRN_EXISTS;
    if (model_is_within(to.last, moved) || old == model->root)
        return CAIRN_INVALID_ARGUMENT;
    TRY(old != NULL ? check_replacement(model, moved, old, rename->overwrite)
                    : model_check_parent(model, &to, false));
    struct model_inode *parent = old != NULL ? old->parent : to.last;
    if (rename->as_hdfs && model_count_allowing_snapshots(moved) > 0 &&
        model_snapshottable_above(parent) != NULL)
        return CAIRN_WRONG_STATE;

    struct weight gain = model_weigh(moved);
    gain.names -= model_weigh(old).names;
    gain.bytes -= model_weigh(old).bytes;
    TRY(model_check_quotas(parent, gain, moved));
    TRY(model_check_new_names(&to));
    if (old != NULL)
        model_delete(model, old, false);
    model_detach(model, moved);
    model_attach(model, moved, parent, old != NULL ? old->name : to.missing[0]);
    return written(reply, moved);
}

int answer_delete(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__DeleteRequest *delete = request->delete_;
    struct lookup lookup;

    TRY(model_look_up(model, delete->path, TO_WRITE, &lookup));
    TRY(check_departure(model, &lookup));
    TRY(model_find(model, delete->path, TO_WRITE, &lookup));
    struct model_inode *inode = lookup.last;
    if (model_is_directory(inode) ? delete->only_file : delete->only_directory)
        return model_is_directory(inode) ? CAIRN_IS_DIRECTORY : CAIRN_NOT_DIRECTORY;
    TRY(check_emptying(model, inode));
    if (inode->children != NULL && !delete->recursive)
        return CAIRN_NOT_EMPTY;
    if (inode == model->root)
        return CAIRN_INVALID_ARGUMENT;
    TRY(expect_no_snapshots(inode));
    model_delete(model, inode, delete->recursive && !delete->purge);
    return written(reply, inode);
}

static bool may_undelete(const struct model *model, const struct model_deleted *deleted)
{
    return deleted->is_kept &&
           (model->user->is_superuser || is_same(deleted->user, model->user->name));
}

int answer_undelete(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__UndeleteRequest *undelete = request->undelete;
    const char *path = text_of(model->trial, undelete->path);
    struct model_deleted *deleted;
    struct lookup to;

    LL_FOREACH (model->deleted, deleted)
        if (may_undelete(model, deleted) && is_same(deleted->path, path) &&
            (undelete->inode_id == 0 || undelete->inode_id == deleted->tree->id))
            break;
    if (deleted == NULL)
        return CAIRN_NOT_FOUND;
    TRY(model_look_up(model, undelete->destination.len > 0 ? undelete->destination : undelete->path,
                      TO_WRITE, &to));
    if (to.missing_count == 0)
        return CAIRN_EXISTS;
    TRY(model_check_parent(model, &to, false));
    TRY(model_check_new_names(&to));
    TRY(model_check_quotas(to.last, model_weigh(deleted->tree), NULL));
    LL_DELETE(model->deleted, deleted);
    model_attach(model, deleted->tree, to.last, to.missing[0]);
    return written(reply, deleted->tree);
}

/* There are never enough for a second page. */
int answer_list_deleted(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const struct model_deleted *deleted;

    (void)request;
    LL_FOREACH (model->deleted, deleted) {
        if (!may_undelete(model, deleted))
            continue;
        Pb__DeletedTree *tree = APPEND(model->trial, reply->deleted_trees, trees, deleted_tree);
        tree->path = string_to_pb(deleted->path);
        tree->inode_id = deleted->tree->id;
        tree->user = string_to_pb(deleted->user);
        tree->deleted_ms = deleted->deleted_ms;
        tree->expires_ms = deleted->deleted_ms + model->config->undelete_window_ms;
    }
    return 0;
}
