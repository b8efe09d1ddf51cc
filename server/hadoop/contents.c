/* ClientProtocol: finding a file's blocks, and changing a file that the caller has not opened. */
#include "base/text.h"
#include "blocks.pb-c.h"
#include "server/hadoop/located.h"
#include "server/hadoop/rows.h"

/* HDFS finds no file where there is a directory. */
static int refuse_for_file(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__IS_DIRECTORY
               ? hadoop_throw_error_as(call, FILE_NOT_FOUND_EXCEPTION, error)
               : hadoop_throw_error(call, error);
}

static int expect_file(struct hadoop_call *call, ProtobufCBinaryData path, const Pb__Inode *inode)
{
    if (inode->type == PB__INODE_TYPE__FILE)
        return 0;
    return hadoop_throw(call,
                        inode->type == PB__INODE_TYPE__SYMLINK ? UNRESOLVED_PATH_EXCEPTION
                                                               : FILE_NOT_FOUND_EXCEPTION,
                        "Path is not a file: %s", QUOTED(from_pb(path)));
}

/* Reading */

static int locate(struct hadoop_call *call)
{
    const Hadoop__LocationsRequest *request = call->request;

    if (request->offset < 0 || request->length < 0)
        return hadoop_throw(call, ILLEGAL_ARGUMENT_EXCEPTION,
                            "a range of %s cannot have a negative offset or length",
                            QUOTED(from_pb(request->path)));
    Pb__StatRequest *stat = hadoop_prepare(call, PB__REQUEST__OPERATION_STAT);
    stat->path = request->path;
    stat->locate = hadoop_locate(call);
    stat->locate->offset = (uint64_t)request->offset;
    stat->locate->length = (uint64_t)MAX(request->length, 1);
    return HADOOP_ASK;
}

static int answer_locations(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Hadoop__LocationsRequest *request = call->request;
    Hadoop__LocationsResponse *response = call->response;

    TRY(expect_file(call, request->path, reply->inode));
    response->locations = hadoop_located_blocks(call, reply->inode);
    if (response->locations == NULL)
        return hadoop_throw(call, IO_EXCEPTION,
                            "the bytes of %s are kept outside this cluster's DataNodes; `cairn fs "
                            "stat` shows what is known of them",
                            QUOTED(from_pb(request->path)));
    return HADOOP_ANSWERED;
}

static int stat_file(struct hadoop_call *call)
{
    return hadoop_ask_stat(call, hadoop_path(call), 0);
}

static int answer_block_size(struct hadoop_call *call, const Pb__Reply *reply)
{
    TRY(expect_file(call, hadoop_path(call), reply->inode));
    ((Hadoop__BlockSizeResponse *)call->response)->block_size =
        hadoop_file_status(call, reply->inode)->block_size;
    return HADOOP_ANSWERED;
}

static int answer_is_closed(struct hadoop_call *call, const Pb__Reply *reply)
{
    TRY(expect_file(call, hadoop_path(call), reply->inode));
    ((Hadoop__Verdict *)call->response)->result = !reply->inode->is_open;
    return HADOOP_ANSWERED;
}

/* Changing */

static int recover_lease(struct hadoop_call *call)
{
    Pb__RecoverLeaseRequest *recover = hadoop_prepare(call, PB__REQUEST__OPERATION_RECOVER_LEASE);

    recover->path = hadoop_path(call);
    return HADOOP_ASK;
}

static int truncate_file(struct hadoop_call *call)
{
    const Hadoop__TruncateRequest *request = call->request;

    if (request->length < 0)
        return hadoop_throw(call, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION,
                            "%s cannot be truncated to a negative length",
                            QUOTED(from_pb(request->path)));
    Pb__TruncateRequest *truncate = hadoop_prepare(call, PB__REQUEST__OPERATION_TRUNCATE);
    truncate->path = request->path;
    truncate->length = (uint64_t)request->length;
    return HADOOP_ASK;
}

static int concat(struct hadoop_call *call)
{
    const Hadoop__ConcatRequest *request = call->request;

    if (request->n_sources == 0)
        return hadoop_throw(call, ILLEGAL_ARGUMENT_EXCEPTION, "there is nothing to join to %s",
                            QUOTED(from_pb(request->path)));
    for (size_t i = 0; i <= request->n_sources; i++) {
        ProtobufCBinaryData path = i == 0 ? request->path : request->sources[i - 1];
        if (hadoop_is_alias(path))
            return hadoop_throw_reserved(call, IO_EXCEPTION, path);
    }
    Pb__ConcatRequest *native = hadoop_prepare(call, PB__REQUEST__OPERATION_CONCAT);
    native->path = request->path;
    native->sources = request->sources;
    native->n_sources = request->n_sources;
    return HADOOP_ASK;
}

static int set_replication(struct hadoop_call *call)
{
    const Hadoop__SetReplicationRequest *request = call->request;
    Pb__SetReplicationRequest *set = hadoop_prepare(call, PB__REQUEST__OPERATION_SET_REPLICATION);

    set->path = request->path;
    set->replication = request->replication;
    return HADOOP_ASK;
}

/* The answer is false for whatever is no file with blocks. */
static int refuse_replication(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__NOT_FOUND || error->code == PB__CODE__IS_DIRECTORY ||
                   error->code == PB__CODE__WRONG_STATE
               ? HADOOP_ANSWERED
               : hadoop_throw_error(call, error);
}

static const struct hadoop_method rows[] = {
    {"getBlockLocations", HADOOP_MESSAGES(locations), .begin = locate, .answer = answer_locations},
    {"getPreferredBlockSize", HADOOP_TYPES(path_request, block_size_response), .begin = stat_file,
     .answer = answer_block_size},
    {"isFileClosed", HADOOP_TYPES(path_request, verdict), .begin = stat_file,
     .answer = answer_is_closed},
    {"recoverLease", HADOOP_TYPES(path_request, verdict), .begin = recover_lease,
     .answer = hadoop_answer_is_done, .refuse = refuse_for_file},
    {"truncate", HADOOP_TYPES(truncate_request, verdict), .begin = truncate_file,
     .answer = hadoop_answer_is_done, .refuse = refuse_for_file},
    {"concat", HADOOP_TYPES(concat_request, empty), .begin = concat, .refuse = refuse_for_file,
     .is_at_most_once = true},
    {"setReplication", HADOOP_TYPES(set_replication_request, verdict), .begin = set_replication,
     .answer = hadoop_answer_true, .refuse = refuse_replication},
};

const struct hadoop_table hadoop_contents_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
