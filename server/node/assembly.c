/* Putting a node together from its parts, and taking it apart. */
#include <stdlib.h>

#include "base/logger.h"
#include "proto/protocol.h"
#include "server/node/chores.h"
#include "server/node/racks_file.h"
#include "server/node/verdict.h"

#define OUTLINE_READ_BYTES MIB

/* The replica's work */

static void send_message(void *context, int to, const Peer__Message *message)
{
    struct host *host = ((struct node *)context)->host;

    if (!host_has_fault(host) || message->body_case == PEER__MESSAGE__BODY_RELEASE)
        host->send(host, to, message);
}

static void save_promise(void *context, const struct promise *promise)
{
    struct node *node = context;

    identity_set_promise(&node->storage.identity, promise, node->roster);
}

static void append_batch(void *context, const struct batch *batch)
{
    editlog_append(((struct node *)context)->storage.log, batch);
}

static void truncate_log(void *context, struct position position)
{
    editlog_truncate(((struct node *)context)->storage.log, position);
}

static struct bytes read_log(void *context, uint64_t txid, size_t max_bytes)
{
    return storage_read_for_peer(&((struct node *)context)->storage, txid, max_bytes);
}

static void offer_image(void *context, int to)
{
    struct node *node = context;
    const struct images *images = &node->storage.images;
    const struct image_header *image = &images->newest;

    if (!comparison_trusts(&node->comparison, image->mark.position.txid))
        image = &images->older;
    uint64_t txid = image->mark.position.txid;
    if (txid >= editlog_start_txid(node->storage.log) && comparison_trusts(&node->comparison, txid))
        transfer_offer(&node->transfer, to, image);
}

static void step_down(void *context, Pb__Failover__Cause cause)
{
    struct node *node = context;
    const struct replica *replica = &node->replica;

    LOG_INFO(node->host->name, "no longer active: %s", cause_text(cause).words);
    node->last_tenure = (struct tenure){replica->promise.epoch, replica->commit_txid};
    if (node->is_leading) {
        draft_discard(&node->draft);
        namespace_undo(&node->namespace, node_readable_txid(node));
    }
    node->is_leading = false;
}

static void fail(void *context, const struct cairn_error *err)
{
    host_raise_fault_for(((struct node *)context)->host, err, REMEDY_PEER);
}

static const struct replica_work replica_work = {
    .send = send_message,
    .save_promise = save_promise,
    .append = append_batch,
    .truncate = truncate_log,
    .read = read_log,
    .offer_image = offer_image,
    .stepped_down = step_down,
    .fail = fail,
};

/* Opening and closing */

static int read_outline(struct node *node, struct outline *outline, struct cairn_error *err)
{
    struct editlog *log = node->storage.log;
    struct membership membership;

    TRY(chores_read_membership(node, &membership, err));
    outline_reset(outline, store_applied(node->storage.store).position, &membership);
    while (outline->last.txid < editlog_last(log).txid) {
        struct reader batches =
            reader_of(editlog_read(log, outline->last.txid, OUTLINE_READ_BYTES));
        TRY(host_check(node->host, err));
        CHECK(batches.rest.size > 0);
        for (struct batch batch; batch_take(&batches, &batch);)
            TRY(outline_append(outline, &batch, node->roster, err));
    }
    return 0;
}

static int start_replica(struct node *node, struct cairn_error *err)
{
    struct storage *storage = &node->storage;
    const struct identity *identity = &storage->identity;
    struct replica_setup setup = {.config = node->config,
                                  .roster = node->roster,
                                  .self = node->self,
                                  .work = &replica_work,
                                  .context = node};
    struct outline outline = {0};
    uuid_t chance;

    int rc = read_outline(node, &outline, err);
    if (rc != 0) {
        outline_free(&outline);
        return rc;
    }
    uuid_copy(setup.directory_id, identity->directory_id);
    node->host->new_uuid(node->host, chance);
    memcpy(&setup.incarnation, chance, sizeof setup.incarnation);
    editlog_note_commit(storage->log, store_applied(storage->store).position.txid);

    struct promise promise = identity_get_promise(identity, node->roster);
    bool may_have_granted =
        outline_membership(&outline)->nodes != ONLY_SEAT(node->self) && promise.epoch > 0;
    replica_init(&node->replica, &setup, &promise, outline, editlog_committed_txid(storage->log),
                 node->started_ms, may_have_granted ? identity->lease_ms : 0);
    return 0;
}

static int open_once(struct host *host, const struct node_options *options, struct node **opened,
                     struct cairn_error *err)
{
    struct node *node = must_calloc(1, sizeof *node);

    node->host = host;
    node->config = options->config;
    node->roster = options->roster;
    node->self = options->self;
    node->account = options->account;
    node->started_ms = host->now_ms(host);
    node->imaged_ms = node->started_ms;
    node->started_wall_ms = host->wall_ms(host);
    node->datanodes = datanodes_create(host, node->config);
    int rc = storage_open(&node->storage, host, node->config, node->self, options->limits, err);
    if (rc == 0)
        rc = racks_file_open(host, node->config->hadoop.racks_file, node->datanodes,
                             &node->racks_file, err);
    if (rc == 0)
        rc = start_replica(node, err);
    if (rc != 0) {
        racks_file_close(node->racks_file);
        datanodes_destroy(node->datanodes);
        storage_close(&node->storage);
        free(node);
        return rc;
    }
    namespace_open(&node->namespace, node->storage.store);
    draft_init(&node->draft, &node->namespace);
    transfer_init(&node->transfer, &node->storage.images, &node->replica,
                  node->storage.new_store_path);
    scrub_init(&node->scrub, &node->storage, node->self);
    comparison_init(&node->comparison, host, &node->replica);
    *opened = node;
    return 0;
}

/* Returns true if the next start will mend the host's fault. */
static bool leave_verdict(const struct host *host, const char *directory)
{
    const char *verdict =
        host->remedy == REMEDY_PEER ? VERDICT_NODE_DAMAGED : VERDICT_STORE_DAMAGED;
    struct cairn_error err;

    if (host->fault.code != CAIRN_DAMAGED)
        return false;
    if (host->remedy == REMEDY_RECOVERY ||
        verdict_record(directory, verdict, host->fault.message, &err) == 0)
        return true;
    LOG_ERROR(host->name, "%s", err.message);
    return false;
}

int node_open(struct host *host, const struct node_options *options, struct node **opened,
              struct cairn_error *err)
{
    int rc = open_once(host, options, opened, err);

    /* Damage to the rows shows only when the first is read. */
    if (rc != 0 && leave_verdict(host, options->config->nodes[options->self].data_dir)) {
        host_clear_fault(host);
        rc = open_once(host, options, opened, err);
    }
    if (rc != 0)
        host_clear_fault(host);
    return rc;
}

bool node_give_up(struct node *node)
{
    CHECK(host_has_fault(node->host));
    if (node->replica.role == ROLE_ACTIVE)
        replica_release_own_lease(&node->replica, CAUSE(FAULT));
    return leave_verdict(node->host, node->storage.directory);
}

void node_close(struct node *node)
{
    transfer_free(&node->transfer);
    scrub_stop(&node->scrub);
    checkpointer_stop(&node->checkpointer);
    racks_file_close(node->racks_file);
    datanodes_destroy(node->datanodes);
    draft_free(&node->draft);
    namespace_close(&node->namespace);
    replica_free(&node->replica);
    storage_close(&node->storage);
    free(node);
}
