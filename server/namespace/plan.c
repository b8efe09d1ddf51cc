#include "server/namespace/plan.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/apply_entry.h"
#include "server/namespace/path.h"

/* The top 8 bits of an inode id are reserved for a shard. */
#define MAX_INODE_ID (((uint64_t)1 << 56) - 1)

int principal_check(const char *what, struct bytes name, struct cairn_error *err)
{
    if (name.size > PRINCIPAL_MAX_SIZE)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "the %s's name has %zu bytes; the limit is %zu",
                         what, name.size, PRINCIPAL_MAX_SIZE);
    if (!text_is_valid(name))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "the %s's name %s is not UTF-8, or holds a NUL", what, QUOTED(name));
    return 0;
}

static int set_principal(const char *what, struct bytes name, struct bytes *field,
                         struct cairn_error *err)
{
    if (name.size > 0)
        *field = name;
    return principal_check(what, name, err);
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

int plan_attributes(const Pb__Attributes *attributes, struct inode *inode, struct access *access,
                    struct cairn_error *err)
{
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
    TRY(set_principal("owner", from_pb(attributes->owner), &access->owner, err));
    return set_principal("group", from_pb(attributes->group), &access->group, err);
}

int plan_expect_parent(const struct walk *walk, struct cairn_error *err)
{
    struct walk parent = *walk;
    const uint8_t *last_slash = memrchr(walk->rest.data, '/', walk->rest.size);

    if (walk_last(walk)->inode.type != INODE_DIRECTORY)
        return walk_expect_found(walk, err);
    parent.rest.size = (size_t)(last_slash - walk->rest.data);
    parent.path.size = (size_t)(last_slash - walk->path.data);
    return walk_expect_found(&parent, err);
}

struct step plan_last_step(struct call *call, const struct walk *walk)
{
    struct step step = *walk_last(walk);

    if (step.inode.type == INODE_DIRECTORY)
        step.inode.mtime_ms =
            directories_peek(&call->namespace->directories, step.inode.id)->mtime_ms;
    return step;
}

Edit__Entry plan_last_entry(struct call *call, const struct walk *walk)
{
    struct step step = plan_last_step(call, walk);

    return draft_entry(call->draft, walk->steps, walk->count - 1, &step, NULL);
}

void plan_remove_last(struct call *call, struct walk *walk)
{
    Edit__Entry before = plan_last_entry(call, walk);

    draft_add_entry(call->draft, &before, NULL);
    walk_retreat(walk);
}

void plan_make_next(struct call *call, struct walk *walk, struct inode inode,
                    const struct access *access)
{
    CHECK(call->namespace->last_inode_id < MAX_INODE_ID);
    inode.id = call->namespace->last_inode_id + 1;
    walk_extend(walk, &inode);

    struct step *step = &walk->steps[walk->count - 1];
    Edit__Entry after = draft_entry(call->draft, walk->steps, walk->count - 1, step, access);
    draft_add_entry(call->draft, NULL, &after);
    step->inode.access_id = apply_access(call->namespace, &call->draft->shared, after.access);
}
