#ifndef TESTS_CLUSTER_AWAIT_H
#define TESTS_CLUSTER_AWAIT_H

#include <unistd.h>

#include "tests/proto/caller.h"

/* Looks every few milliseconds until `condition` holds, and fails after PATIENCE_MS. */
#define AWAIT(condition)                                                       \
    for (uint64_t give_up_ms_ = clock_now_ms() + PATIENCE_MS; !(condition);) { \
        if (clock_now_ms() > give_up_ms_)                                      \
            fail_msg("gave up waiting until %s", #condition);                  \
        (void)usleep(5000);                                                    \
    }

#endif
