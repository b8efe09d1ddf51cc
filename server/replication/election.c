/* Elections, as a candidate and as a voter.
 *
 * A trial comes first, so that a node that could not win disturbs nobody. */
#include "server/replication/roles.h"

#define REQUEST_INTERVAL_MS 10

bool election_is_released(const struct replica *replica, const struct grant *grant)
{
    return grant->incarnation != 0 && grant->incarnation == replica->released.incarnation &&
           grant->epoch <= replica->released.epoch;
}

void replica_release(struct replica *replica, const Peer__Release *release)
{
    if (release->incarnation == 0 || release->incarnation != replica->grant.incarnation ||
        release->epoch < replica->grant.epoch)
        return;
    replica->released = (struct grant){
        .incarnation = release->incarnation, .epoch = release->epoch, .cause = release->cause};
    /* The first word says why. Until it came the active served, unless the lease had run out. */
    if (replica->grant.until_ms != 0)
        replica->vacancy.cause = release->cause;
    if (replica->progress.now_ms < replica->grant.until_ms)
        replica->vacancy.since_ms = replica->progress.now_ms;
    replica->grant.until_ms = 0;
}

/* Might an active be answering reads on this node's word? */
static bool is_bound(const struct replica *replica)
{
    return replica->role == ROLE_ACTIVE || replica->progress.now_ms < replica->grant.until_ms;
}

static uint64_t election_end_ms(const struct replica *replica)
{
    return replica->progress.now_ms + replica->setup.config->lease_ms / 2;
}

/* Another node is about to be active, and should have the time to say so. */
void election_keep_quiet(struct replica *replica)
{
    replica->quiet_until_ms = election_end_ms(replica);
}

bool replica_is_vacant(const struct replica *replica)
{
    return replica->role == ROLE_STANDBY && !is_bound(replica) && !replica->progress.is_stalled &&
           !replica->progress.is_stopping && !replica_is_dismissed(replica) &&
           replica->progress.now_ms >= replica->quiet_until_ms &&
           replica_counts(replica, replica->setup.self);
}

static void start_round(struct replica *replica, enum role role)
{
    replica_set_role(replica, role);
    if (role == ROLE_CANDIDATE)
        replica_promise(replica, replica->promise.epoch + 1, replica->setup.self);
    for (int node = 0; node < ROSTER_SEATS; node++)
        replica->peers[node].has_voted = false;
    replica->role_until_ms = election_end_ms(replica);
    replica->next_round_ms = 0;
}

void replica_campaign(struct replica *replica)
{
    if (replica_is_vacant(replica))
        start_round(replica, ROLE_PROSPECT);
}

void election_on_take_over(struct replica *replica, const Peer__Message *message)
{
    replica_release(replica, message->take_over);
    if (replica_is_vacant(replica))
        start_round(replica, ROLE_CANDIDATE);
}

static bool has_won(const struct replica *replica)
{
    uint64_t votes[ROSTER_SEATS] = {0};

    FOR_EACH_PEER (replica, node)
        votes[node] = replica->peers[node].has_voted;
    votes[replica->setup.self] = 1;
    return replica_majority(replica, votes) == 1;
}

static void request_votes(struct replica *replica)
{
    Peer__Release release = PEER__RELEASE__INIT;
    Peer__VoteRequest request = PEER__VOTE_REQUEST__INIT;

    release.incarnation = replica->released.incarnation;
    release.epoch = replica->released.epoch;
    release.cause = replica->released.cause;
    request.release = &release;
    request.trial = replica->role == ROLE_PROSPECT;
    request.last_txid = replica->outline.last.txid;
    request.last_epoch = replica->outline.last.epoch;
    FOR_EACH_PEER (replica, node)
        if (!replica->peers[node].has_voted && membership_votes(replica_membership(replica), node))
            replica_send(replica, node, PEER__MESSAGE__BODY_VOTE_REQUEST, &request);
    replica->next_round_ms = replica->progress.now_ms + REQUEST_INTERVAL_MS;
}

static void send_vote(struct replica *replica, int to, bool trial, uint64_t candidate_epoch)
{
    Peer__VoteReply reply = PEER__VOTE_REPLY__INIT;

    reply.trial = trial;
    reply.candidate_epoch = candidate_epoch;
    replica_send(replica, to, PEER__MESSAGE__BODY_VOTE_REPLY, &reply);
}

void election_step(struct replica *replica)
{
    const struct replica_progress *progress = &replica->progress;

    if (replica->owes_vote && progress->promise_is_saved) {
        replica->owes_vote = false;
        send_vote(replica, replica->promise.voted_for, false, replica->promise.epoch);
    }
    if (replica->role != ROLE_PROSPECT && replica->role != ROLE_CANDIDATE)
        return;
    /* It speaks only of what is on its disk. A slow disk does not use up its time. */
    if (!progress->promise_is_saved || progress->synced_txid != replica->outline.last.txid)
        replica->role_until_ms = election_end_ms(replica);
    else if (progress->now_ms >= replica->role_until_ms)
        replica_set_role(replica, ROLE_STANDBY);
    else if (has_won(replica) && replica->role == ROLE_PROSPECT)
        start_round(replica, ROLE_CANDIDATE);
    else if (has_won(replica))
        active_begin(replica, NULL);
    else if (progress->now_ms >= replica->next_round_ms)
        request_votes(replica);
}

void election_on_reply(struct replica *replica, int from, const Peer__VoteReply *reply)
{
    if (reply->candidate_epoch == replica->promise.epoch &&
        replica->role == (reply->trial ? ROLE_PROSPECT : ROLE_CANDIDATE))
        replica->peers[from].has_voted = true;
}

/* Above 0 if the candidate's log is ahead of this node's. */
static int compare_logs(const struct replica *replica, const Peer__VoteRequest *request)
{
    struct position own = replica->outline.last;
    struct position theirs = {.txid = request->last_txid, .epoch = request->last_epoch};

    return position_is_after(theirs, own) - position_is_after(own, theirs);
}

static void answer_trial(struct replica *replica, int from, const Peer__Message *message)
{
    const struct roster *roster = replica->setup.roster;
    int lead = compare_logs(replica, message->vote_request);

    if (replica->progress.now_ms < replica->quiet_until_ms)
        return;
    if (lead < 0) {
        /* The sender cannot have this vote, so the decision to fail over passes to this node. */
        replica_campaign(replica);
        return;
    }
    /* Of two that try at once, with equal logs, the one whose id sorts first goes on. */
    bool is_trying = replica->role == ROLE_PROSPECT || replica->role == ROLE_CANDIDATE;
    if (is_trying && lead == 0 &&
        strcmp(roster_id(roster, from), roster_id(roster, roster->self)) > 0)
        return;
    if (replica->role == ROLE_PROSPECT)
        replica_set_role(replica, ROLE_STANDBY);
    /* If the sender's epoch is behind, it learns that from the reply. */
    send_vote(replica, from, true, message->epoch);
}

void election_on_request(struct replica *replica, int from, const Peer__Message *message)
{
    const Peer__VoteRequest *request = message->vote_request;

    if (request->release != NULL)
        replica_release(replica, request->release);
    if (is_bound(replica))
        return;
    if (request->trial) {
        answer_trial(replica, from, message);
        return;
    }
    if (message->epoch < replica->promise.epoch)
        return;

    int voted_for = message->epoch == replica->promise.epoch ? replica->promise.voted_for : NO_NODE;
    if (voted_for == NO_NODE && compare_logs(replica, request) >= 0)
        voted_for = from;
    if (message->epoch > replica->promise.epoch || voted_for != replica->promise.voted_for) {
        replica_set_role(replica, ROLE_STANDBY);
        replica_promise(replica, message->epoch, voted_for);
    }
    if (voted_for == from) {
        replica->owes_vote = true;
        election_keep_quiet(replica);
    }
}
