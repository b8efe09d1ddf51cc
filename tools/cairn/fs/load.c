/* `cairn fs load`: copies a local tree's metadata in.
 *
 * The main thread reads the tree and starts a call for each entry without waiting: a client's
 * writes take effect in order, so a directory is there before its entries. The answers come on the
 * client's thread. Adding an entry moves a directory's mtime, so its attributes are set last, by
 * whichever thread finishes the last piece of work in it. Until then its owner may write to it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/open_files.h"
#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/fs/fs.h"
#include "tools/cairn/fs/ownership.h"
#include "tools/common/output.h"

/* The reader waits for the answers this often on its way down, to learn if it has gone too deep. */
#define LEVELS_BETWEEN_WAITS 128

struct load {
    struct cairn *client;
    const char *local_root;
    const char *root;
    struct progress *progress;

    /* The main thread's. */
    struct entry *reading; /* The deepest open directory. */
    size_t depth;
    uint64_t entries_read;
    struct ownership ownership;
    struct buffer path;

    struct cairn_totals stored; /* The client thread's, until cairn_drain. */
    atomic_uint_fast64_t failures;
    atomic_bool is_abandoned; /* The cluster is out of reach. */
};

struct entry {
    struct load *load;
    struct entry *parent; /* Held; NULL for the root. */
    /* One for its call; for a directory also one while it is read and one for each entry in it. */
    atomic_size_t holds;
    atomic_bool is_refused;
    bool needs_attributes;
    bool may_displace; /* A file that has yet to try deleting what it cannot overwrite. */
    struct cairn_attributes attributes;
    uint64_t length;
    DIR *stream;
    char path[]; /* In the cluster. */
};

static void report_failure(struct load *load, const char *action, const char *path,
                           const char *cause)
{
    const char *below_root = path + strlen(load->root);
    struct buffer storage = {0};
    const char *local = load->local_root;

    if (*below_root != '\0')
        local = fs_join(&storage, local, bytes_of_string(below_root + (*below_root == '/')));
    progress_hide(load->progress);
    report(EXIT_REFUSED, "cannot %s %s: %s", action, QUOTED_STRING(local), cause);
    load->failures++;
    buffer_free(&storage);
}

static void report_unreadable(struct load *load, const char *path)
{
    report_failure(load, "read", path, strerror(errno));
}

static void note_refusal(struct entry *entry, const struct cairn_error *err)
{
    struct load *load = entry->load;

    entry->is_refused = true;
    if (exit_status_of(err->code) == EXIT_UNREACHABLE) {
        progress_hide(load->progress);
        if (!atomic_exchange(&load->is_abandoned, true))
            report(EXIT_UNREACHABLE, "%s", err->message);
    } else if (entry->parent == NULL || !entry->parent->is_refused) {
        report_failure(load, entry->needs_attributes ? "store anything in" : "store", entry->path,
                       err->message);
    }
}

static cairn_written_fn on_attributes_set;

static void release(struct entry *entry)
{
    while (entry != NULL && --entry->holds == 0) {
        if (entry->needs_attributes && !entry->is_refused && !entry->load->is_abandoned) {
            const struct cairn_set_attributes_request request = {entry->path, entry->attributes};
            entry->needs_attributes = false;
            entry->holds = 1;
            cairn_set_attributes_async(entry->load->client, &request, entry, on_attributes_set);
            return;
        }
        struct entry *parent = entry->parent;
        free(entry);
        entry = parent;
    }
}

static void on_attributes_set(void *context, const struct cairn_error *err,
                              const struct cairn_written *written)
{
    struct entry *directory = context;

    if (written != NULL)
        directory->load->stored.directories++;
    else
        note_refusal(directory, err);
    release(directory);
}

static struct cairn_create_request creation_of(const struct entry *file)
{
    return (struct cairn_create_request){.path = file->path,
                                         .attributes = file->attributes,
                                         .overwrite = true,
                                         .length = file->length};
}

static cairn_written_fn on_created;

/* A read-only file from an earlier load cannot be overwritten, but can be deleted. */
static void displace(struct entry *file)
{
    const struct cairn_step steps[] = {
        {CAIRN_STEP_DELETE, .remove = {.path = file->path, .only_file = true}},
        {CAIRN_STEP_CREATE, .create = creation_of(file)},
    };

    file->may_displace = false;
    cairn_transact_async(file->load->client,
                         &(struct cairn_transact_request){steps, COUNT_OF(steps)}, file,
                         on_created);
}

static void on_created(void *context, const struct cairn_error *err,
                       const struct cairn_written *written)
{
    struct entry *entry = context;

    if (written == NULL && err->code == CAIRN_DENIED && entry->may_displace) {
        displace(entry);
        return;
    }
    if (written == NULL) {
        note_refusal(entry, err);
    } else if (!entry->needs_attributes) {
        entry->load->stored.files++;
        entry->load->stored.bytes += entry->length;
    }
    release(entry);
}

static uint64_t to_time_ms(struct timespec time)
{
    return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

/* An entry of the directory being read, with the hold for its call. */
static struct entry *new_entry(struct load *load, const char *path, const struct stat *info)
{
    size_t path_size = strlen(path) + 1;
    struct entry *entry = must_calloc(1, sizeof *entry + path_size);

    entry->load = load;
    entry->parent = load->reading;
    if (entry->parent != NULL)
        entry->parent->holds++;
    entry->holds = 1;
    entry->needs_attributes = S_ISDIR(info->st_mode);
    entry->attributes = (struct cairn_attributes){
        .has_mode = true,
        .has_mtime = true,
        .has_atime = true,
        .mode = info->st_mode & ALLPERMS,
        .mtime_ms = to_time_ms(info->st_mtim),
        .atime_ms = to_time_ms(info->st_atim),
    };
    ownership_keep(&load->ownership, info, &entry->attributes);
    entry->length = S_ISREG(info->st_mode) ? (uint64_t)info->st_size : 0;
    memcpy(entry->path, path, path_size);
    return entry;
}

static void enter_directory(struct load *load, struct entry *directory, DIR *stream)
{
    directory->stream = stream;
    load->reading = directory;
    load->depth++;
}

static void leave_directory(struct load *load)
{
    struct entry *directory = load->reading;

    closedir(directory->stream);
    load->reading = directory->parent;
    load->depth--;
    release(directory);
}

/* If this fails, so will what needed it, and that is reported. */
static void ignore_result(void *context, const struct cairn_error *err,
                          const struct cairn_written *written)
{
    (void)context;
    (void)err;
    (void)written;
}

/* An earlier load may have left the directory read-only. */
static void make_writable(const struct load *load, const char *path, mode_t mode)
{
    const struct cairn_set_attributes_request request = {
        path, {.has_mode = true, .mode = (mode & ALLPERMS) | S_IRWXU}};

    if ((mode & S_IRWXU) != S_IRWXU)
        cairn_set_attributes_async(load->client, &request, NULL, ignore_result);
}

static void load_directory(struct load *load, int parent_fd, const char *name,
                           struct entry *directory)
{
    const struct cairn_mkdir_request request = {
        .path = directory->path,
        .attributes = {.has_mode = true, .mode = directory->attributes.mode | S_IRWXU},
    };
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0) {
        report_unreadable(load, directory->path);
    } else {
        DIR *stream = fdopendir(fd);
        CHECK(stream != NULL);
        directory->holds++;
        enter_directory(load, directory, stream);
    }
    make_writable(load, directory->path, directory->attributes.mode);
    cairn_mkdir_async(load->client, &request, directory, on_created);
    if (load->depth % LEVELS_BETWEEN_WAITS == 0)
        cairn_drain(load->client);
}

static void load_symlink(struct load *load, int parent_fd, const char *name, struct entry *link)
{
    char target[PATH_MAX + 1];
    const struct cairn_symlink_request request = {
        .path = link->path, .attributes = link->attributes, .overwrite = true, .target = target};
    ssize_t size = readlinkat(parent_fd, name, target, PATH_MAX);

    if (size < 0) {
        report_unreadable(load, link->path);
        release(link);
        return;
    }
    target[size] = '\0';
    cairn_symlink_async(load->client, &request, link, on_created);
}

static void load_file(struct load *load, struct entry *file)
{
    const struct cairn_create_request request = creation_of(file);

    file->may_displace = (file->attributes.mode & S_IWUSR) == 0;
    cairn_create_async(load->client, &request, file, on_created);
}

static void load_entry(struct load *load, const char *name)
{
    int parent_fd = dirfd(load->reading->stream);
    const char *path = fs_join(&load->path, load->reading->path, bytes_of_string(name));
    struct stat info;

    progress_update(load->progress, ++load->entries_read);
    if (fstatat(parent_fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        report_unreadable(load, path);
    else if (S_ISDIR(info.st_mode))
        load_directory(load, parent_fd, name, new_entry(load, path, &info));
    else if (S_ISLNK(info.st_mode))
        load_symlink(load, parent_fd, name, new_entry(load, path, &info));
    else
        load_file(load, new_entry(load, path, &info));
}

/* NULL when there is no more to load from the directory being read. */
static const char *next_name(struct load *load)
{
    const struct entry *directory = load->reading;

    while (!directory->is_refused && !load->is_abandoned) {
        errno = 0;
        const struct dirent *found = readdir(directory->stream);
        if (found == NULL) {
            if (errno != 0)
                report_unreadable(load, directory->path);
            break;
        }
        if (strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0)
            return found->d_name;
    }
    return NULL;
}

static int enter_root(struct load *load, struct cairn_error *err)
{
    const struct cairn_mkdir_request request = {.path = load->root, .parents = true};
    DIR *stream = opendir(load->local_root);
    struct stat info;

    if (stream == NULL)
        return error_from_errno(err, "cannot read %s", QUOTED_STRING(load->local_root));
    int rc = fstat(dirfd(stream), &info) == 0
                 ? cairn_mkdir(load->client, &request, NULL, err)
                 : error_from_errno(err, "cannot read %s", QUOTED_STRING(load->local_root));
    if (rc != 0) {
        closedir(stream);
        return rc;
    }
    make_writable(load, load->root, info.st_mode);
    enter_directory(load, new_entry(load, load->root, &info), stream);
    return 0;
}

static int summarise(const struct invocation *invocation, const struct load *load, double seconds)
{
    const struct cairn_totals *stored = &load->stored;
    uint64_t failures = load->failures;

    if (load->is_abandoned)
        return report(
            EXIT_UNREACHABLE,
            "the load is incomplete; run it again when `cairn admin status` shows an active");
    if (invocation->options.json)
        output_json(json_pack("{so so so so sf}", "files", output_count(stored->files),
                              "directories", output_count(stored->directories), "bytes",
                              output_count(stored->bytes), "errors", output_count(failures),
                              "seconds", seconds));
    else
        printf("loaded %" PRIu64 " files and %" PRIu64 " directories, describing %s%s, in %.1f s\n",
               stored->files, stored->directories, output_size(stored->bytes, true).text,
               stored->bytes < KIB ? " bytes" : "iB", seconds);
    if (failures > 0)
        return report(EXIT_REFUSED, "%" PRIu64 " %s not loaded; the rest was", failures,
                      failures == 1 ? "entry was" : "entries were");
    return 0;
}

static int run_load(struct invocation *invocation)
{
    struct load load = {
        .client = invocation->client,
        .local_root = invocation->operands[0],
        .root = invocation->operands[1],
        .progress = &invocation->progress,
        .ownership = {.client = invocation->client, .directory = invocation->operands[1]},
    };
    uint64_t start_ms = clock_now_ms();
    struct cairn_error err;

    /* Each level keeps a directory open, and Cairn allows about as many as the usual limit. */
    open_files_raise_limit();
    progress_start(load.progress, "loaded");
    if (enter_root(&load, &err) != 0)
        return report_error(&err);
    while (load.reading != NULL) {
        const char *name = next_name(&load);
        if (name != NULL)
            load_entry(&load, name);
        else
            leave_directory(&load);
    }
    cairn_drain(load.client);
    progress_hide(load.progress);
    ownership_free(&load.ownership);
    buffer_free(&load.path);
    return summarise(invocation, &load, (double)(clock_now_ms() - start_ms) / 1000);
}

const struct command load_command = {
    .name = "load",
    .summary = "Copy a local tree's metadata in",
    .details = "PATH becomes a copy of LOCAL_DIR: names, types, modes, owners, groups, times, "
               "lengths and symlink targets, but no contents. Devices, sockets and FIFOs become "
               "empty files. As with cp -a, an owner or group that the caller may not give is left "
               "out. Files that are already there are replaced, and nothing is deleted. An "
               "entry that cannot be read or stored is reported, and the rest is loaded.",
    .example = "cairn fs load /usr /usr",
    .operands = "LOCAL_DIR PATH",
    .min_operands = 2,
    .max_operands = 2,
    .kinds = {.first = OPERAND_LOCAL, .rest = OPERAND_NEW_PATH},
    .run = run_load,
};
