#include "server/operations/call.h"

#include "base/text.h"
#include "proto/message.h"
#include "proto/protocol.h"
#include "server/operations/hdfs_paths.h"
#include "server/operations/path.h"

#define EMPTY_PAGE_INTERVAL_MS 100

/* An edit lists the access of each directory on its paths, and has to fit in a batch. */
#define MAX_ACCESS_BYTES_ON_PATH MIB

void *call_new(struct call *call, const ProtobufCMessageDescriptor *type)
{
    return message_new(type, call->arena);
}

void *call_result(struct call *call)
{
    const struct method *method = method_of(call->request->operation_case);

    call->reply.result_case = method->result;
    return *reply_body(&call->reply) = call_new(call, method_result_type(method));
}

/* The array doubles each time that its count reaches a power of two. */
void *call_append(struct call *call, const ProtobufCMessageDescriptor *type, void *items,
                  size_t *count)
{
    void ***array = items;
    void **old = *array;

    if ((*count & (*count - 1)) == 0) {
        *array = arena_alloc(call->arena, (*count == 0 ? 1 : 2 * *count) * sizeof(void *));
        for (size_t i = 0; i < *count; i++)
            (*array)[i] = old[i];
    }
    CHECK(*array != NULL);
    return (*array)[(*count)++] = call_new(call, type);
}

int call_written(struct call *call, uint64_t inode_id)
{
    Pb__Written *written = call_result(call);

    written->txid = store_txid(call->namespace->store);
    written->inode_id = inode_id;
    return 0;
}

int call_pin(struct call *call)
{
    struct store *store = call->namespace->store;

    if (!task_pin(call->task, store, call->committed_txid))
        return CALL_WAIT;
    call->view = store_pinned_view(store, &call->task->pin);
    return 0;
}

int call_end_page(struct call *call, bool is_empty, bool is_last)
{
    struct task *task = call->task;
    uint64_t now_ms = call->host->now_ms(call->host);

    if (is_last)
        return 0;
    if (is_empty && now_ms < task->last_page_ms + EMPTY_PAGE_INTERVAL_MS)
        return CALL_AGAIN;
    task->last_page_ms = now_ms;
    return CALL_PAGE;
}

ProtobufCBinaryData call_copy_to_page(struct call *call, struct bytes text)
{
    spend(&call->budget, 1 + text.size / PAGE_BYTES_PER_COST);
    return to_pb(arena_copy(call->arena, text));
}

void call_enter_if_allowed(struct call *call, const struct inode *directory,
                           ProtobufCBinaryData **denied, size_t *denied_count)
{
    struct tour *tour = &call->task->tour;

    if (user_may(call->user, call->view, directory, MAY_READ | MAY_SEARCH)) {
        tour_enter(tour, directory);
        return;
    }
    /* Each costs at least 1, so a slice has no more than this. */
    if (*denied == NULL)
        *denied = arena_alloc(call->arena, (call->budget + 2) * sizeof **denied);
    (*denied)[(*denied_count)++] = call_copy_to_page(call, path_shown(buffer_bytes(&tour->path)));
}

struct walker call_walker(struct call *call)
{
    return (struct walker){call->cache,
                           call->view,
                           call->user,
                           call->arena,
                           &call->levels,
                           .enters_snapshots = call->draft == NULL,
                           .is_literal = call->writes_mirror};
}

struct reader call_mirror_paths(struct call *call)
{
    return reader_of(call->writes_mirror ? bytes_of(NULL, 0)
                                         : namespace_mirror_paths(call->namespace));
}

/* Where there can be no snapshot, ".snapshot" is only a name that cannot be made. */
bool call_leads_to_snapshots(struct call *call, const struct walk *walk)
{
    const struct inode *last = &walk_last(walk)->inode;

    if (!path_is_within(walk->rest, bytes_of_string("/" SNAPSHOTS_NAME)) ||
        last->type != INODE_DIRECTORY)
        return false;
    struct directory directory = call_directory(call, walk->sight, last->id);
    return directory_is_snapshottable(&directory) || call_sees_hdfs_root(call, last);
}

int call_check_writable(struct call *call, const struct walk *walk)
{
    size_t bytes = 0;

    if (call_leads_to_snapshots(call, walk))
        return error_set_because(call->err, CAIRN_READ_ONLY, CAIRN_IN_SNAPSHOT,
                                 "%s is in a snapshot, which can only be read", QUOTED(walk->path));
    for (struct reader mirrors = call_mirror_paths(call); mirrors.rest.size > 0;)
        if (path_is_within(walk->path, take_sized(&mirrors)))
            return error_set(call->err, CAIRN_READ_ONLY,
                             "%s is in a mirror, which can only be read until it is promoted",
                             QUOTED(path_shown(walk->path)));
    if (walk->count * sizeof(struct encoded_access) <= MAX_ACCESS_BYTES_ON_PATH)
        return 0;
    for (size_t i = 0; i < walk->count; i++)
        if (i == 0 || walk->steps[i].inode.access_id != walk->steps[i - 1].inode.access_id)
            bytes += access_get(call->view, walk->steps[i].inode.access_id).acl.size;
    if (bytes > MAX_ACCESS_BYTES_ON_PATH)
        return error_set(
            call->err, CAIRN_LIMIT_EXCEEDED,
            "the path's directories have %zu bytes of differing ACLs; the limit is %zu", bytes,
            MAX_ACCESS_BYTES_ON_PATH);
    return 0;
}

int call_walk_for(struct call *call, ProtobufCBinaryData path, unsigned uses, struct walk *walk)
{
    struct walker walker = call_walker(call);

    TRY(call->is_from_hadoop ? hdfs_walk(call, from_pb(path), uses, walk)
                             : walk_path(&walker, from_pb(path), walk, call->err));
    return call->draft != NULL && !call->writes_mirror ? call_check_writable(call, walk) : 0;
}

int call_walk(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    return call_walk_for(call, path, 0, walk);
}

int call_find(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    TRY(call_walk(call, path, walk));
    return walk_expect_found(walk, call->err);
}

int call_find_directory(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    TRY(call_find(call, path, walk));
    return call_expect_directory(call, walk);
}

int call_expect_directory(struct call *call, const struct walk *walk)
{
    if (walk_last(walk)->inode.type != INODE_DIRECTORY)
        return error_set(call->err, CAIRN_NOT_DIRECTORY, "%s is not a directory",
                         QUOTED(walk->path));
    return 0;
}

int call_require(struct call *call, const struct walk *walk, unsigned rights)
{
    return user_require(call->user, call->view, &walk_last(walk)->inode, rights,
                        bytes_of(walk->path.data, walk->path.size - walk->rest.size), call->err);
}

int call_require_owner(struct call *call, const struct walk *walk)
{
    if (user_owns(call->user, call->view, &walk_last(walk)->inode))
        return 0;
    return error_set(call->err, CAIRN_DENIED, "permission denied: the user %s does not own %s",
                     QUOTED(call->user->name), QUOTED(path_shown(walk->path)));
}

int call_require_superuser(struct call *call, const char *deed)
{
    if (call->user->is_superuser)
        return 0;
    return error_set(call->err, CAIRN_DENIED,
                     "permission denied: only the superuser may %s, and %s is not", deed,
                     QUOTED(call->user->name));
}

struct directory call_directory(struct call *call, struct sight sight, uint64_t id)
{
    if (sight.as_of == 0 && sight.view.txid == UINT64_MAX)
        return *directories_peek(&call->namespace->directories, id);
    return directory_get(sight, id);
}

uint64_t call_last_change(struct call *call, const struct walk *walk)
{
    const struct inode *last = &walk_last(walk)->inode;
    uint64_t txid = 0;

    if (walk->sight.as_of != 0)
        return walk->sight.as_of;
    for (size_t i = 0; i < walk->count; i++)
        txid = MAX(txid, walk->steps[i].inode.txid);
    if (last->type != INODE_DIRECTORY)
        return txid;
    struct directory directory = call_directory(call, walk->sight, last->id);
    return MAX(txid, directory.changed_txid);
}
