/* The facts of cairn.proto that its generated code does not carry. */
#ifndef PROTO_PROTOCOL_H
#define PROTO_PROTOCOL_H

#include <stdbool.h>

#include "base/check.h"
#include "cairn.pb-c.h"
#include "cairn_error.h"

#define NAMESPACE_SERVICE "cairn.v1.Namespace"
#define FEED_SERVICE "cairn.v1.Feed"
#define ADMIN_SERVICE "cairn.v1.Admin"
#define STORAGE_SERVICE "cairn.v1.Storage"
#define STREAM_METHOD "/" NAMESPACE_SERVICE "/Stream"

#define HEADER_USER "cairn-user"
#define HEADER_USER_BINARY "cairn-user-bin"
#define HEADER_SESSION "cairn-session"
#define HEADER_SEQUENCE "cairn-sequence"
#define HEADER_ACKNOWLEDGED "cairn-acknowledged"
#define HEADER_STANDBY "cairn-standby"
#define TRAILER_CODE "cairn-code"
#define TRAILER_REASON "cairn-reason"
#define TRAILER_ACTIVE "cairn-active"
#define TRAILER_STEP "cairn-step"
#define TRAILER_PUSHBACK "grpc-retry-pushback-ms"

#define BATCH_MAX_BYTES (4 * MIB)
#define BATCH_MAX_REQUESTS 4096
#define SESSION_MAX_UNACKNOWLEDGED 65536
#define TRANSACTION_MAX_STEPS 10000

/* As a FeedPosition's owed_txid: the whole listing. No change has this txid. */
#define ALL_IS_OWED 1

/* The longest that a reader of the log goes without a page. A node with many watches takes up to
 * the second, and says so in their pages. */
#define FEED_IDLE_MS 2000
#define FEED_MAX_IDLE_MS 10000

/* How an operation is called as a method of its own. */
struct method {
    const char *path; /* "/cairn.v1.Namespace/Mkdir" */
    Pb__Request__OperationCase operation;
    Pb__Reply__ResultCase result; /* What a success holds. */
};

extern const struct method methods[];
extern const size_t method_count;

/* NULL for an operation that this build does not know. */
const struct method *method_of(Pb__Request__OperationCase operation);
/* Is its result a stream of pages? */
bool method_is_scan(const struct method *method);
const ProtobufCMessageDescriptor *method_request_type(const struct method *method);
const ProtobufCMessageDescriptor *method_result_type(const struct method *method);

/* The one message that a request or a reply holds, whichever it is. */
ProtobufCMessage **request_body(Pb__Request *request);
ProtobufCMessage **reply_body(Pb__Reply *reply);

/* "NOT_FOUND" and so on; "UNKNOWN" for a number that is no code. */
const char *code_name(enum cairn_code code);

/* The nearest gRPC status. */
int code_grpc_status(enum cairn_code code);

/* Both are static. The words are about the old active. */
struct cause_text {
    const char *name, *words;
};

struct cause_text cause_text(Pb__Failover__Cause cause);

/* Is it of a node that serves reads without being active? */
bool status_is_of_reader(const Pb__NodeStatus *status);

#endif
