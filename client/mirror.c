/* A mirror: the source's feed, passed on to the target a page at a time. All its state is in the
 * target, where each page is applied together with its position. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uuid/uuid.h>

#include "base/clock.h"
#include "base/text.h"
#include "client/conversion.h"
#include "client/hold.h"
#include "client/requests.h"
#include "client/watcher.h"
#include "client/wire.h"
#include "proto/frozen.h"

#define SAVE_IDLE_POSITION_MS 10000
#define MOVE_HOLD_MS 1000
#define SETBACK_PAUSE_MS 500
#define SUBSCRIPTION_NAME_SIZE 256

struct mirror {
    struct watcher watcher;
    struct cairn *target;
    const struct cairn_mirror_request *request;
    const char *path;
    void *context;
    cairn_mirror_fn *on_progress;
    struct cairn_error *err;

    char target_id[CLUSTER_ID_SIZE], source_id[CLUSTER_ID_SIZE];
    char subscription[SUBSCRIPTION_NAME_SIZE];
    char holder[UUID_STR_LEN];
    struct arena arena; /* For one reply. */
    struct buffer last_listed;
    struct cairn_mirror_progress progress;
    uint64_t next_save_ms, next_hold_ms;
    bool has_attached, needs_listing, is_stopped;
};

/* Talking to the two clusters */

static int update(struct cairn *target, const Pb__UpdateMirrorRequest *request, struct arena *arena,
                  const Pb__MirrorUpdate **result, struct cairn_error *err)
{
    struct task task = {
        .operation = PB__REQUEST__OPERATION_UPDATE_MIRROR,
        .route = ROUTE_WRITE,
        .body = &request->base,
        .receiver = {.type = &message_result, .result = (void *)result, .arena = arena, .err = err},
    };

    client_run(target, &task, 1);
    TRY((int)err->code);
    if ((*result)->mirror == NULL ||
        (*result)->applied_events > (request->changes != NULL ? request->changes->n_events : 0))
        return error_set(err, CAIRN_IO, "the target " MALFORMED_REPLY);
    return 0;
}

static Pb__UpdateMirrorRequest request_for(struct mirror *mirror,
                                           Pb__UpdateMirrorRequest__Action action)
{
    Pb__UpdateMirrorRequest request = PB__UPDATE_MIRROR_REQUEST__INIT;

    arena_reset(&mirror->arena);
    request.action = action;
    request.path = string_to_pb(mirror->path);
    request.holder = string_to_pb(mirror->holder);
    return request;
}

static void note_position(struct cairn_mirror_progress *progress, const Pb__Mirror *mirror)
{
    progress->position = convert_position(mirror->position);
    progress->is_partial = mirror->partial_events != 0;
}

/* Finds a cluster's id and its last txid, and that `path` could be watched. */
static int probe(struct cairn *client, const char *path, const char *skip_origin,
                 char id[CLUSTER_ID_SIZE], uint64_t *txid, struct cairn_error *err)
{
    struct cairn_watch_request request = {.path = path, .skip_origin = skip_origin};
    struct watcher watcher;

    TRY(watcher_probe(&watcher, client, &request, err));
    memcpy(id, watcher.cluster_id, CLUSTER_ID_SIZE);
    *txid = watcher.position.txid;
    return 0;
}

/* It shows whose it is. A long path keeps its end, which is the part that tells mirrors apart. */
static void name_subscription(char name[SUBSCRIPTION_NAME_SIZE], const char *target_id,
                              struct bytes path)
{
    size_t room = SUBSCRIPTION_NAME_SIZE - sizeof "mirror to :" - CLUSTER_ID_SIZE;

    while (path.size > room || (path.size > 0 && (path.data[0] & 0xc0) == 0x80))
        path = bytes_after(path, 1);
    (void)snprintf(name, SUBSCRIPTION_NAME_SIZE, "mirror to %s:%.*s", target_id, (int)path.size,
                   (const char *)path.data);
}

/* Applying */

static enum progress report(struct mirror *mirror)
{
    mirror->is_stopped = !mirror->on_progress(mirror->context, &mirror->progress);
    mirror->progress.difference_count = 0;
    mirror->progress.setback = NULL;
    return mirror->is_stopped ? FOLLOW_DONE : FOLLOW_GOES_ON;
}

static void note_applied(struct mirror *mirror, const Pb__Event *event)
{
    if (event->kind == PB__EVENT__KIND__LISTING || event->kind == PB__EVENT__KIND__LISTED)
        mirror->last_listed.size = 0;
    if (event->kind == PB__EVENT__KIND__LISTED && event->after != NULL)
        buffer_append(&mirror->last_listed, from_pb(event->after->name));
    mirror->progress.events++;
}

/* Takes what the target has applied off the page. */
static int apply_some(struct mirror *mirror, Pb__Changes *page)
{
    Pb__UpdateMirrorRequest request = request_for(mirror, PB__UPDATE_MIRROR_REQUEST__ACTION__APPLY);
    struct conversion conversion = {&mirror->arena, true};
    const Pb__MirrorUpdate *result;

    request.changes = page;
    request.last_listed = to_pb(buffer_bytes(&mirror->last_listed));
    TRY(update(mirror->target, &request, &mirror->arena, &result, mirror->err));
    for (size_t i = 0; i < result->applied_events; i++, page->n_events--)
        note_applied(mirror, *page->events++);
    note_position(&mirror->progress, result->mirror);
    mirror->progress.differences =
        convert_difference_list(&conversion, result->differences, result->n_differences);
    mirror->progress.difference_count = result->n_differences;
    mirror->needs_listing = false;
    mirror->next_save_ms = clock_now_ms() + SAVE_IDLE_POSITION_MS;
    return conversion.valid ? 0 : error_set(mirror->err, CAIRN_IO, "the target " MALFORMED_REPLY);
}

static enum progress deliver(struct watcher *watcher, Pb__Changes *page)
{
    struct mirror *mirror = CONTAINER_OF(watcher, struct mirror, watcher);
    enum progress progress = FOLLOW_GOES_ON;
    struct cairn_error ignored; /* Without the hold, the worst is another listing. */

    if (page->n_events == 0 && page->more && clock_now_ms() < mirror->next_save_ms &&
        !mirror->progress.is_partial &&
        page->position->owed_txid == mirror->progress.position.owed_txid)
        return report(mirror);
    do {
        if (apply_some(mirror, page) != 0)
            return FOLLOW_FAILED;
        progress = report(mirror);
    } while (progress == FOLLOW_GOES_ON && page->n_events > 0);

    if (clock_now_ms() >= mirror->next_hold_ms || !page->more) {
        (void)hold_log(mirror->request->source, mirror->subscription, &mirror->progress.position,
                       &ignored);
        mirror->next_hold_ms = clock_now_ms() + MOVE_HOLD_MS;
    }
    return progress;
}

/* Starting */

/* The source's ancestors may be closed to users, and so must their stand-ins be. */
static int make_ancestors(struct mirror *mirror)
{
    char *copy = must_strdup(mirror->path);
    struct cairn_mkdir_request request = {
        .path = dirname(copy), .parents = true, .attributes = {.has_mode = true, .mode = 0700}};

    int rc = cairn_mkdir(mirror->target, &request, NULL, mirror->err);
    free(copy);
    return rc;
}

static int is_new(struct mirror *mirror, bool *answer)
{
    struct bytes path = bytes_of_string(mirror->path);
    struct cairn_mirrors *all;

    path.size -= path.size > 1 && path.data[path.size - 1] == '/';
    TRY(cairn_list_mirrors(mirror->target, &all, mirror->err));
    *answer = true;
    for (size_t i = 0; i < all->count; i++)
        *answer &= !bytes_equal(bytes_of_string(all->mirrors[i].path), path);
    cairn_free(all);
    name_subscription(mirror->subscription, mirror->target_id, path);
    return 0;
}

/* Nothing is changed in the target before the source is known to be fit. An ordinary user would
 * copy only what they can see, and is refused when they list the source's mirrors. */
static int check_both(struct mirror *mirror, uint64_t *source_txid)
{
    const struct cairn_mirror_request *request = mirror->request;
    struct cairn_error *err = mirror->err;
    struct cairn_mirrors *ignored;
    bool is_first;

    if (probe(mirror->target, "/", NULL, mirror->target_id, source_txid, err) != 0 ||
        is_new(mirror, &is_first) != 0)
        return error_wrap(err, "the target");
    if (is_first && (request->validate || mirror->has_attached))
        return error_set(err, CAIRN_NOT_FOUND, "%s is not a mirror; it may have been promoted",
                         QUOTED_STRING(mirror->path));
    if (probe(request->source, is_first || request->replace ? request->source_path : "/",
              mirror->target_id, mirror->source_id, source_txid, err) != 0 ||
        cairn_list_mirrors(request->source, &ignored, err) != 0)
        return error_wrap(err, CAIRN_SOURCE_FAILED);
    cairn_free(ignored);
    return is_first && mirror->path[0] == '/' ? make_ancestors(mirror) : 0;
}

static int attach(struct mirror *mirror)
{
    const Pb__MirrorUpdate *result;
    uuid_t holder;

    uuid_generate_random(holder);
    uuid_unparse_lower(holder, mirror->holder);
    Pb__UpdateMirrorRequest request =
        request_for(mirror, PB__UPDATE_MIRROR_REQUEST__ACTION__ATTACH);
    request.force = mirror->request->replace && !mirror->has_attached;
    request.source_cluster = string_to_pb(mirror->source_id);
    request.source_path = string_to_pb(mirror->request->source_path);
    request.validates = mirror->request->validate;
    TRY(update(mirror->target, &request, &mirror->arena, &result, mirror->err));
    mirror->has_attached = true;
    note_position(&mirror->progress, result->mirror);
    mirror->watcher =
        (struct watcher){.deliver = deliver, .partial_events = result->mirror->partial_events};
    return 0;
}

static int run_once(struct mirror *mirror)
{
    const struct cairn_mirror_request *request = mirror->request;
    struct cairn_position from;
    struct cairn_error ignored;

    TRY(check_both(mirror, &from.txid));
    TRY(attach(mirror));
    /* A copy that is owed everything has no use for the changes before the present. */
    if (mirror->needs_listing || mirror->progress.position.owed_txid == ALL_IS_OWED) {
        from.owed_txid = ALL_IS_OWED;
        mirror->watcher.partial_events = 0;
    } else {
        from = mirror->progress.position;
    }
    (void)hold_log(request->source, mirror->subscription, &from, &ignored);

    struct cairn_watch_request watch = {.path = request->source_path,
                                        .from = &from,
                                        .cluster_id = mirror->source_id,
                                        .once = request->once,
                                        .details = true,
                                        .skip_origin = mirror->target_id};
    return watcher_run(&mirror->watcher, request->source, &watch, request->validate, mirror->err);
}

static bool can_get_over(const struct mirror *mirror, int rc)
{
    bool waits = !mirror->request->once && !mirror->request->validate;

    if (rc == CAIRN_EXPIRED)
        return !mirror->needs_listing;
    if (rc == CAIRN_READ_ONLY)
        return waits && error_says_frozen(mirror->err);
    return rc == CAIRN_LEASE_HELD || (waits && rc >= CAIRN_NOT_ACTIVE && rc < CAIRN_IO);
}

int cairn_run_mirror(struct cairn *target, const struct cairn_mirror_request *request,
                     void *context, cairn_mirror_fn *on_progress, struct cairn_error *err)
{
    struct mirror mirror = {
        .target = target,
        .request = request,
        .path = request->path != NULL ? request->path : request->source_path,
        .context = context,
        .on_progress = on_progress,
        .err = err,
    };
    int rc;

    if (request->source_path == NULL)
        return error_set(err, CAIRN_INVALID_PATH, "a mirror needs a path");
    while (can_get_over(&mirror, rc = run_once(&mirror))) {
        mirror.needs_listing |= rc == CAIRN_EXPIRED;
        mirror.progress.setback = err;
        if (report(&mirror) == FOLLOW_DONE) {
            rc = error_set(err, CAIRN_OK, "%s", "");
            break;
        }
        (void)usleep(SETBACK_PAUSE_MS * 1000);
    }
    if (request->validate && mirror.has_attached) {
        Pb__UpdateMirrorRequest detach =
            request_for(&mirror, PB__UPDATE_MIRROR_REQUEST__ACTION__DETACH);
        const Pb__MirrorUpdate *result;
        struct cairn_error ignored; /* Its hold on the mirror runs out by itself. */
        (void)update(target, &detach, &mirror.arena, &result, &ignored);
    }
    arena_free(&mirror.arena);
    buffer_free(&mirror.last_listed);
    return rc;
}

int cairn_promote_mirror(struct cairn *target, const struct cairn_promote_mirror_request *request,
                         struct cairn_mirror_progress *reached, struct cairn_error *err)
{
    Pb__UpdateMirrorRequest promote = PB__UPDATE_MIRROR_REQUEST__INIT;
    char name[SUBSCRIPTION_NAME_SIZE];
    char target_id[CLUSTER_ID_SIZE];
    const Pb__MirrorUpdate *result;
    struct cairn_error ignored; /* The source may be the reason for this. */
    struct arena arena = {0};
    uint64_t txid;

    promote.action = PB__UPDATE_MIRROR_REQUEST__ACTION__PROMOTE;
    promote.path = encode_text(request->path);
    promote.force = request->force;
    int rc = update(target, &promote, &arena, &result, err);
    if (rc == 0 && reached != NULL) {
        *reached = (struct cairn_mirror_progress){0};
        note_position(reached, result->mirror);
    }
    if (rc == 0 && request->source != NULL &&
        probe(target, "/", NULL, target_id, &txid, &ignored) == 0) {
        name_subscription(name, target_id, from_pb(result->mirror->path));
        (void)cairn_drop_subscription(
            request->source, &(struct cairn_drop_subscription_request){name}, NULL, &ignored);
    }
    arena_free(&arena);
    return rc;
}
