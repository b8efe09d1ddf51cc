#include "tests/faults/harm.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>

#include "tests/support/scratch.h"

const char *const harm_names[HARM_COUNT] = {"a flipped bit", "a zeroed page", "cut short",
                                            "removed"};

/* Finding files */

/* While LMDB commits, its file ends in a hole of 1 GiB. */
static bool read_file(const char *path, struct buffer *contents, bool *is_committing)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    *is_committing = size > 512 * MIB;
    if (*is_committing)
        size = (size_t)lseek(fd, 0, SEEK_HOLE);
    contents->size = 0;
    ssize_t got = pread(fd, buffer_reserve(contents, size + 1), size, 0);
    close(fd);
    contents->size = (size_t)MAX(got, 0);
    return got >= 0;
}

/* SIZE_MAX if it is nowhere from `start` on. */
static size_t find_needle(const struct victim *victim, const char *needle, size_t start)
{
    const struct buffer *contents = &victim->contents;
    const uint8_t *found =
        memmem(contents->data + start, contents->size - start, needle, strlen(needle));

    return found != NULL ? (size_t)(found - contents->data) : SIZE_MAX;
}

static bool search(struct victim *victim, const struct node *node, const char *pattern,
                   const char *needle)
{
    char *whole_pattern = must_format("%s/%s/%s", node->cluster->shell.dir, node->id, pattern);
    glob_t matches = {0};
    bool is_found = false;
    bool is_committing;

    *victim = (struct victim){0};
    (void)glob(whole_pattern, 0, NULL, &matches);
    for (size_t i = matches.gl_pathc; i > 0 && !is_found; i--) {
        (void)snprintf(victim->path, sizeof victim->path, "%s", matches.gl_pathv[i - 1]);
        is_found =
            read_file(victim->path, &victim->contents, &is_committing) &&
            (needle == NULL || (!is_committing && find_needle(victim, needle, 0) != SIZE_MAX));
    }
    globfree(&matches);
    free(whole_pattern);
    return is_found;
}

static bool try_to_seize(struct victim *victim, struct node *node, const char *pattern,
                         const char *needle)
{
    process_freeze(&node->server);
    if (search(victim, node, pattern, needle))
        return true;
    victim_free(victim);
    process_thaw(&node->server);
    return false;
}

void victim_seize(struct victim *victim, struct node *node, const char *pattern, const char *needle)
{
    AWAIT(node_file_holds(node, pattern, needle) && try_to_seize(victim, node, pattern, needle));
}

void victim_free(struct victim *victim)
{
    buffer_free(&victim->contents);
}

bool node_file_holds(const struct node *node, const char *pattern, const char *needle)
{
    struct victim file;
    bool is_found = search(&file, node, pattern, needle);

    victim_free(&file);
    return is_found;
}

/* Harming them */

static void write_at(const char *path, size_t offset, const void *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    assert_int_equal(pwrite(fd, data, size, (off_t)offset), size);
    close(fd);
}

void victim_flip(const struct victim *victim, size_t offset, unsigned bit)
{
    assert_true(offset < victim->contents.size);
    write_at(victim->path, offset, &(uint8_t){victim->contents.data[offset] ^ (1U << bit)}, 1);
}

/* The bytes that a harm at one place takes. */
struct wound {
    size_t start, size;
};

static struct wound wound_at(const struct victim *victim, enum harm harm, size_t offset)
{
    size_t size = victim->contents.size;
    size_t page = offset - offset % PAGE_BYTES;

    switch (harm) {
    case HARM_FLIP:
        return (struct wound){offset, 1};
    case HARM_ZERO_PAGE:
        return (struct wound){page, MIN(PAGE_BYTES, size - page)};
    case HARM_TRUNCATE:
        return (struct wound){offset, size - offset};
    default:
        return (struct wound){0, size};
    }
}

static void inflict(const struct victim *victim, enum harm harm, struct wound wound)
{
    static const uint8_t zeros[PAGE_BYTES];

    if (harm == HARM_FLIP)
        victim_flip(victim, wound.start, 0);
    else if (harm == HARM_ZERO_PAGE)
        write_at(victim->path, wound.start, zeros, wound.size);
    else if (harm == HARM_TRUNCATE)
        assert_int_equal(truncate(victim->path, (off_t)wound.start), 0);
    else
        assert_int_equal(unlink(victim->path), 0);
}

static void heal(const struct victim *victim, enum harm harm, struct wound wound)
{
    (void)harm;
    write_at(victim->path, wound.start, victim->contents.data + wound.start, wound.size);
}

static void for_each_wound(const struct victim *victim, enum harm harm, const char *needle,
                           void (*treat)(const struct victim *, enum harm, struct wound))
{
    bool strikes_once = needle == NULL || harm == HARM_TRUNCATE || harm == HARM_REMOVE;
    size_t offset = needle != NULL ? find_needle(victim, needle, 0) : victim->contents.size / 2;

    do
        treat(victim, harm, wound_at(victim, harm, offset));
    while (!strikes_once && (offset = find_needle(victim, needle, offset + 1)) != SIZE_MAX);
}

void victim_harm(const struct victim *victim, enum harm harm, const char *needle)
{
    for_each_wound(victim, harm, needle, inflict);
}

void victim_heal(const struct victim *victim, enum harm harm, const char *needle)
{
    for_each_wound(victim, harm, needle, heal);
}

/* What comes of it */

static bool is_verified(struct cluster *cluster)
{
    struct cairn_report *report = NULL;
    struct cairn_error err;
    int code = cairn_cluster_verify(cluster->client, &report, &err);

    cairn_free(report);
    return code == CAIRN_OK;
}

/* A node whose rebuilt store fails again before it has caught up does not try a second time. */
static bool is_repaired(const struct node *node)
{
    return is_verified(node->cluster) && !node_file_holds(node, "store.rebuilt", NULL);
}

bool await_repair(struct node *node)
{
    bool has_exited = false;

    AWAIT((has_exited = process_has_exited(&node->server)) || is_repaired(node));
    return !has_exited;
}

bool take_evidence(const struct node *node)
{
    bool has_evidence =
        node_file_holds(node, "damaged/*", NULL) || node_file_holds(node, "damaged/*/*", NULL);

    if (has_evidence)
        scratch_destroy(must_format("%s/%s/damaged", node->cluster->shell.dir, node->id));
    return has_evidence;
}
