/* An indexer: a thread that keeps a picture of CHURNED from the feed, and checks each batch against
 * the last. It often ends its watch, and starts another from its position or its subscription. */
#ifndef TESTS_FAULTS_INDEXER_H
#define TESTS_FAULTS_INDEXER_H

#include "tests/cluster/cluster.h"

struct indexer_options {
    const char *name;
    const char *user; /* NULL for the superuser. */
    bool has_subscription;
    bool reads_standby;
};

struct indexer;

/* It is paused at first, and has read nothing. */
struct indexer *indexer_create(struct cluster *cluster, const struct indexer_options *options,
                               uint64_t seed);
void indexer_destroy(struct indexer *indexer);

void indexer_resume(struct indexer *indexer, struct node *active);

/* Waits for its next batch. */
void indexer_pause(struct indexer *indexer);

/* With it paused and the tree at rest: it catches up, and must then have what its user can read. */
void indexer_verify(struct indexer *indexer);

/* Says what it has been through, and fails if that was no test. */
void indexer_report(const struct indexer *indexer);

#endif
