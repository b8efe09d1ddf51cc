/* What has changed in a directory between two of its snapshots.
 *
 * The tour goes through the newer tree, into the directories that the older one has too, and looks
 * only at the names that the history has. Its path is relative to the directory.
 *
 * HDFS goes through the older tree instead. For its kind of report the two change places, so that
 * "newer" below means older, and what is found is inverted as need be. */
#include "base/text.h"
#include "proto/message.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"
#include "server/operations/snapshots.h"
#include "server/operations/subtree.h"

#define NAME_COST 16
#define LEVEL_COST 4

#define KIND(name) PB__DIFFERENCE__KIND__##name

struct diff {
    struct call *call;
    struct tour *tour;
    uint64_t root_id;
    struct sight from, to;
    struct span span;
    bool as_hdfs, is_inverted;
    Pb__Differences *page;
};

static ProtobufCBinaryData relative(struct call *call, struct bytes path)
{
    spend(&call->budget, path.size / PAGE_BYTES_PER_COST);
    return to_pb(arena_copy(call->arena, bytes_after(path, MIN(path.size, 1))));
}

static void report(struct diff *diff, Pb__Difference__Kind kind, struct bytes path,
                   struct bytes old_path)
{
    Pb__Difference *difference = call_append(diff->call, &pb__difference__descriptor,
                                             &diff->page->differences, &diff->page->n_differences);
    bool swaps_paths = diff->is_inverted && kind == KIND(RENAMED);

    if (diff->is_inverted && (kind == KIND(CREATED) || kind == KIND(DELETED)))
        kind = kind == KIND(CREATED) ? KIND(DELETED) : KIND(CREATED);
    difference->kind = kind;
    difference->path = relative(diff->call, swaps_paths ? old_path : path);
    difference->old_path = relative(diff->call, swaps_paths ? path : old_path);
}

static void report_here(struct diff *diff, Pb__Difference__Kind kind)
{
    report(diff, kind, buffer_bytes(&diff->tour->path), bytes_of(NULL, 0));
}

static bool xattrs_match(struct diff *diff, const struct inode *old, const struct inode *new)
{
    struct call *call = diff->call;
    struct xattrs then;
    struct xattrs now;

    xattrs_get(diff->from, old, call->arena, &then);
    xattrs_get(diff->to, new, call->arena, &now);
    spend(&call->budget, (then.count + now.count) * NAME_COST);
    return plan_xattr_changes(call, &then, &now).n_xattrs == 0;
}

/* For one inode at two times. */
static void compare(struct diff *diff, const struct inode *old, const struct inode *new)
{
    struct inode before = inode_with_mtime(diff->call, diff->from, old);
    struct inode after = inode_with_mtime(diff->call, diff->to, new);

    if (diff->as_hdfs) {
        before.mtime_ms = after.mtime_ms;
        before.atime_ms = after.atime_ms;
        if (before.xattrs_txid != after.xattrs_txid && xattrs_match(diff, old, new))
            before.xattrs_txid = after.xattrs_txid;
    }
    if (new->type != INODE_DIRECTORY) {
        if (!inodes_match(&before, &after))
            report_here(diff, KIND(MODIFIED));
        return;
    }
    struct directory then = directory_get(diff->from, old->id);
    struct directory now = directory_get(diff->to, new->id);
    tour_enter_changes(diff->tour, new, diff->as_hdfs ? &then : &now, diff->span.from_txid);
    if (!inodes_match(&before, &after) || then.children != now.children) {
        tour_mark(diff->tour);
        report_here(diff, KIND(MODIFIED));
    }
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

/* A rename is reported where it arrives, unless that is below a directory reported as created. HDFS
 * reports no rename then. */
static void report_departure(struct diff *diff, const struct inode *old)
{
    struct bytes new_path;
    struct bytes old_path;

    if (!locate(diff, diff->to, old->id, &new_path) || (diff->as_hdfs && !is_toured(diff, old->id)))
        report_here(diff, KIND(DELETED));
    else if (!is_toured(diff, old->id) && locate(diff, diff->from, old->id, &old_path))
        report(diff, KIND(RENAMED), new_path, old_path);
}

static void report_arrival(struct diff *diff, const struct inode *new)
{
    struct bytes old_path;
    struct inode old;

    if (!locate(diff, diff->from, new->id, &old_path) ||
        !inode_get_by_id(diff->from, new->id, &old)) {
        report_here(diff, KIND(CREATED));
        return;
    }
    report(diff, KIND(RENAMED), buffer_bytes(&diff->tour->path), old_path);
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
    if (diff->as_hdfs && (was || is) && tour_mark(diff->tour))
        report(diff, KIND(MODIFIED),
               bytes_of(diff->tour->path.data, tour_level(diff->tour)->path_size),
               bytes_of(NULL, 0));
    if (was)
        report_departure(diff, &old);
    if (is)
        report_arrival(diff, &new);
    return 0;
}

/* One end of the diff, as a snapshot of the walk's last directory. The walk's step `keeper` has the
 * snapshot called `name`. */
static int find_end(struct call *call, const struct walk *walk, size_t keeper,
                    ProtobufCBinaryData name, struct snapshot *end)
{
    struct walker walker = call_walker(call);
    struct walk to_keeper = {
        .path = walk_prefix(walk, keeper + 1), .steps = walk->steps, .count = keeper + 1};
    uint64_t id = walk_last(walk)->inode.id;
    struct bytes path;

    TRY(snapshots_find(call, &to_keeper, from_pb(name), end));
    struct sight sight = {call->view, end->txid};
    if (end->root.id == id || (spell_path(&walker, sight, end->root.id, id, &path) &&
                               inode_get_by_id(sight, id, &end->root)))
        return 0;
    return error_set_because(call->err, CAIRN_NOT_FOUND, CAIRN_SNAPSHOT_RULE,
                             "%s is not in the snapshot %s", QUOTED(walk->path),
                             QUOTED(from_pb(name)));
}

static int refuse_without_keeper(struct call *call, const struct walk *walk)
{
    return error_set_because(call->err, CAIRN_NOT_FOUND, CAIRN_SNAPSHOT_RULE,
                             "neither %s nor a directory above it allows snapshots",
                             QUOTED(path_shown(walk->path)));
}

/* HDFS tries to pass through a file to its snapshots, and looks for a keeper before it misses the
 * last name. */
static int check_as_hdfs(struct call *call)
{
    struct walk walk;

    TRY(call_walk(call, call->request->diff_snapshots->path, &walk));
    TRY(walk_expect_passable(&walk, CAIRN_FILE_ON_PATH, call->err));
    if (walk_last(&walk)->inode.type != INODE_DIRECTORY)
        return error_set_because(call->err, CAIRN_NOT_DIRECTORY, CAIRN_FILE_ON_PATH,
                                 "%s is not a directory", QUOTED(walk.path));
    if (path_depth(walk.rest) == 1 && walk.count > 1 && walk.snapshots_step == 0 &&
        plan_find_snapshottable(call, &walk, walk.count) == walk.count)
        return refuse_without_keeper(call, &walk);
    return 0;
}

static int find_ends(struct call *call, const struct walk *walk, struct snapshot *from,
                     struct snapshot *to)
{
    const Pb__DiffSnapshotsRequest *request = call->request->diff_snapshots;
    size_t keeper =
        request->as_hdfs ? plan_find_snapshottable(call, walk, walk->count) : walk->count - 1;

    if (keeper == walk->count)
        return refuse_without_keeper(call, walk);
    *from = *to = (struct snapshot){.root = walk_last(walk)->inode};
    int to_rc = request->to.len > 0 ? find_end(call, walk, keeper, request->to, to) : 0;
    int from_rc = request->from.len > 0 || !request->as_hdfs
                      ? find_end(call, walk, keeper, request->from, from)
                      : 0;

    /* HDFS asks for the rights over one snapshot before it misses the other. */
    const struct snapshot *found = from_rc == 0 ? from : to;
    if (call->is_from_hadoop && (from_rc == 0) != (to_rc == 0) && found->txid != 0)
        TRY(subtree_require(call, (struct sight){call->view, found->txid}, &found->root, walk->path,
                            DEMAND_READ));
    return from_rc != 0 ? from_rc : to_rc;
}

static uint64_t moment_of(const struct snapshot *end)
{
    return end->txid != 0 ? end->txid : UINT64_MAX;
}

int scan_diff(struct call *call)
{
    const Pb__DiffSnapshotsRequest *request = call->request->diff_snapshots;
    struct task *task = call->task;
    struct snapshot ends[2] = {0};
    struct walk walk;

    TRY(call_pin(call));
    if (call->is_from_hadoop)
        TRY(check_as_hdfs(call));
    TRY(snapshots_find_directory(call, request->path, &walk));
    TRY(call_require(call, &walk, MAY_READ | MAY_SEARCH));
    TRY(find_ends(call, &walk, &ends[0], &ends[1]));
    bool is_backward = moment_of(&ends[1]) < moment_of(&ends[0]);
    if (is_backward && !request->as_hdfs)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "the snapshot %s is older than %s; name the older one first",
                         QUOTED(from_pb(request->to)), QUOTED(from_pb(request->from)));

    bool is_inverted = request->as_hdfs && !is_backward;
    const struct snapshot *from = &ends[is_inverted];
    const struct snapshot *to = &ends[!is_inverted];
    struct diff diff = {
        .call = call,
        .tour = &task->tour,
        .root_id = from->root.id,
        .from = {call->view, from->txid},
        .to = {call->view, to->txid},
        .span = {moment_of(&ends[is_backward]), moment_of(&ends[!is_backward])},
        .as_hdfs = request->as_hdfs,
        .is_inverted = is_inverted,
        .page = call_result(call),
    };
    if (task->stage == 0) {
        TRY(subtree_require(call, diff.from, &from->root, walk.path, DEMAND_READ));
        TRY(subtree_require(call, diff.to, &to->root, walk.path, DEMAND_READ));
        task->stage++;
        tour_begin(diff.tour, bytes_of(NULL, 0));
        if (from->txid != to->txid)
            compare(&diff, &from->root, &to->root);
    }
    struct itinerary itinerary = {
        .sight = diff.to, .span = diff.span, .context = &diff, .visit = visit};
    TRY(tour_run(diff.tour, &itinerary, &call->budget));
    diff.page->more = !tour_is_over(diff.tour);
    diff.page->txid = call->view.txid;
    return call_end_page(call, diff.page->n_differences == 0, !diff.page->more);
}
