/* The command line of `cairn bench`. */
#ifndef TOOLS_BENCH_ARGUMENTS_H
#define TOOLS_BENCH_ARGUMENTS_H

#include "tools/bench/benchmarks.h"
#include "tools/bench/load.h"
#include "tools/common/options.h"

/* With the defaults filled in. */
struct arguments {
    struct client_options client;
    const struct benchmark *benchmark;
    const char *root;
    const char *target;   /* The configuration of the cluster to mirror to, or NULL. */
    const char *hadoop;   /* Addresses to call with Hadoop RPC instead, or NULL. */
    uint64_t duration_ms; /* One of these two may be UNLIMITED. */
    uint64_t calls;
    uint64_t rate; /* Calls a second, of all clients together; 0 for as many as can be. */
    uint64_t files;
    unsigned clients;
    unsigned depth;
    unsigned watchers;
    unsigned connections;
    bool random_names;
    bool watch;
    bool guarded;
};

/* Ends the process if the command line is wrong or asks for help. Borrows from `argv`. */
void arguments_parse(struct arguments *arguments, int argc, char **argv);

#endif
