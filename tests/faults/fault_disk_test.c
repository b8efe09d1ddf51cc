/* Disks that fill up, and then have room again. */
#include "tests/cluster/calls.h"
#include "tests/faults/blows.h"
#include "tests/faults/disk.h"

#define SMALL_SEGMENTS "[checkpoint]\nsegment_size = 1MiB\n"
#define MANY_READS 100

static struct node *start_on_disks(struct ordeal *ordeal, size_t count, enum filesystem filesystem)
{
    ordeal->cluster.settings = SMALL_SEGMENTS LONG_LEASE;
    disks_mount(ordeal, count, filesystem);
    return ordeal_start(ordeal, count);
}

static void fill(const struct node *node)
{
    disk_fill(node, 0);
    AWAIT(node_status(node).disk_is_full);
}

/* Nothing is restarted, and nobody is told. */
static void make_room(const struct node *node)
{
    disk_clear(node);
    AWAIT(!node_status(node).disk_is_full);
}

/* Writes a new file of some size, which must either succeed or be refused for want of space. */
static bool is_refused(struct cairn *client)
{
    static char content[2 * KIB];
    struct cairn_error err;
    char path[32];

    memset(content, 'x', sizeof content - 1);
    (void)snprintf(path, sizeof path, "/%ju", (uintmax_t)clock_now_ns());
    int code = CALL(client, &err, create, NULL, path, .content = content);

    if (code != CAIRN_OK && code != CAIRN_NO_SPACE)
        fail_msg("a write gave %s: %s", cairn_code_name(code), err.message);
    assert_stat(client, path, code == CAIRN_OK ? CAIRN_OK : CAIRN_NOT_FOUND);
    return code == CAIRN_NO_SPACE;
}

static void await_only_reads(struct ordeal *ordeal)
{
    AWAIT(is_refused(ordeal->cluster.client));
    history_await_reads(ordeal->history, MANY_READS);
    expect_output(&ordeal->cluster.shell,
                  "! cairn fs mkdir /refused 2>refusal; grep -Eq 'full|space' refusal", "");
    assert_stat(ordeal->cluster.client, "/refused", CAIRN_NOT_FOUND);
}

static void a_full_standby_stops_nobody_and_catches_up_later(struct ordeal *ordeal)
{
    struct node *standby = node_next(start_on_disks(ordeal, 3, TMPFS));

    fill(standby);
    for (int i = 0; i < 1500; i++) /* More than the segments that it has can hold. */
        assert_false(is_refused(ordeal->cluster.client));
    ordeal_await_service(ordeal);

    node_kill(standby);
    node_start(standby);
    AWAIT(node_status(standby).disk_is_full);
    ordeal_await_service(ordeal);
    make_room(standby);
}

static void a_full_active_hands_over(struct ordeal *ordeal)
{
    struct node *old = start_on_disks(ordeal, 3, TMPFS);
    uint64_t epoch = node_status(old).epoch;

    fill(old);
    assert_ptr_not_equal(ordeal_await_failover(ordeal, epoch), old);
    assert_false(is_refused(ordeal->cluster.client));
    make_room(old);
}

static void writes_are_refused_until_a_majority_has_room(struct ordeal *ordeal)
{
    struct node *first = node_next(start_on_disks(ordeal, 3, TMPFS));
    struct node *second = node_next(first);

    fill(first);
    fill(second);
    await_only_reads(ordeal);
    make_room(first);
    ordeal_await_service(ordeal);
    make_room(second);
}

static void fill_every_disk(struct ordeal *ordeal, size_t count, enum filesystem filesystem)
{
    struct node *active = start_on_disks(ordeal, count, filesystem);

    FOR_EACH_NODE (node, &ordeal->cluster)
        fill(node);
    await_only_reads(ordeal);
    restart_all(active);
    await_only_reads(ordeal);
    FOR_EACH_NODE (node, &ordeal->cluster)
        make_room(node);
}

static void a_full_cluster_serves_reads_restarts_and_recovers(struct ordeal *ordeal)
{
    fill_every_disk(ordeal, 3, TMPFS);
}

static void a_full_cluster_serves_reads_restarts_and_recovers_on_ext4(struct ordeal *ordeal)
{
    fill_every_disk(ordeal, 3, EXT4);
}

static void a_full_lone_node_serves_reads_restarts_and_recovers(struct ordeal *ordeal)
{
    fill_every_disk(ordeal, 1, TMPFS);
}

/* Here it is the node's own segments, flushes and images that meet the end of the disk. */
static void outgrow_the_disk(struct ordeal *ordeal, enum filesystem filesystem)
{
    struct node *node = start_on_disks(ordeal, 1, filesystem);

    disk_fill(node, 3 * MIB);
    for (int files = 0; !is_refused(ordeal->cluster.client); files++)
        assert_in_range(files, 0, 10000);
    expect_output(&ordeal->cluster.shell, "cairn admin checkpoint &>/dev/null || (($? == 1))", "");
    history_await_reads(ordeal->history, MANY_READS);
    restart_all(node);
    history_await_reads(ordeal->history, MANY_READS);
    make_room(node);
}

static void a_node_that_outgrows_its_disk_loses_nothing(struct ordeal *ordeal)
{
    outgrow_the_disk(ordeal, TMPFS);
}

static void a_node_that_outgrows_its_disk_loses_nothing_on_ext4(struct ordeal *ordeal)
{
    outgrow_the_disk(ordeal, EXT4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DISK_TEST(a_full_standby_stops_nobody_and_catches_up_later),
        DISK_TEST(a_full_active_hands_over),
        DISK_TEST(writes_are_refused_until_a_majority_has_room),
        DISK_TEST(a_full_cluster_serves_reads_restarts_and_recovers),
        DISK_TEST(a_full_cluster_serves_reads_restarts_and_recovers_on_ext4),
        DISK_TEST(a_full_lone_node_serves_reads_restarts_and_recovers),
        DISK_TEST(a_node_that_outgrows_its_disk_loses_nothing),
        DISK_TEST(a_node_that_outgrows_its_disk_loses_nothing_on_ext4),
    };

    ordeal_prepare();
    if (!disks_prepare())
        return EXIT_SKIPPED;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
