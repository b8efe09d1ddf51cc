/* Runs a workload on several clients at once, and measures it. */
#ifndef TOOLS_BENCH_LOAD_H
#define TOOLS_BENCH_LOAD_H

#include "tools/bench/hadoop_steps.h"
#include "tools/bench/measurement.h"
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
