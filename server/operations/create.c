/* Planning new directories, files and symlinks. */
#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/acl.h"
#include "server/operations/block_file.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"
#include "server/operations/writers.h"

#define OWNER_WRITE_AND_SEARCH 0300U
#define DEFAULT_UMASK 022U

struct creation {
    ProtobufCBinaryData path;
    const Pb__Attributes *attributes;
    bool parents, overwrite, only_overwrite, exclusive;
    struct inode inode;
    struct bytes holder;
};

static int check_replacement(struct call *call, const struct creation *creation,
                             const struct walk *walk)
{
    static const char *const kinds[] = {
        [INODE_FILE] = "a file", [INODE_DIRECTORY] = "a directory", [INODE_SYMLINK] = "a symlink"};
    enum inode_type type = walk_last(walk)->inode.type;

    if (creation->overwrite && type != INODE_DIRECTORY) {
        /* In HDFS the sticky bit does not stop one who could as well empty the file. */
        if (!call->is_from_hadoop)
            TRY(plan_check_removal(call, walk));
        return call_require(call, walk, MAY_WRITE);
    }
    if (creation->inode.type == INODE_FILE)
        TRY(writer_oust_overdue(call, walk));
    return error_set(call->err, CAIRN_EXISTS, "%s already exists, and is %s",
                     QUOTED(path_shown(walk->path)), kinds[type]);
}

static int check_place(struct call *call, const struct creation *creation, const struct walk *walk)
{
    struct effect effect = {.added = totals_of(&creation->inode, &(struct directory){0})};
    size_t ancestors = walk->count;

    /* As in HDFS, only a new file needs its rights before it is told what is in its way. */
    if (!walk_found(walk) || creation->inode.type == INODE_FILE)
        TRY(plan_check_arrival(call, walk));
    if (walk_found(walk)) {
        TRY(check_replacement(call, creation, walk));
        effect.removed = plan_weigh_last(call, walk);
        ancestors--;
    } else {
        if (!creation->parents)
            TRY(plan_expect_parent(walk, call->err));
        if (creation->only_overwrite)
            return walk_expect_found(walk, call->err);
        effect.added.directories += path_depth(walk->rest) - 1;
    }
    /* HDFS makes one name after another, so the parents before a bad name meet a quota first. */
    int rc = path_check_new(walk->path, call->err);
    if (rc != 0) {
        size_t steps = 1 + path_count_sound_names(walk->path);
        effect = (struct effect){.added.directories = steps - MIN(steps, walk->count)};
    }
    TRY(plan_check_quotas(call, walk, 0, ancestors, effect));
    return rc;
}

static uint32_t umask_of(const struct creation *creation)
{
    const Pb__Attributes *attributes = creation->attributes;

    if (attributes != NULL &&
        attributes->optional_umask_case != PB__ATTRIBUTES__OPTIONAL_UMASK__NOT_SET)
        return attributes->umask & MODE_BITS;
    if (attributes != NULL &&
        attributes->optional_mode_case != PB__ATTRIBUTES__OPTIONAL_MODE__NOT_SET)
        return 0;
    return creation->inode.type == INODE_SYMLINK ? 0 : DEFAULT_UMASK;
}

/* A default ACL takes the place of the umask. A symlink has no ACL. */
static void inherit(struct call *call, const struct access *parent, enum inode_type type,
                    uint32_t umask, struct access *access)
{
    if (type == INODE_SYMLINK || !acl_inherit(parent, type == INODE_DIRECTORY, call->arena, access))
        access->mode &= ~umask;
}

static uint32_t parent_mode(uint32_t mode)
{
    return (mode & 0777) | OWNER_WRITE_AND_SEARCH;
}

static void make_parents(struct call *call, struct walk *walk, const struct access *inherited,
                         uint32_t mode, uint32_t umask)
{
    struct inode parent = {.type = INODE_DIRECTORY, .mtime_ms = call->draft->time_ms};
    struct access access = {.owner = call->user->name, .group = inherited->group, .mode = mode};

    if (!acl_inherit(inherited, true, call->arena, &access))
        access.mode = parent_mode(mode & ~umask);
    for (size_t missing = path_depth(walk->rest); missing > 1; missing--)
        plan_add_next(call, walk, parent, &access, NULL);
}

static int plan_creation(struct call *call, const struct creation *creation)
{
    struct inode inode = creation->inode;
    bool is_directory = inode.type == INODE_DIRECTORY;
    struct walk walk;

    TRY(call_walk_for(call, creation->path,
                      PATH_TO_MAKE | (inode.type == INODE_SYMLINK ? PATH_TO_LINK : 0), &walk));
    const struct step *last = walk_last(&walk);
    const struct step *ancestor = walk_found(&walk) && walk.count > 1 ? last - 1 : last;
    struct access inherited = access_get(call->view, ancestor->inode.access_id);
    struct access access = {.owner = call->user->name,
                            .group = inherited.group,
                            .mode = inode.type == INODE_FILE ? 0666 : 0777};

    inode.mtime_ms = call->draft->time_ms;
    inode.atime_ms = is_directory ? 0 : inode.mtime_ms;
    TRY(plan_attributes(call, creation->attributes, &inode, &access));
    if (walk_found(&walk) && is_directory && last->inode.type == INODE_DIRECTORY &&
        !creation->exclusive)
        return call_written(call, last->inode.id);
    TRY(check_place(call, creation, &walk));

    uint32_t umask = umask_of(creation);
    if (walk_found(&walk))
        plan_remove_last(call, &walk, false);
    else if (creation->parents)
        make_parents(call, &walk, &inherited,
                     is_directory ? access.mode : parent_mode(inherited.mode),
                     is_directory ? umask : 0);
    inherit(call, &inherited, inode.type, umask, &access);
    plan_add_next(call, &walk, inode, &access, NULL);
    if (creation->holder.size > 0)
        writer_change_lease(call->draft, EDIT__KIND__OPEN_LEASE, walk_last(&walk)->inode.id,
                            creation->holder);
    return writer_answer_opened(call, &walk_last(&walk)->inode);
}

int plan_mkdir(struct call *call)
{
    const Pb__MkdirRequest *request = call->request->mkdir;
    struct creation creation = {
        .path = request->path,
        .attributes = request->attributes,
        .parents = request->parents,
        .exclusive = request->exclusive,
        .inode = {.type = INODE_DIRECTORY},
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
        .only_overwrite = request->only_overwrite,
        .inode = {.type = INODE_FILE, .length = request->length, .data = from_pb(request->content)},
        .holder = from_pb(request->holder),
    };

    TRY(text_check("content reference", creation.inode.data, DATA_MAX_SIZE, call->err));
    if (creation.holder.size > 0)
        TRY(writer_check_holder(creation.holder, call->err));
    if (request->layout != NULL)
        TRY(layout_plan(call, request->layout, &creation.inode));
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
    };

    if (request->target.len == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "a symlink's target cannot be empty");
    TRY(text_check("symlink's target", creation.inode.data, DATA_MAX_SIZE, call->err));
    return plan_creation(call, &creation);
}
