#include <stdlib.h>

#include "tests/server/model/model.h"

#define BY_ID "/.reserved/.inodes/"

static int spell_out(struct model *model, const char **path)
{
    char *rest;

    if (strncmp(*path, BY_ID, strlen(BY_ID)) != 0)
        return 0;
    struct model_inode *inode =
        model_by_id(model->root, strtoull(*path + strlen(BY_ID), &rest, 10));
    if (inode == NULL || model_require_above(model, inode, R | X) != 0)
        return CAIRN_NOT_FOUND;
    if (is_same(rest, "/..")) {
        inode = inode == model->root ? inode : inode->parent;
        rest[0] = '\0';
    }
    *path = trial_format(model->trial, "%s%s", model_path(model, model->root, inode), rest);
    return 0;
}

static bool enter_snapshot(struct lookup *lookup, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(model_snapshot_names); i++) {
        const struct model_snapshot *snapshot = &lookup->snapshotted->snapshots[i];

        if (snapshot->root != NULL && is_same(name, model_snapshot_names[i])) {
            lookup->snapshot = snapshot;
            lookup->last = snapshot->root;
        }
    }
    return lookup->snapshot != NULL;
}

static bool descend(struct lookup *lookup, const char *name, enum intent intent)
{
    if (lookup->snapshotted != NULL && lookup->snapshot == NULL)
        return enter_snapshot(lookup, name);
    if (intent == TO_READ && lookup->snapshotted == NULL && is_same(name, ".snapshot")) {
        lookup->snapshotted = lookup->last;
        return true;
    }
    struct model_inode *child = model_child(lookup->last, name);
    if (child != NULL)
        lookup->last = child;
    return child != NULL;
}

int model_look_up(struct model *model, ProtobufCBinaryData path, enum intent intent,
                  struct lookup *lookup)
{
    const char *spelled = text_of(model->trial, path);

    TRY(spell_out(model, &spelled));
    *lookup = (struct lookup){.path = "", .last = model->root};
    for (char *rest = (char *)spelled, *name; (name = strsep(&rest, "/")) != NULL;) {
        bool can_descend = lookup->missing_count == 0 && model_is_directory(lookup->last);

        if (name[0] == '\0')
            continue;
        lookup->path = trial_format(model->trial, "%s/%s", lookup->path, name);
        if (can_descend)
            TRY(model_require(model, lookup->last, X));
        CHECK(lookup->missing_count < MODEL_MAX_MISSING);
        if (!can_descend || !descend(lookup, name, intent))
            lookup->missing[lookup->missing_count++] = name;
    }
    if (intent == TO_WRITE && model_is_directory(lookup->last) && lookup->missing_count > 0 &&
        is_same(lookup->missing[0], ".snapshot") && model_is_snapshottable(lookup->last))
        return CAIRN_READ_ONLY;
    return 0;
}

int model_find(struct model *model, ProtobufCBinaryData path, enum intent intent,
               struct lookup *lookup)
{
    TRY(model_look_up(model, path, intent, lookup));
    if (lookup->missing_count > 0)
        return model_is_directory(lookup->last) ? CAIRN_NOT_FOUND : CAIRN_NOT_DIRECTORY;
    return 0;
}

int model_find_directory(struct model *model, ProtobufCBinaryData path, enum intent intent,
                         struct lookup *lookup)
{
    TRY(model_find(model, path, intent, lookup));
    if (!model_is_directory(lookup->last))
        return CAIRN_NOT_DIRECTORY;
    return lookup->snapshotted != NULL ? CAIRN_INVALID_ARGUMENT : 0;
}

int model_check_parent(const struct model *model, const struct lookup *lookup, bool makes_parents)
{
    if (!model_is_directory(lookup->last))
        return CAIRN_NOT_DIRECTORY;
    if (lookup->missing_count > 1 && !makes_parents)
        return CAIRN_NOT_FOUND;
    return model_require(model, lookup->last, W);
}

int model_check_arrival(const struct model *model, const struct lookup *lookup)
{
    if (lookup->missing_count > 0)
        return model_check_parent(model, lookup, true);
    return lookup->last->parent != NULL ? model_require(model, lookup->last->parent, W) : 0;
}

int model_check_new_names(const struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->missing_count; i++)
        if (is_same(lookup->missing[i], ".snapshot"))
            return CAIRN_INVALID_PATH;
    return 0;
}
