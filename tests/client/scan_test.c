/* Scans against mock nodes: paging, stopping, flow control, and when they start again. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/client/fixture.h"

struct viewer {
    struct fixture *f;
    char paths[64]; /* The first ones, run together. */
    size_t pages;
    uint64_t scanned;
    void (*on_first_page)(struct viewer *viewer);
    bool stops; /* After the first page. */
};

static bool on_found(void *context, const struct cairn_found *page)
{
    struct viewer *viewer = context;

    for (size_t i = 0; i < page->count + page->denied_count; i++)
        strncat(viewer->paths,
                i < page->count ? page->inodes[i].name : page->denied[i - page->count],
                sizeof viewer->paths - strlen(viewer->paths) - 1);
    viewer->scanned = page->scanned;
    if (viewer->pages++ == 0 && viewer->on_first_page != NULL)
        viewer->on_first_page(viewer);
    return !viewer->stops;
}

static int find(struct viewer *viewer)
{
    return cairn_find(viewer->f->client, &(struct cairn_find_request){.path = "/"}, viewer,
                      on_found, &viewer->f->err);
}

/* Has the node send one more page, with the inode at `path` unless that is NULL. */
static Pb__Found *add_page(struct fixture *f, int node, const char *path, bool more)
{
    struct mock_node_state *own = &mock_lock(f->mock)->nodes[node];
    const ProtobufCMessage **pages =
        arena_alloc(&f->arena, (own->page_count + 1) * sizeof(ProtobufCMessage *));
    Pb__Found *page = ARENA_NEW(&f->arena, Pb__Found);

    pb__found__init(page);
    page->more = more;
    page->scanned = 10 * (own->page_count + 1);
    if (path != NULL) {
        page->n_inodes = 1;
        page->inodes = ARENA_NEW(&f->arena, Pb__Inode *);
        pb__inode__init(page->inodes[0] = ARENA_NEW(&f->arena, Pb__Inode));
        page->inodes[0]->name = string_to_pb(path);
        page->inodes[0]->type = PB__INODE_TYPE__FILE;
    }
    for (size_t i = 0; i < own->page_count; i++)
        pages[i] = own->pages[i];
    pages[own->page_count++] = &page->base;
    own->pages = pages;
    mock_unlock(f->mock);
    return page;
}

static void end_with(struct fixture *f, int node, Pb__Code code)
{
    Pb__Error *error = ARENA_NEW(&f->arena, Pb__Error);

    pb__error__init(error);
    error->code = code;
    error->message = string_to_pb("the node's words");
    MOCK_SET(f->mock, nodes[node].ending, error);
}

static void make_other_calls(struct viewer *viewer)
{
    struct fixture *f = viewer->f;

    for (int i = 0; i < 1000; i++)
        assert_ok(
            cairn_mkdir(f->client, &(struct cairn_mkdir_request){.path = "/d"}, NULL, &f->err),
            &f->err);
}

static void scan_again(struct viewer *viewer)
{
    struct viewer inner = {.f = viewer->f};

    assert_ok(find(&inner), &viewer->f->err);
    assert_string_equal(inner.paths, "/a/b/secret");
}

static void fail_over_to_node_1(struct viewer *viewer)
{
    mock_fail_over(viewer->f->mock, 1);
}

static void pages_come_in_order_from_the_active_and_scans_nest(void **state)
{
    struct fixture *f = *state;
    struct viewer viewer = {.f = f, .on_first_page = scan_again};
    ProtobufCBinaryData denied = string_to_pb("/secret");

    mock_fail_over(f->mock, 2);
    add_page(f, 2, "/a", true);
    add_page(f, 2, NULL, true);
    Pb__Found *last = add_page(f, 2, "/b", false);
    last->denied = &denied;
    last->n_denied = 1;
    assert_ok(find(&viewer), &f->err);
    assert_string_equal(viewer.paths, "/a/b/secret");
    assert_true(viewer.pages == 3 && viewer.scanned == 30);
    assert_false(mock_peek(f->mock).last_standby);
}

static void a_busy_reader_holds_back_its_own_scan_only_and_can_cancel_it(void **state)
{
    struct fixture *f = *state;
    struct viewer viewer = {.f = f, .on_first_page = make_other_calls, .stops = true};
    char *path = memset(arena_alloc(&f->arena, MIB), '/', MIB);

    path[MIB - 1] = '\0';
    add_page(f, 0, path, true);
    MOCK_SET(f->mock, nodes[0].repeats, 1000);
    assert_ok(find(&viewer), &f->err);
    assert_int_equal(viewer.pages, 1);
    for (int looks = 0; mock_peek(f->mock).scans_cancelled == 0; looks++) {
        assert_in_range(looks, 0, 30000);
        (void)usleep(1000);
    }
    assert_in_range(mock_peek(f->mock).pages_sent, 1, 32);
}

static void a_refusal_is_final(void **state)
{
    struct fixture *f = *state;

    end_with(f, 0, PB__CODE__NOT_FOUND);
    assert_int_equal(find(&(struct viewer){.f = f}), CAIRN_NOT_FOUND);
    assert_string_equal(f->err.message, "the node's words");
    assert_int_equal(mock_peek(f->mock).scans, 1);
}

static void a_scan_with_no_results_yet_follows_a_failover(void **state)
{
    struct fixture *f = *state;
    struct viewer viewer = {.f = f, .on_first_page = fail_over_to_node_1};

    add_page(f, 0, NULL, true);
    end_with(f, 0, PB__CODE__NOT_ACTIVE);
    add_page(f, 1, "/a", false);
    assert_ok(find(&viewer), &f->err);
    assert_string_equal(viewer.paths, "/a");
}

static void a_scan_with_no_results_yet_leaves_a_frozen_node(void **state)
{
    struct fixture *f = *state;
    struct viewer viewer = {.f = f};

    add_page(f, 0, NULL, true);
    MOCK_SET(f->mock, nodes[0].stalls, true);
    add_page(f, 1, "/a", false);
    assert_ok(find(&viewer), &f->err);
    assert_string_equal(viewer.paths, "/a");
}

static void a_scan_with_results_is_cut_short(void **state)
{
    struct fixture *f = *state;

    fixture_reopen(f, (struct cairn_options){.timeout_ms = 1000});
    add_page(f, 0, "/a", true);
    add_page(f, 1, "/a", false);
    assert_int_equal(find(&(struct viewer){.f = f}), CAIRN_IO);
    assert_contains(f->err.message, "cut short");

    end_with(f, 0, PB__CODE__NOT_ACTIVE);
    assert_int_equal(find(&(struct viewer){.f = f}), CAIRN_UNAVAILABLE);
    assert_contains(f->err.message, "cut short");

    MOCK_SET(f->mock, nodes[0].stalls, true);
    assert_int_equal(find(&(struct viewer){.f = f}), CAIRN_UNAVAILABLE);
    assert_contains(f->err.message, "sent no page in time");
    assert_int_equal(mock_peek(f->mock).scans, 3);
}

static void a_node_that_keeps_refusing_uses_up_the_timeout(void **state)
{
    struct fixture *f = *state;

    fixture_reopen(f, (struct cairn_options){.timeout_ms = 500});
    end_with(f, 0, PB__CODE__NOT_ACTIVE);
    assert_int_equal(find(&(struct viewer){.f = f}), CAIRN_UNAVAILABLE);
    assert_contains(f->err.message, mock_address(f->mock, 0));
}

static void a_scan_goes_where_reads_do(void **state)
{
    struct fixture *f = *state;
    struct viewer viewer = {.f = f};

    fixture_reopen(f, (struct cairn_options){.user = "ann", .read_from = mock_address(f->mock, 2)});
    add_page(f, 2, "/a", false);
    assert_ok(find(&viewer), &f->err);
    assert_true(mock_peek(f->mock).last_standby);
    assert_string_equal(mock_peek(f->mock).last_user, "ann");
    assert_string_equal(viewer.paths, "/a");
}

static void a_relative_path_is_never_shown(void **state)
{
    struct fixture *f = *state;
    struct viewer viewer = {.f = f};

    add_page(f, 0, "a", false);
    assert_int_equal(find(&viewer), CAIRN_IO);
    assert_int_equal(viewer.pages, 0);
}

static bool on_differences(void *context, const struct cairn_differences *page)
{
    assert_true(page->count == 1 && page->txid == 9 && page->differences[0].kind == CAIRN_RENAMED);
    assert_string_equal(page->differences[0].path, "new");
    assert_string_equal(page->differences[0].old_path, "old");
    ++*(int *)context;
    return true;
}

static void a_diff_has_pages_too(void **state)
{
    struct fixture *f = *state;
    Pb__Difference difference = PB__DIFFERENCE__INIT;
    Pb__Differences first = PB__DIFFERENCES__INIT;
    int pages = 0;

    difference.kind = PB__DIFFERENCE__KIND__RENAMED;
    difference.path = string_to_pb("new");
    difference.old_path = string_to_pb("old");
    first.differences = (Pb__Difference *[]){&difference};
    first.n_differences = 1;
    first.txid = 9;
    Pb__Differences last = first;
    first.more = true;
    const ProtobufCMessage *sent[] = {&first.base, &last.base};
    MOCK_SET(f->mock, nodes[0].pages, sent);
    MOCK_SET(f->mock, nodes[0].page_count, COUNT_OF(sent));
    assert_ok(cairn_diff_snapshots(f->client,
                                   &(struct cairn_diff_snapshots_request){"/", "s", NULL}, &pages,
                                   on_differences, &f->err),
              &f->err);
    assert_int_equal(pages, 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pages_come_in_order_from_the_active_and_scans_nest),
        TEST(a_busy_reader_holds_back_its_own_scan_only_and_can_cancel_it),
        TEST(a_refusal_is_final),
        TEST(a_scan_with_no_results_yet_follows_a_failover),
        TEST(a_scan_with_no_results_yet_leaves_a_frozen_node),
        TEST(a_scan_with_results_is_cut_short),
        TEST(a_node_that_keeps_refusing_uses_up_the_timeout),
        TEST(a_scan_goes_where_reads_do),
        TEST(a_relative_path_is_never_shown),
        TEST(a_diff_has_pages_too),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
