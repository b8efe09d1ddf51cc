/* Churn: a thread that makes random changes of every kind, in and around one subtree. Now and then
 * it moves, hides or deletes that subtree itself, or its parent. */
#ifndef TESTS_FAULTS_CHURN_H
#define TESTS_FAULTS_CHURN_H

#include "tests/cluster/cluster.h"

#define CHURNED_PARENT "/top"
#define CHURNED CHURNED_PARENT "/watched"

/* Whom its owners, modes and ACLs let in and shut out. */
#define CHURN_USER "alice"

struct churn;

/* It is paused at first. */
struct churn *churn_create(const struct cluster *cluster, uint64_t seed);
void churn_destroy(struct churn *churn);

/* While it is paused: sees to it that CHURNED is there, and open to all. */
void churn_reopen(struct churn *churn);

void churn_resume(struct churn *churn);

/* No write is under way when it returns. Fails if a call went unanswered. */
void churn_pause(struct churn *churn);

/* Waits until so many more changes have been made. */
void churn_await(struct churn *churn, uint64_t changes);

/* Has every kind of change been made by now? */
bool churn_has_done_all(const struct churn *churn);

uint64_t churn_changes(const struct churn *churn);

#endif
