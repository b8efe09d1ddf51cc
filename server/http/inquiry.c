#include "server/http/inquiry.h"

#include "proto/message.h"

struct inquiry {
    struct errand errand;
    struct caller caller;
    struct submission *submission; /* Until the service has it. */
    struct buffer replies;         /* A packed Replies. */
    struct cairn_error *err;
    int result;
};

static void deliver(struct caller *caller, struct bytes replies)
{
    buffer_append(&CONTAINER_OF(caller, struct inquiry, caller)->replies, replies);
}

static bool ask_service(struct errand *errand, const struct premises *premises, bool is_late)
{
    struct inquiry *inquiry = CONTAINER_OF(errand, struct inquiry, errand);

    if (inquiry->submission != NULL)
        inquiry->result =
            service_submit(premises->service, &inquiry->caller, inquiry->submission, inquiry->err);
    inquiry->submission = NULL;
    if (inquiry->caller.unanswered > 0 && !is_late)
        return false;
    service_forget(premises->service, &inquiry->caller);
    return true;
}

/* The batch borrows from the visit, which outlasts the caller. */
static struct submission *submission_of(const struct visit *visit, Pb__Request *requests,
                                        size_t count)
{
    struct submission *submission = submission_create();
    Pb__Batch *batch = ARENA_NEW(&submission->arena, Pb__Batch);

    pb__batch__init(batch);
    batch->user = string_to_pb(visit->user);
    batch->standby = true;
    batch->requests =
        (Pb__Request **)arena_alloc(&submission->arena, count * sizeof(Pb__Request *));
    for (size_t i = 0; i < count; i++) {
        requests[i].id = i;
        batch->requests[batch->n_requests++] = &requests[i];
    }
    submission->batch = batch;
    return submission;
}

int inquire_all(struct visit *visit, Pb__Request *requests, size_t count, Pb__Reply **replies,
                struct cairn_error *err)
{
    struct inquiry inquiry = {.errand.run = ask_service,
                              .caller = {.deliver = deliver, .is_one_call = true},
                              .submission = submission_of(visit, requests, count),
                              .err = err};

    caller_introduce(&inquiry.caller, visit->tls != NULL ? visit->user : "", visit->address);
    if (desk_run(visit->desk, &inquiry.errand, err) != 0) {
        submission_destroy(inquiry.submission);
        return (int)err->code;
    }
    const Pb__Replies *all =
        message_unpack(&pb__replies__descriptor, buffer_bytes(&inquiry.replies), &visit->arena);
    CHECK(all != NULL);
    buffer_free(&inquiry.replies);
    for (size_t i = 0; i < count; i++)
        replies[i] = NULL;
    for (size_t i = 0; i < all->n_replies; i++)
        replies[all->replies[i]->id] = all->replies[i];
    return inquiry.result;
}

Pb__Request request_of(Pb__Request__OperationCase operation, ProtobufCMessage *body)
{
    Pb__Request request = PB__REQUEST__INIT;

    request.operation_case = operation;
    *request_body(&request) = body;
    return request;
}

int inquire(struct visit *visit, Pb__Request__OperationCase operation, ProtobufCMessage *body,
            Pb__Reply **reply, struct cairn_error *err)
{
    Pb__Request request = request_of(operation, body);

    TRY(inquire_all(visit, &request, 1, reply, err));
    if (*reply == NULL)
        return error_set(err, CAIRN_UNAVAILABLE, "the node did not answer within %d ms",
                         ERRAND_PATIENCE_MS);
    if ((*reply)->result_case != PB__REPLY__RESULT_ERROR)
        return 0;
    const Pb__Error *error = (*reply)->error;
    return error_set(err, (enum cairn_code)error->code, "%s",
                     (const char *)arena_copy(&visit->arena, from_pb(error->message)).data);
}
