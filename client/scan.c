/* Scans run on the caller's thread, apart from the engine. They leave the choice of a node to the
 * router: a scan goes wherever a trivial read has just been answered. */
#include <unistd.h>

#include "base/clock.h"
#include "client/client.h"
#include "client/requests.h"
#include "client/unary.h"
#include "proto/rpc_pager.h"

/* A node sends a page about every 100 ms. After this long, see whether reads go elsewhere now. */
#define SILENCE_MS 500

#define RETRY_PAUSE_MS 20

enum progress {
    SCAN_GOES_ON,
    SCAN_DONE,
    SCAN_FAILED, /* `err` says why. */
};

struct scan {
    struct cairn *client;
    const struct method *method;
    /* Shows the user a message of the method's type. */
    enum progress (*deliver)(struct scan *scan, const ProtobufCMessage *message);
    any_fn *on_page;
    void *context;
    struct cairn_error *err;

    struct buffer request;
    struct arena page;
    const char *server;   /* The client's. */
    uint64_t deadline_ms; /* For the next page. */
    bool has_results;     /* The user has seen some, so it cannot start again. */
};

static enum progress fail(struct scan *scan, enum cairn_code code, const char *why)
{
    (void)error_set(scan->err, code, "%s %s", scan->server, why);
    return SCAN_FAILED;
}

/* Pages */

static enum progress deliver_found(struct scan *scan, const ProtobufCMessage *message)
{
    struct cairn_found page;

    if (!convert_found(message, &page, &scan->page))
        return fail(scan, CAIRN_IO, MALFORMED_REPLY);
    scan->has_results |= page.count > 0 || page.denied_count > 0;
    bool wanted = ((cairn_found_fn *)scan->on_page)(scan->context, &page);
    return wanted && ((const Pb__Found *)message)->more ? SCAN_GOES_ON : SCAN_DONE;
}

static enum progress deliver_differences(struct scan *scan, const ProtobufCMessage *message)
{
    struct cairn_differences page;

    if (!convert_differences(message, &page, &scan->page))
        return fail(scan, CAIRN_IO, MALFORMED_REPLY);
    scan->has_results |= page.count > 0;
    bool wanted = ((cairn_differences_fn *)scan->on_page)(scan->context, &page);
    return wanted && ((const Pb__Differences *)message)->more ? SCAN_GOES_ON : SCAN_DONE;
}

static void restart_timeout(struct scan *scan)
{
    scan->deadline_ms = clock_now_ms() + client_timeout_ms(scan->client);
}

static uint64_t time_left_ms(const struct scan *scan)
{
    uint64_t now_ms = clock_now_ms();

    return scan->deadline_ms - MIN(now_ms, scan->deadline_ms);
}

/* Following the node */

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

    task.body = request_encode(task.operation, &(struct cairn_stat_request){"/"}, &arena);
    client_run(client, &task, 1);
    arena_free(&arena);
    return server;
}

static enum progress on_message(struct scan *scan, struct bytes packed)
{
    const ProtobufCMessage *message =
        message_unpack(method_result_type(scan->method), packed, &scan->page);
    enum progress progress =
        message != NULL ? scan->deliver(scan, message) : fail(scan, CAIRN_IO, MALFORMED_REPLY);

    arena_reset(&scan->page);
    restart_timeout(scan);
    return progress;
}

static bool may_pass(enum cairn_code code)
{
    return code == CAIRN_UNAVAILABLE || code == CAIRN_NOT_ACTIVE || code == CAIRN_NOT_FORMATTED;
}

static enum progress on_end(struct scan *scan, const struct rpc_status *status)
{
    if (status->code == GRPC_STATUS_OK)
        return fail(scan, CAIRN_IO, "ended the scan before its last page");

    struct outcome why = outcome_of_failed_call(status, &scan->page);
    (void)wire_copy_failure(scan->err, &why);
    if (may_pass(why.code)) {
        scan->err->code = CAIRN_UNAVAILABLE;
        (void)error_wrap(scan->err, "%s", scan->server);
    }
    return SCAN_FAILED;
}

/* A scan that has shown results has nowhere else to go, and waits out its timeout. */
static enum progress on_silence(struct scan *scan)
{
    if (time_left_ms(scan) == 0)
        return fail(scan, CAIRN_UNAVAILABLE, "sent no page in time");
    if (scan->has_results)
        return SCAN_GOES_ON;

    const char *server = find_server(scan->client, scan->err);
    if (server == NULL)
        return SCAN_FAILED;
    return server == scan->server ? SCAN_GOES_ON : fail(scan, CAIRN_UNAVAILABLE, "fell silent");
}

static enum progress attempt(struct scan *scan)
{
    const struct settings *settings = client_settings(scan->client);
    struct rpc_header headers[2];
    struct rpc_request request = {
        .method = scan->method->path,
        .message = buffer_bytes(&scan->request),
        .headers = headers,
        .header_count = unary_caller_headers(headers, settings->user, settings->read_nearest),
        .timeout_ms = NO_TIMEOUT,
    };
    struct rpc_pager *pager = rpc_pager_open(scan->server, &request);
    enum progress progress = SCAN_GOES_ON;

    while (progress == SCAN_GOES_ON) {
        struct bytes message;
        struct rpc_status status;
        enum rpc_pager_event event =
            rpc_pager_next(pager, MIN(time_left_ms(scan), SILENCE_MS), &message, &status);

        if (event == RPC_PAGER_MESSAGE)
            progress = on_message(scan, message);
        else
            progress = event == RPC_PAGER_ENDED ? on_end(scan, &status) : on_silence(scan);
    }
    rpc_pager_close(pager);
    return progress;
}

static int attempt_until_timeout(struct scan *scan)
{
    restart_timeout(scan);
    while ((scan->server = find_server(scan->client, scan->err)) != NULL) {
        if (attempt(scan) == SCAN_DONE)
            return error_set(scan->err, CAIRN_OK, "%s", "");
        if (scan->has_results)
            return error_wrap(scan->err, "the scan was cut short");
        if (!may_pass(scan->err->code) || time_left_ms(scan) <= RETRY_PAUSE_MS)
            break;
        (void)usleep(RETRY_PAUSE_MS * 1000);
    }
    return (int)scan->err->code;
}

static int run(struct scan *scan, const void *request)
{
    message_pack(&scan->request, request_encode(scan->method->operation, request, &scan->page));
    int rc = scan->request.size > REQUEST_MAX_BYTES
                 ? error_set(scan->err, CAIRN_LIMIT_EXCEEDED, REQUEST_TOO_LARGE)
                 : attempt_until_timeout(scan);

    buffer_free(&scan->request);
    arena_free(&scan->page);
    return rc;
}

int cairn_find(struct cairn *client, const struct cairn_find_request *request, void *context,
               cairn_found_fn *on_page, struct cairn_error *err)
{
    struct scan scan = {
        .client = client,
        .method = method_of(PB__REQUEST__OPERATION_FIND),
        .deliver = deliver_found,
        .on_page = (any_fn *)on_page,
        .context = context,
        .err = err,
    };

    return run(&scan, request);
}

int cairn_diff_snapshots(struct cairn *client, const struct cairn_diff_snapshots_request *request,
                         void *context, cairn_differences_fn *on_page, struct cairn_error *err)
{
    struct scan scan = {
        .client = client,
        .method = method_of(PB__REQUEST__OPERATION_DIFF_SNAPSHOTS),
        .deliver = deliver_differences,
        .on_page = (any_fn *)on_page,
        .context = context,
        .err = err,
    };

    return run(&scan, request);
}
