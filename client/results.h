/* The results that users get, made from the messages that nodes send. */
#ifndef CLIENT_RESULTS_H
#define CLIENT_RESULTS_H

#include "cairn.h"
#include "cairn.pb-c.h"
#include "proto/message.h"

/* Stands for any cairn_*_fn, and is called only after a cast back to that. */
typedef void any_fn(void);

struct result_type {
    size_t size;
    /* Fills `result`, and puts what it points to in `arena`. Returns false if `message` breaks a
     * promise of cairn.h. */
    bool (*convert)(const ProtobufCMessage *message, void *result, struct arena *arena);
    void (*call_back)(any_fn *done, void *context, const struct cairn_error *err,
                      const void *result);
};

/* NAME_result describes struct cairn_NAME and cairn_NAME_fn. */
extern const struct result_type written_result, inode_result, listing_result, totals_result,
    acl_result, xattrs_result, snapshots_result, deleted_trees_result, node_status_result,
    digest_result, failovers_result, health_result, subscriptions_result, mirrors_result,
    datanodes_result;

/* For the library's own blocking calls: the result is a pointer to the message itself. */
extern const struct result_type message_result;

/* These convert a scan's pages, as `convert` does. */
bool convert_found(const ProtobufCMessage *message, struct cairn_found *page, struct arena *arena);
bool convert_differences(const ProtobufCMessage *message, struct cairn_differences *page,
                         struct arena *arena);
bool convert_checked_blocks(const ProtobufCMessage *message, struct cairn_checked_blocks *page,
                            struct arena *arena);

/* Fills an event for each of the page's. `cluster_id` is the origin of those that name none. */
bool convert_events(const Pb__Changes *page, const char *cluster_id, struct cairn_event *events,
                    struct arena *arena);
struct cairn_position convert_position(const Pb__FeedPosition *from);

#endif
