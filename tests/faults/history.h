/* Clients that contend for a few files in the background, and record every call for checker/.
 *
 * Writers create, delete, rename, set an attribute, and swap a file if it has not changed since
 * they looked. Half of them give up quickly, which leaves outcomes unknown. Each node has a reader
 * that asks it first. No value is written twice.
 *
 * The cost of the check grows with the square of a history's length. So the clients share a "room"
 * of three files for a while, and then move on to the next. */
#ifndef TESTS_FAULTS_HISTORY_H
#define TESTS_FAULTS_HISTORY_H

#include "tests/cluster/cluster.h"

/* In the cluster's directory. */
#define HISTORY_FILE "history.jsonl"

struct history *history_start(const struct cluster *cluster, uint64_t seed);

/* Waits until `count` more writes have taken effect, or each reader has had `count` more answers.
 */
void history_await_writes(struct history *history, uint64_t count);
void history_await_reads(struct history *history, uint64_t count);

/* Waits until standbys have served a read that begins from now on. */
void history_await_standby_reads(struct history *history);

/* Stops the clients, and reads every room once more, so that no loss escapes by coming late.
 * Fails if the cluster has forgotten a session. Returns how many reads standbys have served. */
uint64_t history_finish(struct history *history);

/* Finished or not. NULL is allowed. */
void history_destroy(struct history *history);

#endif
