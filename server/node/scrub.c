#include "server/node/scrub.h"

/* A node that is restarted often gets its scrubs all the same. */
#define FIRST_SCRUB_MS 60000

static uint64_t now_ms(const struct scrub *scrub)
{
    return scrub->storage->host->now_ms(scrub->storage->host);
}

void scrub_init(struct scrub *scrub, struct storage *storage, int self)
{
    const struct config *config = storage->config;
    uint64_t wait_ms = MIN(config->scrub_period_ms, FIRST_SCRUB_MS);

    *scrub = (struct scrub){.storage = storage};
    scrub->next_ms = now_ms(scrub) + wait_ms + wait_ms / config->node_count * (uint64_t)self;
}

void scrub_stop(struct scrub *scrub)
{
    sweep_stop(&scrub->sweep);
    log_inspection_stop(&scrub->log_inspection);
}

static bool is_awaited(const struct scrub *scrub)
{
    return scrub->finished_count < scrub->awaited_count;
}

static void finish_rows(struct sweep *sweep, const struct cairn_error *failure)
{
    struct scrub *scrub = CONTAINER_OF(sweep, struct scrub, sweep);
    struct storage *storage = scrub->storage;

    if (failure != NULL)
        return; /* It is the host's fault now. */
    scrub->rows = sweep->rows;
    scrub->phase = SCRUB_LOG;
    log_inspection_start(&scrub->log_inspection, storage->host, storage->log,
                         store_flushed(storage->store).position.txid);
}

void scrub_start_if_due(struct scrub *scrub, uint64_t txid)
{
    static const struct sweep_work work = {.done = finish_rows};
    struct storage *storage = scrub->storage;

    if (scrub->phase == SCRUB_IDLE && (is_awaited(scrub) || now_ms(scrub) >= scrub->next_ms) &&
        sweep_start(&scrub->sweep, storage->host, storage->store, txid, &work))
        scrub->phase = SCRUB_ROWS;
}

/* Only a start reads these, and by then what they say is no longer in memory. */
static void refresh_records(struct storage *storage)
{
    identity_refresh(&storage->identity);
    storage->watermark.needs_refresh = true;
    editlog_refresh_bounds(storage->log);
}

static void move_on(struct scrub *scrub)
{
    struct images *images = &scrub->storage->images;

    if (scrub->phase == SCRUB_LOG) {
        scrub->phase = SCRUB_OLDER_IMAGE;
        images_inspect(images, images->older.mark.position.txid);
    } else if (scrub->phase == SCRUB_OLDER_IMAGE) {
        scrub->phase = SCRUB_NEWEST_IMAGE;
        images_inspect(images, images->newest.mark.position.txid);
    } else {
        refresh_records(scrub->storage);
        scrub->phase = SCRUB_IDLE;
        scrub->finished_count++;
        scrub->next_ms = now_ms(scrub) + scrub->storage->config->scrub_period_ms;
    }
}

void scrub_step(struct scrub *scrub)
{
    struct images *images = &scrub->storage->images;

    if (scrub->phase == SCRUB_IDLE)
        return;
    if (scrub->phase != SCRUB_ROWS && !scrub->log_inspection.running && images->inspected_txid == 0)
        move_on(scrub);

    enum lane lane = is_awaited(scrub) ? LANE_BACKGROUND : LANE_SCRUB;
    scrub->sweep.lane = scrub->log_inspection.lane = lane;
    if (scrub->phase >= SCRUB_OLDER_IMAGE)
        images->inspection_lane = lane;
}

void scrub_hurry(struct scrub *scrub)
{
    uint64_t count = scrub->finished_count + (scrub->phase != SCRUB_IDLE);

    scrub->awaited_count = MAX(scrub->awaited_count, count);
}

uint64_t scrub_demand(struct scrub *scrub)
{
    scrub->awaited_count = scrub->finished_count + (scrub->phase != SCRUB_IDLE) + 1;
    return scrub->awaited_count;
}
