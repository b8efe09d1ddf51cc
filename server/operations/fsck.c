/* Checking files' blocks against their replicas, and the two lists that need no scan for it. */
#include "proto/message.h"
#include "server/datanodes/commands.h"
#include "server/datanodes/healer.h"
#include "server/namespace/layout.h"
#include "server/namespace/leases.h"
#include "server/operations/datanode_status.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"

#define BLOCK_COST 3
#define LIST_PAGE_ITEMS 100

/* Those that a page names. */
#define NOTABLE_TROUBLES \
    (TROUBLE(MISSING) | TROUBLE(CORRUPT) | TROUBLE(UNDER_REPLICATED) | TROUBLE(MISPLACED))

/* Looking at one block after another, for one slice. */
struct checker {
    struct call *call;
    struct takers takers;
    struct assessment assessment; /* Of the block in hand. */

    /* The file that was last looked up by its id. */
    uint64_t file_id;
    struct bytes file_path; /* Empty if it is not in the live tree. */
    struct extents file_blocks;
};

static struct checker *checker_new(struct call *call)
{
    struct checker *checker = ARENA_NEW(call->arena, struct checker);

    checker->call = call;
    checker->takers = takers_of(call->datanodes);
    checker->file_id = 0;
    return checker;
}

static unsigned check(struct checker *checker, const struct block *block)
{
    spend(&checker->call->budget, BLOCK_COST);
    assess(checker->call->datanodes, checker->takers, block, &checker->assessment);
    return checker->assessment.troubles;
}

static void describe_block(struct checker *checker, const struct block *block, struct bytes path,
                           Pb__TroubledBlock *out)
{
    const struct assessment *assessment = &checker->assessment;

    out->path = call_copy_to_page(checker->call, path);
    out->inode_id = block->file_id;
    out->id = block->id;
    out->length = block->length;
    out->replication = block->replication;
    out->good_replicas = assessment->good;
    out->leaving_replicas = assessment->leaving;
    out->corrupt_replicas = assessment->corrupt;
    out->is_open = block_is_open(block);
    out->is_missing = (assessment->troubles & TROUBLE(MISSING)) != 0;
    out->is_under_replicated = (assessment->troubles & TROUBLE(UNDER_REPLICATED)) != 0;
    out->is_misplaced = (assessment->troubles & TROUBLE(MISPLACED)) != 0;
}

static void describe_open_file(struct call *call, struct bytes path, uint64_t id,
                               const struct lease *lease, Pb__OpenFile *out)
{
    out->path = call_copy_to_page(call, path);
    out->inode_id = id;
    out->user = call_copy_to_page(call, lease->holder.user);
    out->holder = call_copy_to_page(call, lease->holder.name);
}

/* It asks for no rights. Returns false if the inode is not in the live tree. */
static bool find_live(struct call *call, uint64_t id, struct bytes *path, struct inode *inode)
{
    struct walker walker = call_walker(call);
    size_t levels_before = call->levels;
    bool is_live = spell_path(&walker, present(call->view), ROOT_ID, id, path) &&
                   inode_get_by_id(present(call->view), id, inode);

    spend(&call->budget, 2 + call->levels - levels_before);
    return is_live;
}

/* Does the block's file still list it, in the live tree? Sets `file_path` either way. */
static bool is_in_live_file(struct checker *checker, const struct block *block)
{
    struct call *call = checker->call;
    struct inode file;

    if (checker->file_id != block->file_id) {
        checker->file_id = block->file_id;
        checker->file_blocks.count = 0;
        if (find_live(call, block->file_id, &checker->file_path, &file))
            checker->file_blocks = layout_read(call->view, &file, 0, UINT64_MAX, call->arena);
        else
            checker->file_path = bytes_of(NULL, 0);
    }
    spend(&call->budget, checker->file_blocks.count / PAGE_BLOCKS);
    for (size_t i = 0; i < checker->file_blocks.count; i++)
        if (checker->file_blocks.items[i].block_id == block->id)
            return true;
    return false;
}

/* The scan. It goes through the tree, and then, for what is in no tree, through the index. */

struct tally {
    uint64_t blocks, bytes;
};

struct progress {
    uint64_t files;
    struct tally in_tree, in_index;
    struct troubles troubles;
    uint64_t file_id, page_id; /* Of the file that the tour is at, and its next page if not 0. */
    bool goes_through_index;
    uint64_t next_block_id;
};

struct inspection {
    struct call *call;
    struct checker *checker;
    struct sight sight;
    struct progress *progress;
    Pb__CheckedBlocks *page;
};

/* Returns NULL unless the page names the block. */
static Pb__TroubledBlock *note_troubles(struct inspection *inspection, const struct block *block,
                                        struct bytes path)
{
    unsigned troubles = inspection->checker->assessment.troubles;
    Pb__CheckedBlocks *page = inspection->page;

    troubles_count(&inspection->progress->troubles, troubles, 1);
    if ((troubles & NOTABLE_TROUBLES) == 0)
        return NULL;
    Pb__TroubledBlock *out = call_append(inspection->call, &pb__troubled_block__descriptor,
                                         &page->troubled, &page->n_troubled);
    describe_block(inspection->checker, block, path, out);
    return out;
}

static void check_run(struct inspection *inspection, const struct block_run *run)
{
    struct call *call = inspection->call;
    struct progress *progress = inspection->progress;
    struct block block;

    for (size_t i = 0; i < run->count; i++) {
        if (!block_get_listed(call->view, run->extents[i].block_id, &block))
            continue;
        block.file_id = progress->file_id; /* Another file may list it too. */
        progress->in_tree.blocks++;
        progress->in_tree.bytes += block.length;
        (void)check(inspection->checker, &block);
        (void)note_troubles(inspection, &block, buffer_bytes(&call->task->tour.path));
    }
    progress->page_id = run->previous_page_id;
}

static void check_earlier_pages(struct inspection *inspection)
{
    struct block_page page;

    while (inspection->progress->page_id != 0 && inspection->call->budget > 0) {
        (void)block_page_get(inspection->call->view, inspection->progress->page_id, &page);
        check_run(inspection, &page.run);
    }
}

static void check_file(struct inspection *inspection, const struct inode *file)
{
    struct call *call = inspection->call;
    Pb__CheckedBlocks *page = inspection->page;
    struct layout layout;
    struct lease lease;

    if (inspection->sight.as_of == 0 && lease_get(call->view, file->id, &lease))
        describe_open_file(
            call, buffer_bytes(&call->task->tour.path), file->id, &lease,
            call_append(call, &pb__open_file__descriptor, &page->open_files, &page->n_open_files));
    layout_of(file, &layout);
    inspection->progress->files++;
    inspection->progress->file_id = file->id;
    check_run(inspection, &layout.tail);
    check_earlier_pages(inspection);
}

static int visit(void *context, struct bytes name, const struct inode *inode)
{
    struct inspection *inspection = context;
    Pb__CheckedBlocks *page = inspection->page;

    (void)name;
    if (inode_has_blocks(inode))
        check_file(inspection, inode);
    else if (inode->type == INODE_DIRECTORY)
        call_enter_if_allowed(inspection->call, inode, &page->denied, &page->n_denied);
    return 0;
}

static void check_retained(struct inspection *inspection, const struct block *block)
{
    struct checker *checker = inspection->checker;

    inspection->progress->in_index.blocks++;
    inspection->progress->in_index.bytes += block->length;
    if (check(checker, block) == 0 || is_in_live_file(checker, block))
        return;
    Pb__TroubledBlock *out = note_troubles(inspection, block, checker->file_path);
    if (out != NULL)
        out->is_retained = true;
}

static void check_index(struct inspection *inspection)
{
    struct progress *progress = inspection->progress;
    struct block block;
    struct scan scan;

    block_scan_open(&scan, inspection->call->view, progress->next_block_id);
    while (progress->goes_through_index && inspection->call->budget > 0) {
        progress->goes_through_index = block_scan_next(&scan, &block);
        if (progress->goes_through_index) {
            check_retained(inspection, &block);
            progress->next_block_id = block.id + 1;
        }
    }
    scan_close(&scan);
}

static int end_page(struct inspection *inspection)
{
    struct call *call = inspection->call;
    const struct progress *progress = inspection->progress;
    const struct tally *tree = &progress->in_tree;
    Pb__CheckedBlocks *page = inspection->page;

    page->more =
        !tour_is_over(&call->task->tour) || progress->page_id != 0 || progress->goes_through_index;
    page->txid = call->view.txid;
    page->files = progress->files;
    page->blocks = tree->blocks;
    page->bytes = tree->bytes;
    page->retained_blocks = MAX(progress->in_index.blocks, tree->blocks) - tree->blocks;
    page->retained_bytes = MAX(progress->in_index.bytes, tree->bytes) - tree->bytes;
    page->troubles = troubles_describe(call, &progress->troubles);
    return call_end_page(call, page->n_troubled + page->n_open_files + page->n_denied == 0,
                         !page->more);
}

int scan_check_blocks(struct call *call)
{
    struct task *task = call->task;
    struct walk walk;

    if (!datanodes_are_heard(call->datanodes))
        return error_set_because(call->err, CAIRN_UNAVAILABLE, CAIRN_NOT_REPLICATED,
                                 "the DataNodes have not yet had time to report their blocks");
    TRY(call_pin(call));
    TRY(call_find(call, call->request->check_blocks->path, &walk));
    if (walk_is_at_snapshots(&walk))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "name one snapshot to check, not " SNAPSHOTS_NAME " itself");
    struct inspection inspection = {call, checker_new(call), walk.sight, task->notes,
                                    call_result(call)};
    struct itinerary itinerary = {.sight = walk.sight, .context = &inspection, .visit = visit};

    if (task->notes == NULL) {
        task->notes = inspection.progress = must_calloc(1, sizeof *inspection.progress);
        inspection.progress->goes_through_index = walk.count == 1 && call->user->is_superuser;
        tour_begin(&task->tour, walk.path);
        (void)visit(&inspection, walk_last(&walk)->name, &walk_last(&walk)->inode);
    }
    /* Each of these three leaves no budget unless it has finished. */
    check_earlier_pages(&inspection);
    if (call->budget > 0)
        TRY(tour_run(&task->tour, &itinerary, &call->budget));
    check_index(&inspection);
    return end_page(&inspection);
}

/* The lists */

static int check_list(struct call *call, const char *deed, struct bytes *top)
{
    TRY(call_require_superuser(call, deed));
    return path_check(top, call->err);
}

int read_missing_blocks(struct call *call)
{
    const Pb__ListMissingBlocksRequest *request = call->request->list_missing_blocks;
    const struct healer *healer = datanodes_healer(call->datanodes);
    struct bytes top = from_pb(request->path);
    uint64_t ids[LIST_PAGE_ITEMS];
    struct block block;

    TRY(check_list(call, "list missing blocks", &top));
    if (!healer_figures(healer).has_surveyed)
        return error_set(call->err, CAIRN_UNAVAILABLE,
                         "this node is not active, or has not yet looked at every block");
    struct checker *checker = checker_new(call);
    Pb__MissingBlocks *page = call_result(call);
    size_t count = healer_list_missing(healer, request->start_after, ids, COUNT_OF(ids));
    size_t done = 0;

    for (; done < count && call->budget > 0; done++) {
        if (!block_get(call->view, ids[done], &block) ||
            (check(checker, &block) & TROUBLE(MISSING)) == 0)
            continue;
        bool is_retained = !is_in_live_file(checker, &block);
        if (top.size > 0 && !path_is_within(checker->file_path, top))
            continue;
        Pb__TroubledBlock *out =
            call_append(call, &pb__troubled_block__descriptor, &page->blocks, &page->n_blocks);
        describe_block(checker, &block, checker->file_path, out);
        out->is_retained = is_retained;
    }
    if (done > 0 && (done < count || count == COUNT_OF(ids)))
        page->resume = ids[done - 1];
    return 0;
}

static bool holds_up_a_departure(struct checker *checker, const struct inode *file)
{
    const struct locations *replicas = &checker->assessment.replicas;
    struct layout layout;
    struct block block;

    layout_of(file, &layout);
    if (!layout.is_writing ||
        !block_get(checker->call->view, layout_last(&layout)->block_id, &block))
        return false;
    (void)check(checker, &block);
    for (size_t i = 0; i < replicas->count; i++)
        if (replicas->items[i].volume->datanode->service == DECOMMISSIONING)
            return true;
    return false;
}

int read_open_files(struct call *call)
{
    const Pb__ListOpenFilesRequest *request = call->request->list_open_files;
    struct bytes top = from_pb(request->path);
    struct lease lease;
    struct bytes path;
    struct inode file;

    TRY(check_list(call, "list open files", &top));
    struct checker *checker = checker_new(call);
    Pb__OpenFiles *page = call_result(call);

    for (uint64_t id = MIN(request->start_after, MAX_INODE_ID) + 1;
         lease_find(call->view, &id, &lease); id++) {
        if (call->budget == 0) {
            page->resume = id - 1;
            break;
        }
        if (find_live(call, id, &path, &file) && path_is_within(path, top) &&
            (!request->blocking_decommission || holds_up_a_departure(checker, &file)))
            describe_open_file(
                call, path, id, &lease,
                call_append(call, &pb__open_file__descriptor, &page->files, &page->n_files));
    }
    return 0;
}
