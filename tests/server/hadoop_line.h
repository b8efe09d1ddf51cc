/* A client of Hadoop RPC and the server's conversation with it, joined with no socket. */
#ifndef TESTS_SERVER_HADOOP_LINE_H
#define TESTS_SERVER_HADOOP_LINE_H

#include "server/hadoop/conversation.h"
#include "tests/server/solo.h"
#include "tools/bench/hadoop_client.h"

#define CLIENT_IP "192.0.2.1"
#define DATANODE_IP "192.0.2.2"

/* Lists the two in the configuration. Free its `arena` at the end. */
struct switchboard *switchboard_open(struct solo *solo);

struct line {
    struct solo *solo;
    struct hadoop_client client;
    struct conversation conversation;
    bool stops_reading;
};

/* It lives in the trial's arena. The client's introduction waits in its output. */
struct line *line_open(struct solo *solo, struct switchboard *board, const char *ip,
                       const char *user, const char *proxy);
void line_close(struct line *line);

/* Moves what both will take, in pieces of any size, and gives the node a turn. */
void line_turn(struct line *line);

bool line_has_reply(const struct line *line);

/* Waits for the next reply. */
struct hadoop_reply line_take(struct line *line);

#endif
