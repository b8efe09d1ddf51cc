/* What has changed in a directory between two of its snapshots.
 *
 * The tour goes through the newer tree, into the directories that the older one has too, and looks
 * only at the names that the history has. Its path is relative to the directory. */
#include "base/text.h"
#include "proto/message.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/snapshots.h"
#include "server/operations/subtree.h"

#define NAME_COST 16
#define LEVEL_COST 4
#define BYTES_PER_COST 64

struct diff {
    struct call *call;
    struct tour *tour;
    uint64_t root_id;
    struct sight from, to;
    Pb__Differences *page;
};

static ProtobufCBinaryData relative(struct call *call, struct bytes path)
{
    spend(&call->budget, path.size / BYTES_PER_COST);
    return to_pb(arena_copy(call->arena, bytes_after(path, MIN(path.size, 1))));
}

static void report(struct diff *diff, Pb__Difference__Kind kind, struct bytes path,
                   struct bytes old_path)
{
    Pb__Difference *difference = call_append(diff->call, &pb__difference__descriptor,
                                             &diff->page->differences, &diff->page->n_differences);

    difference->kind = kind;
    difference->path = relative(diff->call, path);
    difference->old_path = relative(diff->call, old_path);
}

static void report_here(struct diff *diff, Pb__Difference__Kind kind)
{
    report(diff, kind, buffer_bytes(&diff->tour->path), bytes_of(NULL, 0));
}

/* For one inode at two times. */
static void compare(struct diff *diff, const struct inode *old, const struct inode *new)
{
    struct inode before = inode_with_mtime(diff->call, diff->from, old);
    struct inode after = inode_with_mtime(diff->call, diff->to, new);
    bool is_directory = new->type == INODE_DIRECTORY;
    struct directory later =
        is_directory ? directory_get(diff->to, new->id) : (struct directory){0};

    if (!inodes_match(&before, &after) ||
        (is_directory && directory_get(diff->from, old->id).children != later.children))
        report_here(diff, PB__DIFFERENCE__KIND__MODIFIED);
    if (is_directory)
        tour_enter_changes(diff->tour, new, &later, diff->from.as_of);
}

static bool locate(const struct diff *diff, struct sight sight, uint64_t id, struct bytes *path)
{
    struct call *call = diff->call;
    struct walker walker = call_walker(call);
    size_t levels = call->levels;
    bool is_within = spell_path(&walker, sight, diff->root_id, id, path);

    spend(&call->budget, (call->levels - levels) * LEVEL_COST);
    return is_within;
}

/* Does the tour come to the directory that this inode is in at the newer time? It does if the older
 * tree has every directory on the way. One that has not moved is there if its parent is. */
static bool is_toured(const struct diff *diff, uint64_t id)
{
    struct place now;
    struct place then;
    struct bytes path;

    if (!inode_get_place(diff->to, id, &now))
        return false;
    for (id = now.directory_id; id != diff->root_id; id = now.directory_id)
        if (!inode_get_place(diff->to, id, &now) || !inode_get_place(diff->from, id, &then) ||
            (then.directory_id != now.directory_id && !locate(diff, diff->from, id, &path)))
            return false;
    return true;
}

/* A rename is reported where it arrives, unless that is below a directory reported as created. */
static void report_departure(struct diff *diff, const struct inode *old)
{
    struct bytes new_path;
    struct bytes old_path;

    if (!locate(diff, diff->to, old->id, &new_path))
        report_here(diff, PB__DIFFERENCE__KIND__DELETED);
    else if (!is_toured(diff, old->id) && locate(diff, diff->from, old->id, &old_path))
        report(diff, PB__DIFFERENCE__KIND__RENAMED, new_path, old_path);
}

static void report_arrival(struct diff *diff, const struct inode *new)
{
    struct bytes old_path;
    struct place place;
    struct inode old;

    if (!locate(diff, diff->from, new->id, &old_path) ||
        !inode_get_place(diff->from, new->id, &place) || !inode_get(diff->from, place, &old)) {
        report_here(diff, PB__DIFFERENCE__KIND__CREATED);
        return;
    }
    report(diff, PB__DIFFERENCE__KIND__RENAMED, buffer_bytes(&diff->tour->path), old_path);
    compare(diff, &old, new);
}

static int visit(void *context, struct bytes name, const struct inode *unknown)
{
    struct diff *diff = context;
    struct place place = {tour_level(diff->tour)->directory.id, name};
    struct inode old;
    struct inode new;
    bool was = inode_get(diff->from, place, &old);
    bool is = inode_get(diff->to, place, &new);

    (void)unknown;
    spend(&diff->call->budget, NAME_COST);
    if (was && is && old.id == new.id) {
        compare(diff, &old, &new);
        return 0;
    }
    if (was)
        report_departure(diff, &old);
    if (is)
        report_arrival(diff, &new);
    return 0;
}

int scan_diff(struct call *call)
{
    const Pb__DiffSnapshotsRequest *request = call->request->diff_snapshots;
    struct task *task = call->task;
    struct snapshot from;
    struct walk walk;

    TRY(call_pin(call));
    TRY(snapshots_find_directory(call, request->path, &walk));
    TRY(call_require(call, &walk, MAY_READ | MAY_SEARCH));
    struct snapshot to = {.root = walk_last(&walk)->inode};
    TRY(snapshots_find(call, &walk, from_pb(request->from), &from));
    if (request->to.len > 0)
        TRY(snapshots_find(call, &walk, from_pb(request->to), &to));
    if (to.txid != 0 && to.txid < from.txid)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "the snapshot %s is older than %s; name the older one first",
                         QUOTED(from_pb(request->to)), QUOTED(from_pb(request->from)));

    struct diff diff = {call,
                        &task->tour,
                        from.root.id,
                        {call->view, from.txid},
                        {call->view, to.txid},
                        call_result(call)};
    if (task->stage == 0) {
        TRY(subtree_require(call, diff.from, &from.root, walk.path, DEMAND_READ));
        TRY(subtree_require(call, diff.to, &to.root, walk.path, DEMAND_READ));
        task->stage++;
        tour_begin(diff.tour, bytes_of(NULL, 0));
        compare(&diff, &from.root, &to.root);
    }
    struct itinerary itinerary = {.sight = diff.to,
                                  .span = {from.txid, to.txid != 0 ? to.txid : UINT64_MAX},
                                  .context = &diff,
                                  .visit = visit};
    TRY(tour_run(diff.tour, &itinerary, &call->budget));
    diff.page->more = !tour_is_over(diff.tour);
    diff.page->txid = call->view.txid;
    return call_end_page(call, diff.page->n_differences == 0, !diff.page->more);
}
