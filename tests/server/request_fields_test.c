/* What protobuf-c lets through, or cannot tell apart, in the fields of a request. */
#include "tests/server/solo.h"

#define UNKNOWN 99

static struct solo *open_with_file(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, create_request(trial, "/file", 0));
    return solo;
}

/* Through the wire format, in which a plain field that is 0 is left out. */
static Pb__Reply *call_packed(struct solo *solo, const Pb__Request *request)
{
    struct buffer packed = {0};

    message_pack(&packed, &request->base);
    Pb__Request *received =
        message_unpack(&pb__request__descriptor, buffer_bytes(&packed), &solo->trial->arena);
    buffer_free(&packed);
    return solo_call(solo, received);
}

#define assert_invalid(solo, request, words) \
    assert_refused((solo)->trial, call_packed(solo, request), CAIRN_INVALID_ARGUMENT, words)

static Pb__Request *acl_request(struct trial *trial, Pb__AclEntry **entry)
{
    Pb__Request *request = PATH_REQUEST(trial, SET_ACL, "/file");

    request->set_acl->action = PB__SET_ACL_REQUEST__ACTION__MODIFY;
    *entry = APPEND(trial, request->set_acl, entries, acl_entry);
    (*entry)->type = PB__ACL_ENTRY__TYPE__USER;
    return request;
}

static Pb__Request *condition_request(struct trial *trial, Pb__Condition__Test test)
{
    Pb__Request *request = REQUEST(trial, TRANSACT);
    Pb__Condition *condition = new_message(trial, &pb__condition__descriptor);

    condition->path = string_to_pb("/file");
    condition->test = test;
    *PUSH(trial, request->transact, steps) = condition_step(trial, condition);
    return request;
}

static void an_attribute_of_0_is_set_and_one_that_is_left_out_is_kept(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__Attributes *times = new_message(trial, &pb__attributes__descriptor);

    SET_OPTIONAL(times, mtime_ms, 0);
    call_packed(solo, set_attributes_request(trial, "/file", times));
    const Pb__Inode *inode = solo_do(solo, stat_request(trial, "/file"))->inode;
    assert_int_equal(inode->mtime_ms, 0);
    assert_int_equal(inode->atime_ms, solo->node.host.wall_ms);
    assert_int_equal(inode->mode, 0644);
    call_packed(solo, chmod_request(trial, "/file", 0));
    assert_int_equal(solo_do(solo, stat_request(trial, "/file"))->inode->mode, 0);
    solo_close(solo);
}

static void a_bound_of_0_is_a_bound(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__Request *quota = PATH_REQUEST(trial, SET_QUOTA, "/");
    Pb__Request *create = create_request(trial, "/new", 0);
    Pb__Request *find = PATH_REQUEST(trial, FIND, "/");

    find->find->depth = new_message(trial, &pb__range__descriptor);
    assert_int_equal(call_packed(solo, find)->found->n_inodes, 2);
    SET_OPTIONAL(find->find->depth, max, 0);
    assert_int_equal(call_packed(solo, find)->found->n_inodes, 1);

    quota->set_quota->quota = new_message(trial, &pb__quota__descriptor);
    SET_OPTIONAL(quota->set_quota->quota, bytes, 0);
    call_packed(solo, quota);
    create->create->length = 1;
    assert_call_refused(solo, create, CAIRN_QUOTA_EXCEEDED, "bytes");

    assert_refused(trial,
                   call_packed(solo, condition_request(trial, PB__CONDITION__TEST__UNCHANGED)),
                   CAIRN_CONDITION_FAILED, "has changed since txid 0");
    solo_close(solo);
}

static void no_text_is_cut_short_at_a_nul_or_taken_if_it_is_not_utf8(struct trial *trial)
{
    const struct bytes texts[] = {bytes_of("user.a\0b", 8), bytes_of_string("user.\xc0\xaf")};
    struct solo *solo = open_with_file(trial);
    Pb__Attributes *attributes = new_message(trial, &pb__attributes__descriptor);
    Pb__AclEntry *entry;
    Pb__Request *acl = acl_request(trial, &entry);
    Pb__Request *chown = set_attributes_request(trial, "/file", attributes);
    Pb__Request *create = create_request(trial, "/new", 0);
    Pb__Request *link = symlink_request(trial, "/new", "", 0);
    Pb__Request *xattr = PATH_REQUEST(trial, SET_XATTR, "/file");
    Pb__Request *snapshot = PATH_REQUEST(trial, CREATE_SNAPSHOT, "/");
    Pb__Request *list = PATH_REQUEST(trial, LIST, "/");
    Pb__Request *find = PATH_REQUEST(trial, FIND, "/");
    const struct {
        const Pb__Request *request;
        ProtobufCBinaryData *field;
    } cases[] = {
        {acl, &entry->name},
        {chown, &attributes->owner},
        {chown, &attributes->group},
        {create, &create->create->content},
        {create, &create->create->holder},
        {link, &link->symlink->target},
        {xattr, &xattr->set_xattr->name},
        {snapshot, &snapshot->create_snapshot->name},
        {list, &list->list->start_after},
        {find, &find->find->name},
        {find, &find->find->owner},
        {find, &find->find->group},
    };
    uint64_t txid = solo_txid(solo);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t text = 0; text < COUNT_OF(texts); text++) {
            *cases[i].field = to_pb(texts[text]);
            assert_invalid(solo, cases[i].request, "is not UTF-8, or holds a NUL");
        }
        cases[i].field->len = 0;
    }
    assert_int_equal(solo_txid(solo), txid);
    solo_close(solo);
}

static void an_unknown_number_of_an_enum_is_refused(struct trial *trial)
{
    struct solo *solo = open_with_file(trial);
    Pb__AclEntry *entry;
    Pb__Request *acl = acl_request(trial, &entry);
    Pb__Request *find = PATH_REQUEST(trial, FIND, "/");
    Pb__Request *transaction = REQUEST(trial, TRANSACT);

    for (int number = -UNKNOWN; number <= UNKNOWN; number += 2 * UNKNOWN) {
        acl->set_acl->action = PB__SET_ACL_REQUEST__ACTION__MODIFY;
        entry->type = (Pb__AclEntry__Type)number;
        assert_invalid(solo, acl, "needs a type");
        acl->set_acl->action = (Pb__SetAclRequest__Action)number;
        assert_invalid(solo, acl, "needs an action");
        find->find->type = (Pb__InodeType)number;
        assert_invalid(solo, find, "is not a type of inode");
        assert_invalid(solo, condition_request(trial, (Pb__Condition__Test)number), "needs a test");
    }
    APPEND(trial, transaction->transact, steps, step);
    assert_call_refused(solo, transaction, CAIRN_UNSUPPORTED, "step 1: it holds no operation");
    solo_close(solo);
}

static void senseless_acl_entries_and_snapshot_names_are_refused(struct trial *trial)
{
    static const char *const names[] = {"", "..", "a/b", ".snapshot"};
    struct solo *solo = open_with_file(trial);
    Pb__AclEntry *entry;
    Pb__Request *acl = acl_request(trial, &entry);

    entry->permissions = 8;
    assert_invalid(solo, acl, "permissions from 0 to 7");
    entry->permissions = 7;
    entry->name = string_to_pb("bob");
    entry->type = PB__ACL_ENTRY__TYPE__MASK;
    assert_invalid(solo, acl, "cannot have a name");
    entry->type = PB__ACL_ENTRY__TYPE__GROUP;
    *PUSH(trial, acl->set_acl, entries) = entry;
    assert_invalid(solo, acl, "is given twice");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_invalid(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", names[i]),
                       "is not a valid name");
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(an_attribute_of_0_is_set_and_one_that_is_left_out_is_kept),
        EXAMPLE(a_bound_of_0_is_a_bound),
        EXAMPLE(no_text_is_cut_short_at_a_nul_or_taken_if_it_is_not_utf8),
        EXAMPLE(an_unknown_number_of_an_enum_is_refused),
        EXAMPLE(senseless_acl_entries_and_snapshot_names_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
