/* The benchmarks of a cluster that is shared. Each is meant to run beside another. */
#ifndef TOOLS_BENCH_SHARING_H
#define TOOLS_BENCH_SHARING_H

#include "tools/bench/stage.h"

script_fn light_run, connections_run;

#endif
