/* A bare gRPC client for tests: it sends any bytes, and keeps what comes back. */
#ifndef TESTS_PROTO_CALLER_H
#define TESTS_PROTO_CALLER_H

#include "base/clock.h"
#include "proto/message.h"
#include "proto/rpc.h"
#include "tests/support/test.h"

/* How long a test waits for what must happen. Only a failure takes this long. */
#define PATIENCE_MS 60000

#define POLL_WITHIN(loop, condition, patience_ms)                                \
    for (uint64_t give_up_ms_ = clock_now_ms() + (patience_ms); !(condition);) { \
        if (clock_now_ms() > give_up_ms_)                                        \
            fail_msg("gave up waiting until %s", #condition);                    \
        (void)rpc_loop_poll(loop, 5);                                            \
    }
#define POLL_UNTIL(loop, condition) POLL_WITHIN(loop, condition, PATIENCE_MS)

struct caller {
    struct rpc_loop *loop; /* A test's own server may hang on it too. */
    struct rpc_channel *channel;
    struct arena arena; /* Holds every answer until the caller is closed. */
};

/* What came of a call or a stream. */
struct answer {
    struct caller *caller;
    struct rpc_stream *stream; /* The test closes it. */
    size_t message_count;
    struct bytes message; /* The latest. */
    bool ended;
    struct rpc_status status; /* Its message and its trailers' values are followed by a NUL. */
};

void caller_open(struct caller *caller, const char *address);
void caller_open_secure(struct caller *caller, const char *address, struct tls *tls);
void caller_close(struct caller *caller);

struct answer *caller_start(struct caller *caller, const struct rpc_request *request);
struct answer *caller_open_stream(struct caller *caller, const char *method);

/* A whole unary call, with no headers. */
struct answer *caller_call(struct caller *caller, const char *method, struct bytes message);

/* Runs the loop until it has had nothing to do for a while: for showing what does not happen. */
void caller_settle(struct caller *caller);

struct bytes caller_pack(struct caller *caller, const ProtobufCMessage *message);

/* Waits for the end, and returns `answer`. */
struct answer *answer_await(struct answer *answer);

/* Sends on the stream and waits for one more message. */
struct bytes answer_converse(struct answer *answer, struct bytes message);

/* The latest message, which must be of this type. */
void *answer_unpack(const struct answer *answer, const ProtobufCMessageDescriptor *type);

#define assert_status(answer, expected)                                                           \
    do {                                                                                          \
        const struct rpc_status *status_ = &answer_await(answer)->status;                         \
        if (status_->code != (expected))                                                          \
            fail_msg("status %d is not %s: %s", status_->code, #expected, status_->message.data); \
    } while (0)

#define assert_bytes(bytes, text) assert_true(bytes_equal(bytes, bytes_of_string(text)))

#endif
