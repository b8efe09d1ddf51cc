/* A specification of server/replication for three nodes. tools/check-model checks it.
 *
 * Each node is a process that takes any of the steps at the end of this file, in any order. A step
 * is atomic, as a turn of the loop is, and the properties are checked after every one.
 *
 * The network is `sent`: a message that has been sent stays there, and may be taken at any later
 * time, again and again, or never. That is loss, delay, duplication and reordering. Since taking is
 * optional, all that may be sent is sent at once.
 *
 * What only narrows the choice of steps is left out, so the model does more than the code can: the
 * trial before an election, the controller, handovers, timeouts and flow control. Images and reads
 * on standbys are not modelled. A batch has one txid. */

/* Bounds, and what may happen. tools/check-model sets them. */

#ifndef MAX_EPOCH
#define MAX_EPOCH 3
#endif
#ifndef MAX_TXID
#define MAX_TXID 2
#endif
#ifndef CRASHES
#define CRASHES 0 /* Any number, of any nodes. */
#endif
#ifndef SLOW_DISKS
#define SLOW_DISKS 0 /* Writes take a step of their own, so a crash can come first. */
#endif
#ifndef NOTICES
#define NOTICES 0 /* Standbys learn of the commit point, and rely on it. */
#endif
#ifndef LEASES
#define LEASES 0
#endif
#ifndef WIPE
#define WIPE 0 /* Of one node, once. */
#endif

/* WITHOUT names one rule to remove, to show that the one named by PROPERTY depends on it. */

#define OWN_EPOCH_COMMITS   1
#define DURABLE_VOTE        2
#define SAVE_BEFORE_VOTE    3
#define SYNC_BEFORE_ACK     4
#define LOG_COMPARISON      5
#define LEASE_WAIT          6
#define WAIT_AFTER_RESTART  7
#define COMMIT_BEFORE_READ  8
#define PROOF_OF_EXIT       9
#define DRIFT_BOUND         10
#define DIRECTORY_IDS       11
#define TWO_STEP_ADMISSION  12

#ifndef WITHOUT
#define WITHOUT 0
#endif
#define RULE(rule) (WITHOUT != rule)

/* Members (membership.h). A process is a node with one data directory. After a wipe, the process
 * REBUILT goes on under the id of the one that is gone. */

#define MEMBERS (3 + WIPE)
#define REBUILT 3
#define NOBODY  7

byte wiped = NOBODY;

#define id_of(m)  ((m) == REBUILT -> wiped : (m))
#define exists(m) ((m) == REBUILT -> wiped != NOBODY : wiped != (m))

/* A set of members is a mask. */
#define ONLY(m)     (1 << (m))
#define has(set, m) (((set) & ONLY(m)) != 0)

/* The lists of members that a log can hold, in the order in which replica_admit writes them. */
#define AS_FORMATTED   0
#define OLD_VOTE_GONE  1
#define NEW_VOTE_GIVEN 2

#define voters(list) \
    ((list) == AS_FORMATTED -> (RULE(DIRECTORY_IDS) -> 7 : 15) : \
     (7 & ~ONLY(wiped) | ((list) == NEW_VOTE_GIVEN -> ONLY(REBUILT) : 0)))

/* A majority of three voters is two, and so is one of two. */
#define two_or_more(set) (((set) & ((set) - 1)) != 0)

/* Logs. A batch is its epoch, and the list of members that is in force from there on. As an epoch
 * has one active, its txid and its epoch tell a batch from all others. */

#define BATCH(epoch, list) ((epoch) * 4 + (list))
#define epoch_of(batch)    ((batch) / 4)
#define list_of(batch)     ((batch) % 4)

typedef Log {
    byte last;             /* Its txid. */
    byte at[MAX_TXID + 1]; /* 0 beyond that. Txid 0 is the format. */
}

#define last_batch(log) log.at[log.last]

/* compare_logs: by the last batch's epoch, and then by its txid. */
#define rank(log) (epoch_of(last_batch(log)) * (MAX_TXID + 1) + log.last)

/* State */

#define STANDBY   0
#define CANDIDATE 1
#define ACTIVE    2

#define NO_GRANT       0
#define BEFORE_RESTART 255

typedef Promise {
    byte epoch;
    byte voted_for; /* An id, or NOBODY. */
}

/* struct replica, and what is on its disk. */
typedef Node {
    byte role;
    Promise promise, saved_promise;
    Log log, saved_log;
    byte synced_txid;
    byte commit_txid;
    byte matched_txid; /* As a standby: its log is the active's up to here. */
    byte grant;        /* The epoch of the lease that it honours, or one of the two above. */
}

/* The messages of one epoch. */
typedef Messages {
    byte request[MEMBERS];      /* VoteRequest: the rank of that candidate's log, or 0. */
    byte votes[3];              /* VoteReply: those who vote for that id. */
    byte elected;               /* Heartbeat: the active of the epoch, or NOBODY. */
    Log log;                    /* Append: any batch of the active's log, */
    byte commit_txid;           /* with any commit point that it has had. */
    byte acknowledged[MEMBERS]; /* AppendReply: any txid up to this. */
    byte grants;                /* HeartbeatReply: those whose reply is recent enough to trust. */
    bool has_ended;             /* Release. */
}

Node node[MEMBERS];
Messages sent[MAX_EPOCH + 1];
byte newest_epoch = 1;

/* History, and the properties. No step depends on them. */
Log committed;
byte committed_in[MAX_TXID + 1]; /* The first epoch that did so. */

bool one_active_an_epoch = true;
bool commits_agree = true;
bool actives_hold_commits = true;
bool reads_see_commits = true;
bool commits_are_durable = true;

/* Scratch, within a step. */
hidden byte m, t, e, set;

#define me      node[self]
#define current sent[me.promise.epoch]

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define when(condition, action) if :: (condition) -> action :: else fi

#define copy_log(to, from) \
    to.last = from.last; for (t : 0 .. MAX_TXID) { to.at[t] = from.at[t] }
#define cut_log(log, count) \
    log.last = MAX(count - 1, 0); for (t : count .. MAX_TXID) { log.at[t] = 0 }
#define copy_promise(to, from) to.epoch = from.epoch; to.voted_for = from.voted_for
#define append(batch) me.log.at[me.log.last + 1] = batch; me.log.last++

/* Questions */

#define members_of(n) list_of(last_batch(n.log))

/* replica_majority. A list of members takes effect as soon as it is in the log. */
#define is_majority(n, set) two_or_more((set) & voters(members_of(n)))

/* replica_counts, of itself. */
#define is_voter (me.log.at[0] != 0 && has(voters(members_of(me)), self))

#define promise_is_saved \
    (me.promise.epoch == me.saved_promise.epoch && \
     me.promise.voted_for == me.saved_promise.voted_for)

/* is_bound */
#define is_bound (me.role == ACTIVE || (me.grant != NO_GRANT && RULE(LEASE_WAIT)))

/* replica_holds */
#define holds(txid) \
    ((txid) <= me.commit_txid || epoch_of(me.log.at[txid]) == epoch_of(current.log.at[txid]))

/* replica_is_established */
#define is_established(n) \
    (n.role == ACTIVE && epoch_of(n.log.at[n.commit_txid]) == n.promise.epoch)

/* replica_has_lease */
#define has_lease(m) \
    (node[m].role == ACTIVE && is_majority(node[m], ONLY(m) | sent[node[m].promise.epoch].grants))

/* node_read_readiness */
#define serves_reads(m) (has_lease(m) && (is_established(node[m]) || !RULE(COMMIT_BEFORE_READ)))

/* The disk */

inline save_promise()
{
    copy_promise(me.saved_promise, me.promise)
}

/* start_syncs puts it behind the promise. Until it is done, a crash also undoes a truncation. */
#define can_sync (promise_is_saved && me.synced_txid < me.log.last)
inline sync_log()
{
    copy_log(me.saved_log, me.log);
    me.synced_txid = me.log.last
}

/* Epochs and elections */

/* replica_set_role. An active may step down at any time, and then sends a Release. */
inline become_standby()
{
    when(me.role == ACTIVE, current.has_ended = true);
    me.role = STANDBY
}

/* replica_receive, of any message from a higher epoch. Every other step takes only messages of the
 * node's own epoch, which is the fence. */
#define can_enter_next_epoch (me.promise.epoch < newest_epoch)
inline enter_next_epoch()
{
    become_standby();
    me.promise.epoch++;
    me.promise.voted_for = NOBODY;
    me.matched_txid = 0
}

/* replica_is_vacant, and start_round */
#define can_stand (!is_bound && is_voter && me.promise.epoch < MAX_EPOCH)
inline stand()
{
    enter_next_epoch();
    me.role = CANDIDATE;
    me.promise.voted_for = id_of(self);
    newest_epoch = MAX(newest_epoch, me.promise.epoch)
}

/* election_on_request */
#define can_vote_for(candidate) \
    (!is_bound && me.promise.voted_for == NOBODY && id_of(candidate) != id_of(self) && \
     current.request[candidate] >= (RULE(LOG_COMPARISON) -> MAX(rank(me.log), 1) : 1))
inline vote_for(candidate)
{
    me.promise.voted_for = id_of(candidate)
}

/* election_step: a candidate speaks only of what is on its disk. */
#define is_canvassing (me.role == CANDIDATE && promise_is_saved && me.synced_txid == me.log.last)

/* has_won, and active_begin. At the bound on txids it does without its first batch. */
#define has_won (is_canvassing && is_majority(me, ONLY(self) | current.votes[id_of(self)]))
inline begin_as_active()
{
    when(current.elected != NOBODY, one_active_an_epoch = false);
    current.elected = self;
    me.role = ACTIVE;
    when(me.log.last < MAX_TXID, append(BATCH(me.promise.epoch, members_of(me))))
}

/* The active */

/* replica_propose */
#define can_propose (is_established(me) && me.log.last < MAX_TXID)
inline propose()
{
    append(BATCH(me.promise.epoch, members_of(me)))
}

#define copy_on(m, txid) \
    (((m) == self -> me.synced_txid : current.acknowledged[m]) >= (txid) -> ONLY(m) : 0)
#define copies(txid) \
    (copy_on(0, txid) | copy_on(1, txid) | copy_on(2, txid) | copy_on(MEMBERS - 1, txid))

/* advance_commit */
#define can_commit(txid) \
    (me.role == ACTIVE && txid > me.commit_txid && txid <= me.log.last && \
     is_majority(me, copies(txid)) && \
     (epoch_of(me.log.at[txid]) == me.promise.epoch || !RULE(OWN_EPOCH_COMMITS)))
inline commit(txid)
{
    me.commit_txid = txid;
    for (t : 1 .. txid) {
        when(t > committed.last,
             committed.last = t; committed.at[t] = me.log.at[t]; committed_in[t] = MAX_EPOCH);
        committed_in[t] = MIN(committed_in[t], me.promise.epoch)
    }
}

/* replica_admit: the last change is committed, and the rebuilt node has it and a batch of this
 * epoch. It need not have any more. */
#define rebuilt_has me.log.at[current.acknowledged[REBUILT]]
#define can_admit \
    (can_propose && wiped != NOBODY && members_of(me) != NEW_VOTE_GIVEN && \
     list_of(me.log.at[me.commit_txid]) == members_of(me) && rebuilt_has == last_batch(me.log))
inline admit()
{
    append(BATCH(me.promise.epoch,
                 (RULE(TWO_STEP_ADMISSION) -> members_of(me) + 1 : NEW_VOTE_GIVEN)))
}

/* The standby */

/* standby_follow */
#define hears_active (current.elected != NOBODY && current.elected != self)

/* standby_on_append, and take_batch. One that it already holds stands for a probe too. */
#define can_take(txid) \
    (hears_active && txid > me.matched_txid && txid <= current.log.last && holds(txid - 1))
inline take(txid)
{
    me.role = STANDBY;
    me.log.at[0] = current.log.at[0];
    if
    :: holds(txid)
    :: else ->
        cut_log(me.log, txid);
        me.synced_txid = MIN(me.synced_txid, me.log.last);
        append(current.log.at[txid])
    fi;
    me.matched_txid = txid
}

/* match */
#define can_learn_commit \
    (hears_active && me.commit_txid < MIN(current.commit_txid, me.matched_txid))

/* Leases. There are no clocks, only the order in which things run out. */

/* standby_on_heartbeat. The grant takes the place of any other. */
#define can_grant (hears_active && me.grant != me.promise.epoch)
inline grant_lease()
{
    me.role = STANDBY;
    me.grant = me.promise.epoch
}

/* An active trusts a reply for 90% of a lease from when it sent the heartbeat. The voter waits a
 * whole lease from when that arrived, or from a later restart. So with clocks that run within 10%
 * of each other, all trust in a voter has run out by the time that its wait does. That is the only
 * assumption about time: until then, the trust is taken to last. */
inline wait_out_lease()
{
    me.grant = NO_GRANT;
    for (e : 1 .. MAX_EPOCH) {
        when(RULE(DRIFT_BOUND), sent[e].grants = sent[e].grants & ~ONLY(self))
    }
}

/* replica_release: on its holder's word, or on that of a controller that saw the process exit. */
#define can_release \
    (me.grant != NO_GRANT && me.grant != BEFORE_RESTART && \
     (sent[me.grant].has_ended || !RULE(PROOF_OF_EXIT)))

/* Faults */

/* start_replica. The log's frames may recall the commit point. Being down is only being slow. */
inline crash_and_restart(recalls_commit)
{
    become_standby();
    when(!RULE(DURABLE_VOTE), me.saved_promise.voted_for = NOBODY);
    copy_promise(me.promise, me.saved_promise);
    me.commit_txid = (recalls_commit -> MIN(me.commit_txid, me.synced_txid) : 0);
    copy_log(me.log, me.saved_log);
    me.synced_txid = me.log.last;
    me.matched_txid = 0;
    me.grant = (LEASES && RULE(WAIT_AFTER_RESTART) -> BEFORE_RESTART : NO_GRANT)
}

/* What it has sent is still on its way. Node 2 is spared, being just like node 1. */
#define can_lose_disk (wiped == NOBODY && self != 2)
inline lose_disk()
{
    become_standby();
    wiped = self;
    cut_log(me.log, 0);
    sync_log();
    me.promise.epoch = MAX_EPOCH;
    me.promise.voted_for = NOBODY;
    save_promise();
    me.commit_txid = 0;
    me.matched_txid = 0;
    me.grant = NO_GRANT
}

/* Sending: election_step, active_step and standby_step */

inline send()
{
    when(is_canvassing, current.request[self] = rank(me.log));
    when(me.promise.voted_for != NOBODY && me.promise.voted_for != id_of(self) &&
             (promise_is_saved || !RULE(SAVE_BEFORE_VOTE)),
         current.votes[me.promise.voted_for] = current.votes[me.promise.voted_for] | ONLY(self));
    if
    :: me.role == ACTIVE ->
        copy_log(current.log, me.log);
        when(NOTICES, current.commit_txid = me.commit_txid)
    :: me.role != ACTIVE && promise_is_saved ->
        t = (RULE(SYNC_BEFORE_ACK) -> MIN(me.matched_txid, me.synced_txid) : me.matched_txid);
        current.acknowledged[self] = MAX(current.acknowledged[self], t);
        when(me.grant == me.promise.epoch, current.grants = current.grants | ONLY(self))
    :: else
    fi
}

/* Properties. The first, one_active_an_epoch, is in begin_as_active. The others are about each
 * committed batch. */

#define holds_committed(log) (log.at[t] == committed.at[t])
#define require(property, condition) property = property && (condition)

inline evaluate_properties()
{
    for (t : 1 .. committed.last) {
        set = 0;
        for (m : 0 .. MEMBERS - 1) {
            /* No node takes another batch for committed, or changes one that it does. */
            require(commits_agree, t > node[m].commit_txid || holds_committed(node[m].log));

            /* The active of the epoch that committed it, and of each later one, has it. */
            require(actives_hold_commits,
                    node[m].role != ACTIVE || node[m].promise.epoch < committed_in[t] ||
                        holds_committed(node[m].log));

            /* A read under a lease sees it, whoever has committed it. */
            require(reads_see_commits, !serves_reads(m) || node[m].commit_txid >= t);

            when(holds_committed(node[m].saved_log), set = set | ONLY(m))
        }
        /* It stays on a majority of the disks, less one that is wiped. */
        require(commits_are_durable, two_or_more(set) || (wiped != NOBODY && set != 0))
    }
}

inline check_properties()
{
    evaluate_properties();
#ifdef PROPERTY
    assert(PROPERTY)
#else
    assert(one_active_an_epoch);
    assert(commits_agree);
    assert(actives_hold_commits);
    assert(reads_see_commits);
    assert(commits_are_durable)
#endif
}

/* Keeping the states few. None of this changes what a node can do. */

/* Without crashes, a slow disk looks like a slow network. */
inline write_at_once()
{
    save_promise();
    sync_log()
}

#define still_stands(m) \
    (m == wiped || (node[m].role == CANDIDATE && node[m].promise.epoch == e))
#define could_hear(m) (m != sent[e].elected && node[m].saved_promise.epoch <= e)

inline forget_what_cannot_matter()
{
    when(!NOTICES && me.role != ACTIVE, me.commit_txid = 0);

    /* Once a vote is on its way, all that counts is that it has been used. */
    when(promise_is_saved && me.promise.voted_for != NOBODY,
         me.promise.voted_for = id_of(self); save_promise());

    for (e : 1 .. MAX_EPOCH) {
        set = 0;
        for (m : 0 .. MEMBERS - 1) {
            /* A vote for one that has given up would only be a vote wasted. */
            when(!still_stands(m), sent[e].request[m] = 0;
                 when(m != REBUILT, sent[e].votes[m] = 0));
            when(sent[e].has_ended, sent[e].acknowledged[m] = 0; sent[e].grants = 0);
            when(could_hear(m), set++)
        }
        when(set == 0 && sent[e].has_ended, cut_log(sent[e].log, 0); sent[e].commit_txid = 0)
    }
}

/* Steps */

#define step(guard, action) d_step { exists(self) && guard -> action; skip }

/* A situation that the search has to come upon, or its bounds are too tight to prove much. */
#define witness(condition, text) atomic { exists(self) && condition -> printf(text) }

#define is_in_last_epoch (me.promise.epoch == MAX_EPOCH)
#define first_batch_of(next) node[(self + next) % 3].log.at[1]
#define others_share_another_first_batch \
    (first_batch_of(1) != 0 && first_batch_of(1) == first_batch_of(2) && \
     first_batch_of(1) != me.log.at[1])

proctype replica(byte self)
{
    do
    :: atomic {
        if
        :: step(can_enter_next_epoch, enter_next_epoch())
        :: step(can_stand, stand())
        :: step(can_vote_for(0), vote_for(0))
        :: step(can_vote_for(1), vote_for(1))
        :: step(can_vote_for(2), vote_for(2))
        :: step(has_won, begin_as_active())
        :: step(me.role == ACTIVE, become_standby())
        :: step(can_propose, propose())
        :: step(can_commit(1), commit(1))
        :: step(can_take(1), take(1))
#if MAX_TXID >= 2
        :: step(can_commit(2), commit(2))
        :: step(can_take(2), take(2))
#endif
#if MAX_TXID >= 3
        :: step(can_commit(3), commit(3))
        :: step(can_take(3), take(3))
#endif
#if MAX_TXID >= 4
        :: step(can_commit(4), commit(4))
        :: step(can_take(4), take(4))
#endif
#if NOTICES
        :: step(can_learn_commit, me.commit_txid++)
#endif
#if SLOW_DISKS
        :: step(!promise_is_saved, save_promise())
        :: step(can_sync, sync_log())
#endif
#if CRASHES
        :: step(true, crash_and_restart(false))
#endif
#if CRASHES && NOTICES
        :: step(me.commit_txid > 0, crash_and_restart(true))
#endif
#if LEASES
        :: step(can_grant, grant_lease())
        :: step(me.grant != NO_GRANT, wait_out_lease())
        :: step(can_release, me.grant = NO_GRANT)
#endif
#if WIPE
        :: step(can_lose_disk, lose_disk())
        :: step(can_admit, admit())
        :: step(can_vote_for(REBUILT), vote_for(REBUILT))
#endif
        fi;
        d_step {
            when(!SLOW_DISKS, write_at_once());
            send();
            forget_what_cannot_matter();
            check_properties();
            skip
        }
    }
    :: witness(is_established(me) && is_in_last_epoch, "the last epoch commits")
    :: witness(me.role == ACTIVE && committed_in[1] > me.promise.epoch, "an active is left behind")
    :: witness(can_take(1) && !holds(1) && me.log.last > 0, "a log is overwritten")
#if MAX_EPOCH >= 4 && MAX_TXID >= 2
    :: witness(me.role == ACTIVE && is_in_last_epoch && others_share_another_first_batch,
               "a batch that a majority holds is given up, as in Raft's Figure 8")
#endif
#if NOTICES
    :: witness(me.role == STANDBY && me.commit_txid > 0 && self != 0, "a standby knows a commit")
#endif
#if SLOW_DISKS
    :: witness(me.saved_log.last > 0 && me.synced_txid == 0, "a truncation is not yet on disk")
#endif
#if LEASES
    :: witness(serves_reads(self) && is_in_last_epoch, "the last epoch serves reads")
    :: witness(can_release, "a lease is released")
#endif
#if LEASES && CRASHES
    :: witness(me.grant == BEFORE_RESTART && has_lease(0) && has(sent[1].grants, self),
               "a lease rests on a voter that has restarted")
#endif
#if WIPE
    :: witness(self == REBUILT && is_established(me), "a rebuilt node is elected, and commits")
#endif
    od
}

/* Just after a format: node 0 is active in epoch 1, and all three have its first batch. */
init
{
    atomic {
        d_step {
            for (m : 0 .. MEMBERS - 1) {
                node[m].promise.epoch = 1;
                node[m].promise.voted_for = (m == 0 -> 0 : NOBODY);
                copy_promise(node[m].saved_promise, node[m].promise);
                node[m].log.at[0] = (m == REBUILT -> 0 : BATCH(1, AS_FORMATTED));
                node[m].saved_log.at[0] = node[m].log.at[0]
            }
            node[0].role = ACTIVE;
            for (e : 1 .. MAX_EPOCH) { sent[e].elected = (e == 1 -> 0 : NOBODY) }
            sent[1].log.at[0] = BATCH(1, AS_FORMATTED)
        }
        run replica(0);
        run replica(1);
        run replica(2);
        when(WIPE, run replica(REBUILT))
    }
}
