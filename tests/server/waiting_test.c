/* Nothing waits without bound, and nothing that fails is tried again without pause. */
#include "tests/server/solo.h"
#include "tests/support/scratch.h"

static void a_request_that_is_past_its_deadline_does_not_run(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Batch *batch = batch_of(trial, mkdir_request(trial, "/late", 0));

    assert_ok(connection_send(&solo->connection, batch), &trial->err);
    solo->connection.caller.queue->deadline_ms = solo->node.host.now_ms;
    assert_refused(trial, *solo_await(solo, &solo->connection, batch), CAIRN_UNAVAILABLE,
                   "deadline passed before it ran");
    assert_call_refused(solo, stat_request(trial, "/late"), CAIRN_NOT_FOUND, "does not exist");
    solo_close(solo);
}

static void at_most_256_admin_requests_wait_for_a_txid_and_not_for_ever(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Batch *batch = new_batch(trial, 258);

    while (batch->n_requests < 257) {
        Pb__Request *request = REQUEST(trial, CHECKPOINT);

        request->checkpoint->min_txid = 1000;
        batch_add(batch, request);
    }
    batch_add(batch, REQUEST(trial, STATUS));
    Pb__Reply **replies = solo_send(solo, batch);
    assert_refused(trial, replies[255], CAIRN_WRONG_STATE, "has not caught up with txid 1000");
    assert_refused(trial, replies[256], CAIRN_UNAVAILABLE, "256 admin requests are already");
    assert_int_equal(reply_code(replies[257]), CAIRN_OK);
    solo_close(solo);
}

static void a_checkpoint_that_fails_is_tried_again_only_after_a_pause(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    const struct node *node = solo->node.node;
    const char *images = trial_path(trial, "n1/images");

    solo_do(solo, mkdir_request(trial, "/a", 0));
    scratch_destroy(must_strdup(images));
    solo->node.host.wall_ms += solo->config->checkpoint_period_ms;
    solo_idle(solo, 10000);
    assert_int_equal(node->checkpointer.failure_count, 4); /* After 0, 1, 3 and 7 s. */
    assert_call_refused(solo, REQUEST(trial, CHECKPOINT), CAIRN_IO, images);

    assert_ok(path_make_directory(images, &trial->err), &trial->err);
    solo_idle(solo, 31000);
    assert_int_equal(node->storage.images.newest.mark.position.txid, solo_txid(solo));
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_request_that_is_past_its_deadline_does_not_run),
        EXAMPLE(at_most_256_admin_requests_wait_for_a_txid_and_not_for_ever),
        EXAMPLE(a_checkpoint_that_fails_is_tried_again_only_after_a_pause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
