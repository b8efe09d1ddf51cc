/* Reading every row at one txid, in jobs, while the store goes on changing. A sweep adds up the
 * rows' hashes as it goes, and so finds a row that has been lost or altered. */
#ifndef SERVER_STORE_SWEEP_H
#define SERVER_STORE_SWEEP_H

#include "server/store/store.h"

struct sweep {
    struct store *store;
    struct pin pin;
    struct sources sources;
    struct view view;
    struct cairn_error fault;

    unsigned table;
    uint8_t next_key[KEY_MAX_SIZE];
    size_t next_key_size;
    uint64_t digest;
    uint64_t rows;
};

/* Rows come in order of table and key. */
typedef int sweep_fn(void *context, unsigned table, const struct row *row, struct cairn_error *err);

/* On the loop. `txid` is as for store_pin. Returns false if too many scans are running. */
bool sweep_begin(struct sweep *sweep, struct store *store, uint64_t txid);
void sweep_end(struct sweep *sweep);

/* On the loop, before and after each job. The second raises the host's fault on any damage. */
void sweep_before_slice(struct sweep *sweep);
void sweep_after_slice(struct sweep *sweep, struct host *host);

/* In a job. `visit` may be NULL. */
int sweep_slice(struct sweep *sweep, void *context, sweep_fn *visit, struct cairn_error *err);

static inline bool sweep_is_done(const struct sweep *sweep)
{
    return sweep->table == TABLE_COUNT;
}

#endif
