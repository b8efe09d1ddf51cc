#include "tests/faults/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>

#define DISK_SIZE "64M"

bool disks_prepare(void)
{
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0)
        return true;
    say_skipped("the tests of full disks", "a mount namespace needs root, and the kernel says: %s",
                strerror(errno));
    return false;
}

static char *mount_point(const struct cluster *cluster, size_t index)
{
    return must_format("%s/n%zu", cluster->shell.dir, index + 1);
}

static bool mount_disk(const char *path, enum filesystem filesystem)
{
    if (filesystem == TMPFS)
        return run_line("mkdir '%s'; mount -t tmpfs -o size=" DISK_SIZE " disk '%s'", path, path);
    must_run("mkdir '%s'; mkfs.ext4 -q -b 4096 -m 0 '%s.disk' " DISK_SIZE " >/dev/null", path,
             path);
    return run_line("mount -o loop '%s.disk' '%s'", path, path);
}

void disks_mount(struct ordeal *ordeal, size_t count, enum filesystem filesystem)
{
    for (size_t i = 0; i < count; i++) {
        char *path = mount_point(&ordeal->cluster, i);
        bool is_mounted = mount_disk(path, filesystem);

        free(path);
        if (!is_mounted) {
            say_skipped(ordeal->name, "the kernel refuses to mount %s",
                        filesystem == TMPFS ? "a tmpfs" : "ext4 on a loop device");
            skip();
        }
    }
}

int disks_teardown(void **state)
{
    struct ordeal *ordeal = *state;

    for (size_t i = 0; i < CLUSTER_MAX_NODES; i++) {
        char *path = mount_point(&ordeal->cluster, i);

        (void)umount2(path, MNT_DETACH);
        free(path);
    }
    return ordeal_teardown(state);
}

static char *ballast_path(const struct node *node)
{
    return must_format("%s/%s/ballast", node->cluster->shell.dir, node->id);
}

void disk_fill(const struct node *node, size_t spared_bytes)
{
    char *path = ballast_path(node);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    off_t size = 0;

    free(path);
    assert_true(fd >= 0);
    for (off_t step = 16 * MIB; step >= 512; step /= 2) {
        while (fallocate(fd, 0, size, step) == 0)
            size += step;
        assert_int_equal(errno, ENOSPC);
    }
    if (spared_bytes > 0)
        assert_int_equal(ftruncate(fd, size - (off_t)spared_bytes), 0);
    close(fd);
}

void disk_clear(const struct node *node)
{
    char *path = ballast_path(node);

    assert_int_equal(unlink(path), 0);
    free(path);
}
