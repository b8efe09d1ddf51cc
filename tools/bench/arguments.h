/* The benchmarks by name, and the command line that chooses one. */
#ifndef TOOLS_BENCH_ARGUMENTS_H
#define TOOLS_BENCH_ARGUMENTS_H

#include "tools/bench/load.h"
#include "tools/common/options.h"

struct benchmark {
    const char *name;
    const struct workload *workload;
    unsigned depth;   /* By default. */
    bool reads;       /* The files that all runs share. */
    bool writes;      /* In a directory of this run's own... */
    bool needs_files; /* ...which is populated first. */
    bool uses_up_files;
    bool fails_over;
};

/* With the defaults filled in. */
struct arguments {
    struct client_options client;
    const struct benchmark *benchmark;
    const char *root;
    uint64_t duration_ms; /* One of these two may be UNLIMITED. */
    uint64_t calls;
    uint64_t files;
    unsigned clients;
    unsigned depth;
    bool random_names;
    bool watch;
};

/* Ends the process if the command line is wrong or asks for help. Borrows from `argv`. */
void arguments_parse(struct arguments *arguments, int argc, char **argv);

#endif
