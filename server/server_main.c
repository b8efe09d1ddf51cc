/* `cairn server`: one node, with real threads, sockets and clocks as its host. */
#include <inttypes.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/logger.h"
#include "base/open_files.h"
#include "proto/protocol.h"
#include "server/hadoop/port.h"
#include "server/http/http.h"
#include "server/io/groups.h"
#include "server/io/lock.h"
#include "server/io/relaunch.h"
#include "server/io/signals.h"
#include "server/io/workers.h"
#include "server/node/advice.h"
#include "server/node/rescue.h"
#include "server/rpc/health.h"
#include "server/rpc/peers.h"
#include "server/rpc/reflection.h"
#include "server/rpc/streams.h"
#include "server/rpc/unary.h"
#include "server/server.h"

#define TICK_MS 5
#define MAX_SPACE_PAUSE_MS 5000
#define STAY_AWAKE_NS 200000
#define MAX_EVENTS_BETWEEN_TURNS 256
#define MAX_READERS 47      /* Each may hold two of the 126 read transactions that LMDB allows. */
#define SHORT_TURN_NS 20000 /* After a longer one, look for several events before the next. */
#define LONG_TURN_NS 200000
#define IDLE_POLLS_AFTER_LONG_TURN 16

struct server {
    struct host host;
    struct link_owner links;
    struct file lock;
    char *account;
    bool events_are_dense;
    uint64_t stop_by_ms;
    struct workers *workers;
    struct rescue rescue; /* Hears the peers while there is no node. */
    struct node *node;
    struct service *service;
    struct gateway *gateway;

    struct peers peers;
    struct streams streams;
    struct unary *unary;
    struct health *health;
    struct reflection *reflection;
    struct rpc_server *client_port, *peer_port;
    struct hadoop_port *hadoop_port;
    struct http *http;
};

static void submit(struct host *host, enum lane lane, struct job *job)
{
    workers_submit(CONTAINER_OF(host, struct server, host)->workers, lane, job);
}

static void send_to_peer(struct host *host, int to, const Peer__Message *message)
{
    peers_send(&CONTAINER_OF(host, struct server, host)->peers, to, message);
}

static uint64_t now_ms(struct host *host)
{
    (void)host;
    return clock_now_ms();
}

static uint64_t wall_ms(struct host *host)
{
    (void)host;
    return clock_wall_ms();
}

static void new_uuid(struct host *host, uuid_t uuid)
{
    (void)host;
    uuid_generate_random(uuid);
}

static int find_groups(struct host *host, const char *user, struct buffer *groups,
                       struct cairn_error *err)
{
    (void)host;
    return system_groups(user, groups, err);
}

static void wake_loop(void *loop)
{
    rpc_loop_wake(loop);
}

static void on_peer_message(struct link_owner *links, int from, Peer__LinkKind kind,
                            const Peer__Message *message)
{
    struct server *server = CONTAINER_OF(links, struct server, links);

    if (server->node == NULL)
        rescue_receive(&server->rescue, from, message);
    else if (kind == PEER__LINK_KIND__CONTROLLER)
        node_receive_from_controller(server->node, from, message);
    else
        node_receive(server->node, from, message);
}

static bool is_trusted(const void *config, const struct sockaddr *caller)
{
    return config_trusts(config, caller);
}

static int listen_on(struct server *server, struct rpc_server_options options,
                     struct rpc_server **port, struct cairn_error *err)
{
    const struct config *config = server->links.config;

    options.tls = server->links.tls;
    options.who = server->links.name;
    /* With no trusted network, there is TLS or the address is a loopback one. */
    if (config->trusted_networks.count > 0) {
        options.admit = is_trusted;
        options.admit_context = config;
    }
    return rpc_server_start(server->links.loop, &options, port, err);
}

static int open_client_port(struct server *server, const struct node_config *self,
                            struct cairn_error *err)
{
    size_t count = 1 + HEALTH_ROUTE_COUNT + REFLECTION_ROUTE_COUNT + method_count;
    struct rpc_route *routes = must_calloc(count, sizeof *routes);

    routes[0] = streams_route(&server->streams);
    health_routes(server->health, routes + 1);
    reflection_routes(server->reflection, routes + 1 + HEALTH_ROUTE_COUNT);
    unary_routes(server->unary, routes + count - method_count);
    int rc = listen_on(server,
                       (struct rpc_server_options){.address = self->client_address,
                                                   .routes = routes,
                                                   .route_count = count,
                                                   .max_message_bytes = BATCH_MAX_BYTES,
                                                   .callers = TLS_USER},
                       &server->client_port, err);
    free(routes);
    return rc;
}

static int meet_peers(struct server *server, const struct node_config *self,
                      struct cairn_error *err)
{
    struct rpc_route link = peers_route(&server->peers);

    peers_open(&server->peers, &server->links);
    return listen_on(server,
                     (struct rpc_server_options){.address = self->peer_address,
                                                 .routes = &link,
                                                 .route_count = 1,
                                                 .max_message_bytes = RPC_MAX_MESSAGE_BYTES,
                                                 .callers = TLS_CALLING_NODE},
                     &server->peer_port, err);
}

/* A repair needs room, and a process that exited would not see it return. */
static int open_node(struct server *server, const struct node_options *options,
                     struct cairn_error *err)
{
    int rc;

    for (uint64_t pause_ms = TICK_MS;
         (rc = node_open(&server->host, options, &server->node, err)) == CAIRN_NO_SPACE;
         pause_ms = MIN(4 * pause_ms, MAX_SPACE_PAUSE_MS)) {
        if (pause_ms == TICK_MS)
            LOG_ERROR(server->host.name, "%s; waiting for room", err->message);
        if (signals_await_stop(pause_ms) != 0)
            break;
    }
    return rc;
}

static int open_after_rescue(struct server *server, const struct node_options *options,
                             struct cairn_error *err)
{
    rescue_begin(&server->rescue, &server->host, options, err);
    for (bool is_done = false; !is_done;) {
        if (signals_ask_to_stop())
            return (int)err->code;
        peers_tick(&server->peers);
        rpc_loop_poll(server->links.loop, TICK_MS);
        TRY(rescue_step(&server->rescue, &is_done, err));
    }
    return open_node(server, options, err);
}

/* With the loop, a thread for each core. */
static size_t reader_count(void)
{
    cpu_set_t allowed;

    /* It fails only where there are more cores than the set can hold. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MAX_READERS;
    int others = CPU_COUNT(&allowed) - 1;
    return (size_t)MIN(MAX(others, 1), MAX_READERS);
}

static int start(struct server *server, struct cairn_error *err)
{
    const struct config *config = server->links.config;
    struct roster *roster = &server->links.roster;
    const struct node_config *self = &config->nodes[roster->self];
    struct node_options options = {config, roster, roster->self, server->account,
                                   &store_default_limits};

    TRY(config_check_listen(config, options.self, err));
    TRY(tls_open_node(config, options.self, &server->links.tls, err));
    TRY(lock_acquire(&server->lock, self->data_dir, err));
    TRY(advice_set_trap(self->data_dir, err));
    TRY(http_open(config, options.self, wake_loop, server->links.loop, &server->http, err));
    int rc = open_node(server, &options, err);
    if (rc == 0 || rc == CAIRN_DAMAGED)
        TRY(meet_peers(server, self, err));
    if (rc == CAIRN_DAMAGED)
        rc = open_after_rescue(server, &options, err);
    if (rc != 0)
        return advice_add(self->data_dir, err);
    TRY(lock_sign(&server->lock, server->node->replica.setup.incarnation, err));

    size_t readers = reader_count();
    server->workers = workers_start(readers, server->links.loop, wake_loop);
    server->service = service_create(server->node);
    service_use_readers(server->service, readers, LEAST_LENT_COST);
    server->gateway = gateway_create(server->node, server->service);
    server->streams.service = server->service;
    server->unary = unary_create(server->service);
    server->health = health_create();
    server->reflection = reflection_create();
    TRY(service_open_audit(server->service, err));
    TRY(open_client_port(server, self, err));
    TRY(hadoop_port_open(server->node, server->gateway, wake_loop, server->links.loop,
                         &server->hadoop_port, err));

    uint64_t last_txid = server->node->replica.outline.last.txid;
    LOG_INFO(self->id, "serving clients at %s and peers at %s, from %s", self->client_address,
             self->peer_address, self->data_dir);
    if (last_txid > 0)
        LOG_INFO(self->id, "the store is at txid %" PRIu64 ", and the log ends at %" PRIu64,
                 store_flushed(server->node->storage.store).position.txid, last_txid);
    else
        LOG_INFO(self->id, "empty: waiting for the active, or for `cairn admin format`");
    return 0;
}

static void stop(struct server *server)
{
    http_close(server->http);
    hadoop_port_close(server->hadoop_port);
    peers_close(&server->peers);
    if (server->peer_port != NULL)
        rpc_server_stop(server->peer_port);
    if (server->service != NULL) {
        streams_close(&server->streams);
        unary_destroy(server->unary);
        gateway_destroy(server->gateway);
        health_destroy(server->health);
        reflection_destroy(server->reflection);
        if (server->client_port != NULL)
            rpc_server_stop(server->client_port);
        workers_stop(server->workers);
        service_destroy(server->service);
    }
    if (server->node != NULL)
        node_close(server->node);
    rpc_loop_destroy(server->links.loop);
    link_owner_free(&server->links);
    file_close(&server->lock);
    free(server->account);
}

/* Returns true if there is more to do at once. */
static bool take_turn(struct server *server)
{
    workers_collect(server->workers);
    node_begin_turn(server->node);
    hadoop_port_take_calls(server->hadoop_port);
    bool has_requests = service_step(server->service);
    has_requests |= gateway_step(server->gateway);
    has_requests |= http_relay(server->http, server->gateway);
    has_requests |= node_end_turn(server->node);
    return hadoop_port_flush(server->hadoop_port) || has_requests;
}

static void tick(struct server *server)
{
    peers_tick(&server->peers);
    if (server->links.tls != NULL)
        server->host.certificate_expires_ms = tls_expiry_first_ms(tls_expiry(server->links.tls));
    server->node->has_controller = peers_have_controller(&server->peers);
    health_set(server->health, "", true);
    health_set(server->health, ADMIN_SERVICE, true);
    health_set(server->health, NAMESPACE_SERVICE, node_read_readiness(server->node) == READY);
    http_step(server->http, server->node, server->service);
}

/* Waking an idle core takes longer than a read does. So while events come close together the loop
 * stays awake for the next, and gives way to any thread that wants the core. */
static void await_event(struct server *server)
{
    uint64_t sleep_at_ns = clock_now_ns() + STAY_AWAKE_NS;

    while (server->events_are_dense && clock_now_ns() < sleep_at_ns) {
        (void)sched_yield();
        bool has_calls = hadoop_port_poll(server->hadoop_port);
        if (rpc_loop_poll(server->links.loop, 0) || has_calls) {
            server->events_are_dense = clock_now_ns() < sleep_at_ns;
            return;
        }
    }
    hadoop_port_rest(server->hadoop_port);
    rpc_loop_poll(server->links.loop, TICK_MS);
    server->events_are_dense = clock_now_ns() < sleep_at_ns;
}

/* After SIGTERM an active first hands over. SIGINT, or a second signal, does not wait for that. */
static bool should_stop(struct server *server)
{
    struct node *node = server->node;
    int signal = signals_await_stop(0);

    if (signal == SIGTERM && !node->is_stopping) {
        node->is_stopping = true;
        server->stop_by_ms = clock_now_ms() + 2 * node->config->lease_ms;
    } else if (signal != 0) {
        return true;
    }
    return node->is_stopping && (!node_is_needed(node) || clock_now_ms() >= server->stop_by_ms);
}

/* Takes all that has arrived, so that neither peers nor a light user queue behind busy clients.
 * grpc reads one ready socket for each look, and most of a busy client's yield no event. So after a
 * long turn, a poll that finds none does not yet mean that no socket is ready. */
static bool take_events(struct rpc_loop *loop, bool after_long_turn)
{
    int patience = after_long_turn ? IDLE_POLLS_AFTER_LONG_TURN : 1;
    int events = 0;

    for (int idle = 0; idle < patience && events < MAX_EVENTS_BETWEEN_TURNS;) {
        bool has_event = rpc_loop_poll(loop, 0);
        idle = has_event ? 0 : idle + 1;
        events += has_event;
    }
    return events > 0;
}

static void serve(struct server *server)
{
    struct rpc_loop *loop = server->links.loop;
    uint64_t next_tick_ms = 0;

    while (!host_has_fault(&server->host)) {
        if (clock_now_ms() >= next_tick_ms) {
            if (should_stop(server))
                return;
            tick(server);
            next_tick_ms = clock_now_ms() + TICK_MS;
        }
        uint64_t started_ns = clock_now_ns();
        bool has_more = take_turn(server);
        uint64_t turn_ns = clock_now_ns() - started_ns;
        bool has_events =
            (has_more || turn_ns > SHORT_TURN_NS) && take_events(loop, turn_ns >= LONG_TURN_NS);
        if (!has_more && !has_events)
            await_event(server);
    }
}

/* Returns true if a fresh start will mend the fault. */
static bool give_up(struct server *server)
{
    bool can_mend = node_give_up(server->node);

    if (can_mend)
        LOG_ERROR(server->host.name, "%s; starting again to repair it", server->host.fault.message);
    /* Its last words: to waiting callers, and to its peers that the lease is void. */
    (void)service_step(server->service);
    for (uint64_t until_ms = clock_now_ms() + TICK_MS; clock_now_ms() <= until_ms;)
        rpc_loop_poll(server->links.loop, 1);
    return can_mend;
}

static char *account_name(void)
{
    const struct passwd *account = getpwuid(geteuid());

    return account != NULL ? must_strdup(account->pw_name) : must_format("%u", geteuid());
}

int server_run(const struct config *config, int node, struct cairn_error *err)
{
    const char *name = config->nodes[node].id;
    bool can_mend = false;

    signals_hold();
    relaunch_prepare();
    open_files_raise_limit(); /* Each watcher has a connection. */
    struct server server = {
        .host = {submit, send_to_peer, now_ms, wall_ms, new_uuid, find_groups, .name = name},
        .links = {.loop = rpc_loop_create(),
                  .config = config,
                  .name = name,
                  .on_message = on_peer_message},
        .account = account_name(),
    };
    roster_init(&server.links.roster, config, node);
    int rc = start(&server, err);
    if (rc == 0) {
        serve(&server);
        can_mend = host_has_fault(&server.host) && give_up(&server);
        *err = server.host.fault;
        rc = advice_add(config->nodes[node].data_dir, err);
        LOG_INFO(name, "stopping");
    }
    stop(&server);
    if (can_mend)
        relaunch();
    return rc;
}
