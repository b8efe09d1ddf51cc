/* Running writes exactly once, and holding their replies until what they saw has committed. */
#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "proto/message.h"
#include "proto/protocol.h"
#include "server/namespace/plan_session.h"
#include "server/namespace/sessions.h"
#include "server/service/internal.h"

/* Well below what a client can receive in one message. */
#define FULL_OUTBOX_BYTES MIB

struct held {
    struct caller *caller;
    uint64_t epoch, txid;
    struct buffer replies;
    size_t count;
    struct held *prev, *next;
};

/* Writes of one submission that are planned in one go. */
struct writing {
    struct service *service;
    const struct submission *submission;
    struct held *held;
    uint64_t time_ms;

    bool has_session;
    struct session session;

    /* The replies from this offset on are of new writes with consecutive sequences, up to the
     * session's last, and are not in the log yet. */
    size_t unrecorded_offset;
    uint64_t unrecorded_count;
};

/* A batch never ends between a write and this, so they commit together or not at all. */
static void record_replies(struct writing *writing)
{
    struct draft *draft = &writing->service->node->draft;
    struct bytes replies = buffer_bytes(&writing->held->replies);
    Edit__Session details = EDIT__SESSION__INIT;

    if (writing->unrecorded_count == 0)
        return;
    details.last_sequence = writing->session.last_sequence;
    details.first_sequence = details.last_sequence - writing->unrecorded_count + 1;
    details.replies = to_pb(bytes_after(replies, writing->unrecorded_offset));
    details.acknowledged = writing->session.acknowledged;
    CHECK(details.replies.len <= STORED_REPLIES_MAX_SIZE);
    draft_begin_edit(draft, writing->submission->user, writing->time_ms);
    plan_session_change(draft, EDIT__KIND__REPLIES, writing->submission->session, &details);
    writing->unrecorded_count = 0;
}

static int plan(const struct writing *writing, const struct operation *operation, struct call *call)
{
    draft_begin_edit(call->draft, call->user, writing->time_ms);
    int rc = operation->handle(call);
    CHECK(rc == 0 || !call->draft->has_changed);
    return rc;
}

/* Sets the call's reply to the one that this sequence got the first time. */
static int repeat_reply(const struct writing *writing, struct call *call)
{
    uint64_t sequence = call->request->sequence;
    struct bytes packed;

    if (sequence <= writing->session.acknowledged)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "sequence %" PRIu64 " has been acknowledged, and cannot be used again",
                         sequence);
    if (!session_get_reply(call->view, writing->submission->session, sequence, &packed))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "sequence %" PRIu64 " came after %" PRIu64 ", and has not run", sequence,
                         writing->session.last_sequence);
    const Pb__Reply *first = message_unpack(&pb__reply__descriptor, packed, call->arena);
    if (first == NULL) {
        view_report_damage(call->view, "a stored reply cannot be read");
        return error_set(call->err, CAIRN_DAMAGED, "a stored reply cannot be read");
    }
    call->reply = *first;
    return 0;
}

static bool is_new_in_session(const struct writing *writing, uint64_t sequence)
{
    const struct session *session = &writing->session;

    return writing->has_session && sequence > session->last_sequence &&
           sequence > session->acknowledged &&
           sequence - session->acknowledged <= SESSION_MAX_UNACKNOWLEDGED;
}

/* For a write with a sequence that must not run. */
static int answer_without_running(const struct writing *writing, struct call *call)
{
    const struct session *session = &writing->session;
    uint64_t sequence = call->request->sequence;

    if (writing->submission->batch->session.len == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "the write has a sequence but no session");
    if (!writing->has_session)
        return error_set(call->err, CAIRN_UNKNOWN_SESSION,
                         "the session has expired or was closed, so whether an earlier attempt at "
                         "this write ran is unknown");
    if (sequence <= MAX(session->last_sequence, session->acknowledged))
        return repeat_reply(writing, call);
    return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                     "sequence %" PRIu64 " is over %d above the last one acknowledged, %" PRIu64,
                     sequence, SESSION_MAX_UNACKNOWLEDGED, session->acknowledged);
}

static void run_write(struct writing *writing, const Pb__Request *request,
                      const struct operation *operation)
{
    struct service *service = writing->service;
    struct call call = service_begin_call(service, request, writing->submission->user);
    uint64_t sequence = operation->kind == OPERATION_WRITE ? request->sequence : 0;
    bool is_new = is_new_in_session(writing, sequence);

    call.view = store_tip(service->node->storage.store);
    call.draft = &service->node->draft;
    if (!is_new || sequence != writing->session.last_sequence + 1)
        record_replies(writing);
    if (is_new) {
        if (writing->unrecorded_count++ == 0)
            writing->unrecorded_offset = writing->held->replies.size;
        writing->session.last_sequence = sequence;
    }
    int rc = is_new || sequence == 0 ? plan(writing, operation, &call)
                                     : answer_without_running(writing, &call);
    service_pack_reply(service, &call, rc, NO_NODE, &writing->held->replies);
    writing->held->count++;
}

size_t writes_run(struct service *service, struct caller *caller, struct submission *submission)
{
    struct node *node = service->node;
    const Pb__Batch *batch = submission->batch;
    struct held *held = must_calloc(1, sizeof *held);
    struct writing writing = {.service = service,
                              .submission = submission,
                              .held = held,
                              .time_ms = node->host->wall_ms(node->host)};
    size_t cost = 0;

    writing.has_session =
        batch->session.len > 0 &&
        session_get(store_tip(node->storage.store), submission->session, &writing.session);
    writing.session.acknowledged = MAX(writing.session.acknowledged, batch->acknowledged);
    while (submission->next < batch->n_requests && cost < TURN_COST &&
           !draft_is_full(&node->draft)) {
        const Pb__Request *request = batch->requests[submission->next];
        const struct operation *operation = operation_of(request);
        if (operation == NULL || !operation_is_write(operation))
            break;
        run_write(&writing, request, operation);
        submission->next++;
        cost = held->count + held->replies.size / BYTES_PER_COST;
        if (operation->kind == OPERATION_SESSION)
            break; /* It may have closed this very session. */
    }
    record_replies(&writing);

    held->caller = caller;
    held->epoch = node->replica.promise.epoch;
    held->txid = store_txid(node->storage.store);
    DL_APPEND(service->held, held);
    return cost;
}

static void post_unknown_outcomes(struct service *service, const struct held *held)
{
    struct reader replies = reader_of(buffer_bytes(&held->replies));
    Pb__Request request = PB__REQUEST__INIT;

    for (size_t i = 0; i < held->count; i++) {
        struct call call = service_begin_call(service, &request, bytes_of(NULL, 0));
        const Pb__Reply *reply =
            message_unpack(&pb__reply__descriptor, take_message_field(&replies), call.arena);
        CHECK(reply != NULL);
        request.id = reply->id;
        int rc = error_set(call.err, CAIRN_OUTCOME_UNKNOWN,
                           "%s stopped being active before the write was known to have committed",
                           call.host->name);
        service_pack_reply(service, &call, rc, NO_NODE, &held->caller->outbox);
    }
    held->caller->writes_are_barred = true;
}

static void drop(struct service *service, struct held *held)
{
    DL_DELETE(service->held, held);
    buffer_free(&held->replies);
    free(held);
}

void writes_release(struct service *service)
{
    while (service->held != NULL) {
        struct held *held = service->held;
        struct caller *caller = held->caller;
        enum fate fate = node_fate(service->node, held->epoch, held->txid);

        if (fate == FATE_PENDING)
            return;
        if (fate == FATE_COMMITTED)
            buffer_append(&caller->outbox, buffer_bytes(&held->replies));
        else
            post_unknown_outcomes(service, held);
        service_post(service, caller, held->count);
        drop(service, held);
        if (caller->outbox.size >= FULL_OUTBOX_BYTES)
            service_deliver(service);
    }
}

void writes_forget(struct service *service, const struct caller *caller)
{
    struct held *held;
    struct held *next;

    DL_FOREACH_SAFE (service->held, held, next)
        if (held->caller == caller)
            drop(service, held);
}
