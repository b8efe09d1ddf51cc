/* The next step for an operator whose node has stopped, or will not start, because of its disk. */
#ifndef SERVER_NODE_ADVICE_H
#define SERVER_NODE_ADVICE_H

#include "base/error.h"
#include "config/config.h"

/* Adds it to the message, if the error is of that kind. Returns the error's code. */
int advice_add(const struct config *config, int self, struct cairn_error *err);

/* Sets the process's trap (io/trap.h) on the node's store. Its data directory must be there. */
int advice_set_trap(const struct config *config, int self, struct cairn_error *err);

#endif
