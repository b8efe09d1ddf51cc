/* Reading the log forward from any txid. What has left memory is fetched in a job, so that a reader
 * of old history holds up nobody. For the loop only. */
#ifndef SERVER_EDITLOG_CURSOR_H
#define SERVER_EDITLOG_CURSOR_H

#include "server/editlog/editlog.h"

#define MAX_FETCHES 4

/* A job cannot be taken back from its lane, so all but a few cursors wait here. All zeros to begin
 * with. */
struct fetch_queue {
    struct log_cursor *waiting;
    size_t submitted;
};

/* All zeros but for the first three to begin with. */
struct log_cursor {
    struct host *host;
    struct editlog *log;
    struct fetch_queue *queue;

    bool is_fetching;
    struct log_cursor *prev, *next; /* `prev` is NULL unless it waits in the queue. */
    struct job job;
    /* The job's, while it fetches. */
    uint64_t wanted_txid;
    struct log_extent extent;
    struct buffer batches;
    uint64_t serial, offset; /* Where they end on the disk, */
    struct position end;     /* and in the log. */
};

/* Gives batches from the one that holds the edit after `txid`, which is committed, or none while
 * they are being fetched. They last until the log or the cursor is next called. Fails with
 * CAIRN_EXPIRED if the log starts later, and with the job's error. */
int log_cursor_read(struct log_cursor *cursor, uint64_t txid, struct bytes *batches,
                    struct cairn_error *err);

/* For a reader that has left. The cursor is still fetching only if its job has been submitted. */
void log_cursor_cancel(struct log_cursor *cursor);

/* Its job must not be running. */
void log_cursor_free(struct log_cursor *cursor);

#endif
