/* What operators and Hadoop's tools are told about DataNodes and blocks, and who may tell what. */
#include <stdio.h>

#include "fleet.pb-c.h"
#include "server/datanodes/registry.h"
#include "server/hadoop/exceptions.h"
#include "tests/server/hadoop_calls.h"
#include "tests/server/herd.h"

#define SMALL 1000
#define A_WHILE_MS 3000

static Pb__CheckedBlocks *check_as(struct herd *herd, const char *user, const char *path)
{
    return solo_do_as(herd->solo, user, PATH_REQUEST(herd->trial, CHECK_BLOCKS, path))
        ->checked_blocks;
}

static void lose(struct herd *herd, uint64_t block_id)
{
    herd_arrange(herd, block_id, 0);
    herd_flush(herd);
}

/* A line for each block that it names. */
static const char *findings(struct trial *trial, const Pb__CheckedBlocks *checked)
{
    const char *text = "";

    for (size_t i = 0; i < checked->n_troubled; i++) {
        const Pb__TroubledBlock *block = checked->troubled[i];

        text = trial_format(trial, "%s%s %u+%u/%u%s%s%s%s\n", text, text_of(trial, block->path),
                            block->good_replicas, block->corrupt_replicas, block->replication,
                            block->is_missing ? " missing" : "",
                            block->is_under_replicated ? " short" : "",
                            block->is_retained ? " retained" : "", block->is_open ? " open" : "");
    }
    return text;
}

static void each_trouble_is_named_with_its_file(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);

    herd_write(herd, "/a/well", 3, 2, SMALL);
    lose(herd, herd_write(herd, "/a/lost", 2, 2, SMALL));
    mock_rot(&herd->datanodes[0], herd_write(herd, "/b/rotten", 3, 1, SMALL));
    herd_flush(herd);
    herd_begin_writing(herd, "/b/open", 3);
    solo_do(herd->solo, create_request(trial, "/b/elsewhere", 0));

    const Pb__CheckedBlocks *all = check_as(herd, "", "/");
    assert_string_equal(findings(trial, all), "/a/lost 0+0/2 missing\n/b/rotten 2+1/3 short\n");
    assert_int_equal(all->files, 4);
    assert_int_equal(all->blocks, 6);
    assert_int_equal(all->bytes, 5 * SMALL);
    assert_int_equal(all->retained_blocks, 0);
    assert_int_equal(all->troubles->missing + all->troubles->corrupt, 2);
    assert_int_equal(all->n_open_files, 1);
    assert_string_equal(text_of(trial, all->open_files[0]->path), "/b/open");
    assert_string_equal(findings(trial, check_as(herd, "", "/a/lost")), "/a/lost 0+0/2 missing\n");

    solo_do(herd->solo, chmod_request(trial, "/a", 0700));
    const Pb__CheckedBlocks *some = check_as(herd, "ada", "/");
    assert_string_equal(findings(trial, some), "/b/rotten 2+1/3 short\n");
    assert_string_equal(text_of(trial, some->denied[0]), "/a");
    herd_close(herd);
}

static void what_only_a_snapshot_or_undelete_holds_is_checked_too(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 2, 1);
    uint64_t kept = herd_write(herd, "/s/file", 2, 2, SMALL);

    lose(herd, herd_write(herd, "/gone/file", 1, 3, SMALL));
    lose(herd, kept + 1);
    solo_do(herd->solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/s", "then"));
    Pb__Request *truncate = PATH_REQUEST(trial, TRUNCATE, "/s/file");
    truncate->truncate->length = SMALL;
    solo_do(herd->solo, truncate);
    solo_do(herd->solo, delete_request(trial, "/gone", RECURSIVE));

    const Pb__CheckedBlocks *all = check_as(herd, "", "/");
    assert_string_equal(findings(trial, all),
                        "/s/file 0+0/2 missing retained\n 0+0/1 missing retained\n");
    assert_int_equal(all->blocks, 1);
    assert_int_equal(all->retained_blocks, 4);
    assert_int_equal(all->retained_bytes, 4 * SMALL);
    assert_string_equal(findings(trial, check_as(herd, "ada", "/")), "");
    assert_string_equal(findings(trial, check_as(herd, "", "/s/.snapshot/then")),
                        "/s/.snapshot/then/file 0+0/2 missing\n");
    herd_close(herd);
}

static void a_long_file_is_checked_in_slices_and_listed_in_pages(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);
    uint64_t first = herd_write(herd, "/d/long", 1, 1200, SMALL);
    Hadoop__CorruptFilesRequest request = HADOOP__CORRUPT_FILES_REQUEST__INIT;
    size_t listed = 0;

    lose(herd, herd_write(herd, "/d/next", 1, 1, SMALL));
    for (uint64_t id = first; id < first + 1200; id += 4)
        lose(herd, id);
    const Pb__CheckedBlocks *all = check_as(herd, "", "/");
    assert_int_equal(all->blocks, 1201);
    assert_int_equal(all->n_troubled, 301);
    for (size_t i = 0; i < all->n_troubled; i++)
        assert_string_equal(text_of(trial, all->troubled[i]->path),
                            i < 300 ? "/d/long" : "/d/next");

    herd_run(herd, A_WHILE_MS);
    for (int i = 0; i < 2; i++) {
        request.path = string_to_pb(i == 0 ? "/d" : "/d/next");
        request.cookie.len = 0;
        for (size_t count = 1; count > 0; listed += count) {
            const Hadoop__CorruptFilesResponse *response =
                solo_hadoop_do(herd->solo, "", "listCorruptFileBlocks", &request);
            count = response->files->n_paths;
            request.has_cookie = true;
            request.cookie = response->files->cookie;
        }
    }
    assert_int_equal(listed, 301 + 1);
    herd_close(herd);
}

static Pb__Request *recover_request(struct trial *trial, const char *path, bool force)
{
    Pb__Request *request = PATH_REQUEST(trial, RECOVER_LEASE, path);

    request->recover_lease->force = force;
    return request;
}

static uint64_t count_missing(struct herd *herd)
{
    herd_run(herd, A_WHILE_MS);
    return solo_do(herd->solo, REQUEST(herd->trial, LIST_DATANODES))
        ->datanodes->summary->troubles->missing;
}

static void assert_forced_shut(struct herd *herd, const char *path, uint64_t length)
{
    struct trial *trial = herd->trial;

    assert_call_refused(
        herd->solo, recover_request(trial, path, false), CAIRN_WRONG_STATE,
        trial_format(trial, "first %d bytes with `cairn fs recover --force`", (int)length));
    assert_call_refused(herd->solo, PATH_REQUEST(trial, TRUNCATE, path), CAIRN_WRONG_STATE,
                        "stays open");
    assert_false(solo_do(herd->solo, recover_request(trial, path, true))->written->is_pending);
    const Pb__Inode *inode = solo_do(herd->solo, stat_request(trial, path))->inode;
    assert_false(inode->is_open);
    assert_int_equal(inode->length, length);
}

static void an_open_block_with_no_replica_is_missing_and_can_be_given_up(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 2, 1);
    uint64_t committed = herd_write_unclosed(herd, "/file", 2, SMALL);
    Pb__Request *truncate = PATH_REQUEST(trial, TRUNCATE, "/file");

    lose(herd, committed + 1);
    lose(herd, herd_write_unclosed(herd, "/other", 2, SMALL));
    assert_string_equal(findings(trial, check_as(herd, "", "/")),
                        "/file 0+0/2 missing open\n/other 0+0/2 missing\n");
    assert_int_equal(count_missing(herd), 2);
    assert_true(solo_do(herd->solo, recover_request(trial, "/other", true))->written->is_pending);

    assert_forced_shut(herd, "/file", 2 * SMALL);
    assert_string_equal(findings(trial, check_as(herd, "", "/file")), "/file 0+0/2 missing\n");
    truncate->truncate->length = SMALL;
    solo_do(herd->solo, truncate);
    assert_string_equal(findings(trial, check_as(herd, "", "/file")), "");
    herd_close(herd);
}

static void so_is_one_that_a_recovery_asks_for_in_vain(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 1, 1);
    uint64_t open = herd_write_unclosed(herd, "/file", 1, SMALL) + 1;

    mock_find(herd->datanodes, open)->stamp--;
    mock_report_soon(herd->datanodes);
    assert_int_equal(count_missing(herd), 0);
    assert_true(solo_do(herd->solo, recover_request(trial, "/file", true))->written->is_pending);
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(count_missing(herd), 1);
    assert_forced_shut(herd, "/file", 2 * SMALL);
    assert_int_equal(count_missing(herd), 1);
    assert_int_equal(herd->mocks->deletions, 0);
    herd_close(herd);
}

static void giving_up_on_a_dead_datanode_loses_no_byte_that_was_known(struct trial *trial)
{
    static const char *const cut_paths[] = {"/cut", "/s/copied"};
    struct herd *herd = herd_open(trial, 2, 1);

    for (size_t i = 0; i < COUNT_OF(cut_paths); i++)
        herd_write(herd, cut_paths[i], 2, 1, SMALL);
    solo_do(herd->solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/s", "then"));
    herd_begin_writing(herd, "/empty", 2);
    assert_int_equal(count_missing(herd), 0);
    FOR_EACH_MOCK (herd->mocks, datanode)
        mock_stop(datanode);
    for (size_t i = 0; i < COUNT_OF(cut_paths); i++) {
        Pb__Request *truncate = PATH_REQUEST(trial, TRUNCATE, cut_paths[i]);
        truncate->truncate->length = SMALL / 2;
        solo_do(herd->solo, truncate);
    }
    herd_run(herd, HERD_DEAD_MS + A_WHILE_MS);
    assert_string_equal(findings(trial, check_as(herd, "ada", "/")),
                        "/cut 0+0/2 missing open\n/empty 0+0/2 missing open\n"
                        "/s/copied 0+0/2 missing open\n");

    assert_forced_shut(herd, "/empty", 0);
    for (size_t i = 0; i < COUNT_OF(cut_paths); i++)
        assert_forced_shut(herd, cut_paths[i], SMALL / 2);
    FOR_EACH_MOCK (herd->mocks, datanode)
        mock_start(datanode);
    herd_run(herd, 2 * A_WHILE_MS);
    const Pb__CheckedBlocks *all = check_as(herd, "", "/");
    assert_string_equal(findings(trial, all), "");
    assert_int_equal(all->blocks + all->retained_blocks, 2);
    herd_close(herd);
}

static void giving_up_on_a_second_cut_leaves_the_replicas_good(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 1, 1);

    herd_write(herd, "/file", 1, 1, SMALL);
    mock_stop(herd->datanodes);
    herd_run(herd, HERD_DEAD_MS + A_WHILE_MS);
    for (uint64_t length = SMALL / 2; length >= SMALL / 4; length /= 2) {
        Pb__Request *truncate = PATH_REQUEST(trial, TRUNCATE, "/file");

        truncate->truncate->length = length;
        solo_do(herd->solo, truncate);
        assert_forced_shut(herd, "/file", length);
    }
    mock_start(herd->datanodes);
    herd_run(herd, 2 * A_WHILE_MS);
    assert_string_equal(findings(trial, check_as(herd, "", "/")), "");
    herd_close(herd);
}

static void a_readers_word_counts_only_for_the_version_that_it_read(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 1, 1);
    const struct mock_replica *stored =
        mock_find(&herd->datanodes[0], herd_write(herd, "/file", 1, 1, SMALL));
    Pb__Request *report = REQUEST(trial, REPORT_BAD_REPLICAS);
    Pb__BadReplica *replica = APPEND(trial, report->report_bad_replicas, replicas, bad_replica);

    replica->datanode = string_to_pb(herd->datanodes[0].uuid);
    replica->block_id = stored->id;
    replica->stamp = stored->stamp - 1;
    solo_do_as(herd->solo, "ada", report);
    assert_string_equal(findings(trial, check_as(herd, "", "/")), "");
    replica->stamp = stored->stamp;
    solo_do_as(herd->solo, "ada", report);
    herd_run(herd, A_WHILE_MS);
    assert_string_equal(findings(trial, check_as(herd, "", "/")), "/file 0+1/1 missing\n");
    assert_int_equal(herd->mocks->deletions, 0);

    while (report->report_bad_replicas->n_replicas <= 1000)
        *PUSH(trial, report->report_bad_replicas, replicas) = replica;
    assert_call_refused(herd->solo, report, CAIRN_LIMIT_EXCEEDED, "the limit is 1000");
    herd_close(herd);
}

static void nothing_is_called_missing_before_the_datanodes_have_reported(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 2, 1);

    herd_write(herd, "/file", 2, 1, SMALL);
    herd_restart_node(herd);
    solo_idle(herd->solo, 10);
    assert_call_refused(herd->solo, PATH_REQUEST(trial, CHECK_BLOCKS, "/"), CAIRN_UNAVAILABLE,
                        "not yet had time");
    assert_false(
        solo_do(herd->solo, REQUEST(trial, LIST_DATANODES))->datanodes->summary->has_surveyed);
    herd_close(herd);
}

static void unknown_replicas_go_only_by_agreement(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 1, 1);
    Pb__Request *list = REQUEST(trial, LIST_DATANODES);
    Pb__Request *agree = REQUEST(trial, AGREE_TO_DELETE);

    for (uint64_t id = 1; id <= 2; id++) {
        mock_put(&herd->datanodes[0], (struct mock_replica){.id = id, .stamp = 1001});
        herd_run(herd, A_WHILE_MS);
        assert_int_equal(solo_do(herd->solo, list)->datanodes->summary->unknown_replicas, 1);
        assert_int_equal(herd->datanodes[0].replica_count, 1);
        agree->agree_to_delete->withdraw = false;
        solo_do(herd->solo, agree);
        herd_run(herd, A_WHILE_MS);
        assert_int_equal(herd->datanodes[0].replica_count, 0);
        agree->agree_to_delete->withdraw = true;
        solo_do(herd->solo, agree);
    }
    herd_close(herd);
}

static void a_datanode_is_named_in_any_way_that_fits_only_it(struct trial *trial)
{
    static const char *const names[] = {"uuid-1", "DN1.invalid", "dn1.invalid:1001",
                                        "127.0.0.1:1001"};
    struct herd *herd = herd_open(trial, 3, 1);
    struct solo *solo = herd->solo;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Pb__Request *request = PATH_REQUEST(trial, DECOMMISSION, names[i]);

        for (int cancels = 0; cancels <= 1; cancels++) {
            request->decommission->cancel = cancels;
            solo_do(solo, request);
            solo_do(solo, request); /* It changes nothing. */
            assert_int_equal(herd_registered(herd, 1)->service == IN_SERVICE, cancels);
        }
    }
    assert_call_refused(solo, PATH_REQUEST(trial, DECOMMISSION, "127.0.0.1"),
                        CAIRN_INVALID_ARGUMENT, "3 DataNodes are known as");
    assert_call_refused(solo, PATH_REQUEST(trial, DECOMMISSION, "dn1"), CAIRN_NOT_FOUND, "dn1");
    assert_call_refused(solo, PATH_REQUEST(trial, DECOMMISSION, "dn1.invalid:10"), CAIRN_NOT_FOUND,
                        ":10");
    assert_call_refused(solo, PATH_REQUEST(trial, DECOMMISSION, ""), CAIRN_INVALID_ARGUMENT,
                        "name");
    herd_close(herd);
}

static void only_the_summary_is_for_everybody(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 2, 1);
    Pb__Request *const guarded[] = {
        REQUEST(trial, LIST_DATANODES),
        PATH_REQUEST(trial, DECOMMISSION, "uuid-0"),
        REQUEST(trial, AGREE_TO_DELETE),
        REQUEST(trial, SET_BALANCER_BANDWIDTH),
        PATH_REQUEST(trial, LIST_MISSING_BLOCKS, "/"),
        PATH_REQUEST(trial, LIST_OPEN_FILES, "/"),
    };

    for (size_t i = 0; i < COUNT_OF(guarded); i++)
        assert_refused(trial, solo_call_as(herd->solo, "ada", guarded[i]), CAIRN_DENIED,
                       "superuser");
    const Hadoop__FsStatsResponse *stats =
        solo_hadoop_do(herd->solo, "ada", "getFsStats", &(Hadoop__Empty)HADOOP__EMPTY__INIT);
    assert_int_equal(stats->remaining_bytes,
                     herd->size * MOCK_VOLUMES * herd->datanodes[0].free_bytes);
    assert_string_equal(
        solo_hadoop(herd->solo, "", "refreshNodes", &(Hadoop__Empty)HADOOP__EMPTY__INIT)->exception,
        UNSUPPORTED_OPERATION_EXCEPTION);
    herd_close(herd);
}

static void a_report_has_every_datanode_however_many_pages_that_takes(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 1, 1);
    Hadoop__DatanodeReportRequest request = HADOOP__DATANODE_REPORT_REQUEST__INIT;
    struct datanode_address address = {.ip = "10.1.0.0", .host_name = "crowd"};
    struct datanode *datanode;

    for (address.data_port = 1; address.data_port <= 1500; address.data_port++) {
        snprintf(address.uuid, sizeof address.uuid, "crowd%u", address.data_port);
        CHECK(registry_enrol(herd->solo->node.node->datanodes, &address, "3", &datanode,
                             &trial->err) == 0);
    }
    registry_give_up_on(herd->solo->node.node->datanodes, datanode);
    request.type = HADOOP__DATANODE_REPORT_REQUEST__TYPE__LIVE;
    const Hadoop__StorageReportResponse *live =
        solo_hadoop_do(herd->solo, "", "getDatanodeStorageReport", &request);
    assert_int_equal(live->n_datanodes, 1500);
    assert_string_equal(text_of(trial, live->datanodes[0]->datanode->id->uuid), "crowd1");
    assert_int_equal(live->datanodes[1499]->storages[0]->remaining_bytes,
                     herd->datanodes[0].free_bytes);

    request.type = HADOOP__DATANODE_REPORT_REQUEST__TYPE__DEAD;
    const Hadoop__DatanodeInfos *dead =
        solo_hadoop_do(herd->solo, "", "getDatanodeReport", &request);
    assert_int_equal(dead->n_datanodes, 1);
    assert_int_equal(dead->datanodes[0]->id->transfer_port, 1500);
    herd_close(herd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(each_trouble_is_named_with_its_file),
        EXAMPLE(what_only_a_snapshot_or_undelete_holds_is_checked_too),
        EXAMPLE(a_long_file_is_checked_in_slices_and_listed_in_pages),
        EXAMPLE(an_open_block_with_no_replica_is_missing_and_can_be_given_up),
        EXAMPLE(so_is_one_that_a_recovery_asks_for_in_vain),
        EXAMPLE(giving_up_on_a_dead_datanode_loses_no_byte_that_was_known),
        EXAMPLE(giving_up_on_a_second_cut_leaves_the_replicas_good),
        EXAMPLE(a_readers_word_counts_only_for_the_version_that_it_read),
        EXAMPLE(nothing_is_called_missing_before_the_datanodes_have_reported),
        EXAMPLE(unknown_replicas_go_only_by_agreement),
        EXAMPLE(a_datanode_is_named_in_any_way_that_fits_only_it),
        EXAMPLE(only_the_summary_is_for_everybody),
        EXAMPLE(a_report_has_every_datanode_however_many_pages_that_takes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
