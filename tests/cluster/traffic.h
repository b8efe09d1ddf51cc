/* Writes in the background that show any loss or repetition.
 *
 * Each of many lanes creates a file, without overwrite, and then renames it, over and over. A write
 * that ran twice would be refused or leave a file too many; a lost one would fail the next or leave
 * a file too few. */
#ifndef TESTS_CLUSTER_TRAFFIC_H
#define TESTS_CLUSTER_TRAFFIC_H

#include "tests/cluster/cluster.h"

/* Writes under `directory`, which is static and must not exist. */
struct traffic *traffic_start(const struct cluster *cluster, const char *directory);

/* Waits until `count` more files are done. Fails if any call has failed. */
void traffic_await(struct traffic *traffic, uint64_t count);

/* Stops, checks that the cluster holds just what was acknowledged, and releases `traffic`.
 * Returns the number of files. */
uint64_t traffic_finish(struct traffic *traffic);

#endif
