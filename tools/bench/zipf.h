/* Skewed choices: of `count` ranks, rank k (from 0) is drawn in proportion to (k + 1)^-0.99. It
 * needs no table, so the count may be any. */
#ifndef TOOLS_BENCH_ZIPF_H
#define TOOLS_BENCH_ZIPF_H

#include <stdint.h>

#define ZIPF_EXPONENT 0.99

struct zipf {
    uint64_t count;
    double least_area, most_area;
};

struct zipf zipf_of(uint64_t count);
uint64_t zipf_draw(const struct zipf *zipf, uint64_t *random);

#endif
