#include "server/http/figures.h"

#include "proto/message.h"
#include "server/datanodes/commands.h"
#include "server/namespace/registry.h"
#include "server/namespace/tables.h"
#include "server/node/failovers.h"
#include "server/operations/datanode_status.h"
#include "server/service/admin.h"

struct reading {
    struct errand errand;
    struct visit *visit;
    Pb__NodeStatus *status;
    struct figures *figures; /* NULL if the status is enough. */
    struct cairn_error *err;
    int result;
};

static Pb__NodeStatus *copy_status(const struct node *node, struct arena *arena)
{
    Pb__NodeStatus borrowed = PB__NODE_STATUS__INIT;
    struct buffer packed = {0};

    status_describe(node, arena, &borrowed);
    message_pack(&packed, &borrowed.base);
    Pb__NodeStatus *copy =
        message_unpack(&pb__node_status__descriptor, buffer_bytes(&packed), arena);
    buffer_free(&packed);
    return copy;
}

/* A namespace has no root until its first active has made one. */
static struct totals namespace_totals(struct view view)
{
    struct key key;
    struct row row;

    if (!sight_get(present(view), TABLE_DIRECTORIES, id_key(&key, ROOT_ID), &row))
        return (struct totals){0};
    struct directory root = directory_get(present(view), ROOT_ID);
    return totals_of(&(struct inode){.type = INODE_DIRECTORY}, &root);
}

static struct subscription_figures survey_subscriptions(const struct node *node, struct view view,
                                                        uint64_t now_ms, struct arena *arena)
{
    struct subscription_figures worst = {0};
    Edit__Subscription *all[MAX_SUBSCRIPTIONS];
    uint64_t last_txid = node_readable_txid(node);
    uint64_t txid = last_txid;
    uint64_t held_txid = last_txid;
    uint64_t heard_ms = now_ms;

    size_t count = subscriptions_get(view, arena, all);
    for (size_t i = 0; i < count; i++) {
        if (all[i]->expired)
            continue;
        worst.live++;
        txid = MIN(txid, all[i]->txid);
        held_txid = MIN(held_txid, subscription_held_txid(all[i]));
        heard_ms = MIN(heard_ms, all[i]->heard_ms);
    }
    worst.expired = count - worst.live;
    worst.lag_txids = last_txid - txid;
    worst.lag_bytes = worst.live > 0 ? editlog_bytes_after(node->storage.log, held_txid) : 0;
    worst.silent_ms = now_ms - heard_ms;
    return worst;
}

static void copy_datanodes(struct figures *figures, const struct node *node, struct view view,
                           struct arena *arena)
{
    figures->datanodes = datanodes_summarize(&(struct call){
        .host = node->host,
        .view = view,
        .cluster_id = node->replica.promise.cluster_id,
        .datanodes = node->datanodes,
        .arena = arena,
    });
    figures->healing = healer_figures(datanodes_healer(node->datanodes));
    figures->blocks = block_counters_get(view).blocks;
}

static void copy_node(struct figures *figures, const struct node *node, struct arena *arena)
{
    struct view view = store_view(node->storage.store, node_readable_txid(node));

    figures->vitals = node_vitals(node);
    figures->now_ms = node->host->wall_ms(node->host);
    figures->started_ms = node->started_wall_ms;
    figures->images[0] = node->storage.images.newest;
    figures->images[1] = node->storage.images.older;
    figures->is_checkpointing = node->checkpointer.phase != CHECKPOINT_IDLE;
    figures->checkpoint_failures = node->checkpointer.failure_count;
    failovers_list(view, arena, &figures->failovers);
    figures->totals = namespace_totals(view);
    figures->subscriptions = survey_subscriptions(node, view, figures->now_ms, arena);
    copy_datanodes(figures, node, view, arena);
}

static void copy_meter(struct figures *figures, const struct meter *meter, struct arena *arena)
{
    size_t size = method_count * sizeof *meter->operations;

    figures->meter = *meter;
    figures->meter.operations = memcpy(arena_alloc(arena, size), meter->operations, size);
    figures->meter.users = NULL;
}

/* Returns false while the user's groups are being looked up. */
static bool copy_users(struct figures *figures, const struct premises *premises, const char *name)
{
    struct host *host = premises->node->host;
    struct cairn_error unknown;
    struct user *user;

    int rc = service_find_user(premises->service, bytes_of_string(name), &user, &unknown);
    figures->is_superuser = rc == 0 && user->is_superuser;
    if (figures->is_superuser)
        figures->user_count = meter_busiest_users(
            service_meter(premises->service), host->now_ms(host), figures->users, BUSIEST_USERS);
    return rc != CALL_WAIT;
}

/* A fault's own message may name a file, so it is left to the log. */
static int check_sound(const struct node *node, struct cairn_error *err)
{
    if (host_has_fault(node->host))
        return error_set(err, CAIRN_UNAVAILABLE, "the node has a fault; its log says which");
    return 0;
}

static bool read_node(struct errand *errand, const struct premises *premises, bool is_late)
{
    struct reading *reading = CONTAINER_OF(errand, struct reading, errand);
    struct arena *arena = &reading->visit->arena;
    struct figures *figures = reading->figures;

    reading->result = check_sound(premises->node, reading->err);
    if (reading->result != 0)
        return true;
    if (figures != NULL) {
        if (!copy_users(figures, premises, reading->visit->user) && !is_late)
            return false;
        copy_node(figures, premises->node, arena);
        copy_meter(figures, service_meter(premises->service), arena);
        figures->trend = *premises->trend;
    }
    reading->status = copy_status(premises->node, arena);
    reading->result = check_sound(premises->node, reading->err);
    return true;
}

int figures_take(struct visit *visit, const struct figures **figures, struct cairn_error *err)
{
    struct figures *taken = ARENA_NEW(&visit->arena, struct figures);
    struct reading reading = {
        .errand.run = read_node, .visit = visit, .figures = taken, .err = err};

    *taken = (struct figures){.failovers = PB__FAILOVERS__INIT};
    TRY(desk_run(visit->desk, &reading.errand, err));
    taken->status = reading.status;
    *figures = taken;
    return reading.result;
}

int figures_take_status(struct visit *visit, const Pb__NodeStatus **status, struct cairn_error *err)
{
    struct reading reading = {.errand.run = read_node, .visit = visit, .err = err};

    TRY(desk_run(visit->desk, &reading.errand, err));
    *status = reading.status;
    return reading.result;
}
