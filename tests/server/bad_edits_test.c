/* Edits that no active would plan, in batches that pass their checksums. They get an error. */
#include "server/namespace/layout.h"
#include "server/namespace/sessions.h"
#include "tests/server/solo.h"

#define FIRST_ID (ROOT_ID + 1)

/* A batch of one change, about an entry of one directory. */
struct edit {
    Edit__Batch batch;
    Edit__Change change;
    Edit__Entry before, after;
};

/* It makes the directory `id` in the directory `parent_id`. */
static struct edit *new_edit(struct trial *trial, uint64_t parent_id, uint64_t id)
{
    struct edit *edit = ARENA_NEW(&trial->arena, struct edit);
    Edit__Directory *parent = new_message(trial, &edit__directory__descriptor);

    *edit =
        (struct edit){EDIT__BATCH__INIT, EDIT__CHANGE__INIT, EDIT__ENTRY__INIT, EDIT__ENTRY__INIT};
    parent->id = parent_id;
    *PUSH(trial, &edit->batch, users) = string_to_pb("");
    *PUSH(trial, &edit->batch, accesses) = new_message(trial, &edit__access__descriptor);
    *PUSH(trial, &edit->batch, directories) = parent;
    *PUSH(trial, &edit->batch, changes) = &edit->change;
    edit->after.directory = 1;
    edit->after.name = string_to_pb("new");
    edit->after.id = id;
    edit->after.type = INODE_DIRECTORY;
    edit->change.after = &edit->after;
    return edit;
}

/* To a namespace that holds /a, which is FIRST_ID, and /a/b. Returns the error or the fault. */
static int apply(struct trial *trial, const struct edit *edit)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    struct buffer payload = {0};

    solo_do(solo, mkdir_request(trial, "/a/b", PARENTS));
    message_pack(&payload, &edit->batch.base);
    int rc =
        namespace_apply_batch(&solo->node.node->namespace, buffer_bytes(&payload), &trial->err);
    if (rc == 0)
        rc = host_check(&solo->node.host.host, &trial->err);
    buffer_free(&payload);
    solo_close(solo);
    return rc;
}

static void an_edit_that_could_have_been_planned_is_applied(struct trial *trial)
{
    assert_ok(apply(trial, new_edit(trial, FIRST_ID, FIRST_ID + 2)), &trial->err);
}

static void an_id_that_is_used_again_is_damage(struct trial *trial)
{
    assert_int_equal(apply(trial, new_edit(trial, FIRST_ID + 1, FIRST_ID)), CAIRN_DAMAGED);
    assert_contains(trial->err.message, "used before");
}

static void a_directory_moved_into_itself_is_damage(struct trial *trial)
{
    struct edit *edit = new_edit(trial, FIRST_ID, FIRST_ID);

    edit->before = edit->after;
    edit->before.directory = 0;
    edit->change.before = &edit->before;
    assert_int_equal(apply(trial, edit), CAIRN_DAMAGED);
    assert_contains(trial->err.message, "its own ancestor");
}

static void an_inode_keeps_its_id_through_a_change(struct trial *trial)
{
    struct edit *edit = new_edit(trial, FIRST_ID, FIRST_ID);

    edit->before = edit->after;
    edit->before.id = FIRST_ID + 1;
    edit->change.before = &edit->before;
    assert_int_equal(apply(trial, edit), CAIRN_UNSUPPORTED);
}

static void an_id_with_reserved_bits_is_not_understood(struct trial *trial)
{
    assert_int_equal(apply(trial, new_edit(trial, ROOT_ID, MAX_INODE_ID + 1)), CAIRN_UNSUPPORTED);
}

static int apply_file(struct trial *trial, struct layout layout)
{
    struct edit *edit = new_edit(trial, FIRST_ID, FIRST_ID + 2);

    edit->after.type = INODE_FILE;
    edit->after.layout = to_pb(layout_keep(&layout, &trial->arena));
    return apply(trial, edit);
}

static void a_layout_must_make_sense(struct trial *trial)
{
    assert_int_equal(apply_file(trial, (struct layout){.replication = 1, .is_writing = true}),
                     CAIRN_UNSUPPORTED);
}

static void a_file_that_lists_an_unknown_block_is_damage(struct trial *trial)
{
    struct layout layout = {.replication = 1, .block_count = 1, .tail = {0, 1, {{7, 0}}}};

    assert_int_equal(apply_file(trial, layout), CAIRN_DAMAGED);
    assert_contains(trial->err.message, "block is missing");
}

static void a_page_cannot_follow_itself(struct trial *trial)
{
    struct edit *edit = new_edit(trial, FIRST_ID, FIRST_ID + 2);
    uint8_t space[RUN_MAX_SIZE];

    edit->change.kind = EDIT__KIND__ADD_PAGE;
    edit->change.page = new_message(trial, &edit__page__descriptor);
    edit->change.page->id = 1;
    edit->change.page->run = to_pb(run_encode(space, &(struct block_run){1, 1, {{7, 0}}}));
    assert_int_equal(apply(trial, edit), CAIRN_UNSUPPORTED);
}

static void a_node_whose_ids_have_run_out_has_a_fault(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo->node.node->namespace.last_inode_id = MAX_INODE_ID;
    assert_ok(connection_send(&solo->connection, batch_of(trial, mkdir_request(trial, "/a", 0))),
              &trial->err);
    (void)service_step(solo->node.service);
    assert_contains(solo->node.host.host.fault.message, "inode ids");
    solo_close(solo);
}

static void replies_that_a_session_claims_and_lacks_are_not_searched_for(struct trial *trial)
{
    static const uuid_t id = {1};
    struct solo *solo = solo_open(trial, &store_default_limits);
    struct store *store = solo->node.node->storage.store;
    Edit__Session session = EDIT__SESSION__INIT;
    struct bytes reply;

    session.id = to_pb(bytes_of(id, sizeof id));
    session.last_sequence = INT64_MAX;
    (void)store_next_txid(store);
    sessions_apply_replies(store, &session, 0);
    assert_false(session_get_reply(store_tip(store), id, INT64_MAX, &reply));
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(an_edit_that_could_have_been_planned_is_applied),
        EXAMPLE(an_id_that_is_used_again_is_damage),
        EXAMPLE(a_directory_moved_into_itself_is_damage),
        EXAMPLE(an_inode_keeps_its_id_through_a_change),
        EXAMPLE(an_id_with_reserved_bits_is_not_understood),
        EXAMPLE(a_layout_must_make_sense),
        EXAMPLE(a_file_that_lists_an_unknown_block_is_damage),
        EXAMPLE(a_page_cannot_follow_itself),
        EXAMPLE(a_node_whose_ids_have_run_out_has_a_fault),
        EXAMPLE(replies_that_a_session_claims_and_lacks_are_not_searched_for),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
