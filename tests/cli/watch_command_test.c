/* `cairn watch`, `cairn admin subscription`, and the manual's example. */
#include <signal.h>

#include "tests/cli/shell.h"
#include "tests/support/test.h"

#define FEED "source \"$SOURCE/tests/cli/feed.sh\"\n"

static int start_one_node(void **state)
{
    shell_setup(state);
    start_dev(*state, "--port $PORT --nodes 1");
    return 0;
}

static void each_kind_of_event_is_one_readable_line(void **state)
{
    expect_output(*state,
                  FEED
                  "cairn fs mkdir -p /text /outside/tree; from=$(now)\n"
                  "cairn fs close $(cairn fs open /text/a) -s 5; cairn fs ln -s a /text/link\n"
                  "cairn fs chmod 600 /text/a; cairn fs chown ada:staff /text/a\n"
                  "cairn fs mv /text/a /text/b; cairn fs mv /text/link /outside\n"
                  "cairn fs mv /outside/tree /text; cairn fs snapshot create /text s\n"
                  "cairn fs snapshot rename /text s t; cairn fs snapshot delete /text t\n"
                  "cairn fs rm -r /text/tree; cairn fs undelete /text/tree\n"
                  "events /text --from $from | sed \"s/\\tmtime//; s/owner $(id -un)/owner me/\"",
                  "create\t/text/a\tfile\n"
                  "close\t/text/a\tlength 0 -> 5\n"
                  "create\t/text/link\tsymlink to a\n"
                  "update\t/text/a\tmode 0644 -> 0600\n"
                  "update\t/text/a\towner me -> ada\tgroup supergroup -> staff\n"
                  "rename\t/text/b\tfrom /text/a\n"
                  "rename\t/text/link\tout of view\n"
                  "rename\t/text/tree\tinto view\n"
                  "snapshot\t/text\tcreated s\n"
                  "snapshot\t/text\trenamed s -> t\n"
                  "snapshot\t/text\tdeleted t\n"
                  "delete\t/text/tree\tdirectory\n"
                  "undelete\t/text/tree\tdirectory\n"
                  "listing\t/text/tree\n"
                  "listed\t/text/tree\tdirectory\n"
                  "listing_end\t/text/tree\n");
}

static void json_spells_an_inode_as_stat_does(void **state)
{
    expect_output(
        *state,
        FEED "cairn fs mkdir /json; cairn fs touch /json/f; cairn fs ln -s f /json/l; from=$(now)\n"
             "stat() { cairn fs stat --json \"$@\" | jq -c 'del(.txid, .is_open)'; }\n"
             "cairn watch /json --initial --once --json | jq -c '.after // empty' |\n"
             "  diff - <(stat /json /json/f /json/l)\n"
             "stat /json/f > sides; cairn fs chmod 4700 /json/f; stat /json/f >> sides\n"
             "cairn watch /json --from $from --once --json | grep -v position > event\n"
             "jq -c '.before, .after' event | diff - sides\n"
             "id=$(cairn admin status --json | jq '.members[0].cluster_id')\n"
             "jq -c \"[.kind, .after.mode, .fields, .origin == $id, .txid > $from]\" event",
        "[\"update\",\"4700\",[\"mode\"],true,true]\n");
}

static void details_add_acls_attributes_and_quotas(void **state)
{
    expect_output(*state,
                  FEED
                  "cairn fs mkdir /details; from=$(now); cairn fs setfacl -m u:ada:r /details\n"
                  "cairn fs setfacl -b /details; cairn fs setfattr -n user.a -v 0xff /details\n"
                  "cairn fs setfattr -x user.a /details; cairn fs quota set /details --names 9\n"
                  "events /details --from $from --details | cut -f 3-\n"
                  "cairn watch /details --from $from --once --details --json |\n"
                  "  jq -c '.acl[1] // .xattrs // .removed_xattrs // .quota // empty'",
                  "acl\tuser::rwx,user:ada:r--,group::r-x,mask::r-x,other::r-x\n"
                  "acl\n"
                  "xattrs\tuser.a=0s/w==\n"
                  "xattrs\tremoved user.a\n"
                  "quota\t9 names\tunlimited bytes\n"
                  "{\"default\":false,\"type\":\"user\",\"name\":\"ada\",\"permissions\":\"r--\"}\n"
                  "[{\"name\":\"user.a\",\"value_base64\":\"/w==\"}]\n"
                  "[\"user.a\"]\n"
                  "{\"names_limit\":9,\"bytes_limit\":null}\n");
}

static void no_name_can_forge_a_line_or_run_a_command(void **state)
{
    expect_output(
        *state,
        FEED
        "names=($'a\\n9\\t-\\t-\\tposition' $'b\\e[2J\\x7f' 'c\"\\' \"d'\\$(touch ran)\" "
        "$'e\\xe2\\x80\\xae\\xf0\\x9f\\x97\\xbb')\n"
        "cairn fs mkdir -m 777 /names; from=$(now)\n"
        "cairn fs touch --user $'m\\e[0m' \"${names[@]/#//names/}\"\n"
        "cairn watch /names --from $from --once | grep create | cut -f 3,5\n"
        "cairn watch /names --from $from --once --json | grep create > printed\n"
        "jq -j '.path + \"\\u0000\"' printed | cmp - <(printf '/names/%s\\0' \"${names[@]}\")\n"
        "cairn watch /names --from $from --once --exec 'grep create; env > env' | cmp printed\n"
        "test ! -e ran; grep -c /names/ env || true",
        "m\\x1b[0m\t/names/a\\x0a9\\x09-\\x09-\\x09position\n"
        "m\\x1b[0m\t/names/b\\x1b[2J\\x7f\n"
        "m\\x1b[0m\t/names/c\"\\\\\n"
        "m\\x1b[0m\t/names/d'$(touch ran)\n"
        "m\\x1b[0m\t/names/e\\xe2\\x80\\xae\xf0\x9f\x97\xbb\n"
        "0\n");
}

static void filters_take_lists_in_any_case(void **state)
{
    expect_output(*state,
                  FEED "cairn fs mkdir /filter; from=$(now); cairn fs touch /filter/{a.csv,b.txt}\n"
                       "cairn fs chmod 600 /filter/a.csv; cairn fs chown ada /filter/b.txt\n"
                       "cairn fs rm /filter/a.csv\n"
                       "show() { events /filter --from $from \"$@\" | cut -f 1,2 | xargs; }\n"
                       "show --name '*.txt'; show --kind 'Create, DELETE'\n"
                       "show --kind update --kind delete --field OWNER,group",
                  "create /filter/b.txt update /filter/b.txt\n"
                  "create /filter/a.csv create /filter/b.txt delete /filter/a.csv\n"
                  "update /filter/b.txt delete /filter/a.csv\n");
}

static void a_user_sees_only_what_they_may_read(void **state)
{
    expect_output(*state,
                  FEED
                  "cairn fs mkdir -p -m 700 /seen/shut; cairn fs chmod 755 /seen; from=$(now)\n"
                  "cairn fs touch /seen/a /seen/shut/secret\n"
                  "events /seen --from $from --user ada",
                  "create\t/seen/a\tfile\n");
}

/* The tree that is moved in takes many batches to list, and none of those may offer a position. */
static void every_position_line_is_a_place_to_resume(void **state)
{
    expect_output(*state,
                  FEED "cairn fs mkdir /resume; fill /elsewhere 5000\n"
                       "cairn watch /resume > all & await grep -q position all\n"
                       "cairn fs touch /resume/a; cairn fs mv /elsewhere /resume/tree\n"
                       "await grep -q listing_end all; cairn fs touch /resume/b\n"
                       "await grep -q /resume/b all; stop INT $!\n"
                       "sed -n '/into view/,/listing_end/p' all | grep -c position || true\n"
                       "changes() { grep -v -e position -e list || true; }\n"
                       "grep -n position all | tr : '\\t' | while read -r line txid _ _ _ id; do\n"
                       "  cairn watch /resume --once --from $txid --cluster-id $id | changes |\n"
                       "    diff - <(tail -n +$line all | changes)\n"
                       "done\n"
                       "grep -c listed all; tail -1 all | cut -f 4",
                  "status 0\n0\n5001\nposition\n");
}

static void a_closed_pipe_ends_it_and_a_full_disk_fails_it(void **state)
{
    expect_output(*state, FEED "fill /pipe 5000; cairn watch /pipe --initial | head -1 | cut -f 4",
                  "listing\n");
    expect_output(*state,
                  FEED "cairn admin subscription create unread --initial\n"
                       "cairn watch /pipe --subscription unread > /dev/full || echo $?\n"
                       "events /pipe --subscription unread | grep -c listed\n"
                       "cairn admin subscription drop unread",
                  "cairn: cannot write to standard output\n1\n5001\n");
}

static void a_trigger_gets_a_batch_until_it_succeeds(void **state)
{
    expect_output(
        *state,
        FEED
        "cairn fs mkdir /jobs; cairn admin subscription create loader; fill /jobs 2\n"
        "cairn watch /jobs --subscription loader --exec 'cat > try0; exit 1' 2> said &\n"
        "await grep -q 'status 1' said; stop TERM $!\n"
        "cairn watch /jobs --subscription loader --once --exec '\n"
        "  n=$(ls try? | wc -l); grep create > try$n; case $n in 1) exit 7;; 2) kill $$; esac'\n"
        "for n in 1 2 3; do grep create try0 | cmp try$n; done; jq -r .path try3\n"
        "cairn watch /jobs --subscription loader --once --exec 'echo repeated'\n"
        "cairn admin subscription drop loader",
        "status 0\n"
        "cairn: the command exited with status 7; it gets the same batch again in 0.1 s\n"
        "cairn: the command was ended by signal 15; it gets the same batch again in 0.2 s\n"
        "/jobs/000001\n/jobs/000002\n");
}

static void a_trigger_need_not_read_its_input(void **state)
{
    expect_output(*state,
                  FEED "from=$(now); fill /unread 5000\n"
                       "cairn watch /unread --from $from --once --exec 'echo ran'",
                  "ran\n");
}

static void a_signal_lets_the_trigger_finish_and_its_position_be_saved(void **state)
{
    expect_output(*state,
                  FEED "cairn admin subscription create patient; fill /patient 1\n"
                       "cairn watch /patient --subscription patient --exec 'kill $PPID; echo ran'\n"
                       "events /patient --subscription patient\n"
                       "cairn admin subscription drop patient",
                  "ran\n");
}

/* Another thread would get those that come while this one starts a trigger. */
static void only_the_programs_own_thread_takes_signals(void **state)
{
    expect_output(*state,
                  FEED "cairn watch / > begun & await grep -q position begun\n"
                       "grep -l 'SigBlk:\\s*0*$' /proc/$!/task/*/status | cut -d / -f 5 |\n"
                       "  diff - <(echo $!); stop TERM $!",
                  "status 0\n");
}

static void subscriptions_are_made_listed_and_dropped(void **state)
{
    expect_output(
        *state,
        FEED "from=$(now); fill /lag 3000; cairn admin subscription create $'a\\nb' --for ada "
             "--from $from\n"
             "cairn admin subscription create b --for bob --initial --json | jq -c keys\n"
             "cairn admin subscription list | tr -s ' ' | sed -E 's/[0-9][0-9.:K-]*( |$)/N\\1/g'\n"
             "cairn admin subscription list --user ada --json | jq -c \"[.name, .txid == $from,\n"
             "  .lag_txids > 0, .lag_bytes > 0, (.expires_ms - .heard_ms) / 86400000, .expired]\"\n"
             "events /lag --user ada --subscription $'a\\nb' | wc -l\n"
             "cairn admin subscription drop --user ada $'a\\nb'\n"
             "cairn admin subscription list --json | jq -r .name",
        "[\"name\",\"txid\"]\n"
        "NAME USER TXID LAG IN TXIDS IN BYTES LAST HEARD EXPIRES PATH\n"
        "a\\x0ab ada N N N N N N N -\n"
        "b bob N N N N N N N - (is owed a listing)\n"
        "[\"a\\nb\",true,true,true,7,false]\n"
        "3001\n"
        "b\n");
}

static void any_names_line_up_in_the_list(void **state)
{
    expect_output(
        *state,
        FEED
        "names=($'wide\\e\\t' $'wide\\xc3\\xa9' $'wide\\xe5\\xb1\\xb1')\n"
        "for name in \"${names[@]}\"; do cairn admin subscription create \"$name\" --for "
        "\"$name\"; done\n"
        "cairn admin subscription list | grep -e NAME -e wide | sed -E 's/( (USER|wide)).*/\\1/'\n"
        "for name in \"${names[@]}\"; do cairn admin subscription drop \"$name\"; done",
        "NAME          USER\n"
        "wide\\x1b\\x09  wide\n"
        "wide\xc3\xa9         wide\n"
        "wide\xe5\xb1\xb1        wide\n");
}

static void a_mistyped_watch_costs_a_subscription_no_event(void **state)
{
    expect_output(
        *state,
        FEED
        "cairn fs mkdir /meant /other; cairn admin subscription create s; cairn fs touch /meant/1\n"
        "mistype() { cairn watch --subscription s --once \"$@\" 2>&1 | head -1 || :; }\n"
        "mistype /typo; mistype /typo --initial; events /meant/ --subscription s\n"
        "cairn fs rm -r /meant; mistype /typo; mistype /other --initial\n"
        "mistype /meant --initial --cluster-id typo | cut -c -6\n"
        "events /meant --subscription s; events /meant --subscription s\n"
        "cairn admin subscription list --json | jq -r 'select(.name == \"s\").path'",
        "cairn: \"/typo\" does not exist\n"
        "cairn: \"/typo\" does not exist\n"
        "create\t/meant/1\tfile\n"
        "cairn: the subscription \"s\" follows \"/meant\", and not \"/typo\"\n"
        "cairn: the subscription \"s\" follows \"/meant\", and not \"/other\"\n"
        "cairn:\n"
        "delete\t/meant\tdirectory\n"
        "/meant\n");
}

static void refusals_say_what_to_do(void **state)
{
    static const char *const cases[][2] = {
        {"cairn watch /absent", "\"/absent\" does not exist"},
        {"cairn watch / --from 999999999", "is beyond this cluster's last"},
        {"cairn watch / --from 1 --cluster-id 11111111-1111-1111-1111-111111111111",
         "give --initial in place of --from"},
        {"cairn watch / --subscription none", "`cairn admin subscription create NAME"},
        {"cairn admin subscription create twice; cairn admin subscription create twice",
         "there is a subscription \"twice\""},
        {"cairn watch /absent --subscription twice", "next: check PATH"},
        {"cairn watch / --subscription twice --user ada", "has no subscription"},
        {"cairn admin subscription create mine --user ada", "superuser"},
        {"cairn admin subscription drop none", "has no subscription"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(*state, cases[i][0], 1, cases[i][1]);
}

static void the_manuals_index_equals_find(void **state)
{
    expect_output(
        *state,
        FEED
        "ln -s \"$SOURCE/examples\" .\n"
        "agree() {\n"
        "  sqlite3 -json index.db 'SELECT * FROM inodes' | jq -c '.[]' | sort > indexed &&\n"
        "  cairn fs find /data --json | jq -c '{path, type, owner, length, mtime_ms}' | sort |\n"
        "    diff - indexed >&2\n"
        "}\n"
        "odd=$'\\xc3\\xa9\\'%\\n'; cairn fs mkdir -p /data/{a/b,a0,a.,\"$odd/in\"}\n"
        "fill /data/a/b 20; fill /far 3000\n"
        "cairn fs close $(cairn fs open /data/a0/big) -s 7\n"
        "source <(sed -n '/^## An index/,/^## /p' \"$SOURCE/docs/feed.md\" |\n"
        "         sed -n '/^```sh/,/^```/{/```/!p}') | cut -d '|' -f 2-; agree\n"
        "examples/sqlite_index.py index.db /data &> log & cairn fs mv /data/a /data/c\n"
        "cairn fs mv \"/data/$odd\" /data/a0/moved; cairn fs rm -r /data/c/b; await agree\n"
        "cairn fs mv /far /data/a0; stop KILL $!\n"
        "cairn fs undelete /data/c/b; cairn fs chown ada /data/c; cairn fs mv /data/a. /away\n"
        "cairn fs mv -f /data/a0/big /data/c/b/000001; examples/sqlite_index.py index.db /data "
        "--once\n"
        "agree; wc -l < indexed; examples/sqlite_index.py index.db /dta --once 2>&1 || echo $?",
        "21|7\nstatus 137\n3027\nindex.db is an index of /data, and not of /dta\n1\n");
}

/* These have a cluster each. */

static void it_outlasts_a_failover_and_an_outage(void **state)
{
    expect_output(
        *state,
        FEED
        "up() { cairn dev --dir dev --port $PORT > ready & dev=$!; await grep -q ready ready; }\n"
        "up; cairn fs mkdir /d; cairn admin subscription create s\n"
        "cairn watch /d --timeout 1 --nearest > plain 2> said & plain=$!\n"
        "cairn watch /d --timeout 1 --subscription s --initial > subscribed 2> also & other=$!\n"
        "both() { await grep -q $1 plain; await grep -q $1 subscribed; }\n"
        "both position; cairn fs touch /d/1; cairn admin failover > /dev/null\n"
        "cairn fs touch /d/2; both /d/2; stop INT $dev; rm ready\n"
        "await grep -q waiting said; await grep -q waiting also\n"
        "cairn watch /d --once --timeout 0.1 2> /dev/null || echo \"once: $?\"\n"
        "up; cairn fs touch /d/3; both /d/3; stop INT $plain; stop INT $other\n"
        "for out in plain subscribed; do grep -v position $out | cut -f 5 | xargs; done\n"
        "cut -d : -f 2 said | head -2; stop INT $dev",
        "status 0\nonce: 3\nstatus 0\nstatus 0\n"
        "/d/1 /d/2 /d/3\n"
        "/d /d /d /d/1 /d/2 /d/3\n"
        " waiting for the cluster\n the cluster answers again\n"
        "status 0\n");
}

static void what_has_expired_says_how_to_start_again(void **state)
{
    expect_output(*state,
                  "mkdir dev; touch dev/unformatted; cat > dev/cluster.ini <<END\n"
                  "[checkpoint]\nsegment_size = 64KiB\n[feed]\nretention_size = 64KiB\n"
                  "[node n1]\nclient_address = 127.0.0.1:$PORT\n"
                  "peer_address = 127.0.0.1:$((PORT + 1))\ndata_dir = n1/data\nEND",
                  "");
    start_dev(*state, "");
    expect_output(*state,
                  FEED
                  "cairn admin subscription create late; for i in 1 2 3; do fill /$i 5000; done\n"
                  "has_expired() { cairn admin subscription list | grep -q ' expired'; }\n"
                  "is_gone() {\n"
                  "  cairn fs touch /f; cairn admin checkpoint --json | jq -e "
                  "'.members[0].first_log_txid > 9'\n"
                  "} > /dev/null\n"
                  "await has_expired; await is_gone",
                  "");
    assert_int_equal(stop_dev(*state, SIGINT), 0); /* It would serve the log from its memory. */
    start_dev(*state, "");
    expect_failure(*state, "cairn watch / --from 1", 1, "give --initial in place of --from");
    expect_failure(*state, "cairn admin subscription create old --from 1", 1, "give --initial");
    expect_failure(*state, "cairn watch / --subscription late", 1, "add --initial once");
    expect_output(*state,
                  FEED "events /1 --subscription late --initial | grep -c listed\n"
                       "cairn fs touch /1/new; events /1 --subscription late",
                  "5001\ncreate\t/1/new\tfile\n");
}

int main(void)
{
    const struct CMUnitTest in_one_cluster[] = {
        cmocka_unit_test(each_kind_of_event_is_one_readable_line),
        cmocka_unit_test(json_spells_an_inode_as_stat_does),
        cmocka_unit_test(details_add_acls_attributes_and_quotas),
        cmocka_unit_test(no_name_can_forge_a_line_or_run_a_command),
        cmocka_unit_test(filters_take_lists_in_any_case),
        cmocka_unit_test(a_user_sees_only_what_they_may_read),
        cmocka_unit_test(every_position_line_is_a_place_to_resume),
        cmocka_unit_test(a_closed_pipe_ends_it_and_a_full_disk_fails_it),
        cmocka_unit_test(a_trigger_gets_a_batch_until_it_succeeds),
        cmocka_unit_test(a_trigger_need_not_read_its_input),
        cmocka_unit_test(a_signal_lets_the_trigger_finish_and_its_position_be_saved),
        cmocka_unit_test(only_the_programs_own_thread_takes_signals),
        cmocka_unit_test(subscriptions_are_made_listed_and_dropped),
        cmocka_unit_test(any_names_line_up_in_the_list),
        cmocka_unit_test(a_mistyped_watch_costs_a_subscription_no_event),
        cmocka_unit_test(refusals_say_what_to_do),
        cmocka_unit_test(the_manuals_index_equals_find),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };
    const struct CMUnitTest apart[] = {
        cmocka_unit_test_setup_teardown(it_outlasts_a_failover_and_an_outage, shell_setup,
                                        shell_teardown),
        cmocka_unit_test_setup_teardown(what_has_expired_says_how_to_start_again, shell_setup,
                                        shell_teardown),
    };

    return cmocka_run_group_tests(in_one_cluster, start_one_node, shell_teardown) +
           cmocka_run_group_tests(apart, NULL, NULL);
}
