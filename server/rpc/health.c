#include "server/rpc/health.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "health.pb-c.h"
#include "proto/message.h"

#define MAX_SERVICES 8
#define MAX_REQUEST_BYTES KIB /* A watch keeps its request. */
#define BAD_REQUEST "the request is malformed, or over 1 KiB"

#define STATUS(name) HEALTH_PB__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name
typedef HealthPb__HealthCheckResponse__ServingStatus serving_status;

struct service {
    struct bytes name;
    serving_status status;
};

struct watch {
    LIST_ENTRY(watch) link;
    struct health *health;
    struct rpc_stream *stream;
    struct arena arena;
    const HealthPb__HealthCheckRequest *request; /* NULL until it arrives. */
    serving_status reported;
};

struct health {
    struct service services[MAX_SERVICES];
    size_t service_count;
    LIST_HEAD(, watch) watches;
    struct buffer response;
};

static struct service *find_service(struct health *health, struct bytes name)
{
    for (size_t i = 0; i < health->service_count; i++)
        if (bytes_equal(health->services[i].name, name))
            return &health->services[i];
    return NULL;
}

static const HealthPb__HealthCheckRequest *unpack_request(struct bytes message, struct arena *arena)
{
    if (message.size > MAX_REQUEST_BYTES)
        return NULL;
    return message_unpack(&health_pb__health_check_request__descriptor, message, arena);
}

/* Lasts until the next call. */
static struct bytes pack_response(struct health *health, serving_status status)
{
    HealthPb__HealthCheckResponse response = HEALTH_PB__HEALTH_CHECK_RESPONSE__INIT;

    response.status = status;
    health->response.size = 0;
    message_pack(&health->response, &response.base);
    return buffer_bytes(&health->response);
}

static void on_check(void *context, struct rpc_exchange *exchange, struct bytes message)
{
    struct health *health = context;
    struct arena arena = {0};
    const HealthPb__HealthCheckRequest *request = unpack_request(message, &arena);
    const struct service *service =
        request != NULL ? find_service(health, from_pb(request->service)) : NULL;
    struct rpc_status status = {0};
    struct bytes response = {0};

    if (request == NULL)
        status = rpc_status_of(GRPC_STATUS_INVALID_ARGUMENT, BAD_REQUEST);
    else if (service == NULL)
        status = rpc_status_of(GRPC_STATUS_NOT_FOUND, "this server has no such service");
    else
        response = pack_response(health, service->status);
    rpc_exchange_reply(exchange, &status, response);
    arena_free(&arena);
}

/* Queues one message at most: a slow watcher skips to the latest status. */
static void report_change(void *context)
{
    struct watch *watch = context;

    if (watch->request == NULL || rpc_stream_queued_bytes(watch->stream) > 0)
        return;
    const struct service *service = find_service(watch->health, from_pb(watch->request->service));
    serving_status status = service != NULL ? service->status : STATUS(SERVICE_UNKNOWN);
    if (status != watch->reported)
        rpc_stream_send(watch->stream, pack_response(watch->health, status));
    watch->reported = status;
}

static void end_watch(struct watch *watch, const struct rpc_status *status)
{
    rpc_stream_finish(watch->stream, status);
    LIST_REMOVE(watch, link);
    arena_free(&watch->arena);
    free(watch);
}

static void refuse_watch(void *context)
{
    struct rpc_status status = rpc_status_of(GRPC_STATUS_INVALID_ARGUMENT, BAD_REQUEST);

    end_watch(context, &status);
}

static void on_watch_request(void *context, struct bytes message)
{
    struct watch *watch = context;

    rpc_stream_pause(watch->stream, true); /* Watch takes one request. */
    watch->request = unpack_request(message, &watch->arena);
    if (watch->request == NULL)
        refuse_watch(watch);
    else
        report_change(watch);
}

static void on_watch_end(void *context, const struct rpc_status *status)
{
    end_watch(context, status);
}

static void on_watch(void *context, struct rpc_stream *stream)
{
    static const struct rpc_stream_handler handler = {
        .on_message = on_watch_request,
        .on_sent = report_change,
        .on_half_close = refuse_watch, /* Seen only if no request came before it. */
        .on_end = on_watch_end,
    };
    struct health *health = context;
    struct watch *watch = must_malloc(sizeof *watch);

    *watch = (struct watch){.health = health, .stream = stream, .reported = STATUS(UNKNOWN)};
    LIST_INSERT_HEAD(&health->watches, watch, link);
    rpc_stream_accept(stream, &handler, watch);
}

void health_set(struct health *health, const char *service, bool serving)
{
    serving_status status = serving ? STATUS(SERVING) : STATUS(NOT_SERVING);
    struct service *known = find_service(health, bytes_of_string(service));

    if (known == NULL) {
        CHECK(health->service_count < MAX_SERVICES);
        known = &health->services[health->service_count++];
        known->name = bytes_of_string(service);
    }
    if (known->status == status)
        return;
    known->status = status;
    for (struct watch *each = LIST_FIRST(&health->watches); each != NULL;
         each = LIST_NEXT(each, link))
        report_change(each);
}

void health_routes(struct health *health, struct rpc_route *routes)
{
    routes[0] = (struct rpc_route){"/grpc.health.v1.Health/Check", health, .on_call = on_check};
    routes[1] = (struct rpc_route){"/grpc.health.v1.Health/Watch", health, .on_stream = on_watch};
}

struct health *health_create(void)
{
    return must_calloc(1, sizeof(struct health));
}

void health_destroy(struct health *health)
{
    struct rpc_status status = rpc_status_of(GRPC_STATUS_UNAVAILABLE, "the server is stopping");

    for (struct watch *each = LIST_FIRST(&health->watches), *next; each != NULL; each = next) {
        next = LIST_NEXT(each, link);
        end_watch(each, &status);
    }
    buffer_free(&health->response);
    free(health);
}
