#include "tests/cluster/traffic.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define LANE_COUNT 64

/* Belongs to the client's thread. */
struct lane {
    struct traffic *traffic;
    uint64_t inode_id;
    char draft[64];
    char final[64];
};

struct traffic {
    struct cairn *client;
    const char *directory;
    atomic_uint_fast64_t started;
    atomic_uint_fast64_t done;
    atomic_bool stopping;
    atomic_bool failed;
    struct cairn_error failure; /* The first; written before `failed`. */
    struct lane lanes[LANE_COUNT];
};

static bool succeeded(struct lane *lane, const struct cairn_error *err)
{
    struct traffic *traffic = lane->traffic;

    if (err != NULL && !traffic->failed) {
        traffic->failure = *err;
        (void)error_wrap(&traffic->failure, "%s", lane->draft);
        traffic->failed = true;
    }
    return !traffic->failed;
}

static void start_file(struct lane *lane);

static void on_renamed(void *context, const struct cairn_error *err,
                       const struct cairn_written *written)
{
    static const struct cairn_error other_inode = {.code = CAIRN_DAMAGED,
                                                   .message = "the file's id has changed"};
    struct lane *lane = context;

    if (err == NULL && written->inode_id != lane->inode_id)
        err = &other_inode;
    if (!succeeded(lane, err))
        return;
    lane->traffic->done++;
    if (!lane->traffic->stopping)
        start_file(lane);
}

static void on_created(void *context, const struct cairn_error *err,
                       const struct cairn_written *written)
{
    struct lane *lane = context;
    const struct cairn_rename_request request = {.source = lane->draft, .destination = lane->final};

    if (!succeeded(lane, err))
        return;
    lane->inode_id = written->inode_id;
    cairn_rename_async(lane->traffic->client, &request, lane, on_renamed);
}

/* A file's length is its number, so the directory's bytes add up only if each is there once. */
static void start_file(struct lane *lane)
{
    struct traffic *traffic = lane->traffic;
    uint64_t number = ++traffic->started;

    (void)snprintf(lane->draft, sizeof lane->draft, "%s/drafts/%" PRIu64, traffic->directory,
                   number);
    (void)snprintf(lane->final, sizeof lane->final, "%s/%" PRIu64, traffic->directory, number);
    cairn_create_async(
        traffic->client,
        &(struct cairn_create_request){lane->draft, .parents = true, .length = number}, lane,
        on_created);
}

struct traffic *traffic_start(const struct cluster *cluster, const char *directory)
{
    struct traffic *traffic = must_calloc(1, sizeof *traffic);

    traffic->client = cluster_open_client(cluster, PATIENCE_MS);
    traffic->directory = directory;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        traffic->lanes[i].traffic = traffic;
        start_file(&traffic->lanes[i]);
    }
    return traffic;
}

static void assert_no_failure(const struct traffic *traffic)
{
    if (traffic->failed)
        fail_msg("%s (%s)", traffic->failure.message, cairn_code_name(traffic->failure.code));
}

void traffic_await(struct traffic *traffic, uint64_t count)
{
    uint64_t goal = traffic->done + count;

    AWAIT(traffic->done >= goal || traffic->failed);
    assert_no_failure(traffic);
}

static struct cairn_totals usage(struct cairn *client, const char *directory, const char *below)
{
    char path[64];
    struct cairn_totals totals;
    struct cairn_error err;

    (void)snprintf(path, sizeof path, "%s%s", directory, below);
    assert_ok(cairn_usage(client, &(struct cairn_usage_request){path}, &totals, &err), &err);
    return totals;
}

uint64_t traffic_finish(struct traffic *traffic)
{
    traffic->stopping = true;
    cairn_drain(traffic->client);
    assert_no_failure(traffic);

    uint64_t count = traffic->done;
    struct cairn_totals totals = usage(traffic->client, traffic->directory, "");
    assert_int_equal(totals.files, count);
    assert_int_equal(totals.bytes, count * (count + 1) / 2);
    assert_int_equal(usage(traffic->client, traffic->directory, "/drafts").files, 0);

    /* It was never idle, so a second session would mean that the cluster forgot the first. */
    struct cairn_statistics statistics;
    cairn_get_statistics(traffic->client, &statistics);
    assert_int_equal(statistics.sessions, 1);
    cairn_close(traffic->client);
    free(traffic);
    return count;
}
