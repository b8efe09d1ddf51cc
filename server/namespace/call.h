/* One request, as its handler sees it.
 *
 * A handler returns 0 with its result in `reply`, or an error. One that plans a write checks
 * everything before it adds the first change, so that a refusal changes nothing. */
#ifndef SERVER_NAMESPACE_CALL_H
#define SERVER_NAMESPACE_CALL_H

#include "cairn.pb-c.h"
#include "server/namespace/draft.h"

struct call {
    const Pb__Request *request;
    struct bytes user;
    struct host *host;
    struct namespace *namespace;
    struct view view;    /* A read's is at the commit point, and a write's at the tip. */
    struct draft *draft; /* For a write, with its edit begun. */
    struct arena *arena; /* Lasts until the reply has been packed. */
    Pb__Reply reply;
    struct cairn_error *err;
};

/* Makes an empty result of the kind that the operation has, and returns it. */
void *call_result(struct call *call);

/* Sets a write's result, and returns 0. */
int call_written(struct call *call, uint64_t inode_id);

int call_walk(struct call *call, ProtobufCBinaryData path, struct walk *walk);

/* As call_walk, for a path that must exist. */
int call_find(struct call *call, ProtobufCBinaryData path, struct walk *walk);

#endif
