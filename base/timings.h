/* A coarse histogram of durations, for monitoring. Its bounds double, from 32 us to 17 s. */
#ifndef BASE_TIMINGS_H
#define BASE_TIMINGS_H

#include <stddef.h>
#include <stdint.h>

#define TIMING_BUCKETS 21

/* All zeros is an empty one. */
struct timings {
    uint64_t buckets[TIMING_BUCKETS]; /* Each above the bound before its own. */
    uint64_t count, sum_us;
};

/* The longest that a bucket holds. The last has no bound, and gives UINT64_MAX. */
uint64_t timings_bound_us(size_t bucket);

void timings_add(struct timings *timings, uint64_t duration_us, uint64_t count);

/* What has been added since `earlier` was copied from it. */
struct timings timings_since(const struct timings *timings, const struct timings *earlier);

/* The bound that this share of the durations are within; 0 if there are none. */
uint64_t timings_percentile_us(const struct timings *timings, unsigned percent);

#endif
