#include "tools/bench/load.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/check.h"
#include "base/clock.h"

#define NS_PER_MS 1000000

/* A place for one call in flight. When the call ends, the next takes it. */
struct slot {
    struct listener listener;
    struct worker *worker;
    uint64_t call;
    uint64_t started_ns;
    bool followed; /* Its step came from the workload's `then`. */
};

/* One client's thread. While it waits for asynchronous calls, their callbacks own all this. */
struct worker {
    const struct load *load;
    struct participant *participant;
    pthread_t thread;
    struct slot *slots;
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

uint64_t measurement_add(struct measurement *measurement, uint64_t start_ns, uint64_t entries)
{
    uint64_t now_ns = clock_now_ns();

    histogram_add(&measurement->latencies, now_ns - start_ns);
    measurement->entries += entries;
    measurement->elapsed_ns += now_ns - start_ns;
    measurement->longest_gap_ns = MAX(measurement->longest_gap_ns, now_ns - start_ns);
    return now_ns;
}

/* Returns false if the worker has done enough. */
static bool begin_call(struct slot *slot, uint64_t now_ns, struct step *step)
{
    struct worker *worker = slot->worker;
    const struct load_options *options = &worker->load->options;

    if (worker->started_calls == worker->participant->calls || now_ns >= worker->load->stop_ns ||
        (options->stop_at_error && worker->measurement.errors > 0))
        return false;
    slot->call = worker->started_calls++;
    slot->started_ns = now_ns;
    slot->followed = false;
    options->workload->plan(&worker->participant->share, slot->call, step);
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
        histogram_add(&measurement->latencies, now_ns - slot->started_ns);
        worker->last_success_ns = now_ns;
    } else if (measurement->errors++ == 0) {
        measurement->first_error = *err;
    }
    return now_ns;
}

/* Takes the answer to the slot's step, and plans the next. Returns false if there is none. */
static bool next_step(struct slot *slot, const struct cairn_error *err, const struct answer *answer,
                      struct step *step)
{
    const struct workload *workload = slot->worker->load->options.workload;
    struct share *share = &slot->worker->participant->share;
    bool follows = workload->pages ? answer->last_name != NULL : !slot->followed;

    slot->worker->measurement.entries += answer->entries;
    if (err != NULL || workload->then == NULL || !follows)
        return begin_call(slot, end_call(slot, err, answer->inode_id), step);
    slot->followed = true;
    share->answer = answer;
    workload->then(share, slot->call, step);
    return true;
}

static void run_blocking(struct worker *worker)
{
    struct slot *slot = &worker->slots[0];
    struct step step;

    for (bool more = begin_call(slot, clock_now_ns(), &step); more;) {
        struct cairn_error err;
        struct answer answer;
        int rc = step_run(worker->participant->client, &step, &answer, &err);

        more = next_step(slot, rc != CAIRN_OK ? &err : NULL, &answer, &step);
        cairn_free(answer.owned);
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

static void on_answer(struct listener *listener, const struct cairn_error *err,
                      const struct answer *answer)
{
    struct slot *slot = CONTAINER_OF(listener, struct slot, listener);
    struct step step;

    if (next_step(slot, err, answer, &step))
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

/* The first calls start from a callback, like all the others, so that the worker needs no lock. */
static void run_asynchronous(struct worker *worker)
{
    struct cairn *client = worker->participant->client;

    cairn_stat_async(client, &(struct cairn_stat_request){.path = "/"}, worker, fill_all_slots);
    cairn_drain(client);
}

static void run_over_hadoop(struct worker *worker)
{
    fill_all_slots(worker, NULL, NULL);
    hadoop_steps_drain(worker->participant->hadoop);
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    unsigned depth = worker->load->options.depth;

    worker->slots = must_calloc(depth, sizeof *worker->slots);
    for (unsigned i = 0; i < depth; i++)
        worker->slots[i] = (struct slot){.listener = {on_answer}, .worker = worker};
    worker->last_success_ns = clock_now_ns();
    if (worker->participant->hadoop != NULL)
        run_over_hadoop(worker);
    else if (depth == 1)
        run_blocking(worker);
    else
        run_asynchronous(worker);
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
        worker->participant = &participants[i];
        CHECK(pthread_create(&worker->thread, NULL, run_worker, worker) == 0);
    }
    return load;
}

bool load_wait(struct load *load, uint64_t wait_ms)
{
    uint64_t until_ms = clock_wall_ms() + wait_ms;
    struct timespec until = {(time_t)(until_ms / 1000), (long)(until_ms % 1000 * NS_PER_MS)};

    for (; load->joined < load->count; load->joined++)
        if (pthread_timedjoin_np(load->workers[load->joined].thread, NULL, &until) != 0)
            return false;
    return true;
}

void load_stop(struct load *load)
{
    load->stop_ns = 0;
}

static void merge(struct measurement *into, const struct measurement *from)
{
    histogram_merge(&into->latencies, &from->latencies);
    into->entries += from->entries;
    into->elapsed_ns = MAX(into->elapsed_ns, from->elapsed_ns);
    into->longest_gap_ns = MAX(into->longest_gap_ns, from->longest_gap_ns);
    if (into->errors == 0)
        into->first_error = from->first_error;
    into->errors += from->errors;
}

void load_finish(struct load *load, struct measurement *measurement)
{
    for (; load->joined < load->count; load->joined++)
        CHECK(pthread_join(load->workers[load->joined].thread, NULL) == 0);
    *measurement = (struct measurement){0};
    for (size_t i = 0; i < load->count; i++)
        merge(measurement, &load->workers[i].measurement);
    free(load);
}
