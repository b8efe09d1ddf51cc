#include "tests/simulation/checks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "server/namespace/registry.h"
#include "tests/simulation/durable_log.h"
#include "tests/simulation/ruin.h"
#include "tests/simulation/simulation.h"

/* Each part of a node has one job at a time, and the feed a few. */
#define MAX_JOBS_IN_LANE 6

void ledger_free(struct ledger *ledger)
{
    free(ledger->epochs.items);
    free(ledger->digests.items);
    free(ledger->actives.items);
}

/* Returns false if the column has another value there. */
static bool enter(struct column *column, uint64_t index, uint64_t value)
{
    while (column->count <= index) {
        column->items = must_grow(column->items, column->count, &column->capacity, sizeof value);
        column->items[column->count++] = 0;
    }
    if (column->items[index] == 0)
        column->items[index] = value;
    return column->items[index] == value;
}

static struct record *record_of(const struct machine *machine)
{
    return &machine->simulation->ledger.records[machine->index];
}

/* Durability */

static bool has_lost_log(const struct machine *machine)
{
    return machine->is_rebuilding || machine->is_ruined || ruin_has_flipped_log(machine);
}

static bool could_be_elected(const struct machine *candidate)
{
    struct simulation *simulation = candidate->simulation;
    struct position last = durable_log_last(candidate->disk);
    int votes = 0;

    FOR_EACH_MACHINE (simulation, voter)
        votes += !has_lost_log(voter) && !position_is_after(durable_log_last(voter->disk), last);
    return votes > simulation->count / 2;
}

static bool is_majority(unsigned machines, unsigned voters)
{
    return 2 * __builtin_popcount(machines & voters) > __builtin_popcount(voters);
}

/* The promise allows for the loss of a minority, so a machine counts for what it has lost. */
static bool holds(struct machine *machine, struct position committed)
{
    if (has_lost_log(machine))
        return machine->synced_txid >= committed.txid;
    if (!durable_log_holds(machine->disk, committed))
        return false;
    record_of(machine)->held_txid = committed.txid;
    machine->synced_txid = MAX(machine->synced_txid, committed.txid);
    return true;
}

static void check_durability(struct simulation *simulation)
{
    const struct ledger *ledger = &simulation->ledger;
    struct position committed = ledger->committed;
    unsigned holders = 0;

    if (simulation->machines->disk == NULL || committed.txid == 0)
        return;
    FOR_EACH_MACHINE (simulation, machine)
        holders |= (unsigned)holds(machine, committed) << machine->index;
    if (!is_majority(holders, ledger->quorums[0]) && !is_majority(holders, ledger->quorums[1]))
        violation("txid %" PRIu64 " is committed, and only %d disks are sure to keep it",
                  committed.txid, __builtin_popcount(holders));
    FOR_EACH_MACHINE (simulation, machine)
        if ((holders >> machine->index & 1) == 0 && !simulation->changes_members &&
            !has_lost_log(machine) &&
            position_is_after(durable_log_last(machine->disk), committed) &&
            could_be_elected(machine))
            violation("txid %" PRIu64 " is committed, and %s could be elected without it",
                      committed.txid, machine_name(machine));
}

void checks_on_power_cut(struct simulation *simulation)
{
    check_durability(simulation);
}

/* A node's state */

/* A vote for a node that it no longer knows stands as one for itself. */
static bool recalls_vote(const struct machine *machine, int voted_for)
{
    const struct roster *roster = &machine->server.roster;
    int seat = machine_seat(roster, &machine->simulation->machines[voted_for]);
    int recalled = machine->server.node->replica.promise.voted_for;

    return recalled == seat || (recalled == roster->self &&
                                (size_t)voted_for >= machine->server.options.config->node_count);
}

static void check_start(struct machine *machine)
{
    const struct replica *replica = &machine->server.node->replica;
    const struct promise *promise = &replica->promise;
    struct record *record = record_of(machine);

    if (uuid_compare(record->directory_id, replica->setup.directory_id) != 0) {
        *record = (struct record){.voted_for = NO_NODE};
        machine->is_ruined = machine->may_diverge = false;
        uuid_copy(record->directory_id, replica->setup.directory_id);
    }
    record->incarnation = replica->setup.incarnation;
    record->commit_txid = record->readable_txid = 0;
    if (machine->disk == NULL)
        return;
    if (promise->epoch < record->promised_epoch ||
        (promise->epoch == record->promised_epoch && record->voted_for != NO_NODE &&
         !recalls_vote(machine, record->voted_for)))
        violation("%s has forgotten its promise in epoch %" PRIu64, machine_name(machine),
                  record->promised_epoch);
    if (replica->outline.last.txid < record->held_txid)
        violation("%s keeps its vote, and has lost txid %" PRIu64, machine_name(machine),
                  record->held_txid);
}

static unsigned voters_of(const struct machine *machine, const struct membership *membership)
{
    unsigned voters = 0;

    FOR_EACH_SEAT (membership->voters, seat)
        voters |= 1U << machine_at(&machine->server.roster, seat);
    return voters;
}

static void check_commit(struct machine *machine)
{
    const struct replica *replica = &machine->server.node->replica;
    struct ledger *ledger = &machine->simulation->ledger;
    struct record *record = record_of(machine);
    struct position committed = {.txid = replica->commit_txid,
                                 .epoch = replica->outline.stretches->epoch};

    if (committed.txid == record->commit_txid)
        return;
    if (committed.txid < record->commit_txid)
        violation("%s has taken back txid %" PRIu64, machine_name(machine), record->commit_txid);
    record->commit_txid = committed.txid;
    if (!enter(&ledger->epochs, committed.txid, committed.epoch) ||
        (committed.txid > ledger->committed.txid && committed.epoch < ledger->committed.epoch))
        violation("%s has committed another history at txid %" PRIu64, machine_name(machine),
                  committed.txid);
    if (committed.txid <= ledger->committed.txid)
        return;
    ledger->committed = committed;
    ledger->quorums[0] = voters_of(machine, replica_membership(replica));
    ledger->quorums[1] = voters_of(machine, outline_former_membership(&replica->outline));
    check_durability(machine->simulation);
    if (replica->role == ROLE_ACTIVE && committed.epoch != replica->promise.epoch)
        violation("%s commits txid %" PRIu64 " of an older epoch by counting its copies",
                  machine_name(machine), committed.txid);
}

static void check_role(struct machine *machine)
{
    const struct replica *replica = &machine->server.node->replica;
    struct simulation *simulation = machine->simulation;
    struct column *actives = &simulation->ledger.actives;
    uint64_t epoch = replica->promise.epoch;
    struct position committed = simulation->ledger.committed;
    int active = machine_at(&machine->server.roster, replica->active);

    if (active == NO_NODE)
        return;
    simulation->coverage->elections += epoch >= actives->count;
    if (!enter(actives, epoch, (uint64_t)active + 1))
        violation("%s takes n%d for a second active of epoch %" PRIu64, machine_name(machine),
                  active + 1, epoch);
    if (replica->role == ROLE_ACTIVE && epoch > committed.epoch &&
        !replica_holds(replica, committed.txid, committed.epoch))
        violation("%s is elected without txid %" PRIu64, machine_name(machine), committed.txid);
}

/* Before anything leaves the node. */
static void observe(struct machine *machine)
{
    if (record_of(machine)->incarnation != machine->server.node->replica.setup.incarnation)
        check_start(machine);
    machine->synced_txid =
        MAX(machine->synced_txid, editlog_synced_txid(machine->server.node->storage.log));
    check_role(machine);
    check_commit(machine);
}

static void check_rows(struct machine *machine)
{
    const struct node *node = machine->server.node;
    struct ledger *ledger = &machine->simulation->ledger;
    uint64_t txid = node_readable_txid(node);
    uint64_t digest;

    if (store_flushed(node->storage.store).position.txid > ledger->committed.txid)
        violation("%s has flushed what is not committed", machine_name(machine));
    if (txid == record_of(machine)->readable_txid)
        return;
    record_of(machine)->readable_txid = txid;
    assert_true(store_digest_at(node->storage.store, txid, &digest));
    if (!machine->may_diverge && !ledger->has_spread_divergence &&
        !enter(&ledger->digests, txid, digest))
        violation("%s has another digest at txid %" PRIu64, machine_name(machine), txid);
}

/* A node that diverges can hand on an image before any comparison has shown that. Either side may
 * then be outvoted, and all that is left to ask is that they agree in the end. */
void checks_on_install(struct machine *machine)
{
    machine->simulation->coverage->installs++;
    machine->simulation->ledger.has_spread_divergence |= ruin_has_stray_row(machine);
}

void checks_on_purge(struct machine *machine)
{
    const struct node *node = machine->server.node;
    struct store *store = node->storage.store;
    uint64_t start_txid = editlog_start_txid(node->storage.log);
    Edit__Subscription *all[MAX_SUBSCRIPTIONS];

    if (node->space.is_full || machine->disk == NULL || ruin_has_flipped_log(machine))
        return;
    size_t count =
        subscriptions_get(store_view(store, node_readable_txid(node)), &machine->arena, all);
    store_rest(store);
    for (size_t i = 0; i < count; i++) {
        uint64_t held_txid = subscription_held_txid(all[i]);

        if (!all[i]->expired && held_txid < start_txid)
            violation("%s has purged txid %" PRIu64 ", which a subscription holds",
                      machine_name(machine), start_txid);
        machine->simulation->coverage->held_purges +=
            !all[i]->expired && held_txid < node->purgeable_txid;
    }
}

static void check_images(const struct machine *machine)
{
    const struct disk_name *name;

    DL_FOREACH (machine->disk->names, name)
        if (name->cached != NULL && name->cached->is_miswritten &&
            disk_name_matches(machine->disk, name, "images", ".image"))
            violation("%s relies on %s, which never was sound on its disk", machine_name(machine),
                      name->text);
}

static void check_queues(const struct machine *machine)
{
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        const struct job *job;
        int count;

        DL_COUNT(machine->server.host.queues[lane], job, count);
        if (count > MAX_JOBS_IN_LANE)
            violation("%s has %d jobs in lane %d", machine_name(machine), count, lane);
    }
}

static void note_readmission(struct machine *machine)
{
    const struct replica *replica = &machine->server.node->replica;
    const struct membership *membership = replica_membership(replica);

    if (machine->is_rebuilding && membership_has_settled(membership, machine->index) &&
        uuid_compare(membership->members[machine->index].directory_id,
                     replica->setup.directory_id) == 0 &&
        membership->txid <= replica->commit_txid) {
        machine->is_rebuilding = false;
        machine->simulation->coverage->readmissions++;
        check_durability(machine->simulation);
    }
}

void checks_on_turn(struct machine *machine)
{
    observe(machine);
    check_rows(machine);
    check_queues(machine);
    note_readmission(machine);
    if (machine->disk != NULL)
        check_images(machine);
}

/* Leases */

/* Would `active` answer a read now, and count on the lease that it has from `voter`? */
static bool relies_on(const struct machine *active, const struct machine *voter)
{
    if (active == voter || !machine_is_up(active) || active->is_at_work || !machine_is_up(voter))
        return false;
    int seat = machine_seat(&active->server.roster, voter);
    if (seat == NO_NODE)
        return false;
    const struct peer *peer = &active->server.node->replica.peers[seat];
    return active->server.host.now_ms < peer->lease_until_ms &&
           uuid_compare(peer->directory_id, voter->server.node->replica.setup.directory_id) == 0 &&
           node_read_readiness(active->server.node) == READY;
}

static void check_is_free_to_vote(const struct machine *voter)
{
    FOR_EACH_MACHINE (voter->simulation, active)
        if (relies_on(active, voter))
            violation("%s backs a candidate while %s relies on its lease", machine_name(voter),
                      machine_name(active));
}

void checks_on_readiness(struct machine *machine)
{
    const struct node *node = machine->server.node;
    uint64_t committed_txid = machine->simulation->ledger.committed.txid;

    /* Of its own epoch, only a change of members can be committed and not yet applied. */
    if (node->replica.commit_txid < committed_txid ||
        node_applied_txid(node) < MIN(committed_txid, node->replica.first_txid))
        violation("%s would answer a read without txid %" PRIu64, machine_name(machine),
                  committed_txid);
    FOR_EACH_MACHINE (machine->simulation, voter)
        if (machine_is_up(voter) &&
            voter->server.host.now_ms >= voter->server.node->replica.grant.until_ms &&
            relies_on(machine, voter))
            violation("%s relies on a lease that %s holds to be over", machine_name(machine),
                      machine_name(voter));
}

/* What a node says */

static void check_promise(struct machine *machine, uint64_t epoch, int voted_for)
{
    struct record *record = record_of(machine);

    if (epoch < record->promised_epoch)
        violation("%s backs epoch %" PRIu64 " after epoch %" PRIu64, machine_name(machine), epoch,
                  record->promised_epoch);
    if (epoch > record->promised_epoch || record->voted_for == NO_NODE)
        record->voted_for = voted_for;
    record->promised_epoch = epoch;
    if (voted_for != NO_NODE && voted_for != record->voted_for)
        violation("%s votes twice in epoch %" PRIu64, machine_name(machine), epoch);
}

void checks_on_message(struct machine *machine, int to, const Peer__Message *message)
{
    if (!machine_is_up(machine))
        return;
    observe(machine);
    if (message->body_case == PEER__MESSAGE__BODY_VOTE_REQUEST ||
        message->body_case == PEER__MESSAGE__BODY_VOTE_REPLY)
        check_is_free_to_vote(machine);
    if (message->body_case == PEER__MESSAGE__BODY_VOTE_REQUEST &&
        !replica_counts(&machine->server.node->replica, machine->index))
        violation("%s stands for election, and has no vote", machine_name(machine));
    if (message->body_case == PEER__MESSAGE__BODY_VOTE_REQUEST && !message->vote_request->trial)
        check_promise(machine, message->epoch, machine->index);
    else if (message->body_case == PEER__MESSAGE__BODY_VOTE_REPLY && !message->vote_reply->trial)
        check_promise(machine, message->vote_reply->candidate_epoch, to);
    else if ((message->body_case == PEER__MESSAGE__BODY_APPEND_REPLY &&
              message->append_reply->accepted) ||
             (message->body_case == PEER__MESSAGE__BODY_HEARTBEAT_REPLY &&
              message->heartbeat_reply->lease_ms > 0))
        check_promise(machine, message->epoch, NO_NODE);
}

static void check_shown(const struct machine *machine, uint64_t txid)
{
    if (txid > machine->simulation->ledger.committed.txid)
        violation("%s shows a reader txid %" PRIu64 ", which is not committed",
                  machine_name(machine), txid);
}

static void check_changes(const struct machine *machine, const Pb__Changes *page)
{
    check_shown(machine, page->position->txid);
    for (size_t i = 0; i < page->n_events; i++)
        check_shown(machine, page->events[i]->txid);
    machine->simulation->coverage->standby_pages +=
        machine->server.node->replica.role == ROLE_STANDBY;
}

static void check_log_page(const struct machine *machine, const Pb__LogPage *page)
{
    const struct column *epochs = &machine->simulation->ledger.epochs;
    struct reader batches = reader_of(from_pb(page->batches));

    check_shown(machine, page->committed_txid);
    for (struct batch batch; batch_take(&batches, &batch);) {
        check_shown(machine, batch.position.txid);
        uint64_t epoch = epochs->items[batch.position.txid];
        if (epoch != 0 && epoch != batch.position.epoch)
            violation("%s shows a reader another history at txid %" PRIu64, machine_name(machine),
                      batch.position.txid);
    }
}

void checks_on_reply(struct machine *machine, const Pb__Reply *reply)
{
    observe(machine);
    if (reply->result_case == PB__REPLY__RESULT_WRITTEN &&
        reply->written->txid > machine->simulation->ledger.committed.txid)
        violation("%s acknowledges txid %" PRIu64 ", which is not committed", machine_name(machine),
                  reply->written->txid);
    if (reply->result_case == PB__REPLY__RESULT_CHANGES)
        check_changes(machine, reply->changes);
    if (reply->result_case == PB__REPLY__RESULT_LOG_PAGE)
        check_log_page(machine, reply->log_page);
}

/* Giving up. With plain files the test has done the harm, and knows what to expect. */

void checks_on_rescue(struct machine *machine, const struct cairn_error *damage)
{
    if (machine->disk != NULL && (machine->simulation->count == 1 || !ruin_has_harmed(machine)))
        violation("%s should be able to start from its own files: %s", machine_name(machine),
                  damage->message);
}

void checks_on_exit(struct machine *machine, const struct cairn_error *err)
{
    struct disk *disk = machine->disk;

    if (disk == NULL)
        return;
    bool has_cause = err->code == CAIRN_DAMAGED
                         ? strcmp(err->message, BAD_ROW) == 0 || ruin_has_harmed(machine)
                         : disk->has_failed || disk->capacity != DISK_UNLIMITED;
    if (!has_cause)
        violation("%s stops for no good reason: %s", machine_name(machine), err->message);
    disk->has_failed = false;
}
