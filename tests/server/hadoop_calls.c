#include "tests/server/hadoop_calls.h"

#include "config/address.h"

#define MAX_TURNS 20000

static void *through_the_wire(const ProtobufCMessageDescriptor *type, const void *message,
                              struct arena *arena)
{
    struct buffer packed = {0};

    assert_ptr_equal(((const ProtobufCMessage *)message)->descriptor, type);
    if (!protobuf_c_message_check(message))
        fail_msg("a %s lacks a field that is required", type->short_name);
    message_pack(&packed, message);
    void *copy = message_unpack(type, buffer_bytes(&packed), arena);
    buffer_free(&packed);
    assert_non_null(copy);
    return copy;
}

static void on_done(struct hadoop_call *call, void *context)
{
    struct hadoop_result *result = context;

    result->call = NULL;
    result->exception = call->exception != NULL ? call->exception : "";
    result->message =
        trial_format(result->trial, "%s", call->exception != NULL ? call->message : "");
    if (call->exception == NULL)
        result->response =
            through_the_wire(call->method->response, call->response, &result->trial->arena);
}

static const struct hadoop_method *find_method(const struct gateway *gateway, const char *name,
                                               const ProtobufCMessage *request)
{
    for (enum hadoop_protocol protocol = 0; protocol < HADOOP_PROTOCOL_COUNT; protocol++) {
        const struct hadoop_method *method = gateway_find(gateway, protocol, bytes_of_string(name));
        if (method != NULL && method->request == request->descriptor)
            return method;
    }
    fail_msg("no method %s takes a %s", name, request->descriptor->short_name);
    return NULL;
}

struct hadoop_result *hadoop_send(struct test_node *node, const char *user, const char *method,
                                  const void *request, const struct hadoop_errand *errand)
{
    struct trial *trial = node->host.trial;
    struct hadoop_result *result = ARENA_NEW(&trial->arena, struct hadoop_result);
    struct hadoop_origin origin = {.user = arena_copy(&trial->arena, bytes_of_string(user)),
                                   .address = "127.0.0.1:1",
                                   .ip = ip_from_v4((struct in_addr){htonl(INADDR_LOOPBACK)})};
    struct hadoop_errand own = errand != NULL ? *errand : (struct hadoop_errand){0};
    struct hadoop_call *call =
        gateway_new_call(node->gateway, find_method(node->gateway, method, request), &origin);

    *result = (struct hadoop_result){.trial = trial, .call = call};
    call->request = through_the_wire(call->method->request, request, &call->arena);
    own.done = on_done;
    own.context = result;
    gateway_start(call, &own);
    return result;
}

struct hadoop_result *hadoop_await(struct solo *solo, struct hadoop_result *result)
{
    for (int turns = 0; result->call != NULL; turns++) {
        assert_true(turns < MAX_TURNS);
        solo_idle(solo, 1);
    }
    return result;
}

struct hadoop_result *solo_hadoop(struct solo *solo, const char *user, const char *method,
                                  const void *request)
{
    return hadoop_await(solo, hadoop_send(&solo->node, user, method, request, NULL));
}

void *solo_hadoop_do(struct solo *solo, const char *user, const char *method, const void *request)
{
    const struct hadoop_result *result = solo_hadoop(solo, user, method, request);

    if (result->response == NULL)
        fail_msg("%s: %s: %s", method, result->exception, result->message);
    return result->response;
}
