#include "server/service/transaction.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/protocol.h"
#include "server/operations/path.h"
#include "server/service/operations.h"

#define MAX_LOG_BYTES (4 * MIB)

/* A transaction runs in one turn of the loop, which must stay far shorter than a lease. Its work is
 * the levels of its paths, the entries read to check a user's rights over small subtrees, and the
 * deleted rows that it passes over. */
#define MAX_WORK ((size_t)400000)
#define MAX_ROW_BYTES (32 * MIB)

/* Each is checked in slices, and the steps before it are then run again. */
#define MAX_LARGE_SUBTREES 100

static int check_condition(struct call *call, const Pb__Condition *condition)
{
    struct walk walk;

    if (condition->test < PB__CONDITION__TEST__EXISTS ||
        condition->test > PB__CONDITION__TEST__UNCHANGED)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "a condition needs a test");
    TRY(call_walk(call, condition->path, &walk));
    struct bytes path = path_shown(walk.path);
    if (walk_found(&walk) == (condition->test == PB__CONDITION__TEST__ABSENT))
        return error_set(call->err, CAIRN_CONDITION_FAILED, "%s %s", QUOTED(path),
                         walk_found(&walk) ? "exists" : "does not exist");
    if (condition->test == PB__CONDITION__TEST__UNCHANGED &&
        call_last_change(call, &walk) > condition->txid)
        return error_set(call->err, CAIRN_CONDITION_FAILED, "%s has changed since txid %" PRIu64,
                         QUOTED(path), condition->txid);
    return 0;
}

/* A step is numbered as the request that it holds. */
static int run_step(struct call *call, const Pb__Step *step, uint64_t *inode_id)
{
    Pb__Request request = PB__REQUEST__INIT;
    struct call inner = *call;

    if (step->operation_case == PB__STEP__OPERATION_CONDITION)
        return check_condition(call, step->condition);
    request.operation_case = (Pb__Request__OperationCase)step->operation_case;
    request.mkdir = step->mkdir; /* The members of a oneof share their place. */
    const struct operation *operation = operation_of(&request);
    if (operation == NULL)
        return error_set(call->err, CAIRN_UNSUPPORTED, "it holds no operation that %s knows",
                         call->host->name);
    inner.request = &request;
    int rc = operation->handle(&inner);
    call->levels = inner.levels + (call->budget - inner.budget);
    if (rc == 0)
        *inode_id = inner.reply.written->inode_id;
    return rc;
}

int transaction_name_step(struct call *call, int rc)
{
    if (rc > 0 && call->task->step != 0) {
        (void)error_wrap(call->err, "step %u", call->task->step);
        call->err->step = call->task->step;
    }
    return rc;
}

static int check_limit(const char *what, size_t used, size_t limit, struct cairn_error *err)
{
    if (used > limit)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "the transaction %s; the limit is %zu", what,
                         limit);
    return 0;
}

static int check_limits(const struct call *call, size_t log_bytes, size_t row_bytes,
                        size_t skipped_keys)
{
    size_t work = call->levels + skipped_keys / SKIPPED_KEYS_PER_LEVEL;

    TRY(check_limit("makes too many bytes of log", log_bytes, MAX_LOG_BYTES, call->err));
    TRY(check_limit("writes too many bytes of rows", row_bytes, MAX_ROW_BYTES, call->err));
    TRY(check_limit("passes through too many directories and entries", work, MAX_WORK, call->err));
    return check_limit("deletes too many large trees", call->task->passed_count, MAX_LARGE_SUBTREES,
                       call->err);
}

static int run_steps(struct call *call, uint64_t *inode_id)
{
    const Pb__TransactRequest *request = call->request->transact;
    const struct store *store = call->namespace->store;
    size_t log_bytes = draft_bytes(call->draft);
    size_t row_bytes = store_unmarked_bytes(store);
    size_t skipped_keys = store_skipped_keys(store);

    for (size_t i = 0; i < request->n_steps; i++) {
        arena_reset(call->arena);
        int rc = run_step(call, request->steps[i], inode_id);
        if (rc == 0)
            rc = check_limits(call, draft_bytes(call->draft) - log_bytes,
                              store_unmarked_bytes(store) - row_bytes,
                              store_skipped_keys(store) - skipped_keys);
        call->task->step = (unsigned)(i + 1);
        TRY(transaction_name_step(call, rc));
    }
    return 0;
}

int plan_transaction(struct call *call)
{
    size_t count = call->request->transact->n_steps;
    uint64_t inode_id = 0;

    if (count > TRANSACTION_MAX_STEPS)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "a transaction has %zu steps; the limit is %d", count,
                         TRANSACTION_MAX_STEPS);
    struct draft_savepoint savepoint = draft_save(call->draft);
    int rc = run_steps(call, &inode_id);
    call->budget = SLICE_BUDGET - MIN(count * 8, SLICE_BUDGET);
    if (rc != 0) {
        draft_roll_back(call->draft, &savepoint);
        return rc;
    }
    draft_keep(call->draft);
    return call_written(call, inode_id);
}
