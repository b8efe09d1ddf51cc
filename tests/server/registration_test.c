/* What a node knows of its DataNodes: after a failover, a start or a pause, and after bad calls. */
#include <stdio.h>

#include "server/datanodes/datanodes.h"
#include "tests/server/world.h"

/* Reading */

static void a_standby_keeps_reports_that_run_ahead_of_its_log(struct trial *trial)
{
    struct world *world = world_open(trial, 3);
    struct machine *behind = &world->simulation->machines[2];

    machine_deafen(behind, UINT64_MAX);
    struct item *item = world_write_file(world, 0, 3);
    world_settle(world);
    assert_true(node_applied_txid(behind->server.node) <
                node_readable_txid(world_active(world)->server.node));

    world_mute(world, behind, true);
    machine_deafen(behind, 0);
    Pb__Request *failover = REQUEST(trial, FAILOVER);
    failover->failover->to = string_to_pb("n3");
    calm_idle(world->simulation, 150);
    calm_do(world_active(world), failover);
    assert_ptr_equal(world_active(world), behind);
    assert_int_equal(world_locate(world, item)->inode->blocks->last->n_locations, 3);
    world_close(world);
}

static void after_a_cold_start_a_reader_is_told_to_try_again(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct item *kept = world_write_file(world, 0, 2);
    struct item *lost = world_write_file(world, 1, 1);

    mock_lose(world_find_holder(world, lost), lost->block.id);
    FOR_EACH_MOCK (world->mocks, datanode)
        mock_stop(datanode);
    FOR_EACH_MACHINE (world->simulation, machine)
        world_crash(world, machine, 0);
    calm_do(world_active(world), mkdir_request(trial, "/names-need-not-wait", 0));
    calm_idle(world->simulation, A_WHILE_MS);
    assert_int_equal(reply_code(world_locate(world, kept)), CAIRN_UNAVAILABLE);

    mock_start(&world->mocks->datanodes[0]);
    world_settle(world);
    assert_int_equal(world_locate(world, kept)->inode->blocks->last->n_locations, 1);
    assert_int_equal(reply_code(world_locate(world, lost)), CAIRN_UNAVAILABLE);
    mock_start(&world->mocks->datanodes[1]);
    calm_await(world->simulation, reply_code(world_locate(world, lost)) == CAIRN_OK);
    assert_int_equal(world_locate(world, lost)->inode->blocks->last->n_locations, 0);
    assert_int_equal(world->mocks->copies, 0);
    world_close(world);
}

static void a_cold_start_waits_longer_while_many_blocks_are_unreported(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    const struct hadoop_config *config = &world->simulation->config->hadoop;
    struct mock_datanode *late = &world->mocks->datanodes[1];
    struct item *item;

    do
        item = world_write_file(world, 0, 1);
    while (late->replica_count < 110 || world_find_holder(world, item) != late);
    mock_stop(late);
    FOR_EACH_MACHINE (world->simulation, machine)
        world_crash(world, machine, 0);
    calm_idle(world->simulation, config->startup_wait_ms + config->dead_after_ms - 100);
    assert_int_equal(reply_code(world_locate(world, item)), CAIRN_UNAVAILABLE);
    calm_await(world->simulation, reply_code(world_locate(world, item)) == CAIRN_OK);
    world_close(world);
}

static void a_node_that_was_paused_blames_no_datanode(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct item *item = world_write_file(world, 0, 1);
    struct machine *paused = &world->simulation->machines[2];
    uint64_t pause_ms = 2 * world->simulation->config->hadoop.dead_after_ms;

    world_settle(world);
    world_mute(world, paused, true);
    paused->paused_until_ms = world->simulation->now_ms + pause_ms;
    calm_idle(world->simulation, pause_ms + 30);
    assert_int_equal(item_count_known(paused, item), 1);
    calm_await(world->simulation, item_count_known(paused, item) == 0);
    world_close(world);
}

static void a_lifeline_keeps_a_datanode_from_dying_but_not_from_going_stale(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct machine *active = world_active(world);
    const struct datanode *datanode = datanodes_at(active->server.node->datanodes, 0);
    const struct mock_link *link = &world->mocks->datanodes[0].links[active->index];

    world_mute(world, active, true);
    for (int i = 0; i < 4; i++) {
        calm_idle(world->simulation, world->simulation->config->hadoop.dead_after_ms / 2);
        assert_non_null(
            hadoop_send(&active->server, "", "sendLifeline", mock_heartbeat(link), NULL)->response);
    }
    assert_int_equal(datanode->liveness, DATANODE_STALE);
    calm_await(world->simulation, datanode->liveness == DATANODE_DEAD);
    world_close(world);
}

/* Bad calls */

static void assert_thrown(struct world *world, const char *method, const void *request,
                          const char *words)
{
    const struct hadoop_result *result =
        hadoop_send(&world->simulation->machines[0].server, "", method, request, NULL);

    calm_await(world->simulation, result->call == NULL);
    assert_string_equal(result->exception, "java.io.IOException");
    assert_contains(result->message, words);
}

static void a_datanode_that_does_not_belong_changes_nothing(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct item *item = world_write_file(world, 0, 1);
    const struct mock_link *link = world->mocks->datanodes[0].links;
    Hadoop__Enrolment enrolment = HADOOP__ENROLMENT__INIT;

    enrolment.registration = mock_registration(link);
    enrolment.registration->identity->cluster_id = string_to_pb("CID-other");
    assert_thrown(world, "registerDatanode", &enrolment, "belongs to the cluster \"CID-other\"");
    enrolment.registration = mock_registration(link);
    enrolment.registration->id->host = string_to_pb("a\nb");
    assert_thrown(world, "registerDatanode", &enrolment, "host name, \"a\\x0ab\"");

    Hadoop__HeartbeatRequest *heartbeat = mock_heartbeat(link);
    heartbeat->registration->id->transfer_port++;
    assert_thrown(world, "sendHeartbeat", heartbeat, "the same UUID");
    heartbeat = mock_heartbeat(link);
    for (Hadoop__StorageReport *first = heartbeat->storages[0];
         heartbeat->n_storages <= MAX_VOLUMES;)
        *PUSH(trial, heartbeat, storages) = first;
    assert_thrown(world, "sendHeartbeat", heartbeat, "at most 64 storages");

    mock_lose(world->mocks->datanodes, item->block.id);
    Hadoop__FullReportRequest *report = mock_full_report(link);
    report->pool_id = string_to_pb("BP-other");
    assert_thrown(world, "blockReport", report, "is not this cluster's");
    report = mock_full_report(link);
    report->storages[0]->has_count = true;
    report->storages[0]->count = UINT64_MAX;
    assert_thrown(world, "blockReport", report, "malformed");
    assert_int_equal(item_count_known(world->simulation->machines, item), 1);
    world_close(world);
}

static void racks_follow_their_file(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct machine *machine = &world->simulation->machines[2];
    char *path = world->simulation->config->hadoop.racks_file;
    const char *const texts[] = {"dn0.invalid /one", "dn0.invalid", "DN0.invalid /two"};
    const char *const racks[] = {"/one", "/one", "/two"};

    snprintf(path, CONFIG_PATH_SIZE, "%s", trial_path(trial, "racks"));
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        FILE *file = fopen(path, "we");
        assert_true(file != NULL && fputs(texts[i], file) >= 0 && fclose(file) == 0);
        if (i == 0)
            world_crash(world, machine, 0);
        calm_idle(world->simulation, i == 0 ? A_WHILE_MS : 6000);
        assert_string_equal(datanodes_at(machine->server.node->datanodes, 0)->rack, racks[i]);
    }
    world_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_standby_keeps_reports_that_run_ahead_of_its_log),
        EXAMPLE(after_a_cold_start_a_reader_is_told_to_try_again),
        EXAMPLE(a_cold_start_waits_longer_while_many_blocks_are_unreported),
        EXAMPLE(a_node_that_was_paused_blames_no_datanode),
        EXAMPLE(a_lifeline_keeps_a_datanode_from_dying_but_not_from_going_stale),
        EXAMPLE(a_datanode_that_does_not_belong_changes_nothing),
        EXAMPLE(racks_follow_their_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
