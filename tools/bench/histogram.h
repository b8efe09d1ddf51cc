/* Latencies in nanoseconds, to within 1%, in constant space. All zeros is an empty histogram. */
#ifndef TOOLS_BENCH_HISTOGRAM_H
#define TOOLS_BENCH_HISTOGRAM_H

#include <stdint.h>

/* Each power of two is split into 2^HISTOGRAM_FINE_BITS buckets. */
#define HISTOGRAM_FINE_BITS 7

struct histogram {
    uint64_t count;
    uint64_t max;
    uint64_t buckets[(64 - HISTOGRAM_FINE_BITS + 1) << HISTOGRAM_FINE_BITS];
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* A value that `per_mille` of those added do not exceed; 0 if there are none. */
uint64_t histogram_quantile(const struct histogram *histogram, unsigned per_mille);

#endif
