/* Reading every row at one txid, in jobs, while the store goes on changing. A sweep adds up the
 * rows' hashes as it goes, and so finds a row that has been lost or altered. */
#ifndef SERVER_STORE_SWEEP_H
#define SERVER_STORE_SWEEP_H

#include "server/store/store.h"

/* Rows come in order of table and key. */
typedef int sweep_fn(void *context, unsigned table, const struct row *row, struct cairn_error *err);

struct sweep;

struct sweep_work {
    sweep_fn *visit; /* In a job, with the sweep as its context. May be NULL. */
    /* On the loop, once the sweep has stopped. `failure` is NULL if it read every row. */
    void (*done)(struct sweep *sweep, const struct cairn_error *failure);
};

/* Embedded in its owner. All zeros is a stopped one. */
struct sweep {
    struct host *host;
    struct store *store; /* NULL while it is stopped. */
    const struct sweep_work *work;
    struct pin pin;
    enum lane lane; /* Of its next job. The owner may change it. */
    struct job job;

    /* The job's, while it runs. */
    struct sources sources;
    struct view view;
    struct cairn_error fault;
    unsigned table;
    uint8_t next_key[KEY_MAX_SIZE];
    size_t next_key_size;
    uint64_t digest;
    uint64_t rows;
};

/* `txid` is as for store_pin. Returns false if too many scans are running. Damage raises the host's
 * fault. */
bool sweep_start(struct sweep *sweep, struct host *host, struct store *store, uint64_t txid,
                 const struct sweep_work *work);

/* Gives it up, with no call of `done`. Its job must not be running. */
void sweep_stop(struct sweep *sweep);

#endif
