/* How often rare paths were taken. A run that never takes one has shown nothing about it. */
#ifndef TESTS_SIMULATION_COVERAGE_H
#define TESTS_SIMULATION_COVERAGE_H

#include <stdint.h>

#define FOR_EACH_PATH(COUNTER)                                                \
    COUNTER(simulated_ms, "simulated milliseconds")                           \
    COUNTER(faults, "faults")                                                 \
    COUNTER(writes, "writes acknowledged")                                    \
    COUNTER(reads, "reads answered")                                          \
    COUNTER(standby_reads, "reads answered by a standby")                     \
    COUNTER(lent_reads, "reads answered off the loop")                        \
    COUNTER(duplicates, "duplicates answered from the session table")         \
    COUNTER(unknown_outcomes, "writes left in doubt")                         \
    COUNTER(doubts_that_ran, "writes left in doubt that had run")             \
    COUNTER(writes_not_run, "writes said not to have run")                    \
    COUNTER(lost_sessions, "writes that met an expired session")              \
    COUNTER(restores, "snapshots restored")                                   \
    COUNTER(undeletes, "trees undeleted")                                     \
    COUNTER(elections, "epochs with an active")                               \
    COUNTER(handovers, "handovers")                                           \
    COUNTER(stopped_actives, "handovers before a stop")                       \
    COUNTER(truncations, "logs overwritten after a failover")                 \
    COUNTER(images, "images written")                                         \
    COUNTER(miswritten_images, "images spoilt as they were written")          \
    COUNTER(installs, "images installed")                                     \
    COUNTER(readmissions, "nodes readmitted")                                 \
    COUNTER(power_cuts, "power cuts")                                         \
    COUNTER(torn_files, "files torn by a power cut")                          \
    COUNTER(lost_names, "creates, renames and removes undone by a power cut") \
    COUNTER(torn_tails, "torn tails dropped")                                 \
    COUNTER(failed_syncs, "failed syncs")                                     \
    COUNTER(crashes_in_jobs, "crashes inside a job")                          \
    COUNTER(crashes_in_recovery, "crashes in recovery")                       \
    COUNTER(crashes_in_format, "crashes during the format")                   \
    COUNTER(pauses_in_turns, "pauses in the middle of a turn")                \
    COUNTER(flips, "bits flipped")                                            \
    COUNTER(rebuilt_stores, "stores rebuilt from a node's own files")         \
    COUNTER(lost_segments, "damaged segments given up")                       \
    COUNTER(lost_images, "damaged images set aside")                          \
    COUNTER(divergences, "divergences found")                                 \
    COUNTER(rescues, "damaged nodes emptied, to be rebuilt by a peer")        \
    COUNTER(full_disks, "disks found full")                                   \
    COUNTER(writes_without_room, "writes refused for space")

/* In runs with followers. */
#define FOR_EACH_FEED_PATH(COUNTER)                                  \
    COUNTER(watched_events, "events watched")                        \
    COUNTER(standby_pages, "pages of changes sent by a standby")     \
    COUNTER(resumed_debts, "watches resumed with a listing owed")    \
    COUNTER(expired_watches, "watches that the log had left behind") \
    COUNTER(followed_batches, "batches read from the log")           \
    COUNTER(held_purges, "purges that stopped at a subscription")    \
    COUNTER(expired_subscriptions, "subscriptions found expired")    \
    COUNTER(mirrored_events, "events mirrored")                      \
    COUNTER(pages_in_doubt, "pages sent to a mirror again")          \
    COUNTER(unheard_pages, "pages applied for a process that was killed")

/* In runs whose members change. */
#define FOR_EACH_MEMBER_PATH(COUNTER)                                  \
    COUNTER(new_voters, "new members given a vote")                    \
    COUNTER(removals, "members removed")                               \
    COUNTER(removed_actives, "actives that handed over to be removed") \
    COUNTER(spares_called, "spares called on")                         \
    COUNTER(refused_changes, "changes refused for the majority")       \
    COUNTER(dismissals, "nodes told that they are no members")         \
    COUNTER(drained_actives, "handovers for maintenance")              \
    COUNTER(frozen_writes, "writes refused by a frozen namespace")

/* In runs with authors. */
#define FOR_EACH_BLOCK_PATH(COUNTER)                                 \
    COUNTER(repeated_blocks, "blocks asked for again after a doubt") \
    COUNTER(mended_pipelines, "pipelines mended")                    \
    COUNTER(recovered_blocks, "recoveries ordered")                  \
    COUNTER(cut_blocks, "blocks truncated")                          \
    COUNTER(joined_files, "files joined")                            \
    COUNTER(bad_replicas, "replicas reported as bad")                \
    COUNTER(evacuated_blocks, "blocks on a decommissioned DataNode") \
    COUNTER(deleted_replicas, "replicas deleted")

/* Too rare for a few hundred seeds to be sure of. Each has a scenario. */
#define FOR_EACH_STAGED_PATH(COUNTER) COUNTER(preferred_actives, "handovers for priority")

/* Runs that met a known limit of the product, and so were checked less. */
#define FOR_EACH_LIMIT(COUNTER)                            \
    COUNTER(stalemates, "divergences left to an operator") \
    COUNTER(spread_divergences, "divergences that spread in an image")

#define FOR_EACH_COUNTER(COUNTER) \
    FOR_EACH_PATH(COUNTER)        \
    FOR_EACH_FEED_PATH(COUNTER)   \
    FOR_EACH_MEMBER_PATH(COUNTER) \
    FOR_EACH_BLOCK_PATH(COUNTER) FOR_EACH_STAGED_PATH(COUNTER) FOR_EACH_LIMIT(COUNTER)

struct coverage {
#define DECLARE(name, meaning) uint64_t name;
    FOR_EACH_COUNTER(DECLARE)
#undef DECLARE
};

void coverage_add(struct coverage *sum, const struct coverage *more);
void coverage_print(const struct coverage *coverage);

/* The meaning of a path that was never taken, or NULL. */
const char *coverage_gap(const struct coverage *coverage);
const char *coverage_feed_gap(const struct coverage *coverage);
const char *coverage_block_gap(const struct coverage *coverage);
const char *coverage_member_gap(const struct coverage *coverage);

/* Counts the paths that show only in a node's log. */
void coverage_read_log(struct coverage *coverage, const char *line);

#endif
