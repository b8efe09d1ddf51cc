/* Reading the log back from the disk, a slice to a job, to find damage before a peer or a rebuild
 * needs those batches. A damaged segment is given up. */
#ifndef SERVER_EDITLOG_INSPECTION_H
#define SERVER_EDITLOG_INSPECTION_H

#include "server/editlog/editlog.h"
#include "server/editlog/segment.h"

/* All zeros is an idle one. */
struct log_inspection {
    bool running;
    enum lane lane; /* Of its next job. The owner may change it. */

    struct host *host;
    struct editlog *log;
    uint64_t stored_txid;
    struct job job;
    /* The job's, while it runs. */
    uint64_t txid; /* Read so far. */
    struct log_extent extent;
    struct segment_reader reader;
};

/* Reads up to `stored_txid`, which the store holds durably. The log must not be reset meanwhile. */
void log_inspection_start(struct log_inspection *inspection, struct host *host, struct editlog *log,
                          uint64_t stored_txid);

/* Its job must not be running. */
void log_inspection_stop(struct log_inspection *inspection);

#endif
