#include "client/follow.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "client/requests.h"
#include "client/unary.h"
#include "proto/message.h"
#include "proto/rpc_pager.h"

/* A scan sends a page about every 100 ms. After this long, see whether reads go elsewhere now. */
#define SILENCE_MS 500

#define RETRY_PAUSE_MS 20

static enum progress fail(struct follow *follow, enum cairn_code code, const char *why)
{
    (void)error_set(follow->err, code, "%s %s", follow->server, why);
    return FOLLOW_FAILED;
}

enum progress follow_reject_page(struct follow *follow)
{
    return fail(follow, CAIRN_IO, MALFORMED_REPLY);
}

/* How long a node may have nothing to say. */
static uint64_t idle_ms(const struct follow *follow)
{
    return follow->operation == PB__REQUEST__OPERATION_WATCH ||
                   follow->operation == PB__REQUEST__OPERATION_READ_LOG
               ? MIN(MAX(follow->idle_ms, FEED_IDLE_MS), FEED_MAX_IDLE_MS)
               : 0;
}

static void restart_timeout(struct follow *follow)
{
    follow->deadline_ms = clock_now_ms() + idle_ms(follow) + client_timeout_ms(follow->client);
}

static uint64_t time_left_ms(const struct follow *follow)
{
    uint64_t now_ms = clock_now_ms();

    return follow->deadline_ms - MIN(now_ms, follow->deadline_ms);
}

/* Where reads go now; NULL, and `err` says why, if no node answers. */
static const char *find_server(struct cairn *client, struct cairn_error *err)
{
    const char *server = NULL;
    struct arena arena = {0};
    struct cairn_inode root;
    struct task task = {
        .operation = PB__REQUEST__OPERATION_STAT,
        .route = ROUTE_READ,
        .receiver = {.type = &inode_result,
                     .result = &root,
                     .arena = &arena,
                     .err = err,
                     .server = &server},
    };

    task.body = request_encode(task.operation, &(struct cairn_stat_request){.path = "/"}, &arena);
    client_run(client, &task, 1);
    arena_free(&arena);
    return server;
}

static enum progress on_message(struct follow *follow, struct bytes packed)
{
    ProtobufCMessage *page =
        message_unpack(method_result_type(method_of(follow->operation)), packed, &follow->arena);
    enum progress progress =
        page != NULL ? follow->deliver(follow, page) : follow_reject_page(follow);

    follow->is_given_up = progress == FOLLOW_FAILED;
    follow->is_first_page = false;
    arena_reset(&follow->arena);
    restart_timeout(follow);
    return progress;
}

static bool may_pass(enum cairn_code code)
{
    return code == CAIRN_UNAVAILABLE || code == CAIRN_NOT_ACTIVE || code == CAIRN_NOT_FORMATTED;
}

static enum progress on_end(struct follow *follow, const struct rpc_status *status)
{
    if (status->code == GRPC_STATUS_OK)
        return fail(follow, CAIRN_IO, "ended the scan before its last page");

    struct outcome why = outcome_of_failed_call(status, &follow->arena);
    (void)wire_copy_failure(follow->err, &why);
    if (why.retry_after_ms > 0)
        (void)usleep((useconds_t)(MIN(why.retry_after_ms, time_left_ms(follow)) * 1000));
    if (may_pass(why.code)) {
        follow->err->code = CAIRN_UNAVAILABLE;
        (void)error_wrap(follow->err, "%s", follow->server);
    }
    return FOLLOW_FAILED;
}

/* One that cannot restart has nowhere else to go, and waits out its timeout. */
static enum progress on_silence(struct follow *follow)
{
    if (time_left_ms(follow) == 0)
        return fail(follow, CAIRN_UNAVAILABLE, "sent no page in time");
    if (follow->cannot_restart)
        return FOLLOW_GOES_ON;

    const char *server = find_server(follow->client, follow->err);
    if (server == NULL)
        return FOLLOW_FAILED;
    return server == follow->server && idle_ms(follow) == 0
               ? FOLLOW_GOES_ON
               : fail(follow, CAIRN_UNAVAILABLE, "fell silent");
}

static struct rpc_pager *open_pager(const struct follow *follow, bool allows_standby)
{
    struct buffer packed = {0};
    struct rpc_header headers[2];

    message_pack(&packed, follow->request);
    struct rpc_request request = {
        .method = method_of(follow->operation)->path,
        .message = buffer_bytes(&packed),
        .headers = headers,
        .header_count =
            unary_caller_headers(headers, client_settings(follow->client)->user, allows_standby),
        .timeout_ms = NO_TIMEOUT,
    };
    struct rpc_pager *pager =
        rpc_pager_open(follow->server, client_settings(follow->client)->tls, &request);
    buffer_free(&packed);
    return pager;
}

static enum progress attempt(struct follow *follow, bool allows_standby)
{
    struct rpc_pager *pager = open_pager(follow, allows_standby);
    enum progress progress = FOLLOW_GOES_ON;

    follow->is_first_page = true;
    while (progress == FOLLOW_GOES_ON) {
        uint64_t patience_ms = MIN(time_left_ms(follow), idle_ms(follow) + SILENCE_MS);
        struct bytes message;
        struct rpc_status status;
        enum rpc_pager_event event = rpc_pager_next(pager, patience_ms, &message, &status);

        if (event == RPC_PAGER_MESSAGE)
            progress = on_message(follow, message);
        else
            progress = event == RPC_PAGER_ENDED ? on_end(follow, &status) : on_silence(follow);
    }
    rpc_pager_close(pager);
    return progress;
}

/* Each node drops its log in its own time, and one that was rebuilt has none from before. If none
 * gets any further, the first one's refusal stands. */
static enum progress attempt_on_others(struct follow *follow)
{
    struct endpoint_list *nodes = must_malloc(sizeof *nodes);
    const struct cairn_error refusal = *follow->err;
    enum progress progress = FOLLOW_FAILED;

    client_get_addresses(follow->client, nodes);
    for (size_t i = 0; i < nodes->count && progress == FOLLOW_FAILED && !follow->is_given_up; i++) {
        follow->server = nodes->items[i].text;
        progress = attempt(follow, true);
        if (progress == FOLLOW_FAILED && !follow->is_first_page && may_pass(follow->err->code))
            break;
        if (progress == FOLLOW_FAILED && !follow->is_given_up)
            *follow->err = refusal;
    }
    follow->server = NULL;
    free(nodes);
    return progress;
}

static int attempt_until_timeout(struct follow *follow)
{
    struct cairn_error *err = follow->err;

    restart_timeout(follow);
    while ((follow->server = find_server(follow->client, err)) != NULL) {
        enum progress progress = attempt(follow, client_settings(follow->client)->read_nearest);
        if (progress == FOLLOW_FAILED && !follow->is_given_up && err->code == CAIRN_EXPIRED)
            progress = attempt_on_others(follow);
        if (progress == FOLLOW_DONE)
            return error_set(err, CAIRN_OK, "%s", "");
        if (follow->cannot_restart)
            return error_wrap(err, "the scan was cut short");
        if (follow->is_given_up || !may_pass(err->code) || time_left_ms(follow) <= RETRY_PAUSE_MS)
            break;
        (void)usleep(RETRY_PAUSE_MS * 1000);
    }
    return (int)err->code;
}

int follow_run(struct follow *follow)
{
    int rc = protobuf_c_message_get_packed_size(follow->request) > REQUEST_MAX_BYTES
                 ? error_set(follow->err, CAIRN_LIMIT_EXCEEDED, REQUEST_TOO_LARGE)
                 : attempt_until_timeout(follow);

    arena_free(&follow->arena);
    return rc;
}
