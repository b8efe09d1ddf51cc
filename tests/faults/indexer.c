#include "tests/faults/indexer.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/text.h"
#include "tests/cluster/calls.h"
#include "tests/faults/churn.h"
#include "tests/faults/picture.h"

#define BATCHES_PER_WATCH 40 /* On average. */
#define MAX_ABSENCE_MS 100

struct indexer {
    struct indexer_options options;
    const struct cluster *cluster;
    struct cairn *client;
    uint64_t random;

    struct picture picture;
    struct cairn_position position; /* Zeros until the first batch. */
    bool is_catching_up;
    struct cairn_error err; /* Why it has given up. */
    uint64_t changes, listings, watches, expiries, standby_reads;

    pthread_t thread;
    bool is_running;
    atomic_bool must_pause;
};

static const char *judge_order(const struct cairn_event *event, uint64_t before_txid,
                               uint64_t previous_txid, uint64_t after_txid)
{
    if (event->kind >= CAIRN_EVENT_LISTING)
        return event->txid == after_txid ? NULL : "the listing is not as of the position";
    if (event->txid <= before_txid)
        return "the reader has been past it";
    return event->txid < previous_txid || event->txid > after_txid ? "it is out of order" : NULL;
}

static int apply_batch(struct indexer *indexer, const struct cairn_changes *batch)
{
    uint64_t before_txid = indexer->position.txid;

    if (batch->position.txid < before_txid)
        return error_set(&indexer->err, CAIRN_IO, "the position went back from %" PRIu64,
                         before_txid);
    for (size_t i = 0; i < batch->count; i++) {
        const struct cairn_event *event = &batch->events[i];
        const char *fault =
            judge_order(event, before_txid, i > 0 ? event[-1].txid : 0, batch->position.txid);

        if (fault != NULL || (fault = picture_apply(&indexer->picture, event)) != NULL)
            return error_set(&indexer->err, CAIRN_IO,
                             "%s of %s at %" PRIu64 ", after %" PRIu64 " owing %" PRIu64 ": %s",
                             cairn_event_kind_name(event->kind), QUOTED_STRING(event->path),
                             event->txid, before_txid, indexer->position.owed_txid, fault);
        indexer->changes += event->kind < CAIRN_EVENT_LISTING;
        indexer->listings += event->kind == CAIRN_EVENT_LISTING_END;
    }
    indexer->position = batch->position;
    return 0;
}

static enum cairn_answer on_batch(void *context, const struct cairn_changes *batch)
{
    struct indexer *indexer = context;
    bool ends = !indexer->is_catching_up &&
                (indexer->must_pause || random_below(&indexer->random, BATCHES_PER_WATCH) == 0);

    if ((ends && random_below(&indexer->random, 2) == 0) || apply_batch(indexer, batch) != 0)
        return CAIRN_ABANDON;
    return ends ? CAIRN_STOP : CAIRN_GO_ON;
}

static int watch_once(struct indexer *indexer, struct cairn_error *err)
{
    const struct cairn_position from = indexer->position;
    struct cairn_watch_request request = {.path = CHURNED,
                                          .initial = from.txid == 0,
                                          .once = indexer->is_catching_up,
                                          .details = true};

    if (indexer->options.has_subscription)
        request.subscription = indexer->options.name;
    else if (!request.initial)
        request.from = &from;
    indexer->watches++;
    return cairn_watch(indexer->client, &request, indexer, on_batch, err);
}

/* Without a subscription the log may be gone, and the indexer then starts afresh. It has to wait
 * for a tree that is missing or hidden just then. */
static void watch(struct indexer *indexer)
{
    struct cairn_error err;
    int rc;

    while ((rc = watch_once(indexer, &err)) == CAIRN_EXPIRED &&
           !indexer->options.has_subscription) {
        indexer->expiries++;
        indexer->position = (struct cairn_position){0};
        picture_free(&indexer->picture);
    }
    bool finds_no_tree = indexer->position.txid == 0 && is_out_of_sight(rc);
    if (rc != 0 && !finds_no_tree)
        indexer->err = err;
}

static void *run(void *context)
{
    struct indexer *indexer = context;

    for (watch(indexer); !indexer->must_pause && indexer->err.code == CAIRN_OK; watch(indexer))
        (void)usleep((useconds_t)random_below(&indexer->random, MAX_ABSENCE_MS) * 1000);
    return NULL;
}

static void reconnect(struct indexer *indexer, const struct node *nearest)
{
    const struct cairn_options options = {
        .config = indexer->cluster->config,
        .user = indexer->options.user,
        .timeout_ms = PATIENCE_MS,
        .read_from = nearest != NULL ? nearest->client_port.address : NULL,
    };
    struct cairn_error err;

    cairn_close(indexer->client);
    assert_ok(cairn_open(&options, &indexer->client, &err), &err);
}

struct indexer *indexer_create(struct cluster *cluster, const struct indexer_options *options,
                               uint64_t seed)
{
    struct indexer *indexer = must_calloc(1, sizeof *indexer);

    *indexer = (struct indexer){.options = *options, .cluster = cluster, .random = seed};
    if (options->has_subscription)
        must_call(cluster->client, create_subscription, NULL, options->name, .user = options->user);
    return indexer;
}

static void end_thread(struct indexer *indexer)
{
    indexer->must_pause = true;
    if (indexer->is_running)
        CHECK(pthread_join(indexer->thread, NULL) == 0);
    indexer->is_running = false;
}

void indexer_destroy(struct indexer *indexer)
{
    if (indexer == NULL)
        return;
    end_thread(indexer);
    cairn_close(indexer->client);
    picture_free(&indexer->picture);
    free(indexer);
}

void indexer_resume(struct indexer *indexer, struct node *active)
{
    reconnect(indexer, indexer->options.reads_standby ? node_next(active) : NULL);
    indexer->must_pause = indexer->is_catching_up = false;
    indexer->is_running = true;
    CHECK(pthread_create(&indexer->thread, NULL, run, indexer) == 0);
}

static void assert_well(const struct indexer *indexer)
{
    if (indexer->err.code != CAIRN_OK)
        fail_msg("%s: %s", indexer->options.name, indexer->err.message);
}

void indexer_pause(struct indexer *indexer)
{
    struct cairn_statistics statistics;

    end_thread(indexer);
    assert_well(indexer);
    cairn_get_statistics(indexer->client, &statistics);
    indexer->standby_reads += statistics.standby_reads;
}

void indexer_verify(struct indexer *indexer)
{
    struct picture source = {0};

    indexer->is_catching_up = true;
    watch(indexer);
    assert_well(indexer);
    assert_int_equal(indexer->position.owed_txid, 0);
    picture_take(&source, indexer->client, CHURNED);
    assert_same_picture(&source, &indexer->picture, indexer->options.name);
    picture_free(&source);
}

void indexer_report(const struct indexer *indexer)
{
    print_message("%s: %" PRIu64 " changes and %" PRIu64 " listings in %" PRIu64
                  " watches, of which %" PRIu64 " had expired\n",
                  indexer->options.name, indexer->changes, indexer->listings, indexer->watches,
                  indexer->expiries);
    assert_true(indexer->changes > 0 && indexer->listings > 0);
    assert_true(!indexer->options.reads_standby || indexer->standby_reads > 0);
}
