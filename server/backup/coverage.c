#include "server/backup/coverage.h"

#include <stdlib.h>

static void extend(struct range *range, const struct part *part)
{
    range->last.txid = MAX(range->last.txid, part->last.txid);
    range->last.time_ms = MAX(range->last.time_ms, part->time_ms);
}

static bool counts(const struct part *part, enum part_kind kind, bool with_damaged)
{
    return part->kind == kind && (with_damaged || part->state != PART_DAMAGED);
}

static void extend_by_log(struct range *range, const struct manifest *manifest, bool with_damaged)
{
    for (size_t i = 0; i < manifest->count; i++) {
        const struct part *part = &manifest->parts[i];
        if (counts(part, PART_SEGMENT, with_damaged) && part->after_txid <= range->last.txid &&
            part->last.txid > range->last.txid)
            extend(range, part);
    }
}

static struct range *add(struct coverage *coverage, struct range range)
{
    coverage->ranges =
        must_grow(coverage->ranges, coverage->count, &coverage->capacity, sizeof range);
    coverage->ranges[coverage->count] = range;
    return &coverage->ranges[coverage->count++];
}

static struct coverage survey(const struct manifest *manifest, bool with_damaged)
{
    struct coverage coverage = {0};
    struct range *range = NULL;

    for (size_t i = 0; i < manifest->count; i++) {
        const struct part *image = &manifest->parts[i];
        if (!counts(image, PART_IMAGE, with_damaged))
            continue;
        if (range == NULL || image->last.txid > range->last.txid)
            range = add(&coverage, (struct range){.first = {image->last.txid, image->time_ms}});
        extend(range, image);
        extend_by_log(range, manifest, with_damaged);
    }
    return coverage;
}

struct coverage coverage_of(const struct manifest *manifest)
{
    return survey(manifest, false);
}

struct coverage coverage_if_whole(const struct manifest *manifest)
{
    return survey(manifest, true);
}

static void add_txids(struct coverage *coverage, uint64_t first, uint64_t end)
{
    if (first < end)
        (void)add(coverage, (struct range){.first.txid = first, .last.txid = end - 1});
}

/* Each range that is left lies within one of the whole's. */
struct coverage coverage_lost(const struct manifest *manifest)
{
    struct coverage whole = coverage_if_whole(manifest);
    struct coverage left = coverage_of(manifest);
    struct coverage lost = {0};

    for (size_t i = 0, j = 0; i < whole.count; i++) {
        uint64_t txid = whole.ranges[i].first.txid;
        uint64_t end = whole.ranges[i].last.txid + 1;

        for (; j < left.count && left.ranges[j].first.txid < end; j++) {
            add_txids(&lost, txid, left.ranges[j].first.txid);
            txid = left.ranges[j].last.txid + 1;
        }
        add_txids(&lost, txid, end);
    }
    coverage_free(&left);
    coverage_free(&whole);
    return lost;
}

void coverage_free(struct coverage *coverage)
{
    free(coverage->ranges);
    *coverage = (struct coverage){0};
}
