/* Writing a file's blocks. Hadoop's clients repeat most of these requests blindly, so each knows
 * its own second coming. */
#include "server/operations/pipelines.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/operations/handlers.h"
#include "server/operations/locate.h"
#include "server/operations/recovery.h"
#include "server/operations/writers.h"

#define MAX_NAMED_DATANODES ((size_t)1024)

/* The writer's file */

static bool holds(struct call *call, uint64_t inode_id, struct bytes holder)
{
    struct lease lease;

    return lease_get(call->view, inode_id, &lease) && !lease_is_for_recovery(&lease) &&
           bytes_equal(lease.holder.name, holder) && writer_may_use(call, &lease);
}

static int find_file(struct call *call, const Pb__Writer *writer, struct block_file *file,
                     bool *is_held)
{
    struct walk walk;

    if (writer == NULL)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "the request names no writer");
    uint64_t id = writer->inode_id;
    if (id == 0) {
        TRY(call_find(call, writer->path, &walk));
        id = walk_last(&walk)->inode.id;
    }
    *is_held = holds(call, id, from_pb(writer->holder));
    if (writer->inode_id != 0)
        TRY(writer_walk_to(call, id, *is_held, &walk));
    block_file_open(file, call, &walk);
    if (!inode_has_blocks(&file->inode))
        return error_set(call->err, CAIRN_WRONG_STATE, "inode %" PRIu64 " is no file with blocks",
                         id);
    return 0;
}

static int find_own_file(struct call *call, const Pb__Writer *writer, struct block_file *file)
{
    bool is_held = false;

    TRY(find_file(call, writer, file, &is_held));
    return is_held ? 0 : writer_refuse_stranger(call, file->inode.id);
}

/* For the requests that name only the block. */
static int find_own_block(struct call *call, ProtobufCBinaryData holder, const Pb__Block *named,
                          struct block_file *file, struct block *last)
{
    Pb__Writer writer = PB__WRITER__INIT;

    TRY(writer_check_block(named, call->err));
    if (block_get(call->view, named->id, last) && last->state == BLOCK_WRITING) {
        writer.inode_id = last->file_id;
        writer.holder = holder;
        TRY(find_own_file(call, &writer, file));
        if (file->layout.is_writing && layout_last(&file->layout)->block_id == named->id)
            return 0;
    }
    return error_set(call->err, CAIRN_WRONG_STATE, "block %" PRIu64 " is not being written",
                     named->id);
}

static int save(struct block_file *file)
{
    return writer_hide_path(file->call, file->inode.id, block_file_save(file));
}

static int answer(struct block_file *file, Pb__LocatedBlock *block)
{
    (void)call_written(file->call, file->inode.id);
    file->call->reply.written->block = block;
    return 0;
}

static int grow(struct block_file *file, struct block *last, uint64_t length)
{
    if (length < last->length)
        return error_set(file->call->err, CAIRN_WRONG_STATE,
                         "block %" PRIu64 " has %" PRIu64 " bytes, and cannot shrink to %" PRIu64,
                         last->id, last->length, length);
    block_file_resize(file, last, length);
    block_file_set(file, last);
    return 0;
}

/* Takes the writer's word for its last block, which is then in `last`. If none is being written,
 * the writer need not know it. */
static int commit_last(struct block_file *file, const Pb__Block *given, struct block *last)
{
    struct cairn_error *err = file->call->err;
    bool is_writing = file->layout.is_writing;

    (void)block_file_get(file, 0, last);
    if (given == NULL)
        return is_writing ? writer_check_block(given, err) : 0;
    TRY(writer_check_block(given, err));
    if (given->id != last->id || (is_writing && given->stamp != last->stamp))
        return error_set(err, CAIRN_WRONG_STATE,
                         "the file's last block is %" PRIu64 " with the stamp %" PRIu64
                         ", not %" PRIu64 " with %" PRIu64,
                         last->id, last->stamp, given->id, given->stamp);
    if (!is_writing)
        return 0;
    file->layout.is_writing = false;
    last->state = BLOCK_COMMITTED;
    return grow(file, last, given->length);
}

static bool settle_penultimate(struct block_file *file, struct block *block)
{
    return !block_file_get(file, 1, block) || block_file_settle(file, block);
}

/* Choosing DataNodes */

struct pipeline {
    struct volume *volumes[MAX_PIPELINE];
    size_t count;
};

typedef struct datanode *find_fn(const struct datanodes *datanodes, struct bytes name);

/* Leaves out those that it does not know. */
static int find_datanodes(struct call *call, const ProtobufCBinaryData *names, size_t count,
                          find_fn *find, struct datanode *const **found, size_t *found_count)
{
    if (count > MAX_NAMED_DATANODES)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "the request names %zu DataNodes; the limit is %zu", count,
                         MAX_NAMED_DATANODES);
    struct datanode **datanodes = arena_alloc(call->arena, count * sizeof(struct datanode *));

    for (size_t i = 0; i < count; i++) {
        datanodes[*found_count] = find(call->datanodes, from_pb(names[i]));
        *found_count += datanodes[*found_count] != NULL;
    }
    *found = datanodes;
    return 0;
}

/* After a start, the DataNodes that a short pipeline lacks may be about to report. Going on without
 * them would leave too few copies, and make theirs stale. */
static int await_short_pipeline(const struct block_file *file, const struct pipeline *pipeline)
{
    struct call *call = file->call;
    size_t enough = MIN(file->layout.replication, call->config->hadoop.replication);

    if (datanodes_are_heard(call->datanodes) || pipeline->count >= MIN(enough, MAX_PIPELINE))
        return 0;
    return error_set(call->err, CAIRN_UNAVAILABLE,
                     "%s has just started, and waits for more DataNodes: it has %zu of the %zu "
                     "for this block",
                     call->host->name, pipeline->count, enough);
}

static int choose_pipeline(struct block_file *file, struct pipeline *pipeline)
{
    struct call *call = file->call;
    const Pb__AddBlockRequest *request = call->request->add_block;
    struct placement placement = {.wanted = MIN(file->layout.replication, MAX_PIPELINE),
                                  .block_bytes = file->layout.block_size,
                                  .avoids_writer = request->avoids_client};
    struct ip_text ip;

    TRY(client_ip_parse(call, request->client_ip, &ip, &placement.writer_ip));
    TRY(find_datanodes(call, request->excluded, request->n_excluded, datanodes_find,
                       &placement.excluded, &placement.excluded_count));
    TRY(find_datanodes(call, request->favoured, MIN(request->n_favoured, MAX_PIPELINE),
                       datanodes_find_named, &placement.favoured, &placement.favoured_count));
    pipeline->count = datanodes_choose(call->datanodes, &placement, pipeline->volumes);
    TRY(await_short_pipeline(file, pipeline));
    if (pipeline->count > 0)
        return 0;
    return error_set(call->err, CAIRN_WRONG_STATE,
                     "no DataNode can take a block of %" PRIu64 " bytes, with %zu excluded; see "
                     "`cairn admin datanodes`",
                     placement.block_bytes, placement.excluded_count);
}

static void find_pipeline(struct call *call, const struct block *block, struct pipeline *pipeline)
{
    struct locations locations;

    pipeline->count = 0;
    if (datanodes_locate(call->datanodes, block, NULL, &locations))
        for (; pipeline->count < MIN(locations.count, MAX_PIPELINE); pipeline->count++)
            pipeline->volumes[pipeline->count] = locations.items[pipeline->count].volume;
}

static Pb__LocatedBlock *describe_last(const struct block_file *file, const struct block *last,
                                       const struct pipeline *pipeline)
{
    Pb__LocatedBlock *out = describe_block(file->call, last, file->inode.length - last->length);

    for (size_t i = 0; pipeline != NULL && i < pipeline->count; i++)
        describe_location(file->call, pipeline->volumes[i], out);
    return out;
}

static Pb__LocatedBlock *open_pipeline(const struct block_file *file, const struct block *last,
                                       const struct pipeline *pipeline)
{
    datanodes_expect(file->call->datanodes, last->id, last->stamp, pipeline->volumes,
                     pipeline->count);
    return describe_last(file, last, pipeline);
}

static void set_open(struct block_file *file, struct block *last, const struct pipeline *pipeline)
{
    last->state = BLOCK_WRITING;
    last->pipeline = recovery_mark_pipeline(pipeline->volumes, pipeline->count);
    block_file_set(file, last);
    file->layout.is_writing = true;
}

/* The requests */

int pipelines_await_holders(const struct block_file *file, const struct block *block)
{
    struct pipeline pipeline;

    find_pipeline(file->call, block, &pipeline);
    return await_short_pipeline(file, &pipeline);
}

int pipelines_reopen(struct block_file *file, bool wants_new_block, Pb__LocatedBlock **last)
{
    struct call *call = file->call;
    struct pipeline pipeline;
    struct block block;

    *last = NULL;
    if (!block_file_get(file, 0, &block))
        return block_file_save(file);
    /* Another file that lists the block may have added to it, or be doing so. */
    bool ends_with_file =
        block.state == BLOCK_COMPLETE && block.length == layout_last(&file->layout)->length;
    if (wants_new_block && ends_with_file)
        *last = describe_last(file, &block, NULL);
    if (wants_new_block || !ends_with_file || block.length >= file->layout.block_size)
        return 0;

    find_pipeline(call, &block, &pipeline);
    TRY(await_short_pipeline(file, &pipeline));
    if (pipeline.count == 0)
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "no DataNode is known to have the last block of %s",
                         QUOTED(file->walk.path));
    set_open(file, &block, &pipeline);
    TRY(block_file_save(file));
    *last = open_pipeline(file, &block, &pipeline);
    return 0;
}

/* Has this very request already opened the last block? */
static bool is_repeated(struct block_file *file, const Pb__Block *previous, struct block *last)
{
    struct block penultimate;

    return file->layout.is_writing && block_file_get(file, 0, last) && last->length == 0 &&
           (previous == NULL ||
            (block_file_get(file, 1, &penultimate) && penultimate.id == previous->id));
}

int plan_add_block(struct call *call)
{
    const Pb__AddBlockRequest *request = call->request->add_block;
    struct pipeline pipeline;
    struct block_file file = {.call = call};
    struct block block;

    TRY(find_own_file(call, request->writer, &file));
    if (is_repeated(&file, request->previous, &block)) {
        find_pipeline(call, &block, &pipeline);
        if (pipeline.count == 0) {
            TRY(choose_pipeline(&file, &pipeline));
            set_open(&file, &block, &pipeline);
            TRY(save(&file));
        }
        return answer(&file, open_pipeline(&file, &block, &pipeline));
    }
    if (file.layout.block_count >= MAX_FILE_BLOCKS)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "the file has reached the limit of %u blocks", MAX_FILE_BLOCKS);
    if (!settle_penultimate(&file, &block))
        return error_set_because(call->err, CAIRN_WRONG_STATE, CAIRN_NOT_REPLICATED,
                                 "no DataNode has reported block %" PRIu64 " yet", block.id);
    TRY(commit_last(&file, request->previous, &block));
    (void)block_file_settle(&file, &block);

    TRY(choose_pipeline(&file, &pipeline));
    block = block_file_new_block(&file);
    block_file_push(&file, (struct extent){block.id, 0});
    set_open(&file, &block, &pipeline);
    TRY(save(&file));
    return answer(&file, open_pipeline(&file, &block, &pipeline));
}

int plan_abandon_block(struct call *call)
{
    const Pb__AbandonBlockRequest *request = call->request->abandon_block;
    struct block_file file = {.call = call};

    TRY(find_own_file(call, request->writer, &file));
    const struct extent *last = layout_last(&file.layout);
    if (!file.layout.is_writing || last->block_id != request->block_id)
        return answer(&file, NULL);
    if (last->length > 0)
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "block %" PRIu64 " has %" PRIu64 " bytes, and cannot be abandoned",
                         last->block_id, last->length);
    (void)block_file_pop(&file);
    TRY(save(&file));
    return answer(&file, NULL);
}

int plan_sync_file(struct call *call)
{
    const Pb__SyncFileRequest *request = call->request->sync_file;
    struct block_file file = {.call = call};
    struct block last;

    TRY(writer_check_length(request->last_length, call->err));
    TRY(find_own_file(call, request->writer, &file));
    if (file.layout.is_writing && block_file_get(&file, 0, &last) &&
        request->last_length > last.length) {
        TRY(grow(&file, &last, request->last_length));
        TRY(save(&file));
    }
    return answer(&file, NULL);
}

static bool is_closed_with(struct block_file *file, const Pb__Block *given)
{
    struct lease lease;
    struct block last;
    bool has_blocks = block_file_get(file, 0, &last);

    return !lease_get(file->call->view, file->inode.id, &lease) &&
           (given == NULL ? !has_blocks
                          : has_blocks && given->id == last.id && given->stamp == last.stamp);
}

int plan_complete_file(struct call *call)
{
    const Pb__CompleteFileRequest *request = call->request->complete_file;
    struct block_file file = {.call = call};
    struct block block;
    bool is_held = false;

    TRY(find_file(call, request->writer, &file, &is_held));
    if (!is_held)
        return is_closed_with(&file, request->last) ? answer(&file, NULL)
                                                    : writer_refuse_stranger(call, file.inode.id);
    bool is_reported = settle_penultimate(&file, &block);
    TRY(commit_last(&file, request->last, &block));
    is_reported &= block_file_settle(&file, &block);
    TRY(writer_hide_path(call, file.inode.id,
                         is_reported ? recovery_close(&file) : block_file_save(&file)));
    (void)answer(&file, NULL);
    call->reply.written->is_pending = !is_reported;
    return 0;
}

int plan_new_stamp(struct call *call)
{
    const Pb__NewStampRequest *request = call->request->new_stamp;
    Edit__Change change = EDIT__CHANGE__INIT;
    Edit__Block issue = EDIT__BLOCK__INIT;
    struct block_file file = {.call = call};
    struct block last = {0};

    TRY(find_own_block(call, request->holder, request->block, &file, &last));
    issue.id = last.id;
    issue.stamp = last.stamp = block_file_next_stamp(&file);
    change.kind = EDIT__KIND__ISSUE_STAMP;
    change.block = &issue;
    draft_add(call->draft, &change);
    Pb__LocatedBlock *described = describe_last(&file, &last, NULL);
    described->block->length = request->block->length;
    return answer(&file, described);
}

int plan_extend_pipeline(struct call *call)
{
    const Pb__ExtendPipelineRequest *request = call->request->extend_pipeline;
    struct placement placement = {
        .wanted = MIN(request->count, MAX_PIPELINE - MIN(request->n_existing, MAX_PIPELINE))};
    struct pipeline more;
    struct block_file file = {.call = call};
    struct ip_text ip;

    TRY(writer_check_block(request->block, call->err));
    TRY(find_own_file(call, request->writer, &file));
    TRY(client_ip_parse(call, request->client_ip, &ip, &placement.writer_ip));
    TRY(find_datanodes(call, request->existing, request->n_existing, datanodes_find,
                       &placement.existing, &placement.existing_count));
    TRY(find_datanodes(call, request->excluded, request->n_excluded, datanodes_find,
                       &placement.excluded, &placement.excluded_count));
    placement.block_bytes = file.layout.block_size;
    more.count = datanodes_choose(call->datanodes, &placement, more.volumes);

    const Pb__Block *given = request->block;
    struct block block = {given->id, given->stamp, given->length, .state = BLOCK_WRITING};
    Pb__LocatedBlock *described = describe_last(&file, &block, &more);
    const struct extent *last = layout_last(&file.layout);
    described->offset = file.inode.length - (last != NULL ? last->length : 0);
    return answer(&file, described);
}

/* A DataNode that this node does not know yet will report its replica by itself. */
static int read_pipeline(struct call *call, const Pb__UpdatePipelineRequest *request,
                         struct pipeline *pipeline)
{
    if (request->n_pipeline > MAX_PIPELINE)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "the pipeline has %zu DataNodes; the limit is %zu", request->n_pipeline,
                         MAX_PIPELINE);
    for (size_t i = 0; i < request->n_pipeline; i++) {
        const Pb__Location *location = request->pipeline[i];
        struct datanode *datanode = datanodes_find(call->datanodes, from_pb(location->datanode));
        struct volume *volume =
            datanode != NULL ? datanode_find_volume(datanode, from_pb(location->volume)) : NULL;
        if (volume != NULL)
            pipeline->volumes[pipeline->count++] = volume;
    }
    return 0;
}

int plan_update_pipeline(struct call *call)
{
    const Pb__UpdatePipelineRequest *request = call->request->update_pipeline;
    struct pipeline pipeline = {0};
    struct block_file file = {.call = call};
    struct block last = {0};

    TRY(find_own_block(call, request->holder, request->block, &file, &last));
    TRY(read_pipeline(call, request, &pipeline));
    uint64_t stamp = request->block->stamp;
    if (stamp <= last.stamp || stamp >= block_file_next_stamp(&file))
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "block %" PRIu64 " has the stamp %" PRIu64 ", and %" PRIu64
                         " is not one that has been issued since",
                         last.id, last.stamp, stamp);
    last.stamp = stamp;
    if (pipeline.count > 0)
        set_open(&file, &last, &pipeline);
    TRY(grow(&file, &last, request->block->length));
    TRY(save(&file));
    datanodes_expect(call->datanodes, last.id, last.stamp, pipeline.volumes, pipeline.count);
    return answer(&file, NULL);
}
