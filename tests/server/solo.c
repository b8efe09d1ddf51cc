#include "tests/server/solo.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_TURNS 20000

/* Jobs other than a commit's sync lag at random, as they do on threads. */
static void turn(struct solo *solo)
{
    struct test_host *host = &solo->node.host;

    host->now_ms++;
    test_node_turn(&solo->node);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        if (lane == LANE_LOG ? !solo->holds_syncs
                             : one_in(solo->trial, 4) && !(lane == LANE_READ && solo->holds_reads))
            test_host_run(host, lane);
}

static void start(struct solo *solo)
{
    test_node_start(&solo->node);
    connection_open(&solo->connection, &solo->node);
}

static struct solo *open_in(struct trial *trial, const char *name,
                            const struct store_limits *limits)
{
    struct solo *solo = ARENA_NEW(&trial->arena, struct solo);

    *solo = (struct solo){.trial = trial, .config = test_config(trial, 1)};
    snprintf(solo->config->nodes[0].data_dir, CONFIG_PATH_SIZE, "%s", trial_path(trial, name));
    test_node_init(&solo->node, trial, solo->config, 0);
    solo->node.limits = *limits;
    start(solo);
    solo_do(solo, REQUEST(trial, FORMAT));
    return solo;
}

struct solo *solo_open(struct trial *trial, const struct store_limits *limits)
{
    return open_in(trial, "n1", limits);
}

struct solo *solo_open_another(struct trial *trial, const char *name)
{
    return open_in(trial, name, &store_default_limits);
}

void solo_close(struct solo *solo)
{
    test_node_crash(&solo->node);
}

static void start_again(struct solo *solo)
{
    start(solo);
    for (int turns = 0; node_read_readiness(solo->node.node) != READY; turns++) {
        assert_true(turns < MAX_TURNS);
        turn(solo);
    }
}

void solo_restart(struct solo *solo)
{
    test_node_crash(&solo->node);
    start_again(solo);
}

void solo_rebuild_store(struct solo *solo)
{
    test_node_crash(&solo->node);
    assert_int_equal(
        unlink(trial_format(solo->trial, "%s/" STORE_FILE, solo->config->nodes[0].data_dir)), 0);
    start_again(solo);
}

void solo_idle(struct solo *solo, uint64_t duration_ms)
{
    while (duration_ms-- > 0)
        turn(solo);
}

static void *join_items(struct trial *trial, const void *items, size_t *count, const void *added,
                        size_t added_count, size_t item_size)
{
    uint8_t *joined = arena_alloc(&trial->arena, (*count + added_count) * item_size);

    bytes_copy(bytes_copy(joined, bytes_of(items, *count * item_size)),
               bytes_of(added, added_count * item_size));
    *count += added_count;
    return joined;
}

static void join_found(struct trial *trial, Pb__Found *all, const Pb__Found *page)
{
    assert_true(all->more && all->txid == page->txid);
    all->inodes = join_items(trial, all->inodes, &all->n_inodes, page->inodes, page->n_inodes,
                             sizeof(void *));
    all->denied = join_items(trial, all->denied, &all->n_denied, page->denied, page->n_denied,
                             sizeof *all->denied);
    all->scanned = page->scanned;
    all->more = page->more;
}

static void join_differences(struct trial *trial, Pb__Differences *all, const Pb__Differences *page)
{
    assert_true(all->more && all->txid == page->txid);
    all->differences = join_items(trial, all->differences, &all->n_differences, page->differences,
                                  page->n_differences, sizeof(void *));
    all->more = page->more;
}

/* The last page has the totals. */
static Pb__CheckedBlocks *join_checked_blocks(struct trial *trial, Pb__CheckedBlocks *all,
                                              Pb__CheckedBlocks *page)
{
    assert_true(all->more && all->txid == page->txid);
    page->troubled = join_items(trial, all->troubled, &all->n_troubled, page->troubled,
                                page->n_troubled, sizeof(void *));
    page->open_files = join_items(trial, all->open_files, &all->n_open_files, page->open_files,
                                  page->n_open_files, sizeof(void *));
    page->denied = join_items(trial, all->denied, &all->n_denied, page->denied, page->n_denied,
                              sizeof *all->denied);
    page->n_troubled = all->n_troubled;
    page->n_open_files = all->n_open_files;
    page->n_denied = all->n_denied;
    return page;
}

/* `all` is NULL at first. An error takes the place of the pages before it. */
static Pb__Reply *join_reply(struct trial *trial, Pb__Reply *all, Pb__Reply *reply)
{
    if (all == NULL || reply_code(reply) != CAIRN_OK)
        return reply;
    CHECK(all->result_case == reply->result_case && reply->result_case >= PB__REPLY__RESULT_FOUND);
    if (reply->result_case == PB__REPLY__RESULT_FOUND)
        join_found(trial, all->found, reply->found);
    else if (reply->result_case == PB__REPLY__RESULT_DIFFERENCES)
        join_differences(trial, all->differences, reply->differences);
    else if (reply->result_case == PB__REPLY__RESULT_CHECKED_BLOCKS)
        all->checked_blocks =
            join_checked_blocks(trial, all->checked_blocks, reply->checked_blocks);
    else
        return reply;
    return all;
}

Pb__Reply **solo_await(struct solo *solo, struct connection *connection, const Pb__Batch *batch)
{
    size_t size = batch->n_requests * sizeof(Pb__Reply *);
    Pb__Reply **replies = (Pb__Reply **)memset(arena_alloc(&solo->trial->arena, size), 0, size);

    for (int turns = 0; connection->caller.unanswered > 0; turns++) {
        assert_true(turns < MAX_TURNS);
        turn(solo);
    }
    for (Pb__Reply *reply; (reply = connection_take(connection)) != NULL;) {
        CHECK(reply->id < batch->n_requests);
        replies[reply->id] = join_reply(solo->trial, replies[reply->id], reply);
    }
    for (size_t i = 0; i < batch->n_requests; i++)
        CHECK(replies[i] != NULL);
    return replies;
}

Pb__Reply **solo_send(struct solo *solo, const Pb__Batch *batch)
{
    assert_ok(connection_send(&solo->connection, batch), &solo->trial->err);
    return solo_await(solo, &solo->connection, batch);
}

Pb__Reply *solo_call(struct solo *solo, Pb__Request *request)
{
    return solo_call_as(solo, "", request);
}

Pb__Reply *solo_call_as(struct solo *solo, const char *user, Pb__Request *request)
{
    Pb__Batch *batch = batch_of(solo->trial, request);

    batch->user = string_to_pb(user);
    return *solo_send(solo, batch);
}

Pb__Reply *solo_do(struct solo *solo, Pb__Request *request)
{
    return solo_do_as(solo, "", request);
}

Pb__Reply *solo_do_as(struct solo *solo, const char *user, Pb__Request *request)
{
    Pb__Reply *reply = solo_call_as(solo, user, request);

    if (reply_code(reply) != CAIRN_OK)
        fail_msg("%s: %s", method_of(request->operation_case)->path,
                 text_of(solo->trial, reply->error->message));
    return reply;
}

uint64_t solo_txid(const struct solo *solo)
{
    return node_readable_txid(solo->node.node);
}

uint64_t solo_digest(struct solo *solo)
{
    Pb__Request *request = REQUEST(solo->trial, DIGEST);

    request->digest->txid = solo_txid(solo);
    return solo_do(solo, request)->digest->digest;
}

size_t solo_count_rows(struct solo *solo, unsigned table)
{
    struct store *store = solo->node.node->storage.store;
    size_t count = 0;
    struct scan scan;

    scan_open(&scan, store_tip(store), table, bytes_of(NULL, 0));
    for (struct row row; scan_next(&scan, &row);)
        count++;
    scan_close(&scan);
    store_rest(store);
    return count;
}
