/* What a server knows of a connection. grpc tells of none opening or closing, but each has an auth
 * context that lasts as long as the connection and its calls do. So this is kept in there.
 *
 * The handshake proves that the caller has its certificate's key, and no more. The certificate is
 * checked here, at the first call, so that a refusal has an address to log and a reason to send. */
#include <grpc/grpc_security.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "proto/rpc_private.h"

#define PROPERTY "cairn_connection"

/* How long a refusal stands before the certificate gets another hearing. */
#define REFUSAL_MS 500

static const grpc_auth_property *find_property(grpc_auth_context *context, const char *name)
{
    grpc_auth_property_iterator all = grpc_auth_context_find_properties_by_name(context, name);

    return grpc_auth_property_iterator_next(&all);
}

static void meet(struct rpc_connection *connection, grpc_call *call,
                 const struct rpc_server_options *options)
{
    struct sockaddr_storage address;
    bool has_address = rpc_peer_address(call, &address);

    connection->address = address_format_socket((const struct sockaddr *)&address);
    connection->caller = (struct rpc_caller){connection->identity.name, connection->address.text};
    connection->is_admitted =
        options->admit == NULL ||
        (has_address && options->admit(options->admit_context, (const struct sockaddr *)&address));
    connection->tls = options->tls;
    connection->role = options->callers;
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

static bool is_resumed(grpc_auth_context *context)
{
    const grpc_auth_property *reused = find_property(context, GRPC_SSL_SESSION_REUSED_PROPERTY);

    return reused != NULL && strcmp(reused->value, "true") == 0;
}

static int check_certificate(struct rpc_connection *connection, grpc_call *call,
                             struct cairn_error *err)
{
    const char *parts[] = {GRPC_X509_PEM_CERT_PROPERTY_NAME,
                           GRPC_X509_PEM_CERT_CHAIN_PROPERTY_NAME};
    grpc_auth_context *context = grpc_call_auth_context(call);
    const grpc_auth_property *part;
    struct buffer chain = {0};

    for (size_t i = 0; i < COUNT_OF(parts) && (part = find_property(context, parts[i])) != NULL;
         i++)
        buffer_append(&chain, bytes_of(part->value, part->value_length));
    const struct tls_expectation expected = {.role = connection->role,
                                             .is_resumed = is_resumed(context)};
    int rc =
        tls_check_pem(connection->tls, buffer_bytes(&chain), &expected, &connection->identity, err);
    buffer_free(&chain);
    grpc_auth_context_release(context);
    return rc;
}

const char *rpc_connection_refusal(struct rpc_connection *connection, grpc_call *call)
{
    struct cairn_error err;

    if (connection->tls == NULL)
        return NULL;
    if (!connection->is_authenticated && clock_now_ms() < connection->refused_until_ms)
        return connection->refusal;
    connection->is_authenticated =
        (connection->is_authenticated
             ? tls_check_again(connection->tls, &connection->identity, &err)
             : check_certificate(connection, call, &err)) == 0;
    if (connection->is_authenticated)
        return NULL;

    char whom[sizeof "the client at " + ADDRESS_SIZE];
    (void)snprintf(whom, sizeof whom, "the %s at %s",
                   connection->role == TLS_USER ? "client" : "peer", connection->address.text);
    tls_log_refusal(connection->tls, whom, err.message);
    memcpy(connection->refusal, err.message, sizeof connection->refusal);
    connection->refused_until_ms = clock_now_ms() + REFUSAL_MS;
    return connection->refusal;
}
