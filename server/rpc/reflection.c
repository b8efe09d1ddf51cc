/* v1 and v1alpha are the same on the wire, so one implementation serves both. */
#include "server/rpc/reflection.h"

#include <stdlib.h>
#include <utlist.h>

#include "proto/message.h"
#include "reflection.pb-c.h"
#include "server/rpc/reflection_index.h"

#define QUESTION(kind) REFLECTION_PB__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##kind
#define ANSWER(kind) REFLECTION_PB__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##kind##_RESPONSE

struct inquiry {
    struct reflection *reflection;
    struct rpc_stream *stream;
    struct inquiry *prev, *next;
};

struct reflection {
    struct reflection_index index;
    struct inquiry *inquiries; /* Oldest first. */
    size_t inquiry_count;
};

/* A response in the making. Its parts live in `arena`. */
struct answer {
    ReflectionPb__ServerReflectionResponse response;
    struct arena arena;
};

static void answer_error(struct answer *answer, grpc_status_code code, const char *message)
{
    ReflectionPb__ErrorResponse *error =
        message_new(&reflection_pb__error_response__descriptor, &answer->arena);

    error->error_code = (int32_t)code;
    error->error_message = string_to_pb(message);
    answer->response.message_response_case = ANSWER(ERROR);
    answer->response.error_response = error;
}

static void answer_file(struct answer *answer, const struct declaration *declaration)
{
    if (declaration == NULL) {
        answer_error(answer, GRPC_STATUS_NOT_FOUND, "this server's schemas have no such name");
        return;
    }
    ReflectionPb__FileDescriptorResponse *files =
        message_new(&reflection_pb__file_descriptor_response__descriptor, &answer->arena);

    files->n_file_descriptor_proto = 1;
    files->file_descriptor_proto = ARENA_NEW(&answer->arena, ProtobufCBinaryData);
    files->file_descriptor_proto[0] = to_pb(declaration->file);
    answer->response.message_response_case = ANSWER(FILE_DESCRIPTOR);
    answer->response.file_descriptor_response = files;
}

/* No message has any. */
static void answer_extensions(struct answer *answer, const struct declaration *message)
{
    if (message == NULL) {
        answer_error(answer, GRPC_STATUS_NOT_FOUND, "this server's schemas have no such message");
        return;
    }
    ReflectionPb__ExtensionNumberResponse *numbers =
        message_new(&reflection_pb__extension_number_response__descriptor, &answer->arena);

    numbers->base_type_name = to_pb(message->name);
    answer->response.message_response_case = ANSWER(ALL_EXTENSION_NUMBERS);
    answer->response.all_extension_numbers_response = numbers;
}

static void answer_services(struct answer *answer, const struct reflection_index *index)
{
    ReflectionPb__ListServiceResponse *list =
        message_new(&reflection_pb__list_service_response__descriptor, &answer->arena);

    list->service = arena_alloc(&answer->arena, index->count * sizeof(void *));
    for (size_t i = 0; i < index->count; i++) {
        if (index->declarations[i].kind != DECLARATION_SERVICE)
            continue;
        ReflectionPb__ServiceResponse *service =
            message_new(&reflection_pb__service_response__descriptor, &answer->arena);
        service->name = to_pb(index->declarations[i].name);
        list->service[list->n_service++] = service;
    }
    answer->response.message_response_case = ANSWER(LIST_SERVICES);
    answer->response.list_services_response = list;
}

static void answer_request(struct answer *answer, const struct reflection_index *index,
                           ReflectionPb__ServerReflectionRequest *request)
{
    answer->response.valid_host = request->host;
    answer->response.original_request = request;
    switch (request->message_request_case) {
    case QUESTION(FILE_BY_FILENAME):
        answer_file(answer, reflection_index_find(index, DECLARATION_FILE,
                                                  from_pb(request->file_by_filename)));
        break;
    case QUESTION(FILE_CONTAINING_SYMBOL):
        answer_file(answer, reflection_index_find(index, DECLARATION_SYMBOL,
                                                  from_pb(request->file_containing_symbol)));
        break;
    case QUESTION(FILE_CONTAINING_EXTENSION):
        answer_error(answer, GRPC_STATUS_NOT_FOUND, "this server's schemas have no extensions");
        break;
    case QUESTION(ALL_EXTENSION_NUMBERS_OF_TYPE):
        answer_extensions(answer,
                          reflection_index_find(index, DECLARATION_MESSAGE,
                                                from_pb(request->all_extension_numbers_of_type)));
        break;
    case QUESTION(LIST_SERVICES):
        answer_services(answer, index);
        break;
    default:
        answer_error(answer, GRPC_STATUS_INVALID_ARGUMENT, "the request asks nothing");
    }
}

/* With no `status` the stream is cancelled, and what it has yet to send is dropped. */
static void end_inquiry(void *context, const struct rpc_status *status)
{
    struct inquiry *inquiry = context;

    rpc_stream_finish(inquiry->stream, status);
    DL_DELETE(inquiry->reflection->inquiries, inquiry);
    inquiry->reflection->inquiry_count--;
    free(inquiry);
}

/* The next request is read once this one's answer has left, so nothing piles up. */
static void on_request(void *context, struct bytes message)
{
    struct inquiry *inquiry = context;
    struct answer answer = {.response = REFLECTION_PB__SERVER_REFLECTION_RESPONSE__INIT};
    ReflectionPb__ServerReflectionRequest *request = message_unpack(
        &reflection_pb__server_reflection_request__descriptor, message, &answer.arena);

    if (request == NULL) {
        struct rpc_status status =
            rpc_status_of(GRPC_STATUS_INVALID_ARGUMENT, "the request is malformed");

        end_inquiry(inquiry, &status);
    } else {
        struct buffer packed = {0};

        answer_request(&answer, &inquiry->reflection->index, request);
        message_pack(&packed, &answer.response.base);
        rpc_stream_send(inquiry->stream, buffer_bytes(&packed));
        rpc_stream_pause(inquiry->stream, true);
        buffer_free(&packed);
    }
    arena_free(&answer.arena);
}

static void on_answer_sent(void *context)
{
    rpc_stream_pause(((struct inquiry *)context)->stream, false);
}

static void on_last_request(void *context)
{
    end_inquiry(context, &(struct rpc_status){.code = GRPC_STATUS_OK});
}

static void on_inquiry(void *context, struct rpc_stream *stream)
{
    static const struct rpc_stream_handler handler = {
        .on_message = on_request,
        .on_sent = on_answer_sent,
        .on_half_close = on_last_request,
        .on_end = end_inquiry,
    };
    struct reflection *reflection = context;
    struct inquiry *inquiry = must_malloc(sizeof *inquiry);

    *inquiry = (struct inquiry){.reflection = reflection, .stream = stream};
    DL_APPEND(reflection->inquiries, inquiry);
    rpc_stream_accept(stream, &handler, inquiry);
    if (++reflection->inquiry_count > REFLECTION_MAX_STREAMS)
        end_inquiry(reflection->inquiries, NULL);
}

void reflection_routes(struct reflection *reflection, struct rpc_route *routes)
{
    routes[0] = (struct rpc_route){"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
                                   reflection, .on_stream = on_inquiry};
    routes[1] = (struct rpc_route){"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                                   reflection, .on_stream = on_inquiry};
}

struct reflection *reflection_create(void)
{
    struct reflection *reflection = must_calloc(1, sizeof *reflection);

    reflection_index_init(&reflection->index);
    return reflection;
}

void reflection_destroy(struct reflection *reflection)
{
    struct rpc_status status = rpc_status_of(GRPC_STATUS_UNAVAILABLE, "the server is stopping");
    struct inquiry *inquiry;
    struct inquiry *next;

    DL_FOREACH_SAFE (reflection->inquiries, inquiry, next)
        end_inquiry(inquiry, &status);
    reflection_index_free(&reflection->index);
    free(reflection);
}
