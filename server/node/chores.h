/* What a node does beside serving and replicating. Private to the node. */
#ifndef SERVER_NODE_CHORES_H
#define SERVER_NODE_CHORES_H

#include "server/node/node.h"

/* Flushes, checkpoints, the scrub, truncating the log, and installing an image. */
void chores_step(struct node *node);

/* The members as of the store's last mark. */
int chores_read_membership(struct node *node, struct membership *membership,
                           struct cairn_error *err);

bool chores_checkpoint_is_overdue(const struct node *node);

#endif
