/* Random requests for the model. Each roll is a statement of its own, since C does not fix the
 * order of arguments, and a seed should mean the same to every compiler. */
#include <inttypes.h>

#include "tests/server/model.h"

struct generator {
    Pb__Request *(*make)(struct model *model, const char *path, unsigned flags);
    unsigned weight;
};

static const char *random_name(struct model *model)
{
    /* Few, so that they collide; on both sides of 0x80; and some that start others. */
    static const char *const names[] = {"a", "ab", "aé", "b:c", "é", "éa", "日本", "\x01", "\x7f"};

    /* The longest name there can be, which no cache holds. */
    if (one_in(model->trial, 40))
        return trial_repeat(model->trial, "語", 85);
    return PICK(model->trial, names);
}

const char *model_random_user(struct model *model)
{
    static const char *const users[] = {"alice", "bob", "zoë"};

    return PICK(model->trial, users);
}

static const struct model_inode *random_inode(struct model *model)
{
    const struct model_inode *inode = model->root;

    for (uint64_t depth = roll(model->trial, 8); depth > 0 && inode->children != NULL; depth--) {
        uint64_t skipped = roll(model->trial, inode->stat.children);

        for (inode = inode->children; skipped > 0; skipped--)
            inode = inode->next;
    }
    return inode;
}

static const char *random_path(struct model *model)
{
    static const int added_names[] = {0, 0, 0, 0, 1, 1, 1, 2, 3};
    struct trial *trial = model->trial;
    const struct model_inode *inode = random_inode(model);
    const char *path = model_path(model, inode);

    if (one_in(trial, 5)) {
        /* A recent id is often of something deleted, or under something deleted. */
        uint64_t id = one_in(trial, 2) ? inode->stat.id : model->last_id + 1 - roll(trial, 60);

        path = trial_format(trial, "/.reserved/.inodes/%" PRIu64, id);
        if (one_in(trial, 6))
            return trial_format(trial, "%s/..", path);
    }
    for (int count = PICK(trial, added_names); count > 0; count--)
        path = trial_format(trial, "%s/%s", path, random_name(model));
    return path[0] == '\0' || one_in(trial, 10) ? trial_format(trial, "%s/", path) : path;
}

static uint64_t random_time(struct model *model)
{
    const uint64_t times[] = {0, 1, model->now_ms - 500, model->now_ms + 500, INT64_MAX};

    return PICK(model->trial, times);
}

static Pb__Attributes *random_attributes(struct model *model)
{
    static const uint32_t modes[] = {0, 0400, 0750, 01777, 07777};
    struct trial *trial = model->trial;

    if (one_in(trial, 3))
        return NULL;
    Pb__Attributes *attributes = new_message(trial, &pb__attributes__descriptor);
    if (one_in(trial, 3)) {
        attributes->optional_mode_case = PB__ATTRIBUTES__OPTIONAL_MODE_MODE;
        attributes->mode = PICK(trial, modes);
    }
    if (one_in(trial, 3)) {
        attributes->optional_mtime_case = PB__ATTRIBUTES__OPTIONAL_MTIME_MTIME_MS;
        attributes->mtime_ms = random_time(model);
    }
    if (one_in(trial, 3)) {
        attributes->optional_atime_case = PB__ATTRIBUTES__OPTIONAL_ATIME_ATIME_MS;
        attributes->atime_ms = random_time(model);
    }
    if (one_in(trial, 3))
        attributes->owner = string_to_pb(model_random_user(model));
    if (one_in(trial, 3))
        attributes->group = string_to_pb(model_random_user(model));
    return attributes;
}

static Pb__Request *random_mkdir(struct model *model, const char *path, unsigned flags)
{
    Pb__Request *request = mkdir_request(model->trial, path, flags);

    request->mkdir->attributes = random_attributes(model);
    return request;
}

static Pb__Request *random_create(struct model *model, const char *path, unsigned flags)
{
    static const size_t content_sizes[] = {0, 0, 0, 1, 30, 30, 4096};
    struct trial *trial = model->trial;
    Pb__Request *request = create_request(trial, path, flags);

    request->create->attributes = random_attributes(model);
    request->create->length = roll(trial, (uint64_t)1 << roll(trial, 44));
    request->create->content = string_to_pb(trial_repeat(trial, "c", PICK(trial, content_sizes)));
    return request;
}

static Pb__Request *random_symlink(struct model *model, const char *path, unsigned flags)
{
    Pb__Request *request = symlink_request(model->trial, path, random_path(model), flags);

    request->symlink->attributes = random_attributes(model);
    return request;
}

static Pb__Request *random_rename(struct model *model, const char *path, unsigned flags)
{
    return rename_request(model->trial, path, random_path(model), flags);
}

static Pb__Request *random_delete(struct model *model, const char *path, unsigned flags)
{
    return delete_request(model->trial, path, flags);
}

static Pb__Request *random_set_attributes(struct model *model, const char *path, unsigned flags)
{
    (void)flags;
    return set_attributes_request(model->trial, path, random_attributes(model));
}

static Pb__Request *random_stat(struct model *model, const char *path, unsigned flags)
{
    (void)flags;
    return stat_request(model->trial, path);
}

static Pb__Request *random_list(struct model *model, const char *path, unsigned flags)
{
    const char *after = one_in(model->trial, 2) ? "" : random_name(model);

    (void)flags;
    return list_request(model->trial, path, after, (uint32_t)roll(model->trial, 4));
}

static Pb__Request *random_usage(struct model *model, const char *path, unsigned flags)
{
    (void)flags;
    return usage_request(model->trial, path);
}

static Pb__Request *generate(struct model *model, const struct generator *generators, size_t count)
{
    const char *path = random_path(model);
    unsigned flags = (unsigned)roll(model->trial, (PARENTS | OVERWRITE | RECURSIVE) + 1);
    uint64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += generators[i].weight;
    for (uint64_t lot = roll(model->trial, total); lot >= generators->weight; generators++)
        lot -= generators->weight;
    return generators->make(model, path, flags);
}

Pb__Request *model_random_write(struct model *model)
{
    static const struct generator writes[] = {
        {random_mkdir, 8},  {random_create, 5}, {random_symlink, 1},
        {random_rename, 9}, {random_delete, 2}, {random_set_attributes, 3},
    };

    return generate(model, writes, COUNT_OF(writes));
}

Pb__Request *model_random_read(struct model *model)
{
    static const struct generator reads[] = {{random_stat, 2}, {random_list, 2}, {random_usage, 1}};

    return generate(model, reads, COUNT_OF(reads));
}
