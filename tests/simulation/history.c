#include "tests/simulation/history.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "tests/server/test_node.h"
#include "tests/simulation/trace.h"

/* Requests */

static struct deed *begin(struct history *history, enum deed_kind kind)
{
    struct deed *deed = ARENA_NEW(&history->trial->arena, struct deed);

    *deed = (struct deed){
        .kind = kind, .number = ++history->deed_count, .least_txid = history->shown_txid};
    DL_APPEND(history->deeds, deed);
    return deed;
}

static Pb__Request *file_request(const struct history *history, const char *path)
{
    struct trial *trial = history->trial;
    Pb__Request *create = create_request(trial, path, PARENTS);
    bool is_large = roll(trial, 100) < history->large_percent;

    if (!is_large && one_in(trial, 4))
        create->create->holder = string_to_pb("holder");
    if (!is_large && !one_in(trial, 4))
        return create;

    const char *draft = trial_format(trial, "/drafts%s", path);
    const char *value = is_large ? trial_repeat(trial, "0123456789", 1 + roll(trial, 1000)) : "";
    Pb__Request *transaction = REQUEST(trial, TRANSACT);
    add_step(trial, transaction, mkdir_request(trial, "/files", 0));
    add_step(trial, transaction, create_request(trial, draft, PARENTS));
    add_step(trial, transaction, set_xattr_request(trial, draft, "user.state", value));
    add_step(trial, transaction, rename_request(trial, draft, path, 0));
    return transaction;
}

/* Snapshots of everything, and a tree that comes and goes. Many of these are refused. */
static Pb__Request *meddling_request(struct trial *trial)
{
    const char *name = one_in(trial, 2) ? "s" : "t";

    switch (roll(trial, 8)) {
    case 0:
        return SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", name);
    case 1:
        return SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/", name);
    case 2:
        return PATH_REQUEST(trial, RESTORE_SNAPSHOT,
                            trial_format(trial, "/.snapshot/%s/tree", name));
    case 3:
        return delete_request(trial, "/tree", RECURSIVE);
    case 4:
        return PATH_REQUEST(trial, UNDELETE, "/tree");
    case 5:
        return set_xattr_request(trial, "/tree", "user.name", name);
    default:
        return mkdir_request(trial, trial_format(trial, "/tree/%s/%" PRIu64, name, roll(trial, 9)),
                             PARENTS);
    }
}

struct deed *history_begin_write(struct history *history)
{
    struct trial *trial = history->trial;
    bool meddles = one_in(trial, 5) || history->file_count == BATCH_MAX_REQUESTS;
    struct deed *deed = begin(history, meddles ? DEED_MEDDLE : DEED_MAKE_FILE);

    if (meddles) {
        deed->request = meddling_request(trial);
        return deed;
    }
    deed->path = trial_format(trial, "/files/%zu", deed->number);
    deed->request = file_request(history, deed->path);
    history->recent_files[history->file_count++ % COUNT_OF(history->recent_files)] = deed;
    return deed;
}

struct deed *history_begin_read(struct history *history)
{
    struct trial *trial = history->trial;
    struct deed *sought = one_in(trial, 3) ? PICK(trial, history->recent_files) : NULL;
    struct deed *deed = begin(history, sought != NULL ? DEED_FIND_FILE : DEED_COUNT_FILES);

    deed->sought = sought;
    deed->request = stat_request(trial, sought != NULL ? sought->path : "/files");
    return deed;
}

/* Replies */

static void note_file(struct history *history, struct deed *write, uint64_t txid, uint64_t inode_id)
{
    if (write->txid != 0 && (write->txid != txid || write->inode_id != inode_id))
        violation("%s was made at txid %" PRIu64 ", and again at %" PRIu64, write->path,
                  write->txid, txid);
    if (txid <= write->least_txid)
        violation("%s has txid %" PRIu64 ", and was asked for after %" PRIu64 " had been shown",
                  write->path, txid, write->least_txid);
    if (txid <= write->absent_at_txid)
        violation("%s has txid %" PRIu64 ", and was missing after %" PRIu64 " had been shown",
                  write->path, txid, write->absent_at_txid);
    write->txid = txid;
    write->inode_id = inode_id;
    history->shown_txid = MAX(history->shown_txid, txid);
}

static void note_absence(struct deed *write, uint64_t least_txid)
{
    if (write->txid != 0 && write->txid <= least_txid)
        violation("%s was made at txid %" PRIu64 ", and is missing", write->path, write->txid);
    write->absent_at_txid = MAX(write->absent_at_txid, least_txid);
}

static void note_stat(struct history *history, struct deed *write, const Pb__Reply *reply,
                      uint64_t least_txid)
{
    if (reply_code(reply) == CAIRN_OK)
        note_file(history, write, reply->inode->txid, reply->inode->id);
    else
        note_absence(write, least_txid);
}

static uint64_t txid_of_count(const Pb__Reply *reply)
{
    return reply_code(reply) == CAIRN_OK ? reply->inode->txid : 0;
}

static bool is_same_answer(const Pb__Reply *first, const Pb__Reply *second)
{
    Pb__Reply renumbered = *second;

    renumbered.id = first->id;
    return messages_equal(&first->base, &renumbered.base);
}

static void witness_write(struct history *history, struct deed *write, const Pb__Reply *reply)
{
    struct trial *trial = history->trial;

    if (write->answer != NULL && !is_same_answer(write->answer, reply))
        violation("write %zu was answered %s, and then %s", write->number,
                  message_text(trial, &write->answer->base), message_text(trial, &reply->base));
    history->coverage->duplicates += write->answer != NULL;
    if (write->kind == DEED_MEDDLE ||
        (reply_code(reply) == CAIRN_READ_ONLY && history->may_be_frozen))
        return;
    if (reply_code(reply) != CAIRN_OK)
        violation("the one write of %s is answered %s", write->path,
                  message_text(trial, &reply->base));
    note_file(history, write, reply->written->txid, reply->written->inode_id);
}

static void witness_read(struct history *history, struct deed *read, const Pb__Reply *reply)
{
    if (reply_code(reply) != CAIRN_OK && reply_code(reply) != CAIRN_NOT_FOUND)
        violation("a read is answered %s", message_text(history->trial, &reply->base));
    if (read->kind == DEED_FIND_FILE) {
        note_stat(history, read->sought, reply, read->least_txid);
        return;
    }
    if (txid_of_count(reply) < read->least_txid)
        violation("a read sees txid %" PRIu64 ", and began after %" PRIu64 " had been shown",
                  txid_of_count(reply), read->least_txid);
    history->shown_txid = MAX(history->shown_txid, txid_of_count(reply));
}

void history_witness(struct history *history, struct deed *deed, const Pb__Reply *reply)
{
    enum cairn_code code = reply_code(reply);

    history->coverage->lost_sessions += code == CAIRN_UNKNOWN_SESSION;
    if (code == CAIRN_UNKNOWN_SESSION && !deed->is_over && !history->may_lose_sessions)
        violation("write %zu finds its session gone, which has had no time to expire",
                  deed->number);
    if (code >= CAIRN_IO)
        violation("a client is told %s", message_text(history->trial, &reply->base));
    /* An old attempt may arrive after the client has let go of its reply. */
    if (code >= CAIRN_NOT_ACTIVE || (deed->is_over && code == CAIRN_INVALID_ARGUMENT))
        return;
    if (deed_is_write(deed))
        witness_write(history, deed, reply);
    else
        witness_read(history, deed, reply);
    if (deed->answer == NULL)
        deed->answer = reply;
}

void history_end(struct history *history, struct deed *deed, enum cairn_code code)
{
    struct coverage *coverage = history->coverage;
    Pb__Request__OperationCase operation = deed->request->operation_case;

    deed->is_over = true;
    deed->code = code;
    if (code < CAIRN_NOT_ACTIVE &&
        (deed->answer == NULL || (deed_is_write(deed) && reply_code(deed->answer) != code)))
        violation("call %zu ends with %s, which no node said", deed->number, code_name(code));
    coverage->reads += !deed_is_write(deed) && code < CAIRN_NOT_ACTIVE;
    coverage->writes += deed_is_write(deed) && code == CAIRN_OK;
    coverage->unknown_outcomes += code == CAIRN_OUTCOME_UNKNOWN;
    coverage->writes_without_room += code == CAIRN_NO_SPACE;
    coverage->restores += operation == PB__REQUEST__OPERATION_RESTORE_SNAPSHOT && code == CAIRN_OK;
    coverage->undeletes += operation == PB__REQUEST__OPERATION_UNDELETE && code == CAIRN_OK;
}

void history_note_count(struct history *history, uint64_t txid, uint64_t count)
{
    Pb__Reply *answer = new_message(history->trial, &pb__reply__descriptor);

    answer->result_case = PB__REPLY__RESULT_INODE;
    answer->inode = new_message(history->trial, &pb__inode__descriptor);
    answer->inode->txid = txid;
    answer->inode->children = count;
    begin(history, DEED_COUNT_FILES)->answer = answer;
}

/* The end */

Pb__Batch *history_last_questions(struct history *history)
{
    Pb__Batch *batch = new_batch(history->trial, history->file_count);
    const struct deed *deed;

    DL_FOREACH (history->deeds, deed)
        if (deed->kind == DEED_MAKE_FILE)
            batch_add(batch, stat_request(history->trial, deed->path));
    return batch;
}

static void check_outcome(struct history *history, const struct deed *write)
{
    bool has_run = write->txid != 0 || write->answer != NULL;
    bool is_denied = write->code >= CAIRN_NOT_ACTIVE && write->code < CAIRN_OUTCOME_UNKNOWN;

    if (is_denied && has_run)
        violation("write %zu ended with %s, and has run", write->number, code_name(write->code));
    if (write->code == CAIRN_READ_ONLY && write->txid != 0)
        violation("write %zu was refused by a frozen namespace, and has run", write->number);
    history->coverage->frozen_writes += write->code == CAIRN_READ_ONLY;
    history->coverage->writes_not_run += is_denied;
    history->coverage->doubts_that_ran += write->code == CAIRN_OUTCOME_UNKNOWN && has_run;
}

static int compare_txids(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;

    return (first > second) - (first < second);
}

/* `txids` are the files', in order. */
static void check_count(const struct deed *read, const uint64_t *txids, size_t total)
{
    uint64_t txid = txid_of_count(read->answer);
    uint64_t count = txid != 0 ? read->answer->inode->children : 0;

    if (count > total || (count > 0 && txids[count - 1] > txid) ||
        (count < total && txids[count] <= txid))
        violation("read %zu saw %" PRIu64 " files at txid %" PRIu64 ", which never was so",
                  read->number, count, txid);
}

void history_check_last_answers(struct history *history, Pb__Reply *const *replies)
{
    uint64_t *txids = arena_alloc(&history->trial->arena, history->file_count * sizeof *txids);
    size_t count = 0;
    struct deed *deed;

    DL_FOREACH (history->deeds, deed) {
        if (deed->kind == DEED_MAKE_FILE)
            note_stat(history, deed, *replies++, UINT64_MAX);
        if (deed_is_write(deed))
            check_outcome(history, deed);
        if (deed->txid != 0)
            txids[count++] = deed->txid;
    }
    qsort(txids, count, sizeof *txids, compare_txids);
    DL_FOREACH (history->deeds, deed)
        if (deed->kind == DEED_COUNT_FILES && deed->answer != NULL)
            check_count(deed, txids, count);
}
