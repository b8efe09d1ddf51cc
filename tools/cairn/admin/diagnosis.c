#include "tools/cairn/admin/diagnosis.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/check.h"
#include "base/clock.h"
#include "base/text.h"
#include "tools/cairn/admin/cluster_report.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/common/output.h"

#define LEAST_FREE_PERCENT 5
#define LEAST_DATANODE_FREE_PERCENT 10
#define SLOW_SYNC_US 131072
#define ENOUGH_SYNCS 5
#define LAGGING_TXIDS 131072
#define CERTIFICATE_NOTICE_MS (30 * DAY_MS)
#define CLOCK_TOLERANCE_MS 10000
#define MANY_FAILOVERS 3

struct visit {
    const struct examination *examination;
    const struct cairn_node_report *active; /* May be NULL. */
    const struct cairn_node_report *first;  /* The active, or any that gave its health, or NULL. */
    const char *node;
};

PRINTF_LIKE(5, 6)
static void find(const struct visit *visit, enum severity severity, const char *check,
                 const char *advice, const char *format, ...)
{
    char problem[2 * CAIRN_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    visit->examination->on_finding(
        visit->examination->context,
        &(struct finding){severity, check, visit->node, problem, advice});
}

/* A node by itself */

static void check_disk(const struct visit *visit, const struct cairn_node_report *node)
{
    const struct cairn_health *health = &node->health;
    /* A repair builds a second store, and a checkpoint a third image. */
    uint64_t needed = MAX(health->disk_total_bytes / 100 * LEAST_FREE_PERCENT,
                          node->status->store_bytes + node->status->image_bytes);

    if (node->status->disk_is_full || health->disk_free_bytes < needed)
        find(visit, node->status->disk_is_full ? SEVERITY_ERROR : SEVERITY_WARNING, "disk",
             "make room under its data_dir; a subscription that lags holds log there",
             "its disk is %s, with %s free of %s", node->status->disk_is_full ? "full" : "filling",
             output_size(health->disk_free_bytes, true).text,
             output_size(health->disk_total_bytes, true).text);
    if (health->is_stalled)
        find(visit, SEVERITY_ERROR, "syncs",
             "see the kernel's log, and replace the disk or the node",
             "a write to its disk has hung for over 5 s");
    else if (health->recent_syncs >= ENOUGH_SYNCS && health->sync_p99_us >= SLOW_SYNC_US)
        find(visit, SEVERITY_WARNING, "syncs", "give its data_dir an SSD that nothing else uses",
             "its syncs are slow: 1 in 100 takes over %" PRIu64 " ms", health->sync_p99_us / 2000);
}

static void check_data(const struct visit *visit, const struct cairn_node_report *node)
{
    const struct cairn_health *health = &node->health;

    if (health->checkpoint_is_overdue)
        find(visit, SEVERITY_WARNING, "checkpoint",
             "run `cairn admin checkpoint`, which says what is wrong; until one succeeds its log "
             "grows",
             "its checkpoint is overdue; the last was %s%s%s",
             health->checkpoint_time_ms != 0
                 ? timestamp_format(health->checkpoint_time_ms, false).text
                 : "never",
             health->checkpoint_failure[0] != '\0' ? ", and then: " : "",
             health->checkpoint_failure);
    if (node->status->in_dispute)
        find(visit, SEVERITY_ERROR, "divergence",
             "start any node that is down, so that a majority can decide; see docs/repair.md",
             "its namespace differs from another node's");
    if (node->status->has_evidence)
        find(visit, SEVERITY_WARNING, "damage",
             "check its disk and memory, and then delete damaged/ in its data_dir",
             "it has found damage in its files, and repaired it");
}

static void check_certificate(const struct visit *visit, const struct cairn_health *health)
{
    uint64_t expires_ms = health->certificate_expires_ms;

    if (expires_ms != 0 && expires_ms < health->time_ms + CERTIFICATE_NOTICE_MS)
        find(visit, expires_ms < health->time_ms + DAY_MS ? SEVERITY_ERROR : SEVERITY_WARNING,
             "certificate",
             "put new files in their place, as docs/security.md says; no restart is needed",
             "its certificate or its CA's expires at %s", timestamp_format(expires_ms, false).text);
}

/* A node beside the others */

static bool lists_node(const struct cairn_health *health, const char *id)
{
    for (size_t i = 0; i < health->configured_node_count; i++)
        if (strcmp(health->configured_nodes[i], id) == 0)
            return true;
    return false;
}

static void check_configuration(const struct visit *visit, const struct cairn_node_report *node)
{
    const struct cairn_report *cluster = visit->examination->cluster;
    const struct cairn_health *own = &node->health;
    const struct cairn_health *other = &visit->first->health;

    for (size_t i = 0; i < own->setting_count; i++)
        for (size_t j = 0; j < other->setting_count; j++)
            if (strcmp(own->settings[i].name, other->settings[j].name) == 0 &&
                own->settings[i].fingerprint != other->settings[j].fingerprint)
                find(visit, SEVERITY_WARNING, "configuration",
                     "put the same file on every host, and restart the nodes one at a time",
                     "it runs with another %s than %s", own->settings[i].name, visit->first->id);
    for (size_t i = 0; i < cluster->count; i++)
        if (!lists_node(own, cluster->nodes[i].id))
            find(visit, SEVERITY_NOTE, "configuration",
                 "put the current file on its host before its next restart, and on clients'",
                 "it started with a file that lacks the member %s", cluster->nodes[i].id);
    if (strcmp(node->status->version, visit->first->status->version) != 0)
        find(visit, SEVERITY_NOTE, "version", "finish the upgrade",
             "it runs version %s, and %s runs %s", node->status->version, visit->first->id,
             visit->first->status->version);

    uint64_t apart_ms = MAX(own->time_ms, other->time_ms) - MIN(own->time_ms, other->time_ms);
    if (apart_ms >= CLOCK_TOLERANCE_MS)
        find(visit, SEVERITY_WARNING, "clock",
             "run NTP on every host; the active's clock stamps files and ends sessions",
             "its clock is %" PRIu64 " s from that of %s", apart_ms / 1000, visit->first->id);
}

static size_t count_voters(const struct cairn_node_status *status)
{
    size_t count = 0;

    for (size_t i = 0; i < status->member_count; i++)
        count += status->members[i].duty == CAIRN_DUTY_VOTER;
    return count;
}

static void check_standing(const struct visit *visit, const struct cairn_node_report *node,
                           const struct cairn_member *member)
{
    if (!member->is_in_touch)
        find(visit, SEVERITY_ERROR, "lag",
             "see the logs of both, and check the network between their peer addresses",
             "it is running, but has not answered the active for %" PRIu64 " s",
             member->silent_ms / 1000);
    else if (node->status->role == CAIRN_REBUILDING)
        find(visit, SEVERITY_WARNING, "lag", "wait for it before you stop another node",
             "it is still copying the namespace");
    else if (MAX(member->lag_txids, visit->active->status->applied_txid -
                                        MIN(visit->active->status->applied_txid,
                                            node->status->applied_txid)) >= LAGGING_TXIDS)
        find(visit, SEVERITY_WARNING, "lag", "check its disk, its CPU and its network",
             "it lags, and is at txid %" PRIu64 " of %" PRIu64, node->status->applied_txid,
             visit->active->status->applied_txid);
}

static void check_hadoop_address(const struct visit *visit, const struct cairn_node_report *node)
{
    const struct cairn_report *cluster = visit->examination->cluster;

    for (size_t i = 0; node->health.lacks_hadoop_address && i < cluster->count; i++) {
        const struct cairn_node_report *other = &cluster->nodes[i];

        if (other->error.code != CAIRN_OK || other->health.lacks_hadoop_address)
            continue;
        find(visit, SEVERITY_WARNING, "hadoop",
             "give it one and restart it, and hand out `cairn admin hadoop-config` again",
             "unlike %s it has no hadoop_address, so Hadoop would stop if it became the active",
             other->id);
        return;
    }
}

static void examine_node(const struct visit *visit, const struct cairn_node_report *node)
{
    const struct cairn_member *member =
        visit->first != NULL ? cairn_find_member(visit->first->status, node->id) : NULL;
    bool in_maintenance = member != NULL && member->in_maintenance;

    if (in_maintenance)
        find(visit, SEVERITY_NOTE, "maintenance", "end it with `cairn admin maintenance off ID`",
             "it is in maintenance");
    if (node->error.code != CAIRN_OK) {
        find(visit, in_maintenance ? SEVERITY_WARNING : SEVERITY_ERROR, "unreachable",
             "start its server, or see `cairn admin member replace`", "at %s: %s", node->address,
             node->error.message);
        return;
    }
    if (member != NULL && member->duty == CAIRN_DUTY_VOTER &&
        count_voters(visit->first->status) > 1 && !node->status->has_controller)
        find(visit, SEVERITY_WARNING, "controller", "start `cairn controller` on its host",
             "its controller is not running, so it would not take over");
    if (member != NULL && member->duty == CAIRN_DUTY_VOTER)
        check_hadoop_address(visit, node);
    if (member != NULL && visit->active != NULL)
        check_standing(visit, node, member);
    check_disk(visit, node);
    check_data(visit, node);
    check_certificate(visit, &node->health);
    check_configuration(visit, node);
}

/* The cluster */

static void check_shape(const struct visit *visit, const struct cairn_node_status *status)
{
    size_t voters = count_voters(status);

    if (voters == 1)
        find(visit, SEVERITY_NOTE, "voters", "add two with `cairn admin member add`",
             "there is one voter, so the service stops whenever it does");
    if (voters % 2 == 0)
        find(visit, SEVERITY_WARNING, "voters", "add a voter, or remove one",
             "there are %zu voters, which outlast no more failures than %zu would", voters,
             voters - 1);
    if (status->is_read_only)
        find(visit, SEVERITY_NOTE, "read-only", "end that with `cairn admin read-only off`",
             "the namespace is read-only");
}

static void check_subscription(const struct visit *visit,
                               const struct cairn_subscription *subscription)
{
    static const char advice[] =
        "start its reader, or drop it with `cairn admin subscription drop`";
    const struct cairn_health *health = &visit->first->health;
    uint64_t silent_ms = health->time_ms - MIN(health->time_ms, subscription->heard_ms);

    if (subscription->expired)
        find(visit, SEVERITY_WARNING, "subscription", advice,
             "the subscription %s has expired, and its reader has missed changes",
             QUOTED_STRING(subscription->name));
    else if (silent_ms >= MIN(HOUR_MS, health->retention_ms / 2) ||
             subscription->lag_bytes >= health->retention_bytes / 2)
        find(visit, SEVERITY_WARNING, "subscription", advice,
             "the subscription %s is stuck: it holds %s of log, and was last heard from at %s",
             QUOTED_STRING(subscription->name), output_size(subscription->lag_bytes, true).text,
             timestamp_format(subscription->heard_ms, false).text);
}

static void check_history(const struct visit *visit, const struct cairn_failovers *history)
{
    static const char *const unplanned[] = {"silence", "exit",         "fault",    "no_majority",
                                            "deposed", "stalled_disk", "full_disk"};
    size_t count = 0;

    for (size_t i = 0; i < history->count; i++)
        for (size_t j = 0; j < COUNT_OF(unplanned); j++)
            count += strcmp(history->failovers[i].cause, unplanned[j]) == 0 &&
                     history->failovers[i].time_ms + HOUR_MS >= visit->first->health.time_ms;
    if (count >= MANY_FAILOVERS)
        find(visit, SEVERITY_WARNING, "failovers", "`cairn admin history` gives their causes",
             "there have been %zu unplanned failovers in the last hour", count);
}

static void check_datanodes(const struct visit *visit, const struct cairn_datanode_summary *summary)
{
    const struct cairn_disk_usage *usage = &summary->usage;

    if (summary->dead > 0)
        find(visit, SEVERITY_WARNING, "datanodes",
             "`cairn admin datanodes` names them; start them, or decommission them",
             "%u of %u DataNodes are dead", summary->dead, summary->dead + summary->live);
    if (summary->failed_volumes > 0)
        find(visit, SEVERITY_WARNING, "datanodes",
             "`cairn admin datanodes` shows where; replace the disks",
             "%u of the DataNodes' volumes have failed", summary->failed_volumes);
    if (usage->remaining < usage->capacity / 100 * LEAST_DATANODE_FREE_PERCENT)
        find(visit, SEVERITY_WARNING, "capacity", "add DataNodes, or delete files and snapshots",
             "the DataNodes are filling, with %s free of %s",
             output_size(usage->remaining, true).text, output_size(usage->capacity, true).text);
    if (summary->decommissioning > 0)
        find(visit, SEVERITY_NOTE, "decommissioning",
             "keep them running until `cairn admin datanodes` calls them decommissioned",
             "%u DataNodes are being decommissioned", summary->decommissioning);
    if (summary->unknown_replicas > 0 && !summary->deletion_is_agreed)
        find(visit, SEVERITY_WARNING, "unknown-replicas",
             "if this is the namespace to keep, see `cairn admin datanodes delete-unknown`",
             "DataNodes hold %" PRIu64 " replicas that the namespace cannot account for",
             summary->unknown_replicas);
}

static void check_blocks(const struct visit *visit, const struct cairn_datanode_summary *summary)
{
    static const char advice[] =
        "they are mended if DataNodes have room; if not, `cairn admin fsck` names their files";
    const struct cairn_block_troubles *troubles = &summary->troubles;

    if (!summary->has_surveyed && summary->live == 0)
        find(visit, SEVERITY_WARNING, "blocks",
             "start them, with the settings from `cairn admin hadoop-config`",
             "no DataNode has registered since the active started");
    else if (!summary->has_surveyed)
        find(visit, SEVERITY_NOTE, "blocks", "try again once the DataNodes have reported",
             "the active has not yet looked at every block");
    if (troubles->missing > 0)
        find(visit, SEVERITY_ERROR, "blocks",
             "start any DataNode that is dead; `cairn admin fsck` names their files",
             "%" PRIu64 " blocks are missing", troubles->missing);
    if (troubles->under_replicated > 0)
        find(visit, SEVERITY_WARNING, "blocks", advice,
             "%" PRIu64 " blocks are under-replicated, and %" PRIu64 " of them endangered",
             troubles->under_replicated, troubles->endangered);
    if (troubles->corrupt > 0)
        find(visit, SEVERITY_WARNING, "blocks", advice, "%" PRIu64 " blocks have a corrupt replica",
             troubles->corrupt);
    if (troubles->misplaced > 0)
        find(visit, SEVERITY_WARNING, "blocks", advice, "%" PRIu64 " blocks lie in one rack only",
             troubles->misplaced);
}

void diagnose(const struct examination *examination)
{
    const struct cairn_report *cluster = examination->cluster;
    const struct cairn_subscriptions *subscriptions = examination->subscriptions;
    struct visit visit = {examination, .active = cluster_find_active(cluster)};
    struct cairn_error why;

    for (size_t i = 0; i < cluster->count; i++)
        if (cluster->nodes[i].error.code == CAIRN_OK &&
            (visit.first == NULL || &cluster->nodes[i] == visit.active))
            visit.first = &cluster->nodes[i];
    if (visit.active == NULL && cluster_explain_no_active(cluster, &why) != 0)
        find(&visit, SEVERITY_ERROR, "active",
             "start the nodes and their controllers; if most are gone for good, see docs/repair.md",
             "%s", why.message);
    if (visit.first != NULL) {
        check_shape(&visit, visit.first->status);
        for (size_t i = 0; subscriptions != NULL && i < subscriptions->count; i++)
            check_subscription(&visit, &subscriptions->subscriptions[i]);
        if (examination->history != NULL)
            check_history(&visit, examination->history);
    }
    if (examination->datanodes != NULL) {
        check_datanodes(&visit, examination->datanodes);
        check_blocks(&visit, examination->datanodes);
    }
    for (size_t i = 0; i < cluster->count; i++) {
        visit.node = cluster->nodes[i].id;
        examine_node(&visit, &cluster->nodes[i]);
    }
}
