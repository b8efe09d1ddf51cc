/* What the server's process does about a disk that stops its node. */
#ifndef SERVER_NODE_ADVICE_H
#define SERVER_NODE_ADVICE_H

#include "base/error.h"
#include "config/config.h"

/* Adds the operator's next step, if the error is the disk's. Returns the error's code. */
int advice_add(const char *data_dir, struct cairn_error *err);

/* Sets the process's trap (io/trap.h) on the node's store. Its data directory must be there. */
int advice_set_trap(const char *data_dir, struct cairn_error *err);

#endif
