/* Founding a new cluster on the best that is left in one node's data directory. */
#ifndef SERVER_BACKUP_SALVAGE_H
#define SERVER_BACKUP_SALVAGE_H

#include <limits.h>

#include "server/backup/founding.h"
#include "server/editlog/remains.h"

struct salvaged {
    char base_path[PATH_MAX]; /* The store or the image that it began with; empty for neither. */
    uint64_t base_txid;
    uint64_t txid;         /* That the log took it to. */
    uint64_t time_ms;      /* That it reaches at least; 0 if nothing tells. */
    uint64_t highest_txid; /* That the node is known to have held. */
    struct founded founded;
};

/* Only reads `source`, and tells `work` of all damage there. The caller has no other thread. */
int salvage(const char *source, const struct config *config, int self, struct remains_work work,
            struct salvaged *salvaged, struct cairn_error *err);

#endif
