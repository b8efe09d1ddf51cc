/* Runs a workload on several clients at once, and measures it. */
#ifndef TOOLS_BENCH_LOAD_H
#define TOOLS_BENCH_LOAD_H

#include "tools/bench/hadoop_steps.h"
#include "tools/bench/histogram.h"
#include "tools/bench/workload.h"

#define UNLIMITED UINT64_MAX
#define UNTIMED_DEPTH 4096

struct participant {
    struct cairn *client;
    struct hadoop_steps *hadoop; /* Used instead, unless it is NULL. */
    struct share share;
    uint64_t calls; /* The most that it makes. */
};

struct load_options {
    const struct workload *workload;
    unsigned depth; /* Calls that each client keeps in flight. With 1, they are blocking ones. */
    uint64_t duration_ms;
    /* Calls a second, of all the clients together. A call then starts once it is due and fewer
     * than `depth` are in flight, and its latency counts from when it was due. With 0, a call is
     * due as soon as another ends. */
    uint64_t rate;
    bool stop_at_error;
};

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

struct load;

/* The participants are the load's until it is finished. */
struct load *load_start(const struct load_options *options, struct participant *participants,
                        size_t count);

/* Waits up to `wait_ms` for the last call to end, and says whether it has. */
bool load_wait(struct load *load, uint64_t wait_ms);

/* Lets no more calls start. */
void load_stop(struct load *load);

/* Waits for the load to end, and releases it. */
void load_finish(struct load *load, struct measurement *measurement);

#endif
