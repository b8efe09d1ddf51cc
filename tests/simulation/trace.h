/* The events of the running simulation: summed up in a hash, by which two runs can be compared,
 * and with CAIRN_TEST_TRACE set also printed. Nodes' log lines get the simulation's time. */
#ifndef TESTS_SIMULATION_TRACE_H
#define TESTS_SIMULATION_TRACE_H

#include "base/logger.h"
#include "tests/server/trial.h"
#include "tests/simulation/coverage.h"

/* Borrows all three until trace_end, which returns the hash. */
void trace_begin(const struct trial *trial, const uint64_t *now_ms, struct coverage *coverage);
uint64_t trace_end(void);

void trace_event(const char *who, const char *what, const char *object, uint64_t first,
                 uint64_t second);

/* Goes into the hash alone. */
void trace_bytes(struct bytes bytes);

/* Ends the run as a failure. */
_Noreturn void violation(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
