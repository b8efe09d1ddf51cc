#include "tests/simulation/client.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/router.h"
#include "tests/simulation/errand.h"
#include "tests/simulation/trace.h"

#define MAX_NODES 5

struct client_call {
    struct call call;
    struct deed *deed;
    struct client_call *prev, *next;
};

struct probe {
    struct errand errand;
    uint64_t started_ms;
};

struct client {
    struct client_options options;
    struct simulation *simulation;
    struct history *history;
    struct router *router;
    uint64_t step_at_ms;
    struct stream *link;
    struct probe probes[MAX_NODES];
    struct client_call *calls;
    size_t calls_left;

    struct deed **attempts; /* By a request's id; NULL for the router's own. */
    size_t attempt_count, attempt_capacity;
    struct buffer packed;
};

struct client *client_create(struct simulation *simulation, struct history *history,
                             const struct client_options *options)
{
    struct client *client = ARENA_NEW(&history->trial->arena, struct client);
    struct endpoint_list endpoints = {.count = (size_t)options->node_count};

    CHECK(options->node_count <= MAX_NODES);
    for (int i = 0; i < options->node_count; i++)
        snprintf(endpoints.items[i].text, ADDRESS_SIZE, ADDRESS_FORMAT, i + 1);
    *client = (struct client){.options = *options, .simulation = simulation, .history = history};
    client->router = router_create(&(struct router_options){
        .endpoints = &endpoints,
        .seed = random_next(&history->trial->random_state),
        .reads_nearest = options->reads_nearest,
        .preferred = options->preferred,
    });
    return client;
}

void client_destroy(struct client *client)
{
    struct cairn_statistics statistics = {0};

    router_add_statistics(client->router, &statistics);
    client->history->coverage->standby_reads += statistics.standby_reads;
    router_destroy(client->router);
    free((void *)client->attempts);
    buffer_free(&client->packed);
}

size_t client_calls_left(const struct client *client)
{
    return client->calls_left;
}

void client_call(struct client *client, struct deed *deed, uint64_t now_ms)
{
    struct client_call *made = ARENA_NEW(&client->history->trial->arena, struct client_call);

    *made = (struct client_call){
        .call = {.operation = deed->request->operation_case,
                 .route = deed_is_write(deed) ? ROUTE_WRITE : ROUTE_READ,
                 .deadline_ms = now_ms + client->options.timeout_ms},
        .deed = deed,
    };
    message_pack(&made->call.body, *request_body(deed->request));
    trace_event(client->options.name, "calls", method_of(made->call.operation)->path, deed->number,
                0);
    router_on_call(client->router, &made->call);
    DL_APPEND(client->calls, made);
    client->calls_left++;
    client->step_at_ms = 0;
}

/* The router's work */

static void witness(void *context, const Pb__Reply *reply)
{
    struct client *client = context;

    CHECK(reply->id < client->attempt_count);
    if (client->attempts[reply->id] != NULL)
        history_witness(client->history, client->attempts[reply->id], reply);
}

static struct deed *deed_of(const struct client *client, const struct request *request)
{
    const struct client_call *made;

    DL_FOREACH (client->calls, made)
        if (made->call.attempts.id == request->id)
            return made->deed;
    return NULL;
}

static void send_batch(struct client *client, const struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct request *request = &batch->requests[i];
        struct deed *deed = deed_of(client, request);

        while (client->attempt_count <= request->id) {
            client->attempts =
                (struct deed **)must_grow((void *)client->attempts, client->attempt_count,
                                          &client->attempt_capacity, sizeof(struct deed *));
            client->attempts[client->attempt_count++] = NULL;
        }
        client->attempts[request->id] = deed;
        trace_event(client->options.name, "sends", method_of(request->operation)->path, request->id,
                    deed != NULL ? deed->number : 0);
    }
    client->packed.size = 0;
    wire_pack_batch(&client->packed, batch, bytes_of(NULL, 0));
    stream_send(client->link, buffer_bytes(&client->packed));
}

static void open_link(struct client *client, const char *address)
{
    const struct endpoint_list *addresses = router_addresses(client->router);
    int node = 0;

    while (strcmp(addresses->items[node].text, address) != 0)
        node++;
    client->link = stream_open(client->simulation, node, witness, client);
}

static void finish(struct client *client, struct client_call *made)
{
    enum cairn_code code = made->call.outcome.code;

    trace_event(client->options.name, "is told", code_name(code), made->deed->number, 0);
    history_end(client->history, made->deed, code);
    buffer_free(&made->call.body);
    DL_DELETE(client->calls, made);
    client->calls_left--;
}

static void perform(struct client *client, const struct router_work *work, uint64_t now_ms)
{
    if (work->close_link && client->link != NULL) {
        stream_close(client->link);
        client->link = NULL;
    }
    if (work->open_link != NULL)
        open_link(client, work->open_link);
    if (work->batch.count > 0)
        send_batch(client, &work->batch);
    for (int node = 0; node < client->options.node_count; node++) {
        if ((work->probes & only_node((size_t)node)) == 0)
            continue;
        client->probes[node].started_ms = now_ms;
        errand_ask(&client->probes[node].errand, client->simulation, node,
                   REQUEST(client->history->trial, STATUS));
    }
    for (struct call *call = work->finished; call != NULL; call = call->next)
        finish(client, CONTAINER_OF(call, struct client_call, call));
}

/* Events. Each function returns true if it had any for the router. */

static bool poll_link(struct client *client)
{
    struct outcome broken = outcome_of_failure(CAIRN_UNAVAILABLE, "the stream broke");
    bool has_news = false;

    if (client->link == NULL)
        return false;
    for (const Pb__Replies *replies; (replies = stream_take(client->link)) != NULL; has_news = true)
        for (size_t i = 0; i < replies->n_replies; i++)
            router_on_reply(client->router, replies->replies[i]);
    if (!stream_is_broken(client->link))
        return has_news;
    router_on_link_broken(client->router, &broken);
    return true;
}

static bool poll_probe(struct client *client, int node, uint64_t now_ms)
{
    struct outcome outcome = outcome_of_failure(CAIRN_UNAVAILABLE, "no answer");
    struct probe *probe = &client->probes[node];

    if (probe->errand.stream == NULL ||
        (!errand_poll(&probe->errand) && now_ms < probe->started_ms + STATUS_TIMEOUT_MS))
        return false;
    errand_cancel(&probe->errand);
    if (probe->errand.unanswered == 0)
        CHECK(wire_read_reply(*probe->errand.replies, PB__REQUEST__OPERATION_STATUS, &outcome));
    router_on_probe(client->router, (size_t)node, &outcome, (now_ms - probe->started_ms) * 1000);
    return true;
}

void client_step(struct client *client, uint64_t now_ms)
{
    bool has_news = poll_link(client);
    struct router_work work;

    for (int node = 0; node < client->options.node_count; node++)
        has_news |= poll_probe(client, node, now_ms);
    if (!has_news && now_ms < client->step_at_ms)
        return;
    if (one_in(client->history->trial, 300))
        router_on_link_aged(client->router);
    router_step(client->router, now_ms, &work);
    perform(client, &work, now_ms);
    client->step_at_ms = work.step_at_ms;
}
