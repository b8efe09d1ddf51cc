/* Applying the log: all of it, as the active did, and nothing that is not understood. */
#include "server/namespace/leases.h"
#include "server/namespace/xattrs.h"
#include "tests/server/solo.h"

static void a_new_active_serves_only_once_it_has_applied_its_whole_log(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    const char *value = trial_repeat(trial, "v", 16000);

    /* Enough for many turns of applying. */
    for (int i = 0; i < 100; i++)
        solo_do(solo, set_xattr_request(trial, "/", "user.a", value));
    uint64_t txid = solo_do(solo, mkdir_request(trial, "/last", 0))->written->txid;
    solo_rebuild_store(solo);
    assert_true(solo_txid(solo) > txid);
    solo_do(solo, stat_request(trial, "/last"));
    solo_close(solo);
}

/* While nothing commits, edits of different times gather in one batch of the log. */
static void write_many_kinds_of_edit(struct solo *solo)
{
    struct trial *trial = solo->trial;
    const char *name = trial_repeat(trial, "n", NAME_MAX_SIZE);
    const char *file = trial_format(trial, "/a/%s", name);
    Pb__Request *open = create_request(trial, file, PARENTS);
    Pb__Request *renew = REQUEST(trial, RENEW_LEASE);
    Pb__Request *rename_snapshot = SNAPSHOT_REQUEST(trial, RENAME_SNAPSHOT, "/", "s");
    Pb__Request *requests[] = {
        REQUEST(trial, OPEN_SESSION),
        mkdir_request(trial, "/b/c", PARENTS),
        open,
        renew,
        set_xattr_request(trial, file, "user.a", trial_repeat(trial, "v", XATTR_MAX_SIZE - 6)),
        PATH_REQUEST(trial, ALLOW_SNAPSHOTS, "/a"),
        SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"),
        rename_snapshot,
        rename_request(trial, "/b/c", "/c", 0),
        delete_request(trial, "/b", RECURSIVE),
        delete_request(trial, "/c", RECURSIVE),
        PATH_REQUEST(trial, UNDELETE, "/c"),
    };
    Pb__Batch *batch = new_batch(trial, COUNT_OF(requests));

    open->create->holder = string_to_pb(trial_repeat(trial, "h", HOLDER_MAX_SIZE));
    renew->renew_lease->holder = open->create->holder;
    rename_snapshot->rename_snapshot->new_name = string_to_pb(name);
    solo->holds_syncs = true;
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        Pb__Batch *alone = batch_of(trial, requests[i]);

        batch_add(batch, requests[i]);
        assert_ok(connection_send(&solo->connection, alone), &trial->err);
        solo->node.host.wall_ms += 7;
        solo_idle(solo, 1);
    }
    solo->holds_syncs = false;
    Pb__Reply **replies = solo_await(solo, &solo->connection, batch);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_int_equal(reply_code(replies[i]), CAIRN_OK);
}

static void replay_at_another_time_with_other_settings_makes_the_same_rows(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    uint64_t replayed;

    write_many_kinds_of_edit(solo);
    uint64_t txid = solo_txid(solo);
    uint64_t digest = solo_digest(solo);
    solo->node.host.wall_ms += 123456;
    solo->config->undelete_window_ms *= 2;
    strcpy(solo->config->superuser_group, "others");
    solo_rebuild_store(solo);
    assert_true(store_digest_at(solo->node.node->storage.store, txid, &replayed));
    assert_int_equal(replayed, digest);
    solo_close(solo);
}

/* An empty node takes a committed batch from an active of a later release. */
static void assert_stops_at(struct trial *trial, uint32_t kind, struct bytes payload)
{
    static const uuid_t id = {1};
    struct batch batch = {.kind = kind, .position = {.txid = 1, .epoch = 1}, .payload = payload};
    Peer__Message message = PEER__MESSAGE__INIT;
    Peer__Append append = PEER__APPEND__INIT;
    struct buffer encoded = {0};
    struct test_node standby;

    batch_encode(&batch, &encoded);
    append.batches = to_pb(batch.encoded);
    append.commit_txid = 1;
    message.cluster_id = message.directory_id = to_pb(bytes_of(id, sizeof id));
    message.epoch = 1;
    message.body_case = PEER__MESSAGE__BODY_APPEND;
    message.append = &append;
    test_node_init(&standby, trial, test_config(trial, 3), 1);
    test_node_start(&standby);
    node_receive(standby.node, 0, &message);
    buffer_free(&encoded);
    node_begin_turn(standby.node);

    const struct cairn_error *fault = &standby.host.host.fault;
    assert_int_equal(fault->code, CAIRN_UNSUPPORTED);
    assert_contains(fault->message, "the batch that ends at txid 1");
    assert_int_equal(node_readable_txid(standby.node), 0);
    test_node_crash(&standby);
}

static void assert_stops_at_change(struct trial *trial, Edit__Change *change)
{
    ProtobufCBinaryData user = {0};
    Edit__Batch edits = EDIT__BATCH__INIT;
    struct buffer payload = {0};

    edits.users = &user;
    edits.changes = &change;
    edits.n_users = edits.n_changes = 1;
    message_pack(&payload, &edits.base);
    assert_stops_at(trial, BATCH_EDITS, buffer_bytes(&payload));
    buffer_free(&payload);
}

static void a_node_stops_at_a_batch_of_an_unknown_kind(struct trial *trial)
{
    assert_stops_at(trial, 99, bytes_of(NULL, 0));
}

static void a_node_stops_at_a_change_of_an_unknown_kind(struct trial *trial)
{
    Edit__Change change = EDIT__CHANGE__INIT;

    change.kind = (Edit__Kind)99;
    assert_stops_at_change(trial, &change);
}

static void a_node_stops_at_a_change_with_an_unknown_field(struct trial *trial)
{
    ProtobufCMessageUnknownField field = {.tag = 99, .len = 1, .data = &(uint8_t){1}};
    Edit__Reclaim reclaim = EDIT__RECLAIM__INIT;
    Edit__Change change = EDIT__CHANGE__INIT;

    reclaim.base.unknown_fields = &field;
    reclaim.base.n_unknown_fields = 1;
    change.kind = EDIT__KIND__RECLAIM;
    change.reclaim = &reclaim;
    assert_stops_at_change(trial, &change);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_new_active_serves_only_once_it_has_applied_its_whole_log),
        EXAMPLE(replay_at_another_time_with_other_settings_makes_the_same_rows),
        EXAMPLE(a_node_stops_at_a_batch_of_an_unknown_kind),
        EXAMPLE(a_node_stops_at_a_change_of_an_unknown_kind),
        EXAMPLE(a_node_stops_at_a_change_with_an_unknown_field),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
