/* `cairn bench light`: what a user who asks little waits, whatever the others are doing. */
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/bench/sharing.h"
#include "tools/bench/summary.h"

#define PAUSE_US 1000

struct trial {
    struct cairn *client;
    struct tree tree;
    struct summary writes, reads;
};

static int write_and_read(struct trial *trial, uint64_t file, struct cairn_error *err)
{
    char path[TREE_PATH_SIZE];
    struct cairn_create_request request = {.path = path, .parents = true};

    (void)tree_path_of(&trial->tree, file, path);
    uint64_t start_ns = clock_now_ns();
    TRY(cairn_create(trial->client, &request, NULL, err));
    (void)measurement_add(&trial->writes.measurement, start_ns, 0);
    (void)usleep(PAUSE_US);

    start_ns = clock_now_ns();
    TRY(stage_look_up(trial->client, path, err));
    (void)measurement_add(&trial->reads.measurement, start_ns, 0);
    (void)usleep(PAUSE_US);
    return CAIRN_OK;
}

int light_run(const struct stage *stage, struct cairn_error *err)
{
    const struct arguments *arguments = stage->arguments;
    struct trial trial = {.client = stage->caller,
                          .writes = {.directory = trial.tree.base, .phase = "create"},
                          .reads = {.directory = trial.tree.base, .phase = "stat"}};

    TRY(stage_claim(stage, &trial.tree, NULL, err));
    uint64_t start_ns = clock_now_ns();
    for (uint64_t file = 0; stage_has_round(stage, file, start_ns); file++)
        TRY(write_and_read(&trial, file, err));
    trial.writes.measurement.elapsed_ns = trial.reads.measurement.elapsed_ns =
        clock_now_ns() - start_ns;
    summary_print(&trial.writes, arguments);
    summary_print(&trial.reads, arguments);
    return CAIRN_OK;
}
