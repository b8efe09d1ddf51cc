/* `cairn controller`: the failover controller's process. */
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/logger.h"
#include "server/failover/etcd.h"
#include "server/failover/fence.h"
#include "server/failover/orders.h"
#include "server/failover/takeover.h"
#include "server/io/lock.h"
#include "server/io/signals.h"
#include "server/rpc/link.h"
#include "server/server.h"

#define TICK_MS 10
#define NOTE_INTERVAL_MS 5000

struct process {
    struct link_owner links;
    struct dialer servers[ROSTER_SEATS];
    struct controller controller;
    struct etcd *etcd; /* NULL if the quorum is the lock. */
    struct takeovers takeovers;
    struct fences fences;

    uint64_t epoch; /* These two are of its server's last report. */
    bool is_active;

    int pidfd; /* Of its own server; -1 if that cannot be seen from here. */
    uint64_t watched_incarnation;

    enum server_health noted_health;
    uint64_t next_campaign_note_ms;
};

static void stop_watching(struct process *process)
{
    if (process->pidfd >= 0)
        close(process->pidfd);
    process->pidfd = -1;
}

static void check_for_exit(struct process *process)
{
    struct pollfd exit = {.fd = process->pidfd, .events = POLLIN};

    if (process->pidfd < 0 || poll(&exit, 1, 0) != 1)
        return;
    controller_on_exit(&process->controller, clock_now_ms(), process->watched_incarnation);
    stop_watching(process);
}

static void on_message(struct link_owner *links, int from, Peer__LinkKind kind,
                       const Peer__Message *message)
{
    struct process *process = CONTAINER_OF(links, struct process, links);

    (void)kind;
    if (from != links->roster.self || message->body_case != PEER__MESSAGE__BODY_REPORT)
        return;
    if (message->incarnation != process->watched_incarnation) {
        check_for_exit(process);
        stop_watching(process);
        process->pidfd =
            lock_watch_holder(links->config->nodes[from].data_dir, &process->watched_incarnation);
        if (process->pidfd < 0) {
            process->watched_incarnation = message->incarnation;
            LOG_WARNING(links->name, "cannot see its server's process from here, so failover after "
                                     "a crash will wait for the lease");
        }
    }
    orders_note_members(&links->roster, message->report);
    controller_on_report(&process->controller, clock_now_ms(), message->incarnation,
                         message->report->vacant);
    process->epoch = message->epoch;
    process->is_active = message->report->active;
    if (takeover_calls_for_fence(&process->takeovers, clock_now_ms(), links->name, message))
        fences_start(&process->fences, message);
}

static enum stance stance_of_server(const struct process *process)
{
    if (process->controller.health != SERVER_HEALTHY)
        return STANCE_ASIDE;
    if (process->is_active)
        return STANCE_ACTIVE;
    return process->controller.is_vacant ? STANCE_VACANT : STANCE_ASIDE;
}

static void consult_etcd(struct process *process)
{
    if (process->etcd != NULL)
        process->controller.lacks_lock =
            !etcd_step(process->etcd, stance_of_server(process), process->epoch);
}

static void send_to_server(void *context, int to, const Peer__Message *message)
{
    struct process *process = context;

    link_send(&process->links, dialer_stream(&process->servers[to]), message);
}

static void carry_out(struct process *process, struct controller_orders orders)
{
    const struct link_owner *links = &process->links;

    orders_send(orders, &links->roster, process, send_to_server);
    if (orders.campaign && clock_now_ms() >= process->next_campaign_note_ms) {
        process->next_campaign_note_ms = clock_now_ms() + NOTE_INTERVAL_MS;
        LOG_INFO(links->name, "no active is heard: its server stands for election");
    }
}

static void note_health(struct process *process)
{
    static const char *const news[] = {
        [SERVER_HEALTHY] = "its server is healthy",
        [SERVER_SILENT] = "its server has stopped reporting",
        [SERVER_EXITED] = "its server has exited, which ends any lease that it held",
    };
    enum server_health health = process->controller.health;

    if (health != process->noted_health)
        logger_write(health == SERVER_HEALTHY ? "info" : "warning", process->links.name, "%s",
                     news[health]);
    process->noted_health = health;
}

static void keep_links(struct process *process)
{
    const struct roster *roster = &process->links.roster;

    for (int node = 0; node < ROSTER_SEATS; node++)
        dialer_tick(&process->servers[node], &process->links, node, PEER__LINK_KIND__CONTROLLER,
                    node == roster->self || (roster->members & ONLY_SEAT(node)) != 0);
}

int controller_run(const struct config *config, int node, struct cairn_error *err)
{
    struct process process = {.pidfd = -1};
    struct tls *tls;

    TRY(tls_open_node(config, node, &tls, err));
    signals_hold();
    process.links = (struct link_owner){.loop = rpc_loop_create(),
                                        .config = config,
                                        .tls = tls,
                                        .name = config->nodes[node].id,
                                        .on_message = on_message};
    if (etcd_open(process.links.loop, config, process.links.name, &process.etcd, err) != 0) {
        rpc_loop_destroy(process.links.loop);
        tls_close(tls);
        return err->code;
    }
    fences_init(&process.fences, config, process.links.name);
    controller_init(&process.controller, config->lease_ms, clock_now_ns());
    roster_init(&process.links.roster, config, node);
    LOG_INFO(process.links.name, "controller of the server at %s",
             config->nodes[node].peer_address);

    while (!signals_ask_to_stop()) {
        rpc_loop_poll(process.links.loop, TICK_MS);
        check_for_exit(&process);
        keep_links(&process);
        consult_etcd(&process);
        carry_out(&process, controller_step(&process.controller, clock_now_ms()));
        note_health(&process);
        fences_tend(&process.fences);
    }

    fences_end(&process.fences);
    etcd_close(process.etcd);
    stop_watching(&process);
    for (int i = 0; i < ROSTER_SEATS; i++)
        dialer_close(&process.servers[i]);
    rpc_loop_destroy(process.links.loop);
    link_owner_free(&process.links);
    return 0;
}
