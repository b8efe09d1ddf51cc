/* WebHDFS with no socket. tests/hadoop/webhdfs_test.py compares its answers with a NameNode's. */
#include "config/address.h"
#include "server/webhdfs/operations.h"
#include "tests/server/web_calls.h"

#define FIREFOX \
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0\n"

#define expect(client, line, expected_status, words)                                     \
    do {                                                                                 \
        struct web_answer answer_ = web_call(client, line);                              \
        assert_contains(answer_.status == 307 ? answer_.location : answer_.body, words); \
        assert_int_equal(answer_.status, expected_status);                               \
    } while (0)

static void only_the_listed_networks_are_served(struct trial *trial)
{
    struct web_client *client = web_open(trial);
    struct network_list *networks = &client->solo->config->hadoop.client_networks;

    assert_ok(network_parse("10.0.0.0/8", networks->networks, &trial->err), &trial->err);
    expect(client, "PUT /d?op=MKDIRS", 403, "closed to 127.0.0.1:1; it is open to the client_net");
    client->request.ip = ip_from_v4((struct in_addr){htonl(0x0a010203)});
    expect(client, "GET /d?op=GETFILESTATUS", 404, "FileNotFoundException");
    networks->count = 0;
    expect(client, "GET /?op=GETHOMEDIRECTORY", 403, "is closed");
    solo_close(client->solo);
}

static void a_page_cannot_have_a_browser_ask(struct trial *trial)
{
    /* What a form, a script, an image and a link send. Over plain HTTP the last two may be bare. */
    const char *const forged[] = {
        "Origin: http://other.invalid",
        "Origin: null",
        "Referer: http://other.invalid/",
        "Sec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: same-site",
        "Sec-Fetch-Site: same-origin",
        FIREFOX,
        "User-Agent: Opera/9.80",
        "X-XSRF-Header: 1\nOrigin: null",
    };
    const char *const genuine[] = {"", "User-Agent: curl/7.88.1", "User-Agent: Java/17.0.15",
                                   "Sec-Fetch-Mode: cors",
                                   "User-Agent: Mozilla/5.0 PowerShell/7\nX-XSRF-HEADER: 1"};
    struct web_client *client = web_open(trial);

    for (size_t i = 0; i < COUNT_OF(forged); i++) {
        client->headers = forged[i];
        expect(client, "PUT /forged?op=MKDIRS", 403, "a page in a browser");
        expect(client, "GET /?op=LISTSTATUS", 403, "a page in a browser");
        expect(client, "OPTIONS /", 403, "a page in a browser");
    }
    for (size_t i = 0; i < COUNT_OF(genuine); i++) {
        client->headers = genuine[i];
        expect(client, "PUT /genuine?op=MKDIRS", 200, "true");
    }
    client->headers = FIREFOX "Sec-Fetch-Site: none"; /* Typed into the address bar. */
    expect(client, "GET /forged?op=GETFILESTATUS", 404, "does not exist");
    expect(client, "POST /genuine?op=TRUNCATE&newlength=0", 403, "a page in a browser");
    solo_close(client->solo);
}

static void kerberos_and_tokens_are_refused_by_name(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    expect(client, "GET /?op=GETDELEGATIONTOKEN", 200, "{\"Token\":null}");
    expect(client, "PUT /d?op=MKDIRS&delegation=AAAAAA", 403, "nor delegation tokens");
    client->headers = "Authorization: Negotiate YIIC";
    expect(client, "PUT /d?op=MKDIRS", 403, "does not offer Kerberos");
    solo_close(client->solo);
}

static void only_a_proxy_may_act_for_another_user(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    assert_ok(proxy_list_parse(&client->solo->config->proxies, "hive:*", &trial->err), &trial->err);
    web_add_datanode(client, "dn1.invalid", 9866, 0);
    expect(client, "PUT /tmp?op=MKDIRS&permission=1777", 200, "true");
    expect(client, "PUT /ann?op=MKDIRS&user.name=ann", 403, "AccessControlException");
    expect(client, "PUT /tmp/a?op=MKDIRS&user.name=hive&doAs=ann", 200, "true");
    expect(client, "GET /tmp/a?op=GETFILESTATUS&user.name=bob&doas=bob", 200, "\"owner\":\"ann\"");
    expect(client, "PUT /tmp/f?op=CREATE&user.name=hive&doas=ann", 307,
           "&doas=ann&user.name=hive&");

    expect(client, "PUT /tmp/b?op=MKDIRS&user.name=bob&doas=ann", 403, "may not act for");
    expect(client, "PUT /tmp/b?op=CREATE&user.name=bob&doas=ann", 403, "may not act for");
    expect(client, "PUT /tmp/b?op=MKDIRS&doas=ann", 403, "may not act for");
    expect(client, "PUT /tmp/b?op=MKDIRS&user.name=hive&doas=" ROOT_OWNER, 403, "may not act for");
    expect(client, "PUT /tmp/b?op=MKDIRS&user.name=hive%00x&doas=ann", 400, "user.name must be");
    solo_close(client->solo);
}

static void a_name_means_the_same_user_as_over_rpc(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    assert_ok(proxy_list_parse(&client->solo->config->proxies, "hive:*", &trial->err), &trial->err);
    expect(client, "PUT /tmp?op=MKDIRS&permission=1777", 200, "true");
    expect(client, "PUT /tmp/a?op=MKDIRS&user.name=hive/host@REALM&doas=ann@REALM", 200, "true");
    expect(client, "GET /tmp/a?op=GETFILESTATUS", 200, "\"owner\":\"ann\"");
    solo_close(client->solo);
}

static void a_mistake_in_the_url_is_named_and_changes_nothing(struct trial *trial)
{
    const char *const mistakes[][2] = {
        {"GET /d", "op is missing"},
        {"GET /d?op=%1b%5B2J", "no op \\\"\\\\x1b[2J\\\""},
        {"GET /d?op=DELETE", "op=DELETE needs DELETE"},
        {"DELETE /d?op=DELETE&recursive=yes", "recursive must be false or true"},
        {"PUT /d?op=SETPERMISSION&permission=778", "an octal number from 0 to 1777"},
        {"PUT /d?op=SETPERMISSION&permission=7%0077", "an octal number"},
        {"PUT /d?op=SETTIMES&accesstime=9223372036854775808", "a number from -1"},
        {"PUT /d?op=RENAME&destination=e", "an absolute path"},
        {"PUT /d?op=RENAME&destination=/e&renameoptions=OVERWRITE,x", "TO_TRASH or NONE"},
        {"POST /d?op=TRUNCATE", "newlength is missing"},
        {"POST /d?op=TRUNCATE&newlength=null", "newlength must be a number"},
        {"PUT /d?op=SETACL&aclspec=user::rwx,group:a", "not \\\"group:a\\\""},
        {"PUT /d?op=SETXATTR&xattr.name=a&flag=create", "no attribute's name"},
        {"PUT /d/f?op=CREATE&replication=0", "a number from 1 to 32767"},
        {trial_format(trial, "PUT /e?op=MKDIRS%s", trial_repeat(trial, "&a", QUERY_MAX_PARAMETERS)),
         "64 parameters at most"},
    };
    struct web_client *client = web_open(trial);

    expect(client, "PUT /d?OP=mkdirs&permission=null&unknown=1", 200, "true");
    uint64_t txid = solo_txid(client->solo);
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        expect(client, mistakes[i][0], 400, mistakes[i][1]);
    assert_int_equal(solo_txid(client->solo), txid);
    (void)web_call(client, "DELETE /d%00/e?op=DELETE");
    expect(client, "GET /d?op=GETFILESTATUS", 200, "\"permission\":\"755\"");
    solo_close(client->solo);
}

static void slashes_in_a_row_are_one(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    expect(client, "PUT /a/b?op=MKDIRS", 200, "true");
    expect(client, "GET //a///b//?op=GETFILESTATUS", 200, "DIRECTORY");
    expect(client, "GET //?op=LISTSTATUS", 200, "\"pathSuffix\":\"a\"");
    solo_close(client->solo);
}

static void names_stay_text(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    web_add_datanode(client, "other.invalid/@x", 9866, 0);
    expect(client, "PUT /a+%22%0D%0A%3F%25%E2%80%AE?op=MKDIRS", 200, "true");
    expect(client, "GET /?op=LISTSTATUS", 200, "\"pathSuffix\":\"a+\\\"\\r\\n?%\\u202E\"");
    expect(client, "GET /a+%22%0D%0A%3F%25%E2%80%AE?op=OPEN&user.name=b%0A%26+", 307,
           "http://127.0.0.1:9864/webhdfs/v1/a%2B%22%0D%0A%3F%25%E2%80%AE?op=OPEN&"
           "user.name=b%0A%26%20&");
    solo_close(client->solo);
}

static void a_redirect_names_a_datanode_that_is_not_excluded(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    expect(client, "PUT /f?op=CREATE", 403, "no live DataNode");
    web_add_datanode(client, "dn1.invalid", 1, 0);
    web_add_datanode(client, "dn2.invalid", 2, 9865);
    for (int i = 0; i < 8; i++) {
        expect(client, "PUT /f?op=CREATE&excludedatanodes=x,+dn2.invalid:2&permission=0600", 307,
               "http://dn1.invalid:9864/webhdfs/v1/f?op=CREATE&user.name=hdfs&namenoderpcaddress="
               "test&createflag=&createparent=true&overwrite=false&permission=600");
        expect(client, "PUT /f?op=CREATE&excludedatanodes=dn1.invalid&noredirect=true", 200,
               "{\"Location\":\"http://dn2.invalid:9864/");
    }
    expect(client, "PUT /f?op=CREATE&excludedatanodes=dn1.invalid,dn2.invalid", 403, "excluded");
    expect(client, "PUT /a:b?op=CREATE", 400, "InvalidPathException");
    expect(client, "GET /f?op=OPEN", 404, "does not exist");
    client->request.is_secure = true;
    expect(client, "PUT /f?op=CREATE&excludedatanodes=dn1.invalid", 307,
           "https://dn2.invalid:9865/");
    solo_close(client->solo);
}

/* A NameNode cannot be asked, since HDFS has them turned off. */
static void a_symlink_shows_its_target(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    expect(client, "PUT /d/l?op=CREATESYMLINK&destination=/t&createparent=false", 404, "NotFound");
    expect(client, "PUT /d/l?op=CREATESYMLINK&destination=/t", 200, "");
    expect(client, "GET /d/l?op=GETLINKTARGET", 200, "{\"Path\":\"/t\"}");
    expect(client, "GET /d/l?op=GETFILELINKSTATUS", 200, "\"symlink\":\"/t\",\"type\":\"SYMLINK\"");
    solo_close(client->solo);
}

static void fill(struct solo *solo, size_t count)
{
    for (size_t made = 0; made < count;) {
        Pb__Batch *batch = new_batch(solo->trial, 500);
        for (; made < count && batch->n_requests < 500; made++)
            batch_add(batch, create_request(solo->trial,
                                            trial_format(solo->trial, "/d/%05zu", made), PARENTS));
        (void)solo_send(solo, batch);
    }
}

static void a_long_listing_comes_in_parts_and_is_cut_if_it_fails(struct trial *trial)
{
    struct web_client *client = web_open(trial);
    struct exchange exchange;

    fill(client->solo, 3001);
    struct web_answer answer = web_call(client, "GET /d?op=LISTSTATUS");
    json_t *json = json_loads(answer.body, 0, NULL);
    json_t *entries = json_object_get(json_object_get(json, "FileStatuses"), "FileStatus");
    assert_int_equal(json_array_size(entries), 3001);
    for (size_t i = 0; i < 3001; i++)
        assert_string_equal(
            json_string_value(json_object_get(json_array_get(entries, i), "pathSuffix")),
            trial_format(trial, "%05zu", i));
    json_decref(json);
    assert_int_equal(answer.parts, 4);
    assert_true(answer.largest_part_bytes < strlen(answer.body) / 2);

    web_begin(client, "GET /d?op=LISTSTATUS", &exchange);
    expect(client, "DELETE /d?op=DELETE&recursive=true", 200, "true");
    assert_false(webhdfs_continue(&exchange));
    webhdfs_free(&exchange);
    solo_close(client->solo);
}

static int give_up_at_once(const struct web_request *request, struct relay *relay,
                           struct cairn_error *err)
{
    (void)err;
    assert_true(relay_step(
        relay, CONTAINER_OF(request, struct web_client, request)->solo->node.gateway, true));
    return 0;
}

/* A StandbyException would have the client send it again. */
static void a_write_that_is_given_up_on_is_not_said_to_have_failed(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    client->request.run = give_up_at_once;
    expect(client, "DELETE /d?op=DELETE", 403,
           "\"java.io.IOException\",\"message\":\"the node is stopping, or did not answer in time; "
           "a change may yet");
    solo_close(client->solo);
}

/* A row that named no method, or gave one a request that it cannot read, would end the server. */
static void every_operation_reaches_its_method(struct trial *trial)
{
    struct web_client *client = web_open(trial);

    web_add_datanode(client, "dn1.invalid", 9866, 0);
    for (const struct web_operation *row = web_operations; row->name != NULL; row++) {
        expect(client, "PUT /d?op=MKDIRS", 200, "true");
        struct web_answer answer = web_call(
            client, trial_format(trial,
                                 "%s /d?op=%s&destination=/e&sources=/a&newlength=0&owner=ann&"
                                 "fsaction=r--&aclspec=user:ann:%s&xattr.name=user.a&flag=create&"
                                 "encoding=hex&storagetype=ssd&snapshotname=s&oldsnapshotname=t&"
                                 "storagepolicy=HOT",
                                 row->verb, row->name,
                                 strcmp(row->name, "REMOVEACLENTRIES") == 0 ? "" : "r--"));
        assert_in_range(answer.status, 200, 404);
        assert_null(strstr(answer.body, "the parameter"));
    }
    solo_close(client->solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(only_the_listed_networks_are_served),
        EXAMPLE(a_page_cannot_have_a_browser_ask),
        EXAMPLE(kerberos_and_tokens_are_refused_by_name),
        EXAMPLE(only_a_proxy_may_act_for_another_user),
        EXAMPLE(a_name_means_the_same_user_as_over_rpc),
        EXAMPLE(a_mistake_in_the_url_is_named_and_changes_nothing),
        EXAMPLE(slashes_in_a_row_are_one),
        EXAMPLE(names_stay_text),
        EXAMPLE(a_redirect_names_a_datanode_that_is_not_excluded),
        EXAMPLE(a_symlink_shows_its_target),
        EXAMPLE(a_long_listing_comes_in_parts_and_is_cut_if_it_fails),
        EXAMPLE(a_write_that_is_given_up_on_is_not_said_to_have_failed),
        EXAMPLE(every_operation_reaches_its_method),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
