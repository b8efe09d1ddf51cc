#include "tests/client/rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *const ids[NODES] = {"n0", "n1", "n2"};
const char *const addresses[NODES] = {"node0:1", "node1:1", "node2:1"};

void rebuild(struct rig *rig, size_t endpoint_count, struct router_options options)
{
    struct endpoint_list endpoints = {.count = endpoint_count};

    for (size_t i = 0; i < endpoint_count; i++)
        (void)snprintf(endpoints.items[i].text, ADDRESS_SIZE, "%s", addresses[i]);
    if (rig->router != NULL)
        router_destroy(rig->router);
    options.endpoints = &endpoints;
    rig->router = router_create(&options);
}

int rig_setup(void **state)
{
    struct rig *rig = must_calloc(1, sizeof *rig);

    rig->now_ms = 1000000;
    rebuild(rig, NODES, (struct router_options){0});
    *state = rig;
    return 0;
}

int rig_teardown(void **state)
{
    struct rig *rig = *state;

    router_step(rig->router, UINT64_MAX / 2, &rig->work);
    router_destroy(rig->router);
    arena_free(&rig->arena);
    free(rig);
    return 0;
}

/* Steps */

static void describe_batch(FILE *out, const struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct request *request = &batch->requests[i];
        fprintf(
            out, " %s",
            protobuf_c_message_descriptor_get_field(&pb__request__descriptor, request->operation)
                ->name);
        if (request->sequence != 0)
            fprintf(out, "#%" PRIu64, request->sequence);
    }
    if (batch->session.size > 0)
        fprintf(out, " [%.*s ack %" PRIu64 "]", (int)batch->session.size, batch->session.data,
                batch->acknowledged);
}

const char *step(struct rig *rig)
{
    const struct router_work *work = &rig->work;
    const struct call *call;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    router_step(rig->router, rig->now_ms, &rig->work);
    if (work->batch.count > 0)
        rig->last_id = work->batch.requests[work->batch.count - 1].id;
    if (work->close_link)
        fprintf(out, " close");
    if (work->open_link != NULL)
        fprintf(out, " open %c", work->open_link[strlen("node")]);
    describe_batch(out, &work->batch);
    for (unsigned node = 0; node < MAX_ENDPOINTS; node++)
        if (work->probes >> node & 1)
            fprintf(out, " probe %u", node);
    DL_FOREACH (work->finished, call)
        fprintf(out, " done %td=%s", call - rig->calls, code_name(call->outcome.code));
    assert_int_equal(fclose(out), 0);

    struct bytes kept = arena_copy(&rig->arena, bytes_after(bytes_of(text, size), size > 0));
    free(text);
    return (const char *)kept.data;
}

/* Events */

struct call *submit(struct rig *rig, enum route route)
{
    struct call *call = &rig->calls[rig->call_count++];

    *call = (struct call){
        .operation =
            route == ROUTE_WRITE ? PB__REQUEST__OPERATION_CREATE : PB__REQUEST__OPERATION_STAT,
        .route = route,
        .deadline_ms = rig->now_ms + TIMEOUT_MS,
    };
    router_on_call(rig->router, call);
    return call;
}

void *new_message(struct rig *rig, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(&rig->arena, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

void reply(struct rig *rig, uint64_t id, Pb__Reply__ResultCase result, void *body)
{
    Pb__Reply *message = new_message(rig, &pb__reply__descriptor);

    message->id = id;
    message->result_case = result;
    *reply_body(message) = body;
    router_on_reply(rig->router, message);
}

void answer(struct rig *rig, const struct call *call)
{
    const struct method *method = method_of(call->operation);

    reply(rig, call->attempts.id, method->result, new_message(rig, method_result_type(method)));
}

void refuse_id(struct rig *rig, uint64_t id, enum cairn_code code, const char *hint)
{
    Pb__Error *error = new_message(rig, &pb__error__descriptor);

    error->code = (Pb__Code)code;
    error->message = string_to_pb("refused");
    error->active_address = string_to_pb(hint);
    reply(rig, id, PB__REPLY__RESULT_ERROR, error);
}

void refuse(struct rig *rig, const struct call *call, enum cairn_code code)
{
    refuse_id(rig, call->attempts.id, code, "");
}

Pb__NodeStatus *status_of(struct rig *rig, int node, Pb__Role role, uint64_t epoch,
                          const char *active_id)
{
    Pb__NodeStatus *status = new_message(rig, &pb__node_status__descriptor);

    status->id = string_to_pb(ids[node]);
    status->role = role;
    status->epoch = epoch;
    status->active_id = string_to_pb(active_id);
    status->n_members = NODES;
    status->members = arena_alloc(&rig->arena, NODES * sizeof(Pb__Member *));
    for (size_t i = 0; i < NODES; i++) {
        status->members[i] = new_message(rig, &pb__member__descriptor);
        status->members[i]->id = string_to_pb(ids[i]);
        status->members[i]->address = string_to_pb(addresses[i]);
    }
    return status;
}

void greet(struct rig *rig, int node, Pb__Role role, uint64_t epoch, const char *active_id)
{
    reply(rig, rig->last_id, PB__REPLY__RESULT_STATUS,
          status_of(rig, node, role, epoch, active_id));
}

void greet_as_active(struct rig *rig, int node, uint64_t epoch)
{
    greet(rig, node, PB__ROLE__ACTIVE, epoch, ids[node]);
}

void answer_probe(struct rig *rig, int node, uint64_t epoch, const char *active_id)
{
    Pb__NodeStatus *status = status_of(rig, node, PB__ROLE__STANDBY, epoch, active_id);

    router_on_probe(rig->router, (size_t)node, &(struct outcome){.result = &status->base}, 0);
}

void grant_session(struct rig *rig, const char *id)
{
    Pb__Session *session = new_message(rig, &pb__session__descriptor);

    session->id = string_to_pb(id);
    reply(rig, rig->last_id, PB__REPLY__RESULT_SESSION, session);
}

void break_link(struct rig *rig)
{
    struct outcome why = outcome_of_failure(CAIRN_UNAVAILABLE, "Connection refused");

    router_on_link_broken(rig->router, &why);
}

struct rig *established(struct rig *rig)
{
    struct call *call = submit(rig, ROUTE_WRITE);

    expect(rig, "open 0 status");
    greet_as_active(rig, 0, 5);
    expect(rig, "open_session");
    grant_session(rig, "s1");
    expect(rig, "create#1 [s1 ack 0]");
    answer(rig, call);
    expect(rig, "done 0=OK");
    return rig;
}

const char *message_of(struct rig *rig, const struct call *call)
{
    return (const char *)arena_copy(&rig->arena, call->outcome.message).data;
}
