/* The table of answers, and transactions. */
#include <stdlib.h>

#include "tests/server/model/answers.h"

static answer_fn answer_transact;

#define ON(name) [PB__REQUEST__OPERATION_##name]

static answer_fn *const answers[] = {
    ON(MKDIR) = answer_mkdir,
    ON(CREATE) = answer_create,
    ON(SYMLINK) = answer_symlink,
    ON(RENAME) = answer_rename,
    ON(DELETE) = answer_delete,
    ON(SET_ATTRIBUTES) = answer_set_attributes,
    ON(STAT) = answer_stat,
    ON(LIST) = answer_list,
    ON(USAGE) = answer_usage,
    ON(SET_ACL) = answer_set_acl,
    ON(GET_ACL) = answer_get_acl,
    ON(SET_XATTR) = answer_set_xattr,
    ON(REMOVE_XATTR) = answer_remove_xattr,
    ON(GET_XATTRS) = answer_get_xattrs,
    ON(SET_QUOTA) = answer_set_quota,
    ON(APPEND) = answer_append,
    ON(RENEW_LEASE) = answer_renew_lease,
    ON(CLOSE) = answer_close,
    ON(RECOVER_LEASE) = answer_recover_lease,
    ON(TRUNCATE) = answer_truncate,
    ON(ALLOW_SNAPSHOTS) = answer_allow_snapshots,
    ON(CREATE_SNAPSHOT) = answer_create_snapshot,
    ON(DELETE_SNAPSHOT) = answer_delete_snapshot,
    ON(RENAME_SNAPSHOT) = answer_rename_snapshot,
    ON(RESTORE_SNAPSHOT) = answer_restore_snapshot,
    ON(LIST_SNAPSHOTS) = answer_list_snapshots,
    ON(UNDELETE) = answer_undelete,
    ON(LIST_DELETED) = answer_list_deleted,
    ON(TRANSACT) = answer_transact,
    ON(FIND) = answer_find,
    ON(DIFF_SNAPSHOTS) = answer_diff_snapshots,
};

static int check_condition(struct model *model, const Pb__Condition *condition)
{
    struct lookup lookup;

    TRY(model_look_up(model, condition->path, TO_WRITE, &lookup));
    if ((lookup.missing_count > 0) != (condition->test == PB__CONDITION__TEST__ABSENT) ||
        (condition->test == PB__CONDITION__TEST__UNCHANGED &&
         model_last_change(lookup.last).last_txid > condition->txid))
        return CAIRN_CONDITION_FAILED;
    return 0;
}

static int answer_step(struct model *model, const Pb__Step *step, Pb__Reply *reply)
{
    Pb__Request request = PB__REQUEST__INIT;

    if (step->operation_case == PB__STEP__OPERATION_CONDITION)
        return check_condition(model, step->condition);
    request.mkdir = step->mkdir; /* Or whichever it is. */
    return answers[step->operation_case](model, &request, reply);
}

static struct model copy_model(struct model *model)
{
    struct model copy = *model;
    const struct model_deleted *deleted;

    copy.root = model_copy(model, model->root);
    copy.deleted = NULL;
    LL_FOREACH (model->deleted, deleted) {
        struct model_deleted *twin = ARENA_NEW(&model->trial->arena, struct model_deleted);

        *twin = *deleted;
        twin->tree = model_copy(model, deleted->tree);
        LL_APPEND(copy.deleted, twin);
    }
    return copy;
}

static int answer_transact(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model scratch = copy_model(model);

    for (uint32_t i = 0; i < request->transact->n_steps; i++) {
        model->failed_step = i + 1;
        TRY(answer_step(&scratch, request->transact->steps[i], reply));
    }
    *model = scratch;
    return 0;
}

Pb__Reply *model_answer(struct model *model, const Pb__Request *request)
{
    const struct method *method = method_of(request->operation_case);
    Pb__Reply *reply = new_message(model->trial, &pb__reply__descriptor);

    model->other_code = CAIRN_OK;
    model->may_promise_more = false;
    model->failed_step = 0;
    reply->result_case = method->result;
    *reply_body(reply) = new_message(model->trial, method_result_type(method));
    int rc = answers[request->operation_case](model, request, reply);
    if (rc != 0) {
        reply->result_case = PB__REPLY__RESULT_ERROR;
        reply->error = new_message(model->trial, &pb__error__descriptor);
        reply->error->code = (Pb__Code)rc;
        reply->error->step = model->failed_step;
    }
    return reply;
}

static int compare_differences(const void *left, const void *right)
{
    const Pb__Difference *a = *(Pb__Difference *const *)left;
    const Pb__Difference *b = *(Pb__Difference *const *)right;

    return a->kind != b->kind ? (int)a->kind - (int)b->kind
                              : bytes_compare(from_pb(a->path), from_pb(b->path));
}

static int compare_trees(const void *left, const void *right)
{
    const Pb__DeletedTree *a = *(Pb__DeletedTree *const *)left;
    const Pb__DeletedTree *b = *(Pb__DeletedTree *const *)right;

    return (a->inode_id > b->inode_id) - (a->inode_id < b->inode_id);
}

void model_sort_reply(Pb__Reply *reply)
{
    if (reply->result_case == PB__REPLY__RESULT_DIFFERENCES &&
        reply->differences->n_differences > 0)
        qsort((void *)reply->differences->differences, reply->differences->n_differences,
              sizeof(void *), compare_differences);
    if (reply->result_case == PB__REPLY__RESULT_DELETED_TREES && reply->deleted_trees->n_trees > 0)
        qsort((void *)reply->deleted_trees->trees, reply->deleted_trees->n_trees, sizeof(void *),
              compare_trees);
}
