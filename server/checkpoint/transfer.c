#include "server/checkpoint/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"
#include "proto/message.h"

#define CHUNK_BYTES MIB
#define ASK_AGAIN_MS 1000
#define GIVE_UP_MS 5000
#define AFTER_FAILURE_MS 5000

static uint64_t now_ms(const struct transfer *transfer)
{
    return transfer->replica->progress.now_ms;
}

void transfer_init(struct transfer *transfer, struct images *images, struct replica *replica,
                   const char *store_path)
{
    *transfer = (struct transfer){
        .images = images,
        .replica = replica,
        .store_path = store_path,
        .draft_path = images_draft_path(images, "received"),
    };
}

void transfer_reset(struct transfer *transfer)
{
    file_close(&transfer->file);
    buffer_free(&transfer->chunk);
    restore_close(&transfer->restore);
    transfer->phase = TRANSFER_IDLE;
}

void transfer_free(struct transfer *transfer)
{
    transfer_reset(transfer);
    free(transfer->draft_path);
}

void transfer_offer(struct transfer *transfer, int to, const struct image_header *image)
{
    Peer__ImageOffer offer = PEER__IMAGE_OFFER__INIT;

    offer.txid = image->mark.position.txid;
    offer.epoch = image->mark.position.epoch;
    offer.size = image->file_bytes;
    if (offer.txid != 0 && offer.txid != transfer->images->inspected_txid)
        replica_send(transfer->replica, to, PEER__MESSAGE__BODY_IMAGE_OFFER, &offer);
}

static void serve_chunk(struct transfer *transfer, int to, const Peer__ImageChunk *request)
{
    struct images *images = transfer->images;
    const struct image_header *header = images_find(images, request->txid);
    struct cairn_error err;

    if (header == NULL || request->offset >= header->file_bytes)
        return;
    Peer__ImageChunk chunk = *request;
    chunk.data.len = MIN(CHUNK_BYTES, header->file_bytes - request->offset);
    chunk.data.data = must_malloc(chunk.data.len);
    if (images_read(images, chunk.txid, chunk.offset, chunk.data.data, chunk.data.len, &err) == 0)
        replica_send(transfer->replica, to, PEER__MESSAGE__BODY_IMAGE_CHUNK, &chunk);
    free(chunk.data.data);
}

static void ask_for_chunk(struct transfer *transfer)
{
    Peer__ImageChunk request = PEER__IMAGE_CHUNK__INIT;

    request.txid = transfer->txid;
    request.offset = transfer->offset;
    replica_send(transfer->replica, transfer->source, PEER__MESSAGE__BODY_IMAGE_FETCH, &request);
    transfer->phase = TRANSFER_WAITING;
    transfer->next_try_ms = now_ms(transfer) + ASK_AGAIN_MS;
}

static void report_damage(struct transfer *transfer)
{
    Peer__ImageChunk report = PEER__IMAGE_CHUNK__INIT;

    report.txid = transfer->txid;
    report.damaged = true;
    replica_send(transfer->replica, transfer->source, PEER__MESSAGE__BODY_IMAGE_FETCH, &report);
}

static int write_chunk(struct transfer *transfer, struct cairn_error *err)
{
    if (transfer->offset == 0)
        TRY(file_open(&transfer->file, transfer->draft_path, FILE_CREATE, err));
    TRY(file_write_out(&transfer->file, transfer->offset, buffer_bytes(&transfer->chunk), err));
    transfer->offset += transfer->chunk.size;
    if (transfer->offset < transfer->size)
        return 0;
    TRY(file_sync(&transfer->file, err));
    /* So that it is checked as the disk has it: the log is about to go. */
    file_drop_cache(&transfer->file);
    TRY(restore_open(&transfer->restore, transfer->draft_path, transfer->store_path, err));
    transfer->header = transfer->restore.reader.header;
    if (transfer->header.mark.position.txid != transfer->txid)
        return error_set(err, CAIRN_DAMAGED, "it is not of the txid that was offered");
    return 0;
}

static int restore_block(struct transfer *transfer, struct cairn_error *err)
{
    TRY(restore_step(&transfer->restore, &transfer->is_restored, err));
    if (!transfer->is_restored)
        return 0;
    restore_close(&transfer->restore);
    return images_publish(transfer->images, transfer->draft_path, transfer->txid, err);
}

static void discard_files(struct transfer *transfer)
{
    path_discard(transfer->draft_path);
    path_discard(transfer->store_path);
    file_close(&transfer->file);
    restore_close(&transfer->restore);
}

static int run_job(struct job *job, struct cairn_error *err)
{
    struct transfer *transfer = CONTAINER_OF(job, struct transfer, job);

    int rc = transfer->phase == TRANSFER_WRITING ? write_chunk(transfer, err)
                                                 : restore_block(transfer, err);
    if (rc != 0)
        discard_files(transfer);
    return rc;
}

static void submit(struct transfer *transfer, enum transfer_phase phase)
{
    struct host *host = transfer->images->host;

    transfer->phase = phase;
    host->submit(host, LANE_BACKGROUND, &transfer->job);
}

static void finish_job(struct job *job)
{
    struct transfer *transfer = CONTAINER_OF(job, struct transfer, job);

    if (job->result != 0) {
        LOG_ERROR(transfer->images->host->name, "cannot use the image from %s: %s",
                  roster_id(transfer->replica->setup.roster, transfer->source), job->error.message);
        if (job->result == CAIRN_DAMAGED)
            report_damage(transfer);
        transfer_reset(transfer);
        transfer->next_try_ms = now_ms(transfer) + AFTER_FAILURE_MS;
    } else if (transfer->offset < transfer->size) {
        ask_for_chunk(transfer);
    } else if (!transfer->is_restored) {
        submit(transfer, TRANSFER_RESTORING);
    } else {
        images_add(transfer->images, &transfer->header);
        transfer->phase = TRANSFER_READY;
    }
}

static void take_offer(struct transfer *transfer, int from, const Peer__ImageOffer *offer)
{
    struct replica *replica = transfer->replica;

    if (transfer->phase != TRANSFER_IDLE || now_ms(transfer) < transfer->next_try_ms ||
        from != replica->active || replica_holds(replica, offer->txid, offer->epoch))
        return;
    LOG_INFO(transfer->images->host->name,
             "too far behind for the log: fetching an image of txid %" PRIu64 " from %s",
             offer->txid, roster_id(replica->setup.roster, from));
    transfer->source = from;
    transfer->txid = offer->txid;
    transfer->size = offer->size;
    transfer->offset = 0;
    transfer->is_restored = false;
    transfer->heard_ms = now_ms(transfer);
    transfer->job = (struct job){.run = run_job, .done = finish_job};
    ask_for_chunk(transfer);
}

static void take_chunk(struct transfer *transfer, int from, const Peer__ImageChunk *chunk)
{
    if (transfer->phase != TRANSFER_WAITING || from != transfer->source ||
        chunk->txid != transfer->txid || chunk->offset != transfer->offset || chunk->data.len == 0)
        return;
    transfer->heard_ms = now_ms(transfer);
    transfer->chunk.size = 0;
    buffer_append(&transfer->chunk, from_pb(chunk->data));
    submit(transfer, TRANSFER_WRITING);
}

void transfer_receive(struct transfer *transfer, int from, const Peer__Message *message)
{
    if (message->body_case == PEER__MESSAGE__BODY_IMAGE_OFFER)
        take_offer(transfer, from, message->image_offer);
    else if (message->body_case == PEER__MESSAGE__BODY_IMAGE_FETCH && message->image_fetch->damaged)
        images_inspect(transfer->images, message->image_fetch->txid);
    else if (message->body_case == PEER__MESSAGE__BODY_IMAGE_FETCH)
        serve_chunk(transfer, from, message->image_fetch);
    else if (message->body_case == PEER__MESSAGE__BODY_IMAGE_CHUNK)
        take_chunk(transfer, from, message->image_chunk);
}

void transfer_step(struct transfer *transfer)
{
    if (transfer->phase != TRANSFER_WAITING || now_ms(transfer) < transfer->next_try_ms)
        return;
    if (now_ms(transfer) >= transfer->heard_ms + GIVE_UP_MS) {
        discard_files(transfer);
        transfer_reset(transfer); /* The next offer starts it again. */
    } else {
        ask_for_chunk(transfer);
    }
}
