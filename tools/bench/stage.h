/* The untimed work around a benchmark: making its trees, and removing what would be in the way of
 * deleting them. */
#ifndef TOOLS_BENCH_STAGE_H
#define TOOLS_BENCH_STAGE_H

#include "tools/bench/arguments.h"

/* Who runs what must not be run as the superuser. */
#define ORDINARY_USER "cairn-bench"

struct stage {
    const struct arguments *arguments;
    /* Both are always on a stream to the active. */
    struct cairn *caller;
    struct cairn *ordinary;
    struct hadoop_steps *hadoop; /* With --hadoop, in place of any client. */
};

/* Returns 0, or says what is wrong and returns the exit status. Close it either way. */
int stage_open(struct stage *stage, const struct arguments *arguments);
void stage_close(struct stage *stage);

/* Connects as --hadoop says. Returns as stage_open does. */
int stage_open_hadoop(const struct arguments *arguments, struct hadoop_steps **opened);

/* Makes one call, and drops its result. */
int stage_call(const struct stage *stage, struct cairn *client, const struct step *step,
               struct cairn_error *err);

int stage_look_up(struct cairn *client, const char *path, struct cairn_error *err);

/* Names the tree that all runs with these arguments share. */
void stage_place_shared(const struct stage *stage, struct tree *tree);

/* Makes a directory for this run alone, and gives it to `owner` unless that is NULL. */
int stage_claim(const struct stage *stage, struct tree *tree, const char *owner,
                struct cairn_error *err);

struct share stage_share(const struct stage *stage, const struct tree *written,
                         const struct tree *read, unsigned lane);

/* Makes so many calls of the workload in `tree`, and stops at the first error. */
int stage_run(const struct stage *stage, struct cairn *client, const struct tree *tree,
              const struct workload *workload, uint64_t calls, struct cairn_error *err);

/* Makes the files, and says so. */
int stage_populate(const struct stage *stage, struct cairn *client, const struct tree *tree,
                   const struct workload *workload, struct cairn_error *err);

/* For a benchmark that counts its own rounds, from `start_ns`: do --ops and --seconds allow round
 * number `round`? */
bool stage_has_round(const struct stage *stage, uint64_t round, uint64_t start_ns);

/* Lets what has been printed out, and waits for the standard input to end. */
void stage_hold(void);

int stage_delete_snapshots(const struct stage *stage, const char *directory,
                           struct cairn_error *err);

#endif
