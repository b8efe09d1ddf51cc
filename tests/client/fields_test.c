/* Every field of a request reaches the node, and every field of a result the user. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/client/fixture.h"

/* Requests */

static void print_fields(FILE *out, const ProtobufCMessage *message);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the schema. */
static void print_field(FILE *out, const ProtobufCFieldDescriptor *field, const void *value,
                        bool is_chosen)
{
    uint64_t number = 0;

    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const ProtobufCMessage *inner = *(const ProtobufCMessage *const *)value;
        if (inner != NULL) {
            fprintf(out, " %s {", field->name);
            print_fields(out, inner);
            fprintf(out, " }");
        }
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const ProtobufCBinaryData *text = value;
        if (text->len > 0)
            fprintf(out, " %s=%.*s", field->name, (int)text->len, text->data);
    } else {
        number = field->type == PROTOBUF_C_TYPE_UINT64 ? *(const uint64_t *)value
                                                       : *(const uint32_t *)value;
        if (number != 0 || is_chosen)
            fprintf(out, " %s=%" PRIu64, field->name, number);
    }
}

/* Prints what is set, in the order of the fields' numbers. Only messages may be repeated. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void print_fields(FILE *out, const ProtobufCMessage *message)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *value = (const char *)message + field->offset;
        const void *quantifier = (const char *)message + field->quantifier_offset;
        bool in_oneof = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;

        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            for (size_t j = 0; j < *(const size_t *)quantifier; j++)
                print_field(out, field, *(ProtobufCMessage * *const *)value + j, false);
        else if (!in_oneof || *(const uint32_t *)quantifier == field->id)
            print_field(out, field, value, in_oneof);
    }
}

static const char *last_request(struct fixture *f)
{
    Pb__Request *request = mock_last_request(f->mock, &f->arena);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    request->id = request->sequence = 0;
    print_fields(out, &request->base);
    assert_int_equal(fclose(out), 0);
    struct bytes kept = arena_copy(&f->arena, bytes_of(text + 1, size - 1));
    free(text);
    return (const char *)kept.data;
}

#define REQUEST(name, ...) (&(struct cairn_##name##_request){__VA_ARGS__})

#define assert_write(name, sent, ...)                                                           \
    do {                                                                                        \
        assert_ok(cairn_##name(f->client, REQUEST(name, __VA_ARGS__), NULL, &f->err), &f->err); \
        assert_string_equal(last_request(f), sent);                                             \
    } while (0)

#define assert_read(name, result, sent, ...)                                                      \
    do {                                                                                          \
        assert_ok(cairn_##name(f->client, REQUEST(name, __VA_ARGS__), result, &f->err), &f->err); \
        assert_string_equal(last_request(f), sent);                                               \
    } while (0)

static void files(void **state)
{
    struct fixture *f = *state;

    assert_write(mkdir, "mkdir { path=/d attributes { umask=0 } exclusive=1 }", .path = "/d",
                 .attributes.has_umask = true, .exclusive = true);
    assert_write(create, "create { path=/f holder=h }", .path = "/f", .holder = "h");
    assert_write(delete, "delete { path=/d purge=1 only_directory=1 }", .path = "/d", .purge = true,
                 .only_directory = true);
    assert_write(delete, "delete { path=/f only_file=1 }", .path = "/f", .only_file = true);
    assert_write(undelete, "undelete { path=/d destination=/e inode_id=7 }", "/d", "/e", 7);

    Pb__Inode inode = PB__INODE__INIT;
    struct cairn_inode *got;
    inode.type = PB__INODE_TYPE__FILE;
    inode.has_acl = inode.is_open = true;
    inode.txid = 9;
    MOCK_SET(f->mock, result, &inode.base);
    assert_read(stat, &got, "stat { path=/f }", .path = "/f");
    assert_true(got->has_acl && got->is_open && got->txid == 9);
    cairn_free(got);
    MOCK_SET(f->mock, result, NULL);
}

static void blocks(void **state)
{
    struct fixture *f = *state;
    Pb__Inode inode = PB__INODE__INIT;
    Pb__Blocks list = PB__BLOCKS__INIT;
    Pb__LocatedBlock located = PB__LOCATED_BLOCK__INIT;
    Pb__Block block = PB__BLOCK__INIT;
    Pb__Location location = PB__LOCATION__INIT;
    struct cairn_inode *got;

    inode.type = PB__INODE_TYPE__FILE;
    inode.replication = 2;
    inode.block_size = 3;
    inode.blocks = &list;
    list.last = &located;
    list.blocks = &list.last;
    list.n_blocks = located.n_locations = 1;
    located.locations = (Pb__Location *[]){&location};
    located.block = &block;
    located.offset = 4;
    located.is_open = true;
    block.id = 5;
    block.stamp = 6;
    block.length = 7;
    location.host = string_to_pb("dn");
    location.data_port = 8;
    MOCK_SET(f->mock, result, &inode.base);
    assert_read(stat, &got, "stat { path=/f locate { offset=1 length=2 client_ip=::1 } }", "/f",
                &(struct cairn_locate){1, 2, "::1"});
    assert_true(got->replication == 2 && got->block_size == 3 && got->block_count == 1);
    assert_true(got->blocks->offset == 4 && got->blocks->id == 5 && got->blocks->stamp == 6);
    assert_true(got->last_block->length == 7 && got->last_block->is_open);
    assert_true(got->blocks->location_count == 1 && got->blocks->locations->data_port == 8);
    assert_string_equal(got->blocks->locations->host, "dn");
    cairn_free(got);

    location.host = string_to_pb("\033[2J");
    assert_int_equal(cairn_stat(f->client, REQUEST(stat, .path = "/f"), &got, &f->err), CAIRN_IO);
    MOCK_SET(f->mock, result, NULL);
}

static void quotas(void **state)
{
    struct fixture *f = *state;
    Pb__Totals totals = PB__TOTALS__INIT;
    Pb__Quota quota = PB__QUOTA__INIT;
    struct cairn_totals got;

    assert_write(set_quota, "set_quota { path=/d quota { bytes=0 } clear_names=1 }", .path = "/d",
                 .quota.has_bytes = true, .clear_names = true);
    assert_write(set_quota, "set_quota { path=/d quota { names=5 } clear_bytes=1 }", .path = "/d",
                 .quota = {.has_names = true, .names = 5}, .clear_bytes = true);

    assert_read(usage, &got, "usage { path=/d }", "/d");
    assert_false(got.quota.has_names || got.quota.has_bytes);
    quota.optional_bytes_case = PB__QUOTA__OPTIONAL_BYTES_BYTES;
    quota.bytes = 8;
    totals.quota = &quota;
    MOCK_SET(f->mock, result, &totals.base);
    assert_read(usage, &got, "usage { path=/d }", "/d");
    assert_true(!got.quota.has_names && got.quota.has_bytes && got.quota.bytes == 8);
    MOCK_SET(f->mock, result, NULL);
}

static void acls(void **state)
{
    struct fixture *f = *state;
    const struct cairn_acl_entry entries[] = {{true, CAIRN_ACL_GROUP, "g", 5},
                                              {.type = CAIRN_ACL_OTHER}};
    Pb__Acl acl = PB__ACL__INIT;
    struct cairn_acl *got;

    assert_write(set_acl,
                 "set_acl { path=/d action=2 entries { is_default=1 type=2 name=g permissions=5 } "
                 "entries { type=4 } }",
                 "/d", CAIRN_ACL_MODIFY, entries, 2);

    acl.entries = mock_last_request(f->mock, &f->arena)->set_acl->entries;
    acl.n_entries = 2;
    acl.owner = string_to_pb("ann");
    acl.group = string_to_pb("staff");
    acl.mode = 0750;
    MOCK_SET(f->mock, result, &acl.base);
    assert_read(get_acl, &got, "get_acl { path=/d }", "/d");
    assert_true(got->count == 2 && got->mode == 0750);
    assert_string_equal(got->owner, "ann");
    assert_string_equal(got->group, "staff");
    assert_true(got->entries[0].is_default && got->entries[0].type == CAIRN_ACL_GROUP &&
                got->entries[0].permissions == 5);
    assert_string_equal(got->entries[0].name, "g");
    cairn_free(got);

    acl.entries[1]->type = PB__ACL_ENTRY__TYPE__TYPE_UNSPECIFIED;
    assert_int_equal(cairn_get_acl(f->client, REQUEST(get_acl, "/d"), &got, &f->err), CAIRN_IO);
    MOCK_SET(f->mock, result, NULL);
}

static void extended_attributes(void **state)
{
    struct fixture *f = *state;
    Pb__Xattr xattr = PB__XATTR__INIT;
    Pb__Xattrs xattrs = PB__XATTRS__INIT;
    struct cairn_xattrs *got;

    assert_write(set_xattr, "set_xattr { path=/f name=user.a value=xy only_create=1 }", "/f",
                 "user.a", "xyz", 2, .only_create = true);
    assert_write(set_xattr, "set_xattr { path=/f only_replace=1 }", "/f", .only_replace = true);
    assert_write(remove_xattr, "remove_xattr { path=/f name=user.a }", "/f", "user.a");

    xattr.name = string_to_pb("user.a");
    xattr.value = to_pb(bytes_of("a\0b", 3));
    xattrs.xattrs = (Pb__Xattr *[]){&xattr};
    xattrs.n_xattrs = 1;
    MOCK_SET(f->mock, result, &xattrs.base);
    assert_read(get_xattrs, &got, "get_xattrs { path=/f name=user.a }", "/f", "user.a");
    assert_true(got->count == 1 && got->xattrs[0].size == 3);
    assert_string_equal(got->xattrs[0].name, "user.a");
    assert_memory_equal(got->xattrs[0].value, "a\0b", 4);
    cairn_free(got);
    MOCK_SET(f->mock, result, NULL);
}

static void leases(void **state)
{
    struct fixture *f = *state;
    Pb__Written written = PB__WRITTEN__INIT;
    struct cairn_written got;

    assert_write(renew_lease, "renew_lease { holder=h }", "h");
    assert_write(close_file, "close { inode_id=1 lease_txid=2 length=3 content=c }", 1, 2, 3, "c");
    assert_write(recover_lease, "recover_lease { path=/f force=1 }", "/f", true);
    assert_write(truncate, "truncate { path=/f length=3 content=c }", "/f", 3, "c");
    written.length = 6;
    MOCK_SET(f->mock, result, &written.base);
    assert_read(append, &got, "append { path=/f holder=h }", "/f", "h");
    assert_int_equal(got.length, 6);
    MOCK_SET(f->mock, result, NULL);
}

static void snapshots(void **state)
{
    struct fixture *f = *state;
    Pb__Snapshot snapshot = PB__SNAPSHOT__INIT;
    Pb__Snapshots page = PB__SNAPSHOTS__INIT;
    struct cairn_snapshots *got;

    assert_write(allow_snapshots, "allow_snapshots { path=/d allow=1 }", "/d", true);
    assert_write(create_snapshot, "create_snapshot { path=/d name=s }", "/d", "s");
    assert_write(delete_snapshot, "delete_snapshot { path=/d name=s }", "/d", "s");
    assert_write(rename_snapshot, "rename_snapshot { path=/d name=s new_name=t }", "/d", "s", "t");
    assert_write(restore_snapshot, "restore_snapshot { path=/.snapshot/s }", "/.snapshot/s");

    snapshot.name = string_to_pb("t");
    snapshot.txid = 4;
    snapshot.time_ms = 5;
    page.snapshots = (Pb__Snapshot *[]){&snapshot};
    page.n_snapshots = 1;
    page.more = true;
    MOCK_SET(f->mock, result, &page.base);
    assert_read(list_snapshots, &got, "list_snapshots { path=/d start_after=s }", "/d", "s");
    assert_true(got->count == 1 && got->more && got->snapshots[0].txid == 4 &&
                got->snapshots[0].time_ms == 5);
    assert_string_equal(got->snapshots[0].name, "t");
    cairn_free(got);
    MOCK_SET(f->mock, result, NULL);
}

static void deleted_trees(void **state)
{
    struct fixture *f = *state;
    Pb__DeletedTree tree = PB__DELETED_TREE__INIT;
    Pb__DeletedTrees page = PB__DELETED_TREES__INIT;
    struct cairn_deleted_trees *got;

    tree.path = string_to_pb("/d");
    tree.user = string_to_pb("ann");
    tree.inode_id = 1;
    tree.deleted_ms = 2;
    tree.expires_ms = 3;
    page.trees = (Pb__DeletedTree *[]){&tree};
    page.n_trees = 1;
    page.resume = to_pb(bytes_of("\0b", 2));
    MOCK_SET(f->mock, result, &page.base);
    assert_read(list_deleted, &got, "list_deleted { start_after=a }", {"a", 1});
    assert_true(got->count == 1 && got->resume.size == 2);
    assert_memory_equal(got->resume.data, "\0b", 2);
    assert_true(got->trees[0].inode_id == 1 && got->trees[0].deleted_ms == 2 &&
                got->trees[0].expires_ms == 3);
    assert_string_equal(got->trees[0].path, "/d");
    assert_string_equal(got->trees[0].user, "ann");
    cairn_free(got);
    MOCK_SET(f->mock, result, NULL);
}

static void each_kind_of_step(void **state)
{
    struct fixture *f = *state;
    const struct cairn_step steps[] = {
        {CAIRN_STEP_CONDITION, .condition = {"/a", CAIRN_IF_UNCHANGED, 7}},
        {CAIRN_STEP_MKDIR, .mkdir.path = "/b"},
        {CAIRN_STEP_CREATE, .create.length = 1},
        {CAIRN_STEP_SYMLINK, .symlink.target = "t"},
        {CAIRN_STEP_RENAME, .rename.destination = "/c"},
        {CAIRN_STEP_DELETE, .remove.purge = true},
        {CAIRN_STEP_SET_ATTRIBUTES, .set_attributes.attributes.owner = "o"},
        {CAIRN_STEP_SET_ACL, .set_acl.action = CAIRN_ACL_REMOVE_ALL},
        {CAIRN_STEP_SET_XATTR, .set_xattr.name = "x"},
        {CAIRN_STEP_REMOVE_XATTR, .remove_xattr.name = "y"},
        {CAIRN_STEP_SET_QUOTA, .set_quota.clear_names = true},
        {CAIRN_STEP_CLOSE_FILE, .close_file.lease_txid = 2},
        {CAIRN_STEP_TRUNCATE, .truncate.length = 3},
        {CAIRN_STEP_UNDELETE, .undelete.inode_id = 4},
        {.kind = CAIRN_STEP_UNDELETE + 1},
        {0},
    };

    assert_write(
        transact,
        "transact { steps { condition { path=/a test=3 txid=7 } }"
        " steps { mkdir { path=/b } } steps { create { length=1 } }"
        " steps { symlink { target=t } } steps { rename { destination=/c } }"
        " steps { delete { purge=1 } } steps { set_attributes { attributes { owner=o } } }"
        " steps { set_acl { action=5 } } steps { set_xattr { name=x } }"
        " steps { remove_xattr { name=y } } steps { set_quota { quota { } clear_names=1 } }"
        " steps { close { lease_txid=2 } } steps { truncate { length=3 } }"
        " steps { undelete { inode_id=4 } } steps { } steps { } }",
        steps, COUNT_OF(steps));
}

static void a_full_transaction_names_the_step_that_failed(void **state)
{
    struct fixture *f = *state;
    struct cairn_step *steps = must_calloc(CAIRN_MAX_STEPS, sizeof *steps);
    struct cairn_transact_request request = {steps, CAIRN_MAX_STEPS};
    Pb__Error error = PB__ERROR__INIT;
    char path[400] = {0};

    memset(path, '/', sizeof path - 1);
    for (size_t i = 0; i < CAIRN_MAX_STEPS; i++)
        steps[i] = (struct cairn_step){CAIRN_STEP_MKDIR, .mkdir.path = path};
    error.code = PB__CODE__CONDITION_FAILED;
    error.step = CAIRN_MAX_STEPS;
    MOCK_SET(f->mock, error, &error);
    assert_int_equal(cairn_transact(f->client, &request, NULL, &f->err), CAIRN_CONDITION_FAILED);
    assert_int_equal(f->err.step, TRANSACTION_MAX_STEPS);

    MOCK_SET(f->mock, error, NULL);
    assert_ok(cairn_transact(f->client, &request, NULL, &f->err), &f->err);
    assert_int_equal(f->err.step, 0);
    assert_int_equal(mock_last_request(f->mock, &f->arena)->transact->n_steps, CAIRN_MAX_STEPS);
    free(steps);
}

/* The mock has no pages to send, so the scans themselves fail. */
static void scans(void **state)
{
    struct fixture *f = *state;
    struct cairn_find_request find = {
        "/d",       "*.c",        true,       CAIRN_FILE, "o", "g", {.has_max = true},
        {.min = 1}, {2, true, 3}, {.min = 4}, true};

    assert_int_equal(cairn_find(f->client, &find, NULL, NULL, &f->err), CAIRN_IO);
    assert_string_equal(
        last_request(f),
        "find { path=/d name=*.c ignore_case=1 type=1 owner=o group=g length { max=0 } mtime_ms { "
        "min=1 } atime_ms { min=2 max=3 } depth { min=4 } paths_only=1 }");
    assert_int_equal(cairn_diff_snapshots(f->client, REQUEST(diff_snapshots, "/d", "s", "t"), NULL,
                                          NULL, &f->err),
                     CAIRN_IO);
    assert_string_equal(last_request(f), "diff_snapshots { path=/d from=s to=t }");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(files),
        BOTH_WAYS(blocks),
        BOTH_WAYS(quotas),
        BOTH_WAYS(acls),
        BOTH_WAYS(extended_attributes),
        BOTH_WAYS(leases),
        BOTH_WAYS(snapshots),
        BOTH_WAYS(deleted_trees),
        BOTH_WAYS(each_kind_of_step),
        BOTH_WAYS(a_full_transaction_names_the_step_that_failed),
        BOTH_WAYS(scans),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
