/* Harm to every kind of file in a data directory. A test does two of the four kinds of harm to each
 * file, drawn at random; with CAIRN_TEST_SCALE=2, all four. */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/cluster/calls.h"
#include "tests/faults/blows.h"
#include "tests/faults/harm.h"
#include "tests/faults/stock.h"
#include "tools/common/report.h"

#define SEGMENT_BYTES (64 * KIB)
#define SMALL_SEGMENTS "[checkpoint]\nsegment_size = 64KiB\n"
#define SEGMENTS "log/*.log"
#define EVERY_HARM (~0U)

/* Each sealed record starts with this, so it is in both copies of one that is kept twice. */
#define MAGIC "CAIRN"

struct target {
    const char *name;
    const char *pattern;
    const char *needle;
    /* Makes sure that the file is there. It may write `mark` to the log, which is then the needle.
     */
    void (*prepare)(struct node *node, const char *mark);
    bool is_marked;
    bool is_evidence;     /* The scrub reads it, and a damaged one is kept. */
    unsigned vital_harms; /* A bit for each after which a node may need a peer's help. */
};

/* Preparations */

static void write_file(struct cluster *cluster, const char *content)
{
    char *path = must_format("/marks/%" PRIu64, clock_now_ns());

    must_call(cluster->client, create, NULL, path, .parents = true, .content = content);
    free(path);
}

static void pad_log(struct cluster *cluster, size_t bytes)
{
    char padding[4 * KIB] = "";

    memset(padding, '.', sizeof padding - 1);
    for (size_t written = 0; written < bytes; written += sizeof padding)
        write_file(cluster, padding);
}

static void write_image(struct node *node, const char *mark)
{
    (void)mark;
    node_checkpoint(node);
}

/* The image keeps the segment from being dropped. The padding vouches for the mark, because a log
 * that loses its very end shows no trace of that. */
static void mark_recent_segment(struct node *node, const char *mark)
{
    node_checkpoint(node);
    write_file(node->cluster, mark);
    pad_log(node->cluster, 2 * PAGE_BYTES);
    (void)cluster_settle(node->cluster);
}

static void mark_flushed_segment(struct node *node, const char *mark)
{
    char *later = must_format("[%" PRIu64 "]", clock_now_ns());

    mark_recent_segment(node, mark);
    pad_log(node->cluster, SEGMENT_BYTES);
    write_file(node->cluster, later);
    AWAIT(node_file_holds(node, "store.mdb", later));
    free(later);
}

static const struct target targets[] = {
    {"the store", "store.mdb", STOCK_NEEDLE, .is_evidence = true},
    {"the newest image", "images/*.image", .prepare = write_image, .is_evidence = true},
    {"a segment that the store holds", SEGMENTS, .prepare = mark_flushed_segment, .is_marked = true,
     .is_evidence = true},
    {"a recent segment", SEGMENTS, .prepare = mark_recent_segment, .is_marked = true,
     .is_evidence = true, .vital_harms = EVERY_HARM},
    {"one copy of the identity", "identity", .vital_harms = 1U << HARM_REMOVE},
    {"both copies of the identity", "identity", MAGIC, .vital_harms = EVERY_HARM},
    {"both copies of the watermark", "watermark", .needle = MAGIC},
    {"both copies of the log's bounds", "log/bounds", MAGIC, .vital_harms = EVERY_HARM},
    {"the spare segment", .pattern = "log/spare"},
    {"LMDB's lock", .pattern = "store.mdb-lock"},
    {"the lock", .pattern = "lock"},
};

/* One case */

struct injury {
    struct node *node;
    const struct target *target;
    enum harm harm;
    bool while_running;
    char mark[32];
    struct victim victim;
};

static const char *needle_of(const struct injury *injury)
{
    return injury->target->is_marked ? injury->mark : injury->target->needle;
}

static bool is_vital(const struct injury *injury)
{
    return (injury->target->vital_harms >> injury->harm & 1) != 0;
}

/* Leaves the server frozen, or dead. */
static void inflict(struct injury *injury)
{
    const struct target *target = injury->target;
    struct node *node = injury->node;

    (void)snprintf(injury->mark, sizeof injury->mark, "<%" PRIu64 ">", clock_now_ns());
    if (target->prepare != NULL)
        target->prepare(node, injury->mark);
    victim_seize(&injury->victim, node, target->pattern, needle_of(injury));
    if (!injury->while_running)
        kill_server(node);
    process_note(&node->server, "%s: %s: %s: %s", injury->while_running ? "running" : "stopped",
                 target->name, injury->victim.path, harm_names[injury->harm]);
    victim_harm(&injury->victim, injury->harm, needle_of(injury));
}

static void assert_refusal(const struct injury *injury)
{
    struct process *server = &injury->node->server;

    assert_int_equal(process_wait(server), EXIT_REFUSED);
    char *log = process_read_log(server);
    const char *last_line = memrchr(log, '\n', strlen(log) - 1);

    assert_non_null(last_line);
    assert_contains(last_line, injury->victim.path);
    free(log);
}

static void heal(const struct injury *injury)
{
    victim_heal(&injury->victim, injury->harm, needle_of(injury));
}

/* It must refuse as often as it is asked, and leave all as it was for when the file is put back. */
static void assert_refusal_until_healed(const struct injury *injury)
{
    assert_refusal(injury);
    node_start_server(injury->node);
    assert_refusal(injury);
    heal(injury);
    node_start(injury->node);
}

/* Some harm comes to light only at a start. */
static bool survives(const struct injury *injury)
{
    if (!await_repair(injury->node))
        return false;
    if (!injury->while_running)
        return true;
    stock_check(injury->node);
    kill_server(injury->node);
    node_start_server(injury->node);
    return await_repair(injury->node);
}

static bool must_leave_evidence(const struct injury *injury)
{
    return (injury->target->is_evidence && injury->harm != HARM_REMOVE) ||
           (is_vital(injury) && !injury->while_running);
}

static void suffer(struct ordeal *ordeal, struct injury injury)
{
    struct node *node = injury.node;
    bool may_refuse = ordeal->cluster.node_count == 1 && is_vital(&injury);

    /* Once a node has written on, only a flipped bit can be put back. */
    if (may_refuse && injury.while_running && injury.target->vital_harms == EVERY_HARM)
        injury.harm = HARM_FLIP;
    inflict(&injury);
    if (injury.while_running)
        process_thaw(&node->server);
    else
        node_start_server(node);
    if (!may_refuse)
        stock_check(node);

    bool has_survived = survives(&injury);
    if (!has_survived) {
        assert_true(may_refuse);
        assert_refusal_until_healed(&injury);
    }
    (void)cluster_settle(&ordeal->cluster);
    stock_check(node);
    ordeal_await_service(ordeal);
    if (!take_evidence(node) && has_survived && must_leave_evidence(&injury))
        fail_msg("there is no evidence of the harm to %s", injury.victim.path);
    victim_free(&injury.victim);
}

/* Tests */

static void start_with_stock(struct ordeal *ordeal, size_t node_count)
{
    ordeal->cluster.settings = SMALL_SEGMENTS;
    (void)ordeal_start(ordeal, node_count);
    stock_create(&ordeal->cluster);
}

enum role {
    ALONE,
    STANDBY,
    ACTIVE,
};

static void harm_each_file(struct ordeal *ordeal, enum role role, bool while_running)
{
    uint64_t harm_count = MIN(2 * test_scale(), HARM_COUNT);

    start_with_stock(ordeal, role == ALONE ? 1 : 3);
    for (const struct target *target = targets; target < targets + COUNT_OF(targets); target++) {
        uint64_t first = ordeal_draw(ordeal, HARM_COUNT);

        for (uint64_t i = first; i < first + harm_count; i++) {
            struct node *active = cluster_settle(&ordeal->cluster);

            suffer(ordeal, (struct injury){role == STANDBY ? node_next(active) : active, target,
                                           i % HARM_COUNT, .while_running = while_running});
        }
    }
}

static void a_node_repairs_any_file_harmed_while_it_was_down(struct ordeal *ordeal)
{
    harm_each_file(ordeal, STANDBY, false);
}

static void a_standby_repairs_any_file_harmed_while_it_runs(struct ordeal *ordeal)
{
    harm_each_file(ordeal, STANDBY, true);
}

static void an_active_repairs_any_file_harmed_while_it_runs(struct ordeal *ordeal)
{
    harm_each_file(ordeal, ACTIVE, true);
}

static void a_lone_node_repairs_or_names_any_file_harmed_while_it_was_down(struct ordeal *ordeal)
{
    harm_each_file(ordeal, ALONE, false);
}

static void a_lone_node_repairs_or_names_any_file_harmed_while_it_runs(struct ordeal *ordeal)
{
    harm_each_file(ordeal, ALONE, true);
}

/* If they came up empty, they and the node that is behind could make a cluster without the stock.
 */
static void nodes_with_no_healthy_copy_to_turn_to_refuse_to_start(struct ordeal *ordeal)
{
    static const struct target identity = {"the identity", "identity", .needle = MAGIC};
    struct node *active = ordeal_start(ordeal, 3);
    struct node *behind = node_next(active);
    struct injury injuries[] = {{node_next(behind), &identity, .harm = HARM_REMOVE},
                                {active, &identity, .harm = HARM_FLIP}};

    kill_server(behind);
    stock_create(&ordeal->cluster);
    for (size_t i = 0; i < COUNT_OF(injuries); i++)
        inflict(&injuries[i]);
    FOR_EACH_NODE (node, &ordeal->cluster)
        node_start_server(node);
    for (size_t i = 0; i < COUNT_OF(injuries); i++) {
        assert_refusal(&injuries[i]);
        assert_false(take_evidence(injuries[i].node));
    }
    assert_null(cluster_active(&ordeal->cluster));

    /* With one sound again there is an active, and the other is rebuilt from it. */
    heal(&injuries[0]);
    node_start(injuries[0].node);
    (void)cluster_await_active(&ordeal->cluster);
    node_start(active);
    assert_true(await_repair(active));
    assert_true(take_evidence(active));
    stock_check(active);
    for (size_t i = 0; i < COUNT_OF(injuries); i++)
        victim_free(&injuries[i].victim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ORDEAL_TEST(a_node_repairs_any_file_harmed_while_it_was_down),
        ORDEAL_TEST(a_standby_repairs_any_file_harmed_while_it_runs),
        ORDEAL_TEST(an_active_repairs_any_file_harmed_while_it_runs),
        ORDEAL_TEST(a_lone_node_repairs_or_names_any_file_harmed_while_it_was_down),
        ORDEAL_TEST(a_lone_node_repairs_or_names_any_file_harmed_while_it_runs),
        ORDEAL_TEST(nodes_with_no_healthy_copy_to_turn_to_refuse_to_start),
    };

    ordeal_prepare();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
