/* Peers' messages, sent to one node of three. They are of its cluster and their batches pass their
 * checksums, but they may say anything. The node may refuse them, or have a fault and repair
 * itself; it never aborts or hangs. */
#include <stdlib.h>

#include "server/node/rescue.h"
#include "tests/fuzz/examples.h"
#include "tests/fuzz/forge.h"
#include "tests/fuzz/harness.h"
#include "tests/server/damage.h"
#include "tests/support/scratch.h"

#define NODE_COUNT 3
#define SELF 1
#define MAX_EVENTS 32
#define TURNS_PER_EVENT 4

/* Of the cluster, and of the peers' directories. */
static const uuid_t any_id = {1};

struct rig {
    struct trial *trial;
    struct test_node node;
    struct connection connection;
    struct rescue rescue;
    bool is_in_rescue;
    struct position ends[MAX_EVENTS]; /* Where its log has ended. The newest is the last. */
    size_t end_count;
};

static const struct replica *replica_of(const struct rig *rig)
{
    return &rig->node.node->replica;
}

static bool is_serving(const struct rig *rig)
{
    return rig->node.node != NULL && !host_has_fault(&rig->node.host.host);
}

/* Packing reads all that the message points to. */
static void send_message(struct host *host, int to, const Peer__Message *message)
{
    const struct test_node *node = CONTAINER_OF(host, struct test_node, host.host);

    assert_in_range(to, 0, ROSTER_SEATS - 1);
    assert_true(roster_has(&node->roster, to));
    (void)packed(node->host.trial, &message->base);
}

static void start(struct rig *rig)
{
    struct test_node *node = &rig->node;

    host_clear_fault(&node->host.host);
    int rc = node_open(&node->host.host, &node->options, &node->node, &rig->trial->err);
    rig->is_in_rescue = rc == CAIRN_DAMAGED;
    if (rig->is_in_rescue)
        rescue_begin(&rig->rescue, &node->host.host, &node->options, &rig->trial->err);
    if (rc != 0)
        return;
    node->service = service_create(node->node);
    node->gateway = gateway_create(node->node, node->service);
    connection_open(&rig->connection, node);
}

static void stop(struct rig *rig)
{
    if (rig->node.node != NULL)
        test_node_crash(&rig->node);
}

static void run_turns(struct rig *rig, bool holds_jobs)
{
    struct test_node *node = &rig->node;

    for (int turn = 0; turn < TURNS_PER_EVENT && is_serving(rig); turn++) {
        node->host.now_ms++;
        node_begin_turn(node->node);
        (void)service_step(node->service);
        (void)node_end_turn(node->node);
        if (!holds_jobs)
            test_host_drain(&node->host);
    }
}

static void attach_batches(struct rig *rig, const Input__Event *event, Peer__Message *message)
{
    struct position last = replica_of(rig)->outline.last;
    Peer__Append *append = message->append;
    struct buffer batches = {0};

    if (rig->end_count < COUNT_OF(rig->ends))
        rig->ends[rig->end_count++] = last;
    last = rig->ends[rig->end_count - 1 - event->rewinds % rig->end_count];
    append->previous_txid = last.txid;
    append->previous_epoch = last.epoch;
    for (size_t i = 0; i < event->n_batches; i++) {
        struct batch batch = forge_batch(rig->trial, event->batches[i], last, message->epoch);
        buffer_append(&batches, batch.encoded);
        last = batch.position;
    }
    append->batches = to_pb(arena_copy(&rig->trial->arena, buffer_bytes(&batches)));
    buffer_free(&batches);
}

static void deliver(struct rig *rig, const Input__Event *event, Peer__Message *message)
{
    int from = event->is_from_other ? 2 : 0;

    if (message->cluster_id.len == 0)
        message->cluster_id = to_pb(bytes_of(any_id, sizeof any_id));
    if (message->directory_id.len == 0)
        message->directory_id = to_pb(bytes_of(any_id, sizeof any_id));
    if (rig->is_in_rescue) {
        rescue_receive(&rig->rescue, from, message);
        return;
    }
    if (message->body_case == PEER__MESSAGE__BODY_APPEND && event->n_batches > 0)
        attach_batches(rig, event, message);
    if (event->is_from_controller)
        node_receive_from_controller(rig->node.node, event->is_from_other ? 0 : SELF, message);
    else
        node_receive(rig->node.node, from, message);
}

static void step_rescue(struct rig *rig)
{
    bool is_done = false;

    rig->is_in_rescue = rescue_step(&rig->rescue, &is_done, &rig->trial->err) == 0;
    if (is_done)
        start(rig);
}

static void play(struct rig *rig, const Input__Event *event)
{
    struct arena *arena = &rig->trial->arena;
    Peer__Message *message =
        message_unpack(&peer__message__descriptor, from_pb(event->message), arena);
    const Pb__Batch *requests =
        message_unpack(&pb__batch__descriptor, from_pb(event->requests), arena);

    rig->node.host.now_ms += event->wait_ms;
    rig->node.host.wall_ms += event->wait_ms;
    if (message != NULL && event->message.len > 0)
        deliver(rig, event, message);
    if (rig->is_in_rescue) {
        step_rescue(rig);
        return;
    }
    if (requests != NULL)
        (void)connection_send(&rig->connection, requests);
    run_turns(rig, event->holds_jobs);
    if (is_serving(rig) ? event->restarts : node_give_up(rig->node.node)) {
        stop(rig);
        start(rig);
    }
}

/* Valid events, for the start of each run and for seeds */

static Input__Event *event_of(struct rig *rig, uint64_t epoch, Peer__Message__BodyCase kind,
                              void *body)
{
    Input__Event *event = new_message(rig->trial, &input__event__descriptor);
    Peer__Message message = PEER__MESSAGE__INIT;

    message.incarnation = 1;
    message.epoch = epoch;
    message.body_case = kind;
    message.hello = body; /* The members of a oneof share their place. */
    event->message = packed(rig->trial, &message.base);
    return event;
}

/* As in EVENT(rig, 1, HEARTBEAT, Heartbeat, heartbeat, .sent_ms = 5). */
#define EVENT(rig, epoch, kind, Type, type, ...)     \
    event_of(rig, epoch, PEER__MESSAGE__BODY_##kind, \
             &(Peer__##Type){PROTOBUF_C_MESSAGE_INIT(&peer__##type##__descriptor), __VA_ARGS__})
#define BARE_EVENT(rig, epoch, kind) EVENT(rig, epoch, kind, Empty, empty, )

static Input__Event *append_event(struct rig *rig, uint64_t epoch, uint64_t commit_txid,
                                  Input__LogBatch *batch)
{
    Input__Event *event = EVENT(rig, epoch, APPEND, Append, append, .commit_txid = commit_txid);

    *PUSH(rig->trial, event, batches) = batch;
    return event;
}

static Input__LogBatch *members_batch(struct rig *rig)
{
    Input__LogBatch *batch = new_message(rig->trial, &input__log_batch__descriptor);
    struct membership membership = membership_of_config(rig->node.options.config);
    struct buffer payload = {0};

    for (int node = 0; node < NODE_COUNT; node++)
        membership_admit(&membership, node,
                         node == SELF ? replica_of(rig)->setup.directory_id : any_id);
    membership_encode(&membership, &rig->node.roster, &payload);
    batch->kind = BATCH_MEMBERS;
    batch->payload = to_pb(arena_copy(&rig->trial->arena, buffer_bytes(&payload)));
    buffer_free(&payload);
    return batch;
}

static Input__Event *acknowledgement(struct rig *rig)
{
    return EVENT(rig, replica_of(rig)->promise.epoch, APPEND_REPLY, AppendReply, append_reply,
                 .accepted = true, .txid = replica_of(rig)->outline.last.txid);
}

static Input__Event *lease(struct rig *rig)
{
    return EVENT(rig, replica_of(rig)->promise.epoch, HEARTBEAT_REPLY, HeartbeatReply,
                 heartbeat_reply, .sent_ms = rig->node.host.now_ms, .lease_ms = 600);
}

/* Plays the event, and adds it to `seed` unless that is NULL. */
static void record(struct rig *rig, Input__Conversation *seed, Input__Event *event)
{
    play(rig, event);
    assert_true(is_serving(rig) || rig->is_in_rescue);
    if (seed != NULL)
        *PUSH(rig->trial, seed, events) = event;
}

static void elect(struct rig *rig, Input__Conversation *seed)
{
    uint64_t epoch = replica_of(rig)->promise.epoch;
    Input__Event *campaign = BARE_EVENT(rig, 0, CAMPAIGN);

    campaign->wait_ms = 1000;
    campaign->is_from_controller = true;
    record(rig, seed, campaign);
    record(rig, seed, EVENT(rig, epoch, VOTE_REPLY, VoteReply, vote_reply, .trial = true, epoch));
    record(rig, seed,
           EVENT(rig, epoch + 1, VOTE_REPLY, VoteReply, vote_reply, .trial = false, epoch + 1));
    record(rig, seed, lease(rig));
    record(rig, seed, acknowledgement(rig));
    record(rig, seed, acknowledgement(rig));
    assert_int_equal(node_read_readiness(rig->node.node), READY);
}

static struct rig *open_rig(struct trial *trial, Input__Conversation__Role role)
{
    struct rig *rig = ARENA_NEW(&trial->arena, struct rig);
    struct config *config = test_config(trial, NODE_COUNT);

    *rig = (struct rig){.trial = trial};
    trial->random_state = 0;
    test_node_init(&rig->node, trial, config, SELF);
    rig->node.host.host.send = send_message;
    test_node_start(&rig->node);
    connection_open(&rig->connection, &rig->node);
    if (role != INPUT__CONVERSATION__ROLE__EMPTY)
        record(rig, NULL, append_event(rig, 1, 1, members_batch(rig)));
    if (role == INPUT__CONVERSATION__ROLE__ACTIVE)
        elect(rig, NULL);
    return rig;
}

static void run(struct trial *trial, const void *input)
{
    const Input__Conversation *conversation = input;
    struct rig *rig = open_rig(trial, conversation->role);

    for (size_t i = 0; i < MIN(conversation->n_events, MAX_EVENTS); i++)
        if (is_serving(rig) || rig->is_in_rescue)
            play(rig, conversation->events[i]);
    stop(rig);
}

/* Seeds. Each is recorded as it is played, so that it can answer what the node has done. */

static void send_requests(struct rig *rig, Input__Conversation *seed, const Pb__Batch *batch)
{
    Input__Event *event = new_message(rig->trial, &input__event__descriptor);

    event->requests = packed(rig->trial, &batch->base);
    record(rig, seed, event);
}

static void read_on_standby(struct rig *rig, Input__Conversation *seed, Pb__Batch *reads)
{
    reads->standby = true;
    record(rig, seed, EVENT(rig, 1, HEARTBEAT, Heartbeat, heartbeat, .sent_ms = 1));
    send_requests(rig, seed, reads);
    record(rig, seed,
           EVENT(rig, 1, READ_ANSWER, ReadPoint, read_point,
                 .incarnation = replica_of(rig)->setup.incarnation, .number = 1,
                 .txid = node_readable_txid(rig->node.node)));
    assert_non_null(connection_take(&rig->connection));
}

static void follow_log(struct rig *rig, Input__Conversation *seed, const struct solo *solo)
{
    struct editlog *log = solo->node.node->storage.log;
    uint64_t txid = node_readable_txid(rig->node.node);

    for (Input__LogBatch *batch; (batch = describe_batch(rig->trial, log, &txid)) != NULL;)
        record(rig, seed, append_event(rig, 1, UINT32_MAX, batch));
    assert_int_equal(node_readable_txid(rig->node.node), txid);
}

/* The edits that one node alone makes of the example, and then an election. */
static void follow_example(struct rig *rig, Input__Conversation *seed, size_t index)
{
    struct furnished furnished = furnished_open(rig->trial);

    (void)solo_send(furnished.solo, example_batch(&furnished, index));
    furnished.solo->node.host.now_ms += index % 2 * 1000;
    furnished.solo->node.host.wall_ms += index % 2 * furnished.solo->config->undelete_window_ms;
    solo_idle(furnished.solo, 10);
    follow_log(rig, seed, furnished.solo);
    save_seed_message(rig->trial, &seed->base);
    if (index == EXAMPLE_OF_READS) {
        read_on_standby(rig, seed, example_batch(&furnished, index));
        assert_int_equal(rig->connection.caller.unanswered, 0);
    }
    elect(rig, seed);
    send_requests(rig, seed, example_batch(&furnished, (index + 1) % EXAMPLE_COUNT));
    record(rig, seed, acknowledgement(rig));
    furnished_close(&furnished);
}

/* A watch reads whatever edits the standby has accepted. */
static void watch_on_standby(struct rig *rig, Input__Conversation *seed)
{
    struct furnished furnished = furnished_open(rig->trial);

    follow_log(rig, seed, furnished.solo);
    read_on_standby(rig, seed, example_watch(rig->trial, "ann", "/"));
    (void)solo_send(furnished.solo, example_batch(&furnished, 0));
    follow_log(rig, seed, furnished.solo);
    furnished_close(&furnished);
}

static void change_active(struct rig *rig, Input__Conversation *seed)
{
    Input__Event *overwrite = append_event(rig, 2, 2, members_batch(rig));

    record(rig, seed, EVENT(rig, 1, HEARTBEAT, Heartbeat, heartbeat, .sent_ms = 1));
    record(rig, seed, append_event(rig, 1, 1, members_batch(rig)));
    record(rig, seed, EVENT(rig, 1, RELEASE, Release, release, .incarnation = 1, .epoch = 1));
    for (int is_trial = 1; is_trial >= 0; is_trial--)
        record(rig, seed,
               EVENT(rig, 2 - is_trial, VOTE_REQUEST, VoteRequest, vote_request, .trial = is_trial,
                     .last_txid = 2, .last_epoch = 1));
    overwrite->is_from_other = overwrite->restarts = true;
    overwrite->rewinds = 1;
    record(rig, seed, overwrite);
    record(rig, seed, BARE_EVENT(rig, 2, TAKE_OVER));
}

static void lead(struct rig *rig, Input__Conversation *seed)
{
    Input__Event *refusal = EVENT(rig, 2, APPEND_REPLY, AppendReply, append_reply, .txid = 1);

    refusal->is_from_other = true;
    record(rig, seed, refusal);
    record(rig, seed, EVENT(rig, 2, READ_QUESTION, ReadPoint, read_point, .number = 1));
    send_requests(rig, seed, batch_of(rig->trial, REQUEST(rig->trial, CHECKPOINT)));
    record(rig, seed,
           EVENT(rig, 2, IMAGE_FETCH, ImageChunk, image_chunk,
                 .txid = node_readable_txid(rig->node.node)));
    record(rig, seed, EVENT(rig, 2, DIGEST_ANSWER, Digest, digest, .txid = 1, .digest = 1));
    send_requests(rig, seed, batch_of(rig->trial, REQUEST(rig->trial, FAILOVER)));
    record(rig, seed, EVENT(rig, 3, HEARTBEAT, Heartbeat, heartbeat, .sent_ms = 1));
}

static Input__Event *from_new_directory(struct rig *rig, Input__Event *event)
{
    static const uuid_t new_id = {2};
    Peer__Message *message =
        message_unpack(&peer__message__descriptor, from_pb(event->message), &rig->trial->arena);

    message->directory_id = to_pb(bytes_of(new_id, sizeof new_id));
    event->message = packed(rig->trial, &message->base);
    event->is_from_other = true;
    return event;
}

static void admit_wiped_peer(struct rig *rig, Input__Conversation *seed)
{
    record(rig, seed, from_new_directory(rig, lease(rig)));
    for (int step = 0; step < 2; step++) {
        record(rig, seed, from_new_directory(rig, acknowledgement(rig)));
        record(rig, seed, acknowledgement(rig));
    }
    assert_true(replica_counts(replica_of(rig), 2));
}

static void diverge(struct rig *rig, Input__Conversation *seed)
{
    Peer__Digest other = PEER__DIGEST__INIT;

    other.txid = other.digest = 1;
    record(rig, seed,
           EVENT(rig, 1, DIGEST_QUESTION, DigestQuestion, digest_question, .own = &other, &other));
    assert_true(rig->is_in_rescue);
    record(rig, seed, EVENT(rig, 1, SURVEY_REPLY, SurveyReply, survey_reply, .serving = true));
    assert_true(is_serving(rig));
}

/* The image is one that the node itself has written, in an earlier life. */
static void take_image(struct rig *rig, Input__Conversation *seed, struct bytes image,
                       struct position position)
{
    record(rig, seed, BARE_EVENT(rig, 0, SURVEY));
    record(rig, seed, EVENT(rig, 0, SURVEY_REPLY, SurveyReply, survey_reply, .empty = true));
    record(rig, seed, EVENT(rig, position.epoch, HEARTBEAT, Heartbeat, heartbeat, .sent_ms = 1));
    record(rig, seed,
           EVENT(rig, position.epoch, IMAGE_OFFER, ImageOffer, image_offer, .txid = position.txid,
                 position.epoch, image.size));
    record(rig, seed,
           EVENT(rig, position.epoch, IMAGE_CHUNK, ImageChunk, image_chunk, .txid = position.txid,
                 .data = to_pb(image)));
    assert_int_equal(node_readable_txid(rig->node.node), position.txid);
}

static struct rig *begin_seed(struct trial *trial, Input__Conversation *seed,
                              Input__Conversation__Role role)
{
    input__conversation__init(seed);
    seed->role = role;
    return open_rig(trial, role);
}

static void end_seed(struct rig *rig, const Input__Conversation *seed)
{
    save_seed_message(rig->trial, &seed->base);
    stop(rig);
    scratch_destroy(must_strdup(rig->node.options.config->nodes[SELF].data_dir));
}

static void write_seeds(struct trial *trial)
{
    Input__Conversation seed;
    struct rig *rig;

    /* One node's list of members would leave the rig out. It gets that example as requests. */
    for (size_t i = 0; i < EXAMPLE_OF_MEMBERS; i++) {
        rig = begin_seed(trial, &seed, INPUT__CONVERSATION__ROLE__STANDBY);
        follow_example(rig, &seed, i);
        end_seed(rig, &seed);
    }
    rig = begin_seed(trial, &seed, INPUT__CONVERSATION__ROLE__STANDBY);
    watch_on_standby(rig, &seed);
    end_seed(rig, &seed);

    rig = begin_seed(trial, &seed, INPUT__CONVERSATION__ROLE__STANDBY);
    change_active(rig, &seed);
    end_seed(rig, &seed);

    rig = begin_seed(trial, &seed, INPUT__CONVERSATION__ROLE__STANDBY);
    diverge(rig, &seed);
    end_seed(rig, &seed);

    rig = begin_seed(trial, &seed, INPUT__CONVERSATION__ROLE__ACTIVE);
    admit_wiped_peer(rig, &seed);
    end_seed(rig, &seed);

    rig = begin_seed(trial, &seed, INPUT__CONVERSATION__ROLE__ACTIVE);
    lead(rig, &seed);
    const struct images *images = &rig->node.node->storage.images;
    struct position position = images->newest.mark.position;
    char *path = images_path(images, position.txid);
    struct bytes image = read_contents(trial, path);
    free(path);
    end_seed(rig, &seed);

    rig = begin_seed(trial, &seed, INPUT__CONVERSATION__ROLE__EMPTY);
    take_image(rig, &seed, image, position);
    end_seed(rig, &seed);
}

const struct fuzzer fuzzer = {write_seeds, .run_message = run,
                              .input_type = &input__conversation__descriptor};
