/* Files that never change, so that any answer about them can be checked. There are enough to give
 * the store branch pages at two levels. */
#ifndef TESTS_FAULTS_STOCK_H
#define TESTS_FAULTS_STOCK_H

#include "tests/cluster/cluster.h"

/* The content of one file in the middle, and of no other. */
#define STOCK_NEEDLE "stock://2000/"

/* Returns once they are in every running node's store.mdb, and in an image. */
void stock_create(struct cluster *cluster);

/* Looks each of them up, and lists them, asking `node` first. */
void stock_check(const struct node *node);

#endif
