/* --config and --node, for the commands that act as one node. */
#ifndef TOOLS_CAIRN_NODE_CHOICE_H
#define TOOLS_CAIRN_NODE_CHOICE_H

#include "config/config.h"
#include "tools/cairn/command.h"

enum {
    OPTION_CONFIG = 1,
    OPTION_NODE,
    OPTION_AFTER_NODE /* The first key that is free. */
};

/* Returns 0, or says what is wrong and returns the exit status. */
int node_choose(const struct invocation *invocation, struct config *config, int *node);

#endif
