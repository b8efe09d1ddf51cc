#include "server/audit/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/io/file.h"

#define MAX_WRITE_BYTES MIB

/* A node takes its disk for full with one segment left, and that room must stay the node's. */
#define SEGMENTS_LEFT_FREE 2

void audit_files_init(struct audit_files *files, const struct config *config, int node)
{
    *files = (struct audit_files){.config = config, .fd = -1};
    files->directory = config->audit_dir[0] != '\0'
                           ? must_strdup(config->audit_dir)
                           : must_format("%s/audit", config->nodes[node].data_dir);
    files->path = must_format("%s/%s.jsonl", files->directory, config->nodes[node].id);
}

static void close_file(struct audit_files *files)
{
    if (files->fd >= 0)
        (void)close(files->fd);
    files->fd = -1;
}

void audit_files_free(struct audit_files *files)
{
    close_file(files);
    free(files->directory);
    free(files->path);
}

static int failure(const struct audit_files *files, const char *verb, struct cairn_error *err)
{
    enum cairn_code code = write_failure_code(errno);

    (void)error_from_errno(err, "cannot %s %s", verb, files->path);
    return (int)(err->code = code);
}

static int write_all(const struct audit_files *files, struct bytes bytes, struct cairn_error *err)
{
    while (bytes.size > 0) {
        ssize_t size = write(files->fd, bytes.data, bytes.size);
        if (size < 0)
            return failure(files, "write", err);
        bytes = bytes_after(bytes, (size_t)size);
    }
    return 0;
}

/* A crash may have left half a record, which must not swallow the next. */
static int end_last_line(const struct audit_files *files, struct cairn_error *err)
{
    off_t size = lseek(files->fd, 0, SEEK_END);
    char last = '\n';

    if (size < 0 || (size > 0 && pread(files->fd, &last, 1, size - 1) < 0))
        return failure(files, "read", err);
    return last == '\n' ? 0 : write_all(files, bytes_of_string("\n"), err);
}

int audit_files_open(struct audit_files *files, struct cairn_error *err)
{
    TRY(path_make_directory(files->directory, err));
    files->fd = open(files->path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0640);
    if (files->fd < 0)
        return failure(files, "open", err);
    int rc = end_last_line(files, err);
    if (rc == 0)
        rc = path_sync_name(files->path, err);
    if (rc != 0)
        close_file(files);
    return rc;
}

int audit_files_sync(struct audit_files *files, struct cairn_error *err)
{
    return files->fd < 0 || fdatasync(files->fd) == 0 ? 0 : failure(files, "sync", err);
}

static int finish_file(struct audit_files *files, struct cairn_error *err)
{
    int rc = audit_files_sync(files, err);

    close_file(files);
    return rc;
}

/* Opens whichever file has the name now, and finds its size. */
static int follow_name(struct audit_files *files, uint64_t *size, struct cairn_error *err)
{
    struct stat named;
    struct stat open;

    if (files->fd >= 0 && (stat(files->path, &named) != 0 || fstat(files->fd, &open) != 0 ||
                           named.st_ino != open.st_ino || named.st_dev != open.st_dev))
        TRY(finish_file(files, err));
    if (files->fd < 0)
        TRY(audit_files_open(files, err));
    if (fstat(files->fd, &open) != 0)
        return failure(files, "look at", err);
    *size = (uint64_t)open.st_size;
    return 0;
}

static char *name_of(const struct audit_files *files, uint64_t age)
{
    return age == 0 ? must_strdup(files->path) : must_format("%s.%" PRIu64, files->path, age);
}

static bool has_file(const struct audit_files *files, uint64_t age)
{
    char *name = name_of(files, age);
    bool exists = path_exists(name);

    free(name);
    return exists;
}

/* It shifts only up to the first gap, so an attempt that fails and is repeated drops no more. */
static int rotate(struct audit_files *files, struct cairn_error *err)
{
    uint64_t age = 1;
    int rc = finish_file(files, err);

    while (age < files->config->audit_files - 1 && has_file(files, age))
        age++;
    for (; age > 0 && rc == 0; age--) {
        char *from = name_of(files, age - 1);
        char *to = name_of(files, age);
        if (rename(from, to) != 0)
            rc = failure(files, "rotate", err);
        free(from);
        free(to);
    }
    return rc != 0 ? rc : audit_files_open(files, err);
}

/* The lines that fit in `room`, or else the first. */
static struct bytes lines_within(struct bytes lines, uint64_t room)
{
    const uint8_t *end = memrchr(lines.data, '\n', MIN(lines.size, MIN(room, MAX_WRITE_BYTES)));

    if (end == NULL)
        end = memchr(lines.data, '\n', lines.size);
    return bytes_of(lines.data, (size_t)(end + 1 - lines.data));
}

int audit_files_append(struct audit_files *files, struct bytes lines, size_t *written,
                       struct cairn_error *err)
{
    const struct config *config = files->config;
    uint64_t limit = config->audit_rotation == ROTATION_OWN ? config->audit_file_bytes : UINT64_MAX;
    uint64_t size = 0;

    *written = 0;
    TRY(follow_name(files, &size, err));
    if (size > 0 && size + lines_within(lines, 0).size > limit) {
        TRY(rotate(files, err));
        size = 0;
    }
    lines = lines_within(lines, limit - size);
    if (path_free_bytes(files->directory) < SEGMENTS_LEFT_FREE * config->segment_bytes + lines.size)
        return error_set(err, CAIRN_NO_SPACE, "the disk of %s is nearly full", files->path);
    if (write_all(files, lines, err) != 0) {
        if (ftruncate(files->fd, (off_t)size) != 0)
            close_file(files);
        return (int)err->code;
    }
    /* Or the next sync would have so much to write that it held up the edit log's. */
    (void)sync_file_range(files->fd, (off_t)size, (off_t)lines.size, SYNC_FILE_RANGE_WRITE);
    *written = lines.size;
    return 0;
}
