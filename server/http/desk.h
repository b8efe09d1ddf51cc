/* Where the HTTP port's threads leave errands for the loop, which alone may touch the node. */
#ifndef SERVER_HTTP_DESK_H
#define SERVER_HTTP_DESK_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "server/http/trend.h"

/* An errand has this long to start. */
#define ERRAND_PATIENCE_MS 2000

struct desk_rules {
    unsigned starts_per_step;
    uint64_t finish_within_ms;
    /* If set, it is called on an errand's own thread, to have the loop take a step soon. */
    void (*wake)(void *context);
    void *wake_context;
};

/* What an errand may use. */
struct premises {
    struct node *node;
    struct service *service;
    struct gateway *gateway;
    const struct trend *trend;
};

struct errand {
    /* On the loop, at each step until it returns true, which it must if `is_late`. */
    bool (*run)(struct errand *errand, const struct premises *premises, bool is_late);

    /* The desk's. */
    sem_t finished;
    bool has_started;
    uint64_t deadline_ms;
    struct errand *prev, *next;
};

struct desk {
    struct desk_rules rules;
    pthread_mutex_t lock; /* For the next two, and each errand's `has_started`. */
    struct errand *waiting;
    bool is_closed;

    _Atomic uint64_t stepped_ms; /* 0 before the first step. */

    /* The loop's. */
    struct errand *started;
    struct premises premises;
};

void desk_init(struct desk *desk, struct desk_rules rules);
void desk_free(struct desk *desk);

/* From any thread but the loop. Waits until the errand is done, or fails with CAIRN_UNAVAILABLE if
 * it never started. */
int desk_run(struct desk *desk, struct errand *errand, struct cairn_error *err);

/* Returns true if it started an errand, which may have left work for the node. */
bool desk_step(struct desk *desk, struct premises premises);

/* Ends the errands that have started, and turns away the rest. */
void desk_close(struct desk *desk);

#endif
