/* Starting a node on a data directory whose parts disagree. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/server/calm.h"
#include "tests/server/damage.h"

#define SEGMENT "log/000000000001.log"

/* What a segment becomes once the page cache has let go of it. */
static struct {
    const char *path;
    struct bytes contents;
} on_disk;

/* Takes the C library's place. */
int posix_fadvise(int fd, off_t offset, off_t len, int advise)
{
    struct stat dropped;
    struct stat awaited;

    if (on_disk.path != NULL && advise == POSIX_FADV_DONTNEED && offset == 0 && len == 0 &&
        fstat(fd, &dropped) == 0 && stat(on_disk.path, &awaited) == 0 &&
        dropped.st_ino == awaited.st_ino) {
        write_contents(on_disk.path, on_disk.contents);
        on_disk.path = NULL;
    }
    return 0;
}

static void assert_refuses_to_start(struct machine *machine, const char *cause)
{
    struct test_node *server = &machine->server;
    struct cairn_error *err = &machine->simulation->trial->err;

    assert_damaged(node_open(&server->host.host, &server->options, &server->node, err), err, cause);
}

static void remove_file(const struct machine *machine, const char *name)
{
    assert_int_equal(unlink(calm_path(machine, name)), 0);
}

/* Returns a standby, stopped, whose last batch is cut off in the middle. */
static struct machine *lose_end_of_log(struct simulation *simulation, bool has_image)
{
    struct trial *trial = simulation->trial;
    struct machine *standby = &simulation->machines[1];
    const char *path = calm_path(standby, SEGMENT);

    calm_do(simulation->machines, mkdir_request(trial, "/precious", 0));
    calm_idle(simulation, 2000);
    if (has_image)
        calm_do(standby, REQUEST(trial, CHECKPOINT));
    calm_stop(standby);

    struct bytes log = read_contents(trial, path);
    uint8_t *cut = memmem(log.data, log.size, "precious", strlen("precious"));
    assert_non_null(cut);
    memset(cut, 0, (size_t)(log.data + log.size - cut));
    write_contents(path, log);
    return standby;
}

static void a_store_ahead_of_the_log_is_remembered_after_its_removal(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *standby = lose_end_of_log(simulation, false);
    struct bytes log = read_contents(trial, calm_path(standby, SEGMENT));

    remove_file(standby, "watermark");
    assert_refuses_to_start(standby, "has lost its end");
    assert_null(strstr(trial->err.message, "store.mdb"));
    remove_file(standby, "store.mdb");
    assert_refuses_to_start(standby, "has lost its end");
    assert_true(bytes_equal(read_contents(trial, calm_path(standby, SEGMENT)), log));
    simulation_close(simulation);
}

static void a_short_log_is_refused_though_the_store_is_lost_too(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *standby = lose_end_of_log(simulation, false);

    remove_file(standby, "store.mdb");
    assert_refuses_to_start(standby, "has lost its end");
    simulation_close(simulation);
}

static void a_short_log_does_not_pass_for_an_unfinished_install(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);

    assert_refuses_to_start(lose_end_of_log(simulation, true), "has lost its end");
    simulation_close(simulation);
}

static void a_store_from_before_the_log_is_rebuilt(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *standby = &simulation->machines[1];
    struct bytes old_store = read_contents(trial, calm_path(standby, "store.mdb"));

    for (int i = 0; i < 2; i++) {
        calm_fill(simulation->machines, trial_format(trial, "/%d", i), 100);
        calm_idle(simulation, 2000);
        calm_do(standby, REQUEST(trial, CHECKPOINT));
    }
    calm_idle(simulation, 500);
    calm_stop(standby);
    write_contents(calm_path(standby, "store.mdb"), old_store);
    test_node_start(&standby->server);
    assert_true(node_readable_txid(standby->server.node) > 200);
    assert_true(
        bytes_equal(read_contents(trial, calm_path(standby, "damaged/store.mdb")), old_store));
    simulation_close(simulation);
}

static void batches_that_are_only_in_the_page_cache_are_not_recovered(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *standby = &simulation->machines[1];
    const char *path = calm_path(standby, SEGMENT);

    calm_idle(simulation, 2000);
    uint64_t txid = editlog_last(standby->server.node->storage.log).txid;
    struct bytes synced = read_contents(trial, path);
    standby->stalled_until_ms[LANE_FILES] = standby->stalled_until_ms[LANE_FLUSH] = UINT64_MAX;
    calm_fill(simulation->machines, "/cached", 1);
    calm_await(simulation, editlog_synced_txid(standby->server.node->storage.log) > txid);
    calm_stop(standby);

    on_disk.path = path;
    on_disk.contents = synced;
    test_node_start(&standby->server);
    assert_int_equal(editlog_last(standby->server.node->storage.log).txid, txid);
    simulation_close(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_store_ahead_of_the_log_is_remembered_after_its_removal),
        EXAMPLE(a_short_log_is_refused_though_the_store_is_lost_too),
        EXAMPLE(a_short_log_does_not_pass_for_an_unfinished_install),
        EXAMPLE(a_store_from_before_the_log_is_rebuilt),
        EXAMPLE(batches_that_are_only_in_the_page_cache_are_not_recovered),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
