/* What a node needs from the process around it: threads, a network, clocks and chance. The server
 * supplies real ones; a test can run several nodes on one thread.
 *
 * A node lives on one thread, "the loop". Only a job's `run` happens elsewhere. */
#ifndef SERVER_IO_HOST_H
#define SERVER_IO_HOST_H

#include <stdbool.h>
#include <stdint.h>
#include <uuid/uuid.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/timings.h"

/* A lane runs its jobs one at a time, in order, but for the last. */
enum lane {
    LANE_LOG,        /* Syncs that a commit or a vote waits for. */
    LANE_FLUSH,      /* Writes to LMDB. */
    LANE_FILES,      /* Making and removing log segments. */
    LANE_BACKGROUND, /* Images and scans, a slice to a job. */
    LANE_SCRUB,      /* The same, at leisure: it rests between jobs. */
    LANE_FEED,       /* Reading old log for watchers. */
    LANE_ACCOUNTS,   /* Looking up users' groups, and reading the racks file. */
    LANE_READ,       /* Clients' reads, side by side on the cores that the loop leaves. */
    LANE_COUNT,
};

/* Embedded in its owner, which leaves alone what `run` uses until `done`. When the host stops,
 * it lets a running job end and calls no more of either. */
struct job {
    int (*run)(struct job *job, struct cairn_error *err);
    void (*done)(struct job *job); /* On the loop. `result` is what `run` returned. */
    int result;
    uint64_t elapsed_us; /* In `run`. */
    struct cairn_error error;
    struct job *prev, *next; /* The host's. */
};

/* What it takes to mend a fault of CAIRN_DAMAGED. */
enum remedy {
    REMEDY_NEW_STORE, /* From an image and the log. */
    REMEDY_RECOVERY,  /* The log cannot be read. A start will find out how much of it is lost. */
    REMEDY_PEER,      /* Its files agree with each other, and not with the cluster. */
};

struct Peer__Message;

struct host {
    void (*submit)(struct host *host, enum lane lane, struct job *job);
    /* `to` is a seat (replication/roster.h). A message may be lost. */
    void (*send)(struct host *host, int to, const struct Peer__Message *message);
    uint64_t (*now_ms)(struct host *host);  /* As clock_now_ms. */
    uint64_t (*wall_ms)(struct host *host); /* As clock_wall_ms. */
    void (*new_uuid)(struct host *host, uuid_t uuid);
    /* As system_groups. Called in a job. */
    int (*find_groups)(struct host *host, const char *user, struct buffer *groups,
                       struct cairn_error *err);

    const char *name;                /* The node's id, for its log lines. */
    uint64_t given_up_count;         /* Damaged files that it has done without. */
    struct timings syncs;            /* Of the log. */
    uint64_t certificate_expires_ms; /* The node's or a CA's, whichever is first; 0 without TLS. */

    /* Set by the first failure that the node cannot go on from, such as a failed sync or a damaged
     * row. From then on it acknowledges and answers nothing, and the host stops it. */
    struct cairn_error fault;
    enum remedy remedy; /* The store sets only `fault`. */
};

static inline bool host_has_fault(const struct host *host)
{
    return host->fault.code != CAIRN_OK;
}

/* Fails with the fault, if there is one. */
static inline int host_check(const struct host *host, struct cairn_error *err)
{
    if (host_has_fault(host))
        *err = host->fault;
    return (int)host->fault.code;
}

static inline void host_raise_fault(struct host *host, const struct cairn_error *err)
{
    if (!host_has_fault(host))
        host->fault = *err;
}

static inline void host_raise_fault_for(struct host *host, const struct cairn_error *err,
                                        enum remedy remedy)
{
    if (!host_has_fault(host))
        host->remedy = remedy;
    host_raise_fault(host, err);
}

/* Once the node that had it is closed. */
static inline void host_clear_fault(struct host *host)
{
    host->fault.code = CAIRN_OK;
    host->remedy = REMEDY_NEW_STORE;
}

#endif
