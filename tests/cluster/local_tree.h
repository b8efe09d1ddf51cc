/* A tree on the local disk, for a test to load. $CAIRN_TEST_TREE names a real one to use, such as
 * /usr, in place of a generated one. */
#ifndef TESTS_CLUSTER_LOCAL_TREE_H
#define TESTS_CLUSTER_LOCAL_TREE_H

#include "tests/cluster/cluster.h"

/* Sets $TREE, and notes what find(1) sees there in the files `paths` and `totals`. */
void local_tree_choose(struct cluster *cluster, uint64_t entries);

#endif
