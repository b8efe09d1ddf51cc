#include "server/webhdfs/exchange.h"

#include <microhttpd.h>
#include <stdarg.h>

#include "base/text.h"
#include "server/json/message_json.h"

void exchange_write(struct exchange *exchange, json_t *json)
{
    if (json != NULL && !exchange_has_failed(exchange))
        buffer_append_json(&exchange->body, json);
    else
        json_decref(json);
}

void exchange_write_text(struct exchange *exchange, const char *text)
{
    if (!exchange_has_failed(exchange))
        buffer_append_string(&exchange->body, text);
}

/* HDFS goes by what the class extends. All of Hadoop's own but these two extend IOException. */
static unsigned status_of(const char *exception)
{
    static const char *const bad_requests[] = {
        ILLEGAL_ARGUMENT_EXCEPTION, UNSUPPORTED_OPERATION_EXCEPTION,
        HADOOP_ILLEGAL_ARGUMENT_EXCEPTION, INVALID_PATH_EXCEPTION, NULL};
    struct bytes name = bytes_of_string(exception);

    if (word_is(name, FILE_NOT_FOUND_EXCEPTION))
        return MHD_HTTP_NOT_FOUND;
    if (word_index(name, bad_requests) >= 0)
        return MHD_HTTP_BAD_REQUEST;
    return bytes_start_with(name, bytes_of_string("java.lang.")) ? MHD_HTTP_INTERNAL_SERVER_ERROR
                                                                 : MHD_HTTP_FORBIDDEN;
}

static const char *simple_name(const char *class_name)
{
    const char *inner = strrchr(class_name, '$');

    return (inner != NULL ? inner : strrchr(class_name, '.')) + 1;
}

static void fail(struct exchange *exchange, const char *exception, struct bytes message)
{
    json_t *json =
        json_pack("{s{ss ss so}}", "RemoteException", "exception", simple_name(exception),
                  "javaClassName", exception, "message", text_json(message));

    exchange->has_failed = true;
    exchange->status = status_of(exception);
    exchange->body.size = 0;
    buffer_append_json(&exchange->body, json);
}

bool exchange_has_failed(struct exchange *exchange)
{
    if (!exchange->has_failed && query_has_failed(&exchange->query))
        fail(exchange, ILLEGAL_ARGUMENT_EXCEPTION, bytes_of_string(exchange->query.error.message));
    return exchange->has_failed;
}

void *exchange_throw(struct exchange *exchange, const char *exception, const char *format, ...)
{
    char message[2 * CAIRN_MESSAGE_SIZE];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (!exchange_has_failed(exchange))
        fail(exchange, exception, bytes_of_string(message));
    return NULL;
}

void *exchange_throw_missing(struct exchange *exchange)
{
    return exchange_throw(exchange, FILE_NOT_FOUND_EXCEPTION, "File does not exist: %s",
                          QUOTED(exchange->query.path));
}

static const void *run(struct exchange *exchange, struct relay *relay)
{
    const void *response = NULL;
    struct cairn_error err;

    if (exchange_has_failed(exchange))
        return NULL;
    relay->origin = &exchange->origin;
    if (exchange->request->run(exchange->request, relay, &err) != 0) {
        /* The node is starting, stopping or stuck, so the client should try another. */
        fail(exchange, STANDBY_EXCEPTION, bytes_of_string(err.message));
    } else if (relay->exception != NULL) {
        fail(exchange, relay->exception, buffer_bytes(&relay->result));
    } else {
        response = message_unpack(relay->method->response, buffer_bytes(&relay->result),
                                  &exchange->responses);
        CHECK(response != NULL);
    }
    buffer_free(&relay->result);
    return response;
}

const void *exchange_call(struct exchange *exchange, const char *method, const void *request)
{
    return run(exchange, &(struct relay){.name = method, .request = request});
}

const void *exchange_call_own(struct exchange *exchange, const struct hadoop_method *method,
                              const void *request)
{
    return run(exchange, &(struct relay){.method = method, .request = request});
}
