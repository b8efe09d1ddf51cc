/* Following a stream of pages, on the caller's thread and apart from the engine. The choice of a
 * node is left to the router: the stream goes wherever a trivial read has just been answered. */
#ifndef CLIENT_FOLLOW_H
#define CLIENT_FOLLOW_H

#include "client/client.h"

enum progress {
    FOLLOW_GOES_ON,
    FOLLOW_DONE,
    FOLLOW_FAILED, /* `err` says why, and that is final. */
};

/* Embedded in its owner. All zeros but for the first part to begin with. */
struct follow {
    struct cairn *client;
    Pb__Request__OperationCase operation;
    /* Packed anew for each attempt, so `deliver` may move its position on. */
    const ProtobufCMessage *request;
    /* Gets a message of the method's type, which it may change. */
    enum progress (*deliver)(struct follow *follow, ProtobufCMessage *page);
    struct cairn_error *err;

    uint64_t idle_ms;    /* For `deliver` to set, if a page says when the next is due. */
    bool cannot_restart; /* For `deliver` to set. */
    bool is_first_page;  /* Of this attempt. */
    struct arena arena;  /* For one page. */

    const char *server;
    uint64_t deadline_ms; /* For the next page. */
    bool is_given_up;     /* By `deliver`. */
};

/* Starts again after a failure that may pass, until no page has come for the client's timeout. A
 * node whose log starts too late is followed by each of the others. */
int follow_run(struct follow *follow);

/* For `deliver`. */
enum progress follow_reject_page(struct follow *follow);

#endif
