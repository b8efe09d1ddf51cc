#include "server/editlog/segments.h"

#include <stdlib.h>

#include "server/io/twin.h"

static const struct format bounds_format = {"CAIRNBND", 1};

int bounds_read(const char *directory, struct bounds *bounds, struct cairn_error *err)
{
    char *path = must_format("%s/bounds", directory);
    struct twin twin;
    struct reader body;

    int rc = twin_read(path, &bounds_format, &twin, &body, err);
    if (rc == 0) {
        bounds->first_serial = take_u64(&body);
        bounds->last_serial = take_u64(&body);
        rc = sealed_close(&body, path, err);
    }
    if (rc == 0 && (bounds->first_serial == 0 || bounds->first_serial > bounds->last_serial))
        rc = error_set(err, CAIRN_DAMAGED, "%s is damaged: it names no segments", path);
    free(path);
    return rc;
}

int bounds_write(const char *directory, struct bounds bounds, struct cairn_error *err)
{
    char *path = must_format("%s/bounds", directory);
    uint8_t body[16];

    put_u64(put_u64(body, bounds.first_serial), bounds.last_serial);
    int rc = twin_write(path, &bounds_format, bytes_of(body, sizeof body), err);
    free(path);
    return rc;
}

void segments_add(struct segments *segments, struct segment segment)
{
    segments->items =
        must_grow(segments->items, segments->count, &segments->capacity, sizeof segment);
    segments->items[segments->count++] = segment;
}

void segments_drop_oldest(struct segments *segments, size_t count)
{
    segments->count -= count;
    memmove(segments->items, segments->items + count, segments->count * sizeof(struct segment));
}

const struct segment *segments_find(const struct segments *segments, uint64_t txid)
{
    for (size_t i = segments->count; i-- > 0;)
        if (segments->items[i].after.txid <= txid)
            return &segments->items[i];
    return NULL;
}

uint64_t segments_end_of(const struct segments *segments, const struct segment *segment)
{
    uint64_t end = UINT64_MAX;

    for (const struct segment *later = segments_last(segments); later > segment; later--)
        end = MIN(end, later->after.txid);
    return end;
}
