/* `cairn fs` on modes, owners, ACLs and extended attributes, as several users. */
#include "tests/cli/shell.h"
#include "tests/support/test.h"

static void new_inodes_follow_the_umask(void **state)
{
    expect_output(*state,
                  "umask 027; cairn fs mkdir /umask /umask/d; cairn fs mkdir -m 777 /umask/e\n"
                  "cairn fs touch /umask/f; cairn fs ln -s f /umask/l; cairn fs ls -l /umask | cut "
                  "-c-10 | xargs",
                  "drwxr-x--- drwxrwxrwx -rw-r----- lrwxrwxrwx\n");
}

static void recursive_changes_reach_everything_and_open_their_own_way(void **state)
{
    expect_output(
        *state,
        "cairn fs mkdir -p /deep/{a/b,c}; cairn fs touch /deep/a/b/f; cairn fs ln -s x /deep/l\n"
        "cairn fs chown -R ada /deep; cairn fs chgrp -R crew /deep; cairn fs chmod -R 0 /deep\n"
        "cairn fs chmod --user ada -R u+rwX /deep\n"
        "cairn fs ls -ld $(cairn fs find /deep) | cut -d' ' -f1,3,4,8\n"
        "cairn fs chmod -R --json g+r /deep/a | wc -l",
        "drwx------ ada crew /deep\n"
        "drwx------ ada crew /deep/a\n"
        "drwx------ ada crew /deep/a/b\n"
        "-rw------- ada crew /deep/a/b/f\n"
        "drwx------ ada crew /deep/c\n"
        "lrwxrwxrwx ada crew /deep/l\n"
        "3\n");
    expect_failure(*state, "cairn fs chown --user ada -R bob /deep", 1, "/deep/a/b/f");
}

static void a_closed_directory_is_reported_once_and_the_rest_is_shown(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir -p /closed/{a/secret,b/open}; cairn fs chmod 700 /closed/a\n"
                  "for command in find 'ls -R' tree 'getfacl -R'; do\n"
                  "  cairn fs $command --user bob /closed > out 2> err || echo -n \"$? \"\n"
                  "  echo $(grep -c /closed/a err) $(grep -c secret out) $(grep -c -m1 open out)\n"
                  "done | uniq",
                  "1 1 0 1\n");
    expect_output(*state, "cairn fs ls -d --user bob '/closed/*/*'", "/closed/b/open\n");
}

static void touch_needs_only_the_file_if_that_exists(void **state)
{
    expect_output(
        *state,
        "cairn fs mkdir /touch; cairn fs touch /touch/f; cairn fs chown bob /touch/f\n"
        "cairn fs touch --user bob -d 2020-01-01 /touch/f; cairn fs stat /touch/f | grep Modified",
        "Modified: 2020-01-01 00:00:00.000 +0000\n");
    expect_failure(*state, "cairn fs touch --user bob /touch/new", 1, "denied");
}

static void acls_read_and_print_as_in_the_acl_tools(void **state)
{
    expect_output(
        *state,
        "cairn fs mkdir -m 1750 /acl; cairn fs touch /acl/f; cairn fs chown -R ada:crew /acl\n"
        "cairn fs setfacl -R -m 'u:bob:rwX,d:g:the crew:rx' /acl; cairn fs setfacl -m m::r /acl/f\n"
        "cairn fs getfacl -R /acl; cairn fs touch /acl/g; cairn fs setfacl -b /acl/g\n"
        "cairn fs ls -l /acl | cut -c-13",
        "# file: /acl\n"
        "# owner: ada\n"
        "# group: crew\n"
        "# flags: --t\n"
        "user::rwx\n"
        "user:bob:rwx\n"
        "group::r-x\n"
        "mask::rwx\n"
        "other::---\n"
        "default:user::rwx\n"
        "default:group::r-x\n"
        "default:group:the\\040crew:r-x\n"
        "default:mask::r-x\n"
        "default:other::---\n"
        "\n"
        "# file: /acl/f\n"
        "# owner: ada\n"
        "# group: crew\n"
        "user::rw-\n"
        "user:bob:rw-\t#effective:r--\n"
        "group::r--\n"
        "mask::r--\n"
        "other::r--\n"
        "\n"
        "-rw-r--r--+ 1\n"
        "-rw-r-x---  1\n");
    expect_output(
        *state,
        "cairn fs mkdir /copy; cairn fs setfacl --set \"$(cairn fs getfacl /acl)\" /copy\n"
        "diff <(cairn fs getfacl -c /acl) <(cairn fs getfacl -c /copy)\n"
        "cairn fs ls --user bob /acl; cairn fs setfacl -k -x bob -m o:x /acl\n"
        "cairn fs getfacl -c /acl | xargs; cairn fs setfacl -d -m o::r /acl\n"
        "cairn fs getfacl -dc /acl | xargs",
        "f\n"
        "g\n"
        "user::rwx group::r-x mask::r-x other::--x\n"
        "user::rwx group::r-x other::r--\n");
    expect_failure(*state, "cairn fs ls --user bob /acl", 1, "denied");
}

static void extended_attributes_keep_any_bytes(void **state)
{
    expect_output(
        *state,
        "cairn fs touch /xattr; cairn fs setfattr -n user.bytes -v 0x00ff1b /xattr\n"
        "cairn fs setfattr -n user.text -v 'café' /xattr; cairn fs setfattr -n user.empty /xattr\n"
        "cairn fs getfattr -d /xattr; cairn fs getfattr -n user.bytes -e text /xattr | grep =\n"
        "cairn fs getfattr -n user.bytes --only-values /xattr | od -An -tx1\n"
        "cairn fs setfattr -x user.empty /xattr; cairn fs getfattr --json /xattr",
        "# file: /xattr\n"
        "user.bytes=0sAP8b\n"
        "user.empty=\"\"\n"
        "user.text=\"café\"\n"
        "\n"
        "user.bytes=\"\\000\\377\\033\"\n"
        " 00 ff 1b\n"
        "{\"path\":\"/xattr\",\"name\":\"user.bytes\",\"value_base64\":\"AP8b\"}\n"
        "{\"path\":\"/xattr\",\"name\":\"user.text\",\"value\":\"caf\\u00E9\"}\n");
    expect_failure(*state, "cairn fs getfattr -n user.empty /xattr", 1,
                   "next: `cairn fs getfattr PATH`");
    expect_failure(*state, "cairn fs setfattr --create -n user.text /xattr", 1, "user.text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_inodes_follow_the_umask),
        cmocka_unit_test(recursive_changes_reach_everything_and_open_their_own_way),
        cmocka_unit_test(a_closed_directory_is_reported_once_and_the_rest_is_shown),
        cmocka_unit_test(touch_needs_only_the_file_if_that_exists),
        cmocka_unit_test(acls_read_and_print_as_in_the_acl_tools),
        cmocka_unit_test(extended_attributes_keep_any_bytes),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, shell_setup_with_cluster, shell_teardown);
}
