/* Three things lead the healer to a block. A review follows a change of it. A sweep goes through
 * the whole index, when there is no telling which blocks have changed. A round goes through a part
 * of each queue of the backlog, the most urgent first, and is the only one to start copies.
 *
 * A block for which the backlog has no room is only counted, and is found again by the next sweep.
 */
#include "server/datanodes/healer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "server/datanodes/backlog.h"
#include "server/datanodes/commands.h"
#include "server/datanodes/copies.h"
#include "server/datanodes/departures.h"
#include "server/datanodes/orphans.h"
#include "server/datanodes/surplus.h"
#include "server/namespace/datanode_rows.h"

#define LOOKS_PER_TURN 256
#define SETTLING_MS 1000
#define DELETION_PATIENCE_MS 10000
#define ROUND_MS 500
#define ROUND_LOOKS 256 /* In each queue, and then some for each DataNode. */
#define ROUND_LOOKS_PER_DATANODE 16

/* Between two sweeps. One that is only a repeat takes a fifth of the time at most. */
#define SWEEP_PAUSE_MS 1000
#define REPEAT_PAUSE_FACTOR 4
#define ROUTINE_SWEEP_MS (6 * HOUR_MS)

struct index_sweep {
    bool is_running;
    bool is_wanted; /* Something has happened since the last one began. */
    uint64_t next_id;
    uint64_t began_ms, ended_ms;
    bool has_overflowed, has_met_shortage;
    struct troubles unlisted;
};

struct healer {
    struct datanodes *datanodes;
    uint64_t epoch; /* 0 unless it leads, and the DataNodes have been heard. */
    bool has_surveyed;
    uint64_t now_ms;
    struct backlog backlog;
    struct copies copies;
    struct departures departures;
    struct orphans orphans;
    uint64_t followed_txid;

    struct index_sweep sweep;
    struct troubles unlisted; /* As the last sweep found. */
    uint64_t next_round_ms;
    size_t round_looks[QUEUE_COUNT]; /* That are left. */
    uint64_t copies_asked, copies_lost, deletions;
};

/* One turn's work. */
struct shift {
    struct healer *healer;
    const struct healer_turn *turn;
    size_t looks; /* That are left. */
    struct takers takers;
    bool knows_takers;
    struct assessment assessment; /* These two are of the block in hand. */
    struct volume *surplus[MAX_LOCATIONS];
};

struct healer *healer_new(struct datanodes *datanodes)
{
    struct healer *healer = must_calloc(1, sizeof *healer);

    healer->datanodes = healer->copies.datanodes = healer->departures.datanodes = datanodes;
    healer->backlog.queue_limit = QUEUE_LIMIT;
    return healer;
}

void healer_set_queue_limit(struct healer *healer, size_t limit)
{
    healer->backlog.queue_limit = limit;
}

static void start_over(struct healer *healer, uint64_t epoch)
{
    healer->epoch = epoch;
    healer->has_surveyed = false;
    healer->sweep = (struct index_sweep){.is_wanted = true};
    healer->unlisted = (struct troubles){0};
    backlog_clear(&healer->backlog);
    copies_clear(&healer->copies);
    departures_drop_verdicts(&healer->departures);
}

void healer_free(struct healer *healer)
{
    start_over(healer, 0);
    departures_free(&healer->departures);
    free(healer);
}

/* Notes */

void healer_sweep(struct healer *healer)
{
    healer->sweep.is_wanted = true;
    departures_drop_verdicts(&healer->departures);
}

static struct patient *note_change(struct healer *healer, uint64_t block_id)
{
    struct patient *patient = backlog_find(&healer->backlog, block_id);
    bool is_noted = true;

    if (patient == NULL) {
        patient = backlog_add(&healer->backlog, block_id, QUEUE_SETTLING);
        is_noted = patient != NULL;
        if (is_noted)
            patient->due_ms = healer->now_ms + SETTLING_MS;
    } else if (patient->queue > QUEUE_CHANGED) {
        is_noted = backlog_move(&healer->backlog, patient, QUEUE_CHANGED);
    }
    if (!is_noted)
        healer_sweep(healer);
    return patient;
}

void healer_review(struct healer *healer, uint64_t block_id)
{
    if (healer->epoch != 0)
        (void)note_change(healer, block_id);
}

void healer_note_hint(struct healer *healer, uint64_t block_id, const struct datanode *datanode)
{
    struct patient *patient = healer->epoch != 0 ? note_change(healer, block_id) : NULL;

    if (patient != NULL)
        patient->hinted = (uint16_t)(1 + datanode->index);
}

void healer_greet(struct healer *healer, struct datanode *datanode)
{
    departures_set_service(&healer->departures, datanode);
}

/* One block */

static const struct datanode *noted_datanode(const struct healer *healer, uint16_t note)
{
    return note != 0 ? datanodes_at(healer->datanodes, note - 1U) : NULL;
}

static void assess_block(struct shift *shift, const struct block *block)
{
    if (!shift->knows_takers)
        shift->takers = takers_of(shift->healer->datanodes);
    shift->knows_takers = true;
    shift->looks -= MIN(shift->looks, 1);
    assess(shift->healer->datanodes, shift->takers, block, &shift->assessment);
}

/* Deletes the first of `surplus` that may go. */
static bool delete_one(struct shift *shift, const struct block *block, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (commands_delete(shift->healer->datanodes, block, shift->surplus[i])) {
            shift->healer->deletions++;
            assess_block(shift, block);
            return true;
        }
    return false;
}

static void end_copy(struct healer *healer, struct patient *patient)
{
    if (patient->copy != NULL)
        copies_end(&healer->copies, patient->copy);
    patient->copy = NULL;
}

static void discharge(struct healer *healer, struct patient *patient)
{
    if (patient == NULL)
        return;
    end_copy(healer, patient);
    backlog_remove(&healer->backlog, patient);
}

static void follow_copy(struct shift *shift, const struct block *block, struct patient *patient)
{
    struct healer *healer = shift->healer;
    const struct copy *copy = patient->copy;

    if (!copies_is_over(&healer->copies, copy, block, &shift->assessment.replicas)) {
        if (healer->now_ms < copy->deadline_ms)
            return;
        patient->failed_source = (uint16_t)(1 + copy->source);
        healer->copies_lost++;
    }
    end_copy(healer, patient);
}

/* A replica that is being deleted takes up a place too, and that command may have been lost. */
static void make_room(struct shift *shift, const struct block *block, struct patient *patient)
{
    struct healer *healer = shift->healer;

    if (!delete_one(shift, block,
                    surplus_list_for_room(block, &shift->assessment, shift->surplus))) {
        if (healer->now_ms < patient->due_ms)
            return;
        commands_repeat_deletions(healer->datanodes, block->id);
    }
    patient->due_ms = healer->now_ms + DELETION_PATIENCE_MS;
}

static void start_copy(struct shift *shift, const struct block *block, struct patient *patient)
{
    struct healer *healer = shift->healer;
    const struct assessment *assessment = &shift->assessment;
    struct copy_order order = {block, assessment, noted_datanode(healer, patient->failed_source),
                               healer->now_ms};
    enum copy_refusal refusal;

    if (healer->backlog.lengths[QUEUE_COPYING] >= healer->backlog.queue_limit)
        return;
    patient->copy = copies_start(&healer->copies, &order, &refusal);
    if (patient->copy != NULL)
        healer->copies_asked++;
    else if (refusal == COPY_HAS_NO_PLACE)
        make_room(shift, block, patient);
}

static void treat(struct shift *shift, const struct block *block, struct patient *patient,
                  bool may_copy)
{
    const struct assessment *assessment = &shift->assessment;
    const struct datanode *hinted =
        patient != NULL ? noted_datanode(shift->healer, patient->hinted) : NULL;

    while (delete_one(shift, block, surplus_list(block, assessment, hinted, shift->surplus)))
        continue;
    if (may_copy && patient != NULL &&
        (assessment->troubles & (TROUBLE(UNDER_REPLICATED) | TROUBLE(MISPLACED))) != 0)
        start_copy(shift, block, patient);
}

static enum queue queue_for(const struct shift *shift)
{
    const struct assessment *assessment = &shift->assessment;

    if (assessment->troubles & TROUBLE(MISSING))
        return QUEUE_MISSING;
    if ((assessment->troubles & TROUBLE(UNDER_REPLICATED)) == 0)
        return QUEUE_UNTIDY;
    if (assessment->good >= shift->takers.count)
        return QUEUE_HOMELESS;
    return assessment->troubles & TROUBLE(ENDANGERED) ? QUEUE_ENDANGERED : QUEUE_SHORT;
}

/* Returns false if the block is troubled and there is no room for it. */
static bool file(struct shift *shift, uint64_t block_id, struct patient *patient)
{
    struct backlog *backlog = &shift->healer->backlog;
    unsigned troubles = shift->assessment.troubles;
    enum queue queue = patient != NULL && patient->copy != NULL ? QUEUE_COPYING : queue_for(shift);

    if (troubles == 0 || (patient != NULL && !backlog_move(backlog, patient, queue))) {
        discharge(shift->healer, patient);
        return troubles == 0;
    }
    if (patient == NULL)
        patient = backlog_add(backlog, block_id, queue);
    if (patient != NULL)
        backlog_set_troubles(backlog, patient, troubles);
    return patient != NULL;
}

static void count_for_departures(struct shift *shift, const struct block *block)
{
    struct departures *departures = &shift->healer->departures;

    if (departures->unfinished > 0 && !assessment_is_safe(&shift->assessment, shift->takers, block))
        departures_count(departures, &shift->assessment.replicas);
}

/* `patient` is NULL if the block is not listed. Returns as `file` does. */
static bool examine(struct shift *shift, const struct block *block, struct patient *patient,
                    bool may_copy)
{
    assess_block(shift, block);
    if (patient != NULL && patient->copy != NULL)
        follow_copy(shift, block, patient);
    if (shift->turn->may_command && !block_is_open(block) &&
        (patient == NULL || patient->copy == NULL))
        treat(shift, block, patient, may_copy);
    return file(shift, block->id, patient);
}

/* It leaves the head of its queue. */
static void examine_patient(struct shift *shift, struct patient *patient, bool may_copy)
{
    struct healer *healer = shift->healer;
    bool was_untroubled = patient->troubles == 0;
    struct block block;

    if (!block_get(shift->turn->view, patient->block_id, &block)) {
        shift->looks--;
        discharge(healer, patient);
        return;
    }
    if (!examine(shift, &block, patient, may_copy))
        healer->sweep.has_overflowed = true;
    /* The sweep may have passed it while it was well. */
    if (was_untroubled && healer->sweep.is_running && block.id < healer->sweep.next_id)
        count_for_departures(shift, &block);
}

/* Reviews and rounds */

static void run_reviews(struct shift *shift)
{
    struct patient **queues = shift->healer->backlog.queues;

    while (shift->looks > 0 && queues[QUEUE_CHANGED] != NULL)
        examine_patient(shift, queues[QUEUE_CHANGED], false);
    while (shift->looks > 0 && queues[QUEUE_SETTLING] != NULL &&
           queues[QUEUE_SETTLING]->due_ms <= shift->healer->now_ms)
        examine_patient(shift, queues[QUEUE_SETTLING], false);
}

static void run_round(struct shift *shift)
{
    struct healer *healer = shift->healer;
    struct backlog *backlog = &healer->backlog;
    size_t share =
        ROUND_LOOKS + ROUND_LOOKS_PER_DATANODE * datanodes_index_limit(healer->datanodes);
    bool is_new = healer->now_ms >= healer->next_round_ms;

    for (enum queue queue = QUEUE_COPYING; queue <= QUEUE_UNTIDY; queue++)
        is_new &= healer->round_looks[queue] == 0;
    if (is_new)
        healer->next_round_ms = healer->now_ms + ROUND_MS;
    for (enum queue queue = QUEUE_COPYING; queue <= QUEUE_UNTIDY; queue++) {
        size_t *left = &healer->round_looks[queue];

        *left = MIN(is_new ? share : *left, backlog->lengths[queue]);
        for (; *left > 0 && shift->looks > 0; --*left)
            examine_patient(shift, backlog->queues[queue], queue != QUEUE_COPYING);
    }
}

/* Sweeps */

static bool sweep_is_due(const struct healer *healer)
{
    const struct index_sweep *sweep = &healer->sweep;
    uint64_t pause_ms = ROUTINE_SWEEP_MS;

    if (sweep->is_wanted)
        pause_ms = healer->has_surveyed ? SWEEP_PAUSE_MS : 0;
    else if (sweep->has_overflowed || healer->departures.unfinished > 0)
        pause_ms = MAX(SWEEP_PAUSE_MS, REPEAT_PAUSE_FACTOR * (sweep->ended_ms - sweep->began_ms));
    return healer->now_ms >= sweep->ended_ms + pause_ms;
}

static void end_sweep(struct healer *healer)
{
    healer->sweep.is_running = false;
    healer->sweep.ended_ms = healer->now_ms;
    healer->unlisted = healer->sweep.unlisted;
    healer->has_surveyed = true;
    departures_end_count(&healer->departures,
                         (struct count_outcome){.is_undisturbed = !healer->sweep.is_wanted,
                                                .lacks_replicas = healer->sweep.has_met_shortage});
}

static void sweep_block(struct shift *shift, const struct block *block)
{
    struct index_sweep *sweep = &shift->healer->sweep;
    struct patient *patient = backlog_find(&shift->healer->backlog, block->id);

    if (patient != NULL && patient->queue == QUEUE_SETTLING) {
        assess_block(shift, block);
    } else if (!examine(shift, block, patient, false)) {
        sweep->has_overflowed = true;
        troubles_count(&sweep->unlisted, shift->assessment.troubles, 1);
    }
    sweep->has_met_shortage |=
        (shift->assessment.troubles & (TROUBLE(MISSING) | TROUBLE(UNDER_REPLICATED))) != 0 &&
        !assessment_is_safe(&shift->assessment, shift->takers, block);
    count_for_departures(shift, block);
    if (shift->turn->may_command)
        orphans_note(&shift->healer->orphans, shift->turn->view, block);
}

static void run_sweep(struct shift *shift)
{
    struct healer *healer = shift->healer;
    struct index_sweep *sweep = &healer->sweep;
    bool is_over = false;
    struct block block;
    struct scan scan;

    if (!sweep->is_running && sweep_is_due(healer)) {
        *sweep = (struct index_sweep){.is_running = true, .began_ms = healer->now_ms};
        departures_begin_count(&healer->departures);
    }
    if (!sweep->is_running)
        return;
    block_scan_open(&scan, shift->turn->view, sweep->next_id);
    while (shift->looks > 0 && !is_over) {
        is_over = !block_scan_next(&scan, &block);
        if (!is_over) {
            sweep_block(shift, &block);
            sweep->next_id = block.id + 1;
        }
    }
    scan_close(&scan);
    if (is_over)
        end_sweep(healer);
}

static void follow_operators(struct healer *healer, struct view view)
{
    uint64_t last_txid = healer->followed_txid;

    healer->followed_txid = view.txid;
    if (view.txid == last_txid || !departures_follow(&healer->departures, view))
        return;
    healer_sweep(healer);
    if (agreement_txid(view) > last_txid)
        commands_reconsider(healer->datanodes);
}

bool healer_turn(struct healer *healer, const struct healer_turn *turn)
{
    /* Rounds and sweeps have shares of their own, so that a stream of changes starves neither. */
    static void (*const duties[])(struct shift *) = {run_reviews, run_round, run_sweep};
    uint64_t epoch = datanodes_are_heard(healer->datanodes) ? turn->leading_epoch : 0;
    bool has_more = false;
    struct shift shift;

    healer->now_ms = turn->now_ms;
    follow_operators(healer, turn->view);
    if (epoch != healer->epoch)
        start_over(healer, epoch);

    /* Its arrays are large, and are not cleared. */
    shift.healer = healer;
    shift.turn = turn;
    shift.knows_takers = false;
    for (size_t i = 0; epoch != 0 && i < COUNT_OF(duties); i++) {
        shift.looks = LOOKS_PER_TURN;
        duties[i](&shift);
        has_more |= shift.looks == 0;
    }
    return has_more;
}

void healer_plan(struct healer *healer, struct draft *draft, uint64_t wall_ms)
{
    if (healer->orphans.count > 0) {
        draft_begin_edit(draft, bytes_of(NULL, 0), wall_ms);
        orphans_plan(&healer->orphans, healer->datanodes, draft);
    }
    if (healer->departures.has_verdicts) {
        draft_begin_edit(draft, bytes_of(NULL, 0), wall_ms);
        departures_plan(&healer->departures, draft);
    }
}

/* Questions */

struct healer_figures healer_figures(const struct healer *healer)
{
    struct healer_figures figures = {
        .has_surveyed = healer->has_surveyed,
        .transfers = healer->copies.count,
        .copies_asked = healer->copies_asked,
        .copies_lost = healer->copies_lost,
        .deletions = healer->deletions,
    };

    for (size_t i = 0; healer->has_surveyed && i < TROUBLE_COUNT; i++)
        figures.troubles.of[i] = healer->backlog.troubles.of[i] + healer->unlisted.of[i];
    return figures;
}

uint64_t healer_unsafe_blocks(const struct healer *healer, struct bytes datanode_id)
{
    return departures_unsafe_blocks(&healer->departures, datanode_id);
}

size_t healer_list_missing(const struct healer *healer, uint64_t after, uint64_t *ids,
                           size_t capacity)
{
    size_t count = 0;

    for (const struct patient *patient = healer->backlog.queues[QUEUE_MISSING]; patient != NULL;
         patient = patient->next) {
        size_t place = count;

        if (patient->block_id <= after)
            continue;
        for (; place > 0 && ids[place - 1] > patient->block_id; place--)
            if (place < capacity)
                ids[place] = ids[place - 1];
        if (place < capacity)
            ids[place] = patient->block_id;
        count = MIN(count + 1, capacity);
    }
    return count;
}
