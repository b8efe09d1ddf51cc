/* The registry, racks and placement, with no node around them. */
#include <stdio.h>

#include "server/datanodes/registry.h"
#include "server/datanodes/reports.h"
#include "server/namespace/blocks.h"
#include "tests/server/test_node.h"

#define BLOCK_BYTES 1000
#define MOST_HOSTS 24

struct yard {
    struct trial *trial;
    struct test_host host;
    struct datanodes *datanodes;
    struct datanode *hosts[MOST_HOSTS];
    size_t count;
};

static const char *ip_of(struct trial *trial, size_t host)
{
    return trial_format(trial, "192.0.2.%zu", host);
}

static struct datanode *enrol(struct yard *yard, const char *uuid, const char *ip)
{
    struct datanode_address address = {.host_name = "host.invalid", .data_port = 9866};
    struct datanode *datanode;

    snprintf(address.uuid, sizeof address.uuid, "%s", uuid);
    snprintf(address.ip, sizeof address.ip, "%s", ip);
    assert_ok(registry_enrol(yard->datanodes, &address, "3.4.1", &datanode, &yard->trial->err),
              &yard->trial->err);
    return datanode;
}

static void beat(struct yard *yard, struct datanode *datanode, uint64_t blocks, uint32_t streams)
{
    struct volume_news volume = {.id = bytes_of_string("disk"),
                                 .medium = MEDIUM_DISK,
                                 .capacity.free_bytes = blocks * BLOCK_BYTES};
    struct heartbeat heartbeat = {.volumes = &volume, .volume_count = 1, .load.streams = streams};

    assert_ok(registry_heartbeat(yard->datanodes, &(struct datanodes_turn){0}, datanode, &heartbeat,
                                 &yard->trial->err),
              &yard->trial->err);
}

/* Host i is in the rack i % rack_count. So is the host 100 + i, which has no DataNode. */
static struct yard *open_yard(struct trial *trial, size_t count, size_t rack_count)
{
    struct yard *yard = ARENA_NEW(&trial->arena, struct yard);
    const char *text = "";
    struct racks racks;

    *yard = (struct yard){.trial = trial, .count = count};
    test_host_init(&yard->host, trial, "n1");
    yard->host.wall_ms += trial->seed;
    yard->datanodes = datanodes_create(&yard->host.host, test_config(trial, 1));
    for (size_t i = 0; i < count; i++) {
        text = trial_format(trial, "%s%s /r%zu\n%s /r%zu\n", text, ip_of(trial, i), i % rack_count,
                            ip_of(trial, 100 + i), i % rack_count);
        yard->hosts[i] = enrol(yard, trial_format(trial, "uuid-%zu", i), ip_of(trial, i));
        beat(yard, yard->hosts[i], 1000000, 0);
    }
    assert_ok(racks_parse(&racks, bytes_of_string(text), &trial->err), &trial->err);
    registry_set_racks(yard->datanodes, &racks);
    return yard;
}

static bool is_chosen(struct volume *const *targets, size_t count, const struct datanode *datanode)
{
    for (size_t i = 0; i < count; i++)
        if (targets[i]->datanode == datanode)
            return true;
    return false;
}

static void three_replicas_go_to_the_writer_and_twice_to_another_rack(struct trial *trial)
{
    size_t rack_count = 2 + roll(trial, 4);
    struct yard *yard = open_yard(trial, rack_count * (2 + roll(trial, 3)), rack_count);
    size_t uses[MOST_HOSTS] = {0};
    struct volume *targets[3];

    assert_int_equal(datanodes_rack_count(yard->datanodes), rack_count);
    for (size_t round = 0; round < 40 * yard->count; round++) {
        const struct datanode *writer = yard->hosts[round % yard->count];
        bool is_beside = one_in(trial, 2);
        struct placement placement = {.wanted = 3,
                                      .block_bytes = BLOCK_BYTES,
                                      .writer_ip = ip_of(trial, writer->index + 100U * is_beside)};

        assert_int_equal(datanodes_choose(yard->datanodes, &placement, targets), 3);
        assert_true(is_beside || targets[0]->datanode == writer);
        assert_string_equal(targets[0]->datanode->rack, writer->rack);
        assert_string_not_equal(targets[1]->datanode->rack, writer->rack);
        assert_string_equal(targets[2]->datanode->rack, targets[1]->datanode->rack);
        assert_ptr_not_equal(targets[1], targets[2]);
        uses[targets[1]->datanode->index]++;
    }
    for (size_t i = 0; i < yard->count; i++)
        assert_in_range(uses[i], 15, 80);
    datanodes_destroy(yard->datanodes);
}

enum lot {
    LOT_FIT,
    LOT_BUSY,
    LOT_STALE,
    LOT_FULL,
    LOT_LEAVING,
    LOT_DEAD,
    LOT_EXCLUDED,
    LOT_HOLDING,
    LOT_COUNT
};

static void placement_takes_all_that_it_may_and_no_others(struct trial *trial)
{
    struct yard *yard = open_yard(trial, 1 + roll(trial, MOST_HOSTS), 1 + roll(trial, 4));
    struct datanode *by_lot[LOT_COUNT][MOST_HOSTS];
    size_t counts[LOT_COUNT] = {0};
    struct volume *targets[MOST_HOSTS];
    enum lot lots[MOST_HOSTS];

    for (size_t i = 0; i < yard->count; i++) {
        struct datanode *datanode = yard->hosts[i];
        enum lot lot = lots[i] = one_in(trial, 3) ? LOT_FIT : roll(trial, LOT_COUNT);

        by_lot[lot][counts[lot]++] = datanode;
        beat(yard, datanode, lot != LOT_FULL, lot == LOT_BUSY ? 1000 : 0);
        datanode->service = lot == LOT_LEAVING ? DECOMMISSIONING : IN_SERVICE;
        datanode->liveness = lot == LOT_STALE ? DATANODE_STALE : DATANODE_LIVE;
        if (lot == LOT_DEAD)
            registry_give_up_on(yard->datanodes, datanode);
    }
    struct placement placement = {.wanted = 1 + roll(trial, 8),
                                  .block_bytes = BLOCK_BYTES,
                                  .writer_ip = ip_of(trial, roll(trial, MOST_HOSTS)),
                                  .excluded = by_lot[LOT_EXCLUDED],
                                  .excluded_count = counts[LOT_EXCLUDED],
                                  .existing = by_lot[LOT_HOLDING],
                                  .existing_count = counts[LOT_HOLDING]};
    size_t live = counts[LOT_FIT] + counts[LOT_BUSY];
    size_t count = datanodes_choose(yard->datanodes, &placement, targets);
    uint64_t racks = 0;
    uint64_t live_racks = 0;

    assert_int_equal(count, MIN(placement.wanted, live + counts[LOT_STALE]));
    for (size_t i = 0; i < count; i++) {
        assert_false(is_chosen(targets, i, targets[i]->datanode));
        assert_true(lots[targets[i]->datanode->index] <= (i < live ? LOT_BUSY : LOT_STALE));
    }
    for (size_t i = 0; i < yard->count; i++) {
        uint64_t rack = (uint64_t)1 << yard->hosts[i]->rack_number;
        racks |= lots[i] == LOT_HOLDING || is_chosen(targets, count, yard->hosts[i]) ? rack : 0;
        live_racks |= lots[i] == LOT_HOLDING || lots[i] <= LOT_BUSY ? rack : 0;
    }
    if (count + counts[LOT_HOLDING] >= 2 && __builtin_popcountll(live_racks) >= 2)
        assert_true(__builtin_popcountll(racks) >= 2);
    datanodes_destroy(yard->datanodes);
}

static void favoured_hosts_come_first_and_busy_or_avoided_ones_last(struct trial *trial)
{
    struct yard *yard = open_yard(trial, 6, 1);
    struct placement placement = {.wanted = 6,
                                  .block_bytes = BLOCK_BYTES,
                                  .writer_ip = ip_of(trial, 0),
                                  .avoids_writer = true,
                                  .favoured = &yard->hosts[4],
                                  .favoured_count = 2};
    struct volume *targets[6];

    beat(yard, yard->hosts[1], 1000, 100);
    assert_int_equal(datanodes_choose(yard->datanodes, &placement, targets), 6);
    assert_true(targets[0]->datanode == yard->hosts[4] && targets[1]->datanode == yard->hosts[5]);
    assert_true(targets[4]->datanode == yard->hosts[1] && targets[5]->datanode == yard->hosts[0]);
    datanodes_destroy(yard->datanodes);
}

static void a_reader_gets_the_nearest_first_and_the_stale_last(struct trial *trial)
{
    struct yard *yard = open_yard(trial, 6, 2);
    struct block block = {.id = 7, .stamp = 5, .length = 100};
    struct locations found;

    for (size_t i = 0; i < yard->count; i++) {
        struct reported replica = {block.id, block.stamp - (i == 5), block.length, STATE_FINALIZED};
        assert_ok(reports_note_replica(yard->datanodes, yard->hosts[i]->volumes[0], &replica,
                                       &trial->err),
                  &trial->err);
    }
    yard->hosts[4]->liveness = DATANODE_STALE;
    assert_true(datanodes_locate(yard->datanodes, &block, ip_of(trial, 2), &found));
    assert_int_equal(found.count, 5);
    assert_int_equal(found.items[0].volume->datanode->index, 2);
    assert_int_equal(found.items[1].volume->datanode->index, 0);
    assert_int_equal(found.items[4].volume->datanode->index, 4);
    assert_int_equal(datanodes_count_finalized(yard->datanodes, 7, 5, 100), 5);
    assert_int_equal(datanodes_count_finalized(yard->datanodes, 7, 5, 99), 0);

    for (size_t i = 0; i < 5; i++)
        datanodes_mark_corrupt(yard->datanodes, block.id, block.stamp, yard->hosts[i]);
    assert_false(datanodes_locate(yard->datanodes, &block, NULL, &found));
    assert_int_equal(found.count, 6);
    datanodes_destroy(yard->datanodes);
}

static void a_new_datanode_at_an_old_address_takes_its_place(struct trial *trial)
{
    struct yard *yard = open_yard(trial, 2, 2);
    struct reported replica = {7, 5, 100, STATE_FINALIZED};

    for (size_t i = 0; i < yard->count; i++)
        assert_ok(reports_note_replica(yard->datanodes, yard->hosts[i]->volumes[0], &replica,
                                       &trial->err),
                  &trial->err);
    assert_ptr_equal(enrol(yard, "uuid-1", ip_of(trial, 100)), yard->hosts[1]);
    assert_int_equal(datanodes_rack_count(yard->datanodes), 1);
    assert_int_equal(datanodes_count_finalized(yard->datanodes, 7, 5, 100), 2);

    struct datanode *successor = enrol(yard, "new disks", ip_of(trial, 0));
    assert_null(datanodes_find(yard->datanodes, bytes_of_string("uuid-0")));
    assert_ptr_equal(datanodes_find_named(yard->datanodes, bytes_of_string("192.0.2.0:9866")),
                     successor);
    assert_null(datanodes_find_named(yard->datanodes, bytes_of_string("192.0.2.1")));
    assert_int_equal(datanodes_count_finalized(yard->datanodes, 7, 5, 100), 1);
    datanodes_destroy(yard->datanodes);
}

static void only_a_few_datanodes_report_at_a_time(struct trial *trial)
{
    struct yard *yard = open_yard(trial, REPORT_LEASES + 2, 1);
    struct datanode *const *waiting = &yard->hosts[REPORT_LEASES];

    for (size_t i = 0; i < REPORT_LEASES; i++)
        assert_int_not_equal(reports_lease(yard->datanodes, yard->hosts[i], true), 0);
    assert_int_equal(reports_lease(yard->datanodes, waiting[0], true), 0);
    reports_return_lease(yard->datanodes, yard->hosts[0]);
    assert_int_not_equal(reports_lease(yard->datanodes, waiting[0], true), 0);
    assert_int_equal(reports_lease(yard->datanodes, waiting[1], true), 0);
    yard->host.now_ms += REPORT_LEASE_MS;
    assert_int_not_equal(reports_lease(yard->datanodes, waiting[1], true), 0);
    datanodes_destroy(yard->datanodes);
}

static void a_report_that_is_overtaken_removes_nothing(struct trial *trial)
{
    struct yard *yard = open_yard(trial, 1, 1);
    struct volume *volume = yard->hosts[0]->volumes[0];
    struct reported replicas[] = {{1, 5, 100, STATE_FINALIZED}, {2, 5, 100, STATE_FINALIZED}};
    struct cairn_error *err = &trial->err;
    struct full_report report;

    assert_ok(reports_note_replica(yard->datanodes, volume, &replicas[0], err), err);
    assert_ok(report_begin(yard->datanodes, volume, &report, err), err);
    assert_ok(report_add(yard->datanodes, &report, &replicas[1], 1, err), err);
    reports_overtake(volume->datanode);
    assert_int_equal(report_end(yard->datanodes, &report, err), CAIRN_UNAVAILABLE);
    assert_int_equal(volume->replica_count, 2);

    assert_ok(report_begin(yard->datanodes, volume, &report, err), err);
    assert_ok(report_end(yard->datanodes, &report, err), err);
    assert_int_equal(volume->replica_count, 0);
    assert_int_equal(datanodes_count_finalized(yard->datanodes, 2, 5, 100), 0);
    datanodes_destroy(yard->datanodes);
}

static void a_racks_file_may_be_typed_in_any_way(struct trial *trial)
{
    struct bytes text =
        bytes_of_string("\xef\xbb\xbf# racks\r\n\r\n  DN1.Example\t/dc/r1/ # new\r\n"
                        "dn1.example /dc/r1\n10.0.0.2   /dc/r1");
    struct racks racks;
    struct rack first;
    struct rack second;

    assert_ok(racks_parse(&racks, text, &trial->err), &trial->err);
    assert_true(racks_find(&racks, "dn1.EXAMPLE", &first));
    assert_true(racks_find(&racks, "10.0.0.2", &second));
    assert_string_equal(first.name, "/dc/r1");
    assert_int_equal(first.number, second.number);
    assert_false(racks_find(&racks, "dn2.example", &second));
    assert_string_equal(second.name, DEFAULT_RACK);
    racks_free(&racks);
}

static void a_bad_racks_file_is_refused_with_its_line(struct trial *trial)
{
    const char *const cases[][2] = {
        {"a /r\nb\n", "line 2: expected a host and then its rack"},
        {"a /r extra", "line 1: expected a host"},
        {"a rack", "does not start with a slash"},
        {"a /r\n\nA /s", "line 3: \"a\" is already in /r"},
        {"a /\x1b[2J", "printable ASCII"},
        {trial_format(trial, "%s /r", trial_repeat(trial, "h", 256)), "at most 255 bytes"},
    };
    struct racks racks;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(racks_parse(&racks, bytes_of_string(cases[i][0]), &trial->err),
                         CAIRN_INVALID_ARGUMENT);
        assert_contains(trial->err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(three_replicas_go_to_the_writer_and_twice_to_another_rack, 20),
        PROPERTY(placement_takes_all_that_it_may_and_no_others, 300),
        PROPERTY(favoured_hosts_come_first_and_busy_or_avoided_ones_last, 10),
        PROPERTY(a_reader_gets_the_nearest_first_and_the_stale_last, 10),
        EXAMPLE(a_new_datanode_at_an_old_address_takes_its_place),
        EXAMPLE(only_a_few_datanodes_report_at_a_time),
        EXAMPLE(a_report_that_is_overtaken_removes_nothing),
        EXAMPLE(a_racks_file_may_be_typed_in_any_way),
        EXAMPLE(a_bad_racks_file_is_refused_with_its_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
