#include "tests/server/model/answers.h"

#define ROOT_ID 16385

static struct model_inode *new_inode(struct model *model, Pb__InodeType type,
                                     const struct model_attributes *attributes)
{
    struct model_inode *inode = ARENA_NEW(&model->trial->arena, struct model_inode);

    *inode = (struct model_inode){.name = "",
                                  .id = ++model->last_id,
                                  .type = type,
                                  .attributes = *attributes,
                                  .changed = model->stamp,
                                  .quota = {MODEL_NO_LIMIT, MODEL_NO_LIMIT}};
    return inode;
}

void model_init(struct model *model, struct trial *trial, const struct config *config,
                uint64_t now_ms, uint64_t txid)
{
    struct model_attributes attributes = {.owner = model_users->name,
                                          .group = config->superuser_group,
                                          .mtime_ms = now_ms,
                                          .data = ""};

    *model = (struct model){.trial = trial,
                            .config = config,
                            .last_id = ROOT_ID - 1,
                            .started_ms = now_ms,
                            .user = model_users,
                            .now_ms = now_ms,
                            .stamp = {1, txid}};
    clear_acl(attributes.acl);
    clear_acl(attributes.default_acl);
    model_set_mode(&attributes, 0755);
    model->root = new_inode(model, PB__INODE_TYPE__DIRECTORY, &attributes);
}

struct model_inode *model_next(const struct model_inode *top, const struct model_inode *inode)
{
    if (inode->children != NULL)
        return inode->children;
    while (inode != top && inode->next == NULL)
        inode = inode->parent;
    return inode == top ? NULL : inode->next;
}

struct model_inode *model_by_id(struct model_inode *top, uint64_t id)
{
    FOR_EACH_INODE (top, inode)
        if (inode->id == id)
            return inode;
    return NULL;
}

struct model_inode *model_child(const struct model_inode *directory, const char *name)
{
    struct model_inode *child = directory->children;

    while (child != NULL && !is_same(child->name, name))
        child = child->next;
    return child;
}

const char *model_path(struct model *model, const struct model_inode *top,
                       const struct model_inode *inode)
{
    const char *path = "";

    for (; inode != top; inode = inode->parent)
        path = trial_format(model->trial, "/%s%s", inode->name, path);
    return path;
}

size_t model_count_children(const struct model_inode *directory)
{
    const struct model_inode *child;
    size_t count;

    DL_COUNT(directory->children, child, count);
    return count;
}

struct weight model_weigh(struct model_inode *top)
{
    struct weight weight = {0};

    FOR_EACH_INODE (top, inode) {
        weight.names++;
        weight.bytes += (int64_t)inode->attributes.length;
    }
    return weight;
}

bool model_is_within(const struct model_inode *inode, const struct model_inode *ancestor)
{
    while (inode != NULL && inode != ancestor)
        inode = inode->parent;
    return inode != NULL;
}

/* As Java compares byte arrays. */
int model_compare_names(const char *a, const char *b)
{
    for (; *a != '\0' && *b != '\0'; a++, b++)
        if (*a != *b)
            return (int8_t)*a < (int8_t)*b ? -1 : 1;
    return (*a != '\0') - (*b != '\0');
}

size_t model_slot(struct model *model, const char *const *names, ProtobufCBinaryData name)
{
    const char *text = text_of(model->trial, name);
    size_t slot = 0;

    while (!is_same(names[slot], text))
        slot++;
    return slot;
}

/* NOLINTNEXTLINE(misc-no-recursion): the trees are shallow. */
struct model_inode *model_copy(struct model *model, const struct model_inode *top)
{
    struct model_inode *copy = ARENA_NEW(&model->trial->arena, struct model_inode);

    *copy = *top;
    copy->parent = copy->children = copy->prev = copy->next = NULL;
    for (const struct model_inode *child = top->children; child != NULL; child = child->next) {
        struct model_inode *child_copy = model_copy(model, child);

        child_copy->parent = copy;
        DL_APPEND(copy->children, child_copy);
    }
    return copy;
}

void model_note_change_in(struct model *model, struct model_inode *directory)
{
    for (; directory != NULL; directory = directory->parent)
        directory->changed_below = model->stamp;
}

void model_note_change(struct model *model, struct model_inode *inode)
{
    inode->changed = model->stamp;
    model_note_change_in(model, inode->parent);
}

static void touch(struct model *model, struct model_inode *directory)
{
    directory->attributes.mtime_ms = MAX(directory->attributes.mtime_ms, model->now_ms);
    model_note_change_in(model, directory);
}

static int compare_inodes(const struct model_inode *a, const struct model_inode *b)
{
    return model_compare_names(a->name, b->name);
}

void model_attach(struct model *model, struct model_inode *inode, struct model_inode *parent,
                  const char *name)
{
    inode->name = name;
    inode->parent = parent;
    inode->changed = model->stamp;
    DL_INSERT_INORDER(parent->children, inode, compare_inodes);
    touch(model, parent);
}

void model_detach(struct model *model, struct model_inode *inode)
{
    DL_DELETE(inode->parent->children, inode);
    touch(model, inode->parent);
    inode->parent = NULL;
}

void model_delete(struct model *model, struct model_inode *inode, bool keeps)
{
    struct model_deleted *deleted = ARENA_NEW(&model->trial->arena, struct model_deleted);

    *deleted = (struct model_deleted){.tree = inode,
                                      .path = model_path(model, model->root, inode),
                                      .user = model->user->name,
                                      .deleted_ms = model->now_ms,
                                      .is_kept = keeps};
    model_detach(model, inode);
    if (model_is_directory(inode))
        LL_PREPEND(model->deleted, deleted);
}

struct model_inode *model_make(struct model *model, struct model_inode *parent, const char *name,
                               Pb__InodeType type, const struct model_attributes *attributes)
{
    struct model_inode *inode = new_inode(model, type, attributes);

    model_attach(model, inode, parent, name);
    return inode;
}

int model_check_quotas(struct model_inode *directory, struct weight gain,
                       const struct model_inode *source)
{
    for (; directory != NULL && !model_is_within(source, directory);
         directory = directory->parent) {
        struct weight used = model_weigh(directory);

        if ((gain.names > 0 && used.names + gain.names > directory->quota.names) ||
            (gain.bytes > 0 && used.bytes + gain.bytes > directory->quota.bytes))
            return CAIRN_QUOTA_EXCEEDED;
    }
    return 0;
}
