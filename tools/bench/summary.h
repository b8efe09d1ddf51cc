/* A benchmark's result, as text or JSON. */
#ifndef TOOLS_BENCH_SUMMARY_H
#define TOOLS_BENCH_SUMMARY_H

#include "tools/bench/arguments.h"

struct summary {
    const char *directory; /* That the run wrote in, or else read. */
    const char *phase;     /* Of a benchmark that has several results, or NULL. */
    struct measurement measurement;

    uint64_t standby_reads;

    /* Of the failover benchmark. */
    uint64_t failovers;   /* That the first client saw. */
    uint64_t unconfirmed; /* Acknowledged files that were not found afterwards. */
};

void summary_print(const struct summary *summary, const struct arguments *arguments);

/* One operation of the subtree benchmark. */
struct phase {
    struct histogram latencies;
    struct histogram bystander; /* Another client's, meanwhile. */
};

void summary_print_phase(const struct phase *phase, const char *user, const char *operation,
                         const struct arguments *arguments);

#endif
