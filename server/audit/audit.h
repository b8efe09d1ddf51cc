/* A node's audit log: a backlog in memory, and a thread that writes it out. The loop never waits
 * for that thread. It looks at the backlog instead, and starts no more work while there is no room.
 *
 * The thread is the log's own, not a lane of the host's, since it must outlive the workers to write
 * the last records. All calls are for the loop. */
#ifndef SERVER_AUDIT_AUDIT_H
#define SERVER_AUDIT_AUDIT_H

#include "config/config.h"
#include "server/audit/record.h"
#include "server/io/host.h"

/* From here on there is no room. Refusals are still kept, up to twice as much. */
#define AUDIT_BACKLOG_BYTES (16 * MIB)

/* With no room, and nothing written for this long, the log is stuck. */
#define AUDIT_PATIENCE_MS 1000

struct audit;

/* Fails if the file cannot be opened, unless that is for want of space. */
int audit_open(struct host *host, const struct config *config, int node, struct audit **opened,
               struct cairn_error *err);

/* Writes and syncs the backlog, or logs how much of it is lost. */
void audit_close(struct audit *audit);

/* Call it each turn. It sets the clock, and notes what the thread has done. */
void audit_step(struct audit *audit);

const struct record_clock *audit_clock(const struct audit *audit);

enum audit_room {
    AUDIT_HAS_ROOM,
    AUDIT_BEHIND,
    AUDIT_STUCK,
};

enum audit_room audit_room(const struct audit *audit);

/* For the records of work that was started while there was room. They are always kept. */
void audit_append(struct audit *audit, struct bytes lines);

/* For the rest. Those that are not kept are counted, in a record of their own once there is room.
 */
void audit_offer(struct audit *audit, struct bytes lines);

struct audit_figures {
    uint64_t written, lost; /* Records. */
    size_t backlog_bytes;
    bool is_failing;
};

struct audit_figures audit_figures(const struct audit *audit);

#endif
