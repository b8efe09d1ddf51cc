#include "tools/bench/schedule.h"

#include <sys/prctl.h>

#include "base/clock.h"

uint64_t schedule_due_ns(uint64_t rate, uint64_t call)
{
    uint64_t exact_ns = call / rate * NS_PER_SECOND + call % rate * NS_PER_SECOND / rate;

    return exact_ns - exact_ns % SCHEDULE_TICK_NS;
}

uint64_t schedule_calls_within(uint64_t rate, uint64_t span_ns)
{
    return span_ns / NS_PER_SECOND * rate +
           (span_ns % NS_PER_SECOND * rate + NS_PER_SECOND - 1) / NS_PER_SECOND;
}

void schedule_wake_punctually(void)
{
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
}

struct timespec timespec_of_ns(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

void schedule_sleep_until(uint64_t until_ns)
{
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < until_ns;) {
        struct timespec rest = timespec_of_ns(until_ns - now_ns);

        (void)nanosleep(&rest, NULL);
    }
}
