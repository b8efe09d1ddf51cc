/* The audit log's records: one JSON object to a line. docs/access.md lists the fields.
 *
 * They are written by hand because jansson takes 2 us for one, which is about what the loop spends
 * on all the rest of a write. */
#ifndef SERVER_AUDIT_RECORD_H
#define SERVER_AUDIT_RECORD_H

#include "base/buffer.h"
#include "cairn.pb-c.h"

/* Results, besides the names of the codes. */
#define RESULT_REPEAT "REPEAT"   /* A write that had run already got its first reply again. */
#define RESULT_ABORTED "ABORTED" /* Another step of the transaction failed. */

/* What all of a node's records start with. All zeros but for `node` to begin with. */
struct record_clock {
    const char *node;
    uint64_t wall_ms;
    char opening[128];
    size_t opening_size;
};

void record_clock_set(struct record_clock *clock, uint64_t wall_ms);

/* Appends the fields that say who asked. `proxy` is empty unless another acted for the user. */
void record_signature(struct buffer *out, struct bytes user, struct bytes proxy,
                      const char *address);

struct record {
    const struct record_clock *clock;
    struct bytes signature;

    /* A Pb__Request or a Pb__Step. If NULL, the record is of a whole batch of `count` requests. */
    const ProtobufCMessage *request;
    size_t count;
    unsigned step;

    const char *result;
    const char *first_result; /* With RESULT_REPEAT. */
    struct bytes message;
    const Pb__Written *written; /* May be NULL. */
};

void record_write(struct buffer *out, const struct record *record);

/* Of the log itself. `count` is left out if it is 0. */
void record_write_event(struct buffer *out, const struct record_clock *clock, const char *event,
                        uint64_t count);

/* Appends the records in `lines`, each with OUTCOME_UNKNOWN in place of its result. */
void record_copy_in_doubt(struct buffer *out, struct bytes lines);

#endif
