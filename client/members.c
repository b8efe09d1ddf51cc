/* The admin calls that only the active can serve: a handover, and changes to the members. */
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "client/requests.h"
#include "client/survey.h"

/* Each may be sent twice to the same effect. */
struct errand {
    Pb__Request__OperationCase operation;
    const ProtobufCMessage *body;
    /* May be NULL. Runs once, before the first attempt. */
    int (*prepare)(struct errand *errand, const struct survey *survey, struct cairn_error *err);
    const char *id;
    char successor[NODE_ID_SIZE];
};

static const struct cairn_node_report *find_active(const struct survey *survey)
{
    const struct cairn_node_report *active = NULL;

    for (size_t i = 0; i < survey->report.count; i++) {
        const struct cairn_node_status *status = survey->nodes[i].status;
        if (status != NULL && status->role == CAIRN_ACTIVE &&
            (active == NULL || status->epoch > active->status->epoch))
            active = &survey->nodes[i];
    }
    return active;
}

static int attempt(struct cairn *client, struct errand *errand, const struct survey *survey,
                   struct cairn_node_status **status, struct cairn_error *err)
{
    const struct cairn_node_report *active = find_active(survey);

    TRY(survey_check_formatted(survey, err));
    if (active == NULL)
        return error_set(err, CAIRN_UNAVAILABLE, "no node is active; see `cairn admin status`");
    if (errand->prepare != NULL)
        TRY(errand->prepare(errand, survey, err));
    errand->prepare = NULL;
    return survey_ask_one(client, active, errand->operation, errand->body, (void **)status, err);
}

static int run(struct cairn *client, struct errand errand, struct cairn_node_status **status,
               struct cairn_error *err)
{
    uint64_t deadline_ms = clock_now_ms() + client_timeout_ms(client);
    int rc;

    *status = NULL;
    do {
        struct survey *survey;
        rc = survey_take(client, &survey, err);
        if (rc == CAIRN_OK)
            rc = attempt(client, &errand, survey, status, err);
        cairn_free(survey);
    } while ((rc == CAIRN_UNAVAILABLE || rc == CAIRN_NOT_ACTIVE || rc == CAIRN_OUTCOME_UNKNOWN) &&
             survey_pause_before(deadline_ms));
    return rc;
}

int cairn_cluster_find_active(struct cairn *client, struct cairn_node_status **status,
                              struct cairn_error *err)
{
    Pb__StatusRequest body = PB__STATUS_REQUEST__INIT;

    return run(client, (struct errand){PB__REQUEST__OPERATION_STATUS, .body = &body.base}, status,
               err);
}

/* Every attempt names the same node, and so they cannot fail over twice. */
static int choose_successor(struct errand *errand, const struct survey *survey,
                            struct cairn_error *err)
{
    const struct cairn_node_status *best = NULL;
    unsigned best_priority = 0;

    for (size_t i = 0; i < survey->report.count; i++) {
        const struct cairn_node_status *status = survey->nodes[i].status;
        unsigned priority = survey->witness->members[i].priority;

        if (status == NULL || status->role != CAIRN_STANDBY || status->in_maintenance ||
            (best != NULL &&
             (priority != best_priority ? priority < best_priority
                                        : status->last_log_txid <= best->last_log_txid)))
            continue;
        best = status;
        best_priority = priority;
    }
    if (best == NULL)
        return error_set(err, CAIRN_WRONG_STATE,
                         "no standby could take over; see `cairn admin status`");
    (void)snprintf(errand->successor, sizeof errand->successor, "%s", best->id);
    ((Pb__FailoverRequest *)errand->body)->to = encode_text(errand->successor);
    return CAIRN_OK;
}

int cairn_cluster_failover(struct cairn *client, const char *to, struct cairn_node_status **status,
                           struct cairn_error *err)
{
    Pb__FailoverRequest body = PB__FAILOVER_REQUEST__INIT;

    body.to = encode_text(to);
    return run(client,
               (struct errand){PB__REQUEST__OPERATION_FAILOVER, &body.base,
                               .prepare = body.to.len == 0 ? choose_successor : NULL},
               status, err);
}

/* The active takes an unknown id for a repeat, so a typing mistake has to show here. */
static int check_is_member(struct errand *errand, const struct survey *survey,
                           struct cairn_error *err)
{
    if (cairn_find_member(find_active(survey)->status, errand->id) != NULL)
        return CAIRN_OK;
    return error_set(err, CAIRN_INVALID_ARGUMENT, "the cluster has no node %s",
                     QUOTED_STRING(errand->id));
}

int cairn_cluster_add_member(struct cairn *client, const struct cairn_add_member_request *request,
                             struct cairn_node_status **status, struct cairn_error *err)
{
    Pb__AddMemberRequest body = PB__ADD_MEMBER_REQUEST__INIT;

    body.id = encode_text(request->id);
    body.address = encode_text(request->address);
    body.peer_address = encode_text(request->peer_address);
    body.http_address = encode_text(request->http_address);
    body.replaces = encode_text(request->replaces);
    body.duty = (Pb__Duty)request->duty;
    return run(client,
               (struct errand){PB__REQUEST__OPERATION_ADD_MEMBER, &body.base,
                               body.replaces.len > 0 ? check_is_member : NULL,
                               .id = request->replaces},
               status, err);
}

int cairn_cluster_remove_member(struct cairn *client, const char *id,
                                struct cairn_node_status **status, struct cairn_error *err)
{
    Pb__RemoveMemberRequest body = PB__REMOVE_MEMBER_REQUEST__INIT;

    body.id = encode_text(id);
    return run(client,
               (struct errand){PB__REQUEST__OPERATION_REMOVE_MEMBER, &body.base, check_is_member,
                               .id = id != NULL ? id : ""},
               status, err);
}

int cairn_cluster_set_maintenance(struct cairn *client, const char *id, bool on,
                                  struct cairn_node_status **status, struct cairn_error *err)
{
    Pb__SetMaintenanceRequest body = PB__SET_MAINTENANCE_REQUEST__INIT;

    body.id = encode_text(id);
    body.on = on;
    return run(client, (struct errand){PB__REQUEST__OPERATION_SET_MAINTENANCE, .body = &body.base},
               status, err);
}

int cairn_cluster_set_read_only(struct cairn *client, bool on, struct cairn_node_status **status,
                                struct cairn_error *err)
{
    Pb__SetReadOnlyRequest body = PB__SET_READ_ONLY_REQUEST__INIT;

    body.on = on;
    return run(client, (struct errand){PB__REQUEST__OPERATION_SET_READ_ONLY, .body = &body.base},
               status, err);
}
