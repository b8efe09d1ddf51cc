#include <stdlib.h>

#include "health.pb-c.h"
#include "server/rpc/health.h"
#include "tests/proto/caller.h"
#include "tests/proto/port.h"

#define SERVING HEALTH_PB__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING
#define NOT_SERVING HEALTH_PB__HEALTH_CHECK_RESPONSE__SERVING_STATUS__NOT_SERVING
#define SERVICE_UNKNOWN HEALTH_PB__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVICE_UNKNOWN
#define CHECK_METHOD "/grpc.health.v1.Health/Check"
#define WATCH_METHOD "/grpc.health.v1.Health/Watch"

struct fixture {
    struct port port;
    struct caller caller;
    struct health *health;
    struct rpc_server *server;
};

static int setup(void **state)
{
    struct fixture *f = must_calloc(1, sizeof *f);
    struct rpc_route routes[HEALTH_ROUTE_COUNT];
    struct rpc_server_options options = {f->port.address, routes, COUNT_OF(routes),
                                         .max_message_bytes = MIB};
    struct cairn_error err;

    f->port = port_reserve();
    caller_open(&f->caller, f->port.address);
    f->health = health_create();
    health_routes(f->health, routes);
    *state = f;
    return rpc_server_start(f->caller.loop, &options, &f->server, &err);
}

static int teardown(void **state)
{
    struct fixture *f = *state;

    health_destroy(f->health);
    rpc_server_stop(f->server);
    caller_close(&f->caller);
    port_release(&f->port);
    free(f);
    return 0;
}

static struct bytes question(struct fixture *f, const char *service)
{
    HealthPb__HealthCheckRequest request = HEALTH_PB__HEALTH_CHECK_REQUEST__INIT;

    request.service = string_to_pb(service);
    return caller_pack(&f->caller, &request.base);
}

static int verdict(const struct answer *answer)
{
    const HealthPb__HealthCheckResponse *response =
        answer_unpack(answer, &health_pb__health_check_response__descriptor);

    return (int)response->status;
}

static struct answer *watch(struct fixture *f, const char *service)
{
    struct answer *answer = caller_open_stream(&f->caller, WATCH_METHOD);

    (void)answer_converse(answer, question(f, service));
    return answer;
}

static void check_reports_each_service(void **state)
{
    struct fixture *f = *state;

    health_set(f->health, "", true);
    health_set(f->health, "a", false);
    assert_int_equal(verdict(caller_call(&f->caller, CHECK_METHOD, question(f, ""))), SERVING);
    assert_int_equal(verdict(caller_call(&f->caller, CHECK_METHOD, question(f, "a"))), NOT_SERVING);
    assert_status(caller_call(&f->caller, CHECK_METHOD, question(f, "b")), GRPC_STATUS_NOT_FOUND);
}

static void watch_reports_each_change_of_its_service(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = watch(f, "a");

    assert_int_equal(verdict(answer), SERVICE_UNKNOWN);
    health_set(f->health, "a", false);
    POLL_UNTIL(f->caller.loop, verdict(answer) == NOT_SERVING);
    health_set(f->health, "a", false);
    health_set(f->health, "b", true);
    health_set(f->health, "a", true);
    POLL_UNTIL(f->caller.loop, verdict(answer) == SERVING);
    assert_int_equal(answer->message_count, 3);
    rpc_stream_close(answer->stream);
}

static void a_slow_watcher_skips_to_the_latest_status(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = watch(f, "a");

    for (int i = 0; i < 1000; i++)
        health_set(f->health, "a", i % 2 == 1);
    POLL_UNTIL(f->caller.loop, verdict(answer) == SERVING);
    assert_in_range(answer->message_count, 2, 3);
    rpc_stream_close(answer->stream);
}

static void malformed_questions_are_refused(void **state)
{
    struct fixture *f = *state;
    struct bytes malformed = bytes_of_string("\x0a\x7f");

    assert_status(caller_call(&f->caller, CHECK_METHOD, malformed), GRPC_STATUS_INVALID_ARGUMENT);
    assert_status(caller_call(&f->caller, WATCH_METHOD, malformed), GRPC_STATUS_INVALID_ARGUMENT);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(check_reports_each_service),
        TEST(watch_reports_each_change_of_its_service),
        TEST(a_slow_watcher_skips_to_the_latest_status),
        TEST(malformed_questions_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
