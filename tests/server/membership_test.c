/* The list of members in the log, against a configuration that has changed. */
#include "tests/server/test_node.h"

static int decode_as(struct trial *trial, const struct config *config, struct membership *decoded)
{
    struct membership formatted = {.members = {{.directory_id = {1}, .voter = true},
                                               {.directory_id = {2}},
                                               {.directory_id = {3}, .voter = true}}};
    struct buffer encoded = {0};

    membership_encode(&formatted, test_config(trial, 3), &encoded);
    int rc = membership_decode(decoded, buffer_bytes(&encoded), 1, config, &trial->err);
    buffer_free(&encoded);
    return rc;
}

static void the_nodes_may_be_listed_in_another_order(struct trial *trial)
{
    struct config *config = test_config(trial, 3);
    struct membership membership;

    strcpy(config->nodes[0].id, "n2");
    strcpy(config->nodes[1].id, "n1");
    assert_ok(decode_as(trial, config, &membership), &trial->err);
    assert_false(membership.members[0].voter);
    assert_true(membership_has_voter(&membership, 1, (uuid_t){1}));
}

static void a_node_that_is_added_or_taken_out_is_named(struct trial *trial)
{
    struct membership membership;

    assert_int_equal(decode_as(trial, test_config(trial, 1), &membership), CAIRN_INVALID_ARGUMENT);
    assert_contains(trial->err.message, "node \"n2\", which the configuration lacks");
    assert_int_equal(decode_as(trial, test_config(trial, 5), &membership), CAIRN_INVALID_ARGUMENT);
    assert_contains(trial->err.message, "node \"n4\", which the cluster was not formatted with");
}

static void a_cluster_is_founded_once_its_voters_majority_is_one_of_all(struct trial *trial)
{
    static const size_t needed[] = {[1] = 1, [2] = 2, [3] = 2, [4] = 4, [5] = 4};

    for (size_t count = 1; count < COUNT_OF(needed); count++) {
        const struct config *config = test_config(trial, count);
        struct membership membership = membership_of_founder(config, 0, (uuid_t){1});

        for (size_t joined = 1; joined <= count; joined++) {
            assert_int_equal(membership_is_founded(&membership, config), joined >= needed[count]);
            membership.members[joined] = (struct member){.directory_id = {2}, .voter = true};
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(the_nodes_may_be_listed_in_another_order),
        EXAMPLE(a_node_that_is_added_or_taken_out_is_named),
        EXAMPLE(a_cluster_is_founded_once_its_voters_majority_is_one_of_all),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
