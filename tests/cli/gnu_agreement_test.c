/* `cairn fs find`, `du` and `ls -l` on a loaded tree, against GNU's on the original.
 *
 * The tree is generated, unless CAIRN_TEST_TREE names a real one, which must be readable and still.
 * What differs by design is taken out of GNU's side: a directory or symlink has no size in Cairn,
 * and a hard link is a file of its own. The tree must hold no device, socket or FIFO. */
#include <stdlib.h>

#include "tests/cli/shell.h"
#include "tests/support/test.h"

/* `ours` and `theirs` print the same paths, from /t on. */
#define PRELUDE                                               \
    "export LC_ALL=C.UTF-8; tree=$(realpath tree)\n"          \
    "ours() { cairn fs find /t \"$@\" -print0 | sort -z; }\n" \
    "theirs() { find \"$tree\" \"$@\" -printf '/t/%P\\0' | sed -z 's,/$,,' | sort -z; }\n"

static int load_tree(void **state)
{
    shell_setup_with_cluster(state);
    if (getenv("CAIRN_TEST_TREE") != NULL)
        expect_output(*state, "ln -s \"$CAIRN_TEST_TREE\" tree", "");
    else
        expect_output(
            *state,
            "mkdir -p tree/{lib/{a,B}/deep/er,.cache,empty,'with space'}; cd tree\n"
            "for size in 0 1 2 3 511 512 513 1023 1024 1025 2048 2049 1048576 1048577 1073741825; "
            "do\n"
            "  truncate -s $size lib/a/$size.h\n"
            "done\n"
            "for age in 90 150 210 86000 87000 172000 173000 260000 40000000 -4000; do\n"
            "  touch -m -d @$((EPOCHSECONDS - age)) lib/B/m$age.C\n"
            "  touch -a -d @$((EPOCHSECONDS - age)) lib/B/deep/a$age.c\n"
            "done\n"
            "touch -d '2020-01-01' on; touch -d '2020-01-01 00:00:00.001' after\n"
            "touch é É.H '[x]' '*' $'new\\nline' .cache/.h; chmod 6711 on; chmod 1777 empty\n"
            "ln -s lib/a link; ln -s nowhere lib/lib.h; ln lib/a/513.h hard",
            "");
    expect_output(*state, "cairn fs load tree/ /t > /dev/null", "");
    return 0;
}

/* The clock moves between two finds, so ours must lie between GNU's just before and just after. */
static void expect_agreement(const struct shell *shell, const char *filter, const char *gnu_only)
{
    char *line = must_format("%s"
                             "theirs %s %s > before; ours %s > found; theirs %s %s > after\n"
                             "comm -z -12 before after | comm -z -23 - found | tr '\\0' '\\n'\n"
                             "sort -zu before after | comm -z -13 - found | tr '\\0' '\\n'\n"
                             "uniq -zd found",
                             PRELUDE, filter, gnu_only, filter, filter, gnu_only);

    expect_output(shell, line, "");
    free(line);
}

static void find_agrees_on_names_owners_and_depths(void **state)
{
    static const char *const filters[] = {
        "",
        "-type d",
        "-type l",
        "-type d,l",
        "-name '*.h'",
        "-iname '*.H'",
        "-mindepth 1 -name 'lib*'",
        "-mindepth 1 -name '?'",
        "-iname 'é*'",
        "-mindepth 1 -name '[!a-m]*'",
        "-name '[[:upper:]]*[0-9]*' -mindepth 1",
        "-name '.*' -mindepth 1",
        "-name '\\*'",
        "-name '\\[*'",
        "-user $(stat -Lc %U tree)",
        "-user nobody",
        "-group $(stat -Lc %G tree)",
        "-group mail",
        "-maxdepth 0",
        "-maxdepth 2",
        "-mindepth 3",
        "-mindepth 2 -maxdepth 3 -type d",
        "-mindepth 3 -maxdepth 2",
    };

    for (size_t i = 0; i < COUNT_OF(filters); i++)
        expect_agreement(*state, filters[i], "");
}

static void find_agrees_on_the_sizes_of_files(void **state)
{
    static const char *const filters[] = {
        "-type f",           "-type f -size 0",   "-type f -size -0",
        "-size +0",          "-size 1",           "-size 2b",
        "-type f -size -2",  "-size +2",          "-size 1w",
        "-size 512c",        "-size +1023c",      "-size 2k",
        "-type f -size -2k", "-type f -size -1M", "-size 1M",
        "-size +1M",         "-size 2G",          "-size +1k -size -64k",
    };

    for (size_t i = 0; i < COUNT_OF(filters); i++)
        expect_agreement(*state, filters[i], "! -type d,l");
}

/* Reading a directory or symlink moves its atime, so that is compared for files only. */
static void find_agrees_on_times(void **state)
{
    static const char *const filters[] = {
        "-mtime 0",
        "-mtime 1",
        "-mtime +0",
        "-mtime +1",
        "-mtime -1",
        "-mtime -2",
        "-mtime -0",
        "-mtime +365",
        "-mtime +1.5",
        "-mtime +99999",
        "-mmin 2",
        "-mmin +2",
        "-mmin -3",
        "-mmin +1 -mmin -2000",
        "-type f -atime 1",
        "-type f -atime +1",
        "-type f -atime -1",
        "-type f -amin 3",
        "-type f -amin +2",
        "-type f -amin -2",
        "-newermt 2020-01-01",
        "-newermt '2023-06-01 12:00'",
        "-type f -newerat @1577836800",
    };

    for (size_t i = 0; i < COUNT_OF(filters); i++)
        expect_agreement(*state, filters[i], "");
}

static void du_agrees(void **state)
{
    expect_output(
        *state,
        PRELUDE
        "for part in . $(cd tree; find . -maxdepth 1 -type d -name '[a-l]*'); do\n"
        "  path=/t${part#.}\n"
        "  find \"$tree/$part\" ! -type d,l -print0 > files\n"
        "  bytes=$(du -blc --files0-from=files | tail -1 | cut -f1)\n"
        "  human=$(du -blch --files0-from=files | tail -1 | cut -f1)\n"
        "  echo $bytes $human $(du -sl --inodes \"$tree/$part\" | cut -f1) \\\n"
        "    $(find \"$tree/$part\" -type d -printf . | wc -c) > expected\n"
        "  read -r bytes files _ directories _ < <(cairn fs du $path)\n"
        "  echo $bytes $(cairn fs du -h $path | cut -f1) $((files + directories)) $directories |\n"
        "    diff expected -\n"
        "done",
        "");
}

/* Without the second column, which is not a count of links, and the sizes of what is no file. */
static void ls_agrees(void **state)
{
    expect_output(
        *state,
        PRELUDE
        "columns() {\n"
        "  sed -E '/^total \\S+$/d; s/^([-dl][-a-zA-Z]{9})[+.]? +[0-9]+ /\\1 /; s/ +/ /g\n"
        "    s/^([dl]\\S{9} \\S+ \\S+) \\S+/\\1/' | sort\n"
        "}\n"
        "for flags in -lR -lhR; do\n"
        "  (cd tree; ls -A $flags --time-style=long-iso .) | sed -E 's,^\\.(/.*)?:$,/t\\1:,' |\n"
        "    columns > expected\n"
        "  cairn fs ls $flags /t | columns | diff expected -\n"
        "done",
        "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(find_agrees_on_times),
        cmocka_unit_test(find_agrees_on_names_owners_and_depths),
        cmocka_unit_test(find_agrees_on_the_sizes_of_files),
        cmocka_unit_test(du_agrees),
        cmocka_unit_test(ls_agrees),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, load_tree, shell_teardown);
}
