/* What must hold while several clients work on the same part of the namespace. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/cluster/calls.h"
#include "tests/cluster/crowd.h"

#define PATH_SIZE 128

/* Quotas */

#define QUOTA_NAMES 200

static int accept_quota(int rc)
{
    return rc == CAIRN_QUOTA_EXCEEDED ? CAIRN_OK : rc;
}

/* Even members create under the quota; odd ones move in a directory with a file. */
static int push_into_quota(const struct turn *turn, struct cairn_error *err)
{
    char inside[PATH_SIZE];
    char outside[PATH_SIZE];
    char file[2 * PATH_SIZE];
    struct cairn_totals totals;

    (void)snprintf(inside, sizeof inside, "/q/%u-%" PRIu64, turn->member, turn->round);
    (void)snprintf(outside, sizeof outside, "/out/%u-%" PRIu64, turn->member, turn->round);
    (void)snprintf(file, sizeof file, "%s/f", outside);
    if (turn->member % 2 == 0) {
        TRY(accept_quota(CALL(turn->client, err, create, NULL, .path = inside)));
    } else {
        TRY(CALL(turn->client, err, create, NULL, .path = file, .parents = true));
        TRY(accept_quota(
            CALL(turn->client, err, rename, NULL, .source = outside, .destination = inside)));
    }
    TRY(CALL(turn->client, err, usage, &totals, "/q"));
    if (totals.files + totals.directories > totals.quota.names)
        return error_set(err, CAIRN_DAMAGED, "/q is over its quota");
    return CAIRN_OK;
}

static bool count_inodes(void *count, const struct cairn_found *page)
{
    *(uint64_t *)count += page->count;
    return true;
}

static uint64_t count_under(struct cairn *client, const char *path)
{
    struct cairn_error err;
    uint64_t count = 0;

    assert_ok(
        cairn_find(client, &(struct cairn_find_request){.path = path}, &count, count_inodes, &err),
        &err);
    return count;
}

static void a_quota_is_filled_exactly(struct cluster *cluster)
{
    struct node *active = cluster_start(cluster, 3);

    must_mkdir(cluster->client, "/q");
    must_call(cluster->client, set_quota, NULL, .path = "/q",
              .quota = {.has_names = true, .names = 1});
    struct crowd *crowd = crowd_start(cluster, 6, push_into_quota);
    for (uint64_t names = 20; names <= QUOTA_NAMES; names += 20) {
        must_call(cluster->client, set_quota, NULL, .path = "/q",
                  .quota = {.has_names = true, .names = names});
        if (names == QUOTA_NAMES / 2)
            node_kill(active);
        crowd_await(crowd, 21);
        assert_int_equal(count_under(cluster->client, "/q"), names);
    }
    (void)crowd_finish(crowd);
}

/* Compare-and-swap. The counter is a file's length. */

static int read_counter(struct cairn *client, uint64_t *value, uint64_t *txid,
                        struct cairn_error *err)
{
    struct cairn_inode *inode;

    TRY(CALL(client, err, stat, &inode, .path = "/counter"));
    *value = inode->length;
    *txid = inode->txid;
    cairn_free(inode);
    return CAIRN_OK;
}

static int increment(const struct turn *turn, struct cairn_error *err)
{
    struct cairn_step steps[] = {
        {CAIRN_STEP_CONDITION, .condition = {.path = "/counter", .test = CAIRN_IF_UNCHANGED}},
        {CAIRN_STEP_CREATE, .create = {.path = "/counter", .overwrite = true}},
    };

    do {
        TRY(read_counter(turn->client, &steps[1].create.length, &steps[0].condition.txid, err));
        steps[1].create.length++;
    } while (CALL(turn->client, err, transact, NULL, steps, COUNT_OF(steps)) ==
             CAIRN_CONDITION_FAILED);
    return (int)err->code;
}

static uint64_t counter(struct cairn *client)
{
    struct cairn_error err;
    uint64_t value = 0;
    uint64_t txid;

    assert_ok(read_counter(client, &value, &txid, &err), &err);
    return value;
}

/* It waits for the counter and not for each member, as a loser may lose for long. */
static void compare_and_swap_loses_no_update(struct cluster *cluster)
{
    struct node *active = cluster_start(cluster, 3);

    must_call(cluster->client, create, NULL, .path = "/counter");
    struct crowd *crowd = crowd_start(cluster, 4, increment);
    AWAIT(counter(cluster->client) >= 200);
    node_kill(active);
    uint64_t reached = counter(cluster->client);
    AWAIT(counter(cluster->client) >= reached + 200);
    uint64_t increments = crowd_finish(crowd);
    assert_int_equal(counter(cluster->client), increments);
}

/* Scans */

#define MOVERS 4
#define FILES_PER_MOVER CAIRN_MAX_STEPS

/* From the start of a scan's order to its end, and back. */
static int move_tree(const struct turn *turn, struct cairn_error *err)
{
    char places[2][PATH_SIZE];

    (void)snprintf(places[0], PATH_SIZE, "/t/a/%u", turn->member);
    (void)snprintf(places[1], PATH_SIZE, "/t/z/%u", turn->member);
    return CALL(turn->client, err, rename, NULL, .source = places[turn->round % 2],
                .destination = places[(turn->round + 1) % 2]);
}

/* Each file's length is its number. */
static void make_movable_trees(struct cairn *client)
{
    struct cairn_step *steps = must_calloc(FILES_PER_MOVER, sizeof *steps);
    char(*paths)[PATH_SIZE] = must_calloc(FILES_PER_MOVER, PATH_SIZE);

    for (unsigned mover = 0; mover < MOVERS; mover++) {
        for (unsigned i = 0; i < FILES_PER_MOVER; i++) {
            (void)snprintf(paths[i], PATH_SIZE, "/t/a/%u/%060u", mover, i);
            steps[i] = (struct cairn_step){CAIRN_STEP_CREATE,
                                           .create = {.path = paths[i],
                                                      .parents = true,
                                                      .length = mover * FILES_PER_MOVER + i}};
        }
        must_call(client, transact, NULL, steps, FILES_PER_MOVER);
    }
    must_mkdir(client, "/t/z");
    free(paths);
    free(steps);
}

struct census {
    struct crowd *movers;
    bool cancels;
    size_t pages, files;
    uint64_t txid;
    bool seen[MOVERS * FILES_PER_MOVER];
};

static bool take_census(void *context, const struct cairn_found *page)
{
    struct census *census = context;

    if (census->pages++ == 0) {
        census->txid = page->txid;
        crowd_await(census->movers, 5);
    }
    assert_int_equal(page->txid, census->txid);
    for (size_t i = 0; i < page->count; i++) {
        uint64_t number = page->inodes[i].length;

        assert_true(number < COUNT_OF(census->seen) && !census->seen[number]);
        census->seen[number] = true;
    }
    census->files += page->count;
    return !census->cancels;
}

static struct cairn *open_reader(const struct node *node)
{
    struct cairn_options options = {.config = node->cluster->config,
                                    .read_from = node->client_port.address};
    struct cairn *client;
    struct cairn_error err;

    assert_ok(cairn_open(&options, &client, &err), &err);
    return client;
}

static void a_find_sees_one_txid_and_can_be_cancelled(struct cluster *cluster)
{
    struct cairn *on_standby = open_reader(node_next(cluster_start(cluster, 3)));
    struct cairn_find_request files = {.path = "/t", .type = CAIRN_FILE};
    struct cairn_error err;

    make_movable_trees(cluster->client);
    struct crowd *movers = crowd_start(cluster, MOVERS, move_tree);
    for (int i = 0; i < 12; i++) {
        struct census census = {.movers = movers, .cancels = i % 3 == 0};

        assert_ok(cairn_find(i % 2 == 0 ? cluster->client : on_standby, &files, &census,
                             take_census, &err),
                  &err);
        assert_int_equal(census.pages == 1, census.cancels);
        assert_int_equal(census.files == COUNT_OF(census.seen), !census.cancels);
    }
    (void)crowd_finish(movers);
    cairn_close(on_standby);
}

/* Reads on standbys */

static int make_noise(const struct turn *turn, struct cairn_error *err)
{
    return CALL(turn->client, err, create, NULL, .path = "/noise", .overwrite = true);
}

/* One client writes and another reads, so nothing in the reader can know of the write. Returns
 * whether a standby answered. */
static bool write_and_read(struct cluster *cluster, struct cairn *reader)
{
    uint64_t value = counter(cluster->client) + 1;
    struct cairn_statistics before;
    struct cairn_statistics after;

    cairn_get_statistics(reader, &before);
    must_call(cluster->client, create, NULL, .path = "/counter", .overwrite = true,
              .length = value);
    assert_int_equal(counter(reader), value);
    cairn_get_statistics(reader, &after);
    return after.standby_reads > before.standby_reads;
}

static void write_and_read_often(struct cluster *cluster, struct cairn *reader)
{
    for (int i = 0; i < 200; i++)
        (void)write_and_read(cluster, reader);
}

static void standby_reads_are_never_stale_and_outlive_their_node(struct cluster *cluster)
{
    struct node *active = cluster_start(cluster, 3);
    struct node *standby = node_next(active);
    struct cairn *reader = open_reader(standby);

    must_call(cluster->client, create, NULL, .path = "/counter");
    struct crowd *noise = crowd_start(cluster, 2, make_noise);
    AWAIT(write_and_read(cluster, reader));
    write_and_read_often(cluster, reader);

    process_freeze(&standby->server);
    write_and_read_often(cluster, reader);
    process_thaw(&standby->server);

    /* A new client goes straight to the node that has fallen behind. */
    cairn_close(reader);
    reader = open_reader(standby);
    write_and_read_often(cluster, reader);

    node_kill(standby);
    write_and_read_often(cluster, reader);
    node_start(standby);
    node_kill(cluster_settle(cluster));
    write_and_read_often(cluster, reader);
    (void)crowd_finish(noise);
    cairn_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_quota_is_filled_exactly),
        CLUSTER_TEST(compare_and_swap_loses_no_update),
        CLUSTER_TEST(a_find_sees_one_txid_and_can_be_cancelled),
        CLUSTER_TEST(standby_reads_are_never_stale_and_outlive_their_node),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
