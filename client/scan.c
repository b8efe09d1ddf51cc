/* Find, DiffSnapshots and CheckBlocks. */
#include "client/follow.h"
#include "client/requests.h"

struct scan {
    struct follow follow;
    any_fn *on_page;
    void *context;
};

static enum progress deliver_found(struct follow *follow, ProtobufCMessage *message)
{
    const struct scan *scan = CONTAINER_OF(follow, struct scan, follow);
    struct cairn_found page;

    if (!convert_found(message, &page, &follow->arena))
        return follow_reject_page(follow);
    follow->cannot_restart |= page.count > 0 || page.denied_count > 0;
    bool wanted = ((cairn_found_fn *)scan->on_page)(scan->context, &page);
    return wanted && ((const Pb__Found *)message)->more ? FOLLOW_GOES_ON : FOLLOW_DONE;
}

static enum progress deliver_differences(struct follow *follow, ProtobufCMessage *message)
{
    const struct scan *scan = CONTAINER_OF(follow, struct scan, follow);
    struct cairn_differences page;

    if (!convert_differences(message, &page, &follow->arena))
        return follow_reject_page(follow);
    follow->cannot_restart |= page.count > 0;
    bool wanted = ((cairn_differences_fn *)scan->on_page)(scan->context, &page);
    return wanted && ((const Pb__Differences *)message)->more ? FOLLOW_GOES_ON : FOLLOW_DONE;
}

static enum progress deliver_checked_blocks(struct follow *follow, ProtobufCMessage *message)
{
    const struct scan *scan = CONTAINER_OF(follow, struct scan, follow);
    struct cairn_checked_blocks page;

    if (!convert_checked_blocks(message, &page, &follow->arena))
        return follow_reject_page(follow);
    follow->cannot_restart |= page.troubled_count + page.open_file_count + page.denied_count > 0;
    bool wanted = ((cairn_checked_blocks_fn *)scan->on_page)(scan->context, &page);
    return wanted && ((const Pb__CheckedBlocks *)message)->more ? FOLLOW_GOES_ON : FOLLOW_DONE;
}

static int run(struct cairn *client, Pb__Request__OperationCase operation, const void *request,
               struct scan scan, struct cairn_error *err)
{
    struct arena arena = {0};

    scan.follow.client = client;
    scan.follow.operation = operation;
    scan.follow.request = request_encode(operation, request, &arena);
    scan.follow.err = err;
    int rc = follow_run(&scan.follow);
    arena_free(&arena);
    return rc;
}

int cairn_find(struct cairn *client, const struct cairn_find_request *request, void *context,
               cairn_found_fn *on_page, struct cairn_error *err)
{
    return run(client, PB__REQUEST__OPERATION_FIND, request,
               (struct scan){{.deliver = deliver_found}, (any_fn *)on_page, context}, err);
}

int cairn_diff_snapshots(struct cairn *client, const struct cairn_diff_snapshots_request *request,
                         void *context, cairn_differences_fn *on_page, struct cairn_error *err)
{
    return run(client, PB__REQUEST__OPERATION_DIFF_SNAPSHOTS, request,
               (struct scan){{.deliver = deliver_differences}, (any_fn *)on_page, context}, err);
}

int cairn_check_blocks(struct cairn *client, const struct cairn_check_blocks_request *request,
                       void *context, cairn_checked_blocks_fn *on_page, struct cairn_error *err)
{
    return run(client, PB__REQUEST__OPERATION_CHECK_BLOCKS, request,
               (struct scan){{.deliver = deliver_checked_blocks}, (any_fn *)on_page, context}, err);
}
