#include "server/operations/reshape.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/snapshots.h"
#include "server/operations/handlers.h"
#include "server/operations/pipelines.h"
#include "server/operations/plan.h"
#include "server/operations/recovery.h"
#include "server/operations/writers.h"

/* Of all the sources' paths. Like a transaction, a concat runs in one turn of the loop. */
#define MAX_CONCAT_LEVELS ((size_t)100000)

/* Truncating */

bool reshape_is_truncating(const struct block_file *file, uint64_t length)
{
    struct block last;

    return file->layout.is_writing && file->inode.length == length &&
           block_file_get(file, 0, &last) && last.source_id != 0;
}

/* Might a snapshot keep the entry as it is now? */
static bool is_in_snapshot(const struct block_file *file)
{
    const struct step *last = walk_last(&file->walk);
    struct pen pen = directories_pen(&file->call->namespace->directories, last[-1].inode.id);

    return last->inode.txid <= pen.holder_txid;
}

static int cut_last(struct block_file *file, uint64_t length, bool is_shared)
{
    struct block last;

    (void)block_file_get(file, 0, &last);
    /* A cut in place keeps only the file's part of the length, and giving it up needs all. */
    is_shared |= last.length > layout_last(&file->layout)->length;
    if (block_is_open(&last))
        return error_set(file->call->err, CAIRN_WRONG_STATE,
                         "%s shares block %" PRIu64 " with a file that has not closed it",
                         QUOTED(file->walk.path), last.id);
    TRY(pipelines_await_holders(file, &last));
    uint64_t source_id = last.id;
    if (is_shared || last.holds > 1) {
        last = block_file_new_block(file);
        layout_last(&file->layout)->block_id = last.id;
    }
    last.source_id = source_id;
    file->layout.uncut = layout_last(&file->layout)->length - length;
    block_file_resize(file, &last, length);
    return recovery_begin(file, &last);
}

int reshape_truncate(struct block_file *file, uint64_t length)
{
    bool is_shared = is_in_snapshot(file);
    const struct extent *last;

    if (length == file->inode.length)
        return 0;
    file->inode.mtime_ms = file->call->draft->time_ms;
    while ((last = layout_last(&file->layout)) != NULL &&
           file->inode.length - last->length >= length)
        is_shared |= block_file_pop(file);
    if (last == NULL || file->inode.length == length)
        return block_file_save(file);
    return cut_last(file, last->length - (file->inode.length - length), is_shared);
}

/* Joining */

static int expect_closed_blocks(struct call *call, const struct walk *walk)
{
    struct lease lease;

    if (!inode_has_blocks(&walk_last(walk)->inode))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "%s is no file with blocks",
                         QUOTED(walk->path));
    if (lease_get(call->view, walk_last(walk)->inode.id, &lease))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "%s is open for writing",
                         QUOTED(walk->path));
    return 0;
}

static int refuse_source(struct call *call, const struct walk *source, const char *why)
{
    return error_set(call->err, CAIRN_INVALID_ARGUMENT, "%s cannot be joined to the file: it %s",
                     QUOTED(source->path), why);
}

/* As in HDFS, a missing right comes before a missing file. */
static int find_source(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    TRY(call_walk(call, path, walk));
    if (!walk_found(walk)) {
        TRY(walk_expect_passable(walk, CAIRN_FILE_ON_PATH, call->err));
        TRY(plan_expect_parent(walk, call->err));
        TRY(call_require(call, walk, MAY_WRITE));
    } else if (walk->count > 1) {
        TRY(call_require(call, walk, MAY_READ));
        TRY(plan_check_removal(call, walk));
    }
    return writer_expect_file(call, walk);
}

/* Keeps only the source's last step, since all share the others. */
static int take_source(struct block_file *file, ProtobufCBinaryData path, struct step *source,
                       size_t *climbs)
{
    struct call *call = file->call;
    struct layout layout;
    struct walk walk;

    TRY(find_source(call, path, &walk));
    *source = *walk_last(&walk);
    if (walk_last(&walk)[-1].inode.id != walk_last(&file->walk)[-1].inode.id)
        return refuse_source(call, &walk, "is in another directory");
    if (call->is_from_hadoop && snapshots_have_inode(call->view, source->inode.id, climbs))
        return error_set_because(call->err, CAIRN_WRONG_STATE, CAIRN_SNAPSHOT_RULE,
                                 "%s cannot be joined to the file: it is in a snapshot",
                                 QUOTED(walk.path));
    TRY(expect_closed_blocks(call, &walk));
    layout_of(&source->inode, &layout);
    if (source->inode.id == file->inode.id)
        return refuse_source(call, &walk, "is that file");
    if (layout.block_count == 0)
        return refuse_source(call, &walk, "is empty");
    if (layout.block_size > file->layout.block_size)
        return refuse_source(call, &walk, "has a larger block size");
    if (file->layout.block_count + layout.block_count > MAX_FILE_BLOCKS)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "the file would have more than the limit of %u blocks", MAX_FILE_BLOCKS);
    block_file_join(file, &layout);
    return 0;
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t left = ((const struct step *)a)->inode.id;
    uint64_t right = ((const struct step *)b)->inode.id;

    return (left > right) - (left < right);
}

static int check_sources(struct block_file *file, struct step *sources, size_t count)
{
    struct effect effect = block_file_effect(file);

    qsort(sources, count, sizeof *sources, compare_ids);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && sources[i].inode.id == sources[i - 1].inode.id)
            return error_set(file->call->err, CAIRN_INVALID_ARGUMENT,
                             "%s is named twice among the sources", QUOTED(sources[i].name));
        effect.removed.bytes += sources[i].inode.length;
        effect.removed.overhead += layout_overhead(&sources[i].inode);
    }
    return plan_check_quotas(file->call, &file->walk, 0, file->walk.count - 1, effect);
}

int plan_concat(struct call *call)
{
    const Pb__ConcatRequest *request = call->request->concat;
    size_t count = request->n_sources;
    struct block_file file;
    struct walk walk;

    TRY(writer_find_file(call, request->path, &walk));
    TRY(expect_closed_blocks(call, &walk));
    if (count == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "there is nothing to join to %s",
                         QUOTED(walk.path));
    if (count > MAX_FILE_BLOCKS || count * walk.count > MAX_CONCAT_LEVELS)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "%zu sources are too many: the limit is %u, with %zu names in all their "
                         "paths",
                         count, MAX_FILE_BLOCKS, MAX_CONCAT_LEVELS);
    struct step *sources = arena_alloc(call->arena, count * sizeof *sources);
    block_file_open(&file, call, &walk);
    for (size_t i = 0, climbs = 0; i < count; i++)
        TRY(take_source(&file, request->sources[i], &sources[i], &climbs));
    TRY(check_sources(&file, sources, count));

    /* The file takes hold of the blocks before the sources let go. */
    file.inode.mtime_ms = call->draft->time_ms;
    file.ignores_quotas = true;
    (void)block_file_save(&file);
    for (size_t i = 0; i < count; i++) {
        Edit__Entry entry = draft_entry(call->draft, walk.steps, walk.count - 1, &sources[i], NULL);
        Edit__Change removal = EDIT__CHANGE__INIT;
        removal.before = &entry;
        draft_add(call->draft, &removal);
    }
    return call_written(call, file.inode.id);
}

int plan_set_replication(struct call *call)
{
    const Pb__SetReplicationRequest *request = call->request->set_replication;
    struct block_file file;
    struct walk walk;

    TRY(replication_check(request->replication, call->err));
    TRY(writer_find_file(call, request->path, &walk));
    block_file_open(&file, call, &walk);
    if (!inode_has_blocks(&file.inode))
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "%s is no file with blocks, so it has no replication", QUOTED(walk.path));
    file.layout.replication = request->replication;
    TRY(block_file_save(&file));
    return call_written(call, file.inode.id);
}
