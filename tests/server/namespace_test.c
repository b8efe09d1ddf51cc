/* The namespace's limits and refusals, with their messages. */
#include "server/namespace/tables.h"
#include "tests/server/solo.h"

/* /dir/child/, /empty/, /file and /link */
static struct solo *open_sample(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, mkdir_request(trial, "/dir/child", PARENTS));
    solo_do(solo, mkdir_request(trial, "/empty", 0));
    solo_do(solo, create_request(trial, "/file", 0));
    solo_do(solo, symlink_request(trial, "/link", "/dir", 0));
    return solo;
}

static uint64_t id_of(struct solo *solo, const char *path)
{
    return solo_do(solo, stat_request(solo->trial, path))->inode->id;
}

static void a_bad_path_is_refused_and_changes_nothing(struct trial *trial)
{
    static const struct {
        const char *path, *words;
    } cases[] = {
        {"", "does not start with \"/\""},
        {"relative", "does not start with \"/\""},
        {"//", "holds \"//\""},
        {"/a//b", "holds \"//\""},
        {"/a//", "holds \"//\""},
        {"/a/./b", "holds \".\" or \"..\""},
        {"/a/..", "holds \".\" or \"..\""},
        {"/a/\xff", "is not UTF-8"},
        {"/a/\xed\xa0\x80", "is not UTF-8"},
        {"/a/.snapshot/b", "\".snapshot\" is reserved"},
        {"/.reserved/a", "\"/.reserved\" is reserved"},
        {"/.reserved/.inodes/", "an inode id is a number"},
        {"/.reserved/.inodes/-1", "an inode id is a number"},
        {"/.reserved/.inodes/16385//a", "holds \"//\""},
    };
    struct solo *solo = open_sample(trial);
    uint64_t txid = solo_txid(solo);
    Pb__Request *with_nul = mkdir_request(trial, "", 0);

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_call_refused(solo, mkdir_request(trial, cases[i].path, PARENTS), CAIRN_INVALID_PATH,
                            cases[i].words);
    with_nul->mkdir->path = to_pb(bytes_of("/dir\0x", 6));
    assert_call_refused(solo, with_nul, CAIRN_INVALID_PATH, "holds a NUL");
    assert_int_equal(solo_txid(solo), txid);
    solo_close(solo);
}

static void a_name_has_at_most_255_bytes(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    const char *longest = trial_format(trial, "/%s", trial_repeat(trial, "語", 85));
    const char *too_long = trial_format(trial, "%sx", longest);

    solo_do(solo, create_request(trial, longest, 0));
    assert_call_refused(solo, create_request(trial, too_long, 0), CAIRN_NAME_TOO_LONG,
                        "has 256 bytes; the limit is 255");
    solo_do(solo, list_request(trial, "/", longest + 1, 0));
    assert_call_refused(solo, list_request(trial, "/", too_long + 1, 0), CAIRN_NAME_TOO_LONG,
                        "has 256 bytes; the limit is 255");
    solo_close(solo);
}

static void a_new_path_has_at_most_1000_levels_and_8000_characters(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    const char *longest = trial_repeat(trial, "/ééééééééé", 800);

    solo_do(solo, mkdir_request(trial, trial_repeat(trial, "/d", 1000), PARENTS));
    assert_call_refused(solo, mkdir_request(trial, trial_repeat(trial, "/d", 1001), PARENTS),
                        CAIRN_LIMIT_EXCEEDED, "has 1001 levels; the limit is 1000");
    solo_do(solo, create_request(trial, longest, PARENTS));
    assert_call_refused(solo, create_request(trial, trial_format(trial, "%sé", longest), 0),
                        CAIRN_LIMIT_EXCEEDED, "has 8001 characters; the limit is 8000");
    assert_call_refused(solo, stat_request(trial, trial_repeat(trial, "/d", 32769)),
                        CAIRN_LIMIT_EXCEEDED, "has 65538 bytes; the limit is 65536");
    solo_close(solo);
}

static void a_path_that_a_rename_has_made_too_deep_can_still_be_used(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    const char *deepest = trial_repeat(trial, "/d", 1000);
    uint64_t id = solo_do(solo, mkdir_request(trial, deepest, PARENTS))->written->inode_id;
    const char *moved = trial_format(trial, "/dir%s", deepest);

    solo_do(solo, rename_request(trial, "/d", "/dir/d", 0));
    assert_int_equal(id_of(solo, moved), id);
    assert_int_equal(solo_do(solo, delete_request(trial, moved, 0))->written->inode_id, id);
    solo_close(solo);
}

/* Pushes /d down by 1,000 levels, each with a long owner and group of its own. */
static void deepen(struct solo *solo, size_t round)
{
    struct trial *trial = solo->trial;
    Pb__Batch *batch = new_batch(trial, 3000);

    for (size_t level = 0; level < 1000; level++) {
        Pb__Attributes *attributes = new_message(trial, &pb__attributes__descriptor);
        Pb__Request *make_top = mkdir_request(trial, "/top", 0);

        attributes->owner = string_to_pb(trial_format(trial, "%0255zu", round));
        attributes->group = string_to_pb(trial_format(trial, "%0255zu", level));
        make_top->mkdir->attributes = attributes;
        batch_add(batch, make_top);
        batch_add(batch, rename_request(trial, "/d", "/top/d", 0));
        batch_add(batch, rename_request(trial, "/top", "/d", 0));
    }
    solo_send(solo, batch);
}

/* An edit names the access of every ancestor, and has to fit in a batch of the log. */
static void no_path_is_so_deep_that_an_edit_of_it_cannot_be_logged(struct trial *trial)
{
    struct solo *solo = open_sample(trial);

    for (size_t round = 0; round < 13; round++)
        deepen(solo, round);
    assert_call_refused(solo, delete_request(trial, trial_repeat(trial, "/d", 13000), RECURSIVE),
                        CAIRN_LIMIT_EXCEEDED, "has 13000 levels; the limit is 2000");
    solo_do(solo, delete_request(trial, trial_repeat(trial, "/d", 2000), RECURSIVE));
    solo_close(solo);
}

static void content_and_targets_have_at_most_4096_bytes(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    const char *too_long = trial_repeat(trial, "x", 4097);
    Pb__Request *create = create_request(trial, "/new", 0);

    create->create->content = string_to_pb(too_long);
    assert_call_refused(solo, create, CAIRN_LIMIT_EXCEEDED,
                        "content reference has 4097 bytes; the limit is 4096");
    assert_call_refused(solo, symlink_request(trial, "/new", too_long, 0), CAIRN_LIMIT_EXCEEDED,
                        "target has 4097 bytes; the limit is 4096");
    assert_call_refused(solo, symlink_request(trial, "/new", "", 0), CAIRN_INVALID_ARGUMENT,
                        "cannot be empty");
    assert_call_refused(solo, symlink_request(trial, "/new", "\xff", 0), CAIRN_INVALID_ARGUMENT,
                        "is not UTF-8");
    solo_do(solo, symlink_request(trial, "/new", too_long + 1, 0));
    solo_close(solo);
}

static void attributes_out_of_range_are_refused(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    const char *too_long = trial_repeat(trial, "x", 256);
    Pb__Attributes attributes = PB__ATTRIBUTES__INIT;
    Pb__Request *request = set_attributes_request(trial, "/file", &attributes);

    attributes.optional_mode_case = PB__ATTRIBUTES__OPTIONAL_MODE_MODE;
    attributes.mode = 010000;
    assert_call_refused(solo, request, CAIRN_INVALID_ARGUMENT, "the mode 010000 is above 07777");
    attributes.mode--;
    attributes.optional_mtime_case = PB__ATTRIBUTES__OPTIONAL_MTIME_MTIME_MS;
    attributes.mtime_ms = (uint64_t)INT64_MAX + 1;
    assert_call_refused(solo, request, CAIRN_INVALID_ARGUMENT, "is not between 0 and 2^63");
    attributes.mtime_ms--;
    attributes.owner = string_to_pb(too_long);
    assert_call_refused(solo, request, CAIRN_LIMIT_EXCEEDED, "the owner's name has 256 bytes");
    attributes.owner.len--;
    attributes.group = string_to_pb(too_long);
    assert_call_refused(solo, request, CAIRN_LIMIT_EXCEEDED, "the group's name has 256 bytes");
    attributes.group.len--;
    solo_do(solo, request);
    solo_close(solo);
}

static Pb__Request *sized_create(struct trial *trial, const char *path, uint64_t length)
{
    Pb__Request *request = create_request(trial, path, OVERWRITE);

    request->create->length = length;
    return request;
}

static void the_sum_of_all_lengths_stays_below_2_to_the_63(struct trial *trial)
{
    struct solo *solo = open_sample(trial);

    solo_do(solo, sized_create(trial, "/dir/huge", INT64_MAX - 1));
    assert_call_refused(solo, sized_create(trial, "/new", 2), CAIRN_LIMIT_EXCEEDED,
                        "the sum of all files' lengths");
    solo_do(solo, sized_create(trial, "/new", 1));
    /* A file that is replaced no longer counts. */
    solo_do(solo, sized_create(trial, "/dir/huge", INT64_MAX - 1));
    assert_int_equal(solo_do(solo, usage_request(trial, "/"))->totals->bytes, INT64_MAX);
    solo_close(solo);
}

static void each_refused_rename_says_why(struct trial *trial)
{
    static const struct {
        const char *from, *to;
        unsigned flags;
        enum cairn_code code;
        const char *words;
    } cases[] = {
        {"/none", "/new", 0, CAIRN_NOT_FOUND, "\"/none\" does not exist"},
        {"/", "/new", 0, CAIRN_INVALID_ARGUMENT, "the root cannot be renamed"},
        {"/dir", "/", OVERWRITE, CAIRN_INVALID_ARGUMENT, "the root cannot be replaced"},
        {"/dir", "/dir/child/new", 0, CAIRN_INVALID_ARGUMENT, "cannot be moved into itself"},
        {"/dir", "/.reserved/.inodes/16387/new", 0, CAIRN_INVALID_ARGUMENT, "into itself"},
        {"/file", "/file/", OVERWRITE, CAIRN_EXISTS, "both the source and the destination"},
        {"/file", "/link", 0, CAIRN_EXISTS, "\"/link\" already exists"},
        {"/dir", "/empty", 0, CAIRN_EXISTS, "\"/empty\" already exists"},
        {"/empty", "/dir", OVERWRITE, CAIRN_NOT_EMPTY, "\"/dir\" is not empty"},
        {"/dir/child", "/dir", OVERWRITE, CAIRN_NOT_EMPTY, "\"/dir\" is not empty"},
        {"/file", "/empty", 0, CAIRN_IS_DIRECTORY, "the file \"/file\" cannot replace it"},
        {"/dir", "/file", 0, CAIRN_NOT_DIRECTORY, "the directory \"/dir\" cannot replace it"},
        {"/file", "/none/new", 0, CAIRN_NOT_FOUND, "\"/none\" does not exist"},
        {"/file", "/none/a/b", 0, CAIRN_NOT_FOUND, "there is no directory \"/none\""},
        {"/file", "/link/new", 0, CAIRN_NOT_DIRECTORY, "\"/link\" is not a directory"},
        {"/file", "/dir/.snapshot", 0, CAIRN_INVALID_PATH, "is reserved"},
    };
    struct solo *solo = open_sample(trial);
    uint64_t txid = solo_txid(solo);

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_call_refused(solo, rename_request(trial, cases[i].from, cases[i].to, cases[i].flags),
                            cases[i].code, cases[i].words);
    assert_int_equal(solo_txid(solo), txid);
    solo_close(solo);
}

static void a_rename_that_overwrites_is_one_edit_and_keeps_the_id(struct trial *trial)
{
    static const char *const moves[][2] = {
        {"/file", "/link"}, {"/dir", "/empty"}, {"/empty", "/empty2"}};
    struct solo *solo = open_sample(trial);

    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        uint64_t id = id_of(solo, moves[i][0]);
        uint64_t txid = solo_txid(solo);
        Pb__Reply *reply =
            solo_do(solo, rename_request(trial, moves[i][0], moves[i][1], OVERWRITE));

        assert_int_equal(reply->written->txid, txid + 1);
        assert_int_equal(id_of(solo, moves[i][1]), id);
    }
    assert_int_equal(solo_do(solo, stat_request(trial, "/"))->inode->children, 2);
    solo_close(solo);
}

static void refused_creates_and_deletes_say_why(struct trial *trial)
{
    struct solo *solo = open_sample(trial);

    assert_call_refused(solo, create_request(trial, "/dir", OVERWRITE), CAIRN_EXISTS,
                        "\"/dir\" already exists, and is a directory");
    assert_call_refused(solo, mkdir_request(trial, "/link", PARENTS), CAIRN_EXISTS,
                        "\"/link\" already exists, and is a symlink");
    assert_call_refused(solo, create_request(trial, "/file/a/b", PARENTS), CAIRN_NOT_DIRECTORY,
                        "\"/file\" is not a directory");
    assert_call_refused(solo, delete_request(trial, "/", RECURSIVE), CAIRN_INVALID_ARGUMENT,
                        "the root cannot be deleted");
    assert_call_refused(solo, delete_request(trial, "/dir", 0), CAIRN_NOT_EMPTY,
                        "\"/dir\" is not empty");
    assert_call_refused(solo, stat_request(trial, "/.reserved/.inodes/7"), CAIRN_NOT_FOUND,
                        "no inode that can be reached has the id 7");
    solo_close(solo);
}

static void fill(struct solo *solo, const char *directory, size_t count, const char *content)
{
    struct trial *trial = solo->trial;

    for (size_t made = 0; made < count;) {
        Pb__Batch *batch = new_batch(trial, BATCH_MAX_REQUESTS);

        while (made < count && batch->n_requests < BATCH_MAX_REQUESTS) {
            Pb__Request *request =
                create_request(trial, trial_format(trial, "%s/%zu", directory, made++), PARENTS);

            request->create->content = string_to_pb(content);
            batch_add(batch, request);
        }
        solo_send(solo, batch);
    }
}

static void a_page_is_bounded_in_entries_and_in_bytes(struct trial *trial)
{
    struct solo *solo = open_sample(trial);

    fill(solo, "/many", 10001, "");
    fill(solo, "/large", 300, trial_repeat(trial, "x", 4096));
    const Pb__Listing *usual = solo_do(solo, list_request(trial, "/many", "", 0))->listing;
    const Pb__Listing *most = solo_do(solo, list_request(trial, "/many", "", UINT32_MAX))->listing;
    const Pb__Listing *large = solo_do(solo, list_request(trial, "/large", "", 0))->listing;
    assert_int_equal(usual->n_entries, 1000);
    assert_int_equal(most->n_entries, 10000);
    assert_in_range(pb__listing__get_packed_size(large), MIB - 16 * KIB, MIB + 16 * KIB);
    assert_true(usual->more && most->more && large->more);
    solo_close(solo);
}

static void a_large_tree_goes_at_once_and_is_reclaimed_across_a_restart(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    size_t rows_before = solo_count_rows(solo, TABLE_LINKS);

    fill(solo, "/big/wide", 3000, "");
    fill(solo, trial_format(trial, "/big%s", trial_repeat(trial, "/d", 100)), 1, "");
    solo_do(solo, delete_request(trial, "/big", RECURSIVE | PURGE));
    assert_int_equal(solo_do(solo, usage_request(trial, "/"))->totals->files, 2);
    solo_restart(solo);
    assert_true(solo_count_rows(solo, TABLE_LINKS) > rows_before);
    solo_idle(solo, 1000);
    assert_int_equal(solo_count_rows(solo, TABLE_LINKS), rows_before);
    assert_int_equal(solo_count_rows(solo, TABLE_DETACHED), 0);
    solo_close(solo);
}

static void a_bad_batch_is_refused_whole_and_an_unknown_request_alone(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Batch *batch = new_batch(trial, BATCH_MAX_REQUESTS + 1);

    while (batch->n_requests <= BATCH_MAX_REQUESTS)
        batch_add(batch, mkdir_request(trial, "/new", 0));
    assert_int_equal(connection_send(&solo->connection, batch), CAIRN_LIMIT_EXCEEDED);
    assert_contains(trial->err.message, "4097 requests; the limit is 4096");
    batch->n_requests = 1;
    batch->user = string_to_pb("\xff");
    assert_int_equal(connection_send(&solo->connection, batch), CAIRN_INVALID_ARGUMENT);
    assert_contains(trial->err.message, "the user's name");
    assert_call_refused(solo, new_message(trial, &pb__request__descriptor), CAIRN_UNSUPPORTED,
                        "no operation that n1 knows");
    assert_call_refused(solo, stat_request(trial, "/new"), CAIRN_NOT_FOUND, "does not exist");
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_bad_path_is_refused_and_changes_nothing),
        EXAMPLE(a_name_has_at_most_255_bytes),
        EXAMPLE(a_new_path_has_at_most_1000_levels_and_8000_characters),
        EXAMPLE(a_path_that_a_rename_has_made_too_deep_can_still_be_used),
        EXAMPLE(no_path_is_so_deep_that_an_edit_of_it_cannot_be_logged),
        EXAMPLE(content_and_targets_have_at_most_4096_bytes),
        EXAMPLE(attributes_out_of_range_are_refused),
        EXAMPLE(the_sum_of_all_lengths_stays_below_2_to_the_63),
        EXAMPLE(each_refused_rename_says_why),
        EXAMPLE(a_rename_that_overwrites_is_one_edit_and_keeps_the_id),
        EXAMPLE(refused_creates_and_deletes_say_why),
        EXAMPLE(a_page_is_bounded_in_entries_and_in_bytes),
        EXAMPLE(a_large_tree_goes_at_once_and_is_reclaimed_across_a_restart),
        EXAMPLE(a_bad_batch_is_refused_whole_and_an_unknown_request_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
