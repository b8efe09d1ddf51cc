/* Planning new directories, files and symlinks. */
#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/handlers.h"
#include "server/namespace/path.h"
#include "server/namespace/plan.h"

#define OWNER_WRITE_AND_SEARCH 0300U

struct creation {
    ProtobufCBinaryData path;
    const Pb__Attributes *attributes;
    bool parents, overwrite;
    struct inode inode;
    uint32_t default_mode;
};

/* So that no total can overflow. */
static int check_length(struct call *call, const struct walk *walk, uint64_t length)
{
    uint64_t total = directories_peek(&call->namespace->directories, ROOT_ID)->below.bytes;

    if (walk_found(walk))
        total -= walk_last(walk)->inode.length;
    if (length > INT64_MAX - total)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "a length of %" PRIu64 " would bring the sum of all files' lengths above "
                         "the limit of 2^63 - 1 bytes",
                         length);
    return 0;
}

static int check_place(struct call *call, const struct creation *creation, const struct walk *walk)
{
    enum inode_type last_type = walk_last(walk)->inode.type;

    if (walk_found(walk) && (!creation->overwrite || last_type == INODE_DIRECTORY))
        return error_set(call->err, CAIRN_EXISTS, "%s already exists, and is %s",
                         QUOTED(path_shown(walk->path)),
                         last_type == INODE_DIRECTORY ? "a directory"
                         : last_type == INODE_FILE    ? "a file"
                                                      : "a symlink");
    if (!walk_found(walk) && (!creation->parents || last_type != INODE_DIRECTORY))
        TRY(plan_expect_parent(walk, call->err));
    TRY(path_check_new(walk->path, call->err));
    return creation->inode.length > 0 ? check_length(call, walk, creation->inode.length) : 0;
}

static bool has_missing_parent(const struct walk *walk)
{
    return memchr(walk->rest.data + 1, '/', walk->rest.size - 1) != NULL;
}

static int plan_creation(struct call *call, const struct creation *creation)
{
    uint64_t now_ms = call->draft->time_ms;
    struct inode inode = creation->inode;
    struct walk walk;

    TRY(call_walk(call, creation->path, &walk));
    const struct step *last = walk_last(&walk);
    const struct step *ancestor = walk_found(&walk) && walk.count > 1 ? last - 1 : last;
    struct access inherited = access_get(call->view, ancestor->inode.access_id);
    struct access access = {call->user, inherited.group, creation->default_mode};

    inode.mtime_ms = inode.atime_ms = now_ms;
    TRY(plan_attributes(creation->attributes, &inode, &access, call->err));
    if (walk_found(&walk) && inode.type == INODE_DIRECTORY && last->inode.type == INODE_DIRECTORY)
        return call_written(call, last->inode.id);
    TRY(check_place(call, creation, &walk));

    if (walk_found(&walk))
        plan_remove_last(call, &walk);
    struct inode parent = {.type = INODE_DIRECTORY, .mtime_ms = now_ms, .atime_ms = now_ms};
    struct access parent_access = {call->user, inherited.group,
                                   inode.type == INODE_DIRECTORY ? access.mode : inherited.mode};
    parent_access.mode |= OWNER_WRITE_AND_SEARCH;
    while (has_missing_parent(&walk))
        plan_make_next(call, &walk, parent, &parent_access);
    plan_make_next(call, &walk, inode, &access);
    return call_written(call, walk_last(&walk)->inode.id);
}

static int check_data(struct call *call, const char *what, struct bytes data)
{
    if (data.size > DATA_MAX_SIZE)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED, "the %s has %zu bytes; the limit is %zu",
                         what, data.size, DATA_MAX_SIZE);
    if (!text_is_valid(data))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "the %s %s is not UTF-8, or holds a NUL", what, QUOTED(data));
    return 0;
}

int plan_mkdir(struct call *call)
{
    const Pb__MkdirRequest *request = call->request->mkdir;
    struct creation creation = {
        .path = request->path,
        .attributes = request->attributes,
        .parents = request->parents,
        .inode = {.type = INODE_DIRECTORY},
        .default_mode = 0755,
    };

    return plan_creation(call, &creation);
}

int plan_create(struct call *call)
{
    const Pb__CreateRequest *request = call->request->create;
    struct creation creation = {
        .path = request->path,
        .attributes = request->attributes,
        .parents = request->parents,
        .overwrite = request->overwrite,
        .inode = {.type = INODE_FILE, .length = request->length, .data = from_pb(request->content)},
        .default_mode = 0644,
    };

    TRY(check_data(call, "content reference", creation.inode.data));
    return plan_creation(call, &creation);
}

int plan_symlink(struct call *call)
{
    const Pb__SymlinkRequest *request = call->request->symlink;
    struct creation creation = {
        .path = request->path,
        .attributes = request->attributes,
        .parents = request->parents,
        .overwrite = request->overwrite,
        .inode = {.type = INODE_SYMLINK, .data = from_pb(request->target)},
        .default_mode = 0777,
    };

    if (request->target.len == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "a symlink's target cannot be empty");
    TRY(check_data(call, "symlink's target", creation.inode.data));
    return plan_creation(call, &creation);
}
