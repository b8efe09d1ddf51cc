#include "tools/bench/measurement.h"

#include "base/check.h"
#include "base/clock.h"

uint64_t measurement_add(struct measurement *measurement, uint64_t start_ns, uint64_t entries)
{
    uint64_t now_ns = clock_now_ns();

    histogram_add(&measurement->latencies, now_ns - start_ns);
    measurement->entries += entries;
    measurement->elapsed_ns += now_ns - start_ns;
    measurement->longest_gap_ns = MAX(measurement->longest_gap_ns, now_ns - start_ns);
    return now_ns;
}

void measurement_merge(struct measurement *into, const struct measurement *from)
{
    histogram_merge(&into->latencies, &from->latencies);
    histogram_merge(&into->delays, &from->delays);
    into->unsent += from->unsent;
    into->entries += from->entries;
    into->elapsed_ns = MAX(into->elapsed_ns, from->elapsed_ns);
    into->longest_gap_ns = MAX(into->longest_gap_ns, from->longest_gap_ns);
    if (into->errors == 0)
        into->first_error = from->first_error;
    into->errors += from->errors;
}
