/* Asking all the members of a cluster the same thing at once. */
#ifndef CLIENT_SURVEY_H
#define CLIENT_SURVEY_H

#include "client/client.h"

/* A report that is still being written. It starts with the public one, so cairn_free takes either.
 */
struct survey {
    struct cairn_report report;
    struct cairn_node_report nodes[MAX_ENDPOINTS];
    const struct cairn_node_status *witness; /* Whose list of members that is. */
};

/* Finds the members, and the status of each. Fails, with `*survey` NULL, if no node answers. */
int survey_take(struct cairn *client, struct survey **survey, struct cairn_error *err);

/* Calls every node that has no error yet, and puts the outcome in its report. The operation must
 * return a status, a digest or a health. */
void survey_ask(struct cairn *client, struct survey *survey, Pb__Request__OperationCase operation,
                const ProtobufCMessage *body, uint64_t timeout_ms);

/* Calls one node, for a status or a history that the caller frees. `*result` is NULL on failure. */
int survey_ask_one(struct cairn *client, const struct cairn_node_report *node,
                   Pb__Request__OperationCase operation, const ProtobufCMessage *body,
                   void **result, struct cairn_error *err);

size_t survey_count(const struct survey *survey, enum cairn_role role);
int survey_check_formatted(const struct survey *survey, struct cairn_error *err);

/* Between two surveys: pauses and returns true, unless time is up. */
bool survey_pause_before(uint64_t deadline_ms);

#endif
