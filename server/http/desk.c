#include "server/http/desk.h"

#include <time.h>
#include <utlist.h>

#include "base/clock.h"

void desk_init(struct desk *desk, struct desk_rules rules)
{
    *desk = (struct desk){.rules = rules, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void desk_free(struct desk *desk)
{
    CHECK(desk->waiting == NULL && desk->started == NULL);
    pthread_mutex_destroy(&desk->lock);
}

static void leave(struct desk *desk, struct errand *errand)
{
    pthread_mutex_lock(&desk->lock);
    DL_APPEND(desk->waiting, errand);
    if (desk->is_closed)
        sem_post(&errand->finished);
    pthread_mutex_unlock(&desk->lock);
    if (desk->rules.wake != NULL)
        desk->rules.wake(desk->rules.wake_context);
}

static int take_back_unless_started(struct desk *desk, struct errand *errand,
                                    struct cairn_error *err)
{
    int rc = 0;

    pthread_mutex_lock(&desk->lock);
    if (!errand->has_started) {
        DL_DELETE(desk->waiting, errand);
        rc = error_set(err, CAIRN_UNAVAILABLE, "the node is %s",
                       desk->is_closed ? "stopping" : "too busy to answer, or stuck");
    }
    pthread_mutex_unlock(&desk->lock);
    return rc;
}

/* These threads take no signals, so no wait is interrupted. */
int desk_run(struct desk *desk, struct errand *errand, struct cairn_error *err)
{
    uint64_t until_ms = clock_wall_ms() + ERRAND_PATIENCE_MS;
    struct timespec until = {(time_t)(until_ms / 1000), (long)(until_ms % 1000 * 1000000)};

    if (desk->stepped_ms == 0)
        return error_set(err, CAIRN_UNAVAILABLE,
                         "the node is starting, repairing itself or waiting for disk space; its "
                         "log says which");
    CHECK(sem_init(&errand->finished, false, 0) == 0);
    leave(desk, errand);
    bool is_finished = sem_timedwait(&errand->finished, &until) == 0;
    int rc = is_finished && errand->has_started ? 0 : take_back_unless_started(desk, errand, err);
    if (rc == 0 && !is_finished)
        CHECK(sem_wait(&errand->finished) == 0);
    sem_destroy(&errand->finished);
    return rc;
}

/* Whoever holds the lock has a low priority, and may have lost its core. */
static bool start_some(struct desk *desk, uint64_t now_ms)
{
    unsigned count = 0;

    if (pthread_mutex_trylock(&desk->lock) != 0)
        return false;
    for (; count < desk->rules.starts_per_step && desk->waiting != NULL; count++) {
        struct errand *errand = desk->waiting;
        DL_DELETE(desk->waiting, errand);
        DL_APPEND(desk->started, errand);
        errand->has_started = true;
        errand->deadline_ms = now_ms + desk->rules.finish_within_ms;
    }
    pthread_mutex_unlock(&desk->lock);
    return count > 0;
}

static void run_started(struct desk *desk, uint64_t now_ms)
{
    struct errand *errand;
    struct errand *next;

    DL_FOREACH_SAFE (desk->started, errand, next) {
        if (errand->run(errand, &desk->premises, now_ms >= errand->deadline_ms)) {
            DL_DELETE(desk->started, errand);
            sem_post(&errand->finished);
        }
    }
}

bool desk_step(struct desk *desk, struct premises premises)
{
    uint64_t now_ms = clock_now_ms();

    desk->premises = premises;
    desk->stepped_ms = now_ms;
    bool has_started = start_some(desk, now_ms);
    run_started(desk, now_ms);
    return has_started;
}

void desk_close(struct desk *desk)
{
    struct errand *errand;

    run_started(desk, UINT64_MAX);
    pthread_mutex_lock(&desk->lock);
    desk->is_closed = true;
    DL_FOREACH (desk->waiting, errand)
        sem_post(&errand->finished);
    pthread_mutex_unlock(&desk->lock);
}
