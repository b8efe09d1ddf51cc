#include "server/io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum cairn_code write_failure_code(int number)
{
    return number == ENOSPC || number == EDQUOT ? CAIRN_NO_SPACE : CAIRN_IO;
}

static int failure(enum cairn_code code, const char *action, const char *path,
                   struct cairn_error *err)
{
    (void)error_from_errno(err, "cannot %s %s", action, path);
    err->code = code;
    return (int)code;
}

int file_open(struct file *file, const char *path, enum file_mode mode, struct cairn_error *err)
{
    static const int flags[] = {
        [FILE_READ] = O_RDONLY,
        [FILE_UPDATE] = O_RDWR,
        [FILE_UPDATE_OR_CREATE] = O_RDWR | O_CREAT,
        [FILE_CREATE] = O_RDWR | O_CREAT | O_TRUNC,
    };

    *file = (struct file){.fd = open(path, flags[mode] | O_CLOEXEC, 0600)};
    if (file->fd < 0 && errno == ENOENT && mode == FILE_READ)
        return error_set(err, CAIRN_DAMAGED, "%s is missing", path);
    if (file->fd < 0)
        return failure(write_failure_code(errno), "open", path, err);
    file->path = must_strdup(path);
    return 0;
}

void file_close(struct file *file)
{
    if (file_is_open(file))
        close(file->fd);
    free(file->path);
    *file = (struct file){0};
}

int file_lock(const struct file *file, struct cairn_error *err)
{
    if (flock(file->fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    return failure(errno == EWOULDBLOCK ? CAIRN_WRONG_STATE : CAIRN_IO, "lock", file->path, err);
}

int file_size(const struct file *file, uint64_t *size, struct cairn_error *err)
{
    struct stat info;

    if (fstat(file->fd, &info) != 0)
        return error_from_errno(err, "cannot examine %s", file->path);
    *size = (uint64_t)info.st_size;
    return 0;
}

int file_read(const struct file *file, uint64_t offset, void *to, size_t size,
              struct cairn_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (count < 0)
            return failure(errno == EIO ? CAIRN_DAMAGED : CAIRN_IO, "read", file->path, err);
        if (count == 0)
            return error_set(err, CAIRN_DAMAGED, "%s is damaged: it is cut short", file->path);
        done += (size_t)count;
    }
    return 0;
}

int file_write(const struct file *file, uint64_t offset, struct bytes bytes,
               struct cairn_error *err)
{
    while (bytes.size > 0) {
        ssize_t count = pwrite(file->fd, bytes.data, bytes.size, (off_t)offset);
        if (count < 0)
            return failure(write_failure_code(errno), "write", file->path, err);
        bytes = bytes_after(bytes, (size_t)count);
        offset += (uint64_t)count;
    }
    return 0;
}

int file_write_out(const struct file *file, uint64_t offset, struct bytes bytes,
                   struct cairn_error *err)
{
    TRY(file_write(file, offset, bytes, err));
    /* An error that this wait sees is not given to a later sync. */
    if (sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) != 0)
        return failure(write_failure_code(errno), "write", file->path, err);
    return 0;
}

int file_fill(const struct file *file, uint64_t offset, uint64_t end, struct cairn_error *err)
{
    uint8_t *zeros = must_calloc(1, MIB);
    int rc = 0;

    for (; rc == 0 && offset < end; offset += MIB)
        rc = file_write_out(file, offset, bytes_of(zeros, MIN(MIB, end - offset)), err);
    free(zeros);
    TRY(rc);
    TRY(file_sync(file, err));
    /* Big writes leave big pages in the cache, and a small sync would write all of one. */
    file_drop_cache(file);
    return 0;
}

int file_sync(const struct file *file, struct cairn_error *err)
{
    return fdatasync(file->fd) == 0 ? 0 : error_from_errno(err, "cannot sync %s", file->path);
}

void file_drop_cache(const struct file *file)
{
    (void)posix_fadvise(file->fd, 0, 0, POSIX_FADV_DONTNEED);
}

const char *path_for_scratch(void)
{
    const char *given = getenv("TMPDIR");

    return given != NULL && *given != '\0' ? given : "/var/tmp";
}

bool path_exists(const char *path)
{
    /* On any other error the file may be there, and opening it will say what is wrong. */
    return access(path, F_OK) == 0 || errno != ENOENT;
}

bool path_exists_in(const char *directory, const char *name)
{
    char *path = must_format("%s/%s", directory, name);
    bool exists = path_exists(path);

    free(path);
    return exists;
}

int path_write(const char *path, struct bytes contents, struct cairn_error *err)
{
    struct file file;

    TRY(file_open(&file, path, FILE_CREATE, err));
    int rc = file_write(&file, 0, contents, err);
    if (rc == 0)
        rc = file_sync(&file, err);
    file_close(&file);
    return rc;
}

int path_sync_name(const char *path, struct cairn_error *err)
{
    char *copy = must_strdup(path);
    struct file parent;

    int rc = file_open(&parent, dirname(copy), FILE_READ, err);
    if (rc == 0 && fsync(parent.fd) != 0)
        rc = error_from_errno(err, "cannot sync the directory of %s", path);
    file_close(&parent);
    free(copy);
    return rc;
}

int path_rename(const char *from, const char *to, struct cairn_error *err)
{
    if (rename(from, to) != 0)
        return failure(write_failure_code(errno), "rename", from, err);
    return path_sync_name(to, err);
}

int path_link(const char *from, const char *to, struct cairn_error *err)
{
    if (link(from, to) != 0)
        return failure(write_failure_code(errno), "link", from, err);
    return path_sync_name(to, err);
}

static int make_one_directory(const char *path, struct cairn_error *err)
{
    if (path_exists(path))
        return 0;
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return failure(write_failure_code(errno), "make the directory", path, err);
    return path_sync_name(path, err);
}

int path_make_directory(const char *path, struct cairn_error *err)
{
    char *copy = must_strdup(path);
    int rc = 0;

    for (char *slash = copy; rc == 0 && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        rc = make_one_directory(copy, err);
        *slash = '/';
    }
    free(copy);
    return rc != 0 ? rc : make_one_directory(path, err);
}

int path_remove(const char *path, struct cairn_error *err)
{
    if (unlink(path) != 0 && errno != ENOENT)
        return error_from_errno(err, "cannot remove %s", path);
    return 0;
}

void path_discard(const char *path)
{
    (void)unlink(path);
}

static int discard_one(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info;
    (void)type;
    (void)place;
    (void)remove(path);
    return 0;
}

void path_discard_in(const char *directory, const char *name)
{
    char *path = must_format("%s/%s", directory, name);

    (void)nftw(path, discard_one, 2, FTW_DEPTH | FTW_PHYS);
    free(path);
}

int path_list(const char *path, void *context, void (*visit)(void *context, const char *name),
              struct cairn_error *err)
{
    struct dirent **entries;

    int count = scandir(path, &entries, NULL, NULL);
    if (count < 0)
        return error_from_errno(err, "cannot list %s", path);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            visit(context, name);
        free(entries[i]);
    }
    free((void *)entries);
    return 0;
}

uint64_t path_allocated_bytes(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 ? (uint64_t)info.st_blocks * 512 : 0;
}

struct disk_space path_disk_space(const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) != 0 || disk.f_blocks == 0)
        return (struct disk_space){UINT64_MAX, UINT64_MAX};
    return (struct disk_space){disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize};
}

uint64_t path_free_bytes(const char *path)
{
    return path_disk_space(path).free_bytes;
}
