/* No answer shows a user what they may not see. */
#include "tests/server/solo.h"

#define SECRET_ID "/.reserved/.inodes/16388"

/* /home is Bob's. /home/vault is not, and holds the directory "secret". */
static struct solo *open_sample(struct trial *trial, uint32_t vault_mode)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Request *allow = PATH_REQUEST(trial, ALLOW_SNAPSHOTS, "/home");

    solo_do(solo, chmod_request(trial, "/", 0777));
    solo_do_as(solo, "bob", mkdir_request(trial, "/home", 0));
    solo_do(solo, mkdir_request(trial, "/home/vault", 0));
    solo_do(solo, chmod_request(trial, "/home/vault", vault_mode));
    solo_do(solo, mkdir_request(trial, "/home/vault/secret", 0));
    allow->allow_snapshots->allow = true;
    solo_do(solo, allow);
    return solo;
}

static void assert_silent(struct solo *solo, Pb__Request *request, enum cairn_code code)
{
    const Pb__Reply *reply = solo_call_as(solo, "bob", request);
    const char *text = message_text(solo->trial, &reply->base);

    assert_string_equal(code_name(reply_code(reply)), code_name(code));
    if (strstr(text, "secret") != NULL)
        fail_msg("%s gave away a name:%s", method_of(request->operation_case)->path, text);
}

static void a_directory_that_cannot_be_listed_gives_away_no_name(struct trial *trial)
{
    struct solo *solo = open_sample(trial, 0733);

    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/home", "s"));
    solo_do(solo, create_request(trial, "/home/vault/secret/secret", 0));
    assert_silent(solo, list_request(trial, "/home/vault", "", 0), CAIRN_DENIED);
    assert_silent(solo, list_request(trial, "/home/.snapshot/s/vault", "", 0), CAIRN_DENIED);
    assert_silent(solo, usage_request(trial, "/"), CAIRN_DENIED);
    assert_silent(solo, usage_request(trial, "/home/.snapshot/s"), CAIRN_DENIED);
    assert_silent(solo, PATH_REQUEST(trial, FIND, "/"), CAIRN_OK);
    assert_silent(solo, PATH_REQUEST(trial, FIND, "/home/.snapshot/s"), CAIRN_OK);
    assert_silent(solo, SNAPSHOT_REQUEST(trial, DIFF_SNAPSHOTS, "/home", "s"), CAIRN_DENIED);
    assert_silent(solo, PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/home/.snapshot/s"), CAIRN_DENIED);
    assert_silent(solo, delete_request(trial, "/home/vault", RECURSIVE), CAIRN_DENIED);
    assert_silent(solo, PATH_REQUEST(trial, FIND, SECRET_ID), CAIRN_NOT_FOUND);
    assert_silent(solo, create_request(trial, SECRET_ID "/new", 0), CAIRN_NOT_FOUND);
    solo_do(solo, delete_request(trial, "/home/vault/secret", RECURSIVE));
    assert_silent(solo, REQUEST(trial, LIST_DELETED), CAIRN_OK);
    solo_close(solo);
}

static void a_directory_that_cannot_be_listed_gives_away_no_count(struct trial *trial)
{
    struct solo *solo = open_sample(trial, 0711);
    const Pb__Found *found = solo_do_as(solo, "bob", PATH_REQUEST(trial, FIND, "/home"))->found;

    assert_int_equal(found->scanned, 2);
    assert_int_equal(found->inodes[1]->children, 0);
    assert_int_equal(found->n_denied, 1);
    assert_string_equal(text_of(trial, found->denied[0]), "/home/vault");
    assert_int_equal(solo_do_as(solo, "bob", stat_request(trial, "/home/vault"))->inode->children,
                     0);
    assert_int_equal(
        solo_do_as(solo, "bob", list_request(trial, "/home", "", 0))->listing->entries[0]->children,
        0);
    assert_int_equal(solo_do(solo, stat_request(trial, "/home/vault"))->inode->children, 1);
    solo_close(solo);
}

/* Asks each operation that takes a path, and a condition. */
static const char *ask_everything(struct solo *solo, const char *path)
{
    struct trial *trial = solo->trial;
    Pb__Request *transact = REQUEST(trial, TRANSACT);
    Pb__Condition *absent = new_message(trial, &pb__condition__descriptor);

    absent->path = string_to_pb(path);
    absent->test = PB__CONDITION__TEST__ABSENT;
    *PUSH(trial, transact->transact, steps) = condition_step(trial, absent);
    const char *replies = message_text(trial, &solo_call_as(solo, "bob", transact)->base);
    for (const struct method *method = methods; method < methods + method_count; method++) {
        if (protobuf_c_message_descriptor_get_field_by_name(method_request_type(method), "path") ==
            NULL)
            continue;
        const Pb__Reply *reply =
            solo_call_as(solo, "bob", path_request(trial, method->operation, path));
        replies = trial_format(trial, "%s\n%s", replies, message_text(trial, &reply->base));
    }
    return replies;
}

static void errors_do_not_tell_whether_a_hidden_path_or_id_exists(struct trial *trial)
{
    struct solo *solo = open_sample(trial, 0700);
    const char *by_path = ask_everything(solo, "/home/vault/secret");
    const char *by_id = ask_everything(solo, SECRET_ID);

    assert_contains(by_path, "needs x on \"/home/vault\"");
    solo_do(solo, delete_request(trial, SECRET_ID, RECURSIVE));
    assert_string_equal(ask_everything(solo, "/home/vault/secret"), by_path);
    assert_string_equal(ask_everything(solo, SECRET_ID), by_id);
    solo_close(solo);
}

static void a_writer_does_not_learn_where_its_file_has_been_moved(struct trial *trial)
{
    struct solo *solo = open_sample(trial, 0711);
    Pb__Request *create = create_request(trial, "/home/file", 0);
    Pb__Request *limit = PATH_REQUEST(trial, SET_QUOTA, "/home/vault/secret");
    Pb__Request *close = REQUEST(trial, CLOSE);

    create->create->holder = string_to_pb("h");
    const Pb__Written *lease = solo_do_as(solo, "bob", create)->written;
    limit->set_quota->quota = new_message(trial, &pb__quota__descriptor);
    SET_OPTIONAL(limit->set_quota->quota, bytes, 10);
    solo_do(solo, limit);
    solo_do(solo, rename_request(trial, "/home/file", "/home/vault/secret/file", 0));

    close->close->inode_id = lease->inode_id;
    close->close->lease_txid = lease->txid;
    close->close->length = 11;
    assert_silent(solo, close, CAIRN_QUOTA_EXCEEDED);
    close->close->length = 10;
    assert_silent(solo, close, CAIRN_OK);
    solo_close(solo);
}

static void an_owner_cannot_undo_a_trusted_attribute_by_restoring(struct trial *trial)
{
    struct solo *solo = open_sample(trial, 0755);
    Pb__Request *restore = PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/home/.snapshot/s/file");

    solo_do_as(solo, "bob", create_request(trial, "/home/file", 0));
    solo_do_as(solo, "bob", SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/home", "s"));
    solo_do(solo, set_xattr_request(trial, "/home/file", "trusted.secret", "secret"));
    assert_silent(solo, restore, CAIRN_DENIED);
    assert_int_equal(solo_do(solo, PATH_REQUEST(trial, GET_XATTRS, "/home/file"))->xattrs->n_xattrs,
                     1);
    solo_do(solo, restore);
    assert_int_equal(solo_do(solo, PATH_REQUEST(trial, GET_XATTRS, "/home/file"))->xattrs->n_xattrs,
                     0);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_directory_that_cannot_be_listed_gives_away_no_name),
        EXAMPLE(a_directory_that_cannot_be_listed_gives_away_no_count),
        EXAMPLE(errors_do_not_tell_whether_a_hidden_path_or_id_exists),
        EXAMPLE(a_writer_does_not_learn_where_its_file_has_been_moved),
        EXAMPLE(an_owner_cannot_undo_a_trusted_attribute_by_restoring),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
