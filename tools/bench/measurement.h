/* What is counted and timed in a run. All zeros is an empty measurement. */
#ifndef TOOLS_BENCH_MEASUREMENT_H
#define TOOLS_BENCH_MEASUREMENT_H

#include "cairn.h"
#include "tools/bench/histogram.h"

struct measurement {
    struct histogram latencies; /* Of the calls that succeeded. */
    uint64_t entries;           /* That they listed, scanned or found to differ. */
    uint64_t elapsed_ns;
    uint64_t longest_gap_ns; /* That any one client went without a success. */
    uint64_t errors;
    struct cairn_error first_error;

    /* At a fixed rate. */
    struct histogram delays; /* From when each call was due until it started. */
    uint64_t unsent;         /* Calls that were due, but had not started when the run gave up. */
};

/* Adds a success that took from `start_ns` until now, and returns the time. It is for calls that
 * follow one another, outside a load. */
uint64_t measurement_add(struct measurement *measurement, uint64_t start_ns, uint64_t entries);

/* Adds one that was taken at the same time. */
void measurement_merge(struct measurement *into, const struct measurement *from);

#endif
