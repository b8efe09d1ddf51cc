#include "server/webhdfs/relay.h"

#include "server/hadoop/exceptions.h"

static void end_with(struct relay *relay, const char *exception, const char *message)
{
    relay->exception = exception;
    buffer_append_string(&relay->result, message);
    relay->is_done = true;
}

static void take_outcome(struct hadoop_call *call, void *context)
{
    struct relay *relay = context;

    if (call->exception == NULL)
        message_pack(&relay->result, call->response);
    end_with(relay, call->exception, call->exception != NULL ? call->message : "");
}

/* As on the wire, so a row may describe a request with fewer fields than it is given. */
static const void *as_received(struct hadoop_call *call, const void *request)
{
    struct buffer packed = {0};

    message_pack(&packed, request);
    const void *received =
        message_unpack(call->method->request, buffer_bytes(&packed), &call->arena);
    CHECK(received != NULL);
    buffer_free(&packed);
    return received;
}

static void start(struct relay *relay, struct gateway *gateway)
{
    if (relay->name != NULL)
        relay->method = gateway_find(gateway, HADOOP_CLIENT_PROTOCOL, bytes_of_string(relay->name));
    CHECK(relay->method != NULL);
    relay->call = gateway_new_call(gateway, relay->method, relay->origin);
    relay->call->request =
        relay->name != NULL ? as_received(relay->call, relay->request) : relay->request;
    gateway_start(relay->call, &(struct hadoop_errand){.done = take_outcome, .context = relay});
}

bool relay_step(struct relay *relay, struct gateway *gateway, bool is_late)
{
    if (relay->call == NULL)
        start(relay, gateway);
    if (!relay->is_done && is_late) {
        gateway_cancel(relay->call);
        end_with(relay, IO_EXCEPTION,
                 "the node is stopping, or did not answer in time; a change may yet take effect");
    }
    return relay->is_done;
}
