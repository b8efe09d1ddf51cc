/* The procedures that involve the whole cluster. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "client/survey.h"
#include "client/wire.h"

#define STARTUP_WAIT_MS 5000
#define HEALTH_TIMEOUT_MS 5000
#define VERIFY_ATTEMPTS 3

static int blame(const struct cairn_node_report *node, struct cairn_error *err)
{
    *err = node->error;
    return error_wrap(err, "%s at %s", node->id, node->address);
}

/* The first node whose error has this code; with CAIRN_OK, the first that has any error. */
static const struct cairn_node_report *find_failure(const struct survey *survey,
                                                    enum cairn_code code)
{
    for (size_t i = 0; i < survey->report.count; i++) {
        const struct cairn_node_report *node = &survey->nodes[i];
        if (node->error.code != CAIRN_OK && (code == CAIRN_OK || node->error.code == code))
            return node;
    }
    return NULL;
}

static int check_all_succeeded(const struct survey *survey, struct cairn_error *err)
{
    const struct cairn_node_report *failed = find_failure(survey, CAIRN_OK);

    return failed != NULL ? blame(failed, err) : CAIRN_OK;
}

static uint64_t highest_applied_txid(const struct survey *survey)
{
    uint64_t txid = 0;

    for (size_t i = 0; i < survey->report.count; i++)
        if (survey->nodes[i].status != NULL)
            txid = MAX(txid, survey->nodes[i].status->applied_txid);
    return txid;
}

int cairn_cluster_status(struct cairn *client, struct cairn_report **report,
                         struct cairn_error *err)
{
    struct survey *survey;
    int rc = survey_take(client, &survey, err);

    *report = survey != NULL ? &survey->report : NULL;
    return rc;
}

int cairn_cluster_health(struct cairn *client, struct cairn_report **report,
                         struct cairn_error *err)
{
    Pb__HealthRequest body = PB__HEALTH_REQUEST__INIT;
    struct survey *survey;

    *report = NULL;
    TRY(survey_take(client, &survey, err));
    survey_ask(client, survey, PB__REQUEST__OPERATION_HEALTH, &body.base,
               MIN(client_timeout_ms(client), HEALTH_TIMEOUT_MS));
    *report = &survey->report;
    const struct cairn_node_report *refusing = find_failure(survey, CAIRN_DENIED);
    return refusing != NULL && refusing->status != NULL ? blame(refusing, err) : CAIRN_OK;
}

/* Checkpoint */

static int keep_only(struct survey *survey, const char *id, struct cairn_error *err)
{
    for (size_t i = 0; i < survey->report.count; i++) {
        if (strcmp(survey->nodes[i].id, id) == 0) {
            survey->nodes[0] = survey->nodes[i];
            survey->report.count = 1;
            return CAIRN_OK;
        }
    }
    return error_set(err, CAIRN_INVALID_ARGUMENT, "the cluster has no node %s", QUOTED_STRING(id));
}

int cairn_cluster_checkpoint(struct cairn *client, const char *id, struct cairn_report **report,
                             struct cairn_error *err)
{
    Pb__CheckpointRequest body = PB__CHECKPOINT_REQUEST__INIT;
    struct survey *survey;

    *report = NULL;
    TRY(survey_take(client, &survey, err));
    body.min_txid = highest_applied_txid(survey);
    int rc = survey_check_formatted(survey, err);
    if (rc == CAIRN_OK && id != NULL && id[0] != '\0')
        rc = keep_only(survey, id, err);
    if (rc != CAIRN_OK) {
        cairn_free(survey);
        return rc;
    }
    survey_ask(client, survey, PB__REQUEST__OPERATION_CHECKPOINT, &body.base, NO_TIMEOUT);
    *report = &survey->report;
    return check_all_succeeded(survey, err);
}

/* Verify */

/* Returns true if a node that had answered no longer knew its digest at the txid. */
static bool collect_digests(struct cairn *client, struct survey *survey)
{
    Pb__DigestRequest body = PB__DIGEST_REQUEST__INIT;
    bool too_late = false;

    body.txid = highest_applied_txid(survey);
    survey_ask(client, survey, PB__REQUEST__OPERATION_DIGEST, &body.base, NO_TIMEOUT);
    for (size_t i = 0; i < survey->report.count; i++) {
        struct cairn_node_report *node = &survey->nodes[i];
        if (node->error.code == CAIRN_OK && node->digest.txid != body.txid)
            (void)error_set(&node->error, CAIRN_IO,
                            "gave its digest at txid %" PRIu64 ", not %" PRIu64, node->digest.txid,
                            body.txid);
        too_late |= node->status != NULL && node->error.code == CAIRN_UNAVAILABLE;
    }
    return too_late;
}

/* Marks each node whose digest is not that of most of those compared. */
static void compare_digests(struct survey *survey)
{
    struct cairn_node_report *compared[MAX_ENDPOINTS];
    size_t count = 0;

    for (size_t i = 0; i < survey->report.count; i++)
        if (survey->nodes[i].error.code == CAIRN_OK)
            compared[count++] = &survey->nodes[i];
    for (size_t i = 0; i < count; i++) {
        size_t agreeing = 0;
        for (size_t other = 0; other < count; other++)
            agreeing += compared[other]->digest.digest == compared[i]->digest.digest;
        if (2 * agreeing <= count)
            (void)error_set(&compared[i]->error, CAIRN_DAMAGED,
                            "its digest at txid %" PRIu64 " differs from that of %zu other node%s",
                            compared[i]->digest.txid, count - agreeing,
                            count - agreeing == 1 ? "" : "s");
    }
}

int cairn_cluster_verify(struct cairn *client, struct cairn_report **report,
                         struct cairn_error *err)
{
    *report = NULL;
    for (unsigned attempt = 1;; attempt++) {
        struct survey *survey;

        TRY(survey_take(client, &survey, err));
        if (survey_check_formatted(survey, err) != CAIRN_OK) {
            cairn_free(survey);
            return (int)err->code;
        }
        bool too_late = collect_digests(client, survey);
        compare_digests(survey);
        const struct cairn_node_report *damaged = find_failure(survey, CAIRN_DAMAGED);
        if (damaged != NULL || !too_late || attempt == VERIFY_ATTEMPTS) {
            *report = &survey->report;
            return damaged != NULL ? blame(damaged, err) : check_all_succeeded(survey, err);
        }
        cairn_free(survey);
    }
}

/* Format */

/* Waiting for the silent nodes is no use if one that answers is formatted. */
static bool is_worth_asking_to_format(const struct survey *survey)
{
    size_t answered = 0;

    for (size_t i = 0; i < survey->report.count; i++)
        answered += survey->nodes[i].status != NULL;
    return answered == survey->report.count || answered > survey_count(survey, CAIRN_UNFORMATTED);
}

static const struct cairn_node_report *first_voter(const struct survey *survey)
{
    size_t i = 0;

    while (i + 1 < survey->report.count && survey->witness->members[i].duty != CAIRN_DUTY_VOTER)
        i++;
    return &survey->nodes[i];
}

static int try_format(struct cairn *client, struct cairn_node_status **status,
                      struct cairn_error *err)
{
    struct survey *survey;

    TRY(survey_take(client, &survey, err));
    const struct cairn_node_report *first = first_voter(survey);
    int rc;
    if (!is_worth_asking_to_format(survey)) {
        (void)check_all_succeeded(survey, err);
        rc = error_wrap(err, "every node must be running");
    } else if (first->status == NULL) {
        rc = error_set(err, CAIRN_WRONG_STATE, "the cluster is already formatted");
    } else {
        rc = cairn_node_format(client, &(struct cairn_node_format_request){first->address}, status,
                               err);
    }
    cairn_free(survey);
    return rc;
}

int cairn_cluster_format(struct cairn *client, struct cairn_node_status **status,
                         struct cairn_error *err)
{
    uint64_t deadline_ms = clock_now_ms() + MIN(client_timeout_ms(client), STARTUP_WAIT_MS);
    int rc;

    *status = NULL;
    do
        rc = try_format(client, status, err);
    while (rc == CAIRN_UNAVAILABLE && survey_pause_before(deadline_ms));
    return rc;
}

/* History */

int cairn_cluster_history(struct cairn *client, struct cairn_failovers **history,
                          struct cairn_error *err)
{
    Pb__HistoryRequest body = PB__HISTORY_REQUEST__INIT;
    struct survey *survey;

    *history = NULL;
    TRY(survey_take(client, &survey, err));
    const struct cairn_node_report *furthest = NULL;
    for (size_t i = 0; i < survey->report.count; i++)
        if (survey->nodes[i].status != NULL &&
            survey->nodes[i].status->applied_txid == highest_applied_txid(survey))
            furthest = &survey->nodes[i];
    int rc = furthest == NULL ? check_all_succeeded(survey, err)
                              : survey_ask_one(client, furthest, PB__REQUEST__OPERATION_HISTORY,
                                               &body.base, (void **)history, err);
    cairn_free(survey);
    return rc;
}
