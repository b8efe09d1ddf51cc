#include "server/mirror/mirror.h"

#include "base/text.h"
#include "proto/protocol.h"
#include "server/mirror/copy.h"
#include "server/mirror/safeguard.h"
#include "server/namespace/registry.h"
#include "server/operations/ids.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"
#include "server/operations/subscriptions.h"
#include "server/operations/writers.h"

#define VALIDATION_PATIENCE_MS 30000
#define EVENTS_PER_SLICE 400

static void describe_mirror(struct call *call, const Edit__Mirror *mirror, Pb__Mirror *out)
{
    out->path = to_pb(path_shown(from_pb(mirror->path)));
    out->source_cluster = id_text(mirror->source_cluster.data, call->arena);
    out->source_path = to_pb(path_shown(from_pb(mirror->source_path)));
    out->position = position_describe(call, mirror->txid, mirror->owed_txid);
    out->partial_events = mirror->partial_events;
    out->heard_ms = mirror->heard_ms;
}

int read_mirrors(struct call *call)
{
    Pb__Mirrors *result = call_result(call);
    Edit__Mirror *all[MAX_MIRRORS];

    TRY(call_require_superuser(call, "list mirrors"));
    size_t count = mirrors_get(call->view, call->arena, all);
    for (size_t i = 0; i < count; i++)
        describe_mirror(
            call, all[i],
            call_append(call, &pb__mirror__descriptor, &result->mirrors, &result->n_mirrors));
    return 0;
}

/* Attaching */

static int check_path(struct bytes *path, struct cairn_error *err)
{
    TRY(text_check("mirror's path", *path, MIRROR_PATH_MAX_SIZE, err));
    TRY(path_check(path, err));
    return path_check_new(*path, err);
}

static int check_place(struct call *call, struct bytes path, bool force)
{
    Edit__Mirror *all[MAX_MIRRORS];
    struct walk walk;

    if (mirrors_get(call->view, call->arena, all) == MAX_MIRRORS)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "there is no room for another mirror; the limit is %d", MAX_MIRRORS);
    TRY(call_walk(call, to_pb(path_shown(path)), &walk));
    if (!walk_found(&walk))
        return plan_expect_parent(&walk, call->err);
    TRY(safeguard_expect_no_blocks(call, &walk));
    TRY(plan_expect_unanchored(call, &walk));
    if (!force &&
        (walk_last(&walk)->inode.type != INODE_DIRECTORY || plan_expect_empty(call, &walk) != 0))
        return error_set(call->err, CAIRN_NOT_EMPTY,
                         "%s is not an empty directory, and a mirror would replace what is there",
                         QUOTED(path_shown(path)));
    return 0;
}

static bool is_being_validated(const struct call *call, const Edit__Mirror *mirror)
{
    return mirror->validates && call->draft->time_ms < mirror->heard_ms + VALIDATION_PATIENCE_MS;
}

static int being_validated(struct call *call, const Edit__Mirror *mirror)
{
    return error_set(call->err, CAIRN_LEASE_HELD, "the mirror %s is being validated",
                     QUOTED(path_shown(from_pb(mirror->path))));
}

static int attach(struct call *call, struct bytes path, Edit__Mirror **mirror)
{
    const Pb__UpdateMirrorRequest *request = call->request->update_mirror;
    struct bytes source = bytes_of(arena_alloc(call->arena, sizeof(uuid_t)), sizeof(uuid_t));
    struct bytes source_path = from_pb(request->source_path);

    TRY(check_path(&source_path, call->err));
    TRY(id_parse_cluster(request->source_cluster, (uint8_t *)source.data, call->err));
    if (uuid_is_null(source.data) || uuid_compare(source.data, call->cluster_id) == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "a mirror's source is another cluster");
    if (*mirror == NULL)
        TRY(check_place(call, path, request->force));
    else if (is_being_validated(call, *mirror))
        return being_validated(call, *mirror);

    if (*mirror == NULL || !bytes_equal(from_pb((*mirror)->source_cluster), source) ||
        !bytes_equal(from_pb((*mirror)->source_path), source_path)) {
        if (*mirror != NULL && !request->force)
            return error_set(call->err, CAIRN_WRONG_STATE,
                             "%s is a mirror of another path or cluster, perhaps from before a "
                             "restore, and this one would replace it",
                             QUOTED(path_shown(path)));
        *mirror = call_new(call, &edit__mirror__descriptor);
        (*mirror)->path = to_pb(path);
        (*mirror)->source_cluster = to_pb(source);
        (*mirror)->source_path = to_pb(source_path);
        (*mirror)->owed_txid = ALL_IS_OWED;
    }
    (*mirror)->holder = request->holder;
    (*mirror)->validates = request->validates;
    return 0;
}

/* A process that was killed may have left a request on its way, and its successor must not meet it.
 */
static int check_holder(struct call *call, const Edit__Mirror *mirror)
{
    if (bytes_equal(from_pb(mirror->holder), from_pb(call->request->update_mirror->holder)))
        return 0;
    if (mirror->validates || mirror->holder.len == 0)
        return being_validated(call, mirror);
    return error_set(call->err, CAIRN_LEASE_EXPIRED, "another process has taken over the mirror %s",
                     QUOTED(path_shown(from_pb(mirror->path))));
}

/* Applying */

static bool is_of_listing(const Pb__Event *event)
{
    return event->kind >= PB__EVENT__KIND__LISTING;
}

/* A listing's changes are the caller's, at the present time. */
static int set_author(struct copy *copy, const Pb__Event *event, uint64_t now_ms)
{
    struct call *call = copy->call;
    struct draft *draft = call->draft;

    draft->keeps_mtime = is_of_listing(event) || event->keeps_mtime;
    draft->user = is_of_listing(event) ? call->user->name : from_pb(event->user);
    draft->time_ms = is_of_listing(event) ? now_ms : MIN(event->time_ms, (uint64_t)INT64_MAX);
    draft->origin = from_pb(copy->mirror->source_cluster);
    if (event->origin.len > 0) {
        uint8_t *origin = arena_alloc(call->arena, sizeof(uuid_t));
        TRY(id_parse_cluster(event->origin, origin, call->err));
        if (uuid_is_null(origin))
            return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                             "an event's origin is the nil UUID");
        draft->origin = bytes_of(origin, sizeof(uuid_t));
    }
    return text_check("user's name", draft->user, PRINCIPAL_MAX_SIZE, call->err);
}

static int apply_event(struct copy *copy, const Pb__Event *event, uint64_t now_ms, bool *is_done)
{
    Edit__Mirror *mirror = copy->mirror;
    struct call *call = copy->call;

    if (event->kind < PB__EVENT__KIND__CREATE || event->kind > PB__EVENT__KIND__LISTING_END)
        return error_set(call->err, CAIRN_UNSUPPORTED, "%s does not know events of the kind %d",
                         call->host->name, event->kind);
    TRY(set_author(copy, event, now_ms));
    if (!is_of_listing(event)) {
        copy->last_walk.count = 0;
        return copy_change(copy, event, is_done);
    }
    if (event->after != NULL &&
        bytes_equal(from_pb(event->after->name), path_shown(from_pb(mirror->source_path))))
        mirror->origin = to_pb(call->draft->origin);
    return merge_listing(copy, event, is_done);
}

static bool must_stop_before(const struct copy *copy, Pb__Event *const *next)
{
    enum load load = copy_load(copy);

    return load == LOAD_FULL ||
           (load == LOAD_HEAVY && (is_of_listing(*next) || next[0]->txid != next[-1]->txid));
}

/* Where the source must go on from, once `count` of the page's events are applied. */
static void move_position(Edit__Mirror *mirror, const Pb__Changes *page, size_t count)
{
    bool is_whole = count == page->n_events;
    uint64_t txid = page->position->txid;
    uint64_t owed_txid = page->position->owed_txid;

    if (!is_whole && is_of_listing(page->events[count]))
        owed_txid = page->is_audit ? 0 : MAX(mirror->owed_txid, ALL_IS_OWED);
    else if (!is_whole)
        txid = page->events[count]->txid - 1;
    if (txid != mirror->txid)
        mirror->partial_events = 0;
    for (size_t i = 0; i < count; i++)
        mirror->partial_events += page->events[i]->txid > txid;
    mirror->txid = txid;
    mirror->owed_txid = owed_txid <= MAX(txid, ALL_IS_OWED) ? owed_txid : 0;
}

static int apply(struct call *call, Edit__Mirror *mirror, Pb__MirrorUpdate *result)
{
    const Pb__UpdateMirrorRequest *request = call->request->update_mirror;
    const Pb__Changes *page = request->changes;
    uint64_t now_ms = call->draft->time_ms;
    bool is_done = true;
    size_t count = 0;

    if (page == NULL || page->position == NULL)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "APPLY needs changes with a position");
    struct copy copy = {
        .call = call,
        .mirror = mirror,
        .depth = path_depth(from_pb(mirror->path)),
        .log_bytes = draft_bytes(call->draft),
        .row_bytes = store_unmarked_bytes(call->namespace->store),
        .is_audit = page->is_audit,
        .result = result,
        .last_listed = request->last_listed,
    };
    call->writes_mirror = true;
    for (; is_done && count < page->n_events; count += is_done) {
        if (count > 0 && must_stop_before(&copy, &page->events[count]))
            break;
        TRY(apply_event(&copy, page->events[count], now_ms, &is_done));
    }
    spend(&call->budget, count * SLICE_BUDGET / EVENTS_PER_SLICE);
    move_position(mirror, page, count);
    /* No position can say that a change is half made. */
    if (!is_done && !is_of_listing(page->events[count]))
        mirror->owed_txid = ALL_IS_OWED;
    result->applied_events = count;
    return 0;
}

/* The request */

static int check_promotion(struct call *call, const Edit__Mirror *mirror)
{
    if (!call->request->update_mirror->force &&
        (mirror->owed_txid != 0 || mirror->partial_events != 0))
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "the mirror %s is in the middle of copying a tree or a transaction, and "
                         "so is not the source as of any txid",
                         QUOTED(path_shown(from_pb(mirror->path))));
    return 0;
}

static int act(struct call *call, struct bytes path, Edit__Mirror **mirror,
               Pb__MirrorUpdate *result)
{
    const Pb__UpdateMirrorRequest *request = call->request->update_mirror;

    if (request->action < PB__UPDATE_MIRROR_REQUEST__ACTION__ATTACH ||
        request->action > PB__UPDATE_MIRROR_REQUEST__ACTION__PROMOTE)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "UpdateMirror needs an action");
    if (request->action != PB__UPDATE_MIRROR_REQUEST__ACTION__PROMOTE)
        TRY(writer_check_holder(from_pb(request->holder), call->err));
    if (request->action == PB__UPDATE_MIRROR_REQUEST__ACTION__ATTACH)
        return attach(call, path, mirror);
    if (*mirror == NULL) {
        (void)error_set(call->err, CAIRN_NOT_FOUND, "%s is not a mirror; it may have been promoted",
                        QUOTED(path_shown(path)));
        return CAIRN_NOT_FOUND;
    }
    if (request->action == PB__UPDATE_MIRROR_REQUEST__ACTION__PROMOTE)
        return check_promotion(call, *mirror);
    TRY(check_holder(call, *mirror));
    if (request->action == PB__UPDATE_MIRROR_REQUEST__ACTION__APPLY)
        return apply(call, *mirror, result);
    (*mirror)->holder.len = 0;
    (*mirror)->validates = false;
    return 0;
}

/* A mirror that has a new source names the tree that it takes over, for the feed's readers. */
static void add_change(struct call *call, Edit__Change *change, bool has_new_source)
{
    struct walk walk;

    call->writes_mirror = true;
    if (has_new_source &&
        call_find(call, to_pb(path_shown(from_pb(change->mirror->path))), &walk) == 0)
        plan_about_last(call, &walk, change);
    else
        draft_add(call->draft, change);
}

int plan_update_mirror(struct call *call)
{
    const Pb__UpdateMirrorRequest *request = call->request->update_mirror;
    Pb__MirrorUpdate *result = call_result(call);
    Edit__Change change = EDIT__CHANGE__INIT;
    struct bytes path = from_pb(request->path);
    struct draft *draft = call->draft;
    uint64_t now_ms = draft->time_ms;

    TRY(call_require_superuser(call, "change a mirror"));
    TRY(check_path(&path, call->err));
    const Edit__Mirror *old = change.mirror = mirror_get(call->view, path, call->arena);
    struct draft_savepoint savepoint = draft_save(draft);
    int rc = act(call, path, &change.mirror, result);
    if (rc != 0) {
        draft_roll_back(draft, &savepoint);
        return rc;
    }
    draft_keep(draft);

    change.kind = request->action == PB__UPDATE_MIRROR_REQUEST__ACTION__PROMOTE
                      ? EDIT__KIND__DROP_MIRROR
                      : EDIT__KIND__SET_MIRROR;
    change.mirror->heard_ms = now_ms;
    draft_set_author(draft, call->user->name, now_ms);
    add_change(call, &change, change.mirror != old);
    result->mirror = call_new(call, &pb__mirror__descriptor);
    describe_mirror(call, change.mirror, result->mirror);
    return 0;
}
