/* One call on its way through the client. It is on one list at a time, and belongs to the owner of
 * that list. */
#ifndef CLIENT_CALL_H
#define CLIENT_CALL_H

#include <utlist.h>

#include "proto/message.h"
#include "proto/protocol.h"

#define NO_TIMEOUT UINT64_MAX

/* How long a node gets to say how it is. */
#define STATUS_TIMEOUT_MS 1000

enum route {
    ROUTE_READ,  /* To the active or the nearest node, as often as it takes. */
    ROUTE_WRITE, /* To the active, and in the session, so that it takes effect once. */
    ROUTE_NODE,  /* To one node, once. */
};

/* A set of routes. */
#define ROUTE_BIT(route) (1U << (route))

struct outcome {
    enum cairn_code code;
    struct bytes message;           /* Of a failure; not yet safe to print. */
    const ProtobufCMessage *result; /* Of a success; of the type that the method returns. */
    unsigned step;                  /* Of a transaction that failed. */
    uint32_t retry_after_ms;        /* Of a refusal for overload; else 0. */
    enum cairn_reason reason;
};

struct call {
    struct call *prev, *next;

    Pb__Request__OperationCase operation;
    enum route route;
    struct buffer body;   /* The packed request. */
    uint64_t deadline_ms; /* Of a read or a write. */
    char *address;        /* Owned. These two with ROUTE_NODE. */
    uint64_t timeout_ms;

    /* The router's. All zeros in a new call. */
    struct attempts {
        uint64_t id;       /* Of the request that awaits its reply; else 0. */
        uint64_t sequence; /* In the present session; 0 until the write is first sent there. */
        bool made;
        bool may_have_run; /* An attempt at this write ended without a definite refusal. */
    } attempts;

    struct outcome outcome; /* Borrows from whoever finished the call. */
    const char *server; /* The address that answered a read or a write. Lasts as its router does. */
};

static inline struct outcome outcome_of_failure(enum cairn_code code, const char *message)
{
    return (struct outcome){.code = code, .message = bytes_of_string(message)};
}

#endif
