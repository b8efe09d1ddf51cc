/* The benchmarks by name. */
#ifndef TOOLS_BENCH_BENCHMARKS_H
#define TOOLS_BENCH_BENCHMARKS_H

#include <stdio.h>

#include "tools/bench/workload.h"

/* What the calls take turns at, so that no two calls in flight may be at the same one. */
enum turns {
    TURNS_NONE,
    TURNS_FILES,
    TURNS_DIRECTORIES,
};

struct stage;

/* A benchmark that is not one workload. It prints each result as it has it. */
typedef int script_fn(const struct stage *stage, struct cairn_error *err);

struct benchmark {
    const char *name;
    const char *summary;
    const struct workload *workload; /* NULL if it has a script. */
    unsigned depth;                  /* By default. */
    script_fn *script;

    bool reads;                   /* The files that all runs share. */
    bool writes;                  /* In a directory of this run's own... */
    const struct workload *files; /* ...which this, unless it is NULL, populates first. */
    uint64_t file_count;          /* By default; 0 for the usual. */
    enum tree_shape shape;
    bool scatters; /* It writes among shared files, which have random names and no other use. */
    bool has_base_snapshots; /* Each directory gets one, and then a few changes. */
    bool leaves_snapshots;

    enum turns turns;
    uint64_t most_calls; /* 0 for no limit. */
    bool uses_up_files;
    bool relies_on_order; /* Of calls in flight, once it comes to a file again. */
    bool scans;           /* So its calls can only block. */
    bool needs_superuser;
    bool fails_over;
    bool suits_hadoop;
    bool needs_target; /* A second cluster. */
};

/* NULL if there is none of that name. */
const struct benchmark *benchmark_named(const char *name);

/* A line for each, for --help. */
void benchmarks_describe(FILE *out);

#endif
