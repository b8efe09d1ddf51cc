#include "tools/bench/histogram.h"

#include "base/check.h"

#define FINE_BUCKETS (UINT64_C(1) << HISTOGRAM_FINE_BITS)

static size_t bucket_of(uint64_t value)
{
    int dropped_bits = 63 - __builtin_clzll(value | FINE_BUCKETS) - HISTOGRAM_FINE_BITS;

    return (size_t)dropped_bits * FINE_BUCKETS + (value >> dropped_bits);
}

static uint64_t highest_in(size_t bucket)
{
    size_t dropped_bits = MAX(bucket / FINE_BUCKETS, 1) - 1;

    return ((bucket - dropped_bits * FINE_BUCKETS + 1) << dropped_bits) - 1;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
    histogram->buckets[bucket_of(value)]++;
    histogram->count++;
    histogram->max = MAX(histogram->max, value);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (size_t i = 0; i < COUNT_OF(into->buckets); i++)
        into->buckets[i] += from->buckets[i];
    into->count += from->count;
    into->max = MAX(into->max, from->max);
}

uint64_t histogram_quantile(const struct histogram *histogram, unsigned per_mille)
{
    uint64_t rank = (histogram->count * per_mille + 999) / 1000;
    uint64_t seen = 0;
    size_t bucket = 0;

    while ((seen += histogram->buckets[bucket]) < rank)
        bucket++;
    return MIN(highest_in(bucket), histogram->max);
}
