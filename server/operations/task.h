/* What a request keeps from one slice to the next, if it takes more than one. */
#ifndef SERVER_OPERATIONS_TASK_H
#define SERVER_OPERATIONS_TASK_H

#include "server/operations/tour.h"

/* What a user must be able to do throughout a subtree. */
enum demand {
    DEMAND_READ,
    DEMAND_DELETE,
    DEMAND_OWN,
};

struct subtree {
    uint64_t id;
    uint64_t as_of;
    enum demand demand;
    uint64_t txid; /* At which it passed. */
};

/* All zeros at the request's start. */
struct task {
    bool is_pinned;
    struct pin pin;
    bool may_not_pin; /* Set before each slice: its user has their share of the pins. */

    /* A check that goes on before the handler is called again. See subtree.h. */
    bool is_checking, has_begun_check;
    struct subtree checking;
    struct inode checking_root;
    uint64_t check_from_txid;
    struct tour check;
    struct subtree *passed;
    size_t passed_count, passed_capacity;
    unsigned spoiled_checks;

    /* The handler's. */
    unsigned stage;
    unsigned step; /* Of a transaction, counting from 1. */
    struct tour tour;
    uint64_t count, txid, arrival_txid;
    uint64_t last_page_ms;
    bool has_written;
    void *notes; /* From malloc, for what has no field here. */
};

/* Returns false if too many scans are running. */
bool task_pin(struct task *task, struct store *store, uint64_t txid);
void task_unpin(struct task *task, struct store *store);

/* Leaves all zeros. `store` is NULL if the one that it pinned has gone. */
void task_end(struct task *task, struct store *store);

#endif
