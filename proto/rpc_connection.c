/* What a server knows of a connection. grpc tells of none opening or closing, but each has an auth
 * context that lasts as long as the connection and its calls do. So this is kept in there. */
#include <grpc/grpc_security.h>
#include <sys/socket.h>

#include "proto/rpc_private.h"

#define PROPERTY "cairn_connection"

static const grpc_auth_property *find_property(grpc_auth_context *context, const char *name)
{
    grpc_auth_property_iterator all = grpc_auth_context_find_properties_by_name(context, name);

    return grpc_auth_property_iterator_next(&all);
}

static void meet(struct rpc_connection *connection, grpc_call *call,
                 const struct rpc_server_options *options)
{
    struct sockaddr_storage address;
    bool has_address = rpc_peer_address(call, &address, connection->address);

    connection->caller = (struct rpc_caller){.name = "", .address = connection->address};
    connection->is_admitted =
        options->admit == NULL ||
        (has_address && options->admit(options->admit_context, (const struct sockaddr *)&address));
}

struct rpc_connection *rpc_connection_of(grpc_call *call, const struct rpc_server_options *options)
{
    static const struct rpc_connection blank;
    grpc_auth_context *context = grpc_call_auth_context(call);

    CHECK(context != NULL);
    const grpc_auth_property *kept = find_property(context, PROPERTY);
    if (kept == NULL) {
        grpc_auth_context_add_property(context, PROPERTY, (const char *)&blank, sizeof blank);
        kept = find_property(context, PROPERTY);
        meet((struct rpc_connection *)kept->value, call, options);
    }
    grpc_auth_context_release(context);
    return (struct rpc_connection *)kept->value;
}
