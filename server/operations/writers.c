#include "server/operations/writers.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

int writer_check_holder(struct bytes name, struct cairn_error *err)
{
    if (name.size == 0)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "a lease needs a holder's name");
    return text_check("holder's name", name, HOLDER_MAX_SIZE, err);
}

bool writer_is_overdue(struct view view, const struct lease *lease, uint64_t active_since_ms,
                       uint64_t now_ms, uint64_t limit_ms)
{
    uint64_t renewed_ms = 0;

    (void)holder_get_renewal(view, lease->holder, &renewed_ms);
    return now_ms >= MAX(renewed_ms, active_since_ms) + limit_ms;
}

int writer_expect_free(struct call *call, const struct walk *walk)
{
    struct lease lease;

    if (!lease_get(call->view, walk_last(walk)->inode.id, &lease) ||
        writer_is_overdue(call->view, &lease, call->active_since_ms, call->draft->time_ms,
                          call->config->writer_soft_limit_ms))
        return 0;
    return error_set(call->err, CAIRN_LEASE_HELD,
                     "%s is open for writing; wait for its writer, or recover the lease",
                     QUOTED(walk->path));
}

void writer_change_lease(struct draft *draft, Edit__Kind kind, uint64_t inode_id,
                         struct bytes holder)
{
    Edit__Change change = EDIT__CHANGE__INIT;
    Edit__Lease lease = EDIT__LEASE__INIT;

    lease.inode_id = inode_id;
    lease.holder = to_pb(holder);
    change.kind = kind;
    change.lease = &lease;
    draft_add(draft, &change);
}

static void end_any_lease(struct call *call, uint64_t inode_id)
{
    struct lease lease;

    if (lease_get(call->view, inode_id, &lease))
        writer_change_lease(call->draft, EDIT__KIND__END_LEASE, inode_id, bytes_of(NULL, 0));
}

static int find_writable_file(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    TRY(call_find(call, path, walk));
    enum inode_type type = walk_last(walk)->inode.type;
    if (type != INODE_FILE)
        return error_set(call->err,
                         type == INODE_DIRECTORY ? CAIRN_IS_DIRECTORY : CAIRN_INVALID_ARGUMENT,
                         "%s is a %s, not a file", QUOTED(path_shown(walk->path)),
                         type == INODE_DIRECTORY ? "directory" : "symlink");
    return call_require(call, walk, MAY_WRITE);
}

int plan_append(struct call *call)
{
    struct bytes holder = from_pb(call->request->append->holder);
    struct walk walk;

    TRY(writer_check_holder(holder, call->err));
    TRY(find_writable_file(call, call->request->append->path, &walk));
    TRY(writer_expect_free(call, &walk));
    const struct inode *inode = &walk_last(&walk)->inode;
    writer_change_lease(call->draft, EDIT__KIND__OPEN_LEASE, inode->id, holder);
    (void)call_written(call, inode->id);
    call->reply.written->length = inode->length;
    return 0;
}

int plan_renew_lease(struct call *call)
{
    struct holder holder = {call->user->name, from_pb(call->request->renew_lease->holder)};
    uint64_t renewed_ms;

    TRY(writer_check_holder(holder.name, call->err));
    if (!holder_get_renewal(call->view, holder, &renewed_ms))
        return error_set(call->err, CAIRN_LEASE_EXPIRED, "the holder %s has no file open",
                         QUOTED(holder.name));
    writer_change_lease(call->draft, EDIT__KIND__RENEW_LEASE, 0, holder.name);
    return call_written(call, 0);
}

/* Sets the length, and ends any lease. */
static int finish_writing(struct call *call, const struct walk *walk, uint64_t length,
                          struct bytes content)
{
    struct inode inode = walk_last(walk)->inode;

    TRY(text_check("content reference", content, DATA_MAX_SIZE, call->err));
    TRY(plan_check_quotas(call, walk, 0, walk->count - 1,
                          (struct effect){.added.bytes = length, .removed.bytes = inode.length}));
    inode.length = length;
    inode.mtime_ms = call->draft->time_ms;
    if (content.size > 0)
        inode.data = content;
    plan_update_last(call, walk, &inode, NULL, NULL);
    end_any_lease(call, inode.id);
    return call_written(call, inode.id);
}

/* The lease is the writer's right, wherever the file has been moved meanwhile. So no error here may
 * name its path. */
int plan_close(struct call *call)
{
    const Pb__CloseRequest *request = call->request->close;
    struct walker walker = call_walker(call);
    struct lease lease;
    struct walk walk;

    bool holds = lease_get(call->view, request->inode_id, &lease) &&
                 lease.txid == request->lease_txid &&
                 (call->user->is_superuser || bytes_equal(lease.holder.user, call->user->name));
    if (holds)
        walker.user = call->overseer;
    TRY(walk_to_id(&walker, request->inode_id, &walk, call->err));
    if (!holds)
        return error_set(call->err, CAIRN_LEASE_EXPIRED,
                         "the lease on inode %" PRIu64 " is not this writer's: it has been closed, "
                         "recovered or taken over, or has expired",
                         request->inode_id);
    if (request->length < walk_last(&walk)->inode.length)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "the file has %" PRIu64 " bytes, and a close cannot shorten it",
                         walk_last(&walk)->inode.length);
    TRY(call_check_writable(call, &walk));
    int rc = finish_writing(call, &walk, request->length, from_pb(request->content));
    walker.user = call->user;
    if (rc == CAIRN_QUOTA_EXCEEDED &&
        walk_to_id(&walker, request->inode_id, &walk, &(struct cairn_error){0}) != 0)
        return error_set(call->err, CAIRN_QUOTA_EXCEEDED,
                         "this would take a directory above the file over its quota of bytes");
    return rc;
}

int plan_recover_lease(struct call *call)
{
    struct walk walk;

    TRY(find_writable_file(call, call->request->recover_lease->path, &walk));
    end_any_lease(call, walk_last(&walk)->inode.id);
    return call_written(call, walk_last(&walk)->inode.id);
}

int plan_truncate(struct call *call)
{
    const Pb__TruncateRequest *request = call->request->truncate;
    struct walk walk;

    TRY(find_writable_file(call, request->path, &walk));
    TRY(writer_expect_free(call, &walk));
    if (request->length > walk_last(&walk)->inode.length)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "%s has %" PRIu64 " bytes, and truncating cannot lengthen it",
                         QUOTED(walk.path), walk_last(&walk)->inode.length);
    return finish_writing(call, &walk, request->length, from_pb(request->content));
}
