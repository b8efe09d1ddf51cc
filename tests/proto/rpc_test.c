/* A client and a server on one loop, over a real socket. */
#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/proto/caller.h"
#include "tests/proto/port.h"

#define ECHO "/test/Echo"
#define HOLD "/test/Hold"
#define ECHO_STREAM "/test/EchoStream"
#define SERVER_LIMIT (2 * MIB)

struct fixture {
    struct port port;
    struct caller caller;
    struct rpc_server *server;
    in_addr_t trusted;

    struct rpc_exchange *held;
    struct rpc_stream *stream; /* The server's end, until it is closed. */
    size_t received_count;
    size_t sent_count;
};

static const struct rpc_status success = {0};

static void echo(void *context, struct rpc_exchange *exchange, struct bytes request)
{
    (void)context;
    rpc_exchange_reply(exchange, &success, request);
}

static void hold(void *context, struct rpc_exchange *exchange, struct bytes request)
{
    (void)request;
    ((struct fixture *)context)->held = exchange;
}

static void echo_message(void *context, struct bytes message)
{
    struct fixture *f = context;

    f->received_count++;
    rpc_stream_send(f->stream, message);
}

static void count_sent(void *context)
{
    ((struct fixture *)context)->sent_count++;
}

static void finish_stream(void *context)
{
    struct fixture *f = context;

    rpc_stream_finish(f->stream, &success);
    f->stream = NULL;
}

static void close_stream(void *context, const struct rpc_status *status)
{
    struct fixture *f = context;

    (void)status;
    rpc_stream_close(f->stream);
    f->stream = NULL;
}

static void accept_stream(void *context, struct rpc_stream *stream)
{
    static const struct rpc_stream_handler handler = {echo_message, count_sent, finish_stream,
                                                      close_stream};

    ((struct fixture *)context)->stream = stream;
    rpc_stream_accept(stream, &handler, context);
}

static bool admit(const void *context, const struct sockaddr *caller)
{
    return caller->sa_family == AF_INET && ((const struct sockaddr_in *)caller)->sin_addr.s_addr ==
                                               ((const struct fixture *)context)->trusted;
}

static void start_server(struct fixture *f)
{
    const struct rpc_route routes[] = {
        {ECHO, f, .on_call = echo},
        {HOLD, f, .on_call = hold},
        {ECHO_STREAM, f, .on_stream = accept_stream},
    };
    const struct rpc_server_options options = {f->port.address, routes,         COUNT_OF(routes),
                                               SERVER_LIMIT,    .admit = admit, .admit_context = f};
    struct cairn_error err;

    assert_ok(rpc_server_start(f->caller.loop, &options, &f->server, &err), &err);
}

static void stop_server(struct fixture *f)
{
    if (f->stream != NULL)
        close_stream(f, NULL);
    rpc_server_stop(f->server);
}

static int setup(void **state)
{
    struct fixture *f = must_calloc(1, sizeof *f);

    f->port = port_reserve();
    f->trusted = htonl(INADDR_LOOPBACK);
    caller_open(&f->caller, f->port.address);
    start_server(f);
    *state = f;
    return 0;
}

static int teardown(void **state)
{
    struct fixture *f = *state;

    stop_server(f);
    caller_close(&f->caller);
    port_release(&f->port);
    free(f);
    return 0;
}

static struct bytes pattern(struct fixture *f, size_t size)
{
    uint8_t *data = arena_alloc(&f->caller.arena, size);

    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)(i % 251);
    return bytes_of(data, size);
}

static struct answer *start_held_call(struct fixture *f, struct rpc_request request)
{
    request.method = HOLD;
    f->held = NULL;
    struct answer *answer = caller_start(&f->caller, &request);
    POLL_UNTIL(f->caller.loop, f->held != NULL);
    return answer;
}

static struct answer *open_stream(struct fixture *f)
{
    struct answer *answer = caller_open_stream(&f->caller, ECHO_STREAM);

    POLL_UNTIL(f->caller.loop, f->stream != NULL);
    return answer;
}

/* Unary calls */

static void calls_carry_messages_of_any_allowed_size(void **state)
{
    struct fixture *f = *state;
    const size_t sizes[] = {0, 1, 100, 70000, SERVER_LIMIT};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct bytes message = pattern(f, sizes[i]);
        struct answer *answer = caller_call(&f->caller, ECHO, message);

        assert_status(answer, GRPC_STATUS_OK);
        assert_true(bytes_equal(answer->message, message));
    }
}

static void calls_beyond_a_connections_limit_wait_their_turn(void **state)
{
    struct fixture *f = *state;
    struct answer *answers[3000];

    for (size_t i = 0; i < COUNT_OF(answers); i++)
        answers[i] = caller_start(&f->caller, &(struct rpc_request){ECHO, bytes_of(&i, sizeof i),
                                                                    .timeout_ms = PATIENCE_MS});
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        assert_status(answers[i], GRPC_STATUS_OK);
        assert_true(bytes_equal(answers[i]->message, bytes_of(&i, sizeof i)));
    }
}

static void headers_and_trailers_arrive(void **state)
{
    struct fixture *f = *state;
    const struct rpc_header headers[] = {{"plain", bytes_of_string("a b")},
                                         {"raw-bin", bytes_of("\0\xff", 2)}};
    const struct rpc_header trailers[] = {{"unsendable", bytes_of_string("\n")},
                                          {"hint", bytes_of_string("there")}};
    struct answer *answer = start_held_call(
        f, (struct rpc_request){.headers = headers, .header_count = 2, .timeout_ms = UINT64_MAX});

    assert_bytes(rpc_exchange_header(f->held, "plain"), "a b");
    assert_true(bytes_equal(rpc_exchange_header(f->held, "raw-bin"), headers[1].value));
    assert_bytes(rpc_exchange_header(f->held, "absent"), "");
    assert_int_equal(rpc_exchange_deadline_ms(f->held), UINT64_MAX);
    rpc_exchange_reply(f->held,
                       &(struct rpc_status){GRPC_STATUS_NOT_FOUND, bytes_of_string("no \"é\" 100%"),
                                            trailers, COUNT_OF(trailers)},
                       bytes_of_string("not sent"));

    assert_status(answer, GRPC_STATUS_NOT_FOUND);
    assert_bytes(answer->status.message, "no \"é\" 100%");
    assert_bytes(rpc_status_trailer(&answer->status, "hint"), "there");
    assert_bytes(rpc_status_trailer(&answer->status, "unsendable"), "");
    assert_bytes(answer->message, "");
}

static void a_header_that_http_cannot_carry_fails_the_call(void **state)
{
    struct fixture *f = *state;
    const struct rpc_header header = {"user", bytes_of_string("é")};
    const struct rpc_request request = {ECHO, {0}, &header, 1, PATIENCE_MS};

    assert_status(caller_start(&f->caller, &request), GRPC_STATUS_INVALID_ARGUMENT);
}

static void the_server_knows_the_deadline(void **state)
{
    struct fixture *f = *state;
    uint64_t start_ms = clock_now_ms();
    struct answer *answer = start_held_call(f, (struct rpc_request){.timeout_ms = 100000});

    /* The wire format rounds up to three figures. */
    assert_in_range(rpc_exchange_deadline_ms(f->held), start_ms + 99000, clock_now_ms() + 102000);
    rpc_exchange_reply(f->held, &success, bytes_of(NULL, 0));
    assert_status(answer, GRPC_STATUS_OK);
}

static void a_call_ends_at_its_deadline(void **state)
{
    struct fixture *f = *state;

    assert_status(caller_start(&f->caller, &(struct rpc_request){HOLD, .timeout_ms = 50}),
                  GRPC_STATUS_DEADLINE_EXCEEDED);
    caller_settle(&f->caller);
    if (f->held != NULL)
        rpc_exchange_reply(f->held, &success, bytes_of_string("late"));
}

static void note_reply(void *context, const struct rpc_status *status, struct bytes reply)
{
    (void)status;
    (void)reply;
    *(bool *)context = true;
}

static void a_cancelled_call_never_calls_back(void **state)
{
    struct fixture *f = *state;
    bool called = false;
    struct rpc_call *call =
        rpc_call_start(f->caller.channel, &(struct rpc_request){HOLD, .timeout_ms = UINT64_MAX},
                       &called, note_reply);

    POLL_UNTIL(f->caller.loop, f->held != NULL);
    rpc_call_cancel(call);
    rpc_exchange_reply(f->held, &success, bytes_of_string("late"));
    caller_settle(&f->caller);
    assert_false(called);
}

static void oversized_requests_and_replies_are_refused(void **state)
{
    struct fixture *f = *state;

    assert_status(caller_call(&f->caller, HOLD, pattern(f, SERVER_LIMIT + 1)),
                  GRPC_STATUS_RESOURCE_EXHAUSTED);
    assert_null(f->held);

    struct answer *answer = start_held_call(f, (struct rpc_request){.timeout_ms = PATIENCE_MS});
    rpc_exchange_reply(f->held, &success, pattern(f, RPC_MAX_MESSAGE_BYTES + 1));
    assert_status(answer, GRPC_STATUS_RESOURCE_EXHAUSTED);
}

/* Streams */

static void a_stream_delivers_its_queue_in_order(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = caller_open_stream(&f->caller, ECHO_STREAM);

    for (size_t size = 0; size < 300; size++) {
        rpc_stream_send(answer->stream, pattern(f, size * size));
        assert_true(rpc_stream_queued_bytes(answer->stream) > 0);
    }
    for (size_t size = 0; size < 300; size++) {
        POLL_UNTIL(f->caller.loop, answer->message_count > size);
        assert_true(bytes_equal(answer->message, pattern(f, size * size)));
    }
    POLL_UNTIL(f->caller.loop, f->sent_count == 300);
    assert_int_equal(rpc_stream_queued_bytes(answer->stream), 0);
    rpc_stream_close(answer->stream);
}

static void a_paused_stream_holds_the_sender_back(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = open_stream(f);
    struct bytes message = pattern(f, MIB);

    rpc_stream_pause(f->stream, true);
    for (int i = 0; i < 64; i++)
        rpc_stream_send(answer->stream, message);
    POLL_UNTIL(f->caller.loop, f->received_count > 0);
    caller_settle(&f->caller);
    assert_int_equal(f->received_count, 1);
    assert_true(rpc_stream_queued_bytes(answer->stream) > 0);

    rpc_stream_pause(f->stream, false);
    POLL_UNTIL(f->caller.loop, answer->message_count == 64);
    rpc_stream_close(answer->stream);
}

static void finishing_sends_the_queue_and_then_the_status(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = open_stream(f);
    struct rpc_status status = rpc_status_of(GRPC_STATUS_ABORTED, "enough");

    rpc_stream_pause(answer->stream, true);
    for (int i = 0; i < 20; i++)
        rpc_stream_send(f->stream, pattern(f, 1000));
    rpc_stream_finish(f->stream, &status);
    f->stream = NULL;
    caller_settle(&f->caller);
    rpc_stream_pause(answer->stream, false);

    assert_status(answer, GRPC_STATUS_ABORTED);
    assert_bytes(answer->status.message, "enough");
    assert_int_equal(answer->message_count, 20);
    rpc_stream_close(answer->stream);
}

/* A unary call is a stream that sends one message and then half-closes. */
static void a_client_that_half_closes_still_gets_its_answer(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = caller_call(&f->caller, ECHO_STREAM, bytes_of_string("last"));

    assert_status(answer, GRPC_STATUS_OK);
    assert_bytes(answer->message, "last");
}

static void closing_ends_the_other_side_even_if_it_is_paused(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = open_stream(f);

    rpc_stream_pause(f->stream, true);
    (void)answer_converse(answer, bytes_of_string("read"));
    rpc_stream_send(answer->stream, bytes_of_string("unread"));
    rpc_stream_close(answer->stream);
    POLL_UNTIL(f->caller.loop, f->stream == NULL);
    assert_false(answer->ended);
}

static void an_oversized_message_ends_its_stream(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = open_stream(f);

    rpc_stream_send(answer->stream, pattern(f, SERVER_LIMIT + 1));
    assert_status(answer, GRPC_STATUS_RESOURCE_EXHAUSTED);
    assert_int_equal(f->received_count, 0);
    rpc_stream_close(answer->stream);
}

/* Servers and channels */

static void an_unknown_method_is_unimplemented(void **state)
{
    struct fixture *f = *state;

    assert_status(caller_call(&f->caller, "/test/Other", bytes_of(NULL, 0)),
                  GRPC_STATUS_UNIMPLEMENTED);
}

static void a_caller_that_is_not_admitted_reaches_no_route(void **state)
{
    struct fixture *f = *state;

    f->trusted = htonl(INADDR_LOOPBACK + 1);
    assert_status(caller_call(&f->caller, HOLD, bytes_of(NULL, 0)), GRPC_STATUS_PERMISSION_DENIED);
    struct answer *answer = caller_open_stream(&f->caller, ECHO_STREAM);
    assert_status(answer, GRPC_STATUS_PERMISSION_DENIED);
    rpc_stream_close(answer->stream);
    assert_null(f->held);
    assert_null(f->stream);
}

static void a_second_server_on_a_port_is_told_why_not(void **state)
{
    struct fixture *f = *state;
    struct rpc_server_options options = {.address = f->port.address};
    struct rpc_server *second = NULL;
    struct cairn_error err;

    assert_int_equal(rpc_server_start(f->caller.loop, &options, &second, &err), CAIRN_IO);
    assert_contains(err.message, f->port.address);
    assert_contains(err.message, "Address already in use");
}

/* As a server with grpc's defaults does. */
static int bind_to_port(const struct fixture *f, int fd)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons(f->port.number),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int on = 1;

    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), 0);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on), 0);
    return bind(fd, (const struct sockaddr *)&address, sizeof address);
}

static void no_other_program_can_share_a_servers_port(void **state)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    assert_int_equal(bind_to_port(*state, fd), -1);
    assert_int_equal(errno, EADDRINUSE);
    assert_int_equal(close(fd), 0);
}

static void a_channel_fails_while_its_server_is_away_and_then_recovers(void **state)
{
    struct fixture *f = *state;

    stop_server(f);
    struct answer *answer = caller_open_stream(&f->caller, ECHO_STREAM);
    assert_status(answer, GRPC_STATUS_UNAVAILABLE);
    rpc_stream_close(answer->stream);
    assert_false(rpc_channel_connect(f->caller.channel));

    start_server(f);
    POLL_UNTIL(f->caller.loop, rpc_channel_connect(f->caller.channel));
    assert_status(caller_call(&f->caller, ECHO, bytes_of(NULL, 0)), GRPC_STATUS_OK);
}

static void use_shortest_keepalive(struct fixture *f)
{
    rpc_channel_close(f->caller.channel);
    f->caller.channel = rpc_channel_open(f->caller.loop, f->port.address, RPC_MIN_KEEPALIVE_MS,
                                         &(struct rpc_security){0});
}

/* By default a server hangs up at the third ping too many in five minutes, so at the fourth. */
static void an_idle_stream_outlasts_its_keepalive_pings(void **state)
{
    struct fixture *f = *state;

    use_shortest_keepalive(f);
    struct answer *answer = open_stream(f);
    uint64_t until_ms = clock_now_ms() + (uint64_t)8 * RPC_MIN_KEEPALIVE_MS;
    POLL_UNTIL(f->caller.loop, clock_now_ms() > until_ms);
    assert_bytes(answer_converse(answer, bytes_of_string("still here")), "still here");
    rpc_stream_close(answer->stream);
}

/* A peer that is no gRPC server, at the fixture's port. */
static int listen_in_place_of_server(struct fixture *f)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

    stop_server(f);
    assert_int_equal(bind_to_port(f, listener), 0);
    assert_int_equal(listen(listener, 8), 0);
    return listener;
}

static void a_peer_that_goes_silent_is_noticed(void **state)
{
    static const uint8_t empty_settings_frame[9] = {[3] = 4};
    struct fixture *f = *state;
    int listener = listen_in_place_of_server(f);
    int peer;

    use_shortest_keepalive(f);
    struct answer *answer = caller_open_stream(&f->caller, ECHO_STREAM);
    POLL_UNTIL(f->caller.loop, (peer = accept(listener, NULL, NULL)) >= 0);
    assert_int_equal(write(peer, empty_settings_frame, 9), 9);
    POLL_WITHIN(f->caller.loop, answer->ended, 6 * RPC_MIN_KEEPALIVE_MS);
    assert_status(answer, GRPC_STATUS_UNAVAILABLE);
    assert_contains((const char *)answer->status.message.data, "keepalive");
    rpc_stream_close(answer->stream);
    assert_int_equal(close(peer), 0);
    assert_int_equal(close(listener), 0);
    start_server(f);
}

static bool turn_away(struct fixture *f, int listener)
{
    int peer = accept(listener, NULL, NULL);

    assert_false(rpc_channel_connect(f->caller.channel));
    return peer >= 0 && close(peer) == 0;
}

/* By default each pause is 1.6 times the one before, and the last of these would be 11 s. */
static void attempts_to_connect_do_not_slow_down_in_an_outage(void **state)
{
    struct fixture *f = *state;
    int listener = listen_in_place_of_server(f);

    for (int attempt = 0; attempt < 12; attempt++)
        POLL_WITHIN(f->caller.loop, turn_away(f, listener), 2000);
    assert_int_equal(close(listener), 0);
    start_server(f);
}

/* Loops */

/* On loopback, what is written is at the other end at once. */
static void a_poll_without_waiting_finds_what_is_on_the_socket(void **state)
{
    struct fixture *f = *state;
    struct answer *answer = open_stream(f);

    (void)answer_converse(answer, bytes_of_string("first"));
    caller_settle(&f->caller);
    rpc_stream_send(answer->stream, bytes_of_string("second"));
    while (rpc_loop_poll(f->caller.loop, 0))
        continue;
    assert_int_equal(f->received_count, 2);
    rpc_stream_close(answer->stream);
}

static void wakes_before_a_poll_count_as_one(void **state)
{
    struct rpc_loop *loop = ((struct fixture *)*state)->caller.loop;

    rpc_loop_wake(loop);
    rpc_loop_wake(loop);
    assert_true(rpc_loop_poll(loop, PATIENCE_MS));
    assert_false(rpc_loop_poll(loop, 1));
}

#define WAKE_COUNT 100000

struct waker {
    struct rpc_loop *loop;
    atomic_int progress;
};

static void *keep_waking(void *context)
{
    struct waker *waker = context;

    while (waker->progress < WAKE_COUNT) {
        waker->progress++;
        rpc_loop_wake(waker->loop);
    }
    return NULL;
}

static void no_wake_from_another_thread_is_lost(void **state)
{
    struct waker waker = {.loop = ((struct fixture *)*state)->caller.loop};
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, keep_waking, &waker), 0);
    while (waker.progress < WAKE_COUNT)
        assert_true(rpc_loop_poll(waker.loop, PATIENCE_MS));
    assert_int_equal(pthread_join(thread, NULL), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(calls_carry_messages_of_any_allowed_size),
        TEST(calls_beyond_a_connections_limit_wait_their_turn),
        TEST(headers_and_trailers_arrive),
        TEST(a_header_that_http_cannot_carry_fails_the_call),
        TEST(the_server_knows_the_deadline),
        TEST(a_call_ends_at_its_deadline),
        TEST(a_cancelled_call_never_calls_back),
        TEST(oversized_requests_and_replies_are_refused),
        TEST(a_stream_delivers_its_queue_in_order),
        TEST(a_paused_stream_holds_the_sender_back),
        TEST(finishing_sends_the_queue_and_then_the_status),
        TEST(a_client_that_half_closes_still_gets_its_answer),
        TEST(closing_ends_the_other_side_even_if_it_is_paused),
        TEST(an_oversized_message_ends_its_stream),
        TEST(an_unknown_method_is_unimplemented),
        TEST(a_caller_that_is_not_admitted_reaches_no_route),
        TEST(a_second_server_on_a_port_is_told_why_not),
        TEST(no_other_program_can_share_a_servers_port),
        TEST(a_channel_fails_while_its_server_is_away_and_then_recovers),
        TEST(an_idle_stream_outlasts_its_keepalive_pings),
        TEST(a_peer_that_goes_silent_is_noticed),
        TEST(attempts_to_connect_do_not_slow_down_in_an_outage),
        TEST(a_poll_without_waiting_finds_what_is_on_the_socket),
        TEST(wakes_before_a_poll_count_as_one),
        TEST(no_wake_from_another_thread_is_lost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
