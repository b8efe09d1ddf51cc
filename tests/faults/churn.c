#include "tests/faults/churn.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/random.h"
#include "tests/cluster/calls.h"

#define MAX_DEPTH 5
#define MAX_KINDS 32

#define PICK(churn, array) ((array)[draw(churn, COUNT_OF(array))])
#define ASK(churn, name, ...) CALL((churn)->client, &(churn)->err, name, NULL, __VA_ARGS__)

/* Some sort before the slash and some after, and some bytes are negative as chars. */
static const char *const names[] = {"a",  "a b", "a.b", "ab", "b",    "line\nbreak",
                                    "\\", "[*]", "é",   "雪", "\"%s", "-"};
static const char *const tops[] = {CHURNED, CHURNED, CHURNED, CHURNED_PARENT "/watched too",
                                   "/elsewhere"};
static const char *const landmarks[] = {CHURNED_PARENT, CHURNED};
static const char *const users[] = {CHURN_USER, "bob"};
static const char *const xattr_names[] = {"user.a", "user.é b", "trusted.c"};
static const char *const snapshot_names[] = {"s1", "s2"};
static const uint32_t modes[] = {0755, 0755, 01777, 0750, 0700, 0711, 0744, 0055};

struct churn {
    struct cairn *client;
    uint64_t random;
    struct arena arena; /* For one change. */
    struct cairn_error err;
    char *last_deleted;

    pthread_t thread;
    bool is_running;
    atomic_bool must_pause, has_failed;
    _Atomic uint64_t changes, made[MAX_KINDS];
};

/* Choosing */

static uint64_t draw(struct churn *churn, uint64_t bound)
{
    return random_below(&churn->random, bound);
}

static bool one_in(struct churn *churn, uint64_t count)
{
    return draw(churn, count) == 0;
}

static const char *join(struct churn *churn, const char *directory, const char *name)
{
    char *path = arena_alloc(&churn->arena, strlen(directory) + strlen(name) + sizeof "/");

    (void)stpcpy(stpcpy(stpcpy(path, directory), "/"), name);
    return path;
}

/* Goes down from a top for a while. A `type` of 0 stands for any. */
static const char *descend(struct churn *churn, enum cairn_inode_type type)
{
    const char *path = PICK(churn, tops);

    for (uint64_t depth = draw(churn, MAX_DEPTH) + (type != CAIRN_DIRECTORY); depth > 0; depth--) {
        struct cairn_listing *listing;

        if (CALL(churn->client, &churn->err, list, &listing, .path = path) != 0)
            break;
        const struct cairn_inode *entry =
            listing->count > 0 ? &listing->entries[draw(churn, listing->count)] : NULL;
        bool goes_on = entry != NULL && entry->type == CAIRN_DIRECTORY;
        if (goes_on || (entry != NULL && type != CAIRN_DIRECTORY && entry->name[0] != '\0'))
            path = join(churn, path, entry->name);
        cairn_free(listing);
        if (!goes_on)
            break;
    }
    return path;
}

static const char *old_path(struct churn *churn, enum cairn_inode_type type)
{
    return one_in(churn, 100) ? PICK(churn, landmarks) : descend(churn, type);
}

static const char *new_path(struct churn *churn)
{
    const char *directory = descend(churn, CAIRN_DIRECTORY);

    return join(churn, directory, PICK(churn, names));
}

static struct cairn_attributes some_attributes(struct churn *churn)
{
    struct cairn_attributes attributes = {0};

    attributes.has_mode = one_in(churn, 2);
    attributes.mode = PICK(churn, modes);
    attributes.has_mtime = one_in(churn, 4);
    attributes.mtime_ms = draw(churn, 2 * clock_wall_ms());
    attributes.has_atime = one_in(churn, 4);
    attributes.atime_ms = draw(churn, 1000);
    attributes.owner = one_in(churn, 3) ? PICK(churn, users) : NULL;
    attributes.group = one_in(churn, 4) ? PICK(churn, users) : NULL;
    return attributes;
}

/* The changes */

static int make_directories(struct churn *churn)
{
    const char *parent = new_path(churn);
    const char *path = join(churn, parent, PICK(churn, names));

    return ASK(churn, mkdir, path, .parents = true, .attributes = some_attributes(churn));
}

static int make_file(struct churn *churn)
{
    return ASK(churn, create, new_path(churn), true, some_attributes(churn), .overwrite = true,
               .length = draw(churn, 1000), .content = PICK(churn, names));
}

static int make_symlink(struct churn *churn)
{
    return ASK(churn, symlink, new_path(churn), .overwrite = true, .target = PICK(churn, names));
}

static int append_and_close(struct churn *churn)
{
    struct cairn_written lease;

    TRY(CALL(churn->client, &churn->err, append, &lease, old_path(churn, CAIRN_FILE), "writer"));
    return ASK(churn, close_file, lease.inode_id, lease.txid, lease.length + 1, "appended");
}

static int truncate_file(struct churn *churn)
{
    return ASK(churn, truncate, old_path(churn, CAIRN_FILE), .length = 1);
}

static int move(struct churn *churn)
{
    return ASK(churn, rename, old_path(churn, 0), new_path(churn), true);
}

static int move_away_and_back(struct churn *churn)
{
    const char *path = PICK(churn, landmarks);

    TRY(ASK(churn, rename, .source = path, .destination = "/away"));
    if (one_in(churn, 2))
        TRY(ASK(churn, create, .path = path));
    (void)ASK(churn, create, join(churn, "/away", PICK(churn, names)), .overwrite = true);
    (void)ASK(churn, delete, .path = path);
    return ASK(churn, rename, .source = "/away", .destination = path);
}

static int delete_tree(struct churn *churn)
{
    const char *path = old_path(churn, 0);

    TRY(ASK(churn, delete, path, .recursive = true, .purge = one_in(churn, 4)));
    free(churn->last_deleted);
    churn->last_deleted = must_strdup(path);
    return 0;
}

static int undelete_tree(struct churn *churn)
{
    return ASK(churn, undelete, churn->last_deleted,
               .destination = one_in(churn, 2) ? new_path(churn) : NULL);
}

static int set_attributes(struct churn *churn)
{
    return ASK(churn, set_attributes, old_path(churn, 0), some_attributes(churn));
}

static int set_acl(struct churn *churn)
{
    struct cairn_acl_entry entry = {one_in(churn, 4), CAIRN_ACL_USER, PICK(churn, users),
                                    (uint32_t)draw(churn, 8)};
    bool removes = one_in(churn, 3);

    return ASK(churn, set_acl, old_path(churn, 0),
               removes ? CAIRN_ACL_REMOVE_ALL : CAIRN_ACL_MODIFY, &entry, !removes);
}

static int set_xattr(struct churn *churn)
{
    uint64_t value = random_next(&churn->random);

    return ASK(churn, set_xattr, old_path(churn, 0), PICK(churn, xattr_names), .value = &value,
               .size = draw(churn, sizeof value));
}

static int replace_xattr_by_another(struct churn *churn)
{
    const char *path = old_path(churn, 0);
    const char *name = PICK(churn, xattr_names);

    TRY(ASK(churn, set_xattr, path, name, .value = "old", .size = 3));
    TRY(ASK(churn, set_xattr, path, PICK(churn, xattr_names), .value = "new", .size = 3));
    return ASK(churn, remove_xattr, path, name);
}

static int set_quota(struct churn *churn)
{
    bool has_names = one_in(churn, 2);
    bool has_bytes = one_in(churn, 2);
    struct cairn_quota quota = {has_names, has_bytes, 1 + draw(churn, 1000), draw(churn, MIB)};

    return ASK(churn, set_quota, old_path(churn, CAIRN_DIRECTORY), quota, !has_names, !has_bytes);
}

static int transact(struct churn *churn)
{
    const char *staging = new_path(churn);
    const char *place = new_path(churn);
    const struct cairn_step steps[] = {
        {CAIRN_STEP_CREATE, .create = {join(churn, staging, "part"), .parents = true}},
        {CAIRN_STEP_RENAME, .rename = {old_path(churn, 0), join(churn, staging, "moved"), false}},
        {CAIRN_STEP_SET_XATTR, .set_xattr = {staging, xattr_names[0], "staged", .size = 6}},
        {CAIRN_STEP_SET_ATTRIBUTES, .set_attributes = {staging, some_attributes(churn)}},
        {CAIRN_STEP_RENAME, .rename = {staging, place, false}},
        {CAIRN_STEP_DELETE, .remove = {.path = join(churn, place, "part")}},
    };

    return ASK(churn, transact, steps, 1 + draw(churn, COUNT_OF(steps)));
}

/* Of the root, since a tree that has snapshots cannot be deleted. */
static int take_snapshot(struct churn *churn)
{
    const char *name = PICK(churn, snapshot_names);

    (void)ASK(churn, delete_snapshot, "/", name);
    return ASK(churn, create_snapshot, "/", name);
}

static int restore_snapshot(struct churn *churn)
{
    const char *snapshot = join(churn, "/.snapshot", PICK(churn, snapshot_names));

    return ASK(churn, restore_snapshot,
               join(churn, snapshot, old_path(churn, CAIRN_DIRECTORY) + 1));
}

/* Or the subtree would soon be out of sight for good. */
static int reopen_landmarks(struct churn *churn)
{
    for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
        (void)ASK(churn, delete, landmarks[i], .only_file = true);
        TRY(ASK(churn, mkdir, .path = landmarks[i]));
        TRY(ASK(churn, set_quota, landmarks[i], .clear_names = true, .clear_bytes = true));
        TRY(ASK(churn, set_acl, landmarks[i], .action = CAIRN_ACL_REMOVE_ALL));
        TRY(ASK(churn, set_attributes, landmarks[i], {.has_mode = true, .mode = 0755}));
    }
    return 0;
}

static const struct kind {
    int (*make)(struct churn *churn);
    unsigned weight;
} kinds[] = {
    {make_directories, 30},
    {make_file, 30},
    {make_symlink, 6},
    {append_and_close, 6},
    {truncate_file, 6},
    {move, 30},
    {move_away_and_back, 1},
    {delete_tree, 12},
    {undelete_tree, 12},
    {set_attributes, 24},
    {set_acl, 14},
    {set_xattr, 10},
    {replace_xattr_by_another, 4},
    {set_quota, 6},
    {transact, 14},
    {take_snapshot, 3},
    {restore_snapshot, 4},
    {reopen_landmarks, 8},
};
_Static_assert(COUNT_OF(kinds) <= MAX_KINDS, "each kind has a count");

static size_t draw_kind(struct churn *churn)
{
    size_t drawn = 0;
    unsigned total = 0;

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        total += kinds[i].weight;
        if (draw(churn, total) < kinds[i].weight)
            drawn = i;
    }
    return drawn;
}

/* The thread */

static void *run(void *context)
{
    struct churn *churn = context;

    while (!churn->must_pause && !churn->has_failed) {
        size_t kind = draw_kind(churn);
        int rc = kinds[kind].make(churn);

        churn->made[kind] += rc == 0;
        churn->changes += rc == 0;
        churn->has_failed = rc >= CAIRN_NOT_ACTIVE; /* Any lower code is a refusal. */
        arena_reset(&churn->arena);
    }
    return NULL;
}

struct churn *churn_create(const struct cluster *cluster, uint64_t seed)
{
    struct churn *churn = must_calloc(1, sizeof *churn);

    churn->client = cluster_open_client(cluster, PATIENCE_MS);
    churn->random = seed;
    return churn;
}

static void end_thread(struct churn *churn)
{
    churn->must_pause = true;
    if (churn->is_running)
        CHECK(pthread_join(churn->thread, NULL) == 0);
    churn->is_running = false;
}

void churn_destroy(struct churn *churn)
{
    if (churn == NULL)
        return;
    end_thread(churn);
    cairn_close(churn->client);
    arena_free(&churn->arena);
    free(churn->last_deleted);
    free(churn);
}

void churn_reopen(struct churn *churn)
{
    assert_ok(reopen_landmarks(churn), &churn->err);
}

void churn_resume(struct churn *churn)
{
    churn->must_pause = false;
    churn->is_running = true;
    CHECK(pthread_create(&churn->thread, NULL, run, churn) == 0);
}

static void assert_answered(const struct churn *churn)
{
    if (churn->has_failed)
        fail_msg("after %" PRIu64 " changes: %s", churn_changes(churn), churn->err.message);
}

void churn_pause(struct churn *churn)
{
    end_thread(churn);
    assert_answered(churn);
}

void churn_await(struct churn *churn, uint64_t changes)
{
    uint64_t goal = churn->changes + changes;

    AWAIT(churn->changes >= goal || churn->has_failed);
    assert_answered(churn);
}

bool churn_has_done_all(const struct churn *churn)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (churn->made[i] == 0)
            return false;
    return true;
}

uint64_t churn_changes(const struct churn *churn)
{
    return churn->changes;
}
