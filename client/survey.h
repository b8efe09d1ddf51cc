/* Asking all the members of a cluster the same thing at once. */
#ifndef CLIENT_SURVEY_H
#define CLIENT_SURVEY_H

#include "client/client.h"

/* A report that is still being written. It starts with the public one, so cairn_free takes either.
 */
struct survey {
    struct cairn_report report;
    struct cairn_node_report nodes[MAX_ENDPOINTS];
};

/* Finds the members, and the status of each. Fails, with `*survey` NULL, if no node answers. */
int survey_take(struct cairn *client, struct survey **survey, struct cairn_error *err);

/* Calls every node that has no error yet, and puts the outcome in its report. The operation must
 * return a status or a digest. */
void survey_ask(struct cairn *client, struct survey *survey, Pb__Request__OperationCase operation,
                const ProtobufCMessage *body, uint64_t timeout_ms);

#endif
