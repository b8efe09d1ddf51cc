#include "tests/server/watching.h"

#define MAX_TURNS 100000

void watching_start(struct solo *solo, struct connection *connection, const char *user,
                    Pb__Request *request)
{
    Pb__Batch *batch = batch_of(solo->trial, request);

    connection_close(connection);
    connection_open(connection, &solo->node);
    batch->user = string_to_pb(user);
    assert_ok(connection_send(connection, batch), &solo->trial->err);
}

Pb__Reply *watching_next(struct solo *solo, struct connection *connection)
{
    for (int turns = 0; connection->arrivals == NULL && connection->caller.unanswered > 0;
         turns++) {
        assert_true(turns < MAX_TURNS);
        solo_idle(solo, 1);
    }
    return connection_take(connection);
}

Pb__Changes *watching_all(struct solo *solo, const char *user, Pb__Request *request)
{
    struct trial *trial = solo->trial;
    Pb__Changes *all = new_message(trial, &pb__changes__descriptor);
    struct connection connection = {0};

    request->watch->once = true;
    watching_start(solo, &connection, user, request);
    for (const Pb__Reply *reply;
         all != NULL && (reply = watching_next(solo, &connection)) != NULL;) {
        if (reply_code(reply) != CAIRN_OK) {
            (void)error_set(&trial->err, reply_code(reply), "%s",
                            text_of(trial, reply->error->message));
            all = NULL;
            break;
        }
        for (size_t i = 0; i < reply->changes->n_events; i++)
            *PUSH(trial, all, events) = reply->changes->events[i];
        all->position = reply->changes->position;
        all->cluster_id = reply->changes->cluster_id;
    }
    connection_close(&connection);
    return all;
}

static const char *side_text(struct trial *trial, const Pb__Inode *side)
{
    return side != NULL ? text_of(trial, side->name) : "-";
}

const char *story_of(struct trial *trial, const Pb__Changes *page)
{
    const char *story = "";

    for (size_t i = 0; i < page->n_events; i++) {
        const Pb__Event *event = page->events[i];
        const char *subject =
            event->path.len > 0
                ? text_of(trial, event->path)
                : side_text(trial, event->after != NULL ? event->after : event->before);

        if (event->kind == PB__EVENT__KIND__RENAME)
            subject = trial_format(trial, "%s %s", side_text(trial, event->before),
                                   side_text(trial, event->after));
        story = trial_format(trial, "%s%s %s\n", story,
                             pb__event__kind__descriptor.values[event->kind].name, subject);
    }
    return story;
}

const char *watching_story(struct solo *solo, const char *user, Pb__Request *request)
{
    const Pb__Changes *all = watching_all(solo, user, request);

    if (all != NULL)
        return story_of(solo->trial, all);
    fail_msg("%s", solo->trial->err.message);
    return "";
}

Pb__FeedPosition *position_at(struct trial *trial, uint64_t txid)
{
    Pb__FeedPosition *position = new_message(trial, &pb__feed_position__descriptor);

    position->txid = txid;
    return position;
}

Pb__Request *watch_request(struct trial *trial, const char *path, uint64_t from_txid)
{
    Pb__Request *request = PATH_REQUEST(trial, WATCH, path);

    request->watch->from = position_at(trial, from_txid);
    return request;
}

void watching_outrun(struct solo *solo)
{
    struct trial *trial = solo->trial;
    const char *value = trial_repeat(trial, "v", 8 * KIB);

    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 20; i++)
            solo_do(solo, set_xattr_request(trial, "/", trial_format(trial, "user.%d", i % 2),
                                            value + i));
        solo_do(solo, REQUEST(trial, CHECKPOINT));
        solo_idle(solo, 3000);
    }
    solo_restart(solo); /* Its memory still has the log. */
}

static void add_details(struct solo *solo, const char *user, Pb__Event *facts)
{
    struct trial *trial = solo->trial;
    const char *path = text_of(trial, facts->after->name);
    const Pb__Reply *xattrs = solo_call_as(solo, user, PATH_REQUEST(trial, GET_XATTRS, path));
    Pb__Request *list = list_request(trial, path, "", 1);

    if (reply_code(xattrs) == CAIRN_OK) {
        facts->xattrs = xattrs->xattrs->xattrs;
        facts->n_xattrs = xattrs->xattrs->n_xattrs;
    }
    if (facts->after->has_acl) {
        const Pb__Acl *acl = solo_do_as(solo, user, PATH_REQUEST(trial, GET_ACL, path))->acl;
        facts->acl = acl->entries;
        facts->n_acl = acl->n_entries;
    }
    if (reply_code(solo_call_as(solo, user, list)) == CAIRN_OK)
        facts->quota = solo_do(solo, usage_request(trial, path))->totals->quota;
}

struct tree_copy watching_truth(struct solo *solo, const char *user, const char *top)
{
    const Pb__Reply *reply = solo_call_as(solo, user, PATH_REQUEST(solo->trial, FIND, top));
    struct tree_copy truth = {.trial = solo->trial};

    for (size_t i = 0; reply_code(reply) == CAIRN_OK && i < reply->found->n_inodes; i++) {
        Pb__Event facts = PB__EVENT__INIT;

        facts.after = reply->found->inodes[i];
        add_details(solo, user, &facts);
        tree_copy_set(&truth, &facts);
    }
    return truth;
}

Pb__Request *pump_request(struct pump *pump, Pb__UpdateMirrorRequest__Action action)
{
    Pb__Request *request = PATH_REQUEST(pump->target->trial, UPDATE_MIRROR, pump->path);

    request->update_mirror->action = action;
    request->update_mirror->holder = string_to_pb("pump");
    request->update_mirror->source_cluster = string_to_pb(SOURCE_CLUSTER);
    request->update_mirror->source_path = string_to_pb(pump->source_path);
    return request;
}

void pump_attach(struct pump *pump, bool force)
{
    Pb__Request *request = pump_request(pump, PB__UPDATE_MIRROR_REQUEST__ACTION__ATTACH);

    request->update_mirror->force = force;
    pump->mirror = solo_do(pump->target, request)->mirror_update->mirror;
    pump->differences = "";
}

void drop_applied(Pb__Changes *page, size_t count, ProtobufCBinaryData *last_listed)
{
    for (size_t i = 0; i < count; i++, page->n_events--) {
        const Pb__Event *event = *page->events++;
        if (event->kind == PB__EVENT__KIND__LISTING)
            last_listed->len = 0;
        else if (event->kind == PB__EVENT__KIND__LISTED)
            *last_listed = event->after->name;
    }
}

static void note_update(struct pump *pump, const Pb__MirrorUpdate *update, Pb__Changes *rest)
{
    struct trial *trial = pump->target->trial;

    pump->mirror = update->mirror;
    pump->requests++;
    for (size_t i = 0; i < update->n_differences; i++)
        pump->differences =
            trial_format(trial, "%s%s %s\n", pump->differences,
                         pb__difference__kind__descriptor.values[update->differences[i]->kind].name,
                         text_of(trial, update->differences[i]->path));
    drop_applied(rest, update->applied_events, &pump->last_listed);
}

void pump_page(struct pump *pump, const Pb__Changes *page, bool may_stop)
{
    Pb__Changes rest = *page;

    do {
        Pb__Request *request = pump_request(pump, PB__UPDATE_MIRROR_REQUEST__ACTION__APPLY);

        request->update_mirror->changes = &rest;
        request->update_mirror->last_listed = pump->last_listed;
        note_update(pump, solo_do(pump->target, request)->mirror_update, &rest);
    } while (rest.n_events > 0 && !may_stop);
}

static void drop_repeats(Pb__Changes *page, uint64_t *repeats)
{
    for (; *repeats > 0 && page->n_events > 0; (*repeats)--, page->n_events--)
        page->events++;
}

void pump_all(struct pump *pump, struct solo *source, bool audit)
{
    Pb__Request *request = PATH_REQUEST(source->trial, WATCH, pump->source_path);
    uint64_t repeats = pump->mirror->partial_events;
    struct connection connection = {0};

    request->watch->from = pump->mirror->position;
    if (pump->mirror->position->txid < editlog_start_txid(source->node.node->storage.log)) {
        request->watch->from->txid = solo_txid(source);
        request->watch->initial = true;
        repeats = 0;
    }
    request->watch->details = request->watch->once = true;
    request->watch->audit = audit;
    watching_start(source, &connection, "", request);
    for (const Pb__Reply *reply; (reply = watching_next(source, &connection)) != NULL;) {
        assert_int_equal(reply_code(reply), CAIRN_OK);
        drop_repeats(reply->changes, &repeats);
        pump_page(pump, reply->changes, false);
    }
    connection_close(&connection);
}
