/* Callers' groups: when they are looked up, and what happens if they cannot be. */
#include "base/clock.h"
#include "tests/server/solo.h"

/* What the host's accounts say of every user. */
static struct {
    const char *group; /* NULL while they cannot be reached. */
    size_t lookups;
} accounts;

static int find_groups(struct host *host, const char *user, struct buffer *groups,
                       struct cairn_error *err)
{
    (void)host;
    (void)user;
    accounts.lookups++;
    if (accounts.group == NULL)
        return error_set(err, CAIRN_IO, "the directory service is down");
    buffer_append(groups, bytes_of(accounts.group, strlen(accounts.group) + 1));
    return 0;
}

/* Only the group "staff" may list the root. */
static struct solo *open_for_staff(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Request *request = chmod_request(trial, "/", 0750);

    request->set_attributes->attributes->group = string_to_pb("staff");
    solo_do(solo, request);
    solo->node.host.host.find_groups = find_groups;
    accounts.group = "staff";
    accounts.lookups = 0;
    return solo;
}

static Pb__Reply *list_as(struct solo *solo, const char *user)
{
    return solo_call_as(solo, user, list_request(solo->trial, "/", "", 0));
}

/* A request starts the lookup, and does not wait for it while the old groups serve. */
static enum cairn_code list_after(struct solo *solo, uint64_t wait_ms)
{
    solo->node.host.now_ms += wait_ms;
    list_as(solo, "alice");
    test_host_drain(&solo->node.host);
    return reply_code(list_as(solo, "alice"));
}

static void a_change_of_groups_counts_after_a_minute(struct trial *trial)
{
    struct solo *solo = open_for_staff(trial);

    assert_int_equal(list_after(solo, 0), CAIRN_OK);
    accounts.group = "guests";
    assert_int_equal(list_after(solo, MINUTE_MS - 1000), CAIRN_OK);
    assert_int_equal(accounts.lookups, 1);
    assert_int_equal(list_after(solo, 1000), CAIRN_DENIED);
    accounts.group = solo->config->superuser_group;
    assert_int_equal(list_after(solo, MINUTE_MS), CAIRN_OK);
    solo_close(solo);
}

static void old_groups_serve_for_five_minutes_while_lookups_fail(struct trial *trial)
{
    struct solo *solo = open_for_staff(trial);

    assert_int_equal(list_after(solo, 0), CAIRN_OK);
    accounts.group = NULL;
    assert_refused(trial, list_as(solo, "bob"), CAIRN_UNAVAILABLE, "directory service is down");
    assert_int_equal(list_after(solo, 5 * MINUTE_MS - 1000), CAIRN_OK);
    assert_int_equal(list_after(solo, 1000), CAIRN_UNAVAILABLE);
    accounts.group = "staff";
    assert_int_equal(list_after(solo, 1000), CAIRN_OK);
    solo_close(solo);
}

static void only_the_last_4096_users_are_remembered(struct trial *trial)
{
    struct solo *solo = open_for_staff(trial);

    for (int i = 0; i <= 4096; i++)
        assert_int_equal(reply_code(list_as(solo, trial_format(trial, "user%d", i))), CAIRN_OK);
    accounts.lookups = 0;
    assert_int_equal(reply_code(list_as(solo, "user1")), CAIRN_OK);
    assert_int_equal(accounts.lookups, 0);
    assert_int_equal(reply_code(list_as(solo, "user0")), CAIRN_OK);
    assert_int_equal(accounts.lookups, 1);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_change_of_groups_counts_after_a_minute),
        EXAMPLE(old_groups_serve_for_five_minutes_while_lookups_fail),
        EXAMPLE(only_the_last_4096_users_are_remembered),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
