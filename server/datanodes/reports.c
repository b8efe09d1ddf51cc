#include <inttypes.h>

#include "server/datanodes/healer.h"
#include "server/datanodes/internal.h"

#define NEARBY_IDS 64 /* A step this small is likely to stay in the cache. */

/* Leases */

void reports_return_lease(struct datanodes *datanodes, const struct datanode *datanode)
{
    for (size_t i = 0; i < REPORT_LEASES; i++)
        if (datanodes->leases[i].datanode_index == datanode->index)
            datanodes->leases[i].until_ms = 0;
}

static bool would_be_fresh(const struct datanode *datanode)
{
    return registrant_of(datanode)->active_contacts >= SETTLING_CONTACTS;
}

static bool needs_report(const struct datanode *datanode)
{
    for (size_t i = 0; i < datanode->volume_count; i++)
        if (!datanode->volumes[i]->has_reported ||
            (!datanode->volumes[i]->is_fresh && would_be_fresh(datanode)))
            return true;
    return false;
}

static bool is_vacant(const struct datanodes *datanodes, const struct report_lease *lease,
                      uint64_t now_ms)
{
    return lease->until_ms <= now_ms ||
           datanodes_at(datanodes, lease->datanode_index)->liveness != DATANODE_LIVE;
}

uint64_t reports_lease(struct datanodes *datanodes, struct datanode *datanode, bool asks)
{
    struct registrant *registrant = registrant_of(datanode);
    uint64_t now_ms = datanodes_now_ms(datanodes);

    /* A DataNode reports before its next heartbeat, so by now any earlier lease is spent. */
    reports_return_lease(datanodes, datanode);
    if (!asks && (now_ms < registrant->next_prompt_ms || !needs_report(datanode)))
        return 0;
    for (size_t i = 0; i < REPORT_LEASES; i++)
        if (is_vacant(datanodes, &datanodes->leases[i], now_ms)) {
            datanodes->leases[i] = (struct report_lease){datanode->index, now_ms + REPORT_LEASE_MS};
            if (!asks)
                registrant->next_prompt_ms = now_ms + datanodes->config->stale_after_ms;
            return ++datanodes->last_serial;
        }
    return 0;
}

/* Replicas */

static int take_tag(struct datanodes *datanodes, struct volume *volume, struct cairn_error *err)
{
    uint32_t tag = tags_take(&datanodes->tags, volume, volume->tag, false);

    if (tag == NO_TAG)
        return error_set(err, CAIRN_UNAVAILABLE, "too many reports are unfinished");
    volume->tag = tag;
    return 0;
}

static int check_room(const struct datanodes *datanodes, const struct volume *volume, size_t count,
                      struct cairn_error *err)
{
    if (datanodes->tags.items[volume->tag].count + count <= MAX_VOLUME_REPLICAS)
        return 0;
    return error_set(err, CAIRN_LIMIT_EXCEEDED, "a storage may have at most %" PRIu64 " replicas",
                     MAX_VOLUME_REPLICAS);
}

/* What was found or decided about a replica holds until it is written again, with a new stamp. */
static void update(struct datanodes *datanodes, struct held *held, const struct reported *replica)
{
    uint64_t stamp = MIN(replica->stamp, LARGEST(STAMP_BITS));
    uint64_t length = MIN(replica->length, LARGEST(LENGTH_BITS));

    if (held->stamp == stamp && held->length == length && held->state == replica->state)
        return;
    if (held->stamp != stamp)
        held->is_bad = held->is_condemned = false;
    held->stamp = stamp & LARGEST(STAMP_BITS);
    held->length = length & LARGEST(LENGTH_BITS);
    held->state = replica->state & LARGEST(3);
    review_later(datanodes, held->block_id);
}

/* `held` is the DataNode's replica in the run, if it has one. */
static struct held *record(struct datanodes *datanodes, const struct volume *volume,
                           struct run *run, struct held *held, const struct reported *replica)
{
    if (held == NULL)
        held = held_add(datanodes, run, volume->tag);
    else
        held_retag(datanodes, held, volume->tag, held->is_doubted);
    update(datanodes, held, replica);
    return held;
}

void reports_overtake(struct datanode *datanode)
{
    registrant_of(datanode)->report_number = 0;
}

int reports_note_replica(struct datanodes *datanodes, struct volume *volume,
                         const struct reported *replica, struct cairn_error *err)
{
    if (volume->tag == NO_TAG)
        TRY(take_tag(datanodes, volume, err));
    TRY(check_room(datanodes, volume, 1, err));

    struct run run = replica_map_find(&datanodes->map, replica->block_id);
    struct held *held = held_on(datanodes, &run, volume->datanode);
    bool is_finalized = replica->state == STATE_FINALIZED;
    /* Such news waits in a queue, so a full report or a recovery can have passed it. */
    if (held != NULL && held->state != STATE_EXPECTED &&
        (held->stamp > replica->stamp || (held->stamp == replica->stamp && !is_finalized)))
        return 0;
    record(datanodes, volume, &run, held, replica);
    if (is_finalized && volume->promised_blocks > 0)
        volume->promised_blocks--;
    return 0;
}

void reports_note_deletion(struct datanodes *datanodes, struct volume *volume, uint64_t block_id,
                           uint64_t stamp)
{
    struct run run = replica_map_find(&datanodes->map, block_id);
    const struct held *held = held_on(datanodes, &run, volume->datanode);

    if (held == NULL || held_volume(datanodes, held) != volume || held->stamp > stamp)
        return;
    held_remove(datanodes, &run, (size_t)(held - run.items));
    review_later(datanodes, block_id);
}

/* Full reports */

int report_begin(struct datanodes *datanodes, struct volume *volume, struct full_report *report,
                 struct cairn_error *err)
{
    TRY(take_tag(datanodes, volume, err));
    *report =
        (struct full_report){volume->datanode->index, volume->serial, ++datanodes->last_serial};
    registrant_of(volume->datanode)->report_number = report->number;
    return 0;
}

static struct volume *volume_of(const struct datanodes *datanodes, const struct full_report *report,
                                struct cairn_error *err)
{
    struct volume *volume = lookup_volume(datanodes, report->datanode_index, report->volume_serial);

    if (volume != NULL && registrant_of(volume->datanode)->report_number == report->number)
        return volume;
    error_set(err, CAIRN_UNAVAILABLE, "later news has overtaken this report");
    return NULL;
}

int report_add(struct datanodes *datanodes, const struct full_report *report,
               const struct reported *replicas, size_t count, struct cairn_error *err)
{
    const struct volume *volume = volume_of(datanodes, report, err);

    if (volume == NULL)
        return (int)err->code;
    TRY(check_room(datanodes, volume, count, err));
    datanodes->has_read_report = true;
    for (const struct reported *replica = replicas; replica < replicas + count; replica++) {
        if (replica + 1 < replicas + count && replica[1].block_id - replica->block_id > NEARBY_IDS)
            replica_map_prefetch(&datanodes->map, replica[1].block_id);
        if (replica->state == STATE_TEMPORARY)
            continue;
        struct run run = replica_map_find(&datanodes->map, replica->block_id);
        struct held *held =
            record(datanodes, volume, &run, held_on(datanodes, &run, volume->datanode), replica);
        if (held->is_condemned)
            deletion_repeat(datanodes, held);
    }
    return 0;
}

int report_end(struct datanodes *datanodes, const struct full_report *report,
               struct cairn_error *err)
{
    struct volume *volume = volume_of(datanodes, report, err);

    if (volume == NULL)
        return (int)err->code;
    registry_retire(datanodes, &datanodes->tags.items[volume->tag].next);
    if (!volume->is_fresh && would_be_fresh(volume->datanode)) {
        volume->is_fresh = true;
        healer_sweep(datanodes->healer);
    }
    volume->has_reported = true;
    volume->datanode->reported_ms = datanodes_now_ms(datanodes);
    return 0;
}
