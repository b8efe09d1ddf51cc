/* Admin requests, which stay here and are polled each turn until they have an answer. */
#include <stdlib.h>
#include <utlist.h>

#include "proto/message.h"
#include "server/service/internal.h"

#define MAX_WAITERS 256

struct waiter {
    struct caller *caller;
    struct arena arena; /* Holds copies of the next two. */
    const Pb__Request *request;
    struct bytes signature;
    uint64_t arrived_ns;
    struct admin_call admin;
    struct waiter *prev, *next;
};

static void finish(struct service *service, struct waiter *waiter, int rc)
{
    outcomes_add(service, &service->outcomes, waiter->signature, &waiter->admin.call, rc);
    outcomes_publish(service, &service->outcomes, waiter->arrived_ns);
    DL_DELETE(service->waiters, waiter);
    service->waiter_count--;
    arena_free(&waiter->arena);
    free(waiter);
}

static int administer(const struct service *service, struct waiter *waiter)
{
    TRY(host_check(service->node->host, waiter->admin.call.err));
    return operation_of(waiter->request)->administer(&waiter->admin);
}

static void poll_waiter(struct service *service, struct waiter *waiter, bool may_wait)
{
    struct admin_call *admin = &waiter->admin;

    admin->call = service_begin_call(service, waiter->request, NULL);
    int rc = may_wait || operation_of(waiter->request)->is_public
                 ? administer(service, waiter)
                 : error_set(admin->call.err, CAIRN_UNAVAILABLE,
                             "%d admin requests are already waiting", MAX_WAITERS);
    if (rc == CALL_WAIT)
        return;
    service_pack_reply(service, &admin->call, rc, admin->redirect, &waiter->caller->outbox);
    service_post(service, waiter->caller, 1);
    finish(service, waiter, rc);
}

void waiters_add(struct service *service, struct caller *caller, const Pb__Request *request)
{
    struct host *host = service->node->host;
    struct waiter *waiter = must_calloc(1, sizeof *waiter);
    struct buffer packed = {0};

    message_pack(&packed, &request->base);
    waiter->request =
        message_unpack(&pb__request__descriptor, buffer_bytes(&packed), &waiter->arena);
    CHECK(waiter->request != NULL);
    buffer_free(&packed);
    waiter->caller = caller;
    waiter->signature = arena_copy(&waiter->arena, caller->queue->signature);
    waiter->arrived_ns = caller->queue->arrived_ns;
    waiter->admin = (struct admin_call){
        .node = service->node, .started_ms = host->now_ms(host), .redirect = NO_NODE};
    DL_APPEND(service->waiters, waiter);
    poll_waiter(service, waiter, ++service->waiter_count <= MAX_WAITERS);
}

void waiters_poll(struct service *service)
{
    struct waiter *waiter;
    struct waiter *next;

    DL_FOREACH_SAFE (service->waiters, waiter, next)
        poll_waiter(service, waiter, true);
}

void waiters_forget(struct service *service, const struct caller *caller)
{
    struct waiter *waiter;
    struct waiter *next;

    DL_FOREACH_SAFE (service->waiters, waiter, next) {
        if (waiter->caller != caller)
            continue;
        waiter->admin.call = service_begin_call(service, waiter->request, NULL);
        finish(service, waiter,
               error_set(waiter->admin.call.err, CAIRN_OUTCOME_UNKNOWN,
                         "the caller left before the answer"));
    }
}
