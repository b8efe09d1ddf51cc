#include "server/node/watermark.h"

#include <stdlib.h>

#include "base/logger.h"
#include "server/io/file.h"
#include "server/io/twin.h"

#define SAVE_INTERVAL_MS 1000

static const struct format watermark_format = {"CAIRNWMK", 1};

static int save(struct job *job, struct cairn_error *err)
{
    const struct watermark *watermark = CONTAINER_OF(job, struct watermark, job);
    uint8_t body[sizeof watermark->txid];

    put_u64(body, watermark->txid);
    return twin_write(watermark->path, &watermark_format, bytes_of(body, sizeof body), err);
}

static void finish_save(struct job *job)
{
    struct watermark *watermark = CONTAINER_OF(job, struct watermark, job);

    if (job->result != 0)
        host_raise_fault(watermark->host, &job->error);
    else
        watermark->saving = false;
}

int watermark_open(struct watermark *watermark, struct host *host, const char *path,
                   struct cairn_error *err)
{
    struct twin twin;
    struct reader body;

    *watermark = (struct watermark){
        .host = host, .path = must_strdup(path), .job = {.run = save, .done = finish_save}};
    int rc = twin_read(path, &watermark_format, &twin, &body, err);
    if (rc == CAIRN_DAMAGED && path_exists(path))
        LOG_ERROR(host->name, "%s; making a new one", err->message);
    if (rc == CAIRN_DAMAGED)
        return save(&watermark->job, err);
    TRY(rc);
    watermark->txid = take_u64(&body);
    return 0;
}

void watermark_close(struct watermark *watermark)
{
    free(watermark->path);
}

int watermark_peek(const char *path, uint64_t *txid, struct cairn_error *err)
{
    struct twin twin;
    struct reader body;

    TRY(twin_peek(path, &watermark_format, &twin, &body, err));
    *txid = take_u64(&body);
    return 0;
}

int watermark_raise(struct watermark *watermark, uint64_t txid, struct cairn_error *err)
{
    watermark->txid = MAX(watermark->txid, txid);
    return save(&watermark->job, err);
}

void watermark_step(struct watermark *watermark, uint64_t safe_txid)
{
    struct host *host = watermark->host;

    if (watermark->saving || (safe_txid <= watermark->txid && !watermark->needs_refresh) ||
        host->now_ms(host) < watermark->next_save_ms)
        return;
    watermark->txid = MAX(watermark->txid, safe_txid);
    watermark->needs_refresh = false;
    watermark->next_save_ms = host->now_ms(host) + SAVE_INTERVAL_MS;
    watermark->saving = true;
    host->submit(host, LANE_FILES, &watermark->job);
}
