/* What each operation does to the model, from cairn.proto. Each returns a code, and on success has
 * filled in the reply's result. */
#include <utlist.h>

#include "tests/server/model.h"

static int written(Pb__Reply *reply, const struct model_inode *inode)
{
    reply->written->inode_id = inode->stat.id;
    return 0;
}

static void set_attributes(struct model_inode *inode, const Pb__Attributes *attributes)
{
    if (attributes == NULL)
        return;
    if (attributes->optional_mode_case != PB__ATTRIBUTES__OPTIONAL_MODE__NOT_SET)
        inode->stat.mode = attributes->mode;
    if (attributes->optional_mtime_case != PB__ATTRIBUTES__OPTIONAL_MTIME__NOT_SET)
        inode->stat.mtime_ms = attributes->mtime_ms;
    if (attributes->optional_atime_case != PB__ATTRIBUTES__OPTIONAL_ATIME__NOT_SET)
        inode->stat.atime_ms = attributes->atime_ms;
    if (attributes->owner.len > 0)
        inode->stat.owner = attributes->owner;
    if (attributes->group.len > 0)
        inode->stat.group = attributes->group;
}

/* For a path that does not exist. */
static int check_parent(const struct lookup *lookup, bool makes_parents)
{
    if (!model_is_directory(lookup->last))
        return CAIRN_NOT_DIRECTORY;
    return lookup->missing_count > 1 && !makes_parents ? CAIRN_NOT_FOUND : 0;
}

static struct model_inode *make_missing(struct model *model, const struct lookup *lookup,
                                        uint32_t parents_mode, Pb__InodeType type, uint32_t mode)
{
    struct model_inode *parent = lookup->last;
    size_t last = lookup->missing_count - 1;

    for (size_t i = 0; i < last; i++)
        parent = model_make(model, parent, lookup->missing[i], PB__INODE_TYPE__DIRECTORY,
                            parents_mode | 0300);
    return model_make(model, parent, lookup->missing[last], type, mode);
}

static int answer_mkdir(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__MkdirRequest *mkdir = request->mkdir;
    struct model_inode wanted = {.stat.mode = 0755};
    struct lookup lookup;

    TRY(model_look_up(model, mkdir->path, &lookup));
    if (lookup.missing_count == 0)
        return model_is_directory(lookup.last) ? written(reply, lookup.last) : CAIRN_EXISTS;
    TRY(check_parent(&lookup, mkdir->parents));
    set_attributes(&wanted, mkdir->attributes);
    struct model_inode *directory =
        make_missing(model, &lookup, wanted.stat.mode, PB__INODE_TYPE__DIRECTORY, 0755);
    set_attributes(directory, mkdir->attributes);
    return written(reply, directory);
}

/* Finds room for a file or a symlink, and deletes what it replaces. */
static int clear_place(struct model *model, ProtobufCBinaryData path, bool parents, bool overwrite,
                       struct lookup *lookup)
{
    TRY(model_look_up(model, path, lookup));
    if (lookup->missing_count > 0)
        return check_parent(lookup, parents);
    struct model_inode *old = lookup->last;
    if (!overwrite || model_is_directory(old))
        return CAIRN_EXISTS;
    lookup->last = old->parent;
    lookup->missing[lookup->missing_count++] = old->name;
    model_detach(model, old);
    return 0;
}

static int answer_create(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__CreateRequest *create = request->create;
    struct lookup lookup;

    TRY(clear_place(model, create->path, create->parents, create->overwrite, &lookup));
    struct model_inode *file =
        make_missing(model, &lookup, lookup.last->stat.mode, PB__INODE_TYPE__FILE, 0644);
    file->stat.length = create->length;
    file->stat.content = create->content;
    set_attributes(file, create->attributes);
    return written(reply, file);
}

static int answer_symlink(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__SymlinkRequest *symlink = request->symlink;
    struct lookup lookup;

    TRY(clear_place(model, symlink->path, symlink->parents, symlink->overwrite, &lookup));
    struct model_inode *link =
        make_missing(model, &lookup, lookup.last->stat.mode, PB__INODE_TYPE__SYMLINK, 0777);
    link->stat.target = symlink->target;
    set_attributes(link, symlink->attributes);
    return written(reply, link);
}

static int check_replacement(const struct model_inode *moved, const struct model_inode *old,
                             bool overwrite)
{
    if (old->parent == NULL)
        return CAIRN_INVALID_ARGUMENT;
    if (model_is_directory(moved) != model_is_directory(old))
        return model_is_directory(old) ? CAIRN_IS_DIRECTORY : CAIRN_NOT_DIRECTORY;
    if (!overwrite)
        return CAIRN_EXISTS;
    return old->children != NULL ? CAIRN_NOT_EMPTY : 0;
}

static int answer_rename(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *moved;
    struct lookup to;

    TRY(model_find(model, request->rename->source, &moved));
    TRY(model_look_up(model, request->rename->destination, &to));
    bool replaces = to.missing_count == 0;
    if (replaces && to.last == moved && moved != model->root)
        return CAIRN_EXISTS;
    if (model_is_within(to.last, moved))
        return CAIRN_INVALID_ARGUMENT;
    TRY(replaces ? check_replacement(moved, to.last, request->rename->overwrite)
                 : check_parent(&to, false));

    struct model_inode *parent = replaces ? to.last->parent : to.last;
    if (replaces)
        model_detach(model, to.last);
    model_detach(model, moved);
    model_attach(model, moved, parent, replaces ? to.last->name : to.missing[0]);
    return written(reply, moved);
}

static int answer_delete(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *inode;

    TRY(model_find(model, request->delete_->path, &inode));
    if (inode == model->root)
        return CAIRN_INVALID_ARGUMENT;
    if (inode->children != NULL && !request->delete_->recursive)
        return CAIRN_NOT_EMPTY;
    model_detach(model, inode);
    return written(reply, inode);
}

static int answer_set_attributes(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *inode;

    TRY(model_find(model, request->set_attributes->path, &inode));
    set_attributes(inode, request->set_attributes->attributes);
    return written(reply, inode);
}

static int answer_stat(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *inode;

    TRY(model_find(model, request->stat->path, &inode));
    *reply->inode = inode->stat;
    return 0;
}

static void add_entry(struct model *model, Pb__Listing *listing, const struct model_inode *inode,
                      const char *name)
{
    Pb__Inode *entry = new_message(model->trial, &pb__inode__descriptor);

    *entry = inode->stat;
    entry->name = string_to_pb(name);
    listing->entries[listing->n_entries++] = entry;
}

static int answer_list(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const char *after = text_of(model->trial, request->list->start_after);
    size_t limit = request->list->limit == 0 ? 1000 : request->list->limit;
    Pb__Listing *listing = reply->listing;
    struct model_inode *inode;
    struct model_inode *child;

    TRY(model_find(model, request->list->path, &inode));
    listing->entries = (Pb__Inode **)arena_alloc(&model->trial->arena,
                                                 (inode->stat.children + 1) * sizeof(Pb__Inode *));
    if (!model_is_directory(inode))
        add_entry(model, listing, inode, "");
    DL_FOREACH (inode->children, child) {
        if (model_compare_names(child->name, after) <= 0)
            continue;
        listing->more = listing->n_entries == limit;
        if (!listing->more)
            add_entry(model, listing, child, child->name);
    }
    return 0;
}

static int answer_usage(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *top;

    TRY(model_find(model, request->usage->path, &top));
    for (uint64_t i = 0; i <= model->last_id - model->root->stat.id; i++) {
        const struct model_inode *inode = model->made[i];

        if (!model_is_within(inode, top))
            continue;
        reply->totals->directories += model_is_directory(inode);
        reply->totals->files += !model_is_directory(inode);
        reply->totals->bytes += inode->stat.length;
    }
    return 0;
}

typedef int answer_fn(struct model *model, const Pb__Request *request, Pb__Reply *reply);

static answer_fn *const answers[] = {
    [PB__REQUEST__OPERATION_MKDIR] = answer_mkdir,
    [PB__REQUEST__OPERATION_CREATE] = answer_create,
    [PB__REQUEST__OPERATION_SYMLINK] = answer_symlink,
    [PB__REQUEST__OPERATION_RENAME] = answer_rename,
    [PB__REQUEST__OPERATION_DELETE] = answer_delete,
    [PB__REQUEST__OPERATION_SET_ATTRIBUTES] = answer_set_attributes,
    [PB__REQUEST__OPERATION_STAT] = answer_stat,
    [PB__REQUEST__OPERATION_LIST] = answer_list,
    [PB__REQUEST__OPERATION_USAGE] = answer_usage,
};

Pb__Reply *model_answer(struct model *model, const Pb__Request *request)
{
    const struct method *method = method_of(request->operation_case);
    Pb__Reply *reply = new_message(model->trial, &pb__reply__descriptor);

    reply->result_case = method->result;
    *reply_body(reply) = new_message(model->trial, method_result_type(method));
    int rc = answers[request->operation_case](model, request, reply);
    if (rc != 0) {
        reply->result_case = PB__REPLY__RESULT_ERROR;
        reply->error = new_message(model->trial, &pb__error__descriptor);
        reply->error->code = (Pb__Code)rc;
    }
    return reply;
}
