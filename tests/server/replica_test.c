/* Traces of one replica of three. The test plays its disk, its clock and the other two nodes. */
#include "server/replication/steward.h"
#include "tests/server/test_node.h"

enum {
    SELF,
    B,
    C,
    NODE_COUNT
};

#define MAX_BATCHES 16
#define KIND(name) PEER__MESSAGE__BODY_##name
#define KIND_LIMIT 64
#define INCARNATION(node) (100 + (uint64_t)(node))

struct trace {
    struct trial *trial;
    struct roster roster;
    struct replica replica;
    struct replica_progress progress;
    uint64_t lease_ms;
    uuid_t directories[NODE_COUNT];
    struct batch batches[MAX_BATCHES]; /* By the txid that they follow; each has one edit. */
    const Peer__Message *sent[NODE_COUNT][KIND_LIMIT]; /* The last of each kind. */
    bool has_stepped_down;
};

static const uuid_t cluster_id = {42};

/* The replica's work */

static void record_message(void *context, int to, const Peer__Message *message)
{
    struct trace *trace = context;
    struct buffer packed = {0};

    message_pack(&packed, &message->base);
    trace->sent[to][message->body_case] =
        message_unpack(&peer__message__descriptor, buffer_bytes(&packed), &trace->trial->arena);
    buffer_free(&packed);
}

static void start_saving(void *context, const struct promise *promise)
{
    (void)promise;
    ((struct trace *)context)->progress.promise_is_saved = false;
}

static void keep_batch(void *context, const struct batch *batch)
{
    struct trace *trace = context;
    struct batch *kept = &trace->batches[batch->previous.txid];

    *kept = *batch;
    kept->encoded = arena_copy(&trace->trial->arena, batch->encoded);
}

static struct bytes read_batch(void *context, uint64_t txid, size_t max_bytes)
{
    (void)max_bytes;
    return ((struct trace *)context)->batches[txid].encoded;
}

static void note_step_down(void *context, Pb__Failover__Cause cause)
{
    (void)cause;
    ((struct trace *)context)->has_stepped_down = true;
}

/* Events */

static void step(struct trace *trace)
{
    replica_step(&trace->replica, trace->progress);
}

static void pass_time(struct trace *trace, uint64_t duration_ms)
{
    trace->progress.now_ms += duration_ms;
    step(trace);
}

static void save_promise(struct trace *trace)
{
    trace->progress.promise_is_saved = true;
    step(trace);
}

static void sync_log(struct trace *trace)
{
    trace->progress.synced_txid = trace->replica.outline.last.txid;
    step(trace);
}

static void receive(struct trace *trace, int from, uint64_t epoch, Peer__Message__BodyCase kind,
                    void *body)
{
    Peer__Message message = PEER__MESSAGE__INIT;

    message.cluster_id = to_pb(bytes_of(cluster_id, sizeof(uuid_t)));
    message.directory_id = to_pb(bytes_of(trace->directories[from], sizeof(uuid_t)));
    message.incarnation = INCARNATION(from);
    message.epoch = epoch;
    message.body_case = kind;
    message.hello = body;
    assert_true(replica_receive(&trace->replica, from, &message));
    step(trace);
}

static const Peer__Message *take_sent(struct trace *trace, int to, Peer__Message__BodyCase kind)
{
    const Peer__Message *message = trace->sent[to][kind];

    trace->sent[to][kind] = NULL;
    return message;
}

static void vote(struct trace *trace, int from)
{
    Peer__VoteReply reply = PEER__VOTE_REPLY__INIT;

    reply.trial = trace->replica.role == ROLE_PROSPECT;
    reply.candidate_epoch = trace->replica.promise.epoch;
    receive(trace, from, reply.candidate_epoch, KIND(VOTE_REPLY), &reply);
}

static void ask_for_vote(struct trace *trace, int from, uint64_t epoch, uint64_t last_txid,
                         bool is_trial)
{
    Peer__VoteRequest request = PEER__VOTE_REQUEST__INIT;

    request.trial = is_trial;
    request.last_txid = last_txid;
    request.last_epoch = 1;
    receive(trace, from, epoch, KIND(VOTE_REQUEST), &request);
}

/* For a candidate with an equal log. */
static bool gets_vote(struct trace *trace, int from, uint64_t epoch, bool is_trial)
{
    ask_for_vote(trace, from, epoch, trace->replica.outline.last.txid, is_trial);
    save_promise(trace);
    return take_sent(trace, from, KIND(VOTE_REPLY)) != NULL;
}

static void acknowledge(struct trace *trace, int from, uint64_t txid)
{
    Peer__AppendReply reply = PEER__APPEND_REPLY__INIT;

    reply.accepted = true;
    reply.txid = txid;
    receive(trace, from, trace->replica.promise.epoch, KIND(APPEND_REPLY), &reply);
}

static void grant_lease(struct trace *trace, int from, uint64_t sent_ms)
{
    Peer__HeartbeatReply reply = PEER__HEARTBEAT_REPLY__INIT;

    reply.sent_ms = sent_ms;
    reply.lease_ms = trace->lease_ms;
    receive(trace, from, trace->replica.promise.epoch, KIND(HEARTBEAT_REPLY), &reply);
}

static void heartbeat(struct trace *trace, int from, uint64_t epoch)
{
    Peer__Heartbeat beat = PEER__HEARTBEAT__INIT;

    beat.sent_ms = 1;
    receive(trace, from, epoch, KIND(HEARTBEAT), &beat);
}

/* As the active of `epoch`: appends one edit after `previous`, or with no edit only probes. */
static void append_after(struct trace *trace, int from, uint64_t epoch, struct position previous,
                         bool has_edit)
{
    struct batch batch = {.kind = BATCH_EDITS,
                          .previous = previous,
                          .position = {.txid = previous.txid + 1, .epoch = epoch}};
    Peer__Append append = PEER__APPEND__INIT;
    struct buffer encoded = {0};

    if (has_edit)
        batch_encode(&batch, &encoded);
    append.previous_txid = previous.txid;
    append.previous_epoch = previous.epoch;
    append.batches = to_pb(batch.encoded);
    append.probe = !has_edit;
    receive(trace, from, epoch, KIND(APPEND), &append);
    buffer_free(&encoded);
}

static void append_edit(struct trace *trace, int from)
{
    append_after(trace, from, 1, trace->replica.outline.last, true);
}

/* Starting points */

/* A standby in epoch 1, whose log is committed to its end at txid 1. */
static struct trace *start(struct trial *trial, bool may_have_granted, bool is_wiped)
{
    static const struct replica_work work = {.send = record_message,
                                             .save_promise = start_saving,
                                             .append = keep_batch,
                                             .read = read_batch,
                                             .stepped_down = note_step_down};
    struct trace *trace = ARENA_NEW(&trial->arena, struct trace);
    struct replica_setup setup = {.config = test_config(trial, NODE_COUNT),
                                  .roster = &trace->roster,
                                  .incarnation = INCARNATION(SELF),
                                  .work = &work,
                                  .context = trace};
    struct promise promise = {.epoch = 1, .voted_for = NO_NODE};
    struct membership membership = membership_of_config(setup.config);
    struct outline outline = {0};

    *trace = (struct trace){
        .trial = trial,
        .progress = {.now_ms = 1000, .synced_txid = 1, .applied_txid = 1, .promise_is_saved = true},
        .lease_ms = setup.config->lease_ms,
        .directories = {{1}, {2}, {3}},
    };
    roster_init(&trace->roster, setup.config, SELF);
    membership.txid = 1;
    for (int node = 0; node < NODE_COUNT; node++)
        membership_admit(&membership, node, trace->directories[node]);
    uuid_copy(setup.directory_id, trace->directories[SELF]);
    setup.directory_id[1] = is_wiped;
    uuid_copy(promise.cluster_id, cluster_id);
    outline_reset(&outline, (struct position){.txid = 1, .epoch = 1}, &membership);
    replica_init(&trace->replica, &setup, &promise, outline, 1, trace->progress.now_ms,
                 may_have_granted ? trace->lease_ms : 0);
    return trace;
}

static struct trace *start_standby(struct trial *trial)
{
    return start(trial, false, false);
}

static void win_election(struct trace *trace)
{
    replica_campaign(&trace->replica);
    vote(trace, B);
    save_promise(trace);
    vote(trace, B);
    assert_int_equal(trace->replica.role, ROLE_ACTIVE);
}

/* Active in epoch 2 and committed to txid 2, with no lease yet. */
static struct trace *start_active(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    win_election(trace);
    sync_log(trace);
    acknowledge(trace, B, 2);
    return trace;
}

static bool has_lease(const struct trace *trace)
{
    return replica_has_lease(&trace->replica, trace->progress.now_ms);
}

/* Committing */

static void an_older_epochs_edit_commits_only_behind_one_of_the_actives_own(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    append_edit(trace, C);
    sync_log(trace);
    pass_time(trace, trace->lease_ms);
    win_election(trace);
    sync_log(trace);
    acknowledge(trace, B, 2);
    assert_int_equal(trace->replica.commit_txid, 1);
    acknowledge(trace, B, 3);
    assert_int_equal(trace->replica.commit_txid, 3);
    replica_free(&trace->replica);
}

static void a_new_active_is_established_only_by_a_synced_commit_of_its_own(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    win_election(trace);
    grant_lease(trace, B, trace->progress.now_ms);
    acknowledge(trace, B, 2);
    assert_false(replica_is_established(&trace->replica));
    sync_log(trace);
    assert_true(replica_is_established(&trace->replica));
    replica_free(&trace->replica);
}

static void a_standby_acknowledges_only_what_it_has_synced(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    append_edit(trace, B);
    assert_int_equal(take_sent(trace, B, KIND(APPEND_REPLY))->append_reply->txid, 1);
    sync_log(trace);
    assert_int_equal(take_sent(trace, B, KIND(APPEND_REPLY))->append_reply->txid, 2);
    replica_free(&trace->replica);
}

static void a_standby_that_has_missed_edits_takes_and_vouches_for_no_later_one(struct trial *trial)
{
    struct trace *trace = start_standby(trial);
    const struct position missed = {.txid = 2, .epoch = 1};

    for (int has_edit = 0; has_edit <= 1; has_edit++) {
        append_after(trace, B, 1, missed, has_edit);
        assert_int_equal(trace->replica.matched_txid, 1);
        assert_int_equal(trace->replica.outline.last.txid, 1);
        assert_int_equal(take_sent(trace, B, KIND(APPEND_REPLY))->append_reply->txid, 1);
    }
    append_edit(trace, B);
    sync_log(trace);
    assert_int_equal(take_sent(trace, B, KIND(APPEND_REPLY))->append_reply->txid, 2);
    replica_free(&trace->replica);
}

static void a_txid_inside_a_batch_commits_nothing(struct trial *trial)
{
    struct trace *trace = start_active(trial);
    uint64_t commit_txid = trace->replica.commit_txid;
    uint64_t last_txid = trace->replica.outline.last.txid + 2;

    replica_propose(&trace->replica, last_txid, bytes_of(NULL, 0));
    sync_log(trace);
    acknowledge(trace, B, last_txid - 1);
    assert_int_equal(trace->replica.commit_txid, commit_txid);
    acknowledge(trace, B, last_txid);
    assert_int_equal(trace->replica.commit_txid, last_txid);
    replica_free(&trace->replica);
}

static void an_older_epoch_is_fenced(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    assert_true(gets_vote(trace, C, 2, false));
    append_edit(trace, B);
    assert_int_equal(trace->replica.outline.last.txid, 1);
    heartbeat(trace, B, 1);
    const Peer__Message *reply = take_sent(trace, B, KIND(HEARTBEAT_REPLY));
    assert_int_equal(reply->epoch, 2);
    assert_int_equal(reply->heartbeat_reply->lease_ms, 0);
    replica_free(&trace->replica);
}

/* A lost disk */

static void a_wiped_node_neither_stands_nor_elects(struct trial *trial)
{
    struct trace *wiped = start(trial, false, true);
    struct trace *other = start_standby(trial);

    replica_campaign(&wiped->replica);
    assert_int_equal(wiped->replica.role, ROLE_STANDBY);

    other->directories[B][1]++;
    replica_campaign(&other->replica);
    vote(other, B);
    assert_int_equal(other->replica.role, ROLE_PROSPECT);
    vote(other, C);
    save_promise(other);
    vote(other, B);
    assert_int_equal(other->replica.role, ROLE_CANDIDATE);
    replica_free(&wiped->replica);
    replica_free(&other->replica);
}

static void a_new_active_changes_no_member_before_a_commit_of_its_own(struct trial *trial)
{
    struct trace *trace = start_standby(trial);
    struct replica *replica = &trace->replica;

    win_election(trace);
    sync_log(trace);
    trace->directories[C][1]++;
    grant_lease(trace, C, trace->progress.now_ms);
    acknowledge(trace, C, 2);
    steward_step(replica);
    assert_int_equal(outline_membership(&replica->outline)->txid, 1);
    acknowledge(trace, B, 2);
    steward_step(replica);
    assert_int_equal(outline_membership(&replica->outline)->txid, 3);
    replica_free(replica);
}

static void a_wiped_node_counts_only_after_two_changes_that_others_commit(struct trial *trial)
{
    struct trace *trace = start_active(trial);
    struct replica *replica = &trace->replica;

    trace->directories[C][1]++;
    grant_lease(trace, C, trace->progress.now_ms);
    acknowledge(trace, C, 2);
    assert_false(has_lease(trace));

    steward_step(replica);
    sync_log(trace);
    acknowledge(trace, C, 3);
    steward_step(replica);
    assert_int_equal(replica->commit_txid, 2);
    assert_false(replica_counts(replica, C));

    acknowledge(trace, B, 3);
    steward_step(replica);
    assert_true(replica_counts(replica, C));
    replica_free(replica);
}

/* Elections */

static void a_candidate_speaks_only_of_what_is_on_its_disk(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    append_edit(trace, C);
    pass_time(trace, trace->lease_ms);
    replica_campaign(&trace->replica);
    step(trace);
    assert_null(take_sent(trace, B, KIND(VOTE_REQUEST)));
    sync_log(trace);
    assert_int_equal(take_sent(trace, B, KIND(VOTE_REQUEST))->vote_request->last_txid, 2);
    vote(trace, B);
    assert_null(take_sent(trace, B, KIND(VOTE_REQUEST)));
    save_promise(trace);
    assert_int_equal(take_sent(trace, B, KIND(VOTE_REQUEST))->epoch, 2);
    replica_free(&trace->replica);
}

static void a_vote_waits_for_its_promise_and_is_the_only_one_of_its_epoch(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    ask_for_vote(trace, B, 2, 1, false);
    assert_null(take_sent(trace, B, KIND(VOTE_REPLY)));
    save_promise(trace);
    assert_non_null(take_sent(trace, B, KIND(VOTE_REPLY)));
    assert_false(gets_vote(trace, C, 2, false));
    assert_true(gets_vote(trace, C, 3, false));
    replica_free(&trace->replica);
}

static void a_candidate_that_is_behind_gets_no_vote_and_gives_way(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    append_edit(trace, C);
    sync_log(trace);
    pass_time(trace, trace->lease_ms);
    ask_for_vote(trace, B, 2, 1, false);
    save_promise(trace);
    ask_for_vote(trace, B, 2, 1, true);
    assert_null(take_sent(trace, B, KIND(VOTE_REPLY)));
    assert_int_equal(trace->replica.role, ROLE_PROSPECT);
    replica_free(&trace->replica);
}

/* The edit of epoch 2 may have been committed, and the longer log would overwrite it. */
static void a_longer_log_of_an_older_epoch_gets_no_vote(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    append_after(trace, C, 2, trace->replica.outline.last, true);
    sync_log(trace);
    pass_time(trace, trace->lease_ms);
    ask_for_vote(trace, B, 3, 5, false);
    save_promise(trace);
    assert_int_equal(trace->replica.promise.epoch, 3);
    assert_null(take_sent(trace, B, KIND(VOTE_REPLY)));
    replica_free(&trace->replica);
}

static void a_winner_that_no_majority_follows_lets_another_try(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    win_election(trace);
    sync_log(trace);
    pass_time(trace, 2 * trace->lease_ms - 1);
    assert_int_equal(trace->replica.role, ROLE_ACTIVE);
    pass_time(trace, 1);
    assert_int_equal(trace->replica.role, ROLE_STANDBY);
    assert_non_null(take_sent(trace, C, KIND(RELEASE)));
    replica_free(&trace->replica);
}

static void a_winner_whose_disk_hangs_hands_over(struct trial *trial)
{
    struct trace *trace = start_standby(trial);

    win_election(trace);
    grant_lease(trace, B, trace->progress.now_ms);
    acknowledge(trace, B, 2);
    acknowledge(trace, C, 2);
    trace->progress.is_stalled = true;
    pass_time(trace, 1);
    pass_time(trace, 1);
    assert_true(trace->has_stepped_down);
    assert_non_null(take_sent(trace, B, KIND(TAKE_OVER)));
    replica_free(&trace->replica);
}

static void a_node_that_cannot_hear_the_active_disturbs_nobody(struct trial *trial)
{
    struct trace *standby = start_standby(trial);
    struct trace *active = start_active(trial);

    for (uint64_t epoch = 3; epoch < 20; epoch++) {
        heartbeat(standby, B, 1);
        grant_lease(active, B, active->progress.now_ms);
        pass_time(standby, standby->lease_ms / 2);
        pass_time(active, active->lease_ms / 2);
        assert_false(gets_vote(standby, C, epoch, epoch % 2));
        assert_false(gets_vote(active, C, epoch, epoch % 2));
    }
    assert_int_equal(standby->replica.promise.epoch, 1);
    assert_true(has_lease(active));
    replica_free(&standby->replica);
    replica_free(&active->replica);
}

static void an_epoch_that_could_not_be_counted_on_from_is_not_promised(struct trial *trial)
{
    struct trace *trace = start_standby(trial);
    Peer__Message message = PEER__MESSAGE__INIT;

    message.cluster_id = to_pb(bytes_of(cluster_id, sizeof(uuid_t)));
    message.directory_id = to_pb(bytes_of(trace->directories[B], sizeof(uuid_t)));
    message.epoch = UINT64_MAX;
    assert_false(replica_receive(&trace->replica, B, &message));
    assert_int_equal(trace->replica.promise.epoch, 1);
    replica_free(&trace->replica);
}

/* Leases */

static void a_lease_counts_from_when_its_heartbeat_was_sent(struct trial *trial)
{
    struct trace *trace = start_active(trial);
    uint64_t sent_ms = take_sent(trace, B, KIND(HEARTBEAT))->heartbeat->sent_ms;

    pass_time(trace, trace->lease_ms / 2);
    grant_lease(trace, B, sent_ms);
    assert_true(has_lease(trace));
    /* It ends early, in case the voter's clock is faster. No step comes first in a paused node. */
    trace->progress.now_ms = sent_ms + trace->lease_ms * 95 / 100;
    assert_false(has_lease(trace));
    step(trace);
    grant_lease(trace, C, sent_ms);
    assert_false(has_lease(trace));
    pass_time(trace, trace->lease_ms);
    assert_true(trace->has_stepped_down);
    replica_free(&trace->replica);
}

static void a_lease_ends_before_a_voter_with_a_clock_10_percent_faster_is_free(struct trial *trial)
{
    struct trace *active = start_active(trial);
    struct trace *voter = start_standby(trial);

    heartbeat(voter, B, 1);
    grant_lease(active, B, active->progress.now_ms);
    assert_true(has_lease(active));
    while (has_lease(active)) {
        assert_false(gets_vote(voter, C, 3, true));
        pass_time(active, 10);
        pass_time(voter, 11);
    }
    replica_free(&active->replica);
    replica_free(&voter->replica);
}

static void a_restarted_voter_waits_out_a_lease_that_it_may_have_granted(struct trial *trial)
{
    struct trace *trace = start(trial, true, false);

    replica_release(&trace->replica, &(Peer__Release){.epoch = UINT64_MAX});
    pass_time(trace, trace->lease_ms - 1);
    assert_false(replica_is_vacant(&trace->replica));
    assert_false(gets_vote(trace, B, 2, false));
    pass_time(trace, 1);
    assert_true(gets_vote(trace, B, 2, false));
    replica_free(&trace->replica);
}

static void only_the_release_of_its_holder_and_epoch_ends_a_lease_early(struct trial *trial)
{
    struct trace *trace = start_standby(trial);
    struct replica *replica = &trace->replica;

    heartbeat(trace, B, 2);
    replica_release(replica, &(Peer__Release){.incarnation = INCARNATION(C), .epoch = 2});
    replica_release(replica, &(Peer__Release){.incarnation = INCARNATION(B), .epoch = 1});
    assert_false(gets_vote(trace, C, 3, false));
    replica_release(replica, &(Peer__Release){.incarnation = INCARNATION(B), .epoch = 2});
    heartbeat(trace, B, 2); /* It was on its way. */
    assert_true(gets_vote(trace, C, 3, false));
    replica_free(replica);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(an_older_epochs_edit_commits_only_behind_one_of_the_actives_own),
        EXAMPLE(a_new_active_is_established_only_by_a_synced_commit_of_its_own),
        EXAMPLE(a_standby_acknowledges_only_what_it_has_synced),
        EXAMPLE(a_standby_that_has_missed_edits_takes_and_vouches_for_no_later_one),
        EXAMPLE(a_txid_inside_a_batch_commits_nothing),
        EXAMPLE(an_older_epoch_is_fenced),
        EXAMPLE(a_wiped_node_neither_stands_nor_elects),
        EXAMPLE(a_new_active_changes_no_member_before_a_commit_of_its_own),
        EXAMPLE(a_wiped_node_counts_only_after_two_changes_that_others_commit),
        EXAMPLE(a_candidate_speaks_only_of_what_is_on_its_disk),
        EXAMPLE(a_vote_waits_for_its_promise_and_is_the_only_one_of_its_epoch),
        EXAMPLE(a_candidate_that_is_behind_gets_no_vote_and_gives_way),
        EXAMPLE(a_longer_log_of_an_older_epoch_gets_no_vote),
        EXAMPLE(a_winner_that_no_majority_follows_lets_another_try),
        EXAMPLE(a_winner_whose_disk_hangs_hands_over),
        EXAMPLE(a_node_that_cannot_hear_the_active_disturbs_nobody),
        EXAMPLE(an_epoch_that_could_not_be_counted_on_from_is_not_promised),
        EXAMPLE(a_lease_counts_from_when_its_heartbeat_was_sent),
        EXAMPLE(a_lease_ends_before_a_voter_with_a_clock_10_percent_faster_is_free),
        EXAMPLE(a_restarted_voter_waits_out_a_lease_that_it_may_have_granted),
        EXAMPLE(only_the_release_of_its_holder_and_epoch_ends_a_lease_early),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
