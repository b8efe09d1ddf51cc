/* Any bytes as a path: what is accepted, and that its names survive being made into keys. */
#include "base/text.h"
#include "server/namespace/key.h"
#include "server/operations/path.h"
#include "tests/fuzz/harness.h"

#define DIRECTORY_ID 16385

static bool contains(struct bytes text, const char *part)
{
    return memmem(text.data, text.size, part, strlen(part)) != NULL;
}

/* The rules, said in another way than path_check says them. */
static bool is_valid(struct trial *trial, struct bytes path)
{
    size_t name_size = 0;

    if (!bytes_start_with(path, bytes_of_string("/")) || !text_is_valid(path) ||
        path.size > PATH_MAX_SIZE || contains(path, "//"))
        return false;
    for (size_t i = 0; i < path.size; i++) {
        name_size = path.data[i] == '/' ? 0 : name_size + 1;
        if (name_size > NAME_MAX_SIZE)
            return false;
    }
    struct bytes closed = bytes_of_string(
        trial_format(trial, "%.*s%s", (int)path.size, path.data, name_size > 0 ? "/" : ""));
    return !contains(closed, "/./") && !contains(closed, "/../") &&
           path_depth(closed) - 1 <= PATH_MAX_DEPTH;
}

static int sign_of(int number)
{
    return (number > 0) - (number < 0);
}

/* HDFS's order. */
static int compare_signed(struct bytes a, struct bytes b)
{
    for (size_t i = 0; i < MIN(a.size, b.size); i++)
        if (a.data[i] != b.data[i])
            return sign_of((int8_t)a.data[i] - (int8_t)b.data[i]);
    return sign_of((int)a.size - (int)b.size);
}

static void check_key(struct bytes name, struct bytes other_name)
{
    struct key space;
    struct key other_space;
    struct bytes key = entry_key(&space, DIRECTORY_ID, name);
    struct bytes other_key = entry_key(&other_space, DIRECTORY_ID, other_name);
    uint8_t decoded[KEY_MAX_SIZE];

    assert_true(bytes_equal(entry_key_name(key, decoded), name));
    assert_int_equal(sign_of(bytes_compare(key, other_key)), compare_signed(name, other_name));
}

static void check_names(struct trial *trial, struct bytes path)
{
    bool can_be_made = path_check_new(path, &trial->err) == 0;
    struct bytes previous = {0};
    size_t count = 0;
    size_t size = 0;

    for (struct bytes rest = path; rest.size > 0; count++) {
        struct bytes name = path_take_name(&rest);

        assert_ok((can_be_made ? name_check_new : name_check)(name, &trial->err), &trial->err);
        check_key(name, previous);
        size += 1 + name.size;
        previous = name;
    }
    assert_int_equal(count, path_depth(path));
    assert_int_equal(size, path.size);
}

static void run(struct trial *trial, struct bytes input)
{
    struct cairn_error *err = &trial->err;
    struct bytes path = input;

    if (name_check_new(input, err) != 0)
        assert_one_line(bytes_of_string(err->message));
    int rc = path_check(&path, err);
    assert_int_equal(rc == 0, is_valid(trial, input));
    if (rc != 0) {
        assert_one_line(bytes_of_string(err->message));
        return;
    }
    struct bytes again = path_shown(path);
    assert_ok(path_check(&again, err), err);
    assert_true(bytes_equal(again, path));
    check_names(trial, path);
}

static void write_seeds(struct trial *trial)
{
    const char *longest_name = trial_format(trial, "/%s", trial_repeat(trial, "n", NAME_MAX_SIZE));
    const char *const seeds[] = {
        "/",
        "/user/ann/.snapshot/monday/",
        "/.reserved/.../..a",
        "/caf\u00e9/\u202e/\U0001f5fb\\\n",
        longest_name,
        trial_repeat(trial, longest_name, NEW_PATH_MAX_CHARACTERS / NAME_MAX_SIZE + 1),
        trial_repeat(trial, longest_name, PATH_MAX_SIZE / (NAME_MAX_SIZE + 1)),
        trial_repeat(trial, "/d", NEW_PATH_MAX_DEPTH),
        trial_repeat(trial, "/d", PATH_MAX_DEPTH),
    };

    for (size_t i = 0; i < COUNT_OF(seeds); i++)
        save_seed(bytes_of_string(seeds[i]));
}

const struct fuzzer fuzzer = {write_seeds, .run_bytes = run, .needs_no_directory = true};
