/* The file that holds one record twice. */
#include "server/io/twin.h"
#include "tests/server/damage.h"

#define BODY_OFFSET 16

static const struct format format = {"TESTTWIN", 1};

static const char *write_record(struct trial *trial, const char *text)
{
    const char *path = trial_path(trial, "twin");

    assert_ok(twin_write(path, &format, bytes_of_string(text), &trial->err), &trial->err);
    return path;
}

static int expect_record(struct trial *trial, const char *path, const char *text)
{
    struct twin twin;
    struct reader body;

    TRY(twin_read(path, &format, &twin, &body, &trial->err));
    assert_true(bytes_equal(body.rest, bytes_of_string(text)));
    return 0;
}

static void either_copy_may_be_bad_and_reading_mends_it(struct trial *trial)
{
    const char *path = write_record(trial, "record");
    struct bytes sound = read_contents(trial, path);

    for (size_t copy = 0; copy < 2; copy++) {
        for (size_t offset = 0; offset < SEALED_SIZE(strlen("record")); offset++) {
            flip_byte(path, copy * TWIN_COPY_SIZE + offset);
            assert_ok(expect_record(trial, path, "record"), &trial->err);
            assert_true(bytes_equal(read_contents(trial, path), sound));
        }
    }
}

static void an_update_that_was_cut_short_is_not_taken_back_once_read(struct trial *trial)
{
    const char *path = write_record(trial, "old");
    struct bytes old = read_contents(trial, path);

    write_record(trial, "new");
    overwrite(path, TWIN_COPY_SIZE, bytes_after(old, TWIN_COPY_SIZE));
    assert_ok(expect_record(trial, path, "new"), &trial->err);
    flip_byte(path, BODY_OFFSET);
    assert_ok(expect_record(trial, path, "new"), &trial->err);
}

static void two_bad_copies_are_damage(struct trial *trial)
{
    const char *path = write_record(trial, "record");

    flip_byte(path, BODY_OFFSET);
    flip_byte(path, TWIN_COPY_SIZE + BODY_OFFSET);
    assert_damaged(expect_record(trial, path, "record"), &trial->err, path);
}

static void a_later_version_is_not_replaced_by_the_other_copy(struct trial *trial)
{
    const char *path = write_record(trial, "record");

    raise_format_version(trial, path);
    assert_int_equal(expect_record(trial, path, "record"), CAIRN_UNSUPPORTED);
    assert_contains(trial->err.message, "has format version 2, and this build reads version 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(either_copy_may_be_bad_and_reading_mends_it),
        EXAMPLE(an_update_that_was_cut_short_is_not_taken_back_once_read),
        EXAMPLE(two_bad_copies_are_damage),
        EXAMPLE(a_later_version_is_not_replaced_by_the_other_copy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
