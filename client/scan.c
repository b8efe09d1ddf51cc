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

static int run(struct scan *scan, const void *request)
{
    struct arena arena = {0};

    scan->follow.request = request_encode(scan->follow.operation, request, &arena);
    int rc = follow_run(&scan->follow);
    arena_free(&arena);
    return rc;
}

int cairn_find(struct cairn *client, const struct cairn_find_request *request, void *context,
               cairn_found_fn *on_page, struct cairn_error *err)
{
    struct scan scan = {
        .follow = {.client = client,
                   .operation = PB__REQUEST__OPERATION_FIND,
                   .deliver = deliver_found,
                   .err = err},
        .on_page = (any_fn *)on_page,
        .context = context,
    };

    return run(&scan, request);
}

int cairn_diff_snapshots(struct cairn *client, const struct cairn_diff_snapshots_request *request,
                         void *context, cairn_differences_fn *on_page, struct cairn_error *err)
{
    struct scan scan = {
        .follow = {.client = client,
                   .operation = PB__REQUEST__OPERATION_DIFF_SNAPSHOTS,
                   .deliver = deliver_differences,
                   .err = err},
        .on_page = (any_fn *)on_page,
        .context = context,
    };

    return run(&scan, request);
}

int cairn_check_blocks(struct cairn *client, const struct cairn_check_blocks_request *request,
                       void *context, cairn_checked_blocks_fn *on_page, struct cairn_error *err)
{
    struct scan scan = {
        .follow = {.client = client,
                   .operation = PB__REQUEST__OPERATION_CHECK_BLOCKS,
                   .deliver = deliver_checked_blocks,
                   .err = err},
        .on_page = (any_fn *)on_page,
        .context = context,
    };

    return run(&scan, request);
}
