/* The namespace's features through libcairn, across failovers, images and restarts. */
#include "tests/cluster/calls.h"
#include "tests/cluster/cluster.h"

/* Each feature lives in a directory of its own. */
struct world {
    struct cairn *root; /* The superuser. */
    struct cairn *ann;  /* She owns /home. */
    struct cairn *bob;
    struct cairn_written lease;
    uint64_t deleted_id;
};

static struct cairn *open_as(const struct cluster *cluster, const char *user)
{
    struct cairn *client;
    struct cairn_error err;

    assert_ok(
        cairn_open(&(struct cairn_options){.config = cluster->config, .user = user}, &client, &err),
        &err);
    return client;
}

static struct cairn_inode look_at(struct cairn *client, const char *path)
{
    struct cairn_inode *inode;

    must_call(client, stat, &inode, .path = path);
    struct cairn_inode numbers = {.id = inode->id,
                                  .length = inode->length,
                                  .has_acl = inode->has_acl,
                                  .is_open = inode->is_open};
    cairn_free(inode);
    return numbers;
}

/* Permissions and ACLs */

static void build_access(struct world *world)
{
    const struct cairn_acl_entry entries[] = {{false, CAIRN_ACL_USER, "bob", 5},
                                              {true, CAIRN_ACL_USER, "bob", 7}};
    struct cairn_attributes private = {.has_mode = true, .mode = 0700};

    must_call(world->ann, mkdir, NULL, .path = "/home/private", .attributes = private);
    must_call(world->ann, mkdir, NULL, .path = "/home/shared", .attributes = private);
    must_call(world->ann, set_acl, NULL, "/home/shared", CAIRN_ACL_MODIFY, entries, 2);
    must_call(world->ann, mkdir, NULL, .path = "/home/shared/inherits");
}

static void check_access(struct world *world)
{
    struct cairn_acl *acl;

    assert_stat(world->bob, "/home/private/x", CAIRN_DENIED);
    expect_call(CAIRN_DENIED, world->bob, mkdir, NULL, .path = "/home/shared/x");
    must_call(world->bob, create, NULL, .path = "/home/shared/inherits/x", .overwrite = true);
    must_call(world->bob, get_acl, &acl, "/home/shared");
    assert_int_equal(acl->count, 10);
    assert_string_equal(acl->entries[1].name, "bob");
    cairn_free(acl);
}

/* Extended attributes and quotas */

static void build_limits(struct world *world)
{
    must_call(world->ann, create, NULL, .path = "/home/small/f", .parents = true, .length = 90);
    must_call(world->ann, set_xattr, NULL, .path = "/home/small/f", .name = "user.k",
              .value = "a\0b", .size = 3);
    must_call(world->root, set_quota, NULL, .path = "/home/small", .quota = {true, true, 3, 100});
}

static void check_limits(struct world *world)
{
    struct cairn_xattrs *xattrs;
    struct cairn_totals totals;

    must_call(world->bob, get_xattrs, &xattrs, .path = "/home/small/f");
    assert_true(xattrs->count == 1 && xattrs->xattrs[0].size == 3);
    assert_memory_equal(xattrs->xattrs[0].value, "a\0b", 3);
    cairn_free(xattrs);

    expect_call(CAIRN_QUOTA_EXCEEDED, world->ann, create, NULL, .path = "/home/small/g",
                .length = 11);
    expect_call(CAIRN_QUOTA_EXCEEDED, world->ann, mkdir, NULL, .path = "/home/small/a/b",
                .parents = true);
    must_call(world->ann, usage, &totals, "/home/small");
    assert_true(totals.bytes == 90 && totals.quota.names == 3 && totals.quota.bytes == 100);
}

/* Leases */

static void build_leases(struct world *world)
{
    must_call(world->ann, create, &world->lease, .path = "/home/opened", .holder = "writer");
    must_call(world->ann, rename, NULL, .source = "/home/opened", .destination = "/home/open");
}

static void check_leases(struct world *world)
{
    assert_true(look_at(world->ann, "/home/open").is_open);
    must_call(world->ann, renew_lease, NULL, "writer");
    expect_call(CAIRN_LEASE_HELD, world->ann, append, NULL, "/home/open", "rival");
}

/* Snapshots */

static void build_snapshots(struct world *world)
{
    must_call(world->ann, create, NULL, .path = "/home/t/d/kept", .parents = true, .length = 7);
    must_call(world->ann, create, NULL, .path = "/home/t/moved");
    must_call(world->root, allow_snapshots, NULL, "/home/t", true);
    must_call(world->ann, create_snapshot, NULL, "/home/t", "first");
    must_call(world->ann, rename_snapshot, NULL, "/home/t", "first", "s");
    must_call(world->ann, delete, NULL, .path = "/home/t/d", .recursive = true, .purge = true);
    must_call(world->ann, rename, NULL, .source = "/home/t/moved", .destination = "/home/t/here");
}

static bool count_kinds(void *context, const struct cairn_differences *page)
{
    unsigned *counts = context;

    for (size_t i = 0; i < page->count; i++)
        counts[page->differences[i].kind]++;
    return true;
}

static void check_snapshots(struct world *world)
{
    struct cairn_diff_snapshots_request diff = {.path = "/home/t", .from = "s"};
    unsigned counts[CAIRN_RENAMED + 1] = {0};
    struct cairn_snapshots *snapshots;
    struct cairn_error err;

    assert_int_equal(look_at(world->bob, "/home/t/.snapshot/s/d/kept").length, 7);
    assert_ok(cairn_diff_snapshots(world->ann, &diff, counts, count_kinds, &err), &err);
    assert_true(counts[CAIRN_CREATED] == 0 && counts[CAIRN_DELETED] == 1 &&
                counts[CAIRN_RENAMED] == 1);
    must_call(world->ann, create_snapshot, NULL, "/home/t", "passing");
    must_call(world->ann, delete_snapshot, NULL, "/home/t", "passing");
    must_call(world->ann, list_snapshots, &snapshots, .path = "/home/t");
    assert_int_equal(snapshots->count, 1);
    cairn_free(snapshots);
}

/* Transactions and undelete */

static void build_deleted(struct world *world)
{
    const struct cairn_step steps[] = {
        {CAIRN_STEP_CREATE, .create = {.path = "/home/job/d/f", .parents = true}},
        {CAIRN_STEP_RENAME, .rename = {.source = "/home/job", .destination = "/home/gone"}},
        {CAIRN_STEP_DELETE, .remove = {.path = "/home/gone", .recursive = true}},
    };
    struct cairn_written written;

    must_call(world->ann, transact, &written, steps, COUNT_OF(steps));
    world->deleted_id = written.inode_id;
}

static void check_deleted(struct world *world)
{
    const struct cairn_step steps[] = {
        {CAIRN_STEP_UNDELETE, .undelete.path = "/home/gone"},
        {CAIRN_STEP_CONDITION, .condition = {.path = "/home/gone/d/f", .test = CAIRN_IF_ABSENT}},
    };
    struct cairn_deleted_trees *deleted;
    struct cairn_error err;

    assert_int_equal(CALL(world->ann, &err, transact, NULL, steps, COUNT_OF(steps)),
                     CAIRN_CONDITION_FAILED);
    assert_int_equal(err.step, 2);
    assert_stat(world->ann, "/home/gone", CAIRN_NOT_FOUND);
    must_call(world->ann, list_deleted, &deleted, {0});
    assert_true(deleted->count == 1 && deleted->trees[0].inode_id == world->deleted_id);
    cairn_free(deleted);
}

/* All together */

static void check_all(struct world *world)
{
    check_access(world);
    check_limits(world);
    check_leases(world);
    check_snapshots(world);
    check_deleted(world);
}

/* What can be done only once. */
static void use_up(struct world *world)
{
    must_call(world->ann, close_file, NULL, world->lease.inode_id, world->lease.txid, 9, "s3://f");
    must_call(world->ann, truncate, NULL, .path = "/home/open", .length = 4);
    assert_int_equal(look_at(world->ann, "/home/open").length, 4);
    must_call(world->ann, undelete, NULL, .path = "/home/gone");
    assert_int_equal(look_at(world->ann, "/home/gone").id, world->deleted_id);
    assert_stat(world->ann, "/home/gone/d/f", CAIRN_OK);
    must_call(world->ann, restore_snapshot, NULL, "/home/t/.snapshot/s");
    assert_int_equal(look_at(world->ann, "/home/t/d/kept").length, 7);
    assert_stat(world->ann, "/home/t/here", CAIRN_NOT_FOUND);
}

static void every_feature_survives_a_failover_an_image_and_a_restart(struct cluster *cluster)
{
    struct node *first = cluster_start(cluster, 3);
    struct world world = {
        .root = cluster->client, .ann = open_as(cluster, "ann"), .bob = open_as(cluster, "bob")};
    struct cairn_report *report;
    struct cairn_node_status *status;
    struct cairn_error err;

    must_call(world.root, mkdir, NULL, .path = "/home", .attributes.owner = "ann");
    build_access(&world);
    build_limits(&world);
    build_leases(&world);
    build_snapshots(&world);
    build_deleted(&world);
    check_all(&world);

    node_kill(first);
    check_all(&world);

    /* The wiped node learns everything from an image, and then serves. */
    node_wipe(first);
    node_start(first);
    (void)cluster_settle(cluster);
    assert_ok(cairn_cluster_failover(world.root, first->id, &status, &err), &err);
    cairn_free(status);
    check_all(&world);

    assert_ok(cairn_cluster_checkpoint(world.root, NULL, &report, &err), &err);
    cairn_free(report);
    FOR_EACH_NODE (node, cluster)
        node_kill(node);
    FOR_EACH_NODE (node, cluster)
        node_start(node);
    check_all(&world);
    use_up(&world);
    cluster_verify(cluster);
    cairn_close(world.ann);
    cairn_close(world.bob);
}

static void a_dead_writers_lease_ends_even_across_a_failover(struct cluster *cluster)
{
    struct cairn_written lease;

    cluster->settings = "[namespace]\nwriter_soft_limit = 500ms\nwriter_hard_limit = 1s\n";
    struct node *active = cluster_start(cluster, 3);
    must_call(cluster->client, create, &lease, .path = "/f", .length = 3, .holder = "dead");
    node_kill(active);

    AWAIT(!look_at(cluster->client, "/f").is_open);
    expect_call(CAIRN_LEASE_EXPIRED, cluster->client, renew_lease, NULL, "dead");
    expect_call(CAIRN_LEASE_EXPIRED, cluster->client, close_file, NULL, lease.inode_id, lease.txid,
                9, NULL);
    assert_int_equal(look_at(cluster->client, "/f").length, 3);
}

static void a_silent_writer_is_displaced_and_cannot_close(struct cluster *cluster)
{
    struct cairn_written first;
    struct cairn_written second;
    struct cairn_error err;

    cluster->settings = "[namespace]\nwriter_soft_limit = 200ms\n";
    (void)cluster_start(cluster, 1);
    must_call(cluster->client, create, &first, .path = "/f", .length = 3, .holder = "silent");
    AWAIT(CALL(cluster->client, &err, append, &second, "/f", "next") != CAIRN_LEASE_HELD);
    assert_ok(err.code, &err);
    assert_int_equal(second.length, 3);
    expect_call(CAIRN_LEASE_EXPIRED, cluster->client, close_file, NULL, first.inode_id, first.txid,
                9, NULL);

    must_call(cluster->client, recover_lease, NULL, .path = "/f");
    expect_call(CAIRN_LEASE_EXPIRED, cluster->client, close_file, NULL, second.inode_id,
                second.txid, 9, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(every_feature_survives_a_failover_an_image_and_a_restart),
        CLUSTER_TEST(a_dead_writers_lease_ends_even_across_a_failover),
        CLUSTER_TEST(a_silent_writer_is_displaced_and_cannot_close),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
