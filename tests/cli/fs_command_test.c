/* `cairn fs` against one `cairn dev`. Each test has a directory of its own there. */
#include "tests/cli/shell.h"
#include "tests/support/test.h"

static void mkdir_makes_parents_only_when_asked(void **state)
{
    expect_failure(*state, "cairn fs mkdir /mkdir/a", 1, "/mkdir");
    expect_output(*state, "cairn fs mkdir -p /mkdir/a /mkdir/a; cairn fs mkdir -m go= /mkdir/b",
                  "");
    expect_failure(*state, "cairn fs mkdir /mkdir/a /mkdir/c", 1, "\"/mkdir/a\" already exists");
    expect_output(*state, "cairn fs ls -l /mkdir | awk '{print $1, $NF}'",
                  "drwxr-xr-x a\ndrwx------ b\ndrwxr-xr-x c\n");
    expect_failure(*state, "cairn fs mkdir relative", 1, "relative");
}

static void attributes_are_set_and_shown(void **state)
{
    expect_failure(*state, "cairn fs touch /attributes/", 1, "does not exist");
    expect_output(*state,
                  "cairn fs mkdir /attributes\n"
                  "cairn fs touch /attributes/f\n"
                  "cairn fs touch -d '2024-05-01 12:30' /attributes/f /attributes\n"
                  "cairn fs touch -a -t 202001020304.05 /attributes/f\n"
                  "cairn fs touch -c /attributes/absent\n"
                  "cairn fs chown ada:staff /attributes /attributes/f\n"
                  "cairn fs chgrp ops /attributes/f\n"
                  "cairn fs chmod 640 /attributes/f\n"
                  "cairn fs chmod u+x,o=g /attributes/f\n"
                  "cairn fs ls -ld /attributes\n"
                  "cairn fs ls -l /attributes\n"
                  "cairn fs stat /attributes/f | grep Accessed\n"
                  "cairn --json fs stat /attributes/f | sed -E 's/,\"(tx)?id\":[0-9]+//g'",
                  "drwxr-xr-x 1 ada staff 0 2024-05-01 12:30 /attributes\n"
                  "-rwxr--r-- 1 ada ops 0 2024-05-01 12:30 f\n"
                  "Accessed: 2020-01-02 03:04:05.000 +0000\n"
                  "{\"path\":\"/attributes/f\",\"type\":\"file\",\"mode\":\"0744\","
                  "\"owner\":\"ada\",\"group\":\"ops\",\"mtime_ms\":1714566600000,"
                  "\"atime_ms\":1577934245000,\"length\":0,\"content\":\"\","
                  "\"has_acl\":false,\"is_open\":false}\n");
}

static void mv_goes_into_a_directory_and_replaces_only_with_f(void **state)
{
    expect_output(*state, "cairn fs mkdir -p /mv/{d,e,empty}; cairn fs touch /mv/{a,b,c}", "");
    expect_failure(*state, "cairn fs mv /mv/a /mv/b", 1, "without -f");
    expect_failure(*state, "cairn fs mv /mv/a /mv/b /mv/c", 1, "is not a directory");
    expect_failure(*state, "cairn fs mv /mv/a /mv/absent/", 1, "is not a directory");
    expect_output(*state,
                  "cairn fs mv -f /mv/a /mv/b; cairn fs mv /mv/b /mv/c /mv/e/ /mv/d\n"
                  "cairn fs mv -fT /mv/d /mv/empty; cairn fs find /mv",
                  "/mv\n/mv/empty\n/mv/empty/b\n/mv/empty/c\n/mv/empty/e\n");
}

static void rm_and_rmdir_keep_to_their_kinds(void **state)
{
    expect_output(*state, "cairn fs mkdir -p /rm/{empty,full/d}; cairn fs touch /rm/f", "");
    expect_failure(*state, "cairn fs rm /rm/empty", 1, "is a directory; -r");
    expect_failure(*state, "cairn fs rmdir /rm/f", 1, "not a directory");
    expect_failure(*state, "cairn fs rmdir /rm/full", 1, "not empty");
    expect_failure(*state, "cairn fs rm /rm/absent /rm/f", 1, "/rm/absent");
    expect_output(
        *state, "cairn fs rmdir /rm/empty; cairn fs rm -Rf /rm/absent /rm/full; cairn fs find /rm",
        "/rm\n");
}

static void symlinks_are_stored_and_never_followed(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir /ln; cairn fs ln -s ../a/b /ln; cairn fs ln -s /ln /ln/self\n"
                  "cairn fs readlink /ln/b; cairn fs ln -sf c /ln/b; cairn fs readlink /ln/b\n"
                  "cairn fs find /ln/",
                  "../a/b\nc\n/ln/\n/ln/b\n/ln/self\n");
    expect_output(*state,
                  "id=$(cairn fs stat /ln | awk '/Id:/ {print $2}')\n"
                  "cairn fs find /.reserved/.inodes/$id -type l",
                  "/ln/b\n/ln/self\n");
    expect_failure(*state, "cairn fs readlink /ln", 1, "not a symlink");
}

static void ls_recurses_as_coreutils_does(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir -p /ls/{a/x,b}; cairn fs touch /ls/{a/y,c}; cairn fs ls -R /ls",
                  "/ls:\na\nb\nc\n\n/ls/a:\nx\ny\n\n/ls/a/x:\n\n/ls/b:\n");
    expect_failure(*state, "cairn fs ls /ls > /dev/full", 1, "cannot write");
}

static void names_are_raw_in_a_pipe_and_escaped_on_a_terminal(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir -p $'/names/a\\e[2J\\nb'\n"
                  "cairn fs find /names -print0 | tr '\\0' '|'\n"
                  "script -qec 'cairn fs ls /names' /dev/null < /dev/null",
                  "/names|/names/a\033[2J\nb|a\\x1b[2J\\x0ab\r\n");
}

static void load_copies_every_attribute_and_can_be_repeated(void **state)
{
    expect_output(
        *state,
        "mkdir -p tree/d/empty; truncate -s 5000000000 tree/d/big; mkfifo tree/fifo\n"
        "ln -s d tree/link; touch 'tree/caf\xc3\xa9: x'; chmod 4711 tree/d/big\n"
        "chmod 555 tree/d; touch -d 2001-02-03 tree tree/d tree/d/empty tree/d/big\n"
        "for round in 1 2; do\n"
        "  cairn fs load tree /load/tree --json | cut -d, -f1-4\n"
        "  find tree -printf '%M %u %g %TF %TH:%TM /load/%p\\n' | sed s/^p/-/ | sort > local\n"
        "  cairn fs find /load/tree -print0 | xargs -0 cairn fs ls -ld |\n"
        "    cut -d' ' -f1,3,4,6- | sed 's/ -> d$//' | sort | diff local -\n"
        "done\n"
        "cairn fs du -h /load/tree; cairn fs du --json /load/tree/d",
        "{\"files\":4,\"directories\":3,\"bytes\":5000000000,\"errors\":0\n"
        "{\"files\":4,\"directories\":3,\"bytes\":5000000000,\"errors\":0\n"
        "4.7G\t4 files\t3 directories\t/load/tree\n"
        "{\"path\":\"/load/tree/"
        "d\",\"files\":1,\"directories\":2,\"bytes\":5000000000,\"space\":5000000000}\n");
}

static void load_and_find_take_wide_and_deep_trees(void **state)
{
    expect_output(*state,
                  "mkdir -p shapes/{1..1100}/d shapes/wide; touch shapes/wide/{1..2500}\n"
                  "mkdir -p shapes/$(printf 'abcdef/%.0s' {1..900})\n"
                  "(ulimit -Sn 256; cairn fs load shapes /shapes > /dev/null)\n"
                  "find shapes -printf '/%p\\n' | sort > local\n"
                  "cairn fs find /shapes | sort | cmp local -; cairn fs ls /shapes/wide | wc -l",
                  "2500\n");
    expect_output(*state, "{ cairn fs find --nearest /shapes || test $? = 141; } | head -1",
                  "/shapes\n");
}

static void load_reports_what_it_cannot_store_and_loads_the_rest(void **state)
{
    expect_output(*state,
                  "mkdir -p odd/{$'dir\\xff',clash}; touch odd/{good,$'file\\xff'}\n"
                  "touch odd/{$'dir\\xff',clash}/in\n"
                  "cairn fs mkdir /odd; cairn fs touch /odd/clash\n"
                  "(cairn fs load odd /odd 2>&1 > /dev/null || echo $?) | cut -d: -f2 | sort\n"
                  "cairn fs ls -l /odd | awk '{print $1, $NF}'",
                  " 3 entries were not loaded; the rest was\n"
                  " cannot store \"odd/file\\xff\"\n"
                  " cannot store anything in \"odd/clash\"\n"
                  " cannot store anything in \"odd/dir\\xff\"\n"
                  "1\n"
                  "-rw-r--r-- clash\n-rw-r--r-- good\n");
    expect_failure(*state,
                   "mkdir -p abyss/$(printf 'd/%.0s' {1..1200}); cairn fs load abyss /abyss", 1,
                   "1 entry was not loaded");
    expect_failure(*state, "cairn fs load absent /absent", 1, "cannot read \"absent\"");
    expect_failure(*state, "cairn fs stat /absent", 1, "/absent");
}

static void load_by_an_ordinary_user_keeps_what_it_may(void **state)
{
    expect_output(
        *state,
        "mkdir -p mine/sealed; touch mine/sealed/{frozen,setid}; chmod 444 mine/sealed/frozen\n"
        "chmod 6755 mine/sealed/setid; chmod 555 mine/sealed mine\n"
        "cairn fs mkdir /ada; cairn fs chown ada:crew /ada\n"
        "for round in 1 2; do cairn fs load --user ada mine /ada/mine > /dev/null; done\n"
        "cairn fs ls -ld $(cairn fs find /ada -mindepth 1) | cut -d' ' -f1,3,4,8",
        "dr-xr-xr-x ada crew /ada/mine\n"
        "dr-xr-xr-x ada crew /ada/mine/sealed\n"
        "-r--r--r-- ada crew /ada/mine/sealed/frozen\n"
        "-rwxr-xr-x ada crew /ada/mine/sealed/setid\n");
}

static void tree_draws_as_tree_does(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir -p /tree/{a/x,b/y}; cairn fs touch /tree/a/{x/f,z}; cairn fs ln "
                  "-s a /tree/b/l\n"
                  "cairn fs tree /tree; cairn fs tree -L 1 /tree",
                  "/tree\n"
                  "├── a\n"
                  "│   ├── x\n"
                  "│   │   └── f\n"
                  "│   └── z\n"
                  "└── b\n"
                  "    ├── l -> a\n"
                  "    └── y\n"
                  "\n"
                  "5 directories, 3 files\n"
                  "/tree\n"
                  "├── a\n"
                  "└── b\n"
                  "\n"
                  "3 directories, 0 files\n");
}

static void patterns_expand_as_in_a_shell(void **state)
{
    expect_output(
        *state,
        "cairn fs mkdir -p /glob/{a1,a2,b,.hidden}; cairn fs touch /glob/{a1/f,b/f,é,file}\n"
        "cairn fs ls -d '/glob/*' | xargs; cairn fs ls -d '/glob/.*' '/glob/?' '/glob/a[!1]' | "
        "xargs\n"
        "cairn fs ls -d '/glob/*/f' | xargs; cairn fs ls -d '/gl*b/*/' | xargs\n"
        "cairn fs mv '/glob/a?' /glob/b; cairn fs rm -f '/glob/none*'; cairn fs ls /glob/b | xargs",
        "/glob/é /glob/a1 /glob/a2 /glob/b /glob/file\n"
        "/glob/.hidden /glob/é /glob/b /glob/a2\n"
        "/glob/a1/f /glob/b/f\n"
        "/glob/a1/ /glob/a2/ /glob/b/\n"
        "a1 a2 f\n");
    expect_failure(*state, "cairn fs rm '/glob/none*'", 1, "\"/glob/none*\" does not exist");
    expect_failure(*state, "cairn fs snapshot create '/glob/b/a*' s", 1, "matches 2 paths");
}

static void a_name_with_wildcards_stands_only_for_itself(void **state)
{
    expect_output(
        *state,
        "cairn fs mkdir -p /star/{a,'[a]','*'}; cairn fs touch /star/{a/f,b,c}\n"
        "cairn fs rm -f '/star/[a]/f'; cairn fs rm -rf '/star/[a]' '/star/[a]' '/star/\\*'\n"
        "cairn fs rm -rf '/star/\\*'; cairn fs rm -rf --literal '/star/*'\n"
        "cairn fs mv -f /star/c '/star/[b]'; cairn fs find /star | xargs",
        "/star /star/[b] /star/a /star/a/f /star/b\n");
}

/* Each path needs the one before it, over several rounds. */
static void many_paths_take_effect_and_are_reported_in_order(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir /many /many/to /many/{1..1500}{,/d}\n"
                  "cairn fs touch /many/{1..1500}/d/f; cairn fs chmod 600 '/many/*/d/f'\n"
                  "cairn fs mv /many/{1..1500} /many/to\n"
                  "paths=$(echo /many/to/{1..1500}/d/{f,absent})\n"
                  "cairn --json fs stat $paths > out 2>&1 || echo $?; grep -c '\"0600\"' out\n"
                  "grep -o '\"/many[^\"]*' out | cut -c2- | cmp - <(printf '%s\\n' $paths)\n"
                  "cairn --json fs rm $paths > out 2>&1 || echo $?\n"
                  "grep -o '\"/many[^\"]*' out | cut -c2- | cmp - <(printf '%s\\n' $paths)\n"
                  "cairn fs rmdir /many/to/{1..1500}{/d,} /many/to; cairn fs find /many",
                  "1\n1500\n1\n/many\n");
}

static void touch_keeps_the_order_of_old_and_new_paths(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir -p /order/{a,b}\n"
                  "cairn fs touch -d 2001-01-01 /order/{f,a,a/f,b/f,b,g,g}\n"
                  "cairn fs ls -l /order | awk '/ 2001-01-01 / {print $NF}'",
                  "b\nf\ng\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mkdir_makes_parents_only_when_asked),
        cmocka_unit_test(attributes_are_set_and_shown),
        cmocka_unit_test(mv_goes_into_a_directory_and_replaces_only_with_f),
        cmocka_unit_test(rm_and_rmdir_keep_to_their_kinds),
        cmocka_unit_test(symlinks_are_stored_and_never_followed),
        cmocka_unit_test(ls_recurses_as_coreutils_does),
        cmocka_unit_test(names_are_raw_in_a_pipe_and_escaped_on_a_terminal),
        cmocka_unit_test(load_copies_every_attribute_and_can_be_repeated),
        cmocka_unit_test(load_and_find_take_wide_and_deep_trees),
        cmocka_unit_test(load_reports_what_it_cannot_store_and_loads_the_rest),
        cmocka_unit_test(load_by_an_ordinary_user_keeps_what_it_may),
        cmocka_unit_test(tree_draws_as_tree_does),
        cmocka_unit_test(patterns_expand_as_in_a_shell),
        cmocka_unit_test(a_name_with_wildcards_stands_only_for_itself),
        cmocka_unit_test(many_paths_take_effect_and_are_reported_in_order),
        cmocka_unit_test(touch_keeps_the_order_of_old_and_new_paths),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, shell_setup_with_cluster, shell_teardown);
}
