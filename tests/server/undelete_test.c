/* Undelete and its list, when many trees have been deleted. */
#include "tests/server/solo.h"

#define PAGE_TREES 200

/* The linker sends the server's calls of view_get through this. */
bool real_view_get(struct view, unsigned, struct bytes, struct row *) __asm__("__real_view_get");
bool counted_view_get(struct view view, unsigned table, struct bytes key,
                      struct row *row) __asm__("__wrap_view_get");

static size_t lookups;

bool counted_view_get(struct view view, unsigned table, struct bytes key, struct row *row)
{
    lookups++;
    return real_view_get(view, table, key, row);
}

static struct solo *open_to_all(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, chmod_request(trial, "/", 0777));
    return solo;
}

/* Returns the last one's id. */
static uint64_t delete_trees(struct solo *solo, const char *user, const char *path, size_t count)
{
    struct trial *trial = solo->trial;
    Pb__Request *request = REQUEST(trial, TRANSACT);

    while (count-- > 0) {
        add_step(trial, request, mkdir_request(trial, path, 0));
        add_step(trial, request, delete_request(trial, path, RECURSIVE));
    }
    solo->node.host.wall_ms++;
    return solo_do_as(solo, user, request)->written->inode_id;
}

static const Pb__DeletedTrees *list_after(struct solo *solo, const char *user,
                                          const Pb__DeletedTrees *before)
{
    Pb__Request *request = REQUEST(solo->trial, LIST_DELETED);

    if (before != NULL)
        request->list_deleted->start_after = before->resume;
    return solo_do_as(solo, user, request)->deleted_trees;
}

static void the_pages_of_the_list_hold_each_tree_once(struct trial *trial)
{
    struct solo *solo = open_to_all(trial);
    const Pb__DeletedTrees *page = NULL;
    uint64_t ids[PAGE_TREES + 50];
    size_t listed = 0;

    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = delete_trees(solo, i % 2 ? "alice" : "bob", "/tree", 1);
    do {
        page = list_after(solo, ROOT_OWNER, page);
        assert_int_equal(page->n_trees, MIN(PAGE_TREES, COUNT_OF(ids) - listed));
        for (size_t i = 0; i < page->n_trees; i++)
            assert_int_equal(page->trees[i]->inode_id, ids[listed++]);

        /* The tree that the cursor names need not stay. */
        Pb__Request *undelete = PATH_REQUEST(trial, UNDELETE, "/tree");
        undelete->undelete->inode_id = ids[listed - 1];
        undelete->undelete->destination = string_to_pb(trial_format(trial, "/%zu", listed));
        solo_do(solo, undelete);
    } while (page->resume.len > 0);
    assert_int_equal(listed, COUNT_OF(ids));
    solo_close(solo);
}

static void the_list_and_its_cursor_show_nothing_of_other_users(struct trial *trial)
{
    struct solo *solo = open_to_all(trial);

    delete_trees(solo, "bob", "/first", 150);
    delete_trees(solo, "bobby", "/secret", 300);
    delete_trees(solo, "bob", "/second", 100);
    const Pb__DeletedTrees *none = list_after(solo, "carol", NULL);
    const Pb__DeletedTrees *first = list_after(solo, "bob", NULL);
    const Pb__DeletedTrees *second = list_after(solo, "bob", first);
    assert_int_equal(none->n_trees + none->resume.len, 0);
    assert_int_equal(first->n_trees, PAGE_TREES);
    assert_int_equal(second->n_trees, 50);
    assert_int_equal(second->resume.len, 0);

    /* Nor does a cursor that is taken from someone else, or made up. */
    const Pb__DeletedTrees *stolen = list_after(solo, "carol", list_after(solo, "bobby", NULL));
    Pb__Request *made_up = REQUEST(trial, LIST_DELETED);
    assert_int_equal(stolen->n_trees + stolen->resume.len, 0);
    made_up->list_deleted->start_after = string_to_pb(trial_repeat(trial, "x", 480));
    assert_call_refused(solo, made_up, CAIRN_INVALID_ARGUMENT, "is not a page's `resume`");
    solo_close(solo);
}

static void undelete_does_not_search_what_others_deleted_at_the_path(struct trial *trial)
{
    struct solo *solo = open_to_all(trial);
    Pb__Request *undelete = PATH_REQUEST(trial, UNDELETE, "/tree");
    uint64_t id = delete_trees(solo, "alice", "/tree", 2);

    delete_trees(solo, "bob", "/tree", 2000);
    lookups = 0;
    assert_refused(trial, solo_call_as(solo, "carol", undelete), CAIRN_NOT_FOUND, "nothing to");
    assert_int_equal(solo_do_as(solo, "alice", undelete)->written->inode_id, id);
    assert_in_range(lookups, 1, 100);
    solo_close(solo);
}

static void undelete_does_not_search_what_has_expired(struct trial *trial)
{
    struct solo *solo = open_to_all(trial);

    delete_trees(solo, "alice", "/tree", 2000);
    solo->node.host.wall_ms += solo->config->undelete_window_ms;
    lookups = 0;
    assert_call_refused(solo, PATH_REQUEST(trial, UNDELETE, "/tree"), CAIRN_NOT_FOUND,
                        "nothing to undelete");
    assert_in_range(lookups, 1, 100);
    solo_close(solo);
}

/* Each step passes over the deleted rows of those before it, which stay until a flush. */
static void rows_that_a_transaction_passes_over_count_as_its_work(struct trial *trial)
{
    struct solo *solo = open_to_all(trial);
    Pb__Request *transaction = REQUEST(trial, TRANSACT);

    delete_trees(solo, "alice", "/tree", 4000);
    for (int i = 0; i < 4000; i++) {
        Pb__Request *undelete = PATH_REQUEST(trial, UNDELETE, "/tree");

        undelete->undelete->destination = string_to_pb(trial_format(trial, "/%d", i));
        add_step(trial, transaction, undelete);
    }
    assert_call_refused(solo, transaction, CAIRN_LIMIT_EXCEEDED,
                        "too many directories and entries");
    transaction->transact->n_steps = 2000;
    solo_do(solo, transaction);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(the_pages_of_the_list_hold_each_tree_once),
        EXAMPLE(the_list_and_its_cursor_show_nothing_of_other_users),
        EXAMPLE(undelete_does_not_search_what_others_deleted_at_the_path),
        EXAMPLE(undelete_does_not_search_what_has_expired),
        EXAMPLE(rows_that_a_transaction_passes_over_count_as_its_work),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
