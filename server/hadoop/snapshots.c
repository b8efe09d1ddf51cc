/* ClientProtocol: snapshots. */
#include "server/operations/snapshots.h"

#include <stdio.h>
#include <time.h>

#include "base/text.h"
#include "files.pb-c.h"
#include "server/hadoop/gathering.h"
#include "server/hadoop/rows.h"
#include "server/operations/path.h"
#include "snapshots.pb-c.h"

static int ask_allow(struct hadoop_call *call, bool allow)
{
    Pb__AllowSnapshotsRequest *ask = hadoop_prepare(call, PB__REQUEST__OPERATION_ALLOW_SNAPSHOTS);

    ask->path = hadoop_path(call);
    ask->allow = allow;
    ask->as_hdfs = true;
    return HADOOP_ASK;
}

static int allow(struct hadoop_call *call)
{
    return ask_allow(call, true);
}

static int disallow(struct hadoop_call *call)
{
    return ask_allow(call, false);
}

/* Where HDFS follows a path in nobody's name, a file on it is no matter of rights. */
static int refuse_as_nobody(struct hadoop_call *call, const Pb__Error *error)
{
    return error->reason == PB__REASON__FILE_ON_PATH
               ? hadoop_throw_error_as(call, PARENT_NOT_DIRECTORY_EXCEPTION, error)
               : hadoop_throw_error(call, error);
}

/* Taking one. Without a name it is named after the time. A retry would choose another name than
 * the attempt that ran, so the answer takes it from the reply. */

static ProtobufCBinaryData name_after_time(struct hadoop_call *call)
{
    uint64_t wall_ms = call->node->host->wall_ms(call->node->host);
    time_t seconds = (time_t)(wall_ms / 1000);
    char date[32];
    char fraction[8];
    struct tm utc;

    (void)strftime(date, sizeof date, "s%Y%m%d-%H%M%S", gmtime_r(&seconds, &utc));
    (void)snprintf(fraction, sizeof fraction, ".%03u", (unsigned)(wall_ms % 1000));
    return HADOOP_JOIN(call, bytes_of_string(date), bytes_of_string(fraction));
}

static int take(struct hadoop_call *call)
{
    const Hadoop__SnapshotRequest *request = call->request;

    TRY(hadoop_check_new_path(call, request->name));
    Pb__CreateSnapshotRequest *create =
        hadoop_prepare(call, PB__REQUEST__OPERATION_CREATE_SNAPSHOT);
    create->path = request->path;
    create->name = request->name.len > 0 ? request->name : name_after_time(call);
    create->as_hdfs = true;
    return HADOOP_ASK;
}

static int answer_taken(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Hadoop__SnapshotRequest *request = call->request;
    Hadoop__PathResponse *response = call->response;

    response->path =
        HADOOP_JOIN(call, hadoop_trim_path(request->path), bytes_of_string("/" SNAPSHOTS_NAME "/"),
                    from_pb(reply->written->inode->name));
    return HADOOP_ANSWERED;
}

static int refuse_take(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__INVALID_ARGUMENT
               ? hadoop_throw_error_as(call, INVALID_PATH_EXCEPTION, error)
               : hadoop_throw_error(call, error);
}

static int check_named(struct hadoop_call *call, ProtobufCBinaryData name)
{
    return name.len > 0 ? 0 : hadoop_throw(call, IO_EXCEPTION, "the snapshot's name is empty");
}

static int delete_snapshot(struct hadoop_call *call)
{
    const Hadoop__SnapshotRequest *request = call->request;

    TRY(check_named(call, request->name));
    Pb__DeleteSnapshotRequest *delete =
        hadoop_prepare(call, PB__REQUEST__OPERATION_DELETE_SNAPSHOT);
    delete->path = request->path;
    delete->name = request->name;
    return HADOOP_ASK;
}

static int rename_snapshot(struct hadoop_call *call)
{
    const Hadoop__SnapshotRequest *request = call->request;

    TRY(check_named(call, request->new_name));
    TRY(hadoop_check_new_path(call, request->new_name));
    Pb__RenameSnapshotRequest *rename =
        hadoop_prepare(call, PB__REQUEST__OPERATION_RENAME_SNAPSHOT);
    rename->path = request->path;
    rename->name = request->name;
    rename->new_name = request->new_name;
    return HADOOP_ASK;
}

/* A snapshot may be given the name that it has. */
static int refuse_rename(struct hadoop_call *call, const Pb__Error *error)
{
    const Hadoop__SnapshotRequest *request = call->request;

    if (error->code == PB__CODE__EXISTS &&
        bytes_equal(from_pb(request->name), from_pb(request->new_name)))
        return HADOOP_ANSWERED;
    return hadoop_throw_error(call, error);
}

/* Listing a directory's snapshots, after a Stat that shows that it may have some */

static int list_snapshots(struct hadoop_call *call)
{
    return hadoop_ask_stat(call, hadoop_path(call), MAY_READ);
}

static int ask_page(struct hadoop_call *call, struct bytes start_after)
{
    Pb__ListSnapshotsRequest *list = hadoop_prepare(call, PB__REQUEST__OPERATION_LIST_SNAPSHOTS);

    list->path = hadoop_path(call);
    list->start_after = HADOOP_JOIN(call, start_after);
    return HADOOP_ASK;
}

static int add_snapshots(struct hadoop_call *call, const Pb__Snapshots *page)
{
    Hadoop__SnapshotsResponse *response = call->response;

    for (size_t i = 0; i < page->n_snapshots; i++) {
        Hadoop__SnapshotsResponse__Snapshot snapshot = HADOOP__SNAPSHOTS_RESPONSE__SNAPSHOT__INIT;
        snapshot.status = hadoop_file_status(call, page->snapshots[i]->root);
        snapshot.status->name = page->snapshots[i]->name;
        snapshot.status->mtime_ms = page->snapshots[i]->time_ms;
        snapshot.id = (uint32_t)(page->snapshots[i]->txid & INT32_MAX);
        snapshot.parent_path = to_pb(path_shown(hadoop_trim_path(hadoop_path(call))));
        TRY(hadoop_gather(call, &response->list->base, &snapshot.base));
    }
    return page->more ? ask_page(call, from_pb(page->snapshots[page->n_snapshots - 1]->name))
                      : HADOOP_ANSWERED;
}

static int answer_snapshots(struct hadoop_call *call, const Pb__Reply *reply)
{
    Hadoop__SnapshotsResponse *response = call->response;

    if (reply->result_case == PB__REPLY__RESULT_SNAPSHOTS)
        return add_snapshots(call, reply->snapshots);
    if (reply->inode->type != PB__INODE_TYPE__DIRECTORY)
        return hadoop_throw(call, PATH_IS_NOT_DIRECTORY_EXCEPTION, "%s",
                            QUOTED(from_pb(hadoop_path(call))));
    if (!hadoop_is_snapshottable(reply->inode))
        return hadoop_throw_not_snapshottable(call, hadoop_path(call));
    response->list = hadoop_new(call, &hadoop__snapshots_response__snapshots__descriptor);
    return ask_page(call, bytes_of(NULL, 0));
}

/* Listing the directories that allow them */

static int find_snapshottable(struct hadoop_call *call)
{
    Pb__FindRequest *find = hadoop_prepare(call, PB__REQUEST__OPERATION_FIND);

    find->path = string_to_pb("/");
    find->allowing_snapshots = true;
    return HADOOP_ASK;
}

static int add_snapshottable(struct hadoop_call *call, const Pb__Inode *inode)
{
    Hadoop__SnapshottableResponse *response = call->response;
    Hadoop__SnapshottableResponse__Directory directory =
        HADOOP__SNAPSHOTTABLE_RESPONSE__DIRECTORY__INIT;
    struct bytes path = from_pb(inode->name);
    size_t parent_size = (size_t)((const uint8_t *)memrchr(path.data, '/', path.size) - path.data);

    if (response->list == NULL)
        response->list = hadoop_new(call, &hadoop__snapshottable_response__directories__descriptor);
    directory.status = hadoop_file_status(call, inode);
    directory.status->name = to_pb(bytes_after(path, parent_size + 1));
    directory.max_snapshots = MAX_SNAPSHOTS;
    directory.snapshots = inode->snapshots;
    if (inode->id != ROOT_ID)
        directory.parent_path = to_pb(path_shown(bytes_of(path.data, parent_size)));
    return hadoop_gather(call, &response->list->base, &directory.base);
}

static int answer_snapshottable(struct hadoop_call *call, const Pb__Reply *reply)
{
    for (size_t i = 0; i < reply->found->n_inodes; i++)
        TRY(add_snapshottable(call, reply->found->inodes[i]));
    return call->is_last_page ? HADOOP_ANSWERED : HADOOP_NEXT_PAGE;
}

/* Diffs. There is no getSnapshotDiffReportListing, which a client takes as a cue to ask this. */

static int diff(struct hadoop_call *call)
{
    const Hadoop__SnapshotDiffRequest *request = call->request;
    Hadoop__SnapshotDiffResponse *response = call->response;
    Pb__DiffSnapshotsRequest *ask = hadoop_prepare(call, PB__REQUEST__OPERATION_DIFF_SNAPSHOTS);

    response->report = hadoop_new(call, &hadoop__snapshot_diff_response__report__descriptor);
    ask->path = response->report->path = request->path;
    ask->from = response->report->from = request->from;
    ask->to = response->report->to = request->to;
    ask->as_hdfs = true;
    return HADOOP_ASK;
}

static int answer_diff(struct hadoop_call *call, const Pb__Reply *reply)
{
    static const char *const labels[] = {
        [PB__DIFFERENCE__KIND__CREATED] = "+",
        [PB__DIFFERENCE__KIND__DELETED] = "-",
        [PB__DIFFERENCE__KIND__MODIFIED] = "M",
        [PB__DIFFERENCE__KIND__RENAMED] = "R",
    };
    Hadoop__SnapshotDiffResponse__Report *report =
        ((Hadoop__SnapshotDiffResponse *)call->response)->report;

    for (size_t i = 0; i < reply->differences->n_differences; i++) {
        const Pb__Difference *difference = reply->differences->differences[i];
        Hadoop__SnapshotDiffResponse__Entry entry = HADOOP__SNAPSHOT_DIFF_RESPONSE__ENTRY__INIT;
        entry.label = string_to_pb(labels[difference->kind]);
        entry.has_new_path = difference->kind == PB__DIFFERENCE__KIND__RENAMED;
        entry.path = entry.has_new_path ? difference->old_path : difference->path;
        entry.new_path = difference->path;
        TRY(hadoop_gather(call, &report->base, &entry.base));
    }
    return call->is_last_page ? HADOOP_ANSWERED : HADOOP_NEXT_PAGE;
}

static const struct hadoop_method rows[] = {
    {"allowSnapshot", HADOOP_TYPES(path_request, empty), .begin = allow,
     .refuse = refuse_as_nobody},
    {"disallowSnapshot", HADOOP_TYPES(path_request, empty), .begin = disallow,
     .refuse = refuse_as_nobody},
    {"createSnapshot", HADOOP_TYPES(snapshot_request, path_response), .begin = take,
     .answer = answer_taken, .refuse = refuse_take, .is_at_most_once = true},
    {"deleteSnapshot", HADOOP_TYPES(snapshot_request, empty), .begin = delete_snapshot,
     .is_at_most_once = true},
    {"renameSnapshot", HADOOP_TYPES(snapshot_request, empty), .begin = rename_snapshot,
     .refuse = refuse_rename, .is_at_most_once = true},
    {"getSnapshotListing", HADOOP_TYPES(path_request, snapshots_response), .begin = list_snapshots,
     .answer = answer_snapshots, .refuse = refuse_as_nobody},
    {"getSnapshottableDirListing", HADOOP_TYPES(empty, snapshottable_response),
     .begin = find_snapshottable, .answer = answer_snapshottable},
    {"getSnapshotDiffReport", HADOOP_MESSAGES(snapshot_diff), .begin = diff, .answer = answer_diff},
};

const struct hadoop_table hadoop_snapshots_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
