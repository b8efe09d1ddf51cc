/* Stat, List and Usage. */
#include "proto/message.h"
#include "server/namespace/layout.h"
#include "server/namespace/leases.h"
#include "server/namespace/snapshots.h"
#include "server/namespace/tables.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/locate.h"
#include "server/operations/path.h"
#include "server/operations/subtree.h"

#define DEFAULT_PAGE_ENTRIES 1000U
#define MAX_PAGE_ENTRIES 10000U
#define MAX_PAGE_BYTES MIB
#define ENTRIES_FIELD 1

static bool is_open(struct sight sight, const struct inode *inode)
{
    struct lease lease;

    return inode->type == INODE_FILE && sight.as_of == 0 &&
           lease_get(sight.view, inode->id, &lease);
}

int read_stat(struct call *call)
{
    struct describer describer = {.call = call, .tells_snapshots = true};
    const Pb__Locate *locate = call->request->stat->locate;
    uint32_t rights = call->request->stat->rights;
    struct walk walk;

    if (rights > (MAY_READ | MAY_WRITE | MAY_SEARCH))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "rights are a number from 0 to 7");
    TRY(call_walk_for(call, call->request->stat->path,
                      rights == 0 ? PATH_TO_LINK | PATH_TO_SNAPSHOTS : 0, &walk));
    TRY(walk_expect_found(&walk, call->err));
    if (rights != 0)
        TRY(call_require(call, &walk, rights));
    const struct inode *inode = &walk_last(&walk)->inode;
    Pb__Inode *result = call_result(call);
    describe(&describer, walk.sight, inode, result);
    result->txid = call_last_change(call, &walk);
    result->is_open = is_open(walk.sight, inode);
    if (locate == NULL || inode->type != INODE_FILE)
        return 0;
    TRY(call_require(call, &walk, MAY_READ));
    return inode_has_blocks(inode)
               ? locate_blocks(call, walk.sight, inode, locate, result, &(size_t){0})
               : 0;
}

struct page {
    struct describer describer;
    Pb__Listing *listing;
    size_t count, bytes, replicas;
    struct buffer packed; /* The entries, if they go neither to the listing nor to a packer. */
};

static void pack_entry(struct page *page, struct sight sight, struct bytes name,
                       const struct inode *inode)
{
    struct entry_packer *packer = page->describer.call->packer;
    Pb__Inode entry = PB__INODE__INIT;

    entry.name = to_pb(name);
    size_t bytes = name.size + describe(&page->describer, sight, inode, &entry);
    page->bytes += bytes;
    if (packer != NULL)
        packer->pack(packer, &entry);
    else /* `bytes` has all of its strings, and each field takes a tag and a number. */
        message_pack_small_field(&page->packed, ENTRIES_FIELD, &entry.base,
                                 bytes + 2 * VARINT_MAX_SIZE * pb__inode__descriptor.n_fields);
}

static int append_entry(struct page *page, struct sight sight, struct bytes name,
                        const struct inode *inode)
{
    struct call *call = page->describer.call;
    const Pb__Locate *locate = call->request->list->locate;
    Pb__Listing *listing = page->listing;
    Pb__Inode *entry =
        call_append(call, &pb__inode__descriptor, &listing->entries, &listing->n_entries);

    entry->name = to_pb(name);
    page->bytes += name.size + describe(&page->describer, sight, inode, entry);
    if (locate == NULL || !inode_has_blocks(inode) ||
        !user_may(call->user, sight.view, inode, MAY_READ))
        return 0;
    entry->is_open = is_open(sight, inode);
    TRY(locate_blocks(call, sight, inode, locate, entry, &page->replicas));
    /* A file whose blocks are cut short gets the next page to itself. */
    if (entry->blocks->more && listing->n_entries > 1) {
        listing->n_entries--;
        listing->more = true;
    }
    return 0;
}

static int add_entry(struct page *page, struct sight sight, struct bytes name,
                     const struct inode *inode)
{
    const struct call *call = page->describer.call;

    page->count++;
    if (call->packer == NULL && (call->is_shown || call->request->list->locate != NULL))
        return append_entry(page, sight, name, inode);
    pack_entry(page, sight, name, inode);
    return 0;
}

static int add_row(struct page *page, const struct walk *walk, const struct row *row)
{
    struct call *call = page->describer.call;
    uint64_t id = walk_last(walk)->inode.id;
    struct bytes name = entry_key_name(row->key, arena_alloc(call->arena, row->key.size));
    struct inode inode;

    if (walk_is_at_snapshots(walk)) {
        struct snapshot snapshot = snapshot_decode(id, row);
        return add_entry(page, (struct sight){call->view, snapshot.txid}, name, &snapshot.root);
    }
    return inode_decode(call->view, id, row, &inode) ? add_entry(page, walk->sight, name, &inode)
                                                     : 0;
}

/* In a snapshot, any number of newer names may lie before the next entry. Stepping over them takes
 * slices, which need no pin because the snapshot does not change. */
static int fill_page(struct page *page, const struct walk *walk, struct name_scan *scan,
                     size_t limit)
{
    struct call *call = page->describer.call;
    struct key name;
    struct row row;

    for (enum finding found; (found = name_scan_next(scan, &row)) != FOUND_END;) {
        if (found == FOUND_ROW && page->count < limit && page->bytes < MAX_PAGE_BYTES &&
            page->replicas < REPLY_REPLICAS) {
            TRY(add_row(page, walk, &row));
        } else if (found == FOUND_GAP && call->budget > 0) {
            call->budget--;
        } else if (page->count > 0) {
            page->listing->more = true;
            break;
        } else {
            tour_begin(&call->task->tour, entry_key_name(row.key, name.data));
            call->task->txid = walk->sight.as_of;
            return CALL_AGAIN;
        }
    }
    return 0;
}

int read_list(struct call *call)
{
    const Pb__ListRequest *request = call->request->list;
    struct bytes after = from_pb(request->start_after);
    struct page page = {.describer = {.call = call, .tells_snapshots = true}};
    struct name_scan scan;
    struct walk walk;

    TRY(name_check(after, call->err));
    TRY(call_walk_for(call, request->path, PATH_TO_SNAPSHOTS, &walk));
    TRY(walk_expect_found(&walk, call->err));
    const struct inode *inode = &walk_last(&walk)->inode;
    page.listing = call_result(call);
    if (inode->type != INODE_DIRECTORY) {
        page.listing->total = 1;
        return append_entry(&page, walk.sight, bytes_of(NULL, 0), inode);
    }
    if (!call->is_from_hadoop || !walk_is_at_snapshots(&walk))
        TRY(call_require(call, &walk, MAY_READ | MAY_SEARCH));
    struct directory directory = directory_get(walk.sight, inode->id);
    page.listing->total = walk_is_at_snapshots(&walk) ? directory.snapshots : directory.children;

    if (call->task->txid != 0 && call->task->txid == walk.sight.as_of)
        after = buffer_bytes(&call->task->tour.path);
    name_scan_open(&scan, walk.sight, walk_is_at_snapshots(&walk) ? TABLE_SNAPSHOTS : TABLE_ENTRIES,
                   inode->id, after);
    int rc = fill_page(&page, &walk, &scan,
                       request->limit == 0 ? DEFAULT_PAGE_ENTRIES
                                           : MIN(request->limit, MAX_PAGE_ENTRIES));
    name_scan_close(&scan);
    message_attach(&page.listing->base, arena_copy(call->arena, buffer_bytes(&page.packed)),
                   call->arena);
    buffer_free(&page.packed);
    return rc;
}

int read_usage(struct call *call)
{
    struct directory directory = {0};
    struct walk walk;

    TRY(call_walk_for(call, call->request->usage->path, PATH_TO_LINK, &walk));
    TRY(walk_expect_found(&walk, call->err));
    const struct inode *inode = &walk_last(&walk)->inode;
    TRY(subtree_require(call, walk.sight, inode, walk.path, DEMAND_READ));
    if (inode->type == INODE_DIRECTORY)
        directory = directory_get(walk.sight, inode->id);

    struct totals totals = totals_of(inode, &directory);
    Pb__Totals *result = call_result(call);
    result->files = totals.files;
    result->directories = totals.directories;
    result->bytes = totals.bytes;
    result->space = totals_space(totals);
    if (directory.max_names != 0 || directory.max_bytes != 0)
        result->quota = describe_quota(call, directory.max_names, directory.max_bytes);
    return 0;
}
