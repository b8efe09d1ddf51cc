/* The readers that follow a node's log. For the loop only.
 *
 * One that has caught up is parked under its path, and costs nothing: each new batch is looked at
 * once, for all of them, and wakes only those that it may concern. */
#ifndef SERVER_FEED_FEED_H
#define SERVER_FEED_FEED_H

#include "server/editlog/cursor.h"
#include "server/feed/debt.h"
#include "server/feed/paths.h"
#include "server/operations/call.h"

#define MAX_FOLLOWERS 4096

struct feed {
    struct host *host;
    struct editlog *log;
    void (*wake)(struct feed *feed, void *owner);

    uint64_t txid; /* No batch up to here concerns a parked reader. */
    uint64_t next_round_ms;
    struct path_index parked;
    struct follower *followers;
    size_t count;
    struct fetch_queue fetches;
    struct arena arena; /* For one batch. */
};

/* Where a slice stopped inside a batch. */
struct place_in_batch {
    uint64_t batch_txid; /* The batch's last. */
    uint64_t txid;       /* Of the change before. */
    size_t rest_size;
};

struct follower {
    struct feed *feed;
    void *owner; /* NULL once it has left, while its cursor's job still runs. */
    struct follower *prev, *next;
    struct path_entry parking;
    uint64_t idle_ms, next_page_ms;

    bool has_begun;
    struct log_cursor cursor;
    uint64_t txid; /* It has read the log up to here. */

    /* Of a watch */
    uint64_t skipped_txid; /* Nothing up to here concerns it. */
    struct place_in_batch bookmark;
    struct debt debt;
    bool is_auditing;
    bool lacks_pin; /* If it is parked, each round wakes it to try again. */
};

/* All zeros but for the first three to begin with. No job may be running, and no follower left. */
void feed_free(struct feed *feed);

struct follower *feed_join(struct feed *feed, void *owner);
void feed_leave(struct follower *follower);

/* Wakes those that the log up to `txid`, which is committed, may concern, and those whose readers
 * are due a sign of life. */
void feed_step(struct feed *feed, uint64_t txid);

/* For handlers */

/* Fails with CAIRN_LIMIT_EXCEEDED if the call's follower is one too many. The superuser's never is,
 * so that users cannot stop a mirror. */
int feed_check_room(struct call *call);

/* Fails with CAIRN_WRONG_STATE if `cluster_id` is set, and is not this cluster's. */
int feed_check_cluster(struct call *call, ProtobufCBinaryData cluster_id);

/* Fails if it lies beyond the log, and returns CALL_WAIT until the node has reached it. */
int feed_check_position(struct call *call, const Pb__FeedPosition *from);

/* As log_cursor_read, from the follower's txid. A log that cannot be read is CAIRN_EXPIRED too. */
int feed_read(struct call *call, struct bytes *batches);

/* Ends a slice that has something to send, and more to come. */
int feed_send_page(struct call *call);

/* Ends a slice that has nothing. It returns `rc`, unless an empty page is due. If that is
 * CALL_PARKED the follower has caught up, and waits for a change at or below `path`. */
int feed_pause(struct call *call, int rc, struct bytes path);

/* The handlers: watch.c and read_log.c */
int feed_watch(struct call *call);
int feed_read_log(struct call *call);
int feed_fetch_image(struct call *call);

#endif
