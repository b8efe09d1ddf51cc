#include "server/replication/outline.h"

#include <stdlib.h>

static void add_stretch(struct outline *outline, struct stretch stretch)
{
    outline->stretches =
        must_grow(outline->stretches, outline->count, &outline->capacity, sizeof stretch);
    outline->stretches[outline->count++] = stretch;
}

void outline_reset(struct outline *outline, struct position position,
                   const struct membership *membership)
{
    outline->last = position;
    outline->count = 0;
    add_stretch(outline, (struct stretch){.epoch = position.epoch, .membership = *membership});
}

void outline_free(struct outline *outline)
{
    free(outline->stretches);
    *outline = (struct outline){0};
}

int outline_append(struct outline *outline, const struct batch *batch, struct roster *roster,
                   struct cairn_error *err)
{
    CHECK(position_equal(batch->previous, outline->last));
    if (batch->kind == BATCH_MEMBERS || batch->position.epoch != outline->last.epoch) {
        struct stretch stretch = {outline->last.txid, batch->position.epoch,
                                  *outline_membership(outline)};
        if (batch->kind == BATCH_MEMBERS)
            TRY(membership_decode(&stretch.membership, batch->payload, batch->position.txid, roster,
                                  err));
        add_stretch(outline, stretch);
    }
    outline->last = batch->position;
    return 0;
}

void outline_truncate(struct outline *outline, struct position position)
{
    while (outline->count > 1 && outline->stretches[outline->count - 1].after_txid >= position.txid)
        outline->count--;
    outline->last = position;
}

void outline_commit(struct outline *outline, uint64_t commit_txid)
{
    while (outline->count > 1 && outline->stretches[1].after_txid < commit_txid)
        memmove(outline->stretches, outline->stretches + 1,
                --outline->count * sizeof(struct stretch));
}

bool outline_holds(const struct outline *outline, uint64_t txid, uint64_t epoch)
{
    size_t i = outline->count - 1;

    while (i > 0 && outline->stretches[i].after_txid >= txid)
        i--;
    return txid <= outline->last.txid && outline->stretches[i].epoch == epoch;
}

const struct membership *outline_membership(const struct outline *outline)
{
    return &outline->stretches[outline->count - 1].membership;
}

const struct membership *outline_former_membership(const struct outline *outline)
{
    size_t i = outline->count - 1;

    while (i > 0 && outline->stretches[i].membership.txid == outline_membership(outline)->txid)
        i--;
    return &outline->stretches[i].membership;
}
