/* The replication core: who is active, and how much of the log is committed.
 *
 * It follows Raft's safety rules, with epoch for term, and adds a read lease. It does no I/O and
 * reads no clock: events and the time come in through these calls, and work goes out through
 * `struct replica_work`, whose functions only queue it. It never starts an election by itself;
 * that is the failover controller's decision.
 *
 * (1) A vote, a lease or an acknowledgement leaves only when the promise behind it is on disk.
 * (2) A batch counts only where it is synced, and one of an older epoch commits only behind one of
 *     the active's own.
 * (3) While a lease that it granted may run, a node promises no higher epoch to a candidate.
 * (4) Membership changes by one voter at a time, each after a commit in the active's own epoch.
 * (5) No node is sent its own removal. With the longest log and no vote, it could block elections.
 */
#ifndef SERVER_REPLICATION_REPLICA_H
#define SERVER_REPLICATION_REPLICA_H

#include "cairn.pb-c.h"
#include "server/replication/outline.h"

#define CAUSE(name) PB__FAILOVER__CAUSE__##name

/* Appends that one standby may leave unacknowledged. */
#define MAX_APPENDS_IN_FLIGHT 8

enum role {
    ROLE_STANDBY,
    ROLE_PROSPECT,  /* Asks whether it would be elected. Has promised nothing new. */
    ROLE_CANDIDATE, /* Asks for votes in a new epoch. */
    ROLE_ACTIVE,
};

/* What must survive a restart. */
struct promise {
    uuid_t cluster_id; /* All zeros until the node has joined one. */
    uint64_t epoch;    /* Nothing from a lower one is accepted. */
    int voted_for;     /* In that epoch, or NO_NODE. */
};

struct replica_work {
    void (*send)(void *context, int to, const Peer__Message *message);
    void (*save_promise)(void *context, const struct promise *promise);
    /* As the editlog_ calls of the same names. */
    void (*append)(void *context, const struct batch *batch);
    void (*truncate)(void *context, struct position position);
    struct bytes (*read)(void *context, uint64_t txid, size_t max_bytes);
    /* `to` needs edits that the log no longer holds. */
    void (*offer_image)(void *context, int to);
    /* The node has just stopped being active. Its commit point is still the one that it reached. */
    void (*stepped_down)(void *context, Pb__Failover__Cause cause);
    /* The node cannot go on. */
    void (*fail)(void *context, const struct cairn_error *err);
};

/* How far that work has come. */
struct replica_progress {
    uint64_t now_ms, wall_ms;
    uint64_t synced_txid;
    uint64_t applied_txid;
    bool promise_is_saved;
    bool is_stalled;  /* Its disk hangs: it hands over if it can, and stands in no election. */
    bool is_full;     /* Its disk is: it hands over if the others have room. */
    bool is_eager;    /* It wants word of each commit at once. */
    bool is_stopping; /* It hands over if it can, and stands in no election. */
};

/* A member as the active sees it, and tells the others. */
struct standing {
    bool is_in_touch;
    uint64_t silent_ms, lag_txids;
    uint32_t priority, known_format;
};

/* Another node, as a candidate or an active sees it. */
struct peer {
    uuid_t directory_id; /* By its latest message. */
    bool has_voted;
    uint64_t lease_until_ms;
    uint64_t matched_txid; /* Synced there. */
    struct position sent;  /* Without the checksum. */
    uint64_t sent_commit_txid;
    uint64_t round;
    uint64_t in_flight[MAX_APPENDS_IN_FLIGHT]; /* Each append's last txid. */
    size_t in_flight_count;
    bool needs_image;
    bool is_stalled, is_full, is_eager, is_stopping;
    uint64_t heard_ms;     /* Or when the epoch began. */
    uint64_t fit_since_ms; /* It could have succeeded ever since. */
    struct standing standing;
};

/* A lease that this node has granted. */
struct grant {
    uint64_t incarnation; /* 0 for one from before a restart, which nothing can release. */
    uint64_t epoch;
    uint64_t until_ms;
    Pb__Failover__Cause cause; /* Of its release. */
};

/* What became of the last active. On an active: of the one before it. */
struct vacancy {
    int predecessor; /* NO_NODE if none has been heard. */
    Pb__Failover__Cause cause;
    uint64_t since_ms;
};

struct replica_setup {
    const struct config *config;
    struct roster *roster;
    int self;
    uuid_t directory_id;
    uint64_t incarnation;
    const struct replica_work *work;
    void *context;
};

/* Others may read these fields. */
struct replica {
    struct replica_setup setup;
    struct replica_progress progress;
    struct promise promise;
    struct outline outline;
    uint64_t commit_txid;
    enum role role;
    int active; /* Of this epoch, as far as is known, or NO_NODE. */
    struct peer peers[ROSTER_SEATS];
    struct vacancy vacancy;
    struct position dismissal; /* Where an active last said that it is no member. */
    struct buffer scratch;

    /* As a voter */
    struct grant grant;
    struct grant released;   /* The latest release heard of. */
    uint64_t quiet_until_ms; /* Until then an election that it voted in may still succeed. */
    bool owes_vote;

    /* As a standby */
    uint64_t matched_txid; /* The log is known to be the active's up to here. */
    uint64_t acknowledged_txid;
    bool owes_acknowledgement;
    uint64_t heartbeat_to_answer_ms; /* 0 if none. */

    /* As a prospect, a candidate or an active */
    uint64_t role_until_ms; /* It gives the role up then, unless it has made headway. */
    uint64_t next_round_ms; /* Of vote requests, or of heartbeats. */

    /* As an active */
    uint64_t leased_ms;      /* When it last had its lease. */
    uint64_t first_txid;     /* Of its epoch. */
    uint64_t next_notice_ms; /* Of the commit point, to standbys with no append to carry it. */
    int successor;           /* In a handover, or NO_NODE. */
    Pb__Failover__Cause handover_cause;
    uint64_t handover_until_ms;
};

static inline const struct membership *replica_membership(const struct replica *replica)
{
    return outline_membership(&replica->outline);
}

static inline bool replica_is_alone(const struct replica *replica)
{
    return replica_membership(replica)->nodes == ONLY_SEAT(replica->setup.self);
}

/* Every other member. */
#define FOR_EACH_PEER(replica, node) \
    FOR_EACH_SEAT (replica_membership(replica)->nodes & ~ONLY_SEAT((replica)->setup.self), node)

/* Takes over `outline`. Waits `granted_lease_ms` for any lease from before the restart. */
void replica_init(struct replica *replica, const struct replica_setup *setup,
                  const struct promise *promise, struct outline outline, uint64_t commit_txid,
                  uint64_t now_ms, uint64_t granted_lease_ms);
void replica_free(struct replica *replica);

/* Call before each of the events below, and when time has passed or work has been done. */
void replica_step(struct replica *replica, struct replica_progress progress);

/* Events */

/* Returns false, and does nothing, for a message of another cluster or a malformed one. Bodies
 * that are not the replica's pass, once their epoch has been noted. */
bool replica_receive(struct replica *replica, int from, const Peer__Message *message);

/* Creates a cluster of these members, with this node as its active. */
void replica_found_cluster(struct replica *replica, const uuid_t cluster_id,
                           const struct membership *membership);

/* Stands for election, if replica_is_vacant. */
void replica_campaign(struct replica *replica);

void replica_release(struct replica *replica, const Peer__Release *release);

/* A standby's store has jumped to an image, and its log goes on from there. */
void replica_installed(struct replica *replica, struct position position,
                       const struct membership *membership);

/* On an active: appends the edits up to `last_txid`. The next step sends them. */
struct position replica_propose(struct replica *replica, uint64_t last_txid, struct bytes payload);

/* On an active, with no edits waiting to be proposed, if replica_may_amend: appends a membership
 * that differs from the present one in at most one voter, who is not this node. */
void replica_amend(struct replica *replica, const struct membership *membership);

/* On an active: once `successor` has the whole log, steps down and has it stand. Propose nothing
 * more meanwhile. Gives up after a lease. */
void replica_hand_over(struct replica *replica, int successor, Pb__Failover__Cause cause);

/* Tells the others that it will answer no more reads in this epoch. */
void replica_release_own_lease(struct replica *replica, Pb__Failover__Cause cause);

/* Signs and sends a message, for those that speak beside the replica. */
void replica_send(struct replica *replica, int to, Peer__Message__BodyCase kind, void *body);

/* Questions */

/* Is it active, with a commit of its own epoch behind it? */
bool replica_is_established(const struct replica *replica);

/* Is it established, with no handover or change of members under way? */
bool replica_may_amend(const struct replica *replica);

/* Has it been told that it is no member? */
bool replica_is_dismissed(const struct replica *replica);

/* Is it sure that at `now_ms` no other node is active? */
bool replica_has_lease(const struct replica *replica, uint64_t now_ms);

/* Is it a voter, neither stalled nor stopping, that knows of no live active and of no election? */
bool replica_is_vacant(const struct replica *replica);

/* Is `node` a voter, with the directory that it has now? */
bool replica_counts(const struct replica *replica, int node);

/* Is `txid`, of `epoch`, in the log? Every committed txid is. */
bool replica_holds(const struct replica *replica, uint64_t txid, uint64_t epoch);

/* On an active: does `node` answer, and have nearly all of the log? */
bool replica_keeps_up(const struct replica *replica, int node);

/* On an active: would a majority of the voters in `membership` keep up, without those in `absent`?
 */
bool replica_has_quorum_in(const struct replica *replica, const struct membership *membership,
                           seat_set absent);

/* All zeros unless this node is active, or hears from one. */
struct standing replica_standing(const struct replica *replica, int node);

/* On an active: does `node` count and keep up, with a disk that works, and is it there to stay? */
bool replica_could_succeed(const struct replica *replica, int node);

/* On an active: of those that could succeed, the best by room, priority and log; else NO_NODE. */
int replica_best_successor(const struct replica *replica);

/* On an active: where a write would find room on a majority's disks. */
enum room {
    ROOM_HERE,
    ROOM_ELSEWHERE, /* It is going to hand over. */
    ROOM_NOWHERE,
};

enum room replica_room(const struct replica *replica);

/* The highest value that a majority has reached, given `values` by seat. Those of nodes that do not
 * count are ignored. */
uint64_t replica_majority(const struct replica *replica, uint64_t values[ROSTER_SEATS]);

#endif
