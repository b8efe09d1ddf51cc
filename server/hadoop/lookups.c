/* ClientProtocol: statuses, listings and totals. */
#include "base/text.h"
#include "files.pb-c.h"
#include "server/hadoop/datanode_calls.h"
#include "server/hadoop/located.h"
#include "server/hadoop/rows.h"
#include "server/operations/path.h"

/* A batched listing's limits, which are HDFS's. It ends with the page that reaches the second. */
#define BATCH_MAX_PATHS 100
#define BATCH_ENTRIES 1000

/* Statuses */

static int stat_path(struct hadoop_call *call)
{
    return hadoop_ask_stat(call, hadoop_path(call), 0);
}

static int stat_with_locations(struct hadoop_call *call)
{
    Pb__StatRequest *stat = hadoop_prepare(call, PB__REQUEST__OPERATION_STAT);

    stat->path = hadoop_path(call);
    stat->locate = hadoop_locate(call);
    return HADOOP_ASK;
}

static int answer_link_status(struct hadoop_call *call, const Pb__Reply *reply)
{
    static const Pb__Inode nobodys = {.type = PB__INODE_TYPE__DIRECTORY, .mode = 0777};
    Hadoop__StatusResponse *response = call->response;

    if (!hadoop_names_snapshots(hadoop_path(call)))
        response->status = hadoop_file_status(call, reply->inode);
    else if (hadoop_is_snapshottable(reply->inode))
        response->status = hadoop_file_status(call, &nobodys);
    return HADOOP_ANSWERED;
}

static int answer_status(struct hadoop_call *call, const Pb__Reply *reply)
{
    return reply->inode->type == PB__INODE_TYPE__SYMLINK
               ? hadoop_throw_unresolved(call, hadoop_path(call))
               : answer_link_status(call, reply);
}

/* To the superuser alone, a path through a file is merely missing. */
static int check_is_missing(struct hadoop_call *call, const Pb__Error *error)
{
    struct user *user;

    if (error->reason == PB__REASON__FILE_ON_PATH) {
        TRY(hadoop_find_user(call, &user));
        if (user->is_superuser)
            return 0;
    }
    return error->code == PB__CODE__NOT_FOUND ? 0 : hadoop_throw_error(call, error);
}

static int refuse_status(struct hadoop_call *call, const Pb__Error *error)
{
    static const Pb__Inode reserved = {.type = PB__INODE_TYPE__DIRECTORY, .mode = 01770};

    TRY(check_is_missing(call, error));
    if (hadoop_names_reserved(hadoop_path(call)))
        ((Hadoop__StatusResponse *)call->response)->status = hadoop_file_status(call, &reserved);
    return HADOOP_ANSWERED;
}

/* Symlinks. If one lies within the path, the path is shortened by a name at a time until it ends
 * there. `state` is what is left of it. */

static int find_link(struct hadoop_call *call)
{
    if (call->state == NULL) {
        call->state = ARENA_NEW(&call->arena, struct bytes);
        *(struct bytes *)call->state = hadoop_trim_path(hadoop_path(call));
        return stat_path(call);
    }
    return hadoop_ask_stat(call, to_pb(*(struct bytes *)call->state), 0);
}

static struct bytes parent_of(struct bytes path)
{
    const uint8_t *slash = path.size > 0 ? memrchr(path.data, '/', path.size) : NULL;

    return hadoop_trim_path(
        to_pb(bytes_of(path.data, slash != NULL ? (size_t)(slash - path.data) : 0)));
}

static int refuse_link(struct hadoop_call *call, const Pb__Error *error)
{
    struct bytes *link = call->state;

    if (error->reason == PB__REASON__SYMLINK_ON_PATH) {
        *link = parent_of(*link);
        return find_link(call);
    }
    TRY(check_is_missing(call, error));
    return hadoop_throw_error_as(call, FILE_NOT_FOUND_EXCEPTION, error);
}

static int answer_link_target(struct hadoop_call *call, const Pb__Reply *reply)
{
    Hadoop__PathResponse *response = call->response;
    struct bytes link = *(struct bytes *)call->state;
    struct bytes rest = bytes_after(hadoop_trim_path(hadoop_path(call)), link.size);
    struct bytes target = from_pb(reply->inode->target);

    if (reply->inode->type != PB__INODE_TYPE__SYMLINK)
        return hadoop_throw(call,
                            hadoop_names_snapshots(hadoop_path(call)) ? FILE_NOT_FOUND_EXCEPTION
                                                                      : IO_EXCEPTION,
                            "%s is not a symbolic link", QUOTED(from_pb(hadoop_path(call))));
    bool stands_alone =
        rest.size == 0 || target.data[0] == '/' || memchr(target.data, ':', target.size) != NULL;
    response->path = stands_alone
                         ? HADOOP_JOIN(call, target, rest)
                         : HADOOP_JOIN(call, parent_of(link), bytes_of_string("/"), target, rest);
    return HADOOP_ANSWERED;
}

/* Listings */

static int ask_page(struct hadoop_call *call, ProtobufCBinaryData path,
                    ProtobufCBinaryData start_after, bool with_locations)
{
    Pb__ListRequest *list = hadoop_prepare(call, PB__REQUEST__OPERATION_LIST);

    list->path = path;
    list->start_after = start_after;
    list->locate = with_locations ? hadoop_locate(call) : NULL;
    return HADOOP_ASK;
}

static Hadoop__FileStatus **statuses_of(struct hadoop_call *call, const Pb__Listing *page)
{
    Hadoop__FileStatus **statuses = arena_alloc(&call->arena, page->n_entries * sizeof(void *));

    for (size_t i = 0; i < page->n_entries; i++)
        statuses[i] = hadoop_file_status(call, page->entries[i]);
    return statuses;
}

static int list(struct hadoop_call *call)
{
    const Hadoop__GetListingRequest *request = call->request;

    if (!request->with_locations)
        hadoop_pack_entries(call);
    return ask_page(call, request->path, request->start_after, request->with_locations);
}

/* Counting what follows a name would mean reading it all. Clients need only to know that there is
 * more, and size an array by the first page's count, which is exact. */
static uint32_t remaining_after(const Hadoop__GetListingRequest *request, const Pb__Listing *page,
                                size_t count)
{
    if (!page->more || request->start_after.len > 0)
        return page->more;
    return (uint32_t)MIN(page->total - MIN(page->total, count), INT32_MAX / 2);
}

/* DIR/.snapshot has listed nothing, and this is the inode of DIR. */
static int answer_without_snapshots(struct hadoop_call *call, const Pb__Inode *directory)
{
    const Hadoop__GetListingRequest *request = call->request;
    Hadoop__GetListingResponse *response = call->response;
    bool is_snapshots_name =
        hadoop_names_snapshots(to_pb(parent_of(hadoop_trim_path(request->path))));

    if (!hadoop_is_snapshottable(directory))
        return is_snapshots_name ? hadoop_throw(call, FILE_NOT_FOUND_EXCEPTION, "%s does not exist",
                                                QUOTED(from_pb(request->path)))
                                 : hadoop_throw_not_snapshottable(call, request->path);
    if (!is_snapshots_name)
        response->listing = hadoop_new(call, &hadoop__listing__descriptor);
    return HADOOP_ANSWERED;
}

static int ask_for_directory(struct hadoop_call *call)
{
    const Hadoop__GetListingRequest *request = call->request;

    return hadoop_ask_stat(call, to_pb(path_shown(parent_of(hadoop_trim_path(request->path)))), 0);
}

static int answer_listing(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Hadoop__GetListingRequest *request = call->request;
    Hadoop__GetListingResponse *response = call->response;

    if (reply->result_case == PB__REPLY__RESULT_INODE)
        return answer_without_snapshots(call, reply->inode);
    const Pb__Listing *page = reply->listing;
    if (page->total == 0 && hadoop_names_snapshots(request->path))
        return ask_for_directory(call);
    response->listing = hadoop_new(call, &hadoop__listing__descriptor);
    response->listing->entries = statuses_of(call, page);
    response->listing->n_entries = page->n_entries;
    size_t packed = request->with_locations ? 0 : hadoop_attach_entries(call, response->listing);
    response->listing->remaining = remaining_after(request, page, page->n_entries + packed);
    return HADOOP_ANSWERED;
}

/* Its entries are as old as the cluster. */
static int list_reserved(struct hadoop_call *call)
{
    static const char *const names[] = {".inodes", "raw"};
    Hadoop__GetListingResponse *response = call->response;
    struct pool pool;

    TRY(datanode_call_pool(call, &pool));
    Hadoop__Listing *listing = response->listing = hadoop_new(call, &hadoop__listing__descriptor);
    listing->entries = arena_alloc(&call->arena, COUNT_OF(names) * sizeof(void *));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        listing->entries[listing->n_entries++] =
            hadoop_file_status(call, &(Pb__Inode){
                                         .name = string_to_pb(names[i]),
                                         .type = PB__INODE_TYPE__DIRECTORY,
                                         .mode = 0770,
                                         .group = string_to_pb(call->config->superuser_group),
                                         .mtime_ms = pool.created_ms,
                                         .atime_ms = pool.created_ms,
                                     });
    return HADOOP_ANSWERED;
}

static int refuse_listing(struct hadoop_call *call, const Pb__Error *error)
{
    const Hadoop__GetListingRequest *request = call->request;

    if (error->code != PB__CODE__NOT_FOUND || call->replies > 0)
        return hadoop_throw_error(call, error);
    if (hadoop_names_snapshots(request->path))
        return ask_for_directory(call);
    return hadoop_names_reserved(request->path) ? list_reserved(call) : HADOOP_ANSWERED;
}

/* Batched listings. A cursor is the index of a path, in a byte, and the name to start after. */

struct progress {
    uint8_t index;
    struct bytes start_after;
    size_t entries;
};

static int ask_next_part(struct hadoop_call *call)
{
    const Hadoop__BatchedListingRequest *request = call->request;
    const struct progress *progress = call->state;

    return ask_page(call, request->paths[progress->index], to_pb(progress->start_after),
                    request->with_locations);
}

static int list_batch(struct hadoop_call *call)
{
    const Hadoop__BatchedListingRequest *request = call->request;
    struct bytes cursor = from_pb(request->cursor);
    struct progress *progress = call->state = ARENA_NEW(&call->arena, struct progress);

    if (request->n_paths > BATCH_MAX_PATHS)
        return hadoop_throw(call, ILLEGAL_ARGUMENT_EXCEPTION, "Too many source paths (%zu > %d)",
                            request->n_paths, BATCH_MAX_PATHS);
    if (request->n_paths == 0)
        return hadoop_answer_empty(call);
    *progress = cursor.size == 0 ? (struct progress){0}
                                 : (struct progress){cursor.data[0], bytes_after(cursor, 1), 0};
    if (progress->index >= request->n_paths)
        return hadoop_throw(call, ILLEGAL_ARGUMENT_EXCEPTION, "the cursor is not of these paths");
    return ask_next_part(call);
}

static Hadoop__BatchedListingResponse__Part *add_part(struct hadoop_call *call)
{
    Hadoop__BatchedListingResponse *response = call->response;
    Hadoop__BatchedListingResponse__Part *part =
        hadoop_append(call, &hadoop__batched_listing_response__part__descriptor, &response->parts,
                      &response->n_parts);

    part->path_index = ((const struct progress *)call->state)->index;
    return part;
}

/* `last_name` is empty if the path has no more entries. */
static int end_part(struct hadoop_call *call, struct bytes last_name)
{
    const Hadoop__BatchedListingRequest *request = call->request;
    Hadoop__BatchedListingResponse *response = call->response;
    struct progress *progress = call->state;

    progress->start_after = last_name;
    if (last_name.size == 0 && ++progress->index == request->n_paths)
        return HADOOP_ANSWERED;
    if (last_name.size == 0 && progress->entries < BATCH_ENTRIES)
        return ask_next_part(call);
    response->more = true;
    response->cursor = HADOOP_JOIN(call, bytes_of(&progress->index, 1), last_name);
    return HADOOP_ANSWERED;
}

static int answer_part(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Pb__Listing *page = hadoop_keep(call, &reply->listing->base);
    Hadoop__BatchedListingResponse__Part *part = add_part(call);

    part->entries = statuses_of(call, page);
    part->n_entries = page->n_entries;
    ((struct progress *)call->state)->entries += page->n_entries;
    return end_part(call, page->more ? from_pb(page->entries[page->n_entries - 1]->name)
                                     : bytes_of(NULL, 0));
}

static int refuse_part(struct hadoop_call *call, const Pb__Error *error)
{
    Hadoop__BatchedListingResponse__Part *part = add_part(call);

    part->exception = hadoop_new(call, &hadoop__batched_listing_response__exception__descriptor);
    part->exception->class_name = string_to_pb(hadoop_exception_for(error));
    part->exception->message = HADOOP_JOIN(call, from_pb(error->message));
    return end_part(call, bytes_of(NULL, 0));
}

/* Totals */

static int ask_usage(struct hadoop_call *call)
{
    Pb__UsageRequest *usage = hadoop_prepare(call, PB__REQUEST__OPERATION_USAGE);

    usage->path = hadoop_path(call);
    return HADOOP_ASK;
}

/* HDFS's root has the largest quota on names until it is given another. */
static int64_t max_names_of(const struct hadoop_call *call, const Pb__Totals *totals)
{
    if (totals->quota != NULL &&
        totals->quota->optional_names_case != PB__QUOTA__OPTIONAL_NAMES__NOT_SET)
        return (int64_t)totals->quota->names;
    return hadoop_trim_path(hadoop_path(call)).size == 0 ? INT64_MAX : -1;
}

static int64_t max_bytes_of(const Pb__Totals *totals)
{
    if (totals->quota != NULL &&
        totals->quota->optional_bytes_case != PB__QUOTA__OPTIONAL_BYTES__NOT_SET)
        return (int64_t)totals->quota->bytes;
    return -1;
}

static int answer_summary(struct hadoop_call *call, const Pb__Reply *reply)
{
    Hadoop__ContentSummaryResponse *response = call->response;
    const Pb__Totals *totals = reply->totals;

    response->summary = hadoop_new(call, &hadoop__content_summary_response__summary__descriptor);
    response->summary->length = totals->bytes;
    response->summary->files = totals->files;
    response->summary->directories = totals->directories;
    response->summary->space = totals->space;
    response->summary->max_names = max_names_of(call, totals);
    response->summary->max_bytes = max_bytes_of(totals);
    response->summary->erasure_coding_policy =
        string_to_pb(totals->directories == 0 ? "Replicated" : "");
    return HADOOP_ANSWERED;
}

static int answer_quota_usage(struct hadoop_call *call, const Pb__Reply *reply)
{
    Hadoop__QuotaUsageResponse *response = call->response;
    const Pb__Totals *totals = reply->totals;

    response->usage = hadoop_new(call, &hadoop__quota_usage_response__usage__descriptor);
    response->usage->names = totals->files + totals->directories;
    response->usage->space = totals->space;
    response->usage->max_names = max_names_of(call, totals);
    response->usage->max_bytes = max_bytes_of(totals);
    return HADOOP_ANSWERED;
}

static const struct hadoop_method rows[] = {
    {"getFileInfo", HADOOP_TYPES(path_request, status_response), .begin = stat_path,
     .answer = answer_status, .refuse = refuse_status},
    {"getLocatedFileInfo", HADOOP_TYPES(path_request, status_response),
     .begin = stat_with_locations, .answer = answer_status, .refuse = refuse_status},
    {"getFileLinkInfo", HADOOP_TYPES(path_request, status_response), .begin = stat_path,
     .answer = answer_link_status, .refuse = refuse_status},
    {"getLinkTarget", HADOOP_TYPES(path_request, path_response), .begin = find_link,
     .answer = answer_link_target, .refuse = refuse_link},
    {"getListing", HADOOP_MESSAGES(get_listing), .begin = list, .answer = answer_listing,
     .refuse = refuse_listing},
    {"getBatchedListing", HADOOP_MESSAGES(batched_listing), .begin = list_batch,
     .answer = answer_part, .refuse = refuse_part},
    {"getContentSummary", HADOOP_TYPES(path_request, content_summary_response), .begin = ask_usage,
     .answer = answer_summary},
    {"getQuotaUsage", HADOOP_TYPES(path_request, quota_usage_response), .begin = ask_usage,
     .answer = answer_quota_usage},
};

const struct hadoop_table hadoop_lookups_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
