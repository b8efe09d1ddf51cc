#include "server/http/routes.h"

#include <microhttpd.h>
#include <stdlib.h>

enum audience {
    FOR_ANYBODY,
    FOR_USERS,
    FOR_THE_PAGE, /* Users, though not from other sites. Errors are JSON. */
};

static const struct route {
    const char *path;
    enum audience audience;
    int (*handle)(struct visit *visit, struct cairn_error *err);
} routes[] = {
    {"/livez", FOR_ANYBODY, probe_live},
    {"/readyz", FOR_ANYBODY, probe_ready},
    {"/readyz/active", FOR_ANYBODY, probe_active},
    {"/metrics", FOR_USERS, metrics_write},
    {"/api/overview", FOR_THE_PAGE, api_overview},
    {"/api/failovers", FOR_THE_PAGE, api_failovers},
    {"/api/subscriptions", FOR_THE_PAGE, api_subscriptions},
    {"/api/datanodes", FOR_THE_PAGE, api_datanodes},
    {"/api/directory", FOR_THE_PAGE, api_directory},
    {NULL, FOR_USERS, assets_write},
};

static const char *const headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
};

struct bytes visit_argument(const struct visit *visit, const char *name)
{
    const char *value = NULL;
    size_t size = 0;

    MHD_lookup_connection_value_n(visit->connection, MHD_GET_ARGUMENT_KIND, name, strlen(name),
                                  &value, &size);
    return bytes_of(value, size);
}

static const struct route *route_of(const char *path)
{
    const struct route *route = routes;

    while (route->path != NULL && strcmp(route->path, path) != 0)
        route++;
    return route;
}

static unsigned status_of(enum cairn_code code)
{
    switch (code) {
    case CAIRN_OK:
        return MHD_HTTP_OK;
    case CAIRN_DENIED:
        return MHD_HTTP_FORBIDDEN;
    case CAIRN_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case CAIRN_UNSUPPORTED:
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    default:
        return code < CAIRN_NOT_ACTIVE ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE;
    }
}

static int run(const struct route *route, struct visit *visit, struct guest *guest,
               const char *method, struct cairn_error *err)
{
    if (!method_only_reads(method))
        return error_set(err, CAIRN_UNSUPPORTED, "this path is only for reading; use GET or HEAD");
    if (route->audience != FOR_ANYBODY)
        TRY(guest_admit(guest, visit, err));
    if (route->audience == FOR_THE_PAGE)
        TRY(guest_check_origin(visit, err));
    return route->handle(visit, err);
}

bool routes_send(struct MHD_Connection *connection, unsigned status, struct MHD_Response *response)
{
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    bool is_queued = MHD_queue_response(connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    return is_queued;
}

/* Takes `body`. */
static bool respond(const struct visit *visit, unsigned status, char *body, size_t size)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(size, body, free);

    CHECK(response != NULL);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, visit->type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    return routes_send(visit->connection, status, response);
}

bool routes_answer(struct visit *visit, struct guest *guest, const char *method)
{
    const struct route *route = route_of(visit->path);
    struct cairn_error err;
    char *body = NULL;
    size_t size = 0;

    visit->type = "text/plain; charset=utf-8";
    visit->body = open_memstream(&body, &size);
    CHECK(visit->body != NULL);
    int rc = run(route, visit, guest, method, &err);
    if (rc != 0 && route->audience == FOR_THE_PAGE)
        api_write_error(visit, &err);
    else if (rc != 0)
        fprintf(visit->body, "%s\n", err.message);
    CHECK(fclose(visit->body) == 0);
    arena_free(&visit->arena);
    return respond(visit, status_of((enum cairn_code)rc), body, size);
}
