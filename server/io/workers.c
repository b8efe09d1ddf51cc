#include "server/io/workers.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"

/* The scrub gets a fifth of a core and of the disk's time. */
#define REST_PER_WORK 4
#define MAX_REST_US 250000

/* Of the lanes that no request waits for. With few cores, each hop of a commit would otherwise wait
 * behind one of them. */
#define BULK_NICENESS 5

struct queue {
    pthread_cond_t has_work;
    struct job *jobs;
};

struct worker {
    struct workers *workers;
    enum lane lane;
    pthread_t thread;
};

struct workers {
    pthread_mutex_t mutex; /* Guards the queues, `finished` and `stopping`. */
    struct queue queues[LANE_COUNT];
    struct job *finished;
    bool stopping;
    void *context;
    void (*wake)(void *context);
    size_t count;
    struct worker all[];
};

/* Returns NULL when it is time to stop. */
static struct job *await_job(struct worker *worker)
{
    struct workers *workers = worker->workers;
    struct queue *queue = &workers->queues[worker->lane];

    pthread_mutex_lock(&workers->mutex);
    while (queue->jobs == NULL && !workers->stopping)
        pthread_cond_wait(&queue->has_work, &workers->mutex);
    struct job *job = workers->stopping ? NULL : queue->jobs;
    if (job != NULL)
        DL_DELETE(queue->jobs, job);
    pthread_mutex_unlock(&workers->mutex);
    return job;
}

static void rest_after(uint64_t work_us)
{
    uint64_t rest_us = work_us * REST_PER_WORK;

    (void)usleep((useconds_t)MIN(rest_us, MAX_REST_US));
}

static bool is_bulk(enum lane lane)
{
    return lane == LANE_FLUSH || lane == LANE_FILES || lane == LANE_BACKGROUND ||
           lane == LANE_SCRUB;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct workers *workers = worker->workers;

    /* On Linux a niceness is one thread's. A failure costs only latency. */
    if (is_bulk(worker->lane))
        (void)setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BULK_NICENESS);
    for (struct job *job; (job = await_job(worker)) != NULL;) {
        uint64_t started_ns = clock_now_ns();
        job->result = job->run(job, &job->error);
        job->elapsed_us = (clock_now_ns() - started_ns) / 1000;
        if (worker->lane == LANE_SCRUB)
            rest_after(job->elapsed_us);
        pthread_mutex_lock(&workers->mutex);
        DL_APPEND(workers->finished, job);
        pthread_mutex_unlock(&workers->mutex);
        workers->wake(workers->context);
    }
    return NULL;
}

struct workers *workers_start(size_t reader_count, void *context, void (*wake)(void *context))
{
    static const char *const names[LANE_COUNT] = {
        [LANE_LOG] = "log",           [LANE_FLUSH] = "flush",
        [LANE_FILES] = "files",       [LANE_BACKGROUND] = "background",
        [LANE_SCRUB] = "scrub",       [LANE_FEED] = "feed",
        [LANE_ACCOUNTS] = "accounts", [LANE_READ] = "reader",
    };
    size_t count = LANE_READ + reader_count;
    struct workers *workers = must_calloc(1, sizeof *workers + count * sizeof *workers->all);

    workers->count = count;
    workers->context = context;
    workers->wake = wake;
    pthread_mutex_init(&workers->mutex, NULL);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        pthread_cond_init(&workers->queues[lane].has_work, NULL);
    for (size_t i = 0; i < count; i++) {
        struct worker *worker = &workers->all[i];
        *worker = (struct worker){.workers = workers, .lane = (enum lane)MIN(i, LANE_READ)};
        CHECK(pthread_create(&worker->thread, NULL, work, worker) == 0);
        pthread_setname_np(worker->thread, names[worker->lane]);
    }
    return workers;
}

void workers_stop(struct workers *workers)
{
    pthread_mutex_lock(&workers->mutex);
    workers->stopping = true;
    pthread_mutex_unlock(&workers->mutex);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        pthread_cond_broadcast(&workers->queues[lane].has_work);
    for (size_t i = 0; i < workers->count; i++)
        pthread_join(workers->all[i].thread, NULL);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        pthread_cond_destroy(&workers->queues[lane].has_work);
    pthread_mutex_destroy(&workers->mutex);
    free(workers);
}

void workers_submit(struct workers *workers, enum lane lane, struct job *job)
{
    struct queue *queue = &workers->queues[lane];

    pthread_mutex_lock(&workers->mutex);
    DL_APPEND(queue->jobs, job);
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_signal(&queue->has_work);
}

void workers_collect(struct workers *workers)
{
    struct job *job;
    struct job *next;

    pthread_mutex_lock(&workers->mutex);
    struct job *finished = workers->finished;
    workers->finished = NULL;
    pthread_mutex_unlock(&workers->mutex);
    DL_FOREACH_SAFE (finished, job, next)
        job->done(job);
}
