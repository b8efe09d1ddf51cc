#include "client/router.h"

#include <stdlib.h>

/* What may await replies on a link. */
#define WINDOW_REQUESTS 8192
#define WINDOW_REQUESTS_UNORDERED 256
#define WINDOW_BYTES (8 * MIB)

/* While the latest so many batches are unanswered, calls gather for up to a millisecond. A node
 * pays for each batch, and one that is behind could get small ones faster than it takes them. */
#define BURST_BATCHES 4

/* After this long with no reply, the other nodes are asked whether they know a newer active. */
#define SILENCE_MS 100

/* Longer than a round of the nodes takes, with its pause. */
#define UNREPORTED_LIFE_MS 2000

/* Half of what the cluster allows. A write that met an expired session could be left in doubt. */
#define SESSION_IDLE_MS 300000
#define SESSION_ID_SIZE 64

#define CLOSE_WAIT_MS 50
#define NEVER UINT64_MAX

/* A request that awaits its reply. Its place in the table is given by its id. */
struct slot {
    uint64_t id;       /* The slot is free if this is below the link's first id. */
    struct call *call; /* NULL for the router's own requests, and after the call's deadline. */
    uint32_t size;
    uint16_t operation;
    bool is_write;
};

enum link_state {
    LINK_NONE,
    LINK_GREETING, /* Its Status request is unanswered. */
    LINK_READY,
    LINK_DRAINING, /* Takes no more requests, and is dropped once all are answered. */
};

/* What the router knows of its link. */
struct link_view {
    enum link_state state;
    uint64_t first_id;
    size_t requests, writes, bytes; /* That await replies. */
    uint64_t refused_id;            /* Writes from this id on are sure not to have run. */
    bool opening_session;

    bool heard; /* A reply has come since the last step. */
    bool silent;
    uint64_t quiet_since_ms;
    uint64_t batches;
    uint64_t last_ids[BURST_BATCHES]; /* Of the latest batches, by their numbers; else 0. */
    uint64_t sent_at_ms;
};

struct session {
    uint8_t id[SESSION_ID_SIZE];
    size_t id_size; /* 0 if there is no session. */
    uint64_t last_sequence;
    uint64_t used_at_ms;
    bool has_stray; /* An abandoned write may yet run, until a later one here has. */
    bool lost;      /* The cluster does not know it. */
};

struct router {
    struct locator locator;
    struct link_view link;
    struct session session;
    bool unordered;
    bool link_dropped; /* And the caller has yet to close it. */
    int last_server;
    uint64_t close_by_ms; /* NEVER until the router is closing. */

    uint32_t delay_owed_ms; /* That a node has asked for, since the last step. */
    uint64_t delayed_until_ms;
    char overload[256]; /* Its words, until a node is tried again. */

    /* The words of a node that is well, but has not heard from the DataNodes. */
    char unreported[256];
    uint64_t unreported_until_ms;

    /* `sent` and then `waiting` hold the calls in the order in which they came. */
    struct call *sent; /* On this link. One that was turned away stays until the link is dropped. */
    struct call *waiting;
    struct call *finished;

    uint64_t last_id;
    struct slot slots[2 * WINDOW_REQUESTS];

    /* What a step's work borrows. */
    struct request requests[BATCH_USUAL_REQUESTS];
    uint8_t farewell[2 + SESSION_ID_SIZE];
    struct cairn_error not_run, in_doubt;

    struct cairn_statistics statistics;
};

struct router *router_create(const struct router_options *options)
{
    struct router *router = must_calloc(1, sizeof *router);

    locator_init(&router->locator, options->endpoints, options->seed);
    if (options->reads_nearest)
        locator_seek_nearest(&router->locator, options->preferred);
    router->unordered = options->unordered;
    router->last_server = NO_NODE;
    router->close_by_ms = NEVER;
    return router;
}

void router_destroy(struct router *router)
{
    CHECK(router->sent == NULL && router->waiting == NULL && router->finished == NULL);
    locator_free(&router->locator);
    free(router);
}

const struct endpoint_list *router_addresses(const struct router *router)
{
    return &router->locator.addresses;
}

void router_add_statistics(const struct router *router, struct cairn_statistics *statistics)
{
    statistics->batches += router->statistics.batches;
    statistics->resends += router->statistics.resends;
    statistics->failovers += router->statistics.failovers;
    statistics->sessions += router->statistics.sessions;
    statistics->standby_reads += router->statistics.standby_reads;
}

static struct slot *slot_of(struct router *router, uint64_t id)
{
    return &router->slots[id % COUNT_OF(router->slots)];
}

static struct call *oldest_call(const struct router *router)
{
    return router->sent != NULL ? router->sent : router->waiting;
}

static void finish(struct router *router, struct call **list, struct call *call,
                   struct outcome outcome)
{
    DL_DELETE(*list, call);
    call->outcome = outcome;
    DL_APPEND(router->finished, call);
}

void router_on_call(struct router *router, struct call *call)
{
    CHECK(call->route != ROUTE_NODE && router->close_by_ms == NEVER);
    DL_APPEND(router->waiting, call);
}

/* Leaving a link */

/* Stops waiting for the reply to a call. */
static void abandon_attempt(struct router *router, struct call *call)
{
    uint64_t id = call->attempts.id;

    if (id == 0)
        return;
    if (call->route == ROUTE_WRITE && id < router->link.refused_id)
        call->attempts.may_have_run = true;
    slot_of(router, id)->call = NULL;
    call->attempts.id = 0;
}

static void leave_lost_session(struct router *router)
{
    struct call *call;
    struct call *next;

    DL_FOREACH_SAFE (router->waiting, call, next) {
        call->attempts.sequence = 0;
        if (call->attempts.may_have_run)
            finish(router, &router->waiting, call,
                   outcome_of_failure(CAIRN_OUTCOME_UNKNOWN,
                                      "the write may or may not have taken effect: its session "
                                      "expired before the cluster could say"));
    }
    router->session = (struct session){0};
    /* Or a node that disowns every session would be asked for new ones flat out. */
    locator_pause(&router->locator);
}

static void drop_link(struct router *router)
{
    struct call *call;

    DL_FOREACH (router->sent, call)
        abandon_attempt(router, call);
    DL_CONCAT(router->sent, router->waiting);
    router->waiting = router->sent;
    router->sent = NULL;
    router->link = (struct link_view){.state = LINK_NONE};
    router->link_dropped = true;
    if (router->session.lost)
        leave_lost_session(router);
}

static void leave_node(struct router *router, const struct outcome *why, struct bytes hint)
{
    router->overload[0] = '\0';
    locator_move_on(&router->locator, why, hint);
    drop_link(router);
}

void router_on_link_broken(struct router *router, const struct outcome *why)
{
    if (router->link.state != LINK_NONE)
        leave_node(router, why, bytes_of(NULL, 0));
}

void router_on_link_aged(struct router *router)
{
    /* A link that has carried nothing may do some work first, however short its life. */
    if (router->link.state == LINK_READY && router->sent != NULL)
        router->link.state = LINK_DRAINING;
}

void router_on_probe(struct router *router, size_t node, const struct outcome *outcome,
                     uint64_t round_trip_us)
{
    if (locator_probed(&router->locator, node, outcome, round_trip_us, router->link.silent))
        drop_link(router);
}

/* Replies */

static void reject_reply(struct router *router)
{
    struct outcome why = outcome_of_failure(CAIRN_UNAVAILABLE, MALFORMED_REPLY);

    router_on_link_broken(router, &why);
}

/* Is this the node's way of sending the client elsewhere, or away for now? A write that gets
 * UNAVAILABLE cannot be sent again, as later ones may have passed it. */
static bool turns_away(const struct slot *slot, enum cairn_code code)
{
    return code == CAIRN_NOT_ACTIVE || code == CAIRN_NOT_FORMATTED ||
           code == CAIRN_OUTCOME_UNKNOWN || (code == CAIRN_UNAVAILABLE && !slot->is_write);
}

static void note_served(struct router *router, struct call *call)
{
    struct locator *locator = &router->locator;
    int server = (int)locator->current;

    call->server = locator_lasting_address(locator);
    router->unreported_until_ms = 0;
    locator_end_search(locator);
    if (locator->seeks_nearest)
        router->statistics.standby_reads += locator->at_standby;
    else if (router->last_server != NO_NODE)
        router->statistics.failovers += router->last_server != server;
    router->last_server = server;
}

static void on_greeting(struct router *router, const struct outcome *outcome)
{
    router->overload[0] = '\0';
    if (outcome->code != CAIRN_OK)
        router_on_link_broken(router, outcome);
    else if (locator_greeted(&router->locator, (const Pb__NodeStatus *)outcome->result))
        router->link.state = LINK_READY;
    else
        drop_link(router);
}

static void on_session_opened(struct router *router, const struct outcome *outcome)
{
    struct call *call;
    struct call *next;

    router->link.opening_session = false;
    if (outcome->code != CAIRN_OK) {
        DL_FOREACH_SAFE (router->waiting, call, next)
            if (call->route == ROUTE_WRITE)
                finish(router, &router->waiting, call, *outcome);
        return;
    }
    struct bytes id = from_pb(((const Pb__Session *)outcome->result)->id);
    if (id.size == 0 || id.size > SESSION_ID_SIZE) {
        reject_reply(router);
        return;
    }
    router->session = (struct session){.id_size = id.size, .used_at_ms = router->link.sent_at_ms};
    bytes_copy(router->session.id, id);
    router->statistics.sessions++;
}

static void on_answer(struct router *router, struct call *call, struct outcome outcome)
{
    /* These two speak only for this attempt. */
    if ((outcome.code == CAIRN_UNAVAILABLE || outcome.code == CAIRN_NO_SPACE) &&
        call->attempts.may_have_run)
        outcome.code = CAIRN_OUTCOME_UNKNOWN;
    if (call->route == ROUTE_WRITE && outcome.code == CAIRN_OK)
        router->session.has_stray = false;
    note_served(router, call);
    finish(router, &router->sent, call, outcome);
}

static void free_slot(struct router *router, struct slot *slot)
{
    router->link.requests--;
    router->link.writes -= slot->is_write;
    router->link.bytes -= slot->size;
    if (slot->call != NULL)
        slot->call->attempts.id = 0;
    slot->id = 0;
}

static void on_overload(struct router *router, struct slot *slot, const struct outcome *outcome)
{
    struct link_view *link = &router->link;

    router->delay_owed_ms = MAX(router->delay_owed_ms, outcome->retry_after_ms);
    /* It has not said that it is the active, so another node may do. */
    if (link->state == LINK_GREETING) {
        leave_node(router, outcome, bytes_of(NULL, 0));
        return;
    }
    if (slot->is_write)
        link->refused_id = MIN(link->refused_id, slot->id);
    if (link->state != LINK_DRAINING)
        wire_copy_message(router->overload, sizeof router->overload, outcome->message);
    link->state = LINK_DRAINING;
    free_slot(router, slot);
}

void router_on_reply(struct router *router, Pb__Reply *reply)
{
    struct link_view *link = &router->link;
    struct slot *slot = slot_of(router, reply->id);
    struct outcome outcome;

    if (link->state == LINK_NONE)
        return;
    if (reply->id < link->first_id || slot->id != reply->id ||
        !wire_read_reply(reply, slot->operation, &outcome)) {
        reject_reply(router);
        return;
    }
    link->heard = true;
    link->silent = false;

    if (outcome.retry_after_ms > 0) {
        on_overload(router, slot, &outcome);
        return;
    }
    if (turns_away(slot, outcome.code)) {
        /* Requests start in order, so no write behind one that was refused has started. */
        if (slot->is_write && outcome.code != CAIRN_OUTCOME_UNKNOWN)
            link->refused_id = reply->id;
        if (outcome.reason == CAIRN_NOT_REPLICATED) {
            wire_copy_message(router->unreported, sizeof router->unreported, outcome.message);
            router->unreported_until_ms = link->sent_at_ms + UNREPORTED_LIFE_MS;
        }
        leave_node(router, &outcome, from_pb(reply->error->active_address));
        return;
    }
    free_slot(router, slot);
    if (slot->is_write && outcome.code == CAIRN_UNKNOWN_SESSION) {
        /* The other writes' replies will tell which of them can go to a new session. */
        router->session.lost = true;
        link->state = LINK_DRAINING;
    } else if (slot->call != NULL) {
        on_answer(router, slot->call, outcome);
    } else if (slot->operation == PB__REQUEST__OPERATION_STATUS) {
        on_greeting(router, &outcome);
    } else if (slot->operation == PB__REQUEST__OPERATION_OPEN_SESSION) {
        on_session_opened(router, &outcome);
    } else if (slot->operation == PB__REQUEST__OPERATION_CLOSE_SESSION) {
        router->close_by_ms = 0;
    }
}

/* Giving up */

/* Fails the calls whose deadline is at or before `until_ms`. `code` is for those that did not run.
 */
static void give_up(struct router *router, uint64_t until_ms, enum cairn_code code, const char *why)
{
    struct call *call;

    (void)error_set(&router->not_run, code, "%s", why);
    if (why == router->unreported)
        router->not_run.reason = CAIRN_NOT_REPLICATED;
    else if (code != CAIRN_NOT_FORMATTED && why != router->overload)
        locator_explain(&router->locator, &router->not_run);
    (void)error_set(&router->in_doubt, CAIRN_OUTCOME_UNKNOWN,
                    "the write may or may not have taken effect: %s", router->not_run.message);

    while ((call = oldest_call(router)) != NULL && call->deadline_ms <= until_ms) {
        abandon_attempt(router, call);
        router->session.has_stray |= call->attempts.may_have_run;
        const struct cairn_error *err =
            call->attempts.may_have_run ? &router->in_doubt : &router->not_run;
        struct outcome outcome = outcome_of_failure(err->code, err->message);
        outcome.reason = err->reason;
        finish(router, router->sent != NULL ? &router->sent : &router->waiting, call, outcome);
    }
    if (call == NULL)
        locator_end_search(&router->locator);
}

static void give_up_if_due(struct router *router, uint64_t now_ms)
{
    const struct call *oldest = oldest_call(router);

    if (oldest == NULL)
        return;
    enum cairn_code verdict =
        router->link.state == LINK_NONE ? locator_verdict(&router->locator) : CAIRN_OK;
    if (verdict == CAIRN_NOT_FORMATTED)
        give_up(router, NEVER, verdict, NOT_FORMATTED_ADVICE);
    else if (verdict == CAIRN_DENIED)
        give_up(router, NEVER, verdict, "the cluster refuses this client");
    else if (oldest->deadline_ms <= now_ms && router->overload[0] != '\0')
        give_up(router, now_ms, CAIRN_UNAVAILABLE, router->overload);
    else if (oldest->deadline_ms <= now_ms && now_ms < router->unreported_until_ms)
        give_up(router, now_ms, CAIRN_UNAVAILABLE, router->unreported);
    else if (oldest->deadline_ms <= now_ms)
        give_up(router, now_ms, CAIRN_UNAVAILABLE,
                router->locator.seeks_nearest ? "no node could serve the read in time"
                                              : "no active node answered in time");
}

/* Sending */

/* Adds a request to the batch and gives it a slot. The table is never more than half full. */
static uint64_t add_request(struct router *router, struct batch *batch, struct request request,
                            struct call *call)
{
    struct link_view *link = &router->link;

    do
        request.id = ++router->last_id;
    while (slot_of(router, request.id)->id >= link->first_id);
    *slot_of(router, request.id) = (struct slot){
        .id = request.id,
        .call = call,
        .size = (uint32_t)request.body.size,
        .operation = (uint16_t)request.operation,
        .is_write = request.sequence != 0,
    };
    link->requests++;
    link->writes += request.sequence != 0;
    link->bytes += request.body.size;
    router->requests[batch->count++] = request;
    return request.id;
}

static void open_link(struct router *router, uint64_t now_ms, struct router_work *work)
{
    router->link = (struct link_view){
        .state = LINK_GREETING,
        .first_id = router->last_id + 1,
        .refused_id = UINT64_MAX,
        .quiet_since_ms = now_ms,
    };
    work->open_link = router->locator.addresses.items[router->locator.current].text;
    add_request(router, &work->batch, (struct request){.operation = PB__REQUEST__OPERATION_STATUS},
                NULL);
}

/* The lowest sequence that may be sent again; 0 if there is none. `next` is the first write that is
 * waiting. */
static uint64_t oldest_sequence(const struct router *router, const struct call *next)
{
    const struct call *call;

    DL_FOREACH (router->sent, call)
        if (call->route == ROUTE_WRITE)
            return call->attempts.sequence;
    return next->attempts.sequence;
}

/* Asks for a session if there is none. `in_use` if an unfinished write has a sequence. */
static bool have_session(struct router *router, struct batch *batch, bool in_use, uint64_t now_ms)
{
    struct session *session = &router->session;

    if (!in_use && !session->has_stray && router->link.writes == 0 &&
        now_ms - session->used_at_ms > SESSION_IDLE_MS)
        session->id_size = 0;
    if (session->id_size == 0 && !router->link.opening_session) {
        add_request(router, batch,
                    (struct request){.operation = PB__REQUEST__OPERATION_OPEN_SESSION}, NULL);
        router->link.opening_session = true;
    }
    return session->id_size > 0;
}

/* Gives the write a sequence, unless it has one. Returns false if it has to wait. */
static bool admit_write(struct router *router, struct batch *batch, struct call *write,
                        uint64_t now_ms)
{
    struct session *session = &router->session;

    if (router->unordered && router->link.writes > 0)
        return false;
    if (batch->session.size == 0) {
        uint64_t oldest = oldest_sequence(router, write);
        if (!have_session(router, batch, oldest != 0, now_ms))
            return false;
        batch->acknowledged = oldest != 0 ? oldest - 1 : session->last_sequence;
    }
    if (write->attempts.sequence == 0) {
        if (session->last_sequence - batch->acknowledged >= SESSION_MAX_UNACKNOWLEDGED)
            return false;
        write->attempts.sequence = ++session->last_sequence;
    }
    batch->session = bytes_of(session->id, session->id_size);
    session->used_at_ms = now_ms;
    return true;
}

static bool window_is_open(const struct router *router)
{
    size_t limit = router->unordered ? WINDOW_REQUESTS_UNORDERED : WINDOW_REQUESTS;

    return router->link.requests < limit && router->link.bytes < WINDOW_BYTES;
}

static void add_calls(struct router *router, struct batch *batch, uint64_t now_ms)
{
    struct call *call;
    size_t bytes = 0;

    while ((call = router->waiting) != NULL && batch->count < BATCH_USUAL_REQUESTS &&
           window_is_open(router)) {
        bytes += call->body.size;
        if (batch->count > 0 && bytes > BATCH_USUAL_BYTES)
            return;
        if (call->route == ROUTE_WRITE && !admit_write(router, batch, call, now_ms))
            return;

        struct request request = {.sequence = call->attempts.sequence,
                                  .operation = call->operation,
                                  .body = buffer_bytes(&call->body)};
        call->attempts.id = add_request(router, batch, request, call);
        router->statistics.resends += call->attempts.made;
        call->attempts.made = true;
        DL_DELETE(router->waiting, call);
        DL_APPEND(router->sent, call);
    }
}

static bool in_long_burst(struct router *router, uint64_t now_ms)
{
    for (size_t i = 0; i < BURST_BATCHES; i++) {
        uint64_t id = router->link.last_ids[i];
        if (id == 0 || slot_of(router, id)->id != id)
            return false;
    }
    return router->link.sent_at_ms == now_ms;
}

static bool full_batch_waits(const struct router *router)
{
    size_t count = 0;
    size_t bytes = 0;
    const struct call *call;

    DL_FOREACH (router->waiting, call) {
        bytes += call->body.size;
        if (++count == BATCH_USUAL_REQUESTS || bytes >= BATCH_USUAL_BYTES)
            return true;
    }
    return false;
}

static void send_calls(struct router *router, uint64_t now_ms, struct router_work *work)
{
    struct link_view *link = &router->link;

    if (!in_long_burst(router, now_ms) || full_batch_waits(router))
        add_calls(router, &work->batch, now_ms);
    if (work->batch.count > 0) {
        router->statistics.batches++;
        link->last_ids[link->batches++ % BURST_BATCHES] = router->last_id;
        link->sent_at_ms = now_ms;
        if (router->waiting != NULL)
            work->step_at_ms = now_ms;
    }
    if (in_long_burst(router, now_ms)) {
        work->eager = false;
        work->step_at_ms = MIN(work->step_at_ms, now_ms + 1);
    }
}

/* Closing */

void router_on_close(struct router *router, uint64_t now_ms)
{
    CHECK(oldest_call(router) == NULL);
    router->close_by_ms = router->session.id_size > 0 ? now_ms + CLOSE_WAIT_MS : 0;
}

bool router_is_closed(const struct router *router)
{
    return router->close_by_ms == 0;
}

static void step_closing(struct router *router, uint64_t now_ms, struct router_work *work)
{
    struct session *session = &router->session;

    /* Unanswered requests mean a node that is unlikely to answer this one. */
    if (now_ms >= router->close_by_ms || router->link.state != LINK_READY ||
        (session->id_size > 0 && router->link.requests > 0)) {
        router->close_by_ms = 0;
    } else if (session->id_size > 0) {
        Pb__CloseSessionRequest body = PB__CLOSE_SESSION_REQUEST__INIT;
        body.id = to_pb(bytes_of(session->id, session->id_size));
        size_t size = protobuf_c_message_pack(&body.base, router->farewell);

        add_request(router, &work->batch,
                    (struct request){.operation = PB__REQUEST__OPERATION_CLOSE_SESSION,
                                     .body = bytes_of(router->farewell, size)},
                    NULL);
        session->id_size = 0;
    }
    work->step_at_ms = router->close_by_ms;
}

/* Stepping */

static void watch_for_silence(struct router *router, uint64_t now_ms, struct router_work *work)
{
    uint64_t look_at_ms = router->link.quiet_since_ms + SILENCE_MS;

    if (now_ms >= look_at_ms) {
        router->link.silent = true;
        work->probes |= locator_start_probes(&router->locator, now_ms);
        look_at_ms = router->locator.next_probe_ms;
    }
    work->step_at_ms = MIN(work->step_at_ms, look_at_ms);
}

static void step_calls(struct router *router, uint64_t now_ms, struct router_work *work)
{
    work->probes = locator_start_survey(&router->locator, now_ms);
    if (router->link.state == LINK_NONE) {
        uint64_t try_at_ms = locator_next_try_ms(&router->locator, now_ms);
        try_at_ms = MAX(try_at_ms, router->delayed_until_ms);
        if (try_at_ms <= now_ms)
            open_link(router, now_ms, work);
        else
            work->step_at_ms = try_at_ms;
    } else if (router->link.state == LINK_READY) {
        send_calls(router, now_ms, work);
    }
    if (router->link.state != LINK_NONE)
        watch_for_silence(router, now_ms, work);
    work->step_at_ms = MIN(work->step_at_ms, oldest_call(router)->deadline_ms);
    work->eager &= router->waiting == NULL;
}

void router_step(struct router *router, uint64_t now_ms, struct router_work *work)
{
    struct link_view *link = &router->link;

    *work = (struct router_work){
        .batch = {.requests = router->requests, .standby = router->locator.seeks_nearest},
        .step_at_ms = NEVER,
        .eager = true,
    };
    if (link->heard || link->requests == 0) {
        link->heard = false;
        link->quiet_since_ms = now_ms;
    }
    if (router->delay_owed_ms > 0)
        router->delayed_until_ms = now_ms + router->delay_owed_ms;
    router->delay_owed_ms = 0;
    if (link->state == LINK_DRAINING && link->requests == 0)
        drop_link(router);
    give_up_if_due(router, now_ms);

    if (router->close_by_ms != NEVER)
        step_closing(router, now_ms, work);
    else if (oldest_call(router) != NULL)
        step_calls(router, now_ms, work);

    work->close_link = router->link_dropped;
    work->finished = router->finished;
    router->link_dropped = false;
    router->finished = NULL;
}
