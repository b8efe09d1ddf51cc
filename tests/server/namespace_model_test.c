/* A node against the model, through flushes, checkpoints, restarts and a lost store.
 *
 * CAIRN_TEST_SCALE=20 makes it 1,000,000 random operations. */
#include <inttypes.h>
#include <stdio.h>

#include "server/namespace/tables.h"
#include "tests/server/audience.h"
#include "tests/server/model/model.h"

#define SEEDS 10
#define OPERATIONS_PER_SEED 5000
#define MAX_BATCH 40
#define WIDE_ENTRIES 48
#define UPKEEP_MS 600 /* Enough to expire a tree and then reclaim it, each after a rest. */
#define OPERATION_SLOTS (PB__REQUEST__OPERATION_DIFF_SNAPSHOTS + 1)

/* Of the random requests of all seeds. */
struct tally {
    uint64_t operations, rounds, names;
    uint64_t granted[OPERATION_SLOTS], refused[OPERATION_SLOTS];
    uint64_t codes[CAIRN_CONDITION_FAILED + 1];
    uint64_t differences[PB__DIFFERENCE__KIND__RENAMED + 1];
};

struct match {
    struct trial *trial;
    struct solo *solo;
    struct model model;
    uint64_t known_txid;
    struct tally *tally;
};

static int find_groups(struct host *host, const char *name, struct buffer *groups,
                       struct cairn_error *err)
{
    (void)host;
    (void)err;
    for (const struct model_user *user = model_users; user < model_users + COUNT_OF(model_users);
         user++)
        for (size_t i = 0; is_same(user->name, name) && i < COUNT_OF(user->groups); i++)
            if (user->groups[i] != NULL)
                buffer_append(groups, bytes_of(user->groups[i], strlen(user->groups[i]) + 1));
    return 0;
}

/* One reply */

static void assert_soonest_first(const Pb__DeletedTrees *page)
{
    for (size_t i = 1; i < page->n_trees; i++)
        assert_true(page->trees[i - 1]->expires_ms <= page->trees[i]->expires_ms);
}

/* Copies what the model leaves open into its reply, if the node's choice is one of the right ones.
 */
static void concede(const struct model *model, Pb__Reply *expected, const Pb__Reply *actual)
{
    if (model->other_code != CAIRN_OK && reply_code(actual) == model->other_code)
        *expected = *actual;
    expected->id = actual->id;
    if (expected->result_case != actual->result_case)
        return;
    switch (actual->result_case) {
    case PB__REPLY__RESULT_ERROR:
        expected->error->message = actual->error->message;
        expected->error->reason = actual->error->reason;
        break;
    case PB__REPLY__RESULT_WRITTEN:
        expected->written->txid = actual->written->txid;
        break;
    case PB__REPLY__RESULT_INODE:
        expected->inode->txid = MIN(MAX(actual->inode->txid, model->stat_stamp.first_txid),
                                    model->stat_stamp.last_txid);
        break;
    case PB__REPLY__RESULT_LISTING:
        expected->listing->more |= model->may_promise_more && actual->listing->more;
        break;
    case PB__REPLY__RESULT_FOUND:
        expected->found->txid = actual->found->txid;
        break;
    case PB__REPLY__RESULT_DIFFERENCES:
        expected->differences->txid = actual->differences->txid;
        break;
    case PB__REPLY__RESULT_DELETED_TREES:
        assert_soonest_first(actual->deleted_trees);
        break;
    default:
        break;
    }
}

static void assert_agrees(struct model *model, const Pb__Request *request, Pb__Reply *actual)
{
    struct trial *trial = model->trial;
    Pb__Reply *expected = model_answer(model, request);

    concede(model, expected, actual);
    model_sort_reply(expected);
    model_sort_reply(actual);
    if (messages_equal(&expected->base, &actual->base))
        return;
    fprintf(stderr, "%s asked:%s\nThe model says:%s\nThe node says:%s\n", model->user->name,
            message_text(trial, &request->base), message_text(trial, &expected->base),
            message_text(trial, &actual->base));
    fail_msg("the model's reply is not the node's");
}

static void count(struct tally *tally, const Pb__Request *request, const Pb__Reply *reply)
{
    tally->operations++;
    tally->codes[reply_code(reply)]++;
    (reply_code(reply) == CAIRN_OK ? tally->granted : tally->refused)[request->operation_case]++;
    if (reply->result_case == PB__REPLY__RESULT_DIFFERENCES)
        for (size_t i = 0; i < reply->differences->n_differences; i++)
            tally->differences[reply->differences->differences[i]->kind]++;
}

/* Rounds */

static bool is_restore(const Pb__Request *request)
{
    return request->operation_case == PB__REQUEST__OPERATION_RESTORE_SNAPSHOT;
}

/* The model takes each write's txid from the node. A refused restore may have made edits too. */
static void learn_txid(struct match *match, const Pb__Request *request, const Pb__Reply *reply)
{
    uint64_t next = match->known_txid + 1;
    struct stamp *stamp = &match->model.stamp;

    if (is_restore(request)) {
        match->known_txid = solo_txid(match->solo);
        *stamp = (struct stamp){next, match->known_txid};
    } else if (reply->result_case == PB__REPLY__RESULT_WRITTEN) {
        assert_true(reply->written->txid >= match->known_txid);
        match->known_txid = reply->written->txid;
        *stamp = (struct stamp){match->known_txid, match->known_txid};
    } else {
        *stamp = (struct stamp){next, next}; /* For the early steps of a refused transaction. */
    }
}

static Pb__Reply *compare(struct match *match, Pb__Request *request)
{
    Pb__Reply *reply = solo_call_as(match->solo, match->model.user->name, request);

    learn_txid(match, request, reply);
    assert_agrees(&match->model, request, reply);
    return reply;
}

struct script {
    const struct model_user *user;
    Pb__Batch *batch;
};

/* A restore ends its batch, so that the node's txid afterwards bounds its edits. */
static struct script make_script(struct model *model, Pb__Request *(*make)(struct model *model))
{
    struct trial *trial = model->trial;
    size_t count = 1 + roll(trial, one_in(trial, 2) ? 4 : MAX_BATCH);
    Pb__Batch *batch = new_batch(trial, count);

    model->user = &PICK(trial, model_users);
    batch->user = string_to_pb(model->user->name);
    do
        batch_add(batch, make(model));
    while (batch->n_requests < count && !is_restore(batch->requests[batch->n_requests - 1]));
    return (struct script){model->user, batch};
}

static void check_script(struct match *match, struct script script, Pb__Reply **replies)
{
    match->model.user = script.user;
    for (size_t i = 0; i < script.batch->n_requests; i++) {
        learn_txid(match, script.batch->requests[i], replies[i]);
        assert_agrees(&match->model, script.batch->requests[i], replies[i]);
        count(match->tally, script.batch->requests[i], replies[i]);
    }
}

/* The reads run while the writes are planned but not committed, so they must see none of them. */
static void compare_round(struct match *match)
{
    struct solo *solo = match->solo;
    struct script reads = make_script(&match->model, model_random_read);
    struct script writes = make_script(&match->model, model_random_write);
    struct connection writer;

    connection_open(&writer, &solo->node);
    solo->holds_syncs = true;
    assert_ok(connection_send(&writer, writes.batch), &match->trial->err);
    check_script(match, reads, solo_send(solo, reads.batch));
    solo->holds_syncs = false;
    check_script(match, writes, solo_await(solo, &writer, writes.batch));
    connection_close(&writer);
    match->tally->rounds++;
    match->tally->names += (uint64_t)model_weigh(match->model.root).names;
}

static void set_clock(struct match *match, uint64_t wall_ms)
{
    match->solo->node.host.wall_ms = wall_ms;
    if (model_set_clock(&match->model, wall_ms))
        solo_idle(match->solo, UPKEEP_MS);
}

/* A diff and a restore find the new entries of a wide directory in another way than a narrow one's.
 */
static void widen_a_directory(struct match *match)
{
    struct trial *trial = match->trial;
    struct model *model = &match->model;
    const char *directory = one_in(trial, 2) ? "" : "/a";

    model->user = model_users;
    for (int i = 0; i < WIDE_ENTRIES; i++)
        compare(match, create_request(trial, trial_format(trial, "%s/%d", directory, i), PARENTS));
}

static void disturb(struct match *match)
{
    struct trial *trial = match->trial;
    struct model *model = &match->model;
    struct solo *solo = match->solo;

    /* The wall clock steps back now and then, and often lands exactly on a limit. */
    set_clock(match, model->now_ms + 100 * roll(trial, 5) - 100);
    if (one_in(trial, 4))
        solo_idle(solo, roll(trial, 300));
    if (one_in(trial, 30))
        solo_do(solo, REQUEST(trial, CHECKPOINT));
    if (one_in(trial, 20)) {
        (one_in(trial, 3) ? solo_rebuild_store : solo_restart)(solo);
        model->started_ms = model->now_ms;
    }
}

/* The whole namespace, as the superuser sees it */

static void compare_tree(struct match *match, struct model_inode *top, const char *at)
{
    struct trial *trial = match->trial;

    compare(match, PATH_REQUEST(trial, FIND, trial_format(trial, "%s/", at)));
    FOR_EACH_INODE (top, inode) {
        const char *path = trial_format(trial, "%s%s/", at, model_path(&match->model, top, inode));

        compare(match, stat_request(trial, path));
        compare(match, usage_request(trial, path));
        compare(match, PATH_REQUEST(trial, GET_ACL, path));
        compare(match, PATH_REQUEST(trial, GET_XATTRS, path));
    }
}

typedef void snapshot_fn(struct match *match, const char *directory, const char *name,
                         struct model_inode *root);

static void for_each_snapshot(struct match *match, snapshot_fn *visit)
{
    struct model *model = &match->model;

    FOR_EACH_INODE (model->root, inode)
        for (size_t i = 0; i < COUNT_OF(inode->snapshots); i++)
            if (inode->snapshots[i].root != NULL)
                visit(match,
                      trial_format(model->trial, "%s/", model_path(model, model->root, inode)),
                      model_snapshot_names[i], inode->snapshots[i].root);
}

static void compare_snapshot(struct match *match, const char *directory, const char *name,
                             struct model_inode *root)
{
    compare_tree(match, root, trial_format(match->trial, "%s.snapshot/%s", directory, name));
    compare(match, SNAPSHOT_REQUEST(match->trial, DIFF_SNAPSHOTS, directory, name));
}

static void compare_everything(struct match *match)
{
    match->model.user = model_users;
    compare_tree(match, match->model.root, "");
    for_each_snapshot(match, compare_snapshot);
    solo_digest(match->solo);
}

static void delete_snapshot(struct match *match, const char *directory, const char *name,
                            struct model_inode *root)
{
    (void)root;
    compare(match, SNAPSHOT_REQUEST(match->trial, DELETE_SNAPSHOT, directory, name));
}

static void assert_deleting_leaves_only_the_root(struct match *match)
{
    struct trial *trial = match->trial;
    struct model *model = &match->model;
    struct solo *solo = match->solo;

    for_each_snapshot(match, delete_snapshot);
    while (model->root->children != NULL)
        compare(match, delete_request(trial, model_path(model, model->root, model->root->children),
                                      RECURSIVE));
    for (size_t i = 0; i < COUNT_OF(model_xattr_names); i++) {
        Pb__Request *request = PATH_REQUEST(trial, REMOVE_XATTR, "/");

        request->remove_xattr->name = string_to_pb(model_xattr_names[i]);
        compare(match, request);
    }
    set_clock(match, model->now_ms + 10 * solo->config->undelete_window_ms);
    solo_idle(solo, 2000);
    compare_everything(match);
    for (unsigned table = TABLE_CLUSTER + 1; table <= TABLE_TRASH_EXPIRY; table++) {
        bool has_root =
            table == TABLE_ENTRIES || table == TABLE_LINKS || table == TABLE_DIRECTORIES;

        if (table != TABLE_ACCESS && solo_count_rows(solo, table) != has_root)
            fail_msg("table %u has %zu rows", table, solo_count_rows(solo, table));
    }
}

/* The run */

static void assert_often(const struct tally *tally, const char *what, const char *verb,
                         uint64_t times)
{
    if (times < tally->operations / 2000)
        fail_msg("%s was %s only %" PRIu64 " times", what, verb, times);
}

static void assert_run_was_varied(const struct tally *tally)
{
    print_message("%" PRIu64 " random operations, %" PRIu64 " granted, on %" PRIu64
                  " names on average\n",
                  tally->operations, tally->codes[CAIRN_OK], tally->names / tally->rounds);
    assert_in_range(tally->names / tally->rounds, 40, 200);
    for (const struct method *method = methods; method->operation < PB__REQUEST__OPERATION_WATCH;
         method++) {
        if (method->operation >= PB__REQUEST__OPERATION_OPEN_SESSION &&
            method->operation <= PB__REQUEST__OPERATION_FAILOVER)
            continue;
        assert_often(tally, method->path, "granted", tally->granted[method->operation]);
        if (method->operation != PB__REQUEST__OPERATION_LIST_DELETED)
            assert_often(tally, method->path, "refused", tally->refused[method->operation]);
    }
    for (enum cairn_code code = CAIRN_OK; code <= CAIRN_CONDITION_FAILED; code++)
        if (code != CAIRN_NAME_TOO_LONG && code != CAIRN_LIMIT_EXCEEDED &&
            code != CAIRN_UNSUPPORTED && code != CAIRN_WRONG_STATE)
            assert_often(tally, code_name(code), "answered", tally->codes[code]);
    for (size_t kind = 1; kind < COUNT_OF(tally->differences); kind++)
        assert_often(tally, pb__difference__kind__descriptor.values[kind].name, "reported",
                     tally->differences[kind]);
}

static struct solo *open_node(struct trial *trial)
{
    struct store_limits limits = {.overlay_bytes = 16 * KIB, .overlay_age_ms = 100};

    limits.flush_pages = 2 + roll(trial, 40);
    struct solo *solo = solo_open(trial, &limits);
    solo->node.host.host.find_groups = find_groups;
    solo->config->checkpoint_log_bytes = 64 * KIB;
    solo->config->undelete_window_ms = 1500;
    solo->config->writer_soft_limit_ms = 600;
    solo->config->writer_hard_limit_ms = 1500;
    /* Upkeep begins anew, at the pace of these limits. */
    solo_restart(solo);
    return solo;
}

static void random_operations_agree_with_the_model(struct trial *trial)
{
    static struct tally tally;
    struct match match = {.trial = trial, .solo = open_node(trial), .tally = &tally};
    uint64_t end = tally.operations + OPERATIONS_PER_SEED;

    model_init(&match.model, trial, match.solo->config, match.solo->node.host.wall_ms,
               solo_txid(match.solo));
    compare(&match, chmod_request(trial, "/", 0777));
    while (tally.operations < end) {
        compare_round(&match);
        disturb(&match);
        if (one_in(trial, 150))
            widen_a_directory(&match);
        if (one_in(trial, 100))
            compare_everything(&match);
    }
    compare_everything(&match);
    assert_deleting_leaves_only_the_root(&match);
    solo_close(match.solo);
    if (trial->ends_full_run)
        assert_run_was_varied(&tally);
}

static const char *random_path(struct model *model)
{
    struct model_inode *chosen = model->root;
    uint64_t count = 0;

    FOR_EACH_INODE (model->root, inode)
        if ((inode->children != NULL || one_in(model->trial, 10)) && one_in(model->trial, ++count))
            chosen = inode;
    return chosen == model->root ? "/" : model_path(model, model->root, chosen);
}

static void readers_and_mirrors_of_random_operations_end_equal_to_their_source(struct trial *trial)
{
    const char *const users[] = {ROOT_OWNER, "alice", "bob", "zoë"};
    static struct rarities met;
    struct tally tally = {0};
    struct match match = {.trial = trial, .solo = open_node(trial), .tally = &tally};
    struct audience *audience = audience_open(match.solo, users, COUNT_OF(users), &met);

    model_init(&match.model, trial, match.solo->config, match.solo->node.host.wall_ms,
               solo_txid(match.solo));
    compare(&match, chmod_request(trial, "/", 0777));
    while (tally.operations < OPERATIONS_PER_SEED) {
        compare_round(&match);
        disturb(&match);
        audience_step(audience, random_path(&match.model));
        if (one_in(trial, 15))
            audience_check(audience);
    }
    audience_check(audience);
    audience_close(audience);
    solo_close(match.solo);
    if (trial->ends_full_run)
        assert_true(met.listings > 500 && met.unlisted_events > 100 && met.resumed_in_debt > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(random_operations_agree_with_the_model, SEEDS),
        PROPERTY(readers_and_mirrors_of_random_operations_end_equal_to_their_source, 2 * SEEDS),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
