/* A reader that stalls, a call that breaks inside a transaction, and nodes that lack the log. */
#include <stdlib.h>

#include "tests/cluster/calls.h"
#include "tests/faults/blows.h"
#include "tests/faults/etcd.h"
#include "tests/faults/relay.h"

#define SMALL_SEGMENTS "[checkpoint]\nsegment_size = 64KiB\n"
#define FILE_PATH "/file"

/* The tests write a series of updates to one file, whose atime numbers them from 1. */
struct series {
    struct cluster *cluster;
    struct cairn_position start;
    uint64_t written, read;
    size_t batches; /* That had events. */
};

/* Each event spells out the file's ACL, which the log has once in a batch. */
#define ACL_ENTRIES 20
#define ACL_NAME_SIZE 200
#define EVENT_BYTES ((size_t)ACL_ENTRIES * ACL_NAME_SIZE)

static struct series begin_series(struct cluster *cluster)
{
    struct cairn_acl_entry entries[ACL_ENTRIES];
    char names[ACL_ENTRIES][ACL_NAME_SIZE + 1];
    struct cairn_written written;

    for (int i = 0; i < ACL_ENTRIES; i++) {
        (void)snprintf(names[i], sizeof names[i], "user%0*d", ACL_NAME_SIZE - 4, i);
        entries[i] = (struct cairn_acl_entry){.type = CAIRN_ACL_USER, .name = names[i]};
    }
    must_call(cluster->client, create, NULL, .path = FILE_PATH);
    must_call(cluster->client, set_acl, &written, FILE_PATH, CAIRN_ACL_MODIFY, entries,
              ACL_ENTRIES);
    return (struct series){.cluster = cluster, .start.txid = written.txid};
}

static void write_transaction(struct series *series, size_t count)
{
    struct cairn_step *steps = must_calloc(count, sizeof *steps);

    for (size_t i = 0; i < count; i++)
        steps[i] = (struct cairn_step){
            CAIRN_STEP_SET_ATTRIBUTES,
            .set_attributes = {FILE_PATH, {.has_atime = true, .atime_ms = ++series->written}}};
    must_call(series->cluster->client, transact, NULL, steps, count);
    free(steps);
}

static enum cairn_answer check_numbers(void *context, const struct cairn_changes *batch)
{
    struct series *series = context;

    for (size_t i = 0; i < batch->count; i++) {
        assert_int_equal(batch->events[i].after->atime_ms, ++series->read);
        assert_in_range(batch->events[i].acl_count, ACL_ENTRIES, SIZE_MAX);
    }
    series->batches += batch->count > 0;
    return series->read < series->written ? CAIRN_GO_ON : CAIRN_STOP;
}

static int read_series(struct series *series, struct cairn *client, struct cairn_error *err)
{
    struct cairn_watch_request request = {
        .path = "/", .from = &series->start, .once = true, .details = true};

    series->read = 0;
    return cairn_watch(client, &request, series, check_numbers, err);
}

static bool has_start(const struct node *node, const struct series *series)
{
    return node_status(node).first_log_txid <= series->start.txid + 1;
}

/* Writes over a segment, and then an image: twice that lets a node drop older log. */
static void outgrow_log(struct series *series, struct node *node)
{
    for (int i = 0; i < 20; i++)
        write_transaction(series, 50);
    node_checkpoint(node);
}

/* A stall */

#define BACKLOG_BYTES (96 * MIB)
#define MOST_MEMORY_BYTES (BACKLOG_BYTES / 4)

/* Longer than a silent call is given, and ample for the node to have read all the backlog. */
#define STALL_MS 3000

struct stall {
    struct series series;
    uint64_t memory_bytes; /* The node's, before the watch. */
    bool is_over;
};

static enum cairn_answer stall_once(void *context, const struct cairn_changes *batch)
{
    struct stall *stall = context;
    struct node *node = stall->series.cluster->nodes;

    if (!stall->is_over) {
        (void)usleep(STALL_MS * 1000);
        assert_in_range(node_status(node).memory_bytes, 1, stall->memory_bytes + MOST_MEMORY_BYTES);
        for (int i = 0; i < 3; i++)
            outgrow_log(&stall->series, node);
        assert_true(has_start(node, &stall->series));
        stall->is_over = true;
    }
    return check_numbers(&stall->series, batch);
}

static void a_stalled_subscriber_costs_little_memory_and_loses_nothing(struct cluster *cluster)
{
    struct cairn_watch_request request = {.path = "/", .subscription = "slow", .details = true};
    struct cairn_error err;

    cluster->settings = SMALL_SEGMENTS;
    struct node *node = cluster_start(cluster, 1);
    struct stall stall = {.series = begin_series(cluster)};
    must_call(cluster->client, create_subscription, NULL, .name = request.subscription);
    while (stall.series.written * EVENT_BYTES < BACKLOG_BYTES)
        write_transaction(&stall.series, 100);
    stall.memory_bytes = node_status(node).memory_bytes;
    assert_ok(cairn_watch(cluster->client, &request, &stall, stall_once, &err), &err);
    assert_int_equal(stall.series.read, stall.series.written);

    /* So it was the subscription that kept the log. */
    AWAIT((node_checkpoint(node), !has_start(node, &stall.series)));
}

/* A broken call */

#define PAGE_BYTES (2 * MIB)

static void a_huge_transaction_is_one_batch_though_its_call_breaks(struct cluster *cluster)
{
    struct node *node = cluster_start(cluster, 1);
    struct series series = begin_series(cluster);
    struct port detour = port_reserve();
    struct cairn_options options = {.endpoints = detour.address, .timeout_ms = PATIENCE_MS};
    struct cairn_error err;
    struct cairn *client;

    write_transaction(&series, 4 * PAGE_BYTES / EVENT_BYTES);
    struct relay *relay = relay_start(&detour, &node->client_port, 5 * PAGE_BYTES / 2);
    assert_ok(cairn_open(&options, &client, &err), &err);
    int rc = read_series(&series, client, &err);
    cairn_close(client);
    assert_true(relay_finish(relay));
    port_release(&detour);
    assert_ok(rc, &err);
    assert_int_equal(series.read, series.written);
    assert_int_equal(series.batches, 1);
}

/* Missing log */

/* The restart takes it out of memory too. */
static void drop_start(struct series *series, struct node *node)
{
    AWAIT((outgrow_log(series, node), !has_start(node, series)));
    process_stop(&node->server);
    node_start(node);
    (void)cluster_settle(node->cluster);
}

static void a_node_without_the_old_log_is_passed_over(struct cluster *cluster)
{
    struct cairn_error err;

    cluster->settings = SMALL_SEGMENTS;
    struct node *keeper = start_with_chosen_lock(cluster, 3);
    struct series series = begin_series(cluster);

    drop_start(&series, node_next(keeper));
    drop_start(&series, node_next(node_next(keeper)));
    if (cluster_settle(cluster) == keeper)
        hand_over(keeper);
    assert_true(has_start(keeper, &series));
    assert_ok(read_series(&series, cluster->client, &err), &err);
    assert_int_equal(series.read, series.written);

    drop_start(&series, keeper);
    assert_int_equal(read_series(&series, cluster->client, &err), CAIRN_EXPIRED);
    assert_int_equal(series.read, 0);
}

/* A hidden path */

static enum cairn_answer count_events(void *count, const struct cairn_changes *batch)
{
    *(size_t *)count += batch->count;
    return CAIRN_GO_ON;
}

/* A watch that is under way goes on while its path is hidden, and a failover must not end it. */
static void a_watch_resumes_while_its_path_is_hidden(struct cluster *cluster)
{
    struct cairn_written made;
    struct cairn_error err;
    struct cairn *client;
    size_t count = 0;

    (void)cluster_start(cluster, 1);
    must_call(cluster->client, mkdir, &made, "/top/watched", .parents = true);
    must_mkdir(cluster->client, "/top/watched/seen");
    must_call(cluster->client, set_attributes, NULL, "/top", {.has_mode = true, .mode = 0700});
    must_mkdir(cluster->client, "/top/watched/unseen");

    struct cairn_watch_request request = {
        .path = "/top/watched", .once = true, .kinds = CAIRN_BIT(CAIRN_EVENT_CREATE)};
    assert_ok(cairn_open(&(struct cairn_options){.user = "alice"}, &client, &err), &err);
    assert_int_equal(cairn_watch(client, &request, &count, count_events, &err), CAIRN_DENIED);
    request.from = &(struct cairn_position){.txid = made.txid};
    assert_ok(cairn_watch(client, &request, &count, count_events, &err), &err);
    assert_int_equal(count, 1);
    cairn_close(client);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_stalled_subscriber_costs_little_memory_and_loses_nothing),
        CLUSTER_TEST(a_huge_transaction_is_one_batch_though_its_call_breaks),
        CLUSTER_TEST(a_node_without_the_old_log_is_passed_over),
        CLUSTER_TEST(a_watch_resumes_while_its_path_is_hidden),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
