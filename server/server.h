/* The two long-running processes. Each runs until SIGINT or SIGTERM and then returns 0, or returns
 * the error that made it stop. A server that finds damage starts its process again (io/relaunch.h).
 * `node` is an index into `config->nodes`. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "config/config.h"

int server_run(const struct config *config, int node, struct cairn_error *err);
int controller_run(const struct config *config, int node, struct cairn_error *err);

#endif
