/* Runs the operator's fence command in the background. Nothing waits for it: the new epoch has
 * already fenced the old active out of the log. */
#ifndef SERVER_FAILOVER_FENCE_H
#define SERVER_FAILOVER_FENCE_H

#include <sys/types.h>

#include "config/config.h"
#include "peer.pb-c.h"

#define MAX_FENCES 4

struct fences {
    const struct config *config;
    const char *id; /* Of this node. */
    struct fence {
        pid_t pid; /* Also of its process group. 0 if the slot is free. */
        char target[NODE_ID_SIZE];
        uint64_t started_ms;
        const char *why_killed; /* NULL unless it has been. */
    } runs[MAX_FENCES];
};

void fences_init(struct fences *fences, const struct config *config, const char *id);

/* Starts the command, if there is one, for the predecessor in a report. That must pass seat_check.
 */
void fences_start(struct fences *fences, const Peer__Message *report);

/* Call every few milliseconds. Kills what is overdue, and reaps and logs what has ended. */
void fences_tend(struct fences *fences);

/* Kills and reaps what still runs. */
void fences_end(struct fences *fences);

#endif
