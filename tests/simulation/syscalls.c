/* What the product and LMDB ask of the system. Calls on a simulated disk go to it, and nothing that
 * differs from run to run gets through. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/simulation/disk.h"
#include "tests/simulation/wrap.h"

WRAP(int, open, const char *path, int flags, ...)
{
    struct disk *disk = disk_at(path);
    va_list args;

    va_start(args, flags);
    mode_t mode = (flags & O_CREAT) != 0 ? va_arg(args, mode_t) : 0;
    va_end(args);
    return disk != NULL ? disk_open(disk, path, flags, mode) : real_open(path, flags, mode);
}

WRAP(int, close, int fd)
{
    return disk_owns(fd) ? disk_close(fd) : real_close(fd);
}

WRAP(ssize_t, pwrite, int fd, const void *data, size_t size, off_t offset)
{
    return disk_owns(fd) ? disk_pwrite(fd, bytes_of(data, size), (uint64_t)offset)
                         : real_pwrite(fd, data, size, offset);
}

/* LMDB seeks before each. */
WRAP(ssize_t, writev, int fd, const struct iovec *parts, int count)
{
    struct buffer joined = {0};

    if (!disk_owns(fd))
        return real_writev(fd, parts, count);
    for (int i = 0; i < count; i++)
        buffer_append(&joined, bytes_of(parts[i].iov_base, parts[i].iov_len));
    ssize_t written = disk_pwrite(fd, buffer_bytes(&joined), (uint64_t)lseek(fd, 0, SEEK_CUR));
    buffer_free(&joined);
    return written;
}

WRAP(int, ftruncate, int fd, off_t size)
{
    return disk_owns(fd) ? disk_ftruncate(fd, (uint64_t)size) : real_ftruncate(fd, size);
}

WRAP(int, fsync, int fd)
{
    return disk_owns(fd) ? disk_fsync(fd) : real_fsync(fd);
}

WRAP(int, fdatasync, int fd)
{
    return disk_owns(fd) ? disk_fsync(fd) : real_fdatasync(fd);
}

WRAP(int, posix_fadvise, int fd, off_t offset, off_t size, int advice)
{
    if (!disk_owns(fd) || advice != POSIX_FADV_DONTNEED)
        return real_posix_fadvise(fd, offset, size, advice);
    disk_drop_cache(fd);
    return 0;
}

WRAP(int, mkdir, const char *path, mode_t mode)
{
    struct disk *disk = disk_at(path);

    return disk != NULL ? disk_mkdir(disk, path, mode) : real_mkdir(path, mode);
}

WRAP(int, rename, const char *from, const char *to)
{
    struct disk *disk = disk_at(from);

    return disk != NULL ? disk_rename(disk, from, to) : real_rename(from, to);
}

WRAP(int, link, const char *from, const char *to)
{
    struct disk *disk = disk_at(from);

    return disk != NULL ? disk_link(disk, from, to) : real_link(from, to);
}

WRAP(int, unlink, const char *path)
{
    struct disk *disk = disk_at(path);

    return disk != NULL ? disk_remove(disk, path, real_unlink) : real_unlink(path);
}

WRAP(int, rmdir, const char *path)
{
    struct disk *disk = disk_at(path);

    return disk != NULL ? disk_remove(disk, path, real_rmdir) : real_rmdir(path);
}

WRAP(int, statvfs, const char *path, struct statvfs *info)
{
    const struct disk *disk = disk_at(path);

    if (disk == NULL)
        return real_statvfs(path, info);
    *info = (struct statvfs){.f_bsize = DISK_PAGE_SIZE,
                             .f_frsize = DISK_PAGE_SIZE,
                             .f_blocks = disk->capacity / DISK_PAGE_SIZE};
    info->f_bfree = info->f_bavail = disk_free_bytes(disk) / DISK_PAGE_SIZE;
    return 0;
}

/* The seed decides the order. */
WRAP(int, scandir, const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
     int (*compare)(const struct dirent **, const struct dirent **))
{
    const struct disk *disk = disk_at(path);

    if (disk == NULL || compare != NULL)
        return real_scandir(path, entries, filter, compare);
    int count = real_scandir(path, entries, filter, alphasort);
    for (int i = 1; i < count; i++) {
        struct dirent **other = &(*entries)[roll(disk->trial, (uint64_t)i + 1)];
        struct dirent *entry = *other;

        *other = (*entries)[i];
        (*entries)[i] = entry;
    }
    return count;
}

/* A flush tells LMDB's dirty pages apart by their addresses, so these must not straddle pages. */
WRAP(void *, malloc, size_t size)
{
    return size > 0 && size % DISK_PAGE_SIZE == 0 ? aligned_alloc(DISK_PAGE_SIZE, size)
                                                  : real_malloc(size);
}

WRAP(uint64_t, own_memory_bytes, void)
{
    return 0;
}
