/* What a node says of itself and of its cluster. */
#include "proto/message.h"
#include "server/io/evidence.h"
#include "server/io/memory.h"
#include "server/node/failovers.h"
#include "server/node/vitals.h"
#include "server/operations/ids.h"
#include "server/service/admin.h"

static Pb__Role role_of(const struct node *node)
{
    const struct replica *replica = &node->replica;
    const struct member *self = &replica_membership(replica)->members[node->self];

    if (!node_is_formatted(node))
        return PB__ROLE__UNFORMATTED;
    if (node_read_readiness(node) == READY)
        return PB__ROLE__ACTIVE;
    if (replica->role != ROLE_STANDBY)
        return PB__ROLE__CANDIDATE;
    if (replica_is_dismissed(replica))
        return PB__ROLE__REMOVED;
    if (node->transfer.phase != TRANSFER_IDLE ||
        uuid_compare(self->directory_id, replica->setup.directory_id) != 0)
        return PB__ROLE__REBUILDING;
    if (self->duty != DUTY_VOTER)
        return self->duty == DUTY_OBSERVER ? PB__ROLE__OBSERVER : PB__ROLE__SPARE;
    return replica_counts(replica, node->self) ? PB__ROLE__STANDBY : PB__ROLE__REBUILDING;
}

static Pb__Member *describe_member(const struct node *node, const struct membership *membership,
                                   int seat, struct arena *arena)
{
    const struct member *member = &membership->members[seat];
    struct standing standing = replica_standing(&node->replica, seat);
    Peer__Seat place = roster_describe(node->roster, seat);
    Pb__Member *described = ARENA_NEW(arena, Pb__Member);

    pb__member__init(described);
    described->id = place.id;
    described->address = place.client_address;
    described->peer_address = place.peer_address;
    described->http_address = place.http_address;
    described->duty = (Pb__Duty)member->duty;
    described->has_joined = membership_has_joined(membership, seat);
    described->votes = membership_votes(membership, seat);
    described->in_maintenance = member->in_maintenance;
    FOR_EACH_SEAT (member->replaces, replaced)
        described->replaces = string_to_pb(roster_id(node->roster, replaced));
    described->is_in_touch = standing.is_in_touch;
    described->silent_ms = standing.silent_ms;
    described->lag_txids = standing.lag_txids;
    described->priority = standing.priority;
    described->known_format = standing.known_format;
    return described;
}

static void list_members(const struct node *node, struct arena *arena, Pb__NodeStatus *status)
{
    struct membership membership = *replica_membership(&node->replica);

    if (membership.nodes == 0)
        membership = membership_of_config(node->config);
    status->members = (Pb__Member **)arena_alloc(arena, MAX_MEMBERS * sizeof(Pb__Member *));
    FOR_EACH_SEAT (membership.nodes, seat)
        status->members[status->n_members++] = describe_member(node, &membership, seat, arena);
}

void status_describe(const struct node *node, struct arena *arena, Pb__NodeStatus *status)
{
    const struct membership *membership = replica_membership(&node->replica);
    const struct storage *storage = &node->storage;
    int active = node_known_active(node);

    status->id = string_to_pb(node->host->name);
    status->role = role_of(node);
    status->epoch = node->replica.promise.epoch;
    if (active != NO_NODE)
        status->active_id = string_to_pb(roster_id(node->roster, active));
    if (node_is_formatted(node))
        status->cluster_id = id_text(node->replica.promise.cluster_id, arena);
    list_members(node, arena, status);
    status->applied_txid = node_readable_txid(node);
    status->checkpoint_txid = storage->images.newest.mark.position.txid;
    status->first_log_txid = editlog_start_txid(storage->log) + 1;
    status->last_log_txid = editlog_last(storage->log).txid;
    status->has_controller = node->has_controller;
    status->store_bytes = path_allocated_bytes(storage->store_path);
    status->image_bytes = storage->images.newest.file_bytes;
    status->memory_bytes = own_memory_bytes();
    status->version = string_to_pb(CAIRN_VERSION);
    status->disk_is_full = node->space.is_full;
    status->compared_txid = node->comparison.matched_txid;
    status->in_dispute = node->comparison.is_in_dispute;
    status->scrubs = node->scrub.finished_count;
    status->has_evidence = evidence_exists(storage->directory);
    status->format = membership->format;
    status->is_read_only = membership->is_read_only;
    status->in_maintenance = node_is_in_maintenance(node);
}

int admin_status(struct admin_call *admin)
{
    status_describe(admin->node, admin->call.arena, call_result(&admin->call));
    return 0;
}

int admin_history(struct admin_call *admin)
{
    const struct node *node = admin->node;

    if (!node_is_formatted(node))
        return not_active(node, admin->call.err);
    failovers_list(store_view(node->storage.store, node_readable_txid(node)), admin->call.arena,
                   call_result(&admin->call));
    return host_check(node->host, admin->call.err);
}

static void list_settings(struct call *call, Pb__NodeHealth *health)
{
    const struct config *config = call->config;
    struct setting setting;

    for (size_t key = 0; config_next_setting(config, &key, &setting);) {
        Pb__NodeHealth__Setting *listed = call_append(call, &pb__node_health__setting__descriptor,
                                                      &health->settings, &health->n_settings);

        listed->name = to_pb(arena_copy(call->arena, bytes_of_string(setting.name)));
        listed->fingerprint = setting.fingerprint;
    }
    health->configured_nodes =
        arena_alloc(call->arena, config->node_count * sizeof *health->configured_nodes);
    for (size_t i = 0; i < config->node_count; i++)
        health->configured_nodes[health->n_configured_nodes++] = string_to_pb(config->nodes[i].id);
}

int admin_health(struct admin_call *admin)
{
    const struct node *node = admin->node;
    struct vitals vitals = node_vitals(node);
    Pb__NodeHealth *health = call_result(&admin->call);

    health->time_ms = node->host->wall_ms(node->host);
    health->disk_free_bytes = vitals.disk.free_bytes;
    health->disk_total_bytes = vitals.disk.total_bytes;
    health->is_stalled = vitals.is_stalled;
    health->recent_syncs = vitals.recent_syncs.count;
    health->sync_p99_us = timings_percentile_us(&vitals.recent_syncs, 99);
    health->checkpoint_time_ms = vitals.checkpoint_time_ms;
    health->checkpoint_is_overdue = vitals.checkpoint_is_overdue;
    if (node->checkpointer.pause_ms > 0)
        health->checkpoint_failure = string_to_pb(node->checkpointer.last_failure.message);
    health->certificate_expires_ms = vitals.certificate_expires_ms;
    health->retention_ms = node->config->retention_ms;
    health->retention_bytes = node->config->retention_bytes;
    health->lacks_hadoop_address = node->config->nodes[node->self].hadoop_address[0] == '\0';
    list_settings(&admin->call, health);
    return 0;
}
