#include <stdlib.h>

#include "reflection.pb-c.h"
#include "server/rpc/reflection.h"
#include "tests/proto/caller.h"
#include "tests/proto/port.h"

#define V1 "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
#define V1_ALPHA "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
#define KIND(name) REFLECTION_PB__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##name
#define RESULT(name) REFLECTION_PB__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##name

typedef ReflectionPb__ServerReflectionResponse response_t;

struct fixture {
    struct port port;
    struct caller caller;
    struct reflection *reflection;
    struct rpc_server *server;
};

static int setup(void **state)
{
    struct fixture *f = must_calloc(1, sizeof *f);
    struct rpc_route routes[REFLECTION_ROUTE_COUNT];
    struct rpc_server_options options = {f->port.address, routes, COUNT_OF(routes),
                                         .max_message_bytes = MIB};
    struct cairn_error err;

    f->port = port_reserve();
    caller_open(&f->caller, f->port.address);
    f->reflection = reflection_create();
    reflection_routes(f->reflection, routes);
    *state = f;
    return rpc_server_start(f->caller.loop, &options, &f->server, &err);
}

static int teardown(void **state)
{
    struct fixture *f = *state;

    reflection_destroy(f->reflection);
    rpc_server_stop(f->server);
    caller_close(&f->caller);
    port_release(&f->port);
    free(f);
    return 0;
}

static struct bytes question(struct fixture *f, int kind, const char *name)
{
    ReflectionPb__ServerReflectionRequest request = REFLECTION_PB__SERVER_REFLECTION_REQUEST__INIT;

    request.message_request_case = kind;
    request.file_by_filename = string_to_pb(name); /* The members of a oneof share their place. */
    return caller_pack(&f->caller, &request.base);
}

static const response_t *ask(struct fixture *f, const char *method, int kind, const char *name)
{
    struct answer *answer = caller_call(&f->caller, method, question(f, kind, name));

    assert_status(answer, GRPC_STATUS_OK);
    return answer_unpack(answer, &reflection_pb__server_reflection_response__descriptor);
}

static bool file_mentions(const response_t *response, const char *text)
{
    assert_int_equal(response->message_response_case, RESULT(FILE_DESCRIPTOR_RESPONSE));
    struct bytes file = from_pb(response->file_descriptor_response->file_descriptor_proto[0]);
    return memmem(file.data, file.size, text, strlen(text)) != NULL;
}

static void assert_error(const response_t *response, grpc_status_code code)
{
    assert_int_equal(response->message_response_case, RESULT(ERROR_RESPONSE));
    assert_int_equal(response->error_response->error_code, code);
}

static void both_versions_list_the_services(void **state)
{
    const char *versions[] = {V1, V1_ALPHA};
    const char *services[] = {"cairn.v1.Namespace",
                              "cairn.v1.Feed",
                              "cairn.v1.Admin",
                              "cairn.v1.Storage",
                              "grpc.health.v1.Health",
                              "grpc.reflection.v1.ServerReflection",
                              "grpc.reflection.v1alpha.ServerReflection"};

    for (size_t v = 0; v < COUNT_OF(versions); v++) {
        const response_t *response = ask(*state, versions[v], KIND(LIST_SERVICES), "");

        assert_int_equal(response->message_response_case, RESULT(LIST_SERVICES_RESPONSE));
        assert_int_equal(response->list_services_response->n_service, COUNT_OF(services));
        for (size_t i = 0; i < COUNT_OF(services); i++)
            assert_bytes(from_pb(response->list_services_response->service[i]->name), services[i]);
    }
}

static void a_file_comes_with_its_comments(void **state)
{
    const response_t *response = ask(*state, V1, KIND(FILE_BY_FILENAME), "cairn/v1/cairn.proto");

    assert_true(file_mentions(response, "Symlinks count as files"));
}

static void every_kind_of_symbol_leads_to_its_file(void **state)
{
    const char *cases[][2] = {
        {"cairn.v1.Admin", "cairn/v1/cairn.proto"},
        {"cairn.v1.Namespace.Mkdir", "cairn/v1/cairn.proto"},
        {"cairn.v1.Inode", "cairn/v1/cairn.proto"},
        {"cairn.v1.Inode.mtime_ms", "cairn/v1/cairn.proto"},
        {"cairn.v1.Code", "cairn/v1/cairn.proto"},
        {"grpc.health.v1.HealthCheckResponse.ServingStatus", "grpc/health/v1/health.proto"},
        {"grpc.reflection.v1alpha.ErrorResponse", "grpc/reflection/v1alpha/reflection.proto"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(
            file_mentions(ask(*state, V1, KIND(FILE_CONTAINING_SYMBOL), cases[i][0]), cases[i][1]));
}

static void what_is_not_there_is_not_found(void **state)
{
    const char *names[] = {"",
                           "cairn.v1",
                           "cairn.v1.Inod",
                           "cairn.v1.Inodes",
                           "cairn.v1.Inode.",
                           "cairn.v1.Namespace.Format"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_error(ask(*state, V1, KIND(FILE_CONTAINING_SYMBOL), names[i]),
                     GRPC_STATUS_NOT_FOUND);
        assert_error(ask(*state, V1, KIND(FILE_BY_FILENAME), names[i]), GRPC_STATUS_NOT_FOUND);
    }
}

static void no_message_has_extensions(void **state)
{
    struct fixture *f = *state;
    const response_t *response = ask(f, V1, KIND(ALL_EXTENSION_NUMBERS_OF_TYPE), "cairn.v1.Inode");

    assert_int_equal(response->message_response_case, RESULT(ALL_EXTENSION_NUMBERS_RESPONSE));
    assert_bytes(from_pb(response->all_extension_numbers_response->base_type_name),
                 "cairn.v1.Inode");
    assert_int_equal(response->all_extension_numbers_response->n_extension_number, 0);
    assert_error(ask(f, V1, KIND(ALL_EXTENSION_NUMBERS_OF_TYPE), "cairn.v1.Code"),
                 GRPC_STATUS_NOT_FOUND);
}

static void empty_and_malformed_questions_are_refused(void **state)
{
    struct fixture *f = *state;

    assert_error(ask(f, V1, KIND(_NOT_SET), ""), GRPC_STATUS_INVALID_ARGUMENT);
    assert_status(caller_call(&f->caller, V1, bytes_of_string("\x0a\x7f")),
                  GRPC_STATUS_INVALID_ARGUMENT);
}

static void a_client_that_does_not_read_is_not_read_from(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = caller_open_stream(&f->caller, V1);
    char name[64 * KIB] = {0}; /* An answer repeats its question. */
    const size_t count = 1000;

    memset(name, 'x', sizeof name - 1);
    struct bytes message = question(f, KIND(FILE_BY_FILENAME), name);
    rpc_stream_pause(answer->stream, true);
    for (size_t i = 0; i < count; i++)
        rpc_stream_send(answer->stream, message);
    POLL_UNTIL(f->caller.loop, answer->message_count > 0);
    caller_settle(&f->caller);
    assert_true(rpc_stream_queued_bytes(answer->stream) > 0);

    rpc_stream_pause(answer->stream, false);
    POLL_UNTIL(f->caller.loop, answer->message_count == count);
    rpc_stream_close(answer->stream);
}

static void the_oldest_of_too_many_streams_makes_way(void **state)
{
    struct fixture *f = *state;
    struct answer *answers[REFLECTION_MAX_STREAMS + 1];
    struct bytes message = question(f, KIND(LIST_SERVICES), "");

    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        answers[i] = caller_open_stream(&f->caller, V1);
        (void)answer_converse(answers[i], message);
    }
    assert_status(answer_await(answers[0]), GRPC_STATUS_CANCELLED);
    assert_true(answer_converse(answers[1], message).size > 0);
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        rpc_stream_close(answers[i]->stream);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(both_versions_list_the_services),
        TEST(a_file_comes_with_its_comments),
        TEST(every_kind_of_symbol_leads_to_its_file),
        TEST(what_is_not_there_is_not_found),
        TEST(no_message_has_extensions),
        TEST(empty_and_malformed_questions_are_refused),
        TEST(a_client_that_does_not_read_is_not_read_from),
        TEST(the_oldest_of_too_many_streams_makes_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
