/* A node with its service on a test host, and connections to it. */
#ifndef TESTS_SERVER_TEST_NODE_H
#define TESTS_SERVER_TEST_NODE_H

#include "server/hadoop/gateway.h"
#include "tests/server/requests.h"
#include "tests/server/test_host.h"

#define ROOT_OWNER "hdfs"

/* Nodes n1, n2, ... with small segments, and their data in the trial's directory. */
struct config *test_config(struct trial *trial, size_t node_count);

struct test_node {
    struct test_host host;
    struct store_limits limits;
    struct node_options options;
    size_t reader_count; /* From its next start, it lends them even the least of reads. */
    struct node *node;   /* NULL while it is down. */
    struct service *service;
    struct gateway *gateway;
    struct roster roster;
    struct connection *connections;
};

/* Leaves it down, with the default limits. It must not move afterwards. */
void test_node_init(struct test_node *node, struct trial *trial, const struct config *config,
                    int self);
int test_node_open(struct test_node *node, struct cairn_error *err);

/* test_node_open, which must succeed. */
void test_node_start(struct test_node *node);

/* Drops its jobs and its connections. */
void test_node_crash(struct test_node *node);

/* One turn of the server's loop. It runs no jobs. The second fails the test on a fault. */
void test_node_step(struct test_node *node);
void test_node_turn(struct test_node *node);

/* All zeros is a closed one. */
struct connection {
    struct test_node *node; /* NULL while closed. */
    struct caller caller;
    struct arrival *arrivals;
    bool stops_reading; /* It is congested from its next reply on. */
    struct connection *prev, *next;
};

void connection_open(struct connection *connection, struct test_node *node);
void connection_close(struct connection *connection);

/* The batch must last until it is answered. Fails as service_submit does, in the trial's `err`. */
int connection_send(struct connection *connection, const Pb__Batch *batch);

/* The oldest reply that has not been taken, in the trial's arena, or NULL. */
Pb__Reply *connection_take(struct connection *connection);

/* An empty batch in the trial's arena, with room for `capacity` requests. */
Pb__Batch *new_batch(struct trial *trial, size_t capacity);
Pb__Batch *batch_of(struct trial *trial, Pb__Request *request);

/* The request's id is its index. */
void batch_add(Pb__Batch *batch, Pb__Request *request);

#endif
