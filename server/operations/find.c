/* Searching a tree. */
#include "proto/message.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/pattern.h"
#include "server/operations/plan.h"

struct search {
    struct call *call;
    const Pb__FindRequest *request;
    struct sight sight;
    struct describer describer;
    struct pattern pattern;
    Pb__Found *page;
};

static bool is_at_most(uint64_t value, const Pb__Range *range)
{
    return range == NULL || range->optional_max_case == PB__RANGE__OPTIONAL_MAX__NOT_SET ||
           value <= range->max;
}

static bool is_within(uint64_t value, const Pb__Range *range)
{
    return range == NULL || (value >= range->min && is_at_most(value, range));
}

static bool matches_owners(struct search *search, const struct inode *inode)
{
    struct bytes owner = from_pb(search->request->owner);
    struct bytes group = from_pb(search->request->group);

    if (owner.size == 0 && group.size == 0)
        return true;
    const struct access *access = describer_access(&search->describer, inode);
    return (owner.size == 0 || bytes_equal(owner, access->owner)) &&
           (group.size == 0 || bytes_equal(group, access->group));
}

/* The cheapest tests first. */
static bool matches(struct search *search, struct bytes name, const struct inode *inode,
                    size_t depth)
{
    const Pb__FindRequest *request = search->request;

    return is_within(depth, request->depth) &&
           (request->type == PB__INODE_TYPE__INODE_TYPE_UNSPECIFIED ||
            request->type == (Pb__InodeType)inode->type) &&
           is_within(inode->length, request->length) &&
           is_within(inode->atime_ms, request->atime_ms) && matches_owners(search, inode) &&
           pattern_matches(&search->pattern, name) &&
           (request->mtime_ms == NULL ||
            is_within(inode_with_mtime(search->call, search->sight, inode).mtime_ms,
                      request->mtime_ms));
}

static void add_match(struct search *search, const struct inode *inode)
{
    struct call *call = search->call;
    Pb__Found *page = search->page;
    Pb__Inode *out = call_append(call, &pb__inode__descriptor, &page->inodes, &page->n_inodes);

    out->name = call_copy_to_page(call, path_shown(buffer_bytes(&call->task->tour.path)));
    out->type = (Pb__InodeType)inode->type;
    if (!search->request->paths_only)
        spend(&call->budget,
              describe(&search->describer, search->sight, inode, out) / PAGE_BYTES_PER_COST);
}

/* The totals say which directories are worth entering. */
static void visit_for_snapshots(struct search *search, struct bytes name, const struct inode *inode)
{
    struct call *call = search->call;
    struct tour *tour = &call->task->tour;

    if (inode->type != INODE_DIRECTORY || search->sight.as_of != 0)
        return;
    struct directory directory = directory_get(search->sight, inode->id);
    spend(&call->budget, 1);
    if (directory.allows_snapshots && user_owns(call->user, call->view, inode) &&
        matches(search, name, inode, tour->depth))
        add_match(search, inode);
    if (directory.below.snapshottable > 0)
        tour_enter(tour, inode);
}

static int visit(void *context, struct bytes name, const struct inode *inode)
{
    struct search *search = context;
    struct call *call = search->call;
    struct tour *tour = &call->task->tour;

    /* It is not counted, which would tell the sizes of directories that the user may not list. */
    if (search->request->allowing_snapshots) {
        visit_for_snapshots(search, name, inode);
        return 0;
    }
    call->task->count++;
    if (matches(search, name, inode, tour->depth))
        add_match(search, inode);
    if (inode->type == INODE_DIRECTORY && is_at_most(tour->depth + 1, search->request->depth))
        call_enter_if_allowed(call, inode, &search->page->denied, &search->page->n_denied);
    return 0;
}

static int check_request(const Pb__FindRequest *request, struct cairn_error *err)
{
    if ((unsigned)request->type > PB__INODE_TYPE__SYMLINK)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%d is not a type of inode", request->type);
    TRY(text_check("owner's name", from_pb(request->owner), PRINCIPAL_MAX_SIZE, err));
    return text_check("group's name", from_pb(request->group), PRINCIPAL_MAX_SIZE, err);
}

int scan_find(struct call *call)
{
    const Pb__FindRequest *request = call->request->find;
    struct task *task = call->task;
    struct walk walk;

    TRY(check_request(request, call->err));
    TRY(call_pin(call));
    TRY(call_find(call, request->path, &walk));
    if (walk_is_at_snapshots(&walk))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "name one snapshot to search, not " SNAPSHOTS_NAME " itself");
    struct search search = {
        .call = call,
        .request = request,
        .sight = walk.sight,
        .describer = {.call = call, .tells_snapshots = request->allowing_snapshots},
        .page = call_result(call),
    };
    struct itinerary itinerary = {.sight = walk.sight, .context = &search, .visit = visit};

    TRY(pattern_open(&search.pattern, call, request->name, request->ignore_case));
    if (task->stage == 0) {
        task->stage++;
        tour_begin(&task->tour, walk.path);
        (void)visit(&search, path_shown(walk_last(&walk)->name), &walk_last(&walk)->inode);
    }
    int rc = tour_run(&task->tour, &itinerary, &call->budget);
    pattern_close(&search.pattern);
    TRY(rc);
    search.page->more = !tour_is_over(&task->tour);
    search.page->txid = call->view.txid;
    search.page->scanned = task->count;
    return call_end_page(call, search.page->n_inodes + search.page->n_denied == 0,
                         !search.page->more);
}
