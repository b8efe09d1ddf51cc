#include "client/link.h"

#include "proto/message.h"

static void on_unary_answer(void *context, const struct unary_answer *answer)
{
    struct link *link = context;

    if (answer->reply != NULL)
        router_on_reply(link->router, answer->reply);
    else
        router_on_link_broken(link->router, &answer->outcome);
}

static void on_stream_message(void *context, struct bytes message)
{
    struct link *link = context;
    Pb__Replies *replies = message_unpack(&pb__replies__descriptor, message, link->calls.arena);

    if (replies == NULL) {
        struct outcome why = outcome_of_failure(CAIRN_UNAVAILABLE, MALFORMED_REPLY);
        router_on_link_broken(link->router, &why);
        return;
    }
    for (size_t i = 0; i < replies->n_replies; i++)
        router_on_reply(link->router, replies->replies[i]);
}

static void on_stream_end(void *context, const struct rpc_status *status)
{
    struct link *link = context;
    struct outcome why = outcome_of_rpc_failure(status);

    link->connection->broken = true;
    router_on_link_broken(link->router, &why);
}

void link_init(struct link *link, const struct settings *settings, struct router *router,
               struct pool *pool, struct arena *arena)
{
    *link = (struct link){
        .router = router,

        .calls = {.pool = pool, .arena = arena, .settings = settings, .on_answer = on_unary_answer},
    };
}

static void close_link(struct link *link)
{
    unary_cancel_all(&link->calls);
    if (link->stream != NULL) {
        rpc_stream_close(link->stream);
        pool_release(link->calls.pool, link->connection, false);
    }
    link->address = NULL;
    link->connection = NULL;
    link->stream = NULL;
    link->unsent.size = 0;
}

void link_free(struct link *link)
{
    close_link(link);
    buffer_free(&link->unsent);
}

static bool open_stream(struct link *link, bool first_try, uint64_t now_ms)
{
    static const struct rpc_stream_handler handler = {.on_message = on_stream_message,
                                                      .on_end = on_stream_end};

    link->connection = pool_acquire(link->calls.pool, link->address, first_try, now_ms);
    if (link->connection != NULL)
        link->stream = rpc_stream_open(link->connection->channel, STREAM_METHOD, &handler, link);
    return link->stream != NULL;
}

/* Only the router's greeting can be left unsent, as nothing follows until that is answered. */
static void send_on_stream(struct link *link, const struct router_work *work, uint64_t now_ms)
{
    if (work->batch.count > 0)
        wire_pack_batch(&link->unsent, &work->batch, bytes_of_string(link->calls.settings->user));
    if (link->unsent.size == 0)
        return;
    if (link->stream == NULL && !open_stream(link, work->open_link != NULL, now_ms))
        return;
    rpc_stream_send(link->stream, buffer_bytes(&link->unsent));
    link->unsent.size = 0;
    if (connection_is_aged(link->connection, now_ms))
        router_on_link_aged(link->router);
}

void link_perform(struct link *link, const struct router_work *work, uint64_t now_ms)
{
    if (work->close_link)
        close_link(link);
    if (work->open_link != NULL)
        link->address = work->open_link;
    if (link->address == NULL)
        return;
    if (link->calls.settings->unary) {
        unary_start_queued(&link->calls, now_ms);
        unary_send(&link->calls, link->address, &work->batch, NO_TIMEOUT, now_ms, link);
    } else {
        send_on_stream(link, work, now_ms);
    }
}

bool link_is_queued(const struct link *link)
{
    return link->unsent.size > 0 || link->calls.queued != NULL;
}
