/* Why a client's call failed, when TLS may be the cause.
 *
 * A server that speaks the other of TLS and plaintext just hangs up, as a dying one or a proxy may.
 * Only a probe can tell: an empty call, on a connection of the other kind. It is never the way to
 * anything more, and it puts the reason in the server's log too. */
#include <grpc/grpc_security.h>
#include <stdlib.h>

#include "proto/rpc_private.h"

#define PROBE_TIMEOUT_MS 1000
#define ADVICE "; `cairn admin cert issue` makes a certificate"

struct probe {
    struct rpc_channel channel;
    struct rpc_received_status *status;
    const char *if_answered; /* NULL if the status is settled. */
    struct rpc_completion *then;
};

static bool says(const struct rpc_received_status *status, const char *words)
{
    struct bytes message = rpc_slice_bytes(&status->message);

    return message.size > 0 && memmem(message.data, message.size, words, strlen(words)) != NULL;
}

static void restate(struct rpc_received_status *status, grpc_status_code code, const char *message)
{
    grpc_slice_unref(status->message);
    status->code = code;
    status->message = grpc_slice_from_copied_string(message);
}

static void on_probe_reply(void *context, const struct rpc_status *status, struct bytes reply)
{
    struct probe *probe = context;

    (void)reply;
    if (probe->if_answered != NULL &&
        (status->code == GRPC_STATUS_UNAUTHENTICATED || status->code == GRPC_STATUS_UNIMPLEMENTED ||
         status->code == GRPC_STATUS_PERMISSION_DENIED))
        restate(probe->status, GRPC_STATUS_UNAUTHENTICATED, probe->if_answered);
    grpc_channel_destroy(probe->channel.grpc);
    probe->then->run(probe->then, true);
    free(probe);
}

static void start_probe(const struct rpc_channel *failed, grpc_channel_credentials *credentials,
                        struct probe plan)
{
    const struct rpc_request request = {.method = RPC_PROBE_METHOD, .timeout_ms = PROBE_TIMEOUT_MS};
    struct probe *probe = must_malloc(sizeof *probe);

    *probe = plan;
    probe->channel = (struct rpc_channel){
        .loop = failed->loop,
        .grpc = rpc_create_grpc_channel(failed->address, PROBE_TIMEOUT_MS, credentials),
    };
    (void)rpc_call_start(&probe->channel, &request, probe, on_probe_reply);
}

static bool was_hung_up_on(const struct rpc_received_status *status)
{
    return says(status, "failed to connect to all addresses") &&
           (says(status, "Socket closed") || says(status, "Connection reset") ||
            says(status, "Broken pipe") || says(status, "andshake"));
}

bool rpc_diagnose(struct rpc_channel *channel, struct rpc_received_status *status,
                  struct rpc_completion *then)
{
    struct probe probe = {.status = status, .then = then};

    if (status->code == GRPC_STATUS_OK || status->is_diagnosed || channel->address == NULL)
        return false;
    status->is_diagnosed = true;
    if (status->code == GRPC_STATUS_UNAUTHENTICATED && channel->tls != NULL) {
        (void)tls_refresh(channel->tls);
        if (tls_pair_generation(channel->tls) != channel->pair_generation)
            restate(status, GRPC_STATUS_UNAVAILABLE, "the certificate has been replaced");
        else if (channel->pair_generation == 0)
            restate(status, status->code, "no certificate was presented" ADVICE);
    }
    if (status->code != GRPC_STATUS_UNAVAILABLE)
        return false;

    if (channel->guard != NULL && says(status, RPC_SERVER_REFUSED)) {
        struct cairn_error refusal = rpc_guard_refusal(channel->guard);
        if (refusal.code == CAIRN_OK)
            return false;
        (void)error_wrap(&refusal, "this client refuses the server");
        restate(status, GRPC_STATUS_UNAUTHENTICATED, refusal.message);
        start_probe(channel, rpc_channel_credentials(channel->tls, NULL), probe);
        return true;
    }
    if (!was_hung_up_on(status))
        return false;
    if (channel->tls != NULL) {
        probe.if_answered = "does not speak TLS, which this client is set up for";
        start_probe(channel, grpc_insecure_credentials_create(), probe);
    } else {
        probe.if_answered = "speaks only TLS" ADVICE;
        start_probe(channel, rpc_channel_credentials(NULL, NULL), probe);
    }
    return true;
}
