/* The benchmarks of the change feed and of mirrors. --read-from is where their watches go. */
#ifndef TOOLS_BENCH_FEED_H
#define TOOLS_BENCH_FEED_H

#include "tools/bench/stage.h"

/* In these two, a batch counts as a call and its events as entries. */
script_fn feed_history_run, mirror_run;

script_fn feed_delay_run, feed_watchers_run;

#endif
