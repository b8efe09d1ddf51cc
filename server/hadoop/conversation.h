/* The server's side of one connection of Hadoop RPC: bytes in, bytes out, and no socket. For the
 * loop only. */
#ifndef SERVER_HADOOP_CONVERSATION_H
#define SERVER_HADOOP_CONVERSATION_H

#include "server/hadoop/gateway.h"

/* A frame above the first needs room, which all connections share. */
#define MODEST_FRAME_BYTES (64 * KIB)
#define MAX_CLIENT_FRAME_BYTES MIB
#define MAX_DATANODE_FRAME_BYTES (128 * MIB)

/* Past either of these a connection is not read. */
#define MAX_CALLS_IN_FLIGHT 256
#define MAX_UNSENT_BYTES MIB

/* While all together have this many calls in flight, each connection may have only one. */
#define CROWD_OF_CALLS 4096

struct conversation;

/* What conversations share. All zeros but for the first three to begin with. */
struct switchboard {
    struct gateway *gateway;
    const struct node *node;
    void (*on_output)(struct conversation *conversation); /* It must not end any. */

    size_t large_frame_bytes; /* Being read, or of calls in flight. */
    size_t unsent_bytes, call_count;
    struct arena arena; /* For one frame's headers. */
};

enum stage {
    STAGE_PREAMBLE,
    STAGE_SASL,
    STAGE_CONTEXT,
    STAGE_CALLS,
    STAGE_ENDING,  /* Send the output, and then close. Input is ignored. */
    STAGE_DROPPED, /* Close at once. */
};

struct conversation {
    struct switchboard *board;
    enum stage stage;
    char address[64], proxy[PRINCIPAL_SIZE], user[PRINCIPAL_SIZE];
    struct hadoop_origin origin;
    bool may_be_client, may_be_datanode, is_datanode;

    struct buffer input;
    size_t taken;         /* Of the input. */
    size_t room;          /* For the large frame that comes next. */
    struct buffer output; /* The transport may take it, and leave an empty one. */
    size_t unsent_bytes;  /* With what it has taken. */

    struct open_call *calls;
    size_t call_count;
};

/* It must not move afterwards. `address` is "IP:PORT". */
void conversation_begin(struct conversation *conversation, struct switchboard *board,
                        const struct in6_addr *ip, const char *address);

/* Cancels its calls. */
void conversation_end(struct conversation *conversation);

void conversation_receive(struct conversation *conversation, struct bytes bytes);
void conversation_note_sent(struct conversation *conversation, size_t size);

/* Acts on the next frame, within the node's turn. Returns false if it cannot until there is more
 * input, output has been sent, or others have given back room. */
bool conversation_step(struct conversation *conversation);

/* False while it has enough to work on. */
bool conversation_wants_input(const struct conversation *conversation);

/* Does it hold something for a client that has yet to go on? */
bool conversation_awaits_client(const struct conversation *conversation);

#endif
