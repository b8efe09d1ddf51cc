#include "tests/simulation/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "tests/simulation/trace.h"
#include "tests/simulation/wrap.h"

#define MAX_DEPTH 3

REAL(int, open, const char *path, int flags, ...);
REAL(int, close, int fd);
REAL(ssize_t, pwrite, int fd, const void *data, size_t size, off_t offset);
REAL(int, ftruncate, int fd, off_t size);
REAL(int, mkdir, const char *path, mode_t mode);
REAL(int, rename, const char *from, const char *to);
REAL(int, link, const char *from, const char *to);
REAL(int, unlink, const char *path);
REAL(int, rmdir, const char *path);

/* A create has no `from`, and a remove no `to`. */
struct name_change {
    struct disk_name *from, *to;
    struct disk_file *file;
    struct name_change *prev, *next;
};

struct descriptor {
    struct disk *disk; /* NULL if it is none of theirs. */
    struct disk_file *file;
    char name[64]; /* When it was opened. */
    bool syncs_each_write;
};

static struct disk *mounted;
static struct descriptor descriptors[1024];

static bool ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text);

    return size >= strlen(suffix) && strcmp(text + size - strlen(suffix), suffix) == 0;
}

static int fail_with(int code)
{
    errno = code;
    return -1;
}

/* Names */

static struct disk_name *name_in(const struct disk *disk, const struct disk_file *directory,
                                 const char *text, size_t size)
{
    struct disk_name *name;

    DL_FOREACH (disk->names, name)
        if (name->directory == directory && strncmp(name->text, text, size) == 0 &&
            name->text[size] == '\0')
            return name;
    return NULL;
}

static struct disk_file *follow(struct disk *disk, const char *path, const char *end,
                                bool is_durable)
{
    struct disk_file *file = &disk->root;

    while (file != NULL && (path += *path == '/') < end) {
        size_t size = strcspn(path, "/");
        const struct disk_name *name = name_in(disk, file, path, size);

        if (name == NULL)
            return NULL;
        file = is_durable ? name->durable : name->cached;
        path += size;
    }
    return file;
}

struct disk_file *disk_find(struct disk *disk, const char *path)
{
    return follow(disk, path, strchr(path, '\0'), false);
}

const struct disk_file *disk_find_durable(struct disk *disk, const char *path)
{
    return follow(disk, path, strchr(path, '\0'), true);
}

bool disk_name_matches(struct disk *disk, const struct disk_name *name, const char *directory,
                       const char *suffix)
{
    return ends_with(name->text, suffix) && name->directory == disk_find(disk, directory);
}

/* `path` is whole, and its directory exists. */
static struct disk_name *name_at(struct disk *disk, const char *path)
{
    const char *text = strrchr(path, '/') + 1;
    struct disk_file *directory = follow(disk, path + strlen(disk->path), text - 1, false);
    struct disk_name *name = name_in(disk, directory, text, strlen(text));

    CHECK(directory != NULL && strlen(text) < sizeof name->text);
    if (name == NULL) {
        name = ARENA_NEW(&disk->trial->arena, struct disk_name);
        *name = (struct disk_name){.directory = directory};
        bytes_copy(name->text, bytes_of_string(text));
        DL_APPEND(disk->names, name);
    }
    return name;
}

static void change_name(struct disk *disk, struct disk_name *from, struct disk_name *to,
                        struct disk_file *file)
{
    struct name_change *change = ARENA_NEW(&disk->trial->arena, struct name_change);

    *change = (struct name_change){.from = from, .to = to, .file = file};
    DL_APPEND(disk->changes, change);
    if (from != NULL)
        from->cached = NULL;
    if (to != NULL)
        to->cached = file;
}

static struct disk_file *create(struct disk *disk, const char *path, bool is_directory)
{
    struct disk_file *file = must_calloc(1, sizeof *file);

    file->is_directory = is_directory;
    LL_PREPEND(disk->files, file);
    change_name(disk, NULL, name_at(disk, path), file);
    return file;
}

static void save_change(struct disk *disk, struct name_change *change)
{
    if (change->from != NULL)
        change->from->durable = NULL;
    if (change->to != NULL)
        change->to->durable = change->file;
    DL_DELETE(disk->changes, change);
}

static bool is_in(const struct disk_name *name, const struct disk_file *directory)
{
    return name != NULL && name->directory == directory;
}

static void forget_unused_names(struct disk *disk)
{
    struct disk_name *name;
    struct disk_name *next;

    DL_FOREACH_SAFE (disk->names, name, next)
        if (disk->changes == NULL && name->cached == NULL)
            DL_DELETE(disk->names, name);
}

/* With NULL, all of them. */
static void save_changes_before(struct disk *disk, const struct name_change *end)
{
    while (disk->changes != NULL && disk->changes != end)
        save_change(disk, disk->changes);
}

/* A move between directories is atomic, which takes a journal, and so all changes before it. */
static void sync_directory(struct disk *disk, const struct disk_file *directory)
{
    struct name_change *change;
    struct name_change *next;

    DL_FOREACH_SAFE (disk->changes, change, next) {
        if (!is_in(change->from, directory) && !is_in(change->to, directory))
            continue;
        if (change->from != NULL && change->to != NULL &&
            change->from->directory != change->to->directory)
            save_changes_before(disk, change);
        save_change(disk, change);
    }
    forget_unused_names(disk);
}

/* The real files */

static const struct disk_name *name_of(const struct disk *disk, const struct disk_file *file)
{
    const struct disk_name *name;

    DL_SEARCH_SCALAR(disk->names, name, cached, file);
    return name;
}

/* Returns how deep the name is, or 0 if it has no file or no path leads to it. */
static size_t path_of(const struct disk *disk, const struct disk_name *name, char path[PATH_MAX])
{
    const struct disk_name *steps[MAX_DEPTH] = {name};
    size_t depth = 1;

    if (name->cached == NULL)
        return 0;
    for (; name->directory != &disk->root; steps[depth++] = name) {
        CHECK(depth < MAX_DEPTH);
        name = name_of(disk, name->directory);
        if (name == NULL)
            return 0;
    }
    path = stpcpy(path, disk->path);
    for (size_t i = depth; i-- > 0;)
        path = stpcpy(stpcpy(path, "/"), steps[i]->text);
    return depth;
}

/* In place, so that whoever has it open sees the change. */
static void write_real_file(const char *path, const struct disk_file *file)
{
    int fd = real_open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    CHECK(fd >= 0 && real_ftruncate(fd, (off_t)file->size) == 0);
    CHECK(file->cached.size == 0 ||
          real_pwrite(fd, file->cached.data, file->cached.size, 0) == (ssize_t)file->cached.size);
    real_close(fd);
}

static void update_real_file(const struct disk *disk, const struct disk_file *file)
{
    const struct disk_name *name;
    char path[PATH_MAX];

    DL_FOREACH (disk->names, name)
        if (name->cached == file && path_of(disk, name, path) > 0)
            write_real_file(path, file);
}

static void remove_real_files(const struct disk *disk)
{
    const struct disk_name *name;
    char path[PATH_MAX];

    for (size_t depth = MAX_DEPTH; depth > 0; depth--)
        DL_FOREACH (disk->names, name)
            if (path_of(disk, name, path) == depth)
                CHECK((name->cached->is_directory ? real_rmdir : real_unlink)(path) == 0);
}

static void write_real_files(const struct disk *disk)
{
    const struct disk_name *name;
    char path[PATH_MAX];

    for (size_t depth = 1; depth <= MAX_DEPTH; depth++) {
        DL_FOREACH (disk->names, name) {
            if (path_of(disk, name, path) != depth)
                continue;
            if (name->cached->is_directory)
                CHECK(real_mkdir(path, 0700) == 0);
            else
                write_real_file(path, name->cached);
        }
    }
}

/* Faults */

void disk_cut_power(struct disk *disk)
{
    struct disk_name *name;

    remove_real_files(disk);
    while (disk->changes != NULL) {
        struct name_change *change = disk->changes;

        if (one_in(disk->trial, 2)) {
            save_change(disk, change);
        } else {
            DL_DELETE(disk->changes, change);
            disk->coverage->lost_names++;
        }
    }
    DL_FOREACH (disk->names, name) {
        name->cached = name->durable;
        if (name->cached != NULL)
            disk->coverage->torn_files += disk_file_cut_power(name->cached, disk->trial);
    }
    forget_unused_names(disk);
    write_real_files(disk);
}

void disk_wipe(struct disk *disk)
{
    remove_real_files(disk);
    disk->names = NULL;
    disk->changes = NULL;
}

void disk_lose(struct disk *disk, const char *path)
{
    const char *whole = trial_format(disk->trial, "%s/%s", disk->path, path);

    if (real_unlink(whole) != 0)
        return;
    change_name(disk, name_at(disk, whole), NULL, NULL);
    save_changes_before(disk, NULL);
}

void disk_flip(struct disk *disk, struct disk_file *file, uint64_t offset)
{
    disk_file_flip(file, offset);
    update_real_file(disk, file);
}

static uint64_t whole_pages(uint64_t size)
{
    return (size + DISK_PAGE_SIZE - 1) / DISK_PAGE_SIZE * DISK_PAGE_SIZE;
}

uint64_t disk_used_bytes(const struct disk *disk)
{
    const struct disk_name *name;
    uint64_t bytes = 0;

    DL_FOREACH (disk->names, name)
        if (name->cached != NULL && name == name_of(disk, name->cached))
            bytes += whole_pages(name->cached->cached.size);
    return bytes;
}

uint64_t disk_free_bytes(const struct disk *disk)
{
    uint64_t used = disk->capacity != DISK_UNLIMITED ? disk_used_bytes(disk) : 0;

    return disk->capacity - MIN(used, disk->capacity);
}

/* Mounting */

struct disk *disk_mount(struct trial *trial, struct coverage *coverage, const char *owner,
                        const char *path)
{
    struct disk *disk = ARENA_NEW(&trial->arena, struct disk);

    *disk = (struct disk){.trial = trial,
                          .coverage = coverage,
                          .owner = owner,
                          .path = path,
                          .capacity = DISK_UNLIMITED,
                          .root = {.is_directory = true}};
    CHECK(real_mkdir(path, 0700) == 0);
    LL_PREPEND(mounted, disk);
    return disk;
}

void disk_unmount_all(void)
{
    for (; mounted != NULL; mounted = mounted->next) {
        for (struct disk_file *file; (file = mounted->files) != NULL;) {
            mounted->files = file->next;
            disk_file_free(file);
        }
    }
    for (size_t fd = 0; fd < COUNT_OF(descriptors); fd++)
        descriptors[fd].disk = NULL;
}

struct disk *disk_at(const char *path)
{
    struct disk *disk;

    LL_FOREACH (mounted, disk) {
        size_t size = strlen(disk->path);
        if (strncmp(path, disk->path, size) == 0 && (path[size] == '\0' || path[size] == '/'))
            return disk;
    }
    return NULL;
}

/* Calls */

static bool takes_step(struct disk *disk, const char *what, const char *name, uint64_t offset,
                       uint64_t size)
{
    if (disk->may_change != NULL && !disk->may_change(disk->context))
        return false;
    trace_event(disk->owner, what, name, offset, size);
    return true;
}

static int refuse(struct disk *disk, int code)
{
    disk->has_failed = true;
    trace_event(disk->owner, "fails with", strerrorname_np(code), 0, 0);
    return fail_with(code);
}

bool disk_owns(int fd)
{
    return (size_t)fd < COUNT_OF(descriptors) && descriptors[fd].disk != NULL;
}

const char *disk_open_file(const struct disk *disk)
{
    for (size_t fd = 0; fd < COUNT_OF(descriptors); fd++)
        if (descriptors[fd].disk == disk)
            return descriptors[fd].name;
    return NULL;
}

int disk_open(struct disk *disk, const char *path, int flags, mode_t mode)
{
    const char *below = path + strlen(disk->path);
    struct disk_file *file = disk_find(disk, below);
    bool changes = (flags & (file == NULL ? O_CREAT : O_TRUNC)) != 0;

    if (changes && !takes_step(disk, "creates", below, 0, 0))
        return fail_with(EIO);
    int fd = real_open(path, flags, mode);
    if (fd < 0)
        return fd;
    CHECK((size_t)fd < COUNT_OF(descriptors) && (file != NULL || changes));
    if (file == NULL)
        file = create(disk, path, false);
    else if (changes)
        disk_file_resize(file, 0);
    descriptors[fd] =
        (struct descriptor){.disk = disk, .file = file, .syncs_each_write = (flags & O_DSYNC) != 0};
    memccpy(descriptors[fd].name, below, '\0', sizeof descriptors[fd].name - 1);
    return fd;
}

int disk_mkdir(struct disk *disk, const char *path, mode_t mode)
{
    if (!takes_step(disk, "makes", path + strlen(disk->path), 0, 0))
        return fail_with(EIO);
    if (real_mkdir(path, mode) != 0)
        return -1;
    create(disk, path, true);
    return 0;
}

int disk_rename(struct disk *disk, const char *from, const char *to)
{
    if (!takes_step(disk, "renames to", to + strlen(disk->path), 0, 0))
        return fail_with(EIO);
    if (real_rename(from, to) != 0)
        return -1;
    struct disk_name *source = name_at(disk, from);
    change_name(disk, source, name_at(disk, to), source->cached);
    return 0;
}

int disk_link(struct disk *disk, const char *from, const char *to)
{
    if (!takes_step(disk, "links", to + strlen(disk->path), 0, 0))
        return fail_with(EIO);
    if (real_link(from, to) != 0)
        return -1;
    change_name(disk, NULL, name_at(disk, to), name_at(disk, from)->cached);
    return 0;
}

int disk_remove(struct disk *disk, const char *path, int (*call)(const char *path))
{
    const char *below = path + strlen(disk->path);

    if (disk_find(disk, below) == NULL)
        return fail_with(ENOENT);
    if (!takes_step(disk, "removes", below, 0, 0))
        return fail_with(EIO);
    if (call(path) != 0)
        return -1;
    change_name(disk, name_at(disk, path), NULL, NULL);
    return 0;
}

int disk_close(int fd)
{
    descriptors[fd].disk = NULL;
    return real_close(fd);
}

ssize_t disk_pwrite(int fd, struct bytes bytes, uint64_t offset)
{
    const struct descriptor *descriptor = &descriptors[fd];
    struct disk *disk = descriptor->disk;
    struct disk_file *file = descriptor->file;

    if (!takes_step(disk, "writes", descriptor->name, offset, bytes.size))
        return fail_with(EIO);
    if (disk->capacity != DISK_UNLIMITED) {
        uint64_t most = whole_pages(file->cached.size) + disk_free_bytes(disk);
        if (offset >= most)
            return refuse(disk, ENOSPC);
        disk->has_failed |= bytes.size > most - offset;
        bytes.size = MIN(bytes.size, most - offset);
    }
    CHECK(real_pwrite(fd, bytes.data, bytes.size, (off_t)offset) == (ssize_t)bytes.size);
    if (one_in(disk->trial, 16))
        disk_file_leak(file, disk->trial);
    disk_file_write(file, offset, bytes);
    if (descriptor->syncs_each_write)
        disk_file_sync(file, offset, offset + bytes.size);
    return (ssize_t)bytes.size;
}

int disk_ftruncate(int fd, uint64_t size)
{
    const struct descriptor *descriptor = &descriptors[fd];

    if (!takes_step(descriptor->disk, "resizes", descriptor->name, 0, size))
        return fail_with(EIO);
    disk_file_resize(descriptor->file, size);
    return real_ftruncate(fd, (off_t)size);
}

int disk_fsync(int fd)
{
    const struct descriptor *descriptor = &descriptors[fd];
    struct disk *disk = descriptor->disk;
    struct disk_file *file = descriptor->file;

    if (!takes_step(disk, "syncs", descriptor->name, 0, 0))
        return fail_with(EIO);
    if (disk->syncs_until_failure > 0 && --disk->syncs_until_failure == 0) {
        disk_file_fail_sync(file, disk->trial);
        disk->coverage->failed_syncs++;
        return refuse(disk, EIO);
    }
    if (file->is_directory)
        sync_directory(disk, file);
    else
        disk_file_sync(file, 0, UINT64_MAX);
    if (disk->miswrites_next_image && ends_with(descriptor->name, ".draft")) {
        disk->miswrites_next_image = false;
        disk_file_miswrite(file, disk->trial);
        disk->coverage->miswritten_images++;
    }
    return 0;
}

void disk_drop_cache(int fd)
{
    if (disk_file_drop_cache(descriptors[fd].file))
        update_real_file(descriptors[fd].disk, descriptors[fd].file);
}
