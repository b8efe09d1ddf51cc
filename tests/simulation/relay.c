#include "tests/simulation/relay.h"

#include <inttypes.h>

#include "tests/server/watching.h"
#include "tests/simulation/errand.h"
#include "tests/simulation/simulation.h"

#define SOURCE_PATH "/data"

/* Each transaction at the source makes this file one byte longer. Most events could be applied
 * twice and leave no trace, so it is what shows whether they and the position move as one. */
#define TALLY "/tally"
#define MAX_TALLY 200

#define MAX_CHANGE_INTERVAL_MS 300
#define MAX_LIFE_MS 2500

struct relay {
    struct simulation *simulation;
    struct solo *source;
    uint64_t txids[MAX_TALLY]; /* Of the source's transactions. */
    size_t tally;
    uint64_t next_change_ms, next_death_ms;
    uint64_t acknowledged_txid; /* The furthest position that any process has been told. */
    size_t lives;

    struct process {
        ProtobufCBinaryData holder, session;
        uint64_t sequence;
        Pb__Request *request; /* NULL while it has nothing to ask. */
        const Pb__Mirror *mirror;
        Pb__Changes *page; /* What is left of it. */
        ProtobufCBinaryData last_listed;
    } process;
    struct errand errand;
    struct connection watch;
};

/* The source */

static Pb__Request *any_change(struct trial *trial)
{
    static const char *const paths[] = {"/data/a", "/data/b", "/data/a/c", "/data/b/c", "/outside"};
    const char *path = PICK(trial, paths);

    switch (roll(trial, 6)) {
    case 0:
        return delete_request(trial, path, RECURSIVE);
    case 1:
        return set_xattr_request(trial, path, "user.name", PICK(trial, paths));
    case 2:
    case 3:
        return rename_request(trial, path, PICK(trial, paths), 0);
    default:
        return create_request(trial, trial_format(trial, "%s/%" PRIu64, path, roll(trial, 4)),
                              PARENTS | OVERWRITE);
    }
}

static void change_source(struct relay *relay, const Pb__Request *change)
{
    struct trial *trial = relay->source->trial;
    Pb__Request *transaction = REQUEST(trial, TRANSACT);
    Pb__Request *tally = create_request(trial, SOURCE_PATH TALLY, OVERWRITE);

    tally->create->length = relay->tally + 1;
    add_step(trial, transaction, change);
    add_step(trial, transaction, tally);
    relay->source->node.host.wall_ms++;
    const Pb__Reply *reply = solo_call(relay->source, transaction);
    if (reply_code(reply) == CAIRN_OK)
        relay->txids[relay->tally++] = reply->written->txid;
}

/* NULL if the mirror has all. */
static Pb__Changes *next_page(struct relay *relay)
{
    const Pb__Reply *reply = watching_next(relay->source, &relay->watch);
    Pb__FeedPosition *position = relay->process.mirror->position;

    if (reply == NULL && position->owed_txid == 0 &&
        position->txid >= relay->txids[relay->tally - 1])
        return NULL;
    if (reply == NULL) {
        Pb__Request *request = PATH_REQUEST(relay->source->trial, WATCH, SOURCE_PATH);

        request->watch->from = position;
        request->watch->details = request->watch->once = true;
        watching_start(relay->source, &relay->watch, "", request);
        reply = watching_next(relay->source, &relay->watch);
    }
    assert_int_equal(reply_code(reply), CAIRN_OK);
    return reply->changes;
}

/* The process */

static void start_process(struct relay *relay)
{
    struct trial *trial = relay->simulation->trial;

    errand_cancel(&relay->errand);
    connection_close(&relay->watch);
    relay->process = (struct process){
        .holder = string_to_pb(trial_format(trial, "process %zu", ++relay->lives)),
        .request = REQUEST(trial, OPEN_SESSION),
    };
    relay->next_death_ms = relay->simulation->now_ms + roll(trial, MAX_LIFE_MS);
}

static Pb__Request *update_request(struct relay *relay, Pb__UpdateMirrorRequest__Action action)
{
    struct pump pump = {.target = relay->source, .path = MIRROR_PATH, .source_path = SOURCE_PATH};
    Pb__Request *request = pump_request(&pump, action);

    request->sequence = ++relay->process.sequence;
    request->update_mirror->holder = relay->process.holder;
    request->update_mirror->changes = relay->process.page;
    request->update_mirror->last_listed = relay->process.last_listed;
    return request;
}

static void take_update(struct relay *relay, const Pb__MirrorUpdate *update)
{
    struct process *process = &relay->process;

    if (update->mirror->position->txid < relay->acknowledged_txid)
        violation("the mirror has gone back from txid %" PRIu64, relay->acknowledged_txid);
    relay->acknowledged_txid = update->mirror->position->txid;
    relay->simulation->coverage->mirrored_events += update->applied_events;
    process->mirror = update->mirror;
    if (process->page == NULL)
        return;
    drop_applied(process->page, update->applied_events, &process->last_listed);
    if (process->page->n_events == 0)
        process->page = NULL;
}

/* Having attached, the process is the only one that can change the mirror. */
static void check_tally(const struct relay *relay, const Pb__Reply *stat)
{
    CHECK(relay->process.mirror != NULL);
    const Pb__FeedPosition *position = relay->process.mirror->position;
    uint64_t tally = reply_code(stat) == CAIRN_OK ? stat->inode->length : 0;
    size_t expected = 0;

    while (expected < relay->tally && relay->txids[expected] <= position->txid)
        expected++;
    if (position->owed_txid != ALL_IS_OWED && tally != expected)
        violation("the mirror has %" PRIu64 " transactions, and its position says %zu", tally,
                  expected);
}

/* Returns what must be asked next, if anything. */
static Pb__Request *take_answer(struct relay *relay, const Pb__Reply *reply)
{
    struct process *process = &relay->process;
    struct trial *trial = relay->simulation->trial;
    bool has_attached = process->mirror != NULL;

    if (process->request->operation_case == PB__REQUEST__OPERATION_STAT) {
        check_tally(relay, reply);
        return NULL;
    }
    if (reply_code(reply) != CAIRN_OK)
        violation("a mirror is told %s", message_text(trial, &reply->base));
    if (process->request->operation_case == PB__REQUEST__OPERATION_OPEN_SESSION) {
        process->session = reply->session->id;
        return update_request(relay, PB__UPDATE_MIRROR_REQUEST__ACTION__ATTACH);
    }
    uint64_t known_txid = relay->acknowledged_txid;
    take_update(relay, reply->mirror_update);
    if (has_attached)
        return NULL;
    relay->simulation->coverage->unheard_pages += relay->acknowledged_txid > known_txid;
    return stat_request(trial, MIRROR_PATH TALLY);
}

static void end_attempt(struct relay *relay)
{
    const Pb__Reply *reply = relay->errand.unanswered == 0 ? *relay->errand.replies : NULL;
    enum cairn_code code = reply != NULL ? reply_code(reply) : CAIRN_OUTCOME_UNKNOWN;

    /* A dead process's ATTACH may arrive after its successor's. */
    if (code == CAIRN_UNKNOWN_SESSION || code == CAIRN_LEASE_EXPIRED)
        start_process(relay);
    else if (code < CAIRN_NOT_ACTIVE || code >= CAIRN_IO)
        relay->process.request = take_answer(relay, reply);
    else
        relay->simulation->coverage->pages_in_doubt +=
            code == CAIRN_OUTCOME_UNKNOWN && relay->process.page != NULL;
}

static void attempt(struct relay *relay)
{
    struct process *process = &relay->process;
    struct simulation *simulation = relay->simulation;

    if (process->request == NULL) {
        process->page = process->page != NULL ? process->page : next_page(relay);
        if (process->page == NULL)
            return;
        process->request = update_request(relay, PB__UPDATE_MIRROR_REQUEST__ACTION__APPLY);
    }
    const struct machine *active = simulation_active(simulation);
    if (active == NULL)
        return;
    Pb__Batch *batch = batch_of(simulation->trial, process->request);
    batch->session = process->session;
    errand_start(&relay->errand, simulation, active->index, batch);
}

struct relay *relay_open(struct simulation *simulation)
{
    struct trial *trial = simulation->trial;
    struct relay *relay = ARENA_NEW(&trial->arena, struct relay);

    *relay = (struct relay){.simulation = simulation, .source = solo_open_another(trial, "source")};
    change_source(relay, create_request(trial, SOURCE_PATH "/a/0", PARENTS));
    start_process(relay);
    return relay;
}

void relay_step(struct relay *relay, bool is_lively)
{
    struct simulation *simulation = relay->simulation;
    struct trial *trial = simulation->trial;

    if (is_lively && simulation->now_ms >= relay->next_change_ms && relay->tally < MAX_TALLY) {
        relay->next_change_ms = simulation->now_ms + roll(trial, MAX_CHANGE_INTERVAL_MS);
        change_source(relay, any_change(trial));
    }
    if (is_lively && simulation->now_ms >= relay->next_death_ms && relay->errand.stream != NULL)
        start_process(relay);
    if (errand_poll(&relay->errand))
        end_attempt(relay);
    else if (relay->errand.stream == NULL)
        attempt(relay);
}

bool relay_has_caught_up(const struct relay *relay)
{
    const struct process *process = &relay->process;

    return process->request == NULL && process->page == NULL && relay->watch.arrivals == NULL &&
           relay->watch.caller.unanswered == 0 && process->mirror->position->owed_txid == 0 &&
           process->mirror->position->txid >= relay->txids[relay->tally - 1];
}

void relay_close(struct relay *relay, const struct tree_copy *mirrored)
{
    struct tree_copy truth = watching_truth(relay->source, "", SOURCE_PATH);

    assert_copies_equal(mirrored, MIRROR_PATH, &truth, SOURCE_PATH, IGNORE_IDS);
    solo_close(relay->source);
}
