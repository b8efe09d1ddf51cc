/* A node against the model, through flushes, checkpoints, restarts and a lost store. */
#include <inttypes.h>

#include "server/namespace/tables.h"
#include "tests/server/model.h"
#include "tests/server/solo.h"

#define ROUNDS 60
#define MAX_BATCH 120

struct comparison {
    struct trial *trial;
    struct solo *solo;
    struct model model;
};

static void assert_agrees(struct trial *trial, const Pb__Request *request, Pb__Reply *expected,
                          Pb__Reply *actual)
{
    const char *message = "";

    expected->id = request->id;
    if (actual->result_case == PB__REPLY__RESULT_WRITTEN)
        actual->written->txid = 0;
    if (actual->result_case == PB__REPLY__RESULT_ERROR) {
        message = text_of(trial, actual->error->message);
        actual->error->message.len = 0;
    }
    if (!messages_equal(&expected->base, &actual->base))
        fail_msg("request %" PRIu64 ", %s: the model's reply (%s) is not the node's (%s) %s",
                 request->id, method_of(request->operation_case)->path,
                 code_name(reply_code(expected)), code_name(reply_code(actual)), message);
}

static Pb__Reply *compare(struct comparison *comparison, Pb__Request *request)
{
    Pb__Reply *reply = solo_call(comparison->solo, request);

    assert_agrees(comparison->trial, request, model_answer(&comparison->model, request), reply);
    return reply;
}

/* A batch that the model has answered. */
struct script {
    Pb__Batch *batch;
    Pb__Reply *expected[MAX_BATCH];
    size_t count;
};

static struct script make_script(struct model *model, Pb__Request *(*make)(struct model *model))
{
    struct trial *trial = model->trial;
    size_t count = 1 + roll(trial, one_in(trial, 2) ? 4 : MAX_BATCH);
    struct script script = {.batch = new_batch(trial, count)};

    model->user = model_random_user(model);
    script.batch->user = string_to_pb(model->user);
    for (size_t i = 0; i < count; i++) {
        batch_add(script.batch, make(model));
        script.expected[i] = model_answer(model, script.batch->requests[i]);
    }
    script.count = count;
    return script;
}

static void check_script(struct trial *trial, const struct script *script, Pb__Reply **replies)
{
    for (size_t i = 0; i < script->count; i++)
        assert_agrees(trial, script->batch->requests[i], script->expected[i], replies[i]);
}

/* The reads run while the writes are planned but not committed, so they must see none of them. */
static void compare_round(struct comparison *comparison)
{
    struct trial *trial = comparison->trial;
    struct solo *solo = comparison->solo;
    struct script reads = make_script(&comparison->model, model_random_read);
    struct script writes = make_script(&comparison->model, model_random_write);
    struct connection writer;

    connection_open(&writer, &solo->node);
    solo->holds_syncs = true;
    assert_ok(connection_send(&writer, writes.batch), &trial->err);
    check_script(trial, &reads, solo_send(solo, reads.batch));
    solo->holds_syncs = false;
    check_script(trial, &writes, solo_await(solo, &writer, writes.batch));
    connection_close(&writer);
}

static void compare_pages(struct comparison *comparison, const char *path)
{
    struct trial *trial = comparison->trial;

    for (const char *after = ""; after != NULL;) {
        const Pb__Listing *page = compare(comparison, list_request(trial, path, after, 3))->listing;

        after = page->more ? text_of(trial, page->entries[page->n_entries - 1]->name) : NULL;
    }
}

static void compare_every_inode(struct comparison *comparison)
{
    struct trial *trial = comparison->trial;
    struct model *model = &comparison->model;

    for (uint64_t id = model->root->stat.id; id <= model->last_id; id++) {
        const struct model_inode *inode = model_by_id(model, id);

        compare(comparison,
                stat_request(trial, trial_format(trial, "/.reserved/.inodes/%" PRIu64, id)));
        if (inode == NULL)
            continue;
        const char *path = trial_format(trial, "%s/", model_path(model, inode));
        compare(comparison, usage_request(trial, path));
        compare_pages(comparison, path);
    }
}

static void disturb(struct comparison *comparison)
{
    struct trial *trial = comparison->trial;
    struct solo *solo = comparison->solo;

    /* The wall clock steps back now and then. */
    comparison->model.now_ms = solo->node.host.wall_ms += roll(trial, 400) - 100;
    if (one_in(trial, 4))
        solo_idle(solo, roll(trial, 300));
    if (one_in(trial, 15))
        solo_do(solo, REQUEST(trial, CHECKPOINT));
    if (one_in(trial, 12))
        solo_restart(solo);
    if (one_in(trial, 25))
        solo_rebuild_store(solo);
}

static void assert_rows_add_up(struct comparison *comparison)
{
    Pb__Request *digest = REQUEST(comparison->trial, DIGEST);

    digest->digest->txid = node_readable_txid(comparison->solo->node.node);
    solo_do(comparison->solo, digest);
}

static void assert_deleting_leaves_only_the_root(struct comparison *comparison)
{
    struct model *model = &comparison->model;
    struct solo *solo = comparison->solo;

    while (model->root->children != NULL)
        compare(comparison, delete_request(comparison->trial,
                                           model_path(model, model->root->children), RECURSIVE));
    solo_idle(solo, 1000);
    compare(comparison, usage_request(comparison->trial, "/"));
    assert_int_equal(solo_count_rows(solo, TABLE_DETACHED), 0);
    assert_int_equal(solo_count_rows(solo, TABLE_ENTRIES), 1);
    assert_int_equal(solo_count_rows(solo, TABLE_LINKS), 1);
    assert_int_equal(solo_count_rows(solo, TABLE_DIRECTORIES), 1);
}

static void random_operations_agree_with_the_model(struct trial *trial)
{
    struct store_limits limits = {.overlay_bytes = 16 * KIB, .overlay_age_ms = 100};
    struct comparison comparison = {.trial = trial};

    limits.flush_pages = 2 + roll(trial, 40);
    comparison.solo = solo_open(trial, &limits);
    comparison.solo->config->checkpoint_log_bytes = 64 * KIB;
    model_init(&comparison.model, trial, ROOT_OWNER, comparison.solo->node.host.wall_ms);
    for (int round = 0; round < ROUNDS; round++) {
        compare_round(&comparison);
        disturb(&comparison);
    }
    compare_every_inode(&comparison);
    assert_rows_add_up(&comparison);
    assert_deleting_leaves_only_the_root(&comparison);
    assert_rows_add_up(&comparison);
    model_free(&comparison.model);
    solo_close(comparison.solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(random_operations_agree_with_the_model, 60),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
