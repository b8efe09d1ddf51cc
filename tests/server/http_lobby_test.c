/* Who gives way when the HTTP port is full. */
#include <sys/socket.h>
#include <unistd.h>

#include "server/http/lobby.h"
#include "tests/support/test.h"

#define ADDRESSES (LOBBY_PLACES / LOBBY_PLACES_PER_ADDRESS)

struct crowd {
    struct lobby lobby;
    struct lobby_place places[2 * LOBBY_PLACES];
    size_t count;
};

static int set_up(void **state)
{
    struct crowd *crowd = *state = test_calloc(1, sizeof *crowd);

    lobby_init(&crowd->lobby);
    return 0;
}

static int tear_down(void **state)
{
    struct crowd *crowd = *state;

    for (size_t i = 0; i < crowd->count; i++)
        lobby_leave(&crowd->lobby, &crowd->places[i]);
    lobby_free(&crowd->lobby);
    test_free(crowd);
    return 0;
}

static struct lobby_place *arrive(struct crowd *crowd, unsigned address)
{
    struct lobby_place *place = &crowd->places[crowd->count++];

    *place = (struct lobby_place){.fd = -1, .ip.s6_addr[15] = (uint8_t)address};
    lobby_enter(&crowd->lobby, place);
    return place;
}

static size_t count_evicted(const struct crowd *crowd)
{
    size_t count = 0;

    for (size_t i = 0; i < crowd->count; i++)
        count += crowd->places[i].state == PLACE_EVICTED;
    return count;
}

static void whoever_has_kept_the_port_waiting_longest_gives_way(void **state)
{
    struct crowd *crowd = *state;
    struct lobby_place *places = crowd->places;
    int ends[2];

    for (unsigned i = 0; i < LOBBY_PLACES; i++)
        arrive(crowd, i % ADDRESSES);
    assert_int_equal(count_evicted(crowd), 0);
    assert_true(lobby_begin(&crowd->lobby, &places[0]));
    assert_true(lobby_begin(&crowd->lobby, &places[1]));
    lobby_end(&crowd->lobby, &places[1]);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    places[2].fd = ends[0];

    arrive(crowd, ADDRESSES);
    assert_int_equal(count_evicted(crowd), 1);
    assert_false(lobby_begin(&crowd->lobby, &places[2]));
    assert_int_equal(read(ends[1], &(char){0}, 1), 0);
    assert_int_equal(close(ends[0]) | close(ends[1]), 0);
}

static void an_address_beyond_its_share_pushes_out_only_its_own(void **state)
{
    struct crowd *crowd = *state;
    struct lobby_place *bystander = arrive(crowd, 1);

    for (unsigned i = 0; i < LOBBY_PLACES + 1; i++)
        arrive(crowd, 2);
    assert_int_equal(count_evicted(crowd), LOBBY_PLACES + 1 - LOBBY_PLACES_PER_ADDRESS);
    assert_true(lobby_begin(&crowd->lobby, bystander));
}

static void a_newcomer_gives_way_to_those_that_are_being_answered(void **state)
{
    struct crowd *crowd = *state;

    for (unsigned i = 0; i < LOBBY_PLACES_PER_ADDRESS; i++)
        assert_true(lobby_begin(&crowd->lobby, arrive(crowd, 1)));
    assert_false(lobby_begin(&crowd->lobby, arrive(crowd, 1)));
    assert_int_equal(count_evicted(crowd), 1);
}

static void webhdfs_always_leaves_room_for_a_probe(void **state)
{
    struct crowd *crowd = *state;
    unsigned taken[ADDRESSES + 1] = {0};
    unsigned total = 0;

    for (unsigned address = 0; address <= ADDRESSES; address++) {
        for (unsigned i = 0; i < LOBBY_PLACES_PER_ADDRESS; i++) {
            struct lobby_place *place = arrive(crowd, address);
            assert_true(lobby_begin(&crowd->lobby, place));
            if (lobby_begin_webhdfs(&crowd->lobby, place))
                taken[address]++;
            else
                lobby_end(&crowd->lobby, place);
        }
        total += taken[address];
    }
    assert_int_equal(taken[0], LOBBY_WEBHDFS_PLACES_PER_ADDRESS);
    assert_int_equal(total, LOBBY_WEBHDFS_PLACES);
    for (unsigned address = 0; address <= ADDRESSES + 1; address++)
        assert_true(lobby_begin(&crowd->lobby, arrive(crowd, address)));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(whoever_has_kept_the_port_waiting_longest_gives_way),
        TEST(an_address_beyond_its_share_pushes_out_only_its_own),
        TEST(a_newcomer_gives_way_to_those_that_are_being_answered),
        TEST(webhdfs_always_leaves_room_for_a_probe),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
