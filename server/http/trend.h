/* The last five minutes of a node's traffic, a sample to a second, for the page's charts. */
#ifndef SERVER_HTTP_TREND_H
#define SERVER_HTTP_TREND_H

#include "server/service/service.h"

#define TREND_SAMPLES 300

struct pace {
    uint32_t mean_us, p99_us;
};

struct sample {
    uint64_t time_ms; /* On the wall clock. */
    float read_rate, write_rate;
    float edit_rate; /* Of the cluster's, as this node applies them. */
    struct pace reads, writes;
};

/* All zeros is an empty one. */
struct trend {
    struct sample samples[TREND_SAMPLES]; /* The oldest first. */
    size_t count;

    /* As of the last sample. */
    uint64_t taken_ms, txid;
    struct timings reads, writes;
};

/* Takes a sample if one is due. */
void trend_step(struct trend *trend, const struct node *node, const struct meter *meter);

struct pace pace_of(const struct timings *timings);

#endif
