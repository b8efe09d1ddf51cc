/* Around one call of a handler: setting it up, what it has cost, and its reply. */
#include "proto/message.h"
#include "server/service/internal.h"

#define LEVELS_PER_COST 12

/* About how many times its packed size a reply takes in memory. */
#define UNPACKED_GROWTH 4

struct call service_begin_call(struct service *service, const Pb__Request *request,
                               struct user *user)
{
    arena_reset(&service->arena);
    return (struct call){
        .request = request,
        .user = user,
        .overseer = &service->users.superuser,
        .host = service->node->host,
        .config = service->node->config,
        .log = service->node->storage.log,
        .images = &service->node->storage.images,
        .cluster_id = service->node->replica.promise.cluster_id,
        .budget = SLICE_BUDGET,
        .namespace = &service->node->namespace,
        .cache = service->node->namespace.cache,
        .datanodes = service->node->datanodes,
        .arena = &service->arena,
        .reply = PB__REPLY__INIT,
        .err = &service->error,
    };
}

size_t service_cost_of(const struct call *call, int rc)
{
    if (rc == CALL_WAIT)
        return 0;
    if (rc < 0 && call->follower == NULL)
        return SLICE_COST;
    return 1 + call->levels / LEVELS_PER_COST +
           (SLICE_BUDGET - call->budget) * SLICE_COST / SLICE_BUDGET;
}

size_t service_cost_with_reply(const struct call *call, int rc, bool is_shown, size_t packed_bytes)
{
    size_t bytes = is_shown ? call->arena->used / UNPACKED_GROWTH : packed_bytes;

    if (call->packer != NULL)
        bytes += call->packer->packed.size;
    return service_cost_of(call, rc) + bytes / BYTES_PER_COST;
}

/* Whom to name in a refusal of CAIRN_NOT_ACTIVE, which only the loop gives. */
static ProtobufCBinaryData active_address(const struct node *node, int redirect)
{
    int target = redirect != NO_NODE ? redirect : node_known_active(node);

    return string_to_pb(target != NO_NODE ? node->roster->seats[target].client_address : "");
}

void service_pack_reply(const struct service *service, struct call *call, int rc, int redirect,
                        struct buffer *out)
{
    Pb__Error error = PB__ERROR__INIT;
    Pb__Reply reply = call->reply;

    reply.id = call->request->id;
    if (rc > 0) {
        error.code = (Pb__Code)rc;
        error.message = string_to_pb(call->err->message);
        error.step = call->err->step;
        error.reason = (Pb__Reason)call->err->reason;
        if (rc == CAIRN_NOT_ACTIVE)
            error.active_address = active_address(service->node, redirect);
        reply.result_case = PB__REPLY__RESULT_ERROR;
        reply.error = &error;
    }
    message_pack_field(out, REPLIES_FIELD, &reply.base);
}
