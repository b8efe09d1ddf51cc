/* Keeps whoever is refused from filling the log. One thread at a time. */
#ifndef TLS_REFUSALS_H
#define TLS_REFUSALS_H

#include <stddef.h>
#include <stdint.h>

#define REFUSAL_PERIOD_MS 10000
#define REFUSALS_PER_PERIOD 32

/* Starts as all zeros. */
struct refusals {
    uint64_t period_end_ms;
    uint64_t logged[REFUSALS_PER_PERIOD]; /* Hashes of this period's reasons. */
    size_t count;
};

/* Logs "refused WHOM: REASON", unless that reason or too many have been in this period. */
void refusals_log(struct refusals *refusals, const char *who, const char *whom, const char *reason);

#endif
