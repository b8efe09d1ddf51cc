/* What one node does about damage with nothing but its own files. */
#include <inttypes.h>
#include <unistd.h>

#include "server/io/evidence.h"
#include "server/node/rescue.h"
#include "tests/server/damage.h"
#include "tests/server/solo.h"

#define NEEDLE "needle in a row"
#define FILES_A_ROUND 400
#define SCRUB_PERIOD_MS 5000
#define PATIENCE_MS 20000

static struct storage *storage_of(struct solo *solo)
{
    return &solo->node.node->storage;
}

static const char *data_path(struct solo *solo, const char *name)
{
    return trial_format(solo->trial, "%s/%s", solo->config->nodes[0].data_dir, name);
}

static const char *image_path(struct solo *solo, const struct image_header *image)
{
    return data_path(
        solo, trial_format(solo->trial, "images/%020" PRIu64 ".image", image->mark.position.txid));
}

static const char *segment_after(struct solo *solo, uint64_t txid)
{
    struct log_extent extent;

    assert_true(editlog_locate(storage_of(solo)->log, txid, &extent));
    return data_path(solo, trial_format(solo->trial, "log/%012" PRIu64 ".log", extent.serial));
}

/* All of it is flushed. Each image is followed by more than a segment of log. */
static struct solo *open_with_images(struct trial *trial, int image_count)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo->config->scrub_period_ms = SCRUB_PERIOD_MS;
    solo_do(solo, set_xattr_request(trial, "/", "user.name", NEEDLE));
    for (int round = 0; round <= image_count; round++) {
        if (round > 0)
            solo_do(solo, REQUEST(trial, CHECKPOINT));
        for (int i = 0; i < FILES_A_ROUND; i++)
            solo_do(solo, create_request(trial, trial_format(trial, "/%d/%d", round, i), PARENTS));
    }
    solo_idle(solo, 2 * store_default_limits.overlay_age_ms);
    solo_restart(solo);
    return solo;
}

static void damage_a_row(struct solo *solo)
{
    flip_each(solo->trial, data_path(solo, STORE_FILE), NEEDLE);
}

/* With no client asking for anything. */
static void await_fault_and_give_up(struct solo *solo, const char *cause)
{
    struct test_host *host = &solo->node.host;
    struct node *node = solo->node.node;

    for (uint64_t until_ms = host->now_ms + PATIENCE_MS; !host_has_fault(&host->host);) {
        assert_true(host->now_ms++ < until_ms);
        node_begin_turn(node);
        node_end_turn(node);
        test_host_drain(host);
    }
    assert_contains(host->host.fault.message, cause);
    assert_int_equal(node_read_readiness(node), NOT_ACTIVE);
    assert_true(node_give_up(node));
    host_clear_fault(&host->host);
}

static void assert_has_all_files(struct solo *solo, int image_count)
{
    assert_int_equal(solo_do(solo, usage_request(solo->trial, "/"))->totals->files,
                     (image_count + 1) * FILES_A_ROUND);
    (void)solo_digest(solo);
}

static void assert_refuses_to_start(struct solo *solo, const char *cause)
{
    struct test_node *server = &solo->node;
    struct cairn_error *err = &solo->trial->err;
    struct rescue rescue;
    bool is_done;

    assert_damaged(node_open(&server->host.host, &server->options, &server->node, err), err, cause);
    rescue_begin(&rescue, &server->host.host, &server->options, err);
    assert_damaged(rescue_step(&rescue, &is_done, err), err, cause);
    assert_contains(err->message, "from a backup");
}

static void a_row_that_nobody_reads_is_found_by_the_scrub_and_repaired(struct trial *trial)
{
    int image_count = (int)(trial->seed % 3);
    struct solo *solo = open_with_images(trial, image_count);

    damage_a_row(solo);
    await_fault_and_give_up(solo, "store.mdb is damaged");
    solo_restart(solo);
    assert_has_all_files(solo, image_count);
    assert_true(path_exists(data_path(solo, "damaged/store.mdb")));
    assert_true(path_exists(data_path(solo, "damaged/report")));
    assert_true(solo_do(solo, REQUEST(trial, STATUS))->status->has_evidence);

    /* Once it has caught up, the new store has proved the sources sound. */
    solo_idle(solo, 2 * store_default_limits.overlay_age_ms);
    damage_a_row(solo);
    await_fault_and_give_up(solo, "store.mdb is damaged");
    solo_restart(solo);
    assert_has_all_files(solo, image_count);
    solo_close(solo);
}

static void the_older_image_serves_if_the_newest_is_damaged_too(struct trial *trial)
{
    struct solo *solo = open_with_images(trial, 2);

    flip_byte(image_path(solo, &storage_of(solo)->images.newest), 300);
    solo_rebuild_store(solo);
    assert_has_all_files(solo, 2);
    assert_true(path_exists(data_path(solo, "damaged/image")));
    solo_idle(solo, 1000);
    assert_true(storage_of(solo)->images.older.mark.position.txid > 0);
    solo_close(solo);
}

static void with_no_sound_source_it_refuses_to_start_and_keeps_the_store(struct trial *trial)
{
    struct solo *solo = open_with_images(trial, 2);
    const char *newest = image_path(solo, &storage_of(solo)->images.newest);
    const char *older = image_path(solo, &storage_of(solo)->images.older);

    damage_a_row(solo);
    await_fault_and_give_up(solo, "store.mdb is damaged");
    solo_close(solo);
    flip_byte(newest, 300);
    flip_byte(older, 300);
    struct bytes store = read_contents(trial, data_path(solo, STORE_FILE));
    assert_refuses_to_start(solo, newest);
    assert_contains(trial->err.message, "store.mdb is damaged");
    assert_true(bytes_equal(read_contents(trial, data_path(solo, STORE_FILE)), store));

    flip_byte(older, 300);
    test_node_start(&solo->node);
    solo_restart(solo);
    assert_has_all_files(solo, 2);
    solo_close(solo);
}

static void a_store_is_not_rebuilt_over_and_over(struct trial *trial)
{
    struct solo *solo = open_with_images(trial, 1);

    for (int i = 0; i < 2; i++) {
        if (i > 0)
            test_node_start(&solo->node);
        view_report_damage(store_tip(storage_of(solo)->store), "an edit does not fit it");
        await_fault_and_give_up(solo, "does not fit");
        solo_close(solo);
    }
    assert_refuses_to_start(solo, "just rebuilt has failed too");
}

static void the_scrub_replaces_a_damaged_segment_before_a_rebuild_needs_it(struct trial *trial)
{
    struct solo *solo = open_with_images(trial, 1);
    uint64_t txid = storage_of(solo)->images.newest.mark.position.txid;
    const char *segment = segment_after(solo, trial->seed % 2 == 0 ? txid : solo_txid(solo) - 1);

    if (trial->seed % 4 < 2)
        assert_int_equal(unlink(segment), 0);
    else
        flip_byte(segment, roll(trial, 200));
    solo_idle(solo, 2 * SCRUB_PERIOD_MS);
    assert_true(storage_of(solo)->images.newest.mark.position.txid > txid);
    solo_rebuild_store(solo);
    assert_has_all_files(solo, 1);
    solo_close(solo);
}

static void a_subscription_holds_no_segment_that_has_been_given_up(struct trial *trial)
{
    struct solo *solo = open_with_images(trial, 0);
    Pb__Request *subscribe = PATH_REQUEST(trial, CREATE_SUBSCRIPTION, "index");
    const char *segment = segment_after(solo, 1);

    subscribe->create_subscription->from = new_message(trial, &pb__feed_position__descriptor);
    subscribe->create_subscription->from->txid = 2;
    solo_do(solo, subscribe);
    flip_byte(segment, 0);
    solo_idle(solo, 2 * SCRUB_PERIOD_MS);
    assert_false(path_exists(segment));
    solo_close(solo);
}

static void a_node_whose_install_has_failed_serves_nobody(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Batch *batch = batch_of(trial, stat_request(trial, "/"));

    assert_int_not_equal(storage_install(storage_of(solo), &trial->err), 0);
    host_raise_fault(&solo->node.host.host, &trial->err);
    assert_ok(connection_send(&solo->connection, batch), &trial->err);
    test_node_step(&solo->node);
    assert_int_equal(reply_code(connection_take(&solo->connection)), CAIRN_NOT_ACTIVE);
    solo_close(solo);
}

static void the_scrub_replaces_a_damaged_image(struct trial *trial)
{
    struct solo *solo = open_with_images(trial, 2);
    const struct images *images = &storage_of(solo)->images;
    const char *path = image_path(solo, trial->seed % 2 == 0 ? &images->newest : &images->older);

    flip_byte(path, 300);
    struct bytes damaged = read_contents(trial, path);
    solo_idle(solo, 2 * SCRUB_PERIOD_MS);
    assert_false(path_exists(path));
    assert_true(bytes_equal(read_contents(trial, data_path(solo, "damaged/image")), damaged));
    assert_true(images->older.mark.position.txid > 0);
    assert_int_equal(images->newest.mark.position.txid, solo_txid(solo));
    solo_close(solo);
}

static void the_scrub_writes_lost_records_again(struct trial *trial)
{
    static const char *const names[] = {"identity", "watermark", "log/bounds"};
    struct solo *solo = open_with_images(trial, 0);

    solo_idle(solo, 1500);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(unlink(data_path(solo, names[i])), 0);
    solo_idle(solo, 2 * SCRUB_PERIOD_MS);
    assert_true(path_exists(data_path(solo, "watermark")));
    solo_restart(solo);
    assert_has_all_files(solo, 0);
    solo_close(solo);
}

static void a_digest_request_counts_the_files_that_it_finds_damaged(struct trial *trial)
{
    struct solo *solo = open_with_images(trial, 1);
    Pb__Request *request = REQUEST(trial, DIGEST);

    request->digest->txid = solo_txid(solo);
    flip_byte(image_path(solo, &storage_of(solo)->images.newest), 300);
    assert_int_equal(solo_do(solo, request)->digest->damaged_files, 1);
    assert_int_equal(solo_do(solo, request)->digest->damaged_files, 0);
    solo_close(solo);
}

static void damage_that_a_start_finds_in_the_last_segment_is_met_only_once(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, mkdir_request(trial, "/kept", 0));
    solo_idle(solo, 2 * store_default_limits.overlay_age_ms);
    const char *segment = segment_after(solo, 0);
    flip_byte(segment, SEGMENT_HEADER_SIZE);
    solo_restart(solo);
    solo_idle(solo, 2 * store_default_limits.overlay_age_ms);
    assert_false(path_exists(segment));
    solo_do(solo, stat_request(trial, "/kept"));
    solo_close(solo);
}

static void evidence_does_not_reach_through_a_link(struct trial *trial)
{
    const char *outside = trial_path(trial, "elsewhere/file");

    assert_ok(path_make_directory(trial_path(trial, "elsewhere"), &trial->err), &trial->err);
    write_contents(outside, bytes_of_string("kept"));
    assert_int_equal(symlink(trial_path(trial, "elsewhere"), trial_path(trial, "log")), 0);
    for (int i = 0; i < 3; i++) {
        assert_ok(evidence_move(trial->directory, "log", "log", &trial->err), &trial->err);
        assert_ok(path_make_directory(trial_path(trial, "log"), &trial->err), &trial->err);
        write_contents(trial_path(trial, "log/segment"), bytes_of_string("bad"));
    }
    assert_true(path_exists(outside));
}

static void a_scrub_of_sound_files_finds_nothing(struct trial *trial)
{
    struct solo *solo = open_with_images(trial, 2);

    solo->config->scrub_period_ms = 1;
    (void)solo_digest(solo);
    solo->config->checkpoint_period_ms = 50;
    for (int i = 0; i < 2000; i++)
        solo_do(solo, create_request(trial, trial_format(trial, "/more/%d", i), PARENTS));
    const Pb__NodeStatus *status = solo_do(solo, REQUEST(trial, STATUS))->status;
    assert_true(status->scrubs > 10);
    assert_false(status->has_evidence);
    solo_close(solo);
}

static void a_directory_that_is_not_a_nodes_is_never_set_aside(struct trial *trial)
{
    struct test_node server;

    test_node_init(&server, trial, test_config(trial, 3), 0);
    assert_ok(path_make_directory(trial_path(trial, "n1/log"), &trial->err), &trial->err);
    assert_int_equal(node_open(&server.host.host, &server.options, &server.node, &trial->err),
                     CAIRN_INVALID_ARGUMENT);
    assert_contains(trial->err.message, "an empty directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(a_row_that_nobody_reads_is_found_by_the_scrub_and_repaired, 3),
        EXAMPLE(the_older_image_serves_if_the_newest_is_damaged_too),
        EXAMPLE(with_no_sound_source_it_refuses_to_start_and_keeps_the_store),
        EXAMPLE(a_store_is_not_rebuilt_over_and_over),
        PROPERTY(the_scrub_replaces_a_damaged_segment_before_a_rebuild_needs_it, 8),
        EXAMPLE(a_subscription_holds_no_segment_that_has_been_given_up),
        EXAMPLE(a_node_whose_install_has_failed_serves_nobody),
        PROPERTY(the_scrub_replaces_a_damaged_image, 2),
        EXAMPLE(the_scrub_writes_lost_records_again),
        EXAMPLE(a_digest_request_counts_the_files_that_it_finds_damaged),
        EXAMPLE(damage_that_a_start_finds_in_the_last_segment_is_met_only_once),
        EXAMPLE(evidence_does_not_reach_through_a_link),
        EXAMPLE(a_scrub_of_sound_files_finds_nothing),
        EXAMPLE(a_directory_that_is_not_a_nodes_is_never_set_aside),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
