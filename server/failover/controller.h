/* The failover controller's decisions, with no I/O and no clock.
 *
 * The controller decides, and the log enforces. It learns from its own server whether an active is
 * being heard, and has that server stand for election when none is. Nothing that it does, or fails
 * to do, can make two nodes commit: a majority's promise of a higher epoch is the fence. */
#ifndef SERVER_FAILOVER_CONTROLLER_H
#define SERVER_FAILOVER_CONTROLLER_H

#include <stdbool.h>
#include <stdint.h>

enum server_health {
    SERVER_UNSEEN,
    SERVER_HEALTHY,
    SERVER_SILENT, /* It has missed its reports for a lease. */
    SERVER_EXITED,
};

struct controller {
    uint64_t lease_ms;
    uint64_t random_state;

    enum server_health health;
    uint64_t reported_ms; /* These two are of the server's last report. */
    bool is_vacant;

    bool lacks_lock; /* For its owner to set, if there is a lock to be had. */
    uint64_t campaigned_ms, next_campaign_ms;
    uint64_t exited_incarnation;
    uint64_t release_until_ms, next_release_ms;
};

struct controller_orders {
    bool campaign;                 /* For its own server. */
    uint64_t released_incarnation; /* For every server; 0 for none. */
};

void controller_init(struct controller *controller, uint64_t lease_ms, uint64_t seed);

void controller_on_report(struct controller *controller, uint64_t now_ms, uint64_t incarnation,
                          bool is_vacant);

/* Only on proof that the process has ended. A closed socket is none. */
void controller_on_exit(struct controller *controller, uint64_t now_ms, uint64_t incarnation);

/* Call after each event, and every few milliseconds. */
struct controller_orders controller_step(struct controller *controller, uint64_t now_ms);

#endif
