#include "tests/simulation/followers.h"

#include "tests/simulation/readers.h"
#include "tests/simulation/relay.h"
#include "tests/simulation/simulation.h"
#include "tests/simulation/subscriber.h"

#define MAX_STALL_MS 1000

struct followers {
    struct simulation *simulation;
    struct tree_reader trees[3];
    size_t tree_count;
    struct log_reader *log;        /* These three are NULL if they do not take part. */
    struct subscriber *subscriber; /* For the first tree. */
    struct relay *relay;           /* The last tree is its mirror. */
    struct finder finder;
};

static struct tree_reader *add_tree(struct followers *followers, struct history *history,
                                    const char *top)
{
    struct tree_reader *reader = &followers->trees[followers->tree_count++];

    tree_reader_init(reader, followers->simulation, history, top);
    return reader;
}

static void subscribe(struct followers *followers)
{
    struct simulation *simulation = followers->simulation;
    struct trial *trial = simulation->trial;

    followers->subscriber = ARENA_NEW(&trial->arena, struct subscriber);
    *followers->subscriber =
        (struct subscriber){.simulation = simulation, .copy = &followers->trees->copy};
    if (one_in(trial, 3))
        simulation->config->retention_ms = 500;
    if (one_in(trial, 3))
        simulation->config->retention_bytes = 2 * simulation->config->segment_bytes;
}

struct followers *followers_open(struct simulation *simulation, struct history *history)
{
    struct trial *trial = simulation->trial;
    struct followers *followers = ARENA_NEW(&trial->arena, struct followers);

    *followers = (struct followers){.simulation = simulation};
    add_tree(followers, history, "/");
    if (one_in(trial, 2))
        add_tree(followers, history, "/tree");
    if (one_in(trial, 2))
        subscribe(followers);
    if (one_in(trial, 2)) {
        followers->log = ARENA_NEW(&trial->arena, struct log_reader);
        log_reader_init(followers->log, simulation);
    }
    if (one_in(trial, 3)) {
        followers->relay = relay_open(simulation);
        add_tree(followers, history, MIRROR_PATH)->wants_details = true;
    }
    finder_init(&followers->finder, simulation);
    return followers;
}

void followers_step(struct followers *followers, bool is_quiet)
{
    struct simulation *simulation = followers->simulation;

    /* The log may be cut or purged while a read of it waits. */
    if (!is_quiet && one_in(simulation->trial, 100))
        simulation_any(simulation)->stalled_until_ms[LANE_FEED] =
            simulation->now_ms + roll(simulation->trial, MAX_STALL_MS);
    for (size_t i = 0; i < followers->tree_count; i++)
        tap_step(&followers->trees[i].tap, !is_quiet);
    if (followers->log != NULL)
        tap_step(&followers->log->tap, !is_quiet);
    if (followers->subscriber != NULL && !is_quiet)
        subscriber_step(followers->subscriber);
    if (followers->relay != NULL)
        relay_step(followers->relay, !is_quiet);
}

/* A reader that hears of no change learns how far it is from its next sign of life, or by asking
 * again. The first shows that it was not left asleep, and the second is quicker. */
static void hurry(struct followers *followers)
{
    for (size_t i = 0; i < followers->tree_count; i++)
        if (!tree_copy_is_exact_at(&followers->trees[i].copy, followers->finder.found->txid) &&
            !one_in(followers->simulation->trial, 10))
            tap_hang_up(&followers->trees[i].tap);
}

static const char *laggard(struct followers *followers)
{
    const struct machine *active = simulation_active(followers->simulation);
    const Pb__Found *found = followers->finder.found;

    if (followers->relay != NULL && !relay_has_caught_up(followers->relay))
        return "a mirror is behind";
    if (followers->subscriber != NULL && !subscriber_leave(followers->subscriber))
        return "a subscription cannot be dropped";
    if (found->more) {
        tap_step(&followers->finder.tap, false);
        if (found->more)
            return "a Find does not end";
        hurry(followers);
    }
    for (size_t i = 0; i < followers->tree_count; i++)
        if (!tree_copy_is_exact_at(&followers->trees[i].copy, found->txid))
            return "a watch is behind";
    if (followers->log != NULL &&
        (active == NULL ||
         !position_equal(followers->log->last, editlog_last(active->server.node->storage.log))))
        return "a reader of the log lacks the active's last batch";
    return NULL;
}

const char *followers_finish(struct followers *followers)
{
    const char *complaint = laggard(followers);

    if (complaint != NULL)
        return complaint;
    for (size_t i = 0; i < followers->tree_count; i++) {
        struct tree_reader *reader = &followers->trees[i];

        if (reader->wants_details) {
            relay_close(followers->relay, &reader->copy);
        } else {
            struct tree_copy truth = finder_tree(&followers->finder, reader->top);
            assert_copies_equal(&reader->copy, reader->top, &truth, reader->top, 0);
        }
        tap_hang_up(&reader->tap);
    }
    if (followers->log != NULL)
        tap_hang_up(&followers->log->tap);
    tap_hang_up(&followers->finder.tap);
    return NULL;
}
