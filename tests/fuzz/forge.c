#include "tests/fuzz/forge.h"

#include "edit.pb-c.h"
#include "server/io/sealed.h"
#include "tests/fuzz/harness.h"
#include "tests/server/damage.h"
#include "tests/server/requests.h"

static uint64_t count_edits(struct trial *trial, const struct batch *batch)
{
    const Edit__Batch *edits =
        batch->kind == BATCH_EDITS
            ? message_unpack(&edit__batch__descriptor, batch->payload, &trial->arena)
            : NULL;
    uint64_t count = 1;

    for (size_t i = 1; edits != NULL && i < edits->n_changes; i++)
        count += !edits->changes[i]->continues;
    return count;
}

struct batch forge_batch(struct trial *trial, const Input__LogBatch *input,
                         struct position previous, uint64_t epoch)
{
    struct batch batch = {.kind = input->kind, previous, .payload = from_pb(input->payload)};
    struct buffer encoded = {0};

    batch.position.txid = previous.txid + count_edits(trial, &batch) + (uint64_t)input->extra_txids;
    batch.position.epoch = epoch + (uint64_t)input->extra_epochs;
    batch_encode(&batch, &encoded);
    batch.encoded = arena_copy(&trial->arena, batch.encoded);
    buffer_free(&encoded);
    return batch;
}

Input__LogBatch *describe_batch(struct trial *trial, struct editlog *log, uint64_t *txid)
{
    struct reader batches = reader_of(editlog_read(log, *txid, 1));
    struct batch batch;

    if (!batch_take(&batches, &batch))
        return NULL;
    Input__LogBatch *input = new_message(trial, &input__log_batch__descriptor);
    input->kind = batch.kind;
    input->payload = to_pb(arena_copy(&trial->arena, batch.payload));
    *txid = batch.position.txid;
    return input;
}

static void mend_sealed(struct trial *trial, uint8_t *data, size_t size)
{
    struct reader reader = reader_of(bytes_of(data, size));
    struct format format = {0};

    bytes_copy(format.magic, take_bytes(&reader, sizeof format.magic - 1));
    format.version = take_u32(&reader);
    struct bytes body = take_bytes(&reader, take_u32(&reader));
    if (!reader.failed && SEALED_SIZE(body.size) <= size)
        put_sealed(data, &format, arena_copy(&trial->arena, body));
}

void damage_file(struct trial *trial, const char *path, const Input__Damage *damage, mend_fn *mend)
{
    if (damage == NULL)
        return;
    struct bytes contents = damage->contents.len > 0
                                ? arena_copy(&trial->arena, from_pb(damage->contents))
                                : read_contents(trial, path);
    uint8_t *data = (uint8_t *)contents.data;

    for (size_t i = 0; i < damage->n_patches; i++) {
        const Input__Patch *patch = damage->patches[i];
        size_t offset = patch->offset % contents.size;
        bytes_copy(data + offset,
                   bytes_of(patch->data.data, MIN(patch->data.len, contents.size - offset)));
    }
    contents.size -= MIN(contents.size, damage->lost_bytes);
    if (damage->is_sealed)
        mend_sealed(trial, data, contents.size);
    if (damage->is_sealed && mend != NULL)
        mend(data, contents.size);
    write_contents(path, contents);
}

Input__Damage *slight_damage(struct trial *trial, bool is_sealed)
{
    Input__Damage *damage = new_message(trial, &input__damage__descriptor);
    Input__Patch *patch = APPEND_INPUT(trial, damage, patches, patch);

    patch->offset = 1;
    patch->data = string_to_pb("A"); /* Every magic starts with CAIRN. */
    damage->is_sealed = is_sealed;
    return damage;
}
