/* How a command fails: a message on stderr, and an exit status. */
#ifndef TOOLS_COMMON_REPORT_H
#define TOOLS_COMMON_REPORT_H

#include "base/error.h"

/* A command that meets several failures exits with the highest. */
enum exit_status {
    EXIT_REFUSED = 1,
    EXIT_USAGE = 2,       /* The command line or the configuration is wrong. */
    EXIT_UNREACHABLE = 3, /* The cluster did not answer, or a write's outcome is unknown. */
};

/* Prints "cairn: <format>" and returns `status`. Pass users' text through QUOTED (base/text.h). */
int report(enum exit_status status, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints the cause and, where the code implies one, the next step. Returns the exit status. */
int report_error(const struct cairn_error *err);

/* The same, for a command that knows the next step better. */
int report_with_next_step(const struct cairn_error *err, const char *next_step);

/* For work that calls no cluster, where a bad argument can only be bad usage. */
int report_local_error(const struct cairn_error *err);

enum exit_status exit_status_of(enum cairn_code code);

#endif
