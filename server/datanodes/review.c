/* Comparing replicas with their blocks' rows, a slice at a time: those of a block that has changed,
 * those that a DataNode has news of, and in a lap all of them. A standby only tidies. */
#include "server/datanodes/healer.h"
#include "server/datanodes/internal.h"

#define MAX_WAITING_REVIEWS 65536 /* With more, a lap does the work. */
#define SLICE_STEPS 6000          /* Passing a block in a lap is one step. */
#define REVIEW_STEPS 20
#define SLICE_EVENTS 1000
#define MAX_YIELDED_TURNS 8

struct review review_of(struct datanodes *datanodes, const struct datanodes_turn *turn)
{
    struct store *store = turn->namespace->store;

    return (struct review){datanodes, store_view(store, turn->committed_txid), store_tip(store),
                           turn->cluster_id};
}

void review_all_later(struct datanodes *datanodes, enum lap lap)
{
    datanodes->next_lap = MAX(datanodes->next_lap, lap);
}

void review_later(struct datanodes *datanodes, uint64_t block_id)
{
    if (datanodes->leading_epoch == 0 || datanodes->has_dropped_reviews)
        return;
    if (id_queue_size(&datanodes->reviews) < MAX_WAITING_REVIEWS) {
        id_queue_push(&datanodes->reviews, block_id);
        return;
    }
    datanodes->has_dropped_reviews = true;
    review_all_later(datanodes, LAP_THOROUGH);
}

static bool is_unfinished(struct view view, uint64_t block_id)
{
    struct block block;

    return block_get(view, block_id, &block) && block.state != BLOCK_COMPLETE;
}

/* What a dead DataNode had of an unfinished block is remembered, so that no recovery concludes that
 * nothing was written. Returns true if any went. */
static bool tidy(const struct review *review, struct run *run)
{
    struct datanodes *datanodes = review->datanodes;
    size_t count = run->count;

    for (size_t i = count; i-- > 0;) {
        const struct held *held = &run->items[i];
        bool is_retired = held_volume(datanodes, held) == NULL;
        bool is_provisional =
            is_retired ? held_is_lost(datanodes, held) : held->state == STATE_EXPECTED;

        if (is_provisional ? !is_unfinished(review->tip, run->block_id) : is_retired)
            held_remove(datanodes, run, i);
    }
    return run->count < count;
}

static void review_block(const struct review *review, struct run *run, bool has_changed)
{
    struct datanodes *datanodes = review->datanodes;
    struct block row;
    const struct block *block = block_get(review->view, run->block_id, &row) ? &row : NULL;

    has_changed |= tidy(review, run);
    recovery_review(datanodes, run->block_id, block);
    if (datanodes->leading_epoch == 0 || host_has_fault(datanodes->host))
        return;
    if (run->count > 0)
        deletion_review(review, run, block);
    if (has_changed)
        healer_review(datanodes->healer, run->block_id);
}

/* A standby notes what has been let go of too, in case it takes over before the replicas go. It
 * also unmarks a block that it gave up while it wrongly took itself for the active. */
static bool follow_journal(const struct review *review, struct blocks *blocks)
{
    struct block_event event;

    if (blocks_follow(blocks))
        review_all_later(review->datanodes, LAP_THOROUGH);
    for (size_t i = 0; i < SLICE_EVENTS; i++) {
        if (!blocks_take_event(blocks, review->view.txid, &event))
            return false;
        struct run run = replica_map_find(&review->datanodes->map, event.id);
        for (size_t j = 0; j < run.count; j++)
            run.items[j].is_released = event.is_gone;
        review_block(review, &run, true);
    }
    return true;
}

static bool has_retired(const struct datanodes *datanodes, const struct run *run)
{
    for (size_t i = 0; i < run->count; i++)
        if (held_volume(datanodes, &run->items[i]) == NULL)
            return true;
    return false;
}

static bool begin_lap(struct datanodes *datanodes)
{
    datanodes->lap =
        datanodes->leading_epoch != 0 ? datanodes->next_lap : MIN(datanodes->next_lap, LAP_TIDY);
    datanodes->next_lap = LAP_NONE;
    datanodes->lap_from_id = 0;
    if (datanodes->has_dropped_reviews)
        healer_sweep(datanodes->healer);
    datanodes->has_dropped_reviews = false;
    return datanodes->lap != LAP_NONE;
}

static bool run_lap(const struct review *review)
{
    struct datanodes *datanodes = review->datanodes;
    struct run run;

    for (size_t steps = 0; steps < SLICE_STEPS; steps++) {
        if (datanodes->lap == LAP_NONE && !begin_lap(datanodes))
            return false;
        bool has_found = replica_map_seek(&datanodes->map, datanodes->lap_from_id, &run);
        if (has_found && (datanodes->lap == LAP_THOROUGH || has_retired(datanodes, &run))) {
            review_block(review, &run, false);
            steps += REVIEW_STEPS;
        }
        datanodes->lap_from_id = run.block_id + 1;
        if (!has_found || run.block_id == UINT64_MAX)
            datanodes->lap = LAP_NONE;
    }
    return true;
}

static bool review_news(const struct review *review)
{
    struct datanodes *datanodes = review->datanodes;
    uint64_t block_id;

    for (size_t i = 0; i < SLICE_STEPS / REVIEW_STEPS; i++) {
        if (!id_queue_pop(&datanodes->reviews, &block_id))
            return false;
        struct run run = replica_map_find(&datanodes->map, block_id);
        review_block(review, &run, true);
    }
    return true;
}

/* A DataNode waits for its report to be read, and the lap may have to be run again afterwards. */
static bool yields_to_report(struct datanodes *datanodes)
{
    bool yields = datanodes->has_read_report && datanodes->yielded_turns < MAX_YIELDED_TURNS;

    datanodes->has_read_report = false;
    datanodes->yielded_turns = yields ? datanodes->yielded_turns + 1 : 0;
    return yields;
}

bool review_step(const struct review *review, struct blocks *blocks)
{
    bool has_events = follow_journal(review, blocks);

    if (yields_to_report(review->datanodes))
        return true;
    bool has_news = review_news(review);
    return run_lap(review) || has_news || has_events;
}
