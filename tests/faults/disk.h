/* Small disks for nodes' data directories, which really run out of space.
 *
 * They are mounted in a namespace of the test's own, so they end with its process. */
#ifndef TESTS_FAULTS_DISK_H
#define TESTS_FAULTS_DISK_H

#include "tests/faults/ordeal.h"

enum filesystem {
    TMPFS,
    EXT4, /* On a loop device. It finds space only as it writes back, and has a journal to fill. */
};

/* Call it before any thread starts. If it cannot be done here, says so and returns false. */
bool disks_prepare(void);

/* Before the cluster starts. Skips the test if the kernel refuses. */
void disks_mount(struct ordeal *ordeal, size_t count, enum filesystem filesystem);

#define DISK_TEST(function) ORDEAL_TEST_WITH(function, disks_teardown)
int disks_teardown(void **state);

/* Takes all the free space but `spared_bytes`, as another program might, or gives it back. */
void disk_fill(const struct node *node, size_t spared_bytes);
void disk_clear(const struct node *node);

#endif
