/* ClientProtocol: a writer's calls, from opening a file to closing it. */
#include "base/text.h"
#include "blocks.pb-c.h"
#include "server/datanodes/datanodes.h"
#include "server/hadoop/located.h"
#include "server/hadoop/rows.h"
#include "server/operations/pipelines.h"

/* A DataNode tells its writer and this node of a finished block at about the same time. A client
 * that is told "not yet" sleeps for 400 ms, or gives up. */
#define REPORT_PATIENCE_MS 300

static Pb__Writer *writer_of(struct hadoop_call *call, uint64_t file_id, ProtobufCBinaryData path,
                             ProtobufCBinaryData client)
{
    Pb__Writer *writer = hadoop_new(call, &pb__writer__descriptor);

    writer->inode_id = file_id;
    writer->path = path;
    writer->holder = client;
    return writer;
}

static ProtobufCBinaryData *uuids_of(struct hadoop_call *call, Hadoop__DatanodeInfo *const *infos,
                                     size_t count)
{
    ProtobufCBinaryData *uuids = arena_alloc(&call->arena, count * sizeof *uuids);

    for (size_t i = 0; i < count; i++)
        uuids[i] = infos[i]->id->uuid;
    return uuids;
}

/* Opening */

static bool is_empty_or(ProtobufCBinaryData name, const char *usual)
{
    return name.len == 0 || bytes_equal(from_pb(name), bytes_of_string(usual));
}

static int create(struct hadoop_call *call)
{
    const Hadoop__CreateRequest *request = call->request;

    TRY(hadoop_check_new_path(call, request->path));
    if (hadoop_is_within_reserved(request->path) && !hadoop_is_alias(request->path))
        return hadoop_throw_reserved(call, INVALID_PATH_EXCEPTION, request->path);
    if (!is_empty_or(request->erasure_coding_policy, "replication"))
        return hadoop_refuse_feature(call, "erasure coding");
    if (!is_empty_or(request->storage_policy, STORAGE_POLICY_NAME))
        return hadoop_refuse_feature(call, "storage policies");
    if (request->client.len == 0)
        return hadoop_throw(call, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION, "the client has no name");

    Pb__CreateRequest *native = hadoop_prepare(call, PB__REQUEST__OPERATION_CREATE);
    native->path = request->path;
    native->parents = request->parents;
    native->attributes = hadoop_new_attributes(call, request->masked, request->unmasked);
    native->overwrite = (request->flags & HADOOP__CREATE_REQUEST__FLAG__OVERWRITE) != 0;
    native->only_overwrite = (request->flags & HADOOP__CREATE_REQUEST__FLAG__CREATE) == 0;
    native->holder = request->client;
    native->layout = hadoop_new(call, &pb__layout__descriptor);
    native->layout->replication = request->replication;
    native->layout->block_size = request->block_size;
    return HADOOP_ASK;
}

static int answer_created(struct hadoop_call *call, const Pb__Reply *reply)
{
    ((Hadoop__StatusResponse *)call->response)->status =
        hadoop_file_status(call, reply->written->inode);
    return HADOOP_ANSWERED;
}

static int append(struct hadoop_call *call)
{
    const Hadoop__AppendRequest *request = call->request;
    Pb__AppendRequest *native = hadoop_prepare(call, PB__REQUEST__OPERATION_APPEND);

    native->path = request->path;
    native->holder = request->client;
    native->with_blocks = true;
    native->new_block = (request->flags & HADOOP__CREATE_REQUEST__FLAG__NEW_BLOCK) != 0;
    return HADOOP_ASK;
}

static int answer_appended(struct hadoop_call *call, const Pb__Reply *reply)
{
    Hadoop__AppendResponse *response = call->response;

    response->status = hadoop_file_status(call, reply->written->inode);
    if (reply->written->block != NULL)
        response->last = hadoop_located_block(call, reply->written->block);
    return HADOOP_ANSWERED;
}

static int refuse_append(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__IS_DIRECTORY
               ? hadoop_throw_error_as(call, FILE_ALREADY_EXISTS_EXCEPTION, error)
               : hadoop_throw_error(call, error);
}

static int renew_lease(struct hadoop_call *call)
{
    Pb__RenewLeaseRequest *renew = hadoop_prepare(call, PB__REQUEST__OPERATION_RENEW_LEASE);

    renew->holder = ((const Hadoop__RenewLeaseRequest *)call->request)->client;
    return HADOOP_ASK;
}

/* A client may renew with no file open. */
static int refuse_renewal(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__LEASE_EXPIRED ? HADOOP_ANSWERED
                                                  : hadoop_throw_error(call, error);
}

/* Blocks */

static int add_block(struct hadoop_call *call)
{
    const Hadoop__AddBlockRequest *request = call->request;
    Pb__AddBlockRequest *native = hadoop_prepare(call, PB__REQUEST__OPERATION_ADD_BLOCK);

    native->writer = writer_of(call, request->file_id, request->path, request->client);
    native->previous = hadoop_native_block(call, request->previous);
    native->excluded = uuids_of(call, request->excluded, request->n_excluded);
    native->n_excluded = request->n_excluded;
    native->favoured = request->favoured;
    native->n_favoured = request->n_favoured;
    native->client_ip = hadoop_client_ip(call);
    for (size_t i = 0; i < request->n_flags; i++) {
        if (request->flags[i] == HADOOP__ADD_BLOCK_REQUEST__FLAG__NO_LOCAL_WRITE)
            native->avoids_client = true;
        if (request->flags[i] == HADOOP__ADD_BLOCK_REQUEST__FLAG__IGNORE_CLIENT_LOCALITY)
            native->client_ip.len = 0;
    }
    return HADOOP_ASK;
}

static int answer_block(struct hadoop_call *call, const Pb__Reply *reply)
{
    ((Hadoop__BlockResponse *)call->response)->block =
        hadoop_located_block(call, reply->written->block);
    return HADOOP_ANSWERED;
}

static int abandon_block(struct hadoop_call *call)
{
    const Hadoop__AbandonBlockRequest *request = call->request;
    Pb__AbandonBlockRequest *native = hadoop_prepare(call, PB__REQUEST__OPERATION_ABANDON_BLOCK);

    native->writer = writer_of(call, request->file_id, request->path, request->client);
    native->block_id = request->block->id;
    return HADOOP_ASK;
}

static int sync_file(struct hadoop_call *call)
{
    const Hadoop__FsyncRequest *request = call->request;
    Pb__SyncFileRequest *native = hadoop_prepare(call, PB__REQUEST__OPERATION_SYNC_FILE);

    native->writer = writer_of(call, request->file_id, request->path, request->client);
    native->last_length = (uint64_t)MAX(request->last_length, 0);
    return HADOOP_ASK;
}

static bool should_await_report(struct hadoop_call *call, const Hadoop__ExtendedBlock *block)
{
    struct node *node = call->node;

    return block != NULL && node->is_leading &&
           node->host->now_ms(node->host) < call->started_ms + REPORT_PATIENCE_MS &&
           datanodes_count_finalized(node->datanodes, block->id, block->stamp, block->length) == 0;
}

static int complete(struct hadoop_call *call)
{
    const Hadoop__CompleteRequest *request = call->request;

    if (should_await_report(call, request->last))
        return HADOOP_WAIT;
    Pb__CompleteFileRequest *native = hadoop_prepare(call, PB__REQUEST__OPERATION_COMPLETE_FILE);
    native->writer = writer_of(call, request->file_id, request->path, request->client);
    native->last = hadoop_native_block(call, request->last);
    return HADOOP_ASK;
}

/* Mending a pipeline */

static int new_stamp(struct hadoop_call *call)
{
    const Hadoop__NewStampRequest *request = call->request;
    Pb__NewStampRequest *native = hadoop_prepare(call, PB__REQUEST__OPERATION_NEW_STAMP);

    native->holder = request->client;
    native->block = hadoop_native_block(call, request->block);
    return HADOOP_ASK;
}

static int check_storages(struct hadoop_call *call, size_t datanodes, size_t storages)
{
    if (datanodes != storages || datanodes > MAX_PIPELINE)
        return hadoop_throw(call, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION,
                            "the pipeline has %zu DataNodes and %zu storages; it needs one for "
                            "each, and at most %zu",
                            datanodes, storages, MAX_PIPELINE);
    return 0;
}

static int extend_pipeline(struct hadoop_call *call)
{
    const Hadoop__MoreDatanodesRequest *request = call->request;

    TRY(check_storages(call, request->n_existing, request->n_existing_storage_ids));
    Pb__ExtendPipelineRequest *native =
        hadoop_prepare(call, PB__REQUEST__OPERATION_EXTEND_PIPELINE);
    native->writer = writer_of(call, request->file_id, request->path, request->client);
    native->block = hadoop_native_block(call, request->block);
    native->existing = uuids_of(call, request->existing, request->n_existing);
    native->n_existing = request->n_existing;
    native->excluded = uuids_of(call, request->excluded, request->n_excluded);
    native->n_excluded = request->n_excluded;
    native->count = request->count;
    native->client_ip = hadoop_client_ip(call);
    return HADOOP_ASK;
}

/* The client wants its whole pipeline back. A replica that exists stays on the medium that it has.
 */
static int answer_pipeline(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Hadoop__MoreDatanodesRequest *request = call->request;

    (void)answer_block(call, reply);
    for (size_t i = request->n_existing; i-- > 0;)
        hadoop_prepend_location(call, ((Hadoop__BlockResponse *)call->response)->block,
                                request->existing[i], request->existing_storage_ids[i],
                                HADOOP__STORAGE_TYPE__DISK);
    return HADOOP_ANSWERED;
}

static int update_pipeline(struct hadoop_call *call)
{
    const Hadoop__UpdatePipelineRequest *request = call->request;

    TRY(check_storages(call, request->n_datanodes, request->n_storage_ids));
    if (request->old_block->id != request->new_block->id)
        return hadoop_throw(call, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION,
                            "a new pipeline cannot change its block's id");
    Pb__UpdatePipelineRequest *native =
        hadoop_prepare(call, PB__REQUEST__OPERATION_UPDATE_PIPELINE);
    native->holder = request->client;
    native->block = hadoop_native_block(call, request->new_block);
    for (size_t i = 0; i < request->n_datanodes; i++) {
        Pb__Location *location = hadoop_append(call, &pb__location__descriptor,
                                               (void *)&native->pipeline, &native->n_pipeline);
        location->datanode = request->datanodes[i]->uuid;
        location->volume = request->storage_ids[i];
    }
    return HADOOP_ASK;
}

static const struct hadoop_method rows[] = {
    {"create", HADOOP_TYPES(create_request, status_response), .begin = create,
     .answer = answer_created, .is_at_most_once = true},
    {"append", HADOOP_MESSAGES(append), .begin = append, .answer = answer_appended,
     .refuse = refuse_append, .is_at_most_once = true},
    {"renewLease", HADOOP_TYPES(renew_lease_request, empty), .begin = renew_lease,
     .refuse = refuse_renewal},
    {"addBlock", HADOOP_TYPES(add_block_request, block_response), .begin = add_block,
     .answer = answer_block},
    {"abandonBlock", HADOOP_TYPES(abandon_block_request, empty), .begin = abandon_block},
    {"fsync", HADOOP_TYPES(fsync_request, empty), .begin = sync_file},
    {"complete", HADOOP_TYPES(complete_request, verdict), .begin = complete,
     .answer = hadoop_answer_is_done},
    {"updateBlockForPipeline", HADOOP_TYPES(new_stamp_request, block_response), .begin = new_stamp,
     .answer = answer_block},
    {"getAdditionalDatanode", HADOOP_TYPES(more_datanodes_request, block_response),
     .begin = extend_pipeline, .answer = answer_pipeline},
    {"updatePipeline", HADOOP_TYPES(update_pipeline_request, empty), .begin = update_pipeline,
     .is_at_most_once = true},
};

const struct hadoop_table hadoop_writing_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
