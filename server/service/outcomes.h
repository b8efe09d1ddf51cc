/* How requests have ended, on its way to the meter and the audit log. A write's outcome is kept
 * with its reply, and published only when that is. Private to the service. */
#ifndef SERVER_SERVICE_OUTCOMES_H
#define SERVER_SERVICE_OUTCOMES_H

#include "server/audit/record.h"
#include "server/operations/call.h"
#include "server/service/service.h"

/* Of requests that arrived together. All zeros is none. */
struct outcomes {
    struct buffer tally;              /* Two bytes for each: its operation and its code. */
    struct buffer records;            /* Audit records, of work that has been done, */
    struct buffer refusals;           /* and of work that has not. */
    const struct record_clock *clock; /* A copy of the audit log's, for another thread; or NULL. */
};

/* Adds the outcome of a call whose handler returned `rc`. `signature` is as in a submission. */
void outcomes_add(struct service *service, struct outcomes *outcomes, struct bytes signature,
                  const struct call *call, int rc);

/* For a write that has been given its first reply again. */
void outcomes_add_repeat(struct service *service, struct outcomes *outcomes, struct bytes signature,
                         const struct call *call);

/* A scan is recorded with its first page, since it may never come to an end, and again if it fails.
 */
void outcomes_add_page(struct service *service, struct outcomes *outcomes, struct caller *caller,
                       const struct call *call, int rc);

/* For a submission's requests that have not started, all refused alike. They get one record. */
void outcomes_add_rest(struct service *service, struct outcomes *outcomes,
                       const struct submission *submission, const struct cairn_error *err);

/* Makes each of them CAIRN_OUTCOME_UNKNOWN. */
void outcomes_doubt(struct outcomes *outcomes);

/* Leaves none. */
void outcomes_publish(struct service *service, struct outcomes *outcomes, uint64_t arrived_ns);

void outcomes_free(struct outcomes *outcomes);

#endif
