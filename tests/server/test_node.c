#include "tests/server/test_node.h"

#include <stdio.h>
#include <utlist.h>

struct arrival {
    Pb__Reply *reply;
    struct arrival *prev, *next;
};

struct config *test_config(struct trial *trial, size_t node_count)
{
    struct config *config = ARENA_NEW(&trial->arena, struct config);

    config_init(config);
    strcpy(config->anonymous_user, ROOT_OWNER);
    snprintf(config->name, sizeof config->name, "test");
    config->segment_bytes = 64 * KIB;
    config->node_count = node_count;
    for (size_t i = 0; i < node_count; i++) {
        struct node_config *node = &config->nodes[i];

        snprintf(node->id, sizeof node->id, "n%zu", i + 1);
        snprintf(node->client_address, ADDRESS_SIZE, ADDRESS_FORMAT, (int)i + 1);
        snprintf(node->peer_address, ADDRESS_SIZE, "n%zu.invalid:2", i + 1);
        snprintf(node->data_dir, sizeof node->data_dir, "%s", trial_path(trial, node->id));
    }
    return config;
}

void test_node_init(struct test_node *node, struct trial *trial, const struct config *config,
                    int self)
{
    *node = (struct test_node){
        .limits = store_default_limits,
        .options = {.config = config,
                    .roster = &node->roster,
                    .self = self,
                    .account = ROOT_OWNER,
                    .limits = &node->limits},
    };
    roster_init(&node->roster, config, self);
    test_host_init(&node->host, trial, config->nodes[self].id);
}

int test_node_open(struct test_node *node, struct cairn_error *err)
{
    TRY(path_make_directory(node->options.config->nodes[node->options.self].data_dir, err));
    roster_init(&node->roster, node->options.config, node->options.self);
    TRY(node_open(&node->host.host, &node->options, &node->node, err));
    node->service = service_create(node->node);
    if (node->reader_count > 0)
        service_use_readers(node->service, node->reader_count, 1);
    node->gateway = gateway_create(node->node, node->service);
    return 0;
}

void test_node_start(struct test_node *node)
{
    struct cairn_error err;

    assert_ok(test_node_open(node, &err), &err);
}

void test_node_crash(struct test_node *node)
{
    struct connection *connection;
    struct connection *next;

    DL_FOREACH_SAFE (node->connections, connection, next)
        connection_close(connection);
    gateway_destroy(node->gateway);
    test_host_drop_jobs(&node->host);
    service_destroy(node->service);
    node_close(node->node);
    node->node = NULL;
}

void test_node_step(struct test_node *node)
{
    test_host_collect(&node->host);
    node_begin_turn(node->node);
    service_step(node->service);
    gateway_step(node->gateway);
    node_end_turn(node->node);
}

void test_node_turn(struct test_node *node)
{
    test_node_step(node);
    assert_no_fault(&node->host);
}

static void deliver(struct caller *caller, struct bytes packed)
{
    struct connection *connection = CONTAINER_OF(caller, struct connection, caller);
    struct arena *arena = &connection->node->host.trial->arena;
    const Pb__Replies *replies = message_unpack(&pb__replies__descriptor, packed, arena);

    CHECK(replies != NULL);
    for (size_t i = 0; i < replies->n_replies; i++) {
        struct arrival *arrival = ARENA_NEW(arena, struct arrival);

        arrival->reply = replies->replies[i];
        DL_APPEND(connection->arrivals, arrival);
    }
    if (connection->stops_reading)
        service_set_congested(connection->node->service, caller, true);
}

void connection_open(struct connection *connection, struct test_node *node)
{
    *connection = (struct connection){.node = node, .caller = {.deliver = deliver}};
    DL_APPEND(node->connections, connection);
}

void connection_close(struct connection *connection)
{
    if (connection->node == NULL)
        return;
    service_forget(connection->node->service, &connection->caller);
    DL_DELETE(connection->node->connections, connection);
    *connection = (struct connection){0};
}

int connection_send(struct connection *connection, const Pb__Batch *batch)
{
    struct submission *submission = submission_create();

    submission->batch = batch;
    return service_submit(connection->node->service, &connection->caller, submission,
                          &connection->node->host.trial->err);
}

Pb__Reply *connection_take(struct connection *connection)
{
    struct arrival *arrival = connection->arrivals;

    if (arrival == NULL)
        return NULL;
    DL_DELETE(connection->arrivals, arrival);
    return arrival->reply;
}

Pb__Batch *new_batch(struct trial *trial, size_t capacity)
{
    Pb__Batch *batch = new_message(trial, &pb__batch__descriptor);

    batch->requests = (Pb__Request **)arena_alloc(&trial->arena, capacity * sizeof(Pb__Request *));
    return batch;
}

Pb__Batch *batch_of(struct trial *trial, Pb__Request *request)
{
    Pb__Batch *batch = new_batch(trial, 1);

    batch_add(batch, request);
    return batch;
}

void batch_add(Pb__Batch *batch, Pb__Request *request)
{
    request->id = batch->n_requests;
    batch->requests[batch->n_requests++] = request;
}
