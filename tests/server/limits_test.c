/* Past each limit of ACLs, extended attributes, leases, searches, snapshots and transactions comes
 * an error that names it. namespace_test.c has those of paths. */
#include "tests/server/solo.h"

static struct solo *open_with_file(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, create_request(trial, "/file", 0));
    return solo;
}

static Pb__Request *name_users(struct trial *trial, bool is_default, int first, int count)
{
    Pb__Request *request = PATH_REQUEST(trial, SET_ACL, "/");

    request->set_acl->action = PB__SET_ACL_REQUEST__ACTION__MODIFY;
    for (int i = first; i < first + count; i++) {
        Pb__AclEntry *entry = APPEND(trial, request->set_acl, entries, acl_entry);

        entry->is_default = is_default;
        entry->type = PB__ACL_ENTRY__TYPE__USER;
        entry->name = string_to_pb(trial_format(trial, "%0255d", i));
    }
    return request;
}

/* The owner, the group, the mask and the others take four. */
static void an_acl_has_at_most_32_entries_of_each_kind(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);

    solo_do(solo, name_users(trial, false, 0, 28));
    solo_do(solo, name_users(trial, true, 0, 28));
    assert_call_refused(solo, name_users(trial, false, 28, 1), CAIRN_LIMIT_EXCEEDED,
                        "33 access entries or more; the limit is 32");
    assert_call_refused(solo, name_users(trial, true, 28, 32), CAIRN_LIMIT_EXCEEDED,
                        "default entries or more; the limit is 32");
    assert_call_refused(solo, name_users(trial, false, 28, 1000), CAIRN_LIMIT_EXCEEDED,
                        "access entries or more; the limit is 32");
    solo_do(solo, mkdir_request(trial, "/heir", 0));
    assert_int_equal(solo_do(solo, PATH_REQUEST(trial, GET_ACL, "/heir"))->acl->n_entries, 64);
    solo_close(solo);
}

static void the_differing_acls_along_a_written_path_have_at_most_1_mib(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    const Pb__Reply *reply;
    int depth = 0;

    /* Each ACL has about 7 KiB. */
    for (;; depth++) {
        const char *path = trial_repeat(trial, "/d", (size_t)depth + 1);
        Pb__Request *request = name_users(trial, false, depth, 28);

        reply = solo_call(solo, mkdir_request(trial, path, 0));
        if (reply_code(reply) != CAIRN_OK)
            break;
        request->set_acl->path = string_to_pb(path);
        solo_do(solo, request);
    }
    assert_refused(trial, reply, CAIRN_LIMIT_EXCEEDED, "differing ACLs; the limit is 1048576");
    assert_in_range(depth, 140, 150);
    solo_do(solo, stat_request(trial, trial_repeat(trial, "/d", (size_t)depth)));
    solo_close(solo);
}

static void an_extended_attribute_has_at_most_16384_bytes_and_255_in_its_name(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    const char *name = trial_format(trial, "user.%s", trial_repeat(trial, "n", 250));
    const char *value = trial_repeat(trial, "v", 16384 - 250 + 1);

    solo_do(solo, set_xattr_request(trial, "/file", name, value + 1));
    assert_call_refused(solo, set_xattr_request(trial, "/file", name, value), CAIRN_LIMIT_EXCEEDED,
                        "16385 bytes with its name; the limit is 16384");
    assert_call_refused(solo,
                        set_xattr_request(trial, "/file", trial_format(trial, "%sn", name), ""),
                        CAIRN_LIMIT_EXCEEDED, "name has 256 bytes; the limit is 255");
    solo_close(solo);
}

static void an_inode_has_at_most_32_extended_attributes(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);

    for (int i = 0; i < 32; i++)
        solo_do(solo, set_xattr_request(trial, "/file", trial_format(trial, "user.%d", i), ""));
    assert_call_refused(solo, set_xattr_request(trial, "/file", "user.32", ""),
                        CAIRN_LIMIT_EXCEEDED, "another extended attribute; the limit is 32");
    solo_do(solo, set_xattr_request(trial, "/file", "user.31", "replaced"));
    assert_int_equal(solo_do(solo, PATH_REQUEST(trial, GET_XATTRS, "/file"))->xattrs->n_xattrs, 32);
    solo_close(solo);
}

static void a_holder_has_1_to_200_bytes(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__Request *request = PATH_REQUEST(trial, APPEND, "/file");

    assert_call_refused(solo, request, CAIRN_INVALID_ARGUMENT, "needs a holder");
    request->append->holder = string_to_pb(trial_repeat(trial, "h", 201));
    assert_call_refused(solo, request, CAIRN_LIMIT_EXCEEDED,
                        "holder's name has 201 bytes; the limit is 200");
    request->append->holder.len--;
    /* The longest user and holder share one key. */
    solo_do(solo, chmod_request(trial, "/file", 0666));
    solo_do_as(solo, trial_repeat(trial, "u", 255), request);
    solo_close(solo);
}

static void a_pattern_has_at_most_1024_bytes(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__Request *request = PATH_REQUEST(trial, FIND, "/");

    request->find->name = string_to_pb(trial_repeat(trial, "*", 1025));
    assert_call_refused(solo, request, CAIRN_LIMIT_EXCEEDED,
                        "pattern has 1025 bytes; the limit is 1024");
    request->find->name.len--;
    assert_int_equal(solo_do(solo, request)->found->n_inodes, 2);
    solo_close(solo);
}

static void a_snapshot_name_has_at_most_255_bytes(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    const char *name = trial_repeat(trial, "s", 256);

    assert_call_refused(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", name),
                        CAIRN_NAME_TOO_LONG, "has 256 bytes; the limit is 255");
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", name + 1));
    solo_do(solo, stat_request(trial, trial_format(trial, "/.snapshot/%s/file", name + 1)));
    solo_close(solo);
}

static Pb__Request *numbered_snapshot(struct trial *trial, size_t number)
{
    return SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", trial_format(trial, "%05zu", number));
}

static void take_snapshots(struct solo *solo, size_t count)
{
    for (size_t taken = 0; taken < count;) {
        Pb__Batch *batch = new_batch(solo->trial, BATCH_MAX_REQUESTS);

        while (taken < count && batch->n_requests < BATCH_MAX_REQUESTS)
            batch_add(batch, numbered_snapshot(solo->trial, taken++));
        assert_int_equal(reply_code(solo_send(solo, batch)[batch->n_requests - 1]), CAIRN_OK);
    }
}

static void a_directory_has_at_most_65536_snapshots(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);

    take_snapshots(solo, 65536);
    assert_call_refused(solo, numbered_snapshot(trial, 65536), CAIRN_LIMIT_EXCEEDED,
                        "another snapshot; the limit is 65536");
    solo_do(solo, SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/", "00007"));
    solo_do(solo, numbered_snapshot(trial, 65536));
    solo_close(solo);
}

static void a_page_has_at_most_1000_snapshots_and_the_next_has_the_rest(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__Request *request = PATH_REQUEST(trial, LIST_SNAPSHOTS, "/");

    take_snapshots(solo, 2000);
    for (size_t first = 0; first < 2000; first += 1000) {
        const Pb__Snapshots *page = solo_do(solo, request)->snapshots;

        assert_int_equal(page->n_snapshots, 1000);
        assert_int_equal(page->more, first == 0);
        for (size_t i = 0; i < page->n_snapshots; i++)
            assert_string_equal(text_of(trial, page->snapshots[i]->name),
                                trial_format(trial, "%05zu", first + i));
        request->list_snapshots->start_after = page->snapshots[999]->name;
    }
    solo_close(solo);
}

static void a_transaction_has_at_most_10000_steps(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__Request *request = REQUEST(trial, TRANSACT);

    for (int i = 0; i < 10001; i++)
        add_step(trial, request, mkdir_request(trial, trial_format(trial, "/%d", i), 0));
    assert_call_refused(solo, request, CAIRN_LIMIT_EXCEEDED, "10001 steps; the limit is 10000");
    request->transact->n_steps--;
    solo_do(solo, request);
    solo_restart(solo);
    assert_int_equal(solo_do(solo, usage_request(trial, "/"))->totals->directories, 10001);
    solo_close(solo);
}

/* Each small step logs the file's long content reference. */
static void a_transaction_makes_at_most_4_mib_of_log(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__Request *create = create_request(trial, "/file", OVERWRITE);
    Pb__Request *request = REQUEST(trial, TRANSACT);

    create->create->content = string_to_pb(trial_repeat(trial, "c", 4096));
    solo_do(solo, create);
    uint64_t digest = solo_digest(solo);
    for (uint32_t i = 0; i < 2000; i++)
        add_step(trial, request, chmod_request(trial, "/file", i));
    const Pb__Reply *reply = solo_call(solo, request);
    assert_refused(trial, reply, CAIRN_LIMIT_EXCEEDED, "bytes of log; the limit is 4194304");
    assert_int_equal(solo_digest(solo), digest);

    request->transact->n_steps = reply->error->step - 1;
    solo_do(solo, request);
    solo_rebuild_store(solo);
    assert_int_equal(solo_do(solo, stat_request(trial, "/file"))->inode->mode,
                     reply->error->step - 2);
    solo_close(solo);
}

static void a_transaction_passes_through_at_most_400000_directories(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    const char *path = trial_repeat(trial, "/d", 1000);
    Pb__Request *request = REQUEST(trial, TRANSACT);

    for (int i = 0; i < 401; i++)
        add_step(trial, request, mkdir_request(trial, path, PARENTS));
    assert_call_refused(solo, request, CAIRN_LIMIT_EXCEEDED,
                        "step 401: the transaction passes through too many directories and "
                        "entries; the limit is 400000");
    request->transact->n_steps--;
    solo_do(solo, request);
    solo_close(solo);
}

/* Each small step has half a MiB of extended attributes copied for the snapshot. */
static void a_transaction_writes_at_most_32_mib_of_rows(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    const char *value = trial_repeat(trial, "v", 16000);
    Pb__Request *request = REQUEST(trial, TRANSACT);

    for (int file = 0; file < 70; file++) {
        const char *path = trial_format(trial, "/%d", file);
        Pb__Request *make = REQUEST(trial, TRANSACT);

        add_step(trial, make, create_request(trial, path, 0));
        for (int i = 0; i < 32; i++)
            add_step(trial, make,
                     set_xattr_request(trial, path, trial_format(trial, "user.%d", i), value));
        solo_do(solo, make);
        add_step(trial, request, delete_request(trial, path, 0));
    }
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"));
    const Pb__Reply *reply = solo_call(solo, request);
    assert_refused(trial, reply, CAIRN_LIMIT_EXCEEDED, "bytes of rows; the limit is 33554432");
    assert_in_range(reply->error->step, 60, 66);
    solo_do(solo, stat_request(trial, "/0"));

    request->transact->n_steps = reply->error->step - 1;
    solo_do(solo, request);
    solo_close(solo);
}

static void a_transaction_deletes_at_most_100_trees_that_are_checked_in_slices(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__Request *request = REQUEST(trial, TRANSACT);

    solo_do(solo, chmod_request(trial, "/", 0777));
    for (int tree = 0; tree < 101; tree++) {
        Pb__Request *make = REQUEST(trial, TRANSACT);

        for (int i = 0; i < 610; i++)
            add_step(trial, make,
                     mkdir_request(trial, trial_format(trial, "/%d/%d", tree, i), PARENTS));
        solo_do_as(solo, "alice", make);
        add_step(trial, request,
                 delete_request(trial, trial_format(trial, "/%d", tree), RECURSIVE));
    }
    assert_refused(trial, solo_call_as(solo, "alice", request), CAIRN_LIMIT_EXCEEDED,
                   "deletes too many large trees; the limit is 100");
    request->transact->n_steps--;
    solo_do_as(solo, "alice", request);
    assert_int_equal(solo_do(solo, stat_request(trial, "/"))->inode->children, 2);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(an_acl_has_at_most_32_entries_of_each_kind),
        EXAMPLE(the_differing_acls_along_a_written_path_have_at_most_1_mib),
        EXAMPLE(an_extended_attribute_has_at_most_16384_bytes_and_255_in_its_name),
        EXAMPLE(an_inode_has_at_most_32_extended_attributes),
        EXAMPLE(a_holder_has_1_to_200_bytes),
        EXAMPLE(a_pattern_has_at_most_1024_bytes),
        EXAMPLE(a_snapshot_name_has_at_most_255_bytes),
        EXAMPLE(a_directory_has_at_most_65536_snapshots),
        EXAMPLE(a_page_has_at_most_1000_snapshots_and_the_next_has_the_rest),
        EXAMPLE(a_transaction_has_at_most_10000_steps),
        EXAMPLE(a_transaction_makes_at_most_4_mib_of_log),
        EXAMPLE(a_transaction_passes_through_at_most_400000_directories),
        EXAMPLE(a_transaction_writes_at_most_32_mib_of_rows),
        EXAMPLE(a_transaction_deletes_at_most_100_trees_that_are_checked_in_slices),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
