/* What a transaction leaves behind, when it fails and when it does not. */
#include "tests/server/solo.h"

static struct solo *open_sample(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, create_request(trial, "/a/file", PARENTS));
    solo_do(solo, create_request(trial, "/b/file", PARENTS));
    return solo;
}

static void a_failed_transaction_names_its_step_and_changes_nothing(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Request *request = REQUEST(trial, TRANSACT);
    Pb__Request *find = PATH_REQUEST(trial, FIND, "/");

    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"));
    add_step(trial, request, mkdir_request(trial, "/new/deep", PARENTS));
    add_step(trial, request, rename_request(trial, "/a", "/new/deep/a", 0));
    add_step(trial, request, chmod_request(trial, "/new/deep/a", 0123));
    add_step(trial, request, set_xattr_request(trial, "/new/deep/a/file", "user.a", "b"));
    add_step(trial, request, delete_request(trial, "/b", RECURSIVE));
    add_step(trial, request, create_request(trial, "/a/other", 0));
    const Pb__Reply *before = solo_do(solo, find);
    uint64_t digest = solo_digest(solo);

    const Pb__Reply *reply = solo_call(solo, request);
    assert_refused(trial, reply, CAIRN_NOT_FOUND, "step 6: \"/a\" does not exist");
    assert_int_equal(reply->error->step, 6);
    assert_int_equal(solo_digest(solo), digest);
    assert_true(messages_equal(&solo_do(solo, find)->base, &before->base));
    assert_int_equal(solo_do(solo, REQUEST(trial, LIST_DELETED))->deleted_trees->n_trees, 0);

    request->transact->n_steps--;
    assert_int_equal(solo_do(solo, request)->written->txid, before->found->txid + 1);
    Pb__Request *digest_now = REQUEST(trial, DIGEST);
    digest_now->digest->txid = solo_txid(solo);
    digest = solo_digest(solo);
    solo_rebuild_store(solo);
    assert_int_equal(solo_do(solo, digest_now)->digest->digest, digest);
    solo_close(solo);
}

static void
undelete_takes_the_last_of_the_trees_that_one_edit_deleted_at_a_path(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Request *request = REQUEST(trial, TRANSACT);
    uint64_t older_id = solo_do(solo, stat_request(trial, "/a"))->inode->id;

    add_step(trial, request, delete_request(trial, "/b", RECURSIVE));
    add_step(trial, request, rename_request(trial, "/a", "/b", 0));
    add_step(trial, request, delete_request(trial, "/b", RECURSIVE));
    solo_do(solo, request);
    assert_int_equal(solo_do(solo, PATH_REQUEST(trial, UNDELETE, "/b"))->written->inode_id,
                     older_id);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_failed_transaction_names_its_step_and_changes_nothing),
        EXAMPLE(undelete_takes_the_last_of_the_trees_that_one_edit_deleted_at_a_path),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
