/* The one wrapper around grpc core, for clients, servers and peers. Messages are plain bytes.
 *
 * Everything hangs on a loop. A loop and what hangs on it belong to one thread at a time, and
 * callbacks run only inside rpc_loop_poll, never inside the call that caused them. Bytes passed in
 * are copied; bytes passed to a callback last until it returns. */
#ifndef PROTO_RPC_H
#define PROTO_RPC_H

#include <grpc/status.h>

#include "base/bytes.h"
#include "base/error.h"
#include "tls/tls.h"

/* The largest message that a channel receives. */
#define RPC_MAX_MESSAGE_BYTES (8 * MIB)

/* Servers allow keepalive pings this often, on idle connections too. */
#define RPC_MIN_KEEPALIVE_MS 1000

/* Loops */

struct rpc_loop;

struct rpc_loop *rpc_loop_create(void);

/* Close the loop's streams, calls, channels and servers first. No callback runs. */
void rpc_loop_destroy(struct rpc_loop *loop);

/* Waits up to `timeout_ms` for an event and runs its callback. With 0 it still looks at the
 * sockets. Returns false if the time ran out.
 *
 * Waking a core that has gone idle can cost more than the call itself: two ends that wait make a
 * round trip in about 45 us, and two that poll with 0 in 11 us. */
bool rpc_loop_poll(struct rpc_loop *loop, uint64_t timeout_ms);

/* Makes the present or the next rpc_loop_poll return. Safe from any thread. */
void rpc_loop_wake(struct rpc_loop *loop);

/* How calls end */

struct rpc_header {
    const char *name;   /* Static, in what is sent. */
    struct bytes value; /* Printable ASCII, unless the name ends in "-bin". */
};

struct rpc_status {
    grpc_status_code code;
    struct bytes message;
    const struct rpc_header *trailers;
    size_t trailer_count;
};

/* Borrows `message`. */
static inline struct rpc_status rpc_status_of(grpc_status_code code, const char *message)
{
    return (struct rpc_status){.code = code, .message = bytes_of_string(message)};
}

/* A trailer's value; empty if there is none. */
struct bytes rpc_status_trailer(const struct rpc_status *status, const char *name);

/* Channels: one TCP connection each, made on first use and again after a failure. */

struct rpc_channel;

struct rpc_security {
    struct tls *tls;    /* NULL for plaintext. */
    const char *node;   /* The id that the server must prove; NULL for any node. */
    bool is_not_a_node; /* Then only its host is checked. */
};

/* `address` is HOST:PORT. A connection that is silent for `keepalive_ms` is pinged, and dropped if
 * it stays silent as long again. Answers are read only while some loop of the process is polled.
 * After a failure to connect, calls fail at once until an attempt succeeds; one is made every
 * 100 ms.
 *
 * With TLS, a call ends with UNAUTHENTICATED and the reason if either end refuses the
 * other's certificate, or if only one speaks TLS. */
struct rpc_channel *rpc_channel_open(struct rpc_loop *loop, const char *address,
                                     uint64_t keepalive_ms, const struct rpc_security *security);

/* Has this end a new certificate, or is the server's no longer good? Then open another. */
bool rpc_channel_is_stale(struct rpc_channel *channel);

/* Starts to connect, if need be, and says whether the connection is up. */
bool rpc_channel_connect(struct rpc_channel *channel);

/* Close its streams and cancel its calls first. */
void rpc_channel_close(struct rpc_channel *channel);

/* Streams, on either side */

struct rpc_stream;

struct rpc_stream_handler {
    void (*on_message)(void *context, struct bytes message);
    /* May be NULL. A message has left the queue. */
    void (*on_sent)(void *context);
    /* May be NULL. On a server: the client will send no more, but still listens. */
    void (*on_half_close)(void *context);
    /* The stream is over, and its owner must close it, here or later. No callback follows. */
    void (*on_end)(void *context, const struct rpc_status *status);
};

/* Opens a client's stream. It ends with UNAVAILABLE if the connection cannot be made. `method` and
 * `handler` are static. */
struct rpc_stream *rpc_stream_open(struct rpc_channel *channel, const char *method,
                                   const struct rpc_stream_handler *handler, void *context);

/* Queues a message. The queue has no limit of its own: watch rpc_stream_queued_bytes. */
void rpc_stream_send(struct rpc_stream *stream, struct bytes message);

/* Queued or being written; 0 when the next message would leave at once. */
size_t rpc_stream_queued_bytes(const struct rpc_stream *stream);

/* While paused, at most one more message arrives, and flow control holds the sender back. */
void rpc_stream_pause(struct rpc_stream *stream, bool paused);

/* Cancels the stream if it has not ended, and releases it. No callback follows. Callbacks may
 * call this. */
void rpc_stream_close(struct rpc_stream *stream);

/* On a server: like rpc_stream_close, but unless the stream has ended, what is queued is sent
 * first, and then `status`. With no `status` this is rpc_stream_close. */
void rpc_stream_finish(struct rpc_stream *stream, const struct rpc_status *status);

/* Unary calls, on a client */

struct rpc_call;

struct rpc_request {
    const char *method; /* Static. */
    struct bytes message;
    const struct rpc_header *headers;
    size_t header_count;
    uint64_t timeout_ms; /* UINT64_MAX for none. */
};

/* `reply` is empty unless the status is OK. The call is gone when this returns. */
typedef void rpc_reply_fn(void *context, const struct rpc_status *status, struct bytes reply);

struct rpc_call *rpc_call_start(struct rpc_channel *channel, const struct rpc_request *request,
                                void *context, rpc_reply_fn *on_reply);

/* Releases a call whose callback has not run. It never will. */
void rpc_call_cancel(struct rpc_call *call);

/* Servers */

struct rpc_server;

/* A unary call that awaits its answer. */
struct rpc_exchange;

struct rpc_route {
    const char *method; /* Static. */
    void *context;
    /* Exactly one of these two is set. A unary call must get one rpc_exchange_reply, here or later.
     * A stream must get rpc_stream_accept or rpc_stream_finish here. */
    void (*on_call)(void *context, struct rpc_exchange *exchange, struct bytes request);
    void (*on_stream)(void *context, struct rpc_stream *stream);
};

struct sockaddr;

struct rpc_server_options {
    const char *address;            /* HOST:PORT */
    const struct rpc_route *routes; /* Copied. Other methods get UNIMPLEMENTED. */
    size_t route_count;
    size_t max_message_bytes;
    /* If set, a call from an address that this rejects gets PERMISSION_DENIED. */
    bool (*admit)(const void *context, const struct sockaddr *caller);
    const void *admit_context;
    /* If set, a call with no good certificate of these `callers` gets UNAUTHENTICATED, and so does
     * an open stream once its certificate is no longer good. Poll the loop every few milliseconds
     * then: a new connection does not wake it. */
    struct tls *tls;
    enum tls_role callers;
    const char *who; /* For log lines; may be NULL. */
};

/* Fails with CAIRN_IO if the address cannot be bound, as when another process has it. */
int rpc_server_start(struct rpc_loop *loop, const struct rpc_server_options *options,
                     struct rpc_server **server, struct cairn_error *err);

/* Stops listening, cancels what is still open and releases the server. Answer its exchanges and
 * close its streams first. Not for callbacks. None of the server's callbacks follows. */
void rpc_server_stop(struct rpc_server *server);

void rpc_stream_accept(struct rpc_stream *stream, const struct rpc_stream_handler *handler,
                       void *context);

/* Who is at the other end of a connection. It lasts as long as the exchange or the stream. */
struct rpc_caller {
    const char *name;    /* From its certificate: a user, or a node's id. "" without TLS. */
    const char *address; /* IP:PORT, which tells one open connection from another. */
};

struct rpc_caller rpc_exchange_caller(const struct rpc_exchange *exchange);
struct rpc_caller rpc_stream_caller(const struct rpc_stream *stream);

/* A request header's value, until the reply; empty if there is none. */
struct bytes rpc_exchange_header(const struct rpc_exchange *exchange, const char *name);

/* When the caller gives up, on clock_now_ms; UINT64_MAX for never. */
uint64_t rpc_exchange_deadline_ms(const struct rpc_exchange *exchange);

/* Releases the exchange, and returns its call as a stream, to answer with any number of messages.
 * Accept it at once. */
struct rpc_stream *rpc_exchange_into_stream(struct rpc_exchange *exchange);

/* Answers and releases the exchange. `reply` is sent only with an OK status. */
void rpc_exchange_reply(struct rpc_exchange *exchange, const struct rpc_status *status,
                        struct bytes reply);

#define RPC_MAX_LISTENERS 16

/* Sockets that do not block, one for each address of a name. */
struct rpc_listeners {
    int fds[RPC_MAX_LISTENERS];
    size_t count;
};

int rpc_listen(const char *address, struct rpc_listeners *listeners, struct cairn_error *err);
void rpc_listeners_close(struct rpc_listeners *listeners);

#endif
