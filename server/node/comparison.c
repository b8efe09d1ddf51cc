#include "server/node/comparison.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"
#include "server/node/verdict.h"

static const char *data_dir(const struct comparison *comparison)
{
    const struct replica_setup *setup = &comparison->replica->setup;

    return setup->config->nodes[setup->self].data_dir;
}

void comparison_init(struct comparison *comparison, struct host *host, struct replica *replica)
{
    struct cairn_error noted;

    *comparison = (struct comparison){.host = host, .replica = replica};
    comparison->is_in_dispute = verdict_check(data_dir(comparison), VERDICT_DISPUTED, &noted) != 0;
    if (comparison->is_in_dispute)
        comparison->matched_txid = strtoull(noted.message, NULL, 10);
}

static struct digest from_message(const Peer__Digest *message)
{
    return message != NULL ? (struct digest){message->txid, message->digest} : (struct digest){0};
}

static Peer__Digest to_message(struct digest digest)
{
    Peer__Digest message = PEER__DIGEST__INIT;

    message.txid = digest.txid;
    message.digest = digest.value;
    return message;
}

/* It outlasts a restart, or the node would write an image of the disputed rows and hand it on. */
static void dispute(struct comparison *comparison, int other, uint64_t txid)
{
    const char *id = roster_id(comparison->replica->setup.roster, other);
    struct cairn_error err;

    if (comparison->is_in_dispute)
        return;
    comparison->is_in_dispute = true;
    LOG_ERROR(comparison->host->name,
              "its namespace differs from that of %s at txid %" PRIu64
              "; a third node will decide which is rebuilt. If this lasts, see docs/repair.md",
              id, txid);
    char *cause = must_format("%" PRIu64 " is the last txid that a majority agreed on",
                              comparison->matched_txid);
    if (verdict_record(data_dir(comparison), VERDICT_DISPUTED, cause, &err) != 0)
        LOG_ERROR(comparison->host->name, "%s", err.message);
    free(cause);
}

static void end_dispute(struct comparison *comparison)
{
    if (comparison->is_in_dispute)
        verdict_discard(data_dir(comparison), VERDICT_DISPUTED);
    comparison->is_in_dispute = false;
}

static void judge(struct comparison *comparison, struct digest agreed, uint64_t own_value)
{
    struct cairn_error err;

    if (own_value == agreed.value) {
        comparison->matched_txid = MAX(comparison->matched_txid, agreed.txid);
        return;
    }
    (void)error_set(&err, CAIRN_DAMAGED,
                    "the namespace in %s has diverged: at txid %" PRIu64
                    " its digest is %016" PRIx64 ", and a majority's is %016" PRIx64,
                    data_dir(comparison), agreed.txid, own_value, agreed.value);
    host_raise_fault_for(comparison->host, &err, REMEDY_PEER);
}

/* As the active */

static bool has_majority(const struct comparison *comparison, struct digest digest)
{
    uint64_t agrees[ROSTER_SEATS];

    for (int node = 0; node < ROSTER_SEATS; node++)
        agrees[node] = comparison->answers[node].txid == digest.txid &&
                       comparison->answers[node].value == digest.value;
    return replica_majority(comparison->replica, agrees) == 1;
}

static void take_answer(struct comparison *comparison, int from, struct digest answer)
{
    struct digest own = comparison->answers[comparison->replica->setup.self];

    if (comparison->replica->role != ROLE_ACTIVE || answer.txid != own.txid || own.txid == 0)
        return;
    comparison->answers[from] = answer;
    if (has_majority(comparison, answer)) {
        comparison->agreed = answer;
        comparison->give_up_ms = 0;
        judge(comparison, answer, own.value);
        if (answer.value == own.value)
            end_dispute(comparison);
    } else if (answer.value != own.value && !has_majority(comparison, own)) {
        dispute(comparison, from, own.txid);
    }
}

/* It keeps to one txid until that is decided, so that standbys which lag can reach it. */
static void ask(struct comparison *comparison, const struct store *store, uint64_t txid)
{
    struct replica *replica = comparison->replica;
    const struct config *config = replica->setup.config;
    struct digest *own = &comparison->answers[replica->setup.self];
    uint64_t now_ms = replica->progress.now_ms;

    if (now_ms < comparison->next_question_ms)
        return;
    comparison->next_question_ms = now_ms + config->heartbeat_ms;
    if (now_ms >= comparison->give_up_ms) {
        comparison->give_up_ms = now_ms + 2 * config->lease_ms;
        memset(comparison->answers, 0, sizeof comparison->answers);
        if (store_digest_at(store, txid, &own->value))
            own->txid = txid;
    }

    Peer__Digest own_message = to_message(*own);
    Peer__Digest agreed_message = to_message(comparison->agreed);
    Peer__DigestQuestion question = PEER__DIGEST_QUESTION__INIT;
    question.own = &own_message;
    question.agreed = &agreed_message;
    FOR_EACH_PEER (replica, node)
        replica_send(replica, node, PEER__MESSAGE__BODY_DIGEST_QUESTION, &question);
}

/* As a standby */

/* Takes `pending` once `txid` has reached it. Returns true if this node knows its digest there. */
static bool reach(struct digest *pending, const struct store *store, uint64_t txid,
                  struct digest *theirs, uint64_t *own_value)
{
    if (pending->txid == 0 || pending->txid > txid)
        return false;
    *theirs = *pending;
    *pending = (struct digest){0};
    return store_digest_at(store, theirs->txid, own_value);
}

static void answer(struct comparison *comparison, const struct store *store, uint64_t txid)
{
    struct replica *replica = comparison->replica;
    struct digest theirs;
    uint64_t own_value;

    if (reach(&comparison->awaited, store, txid, &theirs, &own_value))
        judge(comparison, theirs, own_value);
    if (replica->active == NO_NODE || !reach(&comparison->asked, store, txid, &theirs, &own_value))
        return;
    Peer__Digest message = to_message((struct digest){theirs.txid, own_value});
    replica_send(replica, replica->active, PEER__MESSAGE__BODY_DIGEST_ANSWER, &message);
    if (own_value == theirs.value)
        end_dispute(comparison);
    else
        dispute(comparison, replica->active, theirs.txid);
}

/* Either */

void comparison_receive(struct comparison *comparison, int from, const Peer__Message *message)
{
    if (message->body_case == PEER__MESSAGE__BODY_DIGEST_ANSWER) {
        take_answer(comparison, from, from_message(message->digest_answer));
    } else if (message->body_case == PEER__MESSAGE__BODY_DIGEST_QUESTION &&
               from == comparison->replica->active) {
        comparison->asked = from_message(message->digest_question->own);
        /* One that lags would never reach a goal that kept moving. */
        if (comparison->awaited.txid == 0)
            comparison->awaited = from_message(message->digest_question->agreed);
    }
}

void comparison_step(struct comparison *comparison, const struct store *store, uint64_t txid)
{
    if (comparison->replica->role != ROLE_ACTIVE)
        answer(comparison, store, txid);
    else if (!replica_is_alone(comparison->replica))
        ask(comparison, store, txid);
}
