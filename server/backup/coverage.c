#include "server/backup/coverage.h"

#include <stdlib.h>

static void extend(struct range *range, const struct part *part)
{
    range->last.txid = MAX(range->last.txid, part->last.txid);
    range->last.time_ms = MAX(range->last.time_ms, part->time_ms);
}

static void extend_by_log(struct range *range, const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        const struct part *part = &manifest->parts[i];
        if (part->kind == PART_SEGMENT && part->after_txid <= range->last.txid &&
            part->last.txid > range->last.txid)
            extend(range, part);
    }
}

struct coverage coverage_of(const struct manifest *manifest)
{
    struct coverage coverage = {0};
    struct range *range = NULL;

    for (size_t i = 0; i < manifest->count; i++) {
        const struct part *image = &manifest->parts[i];
        if (image->kind != PART_IMAGE)
            continue;
        if (range == NULL || image->last.txid > range->last.txid) {
            coverage.ranges =
                must_grow(coverage.ranges, coverage.count, &coverage.capacity, sizeof *range);
            range = &coverage.ranges[coverage.count++];
            *range = (struct range){.first = {image->last.txid, image->time_ms}};
        }
        extend(range, image);
        extend_by_log(range, manifest);
    }
    return coverage;
}

void coverage_free(struct coverage *coverage)
{
    free(coverage->ranges);
    *coverage = (struct coverage){0};
}
