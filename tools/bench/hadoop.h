/* A run with --hadoop, in which libcairn has no part. */
#ifndef TOOLS_BENCH_HADOOP_H
#define TOOLS_BENCH_HADOOP_H

#include "tools/bench/arguments.h"

/* Returns the exit status. */
int bench_over_hadoop(const struct arguments *arguments);

#endif
