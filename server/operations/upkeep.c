#include "server/operations/upkeep.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/message.h"
#include "server/namespace/sessions.h"
#include "server/namespace/tables.h"
#include "server/namespace/trash.h"
#include "server/operations/recovery.h"
#include "server/operations/sessions.h"
#include "server/operations/subscriptions.h"
#include "server/operations/writers.h"

/* A slice takes under half a millisecond, so upkeep leaves clients most of the loop. */
#define SLICE_ROWS 300
#define SLICE_LOOKS 100
#define BUSY_PAUSE_MS 2
#define IDLE_PAUSE_MS 200
#define SESSIONS_PAUSE_MS 10000
#define SUBSCRIPTIONS_PAUSE_MS 1000
#define RECEIPTS_PAUSE_MS 30000
#define LEASES_PAUSE_MS 10000

static struct view tip_of(const struct upkeep *upkeep)
{
    return store_tip(upkeep->draft->namespace->store);
}

/* Returns the edit's time. */
static uint64_t begin_edit(struct upkeep *upkeep)
{
    draft_begin_edit(upkeep->draft, bytes_of(NULL, 0), upkeep->host->wall_ms(upkeep->host));
    return upkeep->draft->time_ms;
}

/* DataNodes know a pool's directory by the shape of its name, which has an address in it. */
static void add_pool(struct upkeep *upkeep)
{
    Edit__Change change = EDIT__CHANGE__INIT;
    Edit__Pool pool = EDIT__POOL__INIT;
    char cluster_id[sizeof "CID-" + UUID_STR_LEN] = "CID-";
    char id[POOL_NAME_MAX_SIZE];
    uuid_t chance;

    upkeep->host->new_uuid(upkeep->host, chance);
    uuid_unparse_lower(chance, cluster_id + strlen(cluster_id));
    pool.namespace_id = 1 + key_hash(TABLE_CLUSTER, bytes_of(chance, sizeof chance)) % INT32_MAX;
    pool.created_ms = upkeep->draft->time_ms;
    (void)snprintf(id, sizeof id, "BP-%" PRIu64 "-0.0.0.0-%" PRIu64, pool.namespace_id,
                   pool.created_ms);
    pool.cluster_id = string_to_pb(cluster_id);
    pool.id = string_to_pb(id);
    change.kind = EDIT__KIND__SET_POOL;
    change.pool = &pool;
    draft_add(upkeep->draft, &change);
}

void upkeep_begin(struct upkeep *upkeep, struct draft *draft, struct host *host,
                  const struct config *config, const struct editlog *log,
                  struct datanodes *datanodes, const char *superuser)
{
    Edit__Change change = EDIT__CHANGE__INIT;

    *upkeep = (struct upkeep){
        .draft = draft, .host = host, .config = config, .log = log, .datanodes = datanodes};
    upkeep->active_since_ms = begin_edit(upkeep);
    if (draft->namespace->last_inode_id != 0)
        return;
    struct access access = {.owner = bytes_of_string(superuser),
                            .group = bytes_of_string(config->superuser_group),
                            .mode = 0755};
    struct step root = {
        .inode = {.id = ROOT_ID, .type = INODE_DIRECTORY, .mtime_ms = draft->time_ms}};
    Edit__Entry entry = draft_entry(draft, &root, 0, &root, &access);
    change.after = &entry;
    draft_add(draft, &change);
    add_pool(upkeep);
}

void upkeep_excuse_writers(struct upkeep *upkeep)
{
    upkeep->active_since_ms = upkeep->host->wall_ms(upkeep->host);
}

static void clean_up(struct upkeep *upkeep, Edit__Kind kind, uint64_t id)
{
    Edit__Reclaim reclaim = EDIT__RECLAIM__INIT;
    Edit__Change change = EDIT__CHANGE__INIT;

    reclaim.id = id;
    reclaim.count = SLICE_ROWS;
    change.kind = kind;
    change.reclaim = &reclaim;
    begin_edit(upkeep);
    draft_add(upkeep->draft, &change);
}

/* Each chore returns how long to wait before its next slice. */

/* Goes round a table of work by id, so as not to step again over the rows that it has deleted. */
static uint64_t work_off(struct upkeep *upkeep, enum table table, Edit__Kind kind,
                         uint64_t *from_id)
{
    if (!find_id(tip_of(upkeep), table, from_id, NULL)) {
        bool looked_at_all = *from_id == 0;
        *from_id = 0;
        return looked_at_all ? IDLE_PAUSE_MS : BUSY_PAUSE_MS;
    }
    clean_up(upkeep, kind, *from_id);
    return BUSY_PAUSE_MS;
}

static uint64_t reclaim_trees(struct upkeep *upkeep)
{
    return work_off(upkeep, TABLE_DETACHED, EDIT__KIND__RECLAIM, &upkeep->reclaim_from_id);
}

static uint64_t release_history(struct upkeep *upkeep)
{
    return work_off(upkeep, TABLE_DROPPED, EDIT__KIND__RELEASE_HISTORY, &upkeep->release_from_txid);
}

static uint64_t sweep_pages(struct upkeep *upkeep)
{
    return work_off(upkeep, TABLE_LOOSE_PAGES, EDIT__KIND__SWEEP_PAGES, &upkeep->sweep_from_id);
}

static uint64_t expire_trash(struct upkeep *upkeep)
{
    struct bytes cursor = {0};
    struct trash trash;

    for (int i = 0; i < SLICE_LOOKS && !draft_is_full(upkeep->draft); i++) {
        if (!trash_next(tip_of(upkeep), ANY_USER, &cursor, &trash) ||
            trash.expires_ms > begin_edit(upkeep))
            return IDLE_PAUSE_MS;
        clean_up(upkeep, EDIT__KIND__EXPIRE_TRASH, trash.inode.id);
    }
    return BUSY_PAUSE_MS;
}

static void expire_lease(struct upkeep *upkeep, uint64_t inode_id)
{
    struct user overseer = {.is_superuser = true};
    struct arena arena = {0};
    struct cairn_error err;
    struct call call = {.user = &overseer,
                        .host = upkeep->host,
                        .config = upkeep->config,
                        .namespace = upkeep->draft->namespace,
                        .cache = upkeep->draft->namespace->cache,
                        .datanodes = upkeep->datanodes,
                        .view = tip_of(upkeep),
                        .draft = upkeep->draft,
                        .arena = &arena,
                        .err = &err};

    writer_expire(&call, inode_id);
    arena_free(&arena);
}

static uint64_t expire_leases(struct upkeep *upkeep)
{
    uint64_t limit_ms = upkeep->config->writer_hard_limit_ms;
    struct lease lease;

    for (int i = 0; i < SLICE_LOOKS && !draft_is_full(upkeep->draft);
         i++, upkeep->lease_from_id++) {
        if (!lease_find(tip_of(upkeep), &upkeep->lease_from_id, &lease)) {
            upkeep->lease_from_id = 0;
            return MIN(limit_ms / 10, LEASES_PAUSE_MS);
        }
        if (writer_is_overdue(tip_of(upkeep), &lease, upkeep->active_since_ms, begin_edit(upkeep),
                              lease_is_for_recovery(&lease) ? 0 : limit_ms))
            expire_lease(upkeep, upkeep->lease_from_id);
    }
    return BUSY_PAUSE_MS;
}

static uint64_t expire_sessions(struct upkeep *upkeep)
{
    struct session session;

    for (int i = 0; i < SLICE_LOOKS && !draft_is_full(upkeep->draft); i++) {
        if (!session_next(tip_of(upkeep), upkeep->last_session, &session)) {
            uuid_clear(upkeep->last_session);
            return SESSIONS_PAUSE_MS;
        }
        if (begin_edit(upkeep) >= session.last_used_ms + SESSION_IDLE_MS)
            plan_session_change(upkeep->draft, EDIT__KIND__CLOSE_SESSION, upkeep->last_session,
                                NULL);
    }
    return BUSY_PAUSE_MS;
}

/* However long there has been no active, the clients that were waiting for one get time to retry.
 */
static uint64_t expire_receipts(struct upkeep *upkeep)
{
    struct receipt_cursor from = upkeep->receipts;
    uint64_t now_ms = begin_edit(upkeep);

    if (now_ms < upkeep->active_since_ms + RECEIPT_KEEP_MS / 5)
        return RECEIPTS_PAUSE_MS;
    if (receipts_look(tip_of(upkeep), &upkeep->receipts, now_ms))
        plan_receipt_change(upkeep->draft, EDIT__KIND__SWEEP_RECEIPTS,
                            bytes_of(from.key.data, from.size), bytes_of(NULL, 0));
    return upkeep->receipts.size > 0 ? BUSY_PAUSE_MS : RECEIPTS_PAUSE_MS;
}

static uint64_t expire_subscriptions(struct upkeep *upkeep)
{
    subscriptions_expire(upkeep->draft, upkeep->config, upkeep->log, begin_edit(upkeep));
    return SUBSCRIPTIONS_PAUSE_MS;
}

void upkeep_step(struct upkeep *upkeep, bool is_frozen)
{
    static uint64_t (*const chores[CHORE_COUNT])(struct upkeep *) = {
        reclaim_trees, release_history, sweep_pages,     expire_trash,
        expire_leases, expire_sessions, expire_receipts, expire_subscriptions,
    };
    uint64_t now_ms = upkeep->host->now_ms(upkeep->host);

    if (is_frozen)
        upkeep_excuse_writers(upkeep);
    for (size_t i = 0; i < CHORE_COUNT; i++)
        if (now_ms >= upkeep->due_ms[i] &&
            !(is_frozen && (chores[i] == expire_trash || chores[i] == expire_leases)))
            upkeep->due_ms[i] = now_ms + chores[i](upkeep);
}
