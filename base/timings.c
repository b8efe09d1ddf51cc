#include "base/timings.h"

#define FIRST_BOUND_US 32

uint64_t timings_bound_us(size_t bucket)
{
    return bucket + 1 < TIMING_BUCKETS ? (uint64_t)FIRST_BOUND_US << bucket : UINT64_MAX;
}

void timings_add(struct timings *timings, uint64_t duration_us, uint64_t count)
{
    size_t bucket = 0;

    while (duration_us > timings_bound_us(bucket))
        bucket++;
    timings->buckets[bucket] += count;
    timings->count += count;
    timings->sum_us += count * duration_us;
}

struct timings timings_since(const struct timings *timings, const struct timings *earlier)
{
    struct timings later = {.count = timings->count - earlier->count,
                            .sum_us = timings->sum_us - earlier->sum_us};

    for (size_t i = 0; i < TIMING_BUCKETS; i++)
        later.buckets[i] = timings->buckets[i] - earlier->buckets[i];
    return later;
}

uint64_t timings_percentile_us(const struct timings *timings, unsigned percent)
{
    size_t bucket = 0;

    if (timings->count == 0)
        return 0;
    for (uint64_t within = timings->buckets[0]; 100 * within < percent * timings->count;)
        within += timings->buckets[++bucket];
    return timings_bound_us(bucket);
}
