/* Copies of what the node knows of itself, for a thread that is not the loop. Everything is in the
 * visit's arena. These fail with CAIRN_UNAVAILABLE. */
#ifndef SERVER_HTTP_FIGURES_H
#define SERVER_HTTP_FIGURES_H

#include "server/datanodes/healer.h"
#include "server/http/visit.h"
#include "server/namespace/directories.h"
#include "server/node/vitals.h"

#define BUSIEST_USERS 10

/* The worst among those that have not expired. */
struct subscription_figures {
    uint64_t live, expired;
    uint64_t lag_txids, lag_bytes, silent_ms;
};

struct figures {
    Pb__NodeStatus *status;
    Pb__Failovers failovers;
    struct vitals vitals;
    uint64_t now_ms, started_ms; /* On the wall clock. */

    struct totals totals;
    struct subscription_figures subscriptions;
    struct image_header images[2]; /* The newest first. */
    bool is_checkpointing;
    uint64_t checkpoint_failures;
    Pb__DatanodeSummary *datanodes;
    struct healer_figures healing;
    uint64_t blocks;

    struct meter meter; /* Without its users. */
    struct trend trend;

    bool is_superuser; /* The visit's user. For others there are no users here. */
    struct user_rate users[BUSIEST_USERS];
    size_t user_count;
};

/* "Mkdir" and so on, for an index of the meter's operations. */
static inline const char *operation_label(size_t index)
{
    return strrchr(methods[index].path, '/') + 1;
}

int figures_take(struct visit *visit, const struct figures **figures, struct cairn_error *err);
int figures_take_status(struct visit *visit, const Pb__NodeStatus **status,
                        struct cairn_error *err);

#endif
