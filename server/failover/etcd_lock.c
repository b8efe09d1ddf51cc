#include "server/failover/etcd_lock.h"

#include <stddef.h>

/* After a turn that came to nothing: time for whoever else wants the lock to find it free. */
#define REST_MS ((uint64_t)3 * LOCK_POLL_MS)

void etcd_lock_init(struct etcd_lock *lock, uint64_t turn_ms, uint64_t now_ms)
{
    *lock = (struct etcd_lock){.turn_ms = turn_ms, .occupied_ms = now_ms};
}

bool etcd_lock_is_held(const struct etcd_lock *lock)
{
    return lock->has_seen && lock->seen.lease == lock->lease;
}

static bool has_turn(const struct etcd_lock *lock, uint64_t now_ms)
{
    return etcd_lock_is_held(lock) && !lock->seen.claim.is_active && now_ms < lock->turn_until_ms;
}

/* Answers */

static void drop_lease(struct etcd_lock *lock, uint64_t retry_ms)
{
    lock->is_asking = false;
    lock->lease = 0;
    lock->has_seen = false;
    lock->next_lease_ms = retry_ms;
}

void etcd_lock_on_lease(struct etcd_lock *lock, uint64_t now_ms, int64_t lease)
{
    if (lease == 0) {
        drop_lease(lock, now_ms + LOCK_POLL_MS);
        return;
    }
    lock->is_asking = false;
    lock->lease = lease;
    lock->next_lease_ms = now_ms + LOCK_RENEW_MS;
}

void etcd_lock_on_sighting(struct etcd_lock *lock, uint64_t now_ms, struct sighting sighting)
{
    if (sighting.revision != lock->seen.revision)
        lock->seen_since_ms = now_ms;
    lock->is_asking = lock->is_failing = false;
    lock->has_seen = true;
    lock->seen = sighting;
    lock->seen_ms = now_ms;
    if (etcd_lock_is_held(lock) && lock->ousting_epoch != 0)
        lock->ousted_epoch = lock->ousting_epoch;
    lock->ousting_epoch = 0;
}

/* It starts over with a new lease. That is a write, so an etcd that can only read stays failed. */
void etcd_lock_on_failure(struct etcd_lock *lock, uint64_t now_ms)
{
    lock->is_failing = true;
    drop_lease(lock, now_ms + LOCK_RETRY_MS);
}

/* Decisions */

/* The holder counts its turn from before it asked, so it is over by now. */
static bool turn_has_run_out(const struct etcd_lock *lock, uint64_t now_ms)
{
    return !lock->seen.claim.is_active && now_ms >= lock->seen_since_ms + lock->turn_ms;
}

static bool may_take(const struct etcd_lock *lock, uint64_t now_ms, struct claim own)
{
    const struct claim *theirs = &lock->seen.claim;

    if (lock->seen.revision == 0 || lock->seen.names_this_node || turn_has_run_out(lock, now_ms))
        return true;
    if (own.is_active)
        return theirs->epoch < own.epoch;
    /* If an active takes its lock back, then it lives, and this node is the one cut off. */
    return theirs->is_active && theirs->epoch <= own.epoch && theirs->epoch != lock->ousted_epoch;
}

static bool wants(const struct etcd_lock *lock, uint64_t now_ms, enum stance stance)
{
    return stance == STANCE_ACTIVE || (stance == STANCE_VACANT && now_ms >= lock->rest_until_ms);
}

static enum lock_action choose(const struct etcd_lock *lock, uint64_t now_ms, enum stance stance,
                               struct claim own)
{
    const struct claim *held = etcd_lock_is_held(lock) ? &lock->seen.claim : NULL;
    bool is_contender = held == NULL && wants(lock, now_ms, stance);

    if (lock->lease == 0)
        return now_ms >= lock->next_lease_ms ? LOCK_GRANT : LOCK_WAIT;
    if (!lock->has_seen)
        return LOCK_READ;
    if (held != NULL && own.is_active && !(held->is_active && held->epoch == own.epoch))
        return LOCK_WRITE;
    if (held != NULL && !own.is_active && !has_turn(lock, now_ms))
        return LOCK_DELETE;
    if (is_contender && may_take(lock, now_ms, own))
        return LOCK_WRITE;
    if (now_ms >= lock->next_lease_ms)
        return LOCK_RENEW;
    /* Even the holder looks: etcd has been known to confirm a lease and then revoke it. */
    return now_ms >= lock->seen_ms + (is_contender ? LOCK_POLL_MS : LOCK_RENEW_MS) ? LOCK_READ
                                                                                   : LOCK_WAIT;
}

static void follow_vacancy(struct etcd_lock *lock, uint64_t now_ms, enum stance stance)
{
    if (stance == STANCE_VACANT)
        lock->vacant_ms = now_ms;
    else
        lock->occupied_ms = now_ms;
    /* No election lasts this long, so an active has been heard. */
    if (now_ms >= lock->vacant_ms + 2 * lock->turn_ms)
        lock->ousted_epoch = 0;
}

static enum permit permit(const struct etcd_lock *lock, uint64_t now_ms)
{
    if (has_turn(lock, now_ms))
        return PERMIT_TURN;
    if (lock->is_failing)
        return PERMIT_ETCD_FAILS;
    return now_ms >= lock->occupied_ms + 2 * lock->turn_ms ? PERMIT_WAITED : PERMIT_NONE;
}

struct lock_orders etcd_lock_step(struct etcd_lock *lock, uint64_t now_ms, enum stance stance,
                                  uint64_t epoch)
{
    struct lock_request request = {.lease = lock->lease,
                                   .revision = lock->seen.revision,
                                   .claim = {stance == STANCE_ACTIVE, epoch}};

    follow_vacancy(lock, now_ms, stance);
    if (!lock->is_asking)
        request.action = choose(lock, now_ms, stance, request.claim);
    lock->is_asking |= request.action != LOCK_WAIT;
    if (request.action == LOCK_DELETE)
        lock->rest_until_ms = now_ms + REST_MS;
    if (request.action == LOCK_WRITE && stance == STANCE_VACANT) {
        lock->turn_until_ms = now_ms + lock->turn_ms;
        lock->ousting_epoch = lock->seen.claim.is_active ? lock->seen.claim.epoch : 0;
    }
    return (struct lock_orders){stance == STANCE_VACANT ? permit(lock, now_ms) : PERMIT_NONE,
                                request};
}
