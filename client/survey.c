#include "client/survey.h"

#include <unistd.h>

#include "base/clock.h"
#include "client/owned.h"
#include "client/wire.h"

#define RETRY_PAUSE_MS 20
#define MAX_WITNESSES 8

static struct receiver receiver_for(Pb__Request__OperationCase operation,
                                    struct cairn_node_report *node, struct arena *arena)
{
    struct receiver receiver = {.arena = arena, .err = &node->error};

    if (operation == PB__REQUEST__OPERATION_DIGEST) {
        receiver.type = &digest_result;
        receiver.result = &node->digest;
    } else if (operation == PB__REQUEST__OPERATION_HEALTH) {
        receiver.type = &health_result;
        receiver.result = &node->health;
    } else {
        receiver.type = &node_status_result;
        receiver.result = ARENA_NEW(arena, struct cairn_node_status);
    }
    return receiver;
}

/* Asks the nodes that have no error, though not for a status that they have already given. */
static void ask(struct cairn *client, struct survey *survey, struct task task, struct arena *arena)
{
    struct task tasks[MAX_ENDPOINTS];
    size_t count = 0;
    bool for_status = task.operation == PB__REQUEST__OPERATION_STATUS;

    for (size_t i = 0; i < survey->report.count; i++) {
        struct cairn_node_report *node = &survey->nodes[i];
        if (node->error.code != CAIRN_OK || (for_status && node->status != NULL))
            continue;
        task.route = ROUTE_NODE;
        task.address = node->address;
        task.receiver = receiver_for(task.operation, node, arena);
        tasks[count++] = task;
    }
    if (count == 0)
        return;
    client_run(client, tasks, count);

    for (size_t i = 0; i < count; i++) {
        const struct receiver *receiver = &tasks[i].receiver;
        if (receiver->type == &node_status_result && receiver->err->code == CAIRN_OK)
            CONTAINER_OF(receiver->err, struct cairn_node_report, error)->status = receiver->result;
    }
}

void survey_ask(struct cairn *client, struct survey *survey, Pb__Request__OperationCase operation,
                const ProtobufCMessage *body, uint64_t timeout_ms)
{
    struct task task = {.operation = operation, .body = body, .timeout_ms = timeout_ms};

    ask(client, survey, task, owned_arena(survey));
}

static void ask_status(struct cairn *client, struct survey *survey, struct arena *arena)
{
    Pb__StatusRequest body = PB__STATUS_REQUEST__INIT;
    struct task task = {.operation = PB__REQUEST__OPERATION_STATUS,
                        .body = &body.base,
                        .timeout_ms = MIN(client_timeout_ms(client), STATUS_TIMEOUT_MS)};

    ask(client, survey, task, arena);
}

/* A survey of addresses, whatever is behind them. */
static struct survey *ask_addresses(struct cairn *client, struct arena *arena)
{
    struct survey *answers = ARENA_NEW(arena, struct survey);
    struct endpoint_list *addresses = ARENA_NEW(arena, struct endpoint_list);

    client_get_addresses(client, addresses);
    *answers = (struct survey){.report.count = addresses->count};
    for (size_t i = 0; i < addresses->count; i++)
        answers->nodes[i] = (struct cairn_node_report){.address = addresses->items[i].text};
    ask_status(client, answers, arena);
    return answers;
}

static bool knows_better(const struct cairn_node_status *status,
                         const struct cairn_node_status *other)
{
    if (other->cluster_id[0] == '\0')
        return status->cluster_id[0] != '\0';
    if (strcmp(status->cluster_id, other->cluster_id) != 0)
        return false;
    if (status->epoch == other->epoch && other->role != CAIRN_ACTIVE)
        return status->role == CAIRN_ACTIVE || status->last_log_txid > other->last_log_txid;
    return status->epoch > other->epoch && status->last_log_txid >= other->applied_txid;
}

/* The status that says who the members are: the best informed of the first cluster that answers. */
static const struct cairn_node_status *choose_witness(const struct survey *answers)
{
    const struct cairn_node_status *best = answers->witness;

    for (size_t i = 0; i < answers->report.count; i++) {
        const struct cairn_node_status *status = answers->nodes[i].status;
        if (status != NULL && (best == NULL || knows_better(status, best)))
            best = status;
    }
    return best;
}

static int explain_silence(const struct survey *answers, struct cairn_error *err)
{
    (void)error_set(err, CAIRN_UNAVAILABLE, "no node answered");
    for (size_t i = 0; i < answers->report.count; i++) {
        const struct cairn_node_report *node = &answers->nodes[i];
        struct cairn_error so_far = *err;

        (void)error_set(err, node->error.code == CAIRN_DENIED ? CAIRN_DENIED : so_far.code,
                        "%s%s%s (%s)", so_far.message, i == 0 ? ": " : ", ", node->address,
                        node->error.message);
    }
    return (int)err->code;
}

static bool is_member(const struct cairn_node_status *status, const char *id,
                      const char *cluster_id)
{
    return status != NULL && strcmp(status->id, id) == 0 &&
           (status->cluster_id[0] == '\0' || strcmp(status->cluster_id, cluster_id) == 0);
}

/* What is known of the member already: its answer at any address, or else what came from its own.
 */
static const struct cairn_node_report *
find_answer(const struct survey *answers, const struct cairn_member *member, const char *cluster_id)
{
    const struct cairn_node_report *at_its_address = NULL;

    for (size_t i = 0; i < answers->report.count; i++) {
        const struct cairn_node_report *answer = &answers->nodes[i];
        /* A removed node's id may have passed to another. */
        if (is_member(answer->status, member->id, cluster_id) &&
            answer->status->role != CAIRN_REMOVED)
            return answer;
        if (strcmp(answer->address, member->address) == 0)
            at_its_address = answer;
    }
    return at_its_address;
}

static void disown_strangers(struct survey *survey, const char *cluster_id)
{
    for (size_t i = 0; i < survey->report.count; i++) {
        struct cairn_node_report *node = &survey->nodes[i];
        if (node->status == NULL || is_member(node->status, node->id, cluster_id))
            continue;
        (void)error_set(&node->error, CAIRN_WRONG_STATE,
                        "the node at this address is %s of cluster %s, not %s of cluster %s",
                        node->status->id, node->status->cluster_id, node->id, cluster_id);
        node->status = NULL;
    }
}

/* Fills `members` with the witness's, and asks those that `answers` lacks. */
static void ask_members(struct cairn *client, const struct cairn_node_status *witness,
                        const struct survey *answers, struct survey *members)
{
    members->witness = witness;
    members->report = (struct cairn_report){members->nodes, witness->member_count};
    for (size_t i = 0; i < witness->member_count; i++) {
        const struct cairn_member *member = &witness->members[i];
        const struct cairn_node_report *answer = find_answer(answers, member, witness->cluster_id);

        members->nodes[i] =
            answer != NULL ? *answer : (struct cairn_node_report){.address = member->address};
        members->nodes[i].id = member->id;
    }
    ask_status(client, members, owned_arena(members));
    disown_strangers(members, witness->cluster_id);
}

int survey_take(struct cairn *client, struct survey **survey, struct cairn_error *err)
{
    *survey = NULL;
    TRY(client_check_may_block(client, err));

    struct survey *members = owned_create(sizeof *members);
    struct survey *answers = ask_addresses(client, owned_arena(members));
    const struct cairn_node_status *witness = choose_witness(answers);
    if (witness == NULL) {
        int rc = explain_silence(answers, err);
        cairn_free(members);
        return rc;
    }

    /* A node that has been removed, or lags, has an old list. It leads to one that knows better. */
    for (int round = 0; round < MAX_WITNESSES && witness != members->witness; round++) {
        ask_members(client, witness, answers, members);
        witness = choose_witness(members);
        *answers = *members;
    }
    *survey = members;
    return CAIRN_OK;
}

int survey_ask_one(struct cairn *client, const struct cairn_node_report *node,
                   Pb__Request__OperationCase operation, const ProtobufCMessage *body,
                   void **result, struct cairn_error *err)
{
    bool for_history = operation == PB__REQUEST__OPERATION_HISTORY;
    struct task task = {
        .operation = operation,
        .route = ROUTE_NODE,
        .body = body,
        .address = node->address,
        .timeout_ms = client_timeout_ms(client),
        .receiver = owned_receiver(for_history ? &failovers_result : &node_status_result, err),
    };

    client_run(client, &task, 1);
    *result = owned_result(&task.receiver);
    return (int)err->code;
}

size_t survey_count(const struct survey *survey, enum cairn_role role)
{
    size_t count = 0;

    for (size_t i = 0; i < survey->report.count; i++)
        count += survey->nodes[i].status != NULL && survey->nodes[i].status->role == role;
    return count;
}

int survey_check_formatted(const struct survey *survey, struct cairn_error *err)
{
    if (survey_count(survey, CAIRN_UNFORMATTED) == survey->report.count)
        return error_set(err, CAIRN_NOT_FORMATTED, NOT_FORMATTED_ADVICE);
    return CAIRN_OK;
}

bool survey_pause_before(uint64_t deadline_ms)
{
    if (clock_now_ms() + RETRY_PAUSE_MS >= deadline_ms)
        return false;
    (void)usleep(RETRY_PAUSE_MS * 1000);
    return true;
}
