/* Receipts make a write exactly-once for a client that has no session, as Hadoop's have none. Such
 * a client numbers its calls, in no order, and acknowledges nothing. So each write that succeeds
 * leaves a row with its reply, in the same edit, and the row goes when it is old.
 *
 * A refusal leaves none: Hadoop's clients repeat a call under its old number to try it afresh.
 *
 *    key    the client's id, the call's number, its fingerprint, the user
 *    value  the time, as a varint, and a Replies of cairn.proto that holds the reply */
#ifndef SERVER_NAMESPACE_RECEIPTS_H
#define SERVER_NAMESPACE_RECEIPTS_H

#include "base/clock.h"
#include "edit.pb-c.h"
#include "server/namespace/key.h"
#include "server/store/store.h"

#define RECEIPT_KEEP_MS (10 * MINUTE_MS)
#define RECEIPT_SWEEP_ROWS 300

struct call_id {
    bool is_set;
    uint8_t client[16];
    uint32_t number;
    uint64_t fingerprint; /* Of the request: another under the same number is another call. */
};

struct bytes receipt_key(struct key *space, const struct call_id *id, struct bytes user);

/* Finds the packed Reply, which borrows from the view. */
bool receipt_get(struct view view, struct bytes key, struct bytes *reply);

/* Where a sweep is. All zeros is the start. */
struct receipt_cursor {
    struct key key;
    size_t size;
};

/* Moves over the next RECEIPT_SWEEP_ROWS, or back to the start from the end. Returns true if one of
 * them is old. */
bool receipts_look(struct view view, struct receipt_cursor *cursor, uint64_t now_ms);

void receipts_apply(struct store *store, const Edit__Change *change, uint64_t time_ms);

#endif
