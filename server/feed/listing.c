/* The listings that a watch owes, as events. */
#include "base/text.h"
#include "server/feed/watch.h"
#include "server/namespace/registry.h"
#include "server/operations/describe.h"
#include "server/operations/ids.h"
#include "server/operations/path.h"

#define LISTING_COST 16

struct listing {
    struct watch *watch;
    struct describer describer;
    Edit__Mirror *mirrors[MAX_MIRRORS];
    size_t mirror_count;
};

static void listing_open(struct listing *listing, struct watch *watch)
{
    struct call *call = watch->call;

    *listing = (struct listing){.watch = watch, .describer = {.call = call}};
    listing->mirror_count = mirrors_get(call->view, call->arena, listing->mirrors);
}

/* The one that `path` lies in, or NULL. */
static const Edit__Mirror *mirror_at(const struct listing *listing, struct bytes path)
{
    for (size_t i = 0; i < listing->mirror_count; i++)
        if (path_is_within(path, from_pb(listing->mirrors[i]->path)))
            return listing->mirrors[i];
    return NULL;
}

int listing_check_origin(struct watch *watch)
{
    struct listing listing;

    listing_open(&listing, watch);
    if (uuid_compare(watch->skipped_origin, watch->call->cluster_id) == 0 ||
        watch_skips(watch, mirror_at(&listing, watch->root)))
        return error_set(watch->call->err, CAIRN_WRONG_STATE,
                         "all of %s comes from the cluster %s, and is never sent back there",
                         QUOTED(path_shown(watch->root)),
                         QUOTED(from_pb(watch->request->skip_origin)));
    return 0;
}

static void describe_details(struct listing *listing, const struct inode *inode, Pb__Event *event)
{
    const struct access *access = describer_access(&listing->describer, inode);
    struct call *call = listing->watch->call;
    struct xattrs xattrs;

    if (access->acl.size > 0)
        describe_acl(call, access, &event->acl, &event->n_acl);
    if (!user_may(call->user, call->view, inode, MAY_READ))
        return;
    xattrs_get(present(call->view), inode, call->arena, &xattrs);
    for (size_t i = 0; i < xattrs.count; i++)
        if (user_sees_xattr(call->user, xattrs.items[i].name))
            describe_xattr(call, xattrs.items[i], &event->xattrs, &event->n_xattrs);
    if (inode->type != INODE_DIRECTORY ||
        !user_may(call->user, call->view, inode, MAY_READ | MAY_SEARCH))
        return;
    struct directory directory = directory_get(present(call->view), inode->id);
    if (directory.max_names != 0 || directory.max_bytes != 0)
        event->quota = describe_quota(call, directory.max_names, directory.max_bytes);
}

static ProtobufCBinaryData copy_tours_path(struct call *call)
{
    return to_pb(arena_copy(call->arena, path_shown(buffer_bytes(&call->task->tour.path))));
}

static void add_entry(struct listing *listing, const struct inode *inode,
                      const Edit__Mirror *mirror)
{
    struct watch *watch = listing->watch;
    struct call *call = watch->call;
    Pb__Event *event = watch_add_event(watch, PB__EVENT__KIND__LISTED, call->view.txid);

    event->after = call_new(call, &pb__inode__descriptor);
    event->after->name = copy_tours_path(call);
    (void)describe(&listing->describer, present(call->view), inode, event->after);
    if (mirror != NULL)
        event->origin =
            id_text(mirror->origin.len > 0 ? mirror->origin.data : mirror->source_cluster.data,
                    call->arena);
    if (watch->request->details)
        describe_details(listing, inode, event);
    watch_weigh_event(watch, event);
    spend(&call->budget, watch_is_full(watch) ? SIZE_MAX : EVENT_COST - 1);
}

static int visit(void *context, struct bytes name, const struct inode *inode)
{
    struct listing *listing = context;
    struct call *call = listing->watch->call;
    struct tour *tour = &call->task->tour;
    const Edit__Mirror *mirror = mirror_at(listing, buffer_bytes(&tour->path));

    if (watch_skips(listing->watch, mirror))
        return 0;
    if (pattern_matches(&listing->watch->pattern, name))
        add_entry(listing, inode, mirror);
    if (inode->type == INODE_DIRECTORY &&
        user_may(call->user, call->view, inode, MAY_READ | MAY_SEARCH))
        tour_enter(tour, inode);
    return 0;
}

/* The tour's path is that of the listing both before it starts and after it ends. */
static void add_bracket(struct watch *watch, Pb__Event__Kind kind)
{
    Pb__Event *event = watch_add_event(watch, kind, watch->call->view.txid);

    event->path = copy_tours_path(watch->call);
    watch->follower->debt.is_in_listing = kind == PB__EVENT__KIND__LISTING;
    watch_weigh_event(watch, event);
}

/* Is there an inode at `path` that is in view, and not below another whose listing is owed? */
static bool find_top(struct watch *watch, struct bytes path, struct walk *walk)
{
    struct call *call = watch->call;

    if (call_find(call, to_pb(path_shown(path)), walk) != 0)
        return false;
    for (size_t i = path_depth(watch->root); i + 1 < walk->count; i++) {
        const struct inode *directory = &walk->steps[i].inode;
        if (debt_has(&watch->follower->debt, directory->id) ||
            !user_may(call->user, call->view, directory, MAY_READ | MAY_SEARCH))
            return false;
    }
    return true;
}

/* An inode that has left the view since needs no listing: the reader has seen it go. */
static void begin_next(struct listing *listing)
{
    struct watch *watch = listing->watch;
    struct debt *debt = &watch->follower->debt;
    struct walker walker = call_walker(watch->call);
    struct bytes path = watch->root;
    size_t index = debt->begun_count++;
    struct walk walk;

    spend(&watch->call->budget, LISTING_COST);
    bool exists = (debt->is_all ||
                   (spell_path(&walker, present(walker.view), ROOT_ID, debt->ids[index], &path) &&
                    path_is_within(path, watch->root))) &&
                  find_top(watch, path, &walk);
    if (!exists && !debt->is_all)
        return;
    tour_begin(&watch->call->task->tour, path);
    add_bracket(watch, PB__EVENT__KIND__LISTING);
    if (exists)
        (void)visit(listing, path_shown(walk_last(&walk)->name), &walk_last(&walk)->inode);
}

int listing_add(struct watch *watch)
{
    struct debt *debt = &watch->follower->debt;
    struct call *call = watch->call;
    struct tour *tour = &call->task->tour;
    struct listing listing;
    struct itinerary itinerary = {
        .sight = present(call->view), .context = &listing, .visit = visit};

    listing_open(&listing, watch);
    while (debt->txid != 0 && !watch_is_full(watch)) {
        if (!tour_is_over(tour))
            TRY(tour_run(tour, &itinerary, &call->budget));
        else if (debt->is_in_listing)
            add_bracket(watch, PB__EVENT__KIND__LISTING_END);
        else if (debt->begun_count < debt->count + debt->is_all)
            begin_next(&listing);
        else
            debt_free(debt);
    }
    return 0;
}
