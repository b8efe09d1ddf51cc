/* `cairn fs` on quotas, leases, transactions, snapshots and deleted trees. */
#include "tests/cli/shell.h"
#include "tests/support/test.h"

static void quotas_are_set_shown_and_enforced(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir /quota; cairn fs quota set /quota --names 2 --bytes 10G\n"
                  "cairn fs touch /quota/a; cairn fs quota get -h /quota",
                  "2 of 2 names\t0 of 10G bytes\t/quota\n");
    expect_failure(*state, "cairn fs touch /quota/b", 1, "next: `cairn fs quota get");
    expect_output(
        *state,
        "cairn fs quota clear --names /quota; cairn fs touch /quota/b\n"
        "cairn fs quota get --json /quota; cairn fs quota clear /quota; cairn fs quota get /quota",
        "{\"path\":\"/"
        "quota\",\"names\":3,\"names_limit\":null,\"bytes\":0,\"bytes_limit\":10737418240}\n"
        "3 of unlimited names\t0 of unlimited bytes\t/quota\n");
}

static void a_file_has_one_writer(void **state)
{
    expect_output(*state,
                  "cairn fs open -p /lease/f > first; cairn fs renew $(cat first)\n"
                  "cairn fs stat /lease/f | grep Open",
                  "    Open: yes\n");
    expect_failure(*state, "cairn fs open -a /lease/f", 1, "cairn fs recover");
    expect_output(
        *state,
        "cairn fs mv /lease/f /lease/g; cairn fs close $(cat first) -s 2K --content s3://b/g\n"
        "cairn fs open -a '/lease/?' > second; cairn fs recover /lease/g",
        "");
    expect_failure(*state, "cairn fs close $(cat second) -s 4K", 1, "takes a new lease");
    expect_output(
        *state,
        "cairn fs truncate -s 1000 /lease/g; cairn fs close $(cairn fs open -a /lease/g)\n"
        "cairn fs stat /lease/g | grep -E 'Length|Content|Open' ",
        "  Length: 1000\n"
        " Content: s3://b/g\n"
        "    Open: no\n");
}

static void the_transactions_in_the_manual_commit_once(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir -p /staging/job-42/out /tables/sales; cairn fs touch "
                  "/staging/job-42/out/part\n"
                  "cairn fs ln -s day=16 /tables/sales/current\n"
                  "jq() { sed 's/.*\"txid\"://; s/}//'; }\n"
                  "source <(sed -n '/^### `batch`/,/^### `load`/p' \"$MANUAL\" | sed -n "
                  "'/^```sh/,/^```/{/```/!p}')\n"
                  "echo $txid > txid; cairn fs find /staging /tables -mindepth 1 | xargs\n"
                  "cairn fs readlink /tables/sales/current",
                  "/tables/sales /tables/sales/current /tables/sales/day=17 "
                  "/tables/sales/day=17/_SUCCESS /tables/sales/day=17/part\n"
                  "day=17\n");
    expect_failure(*state,
                   "printf '{\"op\":\"mkdir\",\"path\":\"/never\"}\\n\\n' > job\n"
                   "echo '{\"op\":\"unchanged\",\"path\":\"/tables/sales/current\",\"txid\":'$(cat "
                   "txid)} >> job\n"
                   "cairn fs batch job",
                   1, "line 3: step 2");
    expect_failure(*state, "cairn fs stat /never", 1, "does not exist");
}

static void a_batch_takes_every_op_from_an_untidy_file(void **state)
{
    expect_output(
        *state,
        "lease=$(cairn fs open -p /batch/open)\n"
        "{ printf '\\xef\\xbb\\xbf'; sed 's/$/\\r/'; } > steps <<END\n"
        "{\"op\":\"exists\",\"path\":\"/batch\"}\n"
        "\n"
        "{\"op\":\"mkdir\",\"path\":\"/batch/a/b\",\"parents\":true,\"mode\":\"700\"}\n"
        "{\"op\":\"create\",\"path\":\"/batch/"
        "f\",\"length\":9,\"owner\":\"ada\",\"group\":\"crew\"}\n"
        "{\"op\":\"truncate\",\"path\":\"/batch/f\",\"length\":4.0}\n"
        "{\"op\":\"set_acl\",\"path\":\"/batch/f\",\"action\":\"modify\",\"entries\":\"u:bob:r\"}\n"
        "{\"op\":\"set_xattr\",\"path\":\"/batch/f\",\"name\":\"user.a\",\"value\":\"0x\"}\n"
        "{\"op\":\"set_xattr\",\"path\":\"/batch/"
        "f\",\"name\":\"user.b\",\"value_base64\":\"AA==\"}\n"
        "{\"op\":\"remove_xattr\",\"path\":\"/batch/f\",\"name\":\"user.b\"}\n"
        "{\"op\":\"set_attributes\",\"path\":\"/batch/f\",\"mtime_ms\":0}\n"
        "{\"op\":\"delete\",\"path\":\"/batch/a\",\"recursive\":true}\n"
        "{\"op\":\"undelete\",\"path\":\"/batch/a\",\"destination\":\"/batch/c\"}\n"
        "{\"op\":\"set_quota\",\"path\":\"/batch\",\"bytes\":100}\n"
        "{\"op\":\"close\",\"lease\":\"$lease\",\"length\":7}\n"
        "END\n"
        "cairn fs batch --json steps | cut -d, -f1; cairn fs ls -l /batch/f\n"
        "cairn fs getfattr -d /batch/f | grep =; cairn fs quota get /batch; cairn fs ls /batch/c",
        "{\"steps\":13\n"
        "-rw-r--r--+ 1 ada crew 4 1970-01-01 00:00 /batch/f\n"
        "user.a=\"0x\"\n"
        "5 of unlimited names\t11 of 100 bytes\t/batch\n"
        "b\n");
    expect_output(*state,
                  "printf '{\"op\":\"create\",\"path\":\"/many/%d\",\"parents\":true}\\n' "
                  "{1..10000} | cairn fs batch -\n"
                  "cairn fs ls /many | wc -l",
                  "10000\n");
}

static void snapshots_are_read_compared_and_restored(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir -p /snap/d; cairn fs touch /snap/{d/kept,gone,moved}; cairn fs "
                  "chown -R ada /snap",
                  "");
    expect_failure(*state, "cairn fs snapshot create --user ada /snap one", 1, "/snap");
    expect_output(
        *state,
        "cairn fs snapshot allow /snap; cairn fs snapshot create --user ada /snap one\n"
        "cairn fs rm /snap/gone; cairn fs mv /snap/moved /snap/new; cairn fs touch /snap/made\n"
        "cairn fs chmod 600 /snap/d/kept; cairn fs snapshot create /snap second\n"
        "cairn fs snapshot rename /snap second two; cairn fs snapshot list /snap | cut -f3\n"
        "cairn fs snapshot diff /snap one two | sort\n"
        "cairn fs ls -d '/snap/.snapshot/*/m*' ",
        "/snap/.snapshot/one\n"
        "/snap/.snapshot/two\n"
        "+\t/snap/made\n"
        "-\t/snap/gone\n"
        "M\t/snap\n"
        "M\t/snap/d/kept\n"
        "R\t/snap/moved -> /snap/new\n"
        "/snap/.snapshot/one/moved\n"
        "/snap/.snapshot/two/made\n");
    expect_failure(*state, "cairn fs rm /snap/.snapshot/one/gone", 1, "cairn fs snapshot restore");
    expect_failure(*state, "cairn fs rm -r /snap", 1, "cairn fs snapshot list");
    expect_output(
        *state,
        "cairn fs snapshot restore /snap/.snapshot/one/gone; cairn fs ls /snap | xargs\n"
        "cairn fs snapshot restore /snap one; cairn fs ls /snap | xargs\n"
        "cairn fs snapshot disallow /snap\n"
        "for name in one two; do cairn fs snapshot delete /snap $name; done; cairn fs rm -r /snap",
        "d gone made new\n"
        "d gone moved\n");
}

static void a_deleted_tree_comes_back_unless_it_was_purged(void **state)
{
    expect_output(
        *state,
        "for name in old new; do cairn fs mkdir -p /bin/d/$name; cairn fs rm -r /bin/d; done\n"
        "cairn fs mkdir -p /bin/purged/d; cairn fs rm -r --purge /bin/purged\n"
        "cairn fs undelete --list /bin | cut -f4\n"
        "first=$(cairn fs undelete --list /bin | sed -En '1s/id ([0-9]+).*/\\1/p')\n"
        "cairn fs undelete /bin/d --id $first --to /bin/e; cairn fs undelete /bin/d\n"
        "cairn fs find /bin -mindepth 2",
        "/bin/d\n"
        "/bin/d\n"
        "/bin/d/new\n"
        "/bin/e/old\n");
    expect_failure(*state, "cairn fs undelete /bin/purged", 1, "/bin/purged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotas_are_set_shown_and_enforced),
        cmocka_unit_test(a_file_has_one_writer),
        cmocka_unit_test(the_transactions_in_the_manual_commit_once),
        cmocka_unit_test(a_batch_takes_every_op_from_an_untidy_file),
        cmocka_unit_test(snapshots_are_read_compared_and_restored),
        cmocka_unit_test(a_deleted_tree_comes_back_unless_it_was_purged),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, shell_setup_with_cluster, shell_teardown);
}
