/* One run of the simulator: a cluster with clients and an operator, faults for a while, and then
 * proof that it has recovered and lost nothing. */
#ifndef TESTS_SIMULATION_RUN_H
#define TESTS_SIMULATION_RUN_H

#include "tests/simulation/authors.h"
#include "tests/simulation/client.h"
#include "tests/simulation/errand.h"
#include "tests/simulation/faults.h"
#include "tests/simulation/followers.h"
#include "tests/simulation/keeper.h"
#include "tests/simulation/reshaper.h"
#include "tests/simulation/stalemate.h"

#define MAX_USERS 5

/* From here on, two seeds in three have followers, and in the third the members change. */
#define FIRST_FOLLOWED_SEED 301

/* From here on, one seed in six has authors in place of followers. */
#define FIRST_AUTHORED_SEED 1001

static inline bool seed_has_authors(uint64_t seed)
{
    return seed >= FIRST_AUTHORED_SEED && seed % 6 == 1;
}

struct user_of_cluster {
    struct client *client;
    uint64_t write_percent;
    uint64_t mean_pause_ms, next_ms;
    size_t window;
};

struct run {
    struct trial *trial;
    struct simulation *simulation;
    struct faults faults;
    bool has_faults;

    struct history history;
    struct user_of_cluster users[MAX_USERS];
    size_t user_count;
    bool is_quiet;               /* The users begin no more calls. */
    struct followers *followers; /* NULL for none, like the next. */
    struct authors *authors;
    struct keeper *keeper; /* With authors. */

    struct errand command; /* The operator's. */
    Pb__Request__OperationCase operation;
    bool is_formatted;
    uint64_t next_command_ms;
    struct reshaper reshaper;
    struct stalemate stalemate;
    uint64_t healed_txid, relapses;
    uint64_t backlog_txids[MAX_MACHINES], backlog_until_ms;
};

/* The seed decides all. Returns the hash of the run's events. */
uint64_t run_random(struct trial *trial, struct coverage *coverage);

/* For a test that brings faults of its own. The settings are the defaults, and may be changed
 * before the first run_for. The first machine will be active. It lives in the trial's arena. */
struct run *run_begin(struct trial *trial, int node_count, struct coverage *coverage);
void run_for(struct run *run, uint64_t duration_ms);

/* Heals all faults, checks the recovery and the history, and closes the simulation. */
uint64_t run_finish(struct run *run);

#endif
