/* Running writes exactly once, and holding their replies until what they saw has committed. */
#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "proto/frozen.h"
#include "proto/message.h"
#include "proto/protocol.h"
#include "server/namespace/sessions.h"
#include "server/operations/sessions.h"
#include "server/service/internal.h"

/* Well below what a client can receive in one message. */
#define FULL_OUTBOX_BYTES MIB

struct held {
    struct caller *caller; /* NULL if nobody awaits the replies. */
    struct tenant *tenant;
    uint64_t epoch, txid, arrived_ns, planned_ms;
    struct buffer replies;
    struct outcomes outcomes;
    size_t count, cost;
    struct held *prev, *next;
};

/* Writes of one submission that are planned in one go. */
struct writing {
    struct service *service;
    struct caller *caller;
    const struct submission *submission;
    struct held *held;
    uint64_t time_ms;
    bool has_room;

    bool has_session, session_is_foreign;
    struct session session;
    struct bytes receipt_key; /* Empty without a call id. */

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
    struct caller *caller = writing->caller;

    if (replica_membership(&writing->service->node->replica)->is_read_only &&
        !operation->spares_namespace)
        return tasks_refuse(
            writing->service, caller,
            error_set_because(call->err, CAIRN_READ_ONLY, CAIRN_FROZEN, FROZEN_WORDS), call->err);
    draft_begin_edit(call->draft, call->user->name, writing->time_ms);
    int rc = tasks_run(writing->service, caller, operation, call);
    CHECK(rc == 0 || !call->draft->has_changed || operation->works_in_parts);
    caller->task.has_written |= rc < 0 && call->draft->has_changed;
    return rc;
}

static int restore_reply(struct call *call, struct bytes packed)
{
    const Pb__Reply *first = message_unpack(&pb__reply__descriptor, packed, call->arena);

    if (first == NULL) {
        view_report_damage(call->view, "a stored reply cannot be read");
        return error_set(call->err, CAIRN_DAMAGED, "a stored reply cannot be read");
    }
    call->reply = *first;
    return 0;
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
    return restore_reply(call, packed);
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
    if (writing->session_is_foreign)
        return error_set(call->err, CAIRN_UNKNOWN_SESSION, FOREIGN_SESSION);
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

/* This refusal alone is not recorded, as that would take room. Nor is it held: it rests on no edit,
 * and those before it may find no room to commit. */
static int refuse_for_room(const struct writing *writing, struct call *call)
{
    struct service *service = writing->service;

    int rc = node_check_room(service->node, call->err);
    rc = tasks_refuse(service, writing->caller, rc, call->err);
    writing->caller->has_unrecorded_refusal = true;
    service_pack_reply(service, call, rc, NO_NODE, &writing->caller->outbox);
    service_post(service, writing->caller, 1);
    outcomes_add(service, &service->outcomes, writing->submission->signature, call, rc);
    return rc;
}

/* If that refusal is lost, its write is sent again, and must still find its place in the order. */
static bool would_pass_a_refusal(const struct writing *writing, uint64_t sequence)
{
    return writing->caller->has_unrecorded_refusal &&
           sequence - 1 > MAX(writing->session.last_sequence, writing->session.acknowledged);
}

/* Returns the handler's result. Only if that is no CALL_ value has the write used its sequence. */
static int run_write(struct writing *writing, const struct operation *operation, struct call *call)
{
    struct node *node = writing->service->node;
    uint64_t sequence = operation->kind == OPERATION_WRITE ? call->request->sequence : 0;
    bool is_new = is_new_in_session(writing, sequence);
    struct bytes receipt;
    bool has_receipt = writing->receipt_key.size > 0 &&
                       receipt_get(store_tip(node->storage.store), writing->receipt_key, &receipt);
    bool runs = (is_new || sequence == 0) && !has_receipt;

    if (runs && !writing->has_room)
        return refuse_for_room(writing, call);
    if (is_new && would_pass_a_refusal(writing, sequence)) {
        writing->caller->writes_are_barred = true;
        return CALL_AGAIN;
    }
    writing->caller->has_unrecorded_refusal &= !is_new;
    call->view = store_tip(node->storage.store);
    call->draft = &node->draft;
    call->active_since_ms = node->upkeep.active_since_ms;
    if (!is_new || sequence != writing->session.last_sequence + 1)
        record_replies(writing);
    int rc = runs          ? plan(writing, operation, call)
             : has_receipt ? restore_reply(call, receipt)
                           : answer_without_running(writing, call);
    if (rc < 0)
        return rc;
    /* A copy on another stream may have run, and been answered, while this one was in slices. */
    if (writing->caller->has_task)
        tasks_end(writing->service, writing->caller);
    if (is_new) {
        if (writing->unrecorded_count++ == 0)
            writing->unrecorded_offset = writing->held->replies.size;
        writing->session.last_sequence = sequence;
    }
    service_pack_reply(writing->service, call, rc, NO_NODE, &writing->held->replies);
    if (runs && rc == 0 && writing->receipt_key.size > 0)
        plan_receipt_change(call->draft, EDIT__KIND__RECEIPT, writing->receipt_key,
                            buffer_bytes(&writing->held->replies));
    writing->held->count++;
    if (runs || rc != 0)
        outcomes_add(writing->service, &writing->held->outcomes, writing->submission->signature,
                     call, rc);
    else
        outcomes_add_repeat(writing->service, &writing->held->outcomes,
                            writing->submission->signature, call);
    return rc;
}

static void find_session(struct writing *writing)
{
    const struct submission *submission = writing->submission;
    struct session *session = &writing->session;
    bool exists =
        submission->batch->session.len > 0 &&
        session_get(store_tip(writing->service->node->storage.store), submission->session, session);

    writing->session_is_foreign = exists && !bytes_equal(session_owner(session), submission->user);
    writing->has_session = exists && !writing->session_is_foreign;
    session->acknowledged = MAX(session->acknowledged, submission->batch->acknowledged);
}

static size_t size_of(const struct held *held)
{
    return held->replies.size + held->outcomes.records.size;
}

/* An audit record is far cheaper than a reply, byte for byte. */
static size_t cost_of(const struct held *held)
{
    return held->cost + (held->replies.size + held->outcomes.records.size / 10) / BYTES_PER_COST;
}

static void hold(struct service *service, const struct submission *submission,
                 const struct held *held)
{
    struct held *kept = must_malloc(sizeof *kept);

    *kept = *held;
    kept->caller = held->count > 0 ? held->caller : NULL;
    kept->tenant = tenant_retain(submission->tenant);
    kept->txid = store_txid(service->node->storage.store);
    kept->planned_ms = service->node->replica.progress.now_ms;
    kept->arrived_ns = submission->arrived_ns;
    kept->tenant->uncommitted_cost += kept->cost;
    service->uncommitted_cost += kept->cost;
    service->meter.held_replies += kept->count;
    limits_add_bytes(service, kept->tenant, size_of(kept));
    DL_APPEND(service->held, kept);
}

size_t writes_run(struct service *service, struct caller *caller, struct user *user)
{
    struct node *node = service->node;
    struct submission *submission = caller->queue;
    const Pb__Batch *batch = submission->batch;
    struct held held = {.caller = caller, .epoch = node->replica.promise.epoch};
    struct writing writing = {.service = service,
                              .caller = caller,
                              .submission = submission,
                              .held = &held,
                              .time_ms = node->host->wall_ms(node->host),
                              .has_room = replica_room(&node->replica) != ROOM_NOWHERE};
    uint64_t txid_before = store_txid(node->storage.store);
    size_t first = submission->next;
    struct key key;

    find_session(&writing);
    if (submission->call_id.is_set)
        writing.receipt_key = receipt_key(&key, &submission->call_id, submission->user);
    while (submission->next < batch->n_requests && cost_of(&held) < service->turn_cost &&
           !draft_is_full(&node->draft)) {
        const Pb__Request *request = batch->requests[submission->next];
        const struct operation *operation = operation_of(request);
        if (operation == NULL || !operation_is_write(operation))
            break;
        if (operation->opens_session && submission->next != first)
            break; /* It has to be admitted by itself. */
        struct call call = service_begin_call(service, request, user);
        int rc = run_write(&writing, operation, &call);
        held.cost += service_cost_of(&call, rc);
        submission->next += rc >= 0;
        if (rc < 0 || operation->kind == OPERATION_SESSION)
            break; /* The second may have closed this very session. */
    }
    record_replies(&writing);

    if (held.count > 0 || store_txid(node->storage.store) != txid_before)
        hold(service, submission, &held);
    return cost_of(&held);
}

static void post_unknown_outcomes(struct service *service, const struct held *held)
{
    struct reader replies = reader_of(buffer_bytes(&held->replies));
    Pb__Request request = PB__REQUEST__INIT;

    for (size_t i = 0; i < held->count; i++) {
        struct call call = service_begin_call(service, &request, NULL);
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

static void drop(struct service *service, struct held *held, enum fate fate)
{
    held->tenant->uncommitted_cost -= held->cost;
    service->uncommitted_cost -= held->cost;
    service->meter.held_replies -= held->count;
    limits_remove_bytes(service, held->tenant, size_of(held));
    tenants_release(&service->tenants, held->tenant);
    if (fate == FATE_COMMITTED)
        limits_note_commit(service, held->planned_ms);
    else
        outcomes_doubt(&held->outcomes);
    outcomes_publish(service, &held->outcomes, held->arrived_ns);
    outcomes_free(&held->outcomes);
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
        if (caller == NULL) {
            drop(service, held, fate);
            continue;
        }
        if (fate == FATE_COMMITTED)
            buffer_append(&caller->outbox, buffer_bytes(&held->replies));
        else
            post_unknown_outcomes(service, held);
        service_post(service, caller, held->count);
        drop(service, held, fate);
        if (caller->outbox.size >= FULL_OUTBOX_BYTES)
            service_deliver(service);
    }
}

void writes_forget(struct service *service, const struct caller *caller)
{
    struct held *held;

    DL_FOREACH (service->held, held)
        if (held->caller == caller)
            held->caller = NULL;
}

void writes_close(struct service *service)
{
    struct held *held;
    struct held *next;

    DL_FOREACH_SAFE (service->held, held, next) {
        CHECK(held->caller == NULL);
        drop(service, held, node_fate(service->node, held->epoch, held->txid));
    }
}
