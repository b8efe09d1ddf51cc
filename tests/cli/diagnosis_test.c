/* What `cairn admin doctor` finds: one thing at a time goes wrong in a healthy cluster of three. */
#include <stdio.h>

#include "base/clock.h"
#include "tests/support/test.h"
#include "tools/cairn/admin/diagnosis.h"

#define NOW_MS ((uint64_t)1700000000000)
#define NODES 3

struct patient {
    struct cairn_member members[NODES];
    struct cairn_node_status statuses[NODES];
    struct cairn_setting settings[NODES];
    struct cairn_node_report nodes[NODES];
    struct cairn_subscription subscription;
    struct cairn_failover failovers[3];
    struct cairn_datanode_summary datanodes;
    char found[4096];
};

static void be_healthy(struct patient *patient)
{
    static const char *const ids[NODES] = {"n1", "n2", "n3"};

    *patient = (struct patient){.subscription = {.name = "a\nb", .heard_ms = NOW_MS}};
    patient->datanodes = (struct cairn_datanode_summary){
        .live = 3, .usage = {.capacity = 100 * MIB, .remaining = 10 * MIB}, .has_surveyed = true};
    for (size_t i = 0; i < NODES; i++) {
        patient->members[i] =
            (struct cairn_member){.id = ids[i], .votes = true, .is_in_touch = true};
        patient->statuses[i] =
            (struct cairn_node_status){.role = i == 0 ? CAIRN_ACTIVE : CAIRN_STANDBY,
                                       .members = patient->members,
                                       .member_count = NODES,
                                       .applied_txid = 1000000,
                                       .store_bytes = 1024 * MIB,
                                       .has_controller = true,
                                       .version = "1"};
        patient->settings[i] = (struct cairn_setting){"[failover] lease", 600};
        patient->nodes[i] =
            (struct cairn_node_report){.id = ids[i],
                                       .address = "host:1",
                                       .status = &patient->statuses[i],
                                       .health = {.time_ms = NOW_MS,
                                                  .disk_free_bytes = 6 * 1024 * MIB,
                                                  .disk_total_bytes = 100 * 1024 * MIB,
                                                  .recent_syncs = 1000,
                                                  .sync_p99_us = 65536,
                                                  .checkpoint_failure = "",
                                                  .certificate_expires_ms = NOW_MS + 31 * DAY_MS,
                                                  .retention_ms = 7 * DAY_MS,
                                                  .retention_bytes = 8 * 1024 * MIB,
                                                  .settings = &patient->settings[i],
                                                  .setting_count = 1,
                                                  .configured_nodes = ids,
                                                  .configured_node_count = NODES}};
        patient->failovers[i] =
            (struct cairn_failover){.cause = "exit", .time_ms = NOW_MS - i * DAY_MS};
    }
}

static void note(void *context, const struct finding *finding)
{
    struct patient *patient = context;
    size_t size = strlen(patient->found);

    assert_true(finding->advice[0] != '\0');
    snprintf(patient->found + size, sizeof patient->found - size, "%c %s %s: %s\n",
             "NWE"[finding->severity], finding -> check,
             finding -> node != NULL ? finding -> node : "-", finding->problem);
}

static void examine(struct patient *patient)
{
    diagnose(&(struct examination){
        &(struct cairn_report){patient->nodes, NODES},
        &(struct cairn_subscriptions){.subscriptions = &patient->subscription, .count = 1},
        &(struct cairn_failovers){patient->failovers, COUNT_OF(patient->failovers)},
        &patient->datanodes, patient, note});
}

/* There must be that one finding. It leaves the patient healthy again. */
static void assert_finds(struct patient *patient, const char *words)
{
    examine(patient);
    assert_contains(patient->found, words);
    assert_string_equal(strchr(patient->found, '\n'), "\n");
    be_healthy(patient);
}

#define assert_shows(change, words) ((change), assert_finds(&patient, words))

static void a_healthy_cluster_has_no_findings(void **state)
{
    struct patient patient;

    (void)state;
    be_healthy(&patient);
    examine(&patient);
    assert_string_equal(patient.found, "");
    for (size_t i = 0; i < NODES; i++)
        patient.nodes[i].health.lacks_hadoop_address = true;
    examine(&patient);
    assert_string_equal(patient.found, "");
}

static void each_fault_of_a_node_is_one_finding(void **state)
{
    struct patient patient;
    struct cairn_health *health = &patient.nodes[1].health;
    struct cairn_node_status *status = &patient.statuses[1];

    (void)state;
    be_healthy(&patient);
    assert_shows(health->disk_free_bytes = 4 * 1024 * MIB,
                 "W disk n2: its disk is filling, with 4.0G");
    assert_shows(status->store_bytes = 7 * 1024 * MIB, "W disk n2");
    assert_shows(status->disk_is_full = true, "E disk n2: its disk is full");
    assert_shows(health->sync_p99_us = 262144, "W syncs n2: its syncs are slow");
    assert_shows(health->is_stalled = true, "E syncs n2");
    assert_shows(health->checkpoint_is_overdue = true, "W checkpoint n2");
    assert_shows(status->in_dispute = true, "E divergence n2");
    assert_shows(status->has_evidence = true, "W damage n2");
    assert_shows(health->certificate_expires_ms -= 2 * DAY_MS, "W certificate n2");
    assert_shows(health->certificate_expires_ms = NOW_MS - 1, "E certificate n2");
    assert_shows(status->has_controller = false, "W controller n2");
    assert_shows(health->lacks_hadoop_address = true, "W hadoop n2: unlike n1 it has no");
    assert_shows(status->applied_txid = 1, "W lag n2: it lags, and is at txid 1 of 1000000");
    assert_shows(patient.members[1].is_in_touch = false, "E lag n2");
    assert_shows(status->role = CAIRN_REBUILDING, "W lag n2");
    assert_shows(patient.settings[1].fingerprint++,
                 "n2: it runs with another [failover] lease than n1");
    assert_shows(health->configured_node_count = 2, "N configuration n2");
    assert_shows(status->version = "2", "N version n2");
    assert_shows(health->time_ms -= 60000, "W clock n2: its clock is 60 s from that of n1");
    assert_shows(patient.members[1].in_maintenance = true, "N maintenance n2");
    assert_shows(patient.nodes[1].error.code = CAIRN_UNAVAILABLE, "E unreachable n2");
}

static void each_fault_of_the_cluster_is_one_finding(void **state)
{
    struct patient patient;

    (void)state;
    be_healthy(&patient);
    assert_shows(patient.statuses[0].role = CAIRN_STANDBY, "E active -: there is no active");
    assert_shows(patient.members[2].duty = CAIRN_DUTY_OBSERVER, "W voters -: there are 2 voters");
    assert_shows(patient.statuses[0].is_read_only = true, "N read-only");
    assert_shows(patient.subscription.heard_ms -= DAY_MS, "subscription \"a\\x0ab\" is stuck");
    assert_shows(patient.subscription.lag_bytes = 5 * 1024 * MIB, "it holds 5.0G of log");
    assert_shows(patient.subscription.expired = true, "has expired");
    patient.failovers[1] = (struct cairn_failover){.cause = "deposed", .time_ms = NOW_MS};
    assert_shows(patient.failovers[2].time_ms = NOW_MS, "W failovers -: there have been 3");
}

static void each_fault_of_the_datanodes_is_one_finding(void **state)
{
    struct patient patient;
    struct cairn_datanode_summary *summary = &patient.datanodes;

    (void)state;
    be_healthy(&patient);
    assert_shows(summary->dead = 1, "W datanodes -: 1 of 4 DataNodes are dead");
    assert_shows(summary->failed_volumes = 2, "W datanodes -: 2 of the DataNodes' volumes");
    assert_shows(summary->usage.remaining = 9 * MIB, "W capacity -: the DataNodes are filling");
    assert_shows(summary->decommissioning = 1, "N decommissioning");
    assert_shows(summary->unknown_replicas = 7, "W unknown-replicas -: DataNodes hold 7");
    assert_shows(summary->has_surveyed = false, "N blocks -: the active has not yet looked");
    assert_shows(*summary = (struct cairn_datanode_summary){0}, "W blocks -: no DataNode has");
    assert_shows(summary->troubles.missing = 2, "E blocks -: 2 blocks are missing");
    assert_shows(summary->troubles.under_replicated = 3, "W blocks -: 3 blocks are under-");
    assert_shows(summary->troubles.corrupt = 4, "W blocks -: 4 blocks have a corrupt replica");
    assert_shows(summary->troubles.misplaced = 5, "W blocks -: 5 blocks lie in one rack");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_cluster_has_no_findings),
        cmocka_unit_test(each_fault_of_a_node_is_one_finding),
        cmocka_unit_test(each_fault_of_the_cluster_is_one_finding),
        cmocka_unit_test(each_fault_of_the_datanodes_is_one_finding),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
