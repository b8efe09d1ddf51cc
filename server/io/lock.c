#include "server/io/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "base/codec.h"

static char *lock_path(const char *directory)
{
    return must_format("%s/lock", directory);
}

/* 0 if there is no holder, or it is in a PID namespace that this process cannot see. */
static pid_t holder_of(const struct file *lock)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

    return fcntl(lock->fd, F_GETLK, &range) == 0 && range.l_type != F_UNLCK ? range.l_pid : 0;
}

static int take(const struct file *lock, short type, const char *directory, struct cairn_error *err)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET};

    if (fcntl(lock->fd, F_SETLK, &range) == 0)
        return 0;
    if (errno != EAGAIN && errno != EACCES)
        return error_from_errno(err, "cannot lock %s", lock->path);
    return error_set(err, CAIRN_WRONG_STATE,
                     "%s is locked: it is in use by another server, process %d", directory,
                     (int)holder_of(lock));
}

int lock_acquire(struct file *lock, const char *directory, struct cairn_error *err)
{
    TRY(path_make_directory(directory, err));
    char *path = lock_path(directory);
    int rc = file_open(lock, path, FILE_UPDATE_OR_CREATE, err);
    free(path);
    return rc != 0 ? rc : take(lock, F_WRLCK, directory, err);
}

int lock_share(struct file *lock, const char *directory, struct cairn_error *err)
{
    char *path = lock_path(directory);

    *lock = (struct file){0};
    int rc = path_exists(path) ? file_open(lock, path, FILE_READ, err) : 0;
    free(path);
    return file_is_open(lock) ? take(lock, F_RDLCK, directory, err) : rc;
}

int lock_sign(const struct file *lock, uint64_t incarnation, struct cairn_error *err)
{
    uint8_t signature[sizeof incarnation];

    put_u64(signature, incarnation);
    return file_write(lock, 0, bytes_of(signature, sizeof signature), err);
}

/* If one process holds the lock both before and after, then the pidfd is of that process, and the
 * signature is its own or that of an earlier holder. */
static int watch(const struct file *lock, uint64_t *incarnation)
{
    uint8_t signature[sizeof *incarnation] = {0};
    struct reader reader = reader_of(bytes_of(signature, sizeof signature));
    struct cairn_error ignored;
    pid_t holder = holder_of(lock);
    int pidfd = holder > 0 ? pidfd_open(holder, 0) : -1;

    if (pidfd < 0)
        return -1;
    if (file_read(lock, 0, signature, sizeof signature, &ignored) != 0 ||
        holder_of(lock) != holder) {
        close(pidfd);
        return -1;
    }
    *incarnation = take_u64(&reader);
    return pidfd;
}

int lock_watch_holder(const char *directory, uint64_t *incarnation)
{
    char *path = lock_path(directory);
    struct cairn_error ignored;
    struct file lock;

    int pidfd = file_open(&lock, path, FILE_READ, &ignored) == 0 ? watch(&lock, incarnation) : -1;
    file_close(&lock);
    free(path);
    return pidfd;
}
