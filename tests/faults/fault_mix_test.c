/* Failovers of every kind in a random order, under load. CAIRN_TEST_FAILOVERS says how many. */
#include <inttypes.h>

#include "tests/cluster/traffic.h"
#include "tests/faults/blows.h"
#include "tests/faults/network.h"

#define DEFAULT_FAILOVERS 20
#define SOME_FILES 200

/* Small enough for images to be written, and the log cut, between the blows. */
#define FREQUENT_CHECKPOINTS "[checkpoint]\nlog_size = 4MiB\nsegment_size = 1MiB\n"

static const struct kind {
    const char *name;
    blow_fn *blow;
    unsigned weight;
    bool needs_network;
} kinds[] = {
    {"server killed", kill_server, .weight = 5},
    {"server stopped", stop_server, .weight = 2},
    {"server and controller killed", node_kill, .weight = 2},
    {"all nodes killed", restart_all, .weight = 1},
    {"server frozen", freeze_server, .weight = 1},
    {"server and controller frozen", freeze_node, .weight = 1},
    {"handed over", hand_over, .weight = 3},
    {"isolated from peers", isolate, .weight = 1, .needs_network = true},
    {"unplugged", network_unplug, .weight = 1, .needs_network = true},
    {"unable to send", mute, .weight = 1, .needs_network = true},
    {"unable to receive", deafen, .weight = 1, .needs_network = true},
};

static bool has_network;

static bool is_possible(const struct kind *kind)
{
    return has_network || !kind->needs_network;
}

/* By weight, from the kinds that have yet to run while there are any. So a short run has each. */
static const struct kind *draw_kind(struct ordeal *ordeal, const uint64_t *counts)
{
    const struct kind *drawn = kinds;
    bool has_had_all = true;
    unsigned total = 0;

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        has_had_all &= counts[i] > 0 || !is_possible(&kinds[i]);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!is_possible(&kinds[i]) || (counts[i] > 0 && !has_had_all))
            continue;
        total += kinds[i].weight;
        if (ordeal_draw(ordeal, total) < kinds[i].weight)
            drawn = &kinds[i];
    }
    return drawn;
}

/* Half of the blows fall while the last victim is still catching up. Returns only once a later
 * epoch has served. */
static void fail_over(struct ordeal *ordeal, struct traffic *traffic, const struct kind *kind)
{
    struct cluster *cluster = &ordeal->cluster;
    bool settles = ordeal_draw(ordeal, 2) == 0 || kind->blow == hand_over;
    struct node *active = settles ? cluster_settle(cluster) : cluster_await_active(cluster);
    uint64_t epoch = node_status(active).epoch;

    assert_int_not_equal(epoch, 0);
    kind->blow(active);
    (void)ordeal_await_failover(ordeal, epoch);
    traffic_await(traffic, SOME_FILES);
    revive_all(cluster);
}

static void random_failovers_lose_and_repeat_nothing(struct ordeal *ordeal)
{
    uint64_t total = number_from_environment("CAIRN_TEST_FAILOVERS", DEFAULT_FAILOVERS);
    uint64_t counts[COUNT_OF(kinds)] = {0};

    ordeal->cluster.settings = FREQUENT_CHECKPOINTS;
    if (has_network)
        network_host(&ordeal->cluster);
    (void)ordeal_start(ordeal, 3);
    struct traffic *traffic = traffic_start(&ordeal->cluster, "/traffic");

    for (uint64_t i = 0; i < total; i++) {
        const struct kind *kind = draw_kind(ordeal, counts);

        fail_over(ordeal, traffic, kind);
        counts[kind - kinds]++;
    }
    uint64_t files = traffic_finish(traffic);

    print_message("%" PRIu64 " failovers, with seed %" PRIu64 ":\n", total, ordeal->seed);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!is_possible(&kinds[i]))
            say_skipped("a kind of failover", "an active that is %s needs root", kinds[i].name);
        else if (counts[i] == 0)
            fail_msg("no failover of the kind \"%s\" ran; %zu failovers have every kind",
                     kinds[i].name, COUNT_OF(kinds));
        else
            print_message("%6" PRIu64 "  %s\n", counts[i], kinds[i].name);
    }
    print_message("%" PRIu64 " files created and renamed, each once\n", files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ORDEAL_TEST(random_failovers_lose_and_repeat_nothing),
    };

    ordeal_prepare();
    has_network = network_create("partitions among the random failovers");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
