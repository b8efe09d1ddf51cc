/* Requests as they leave the client, and the checks on what comes back. No I/O. */
#ifndef CLIENT_WIRE_H
#define CLIENT_WIRE_H

#include "client/call.h"

/* Small enough that the node works on one batch while the client prepares the next. */
#define BATCH_USUAL_REQUESTS 512
#define BATCH_USUAL_BYTES (256 * KIB)

/* Leaves room for the rest of a batch that holds this request alone. */
#define REQUEST_MAX_BYTES (BATCH_MAX_BYTES - KIB)
#define REQUEST_TOO_LARGE "the request is over 4,095 KiB"

#define MALFORMED_REPLY "sent a malformed reply"
#define NOT_FORMATTED_ADVICE "the cluster is not formatted: if it is new, run `cairn admin format`"

struct request {
    uint64_t id;
    uint64_t sequence; /* 0 outside the session. */
    Pb__Request__OperationCase operation;
    struct bytes body;
};

struct batch {
    const struct request *requests;
    size_t count;
    struct bytes session; /* Empty unless a request has a sequence. */
    uint64_t acknowledged;
    bool standby; /* A standby may answer. */
};

/* Appends the Batch message. */
void wire_pack_batch(struct buffer *out, const struct batch *batch, struct bytes user);

/* Borrows from `error`. */
struct outcome outcome_of_error(const Pb__Error *error);

/* What `reply` says of a request for `operation`, borrowing from it. Returns false if it is no
 * possible answer to that. */
bool wire_read_reply(Pb__Reply *reply, Pb__Request__OperationCase operation,
                     struct outcome *outcome);

/* Describes a failure to the user, and returns its code. */
int wire_copy_failure(struct cairn_error *err, const struct outcome *failure);

/* Copies a node's words to a string of `size` bytes, escaped wherever the node failed to. */
void wire_copy_message(char *to, size_t size, struct bytes message);

#endif
