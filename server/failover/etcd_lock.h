/* The controllers' lock in etcd: one controller's decisions, with no I/O and no clock.
 *
 * The lock is one key, written by compare-and-swap and attached to its holder's etcd lease. It says
 * whose server may stand for election, and then whose is active. It only spares the nodes a
 * contest: epochs are the fence. So it may be taken from a holder, and gone without.
 *
 * (1) A server stands during its controller's turn, which lasts one lease of Cairn's. While etcd
 *     works and keeps the key, no two turns overlap.
 * (2) Nobody waits for etcd's lease. A turn that has run out is taken over, and so is the lock
 *     of an active that is no longer heard.
 * (3) While etcd fails, or after two turns of waiting, a server stands without the lock.
 * (4) The lock follows the active, however it came to be one. Losing it deposes nobody. */
#ifndef SERVER_FAILOVER_ETCD_LOCK_H
#define SERVER_FAILOVER_ETCD_LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* How often etcd is asked by a controller that is content, and by one that wants the lock. */
#define LOCK_RENEW_MS 500
#define LOCK_POLL_MS 50

/* The pause after a request that failed. */
#define LOCK_RETRY_MS 200

/* What a controller's server is doing. */
enum stance {
    STANCE_ASIDE, /* It follows an active, is in an election, is silent or is gone. */
    STANCE_VACANT,
    STANCE_ACTIVE,
};

/* The key's value. */
struct claim {
    bool is_active;
    uint64_t epoch; /* The server's, when it was written. */
};

/* The key, as etcd has it. All zeros if there is none. */
struct sighting {
    int64_t revision;
    int64_t lease;
    bool names_this_node;
    struct claim claim;
};

enum lock_action {
    LOCK_WAIT,
    LOCK_GRANT, /* These two are answered with etcd_lock_on_lease, */
    LOCK_RENEW,
    LOCK_READ, /* and these three with etcd_lock_on_sighting, of the key afterwards. */
    LOCK_WRITE,
    LOCK_DELETE,
};

struct lock_request {
    enum lock_action action;
    int64_t lease;
    int64_t revision; /* The key is changed only if it is still at this one. */
    struct claim claim;
};

enum permit {
    PERMIT_NONE,
    PERMIT_TURN,
    PERMIT_ETCD_FAILS,
    PERMIT_WAITED,
};

struct lock_orders {
    enum permit permit;          /* For its server to stand. */
    struct lock_request request; /* One at a time: the next follows its answer, or its failure. */
};

struct etcd_lock {
    uint64_t turn_ms;

    bool is_asking;
    bool is_failing;
    int64_t lease; /* 0 for none. */
    uint64_t next_lease_ms;

    bool has_seen; /* Since the lease was granted. */
    struct sighting seen;
    uint64_t seen_since_ms, seen_ms; /* When that revision was first seen, and last. */

    uint64_t turn_until_ms, rest_until_ms;
    uint64_t vacant_ms, occupied_ms; /* When its server last was vacant, and last was not. */
    uint64_t ousted_epoch;  /* Of the active whose lock it has taken during this vacancy. */
    uint64_t ousting_epoch; /* The same, for the write that is on its way. */
};

void etcd_lock_init(struct etcd_lock *lock, uint64_t turn_ms, uint64_t now_ms);

/* Call after each event, and every few milliseconds. */
struct lock_orders etcd_lock_step(struct etcd_lock *lock, uint64_t now_ms, enum stance stance,
                                  uint64_t epoch);

/* `lease` is 0 if etcd says that it has ended, which may answer a write too. */
void etcd_lock_on_lease(struct etcd_lock *lock, uint64_t now_ms, int64_t lease);
void etcd_lock_on_sighting(struct etcd_lock *lock, uint64_t now_ms, struct sighting sighting);

/* An error or a timeout. The request may still take effect. */
void etcd_lock_on_failure(struct etcd_lock *lock, uint64_t now_ms);

/* As far as it knows. */
bool etcd_lock_is_held(const struct etcd_lock *lock);

#endif
