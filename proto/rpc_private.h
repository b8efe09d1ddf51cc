/* What the files behind rpc.h share. */
#ifndef PROTO_RPC_PRIVATE_H
#define PROTO_RPC_PRIVATE_H

#include <grpc/grpc.h>
#include <netinet/in.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "config/address.h"
#include "proto/rpc.h"

/* rpc_loop.c */

/* The tag of something that grpc has been asked to do. It lives inside its owner, which must last
 * until `run` has been called. */
struct rpc_completion {
    void (*run)(struct rpc_completion *completion, bool ok);
};

struct rpc_loop {
    grpc_completion_queue *queue;
    struct arena scratch; /* For what a callback is shown; reset after each completion. */
    bool closing;         /* The queue takes no new operation. */

    struct rpc_stream *guarded; /* Servers' streams that rest on a certificate. */
    uint64_t next_review_ms;
    struct rpc_door *doors;

    grpc_channel *wake_channel;
    grpc_call *wake_call;
    struct rpc_completion woken;
    atomic_bool wake_pending;
};

void rpc_start_batch(grpc_call *call, const grpc_op *ops, size_t count,
                     struct rpc_completion *completion);

/* On grpc's clock. */
gpr_timespec rpc_deadline_after(uint64_t timeout_ms);

/* rpc_settings.c */

/* Adjusts grpc as a whole, the first time that it is called. */
void rpc_configure_process(void);

/* From now on, handshakes that fail are logged. */
void rpc_log_handshakes(void);

/* Releases the credentials. */
grpc_channel *rpc_create_grpc_channel(const char *address, uint64_t keepalive_ms,
                                      grpc_channel_credentials *credentials);

/* `door` may be NULL. */
grpc_server *rpc_create_grpc_server(size_t max_message_bytes, struct rpc_door *door);

/* rpc_credentials.c */

struct rpc_server_tls {
    struct tls *tls;
    uint64_t generation; /* That grpc has. */
};

/* `server` must outlast the grpc server. */
grpc_server_credentials *rpc_server_credentials(struct rpc_server_tls *server);

/* Checks the servers that one channel reaches. */
struct rpc_guard;

/* In grpc's status when a guard has refused. */
#define RPC_SERVER_REFUSED "the server's certificate is refused"

struct rpc_guard *rpc_guard_create(const char *address, const struct rpc_security *security);
void rpc_guard_release(struct rpc_guard *guard);

/* Fails if the server that it last let pass is no longer good. */
int rpc_guard_check(struct rpc_guard *guard, struct cairn_error *err);

/* Its code is CAIRN_OK unless the last server was refused. */
struct cairn_error rpc_guard_refusal(struct rpc_guard *guard);

/* For TLS. With no `tls` it presents no certificate, and with no `guard` it accepts any. */
grpc_channel_credentials *rpc_channel_credentials(struct tls *tls, struct rpc_guard *guard);

/* rpc_channel.c */

struct rpc_channel {
    struct rpc_loop *loop;
    grpc_channel *grpc;
    char *address;           /* NULL in a probe. */
    struct rpc_guard *guard; /* These three with TLS. The guard keeps `tls` open. */
    struct tls *tls;
    uint64_t pair_generation;
};

grpc_call *rpc_channel_create_call(struct rpc_channel *channel, const char *method,
                                   uint64_t timeout_ms);

/* rpc_connection.c */

struct rpc_connection {
    struct rpc_caller caller;
    struct address_text address;
    bool is_admitted;
    bool has_called;

    struct tls *tls; /* NULL for plaintext. */
    enum tls_role role;
    bool is_authenticated;
    struct tls_identity identity;
    uint64_t refused_until_ms;
    char refusal[CAIRN_MESSAGE_SIZE];
};

/* The connection that a server's call came on. It lasts at least as long as the call. */
struct rpc_connection *rpc_connection_of(grpc_call *call, const struct rpc_server_options *options);

/* NULL if its certificate is good now, or none is needed. */
const char *rpc_connection_refusal(struct rpc_connection *connection, grpc_call *call);

/* rpc_stream.c */

/* A server's stream, which takes over `call`. */
struct rpc_stream *rpc_stream_adopt(struct rpc_loop *loop, grpc_call *call,
                                    struct rpc_connection *connection);

/* A few times a second, ends the streams whose certificates are no longer good. */
void rpc_review_streams(struct rpc_loop *loop);

/* rpc_address.c */

/* Fails with the reason if a server could not listen at `address`. grpc does not return one. */
int rpc_check_bindable(const char *address, struct cairn_error *err);

/* Returns false if the other end has no IP address. */
bool rpc_peer_address(grpc_call *call, struct sockaddr_storage *address);

/* rpc_door.c */

/* What a grpc server with a door listens at. */
#define RPC_DOOR_ADDRESS "external:door"

/* Give the door's setting to a grpc server, add the port, start the server, and open the door. */
int rpc_door_create(const char *address, struct rpc_door **door, struct cairn_error *err);
grpc_arg rpc_door_setting(struct rpc_door *door);
void rpc_door_open(struct rpc_door *door, struct rpc_loop *loop);
void rpc_door_close(struct rpc_door *door, struct rpc_loop *loop);

/* A connection has made its first call. */
void rpc_door_free_place(struct rpc_door *door);

void rpc_tend_doors(struct rpc_loop *loop);

/* rpc_convert.c */

static inline struct bytes rpc_slice_bytes(const grpc_slice *slice)
{
    return bytes_of(GRPC_SLICE_START_PTR(*slice), GRPC_SLICE_LENGTH(*slice));
}

grpc_byte_buffer *rpc_payload_create(struct bytes message);

/* Borrows from `payload` or from `scratch`. */
struct bytes rpc_payload_bytes(grpc_byte_buffer *payload, struct arena *scratch);

/* Headers or trailers on their way out. */
struct rpc_metadata {
    grpc_metadata *entries;
    size_t count; /* Short of what was given if HTTP/2 cannot carry some value. */
};

struct rpc_metadata rpc_metadata_copy(const struct rpc_header *headers, size_t count);
void rpc_metadata_free(struct rpc_metadata *metadata);

/* A status on its way from a server. All zeros can be freed. */
struct rpc_sent_status {
    grpc_status_code code;
    grpc_slice message;
    struct rpc_metadata trailers;
};

struct rpc_sent_status rpc_sent_status_copy(const struct rpc_status *status);
grpc_op rpc_sent_status_op(struct rpc_sent_status *status);
void rpc_sent_status_free(struct rpc_sent_status *status);

/* All that a client gets from a server but the messages. Starts as all zeros. */
struct rpc_received_status {
    grpc_metadata_array headers;
    grpc_status_code code;
    grpc_slice message;
    grpc_metadata_array trailers;
    bool is_diagnosed;
};

grpc_op rpc_received_headers_op(struct rpc_received_status *status);
grpc_op rpc_received_status_op(struct rpc_received_status *status);

/* Borrows from `status`, from its call and from `scratch`. */
struct rpc_status rpc_received_status_view(const struct rpc_received_status *status,
                                           struct arena *scratch);
void rpc_received_status_free(struct rpc_received_status *status);

/* rpc_diagnosis.c */

#define RPC_PROBE_METHOD "/cairn.Transport/Probe"

/* Restates a status that TLS is the cause of. Returns true if that takes a while: then `then` runs
 * later, and may call this again. The channel may be closed meanwhile. */
bool rpc_diagnose(struct rpc_channel *channel, struct rpc_received_status *status,
                  struct rpc_completion *then);

#endif
