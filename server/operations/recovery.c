#include "server/operations/recovery.h"

#include <inttypes.h>

#include "server/datanodes/orphans.h"
#include "server/namespace/apply_blocks.h"
#include "server/namespace/tables.h"
#include "server/operations/handlers.h"
#include "server/operations/writers.h"

#define RECOVERY_HOLDER "recovery"

#define MARKS 3U
#define MARK_BITS 21U
#define MARK_MASK (((uint64_t)1 << MARK_BITS) - 1)

/* Never 0. */
static uint64_t mark_of(const struct datanode *datanode)
{
    return 1 + key_hash(TABLE_BLOCKS, bytes_of_string(datanode->address.uuid)) % MARK_MASK;
}

uint64_t recovery_mark_pipeline(struct volume *const *volumes, size_t count)
{
    uint64_t marks = 0;

    for (size_t i = 0; i < MIN(count, MARKS); i++)
        marks = marks << MARK_BITS | mark_of(volumes[i]->datanode);
    return marks;
}

/* A writer is told that bytes are safe once all of its pipeline has them. So the reports show that
 * there were none only if one is from that pipeline, which this node may never have heard of. A
 * silent DataNode's report may be from before the block. */
static bool is_known_to_be_empty(const struct datanodes *datanodes, const struct block *block)
{
    if (block->length > 0 || datanodes_recovery_prospect(datanodes, block) != RECOVERY_POINTLESS)
        return false;
    FOR_EACH_DATANODE (datanodes, datanode)
        for (uint64_t marks = block->pipeline; marks != 0; marks >>= MARK_BITS)
            if (datanode->liveness == DATANODE_LIVE && mark_of(datanode) == (marks & MARK_MASK))
                return true;
    return block->pipeline == 0;
}

int recovery_close(struct block_file *file)
{
    file->layout.is_writing = false;
    file->layout.uncut = 0;
    file->is_closing = true;
    file->inode.mtime_ms = file->call->draft->time_ms;
    TRY(block_file_save(file));
    writer_end_any_lease(file->call, file->inode.id);
    return 0;
}

int recovery_begin(struct block_file *file, struct block *last)
{
    struct draft *draft = file->call->draft;
    struct bytes user = draft->user;

    block_begin_recovery(&file->call->namespace->blocks, last);
    block_file_set(file, last);
    file->layout.is_writing = true;
    TRY(block_file_save(file));
    draft_set_author(draft, bytes_of(NULL, 0), draft->time_ms);
    writer_change_lease(draft, EDIT__KIND__OPEN_LEASE, file->inode.id,
                        bytes_of_string(RECOVERY_HOLDER));
    draft_set_author(draft, user, draft->time_ms);
    return 0;
}

/* Its length is known, so the file need not wait for a replica. Without one the block is missing.
 */
static void complete_anyway(struct block_file *file, size_t back)
{
    struct block block;

    if (block_file_get(file, back, &block) && block.state == BLOCK_COMMITTED) {
        block.state = BLOCK_COMPLETE;
        block_file_set(file, &block);
    }
}

/* Neither kind of end may be refused: the bytes are there, whatever a quota says. */
static void close_for_good(struct block_file *file)
{
    file->ignores_quotas = true;
    complete_anyway(file, 1);
    complete_anyway(file, 0);
    (void)recovery_close(file);
    file->ignores_quotas = false;
}

bool recovery_take_over(struct block_file *file)
{
    const struct datanodes *datanodes = file->call->datanodes;
    struct block last;

    if (file->layout.is_writing && block_file_get(file, 0, &last)) {
        if (!is_known_to_be_empty(datanodes, &last)) {
            /* It takes no more space than it did. */
            if (datanodes_recovery_is_due(datanodes, &last))
                (void)recovery_begin(file, &last);
            return false;
        }
        (void)block_file_pop(file);
    }
    close_for_good(file);
    return true;
}

bool recovery_is_stranded(const struct block_file *file, struct block *last)
{
    return file->layout.is_writing && block_file_get(file, 0, last) &&
           datanodes_is_stranded(file->call->datanodes, last);
}

/* A file may end within a block, so a truncation needs no DataNode, and the replicas stay good. */
void recovery_give_up(struct block_file *file, struct block *last)
{
    if (last->source_id != 0 && last->source_id != last->id) {
        layout_last(&file->layout)->block_id = last->source_id;
    } else if (last->length == 0) {
        (void)block_file_pop(file);
    } else {
        last->length += file->layout.uncut;
        last->state = BLOCK_COMPLETE;
        block_file_set(file, last);
    }
    close_for_good(file);
}

/* A DataNode that made a copy names the original, which is labelled with the copy's file. */
static int find_recovering(struct call *call, const struct block *named, struct block_file *file,
                           struct block *last, bool *is_recovering)
{
    struct walker walker = call_walker(call);
    struct walk walk;

    TRY(walk_to_id(&walker, named->file_id, &walk, call->err));
    TRY(call_check_writable(call, &walk));
    block_file_open(file, call, &walk);
    *is_recovering = file->layout.is_writing && block_file_get(file, 0, last) &&
                     (last->id == named->id || last->source_id == named->id);
    return 0;
}

static int check_outcome(struct call *call, const struct block *block)
{
    const Pb__EndRecoveryRequest *request = call->request->end_recovery;
    const Pb__Block *outcome = request->block;

    if (block->state != BLOCK_RECOVERING || block->recovery_stamp != outcome->stamp)
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "block %" PRIu64 " is not being recovered with the stamp %" PRIu64,
                         outcome->id, outcome->stamp);
    if (!request->discard || block->length == 0)
        return 0;
    datanodes_note_fruitless(call->datanodes, block->id);
    return error_set(call->err, CAIRN_WRONG_STATE,
                     "block %" PRIu64 " is known to have %" PRIu64
                     " bytes, so it is kept until a replica is found",
                     outcome->id, block->length);
}

int plan_end_recovery(struct call *call)
{
    const Pb__EndRecoveryRequest *request = call->request->end_recovery;
    const Pb__Block *outcome = request->block;
    struct block_file file;
    struct block named;
    struct block last;
    bool is_recovering;

    TRY(call_require_superuser(call, "end a block's recovery"));
    TRY(writer_check_block(outcome, call->err));
    if (!block_get(call->view, outcome->id, &named))
        return request->discard ? call_written(call, 0)
                                : error_set(call->err, CAIRN_WRONG_STATE,
                                            "there is no block %" PRIu64, outcome->id);
    if (block_is_orphan(call->view, &named)) {
        TRY(check_outcome(call, &named));
        orphan_close(call->draft, named, outcome->stamp, outcome->length);
        return call_written(call, 0);
    }
    TRY(find_recovering(call, &named, &file, &last, &is_recovering));
    if (!is_recovering)
        return call_written(call, file.inode.id);
    TRY(check_outcome(call, &last));

    if (request->discard) {
        (void)block_file_pop(&file);
    } else {
        block_file_resize(&file, &last, outcome->length);
        last.stamp = outcome->stamp;
        last.state = BLOCK_COMPLETE;
        block_file_set(&file, &last);
    }
    close_for_good(&file);
    return call_written(call, file.inode.id);
}
