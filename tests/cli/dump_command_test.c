/* `cairn admin dump`, on the files of one small cluster. */
#include <signal.h>

#include "tests/cli/shell.h"
#include "tests/support/test.h"

#define FLIP "flip() { printf '\\377' | dd of=$1 bs=1 seek=$2 conv=notrunc status=none; }\n"
#define NO_TIMES " | sed -E 's/[0-9]{13}/T/g'"

static int leave_files(void **state)
{
    assert_int_equal(shell_setup(state), 0);
    start_dev(*state, "--port $PORT --nodes 1");
    expect_output(*state,
                  "cairn fs mkdir -m 777 /a\n"
                  "cairn fs --user =ada mkdir -p /a/old/deep\n"
                  "cairn fs --user =ada touch $'/a/old/deep/\"x\",\\n\\e\\xc3\\xa9'\n"
                  "cairn fs --user =ada mv /a/old /a/new\n"
                  "cairn fs --user =ada ln -s -- -1 /a/link\n"
                  "cairn fs --user =ada setfacl -m u:bo:rw /a/new\n"
                  "cairn fs --user =ada setfattr -n user.raw -v 0x00ff /a/new\n"
                  "cairn fs quota set /a/new --names 50\n"
                  "cairn fs --user =ada mkdir -p /a/gone/below\n"
                  "cairn fs --user =ada rm -r /a/gone\n"
                  "cairn admin checkpoint >/dev/null",
                  "");
    assert_int_equal(stop_dev(*state, SIGTERM), 0);
    expect_output(*state, "cp dev/n1/data/images/* image; cp dev/n1/data/log/*1.log segment", "");
    return 0;
}

static void an_image_gives_the_live_inodes_with_all_their_attributes(void **state)
{
    expect_output(
        *state, "cairn admin dump image | tail -n +3" NO_TIMES,
        "{\"path\":\"/a/"
        "link\",\"type\":\"symlink\",\"id\":16390,\"mode\":\"0777\",\"owner\":\"=ada\","
        "\"group\":\"supergroup\",\"mtime_ms\":T,\"atime_ms\":T,\"length\":0,\"target\":\"-1\"}\n"
        "{\"path\":\"/a/"
        "new\",\"type\":\"directory\",\"id\":16387,\"mode\":\"0775\",\"owner\":\"=ada\","
        "\"group\":\"supergroup\",\"acl\":\"user::rwx,user:bo:rw-,group::r-x,mask::rwx,other::r-"
        "x\","
        "\"mtime_ms\":T,\"atime_ms\":0,\"length\":0,\"children\":1,\"names_limit\":50,"
        "\"xattrs\":[{\"name\":\"user.raw\",\"value_base64\":\"AP8=\"}]}\n"
        "{\"path\":\"/a/new/"
        "deep\",\"type\":\"directory\",\"id\":16388,\"mode\":\"0755\",\"owner\":\"=ada\","
        "\"group\":\"supergroup\",\"mtime_ms\":T,\"atime_ms\":0,\"length\":0,\"children\":1}\n"
        "{\"path\":\"/a/new/deep/\\\"x\\\",\\n\\u001B\\u00E9\",\"type\":\"file\",\"id\":16389,"
        "\"mode\":\"0644\",\"owner\":\"=ada\",\"group\":\"supergroup\",\"mtime_ms\":T,\"atime_ms\":"
        "T,"
        "\"length\":0,\"content\":\"\"}\n");
}

static void csv_keeps_text_from_being_columns_or_formulas(void **state)
{
    expect_output(
        *state, "cairn admin dump image --format csv | sed 2,3d | sed 3,4d" NO_TIMES,
        "path,type,id,mode,owner,group,acl,mtime_ms,atime_ms,length,content,target,"
        "replication,block_size,blocks,children,names_limit,bytes_limit,xattrs\n"
        "/a/link,symlink,16390,0777,\"'=ada\",supergroup,,T,T,0,,\"'-1\",,,,,,,\n"
        "\"/a/new/deep/\"\"x\"\",\n\033\xc3\xa9\",file,16389,0644,\"'=ada\",supergroup,,T,T,"
        "0,,,,,,,,,\n");
}

static void a_segment_gives_each_change_with_the_paths_of_its_time(void **state)
{
    expect_output(*state,
                  "cairn admin dump segment --format csv | grep '=ada\",[a-z]*,/' | cut -d, -f4-6",
                  "create,/a/old,\ncreate,/a/old/deep,\nrename,/a/new,/a/old\ncreate,/a/link,\n"
                  "update,/a/new,\nupdate,/a/new,\ncreate,/a/gone,\ncreate,/a/gone/below,\n"
                  "delete,/a/gone,\n");
    expect_output(
        *state,
        "cairn admin dump segment | cut -d, -f1 | uniq | awk -F: '$2 != NR'\n"
        "cairn admin dump segment | grep -o '\"settings\".*\"id\"\\|\"details\":{\"names.*50'",
        "\"settings\",\"path\":\"/a/new\",\"type\":\"directory\",\"id\"\n"
        "\"details\":{\"names_limit\":50\n");
}

static void damage_is_reported_after_all_that_can_be_printed(void **state)
{
    expect_failure(*state,
                   FLIP "cp segment bad; flip bad $(grep -abo -m1 link bad | sed -n '1s/:.*//p')\n"
                        "cairn admin dump bad >rows",
                   1, "bad is damaged after txid");
    expect_output(*state, "grep -o '/a/link\\|\"delete\"' rows", "\"delete\"\n");

    expect_failure(*state, FLIP "cp image bad; flip bad 110; cairn admin dump bad >rows", 1,
                   "bad is damaged at byte");
    expect_output(*state, "cairn admin dump image | diff - rows", "");
    expect_output(*state,
                  "head -c -20 image >bad; cairn admin dump bad >rows 2>said || echo $?\n"
                  "grep -c \"has $(wc -c <bad) bytes\" said",
                  "1\n1\n");
    expect_output(*state, "head -2 rows | cut -d, -f1", "{\"path\":\"/\"\n{\"path\":\"/a\"\n");

    expect_failure(*state, "cairn admin dump dev/n1/data/identity", 1, "neither an image");
    expect_failure(*state, "cairn admin dump absent", 1, "absent is missing");
    expect_output(*state, "mkdir tmp; TMPDIR=tmp cairn admin dump image >/dev/null; ls tmp", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_gives_the_live_inodes_with_all_their_attributes),
        cmocka_unit_test(csv_keeps_text_from_being_columns_or_formulas),
        cmocka_unit_test(a_segment_gives_each_change_with_the_paths_of_its_time),
        cmocka_unit_test(damage_is_reported_after_all_that_can_be_printed),
    };

    return cmocka_run_group_tests(tests, leave_files, shell_teardown);
}
