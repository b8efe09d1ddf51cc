#include "tests/fuzz/examples.h"

#include "server/namespace/layout.h"
#include "tests/server/watching.h"
#include "tests/support/scratch.h"

#define UPKEEP_TURNS 8
#define MAX_REQUESTS 32

static Pb__Request *acl_request(struct trial *trial, const char *path,
                                Pb__SetAclRequest__Action action, bool is_default)
{
    Pb__Request *request = PATH_REQUEST(trial, SET_ACL, path);
    Pb__AclEntry *entry = APPEND(trial, request->set_acl, entries, acl_entry);

    request->set_acl->action = action;
    entry->is_default = is_default;
    entry->type = PB__ACL_ENTRY__TYPE__USER;
    entry->name = string_to_pb("ann");
    entry->permissions = 7;
    return request;
}

static Pb__Request *quota_request(struct trial *trial, const char *path, uint64_t limit)
{
    Pb__Request *request = PATH_REQUEST(trial, SET_QUOTA, path);

    request->set_quota->quota = new_message(trial, &pb__quota__descriptor);
    SET_OPTIONAL(request->set_quota->quota, names, limit);
    SET_OPTIONAL(request->set_quota->quota, bytes, 100 * limit);
    return request;
}

static Pb__Request *file_request(struct trial *trial, const char *path, const char *holder)
{
    Pb__Request *request = create_request(trial, path, PARENTS | OVERWRITE);

    request->create->length = 100;
    request->create->content = string_to_pb("blob");
    request->create->holder = string_to_pb(holder);
    return request;
}

static Pb__Request *allow_request(struct trial *trial, const char *path)
{
    Pb__Request *request = PATH_REQUEST(trial, ALLOW_SNAPSHOTS, path);

    request->allow_snapshots->allow = true;
    return request;
}

#define MIRROR_REQUEST(solo, path, action) \
    mirror_request(solo, path, PB__UPDATE_MIRROR_REQUEST__ACTION__##action)

/* The node's own /a stands in for the source's. */
static Pb__Request *mirror_request(struct solo *solo, const char *path,
                                   Pb__UpdateMirrorRequest__Action action)
{
    return pump_request(&(struct pump){.target = solo, .path = path, .source_path = "/a"}, action);
}

/* The list ends with NULL. */
static Pb__Batch *batch_of_all(struct trial *trial, const char *user, Pb__Request *const *requests)
{
    Pb__Batch *batch = new_batch(trial, MAX_REQUESTS);

    batch->user = string_to_pb(user);
    for (; *requests != NULL; requests++)
        batch_add(batch, *requests);
    return batch;
}

#define BATCH(trial, user, ...) batch_of_all(trial, user, (Pb__Request *[]){__VA_ARGS__, NULL})

struct furnished furnished_open(struct trial *trial)
{
    trial->random_state = 0;
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Batch *batch = BATCH(
        trial, "", REQUEST(trial, OPEN_SESSION), file_request(trial, "/a/open", "w"),
        file_request(trial, "/a/b/f", ""), file_request(trial, "/a/c/f", ""),
        file_request(trial, "/t/f", ""), symlink_request(trial, "/a/l", "b", 0),
        chmod_request(trial, "/t", 01777), set_xattr_request(trial, "/a/b/f", "user.x", "1"),
        acl_request(trial, "/a/b", PB__SET_ACL_REQUEST__ACTION__MODIFY, false),
        acl_request(trial, "/a/b", PB__SET_ACL_REQUEST__ACTION__MODIFY, true),
        quota_request(trial, "/a", 16), allow_request(trial, "/a"),
        SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/a", "s"),
        rename_request(trial, "/a/b/f", "/a/b/g", 0), delete_request(trial, "/a/c", RECURSIVE),
        PATH_REQUEST(trial, CREATE_SUBSCRIPTION, "s"), MIRROR_REQUEST(solo, "/m", ATTACH));
    Pb__Reply **replies = solo_send(solo, batch);

    for (size_t i = 0; i < batch->n_requests; i++)
        assert_int_equal(reply_code(replies[i]), CAIRN_OK);
    return (struct furnished){solo, replies[0]->session, replies[1]->written};
}

void furnished_close(const struct furnished *furnished)
{
    solo_close(furnished->solo);
    scratch_destroy(must_strdup(furnished->solo->config->nodes[0].data_dir));
}

static Pb__Batch *entries(struct trial *trial)
{
    return BATCH(trial, "", mkdir_request(trial, "/a/b/d/e", PARENTS),
                 file_request(trial, "/a/b/g", ""), symlink_request(trial, "/t/l", "/a", OVERWRITE),
                 rename_request(trial, "/a/b", "/t/b", 0),
                 rename_request(trial, "/t/l", "/t/f", OVERWRITE),
                 delete_request(trial, "/t", RECURSIVE | PURGE));
}

static Pb__Batch *reads(struct trial *trial)
{
    Pb__Request *find = PATH_REQUEST(trial, FIND, "/");

    find->find->name = string_to_pb("[a-g]*");
    find->find->depth = new_message(trial, &pb__range__descriptor);
    SET_OPTIONAL(find->find->depth, max, 3);
    return BATCH(trial, "ann", stat_request(trial, "/.reserved/.inodes/16386/l"),
                 list_request(trial, "/a", "b", 1), usage_request(trial, "/a"),
                 PATH_REQUEST(trial, GET_ACL, "/a/b"),
                 PATH_REQUEST(trial, GET_XATTRS, "/a/.snapshot/s/b/f"), find);
}

static Pb__Batch *attributes(struct trial *trial)
{
    Pb__Request *change = chmod_request(trial, "/a/b", 0750);
    Pb__Request *remove = PATH_REQUEST(trial, REMOVE_XATTR, "/a/b/g");

    change->set_attributes->attributes->owner = string_to_pb("bob");
    SET_OPTIONAL(change->set_attributes->attributes, mtime_ms, 1);
    remove->remove_xattr->name = string_to_pb("user.x");
    return BATCH(trial, "", change, remove, set_xattr_request(trial, "/a", "trusted.y", "2"),
                 acl_request(trial, "/a/b", PB__SET_ACL_REQUEST__ACTION__REMOVE, true),
                 quota_request(trial, "/t", 2), file_request(trial, "/t/over", ""));
}

static Pb__Batch *leases(struct trial *trial, const Pb__Written *open_file)
{
    Pb__Request *renew = REQUEST(trial, RENEW_LEASE);
    Pb__Request *close = REQUEST(trial, CLOSE);
    Pb__Request *append = PATH_REQUEST(trial, APPEND, "/t/f");

    renew->renew_lease->holder = append->append->holder = string_to_pb("w");
    close->close->inode_id = open_file->inode_id;
    close->close->lease_txid = open_file->txid;
    close->close->length = 200;
    return BATCH(trial, "", renew, close, append, PATH_REQUEST(trial, RECOVER_LEASE, "/t/f"),
                 PATH_REQUEST(trial, TRUNCATE, "/a/b/g"));
}

static Pb__Batch *snapshots(struct trial *trial)
{
    Pb__Request *rename = SNAPSHOT_REQUEST(trial, RENAME_SNAPSHOT, "/a", "s");

    rename->rename_snapshot->new_name = string_to_pb("r");
    return BATCH(trial, "", SNAPSHOT_REQUEST(trial, DIFF_SNAPSHOTS, "/a", "s"),
                 PATH_REQUEST(trial, LIST_SNAPSHOTS, "/a"),
                 list_request(trial, "/a/.snapshot/s/c", "", 0),
                 SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/a", "t"),
                 PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/a/.snapshot/s"), rename,
                 SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/a", "r"));
}

static Pb__Batch *trash(struct trial *trial)
{
    return BATCH(trial, "", REQUEST(trial, LIST_DELETED), PATH_REQUEST(trial, UNDELETE, "/a/c"),
                 delete_request(trial, "/t", RECURSIVE));
}

static Pb__Batch *permissions(struct trial *trial)
{
    return BATCH(trial, "ann", file_request(trial, "/a/b/d/f", ""), mkdir_request(trial, "/t/d", 0),
                 delete_request(trial, "/t/f", 0), delete_request(trial, "/a/b/d", RECURSIVE));
}

static Pb__Batch *transaction(struct trial *trial)
{
    Pb__Request *request = REQUEST(trial, TRANSACT);
    Pb__Condition *condition = new_message(trial, &pb__condition__descriptor);

    condition->path = string_to_pb("/t/d");
    condition->test = PB__CONDITION__TEST__EXISTS;
    add_step(trial, request, mkdir_request(trial, "/t/d", 0));
    add_step(trial, request, rename_request(trial, "/a/b", "/t/d/b", 0));
    add_step(trial, request, delete_request(trial, "/t/d/b", RECURSIVE));
    *PUSH(trial, request->transact, steps) = condition_step(trial, condition);
    return BATCH(trial, "", request);
}

static Pb__Batch *in_session(struct trial *trial, const Pb__Session *session)
{
    static const uint64_t sequences[] = {1, 2, 1};
    Pb__Request *close = REQUEST(trial, CLOSE_SESSION);
    Pb__Batch *batch = BATCH(trial, "", mkdir_request(trial, "/s", 0),
                             delete_request(trial, "/s", 0), mkdir_request(trial, "/s", 0), close);

    close->close_session->id = batch->session = session->id;
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        batch->requests[i]->sequence = sequences[i];
    return batch;
}

static Pb__Batch *admin(struct trial *trial)
{
    return BATCH(trial, "", REQUEST(trial, STATUS), REQUEST(trial, FORMAT),
                 REQUEST(trial, CHECKPOINT), REQUEST(trial, FETCH_IMAGE), REQUEST(trial, DIGEST),
                 REQUEST(trial, FAILOVER));
}

static Pb__Batch *datanodes(struct trial *trial)
{
    Pb__Request *report = REQUEST(trial, REPORT_BAD_REPLICAS);
    Pb__Request *bandwidth = REQUEST(trial, SET_BALANCER_BANDWIDTH);

    APPEND(trial, report->report_bad_replicas, replicas, bad_replica)->datanode = string_to_pb("d");
    bandwidth->set_balancer_bandwidth->bytes_per_second = MIB;
    return BATCH(
        trial, "", REQUEST(trial, LIST_DATANODES), PATH_REQUEST(trial, DECOMMISSION, "d:1"),
        REQUEST(trial, AGREE_TO_DELETE), report, bandwidth, PATH_REQUEST(trial, CHECK_BLOCKS, "/"),
        PATH_REQUEST(trial, LIST_MISSING_BLOCKS, "/"), PATH_REQUEST(trial, LIST_OPEN_FILES, "/"));
}

static Pb__Batch *members(struct trial *trial)
{
    Pb__Request *add = PATH_REQUEST(trial, ADD_MEMBER, "n4");
    Pb__Request *drain = PATH_REQUEST(trial, SET_MAINTENANCE, "n4");
    Pb__Request *freeze = REQUEST(trial, SET_READ_ONLY);

    add->add_member->address = string_to_pb("n4.invalid:1");
    add->add_member->peer_address = string_to_pb("[fd00::4]:2");
    add->add_member->replaces = string_to_pb("n1");
    drain->set_maintenance->on = freeze->set_read_only->on = true;
    return BATCH(trial, "", add, drain, freeze, REQUEST(trial, HISTORY), REQUEST(trial, HEALTH),
                 PATH_REQUEST(trial, REMOVE_MEMBER, "n4"));
}

static Pb__Request *detailed_watch(struct trial *trial, const char *path)
{
    Pb__Request *request = watch_request(trial, path, 0);

    request->watch->details = true;
    return request;
}

static Pb__Batch *feeds(struct trial *trial)
{
    Pb__Request *filtered = watch_request(trial, "/", 0);
    Pb__Request *audit = detailed_watch(trial, "/a");

    filtered->watch->once = audit->watch->audit = true;
    filtered->watch->name = string_to_pb("[a-f]*");
    filtered->watch->skip_origin = string_to_pb(SOURCE_CLUSTER);
    *PUSH(trial, filtered->watch, kinds) = PB__EVENT__KIND__UPDATE;
    *PUSH(trial, filtered->watch, fields) = PB__EVENT__FIELD__MODE;
    audit->watch->from->txid = 6;
    audit->watch->from->owed_txid = 5;
    return BATCH(trial, "", filtered, audit, REQUEST(trial, READ_LOG));
}

static Pb__Batch *subscriptions(struct trial *trial)
{
    Pb__Request *create = PATH_REQUEST(trial, CREATE_SUBSCRIPTION, "t");
    Pb__Request *advance = PATH_REQUEST(trial, ADVANCE_SUBSCRIPTION, "t");
    Pb__Request *restart = PATH_REQUEST(trial, ADVANCE_SUBSCRIPTION, "s");

    create->create_subscription->user = string_to_pb("ann");
    create->create_subscription->from = position_at(trial, 3);
    advance->advance_subscription->position = position_at(trial, 5);
    create->create_subscription->initial = restart->advance_subscription->restart = true;
    return BATCH(trial, "", create, advance, restart, REQUEST(trial, LIST_SUBSCRIPTIONS),
                 PATH_REQUEST(trial, DROP_SUBSCRIPTION, "s"));
}

/* A tree's history, and then a listing of it that finds an entry too many and one too few. */
static Pb__Batch *mirrors(struct solo *solo)
{
    struct trial *trial = solo->trial;
    Pb__Request *changes = MIRROR_REQUEST(solo, "/m", APPLY);
    Pb__Request *audit = MIRROR_REQUEST(solo, "/m", APPLY);
    Pb__Request *promote = MIRROR_REQUEST(solo, "/n", PROMOTE);
    Pb__Request *watch = detailed_watch(trial, "/a");

    changes->update_mirror->changes = watching_all(solo, "", watch);
    watch->watch->from = NULL;
    watch->watch->initial = promote->update_mirror->force = true;
    Pb__Changes *listing = audit->update_mirror->changes = watching_all(solo, "", watch);
    listing->is_audit = true;
    listing->events[listing->n_events - 2]->after->name = string_to_pb("/a/z");
    return BATCH(trial, "", changes, audit, REQUEST(trial, LIST_MIRRORS),
                 MIRROR_REQUEST(solo, "/n", ATTACH), MIRROR_REQUEST(solo, "/n", DETACH), promote);
}

Pb__Batch *example_watch(struct trial *trial, const char *user, const char *path)
{
    return BATCH(trial, user, detailed_watch(trial, path));
}

Pb__Batch *example_log_reader(struct trial *trial)
{
    Pb__Request *request = REQUEST(trial, READ_LOG);

    request->read_log->follow = true;
    return BATCH(trial, "", request);
}

Pb__Batch *example_batch(const struct furnished *furnished, size_t index)
{
    struct trial *trial = furnished->solo->trial;
    Pb__Batch *const batches[EXAMPLE_COUNT] = {
        entries(trial),
        [EXAMPLE_OF_READS] = reads(trial),
        attributes(trial),
        leases(trial, furnished->open_file),
        snapshots(trial),
        trash(trial),
        permissions(trial),
        transaction(trial),
        in_session(trial, furnished->session),
        feeds(trial),
        subscriptions(trial),
        mirrors(furnished->solo),
        admin(trial),
        datanodes(trial),
        [EXAMPLE_OF_MEMBERS] = members(trial),
    };

    return batches[index];
}

struct scribe *furnish_with_blocks(struct solo *solo)
{
    struct depot *depot = depot_open_beside(solo);
    struct trial *trial = solo->trial;

    depot_put(depot, "/k/paged", trial_repeat(trial, "x", PAGE_BLOCKS * DEPOT_BLOCK_SIZE + 2));
    depot_put(depot, "/k/short", "abcdef");
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/k", "s"));
    struct scribe *scribe = scribe_open(depot, layout_request(trial, "/k/open", 2, "w"));
    (void)scribe_write(scribe, "ab");
    (void)scribe_complete_request(scribe); /* Its block is reported, and the file stays open. */
    return scribe;
}

/* No DataNode acts during a batch, so an example can name the next id and stamp. */
static struct block_counters counters_of(const struct scribe *scribe)
{
    return block_counters_get(store_tip(scribe->depot->solo->node.node->storage.store));
}

static Pb__Batch *writing(struct scribe *scribe)
{
    struct trial *trial = scribe->depot->trial;
    Pb__Request *add = scribe_add_request(scribe);

    *PUSH(trial, add->add_block, excluded) = string_to_pb("dn1");
    *PUSH(trial, add->add_block, favoured) = string_to_pb("dn:2");
    add->add_block->client_ip = string_to_pb("127.0.0.1");
    return BATCH(trial, "", scribe_sync_request(scribe), add,
                 scribe_abandon_request(scribe, counters_of(scribe).last_id + 1),
                 scribe_complete_request(scribe), layout_request(trial, "/k/new", 3, "w"),
                 reopen_request(trial, "/k/short", "w"));
}

static Pb__Batch *mending(struct scribe *scribe)
{
    struct trial *trial = scribe->depot->trial;
    Pb__Request *extend = REQUEST(trial, EXTEND_PIPELINE);

    extend->extend_pipeline->writer = scribe->writer;
    extend->extend_pipeline->block = scribe->last;
    extend->extend_pipeline->count = 1;
    *PUSH(trial, extend->extend_pipeline, existing) = string_to_pb("dn1");
    return BATCH(trial, "", extend, scribe_stamp_request(scribe),
                 scribe_update_request(scribe, counters_of(scribe).last_stamp + 1));
}

static Pb__Batch *recovering(struct scribe *scribe)
{
    struct trial *trial = scribe->depot->trial;
    Pb__Request *recover = PATH_REQUEST(trial, RECOVER_LEASE, "/k/open");
    Pb__Request *end = REQUEST(trial, END_RECOVERY);
    Pb__Block *outcome = end->end_recovery->block = new_message(trial, &pb__block__descriptor);

    recover->recover_lease->force = true;
    *outcome = *scribe->last;
    outcome->stamp = counters_of(scribe).last_stamp + 1;
    return BATCH(trial, "", recover, end, truncate_request(trial, "/k/open", 1));
}

static Pb__Batch *reshaping(struct trial *trial)
{
    Pb__Request *concat = PATH_REQUEST(trial, CONCAT, "/k/short");
    Pb__Request *replicate = PATH_REQUEST(trial, SET_REPLICATION, "/k/short");

    *PUSH(trial, concat->concat, sources) = string_to_pb("/k/paged");
    replicate->set_replication->replication = 2;
    return BATCH(trial, "", concat, replicate, truncate_request(trial, "/k/short", 9),
                 PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/k/.snapshot/s/paged"),
                 SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/k", "s"),
                 delete_request(trial, "/k", RECURSIVE));
}

static Pb__Batch *locating(struct scribe *scribe)
{
    struct trial *trial = scribe->depot->trial;
    Pb__Request *stat = stat_request(trial, "/k/paged");
    Pb__Request *list = list_request(trial, "/k", "", 0);
    Pb__Request *report = REQUEST(trial, REPORT_BAD_REPLICAS);
    Pb__BadReplica *bad = APPEND(trial, report->report_bad_replicas, replicas, bad_replica);

    stat->stat->locate = list->list->locate = new_message(trial, &pb__locate__descriptor);
    stat->stat->locate->offset = 1;
    stat->stat->locate->length = 2 * DEPOT_BLOCK_SIZE;
    stat->stat->locate->client_ip = string_to_pb("127.0.0.1");
    bad->block_id = scribe->depot->first_id;
    bad->stamp = depot_find(scribe->depot, bad->block_id)->stamp;
    bad->datanode = string_to_pb("dn1");
    return BATCH(trial, "", report, PATH_REQUEST(trial, DECOMMISSION, "dn2"), stat, list,
                 PATH_REQUEST(trial, CHECK_BLOCKS, "/"));
}

Pb__Batch *example_of_blocks(struct scribe *scribe, size_t index)
{
    Pb__Batch *const batches[BLOCK_EXAMPLE_COUNT] = {
        writing(scribe),  mending(scribe), recovering(scribe), reshaping(scribe->depot->trial),
        locating(scribe),
    };

    return batches[index];
}

void solo_pass_time(struct solo *solo, uint64_t duration_ms)
{
    if (duration_ms == 0)
        return;
    solo->node.host.now_ms += duration_ms;
    solo->node.host.wall_ms += duration_ms;
    solo_idle(solo, UPKEEP_TURNS);
}

void solo_check_replay(struct solo *solo)
{
    uint64_t txid = solo_txid(solo);
    uint64_t digest = solo_digest(solo);
    uint64_t replayed;

    solo_rebuild_store(solo);
    assert_true(store_digest_at(solo->node.node->storage.store, txid, &replayed));
    assert_int_equal(replayed, digest);
}
