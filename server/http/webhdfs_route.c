#include "server/http/webhdfs_route.h"

#include <microhttpd.h>
#include <stdlib.h>

#include "server/http/lobby.h"
#include "server/http/routes.h"
#include "server/webhdfs/webhdfs.h"

#define CHUNK_BYTES (32 * KIB)

/* The response owns it. */
struct web_visit {
    struct web_request request;
    struct MHD_Connection *connection;
    struct desk *desk;
    struct exchange exchange;
    size_t sent_bytes; /* Of the present part of the body. */
};

struct relay_errand {
    struct errand errand;
    struct relay *relay;
};

static const char *find_header(const struct web_request *request, const char *name)
{
    return MHD_lookup_connection_value(CONTAINER_OF(request, struct web_visit, request)->connection,
                                       MHD_HEADER_KIND, name);
}

static bool step_relay(struct errand *errand, const struct premises *premises, bool is_late)
{
    return relay_step(CONTAINER_OF(errand, struct relay_errand, errand)->relay, premises->gateway,
                      is_late);
}

static int run_relay(const struct web_request *request, struct relay *relay,
                     struct cairn_error *err)
{
    struct relay_errand errand = {.errand.run = step_relay, .relay = relay};

    return desk_run(CONTAINER_OF(request, struct web_visit, request)->desk, &errand.errand, err);
}

/* libmicrohttpd calls it when the client has room, so only one part is ever in memory. */
static ssize_t read_body(void *context, uint64_t position, char *out, size_t room)
{
    struct web_visit *web = context;
    struct exchange *exchange = &web->exchange;

    (void)position;
    while (web->sent_bytes == exchange->body.size) {
        if (!exchange->has_more)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (!webhdfs_continue(exchange))
            return MHD_CONTENT_READER_END_WITH_ERROR;
        web->sent_bytes = 0;
    }
    size_t size = MIN(room, exchange->body.size - web->sent_bytes);
    memcpy(out, exchange->body.data + web->sent_bytes, size);
    web->sent_bytes += size;
    return (ssize_t)size;
}

static void destroy(void *context)
{
    struct web_visit *web = context;

    webhdfs_free(&web->exchange);
    free(web);
}

static struct MHD_Response *response_of(struct web_visit *web)
{
    const struct exchange *exchange = &web->exchange;
    struct MHD_Response *response =
        exchange->has_more ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_BYTES,
                                                               read_body, web, destroy)
                           : MHD_create_response_from_buffer_with_free_callback_cls(
                                 exchange->body.size, exchange->body.data, destroy, web);

    CHECK(response != NULL);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            exchange->body.size > 0 ? "application/json"
                                                    : "application/octet-stream");
    if (exchange->location != NULL)
        MHD_add_response_header(response, MHD_HTTP_HEADER_LOCATION, exchange->location);
    return response;
}

static int admit(const struct visit *visit, bool has_room, struct cairn_error *err)
{
    TRY(guest_check_host(visit, err));
    if (has_room)
        return 0;
    return error_set(err, CAIRN_UNAVAILABLE,
                     "WebHDFS answers %u requests at a time, and %u from one address; try again",
                     LOBBY_WEBHDFS_PLACES, LOBBY_WEBHDFS_PLACES_PER_ADDRESS);
}

bool webhdfs_route_answer(const struct visit *visit, const struct guest *guest, const char *method,
                          const char *target, bool has_room)
{
    struct web_visit *web = must_calloc(1, sizeof *web);
    struct cairn_error err;

    web->request = (struct web_request){.config = visit->config,
                                        .verb = method,
                                        .target = target,
                                        .address = guest_address(guest),
                                        .ip = guest_ip(guest),
                                        .is_secure = visit->tls != NULL,
                                        .header = find_header,
                                        .run = run_relay};
    web->connection = visit->connection;
    web->desk = visit->desk;
    if (admit(visit, has_room, &err) == 0)
        webhdfs_answer(&web->exchange, &web->request);
    else
        webhdfs_refuse(&web->exchange, &err);
    return routes_send(visit->connection, web->exchange.status, response_of(web));
}
