#include "server/operations/writers.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/pipelines.h"
#include "server/operations/plan.h"
#include "server/operations/recovery.h"
#include "server/operations/reshape.h"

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

int writer_check_length(uint64_t length, struct cairn_error *err)
{
    if (length > MAX_BLOCK_SIZE)
        return error_set(err, CAIRN_LIMIT_EXCEEDED,
                         "a block of %" PRIu64 " bytes is over the limit of 1 TiB", length);
    return 0;
}

int writer_check_block(const Pb__Block *block, struct cairn_error *err)
{
    if (block == NULL)
        return error_set(err, CAIRN_WRONG_STATE, "the request must name the open block");
    return writer_check_length(block->length, err);
}

static int refuse_for_stranded(const struct block_file *file, const struct block *last)
{
    return error_set_because(file->call->err, CAIRN_WRONG_STATE, CAIRN_RECOVERING,
                             "%s stays open: no live DataNode has its last block, blk_%" PRIu64
                             "; start one that has, or give up all but the file's first %" PRIu64
                             " bytes with `cairn fs recover --force`",
                             QUOTED(file->walk.path), last->id, file->inode.length);
}

static int refuse_for_recovery(struct call *call, const struct walk *walk)
{
    struct block_file file;
    struct block last;

    block_file_open(&file, call, walk);
    if (recovery_is_stranded(&file, &last))
        return refuse_for_stranded(&file, &last);
    return error_set_because(call->err, CAIRN_LEASE_HELD, CAIRN_RECOVERING,
                             "the last block of %s is being recovered; try again shortly",
                             QUOTED(walk->path));
}

/* Fails with CAIRN_LEASE_HELD if the walk's last inode has a writer within the soft limit. */
static int expect_no_writer(struct call *call, const struct walk *walk)
{
    struct lease lease;

    if (!lease_get(call->view, walk_last(walk)->inode.id, &lease) ||
        writer_is_overdue(call->view, &lease, call->active_since_ms, call->draft->time_ms,
                          call->config->writer_soft_limit_ms))
        return 0;
    if (lease_is_for_recovery(&lease))
        return refuse_for_recovery(call, walk);
    return error_set(call->err, CAIRN_LEASE_HELD,
                     "%s is open for writing; wait for its writer, or recover the lease",
                     QUOTED(walk->path));
}

/* For a file with blocks. What it changes stays, also if the request is refused. */
static int take_from_overdue_writer(struct block_file *file)
{
    struct lease lease;

    TRY(expect_no_writer(file->call, &file->walk));
    if (lease_get(file->call->view, file->inode.id, &lease) && !recovery_take_over(file))
        return refuse_for_recovery(file->call, &file->walk);
    return 0;
}

int writer_oust_overdue(struct call *call, const struct walk *walk)
{
    struct block_file file;

    if (!inode_has_blocks(&walk_last(walk)->inode))
        return expect_no_writer(call, walk);
    block_file_open(&file, call, walk);
    return take_from_overdue_writer(&file);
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

void writer_end_any_lease(struct call *call, uint64_t inode_id)
{
    struct lease lease;

    if (lease_get(call->view, inode_id, &lease))
        writer_change_lease(call->draft, EDIT__KIND__END_LEASE, inode_id, bytes_of(NULL, 0));
}

int writer_expect_file(struct call *call, const struct walk *walk)
{
    TRY(walk_expect_found(walk, call->err));
    enum inode_type type = walk_last(walk)->inode.type;
    if (type != INODE_FILE)
        return error_set(call->err,
                         type == INODE_DIRECTORY ? CAIRN_IS_DIRECTORY : CAIRN_INVALID_ARGUMENT,
                         "%s is a %s, not a file", QUOTED(path_shown(walk->path)),
                         type == INODE_DIRECTORY ? "directory" : "symlink");
    return 0;
}

int writer_find_file(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    TRY(call_find(call, path, walk));
    TRY(call_require(call, walk, MAY_WRITE));
    return writer_expect_file(call, walk);
}

bool writer_may_use(const struct call *call, const struct lease *lease)
{
    return call->user->is_superuser || bytes_equal(lease->holder.user, call->user->name);
}

int writer_walk_to(struct call *call, uint64_t inode_id, bool holds_lease, struct walk *walk)
{
    struct walker walker = call_walker(call);

    /* HDFS asks for no right here, so a `complete` that is sent again finds its closed file. */
    if (holds_lease || call->is_from_hadoop)
        walker.user = call->overseer;
    TRY(walk_to_id(&walker, inode_id, walk, call->err));
    return holds_lease ? call_check_writable(call, walk) : 0;
}

int writer_hide_path(struct call *call, uint64_t inode_id, int rc)
{
    struct walker walker = call_walker(call);
    struct walk walk;

    if (rc == CAIRN_QUOTA_EXCEEDED &&
        walk_to_id(&walker, inode_id, &walk, &(struct cairn_error){0}) != 0)
        return error_set_because(
            call->err, CAIRN_QUOTA_EXCEEDED, CAIRN_BYTES_QUOTA,
            "this would take a directory above the file over its quota of bytes");
    return rc;
}

int writer_refuse_stranger(struct call *call, uint64_t inode_id)
{
    return error_set(call->err, CAIRN_LEASE_EXPIRED,
                     "the lease on inode %" PRIu64 " is not this writer's: it has been closed, "
                     "recovered or taken over, or has expired",
                     inode_id);
}

int writer_answer_opened(struct call *call, const struct inode *inode)
{
    struct lease lease;

    (void)call_written(call, inode->id);
    if (!inode_has_blocks(inode) || !lease_get(call->view, inode->id, &lease))
        return 0;
    Pb__Inode *described = call->reply.written->inode = call_new(call, &pb__inode__descriptor);
    describe(&(struct describer){.call = call}, present(call->view), inode, described);
    described->is_open = true;
    return 0;
}

static int refuse_for_blocks(struct call *call)
{
    return error_set(call->err, CAIRN_WRONG_STATE,
                     "the file has blocks, so its length and its bytes come from its DataNodes");
}

/* HDFS asks for it even where a new block is to be begun. */
static int check_room_in_last_block(struct block_file *file)
{
    const struct extent *last = layout_last(&file->layout);
    struct effect effect = {0};

    if (last != NULL && last->length < file->layout.block_size)
        effect.added.overhead = (file->layout.block_size - last->length) * file->layout.replication;
    return plan_check_quotas(file->call, &file->walk, 0, file->walk.count - 1, effect);
}

static int append_with_blocks(struct call *call, struct walk *walk, Pb__LocatedBlock **last)
{
    const struct inode *inode = &walk_last(walk)->inode;
    struct inode with_blocks = *inode;
    struct block_file file;

    block_file_open(&file, call, walk);
    if (inode_has_blocks(inode)) {
        TRY(take_from_overdue_writer(&file));
        if (call->is_from_hadoop)
            TRY(check_room_in_last_block(&file));
    } else {
        Pb__Layout usual = PB__LAYOUT__INIT;
        usual.replication = (uint32_t)call->config->hadoop.replication;
        usual.block_size = call->config->hadoop.block_bytes;
        TRY(expect_no_writer(call, walk));
        TRY(layout_plan(call, &usual, &with_blocks));
        layout_of(&with_blocks, &file.layout);
    }
    return pipelines_reopen(&file, call->request->append->new_block, last);
}

int plan_append(struct call *call)
{
    const Pb__AppendRequest *request = call->request->append;
    struct bytes holder = from_pb(request->holder);
    Pb__LocatedBlock *last = NULL;
    struct walk walk;

    TRY(writer_check_holder(holder, call->err));
    TRY(call_walk(call, request->path, &walk));
    TRY(writer_expect_file(call, &walk));
    TRY(call_require(call, &walk, MAY_WRITE));
    const struct inode *inode = &walk_last(&walk)->inode;
    if (request->with_blocks)
        TRY(append_with_blocks(call, &walk, &last));
    else
        TRY(inode_has_blocks(inode) ? refuse_for_blocks(call) : expect_no_writer(call, &walk));
    writer_change_lease(call->draft, EDIT__KIND__OPEN_LEASE, inode->id, holder);
    (void)writer_answer_opened(call, inode);
    call->reply.written->length = inode->length;
    call->reply.written->block = last;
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
    writer_end_any_lease(call, inode.id);
    return call_written(call, inode.id);
}

int plan_close(struct call *call)
{
    const Pb__CloseRequest *request = call->request->close;
    struct lease lease;
    struct walk walk;

    bool holds = lease_get(call->view, request->inode_id, &lease) &&
                 lease.txid == request->lease_txid && writer_may_use(call, &lease);
    TRY(writer_walk_to(call, request->inode_id, holds, &walk));
    if (!holds)
        return writer_refuse_stranger(call, request->inode_id);
    if (inode_has_blocks(&walk_last(&walk)->inode))
        return refuse_for_blocks(call);
    if (request->length < walk_last(&walk)->inode.length)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "the file has %" PRIu64 " bytes, and a close cannot shorten it",
                         walk_last(&walk)->inode.length);
    return writer_hide_path(
        call, request->inode_id,
        finish_writing(call, &walk, request->length, from_pb(request->content)));
}

static int answer_for(const struct block_file *file)
{
    (void)call_written(file->call, file->inode.id);
    file->call->reply.written->is_pending = file->layout.is_writing;
    return 0;
}

/* The recovery stays under way, also if the request is refused. */
static int recover_blocks(struct block_file *file, bool force)
{
    struct block last;

    if (recovery_take_over(file) || !recovery_is_stranded(file, &last))
        return 0;
    if (!force)
        return refuse_for_stranded(file, &last);
    recovery_give_up(file, &last);
    return 0;
}

int plan_recover_lease(struct call *call)
{
    struct block_file file;
    struct lease lease;
    struct walk walk;

    TRY(call_walk(call, call->request->recover_lease->path, &walk));
    TRY(writer_expect_file(call, &walk));
    block_file_open(&file, call, &walk);
    if (!lease_get(call->view, file.inode.id, &lease))
        return answer_for(&file);
    TRY(call_require(call, &walk, MAY_WRITE));
    if (inode_has_blocks(&file.inode))
        TRY(recover_blocks(&file, call->request->recover_lease->force));
    else
        writer_end_any_lease(call, file.inode.id);
    return answer_for(&file);
}

int plan_truncate(struct call *call)
{
    const Pb__TruncateRequest *request = call->request->truncate;
    struct block_file file;
    struct walk walk;

    TRY(writer_find_file(call, request->path, &walk));
    block_file_open(&file, call, &walk);
    bool has_blocks = inode_has_blocks(&file.inode);
    if (has_blocks && request->content.len > 0)
        return refuse_for_blocks(call);
    if (reshape_is_truncating(&file, request->length))
        return answer_for(&file);
    TRY(has_blocks ? take_from_overdue_writer(&file) : expect_no_writer(call, &walk));
    if (request->length > file.inode.length)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "%s has %" PRIu64 " bytes, and truncating cannot lengthen it",
                         QUOTED(walk.path), file.inode.length);
    if (!has_blocks)
        return finish_writing(call, &walk, request->length, from_pb(request->content));
    TRY(reshape_truncate(&file, request->length));
    return answer_for(&file);
}

void writer_expire(struct call *call, uint64_t inode_id)
{
    struct walker walker = call_walker(call);
    struct block_file file;
    struct inode inode;
    struct walk walk;

    if (!inode_get_by_id(present(call->view), inode_id, &inode) || !inode_has_blocks(&inode)) {
        writer_end_any_lease(call, inode_id);
    } else if (walk_to_id(&walker, inode_id, &walk, call->err) == 0 &&
               call_check_writable(call, &walk) == 0) {
        block_file_open(&file, call, &walk);
        (void)recovery_take_over(&file);
    }
}
