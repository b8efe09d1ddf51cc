/* Which node is active: HAServiceProtocol, for `hdfs haadmin`, and what a client that reads from
 * observers asks. Nothing here can make two nodes active: a transition is a handover. */
#include "base/logger.h"
#include "base/text.h"
#include "ha.pb-c.h"
#include "server/hadoop/rows.h"

#define STATE(name) HADOOP__SERVICE_STATE__##name
#define HEALTH_CHECK_FAILED_EXCEPTION "org.apache.hadoop.ha.HealthCheckFailedException"
#define SERVICE_FAILED_EXCEPTION "org.apache.hadoop.ha.ServiceFailedException"

#define TRANSITION_MS 10000
#define ASK_AGAIN_MS 100

static enum duty duty_of(const struct node *node)
{
    return replica_membership(&node->replica)->members[node->self].duty;
}

static Hadoop__ServiceState state_of(const struct node *node)
{
    if (!node_is_formatted(node))
        return STATE(INITIALIZING);
    if (node->is_leading)
        return STATE(ACTIVE);
    return duty_of(node) == DUTY_OBSERVER ? STATE(OBSERVER) : STATE(STANDBY);
}

/* Why it is unfit to be active, or NULL. */
static const char *objection_to(const struct node *node)
{
    if (!node_is_formatted(node))
        return "it is empty, and belongs to no cluster yet";
    if (!replica_counts(&node->replica, node->self))
        return "it has no vote";
    return node_is_in_maintenance(node) ? "it is in maintenance" : NULL;
}

static int get_service_status(struct hadoop_call *call)
{
    Hadoop__ServiceStatusResponse *response = call->response;
    const char *objection = objection_to(call->node);

    response->state = state_of(call->node);
    response->has_is_ready_to_be_active = true;
    response->is_ready_to_be_active = objection == NULL;
    response->has_not_ready_reason = objection != NULL;
    if (objection != NULL)
        response->not_ready_reason = string_to_pb(objection);
    return HADOOP_ANSWERED;
}

static int monitor_health(struct hadoop_call *call)
{
    const struct node *node = call->node;

    if (node_known_active(node) == NO_NODE)
        return hadoop_throw(call, HEALTH_CHECK_FAILED_EXCEPTION, "%s is in touch with no active",
                            node->host->name);
    if (node->replica.progress.is_full || node->replica.progress.is_stalled)
        return hadoop_throw(call, HEALTH_CHECK_FAILED_EXCEPTION, "the disk of %s is %s",
                            node->host->name, node->replica.progress.is_full ? "full" : "stalled");
    return HADOOP_ANSWERED;
}

static int transition_to_active(struct hadoop_call *call)
{
    struct node *node = call->node;
    const char *objection = objection_to(node);
    uint64_t now_ms = node->replica.progress.now_ms;
    uint64_t *ask_again_ms = call->state;

    TRY(hadoop_require_superuser(call));
    if (node_read_readiness(node) == READY)
        return HADOOP_ANSWERED;
    if (objection != NULL || now_ms >= call->started_ms + TRANSITION_MS)
        return hadoop_throw(call, SERVICE_FAILED_EXCEPTION, "%s cannot take over: %s",
                            node->host->name,
                            objection != NULL ? objection : "no active has handed over to it");
    if (ask_again_ms == NULL) {
        LOG_INFO(node->host->name, "asking to be made active, for %s at %s",
                 QUOTED(call->origin.user), call->origin.address);
        call->state = ask_again_ms = ARENA_NEW(&call->arena, uint64_t);
        *ask_again_ms = 0;
    }
    if (now_ms >= *ask_again_ms) {
        node_ask_to_lead(node);
        *ask_again_ms = now_ms + ASK_AGAIN_MS;
    }
    return HADOOP_WAIT;
}

static int require_state(struct hadoop_call *call, Hadoop__ServiceState state)
{
    TRY(hadoop_require_superuser(call));
    if (state_of(call->node) == state)
        return HADOOP_ANSWERED;
    return hadoop_throw(call, SERVICE_FAILED_EXCEPTION,
                        "which nodes are observers is set with `cairn admin member`");
}

static int transition_to_standby(struct hadoop_call *call)
{
    if (!call->node->is_leading)
        return require_state(call, STATE(STANDBY));
    (void)hadoop_prepare(call, PB__REQUEST__OPERATION_FAILOVER);
    return HADOOP_ASK;
}

static int refuse_transition(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__DENIED
               ? hadoop_throw_error(call, error)
               : hadoop_throw_error_as(call, SERVICE_FAILED_EXCEPTION, error);
}

static int transition_to_observer(struct hadoop_call *call)
{
    return require_state(call, STATE(OBSERVER));
}

static const struct hadoop_method rows[] = {
    {"getServiceStatus", HADOOP_TYPES(empty, service_status_response), .begin = get_service_status},
    {"monitorHealth", HADOOP_TYPES(empty, empty), .begin = monitor_health},
    {"transitionToActive", HADOOP_TYPES(empty, empty), .begin = transition_to_active},
    {"transitionToStandby", HADOOP_TYPES(empty, empty), .begin = transition_to_standby,
     .refuse = refuse_transition},
    {"transitionToObserver", HADOOP_TYPES(empty, empty), .begin = transition_to_observer},
};

const struct hadoop_table hadoop_ha_table = {HADOOP_HA_PROTOCOL, rows, COUNT_OF(rows)};

static int get_service_state(struct hadoop_call *call)
{
    Hadoop__ServiceStateResponse *response = call->response;

    response->state = call->node->is_leading           ? STATE(ACTIVE)
                      : hadoop_is_observer(call->node) ? STATE(OBSERVER)
                                                       : STATE(STANDBY);
    return HADOOP_ANSWERED;
}

/* An observer's read sees all that committed before it arrived, so it needs neither msync nor the
 * client's stateId. */
static const struct hadoop_method client_rows[] = {
    {"getHAServiceState", HADOOP_TYPES(empty, service_state_response), .begin = get_service_state},
    {"msync", HADOOP_TYPES(empty, empty), .begin = hadoop_answer_empty},
};

const struct hadoop_table hadoop_observers_table = {HADOOP_CLIENT_PROTOCOL, client_rows,
                                                    COUNT_OF(client_rows)};
