/* A disk with no room leaves nothing half written behind. */
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/editlog/writer.h"
#include "tests/server/calm.h"
#include "tests/server/solo.h"

static const char *full_path; /* Syncs of this file fail. */
static size_t failure_count;

/* Takes the C library's place, for LMDB too. */
__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    struct stat synced;
    struct stat full;

    if (full_path == NULL || fstat(fildes, &synced) != 0 || stat(full_path, &full) != 0 ||
        synced.st_ino != full.st_ino)
        return (int)syscall(SYS_fdatasync, fildes);
    full_path = NULL;
    failure_count++;
    errno = ENOSPC;
    return -1;
}

static void an_unfinished_spare_is_removed(struct trial *trial)
{
    const char *draft = trial_path(trial, "spare.new");

    full_path = draft;
    assert_int_equal(writer_make_spare(trial->directory, 64 * KIB, &trial->err), CAIRN_IO);
    assert_false(path_exists(draft));
}

static void an_unfinished_transfer_is_removed_and_tried_again(struct trial *trial)
{
    static const char *const drafts[] = {"images/received.draft", "store.mdb.new"};
    struct simulation *simulation = calm_open(trial);
    struct machine *empty = &simulation->machines[1];

    /* Two images let the log's start go, and a restart ends its copy in memory. */
    for (int i = 0; i < 2; i++) {
        calm_fill(simulation->machines, trial_format(trial, "/%d", i), 100);
        calm_idle(simulation, 1000);
        calm_do(simulation->machines, REQUEST(trial, CHECKPOINT));
    }
    calm_idle(simulation, 1000);
    machine_crash(simulation->machines, true, 0);
    calm_await(simulation, simulation_active(simulation) != NULL);
    Pb__Request *hand_back = REQUEST(trial, FAILOVER);
    hand_back->failover->to = string_to_pb("n1");
    calm_do(simulation_active(simulation), hand_back);

    calm_wipe(empty);
    simulation_tick(simulation);
    for (size_t i = 0; i < COUNT_OF(drafts); i++) {
        size_t failures_before = failure_count;

        full_path = calm_path(empty, drafts[i]);
        calm_await(simulation, failure_count > failures_before);
        assert_false(path_exists(calm_path(empty, drafts[0])));
        assert_false(path_exists(calm_path(empty, drafts[1])));
    }
    calm_await(simulation, !empty->is_rebuilding);
    simulation_close(simulation);
}

static void a_flush_without_room_gives_back_its_headroom_and_is_tried_again(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *standby = &simulation->machines[1];
    const struct store *store = standby->server.node->storage.store;
    struct stat file;

    full_path = calm_path(standby, STORE_FILE);
    calm_await(simulation, store_lacks_space(store));
    assert_int_equal(stat(calm_path(standby, STORE_FILE), &file), 0);
    assert_true((size_t)file.st_size < 16 * MIB);
    calm_await(simulation, store_flushed(store).position.txid > 0);
    assert_false(store_lacks_space(store));
    simulation_close(simulation);
}

/* No disk has room for such a segment. Returns the size that they had. */
static uint64_t fill_every_disk(struct simulation *simulation)
{
    uint64_t segment_bytes = simulation->config->segment_bytes;

    simulation->config->segment_bytes = UINT64_MAX / 2;
    calm_idle(simulation, 500);
    return segment_bytes;
}

static void a_writer_keeps_the_lease_that_it_could_not_renew(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    Pb__Request *create = create_request(trial, "/open", 0);

    simulation->config->writer_soft_limit_ms = simulation->config->writer_hard_limit_ms = 3000;
    create->create->holder = string_to_pb("writer");
    calm_do(simulation->machines, create);
    uint64_t segment_bytes = fill_every_disk(simulation);
    calm_idle(simulation, 15000);
    simulation->config->segment_bytes = segment_bytes;
    calm_idle(simulation, 1500);
    assert_true(
        calm_do(simulation_active(simulation), stat_request(trial, "/open"))->inode->is_open);
    simulation_close(simulation);
}

static void a_full_node_keeps_no_log_for_its_older_image(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    const struct editlog *log = simulation->machines->server.node->storage.log;

    calm_fill(simulation->machines, "/many", 200);
    calm_idle(simulation, 1000);
    calm_do(simulation->machines, REQUEST(trial, CHECKPOINT));
    calm_idle(simulation, 500);
    assert_int_equal(editlog_start_txid(log), 0);
    (void)fill_every_disk(simulation);
    assert_true(editlog_start_txid(log) > 100);
    simulation_close(simulation);
}

static void a_refusal_for_space_does_not_wait_for_a_write_that_cannot_commit(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *active = simulation->machines;
    struct connection stuck;

    calm_idle(simulation, 500);
    for (int i = 1; i < 3; i++)
        simulation->machines[i].stalled_until_ms[LANE_LOG] = UINT64_MAX;
    connection_open(&stuck, &active->server);
    assert_ok(connection_send(&stuck, batch_of(trial, mkdir_request(trial, "/stuck", 0))),
              &trial->err);
    calm_idle(simulation, 200);
    fill_every_disk(simulation);
    assert_refused(trial, calm_call(active, mkdir_request(trial, "/refused", 0)), CAIRN_NO_SPACE,
                   "full on n1, n2, n3");
    assert_null(connection_take(&stuck));
    calm_do(active, stat_request(trial, "/"));
    simulation_close(simulation);
}

static enum cairn_code numbered_mkdir(struct machine *active, struct connection *connection,
                                      const Pb__Session *session, uint64_t sequence,
                                      uint64_t acknowledged)
{
    struct trial *trial = active->simulation->trial;
    Pb__Batch *batch = batch_of(trial, mkdir_request(trial, "/d", PARENTS));

    batch->session = session->id;
    batch->acknowledged = acknowledged;
    batch->requests[0]->sequence = sequence;
    if (connection->node == NULL)
        connection_open(connection, &active->server);
    assert_ok(connection_send(connection, batch), &trial->err);
    calm_await(active->simulation, connection->arrivals != NULL);
    return reply_code(connection_take(connection));
}

static void no_write_passes_one_whose_refusal_may_have_been_lost(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    const Pb__Session *session =
        calm_do(simulation->machines, REQUEST(trial, OPEN_SESSION))->session;
    struct connection streams[3] = {0};

    uint64_t segment_bytes = fill_every_disk(simulation);
    struct machine *active = simulation_active(simulation);
    assert_int_equal(numbered_mkdir(active, &streams[0], session, 1, 0), CAIRN_NO_SPACE);
    assert_int_equal(numbered_mkdir(active, &streams[1], session, 2, 0), CAIRN_NO_SPACE);
    simulation->config->segment_bytes = segment_bytes;
    calm_await(simulation, replica_room(&active->server.node->replica) != ROOM_NOWHERE);

    assert_int_equal(numbered_mkdir(active, &streams[0], session, 3, 0), CAIRN_NOT_ACTIVE);
    assert_int_equal(numbered_mkdir(active, &streams[2], session, 1, 0), CAIRN_OK);
    assert_int_equal(numbered_mkdir(active, &streams[1], session, 3, 2), CAIRN_OK);
    simulation_close(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_writer_keeps_the_lease_that_it_could_not_renew),
        EXAMPLE(a_full_node_keeps_no_log_for_its_older_image),
        EXAMPLE(a_refusal_for_space_does_not_wait_for_a_write_that_cannot_commit),
        EXAMPLE(no_write_passes_one_whose_refusal_may_have_been_lost),
        EXAMPLE(an_unfinished_spare_is_removed),
        EXAMPLE(an_unfinished_transfer_is_removed_and_tried_again),
        EXAMPLE(a_flush_without_room_gives_back_its_headroom_and_is_tried_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
