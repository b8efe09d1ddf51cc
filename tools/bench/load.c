#include "tools/bench/load.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <utlist.h>

#include "base/check.h"
#include "base/clock.h"
#include "tools/bench/schedule.h"

/* How long after its end a run still starts calls that were due before. */
#define CATCH_UP_NS NS_PER_SECOND

/* A place for one call in flight. When the call ends, the next takes it. */
struct slot {
    struct listener listener;
    struct worker *worker;
    struct slot *next_free;
    struct strand strand;
    uint64_t call;
    uint64_t due_ns;
    bool followed; /* Its step came from the workload's `then`. */
};

/* One client's thread. While it waits for asynchronous calls, their callbacks own all this,
 * except at a fixed rate: the thread then starts the calls, and shares it all under the lock. */
struct worker {
    const struct load *load;
    struct participant *participant;
    pthread_t thread;
    struct slot *slots;
    pthread_mutex_t lock;
    pthread_cond_t slot_freed;
    struct slot *free_slots;
    uint64_t started_calls;
    uint64_t last_success_ns;
    struct measurement measurement;
};

struct load {
    struct load_options options;
    uint64_t start_ns;
    _Atomic uint64_t stop_ns;
    size_t count;
    size_t joined;
    struct worker workers[];
};

/* Calls */

static bool may_begin(const struct worker *worker, uint64_t due_ns)
{
    return worker->started_calls < worker->participant->calls && due_ns < worker->load->stop_ns &&
           !(worker->load->options.stop_at_error && worker->measurement.errors > 0);
}

/* Returns false if the worker has done enough. */
static bool begin_call(struct slot *slot, uint64_t due_ns, struct step *step)
{
    struct worker *worker = slot->worker;
    struct share *share = &worker->participant->share;

    if (!may_begin(worker, due_ns))
        return false;
    slot->call = worker->started_calls++;
    slot->due_ns = due_ns;
    slot->followed = false;
    share->strand = &slot->strand;
    worker->load->options.workload->plan(share, slot->call, step);
    return true;
}

/* Returns the time. */
static uint64_t end_call(const struct slot *slot, const struct cairn_error *err, uint64_t inode_id)
{
    struct worker *worker = slot->worker;
    const struct workload *workload = worker->load->options.workload;
    struct measurement *measurement = &worker->measurement;
    uint64_t now_ns = clock_now_ns();

    if (workload->judge != NULL)
        err = workload->judge(&worker->participant->share, slot->call, err, inode_id);
    measurement->elapsed_ns = now_ns - worker->load->start_ns;
    measurement->longest_gap_ns =
        MAX(measurement->longest_gap_ns, now_ns - worker->last_success_ns);
    if (err == NULL) {
        histogram_add(&measurement->latencies, now_ns - slot->due_ns);
        worker->last_success_ns = now_ns;
    } else if (measurement->errors++ == 0) {
        measurement->first_error = *err;
    }
    return now_ns;
}

/* Takes the answer to the slot's step. If its call has another, plans that and returns true. */
static bool go_on(struct slot *slot, const struct cairn_error *err, const struct answer *answer,
                  struct step *step)
{
    const struct workload *workload = slot->worker->load->options.workload;
    struct share *share = &slot->worker->participant->share;
    bool follows = workload->pages ? answer->last_name != NULL : !slot->followed;

    slot->worker->measurement.entries += answer->entries;
    if (err != NULL || workload->then == NULL || !follows)
        return false;
    slot->followed = true;
    share->answer = answer;
    workload->then(share, slot->call, step);
    return true;
}

static bool blocks(const struct worker *worker)
{
    return worker->load->options.depth == 1 && worker->participant->hadoop == NULL;
}

/* Makes the whole call that begins with `step`, and returns the time. */
static uint64_t run_call(struct slot *slot, struct step *step)
{
    for (;;) {
        struct cairn_error err;
        struct answer answer;
        int rc = step_run(slot->worker->participant->client, step, &answer, &err);
        const struct cairn_error *failure = rc != CAIRN_OK ? &err : NULL;
        bool more = go_on(slot, failure, &answer, step);

        cairn_free(answer.owned);
        if (!more)
            return end_call(slot, failure, answer.inode_id);
    }
}

static void start_step(struct slot *slot, const struct step *step)
{
    const struct participant *participant = slot->worker->participant;

    if (participant->hadoop != NULL)
        hadoop_steps_start(participant->hadoop, step, &slot->listener);
    else
        step_start(participant->client, step, &slot->listener);
}

/* As fast as the server answers */

static void refill_slot(struct listener *listener, const struct cairn_error *err,
                        const struct answer *answer)
{
    struct slot *slot = CONTAINER_OF(listener, struct slot, listener);
    struct step step;

    if (go_on(slot, err, answer, &step) ||
        begin_call(slot, end_call(slot, err, answer->inode_id), &step))
        start_step(slot, &step);
}

static void fill_all_slots(void *context, const struct cairn_error *err,
                           const struct cairn_inode *root)
{
    struct worker *worker = context;

    (void)err, (void)root;
    for (unsigned i = 0; i < worker->load->options.depth; i++) {
        struct step step;

        if (begin_call(&worker->slots[i], clock_now_ns(), &step))
            start_step(&worker->slots[i], &step);
    }
}

static void run_flat_out(struct worker *worker)
{
    struct step step;

    if (blocks(worker))
        for (uint64_t now_ns = clock_now_ns(); begin_call(worker->slots, now_ns, &step);)
            now_ns = run_call(worker->slots, &step);
    else if (worker->participant->hadoop != NULL)
        fill_all_slots(worker, NULL, NULL);
    else /* The first calls start from a callback, like all the others, so no lock is needed. */
        cairn_stat_async(worker->participant->client, &(struct cairn_stat_request){.path = "/"},
                         worker, fill_all_slots);
}

/* At a fixed rate */

static void free_slot(struct listener *listener, const struct cairn_error *err,
                      const struct answer *answer)
{
    struct slot *slot = CONTAINER_OF(listener, struct slot, listener);
    struct worker *worker = slot->worker;
    struct step step;

    pthread_mutex_lock(&worker->lock);
    bool more = go_on(slot, err, answer, &step);
    if (!more) {
        (void)end_call(slot, err, answer->inode_id);
        LL_PREPEND2(worker->free_slots, slot, next_free);
        pthread_cond_signal(&worker->slot_freed);
    }
    pthread_mutex_unlock(&worker->lock);
    if (more)
        start_step(slot, &step);
}

/* The clients' calls take turns in one schedule. */
static uint64_t next_due_ns(const struct worker *worker)
{
    const struct load *load = worker->load;
    uint64_t turn = worker->started_calls * load->count + (uint64_t)(worker - load->workers);

    return load->start_ns + schedule_due_ns(load->options.rate, turn);
}

/* Waits until `due_ns`, and for a free slot. It lets go of the lock meanwhile. */
static void await_turn(struct worker *worker, uint64_t due_ns)
{
    struct hadoop_steps *hadoop = worker->participant->hadoop;

    pthread_mutex_unlock(&worker->lock);
    if (hadoop != NULL) {
        hadoop_steps_serve_until(hadoop, due_ns);
        while (worker->free_slots == NULL)
            hadoop_steps_advance(hadoop);
    } else {
        schedule_sleep_until(due_ns);
    }
    pthread_mutex_lock(&worker->lock);
    while (worker->free_slots == NULL)
        pthread_cond_wait(&worker->slot_freed, &worker->lock);
}

/* Without the lock, which a callback needs even while the library has no room for more calls. */
static void launch(struct worker *worker, struct step *step)
{
    struct slot *slot = worker->free_slots;

    if (blocks(worker)) {
        (void)run_call(slot, step);
        return;
    }
    worker->free_slots = slot->next_free;
    pthread_mutex_unlock(&worker->lock);
    start_step(slot, step);
    pthread_mutex_lock(&worker->lock);
}

static void count_unsent(struct worker *worker)
{
    const struct load *load = worker->load;
    uint64_t due = schedule_calls_within(load->options.rate, load->stop_ns - load->start_ns);
    uint64_t own = MIN(share_of(&worker->participant->share, due), worker->participant->calls);

    worker->measurement.unsent = own - worker->started_calls;
}

static void run_at_rate(struct worker *worker)
{
    schedule_wake_punctually();
    pthread_mutex_lock(&worker->lock);
    for (uint64_t due_ns; may_begin(worker, due_ns = next_due_ns(worker));) {
        struct step step;

        await_turn(worker, due_ns);
        uint64_t now_ns = clock_now_ns();
        if (now_ns - MIN(now_ns, worker->load->stop_ns) > CATCH_UP_NS) {
            count_unsent(worker);
            break;
        }
        if (begin_call(worker->free_slots, due_ns, &step)) {
            histogram_add(&worker->measurement.delays, now_ns - due_ns);
            launch(worker, &step);
        }
    }
    pthread_mutex_unlock(&worker->lock);
}

/* Threads */

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    const struct load_options *options = &worker->load->options;

    worker->slots = must_calloc(options->depth, sizeof *worker->slots);
    for (struct slot *slot = worker->slots; slot < worker->slots + options->depth; slot++) {
        slot->listener.on_answer = options->rate != 0 ? free_slot : refill_slot;
        slot->worker = worker;
        LL_PREPEND2(worker->free_slots, slot, next_free);
    }
    worker->last_success_ns = clock_now_ns();
    if (options->rate != 0)
        run_at_rate(worker);
    else
        run_flat_out(worker);
    if (worker->participant->hadoop != NULL)
        hadoop_steps_drain(worker->participant->hadoop);
    else
        cairn_drain(worker->participant->client);
    free(worker->slots);
    return NULL;
}

struct load *load_start(const struct load_options *options, struct participant *participants,
                        size_t count)
{
    struct load *load = must_calloc(1, sizeof *load + count * sizeof load->workers[0]);

    load->options = *options;
    load->count = count;
    load->start_ns = clock_now_ns();
    load->stop_ns = options->duration_ms == UNLIMITED
                        ? UNLIMITED
                        : load->start_ns + options->duration_ms * NS_PER_MS;
    for (size_t i = 0; i < count; i++) {
        struct worker *worker = &load->workers[i];
        worker->load = load;
        worker->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        worker->slot_freed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
        worker->participant = &participants[i];
        CHECK(pthread_create(&worker->thread, NULL, run_worker, worker) == 0);
    }
    return load;
}

bool load_wait(struct load *load, uint64_t wait_ms)
{
    struct timespec until = timespec_of_ns((clock_wall_ms() + wait_ms) * NS_PER_MS);

    for (; load->joined < load->count; load->joined++)
        if (pthread_timedjoin_np(load->workers[load->joined].thread, NULL, &until) != 0)
            return false;
    return true;
}

void load_stop(struct load *load)
{
    load->stop_ns = 0;
}

void load_finish(struct load *load, struct measurement *measurement)
{
    for (; load->joined < load->count; load->joined++)
        CHECK(pthread_join(load->workers[load->joined].thread, NULL) == 0);
    *measurement = (struct measurement){0};
    for (size_t i = 0; i < load->count; i++)
        measurement_merge(measurement, &load->workers[i].measurement);
    free(load);
}
