/* A fixed arrival rate: when each call falls due, and waiting for that. */
#ifndef TOOLS_BENCH_SCHEDULE_H
#define TOOLS_BENCH_SCHEDULE_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define MAX_RATE NS_PER_SECOND

/* Calls fall due only at multiples of this, so at a high rate they come in groups. To wake for each
 * one would take a whole core. */
#define SCHEDULE_TICK_NS 200000

/* How long after the start call number `call` is due, at `rate` calls a second. */
uint64_t schedule_due_ns(uint64_t rate, uint64_t call);

/* How many calls are due before `span_ns`, which is a multiple of the tick. */
uint64_t schedule_calls_within(uint64_t rate, uint64_t span_ns);

/* The kernel may otherwise end this thread's waits 50 us late, which would count as latency. */
void schedule_wake_punctually(void);

/* By clock_now_ns. */
void schedule_sleep_until(uint64_t until_ns);

struct timespec timespec_of_ns(uint64_t ns);

#endif
