/* Who a caller is taken for, and what that allows: proxies, administration, and others' sessions.
 */
#include "tests/server/solo.h"

static int find_groups(struct host *host, const char *user, struct buffer *groups,
                       struct cairn_error *err)
{
    static const char *const memberships[][2] = {
        {"alice", "analysts"}, {"boss", "analysts"}, {"boss", "supergroup"}};

    (void)host;
    (void)err;
    for (size_t i = 0; i < COUNT_OF(memberships); i++)
        if (strcmp(user, memberships[i][0]) == 0)
            buffer_append(groups, bytes_of(memberships[i][1], strlen(memberships[i][1]) + 1));
    return 0;
}

static struct solo *open_to_all(struct trial *trial, const char *proxies)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, chmod_request(trial, "/", 0777));
    solo->node.host.host.find_groups = find_groups;
    assert_ok(proxy_list_parse(&solo->config->proxies, proxies, &trial->err), &trial->err);
    return solo;
}

static void present_certificate(struct solo *solo, const char *name)
{
    connection_close(&solo->connection);
    connection_open(&solo->connection, &solo->node);
    caller_introduce(&solo->connection.caller, name, "192.0.2.1:1");
}

/* The owner of a file that it makes, or the code of the refusal. */
static const char *taken_for(struct solo *solo, const char *certificate, const char *claim)
{
    struct trial *trial = solo->trial;
    const char *path = trial_format(trial, "/%s-as-%s", certificate, claim);

    present_certificate(solo, certificate);
    enum cairn_code code = reply_code(solo_call_as(solo, claim, create_request(trial, path, 0)));
    if (code != CAIRN_OK)
        return code_name(code);
    return text_of(trial, solo_do(solo, stat_request(trial, path))->inode->owner);
}

static void the_certificate_names_the_caller(struct trial *trial)
{
    struct solo *solo = open_to_all(trial, "");

    assert_string_equal(taken_for(solo, "alice", ""), "alice");
    assert_string_equal(taken_for(solo, "alice", "alice"), "alice");
    assert_string_equal(taken_for(solo, "alice", "bob"), "DENIED");
    assert_string_equal(taken_for(solo, ROOT_OWNER, "bob"), "DENIED");
    assert_string_equal(taken_for(solo, "", "bob"), "bob");
    present_certificate(solo, "alice");
    assert_refused(trial, solo_call_as(solo, "bob", stat_request(trial, "/")), CAIRN_DENIED,
                   "the caller is \"alice\", who may not act for \"bob\"");
    solo_close(solo);
}

static void a_proxy_acts_only_for_those_in_its_rules(struct trial *trial)
{
    struct solo *solo = open_to_all(trial, "hive: @analysts ,hive:bob,, oozie:*");

    assert_string_equal(taken_for(solo, "hive", "alice"), "alice");
    assert_string_equal(taken_for(solo, "hive", "bob"), "bob");
    assert_string_equal(taken_for(solo, "hive", "carol"), "DENIED");
    assert_string_equal(taken_for(solo, "hive", "analysts"), "DENIED");
    assert_string_equal(taken_for(solo, "oozie", "carol"), "carol");
    assert_string_equal(taken_for(solo, "bob", "hive"), "DENIED");
    solo_close(solo);
}

static void only_a_rule_that_names_a_superuser_yields_one(struct trial *trial)
{
    struct solo *solo = open_to_all(trial, "hive:@analysts, hive:@supergroup, oozie:*, gate:boss");

    assert_string_equal(taken_for(solo, "oozie", ROOT_OWNER), "DENIED");
    assert_string_equal(taken_for(solo, "oozie", "boss"), "DENIED");
    assert_string_equal(taken_for(solo, "hive", "boss"), "DENIED");
    assert_string_equal(taken_for(solo, "gate", "boss"), "boss");
    solo_close(solo);
}

static void a_rule_that_could_be_misread_is_refused(struct trial *trial)
{
    const char *mistakes[] = {"hive",  "hive:",  ":bob",    "hive:@", "hive:a oozie:b",
                              "*:bob", "@g:bob", "hive:b*", "hive:@*"};
    struct proxy_list list;

    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_int_equal(proxy_list_parse(&list, mistakes[i], &trial->err), CAIRN_INVALID_ARGUMENT);
        assert_contains(trial->err.message, mistakes[i]);
    }
    assert_int_equal(proxy_list_parse(&list, trial_repeat(trial, "a:b,", 2049), &trial->err),
                     CAIRN_INVALID_ARGUMENT);
}

static void assert_only_status_is_public(struct solo *solo)
{
    size_t refused = 0;

    for (size_t i = 0; i < method_count; i++) {
        Pb__Request *request = new_request(solo->trial, methods[i].operation);
        if (strstr(methods[i].path, ADMIN_SERVICE) == NULL ||
            request->operation_case == PB__REQUEST__OPERATION_STATUS)
            continue;
        assert_refused(solo->trial, solo_call_as(solo, "alice", request), CAIRN_DENIED,
                       "only the superuser may administer the cluster");
        refused++;
    }
    assert_true(refused >= 9);
    solo_do_as(solo, "alice", REQUEST(solo->trial, STATUS));
}

static void administration_needs_the_superuser(struct trial *trial)
{
    struct solo *solo = open_to_all(trial, "");

    assert_only_status_is_public(solo);
    solo_do_as(solo, "boss", REQUEST(trial, CHECKPOINT));
    present_certificate(solo, "alice");
    assert_refused(trial, solo_call_as(solo, ROOT_OWNER, REQUEST(trial, CHECKPOINT)), CAIRN_DENIED,
                   "may not act for");
    solo_close(solo);
}

static void so_it_does_on_an_unformatted_node(struct trial *trial)
{
    struct solo solo = {.trial = trial, .config = test_config(trial, 1)};

    test_node_init(&solo.node, trial, solo.config, 0);
    test_node_start(&solo.node);
    connection_open(&solo.connection, &solo.node);
    assert_only_status_is_public(&solo);
    assert_false(node_is_formatted(solo.node.node));
    solo_close(&solo);
}

static Pb__Reply *create_in_session(struct solo *solo, const char *user,
                                    ProtobufCBinaryData session, uint64_t sequence,
                                    uint64_t acknowledged)
{
    Pb__Request *request = create_request(solo->trial, "/file", 0);
    Pb__Batch *batch = batch_of(solo->trial, request);

    request->sequence = sequence;
    batch->user = string_to_pb(user);
    batch->session = session;
    batch->acknowledged = acknowledged;
    return *solo_send(solo, batch);
}

static void a_session_is_of_no_use_to_another_user(struct trial *trial)
{
    struct solo *solo = open_to_all(trial, "");
    ProtobufCBinaryData id = solo_do_as(solo, "alice", REQUEST(trial, OPEN_SESSION))->session->id;
    uint64_t txid = create_in_session(solo, "alice", id, 1, 0)->written->txid;
    Pb__Request *close = REQUEST(trial, CLOSE_SESSION);
    const char *others[] = {"bob", ROOT_OWNER};

    close->close_session->id = id;
    solo_rebuild_store(solo);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_refused(trial, create_in_session(solo, others[i], id, 1, 0), CAIRN_UNKNOWN_SESSION,
                       "belongs to another user");
        assert_refused(trial, create_in_session(solo, others[i], id, 2, 1), CAIRN_UNKNOWN_SESSION,
                       "belongs to another user");
        assert_refused(trial, solo_call_as(solo, others[i], close), CAIRN_DENIED,
                       "belongs to another user");
    }
    Pb__Reply *again = create_in_session(solo, "alice", id, 1, 0);
    assert_int_equal(reply_code(again), CAIRN_OK);
    assert_int_equal(again->written->txid, txid);
    solo_do_as(solo, "alice", close);
    solo_close(solo);
}

static void a_proxy_that_loses_its_right_is_not_told_that_its_write_never_ran(struct trial *trial)
{
    struct solo *solo = open_to_all(trial, "hive:alice");

    present_certificate(solo, "hive");
    ProtobufCBinaryData id = solo_do_as(solo, "alice", REQUEST(trial, OPEN_SESSION))->session->id;
    assert_int_equal(reply_code(create_in_session(solo, "alice", id, 1, 0)), CAIRN_OK);
    solo->config->proxies.size = 0;
    assert_refused(trial, create_in_session(solo, "alice", id, 1, 0), CAIRN_UNKNOWN_SESSION,
                   "may not act for");
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(the_certificate_names_the_caller),
        EXAMPLE(a_proxy_acts_only_for_those_in_its_rules),
        EXAMPLE(only_a_rule_that_names_a_superuser_yields_one),
        EXAMPLE(a_rule_that_could_be_misread_is_refused),
        EXAMPLE(administration_needs_the_superuser),
        EXAMPLE(so_it_does_on_an_unformatted_node),
        EXAMPLE(a_session_is_of_no_use_to_another_user),
        EXAMPLE(a_proxy_that_loses_its_right_is_not_told_that_its_write_never_ran),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
