/* /metrics. Labels hold only our own words and the ids of nodes: never a user's or a file's name.
 */
#include "server/http/exposition.h"
#include "server/http/figures.h"

#define GAUGE(name, value, help) put_gauge(out, name, (double)(value), help)
#define COUNTER(name, value, help) put_counter(out, name, (double)(value), help)

/* For "%.*s". */
#define ID_OF(message) (int)(message)->id.len, (const char *)(message)->id.data

static double seconds(uint64_t ms)
{
    return (double)ms / 1000;
}

static void write_role(FILE *out, const Pb__NodeStatus *status)
{
    static const char *const names[] = {
        [PB__ROLE__UNFORMATTED] = "unformatted",
        [PB__ROLE__REBUILDING] = "rebuilding",
        [PB__ROLE__STANDBY] = "standby",
        [PB__ROLE__CANDIDATE] = "candidate",
        [PB__ROLE__ACTIVE] = "active",
        [PB__ROLE__OBSERVER] = "observer",
        [PB__ROLE__SPARE] = "spare",
        [PB__ROLE__REMOVED] = "removed",
    };
    struct family roles = family_begin(out, "role", "gauge", "1 for the node's role, else 0.");

    for (size_t role = PB__ROLE__UNFORMATTED; role < COUNT_OF(names); role++)
        family_add(roles, status->role == role, "role=\"%s\"", names[role]);
}

static void write_node(FILE *out, const struct figures *figures)
{
    const Pb__NodeStatus *status = figures->status;

    write_role(out, status);
    GAUGE("start_timestamp_seconds", seconds(figures->started_ms), "When the node started.");
    GAUGE("memory_bytes", status->memory_bytes, "Resident memory, without the page cache.");
    GAUGE("epoch", status->epoch, "The newest epoch that the node knows of.");
    GAUGE("applied_txid", status->applied_txid, "The last edit that is committed and applied.");
    GAUGE("controller_connected", status->has_controller, "Its failover controller is connected.");
    GAUGE("maintenance", status->in_maintenance, "The node is in maintenance.");
    GAUGE("read_only", status->is_read_only, "The namespace is frozen.");
    GAUGE("in_dispute", status->in_dispute, "Its namespace differs from another node's.");
    GAUGE("repaired", status->has_evidence, "It has repaired damage, and keeps the bad files.");
    COUNTER("scrubs_total", status->scrubs, "Scrubs that have finished.");
}

static double member_votes(const Pb__Member *member)
{
    return member->votes;
}

static double member_is_in_touch(const Pb__Member *member)
{
    return member->is_in_touch;
}

static double member_is_in_maintenance(const Pb__Member *member)
{
    return member->in_maintenance;
}

static double member_lag(const Pb__Member *member)
{
    return (double)member->lag_txids;
}

static double member_silence(const Pb__Member *member)
{
    return seconds(member->silent_ms);
}

/* The others know these only from the active, and would repeat them. */
static void write_members(FILE *out, const Pb__NodeStatus *status)
{
    static const struct {
        const char *name;
        double (*read)(const Pb__Member *member);
        const char *help;
    } gauges[] = {
        {"member_votes", member_votes, "The member has a vote."},
        {"member_in_touch", member_is_in_touch, "The member answers the active."},
        {"member_maintenance", member_is_in_maintenance, "The member is in maintenance."},
        {"member_lag_txids", member_lag, "Committed edits that the member has not synced."},
        {"member_silence_seconds", member_silence, "Since the member last answered."},
    };
    size_t voters = 0;

    for (size_t i = 0; i < status->n_members; i++)
        voters += status->members[i]->votes;
    GAUGE("members", status->n_members, "Members of the cluster.");
    GAUGE("voters", voters, "Members that have a vote.");
    for (size_t g = 0; status->role == PB__ROLE__ACTIVE && g < COUNT_OF(gauges); g++) {
        struct family family = family_begin(out, gauges[g].name, "gauge", gauges[g].help);
        for (size_t i = 0; i < status->n_members; i++)
            family_add(family, gauges[g].read(status->members[i]), "member=\"%.*s\"",
                       ID_OF(status->members[i]));
    }
}

static void write_failovers(FILE *out, const Pb__Failovers *history)
{
    const ProtobufCEnumDescriptor *causes = &pb__failover__cause__descriptor;
    struct family family = family_begin(out, "failovers", "gauge",
                                        "Elections in the last 256 epochs, by their cause.");

    for (unsigned c = 0; c < causes->n_values; c++) {
        Pb__Failover__Cause cause = (Pb__Failover__Cause)causes->values[c].value;
        unsigned count = 0;
        for (size_t i = 0; i < history->n_failovers; i++)
            count += history->failovers[i]->cause == cause;
        family_add(family, count, "cause=\"%s\"", cause_text(cause).name);
    }
    if (history->n_failovers == 0)
        return;
    const Pb__Failover *last = history->failovers[history->n_failovers - 1];
    GAUGE("last_failover_timestamp_seconds", seconds(last->time_ms), "Of the last election.");
    GAUGE("last_failover_duration_seconds", seconds(last->duration_ms),
          "From the last sign of the old active to that election.");
}

static void write_requests(FILE *out, const struct meter *meter)
{
    struct family results =
        family_begin(out, "requests_total", "counter", "Requests that have been answered.");

    for (size_t i = 0; i < method_count; i++)
        for (int code = 0; code < METER_CODES; code++)
            if (meter->operations[i].results[code] > 0)
                family_add(results, (double)meter->operations[i].results[code],
                           "operation=\"%s\",code=\"%s\"", operation_label(i),
                           code_name((enum cairn_code)code));

    struct family durations = family_begin(out, "request_duration_seconds", "histogram",
                                           "From a request's arrival to its reply.");
    for (size_t i = 0; i < method_count; i++)
        if (meter->operations[i].latencies.count > 0)
            family_add_timings(durations, &meter->operations[i].latencies, "operation",
                               operation_label(i));
}

static void write_queues(FILE *out, const struct meter *meter)
{
    struct family overloads = family_begin(out, "overloads_total", "counter",
                                           "Requests that were told to come back later.");

    for (size_t i = 0; i < OVERLOAD_COUNT; i++)
        family_add(overloads, (double)meter->overloads[i], "limit=\"%s\"", overload_names[i]);
    GAUGE("connections", meter->connections, "Open streams, and calls in progress.");
    GAUGE("sessions", meter->sessions, "The cluster's sessions, on the active.");
    GAUGE("queued_requests", meter->queued_requests, "Requests that have not started.");
    GAUGE("held_replies", meter->held_replies, "Replies to writes that await their commit.");
    GAUGE("in_flight_bytes", meter->bytes_in_flight, "Of queued requests and held replies.");
    COUNTER("lent_reads_total", meter->lent_reads, "Reads that ran beside the main thread.");
    COUNTER("audit_records_total", meter->audit_records, "Records written to the audit log.");
    COUNTER("audit_records_lost_total", meter->audit_records_lost, "Records that found no room.");
    GAUGE("audit_backlog_bytes", meter->audit_backlog_bytes, "Records that are yet to be written.");
    GAUGE("audit_failing", meter->audit_is_failing, "The audit log cannot be written.");
}

static void write_disk(FILE *out, const struct figures *figures)
{
    const struct vitals *vitals = &figures->vitals;

    family_add_timings(
        family_begin(out, "log_sync_duration_seconds", "histogram", "Syncs of the edit log."),
        &vitals->syncs, NULL, NULL);
    GAUGE("disk_stalled", vitals->is_stalled, "A sync or a flush hangs.");
    GAUGE("disk_full", figures->status->disk_is_full, "The node has no room for more edits.");
    GAUGE("store_bytes", figures->status->store_bytes, "What the store takes on the disk.");
    if (vitals->disk.total_bytes == UINT64_MAX)
        return;
    GAUGE("disk_free_bytes", vitals->disk.free_bytes, "Free on the data directory's disk.");
    GAUGE("disk_size_bytes", vitals->disk.total_bytes, "The size of that disk.");
}

static void write_checkpoints(FILE *out, const struct figures *figures)
{
    const struct vitals *vitals = &figures->vitals;
    uint64_t time_ms = vitals->checkpoint_time_ms;

    GAUGE("checkpoint_txid", figures->status->checkpoint_txid, "Of the newest image; else 0.");
    GAUGE("checkpoint_size_bytes", figures->status->image_bytes, "Of the newest image; else 0.");
    GAUGE("checkpoint_backlog_bytes", vitals->unimaged_bytes, "Log since the newest image.");
    GAUGE("checkpoint_overdue", vitals->checkpoint_is_overdue, "An image is failing or long due.");
    COUNTER("checkpoint_failures_total", figures->checkpoint_failures, "Images that failed.");
    if (time_ms != 0)
        GAUGE("checkpoint_age_seconds", seconds(figures->now_ms - MIN(figures->now_ms, time_ms)),
              "Of the newest image.");
}

static void write_namespace(FILE *out, const struct totals *totals)
{
    GAUGE("namespace_files", totals->files, "Files and symlinks.");
    GAUGE("namespace_directories", totals->directories, "Directories, with the root.");
    GAUGE("namespace_bytes", totals->bytes, "The sum of the files' lengths.");
    GAUGE("namespace_snapshots", totals->snapshots, "Snapshots.");
}

static void write_datanodes(FILE *out, const Pb__DatanodeSummary *summary)
{
    struct family counts = family_begin(
        out, "datanodes", "gauge", "DataNodes. One that is decommissioning is live or dead too.");

    family_add(counts, summary->live, "state=\"live\"");
    family_add(counts, summary->dead, "state=\"dead\"");
    family_add(counts, summary->decommissioning, "state=\"decommissioning\"");
    family_add(counts, summary->decommissioned, "state=\"decommissioned\"");
    GAUGE("datanode_failed_volumes", summary->failed_volumes, "On live DataNodes.");
    GAUGE("datanode_capacity_bytes", summary->usage->capacity, "Of live DataNodes in service.");
    GAUGE("datanode_used_bytes", summary->usage->used, "By replicas, on those.");
    GAUGE("datanode_free_bytes", summary->usage->remaining, "Left for replicas, on those.");
    GAUGE("replicas", summary->replicas, "That live DataNodes have reported.");
    GAUGE("unknown_replicas", summary->unknown_replicas, "Kept until an operator agrees.");
    GAUGE("pending_deletions", summary->pending_deletions, "Of replicas, awaiting a heartbeat.");
}

static void write_blocks(FILE *out, const struct figures *figures)
{
    static const char *const names[TROUBLE_COUNT] = {
        [TROUBLE_MISSING] = "missing",
        [TROUBLE_MISSING_UNREPLICATED] = "missing_unreplicated",
        [TROUBLE_CORRUPT] = "corrupt",
        [TROUBLE_UNDER_REPLICATED] = "under_replicated",
        [TROUBLE_ENDANGERED] = "endangered",
        [TROUBLE_MISPLACED] = "misplaced",
        [TROUBLE_OVER_REPLICATED] = "over_replicated",
    };
    const struct healer_figures *healing = &figures->healing;

    GAUGE("blocks", figures->blocks, "Blocks, with those that only snapshots or undelete hold.");
    GAUGE("block_copies", healing->transfers, "Copies of replicas that are under way.");
    COUNTER("block_copies_total", healing->copies_asked, "Copies that the node has asked for.");
    COUNTER("block_copies_lost_total", healing->copies_lost, "Of those, the ones that never came.");
    COUNTER("surplus_replicas_total", healing->deletions, "Corrupt and excess replicas deleted.");
    if (!healing->has_surveyed)
        return;
    struct family family = family_begin(out, "troubled_blocks", "gauge",
                                        "Blocks by what is wrong. One may count in several.");
    for (size_t i = 0; i < TROUBLE_COUNT; i++)
        family_add(family, (double)healing->troubles.of[i], "trouble=\"%s\"", names[i]);
}

static void write_subscriptions(FILE *out, const struct subscription_figures *worst,
                                const struct config *config)
{
    struct family counts = family_begin(out, "subscriptions", "gauge", "Subscriptions, by state.");

    family_add(counts, (double)worst->live, "state=\"live\"");
    family_add(counts, (double)worst->expired, "state=\"expired\"");
    GAUGE("subscription_lag_txids", worst->lag_txids, "Of the live one that is furthest behind.");
    GAUGE("subscription_lag_bytes", worst->lag_bytes, "Log that is kept for live ones.");
    GAUGE("subscription_silence_seconds", seconds(worst->silent_ms),
          "Of the live one whose reader has been silent for longest.");
    GAUGE("subscription_retention_bytes", config->retention_bytes, "The lag at which one expires.");
    GAUGE("subscription_retention_seconds", seconds(config->retention_ms),
          "The silence after which one expires.");
}

static void write_certificates(FILE *out, struct tls *tls)
{
    struct tls_expiry expiry = tls_expiry(tls);
    struct family family = family_begin(out, "certificate_expiry_timestamp_seconds", "gauge",
                                        "When the node's certificate expires, and its CA's.");

    family_add(family, seconds(expiry.certificate_ms), "certificate=\"node\"");
    family_add(family, seconds(expiry.ca_ms), "certificate=\"ca\"");
}

/* A node that cannot serve still answers, so that an alert can tell it from one that is down. */
int metrics_write(struct visit *visit, struct cairn_error *err)
{
    const struct figures *figures;
    bool is_serving = figures_take(visit, &figures, err) == 0;
    FILE *out = visit->body;

    visit->type = EXPOSITION_TYPE;
    family_add(family_begin(out, "info", "gauge", "The node's names and version."), 1,
               "cluster=\"%s\",node=\"%s\",version=\"" CAIRN_VERSION "\"", visit->config->name,
               visit->self->id);
    GAUGE("ready", is_serving && probe_objection(figures->status) == NULL, "What /readyz says.");
    if (visit->tls != NULL)
        write_certificates(out, visit->tls);
    if (!is_serving)
        return 0;
    write_node(out, figures);
    write_members(out, figures->status);
    write_failovers(out, &figures->failovers);
    write_requests(out, &figures->meter);
    write_queues(out, &figures->meter);
    write_disk(out, figures);
    write_checkpoints(out, figures);
    write_namespace(out, &figures->totals);
    write_datanodes(out, figures->datanodes);
    write_blocks(out, figures);
    write_subscriptions(out, &figures->subscriptions, visit->config);
    return 0;
}
