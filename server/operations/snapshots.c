#include "server/operations/snapshots.h"

#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/tables.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

#define PAGE_SNAPSHOTS 1000

int snapshots_find_directory(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    TRY(call_find_directory(call, path, walk));
    if (walk->snapshots_step != 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "%s is within " SNAPSHOTS_NAME "; name the directory itself",
                         QUOTED(walk->path));
    return 0;
}

static struct place place_in(const struct walk *walk, struct bytes name)
{
    return (struct place){walk_last(walk)->inode.id, name};
}

int snapshots_find(struct call *call, const struct walk *walk, struct bytes name,
                   struct snapshot *snapshot)
{
    TRY(name_check(name, call->err));
    if (!snapshot_get(call->view, place_in(walk, name), snapshot))
        return error_set_because(call->err, CAIRN_NOT_FOUND, CAIRN_SNAPSHOT_RULE,
                                 "%s has no snapshot %s", QUOTED(path_shown(walk->path)),
                                 QUOTED(name));
    return 0;
}

static int require_leave(struct call *call, const struct walk *walk, bool binds_superuser)
{
    if ((call->user->is_superuser && !binds_superuser) ||
        call_directory(call, walk->sight, walk_last(walk)->inode.id).allows_snapshots)
        return 0;
    return error_set_because(call->err, CAIRN_DENIED, CAIRN_SNAPSHOT_RULE,
                             "permission denied: the superuser has not allowed snapshots of %s",
                             QUOTED(path_shown(walk->path)));
}

int snapshots_require_manager(struct call *call, const struct walk *walk)
{
    TRY(call_require_owner(call, walk));
    return require_leave(call, walk, false);
}

/* In HDFS's order. `new_name` may be NULL. */
static int find_managed(struct call *call, ProtobufCBinaryData path,
                        const ProtobufCBinaryData *new_name, bool binds_superuser,
                        struct walk *walk)
{
    TRY(call_find(call, path, walk));
    TRY(call_require_owner(call, walk));
    if (new_name != NULL)
        TRY(name_check_new(from_pb(*new_name), call->err));
    TRY(call_expect_directory(call, walk));
    return require_leave(call, walk, binds_superuser);
}

static int expect_free(struct call *call, const struct walk *walk, struct bytes name)
{
    struct snapshot snapshot;

    if (snapshot_get(call->view, place_in(walk, name), &snapshot))
        return error_set_because(call->err, CAIRN_EXISTS, CAIRN_SNAPSHOT_RULE,
                                 "%s already has a snapshot %s", QUOTED(path_shown(walk->path)),
                                 QUOTED(name));
    return 0;
}

/* As HDFS does when a snapshot comes or goes. A snapshot must be its edit's only change, so this is
 * an edit before it. The two are in one batch, and commit together. */
static void advance_mtime(struct call *call, const struct walk *walk)
{
    struct inode directory = plan_last_inode(call, walk);

    if (directory.mtime_ms >= call->draft->time_ms)
        return;
    directory.mtime_ms = call->draft->time_ms;
    plan_update_last(call, walk, &directory, NULL, NULL);
    draft_begin_edit(call->draft, call->user->name, directory.mtime_ms);
}

static int change_snapshot(struct call *call, const struct walk *walk, Edit__Kind kind,
                           ProtobufCBinaryData name, ProtobufCBinaryData new_name)
{
    Edit__Snapshot snapshot = EDIT__SNAPSHOT__INIT;
    Edit__Change change = EDIT__CHANGE__INIT;

    if (call->is_from_hadoop && kind != EDIT__KIND__RENAME_SNAPSHOT)
        advance_mtime(call, walk);
    snapshot.name = name;
    snapshot.new_name = new_name;
    change.kind = kind;
    change.snapshot = &snapshot;
    plan_about_last(call, walk, &change);
    return call_written(call, walk_last(walk)->inode.id);
}

int plan_create_snapshot(struct call *call)
{
    const Pb__CreateSnapshotRequest *request = call->request->create_snapshot;
    struct walk walk;

    TRY(find_managed(call, request->path, &request->name, request->as_hdfs, &walk));
    TRY(expect_free(call, &walk, from_pb(request->name)));
    if (call_directory(call, walk.sight, walk_last(&walk)->inode.id).snapshots >= MAX_SNAPSHOTS)
        return error_set_because(call->err, CAIRN_LIMIT_EXCEEDED, CAIRN_SNAPSHOT_RULE,
                                 "%s has no room for another snapshot; the limit is %d",
                                 QUOTED(path_shown(walk.path)), MAX_SNAPSHOTS);
    TRY(change_snapshot(call, &walk, EDIT__KIND__CREATE_SNAPSHOT, request->name,
                        (ProtobufCBinaryData){0}));
    if (request->as_hdfs) {
        call->reply.written->inode = call_new(call, &pb__inode__descriptor);
        call->reply.written->inode->name = request->name;
    }
    return 0;
}

int plan_delete_snapshot(struct call *call)
{
    const Pb__DeleteSnapshotRequest *request = call->request->delete_snapshot;
    struct snapshot snapshot;
    struct walk walk;

    TRY(find_managed(call, request->path, NULL, false, &walk));
    TRY(snapshots_find(call, &walk, from_pb(request->name), &snapshot));
    return change_snapshot(call, &walk, EDIT__KIND__DELETE_SNAPSHOT, request->name,
                           (ProtobufCBinaryData){0});
}

int plan_rename_snapshot(struct call *call)
{
    const Pb__RenameSnapshotRequest *request = call->request->rename_snapshot;
    struct snapshot snapshot;
    struct walk walk;

    TRY(find_managed(call, request->path, &request->new_name, false, &walk));
    TRY(snapshots_find(call, &walk, from_pb(request->name), &snapshot));
    TRY(expect_free(call, &walk, from_pb(request->new_name)));
    return change_snapshot(call, &walk, EDIT__KIND__RENAME_SNAPSHOT, request->name,
                           request->new_name);
}

int read_snapshots(struct call *call)
{
    const Pb__ListSnapshotsRequest *request = call->request->list_snapshots;
    Pb__Snapshots *page = call_result(call);
    struct describer describer = {.call = call};
    struct name_scan scan;
    struct walk walk;
    struct row row;

    TRY(name_check(from_pb(request->start_after), call->err));
    TRY(snapshots_find_directory(call, request->path, &walk));
    TRY(call_require(call, &walk, call->is_from_hadoop ? MAY_READ : MAY_READ | MAY_SEARCH));
    uint64_t id = walk_last(&walk)->inode.id;

    name_scan_open(&scan, walk.sight, TABLE_SNAPSHOTS, id, from_pb(request->start_after));
    while (name_scan_next(&scan, &row) == FOUND_ROW) {
        page->more = page->n_snapshots == PAGE_SNAPSHOTS;
        if (page->more)
            break;
        struct snapshot snapshot = snapshot_decode(id, &row);
        Pb__Snapshot *out =
            call_append(call, &pb__snapshot__descriptor, &page->snapshots, &page->n_snapshots);
        out->name = to_pb(entry_key_name(row.key, arena_alloc(call->arena, row.key.size)));
        out->txid = snapshot.txid;
        out->time_ms = snapshot.time_ms;
        out->root = call_new(call, &pb__inode__descriptor);
        describe(&describer, (struct sight){call->view, snapshot.txid}, &snapshot.root, out->root);
    }
    name_scan_close(&scan);
    return 0;
}
