/* The list of members in the log, and the roster that gives them seats. */
#include "tests/server/test_node.h"

static struct roster *roster_of(struct trial *trial, const struct config *config)
{
    struct roster *roster = ARENA_NEW(&trial->arena, struct roster);

    roster_init(roster, config, 0);
    return roster;
}

/* Of n1, which votes; n2, which has yet to join and replaces n1; and the observer n3. */
static int decode_in(struct trial *trial, struct roster *roster, uint32_t format,
                     struct membership *decoded)
{
    struct config *config = test_config(trial, 3);
    struct buffer encoded = {0};

    config->nodes[2].duty = DUTY_OBSERVER;
    struct membership membership = membership_of_config(config);
    membership_admit(&membership, 0, (uuid_t){1});
    membership_admit(&membership, 2, (uuid_t){3});
    membership.members[1].replaces = ONLY_SEAT(0);
    membership.format = format;
    membership_encode(&membership, roster_of(trial, config), &encoded);
    int rc = membership_decode(decoded, buffer_bytes(&encoded), 1, roster, &trial->err);
    buffer_free(&encoded);
    return rc;
}

static void the_nodes_may_be_listed_in_another_order(struct trial *trial)
{
    struct config *config = test_config(trial, 3);
    struct membership membership;

    strcpy(config->nodes[0].id, "n2");
    strcpy(config->nodes[1].id, "n1");
    assert_ok(decode_in(trial, roster_of(trial, config), FIRST_FORMAT, &membership), &trial->err);
    assert_int_equal(membership.voters, ONLY_SEAT(1));
    assert_true(membership_has_voter(&membership, 1, (uuid_t){1}));
    assert_true(membership_is_leaving(&membership, 1));
    assert_false(membership_has_settled(&membership, 0));
    assert_true(membership_has_settled(&membership, 2));
}

static void the_log_says_who_is_a_member_whatever_the_configuration_lists(struct trial *trial)
{
    struct roster *roster = roster_of(trial, test_config(trial, 1));
    struct membership membership;

    assert_ok(decode_in(trial, roster, FIRST_FORMAT, &membership), &trial->err);
    assert_int_equal(membership.nodes, 7);
    assert_string_equal(roster->seats[2].peer_address, "n3.invalid:2");
    roster = roster_of(trial, test_config(trial, 5));
    assert_ok(decode_in(trial, roster, FIRST_FORMAT, &membership), &trial->err);
    assert_int_equal(membership.nodes, 7);
}

static void a_newer_format_is_refused_with_advice(struct trial *trial)
{
    struct roster *roster = roster_of(trial, test_config(trial, 3));
    struct membership membership;

    assert_int_equal(decode_in(trial, roster, known_format + 1, &membership), CAIRN_UNSUPPORTED);
    assert_contains(trial->err.message, "install the newer release");
}

static int enlist(struct roster *roster, const char *id, const char *address, enum source source)
{
    Peer__Seat seat = PEER__SEAT__INIT;

    seat.id = string_to_pb(id);
    seat.client_address = seat.peer_address = string_to_pb(address);
    return roster_enlist(roster, &seat, source);
}

static void a_nodes_own_word_beats_the_configuration_and_that_the_log(struct trial *trial)
{
    struct roster *roster = roster_of(trial, test_config(trial, 3));
    const struct seat *seat = &roster->seats[1];
    uint64_t version = seat->version;

    assert_int_equal(enlist(roster, "n2", "logged:1", SOURCE_LIST), 1);
    assert_string_equal(seat->peer_address, "n2.invalid:2");
    assert_int_equal(seat->version, version);
    enlist(roster, "n2", "moved:1", SOURCE_ITSELF);
    enlist(roster, "n2", "logged:1", SOURCE_LIST);
    assert_string_equal(seat->peer_address, "moved:1");
    assert_true(seat->version > version);
}

static void any_number_of_nodes_may_come_and_go_and_members_keep_their_seats(struct trial *trial)
{
    struct roster *roster = roster_of(trial, test_config(trial, 3));

    roster->kept = ONLY_SEAT(enlist(roster, "kept", "kept:1", SOURCE_LIST));
    for (int i = 0; i < 10 * ROSTER_SEATS; i++) {
        const char *id = trial_format(trial, "passing%d", i);
        int seat = enlist(roster, id, "passing:1", SOURCE_ITSELF);

        assert_in_range(seat, 4, ROSTER_SEATS - 1);
        assert_string_equal(roster_id(roster, seat), id);
        assert_int_equal(roster->seats[seat].version, roster->count);
    }
}

static void a_cluster_is_founded_once_its_voters_majority_is_one_of_all(struct trial *trial)
{
    static const size_t needed[] = {[1] = 1, [2] = 2, [3] = 2, [4] = 4, [5] = 4};

    for (size_t count = 1; count < COUNT_OF(needed); count++) {
        struct membership membership = membership_of_config(test_config(trial, count));

        membership.is_founding = true;
        for (size_t joined = 1; joined <= count; joined++) {
            membership_admit(&membership, (int)joined - 1, (uuid_t){2});
            assert_int_equal(membership_is_founded(&membership), joined >= needed[count]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(the_nodes_may_be_listed_in_another_order),
        EXAMPLE(the_log_says_who_is_a_member_whatever_the_configuration_lists),
        EXAMPLE(a_newer_format_is_refused_with_advice),
        EXAMPLE(a_nodes_own_word_beats_the_configuration_and_that_the_log),
        EXAMPLE(any_number_of_nodes_may_come_and_go_and_members_keep_their_seats),
        EXAMPLE(a_cluster_is_founded_once_its_voters_majority_is_one_of_all),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
