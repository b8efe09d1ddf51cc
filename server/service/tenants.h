/* Fair queuing. A tenant is a user who has something on this node: a connection, a request, or a
 * reply that is held. Each has a clock that runs on by the cost of its turns, and the one that is
 * furthest behind goes next. Within a tenant, callers take turns. Private to the service. */
#ifndef SERVER_SERVICE_TENANTS_H
#define SERVER_SERVICE_TENANTS_H

#include "server/namespace/hash.h"
#include "server/service/service.h"

struct tenant {
    struct bytes name;
    size_t references;

    /* What it holds of the node. */
    size_t connections;
    size_t bytes;        /* Of requests that are queued, and replies that are held or unsent. */
    size_t unsent_bytes; /* The last of those. */
    size_t pins;
    size_t uncommitted_cost;

    /* Its last read, by which the cost of the next of that kind is guessed. */
    Pb__Request__OperationCase last_read;
    size_t last_read_cost;

    uint64_t clock;
    struct caller *runnable; /* In the order of their turns. */
    size_t runnable_count;
    size_t stuck_count; /* Turns in a row that could do nothing, */
    uint64_t slice;     /* within this slice. */

    struct tenant *prev, *next;
    UT_hash_handle hh;
    uint8_t name_bytes[];
};

/* All zeros to begin with, and once every tenant has been released. */
struct tenants {
    struct tenant *by_name;
    struct tenant *runnable; /* By their clocks. */
    uint64_t clock;          /* Of the last to have had a turn. Being idle earns no credit. */
    uint64_t slice;
};

/* Each of these two takes a reference. */
struct tenant *tenants_find(struct tenants *tenants, struct bytes name);
struct tenant *tenant_retain(struct tenant *tenant);

void tenants_release(struct tenants *tenants, struct tenant *tenant);

/* A caller waits in the line of its first submission's tenant. */
void tenants_enqueue(struct tenants *tenants, struct caller *caller);
void tenants_dequeue(struct tenants *tenants, struct caller *caller);

/* For work that was done outside any turn. */
void tenants_charge(struct tenants *tenants, struct tenant *tenant, size_t cost);

/* Is more than one caller in line? */
bool tenants_have_several(const struct tenants *tenants);

/* Gives turns until they have cost `budget`, and returns true, or until nobody can go on.
 * `take_turn` returns its cost, which is 0 if the caller has to wait. It must dequeue the caller,
 * and no other. */
bool tenants_run(struct tenants *tenants, size_t budget, struct service *service,
                 size_t (*take_turn)(struct service *service, struct caller *caller));

#endif
