/* Calling WebHDFS on a test node, with no socket. */
#ifndef TESTS_SERVER_WEB_CALLS_H
#define TESTS_SERVER_WEB_CALLS_H

#include <jansson.h>

#include "server/webhdfs/webhdfs.h"
#include "tests/server/solo.h"

struct web_client {
    struct web_request request; /* It comes from 127.0.0.1, which is let in. */
    struct solo *solo;
    const char *headers; /* Lines of "Name: value". */
};

/* In the trial's arena. */
struct web_answer {
    unsigned status;
    const char *location; /* "" for none. */
    const char *body;
    size_t parts, largest_part_bytes;
};

/* Opens a solo too. */
struct web_client *web_open(struct trial *trial);

/* It is at 127.0.0.1, and has its plain HTTP port at 9864. */
void web_add_datanode(struct web_client *client, const char *host, uint16_t data_port,
                      uint16_t https_port);

/* `line` is a verb, a space, and what follows /webhdfs/v1. */
void web_begin(struct web_client *client, const char *line, struct exchange *exchange);

/* The same, to the end. Fails unless the answer has a form that clients can read. */
struct web_answer web_call(struct web_client *client, const char *line);

#endif
