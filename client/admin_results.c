/* The results of the Admin service. */
#include "client/conversion.h"
#include "client/endpoint.h"
#include "client/wire.h"

static struct cairn_member convert_member(struct conversion *conversion, const Pb__Member *from)
{
    conversion->valid &= (unsigned)from->duty <= CAIRN_DUTY_SPARE;
    return (struct cairn_member){
        .id = convert_word(conversion, from->id),
        .address = convert_word(conversion, from->address),
        .peer_address = convert_word(conversion, from->peer_address),
        .http_address = convert_word(conversion, from->http_address),
        .duty = (enum cairn_duty)from->duty,
        .has_joined = from->has_joined,
        .votes = from->votes,
        .in_maintenance = from->in_maintenance,
        .replaces = convert_word(conversion, from->replaces),
        .is_in_touch = from->is_in_touch,
        .silent_ms = from->silent_ms,
        .lag_txids = from->lag_txids,
        .priority = from->priority,
        .known_format = from->known_format,
    };
}

static struct cairn_node_status convert_node_status(struct conversion *conversion,
                                                    const Pb__NodeStatus *from)
{
    struct cairn_member *members =
        arena_alloc(conversion->arena, from->n_members * sizeof *members);

    conversion->valid &= from->n_members >= 1 && from->n_members <= MAX_ENDPOINTS;
    for (size_t i = 0; i < from->n_members; i++)
        members[i] = convert_member(conversion, from->members[i]);
    return (struct cairn_node_status){
        .id = convert_word(conversion, from->id),
        .role = (enum cairn_role)from->role,
        .epoch = from->epoch,
        .active_id = convert_word(conversion, from->active_id),
        .cluster_id = convert_word(conversion, from->cluster_id),
        .members = members,
        .member_count = from->n_members,
        .applied_txid = from->applied_txid,
        .checkpoint_txid = from->checkpoint_txid,
        .first_log_txid = from->first_log_txid,
        .last_log_txid = from->last_log_txid,
        .has_controller = from->has_controller,
        .store_bytes = from->store_bytes,
        .image_bytes = from->image_bytes,
        .memory_bytes = from->memory_bytes,
        .disk_is_full = from->disk_is_full,
        .compared_txid = from->compared_txid,
        .in_dispute = from->in_dispute,
        .scrubs = from->scrubs,
        .has_evidence = from->has_evidence,
        .format = from->format,
        .is_read_only = from->is_read_only,
        .in_maintenance = from->in_maintenance,
        .version = convert_word(conversion, from->version),
    };
}
RESULT_TYPE(node_status, Pb__NodeStatus);

static struct cairn_digest convert_digest(struct conversion *conversion, const Pb__NodeDigest *from)
{
    (void)conversion;
    return (struct cairn_digest){.txid = from->txid,
                                 .digest = from->digest,
                                 .rows = from->rows,
                                 .damaged_files = from->damaged_files};
}
RESULT_TYPE(digest, Pb__NodeDigest);

typedef void cairn_failovers_fn(void *context, const struct cairn_error *err,
                                const struct cairn_failovers *failovers);

static struct cairn_failovers convert_failovers(struct conversion *conversion,
                                                const Pb__Failovers *from)
{
    struct cairn_failover *all = arena_alloc(conversion->arena, from->n_failovers * sizeof *all);

    for (size_t i = 0; i < from->n_failovers; i++) {
        const Pb__Failover *failover = from->failovers[i];

        all[i] = (struct cairn_failover){
            .epoch = failover->epoch,
            .time_ms = failover->time_ms,
            .from = convert_word(conversion, failover->from),
            .to = convert_word(conversion, failover->to),
            .cause = cause_text(failover->cause).name,
            .explanation = cause_text(failover->cause).words,
            .duration_ms = failover->duration_ms,
        };
    }
    return (struct cairn_failovers){all, from->n_failovers};
}
RESULT_TYPE(failovers, Pb__Failovers);

typedef void cairn_health_fn(void *context, const struct cairn_error *err,
                             const struct cairn_health *health);

static struct cairn_health convert_health(struct conversion *conversion, const Pb__NodeHealth *from)
{
    struct cairn_setting *settings =
        arena_alloc(conversion->arena, from->n_settings * sizeof *settings);
    const char **ids =
        (const char **)arena_alloc(conversion->arena, from->n_configured_nodes * sizeof *ids);
    char *failure = arena_alloc(conversion->arena, CAIRN_MESSAGE_SIZE);

    for (size_t i = 0; i < from->n_settings; i++)
        settings[i] = (struct cairn_setting){convert_word(conversion, from->settings[i]->name),
                                             from->settings[i]->fingerprint};
    for (size_t i = 0; i < from->n_configured_nodes; i++)
        ids[i] = convert_word(conversion, from->configured_nodes[i]);
    wire_copy_message(failure, CAIRN_MESSAGE_SIZE, from_pb(from->checkpoint_failure));
    return (struct cairn_health){
        .time_ms = from->time_ms,
        .disk_free_bytes = from->disk_free_bytes,
        .disk_total_bytes = from->disk_total_bytes,
        .is_stalled = from->is_stalled,
        .recent_syncs = from->recent_syncs,
        .sync_p99_us = from->sync_p99_us,
        .checkpoint_time_ms = from->checkpoint_time_ms,
        .checkpoint_is_overdue = from->checkpoint_is_overdue,
        .checkpoint_failure = failure,
        .certificate_expires_ms = from->certificate_expires_ms,
        .retention_ms = from->retention_ms,
        .retention_bytes = from->retention_bytes,
        .settings = settings,
        .setting_count = from->n_settings,
        .configured_nodes = ids,
        .configured_node_count = from->n_configured_nodes,
        .lacks_hadoop_address = from->lacks_hadoop_address,
    };
}
RESULT_TYPE(health, Pb__NodeHealth);

const struct cairn_member *cairn_find_member(const struct cairn_node_status *status, const char *id)
{
    for (size_t i = 0; i < status->member_count; i++)
        if (strcmp(status->members[i].id, id) == 0)
            return &status->members[i];
    return NULL;
}

const char *cairn_role_name(enum cairn_role role)
{
    switch (role) {
    case CAIRN_UNFORMATTED:
        return "unformatted";
    case CAIRN_REBUILDING:
        return "rebuilding";
    case CAIRN_STANDBY:
        return "standby";
    case CAIRN_CANDIDATE:
        return "candidate";
    case CAIRN_ACTIVE:
        return "active";
    case CAIRN_OBSERVER:
        return "observer";
    case CAIRN_SPARE:
        return "spare";
    case CAIRN_REMOVED:
        return "removed";
    }
    return "unknown";
}
