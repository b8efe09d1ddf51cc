/* WebHDFS. A URL becomes a call of ClientProtocol, which runs as one from Hadoop RPC does, and the
 * response becomes HDFS's JSON. This knows no socket, and runs on any thread but the loop. */
#ifndef SERVER_WEBHDFS_WEBHDFS_H
#define SERVER_WEBHDFS_WEBHDFS_H

#include "server/webhdfs/query.h"
#include "server/webhdfs/relay.h"

/* The port embeds it in what its functions need. It must outlast the exchange. */
struct web_request {
    const struct config *config;
    const char *verb;    /* Like the next and the headers, it is used only by webhdfs_answer. */
    const char *target;  /* Still escaped, and one for which query_is_webhdfs holds. */
    const char *address; /* IP:PORT */
    struct in6_addr ip;
    bool is_secure;

    /* NULL if there is none of that name. */
    const char *(*header)(const struct web_request *request, const char *name);
    /* Has the loop step the relay until it is done. Fails if it never started. */
    int (*run)(const struct web_request *request, struct relay *relay, struct cairn_error *err);
};

/* Start it as all zeros. */
struct exchange {
    unsigned status;
    const char *location; /* Of a redirect, else NULL. */
    struct buffer body;   /* JSON, or empty. */
    bool has_more;        /* The body is only a part. */

    /* For the operations. */
    const struct web_request *request;
    struct arena arena;
    struct query query;
    struct hadoop_origin origin;
    bool has_failed;
    struct arena responses;   /* Until the next part. */
    struct buffer last_entry; /* Of a listing. */
};

void webhdfs_answer(struct exchange *exchange, const struct web_request *request);

/* Answers for a port that turns the request away, with CAIRN_DENIED or CAIRN_UNAVAILABLE. */
void webhdfs_refuse(struct exchange *exchange, const struct cairn_error *err);

/* Replaces the body with its next part. If that fails, the connection must be cut, so that the
 * client takes no part for the whole. */
bool webhdfs_continue(struct exchange *exchange);

void webhdfs_free(struct exchange *exchange);

#endif
