/* What LMDB leaves to its user: syncing, the size of the map, and readers. */
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/server/damage.h"
#include "tests/server/solo.h"

#define DEFAULT_READER_SLOTS 126

/* While it commits, the file ends in a large hole. The tests that watch it stay within this. */
#define WATCHED_BYTES (512 * KIB)

/* What the store's file held at each sync. */
static struct {
    struct trial *trial; /* NULL while no file is watched. */
    ino_t inode;
    uint8_t *synced[16];
    size_t count;
} disk;

/* LMDB calls this in place of the C library's. */
int watch_sync(int fd) __asm__("fdatasync") __attribute__((visibility("default")));

int watch_sync(int fd)
{
    struct stat info;

    if (disk.trial != NULL && fstat(fd, &info) == 0 && info.st_ino == disk.inode) {
        uint8_t *copy = memset(arena_alloc(&disk.trial->arena, WATCHED_BYTES), 0, WATCHED_BYTES);

        CHECK(disk.count < COUNT_OF(disk.synced) && pread(fd, copy, WATCHED_BYTES, 0) > 0);
        disk.synced[disk.count++] = copy;
    }
    return (int)syscall(SYS_fdatasync, fd);
}

static struct solo *open_node(struct trial *trial)
{
    struct store_limits limits = store_default_limits;

    limits.overlay_age_ms = 10;
    return solo_open(trial, &limits);
}

static struct store *store_of(const struct solo *solo)
{
    return solo->node.node->storage.store;
}

static struct stat stat_store(const struct solo *solo)
{
    struct stat info;

    assert_int_equal(stat(solo->node.node->storage.store_path, &info), 0);
    return info;
}

static void write_and_flush(struct solo *solo, Pb__Request *request)
{
    uint64_t txid = solo_do(solo, request)->written->txid;

    for (int turns = 0; store_flushed(store_of(solo)).position.txid < txid; turns++) {
        assert_true(turns < 1000);
        solo_idle(solo, 1);
    }
}

/* Power */

static void watch_three_flushes(struct solo *solo)
{
    disk.inode = stat_store(solo).st_ino;
    disk.count = 0;
    disk.trial = solo->trial;
    for (int i = 0; i < 3; i++)
        write_and_flush(solo, mkdir_request(solo->trial, trial_format(solo->trial, "/%d", i), 0));
    disk.trial = NULL;
    assert_in_range(stat_store(solo).st_size, 1, WATCHED_BYTES);
}

static void assert_added_up(struct sweep *sweep, const struct cairn_error *failure)
{
    (void)sweep;
    if (failure != NULL)
        fail_msg("%s", failure->message);
}

/* Returns the txid that a file with these contents is at, once its rows have added up to that. */
static uint64_t audit_contents(struct trial *trial, const uint8_t *contents)
{
    static const struct sweep_work work = {.done = assert_added_up};
    const char *path = trial_path(trial, "copy.mdb");
    struct sweep sweep = {0};
    struct test_host host;
    struct store *store;

    write_contents(path, bytes_of(contents, WATCHED_BYTES));
    test_host_init(&host, trial, "copy");
    assert_ok(store_open(&host.host, path, &store_default_limits, &store, &trial->err),
              &trial->err);
    uint64_t txid = store_txid(store);
    assert_true(sweep_start(&sweep, &host.host, store, txid, &work));
    test_host_drain(&host);
    assert_null(sweep.store);
    store_close(store);
    return txid;
}

static void rows_and_their_txid_reach_the_disk_together(struct trial *trial)
{
    struct solo *solo = open_node(trial);

    watch_three_flushes(solo);
    assert_true(disk.count >= 3);
    for (size_t i = 0; i < disk.count; i++)
        audit_contents(trial, disk.synced[i]);
    solo_close(solo);
}

/* The worst order: of all that followed the last sync, only the two pages of roots were written. */
static void a_flush_survives_a_power_failure_that_reorders_writes(struct trial *trial)
{
    struct solo *solo = open_node(trial);

    watch_three_flushes(solo);
    assert_true(disk.count > 0);
    uint8_t *survivor = disk.synced[disk.count - 1];
    memcpy(survivor, read_contents(trial, solo->node.node->storage.store_path).data,
           2 * (size_t)getpagesize());
    assert_int_equal(audit_contents(trial, survivor), solo_txid(solo));
    solo_close(solo);
}

/* The map */

static void the_store_outgrows_lmdbs_default_map(struct trial *trial)
{
    struct solo *solo = open_node(trial);
    const char *target = trial_repeat(trial, "t", 4096);

    for (int i = 0; (size_t)stat_store(solo).st_size < 12 * MIB; i++) {
        Pb__Request *request = REQUEST(trial, TRANSACT);

        for (int link = 0; link < 200; link++)
            add_step(trial, request,
                     symlink_request(trial, trial_format(trial, "/%d.%d", i, link), target, 0));
        write_and_flush(solo, request);
    }
    solo_close(solo);
}

/* Readers */

static void rewrite_root(struct solo *solo, uint32_t times)
{
    while (times-- > 0)
        write_and_flush(solo, chmod_request(solo->trial, "/", 0700 + times % 2));
}

/* A flush copies several pages, so the file would grow many times over. */
static void assert_pages_are_reused(struct solo *solo)
{
    rewrite_root(solo, 10);
    off_t size = stat_store(solo).st_size;
    rewrite_root(solo, 100);
    assert_in_range(stat_store(solo).st_size, size, 2 * size);
}

static void a_long_scan_keeps_no_page_from_being_reused(struct trial *trial)
{
    struct solo *solo = open_node(trial);
    struct pin pin;

    rewrite_root(solo, 1);
    assert_true(store_pin(store_of(solo), solo_txid(solo), &pin));
    assert_pages_are_reused(solo);
    store_unpin(store_of(solo), &pin);
    solo_close(solo);
}

/* As an operator's mdb_copy does, if it is killed. */
static void die_while_reading(const char *path)
{
    MDB_env *env;
    MDB_txn *txn;

    _exit(mdb_env_create(&env) != 0 || mdb_env_open(env, path, MDB_NOSUBDIR | MDB_RDONLY, 0) != 0 ||
          mdb_txn_begin(env, NULL, MDB_RDONLY, &txn) != 0);
}

static void a_dead_reader_keeps_no_page_from_being_reused(struct trial *trial)
{
    struct solo *solo = open_node(trial);
    int status;

    rewrite_root(solo, 1);
    pid_t reader = fork();
    if (reader == 0)
        die_while_reading(solo->node.node->storage.store_path);
    assert_int_equal(waitpid(reader, &status, 0), reader);
    assert_int_equal(status, 0);
    assert_pages_are_reused(solo);
    solo_close(solo);
}

static void a_reader_gives_its_slot_back(struct trial *trial)
{
    struct solo *solo = open_node(trial);
    uint64_t digest = solo_digest(solo);

    for (int i = 0; i < 2 * DEFAULT_READER_SLOTS; i++)
        assert_int_equal(solo_digest(solo), digest);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(rows_and_their_txid_reach_the_disk_together),
        EXAMPLE(a_flush_survives_a_power_failure_that_reorders_writes),
        EXAMPLE(the_store_outgrows_lmdbs_default_map),
        EXAMPLE(a_long_scan_keeps_no_page_from_being_reused),
        EXAMPLE(a_dead_reader_keeps_no_page_from_being_reused),
        EXAMPLE(a_reader_gives_its_slot_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
