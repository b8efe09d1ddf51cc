/* Blows: what can happen to a node, in one form, so that tests can list them. node_kill and
 * network_unplug are blows too. */
#ifndef TESTS_FAULTS_BLOWS_H
#define TESTS_FAULTS_BLOWS_H

#include "tests/faults/ordeal.h"

typedef void blow_fn(struct node *node);

void kill_server(struct node *node);
void stop_server(struct node *node);
void freeze_server(struct node *node);
void freeze_node(struct node *node);

/* Kills every node of its cluster, and starts them again. */
void restart_all(struct node *any);

/* Has the active hand over to the next node. */
void hand_over(struct node *active);

/* These need network.h, and leave the node in reach of clients. */
void isolate(struct node *node);
void mute(struct node *node);
void deafen(struct node *node);
void bar_dialling_out(struct node *node);

/* Mends the network, wakes what is frozen and starts what is dead. */
void revive_all(struct cluster *cluster);

#endif
