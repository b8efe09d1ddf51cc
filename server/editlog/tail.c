#include "server/editlog/tail.h"

#include <stdlib.h>

#define KEPT_BYTES (3 * MIB)

void tail_free(struct tail *tail)
{
    buffer_free(&tail->batches);
    free(tail->items);
}

void tail_append(struct tail *tail, const struct batch *batch)
{
    tail->items = must_grow(tail->items, tail->count, &tail->capacity, sizeof *tail->items);
    tail->items[tail->count++] = (struct tail_item){batch->previous.txid, tail->batches.size};
    buffer_append(&tail->batches, batch->encoded);
}

/* The index of the first batch that starts at or after `txid`. */
static size_t find(const struct tail *tail, uint64_t txid)
{
    size_t low = 0;
    size_t high = tail->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (tail->items[middle].after_txid < txid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t offset_of(const struct tail *tail, size_t index)
{
    return index < tail->count ? tail->items[index].offset : tail->batches.size;
}

void tail_truncate(struct tail *tail, uint64_t txid)
{
    size_t count = find(tail, txid);

    tail->batches.size = offset_of(tail, count);
    tail->count = count;
}

void tail_trim(struct tail *tail, uint64_t synced_txid)
{
    if (tail->batches.size < 2 * KEPT_BYTES)
        return;
    size_t dropped = find(tail, synced_txid);
    while (dropped > 0 && tail->batches.size - offset_of(tail, dropped) < KEPT_BYTES)
        dropped--;
    size_t offset = offset_of(tail, dropped);
    if (offset < KEPT_BYTES / 2)
        return; /* Not worth the move. */

    tail->batches.size -= offset;
    memmove(tail->batches.data, tail->batches.data + offset, tail->batches.size);
    tail->count -= dropped;
    for (size_t i = 0; i < tail->count; i++) {
        tail->items[i] = tail->items[dropped + i];
        tail->items[i].offset -= offset;
    }
}

bool tail_find_start(const struct tail *tail, uint64_t txid, uint64_t *start_txid)
{
    size_t next = find(tail, txid + 1);

    if (next > 0)
        *start_txid = tail->items[next - 1].after_txid;
    return next > 0;
}

struct bytes tail_read(const struct tail *tail, uint64_t txid, size_t max_bytes)
{
    size_t first = find(tail, txid);

    if (first == tail->count || tail->items[first].after_txid != txid)
        return bytes_of(NULL, 0);
    size_t start = offset_of(tail, first);
    size_t end = first + 1;
    while (end < tail->count && offset_of(tail, end) - start < max_bytes)
        end++;
    return bytes_of(tail->batches.data + start, offset_of(tail, end) - start);
}
