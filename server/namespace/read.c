#include "proto/message.h"
#include "server/namespace/handlers.h"
#include "server/namespace/path.h"

#define DEFAULT_PAGE_ENTRIES 1000U
#define MAX_PAGE_ENTRIES 10000U
#define MAX_PAGE_BYTES MIB
#define ENTRY_OVERHEAD_BYTES 48

static void describe(struct view view, const struct inode *inode, const struct access *access,
                     Pb__Inode *out)
{
    out->id = inode->id;
    out->type = (Pb__InodeType)inode->type;
    out->mode = access->mode;
    out->owner = to_pb(access->owner);
    out->group = to_pb(access->group);
    out->mtime_ms = inode->mtime_ms;
    out->atime_ms = inode->atime_ms;
    out->length = inode->length;
    if (inode->type == INODE_DIRECTORY) {
        struct directory directory = directory_get(view, inode->id);
        out->mtime_ms = directory.mtime_ms;
        out->children = directory.children;
    } else {
        *(inode->type == INODE_FILE ? &out->content : &out->target) = to_pb(inode->data);
    }
}

static void describe_last(struct view view, const struct walk *walk, Pb__Inode *out)
{
    const struct inode *inode = &walk_last(walk)->inode;
    struct access access = access_get(view, inode->access_id);

    describe(view, inode, &access, out);
}

int read_stat(struct call *call)
{
    struct walk walk;

    TRY(call_find(call, call->request->stat->path, &walk));
    describe_last(call->view, &walk, call_result(call));
    return 0;
}

static Pb__Inode *add_entry(struct call *call, Pb__Listing *listing)
{
    Pb__Inode *entry = ARENA_NEW(call->arena, Pb__Inode);

    pb__inode__init(entry);
    listing->entries[listing->n_entries++] = entry;
    return entry;
}

static void list_page(struct call *call, struct entry_scan *scan, size_t limit,
                      Pb__Listing *listing)
{
    struct access access = {0};
    uint64_t access_id = UINT64_MAX;
    size_t page_bytes = 0;
    struct bytes name;
    struct inode inode;

    while (entry_scan_next(scan, &name, &inode)) {
        listing->more = listing->n_entries == limit || page_bytes >= MAX_PAGE_BYTES;
        if (listing->more)
            break;
        if (inode.access_id != access_id)
            access = access_get(call->view, inode.access_id);
        access_id = inode.access_id;

        Pb__Inode *entry = add_entry(call, listing);
        entry->name = to_pb(arena_copy(call->arena, name));
        describe(call->view, &inode, &access, entry);
        page_bytes += ENTRY_OVERHEAD_BYTES + name.size + inode.data.size + access.owner.size +
                      access.group.size;
    }
}

int read_list(struct call *call)
{
    const Pb__ListRequest *request = call->request->list;
    size_t limit =
        request->limit == 0 ? DEFAULT_PAGE_ENTRIES : MIN(request->limit, MAX_PAGE_ENTRIES);
    struct entry_scan scan;
    struct walk walk;

    TRY(name_check(from_pb(request->start_after), call->err));
    TRY(call_find(call, request->path, &walk));
    Pb__Listing *listing = call_result(call);
    listing->entries = (Pb__Inode **)arena_alloc(call->arena, limit * sizeof(Pb__Inode *));
    if (walk_last(&walk)->inode.type != INODE_DIRECTORY) {
        describe_last(call->view, &walk, add_entry(call, listing));
        return 0;
    }
    entry_scan_open(&scan, call->view, walk_last(&walk)->inode.id, from_pb(request->start_after));
    list_page(call, &scan, limit, listing);
    entry_scan_close(&scan);
    return 0;
}

int read_usage(struct call *call)
{
    struct directory directory = {0};
    struct walk walk;

    TRY(call_find(call, call->request->usage->path, &walk));
    const struct inode *inode = &walk_last(&walk)->inode;
    if (inode->type == INODE_DIRECTORY)
        directory = directory_get(call->view, inode->id);

    struct totals totals = totals_of(inode, &directory);
    Pb__Totals *result = call_result(call);
    result->files = totals.files;
    result->directories = totals.directories;
    result->bytes = totals.bytes;
    return 0;
}
