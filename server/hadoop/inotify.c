/* ClientProtocol: inotify, from the feed. A call is a watch of the root that ends at its first page
 * of whole transactions. */
#include "inotify.pb-c.h"
#include "server/hadoop/rows.h"

#define FIELD(name) (1U << PB__EVENT__FIELD__##name)
#define NO_TXID (-1)

static int get_current_txid(struct hadoop_call *call)
{
    Hadoop__Txid *response = call->response;

    TRY(hadoop_answer_empty_to_superuser(call));
    response->txid = (int64_t)node_readable_txid(call->node);
    return HADOOP_ANSWERED;
}

static Hadoop__Edits *edits_of(const struct hadoop_call *call)
{
    return ((Hadoop__EditsResponse *)call->response)->edits;
}

/* If the log no longer reaches back far enough, the client tells so from `first_txid`. */
static int get_edits(struct hadoop_call *call)
{
    static const Pb__Event__Kind kinds[] = {PB__EVENT__KIND__CREATE, PB__EVENT__KIND__DELETE,
                                            PB__EVENT__KIND__RENAME, PB__EVENT__KIND__UPDATE,
                                            PB__EVENT__KIND__CLOSE,  PB__EVENT__KIND__UNDELETE};
    const Hadoop__Txid *request = call->request;
    Hadoop__EditsResponse *response = call->response;

    TRY(hadoop_answer_empty_to_superuser(call));
    uint64_t committed_txid = node_readable_txid(call->node);
    uint64_t known_txid =
        MAX((uint64_t)MAX(request->txid, 1) - 1, editlog_start_txid(call->node->storage.log));
    Hadoop__Edits *edits = response->edits = hadoop_new(call, &hadoop__edits__descriptor);

    edits->committed_txid = (int64_t)committed_txid;
    edits->first_txid = edits->last_txid = NO_TXID;
    if (known_txid >= committed_txid)
        return HADOOP_ANSWERED;
    edits->first_txid = (int64_t)known_txid + 1;

    Pb__WatchRequest *watch = hadoop_prepare(call, PB__REQUEST__OPERATION_WATCH);
    watch->path = string_to_pb("/");
    watch->from = hadoop_new(call, &pb__feed_position__descriptor);
    watch->from->txid = known_txid;
    watch->once = watch->details = true;
    watch->kinds = (Pb__Event__Kind *)kinds;
    watch->n_kinds = COUNT_OF(kinds);
    return HADOOP_ASK;
}

/* Packing copies it, so it outlasts the page. */
static void add(struct hadoop_call *call, const Pb__Event *event, Hadoop__Event__Kind kind,
                const ProtobufCMessage *details)
{
    Hadoop__Edits *edits = edits_of(call);
    Hadoop__EventBatch *batch = edits->n_batches > 0 ? edits->batches[edits->n_batches - 1] : NULL;

    if (batch == NULL || batch->txid != (int64_t)event->txid) {
        batch = hadoop_append(call, &hadoop__event_batch__descriptor, &edits->batches,
                              &edits->n_batches);
        batch->txid = (int64_t)event->txid;
    }
    Hadoop__Event *added =
        hadoop_append(call, &hadoop__event__descriptor, &batch->events, &batch->n_events);
    added->kind = kind;
    added->packed.data = arena_alloc(&call->arena, protobuf_c_message_get_packed_size(details));
    added->packed.len = protobuf_c_message_pack(details, added->packed.data);
}

static void add_create(struct hadoop_call *call, const Pb__Event *event, bool overwrites)
{
    Hadoop__CreateEvent create = HADOOP__CREATE_EVENT__INIT;
    const Pb__Inode *inode = event->after;

    create.type = inode->type - PB__INODE_TYPE__FILE;
    create.path = inode->name;
    create.time_ms = event->time_ms;
    create.owner = inode->owner;
    create.group = inode->group;
    create.permission = hadoop_permission(call, inode->mode);
    create.has_replication = create.has_block_size = create.has_overwrites = true;
    create.replication = inode->replication;
    create.block_size = inode->block_size;
    create.overwrites = overwrites;
    create.has_is_erasure_coded = inode->type == PB__INODE_TYPE__FILE;
    create.has_target = inode->type == PB__INODE_TYPE__SYMLINK;
    create.target = inode->target;
    add(call, event, HADOOP__EVENT__KIND__CREATE, &create.base);
}

static void add_unlink(struct hadoop_call *call, const Pb__Event *event)
{
    Hadoop__UnlinkEvent unlink = HADOOP__UNLINK_EVENT__INIT;

    unlink.path = event->before->name;
    unlink.time_ms = event->time_ms;
    add(call, event, HADOOP__EVENT__KIND__UNLINK, &unlink.base);
}

static void add_rename(struct hadoop_call *call, const Pb__Event *event)
{
    Hadoop__RenameEvent rename = HADOOP__RENAME_EVENT__INIT;

    rename.from = event->before->name;
    rename.to = event->after->name;
    rename.time_ms = event->time_ms;
    add(call, event, HADOOP__EVENT__KIND__RENAME, &rename.base);
}

static void add_append(struct hadoop_call *call, const Pb__Event *event)
{
    Hadoop__AppendEvent append = HADOOP__APPEND_EVENT__INIT;

    append.path = event->after->name;
    add(call, event, HADOOP__EVENT__KIND__APPEND, &append.base);
}

static void add_length(struct hadoop_call *call, const Pb__Event *event, Hadoop__Event__Kind kind)
{
    Hadoop__LengthEvent length = HADOOP__LENGTH_EVENT__INIT;

    length.path = event->after->name;
    length.length = event->after->length;
    length.time_ms = event->time_ms;
    add(call, event, kind, &length.base);
}

static void add_metadata(struct hadoop_call *call, const Pb__Event *event,
                         Hadoop__MetadataEvent__Kind kind)
{
    Hadoop__MetadataEvent metadata = HADOOP__METADATA_EVENT__INIT;
    const Pb__Inode *inode = event->after;

    metadata.path = inode->name;
    metadata.kind = kind;
    metadata.has_mtime_ms = metadata.has_atime_ms = kind == HADOOP__METADATA_EVENT__KIND__TIMES;
    metadata.mtime_ms = inode->mtime_ms;
    metadata.atime_ms = inode->atime_ms;
    metadata.has_replication = kind == HADOOP__METADATA_EVENT__KIND__REPLICATION;
    metadata.replication = inode->replication;
    metadata.has_owner = metadata.has_group = kind == HADOOP__METADATA_EVENT__KIND__OWNER;
    metadata.owner = inode->owner;
    metadata.group = inode->group;
    if (kind == HADOOP__METADATA_EVENT__KIND__PERMISSION)
        metadata.permission = hadoop_permission(call, inode->mode);
    for (size_t i = 0; kind == HADOOP__METADATA_EVENT__KIND__ACL && i < event->n_acl; i++)
        hadoop_add_acl_entry(call, event->acl[i], &metadata.acl, &metadata.n_acl);
    add(call, event, HADOOP__EVENT__KIND__METADATA, &metadata.base);
}

static void add_xattrs(struct hadoop_call *call, const Pb__Event *event, bool are_removed)
{
    Hadoop__MetadataEvent metadata = HADOOP__METADATA_EVENT__INIT;
    size_t count = are_removed ? event->n_removed_xattrs : event->n_xattrs;

    metadata.path = event->after->name;
    metadata.kind = HADOOP__METADATA_EVENT__KIND__XATTRS;
    metadata.has_removes_xattrs = true;
    metadata.removes_xattrs = are_removed;
    for (size_t i = 0; i < count; i++)
        hadoop_add_xattr(
            call, are_removed ? &(Pb__Xattr){.name = event->removed_xattrs[i]} : event->xattrs[i],
            &metadata.xattrs, &metadata.n_xattrs);
    if (count > 0)
        add(call, event, HADOOP__EVENT__KIND__METADATA, &metadata.base);
}

/* A writer's progress makes no event: it changes the length, and not the mtime. */
static void add_change_of_contents(struct hadoop_call *call, const Pb__Event *event,
                                   unsigned fields)
{
    bool has_grown_at_once = (fields & FIELD(LENGTH)) != 0 && (fields & FIELD(MTIME)) != 0;

    if (event->kind == PB__EVENT__KIND__CLOSE) {
        add_length(call, event, HADOOP__EVENT__KIND__CLOSE);
    } else if (event->after->length < event->before->length) {
        add_length(call, event, HADOOP__EVENT__KIND__TRUNCATE);
    } else if (event->after->is_open) {
        add_append(call, event);
    } else if (has_grown_at_once) {
        add_append(call, event);
        add_length(call, event, HADOOP__EVENT__KIND__CLOSE);
    } else if ((fields & (FIELD(MTIME) | FIELD(ATIME))) != 0) {
        add_metadata(call, event, HADOOP__METADATA_EVENT__KIND__TIMES);
    }
}

static void add_update(struct hadoop_call *call, const Pb__Event *event)
{
    unsigned fields = 0;

    for (size_t i = 0; i < event->n_fields; i++)
        fields |= 1U << event->fields[i];
    add_change_of_contents(call, event, fields);
    if (event->after->replication != event->before->replication)
        add_metadata(call, event, HADOOP__METADATA_EVENT__KIND__REPLICATION);
    if ((fields & (FIELD(OWNER) | FIELD(GROUP))) != 0)
        add_metadata(call, event, HADOOP__METADATA_EVENT__KIND__OWNER);
    if ((fields & FIELD(ACL)) != 0)
        add_metadata(call, event, HADOOP__METADATA_EVENT__KIND__ACL);
    else if ((fields & FIELD(MODE)) != 0)
        add_metadata(call, event, HADOOP__METADATA_EVENT__KIND__PERMISSION);
    add_xattrs(call, event, false);
    add_xattrs(call, event, true);
}

/* HDFS tells of no delete for what a create or a rename overwrites. */
static bool overwrites(const Pb__Event *event, const Pb__Event *previous)
{
    return previous->after == NULL && event->after != NULL && event->txid == previous->txid &&
           bytes_equal(from_pb(event->after->name), from_pb(previous->before->name));
}

static int answer_edits(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Pb__Changes *page = reply->changes;
    Hadoop__Edits *edits = edits_of(call);

    for (size_t i = 0; i < page->n_events; i++) {
        bool replaces = i + 1 < page->n_events && overwrites(page->events[i + 1], page->events[i]);
        const Pb__Event *event = page->events[i += replaces];
        if (event->before == NULL)
            add_create(call, event, replaces);
        else if (event->after == NULL)
            add_unlink(call, event);
        else if (event->kind == PB__EVENT__KIND__RENAME)
            add_rename(call, event);
        else
            add_update(call, event);
    }
    edits->last_txid = (int64_t)page->position->txid;
    edits->committed_txid = MAX(edits->committed_txid, edits->last_txid);
    bool is_whole = !page->partial && edits->last_txid >= edits->first_txid;
    return is_whole || call->is_last_page ? HADOOP_ANSWERED : HADOOP_NEXT_PAGE;
}

static const struct hadoop_method rows[] = {
    {"getCurrentEditLogTxid", HADOOP_TYPES(empty, txid), .begin = get_current_txid},
    {"getEditsFromTxid", HADOOP_TYPES(txid, edits_response), .begin = get_edits,
     .answer = answer_edits},
};

const struct hadoop_table hadoop_inotify_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
