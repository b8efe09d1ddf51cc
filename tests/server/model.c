#include "tests/server/model.h"

#include <stdlib.h>
#include <utlist.h>

#define FIRST_ID 16385
#define BY_ID "/.reserved/.inodes/"

static struct model_inode *new_inode(struct model *model, Pb__InodeType type, uint32_t mode)
{
    struct model_inode *inode = ARENA_NEW(&model->trial->arena, struct model_inode);
    size_t index = ++model->last_id - FIRST_ID;

    *inode = (struct model_inode){.name = "", .stat = PB__INODE__INIT};
    inode->stat.id = model->last_id;
    inode->stat.type = type;
    inode->stat.mode = mode;
    inode->stat.owner = string_to_pb(model->user);
    inode->stat.mtime_ms = inode->stat.atime_ms = model->now_ms;
    model->made = (struct model_inode **)must_grow((void *)model->made, index, &model->capacity,
                                                   sizeof(struct model_inode *));
    model->made[index] = inode;
    return inode;
}

void model_init(struct model *model, struct trial *trial, const char *owner, uint64_t now_ms)
{
    *model =
        (struct model){.trial = trial, .last_id = FIRST_ID - 1, .user = owner, .now_ms = now_ms};
    model->root = new_inode(model, PB__INODE_TYPE__DIRECTORY, 0755);
    model->root->stat.group = string_to_pb("supergroup");
}

void model_free(struct model *model)
{
    free((void *)model->made);
}

bool model_is_within(const struct model_inode *inode, const struct model_inode *ancestor)
{
    while (inode != NULL && inode != ancestor)
        inode = inode->parent;
    return inode != NULL;
}

struct model_inode *model_by_id(const struct model *model, uint64_t id)
{
    if (id < FIRST_ID || id > model->last_id)
        return NULL;
    struct model_inode *inode = model->made[id - FIRST_ID];
    return model_is_within(inode, model->root) ? inode : NULL;
}

const char *model_path(struct model *model, const struct model_inode *inode)
{
    const char *path = "";

    for (; inode != model->root; inode = inode->parent)
        path = trial_format(model->trial, "/%s%s", inode->name, path);
    return path;
}

static struct model_inode *child_named(const struct model_inode *directory, const char *name)
{
    struct model_inode *child = directory->children;

    while (child != NULL && strcmp(child->name, name) != 0)
        child = child->next;
    return child;
}

int model_look_up(struct model *model, ProtobufCBinaryData path, struct lookup *lookup)
{
    char *rest = (char *)text_of(model->trial, path);

    lookup->last = model->root;
    lookup->missing_count = 0;
    if (strncmp(rest, BY_ID, strlen(BY_ID)) == 0)
        lookup->last = model_by_id(model, strtoull(rest + strlen(BY_ID), &rest, 10));
    if (lookup->last == NULL)
        return CAIRN_NOT_FOUND;
    if (strcmp(rest, "/..") == 0) {
        if (lookup->last != model->root)
            lookup->last = lookup->last->parent;
        return 0;
    }
    for (const char *name; (name = strsep(&rest, "/")) != NULL;) {
        struct model_inode *child = child_named(lookup->last, name);

        CHECK(lookup->missing_count < MODEL_MAX_DEPTH);
        if (child != NULL && lookup->missing_count == 0)
            lookup->last = child;
        else if (name[0] != '\0')
            lookup->missing[lookup->missing_count++] = name;
    }
    return 0;
}

int model_find(struct model *model, ProtobufCBinaryData path, struct model_inode **inode)
{
    struct lookup lookup;

    TRY(model_look_up(model, path, &lookup));
    if (lookup.missing_count > 0)
        return model_is_directory(lookup.last) ? CAIRN_NOT_FOUND : CAIRN_NOT_DIRECTORY;
    *inode = lookup.last;
    return 0;
}

/* As Java compares byte arrays. */
int model_compare_names(const char *a, const char *b)
{
    for (; *a != '\0' && *b != '\0'; a++, b++)
        if (*a != *b)
            return (int8_t)*a < (int8_t)*b ? -1 : 1;
    return (*a != '\0') - (*b != '\0');
}

static int compare_inodes(const struct model_inode *a, const struct model_inode *b)
{
    return model_compare_names(a->name, b->name);
}

static void touch(const struct model *model, struct model_inode *directory)
{
    directory->stat.mtime_ms = MAX(directory->stat.mtime_ms, model->now_ms);
}

void model_attach(struct model *model, struct model_inode *inode, struct model_inode *parent,
                  const char *name)
{
    inode->name = name;
    inode->parent = parent;
    DL_INSERT_INORDER(parent->children, inode, compare_inodes);
    parent->stat.children++;
    touch(model, parent);
}

void model_detach(struct model *model, struct model_inode *inode)
{
    struct model_inode *parent = inode->parent;

    DL_DELETE(parent->children, inode);
    parent->stat.children--;
    touch(model, parent);
    inode->parent = NULL;
}

struct model_inode *model_make(struct model *model, struct model_inode *parent, const char *name,
                               Pb__InodeType type, uint32_t mode)
{
    struct model_inode *inode = new_inode(model, type, mode);

    inode->stat.group = parent->stat.group;
    model_attach(model, inode, parent, name);
    return inode;
}
